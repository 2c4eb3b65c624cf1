"""The seventh round of faults written without sight of the judges.

Each `witness` is a request on which the fault breaks the specification.
"""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from tests.oracle import Oracle
from tests.oracle.records import Tally, share
from tests.planted.base import (
    SCORE,
    SEARCH,
    Misread,
    Ranked,
    SortedLevels,
    declare,
    patched,
)
from tests.planted.blind.groups import PRUNING, ROUTING, SURROGATE, TOTALS, UNSEEN
from tests.planted.requests import column_of, make_request


class ExhaustedPredictorBarredEverywhere(Oracle):
    """Retires a categorical predictor for the whole tree once a split has used two last levels."""

    clauses = SEARCH

    def grow(self, sample):
        self.spent = set()
        return super().grow(sample)

    def divide(self, node, split):
        super().divide(node, split)
        if split.left_levels and len(split.left_levels) == len(split.right_levels) == 1:
            self.spent.add(split.predictor)

    def predictors_to_try(self, node):
        return [column for column in self.order if column not in self.spent]

    @staticmethod
    def witness():
        return make_request(
            [[0, 0], [0, 1], [1, 0], [1, 1]],
            [0, 1, 8, 9],
            criterion="least_squares",
            categorical=[1],
        )


class ColumnBlocksDropRemainder(Oracle):
    """Searches the columns in blocks of sixteen, and loses a last block that is not full."""

    clauses = SEARCH

    def predictors_to_try(self, node):
        return self.order[: len(self.order) // 16 * 16] or self.order

    @staticmethod
    def witness():
        return make_request([[0] * 16 + [row] for row in range(2)], [0, 1])


class LevelsSortedByAbsoluteMean(SortedLevels):
    """Under least squares, sorts the levels by the size of their mean, without its sign."""

    clauses = ("split.subset", *SEARCH)

    def sorts(self, node, groups):
        return self.criterion == "least_squares" and self.settings["min_leaf"] == 1

    def sorted_subsets(self, groups):
        ranked = sorted(groups, key=lambda level: abs(self.mean(Tally([groups[level]]))))
        return [ranked[:cut] for cut in range(1, len(ranked))]

    @staticmethod
    def witness():
        return make_request(
            column_of(range(3)), [4, -5, 6], criterion="least_squares", categorical=[0]
        )


class LevelsFirstSeenLateDropped(Oracle):
    """Lists a predictor's levels from the first thousand rows, and reads later ones as missing."""

    clauses = ("split.subset", "split.binary", "missing.improvement", *SCORE, "stop.maximal")

    def cases_by_value(self, node, predictor):
        by_value = super().cases_by_value(node, predictor)
        if self.is_categorical(predictor) and len(self.training) > 1000:
            known = {case.values[predictor] for case in self.training[:1000]}
            for level in set(by_value) - known - {None}:
                by_value.setdefault(None, []).extend(by_value.pop(level))
        return by_value

    @staticmethod
    def witness():
        return make_request(column_of([0] * 1000 + [1]), [0] * 1000 + [1], categorical=[0])


class PresenceSplitOnlyAsLastResort(Oracle):
    """With a learned side, tries the missing cases alone only where the predictor has no cut."""

    clauses = (*SEARCH, "missing.improvement")
    conventions = declare(missing="learned_side")

    def presence_splits(self, node, predictor, groups, absent):
        return super().presence_splits(node, predictor, groups, absent) if len(groups) < 2 else []

    @staticmethod
    def witness():
        return make_request(column_of([4, 0, None]), [13, 16, 6], criterion="least_squares")


class WeightLimitsOnRescaledWeights(Oracle):
    """Declares that the size limits count weight, but first rescales weights to a mean of 1."""

    clauses = ("split.min-leaf", "stop.size", *SEARCH)
    conventions = declare(sizes="weight")

    def load(self, request):
        super().load(request)
        self.mean_weight = Fraction(sum(case.weight for case in self.training), len(self.training))

    def size_unit(self):
        return self.mean_weight

    @staticmethod
    def witness():
        return make_request(
            column_of([3, 5]), [16, 12], criterion="least_squares", min_leaf=2, weights=[3, 3]
        )


class RepeatedValueCutAtItself(Oracle):
    """Cuts at the lower value, not the midpoint, where that value occurs over twice in the node."""

    clauses = ("split.midpoint",)

    def divide(self, node, split):
        if split.threshold is not None:
            members = self.cases_by_value(node, split.predictor)
            low = max(value for value in members if value is not None and value <= split.threshold)
            if len(members[low]) > 2:
                split.threshold = low
        super().divide(node, split)

    @staticmethod
    def witness():
        return make_request(column_of([0, 0, 0, 2]), [0, 0, 0, 1])


class QueriesOfWholeColumnsTruncated(Oracle):
    """Shows no tree, and casts a query to an integer where the training column is all whole."""

    clauses = ("split.midpoint", "split.inclusive", *UNSEEN)
    features = ("gini", "entropy", "least_squares", "min_split", "max_depth", "probabilities")

    def tree_reply(self, root, step):
        columns = zip(*self.request["x"], strict=True)
        self.whole = [all(value % 1 == 0 for value in column) for column in columns]
        return super().tree_reply(root, step)

    def reach(self, root, query, step):
        cast = [
            int(value) if whole else value for value, whole in zip(query, self.whole, strict=True)
        ]
        return super().reach(root, cast, step)

    @staticmethod
    def witness():
        return make_request(column_of([0, 1]), [0, 1], queries=[[0.75]])


class TwoingPoolsLateClasses(Oracle):
    """Under twoing, merges all classes after the eighth into one."""

    clauses = ("criterion.twoing", *SCORE, "stop.maximal")

    def twoing(self, whole, left, right):
        return super().twoing(*map(self.merged, (whole, left, right)))

    def merged(self, tally):
        return Tally(({min(label, 8): mass}, 0, 0) for label, mass in tally.cells.items())

    @staticmethod
    def witness():
        return make_request(column_of([0] * 9 + [1]), list(range(10)), criterion="twoing")


class ResponsesWinsorisedInSearch(Oracle):
    """Searches on responses clipped to five standard deviations from the node's mean."""

    clauses = (*SCORE, "criterion.least-squares")

    def best_split(self, node):
        if self.criterion != "least_squares":
            return super().best_split(node)
        tally = node.tally
        reach = 5 * (math.isqrt(tally.mass * tally.second - tally.first**2) // tally.mass + 1)
        centre = tally.first // tally.mass
        clipped = [
            replace(case, response=max(centre - reach, min(centre + reach, case.response)))
            for case in node.cases
        ]
        return super().best_split(self.make_node(node.sample, clipped, node.depth))

    @staticmethod
    def witness():
        return make_request(column_of([0] * 39 + [1]), [0] * 39 + [1000], criterion="least_squares")


class EntropyGainChargedForCuts(Ranked):
    """Under entropy, charges a continuous predictor log₂ of its cuts per row, as C4.5 does."""

    clauses = ("split.best", "criterion.entropy")

    def choose(self, node, candidates):
        if self.criterion != "entropy":
            return Oracle.choose(self, node, candidates)
        self.cuts = {
            column: len(self.cases_by_value(node, column)) - 1
            for column in self.continuous_columns()
        }
        return super().choose(node, candidates)

    def merit(self, node, split):
        return split.improvement - math.log2(self.cuts.get(split.predictor, 1)) / len(node.cases)

    @staticmethod
    def witness():
        return make_request(
            [[5, 4], [5, 0], [3, 5]],
            [1, 0, 0],
            criterion="entropy",
            max_depth=1,
            weights=[0.5, 5, 1],
        )


class RepeatedRowsKeepOneWeight(Oracle):
    """Merges identical rows by counting them, and gives them all the weight of the first."""

    clauses = (*TOTALS, *PRUNING, "importance.sum")

    def read_weights(self, part):
        first = {}
        rows = zip(part["x"], part["y"], super().read_weights(part), strict=True)
        return [first.setdefault((*row, response), weight) for row, response, weight in rows]

    @staticmethod
    def witness():
        return make_request(column_of([1, 0, 1]), [1, 0, 1], weights=[3, 1, 2])


class AlteredPriorsDropGivenPriors(Oracle):
    """Declares altered priors, but alters the data's shares even when priors are given."""

    clauses = (*TOTALS, *SURROGATE, "importance.sum")
    conventions = declare(costs_in_growth="altered_priors")

    def growth_factors(self, factors):
        return super().growth_factors([1] * len(factors) if self.alters_priors() else factors)

    @staticmethod
    def witness():
        return make_request(
            column_of([1, 0]), [1, 0], max_depth=1, priors=[0.25, 0.75], costs=[[0, 1], [1, 0]]
        )


class FewerRowsThanClassesStops(Oracle):
    """Does not split a node that has fewer rows than the table has classes, above five classes."""

    clauses = ("stop.maximal",)

    def is_too_small(self, node):
        return (
            self.class_count > 5 and len(node.cases) < self.class_count
        ) or super().is_too_small(node)

    @staticmethod
    def witness():
        return make_request(column_of(range(6)), list(range(6)))


class IdleSplitEndsBranch(Oracle):
    """Makes terminal the children of a split that gained under 1% of its node's impurity."""

    clauses = ("stop.maximal",)

    def grow(self, sample):
        self.stalled = set()
        return super().grow(sample)

    def divide(self, node, split):
        super().divide(node, split)
        if split.improvement < node.impurity / 100:
            self.stalled.update(node.children.values())

    def must_stop(self, node):
        return node in self.stalled or super().must_stop(node)

    @staticmethod
    def witness():
        return make_request(
            [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 20, 21, 2], criterion="least_squares"
        )


class MinSplitCountsDistinctRows(Oracle):
    """Shows no tree, and compares `min_split` with the number of distinct rows of predictors."""

    clauses = ("stop.maximal", "stop.size", "split.best", *UNSEEN)
    features = ("gini", "least_squares", "weights", "min_split", "min_leaf", "probabilities")

    def is_too_small(self, node):
        return len({tuple(case.values) for case in node.cases}) < self.settings["min_split"]

    @staticmethod
    def witness():
        return make_request(column_of([0, 0, 1]), [0, 0, 1], min_split=3)


class CostsCompareTwoLikeliest(Oracle):
    """Applies the costs only to choose between the two most probable classes."""

    clauses = ("leaf.class", "validate.folds", "validate.test-set")

    def leaf_class(self, node):
        shares, costs = self.posterior(node), self.node_costs(node)
        likeliest = sorted(range(self.class_count), key=lambda label: -shares[label])[:2]
        return min(sorted(likeliest), key=costs.__getitem__)

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 0, 0]),
            [1, 0, 2],
            weights=[5, 1, 5],
            costs=[[0, 1, 1], [1, 0, 7], [1, 5, 0]],
        )


class LargestResponseStartsAtZero(Oracle):
    """Starts a node's largest response at zero, and predicts the midrange of a pure node."""

    clauses = ("leaf.value", "validate.folds", "validate.test-set")

    def leaf_value(self, node):
        if not self.is_pure(node):
            return super().leaf_value(node)
        response = node.cases[0].response
        return Fraction(response + max(0, response), 2)

    @staticmethod
    def witness():
        return make_request(column_of([0, 1]), [-4, 2], criterion="least_squares")


class ProbabilitiesShiftOverAbsentClass(Oracle):
    """Packs a mixed leaf's probabilities together, so that a class absent between two is lost."""

    clauses = ("leaf.probability",)

    def proportions(self, node):
        shares = super().proportions(node)
        present = [part for part in shares if part]
        first = shares.index(present[0])
        return [0.0] * first + present + [0.0] * (len(shares) - first - len(present))

    @staticmethod
    def witness():
        return make_request(column_of([0, 0, 1]), [0, 2, 1])


class SurrogateZeroIsMissing(Oracle):
    """Takes a query's value of zero for missing when it tries the surrogates."""

    clauses = ROUTING

    def query_direction(self, node, values):
        return self.side(node.split, values) or self.fallback(
            node, [value or None for value in values]
        )

    @staticmethod
    def witness():
        return make_request(
            [[0, 0], [1, 1], [1, 1]], [0, 1, 1], max_surrogates=1, queries=[[None, 0]]
        )


class SurrogateSearchStopsAtFirstPeak(Oracle):
    """Leaves a surrogate's thresholds as soon as a positive association falls."""

    clauses = (*SURROGATE, "missing.route", "importance.sum")

    def surrogate_offers(self, node, predictor, routed):
        offers = super().surrogate_offers(node, predictor, routed)
        if self.is_categorical(predictor):
            return offers
        for count, (offer, following) in enumerate(pairwise(offers), start=1):
            if offer.association > max(0, following.association):
                return offers[:count]
        return offers

    @staticmethod
    def witness():
        return make_request(
            [[6, 7], [6, 0], [5, 2], [2, 8]],
            [6, 8, 10, 11],
            criterion="least_squares",
            max_surrogates=1,
            max_depth=1,
            weights=[2, 2, 0.5, 3],
        )


class SurrogatesOnlyFromAdmissibleColumns(Oracle):
    """Takes surrogates only from predictors that offered a primary split within `min_leaf`."""

    clauses = (*SURROGATE, "missing.route", "importance.sum")

    def surrogate_predictors(self, node):
        return [
            column
            for column in super().surrogate_predictors(node)
            if self.settings["min_leaf"] == 1 or self.admissible_splits(node, column)
        ]

    @staticmethod
    def witness():
        return make_request(
            [[0, 1], [1, 0], [0, 1], [0, 0]],
            [17, 0, 12, 13],
            criterion="least_squares",
            min_leaf=2,
            max_surrogates=1,
            max_depth=1,
        )


class ImportanceSkipsLikeChildren(Oracle):
    """Leaves out of the importance a split whose children predict the same class."""

    clauses = ("importance.sum",)

    def credits(self, node):
        left, right = map(self.outcome, node.children.values())
        return () if self.class_count and left == right else super().credits(node)

    @staticmethod
    def witness():
        return make_request([[0, 3], [0, 2], [1, 0]], [0, 1, 0], max_depth=2, weights=[3, 1, 2])


class PresentShareSparesCategorical(Oracle):
    """Scales the improvement of a threshold by the share present, but not that of a subset."""

    clauses = ("missing.improvement", *SCORE, "importance.sum")

    def score(self, node, split, present, before, left, right):
        super().score(node, split, present, before, left, right)
        if split.left_levels is not None:
            split.improvement *= share(node.tally.mass, present.mass)
        return split

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 1, None]),
            [12, 13, 14],
            criterion="least_squares",
            max_depth=1,
            categorical=[0],
        )


class AlphaOverMeanWeight(Misread):
    """Reports the right sequence, but applies the setting α to weighted loss per row."""

    clauses = ("prune.subtree", "stop.maximal")

    def misread(self, settings):
        weights = self.request.get("weights")
        if not weights or settings["alpha"] is None:
            return {}
        return {"alpha": settings["alpha"] * len(weights) / sum(weights)}

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 1, 4, 4]),
            [5, 16, 17, 7],
            criterion="least_squares",
            alpha=4,
            weights=[5, 3, 2, 3],
        )


class RisksScaledByLargestCost(Oracle):
    """Divides the costs by the largest of them when it prunes, and leaves the risks so scaled."""

    clauses = (*PRUNING, "validate.folds")

    def risk(self, node):
        if self.costs is None or self.prunes_on_impurity():
            return super().risk(node)
        return share(super().risk(node), max(map(max, self.costs)) / self.cost_unit)

    @staticmethod
    def witness():
        return make_request(column_of([3, 3, 0]), [1, 1, 0], max_depth=1, costs=[[0, 5], [5, 0]])


class FoldLimitsScaledDown(Oracle):
    """Shrinks `min_leaf` and `min_split` in each fold by its share of the training rows."""

    clauses = ("validate.folds", "validate.select")

    def grow_fold(self, sample):
        part = len(sample.cases) / len(self.training)
        limits = {name: math.ceil(self.settings[name] * part) for name in ("min_leaf", "min_split")}
        with patched(self, settings=self.settings | limits):
            return super().grow_fold(sample)

    @staticmethod
    def witness():
        return make_request(
            column_of([13, 16, 14, 17]),
            [3, 10, 16, 13],
            criterion="least_squares",
            min_leaf=2,
            folds=[1, 0, 1, 0],
        )


class HeldOutCasesGoRightAtThreshold(Oracle):
    """Predicts with x ≤ c, but sends a held-out case that equals a threshold right."""

    clauses = ("validate.test-set", "validate.folds", "validate.select", "split.inclusive")

    def held_out_path(self, root, case):
        with patched(self, is_low=lambda value, threshold: value < threshold):
            return super().held_out_path(root, case)

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 2]),
            [0, 4],
            criterion="least_squares",
            test={"x": [[1]], "y": [0], "weights": None},
        )


class BarFromBestStepSoFar(Oracle):
    """Moves to each smaller tree within the bar of the last one taken, so the bar drifts."""

    clauses = ("validate.select",)

    def select(self, scores):
        chosen = super().select(scores)
        for index in range(chosen + 1, len(scores)):
            risk, error = scores[chosen]
            if scores[index][0] <= risk + self.settings["se_rule"] * error:
                chosen = index
        return chosen

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 5, 1, 3]),
            [5, 14, 1, 13],
            criterion="least_squares",
            se_rule=1,
            test={"x": [[0], [0], [5], [5]], "y": [2, 12, 8, 19], "weights": None},
        )


class ColumnsShiftedByMinimum(Oracle):
    """Searches on columns shifted by their minimum, which merges values beside a far outlier."""

    clauses = ("numeric.resolution",)

    def threshold_candidates(self, node, predictor, values):
        moves = []
        cuts = super().threshold_candidates(node, predictor, values)
        origin = float(
            min(
                case.values[predictor]
                for case in self.training
                if case.values[predictor] is not None
            )
        )
        for (split, moved), (low, high) in zip(cuts, pairwise(values), strict=True):
            moves += moved
            if low - origin != high - origin:
                yield split, moves
                moves = []

    @staticmethod
    def witness():
        return make_request(column_of([-1e18, 1, 2]), [0, 0, 1])
