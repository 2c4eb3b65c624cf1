"""The stages of a run: fixtures, random tables, repeats, properties and large tables."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from conformance.checks.determinism import contrast_to
from conformance.checks.examiner import Examiner
from conformance.checks.properties import PROPERTIES
from conformance.checks.trial import Trial
from conformance.fixtures import Fixture, applies
from conformance.protocol import CRITERIA, Reply, Request, features_of, keeps_promises
from conformance.requests.boundaries import beside_boundaries, beside_steps
from conformance.requests.mixtures.series import SERIES
from conformance.requests.neighbours import one_change_at_a_time
from conformance.requests.probes import LADDERS
from conformance.requests.themes import (
    ANYTHING,
    DISTINCT,
    SPREAD,
    THEMES,
    TIED,
    WHOLE_WEIGHTS,
    Theme,
)
from conformance.run.climbing import climb
from conformance.run.drawing import Drawing
from conformance.run.hearing import Hearing
from conformance.run.mixing import hear_series
from conformance.strategies import criteria_for
from conformance.triage.simpler import keeping_only, with_criterion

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


@dataclass(frozen=True)
class Stage:
    name: str
    run: Callable[[Hearing], None]


def stages(hearing: Hearing, fixtures: Sequence[Fixture], seed: int, level: str) -> Iterator[Stage]:
    """Plain tables come first, so that a fault is met in its simplest form."""
    groups = {clause.split(".")[0] for clause in hearing.clauses}
    themes = [
        Stage(theme.name, partial(hear_theme, theme=theme, seed=seed, level=level))
        for theme in THEMES
        if criteria_for(hearing.examiner.description, theme)
        and not (groups and theme.serves and groups.isdisjoint(theme.serves))
        and not (groups == {"numeric"} and not theme.serves)
    ]
    yield from themes[:1]
    yield Stage("fixtures", partial(hear_fixtures, fixtures=fixtures))
    yield from themes[1:]
    if groups != {"numeric"}:
        yield Stage("determinism", partial(hear_repeats, seed=seed, level=level))
        yield Stage("near repeats", partial(hear_near_repeats, seed=seed, level=level))
        yield Stage("properties", partial(hear_properties, seed=seed, level=level))
        for ladder in LADDERS:
            if hearing.examiner.offered.issuperset(ladder.needs):
                yield Stage(ladder.name, partial(climb, ladder=ladder, level=level))
    for series in SERIES:
        is_wanted = series.clause is not None or groups != {"numeric"}
        if is_wanted and hearing.examiner.offered.issuperset(series.needs):
            yield Stage(series.name, partial(hear_series, series=series, seed=seed, level=level))
    if groups != {"numeric"}:
        yield Stage("declared features", hear_declined)


def hear_fixtures(hearing: Hearing, fixtures: Sequence[Fixture]) -> None:
    for fixture in sorted(fixtures, key=lambda fixture: len(features_of(fixture.request))):
        if not applies(fixture, hearing.examiner.description):
            hearing.fixtures[fixture.name] = "not offered"
        elif hearing.examiner.may_send(fixture.request):
            hearing.hear_fixture(fixture)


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


def hear_declined(hearing: Hearing) -> None:
    """A declared feature that was declined every time, when other things were answered."""
    examiner = hearing.examiner
    if hearing.answered:
        for feature in list(examiner.declined):
            for request in _alone(feature, examiner.declined[feature]):
                if not examiner.answered[feature]:
                    hearing.hear(Trial("tree", request))
            if not examiner.answered[feature]:
                hearing.hear(Trial("declined", examiner.declined[feature]))


def _alone(feature: str, request: Request) -> Iterator[Request]:
    """The feature by itself under each criterion: only a combination may have been declined."""
    plain = keeping_only(request, [feature])
    for criterion in CRITERIA:
        other = with_criterion(plain, criterion)
        if feature in features_of(other) and keeps_promises(other):
            yield other
