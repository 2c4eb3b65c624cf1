"""Groups of clauses, and of features, that several rounds name."""

from tests.oracle import FEATURES
from tests.planted.base import SCORE

UNSEEN = ("predict.route", "leaf.class", "leaf.value", "leaf.probability")
WITHOUT_TREE = tuple(
    name
    for name in FEATURES
    if name not in ("nodes", "importance", "sequence", "folds", "test_set")
)
HELD_OUT = ("validate.test-set", "validate.folds", "validate.select")
FOLDS = ("validate.folds", "validate.select")
PRUNING = ("prune.sequence", "prune.subtree")
ROUTING = ("missing.route", "predict.route")
SURROGATE = ("surrogate.best", "surrogate.association")
SURROGATE_USE = (*SURROGATE, "missing.route", "importance.sum")
# A node that holds the wrong cases, or the wrong masses, is wrong in all that it reports.
TOTALS = (
    *SCORE,
    "probability.node",
    "probability.children",
    "stop.maximal",
    "leaf.class",
    "leaf.value",
    "leaf.probability",
    "criterion.gini",
    "criterion.entropy",
    "criterion.twoing",
    "criterion.class-probability",
    "criterion.least-squares",
    "criterion.least-absolute-deviation",
)
