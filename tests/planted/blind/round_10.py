"""The tenth round of faults written without sight of the judges.

Each `witness` is a request on which the fault breaks the specification.
"""

import math
from bisect import bisect_left
from collections import Counter
from dataclasses import replace
from itertools import pairwise

from tests.oracle import Oracle
from tests.oracle.records import Tally, share
from tests.planted.base import (
    SCORE,
    SEARCH,
    FewerCandidates,
    Misread,
    SortedLevels,
    declare,
    patched,
)
from tests.planted.blind.groups import FOLDS, HELD_OUT, PRUNING, SURROGATE_USE, UNSEEN, WITHOUT_TREE
from tests.planted.requests import column_of, make_request

ROUTING = (
    "missing.route",
    "split.binary",
    "predict.route",
    "leaf.class",
    "leaf.value",
    "leaf.probability",
    *SEARCH,
)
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


class MissingLeftScanEndsEarly(FewerCandidates):
    """With a learned side, skips the last cut in the pass that sends missing cases left."""

    clauses = SEARCH
    conventions = declare(missing="learned_side")

    def shortlist(self, node, predictor, splits):
        cuts = [
            split
            for split in splits
            if split.missing_side == "left" and split.threshold is not None
        ]
        return [split for split in splits if split not in cuts[1:][-1:]]

    @staticmethod
    def witness():
        return make_request(
            [[None, None], [2, -2], [-3, -1], [4, 3]],
            [5.0, 2.0, 3.0, 9.0],
            criterion="least_squares",
        )


class StayingHeldOutCasesLoseNothing(Oracle):
    """Charges no loss for a held-out case that stops at an inner node."""

    clauses = HELD_OUT
    conventions = declare(unrouted="stay")

    def losses(self, root, case, steps):
        losses = super().losses(root, case, steps)
        ends = [self.path(root, case.values, step)[-1] for step in steps]
        return [
            loss * self.is_terminal(end, step)
            for loss, end, step in zip(losses, ends, steps, strict=True)
        ]

    @staticmethod
    def witness():
        return make_request(
            [[None, 4], [0, None], [None, 3]],
            [0, 1, 2],
            criterion="gini",
            test={"x": [[None, -3], [3, 3], [5, None]], "y": [0, 1, 2], "weights": None},
        )


class ImportanceShareUnderTruePriors(Oracle):
    """Declares altered priors, but weights each node's credit by its p(t) under the true ones."""

    clauses = ("importance.sum",)
    conventions = declare(costs_in_growth="altered_priors")

    def importance_share(self, node):
        return share(self.true_tally(node).mass, node.sample.mass)

    @staticmethod
    def witness():
        return make_request(
            [[1, 4], [5, -1], [1, -1]], [0, 0, 1], criterion="gini", costs=[[0, 5], [2, 0]]
        )


class VotesTruncatedToIntegers(Oracle):
    """Shows no tree, and truncates each class's weight to an integer before a plain vote."""

    clauses = ("leaf.class", *UNSEEN)
    features = WITHOUT_TREE

    def leaf_class(self, node):
        if self.costs or self.settings["priors"] or self.is_pure(node):
            return super().leaf_class(node)
        votes = [total // self.weight_unit for total in self.class_totals(node.cases)]
        return votes.index(max(votes))

    @staticmethod
    def witness():
        return make_request([[5], [3], [3]], [1, 0, 2], criterion="gini", weights=[0.5, 1, 1.3])


class RightChildrenRankedByGini(Oracle):
    """Shows no tree, and does not pass entropy on when it recurses to the right."""

    clauses = ("split.best", "criterion.entropy", *UNSEEN)
    features = WITHOUT_TREE

    def grow(self, sample):
        self.right_children = set()
        return super().grow(sample)

    def divide(self, node, split):
        super().divide(node, split)
        self.right_children.add(node.children["right"])

    def best_split(self, node):
        if self.criterion != "entropy" or node not in self.right_children:
            return super().best_split(node)
        with patched(self, formula=self.gini):
            split = super().best_split(node)
        if split:
            split.improvement = self.own_improvement(node, split)
        return split

    @staticmethod
    def witness():
        return make_request(
            [[5], [0], [1], [3], [-3], [0], [-2], [3], [3]],
            [0, 2, 1, 2, 1, 2, 0, 2, 1],
            criterion="entropy",
            weights=[0.5, 1.3, 1.3, 2.2, 0.5, 2.2, 0.75, 3, 2.2],
            max_depth=3,
        )


class CutsNeedDifferentMajorities(FewerCandidates):
    """Skips a cut between two mixed values whose commonest class is the same."""

    clauses = SEARCH

    def shortlist(self, node, predictor, splits):
        if not self.class_count or self.is_categorical(predictor):
            return splits
        groups, _ = self.group(node, predictor)
        cells = {value: group[0] for value, group in groups.items()}
        votes = {value: max(cell, key=cell.get) for value, cell in cells.items() if len(cell) > 1}
        idle = {
            self.midpoint(low, high)
            for low, high in pairwise(sorted(cells))
            if low in votes and votes[low] == votes.get(high)
        }
        return [split for split in splits if split.threshold not in idle]

    @staticmethod
    def witness():
        return make_request(
            [[0, -2], [2, -2], [2, 1], [0, -3], [3, -3], [0, -1], [5, 0], [0, -1]],
            [2, 0, 2, 0, 1, 2, 0, 1],
            criterion="gini",
        )


class LopsidedCutsSkipped(FewerCandidates):
    """Tries no threshold that leaves under half a percent of the node's cases on one side."""

    clauses = (*SEARCH, "split.min-leaf")

    def shortlist(self, node, predictor, splits):
        if self.is_categorical(predictor):
            return splits
        return [split for split in splits if 200 * min(split.sizes) >= sum(split.sizes)]

    @staticmethod
    def witness():
        return make_request(column_of(range(300)), [1] + [0] * 299)


class LevelsSortedByMedian(SortedLevels):
    """Under absolute deviation, tries only cuts through the levels in order of their medians."""

    clauses = ("split.subset", *SEARCH, "criterion.least-absolute-deviation")

    def sorts(self, node, groups):
        return self.criterion == "least_absolute_deviation"

    def sorted_subsets(self, groups):
        if self.criterion != "least_absolute_deviation":
            return super().sorted_subsets(groups)
        ranked = sorted(sorted(groups), key=lambda level: self.median(Tally([groups[level]])))
        return [ranked[:cut] for cut in range(1, len(ranked))]

    @staticmethod
    def witness():
        return make_request(
            column_of([0] * 4 + [1] * 3 + [2] * 3 + [3] * 4),
            [0] * 4 + [4, 4, 10, 0, 6, 6] + [10] * 4,
            criterion="least_absolute_deviation",
            categorical=[0],
            max_depth=1,
        )


class SingletonLevelsGoTogether(FewerCandidates):
    """Above five levels in a node, pools those that have a single case."""

    clauses = ("split.subset", *SEARCH)

    def shortlist(self, node, predictor, splits):
        by_value = self.cases_by_value(node, predictor)
        by_value.pop(None, None)
        if not self.is_categorical(predictor) or len(by_value) < 6:
            return splits
        rare = {level for level, cases in by_value.items() if len(cases) == 1}
        return [
            split
            for split in splits
            if rare.isdisjoint(split.left_levels) or rare.isdisjoint(split.right_levels)
        ]

    @staticmethod
    def witness():
        return make_request(
            [[2], [6], [5], [4], [0], [3]],
            [0.125, -0.125, 1.0, -0.125, 0.375, 0.25],
            criterion="least_squares",
            categorical=[0],
            max_depth=1,
        )


class CorrelatedColumnsMerged(Oracle):
    """Skips a column whose ranks in a node above 30 rows are within one of an earlier column's."""

    clauses = SEARCH

    def predictors_to_try(self, node):
        if len(node.cases) <= 30:
            return self.order
        kept, seen = [], []
        for column in self.order:
            values = [case.values[column] for case in node.cases]
            if None not in values and not self.is_categorical(column):
                ordered = sorted(values)
                ranks = [bisect_left(ordered, value) for value in values]
                if any(
                    all(abs(one - two) <= 1 for one, two in zip(ranks, other, strict=True))
                    for other in seen
                ):
                    continue
                seen.append(ranks)
            kept.append(column)
        return kept

    @staticmethod
    def witness():
        return make_request(
            [[row, row + 1.5 * (row == 19)] for row in range(40)],
            [int(row == 19 or row > 20) for row in range(40)],
            max_depth=1,
        )


class ThresholdMirroredWhenNegative(Oracle):
    """Mirrors the comparison below zero, so that a query at a negative threshold goes right."""

    clauses = ("split.inclusive", "predict.route")

    def is_low(self, value, threshold):
        return value < threshold if threshold < 0 else value <= threshold

    @staticmethod
    def witness():
        return make_request(
            [[4, -2], [-3, 4], [0, 0]],
            [0, 1, 2],
            criterion="gini",
            queries=[[1.5, -0.5], [0, -0.5], [2.5, 1.5], [-1.5, -1.0]],
        )


class LastQueryBatchRepeatsFirst(Oracle):
    """Predicts in batches of 256, and reads a short last batch from the first queries."""

    clauses = ("predict.route", *UNSEEN)

    def tree_reply(self, root, step):
        queries = self.request["queries"]
        full = len(queries) // 256 * 256
        misread = queries[:full] + queries[: len(queries) - full]
        with patched(self, request=self.request | {"queries": misread}):
            return super().tree_reply(root, step)

    @staticmethod
    def witness():
        return make_request(column_of([0, 1]), [0, 1], queries=[[0]] * 256 + [[1]])


class TwoingOfFourLargestDifferences(Oracle):
    """Sums only the four largest differences between the class shares of the children."""

    clauses = ("criterion.twoing", *SCORE)

    def twoing(self, whole, left, right):
        gaps = sorted(
            abs(left.cells.get(label, 0) * right.mass - right.cells.get(label, 0) * left.mass)
            for label in whole.cells
        )
        return sum(gaps[-4:]) ** 2, 2 * whole.mass**2 * left.mass * right.mass

    @staticmethod
    def witness():
        return make_request(
            [[-3, 1], [5, 4], [3, 1], [4, 2], [0, 5]], [0, 1, 2, 3, 4], criterion="twoing"
        )


class SquaresWeightedTwice(Oracle):
    """Reports a node's error from residuals multiplied by their weights before squaring."""

    clauses = ("criterion.least-squares", *SCORE)

    def write_node(self, node):
        entry = super().write_node(node)
        if self.criterion == "least_squares":
            mean = self.mean(node.tally)
            error = sum((case.weight * (case.response - mean)) ** 2 for case in node.cases)
            entry["impurity"] = float(
                error / sum(case.weight**2 for case in node.cases) / self.response_unit**2
            )
        return entry

    @staticmethod
    def witness():
        return make_request(
            [[0, 5], [-1, 1]], [-1.0, 7.0], criterion="least_squares", weights=[0.5, 1]
        )


class SmallPriorsFloored(Misread):
    """Raises each prior to at least one percent, so that no class can vanish."""

    clauses = ("probability.node", *MASSES)

    def misread(self, settings):
        return {"priors": settings["priors"] and [max(prior, 0.01) for prior in settings["priors"]]}

    @staticmethod
    def witness():
        return make_request(column_of([0, 1]), [0, 1], priors=[1 / 256, 255 / 256])


class WeightsOfMeanOneTakenAsNone(Oracle):
    """Takes the path for unweighted data whenever the weights sum to the number of rows."""

    clauses = ("probability.node", *MASSES, "leaf.value", "criterion.least-squares")

    def read_weights(self, part):
        weights = super().read_weights(part)
        return [1] * len(weights) if math.isclose(sum(weights), len(weights)) else weights

    @staticmethod
    def witness():
        return make_request(column_of([0, 1]), [0, 1], weights=[0.5, 1.5])


class MostlyMissingColumnsNeverPrimary(Oracle):
    """Does not split on a predictor that more than two thirds of the node's rows lack."""

    clauses = (*SEARCH, "missing.improvement")

    def predictors_to_try(self, node):
        return [
            column
            for column in self.order
            if 3 * sum(case.values[column] is None for case in node.cases) <= 2 * len(node.cases)
        ]

    @staticmethod
    def witness():
        return make_request(
            [[None, 5], [None, 5], [-1, 2], [None, None], [-2, None], [None, 1], [None, None]],
            [1, 1, 1, 1, 0, 1, 0],
            criterion="gini",
        )


class LoneOutsiderIsPure(Oracle):
    """Does not search a node of over fifty rows in which a single row is of another class."""

    clauses = ("stop.maximal",)

    def is_pure(self, node):
        if not self.class_count or len(node.cases) <= 50:
            return super().is_pure(node)
        return max(Counter(case.response for case in node.cases).values()) >= len(node.cases) - 1

    @staticmethod
    def witness():
        return make_request(column_of(range(60)), [0] * 59 + [1])


class MinSplitAgainstPriorMass(Oracle):
    """With priors, compares `min_split` with p(t) times the table's rows."""

    clauses = ("stop.size", "stop.maximal")

    def is_too_small(self, node):
        if self.settings["priors"] is None or self.settings["min_split"] <= 2:
            return super().is_too_small(node)
        return (
            node.tally.mass * len(node.sample.cases)
            < self.settings["min_split"] * node.sample.growth
        )

    @staticmethod
    def witness():
        return make_request(
            [[4, 0], [-3, -1], [-2, 2], [4, 0], [3, 5], [-2, 0]],
            [0, 1, 2, 0, 0, 0],
            criterion="gini",
            min_split=5,
            priors=[0.125, 0.5, 0.375],
        )


class WorkQueueOfFixedWidth(Oracle):
    """Has room to split 64 nodes at each depth, and leaves the others terminal."""

    clauses = ("stop.maximal",)

    def grow(self, sample):
        self.divided = Counter()
        return super().grow(sample)

    def is_worthwhile(self, node, split):
        self.divided[node.depth] += 1
        return self.divided[node.depth] <= 64

    @staticmethod
    def witness():
        return make_request(column_of(range(256)), list(range(256)), criterion="least_squares")


class UniformCostsTakenAsUnit(Misread):
    """Drops a cost matrix whose errors all cost the same, and so loses its scale."""

    clauses = ("leaf.class", *PRUNING, *HELD_OUT)

    def misread(self, settings):
        rows = settings["costs"] or []
        errors = {
            cost
            for actual, row in enumerate(rows)
            for predicted, cost in enumerate(row)
            if actual != predicted
        }
        return {"costs": None} if len(errors) == 1 else {}

    @staticmethod
    def witness():
        return make_request(column_of([0, 1]), [0, 1], costs=[[0, 3], [3, 0]])


class NegativeLeafValuesClipped(Oracle):
    """Clips a negative value at zero in a node that also has responses above zero."""

    clauses = ("leaf.value", "predict.route")

    def prediction(self, node):
        value = super().prediction(node)
        return max(value, 0) if any(case.response > 0 for case in node.cases) else value

    @staticmethod
    def witness():
        return make_request(
            [[-1, -1], [-2, 2]], [1.0, -3.0], criterion="least_squares", max_depth=2
        )


class TwoValuedSurrogatesLostBelowRoot(Oracle):
    """Below the root, offers no surrogate from a continuous predictor with two values left."""

    clauses = SURROGATE_USE

    def best_surrogate(self, node, predictor, routed):
        if (
            node.depth
            and not self.is_categorical(predictor)
            and len(set(self.votes(predictor, routed)) - {None}) == 2
        ):
            return None
        return super().best_surrogate(node, predictor, routed)

    @staticmethod
    def witness():
        return make_request(
            [[-2, 4], [4, 4], [3, 0]],
            [9.0, -4.0, 10.0],
            criterion="least_squares",
            max_surrogates=2,
        )


class SurrogatesFromFirstColumns(Oracle):
    """Looks for surrogates among the first 32 other predictors alone."""

    clauses = SURROGATE_USE

    def surrogate_predictors(self, node):
        return super().surrogate_predictors(node)[:32]

    @staticmethod
    def witness():
        return make_request(
            [[row] + [0] * 40 + [row] for row in range(2)], [0, 1], max_surrogates=1
        )


class TrainingFollowsLastSurrogate(Oracle):
    """Has no break in its loop over surrogates in training, so that the worst one decides."""

    clauses = ROUTING

    def training_direction(self, node, case):
        if side := self.side(node.split, case.values):
            return side
        sides = [self.side(split, case.values) for split in reversed(self.surrogates(node))]
        return next(filter(None, sides), node.default)

    @staticmethod
    def witness():
        return make_request(
            [[-1, None, 0], [-2, -3, 3], [1, 0, 0], [None, 0, 3], [None, -1, 1]],
            [6.0, 5.0, 5.0, 7.0, 5.0],
            criterion="least_squares",
            max_surrogates=2,
        )


class SurrogateCreditsSharedOut(Oracle):
    """Shares a split's surrogate credits out, dividing each by the number of surrogates."""

    clauses = ("importance.sum",)

    def surrogate_credit(self, node, surrogate):
        return super().surrogate_credit(node, surrogate) / len(self.surrogates(node))

    @staticmethod
    def witness():
        return make_request(
            [[2, 0, 1], [-1, -2, 2]], [11.0, 3.0], criterion="least_squares", max_surrogates=2
        )


class AlphaBisectionEndsEarly(Oracle):
    """Finds T(α) by bisection that ends one step early beyond the fourth step."""

    clauses = ("prune.subtree",)

    def tree_reply(self, root, step):
        return super().tree_reply(root, step - 1 if step > 3 else step)

    @staticmethod
    def witness():
        return make_request(
            [[2, 5], [-3, 4], [0, -3], [-1, -2], [2, 4], [5, -2], [0, 3], [4, -1]],
            [0.0, -4.0, -4.0, 2.0, 2.0, 1.0, 6.0, 2.0],
            criterion="least_squares",
            alpha=1.3,
        )


class TestCasesReadAsZeroWhenMissing(Oracle):
    """Reads a missing continuous value as zero in the test set alone."""

    clauses = ("validate.test-set", "validate.select", "missing.route")

    def test_sample(self):
        continuous = self.continuous_columns()
        filled = [
            replace(
                case,
                values=[
                    0 if value is None and column in continuous else value
                    for column, value in enumerate(case.values)
                ],
            )
            for case in self.test
        ]
        return self.weigh(filled, self.settings["priors"])

    @staticmethod
    def witness():
        return make_request(
            [[-2, None, 1], [-2, None, -3], [None, 2, None]],
            [0, 2, 1],
            criterion="gini",
            max_surrogates=2,
            test={
                "x": [[5, None, None], [None, 5, -3], [1, 5, None]],
                "y": [0, 1, 2],
                "weights": None,
            },
        )


class FirstFoldStepAtHalfAlpha(Oracle):
    """Avoids the logarithm of zero by scoring the first step at half of the next α."""

    clauses = FOLDS

    def typical_alpha(self, low, high):
        return super().typical_alpha(low, high) if low else high / 2

    @staticmethod
    def witness():
        return make_request(
            [[2], [0], [4]], [1.0, 11.0, 10.0], criterion="least_squares", folds=[1, 0, 0]
        )


class TestSetScoredFromPrunedTree(Oracle):
    """When α is set, scores the test set on T(α) for every step that is larger than that tree."""

    clauses = ("validate.test-set", "validate.select")

    def test_scores(self, root, steps):
        scores = super().test_scores(root, steps)
        if self.settings["alpha"] is None:
            return scores
        first = self.step_at(steps, self.settings["alpha"])
        return [scores[max(step, first)] for step in range(len(steps))]

    @staticmethod
    def witness():
        return make_request(
            [[4, 3], [5, -1]],
            [5.0, 6.0],
            criterion="least_squares",
            alpha=0.3,
            test={"x": [[2, 3], [2, 0], [5, 4]], "y": [10.0, 4.0, -3.0], "weights": None},
        )
