"""Moves an ordinary table to an extreme scale."""

import math
from functools import partial

from conformance.protocol import Request
from conformance.requests import edits
from conformance.requests.mixtures.dealer import Dealer

#: The lowest value, and the step to the next.
_GRIDS = (
    (2**24, 1),
    (1_700_000_000, 10),
    (-1_700_000_000_000, 1),
    (0, 1e-9),
    (1, 1e-9),
    (1, math.ulp(1)),
    (-1, math.ulp(1) / 2),
    (-3e-300, 1e-300),
    (1.2e308, 1e306),
    (-1.7e308, 1e306),
    (-0.3, 0.1),
)
_UNITS = (1e-9, 1e9)


def close_or_huge_values(dealer: Dealer, request: Request) -> Request:
    """Each continuous predictor keeps its order."""
    for column in range(len(request["predictors"])):
        if not edits.is_categorical(request, column):
            seen = edits.seen_values(request, column, queries_too=True)
            on_grid = partial(_on_grid, seen, *dealer.deal("grids", _GRIDS))
            request = edits.map_column(request, column, on_grid)
    return request


def _on_grid(seen: list[float], start: float, step: float, value: float) -> float:
    return start + step * seen.index(value)


def offset_response(dealer: Dealer, request: Request) -> Request:
    request, offset = _with_plain_numbers(request), dealer.deal("offsets", (1e9, 1e9, -1e9))
    return edits.map_responses(request, lambda value: offset + value)


def other_units(dealer: Dealer, request: Request) -> Request:
    """The weights' or, in regression, more often the response's."""
    request, unit = _with_plain_numbers(request), dealer.deal("units", _UNITS)
    if request["classes"] is None and not dealer.one_in(3, "units of weight"):
        return edits.map_responses(request, lambda value: value * unit)
    return edits.map_weights(request, lambda weight: weight * unit)


def _with_plain_numbers(request: Request) -> Request:
    """Ranks in place of responses and weights, so that only the scale is out of the ordinary."""
    cases = (request, request.get("test", request))
    if request["classes"] is None:
        responses = sorted({value for each in cases for value in each["y"]})
        request = edits.map_responses(request, responses.index)
    weights = sorted({weight for each in cases for weight in each["weights"] or ()})
    return edits.map_weights(request, lambda weight: 1 + weights.index(weight))
