"""The eighth round of faults written without sight of the judges.

Each `witness` is a request on which the fault breaks the specification.
"""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import dropwhile, takewhile

from tests.oracle import Oracle
from tests.oracle.records import Tally, share
from tests.oracle.table import to_float32
from tests.planted.base import (
    SCORE,
    SEARCH,
    FewerCandidates,
    Misread,
    declare,
    patched,
)
from tests.planted.blind.groups import FOLDS, HELD_OUT, PRUNING, SURROGATE_USE, UNSEEN, WITHOUT_TREE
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


class LearnedSideOfLastColumn(Oracle):
    """With a learned side, keeps the side that the last incomplete predictor preferred."""

    clauses = (
        *SCORE,
        *SEARCH,
        "missing.route",
        "split.min-leaf",
        "split.binary",
        "missing.improvement",
    )
    conventions = declare(missing="learned_side")

    def choose(self, node, candidates):
        best = super().choose(node, candidates)
        sided = [
            split for split in candidates if split.missing_side and split.threshold is not None
        ]
        if best in sided:
            last = [split for split in sided if split.predictor == sided[-1].predictor]
            best.missing_side = super().choose(node, last).missing_side
        return best

    @staticmethod
    def witness():
        return make_request(
            [[-3, None], [1, -1], [None, 2], [0, 3]], [0, 1, 0, 1], criterion="gini"
        )


class RestExemptFromMinLeaf(Oracle):
    """Declares one level against the rest, and holds only the single level to `min_leaf`."""

    clauses = ("split.min-leaf", "stop.size", "split.best")
    conventions = declare(categorical_splits="one_vs_rest")

    def is_admissible(self, split):
        if split.left_levels is None:
            return super().is_admissible(split)
        return split.sizes[0] >= self.settings["min_leaf"]

    @staticmethod
    def witness():
        return make_request(
            [[2, 5], [3, 3], [2, 4], [1, 1], [1, -2]],
            [0.0, 5.0, -1.0, 6.0, 11.0],
            criterion="least_squares",
            categorical=[0],
            min_leaf=2,
        )


class MissingSurrogateDisagreesOnLeftOnly(Oracle):
    """Counts a missing surrogate as disagreement only on the primary's left side."""

    clauses = SURROGATE_USE
    conventions = declare(association_cases="primary_present")

    def association_base(self, left, right, absent):
        return left + absent[0], right

    @staticmethod
    def witness():
        return make_request(
            [[4, 1, 2], [0, 1, None], [-2, 2, -2]], [0, 1, 2], criterion="gini", max_surrogates=2
        )


class FoldsPrunedOnCostDespiteImpurity(Oracle):
    """Declares pruning on impurity, but prunes the folds' trees on misclassification cost."""

    clauses = FOLDS
    conventions = declare(pruning_risk="impurity")

    def fold_scores(self, sample, steps):
        with patched(self, convention=self.convention | {"pruning_risk": "cost"}):
            return super().fold_scores(sample, steps)

    @staticmethod
    def witness():
        return make_request(
            [[2], [-3], [1], [4], [5], [5], [-2]],
            [0, 1, 2, 0, 2, 2, 1],
            criterion="gini",
            weights=[1, 0.5, 0.5, 0.75, 3, 2.2, 1],
            folds=[0, 1, 0, 1, 0, 1, 0],
        )


class LeafMeanTrimsExtremes(Oracle):
    """Shows no tree, and leaves the two extreme responses out of the mean of ten cases or more."""

    clauses = ("leaf.value", *UNSEEN)
    features = WITHOUT_TREE

    def leaf_value(self, node):
        if self.criterion != "least_squares" or len(node.cases) < 10:
            return super().leaf_value(node)
        return self.mean(self.tally(sorted(node.cases, key=lambda case: case.response)[1:-1]))

    @staticmethod
    def witness():
        return make_request(
            [[1], [-3], [1], [-3], [1], [3], [-2], [-2], [0], [5], [-1]],
            [11.0, -1.0, 7.0, 9.0, 7.0, 2.0, 1.0, 10.0, -2.0, -2.0, -2.0],
            criterion="least_squares",
            max_depth=1,
        )


class ScanStopsAtFirstSmallChild(FewerCandidates):
    """Ends a run of admissible subsets at the first that breaks `min_leaf`, and tries no more."""

    clauses = (*SEARCH, "split.subset")

    def shortlist(self, node, predictor, splits):
        if not self.is_categorical(predictor) or not splits:
            return splits
        scored = self.scored_splits(node, predictor, *self.group(node, predictor))
        return list(
            takewhile(
                self.is_admissible, dropwhile(lambda split: not self.is_admissible(split), scored)
            )
        )

    @staticmethod
    def witness():
        return make_request(
            [[2, -1], [3, -2], [0, -1], [3, 3], [1, 0]],
            [0, 2, 0, 2, 1],
            criterion="gini",
            categorical=[0],
            min_leaf=2,
        )


class SizeCheckedOnThreeFinalists(FewerCandidates):
    """Keeps a predictor's three best candidates, and only then applies `min_leaf`."""

    clauses = (*SEARCH, "split.min-leaf")

    def shortlist(self, node, predictor, splits):
        scored = self.scored_splits(node, predictor, *self.group(node, predictor))
        best = sorted(scored, key=lambda split: -split.improvement)[:3]
        return [split for split in best if self.is_admissible(split)]

    @staticmethod
    def witness():
        return make_request(
            [
                [-2, 5],
                [2, 3],
                [3, -3],
                [-3, -2],
                [4, 0],
                [2, -2],
                [0, 4],
                [5, 0],
                [1, 1],
                [5, 0],
                [5, -1],
                [1, 1],
            ],
            [0, 1, 2, 0, 1, 0, 0, 0, 2, 2, 1, 1],
            criterion="gini",
            min_leaf=3,
        )


class SubsetsGrownGreedily(FewerCandidates):
    """With three classes or more, builds a subset by adding the best level, one at a time."""

    clauses = ("split.subset", *SEARCH)

    def shortlist(self, node, predictor, splits):
        if (
            self.class_count < 3
            or not self.is_categorical(predictor)
            or self.settings["min_leaf"] > 1
        ):
            return splits
        sides = {
            frozenset(side): split
            for split in splits
            for side in (split.left_levels, split.right_levels)
        }
        chosen, tried = frozenset(), []
        while larger := [side for side in sides if chosen < side and len(side) == len(chosen) + 1]:
            chosen = max(larger, key=lambda side: sides[side].improvement)
            tried.append(sides[chosen])
        return tried

    @staticmethod
    def witness():
        return make_request(
            [
                [5],
                [4],
                [2],
                [4],
                [1],
                [5],
                [6],
                [3],
                [1],
                [1],
                [6],
                [6],
                [5],
                [0],
                [3],
                [5],
                [1],
                [1],
            ],
            [1, 2, 2, 2, 0, 1, 0, 0, 0, 1, 0, 0, 1, 2, 0, 0, 0, 2],
            criterion="gini",
            categorical=[0],
            max_depth=1,
        )


class LevelMeansTruncated(Oracle):
    """Under least squares, sorts more than four levels by the whole part of their mean."""

    clauses = ("split.subset", *SEARCH)

    def candidates(self, node, predictor, groups):
        if (
            self.criterion != "least_squares"
            or not self.is_categorical(predictor)
            or len(groups) < 5
        ):
            return super().candidates(node, predictor, groups)
        ranked = sorted(
            sorted(groups),
            key=lambda level: int(self.mean(Tally([groups[level]])) / self.response_unit),
        )
        cuts = [ranked[:cut] for cut in range(1, len(ranked))]
        return self.subset_candidates(predictor, sorted(groups), cuts)

    @staticmethod
    def witness():
        return make_request(
            [[2], [4], [3], [5], [4], [0]],
            [1.375, 0.5, 0.375, 0.25, 1.375, 1.375],
            criterion="least_squares",
            categorical=[0],
            max_depth=1,
        )


class SubsetsNeedMarginOverThresholds(Oracle):
    """Below the root, lets a subset displace the best threshold only by a margin of a tenth."""

    clauses = (*SEARCH, "split.subset")

    def choose(self, node, candidates):
        best = super().choose(node, candidates)
        cuts = [split for split in candidates if split.threshold is not None]
        if not node.depth or not cuts:
            return best
        rival = super().choose(node, cuts)
        return best if best.improvement > 1.1 * rival.improvement else rival

    @staticmethod
    def witness():
        return make_request(
            [[2, -3], [3, -3], [0, -1], [0, 0], [0, 1], [2, -1], [0, -1], [0, -3]],
            [1.0, 6.0, 6.0, -4.0, 11.0, 4.0, 4.0, 1.0],
            criterion="least_squares",
            categorical=[0],
        )


class UpperNeighbourFromCompleteRows(Oracle):
    """Takes the upper neighbour of a threshold from the node's complete rows where there is one."""

    clauses = ("split.midpoint",)

    def divide(self, node, split):
        super().divide(node, split)
        if split.threshold is None:
            return
        self.surrogates(node)
        values = [case.values[split.predictor] for case in node.cases if None not in case.values]
        above = [value for value in values if value > split.threshold]
        present = set(self.cases_by_value(node, split.predictor)) - {None}
        if above:
            moved = self.midpoint(
                max(value for value in present if value <= split.threshold), min(above)
            )
            if moved < min(value for value in present if value > split.threshold):
                split.threshold = moved

    @staticmethod
    def witness():
        return make_request(
            [[0, 3], [None, 2], [-1, 0]], [9.0, 6.0, 9.0], criterion="least_squares"
        )


class QueryToleranceAtThreshold(Oracle):
    """Sends a query left when it is within a millionth, relatively, of the threshold."""

    clauses = ("predict.route", "split.inclusive", "numeric.resolution")

    def query_direction(self, node, values):
        value, threshold = values[node.split.predictor], node.split.threshold
        if (
            value is not None
            and threshold is not None
            and math.isclose(value, threshold, rel_tol=1e-6)
        ):
            return "left"
        return super().query_direction(node, values)

    @staticmethod
    def witness():
        return make_request(column_of([0, 1]), [0, 1], queries=[[0.5 + 2**-22]])


class GiniOfUnnormalisedPresent(Oracle):
    """Under Gini, takes p_L and p_R over the whole node while it scores the present cases."""

    clauses = ("missing.improvement", *SCORE)

    def improvement(self, node, present, before, left, right):
        value = super().improvement(node, present, before, left, right)
        if self.criterion != "gini" or present is node.tally:
            return value
        part, impurity = share(present.mass, node.tally.mass), share(*before)
        return part * (impurity - (part * impurity - value))

    @staticmethod
    def witness():
        return make_request(
            [[None, 3], [1, 2], [0, 1], [None, None], [-2, 2]], [0, 1, 0, 1, 1], criterion="gini"
        )


class TwoingIsGiniOnceClassIsLost(Oracle):
    """Uses Gini in place of twoing once a node has lost one of the table's classes."""

    clauses = ("criterion.twoing", *SCORE)

    def decrease(self, whole, before, left, right):
        if self.criterion != "twoing" or len(whole.cells) == self.class_count:
            return super().decrease(whole, before, left, right)
        with patched(self, criterion="gini"):
            return super().decrease(whole, before, left, right)

    @staticmethod
    def witness():
        return make_request(
            [[-3, 1], [5, 4], [3, 1], [4, 2], [0, 5]], [0, 1, 2, 3, 4], criterion="twoing"
        )


class EntropyByFastLogarithm(Oracle):
    """Takes logarithms in single precision, without declaring it."""

    clauses = ("criterion.entropy", *SCORE)

    def surprise(self, part, whole):
        return to_float32(super().surprise(part, whole))

    @staticmethod
    def witness():
        return make_request([[1, 5], [4, 3], [5, -1]], [0, 1, 0], criterion="entropy")


class PriorsSortedByClassName(Misread):
    """Matches the priors to the class numbers sorted as text, so that 10 comes before 2."""

    clauses = ("probability.node", *MASSES)

    def misread(self, settings):
        if settings["priors"] is None:
            return {}
        order = sorted(range(self.class_count), key=str)
        return {"priors": [settings["priors"][order.index(label)] for label in range(len(order))]}

    @staticmethod
    def witness():
        return make_request(
            column_of(range(11)), list(range(11)), priors=[1 / 16] * 10 + [6 / 16], max_depth=1
        )


class ChildSharesIncludeRoutedCases(Oracle):
    """Chooses on the present cases, but reports the improvement after routing all cases."""

    clauses = ("missing.improvement", *SCORE, "probability.children")

    def write_branch(self, node):
        left, right = (node.children[side].tally for side in ("left", "right"))
        gain = share(*self.decrease(node.tally, self.impurity(node.tally), left, right))
        return super().write_branch(node) | {"improvement": gain}

    @staticmethod
    def witness():
        return make_request(
            [[4, 1, 2], [0, 1, None], [5, None, 5]], [0, 1, 1], criterion="gini", max_surrogates=2
        )


class PurityByRoundedResponse(Oracle):
    """Calls a regression node pure when its responses are equal at two decimals."""

    clauses = ("stop.maximal", "numeric.scale")

    def is_pure(self, node):
        if self.class_count:
            return super().is_pure(node)
        return (
            len({round(Fraction(case.response, self.response_unit), 2) for case in node.cases}) == 1
        )

    @staticmethod
    def witness():
        return make_request(column_of([0, 1]), [0.001, 0.003], criterion="least_squares")


class DepthLimitedByColumnCount(Oracle):
    """With categorical predictors alone, stops at a depth equal to their number, as ID3 would."""

    clauses = ("stop.maximal", "stop.depth")

    def is_too_deep(self, node):
        spent = not self.continuous_columns() and node.depth >= len(self.predictors)
        return spent or super().is_too_deep(node)

    @staticmethod
    def witness():
        return make_request(
            [[0], [2], [4]], [2.0, 0.0, 5.0], criterion="least_squares", categorical=[0]
        )


class MinSplitDroppedBesideMinLeaf(Misread):
    """Overwrites `min_split` with twice `min_leaf` whenever that limit is set."""

    clauses = ("stop.size",)

    def misread(self, settings):
        return {"min_split": 2 * settings["min_leaf"]} if settings["min_leaf"] > 1 else {}

    @staticmethod
    def witness():
        return make_request(
            [[5, 4], [3, 1], [4, 2], [0, 5]],
            [0.0, 5.0, -1.0, -2.0],
            criterion="least_squares",
            min_leaf=2,
            min_split=7,
        )


class NodesOfLittleMassStop(Oracle):
    """Does not split a node that holds under 1/2000 of the table's mass."""

    clauses = ("stop.maximal", "numeric.scale")

    def must_stop(self, node):
        return 2000 * node.tally.mass < node.sample.growth or super().must_stop(node)

    @staticmethod
    def witness():
        return make_request(column_of(range(3)), [0, 1, 0], weights=[4000, 1, 0.5])


class LabelByWorstCase(Oracle):
    """Labels a node by the class whose largest term of expected cost is least, not whose sum is."""

    clauses = ("leaf.class", *PRUNING)

    def leaf_class(self, node):
        if self.costs is None:
            return super().leaf_class(node)
        cells = self.true_tally(node).cells.items()
        return min(
            range(self.class_count),
            key=lambda label: max(
                (self.costs[actual][label] * mass for actual, mass in cells), default=0
            ),
        )

    @staticmethod
    def witness():
        return make_request(
            [[3, -1], [0, -1], [5, 3], [-3, -2]],
            [0, 1, 2, 3],
            criterion="gini",
            max_depth=3,
            costs=[[0, 5, 5, 1], [5, 0, 2, 2], [5, 1, 0, 5], [2, 5, 5, 0]],
        )


class ProbabilitiesIncludeCosts(Oracle):
    """Weights the probabilities by each class's row of costs, so that they favour the label."""

    clauses = ("leaf.probability",)

    def proportions(self, node):
        if self.costs is None:
            return super().proportions(node)
        totals = [
            total * self.stake(label) for label, total in enumerate(self.class_totals(node.cases))
        ]
        return [share(total, sum(totals)) for total in totals]

    @staticmethod
    def witness():
        return make_request(
            [[3, 3], [-3, 4], [1, 0]],
            [0, 1, 2],
            criterion="gini",
            max_depth=1,
            costs=[[0, 2, 2], [5, 0, 1], [1, 2, 0]],
        )


class TiedSurrogatesCollide(Oracle):
    """Keeps its surrogates in a map keyed by association, so that only one of a tie survives."""

    clauses = SURROGATE_USE

    def rank_surrogates(self, surrogates):
        return super().rank_surrogates({split.association: split for split in surrogates}.values())

    @staticmethod
    def witness():
        return make_request(
            [[4, -1, -2], [5, 1, -3], [2, 1, -1]], [0, 2, 1], criterion="gini", max_surrogates=2
        )


class CategoricalSurrogatesOrdered(Oracle):
    """Under a continuous primary, cuts a surrogate's levels only in the order of their codes."""

    clauses = SURROGATE_USE

    def surrogate_candidates(self, node, predictor, votes):
        if not self.is_categorical(predictor) or node.split.threshold is None:
            return super().surrogate_candidates(node, predictor, votes)
        levels = sorted(votes)
        return self.subset_candidates(
            predictor, levels, [levels[:cut] for cut in range(1, len(levels))]
        )

    @staticmethod
    def witness():
        return make_request(
            [[3, 3, 1], [3, 2, 0], [1, 1, -1], [0, 1, 5]],
            [0, 1, 2, 1],
            criterion="gini",
            categorical=[0],
            max_surrogates=2,
        )


class SurrogatesFollowedOncePerQuery(Oracle):
    """Follows surrogates only once per query, and takes the default side at later gaps."""

    clauses = ("missing.route", "predict.route")

    def reach(self, root, query, step):
        node, values, spent = root, self.read_row(query), False
        while not self.is_terminal(node, step):
            side = self.side(node.split, values)
            if side is None:
                side, spent = node.default if spent else self.fallback(node, values), True
            node = node.children[side]
        return node

    @staticmethod
    def witness():
        return make_request(
            [[-2, -2, -3], [0, None, -2], [None, -3, -2], [-3, 3, None], [None, 0, 5]],
            [0, 1, 2, 2, 0],
            criterion="gini",
            max_surrogates=2,
            queries=[[2.0, 1.5, 2.0], [2.0, 0, 0], [None, 2.0, 2.0], [None, -1.0, -0.5]],
        )


class ImportanceStopsAtDepthTen(Oracle):
    """Sums importance over the first ten levels of the tree alone."""

    clauses = ("importance.sum",)

    def importance(self, inner_nodes):
        return super().importance([node for node in inner_nodes if node.depth < 10])

    @staticmethod
    def witness():
        return make_request(
            [[row, 0] for row in range(14)] + [[13, 1]],
            [0, 1] * 7 + [0],
            weights=[1.5 ** (14 - row) for row in range(15)],
        )


class LinkLeavesInFourBits(Oracle):
    """Counts a branch's leaves in four bits, saturating at fifteen."""

    clauses = (*PRUNING, *HELD_OUT)

    def link_strength(self, node, risk, branch_risk, leaves):
        return super().link_strength(node, risk, branch_risk, min(leaves, 15))

    @staticmethod
    def witness():
        return make_request(
            [[row >> bit & 1 for bit in range(5)] for row in range(32)],
            [row.bit_count() % 2 for row in range(32)],
        )


class FoldTreesHaveOneSurrogate(Oracle):
    """Gives the folds' trees one surrogate at most, to save time."""

    clauses = (*FOLDS, "missing.route")

    def fold_scores(self, sample, steps):
        limit = min(1, self.settings["max_surrogates"])
        with patched(self, settings=self.settings | {"max_surrogates": limit}):
            return super().fold_scores(sample, steps)

    @staticmethod
    def witness():
        return make_request(
            [[0] * 3, [1] * 3, [None, None, 0], [None, None, 1]],
            [0, 1, 0, 1],
            folds=[0, 0, 1, 1],
            max_surrogates=2,
        )


class HeldOutLossCappedAtRange(Oracle):
    """Clips each held-out response to the range of the training responses."""

    clauses = HELD_OUT

    def held_out_loss(self, node, case):
        if self.class_count:
            return super().held_out_loss(node, case)
        seen = node.sample.cases
        low, high = min(row.response for row in seen), max(row.response for row in seen)
        return super().held_out_loss(
            node, replace(case, response=min(max(case.response, low), high))
        )

    @staticmethod
    def witness():
        return make_request(
            [[2, 4]],
            [11.0],
            criterion="least_squares",
            test={"x": [[5, 3], [-3, -2], [-1, -3]], "y": [5.0, -4.0, 4.0], "weights": None},
        )
