"""Tables that turn on small differences, or on very large and very small numbers."""

from collections.abc import Iterator
from functools import partial
from random import Random

from conformance.protocol import Request
from conformance.requests.edits import (
    changed,
    make_request,
    map_column,
    stump,
)
from conformance.requests.themes import CLOSE_OR_HUGE_VALUES


def close_contests(criterion: str, count: int, random: Random) -> Iterator[Request]:
    """Two columns that differ in one row, the better one first and then last."""
    y = [int(2 * row >= count) for row in range(count)]
    for noise in (0, count // 5):
        better = [1 - value if 0 < row <= noise else value for row, value in enumerate(y)]
        worse = [1, *better[1:]]
        yield stump(make_request(criterion, [better, worse], y))
        yield stump(make_request(criterion, [worse, better], y))
    for winner in (0, 1):  # A vote that one case decides.
        yield make_request(criterion, [[0] * (count + 1)], [*y, winner])


def lone_cases(criterion: str, count: int, random: Random) -> Iterator[Request]:
    """A single case unlike the rest, which a column can part from them; then one that none can."""
    y = [int(row == count // 3) for row in range(count)]
    yield make_request(criterion, [y], y)
    yield make_request(criterion, [[row % 2 for row in range(count)]], y)


def wide_ranges(criterion: str, count: int, random: Random) -> Iterator[Request]:
    """Ordinary numbers of very different sizes, side by side."""
    for x in ([0, 1 / 8, count], [1 / 8, 1 / 8 + 2**-12, 1]):
        yield make_request(criterion, [x], [0, 1, 1])
    yield changed(
        make_request(criterion, [[0, 0, 1]], [0, 1, 1]), weights=[2 * count, count // 4, count]
    )


def extreme_scales(criterion: str, count: int, random: Random) -> Iterator[Request]:
    """One table on every extreme scale, so that no pairing with a criterion is left to chance."""
    x = [0, 1, 2, 3, 1, 2][:count]
    request = make_request(criterion, [x], [0, 1, 0, 2, 1, 2][:count])
    for palette in CLOSE_OR_HUGE_VALUES if criterion in ("gini", "least_squares") else ():
        yield map_column(request, 0, partial(_nth_lowest, palette))
    for unit in (1e-9, 1e9):
        yield changed(request, weights=[unit * (1 + row % 3) for row in range(count)])
        if request["classes"] is None:
            yield changed(request, y=[unit * value for value in request["y"]])
    if request["classes"] is None:
        yield changed(request, y=[1e9 + value for value in request["y"]])


def _nth_lowest(values: tuple[float, ...], place: float) -> float:
    return sorted(values)[int(place)]
