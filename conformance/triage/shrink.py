"""Makes a sighting smaller for as long as the same kind of fault shows.

Hypothesis shrinks what it drew. These steps go on from there, and serve fixtures and size probes
too: they know that weights can become rows and that a feature can be switched off.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from pydantic_core import to_json

from conformance.checks import CHECKS
from conformance.checks.examiner import Examiner
from conformance.checks.trial import Sighting
from conformance.protocol import Request, features_of
from conformance.requests.edits import changed, map_rows, with_rows
from conformance.requests.queries import with_queries
from conformance.requests.sizes import cells_of
from conformance.triage import simpler

Step = Callable[[Request], Iterator[Request]]

#: The effort that one sighting is worth, in trials of a small table.
EFFORT = 400

#: A table of this many cells costs as much as one more trial, and a lost process this many.
_CELLS_PER_TRIAL = 1000
_TRIALS_PER_RESTART = 40

_SMALLER: tuple[Step, ...] = (
    simpler.fewer_columns,
    simpler.fewer_rows,
    simpler.fewer_labels,
    simpler.looser_limits,
    simpler.fewer_features,
)


@dataclass
class Shrinker:
    """``sighting`` is the smallest so far."""

    examiner: Examiner
    sighting: Sighting
    effort: float = EFFORT
    renews_queries: bool = False
    #: The clauses that the latest trial put to the test.
    last_judged: Counter[str] = field(default_factory=Counter)
    _tried: set[bytes] = field(default_factory=set)

    @property
    def request(self) -> Request:
        return self.sighting.trial.request

    def drop_features(self) -> None:
        """Find the features that the table needs as it stands."""
        self.renews_queries = self.sighting.fault.query is not None or self.sighting.reply is None
        if self.renews_queries:
            self.renews_queries = self.adopt(self.request)
        else:
            self.adopt(changed(self.request, queries=self.request["x"][:1]))
        self._repeat(simpler.fewer_outputs)
        self._repeat(simpler.slices)
        self._repeat(simpler.fewer_features)

    def shrink(self, is_done: Callable[[Sighting], bool]) -> None:
        """Go round the steps until none helps, or until the sighting is recognised."""
        if 0 < len(rows := self.sighting.fault.rows) < len(self.request["y"]):
            node = with_rows(self.request, rows)
            if not self.adopt(node):
                self.adopt(map_rows(node, lambda row: [0] * len(row)))  # Keeps it terminal.
        while not is_done(self.sighting):
            progress = [self._repeat(step, is_done) for step in _SMALLER]
            if not any(progress) and not self._repeat(simpler.fewer_rows_at_once, is_done):
                break

    def tidy(self) -> None:
        """Plain numbers, and the one query that matters."""
        self.effort = max(self.effort, 0) + EFFORT / 8
        while self._repeat(simpler.plainer_numbers):
            self.shrink(is_done=lambda sighting: False)
        self.renews_queries, self.effort = False, max(self.effort, EFFORT / 8)
        if (query := self.sighting.fault.query) is not None:
            self.adopt(changed(self.request, queries=[self.request["queries"][query]]))
        self.adopt(changed(self.request, queries=self.request["x"][:1]))
        self._repeat(simpler.fewer_queries)

    def adopt(self, request: Request) -> bool:
        """Take this request if it shows the same kind of fault."""
        return any(map(self._try, self._untried([request])))

    def _untried(self, requests: Iterable[Request]) -> Iterator[Request]:
        for request in requests:
            if self.renews_queries and request["x"]:
                request = self.with_fresh_queries(request)
            if to_json(request) not in self._tried:
                yield request

    def _try(self, request: Request) -> bool:
        self._tried.add(to_json(request))
        if (sighting := self.shown_by(request)) is not None:
            self.sighting = sighting
        return sighting is not None

    def confirmed(self) -> Sighting | None:
        """The sighting as exact arithmetic sees it. A failure to answer needs no arithmetic."""
        if self.sighting.reply is None:
            return self.sighting
        return self.shown_by(self.request, exact=True)

    def with_fresh_queries(self, request: Request) -> Request:
        thorough = "nodes" not in self.examiner.offered
        return with_queries(request, thorough=thorough, missing="missing" in features_of(request))

    def shown_by(self, request: Request, exact: bool = False) -> Sighting | None:
        """The same kind of fault in another request, if it is there."""
        examiner, trial = self.examiner, self.sighting.retrial(request)
        self.last_judged = Counter()
        if not examiner.is_valid(request):
            return None
        cost = examiner.cost
        examiner.shrinking_trials += 1
        outcome = CHECKS[trial.check](examiner.ask, examiner.conventions, trial, exact)
        restarts = examiner.cost - cost
        self.effort -= 1 + cells_of(request) / _CELLS_PER_TRIAL + _TRIALS_PER_RESTART * restarts
        self.last_judged = outcome.judged
        same = (seen for seen in outcome.sightings if seen.fault.kind == self.sighting.fault.kind)
        return next((seen for seen in same if seen.trial == trial), None)

    def _repeat(
        self, step: Step, is_done: Callable[[Sighting], bool] = lambda sighting: False
    ) -> bool:
        """Take the step as often as it helps, and say whether it did."""
        start = self.sighting
        while self.effort > 0 and not is_done(self.sighting):
            current = self.request
            options = self._untried(request for request in step(current) if request != current)
            affordable = takewhile(lambda _: self.effort > 0, self.examiner.in_turn(options))
            if not any(map(self._try, affordable)):
                break
        return self.sighting is not start
