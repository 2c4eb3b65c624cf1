"""The stages whose tables are drawn from the seed."""

from collections.abc import Iterator
from dataclasses import replace

from conformance.checks.determinism import contrast_to
from conformance.checks.examiner import Examiner
from conformance.checks.properties import PROPERTIES
from conformance.checks.trial import Trial
from conformance.protocol import Reply, Request, keeps_promises
from conformance.requests.boundaries import beside_boundaries, beside_steps
from conformance.requests.neighbours import one_change_at_a_time
from conformance.requests.themes import (
    ANYTHING,
    DISTINCT,
    SPREAD,
    THEMES,
    TIED,
    WHOLE_WEIGHTS,
    Theme,
)
from conformance.run.drawing import Drawing
from conformance.run.hearing import Hearing

#: How many tables each level draws, as a multiple of the themes' own counts.
LEVELS = {"quick": 0.2, "default": 1, "nightly": 20}

_FEW_TIES = Theme(
    "properties",
    3,
    sometimes=("max_depth", "costs"),
    rows=(5, 12),
    columns=(1, 2),
    values=(SPREAD,),
    responses=(DISTINCT,),
    weights=(WHOLE_WEIGHTS,),
)
_MANY_TIES = Theme("repeats", 10, chance=1, rows=(4, 10), columns=(2, 3), values=(TIED, (0, 1)))
_WITH_EVERYTHING = replace(
    ANYTHING, tables=2, chance=8, rows=(14, 20), columns=(2, 3), values=(SPREAD,)
)
_NEAR_REPEATS = [
    replace(_WITH_EVERYTHING, name=f"near repeats {needs}", always=needs)
    for needs in ((), ("folds", "sequence"), ("test_set", "sequence"))
]


def draw_ahead(seed: int, level: str) -> Iterator[object]:
    """Draws a theme at each step, the most widely offered first, so that a run finds it ready."""
    for theme in sorted(THEMES, key=lambda theme: len(theme.always)):
        yield _drawing(theme, seed, level).throws()


def _drawing(theme: Theme, seed: int, level: str) -> Drawing:
    return Drawing(theme, max(2, round(theme.tables * LEVELS[level])), seed)


def hear_theme(hearing: Hearing, theme: Theme, seed: int, level: str) -> None:
    examiner = hearing.examiner
    if "nodes" not in examiner.offered:  # Predictions show less of each tree.
        theme = replace(theme, tables=2 * theme.tables)
    drawing = _drawing(theme, seed, level)
    for request in examiner.in_turn(drawing.requests(examiner.description)):
        reply = hearing.hear(Trial("tree", request), drawing.shrink).reply
        for second in () if reply is None else _follow_ups(examiner, theme, request, reply):
            hearing.hear(Trial("tree", second))


def _follow_ups(
    examiner: Examiner, theme: Theme, request: Request, reply: Reply
) -> Iterator[Request]:
    if "sequence" in theme.always:
        yield from beside_boundaries(request, reply, examiner.offered)
    elif "alpha" in theme.always and "sequence" not in examiner.offered:
        yield from beside_steps(request, examiner.conventions)


def hear_repeats(hearing: Hearing, seed: int, level: str) -> None:
    """Ask, ask again, ask something unlike it, and ask once more."""
    examiner = hearing.examiner
    for request in _drawing(_MANY_TIES, seed, level).requests(examiner.description):
        other = contrast_to(request, examiner.offered)
        between = (other,) if examiner.may_send(other) else ()
        hearing.hear(Trial("repeat", request, (request, request, *between)))


def hear_near_repeats(hearing: Hearing, seed: int, level: str) -> None:
    examiner = hearing.examiner
    for theme in _NEAR_REPEATS:
        for first in _drawing(theme, seed, level).requests(examiner.description):
            for request in examiner.in_turn(filter(keeps_promises, one_change_at_a_time(first))):
                hearing.hear(Trial("tree", request))


def hear_properties(hearing: Hearing, seed: int, level: str) -> None:
    examiner = hearing.examiner
    for each in PROPERTIES:
        drawing = _drawing(replace(_FEW_TIES, name=each.name, always=each.needs), seed, level)
        for request in examiner.in_turn(drawing.requests(examiner.description)):
            hearing.hear(Trial(each.name, request))
