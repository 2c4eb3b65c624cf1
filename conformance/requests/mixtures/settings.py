"""The features that a mixed table uses, and its settings."""

from functools import partial

from conformance.protocol import Request
from conformance.requests.edits import with_settings
from conformance.requests.mixtures import ingredients
from conformance.requests.mixtures.dealer import Dealer
from conformance.requests.mixtures.series import Series
from conformance.requests.settings import with_alpha, with_costs, with_folds, with_priors
from conformance.requests.themes import Palette

#: Each feature is used on one table in so many.
_RARITY = {
    **dict.fromkeys(("categorical", "missing", "weights", "surrogates"), 2),
    **dict.fromkeys(("priors", "costs", "min_leaf", "sequence"), 3),
    **dict.fromkeys(("min_split", "max_depth"), 4),
    "alpha": 6,
}
_VALIDATIONS = ("", "", "", "", "folds", "test_set")

#: A longer table has a depth limit and no folds, which keeps it quick.
_MOST_ROWS_IN_FULL = 300


def deal_features(dealer: Dealer, offered: set[str], series: Series, rows: int) -> set[str]:
    features = {name for name, rarity in _RARITY.items() if dealer.one_in(rarity, f"use {name}")}
    features.update(series.needs, series.preferably)
    validation = dealer.deal("validation", _VALIDATIONS)
    if features.isdisjoint(_VALIDATIONS) and offered.issuperset((validation, "sequence")):
        features.update((validation, "sequence"))
    if rows > _MOST_ROWS_IN_FULL:
        features = features - {"folds"} | {"max_depth"}
    return features & offered


def deal_settings(dealer: Dealer, request: Request, features: set[str]) -> Request:
    if "folds" in features:
        request = _with_folds(dealer, request)
    if not features.isdisjoint(_VALIDATIONS):
        request = with_settings(request, se_rule=dealer.deal("se_rule", ingredients.SE_RULES))
    rows, classes = len(request["y"]), len(request["classes"] or ())
    limits = {}
    if "min_leaf" in features:
        limits["min_leaf"] = max(
            2, _count(dealer.deal("min_leaf", ingredients.MIN_LEAVES), rows, 3)
        )
    if "min_split" in features:
        limits["min_split"] = max(
            3, _count(dealer.deal("min_split", ingredients.MIN_SPLITS), rows, 1)
        )
    if "max_depth" in features:
        limits["max_depth"] = dealer.deal("max_depth", ingredients.DEPTHS)
    if "surrogates" in features:
        limits["max_surrogates"] = dealer.deal("surrogates", ingredients.SURROGATES)
    request = with_settings(request, **limits)
    if "priors" in features and classes > 1:
        palette = dealer.deal("priors", ingredients.PRIORS)
        request = with_priors(request, [_any_of(dealer, palette) for _ in range(classes)])
    if "costs" in features and classes > 1:
        palette = dealer.deal("costs", ingredients.COSTS)
        request = with_costs(request, partial(_any_of, dealer, palette))
    if "alpha" in features:
        request = with_alpha(request, dealer.deal("alpha", ingredients.ALPHAS))
    return request


def _count(limit: float, rows: int, parts: int) -> int:
    """A count is kept small enough for the table to hold so many parts of that size."""
    return round(limit * rows) if limit < 1 else min(int(limit), rows // parts)


def _any_of(dealer: Dealer, palette: Palette) -> float:
    return palette[dealer.random.randint(len(palette))]


def _with_folds(dealer: Dealer, request: Request) -> Request:
    """Folds in turn, in runs, or at random and so of unequal sizes."""
    rows, count = len(request["y"]), dealer.deal("folds", ingredients.FOLDS)
    layouts = (
        [row % count for row in range(rows)],
        [row * count // rows for row in range(rows)],
        dealer.random.randint(count, size=rows).tolist(),
    )
    return with_folds(request, dealer.deal("layout", layouts))
