"""The sixth round of faults written without sight of the judges.

Each `witness` is a request on which the fault breaks the specification.
"""

import math
from dataclasses import replace
from fractions import Fraction

from tests.oracle import Oracle
from tests.oracle.records import Sample, Tally, share
from tests.oracle.table import to_float32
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
from tests.planted.blind.groups import PRUNING, ROUTING, SURROGATE, TOTALS, UNSEEN
from tests.planted.requests import column_of, make_request


class ChildrenSearchParentsTopTen(Oracle):
    """Below the root, searches only the ten predictors that scored best in the parent."""

    clauses = SEARCH

    def grow(self, sample):
        self.inherited, self.merits = {}, {}
        return super().grow(sample)

    def predictors_to_try(self, node):
        self.merits = {}
        return self.inherited.get(node, self.order)

    def admissible_splits(self, node, predictor):
        splits = super().admissible_splits(node, predictor)
        self.merits[predictor] = max((split.improvement for split in splits), default=-1)
        return splits

    def divide(self, node, split):
        super().divide(node, split)
        best = sorted(self.merits, key=self.merits.get, reverse=True)[:10]
        kept = [column for column in self.order if column in best]
        self.inherited |= dict.fromkeys(node.children.values(), kept)

    @staticmethod
    def witness():
        return make_request(
            [[row // 2] * 10 + [row % 2] for row in range(4)],
            [0, 1, 8, 9],
            criterion="least_squares",
        )


class IdentifierColumnsSkipped(FewerCandidates):
    """Takes a categorical predictor with a level for each of over five rows for an identifier."""

    clauses = ("split.subset", *SEARCH)

    def shortlist(self, node, predictor, splits):
        distinct = len(self.cases_by_value(node, predictor)) == len(node.cases) > 5
        return [] if distinct and self.is_categorical(predictor) else splits

    @staticmethod
    def witness():
        return make_request(column_of(range(6)), [0, 1] * 3, categorical=[0])


class LevelsSortedByEachClass(SortedLevels):
    """With three classes or more, sorts the levels by each class's share in turn, and no more."""

    clauses = ("split.subset", *SEARCH)

    def sorts(self, node, groups):
        return self.class_count > 2 and len(groups) <= 12

    def sorted_subsets(self, groups):
        tallies = {level: Tally([group]) for level, group in sorted(groups.items())}
        subsets = []
        for label in range(self.class_count):
            shares = {
                level: share(tally.cells.get(label, 0), tally.mass)
                for level, tally in tallies.items()
            }
            ranked = sorted(shares, key=shares.get)
            subsets += [ranked[:cut] for cut in range(1, len(ranked))]
        return subsets

    @staticmethod
    def witness():
        return make_request(
            column_of([1, 0, 2, 1, 3, 0, 3, 4, 3, 4, 4, 4, 0, 1, 1, 3]),
            [3, 0, 0, 1, 1, 3, 1, 2, 2, 3, 3, 2, 2, 0, 1, 0],
            max_depth=1,
            categorical=[0],
            weights=[3, 5, 0.5, 3, 5, 3, 1, 0.5, 5, 3, 3, 2, 5, 3, 1, 2],
        )


class OneVsRestByExtremeMean(Oracle):
    """Declares one level against the rest, and tries only the levels of lowest and highest mean."""

    clauses = ("split.subset", *SEARCH)
    conventions = declare(categorical_splits="one_vs_rest")

    def candidates(self, node, predictor, groups):
        if self.class_count > 2 or not self.is_categorical(predictor) or len(groups) < 3:
            return super().candidates(node, predictor, groups)
        cuts = self.sorted_subsets(groups)
        ends = [cuts[0], set(groups) - set(cuts[-1])]
        return self.subset_candidates(predictor, sorted(groups), ends)

    @staticmethod
    def witness():
        return make_request(
            column_of([3, 2, 2, 0, 2, 2, 3, 1]),
            [7, 2, 17, 19, 17, 13, 7, 18],
            criterion="least_squares",
            categorical=[0],
            weights=[5, 3, 0.5, 0.5, 0.5, 0.5, 3, 3],
        )


class MissingJoinHeavierSide(Oracle):
    """Declares a learned side, but scores the missing cases only with the heavier side of a cut."""

    clauses = (*SEARCH, "missing.improvement", "missing.route")
    conventions = declare(missing="learned_side")

    def learned_side_splits(self, node, predictor, groups, absent):
        splits = super().learned_side_splits(node, predictor, groups, absent)
        missing = Tally([absent]).mass
        return [split for split in splits if self.joins_heavier(split, missing)]

    def joins_heavier(self, split, missing):
        own, other = split.masses if split.missing_side == "left" else split.masses[::-1]
        return own - missing >= other or (split.threshold is None and split.left_levels is None)

    @staticmethod
    def witness():
        return make_request(column_of([1, None, 1, 2]), [8, 3, 8, 0], criterion="least_squares")


class MinLeafRisesWithTable(Misread):
    """Raises `min_leaf` to a thousandth of the table's rows."""

    clauses = (*SEARCH, "split.min-leaf")

    def misread(self, settings):
        return {"min_leaf": max(settings["min_leaf"], len(self.request["y"]) // 1000)}

    @staticmethod
    def witness():
        return make_request(column_of([0] + [1] * 1999), [1] + [0] * 1999)


class SparseColumnsLoseNegativeCuts(FewerCandidates):
    """In a column that is mostly zero, scans only the cuts above zero."""

    clauses = SEARCH

    def shortlist(self, node, predictor, splits):
        zeros = sum(case.values[predictor] == 0 for case in self.training)
        if self.is_categorical(predictor) or 2 * zeros <= len(self.training):
            return splits
        return [split for split in splits if split.threshold >= 0]

    @staticmethod
    def witness():
        return make_request(column_of([-2, -1, 0, 0, 0]), [0, 1, 1, 1, 1])


class DeepQueriesGoRightAtThreshold(Oracle):
    """Shows no tree, and sends a query at a threshold right everywhere but at the root."""

    clauses = ("split.inclusive", "split.midpoint", *UNSEEN)
    features = ("gini", "entropy", "least_squares", "weights", "min_leaf", "max_depth")

    def query_direction(self, node, values):
        if node.depth and values[node.split.predictor] == node.split.threshold:
            return "right"
        return super().query_direction(node, values)

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 2, 4]), [0, 1, 9], criterion="least_squares", queries=[[1]]
        )


class TwoingFinalistsComparedByGini(Oracle):
    """Under twoing, picks among predictors by the Gini gain of each one's best twoing split."""

    clauses = ("criterion.twoing", "split.best")

    def choose(self, node, candidates):
        if self.criterion != "twoing" or any(None in case.values for case in node.cases):
            return super().choose(node, candidates)
        offers = {}
        for split in candidates:
            offers.setdefault(split.predictor, []).append(split)
        finalists = [self.tied_for_best(node, splits)[0] for splits in offers.values()]
        with patched(self, criterion="gini"):
            return max(finalists, key=lambda split: self.own_improvement(node, split))

    @staticmethod
    def witness():
        return make_request(
            [[0, 3, 3], [1, 0, 3], [0, 2, 1], [3, 3, 4], [3, 4, 1]],
            [1, 3, 2, 3, 0],
            criterion="twoing",
            max_depth=1,
            weights=[1, 2, 0.5, 5, 3],
        )


class FriedmanScoreUsesRowCounts(Ranked):
    """Ranks regression splits by the squared gap between weighted means times the row counts."""

    clauses = ("split.best", "criterion.least-squares", "probability.children")

    def merit(self, node, split):
        if self.criterion != "least_squares":
            return split.improvement
        balance = Fraction(math.prod(split.masses), sum(split.masses))
        rows = Fraction(math.prod(split.sizes), sum(split.sizes))
        return split.improvement * float(rows / balance * node.tally.mass)

    @staticmethod
    def witness():
        return make_request(
            column_of([4, 2, 0, 5]),
            [15, 13, 0, 17],
            criterion="least_squares",
            max_depth=1,
            weights=[0.5, 1, 5, 1],
        )


class LargeNodesSearchedBySigns(Oracle):
    """Under absolute deviation, splits a node above 50 rows on the signs of its deviations."""

    clauses = ("split.best", "criterion.least-absolute-deviation")

    def choose(self, node, candidates):
        if self.criterion != "least_absolute_deviation" or len(node.cases) <= 50:
            return super().choose(node, candidates)
        median = self.median(node.tally)
        signs = [replace(case, response=int(case.response > median)) for case in node.cases]
        with patched(self, criterion="gini", formula=self.gini):
            coarse = self.make_node(node.sample, signs, node.depth)
            return max(candidates, key=lambda split: self.own_improvement(coarse, split))

    @staticmethod
    def witness():
        return make_request(
            column_of([0] * 30 + [1] * 20 + [2] * 10),
            [0] * 30 + [1] * 20 + [90] * 10,
            criterion="least_absolute_deviation",
            max_depth=1,
        )


class WeightsClippedToThousandfold(Oracle):
    """Raises each weight to at least a thousandth of the largest, for stability."""

    clauses = (*TOTALS, "numeric.scale")

    def read_weights(self, part):
        weights = super().read_weights(part)
        floor = max(weights, default=0) / 1000
        return [max(weight, floor) for weight in weights]

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 0]), [0, 100], weights=[5000, 1], criterion="least_squares"
        )


class PriorsLostWithTwoing(Oracle):
    """Under twoing, grows the tree on the weights alone, and uses the priors only to label it."""

    clauses = (
        "criterion.twoing",
        *SCORE,
        "probability.node",
        "probability.children",
        "stop.maximal",
    )

    def best_split(self, node):
        if self.criterion != "twoing":
            return super().best_split(node)
        plain = [replace(case, growth=case.weight) for case in node.cases]
        return super().best_split(self.make_node(node.sample, plain, node.depth))

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 3, 3]), [1, 2, 0], criterion="twoing", priors=[0.125, 0.5, 0.375]
        )


class PurityFromFirstHundred(Oracle):
    """Tests a large node's purity on its first hundred rows."""

    clauses = ("stop.maximal",)

    def is_pure(self, node):
        return len({case.response for case in node.cases[:100]}) == 1

    @staticmethod
    def witness():
        return make_request(column_of([0] * 100 + [1]), [0] * 100 + [1])


class MinSplitOmitsRoutedCases(Oracle):
    """Tests `min_split` on the size that the search found, without the cases routed later."""

    clauses = ("stop.maximal",)

    def grow(self, sample):
        self.searched_size = {}
        return super().grow(sample)

    def divide(self, node, split):
        super().divide(node, split)
        self.searched_size |= zip(node.children.values(), split.sizes, strict=True)

    def is_too_small(self, node):
        return self.searched_size.get(node, len(node.cases)) < self.settings["min_split"]

    @staticmethod
    def witness():
        return make_request(
            [[0, 3], [None, None], [3, 0], [0, 0]],
            [0, 17, 0, 6],
            criterion="least_squares",
            min_split=3,
            max_surrogates=1,
        )


class SmallAbsoluteGainRefused(Oracle):
    """Shows no tree, and refuses a regression split whose gain is under 1e-3 in absolute terms."""

    clauses = ("stop.maximal", "split.best", "numeric.scale", *UNSEEN)
    features = ("least_squares", "least_absolute_deviation", "weights", "min_split", "max_depth")

    def is_worthwhile(self, node, split):
        return not 0 < split.improvement < 1e-3

    @staticmethod
    def witness():
        return make_request(column_of([0, 1]), [0.6, 0.65], criterion="least_squares")


class CostsMadeSymmetric(Oracle):
    """With more than two classes, reads only the upper triangle of the cost matrix."""

    clauses = ("leaf.class", *PRUNING, "validate.folds", "validate.test-set")

    def read_costs(self):
        costs, unit = super().read_costs()
        if costs and self.class_count > 2:
            for actual, row in enumerate(costs):
                row[:actual] = [costs[predicted][actual] for predicted in range(actual)]
        return costs, unit

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 3, 3]), [1, 2, 0], costs=[[0, 1, 5], [1, 0, 1], [1, 7, 0]]
        )


class MedianHalfByIntegerDivision(Oracle):
    """Rounds half of a node's weight down to a whole number when it looks for the median."""

    clauses = ("leaf.value", *PRUNING, "validate.folds", "validate.test-set")

    def median(self, tally):
        if self.weight_unit == 1:
            return super().median(tally)
        half = tally.mass // (2 * self.weight_unit) * self.weight_unit
        below = 0
        for response in sorted(tally.cells):
            below += tally.cells[response]
            if below > half:
                break
        return Fraction(response)

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 0]), [1, 5], weights=[0.5, 0.75], criterion="least_absolute_deviation"
        )


class PosteriorWithoutClassTotals(Oracle):
    """Declares posterior probabilities, and multiplies proportions by π_j without the N_j."""

    clauses = ("leaf.probability", "probability.node")
    conventions = declare(probabilities="posterior")

    def posterior(self, node):
        priors = self.settings["priors"]
        if priors is None:
            return super().posterior(node)
        masses = [prior * part for prior, part in zip(priors, self.proportions(node), strict=True)]
        return [share(mass, sum(masses)) for mass in masses]

    @staticmethod
    def witness():
        return make_request(column_of([0, 0, 1]), [0, 1, 0], priors=[0.25, 0.75])


class QueryGapsFilledFromPreviousQuery(Oracle):
    """Reuses one buffer for all queries, so that a missing value keeps the last query's value."""

    clauses = ROUTING

    def tree_reply(self, root, step):
        self.buffer = [None] * len(self.predictors)
        return super().tree_reply(root, step)

    def reach(self, root, query, step):
        self.buffer = [
            old if new is None else new for old, new in zip(self.buffer, query, strict=True)
        ]
        return super().reach(root, self.buffer, step)

    @staticmethod
    def witness():
        return make_request([[0, 0], [1, 1]], [0, 1], max_surrogates=1, queries=[[0, 0], [None, 1]])


class SurrogatesTrainedOnDefaultedCases(Oracle):
    """Measures association as if the cases without the primary's predictor went the default way."""

    clauses = (*SURROGATE, "missing.route", "importance.sum")

    def routed_by_primary(self, node):
        return [(case, self.side(node.split, case.values) or node.default) for case in node.cases]

    @staticmethod
    def witness():
        return make_request(
            [[0, 4], [None, 3], [5, 3]],
            [11, 9, 18],
            criterion="least_squares",
            max_surrogates=1,
            max_depth=1,
            weights=[5, 5, 3],
        )


class CategoricalSurrogatesRankLast(Oracle):
    """Ranks continuous and categorical surrogates apart, and joins the two lists."""

    clauses = (*SURROGATE, "missing.route", "importance.sum")

    def rank_surrogates(self, surrogates):
        return sorted(
            surrogates, key=lambda split: (self.is_categorical(split.predictor), -split.association)
        )

    @staticmethod
    def witness():
        return make_request(
            [[5, 0, 2], [4, 3, 3], [5, 4, 2]],
            [17, 15, 17],
            criterion="least_squares",
            max_surrogates=2,
            max_depth=1,
            categorical=[2],
            weights=[0.5, 1, 1],
        )


class ReversedSurrogatesEarnNothing(Oracle):
    """Gives no importance to a surrogate whose direction is reversed."""

    clauses = ("importance.sum",)

    def surrogate_credit(self, node, surrogate):
        return 0.0 if surrogate.reversed else super().surrogate_credit(node, surrogate)

    @staticmethod
    def witness():
        return make_request(
            [[0, 5], [3, 4]],
            [14, 5],
            criterion="least_squares",
            max_surrogates=1,
            max_depth=1,
            weights=[3, 5],
        )


class PresentShareOmitsPriors(Oracle):
    """Takes the share present from the weights, which is wrong only with priors."""

    clauses = ("missing.improvement", *SCORE, "importance.sum")

    def present_share(self, node, present):
        return present.weight, node.tally.weight

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 3, 3, 1, None]), [1, 1, 0, 1, 1], max_depth=1, priors=[0.25, 0.75]
        )


class StepRisksRelativeToGrownTree(Oracle):
    """Adds up the sequence's risks from zero, as if the grown tree made no error."""

    clauses = PRUNING

    def sequence_reply(self, root, steps):
        reply = super().sequence_reply(root, steps)
        for entry in reply["sequence"]:
            entry["risk"] -= steps[0].risk
        return reply

    @staticmethod
    def witness():
        return make_request(column_of([3, 3]), [19, 0], criterion="least_squares", max_depth=1)


class RiskOfMajorityLabel(Oracle):
    """Labels by cost, but takes a node's risk as the cost of its most probable class."""

    clauses = PRUNING

    def risk(self, node):
        if self.prunes_on_impurity():
            return super().risk(node)
        likeliest = self.cheapest([-part for part in self.posterior(node)])[0]
        return share(node.tally.mass, node.sample.mass) * self.node_costs(node)[likeliest]

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 0]), [1, 0], max_depth=1, weights=[2, 5], costs=[[0, 2], [7, 0]]
        )


class LastOfManyFoldsUnscored(Oracle):
    """Leaves the highest fold out of the validated risk when there are more than five."""

    clauses = ("validate.folds", "validate.select")

    def pool_folds(self, sample, losses):
        folds = self.settings["folds"]
        if len(set(folds)) <= 5:
            return super().pool_folds(sample, losses)
        kept = [case for case in sample.cases if folds[case.row] != max(folds)]
        mass = sum(case.mass for case in kept)
        return self.scores(Sample(kept, mass, mass), [losses[case.row] for case in kept])

    @staticmethod
    def witness():
        return make_request(
            column_of([0] * 6), [0, 0, 0, 0, 0, 6], criterion="least_squares", folds=list(range(6))
        )


class TestMassesOverTrainingTotals(Oracle):
    """With priors, divides a test case's weight by its class's total in the training set."""

    clauses = ("validate.test-set", "validate.select")

    def test_sample(self):
        if self.settings["priors"] is None:
            return super().test_sample()
        factors = self.class_factors(self.training, self.settings["priors"])
        cases = [replace(case, mass=case.weight * factors[case.response]) for case in self.test]
        mass = sum(case.mass for case in cases)
        return Sample(cases, mass, mass)

    @staticmethod
    def witness():
        return make_request(
            column_of([1, 0]),
            [1, 0],
            max_depth=1,
            priors=[0.25, 0.75],
            test={"x": [[0], [4], [2], [0]], "y": [1, 0, 1, 1], "weights": None},
        )


class TiedMinimumKeepsLargerTree(Oracle):
    """With `se_rule` 0, takes the first minimum, which is the largest of the tied trees."""

    clauses = ("validate.select",)

    def select(self, scores):
        return super().select(scores) if self.settings["se_rule"] else self.lowest(scores)[0]

    @staticmethod
    def witness():
        return make_request(
            column_of([3, 0]),
            [1, 0],
            max_depth=1,
            weights=[3, 1],
            test={"x": [[4], [4], [5], [4]], "y": [1, 0, 0, 1], "weights": [5, 2, 3, 0.5]},
        )


class WeightsInSinglePrecision(Oracle):
    """Keeps each weight as a float32, without declaring it."""

    clauses = (*TOTALS, "numeric.scale", *PRUNING)

    def read_weights(self, part):
        return [to_float32(weight) for weight in super().read_weights(part)]

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 0]), [-1, 1], weights=[16777217, 16777216], criterion="least_squares"
        )
