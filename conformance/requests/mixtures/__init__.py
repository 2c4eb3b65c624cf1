"""Mixed tables: sizes, kinds of value, features and settings, crossed under each criterion.

Many faults need three things at once, such as a feature, a large node and a skewed response. Each
choice is dealt from its own deck, so every criterion meets all of them, in changing company. The
trees are large, which puts hundreds of nodes to the test for the price of one request.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import RandomState

from conformance.protocol import Description, Request, wanting_everything
from conformance.requests.edits import changed, make_request
from conformance.requests.mixtures.cases import deal_cases, deal_queries, deal_test_set
from conformance.requests.mixtures.dealer import Dealer
from conformance.requests.mixtures.series import Series
from conformance.requests.mixtures.settings import deal_features, deal_settings

#: A subject with few criteria is sent more tables under each.
_LEAST_ROUNDS = 4


def mixtures(description: Description, series: Series, deal: int) -> Iterator[Request]:
    """The tables of a series, the shortest first. Each number deals other ones."""
    criteria = [name for name in series.criteria if name in description["features"]]
    rounds = criteria * math.ceil(_LEAST_ROUNDS / max(len(criteria), 1))
    seeds = ([deal % 2**32, turn, *series.name.encode()] for turn in range(len(rounds)))
    dealers = [Dealer(RandomState(seed)) for seed in seeds]
    for shape in series.shapes:
        for criterion, dealer in zip(rounds, dealers, strict=True):
            yield _mixture(dealer, description, series, criterion, shape)


def _mixture(
    dealer: Dealer, description: Description, series: Series, criterion: str, shape: tuple[int, int]
) -> Request:
    offered, (rows, width) = set(description["features"]), shape
    features = deal_features(dealer, offered, series, rows)
    cases = deal_cases(dealer, description, criterion, features, shape)
    levels = [column.levels for column in cases.columns]
    request = make_request(criterion, [[0]] * width, [cases.y.max()], levels)
    request = changed(_renamed(dealer, request), **cases.at(np.arange(rows)))
    if "test_set" in features:
        request = changed(request, test=deal_test_set(dealer, cases, features, request["classes"]))
    if series.rescale is None:
        request = changed(request, queries=deal_queries(dealer, cases, "missing" in offered))
    else:
        request = series.rescale(dealer, changed(request, queries=request["x"]))
    request = deal_settings(dealer, request, features)
    return wanting_everything(request, offered - ({"sequence"} - features))


def _renamed(dealer: Dealer, request: Request) -> Request:
    """Names in no order, for a subject that sorts them."""
    predictors = []
    names = _shuffled(dealer, [predictor["name"] for predictor in request["predictors"]])
    for predictor, name in zip(request["predictors"], names, strict=True):
        levels = {"levels": _shuffled(dealer, predictor["levels"])} if "levels" in predictor else {}
        predictors.append({**predictor, "name": name, **levels})
    classes = request["classes"] and _shuffled(dealer, request["classes"])
    return changed(request, predictors=predictors, classes=classes)


def _shuffled(dealer: Dealer, names: list) -> list:
    return [names[place] for place in dealer.random.permutation(len(names))]
