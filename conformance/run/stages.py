"""The stages of a run, in order: fixtures, random tables, large tables and mixed ones."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from conformance.checks.trial import Trial
from conformance.fixtures import Fixture, applies
from conformance.protocol import CRITERIA, Request, features_of, keeps_promises
from conformance.requests.mixtures.series import SERIES
from conformance.requests.probes import LADDERS
from conformance.requests.themes import (
    THEMES,
)
from conformance.run.climbing import climb
from conformance.run.hearing import Hearing
from conformance.run.mixing import hear_series
from conformance.run.searching import hear_near_repeats, hear_properties, hear_repeats, hear_theme
from conformance.strategies import criteria_for
from conformance.triage.simpler import keeping_only, with_criterion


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
