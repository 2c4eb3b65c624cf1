"""The parts of a mixed table: columns of many kinds, and a response that partly follows them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from conformance.requests.edits import Cell
from conformance.requests.mixtures import ingredients
from conformance.requests.mixtures.dealer import Dealer
from conformance.requests.themes import Palette
from reference_cart.formulas.arithmetic import Array


@dataclass(frozen=True)
class Column:
    """``places`` lie between 0 and 1, and say where in the palette each case's value is."""

    places: Array
    values: Array
    levels: int | None


def deal_columns(
    dealer: Dealer, rows: int, count: int, features: Collection[str], most_levels: int
) -> list[Column]:
    """Some columns follow an earlier one, up or down, closely or loosely."""
    columns: list[Column] = []
    categorical = dealer.deal("categorical columns", (1, 2, 3, count)) * ("categorical" in features)
    for place in range(count):
        places = dealer.random.random_sample(rows)
        if columns and not dealer.one_in(2 + 2 * ("surrogates" in features), "independent"):
            places = _following(dealer, columns[dealer.random.randint(min(place, 3))].places)
        if place < categorical:
            levels = most_levels if place == 0 else dealer.deal("few levels", (2, 3, 4, 5))
            columns.append(_categorical(dealer, places, min(levels, most_levels)))
        else:
            values = read_off(dealer.deal("values", ingredients.VALUES), places)
            columns.append(Column(places, values.astype(float), None))
    return [columns[place] for place in dealer.random.permutation(count)]


def _following(dealer: Dealer, lead: Array) -> Array:
    astray = dealer.random.random_sample(len(lead)) < dealer.deal("astray", (0, 0.05, 0.2, 0.4))
    lead = 1 - lead if dealer.one_in(2, "downwards") else lead
    return np.where(astray, dealer.random.random_sample(len(lead)), lead)


def _categorical(dealer: Dealer, places: Array, count: int) -> Column:
    """Levels in no order, of like or unlike sizes, at times beside some that no row has."""
    declared = count + dealer.deal("unused levels", (0, 0, 0, 1, 3, 70))
    codes = dealer.random.permutation(declared)[:count].tolist()
    skew = dealer.deal("level sizes", (1, 1, 2, 3))
    return Column(places, read_off(codes, places**skew).astype(float), declared)


def read_off(palette: Sequence[float], places: Array) -> Array:
    return np.array(palette)[np.minimum((places * len(palette)).astype(int), len(palette) - 1)]


def deal_scores(dealer: Dealer, columns: list[Column]) -> Array:
    """Each case's place among the responses: a sum of a few columns, or two that interact."""
    random, rows = dealer.random, len(columns[0].places)
    used = [columns[place].places for place in random.randint(len(columns), size=3)]
    if dealer.one_in(4, "interaction"):
        trend = ((used[0] > 0.5) ^ (used[1] > 0.5)) + used[2] / 4
    else:
        trend = used[0] + used[1] / 2 + used[2] / 4
    signal = dealer.deal("signal", ingredients.SIGNALS)
    scores = signal * trend + (1 - signal) * random.random_sample(rows)
    return (scores.argsort(kind="stable").argsort() + 0.5) / rows


def deal_classes(dealer: Dealer, scores: Array, count: int) -> Array:
    """Classes in no order, of like or unlike sizes."""
    skew = dealer.deal("class sizes", (1, 1, 1, 2, 4, 12))
    return read_off(dealer.random.permutation(count).tolist(), scores**skew)


def deal_weights(dealer: Dealer, scores: Array, palette: Palette) -> Array:
    """Weights at random, or rising with the response."""
    follows = dealer.one_in(4, "weights follow")
    return read_off(palette, scores if follows else dealer.random.random_sample(len(scores)))


def with_gaps(dealer: Dealer, x: Array, scores: Array) -> Array:
    """Cells go missing at random, or where the response is low."""
    x = x.copy()
    for column in x.T:
        share, chances = dealer.deal("gaps", ingredients.GAPS), dealer.random.random_sample(len(x))
        if dealer.one_in(4, "gaps follow") and share < 1:
            chances = (chances + 2 * scores) / 3
        column[chances < share] = np.nan
    return x


def deal_order(dealer: Dealer, columns: list[Column], scores: Array) -> Array:
    """Rows come at random, or sorted as a file might be."""
    as_drawn = np.arange(len(scores))
    keys = (as_drawn, as_drawn, as_drawn, scores, columns[0].values, -columns[-1].values)
    return np.argsort(dealer.deal("order", keys), kind="stable")


def cells(x: Array) -> list[list[Cell]]:
    """Rows as they travel: whole numbers without a point, and ``None`` for what is missing."""
    listed, is_whole = x.astype(object), x % 1 == 0
    listed[is_whole] = x[is_whole].astype(int)
    listed[np.isnan(x)] = None
    rows: list[list[Cell]] = listed.tolist()
    return rows
