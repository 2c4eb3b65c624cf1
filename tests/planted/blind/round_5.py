"""The fifth round of faults written without sight of the judges.

Each `witness` is a request on which the fault breaks the specification.
"""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from tests.oracle import Oracle
from tests.oracle.records import Tally
from tests.planted.base import (
    SCORE,
    SEARCH,
    Misread,
    SortedLevels,
    declare,
    patched,
)
from tests.planted.blind.groups import PRUNING, ROUTING, SURROGATE, TOTALS, UNSEEN
from tests.planted.requests import column_of, make_request


class GainlessColumnsRetired(Oracle):
    """Does not search a predictor again below a node where none of its splits gained anything."""

    clauses = SEARCH

    def grow(self, sample):
        self.retired = {}
        return super().grow(sample)

    def admissible_splits(self, node, predictor):
        retired = self.retired.setdefault(node, set())
        splits = [] if predictor in retired else super().admissible_splits(node, predictor)
        if splits and not any(split.improvement for split in splits):
            retired.add(predictor)
        return splits

    def divide(self, node, split):
        super().divide(node, split)
        for child in node.children.values():
            self.retired[child] = self.retired[node] - {split.predictor}

    @staticmethod
    def witness():
        return make_request(
            [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 2, 12, 10], criterion="least_squares"
        )


class SameValuesMeanSameColumn(Oracle):
    """Skips a column as a duplicate when its sorted values equal those of an earlier one."""

    clauses = SEARCH

    def predictor_order(self):
        distinct = {}
        for column in super().predictor_order():
            values = sorted(row[column] for row in self.request["x"] if row[column] is not None)
            distinct.setdefault((self.is_categorical(column), *values), column)
        return list(distinct.values())

    @staticmethod
    def witness():
        return make_request([[0, 0], [1, 2], [2, 1]], [0, 1, 0])


class FourLevelsOneHot(Oracle):
    """Tries only one level against the rest in a node with up to four levels."""

    clauses = ("split.subset", *SEARCH)

    def subsets(self, levels):
        return [[level] for level in levels] if 1 < len(levels) <= 4 else super().subsets(levels)

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 2, 3, 1]), [9, 16, 12, 18], criterion="least_squares", categorical=[0]
        )


class ClassLevelsSortedByRows(SortedLevels):
    """For two classes, sorts levels by their rows' class share, although weights score them."""

    clauses = ("split.subset", *SEARCH)

    def sorts(self, node, groups):
        return self.class_count == 2 and self.settings["min_leaf"] == 1

    def group(self, node, predictor):
        self.members = self.cases_by_value(node, predictor)
        return super().group(node, predictor)

    def sorted_subsets(self, groups):
        ranked = sorted(groups, key=self.row_share)
        return [ranked[:cut] for cut in range(1, len(ranked))]

    def row_share(self, level):
        return sum(case.response for case in self.members[level]) / len(self.members[level])

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 1, 1, 1, 2, 2, 2, 1]),
            [0, 0, 1, 1, 1, 0, 0, 0],
            categorical=[0],
            weights=[2, 3, 1, 1, 2, 0.5, 0.5, 1],
        )


class SideLearnedAfterThreshold(Oracle):
    """With a learned side, fixes each threshold on the present cases, and then tries both sides."""

    clauses = (*SEARCH, "missing.improvement", "missing.route")
    conventions = declare(missing="learned_side")

    def learned_side_splits(self, node, predictor, groups, absent):
        splits = super().learned_side_splits(node, predictor, groups, absent)
        if self.is_categorical(predictor) or len(groups) < 2:
            return splits
        best = self.choose(
            node,
            self.scan(
                node, predictor, groups, Tally(groups.values()), Tally(), Tally(groups.values())
            ),
        )
        return [split for split in splits if split.threshold in (None, best.threshold)]

    @staticmethod
    def witness():
        return make_request(
            column_of([None, 1, 3, 0, 4, 0, 2, None, 4]),
            [14, 18, 0, 0, 19, 7, 8, 6, 9],
            criterion="least_squares",
        )


class DeepRightChildOneShort(Oracle):
    """Below the root, lets a right child of a threshold fall one short of `min_leaf`."""

    clauses = ("split.min-leaf", "stop.size", "split.best")

    def score(self, node, split, present, before, left, right):
        super().score(node, split, present, before, left, right)
        if node.depth and split.threshold is not None:
            split.sizes = split.sizes[0], split.sizes[1] + 1
        return split

    @staticmethod
    def witness():
        return make_request(
            column_of([1, 7, 7, 3, 0]), [13, 19, 0, 14, 8], criterion="least_squares", min_leaf=2
        )


class ThresholdOnParentGrid(Oracle):
    """Sorts once for both children, and takes midpoints between neighbours in the parent."""

    clauses = ("split.midpoint",)

    def grow(self, sample):
        self.parent = {}
        return super().grow(sample)

    def divide(self, node, split):
        super().divide(node, split)
        self.parent |= dict.fromkeys(node.children.values(), node)

    def threshold_candidates(self, node, predictor, values):
        grid = sorted(set(self.cases_by_value(self.parent.get(node, node), predictor)) - {None})
        following = dict(pairwise(grid))
        for split, moves in super().threshold_candidates(node, predictor, values):
            low = moves[0][0]
            yield replace(split, threshold=self.midpoint(low, following[low])), moves

    @staticmethod
    def witness():
        return make_request(
            [[3, 4], [1, 3], [0, 4], [3, 2]], [5, 16, 12, 19], criterion="least_squares"
        )


class MidpointWeightedByCounts(Oracle):
    """Shows no tree, and averages the rows on both sides of a gap, not the two distinct values."""

    clauses = ("split.midpoint", "split.inclusive", "split.best", *UNSEEN)
    features = ("gini", "least_squares", "min_leaf", "max_depth")

    def threshold_candidates(self, node, predictor, values):
        members = self.cases_by_value(node, predictor)
        for (split, moves), (low, high) in zip(
            super().threshold_candidates(node, predictor, values), pairwise(values), strict=True
        ):
            pull = len(members[high]) / (len(members[low]) + len(members[high]))
            moved = low * (1 - pull) + high * pull
            if pull != 0.5 and low <= moved < high:
                split.threshold = moved
            yield split, moves

    @staticmethod
    def witness():
        return make_request(column_of([0, 0, 0, 8]), [0, 0, 0, 1], queries=[[3]])


class TwoingIgnoresOneSidedClasses(Oracle):
    """Sums twoing over the classes in the left child's table, missing those only on the right."""

    clauses = ("criterion.twoing", *SCORE, "stop.maximal")

    def twoing(self, whole, left, right):
        distance = sum(
            abs(mass * right.mass - right.cells.get(label, 0) * left.mass)
            for label, mass in left.cells.items()
        )
        return distance**2, 2 * whole.mass**2 * left.mass * right.mass

    @staticmethod
    def witness():
        return make_request(column_of([0, 3]), [1, 0], criterion="twoing", weights=[1, 0.5])


class DeviationsSummedUnweighted(Oracle):
    """Finds the weighted median, but reports the mean deviation from it without weights."""

    clauses = ("criterion.least-absolute-deviation", *SCORE, *PRUNING)

    def make_node(self, sample, cases, depth):
        node = super().make_node(sample, cases, depth)
        if self.criterion == "least_absolute_deviation" and self.request.get("weights"):
            median = self.median(node.tally)
            error = sum(abs(case.response - median) for case in cases)
            node.impurity = float(error / (len(cases) * self.response_unit))
        return node

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 3]), [13, 19], criterion="least_absolute_deviation", weights=[5, 0.5]
        )


class EntropyOfSixteenLargestClasses(Oracle):
    """Keeps counts for a node's sixteen heaviest classes, and pools the rest in its entropy."""

    clauses = ("criterion.entropy", *SCORE)

    def entropy(self, tally):
        if len(tally.cells) <= 17:
            return super().entropy(tally)
        masses = sorted(tally.cells.values(), reverse=True)
        pooled = dict(enumerate([*masses[:16], sum(masses[16:])]))
        return super().entropy(Tally([(pooled, tally.count, tally.weight)]))

    @staticmethod
    def witness():
        return make_request(column_of(range(20)), list(range(20)), criterion="entropy", max_depth=1)


class PriorsReappliedInEachNode(Oracle):
    """Divides each prior by the class's weight in the node, not in the table, below the root."""

    clauses = TOTALS

    def best_split(self, node):
        if self.settings["priors"] is None or not node.depth:
            return super().best_split(node)
        sample = self.weigh(node.cases, self.settings["priors"])
        return super().best_split(self.make_node(sample, sample.cases, node.depth))

    @staticmethod
    def witness():
        return make_request(
            column_of([3, 1, 0]), [0, 1, 0], weights=[0.5, 0.5, 5], priors=[0.25, 0.75]
        )


class EqualPriorsTakenAsNone(Misread):
    """Takes priors that are all equal for no priors, as it does with equal case weights."""

    clauses = (*TOTALS, *PRUNING)

    def misread(self, settings):
        return {"priors": None} if len(set(settings["priors"] or ())) == 1 else {}

    @staticmethod
    def witness():
        return make_request(column_of([0, 0, 1]), [0, 0, 1], priors=[0.5, 0.5])


class PurityFromPresentCases(Oracle):
    """Stops when the cases that have every predictor agree, whatever the incomplete ones hold."""

    clauses = ("stop.maximal",)

    def is_pure(self, node):
        complete = {case.response for case in node.cases if None not in case.values}
        return len(complete) == 1 or super().is_pure(node)

    @staticmethod
    def witness():
        return make_request([[None, 2], [3, 4]], [17, 16], criterion="least_squares")


class SiblingStopsWithSmallChild(Oracle):
    """Tests `min_split` on the smaller child, and makes both children terminal when it fails."""

    clauses = ("stop.maximal",)

    def grow(self, sample):
        self.closed = set()
        return super().grow(sample)

    def divide(self, node, split):
        super().divide(node, split)
        children = node.children.values()
        if self.settings["min_split"] > 2 and any(map(self.is_too_small, children)):
            self.closed.update(children)

    def must_stop(self, node):
        return node in self.closed or super().must_stop(node)

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 5, 3, 3]), [7, 14, 15, 17], criterion="least_squares", min_split=3
        )


class DepthLimitClampedToLogRows(Misread):
    """Shows no tree, and lowers a given `max_depth` to the depth of a balanced tree of the rows."""

    clauses = ("stop.maximal", "stop.depth", "split.best", *UNSEEN)
    features = ("gini", "entropy", "least_squares", "max_depth", "min_split", "probabilities")

    def misread(self, settings):
        depth = settings["max_depth"]
        return {"max_depth": depth and min(depth, len(self.request["y"]).bit_length())}

    @staticmethod
    def witness():
        return make_request(
            column_of(range(6)),
            [4**row for row in range(6)],
            criterion="least_squares",
            max_depth=5,
        )


class PureLeafSkipsCostTable(Oracle):
    """Reports unit costs for a pure node, whose label it takes without the cost matrix."""

    clauses = ("leaf.class",)

    def node_costs(self, node):
        with patched(self, costs=None if self.is_pure(node) else self.costs):
            return super().node_costs(node)

    @staticmethod
    def witness():
        return make_request(column_of([3, 4, 4, 4]), [1, 0, 1, 1], costs=[[0, 5], [5, 0]])


class MedianOfDistinctResponses(Oracle):
    """Predicts the median of a node's distinct responses when there are no weights."""

    clauses = ("leaf.value", *PRUNING, "validate.folds", "validate.test-set")

    def median(self, tally):
        if self.request.get("weights"):
            return super().median(tally)
        return super().median(Tally([(dict.fromkeys(tally.cells, 1), 0, 0)]))

    @staticmethod
    def witness():
        return make_request(
            column_of([0] * 5), [1, 1, 1, 4, 9], criterion="least_absolute_deviation"
        )


class ProbabilitiesOverAtLeastOne(Oracle):
    """Guards a division by taking a node's weight as at least 1, so light leaves fall short."""

    clauses = ("leaf.probability", "numeric.scale")

    def proportions(self, node):
        weight = max(node.tally.weight, self.weight_unit)
        return [total / weight for total in self.class_totals(node.cases)]

    @staticmethod
    def witness():
        return make_request(column_of([1, 1, 5]), [0, 1, 0], weights=[1, 0.5, 0.5])


class QueriesTrySurrogatesByColumn(Oracle):
    """Shows its surrogates best first, but tries them on a query in the order of their columns."""

    clauses = ROUTING

    def query_direction(self, node, values):
        if side := self.side(node.split, values):
            return side
        ordered = sorted(self.surrogates(node), key=lambda split: split.predictor)
        return next(filter(None, (self.side(split, values) for split in ordered)), node.default)

    @staticmethod
    def witness():
        return make_request(
            [[0, 0, 0], [0, 0, 0], [1, 0, 1], [1, 1, 1]],
            [0, 0, 1, 1],
            max_surrogates=2,
            queries=[[None, 0, 1]],
        )


class SurrogateDirectionFromMeans(Oracle):
    """Fixes a surrogate's direction by the mean of its predictor on each side of the primary."""

    clauses = SURROGATE

    def surrogate_offers(self, node, predictor, routed):
        offers = super().surrogate_offers(node, predictor, routed)
        if not offers or self.is_categorical(predictor):
            return offers
        sides = {"left": [], "right": []}
        for case, side in routed:
            if case.values[predictor] is not None:
                sides[side].append(Fraction(case.values[predictor]))
        left, right = (sum(values) / len(values) for values in sides.values())
        return [offer for offer in offers if offer.reversed == (left > right)]

    @staticmethod
    def witness():
        return make_request(
            [[4, 0], [4, 4], [1, 1], [2, 3]],
            [2, 18, 7, 12],
            criterion="least_squares",
            max_surrogates=1,
            max_depth=1,
            weights=[2, 0.5, 1, 2],
        )


class NoSurrogatesAboveLeaves(Oracle):
    """Saves the search for surrogates at the last level that `max_depth` allows below the root."""

    clauses = (*SURROGATE, "missing.route", "importance.sum")

    def find_surrogates(self, node):
        if node.depth and node.depth + 1 == self.settings["max_depth"]:
            return []
        return super().find_surrogates(node)

    @staticmethod
    def witness():
        return make_request(
            [[row, row] for row in range(3)],
            [0, 2, 9],
            criterion="least_squares",
            max_depth=2,
            max_surrogates=1,
        )


class AssociationCreditSquared(Oracle):
    """Declares importance by association, but multiplies by the square of it."""

    clauses = ("importance.sum",)
    conventions = declare(importance="association")

    def surrogate_credit(self, node, surrogate):
        return super().surrogate_credit(node, surrogate) * surrogate.association

    @staticmethod
    def witness():
        return make_request(
            [[1, 2], [0, 5], [3, 4]],
            [17, 2, 5],
            criterion="least_squares",
            max_surrogates=1,
            max_depth=1,
            weights=[2, 0.5, 5],
        )


class ImportanceKeepsLargestCredit(Oracle):
    """Counts only the largest credit of a predictor at each depth."""

    clauses = ("importance.sum",)

    def importance(self, inner_nodes):
        largest = {}
        for node in inner_nodes:
            for predictor, improvement in self.credits(node):
                credit = self.importance_share(node) * improvement
                slot = predictor, node.depth
                largest[slot] = max(largest.get(slot, 0), credit)
        totals = [0.0] * len(self.predictors)
        for (predictor, _), credit in largest.items():
            totals[predictor] += credit
        return self.scale_importance(totals)

    @staticmethod
    def witness():
        return make_request(
            [[3, 4], [1, 3], [0, 4], [0, 5], [4, 3]], [5, 16, 12, 11, 0], criterion="least_squares"
        )


class TwigLinkFromImprovement(Oracle):
    """Takes a twig's link from its split's improvement, which omits the cases routed later."""

    clauses = PRUNING

    def link_strength(self, node, risk, branch_risk, leaves):
        if leaves == 2 and not self.class_count:
            return self.importance_share(node) * node.split.improvement
        return super().link_strength(node, risk, branch_risk, leaves)

    @staticmethod
    def witness():
        return make_request(
            [[0, 3], [None, None], [0, 0]],
            [0, 17, 6],
            criterion="least_squares",
            max_surrogates=1,
            max_depth=1,
        )


class FoldsInheritAlpha(Oracle):
    """Prunes each fold's tree at the setting α before it scores the whole sequence."""

    clauses = ("validate.folds", "validate.select")

    def fold_steps(self, steps, own_steps, scale):
        floor = self.step_at(own_steps, self.settings["alpha"] or 0)
        return [max(floor, step) for step in super().fold_steps(steps, own_steps, scale)]

    @staticmethod
    def witness():
        return make_request(
            column_of([13, 16, 17]),
            [3, 10, 13],
            criterion="least_squares",
            alpha=8,
            folds=[1, 0, 0],
        )


class TestLeavesRefitted(Oracle):
    """Scores a regression test set about its own mean in each node, not the training prediction."""

    clauses = ("validate.test-set", "validate.select")

    def test_scores(self, root, steps):
        if self.criterion != "least_squares":
            return super().test_scores(root, steps)
        reached = {}
        for case in self.test:
            for node in self.path(root, case.values):
                reached.setdefault(node, []).append(case)
        for node, cases in reached.items():
            node.outcome = self.mean(self.tally(cases))
        return super().test_scores(root, steps)

    @staticmethod
    def witness():
        return make_request(
            column_of([0]),
            [13],
            criterion="least_squares",
            max_depth=1,
            test={"x": [[0], [0], [5], [3]], "y": [6, 13, 0, 16], "weights": None},
        )


class SeRuleUnderTheRoot(Misread):
    """Applies `se_rule` to the variance, so that the bar moves by its square root."""

    clauses = ("validate.select",)

    def misread(self, settings):
        return {"se_rule": math.sqrt(settings["se_rule"])}

    @staticmethod
    def witness():
        return make_request(
            column_of([4, 2, 1, 4, 2, 4]),
            [1, 2, 4, 5, 5, 19],
            criterion="least_squares",
            se_rule=0.5,
            test={"x": [[2], [0], [4], [5]], "y": [15, 4, 18, 17], "weights": None},
        )


class TinyValuesTakenAsZero(Oracle):
    """Reads predictors within 1e-35 of zero as zero, as a sparse store would."""

    clauses = ("numeric.resolution",)

    def read_row(self, row):
        return [0 if value and abs(value) < 1e-35 else value for value in row]

    @staticmethod
    def witness():
        return make_request(column_of([1e-40, 3e-40]), [0, 1])
