"""Mixed tables: sizes, kinds of value, features and settings, crossed under each criterion.

Many faults need three things at once, such as a feature, a large node and a skewed response. Each
choice is dealt from its own deck, so every criterion meets all of them, in changing company. The
trees are large, which puts hundreds of nodes to the test for the price of one request.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState

from conformance.protocol import Description, Request, wanting_everything
from conformance.requests.edits import changed, dense_ranks, make_request
from conformance.requests.mixtures import ingredients, tables
from conformance.requests.mixtures.dealer import Dealer
from conformance.requests.mixtures.series import Series
from conformance.requests.mixtures.settings import deal_features, deal_settings
from conformance.requests.mixtures.strangers import strangers
from conformance.requests.mixtures.tables import Column, cells
from conformance.requests.settings import safe_weights
from reference_cart.formulas.arithmetic import Array
from reference_cart.settings import CLASSIFICATION_CRITERIA

#: A subject with few criteria is sent more tables under each.
_LEAST_ROUNDS = 4

_QUERIES = (1, 20, 40, 70, 130, 270)


def mixtures(description: Description, series: Series, deal: int) -> Iterator[Request]:
    """The tables of a series, the shortest first. Each number deals other ones."""
    criteria = [name for name in series.criteria if name in description["features"]]
    rounds = criteria * math.ceil(_LEAST_ROUNDS / max(len(criteria), 1))
    seeds = ([deal % 2**32, turn, *series.name.encode()] for turn in range(len(rounds)))
    dealers = [Dealer(RandomState(seed)) for seed in seeds]
    for shape in series.shapes:
        for criterion, dealer in zip(rounds, dealers, strict=True):
            yield _mixture(dealer, description, series, criterion, shape)


@dataclass(frozen=True)
class Cases:
    """The training set, followed by any cases that are held out."""

    columns: list[Column]
    x: Array
    y: Array
    weights: Array | None

    def at(self, rows: Array) -> dict:
        weights = None if self.weights is None else self.weights[rows].tolist()
        return {"x": cells(self.x[rows]), "y": self.y[rows].tolist(), "weights": weights}


def _mixture(
    dealer: Dealer, description: Description, series: Series, criterion: str, shape: tuple[int, int]
) -> Request:
    offered, (rows, width) = set(description["features"]), shape
    features = deal_features(dealer, offered, series, rows)
    cases = _cases(dealer, description, criterion, features, shape)
    levels = [column.levels for column in cases.columns]
    request = make_request(criterion, [[0]] * width, [cases.y.max()], levels)
    request = changed(_renamed(dealer, request), **cases.at(np.arange(rows)))
    if "test_set" in features:
        request = changed(request, test=_test_set(dealer, cases, features, request["classes"]))
    if series.rescale is None:
        request = changed(request, queries=_queries(dealer, cases, "missing" in offered))
    else:
        request = series.rescale(dealer, changed(request, queries=request["x"]))
    request = deal_settings(dealer, request, features)
    return wanting_everything(request, offered - ({"sequence"} - features))


def _cases(
    dealer: Dealer,
    description: Description,
    criterion: str,
    features: set[str],
    shape: tuple[int, int],
) -> Cases:
    rows, width = shape
    classes = 0
    if criterion in CLASSIFICATION_CRITERIA:
        classes = min(dealer.deal("classes", ingredients.CLASSES), max(2, rows // 2))
    levels = _most_levels(
        dealer, features, is_orderable=classes == 2 or criterion == "least_squares"
    )
    columns = tables.deal_columns(dealer, rows, width, features, levels)
    scores = tables.deal_scores(dealer, columns)
    if classes:
        y = np.array(dense_ranks(tables.deal_classes(dealer, scores, classes).tolist()))
    else:
        y = tables.read_off(dealer.deal("responses", ingredients.RESPONSES), scores)
    x = np.column_stack([column.values for column in columns])
    if "missing" in features:
        x = tables.with_gaps(dealer, x, scores)
    order, weights = tables.deal_order(dealer, columns, scores), None
    if "weights" in features:
        palettes = safe_weights(
            ingredients.WEIGHTS, description["features"], description["conventions"]
        )
        weights = tables.deal_weights(dealer, scores, dealer.deal("weights", palettes))[order]
    return Cases(columns, x[order], y[order], weights)


def _most_levels(dealer: Dealer, features: set[str], is_orderable: bool) -> int:
    if "categorical" not in features:
        return 0
    if is_orderable and "min_leaf" not in features and dealer.one_in(2, "orderable"):
        return dealer.deal("many levels", ingredients.MANY_LEVELS)
    return dealer.deal("levels", ingredients.LEVELS)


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


def _test_set(dealer: Dealer, cases: Cases, features: set[str], classes: list | None) -> dict:
    """Like the training set, with a case of every class, and with responses outside its range."""
    random, count = dealer.random, len(cases.y)
    rows = random.randint(count, size=1 + int(count * dealer.deal("test", ingredients.TEST_SIZES)))
    if classes:
        rows = np.append(rows, np.unique(cases.y, return_index=True)[1])
    x = strangers(dealer, cases.x[rows], cases.columns, missing="missing" in features, close=False)
    y = cases.y[rows]
    if not classes:
        y = y + (y - random.choice(cases.y, len(y))) * random.choice((0, 0, 0.25, 2), len(y))
    weights = None if cases.weights is None else random.choice(cases.weights, len(y))
    if dealer.one_in(4, "unweighted test"):
        weights = None
    return Cases(cases.columns, x, y, weights).at(np.arange(len(y)))


def _queries(dealer: Dealer, cases: Cases, may_lack: bool) -> list:
    """Training rows and strangers. A query may lack a value although no training row does."""
    count = min(dealer.deal("queries", _QUERIES), 4 * len(cases.y))
    known, moved = (cases.x[dealer.random.randint(len(cases.y), size=count)] for _ in range(2))
    missing = may_lack and not dealer.one_in(3, "complete queries")
    moved = strangers(dealer, moved, cases.columns, missing=missing, close=True)
    return cells(np.concatenate([known[: count // 2], moved]))
