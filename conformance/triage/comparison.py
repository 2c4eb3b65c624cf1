"""Tells whether a fault really needs what its smallest table has.

A table can need a feature by chance: without it, this table passes, but others like it fail. So
tables like it are tried in pairs, with and without. One fault shows about as often either way. A
second fault, which does need the feature, makes the tables that have it fail far more often.
"""

from collections.abc import Iterable, Iterator
from random import Random

from conformance.checks.trial import Sighting
from conformance.findings import Cause
from conformance.protocol import Request
from conformance.requests import edits
from conformance.requests.edits import Cell, changed
from conformance.requests.sizes import MARKS
from conformance.triage import simpler
from conformance.triage.causes import cause_of
from conformance.triage.shrink import EFFORT, Shrinker

_PAIRS = 24
_TRIES_WITH_LESS = 10


def is_own_fault(shrinker: Shrinker, broader: Cause, is_known: bool) -> bool:
    """Whether the shrunk sighting is more than another guise of the broader fault.

    It takes more evidence to part from a known deviation than to be listed beside a new finding.
    A close call is then listed when the file is written, and accepted when it is checked.
    """
    request = shrinker.request
    if _weights_are_proven_needed(request, broader):
        return True
    weight, lead = (3, 7) if is_known else (2, 4)
    margin, unharmed = 0, []
    tables = list(_variations(request))
    for place, seen in enumerate(_shown_by_each(shrinker, tables)):
        narrowed = _narrowed_to(tables[place], broader)
        if seen is None:
            unharmed.append(narrowed)
        else:
            margin += _vote_for_the_extras(shrinker, narrowed, broader)
        if margin + len(tables) - 1 - place < lead:
            return False
    only_without = sum(seen is not None for seen in _shown_by_each(shrinker, unharmed))
    return margin - weight * only_without >= lead


def is_as_rare(shrinker: Shrinker, broader: Cause) -> bool:
    """Whether a fault is so rare, with and without, that one run can miss either guise."""
    narrowed = (_narrowed_to(request, broader) for request in _variations(shrinker.request))
    seen_without = sum(seen is not None for seen in _shown_by_each(shrinker, narrowed))
    return seen_without < 4 and not is_own_fault(shrinker, broader, is_known=False)


def with_less(shrinker: Shrinker) -> Sighting | None:
    """The same kind of fault on a similar table with one feature less, or under Gini."""
    cause = cause_of(shrinker.sighting)
    plainer = [
        cause._replace(features=tuple(name for name in cause.features if name != feature))
        for feature in cause.features
    ]
    if cause.criterion != "gini":
        plainer.append(cause._replace(criterion="gini"))
    for other in () if cause.size else plainer:
        tables = (shrinker.request, *_variations(shrinker.request, _TRIES_WITH_LESS))
        narrowed = (_narrowed_to(request, other) for request in tables if shrinker.effort > 0)
        if seen := next(filter(None, _shown_by_each(shrinker, narrowed)), None):
            return seen
    return None


def _vote_for_the_extras(shrinker: Shrinker, narrowed: Request, broader: Cause) -> int:
    """A table passes without the extras only if the clause was put to the test on it."""
    if next(_shown_by_each(shrinker, [narrowed])) is not None:
        return -1
    return int(shrinker.last_judged[broader.clause] > 0)


def _shown_by_each(shrinker: Shrinker, tables: Iterable[Request]) -> Iterator[Sighting | None]:
    for request in shrinker.examiner.in_turn(map(shrinker.with_fresh_queries, tables)):
        shrinker.examiner.check_patience()
        # Only restarts and long tables run the effort so far down.
        yield shrinker.shown_by(request) if shrinker.effort >= -EFFORT else None


def _weights_are_proven_needed(request: Request, broader: Cause) -> bool:
    """Whole weights mean the same as repeated rows, and shrinking found that those pass."""
    was_tried = edits.weights_as_rows(request, simpler.MOST_REPEATED_ROWS) is not None
    needs_only_weights = simpler.extras(request) == ["weights"] and not broader.features
    return edits.has_whole_weights(request) and was_tried and needs_only_weights


def _narrowed_to(request: Request, cause: Cause) -> Request:
    request = simpler.keeping_only(request, cause.features)
    if not cause.size:
        request = edits.with_rows(request, range(min(len(request["y"]), MARKS["rows"][0])))
    return simpler.with_criterion(request, cause.criterion)


def _variations(request: Request, count: int = _PAIRS) -> Iterator[Request]:
    """The table with a few more rows, each column dealt afresh, and at times new responses."""
    random, rows = Random(0), list(range(len(request["y"])))
    for attempt in range(count):
        longer = edits.with_rows(request, rows + random.choices(rows, k=random.randint(0, 4)))
        columns = [
            _dealt(list(values), len(rows), edits.is_categorical(request, column), random)
            for column, values in enumerate(zip(*longer["x"], strict=True))
        ]
        y = list(longer["y"])
        if attempt % 2 and request["classes"] is None:
            y = [random.choice((value, value, 0, 1)) for value in y]
        x = [list(row) for row in zip(*columns, strict=True)]
        yield changed(longer, x=x, y=random.sample(y, len(y)))


def _dealt(values: list[Cell], original: int, is_categorical: bool, random: Random) -> list[Cell]:
    """A column that had no equal values gets none: they could bring out another fault."""
    if not is_categorical and len(set(values)) == original:
        highest = max((value for value in values if value is not None), default=0)
        values[original:] = [highest + 1 + step for step in range(len(values) - original)]
    return random.sample(values, len(values))
