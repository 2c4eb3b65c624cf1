"""The ninth round of faults written without sight of the judges.

Each `witness` is a request on which the fault breaks the specification.
"""

import math
from collections import Counter
from fractions import Fraction
from itertools import pairwise

from tests.oracle import Oracle
from tests.oracle.records import Tally, share
from tests.planted.base import (
    SCORE,
    SEARCH,
    FewerCandidates,
    Misread,
    Ranked,
    SortedLevels,
    declare,
    patched,
)
from tests.planted.blind.groups import HELD_OUT, PRUNING, SURROGATE_USE, UNSEEN, WITHOUT_TREE
from tests.planted.requests import column_of, make_request

MASSES = (
    "probability.children",
    "criterion.gini",
    "criterion.entropy",
    "criterion.twoing",
    *SCORE,
    "leaf.class",
    "leaf.probability",
    "prune.sequence",
)


class NoPresenceSplitForLevels(FewerCandidates):
    """With a learned side, lets missing cases form a side alone only for continuous predictors."""

    clauses = (*SEARCH, "split.subset")
    conventions = declare(missing="learned_side")

    def shortlist(self, node, predictor, splits):
        if not self.is_categorical(predictor):
            return splits
        return [split for split in splits if split.left_levels is not None]

    @staticmethod
    def witness():
        return make_request(
            [[0, 0], [None, 0]], [6.0, -4.0], criterion="least_squares", categorical=[0]
        )


class LevelSizesStillCountRows(Oracle):
    """Declares that the size limits count weight, but counts rows on the sides of a subset."""

    clauses = ("split.min-leaf", "stop.size", *SEARCH)
    conventions = declare(sizes="weight")

    def score(self, node, split, present, before, left, right):
        super().score(node, split, present, before, left, right)
        if split.left_levels is not None:
            split.sizes = left.count * self.weight_unit, right.count * self.weight_unit
        return split

    @staticmethod
    def witness():
        return make_request(
            [[1, 3], [3, 5], [2, 5], [3, 5]],
            [0, 1, 0, 1],
            criterion="gini",
            categorical=[0],
            weights=[1, 0.75, 1, 1],
            min_leaf=2,
        )


class PosteriorFromRowCounts(Oracle):
    """Declares posterior probabilities, and takes N_j(t) and N_j in them from row counts."""

    clauses = ("leaf.probability", "probability.node")
    conventions = declare(probabilities="posterior")

    def posterior(self, node):
        priors = self.settings["priors"]
        if priors is None:
            return super().posterior(node)
        here = Counter(case.response for case in node.cases)
        overall = Counter(case.response for case in node.sample.cases)
        masses = [prior * share(here[label], overall[label]) for label, prior in enumerate(priors)]
        return [share(mass, sum(masses)) for mass in masses]

    @staticmethod
    def witness():
        return make_request(
            [[5, -1], [5, -1], [4, 5]],
            [0, 1, 0],
            criterion="gini",
            weights=[1, 1, 0.75],
            priors=[0.25, 0.75],
        )


class LastLevelIgnoresMinLeaf(Oracle):
    """Shows no tree, and forgets `min_leaf` in the last split that `max_depth` allows."""

    clauses = ("split.min-leaf", "stop.size", "split.best", *UNSEEN)
    features = WITHOUT_TREE

    def best_split(self, node):
        if node.depth + 1 != self.settings["max_depth"]:
            return super().best_split(node)
        with patched(self, settings=self.settings | {"min_leaf": 1}):
            return super().best_split(node)

    @staticmethod
    def witness():
        return make_request(
            [[-2], [4], [-3], [3]],
            [0, 1, 2, 2],
            criterion="gini",
            weights=[0.5, 3, 3, 3],
            min_leaf=3,
            max_depth=1,
        )


class CutAtZeroBetweenSigns(Oracle):
    """Shows no tree, and cuts at zero between a negative value and a positive one."""

    clauses = ("split.midpoint", *UNSEEN)
    features = WITHOUT_TREE

    def midpoint(self, low, high):
        return 0.0 if low < 0 < high else super().midpoint(low, high)

    @staticmethod
    def witness():
        return make_request(
            [[-3], [1], [3]],
            [7.0, 2.0, 0.0],
            criterion="least_squares",
            queries=[[2.5], [-0.5], [0.5], [-1.0]],
        )


class EqualEndsMeanConstant(Oracle):
    """Below the root, takes a column for constant when its first and last rows agree."""

    clauses = SEARCH

    def predictors_to_try(self, node):
        if not node.depth:
            return self.order
        first, last = node.cases[0].values, node.cases[-1].values
        return [
            column
            for column in self.order
            if first[column] is None or first[column] != last[column]
        ]

    @staticmethod
    def witness():
        return make_request([[-2, 4], [4, 4], [3, 0], [-2, 4]], [0, 1, 2, 1], criterion="gini")


class NarrowGapsOfWideColumnsSkipped(FewerCandidates):
    """Does not cut in a gap narrower than 1e-5 of the predictor's range in the node."""

    clauses = (*SEARCH, "numeric.resolution")

    def shortlist(self, node, predictor, splits):
        if self.is_categorical(predictor) or not splits:
            return splits
        values = sorted(set(self.cases_by_value(node, predictor)) - {None})
        least = 1e-5 * values[-1] - 1e-5 * values[0]
        narrow = {self.midpoint(low, high) for low, high in pairwise(values) if high - low < least}
        return [split for split in splits if split.threshold not in narrow]

    @staticmethod
    def witness():
        return make_request(column_of([0, 0.125, 50000]), [0, 1, 1])


class LevelsSortedByImpurity(SortedLevels):
    """With three classes or more and over four levels, sorts the levels by their own impurity."""

    clauses = ("split.subset", *SEARCH)

    def sorts(self, node, groups):
        return self.class_count > 2 and len(groups) > 4

    def sorted_subsets(self, groups):
        if self.class_count < 3:
            return super().sorted_subsets(groups)
        ranked = sorted(
            sorted(groups), key=lambda level: share(*self.impurity(Tally([groups[level]])))
        )
        return [ranked[:cut] for cut in range(1, len(ranked))]

    @staticmethod
    def witness():
        return make_request(
            [[2], [4], [3], [6], [1]],
            [0, 1, 2, 0, 2],
            criterion="gini",
            categorical=[0],
            max_depth=1,
        )


class SubsetCounterOfOneByte(Oracle):
    """With three classes or more, counts subsets in a byte, and so tries only the first 255."""

    clauses = ("split.subset", *SEARCH)

    def subsets(self, levels):
        subsets = super().subsets(levels)
        return subsets[:255] if self.class_count > 2 else subsets

    @staticmethod
    def witness():
        return make_request(
            column_of(range(10)), [0, 1, 0, 1, 0, 1, 0, 2, 0, 1], categorical=[0], max_depth=1
        )


class UsedPredictorsFavoured(Ranked):
    """Discounts by 5% the gain of a predictor that the tree has not used yet."""

    clauses = ("split.best",)

    def grow(self, sample):
        self.used = set()
        return super().grow(sample)

    def divide(self, node, split):
        self.used.add(split.predictor)
        super().divide(node, split)

    def merit(self, node, split):
        return split.improvement * (1 if split.predictor in self.used else 0.95)

    @staticmethod
    def witness():
        return make_request(
            [
                [0, -2],
                [-2, 3],
                [-2, 4],
                [-2, -1],
                [0, -3],
                [-3, 0],
                [-2, -1],
                [-1, 3],
                [3, 0],
                [0, -2],
                [2, 0],
                [0, 5],
                [1, 0],
                [5, 0],
                [5, 1],
                [-3, 4],
            ],
            [
                0.0,
                0.0,
                4.0,
                -1.0,
                11.0,
                7.0,
                -1.0,
                5.0,
                11.0,
                -1.0,
                -1.0,
                8.0,
                -4.0,
                8.0,
                8.0,
                10.0,
            ],
            criterion="least_squares",
        )


class ThresholdWeightedBySides(Oracle):
    """With weights, places a threshold at the weighted mean of the two values beside it."""

    clauses = ("split.midpoint",)

    def divide(self, node, split):
        super().divide(node, split)
        if split.threshold is None or not self.request.get("weights"):
            return
        self.surrogates(node)
        groups, _ = self.group(node, split.predictor)
        low = max(value for value in groups if value <= split.threshold)
        high = min(value for value in groups if value > split.threshold)
        part = groups[high][2] / (groups[low][2] + groups[high][2])
        if low <= (moved := low * (1 - part) + high * part) < high:
            split.threshold = moved

    @staticmethod
    def witness():
        return make_request(
            [[0, 5], [-1, 1]], [-1.0, 7.0], criterion="least_squares", weights=[0.5, 1]
        )


class QueryCacheKeyedByText(Oracle):
    """Remembers each query's leaf under its values printed to three decimals."""

    clauses = ("predict.route", *UNSEEN)

    def load(self, request):
        self.reached = {}
        super().load(request)

    def reach(self, root, query, step):
        key = tuple(value and round(value, 3) for value in query)
        return self.reached.setdefault(key, super().reach(root, query, step))

    @staticmethod
    def witness():
        return make_request(column_of([0.125, 0.125 + 2**-12]), [0, 1])


class EntropyOfPriorsUnnormalised(Oracle):
    """With priors, reports a node's entropy from p(j,t), without dividing by p(t)."""

    clauses = ("criterion.entropy", *SCORE, "probability.node")

    def write_node(self, node):
        entry = super().write_node(node)
        if self.criterion == "entropy" and self.settings["priors"]:
            shares = [mass / node.sample.growth for mass in node.tally.cells.values()]
            entry["impurity"] = -sum(part * math.log2(part) for part in shares)
        return entry

    @staticmethod
    def witness():
        return make_request([[1, 5], [4, 3]], [0, 1], criterion="entropy", priors=[0.25, 0.75])


class DeviationRankedByMedianGap(Ranked):
    """Under absolute deviation, ranks splits below the root by the gap between the two medians."""

    clauses = ("split.best", "criterion.least-absolute-deviation")

    def merit(self, node, split):
        if self.criterion != "least_absolute_deviation" or not node.depth:
            return split.improvement
        left, right = (
            self.tally([case for case in node.cases if self.side(split, case.values) == side])
            for side in ("left", "right")
        )
        return abs(self.median(left) - self.median(right)) * min(left.mass, right.mass)

    @staticmethod
    def witness():
        return make_request(
            [[-3, 1], [5, 4], [0, 5], [-1, 1], [1, 5], [-1, 1], [2, 4]],
            [-1.0, 7.0, 2.0, 11.0, 4.0, -3.0, -2.0],
            criterion="least_absolute_deviation",
        )


class FrequenciesInSixteenBits(Oracle):
    """Holds frequency weights that are all whole in sixteen bits, saturating."""

    clauses = ("probability.node", "criterion.gini", *SCORE, "leaf.probability")

    def read_weights(self, part):
        weights = super().read_weights(part)
        if all(weight == int(weight) for weight in weights):
            return [min(weight, 65535) for weight in weights]
        return weights

    @staticmethod
    def witness():
        return make_request(column_of([0, 1]), [0, 1], weights=[70000, 20000])


class WeightsDroppedWhenPriorsGiven(Oracle):
    """Lets the class weights that priors make replace the case weights, not multiply them."""

    clauses = ("probability.node", *MASSES)

    def read_weights(self, part):
        if self.settings["priors"]:
            return [1] * len(part["y"])
        return super().read_weights(part)

    @staticmethod
    def witness():
        return make_request(
            [[5, -1], [1, -1], [-2, 1]],
            [0, 1, 0],
            criterion="gini",
            weights=[1, 3, 3],
            priors=[0.25, 0.75],
        )


class FewGapsGoUnpenalised(Oracle):
    """Does not scale an improvement when under 2% of the node lacks the predictor."""

    clauses = ("missing.improvement", *SCORE)

    def present_share(self, node, present):
        if 50 * present.mass > 49 * node.tally.mass:
            return 1, 1
        return super().present_share(node, present)

    @staticmethod
    def witness():
        return make_request(column_of([*range(59), None]), [0] * 30 + [1] * 30, max_depth=1)


class SmallVariationStops(Oracle):
    """Stops a regression node whose standard deviation is under a thousandth of its mean."""

    clauses = ("stop.maximal", "numeric.offset")

    def is_pure(self, node):
        if self.criterion != "least_squares":
            return super().is_pure(node)
        mean = self.mean(node.tally) / self.response_unit
        return Fraction(*self.impurity(node.tally)) * 10**6 <= mean**2

    @staticmethod
    def witness():
        return make_request(column_of([0, 1]), [2000, 2001], criterion="least_squares")


class RepeatedPredictorAddsNoDepth(Oracle):
    """Counts a second cut in a row of one continuous predictor as part of one multiway split."""

    clauses = ("stop.depth",)

    def grow(self, sample):
        self.parent_cut = {}
        return super().grow(sample)

    def divide(self, node, split):
        super().divide(node, split)
        for child in node.children.values():
            self.parent_cut[child] = split.predictor
            if split.threshold is not None and self.parent_cut.get(node) == split.predictor:
                child.depth -= 1

    @staticmethod
    def witness():
        return make_request(
            [[-1, 1], [-3, -1], [3, 3], [5, 4], [5, 1]],
            [0, 1, 1, 0, 0],
            criterion="gini",
            max_depth=2,
        )


class MinLeafClampedToHalfTable(Misread):
    """Lowers `min_leaf` to half of the table's rows, so that the root can always be split."""

    clauses = ("split.min-leaf", "stop.size")

    def misread(self, settings):
        return {"min_leaf": max(1, min(settings["min_leaf"], len(self.request["y"]) // 2))}

    @staticmethod
    def witness():
        return make_request(column_of(range(5)), [0, 0, 1, 1, 1], min_leaf=3)


class ZeroCostTakenAsUnset(Misread):
    """Replaces a cost of zero off the diagonal by the default of 1."""

    clauses = ("leaf.class", *PRUNING, *HELD_OUT)

    def misread(self, settings):
        if settings["costs"] is None:
            return {}
        return {
            "costs": [
                [cost or int(actual != predicted) for predicted, cost in enumerate(row)]
                for actual, row in enumerate(settings["costs"])
            ]
        }

    @staticmethod
    def witness():
        return make_request([[0]] * 3, [0, 1, 2], costs=[[0, 0, 2], [2, 0, 2], [2, 1.5, 0]])


class MedianOfCumulativeUnsortedWeights(Oracle):
    """Sorts a leaf's responses for its median, but leaves their weights in row order."""

    clauses = ("leaf.value", *PRUNING)

    def leaf_value(self, node):
        if self.criterion != "least_absolute_deviation":
            return super().leaf_value(node)
        responses = sorted(case.response for case in node.cases)
        return self.median(
            Tally(
                ({response: case.mass}, 1, case.weight)
                for response, case in zip(responses, node.cases, strict=True)
            )
        )

    @staticmethod
    def witness():
        return make_request(
            [[-1, 1], [1, 5], [-2, -2]],
            [7.0, 6.0, 11.0],
            criterion="least_absolute_deviation",
            weights=[1, 3, 3],
            max_depth=3,
        )


class ProbabilitiesOmitRoutedCases(Oracle):
    """Takes a leaf's probabilities from the cases that have its parent's primary predictor."""

    clauses = ("leaf.probability",)

    def load(self, request):
        self.made_by = {}
        super().load(request)

    def divide(self, node, split):
        super().divide(node, split)
        self.made_by |= dict.fromkeys(node.children.values(), split)

    def proportions(self, node):
        split = self.made_by.get(node)
        totals = self.class_totals(
            [case for case in node.cases if not split or self.side(split, case.values)]
        )
        return [total / sum(totals) for total in totals]

    @staticmethod
    def witness():
        return make_request(
            [[1, None], [None, None], [3, 5]], [0, 1, 2], criterion="gini", max_surrogates=2
        )


class SurrogatesFromFirstRows(Oracle):
    """Measures association on the first 500 cases of a node."""

    clauses = SURROGATE_USE

    def routed_by_primary(self, node):
        return super().routed_by_primary(node)[:500]

    @staticmethod
    def witness():
        return make_request(
            [[row % 2, row % 2 if row < 500 else 0] for row in range(600)],
            [0, 1] * 300,
            max_surrogates=1,
        )


class SurrogatesMustGainImpurity(Oracle):
    """Drops a surrogate that would not itself lower the impurity."""

    clauses = SURROGATE_USE

    def best_surrogate(self, node, predictor, routed):
        offer = super().best_surrogate(node, predictor, routed)
        return offer if offer and self.own_improvement(node, offer) > 0 else None

    @staticmethod
    def witness():
        return make_request(
            [[-2, 4], [-2, 4], [-3, 3]],
            [-4.0, 8.0, 2.0],
            criterion="least_squares",
            max_surrogates=2,
        )


class QueriesTryThreeSurrogates(Oracle):
    """Keeps and shows every surrogate, but tries only the best three on a query."""

    clauses = ("missing.route", "predict.route")

    def query_direction(self, node, values):
        splits = [node.split, *self.surrogates(node)[:3]]
        return next(filter(None, (self.side(split, values) for split in splits)), node.default)

    @staticmethod
    def witness():
        return make_request(
            [[0] * 5, [1] * 5],
            [0, 1],
            max_surrogates=4,
            queries=[[None] * 4 + [1], [None] * 4 + [0]],
        )


class SubsetImportanceCountedPerLevel(Oracle):
    """Credits a categorical primary once for each level on its smaller side."""

    clauses = ("importance.sum",)

    def credits(self, node):
        yield from super().credits(node)
        split = node.split
        if split.left_levels is not None:
            extra = min(len(split.left_levels), len(split.right_levels)) - 1
            yield split.predictor, extra * split.improvement

    @staticmethod
    def witness():
        return make_request(
            [[3, 3], [2, 0], [1, -2], [1, 1], [2, 4], [0, 2]],
            [6.0, 11.0, 4.0, -4.0, 8.0, -4.0],
            criterion="least_squares",
            categorical=[0],
        )


class ClassProbabilityRiskHalved(Oracle):
    """Takes p(1 − p) as the risk of a class probability tree with two classes."""

    clauses = (*PRUNING, "criterion.class-probability", *HELD_OUT)

    def risk(self, node):
        halved = self.criterion == "class_probability" and self.class_count == 2
        return super().risk(node) / (2 if halved else 1)

    @staticmethod
    def witness():
        return make_request([[1, 5], [4, 3]], [0, 1], criterion="class_probability")


class ValidatedRiskIsRootMeanSquare(Oracle):
    """Reports and selects on the root of the held-out squared error."""

    clauses = HELD_OUT

    def scores(self, sample, losses):
        scores = super().scores(sample, losses)
        if self.criterion != "least_squares":
            return scores
        return [(math.sqrt(risk), share(error, 2 * math.sqrt(risk))) for risk, error in scores]

    @staticmethod
    def witness():
        return make_request(
            [[-3, 1]],
            [4.0],
            criterion="least_squares",
            test={"x": [[5, -2], [2, 3], [2, 0]], "y": [11.0, 10.0, 4.0], "weights": None},
        )


class SelectionOnRoundedRisks(Oracle):
    """Selects from validated risks that were rounded to four decimals for printing."""

    clauses = ("validate.select",)

    def select(self, scores):
        return super().select([(round(risk, 4), round(error, 4)) for risk, error in scores])

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 1]),
            [0, 0.01],
            criterion="least_squares",
            test={"x": [[0], [1]], "y": [0, 0.01], "weights": None},
        )
