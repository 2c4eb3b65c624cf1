"""Has Hypothesis draw a theme's tables, and shrink one that shows a fault."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from random import Random
from typing import Any

from hypothesis import HealthCheck, Phase, Verbosity, find, settings
from hypothesis.configuration import set_hypothesis_home_dir, storage_directory
from hypothesis.errors import NoSuchExample
from hypothesis.strategies import SearchStrategy

from conformance.protocol import Description, Request
from conformance.requests.themes import Theme
from conformance.strategies import criteria_for, request_from, requests, throws_for
from conformance.triage.shrink import Shrinker

#: How many requests Hypothesis may try while it shrinks.
_SHRINKING_TRIALS = 30


class _Enough(BaseException):
    """Ends a search from inside. Hypothesis would take an ordinary exception for a failure."""


@contextmanager
def _no_files_left() -> Iterator[None]:
    """Hypothesis keeps caches in the working folder, which is the user's."""
    home: Any = storage_directory(intent_to_write=False)
    with tempfile.TemporaryDirectory() as folder:
        set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            set_hypothesis_home_dir(getattr(home, "path", home))


@dataclass(frozen=True)
class Drawing:
    """So many tables of a theme. It gives a subject the same requests each time it is asked."""

    theme: Theme
    count: int
    seed: int

    @lru_cache(maxsize=64)  # noqa: B019
    def throws(self) -> list[bytes]:
        """These do not depend on the subject, so they can be drawn while it starts."""
        drawn: list[bytes] = []
        self._search(throws_for(self.theme), partial(_noted, drawn))
        return drawn

    def requests(self, description: Description) -> Iterator[Request]:
        """None, if the subject does not offer what the theme needs."""
        if criteria_for(description, self.theme):
            yield from map(partial(request_from, description, self.theme), self.throws())

    def shrink(self, shrinker: Shrinker) -> None:
        """Draw again as far as the shrinker's request, and let Hypothesis simplify its draws."""
        strategy = requests(shrinker.examiner.description, self.theme)
        self._search(strategy, partial(_shows_the_fault, shrinker, []))

    def _search(self, strategy: SearchStrategy, condition: Callable[[Any], bool]) -> None:
        options = settings(
            max_examples=self.count,
            database=None,
            deadline=None,
            derandomize=False,
            phases=[Phase.generate, Phase.shrink],
            suppress_health_check=list(HealthCheck),
            verbosity=Verbosity.quiet,
        )
        random = Random(f"{self.seed} {self.theme.name}")
        with _no_files_left(), suppress(NoSuchExample, _Enough):
            find(strategy, condition, settings=options, random=random)


def _noted(drawn: list[bytes], throws: bytes) -> bool:
    """Never what the search is looking for, so that it goes on drawing."""
    drawn.append(throws)
    return False


def _shows_the_fault(shrinker: Shrinker, tried: list[Request], request: Request) -> bool:
    """Nothing is tried until the shrinker's own request has come round again."""
    if not tried and request != shrinker.request:
        return False
    tried.append(request)
    if len(tried) > _SHRINKING_TRIALS or shrinker.effort <= 0:
        raise _Enough
    return request == shrinker.request or shrinker.adopt(request)
