"""The twelfth round of faults written without sight of the judges.

Each `witness` is a request on which the fault breaks the specification.
"""

import math
from collections import Counter
from dataclasses import replace
from itertools import accumulate, combinations

from tests.oracle import Oracle
from tests.oracle.records import Tally, share
from tests.oracle.table import to_float32
from tests.planted.base import (
    SEARCH,
    FewerCandidates,
    Misdeclared,
    Ranked,
    SortedLevels,
    declare,
    patched,
)
from tests.planted.blind.groups import FOLDS, HELD_OUT, PRUNING, TOTALS, UNSEEN, WITHOUT_TREE
from tests.planted.requests import column_of, make_request

STAND_INS = ("surrogate.best", "surrogate.association", "missing.route", "importance.sum")


class WholeMassesRefitted(Misdeclared):
    """Declares that a fold keeps the whole set's masses, but works them out afresh."""

    clauses = FOLDS
    conventions = declare(fold_masses="whole")
    practice = declare(fold_masses="refit")

    @staticmethod
    def witness():
        return make_request(
            column_of([0] * 7),
            [0, 0, 0, 1, 0, 1, 1],
            priors=[0.375, 0.625],
            costs=[[0, 2], [1, 0]],
            folds=[0, 0, 0, 0, 1, 1, 1],
        )


class MissingLevelJoinsTheRest(Oracle):
    """Encodes a query's levels as indicators, so that a missing one never reaches a surrogate."""

    clauses = ("missing.route", *UNSEEN, *HELD_OUT)
    conventions = declare(categorical_splits="one_vs_rest")

    def query_direction(self, node, values):
        if node.split.left_levels is not None and values[node.split.predictor] is None:
            return "right"
        return super().query_direction(node, values)

    @staticmethod
    def witness():
        return make_request(
            [[0, 0], [1, 1], [2, 1]],
            [0, 1, 1],
            categorical=[0, 1],
            max_surrogates=1,
            queries=[[None, 0], [0, None], [None, 1], [1, None]],
        )


class EarlyExitStillCountsRows(Oracle):
    """Declares that the size limits count weight, but stops below twice `min_leaf` in rows."""

    clauses = ("stop.maximal", "stop.size")
    conventions = declare(sizes="weight")

    def is_too_small(self, node):
        return len(node.cases) < 2 * self.settings["min_leaf"] or super().is_too_small(node)

    @staticmethod
    def witness():
        return make_request(column_of([0, 1]), [0, 1], weights=[3, 3], min_leaf=2)


class RidgeTermInSplitScore(Ranked):
    """Shows no tree, and adds one to each child's count in the least squares score."""

    clauses = ("split.best", "criterion.least-squares", *UNSEEN)
    features = WITHOUT_TREE

    def merit(self, node, split):
        if self.criterion != "least_squares":
            return split.improvement
        left, right = split.sizes
        return (
            split.improvement * (right / (1 + 1 / left) + left / (1 + 1 / right)) / (left + right)
        )

    @staticmethod
    def witness():
        return make_request(
            column_of([3, 0, 6, 5, 2]), [17, 1, 16, 2, 8], max_depth=1, criterion="least_squares"
        )


class MajorityByPairingOff(Oracle):
    """Shows no tree, and takes a plain vote by pairing rows off, which needs a class above half."""

    clauses = UNSEEN
    features = WITHOUT_TREE

    def leaf_class(self, node):
        if self.costs or self.settings["priors"] or self.request.get("weights"):
            return super().leaf_class(node)
        leader, lead = None, 0
        for case in node.cases:
            if not lead:
                leader = case.response
            lead += 1 if case.response == leader else -1
        return leader

    @staticmethod
    def witness():
        return make_request(column_of([0] * 5), [0, 0, 1, 2, 3])


class WideTablesScreenedAtRoot(Oracle):
    """Of more than fifty predictors, keeps for the whole tree the fifty best at the root."""

    clauses = SEARCH

    def predictors_to_try(self, node):
        if len(self.order) <= 50:
            return self.order
        if not node.depth:
            ranked = sorted(self.order, key=lambda column: -self.best_gain(node, column))
            self.screened = set(ranked[:50])
        return [column for column in self.order if column in self.screened]

    def best_gain(self, node, column):
        return max(
            (split.improvement for split in self.admissible_splits(node, column)), default=-1
        )

    @staticmethod
    def witness():
        return make_request(
            [[0] * 50 + [0], [1] * 50 + [0], [1] * 50 + [1]], [0, 10, 11], criterion="least_squares"
        )


class LevelsSortedByPrincipalComponent(SortedLevels):
    """With three classes or more, sorts over four levels along the main axis of their shares."""

    clauses = ("split.subset", *SEARCH)

    def sorts(self, node, groups):
        return self.class_count > 2 and len(groups) > 4

    def sorted_subsets(self, groups):
        if self.class_count <= 2:
            return super().sorted_subsets(groups)
        whole = Tally(groups.values())
        rows = [self.centred_shares(Tally([groups[level]]), whole) for level in sorted(groups)]
        sizes = [share(Tally([groups[level]]).mass, whole.mass) for level in sorted(groups)]
        axis = max(rows, key=lambda row: math.hypot(*row))
        for _ in range(12):
            pulls = [size * self.dot(row, axis) for size, row in zip(sizes, rows, strict=True)]
            axis = [self.dot(column, pulls) for column in zip(*rows, strict=True)]
            length = math.hypot(*axis)
            axis = [share(part, length) for part in axis]
        places = dict(zip(sorted(groups), (self.dot(row, axis) for row in rows), strict=True))
        ranked = sorted(places, key=places.get)
        return [ranked[:cut] for cut in range(1, len(ranked))]

    def centred_shares(self, level, whole):
        return [
            share(level.cells.get(label, 0), level.mass) - mass / whole.mass
            for label, mass in whole.cells.items()
        ]

    def dot(self, first, second):
        return sum(one * other for one, other in zip(first, second, strict=True))

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 2, 1, 2, 4, 4, 0, 3, 5, 3, 5, 1]),
            [3, 1, 0, 3, 2, 3, 0, 2, 1, 1, 0, 2],
            categorical=[0],
            max_depth=1,
        )


class ColumnsJudgedByFirstHundredRows(Oracle):
    """Drops as constant a column that does not vary in the table's first hundred rows."""

    clauses = (*SEARCH, *STAND_INS)

    def predictor_order(self):
        head = self.request["x"][:100]
        return [
            column for column in super().predictor_order() if len({row[column] for row in head}) > 1
        ]

    @staticmethod
    def witness():
        return make_request(column_of([0] * 100 + [1] * 100), [0] * 100 + [1] * 100)


class MinLeafOnEffectiveSize(FewerCandidates):
    """Holds the children of a threshold to `min_leaf` by their effective size (Σw)²/Σw²."""

    clauses = (*SEARCH, "split.min-leaf")

    def shortlist(self, node, predictor, splits):
        if self.is_categorical(predictor) or not self.request.get("weights"):
            return splits
        present = [case for case in node.cases if case.values[predictor] is not None]
        present.sort(key=lambda case: case.values[predictor])
        weights = [case.weight for case in present]
        low, high = self.are_large(weights), self.are_large(weights[::-1])
        return [split for split in splits if low[split.sizes[0] - 1] and high[split.sizes[1] - 1]]

    def are_large(self, weights):
        """For each run of the first weights, whether its effective size is enough."""
        squares = accumulate(weight**2 for weight in weights)
        return [
            total**2 >= self.settings["min_leaf"] * square
            for total, square in zip(accumulate(weights), squares, strict=True)
        ]

    @staticmethod
    def witness():
        return make_request(column_of(range(4)), [0, 0, 1, 1], weights=[1, 2, 1, 2], min_leaf=2)


class IncompleteQueriesAnsweredLast(Oracle):
    """Sends complete queries down a fast path first, and does not restore the order."""

    clauses = ("missing.route", *UNSEEN)

    def tree_reply(self, root, step):
        queries = sorted(self.request["queries"], key=lambda query: None in query)
        with patched(self, request=self.request | {"queries": queries}):
            return super().tree_reply(root, step)

    @staticmethod
    def witness():
        return make_request([[0, 0], [1, 0]], [0, 1], queries=[[0, None], [1, 0]])


class LevelsSortedByResidualSum(SortedLevels):
    """Under least squares, sorts the levels by the sum of their residuals, not by the mean."""

    clauses = ("split.subset", *SEARCH)

    def sorts(self, node, groups):
        return self.criterion == "least_squares" and len(groups) > 1

    def sorted_subsets(self, groups):
        if self.class_count:
            return super().sorted_subsets(groups)
        mean = self.mean(Tally(groups.values()))
        tallies = {level: Tally([groups[level]]) for level in sorted(groups)}
        ranked = sorted(
            tallies, key=lambda level: tallies[level].first - mean * tallies[level].mass
        )
        return [ranked[:cut] for cut in range(1, len(ranked))]

    @staticmethod
    def witness():
        return make_request(
            column_of([3, 2, 2, 1, 3, 0, 2]),
            [6, 11, 1, 14, 10, 2, 1],
            categorical=[0],
            max_depth=1,
            weights=[5, 3, 3, 1, 1, 3, 5],
            criterion="least_squares",
        )


class TwoingOverFour(Oracle):
    """Reports twoing with the factor p_L p_R / 4, which is half of the Gini that it stands for."""

    clauses = ("criterion.twoing", "criterion.improvement")

    def twoing(self, whole, left, right):
        top, bottom = super().twoing(whole, left, right)
        return top, 2 * bottom

    @staticmethod
    def witness():
        return make_request(column_of([0, 1]), [0, 1], criterion="twoing")


class GiniWeightedByPairCosts(Oracle):
    """With costs, searches on the generalised Gini Σ C(k|j) p(j|t) p(k|t)."""

    clauses = (*SEARCH, "criterion.gini", "criterion.class-probability")

    def best_split(self, node):
        if not self.costs or self.criterion not in ("gini", "class_probability"):
            return super().best_split(node)
        with patched(self, formula=self.costly_gini):
            split = super().best_split(node)
        if split:
            split.improvement = self.own_improvement(node, split)
        return split

    def costly_gini(self, tally):
        total = sum(
            (self.costs[one][other] + self.costs[other][one])
            * tally.cells[one]
            * tally.cells[other]
            for one, other in combinations(tally.cells, 2)
        )
        return total, tally.mass**2 * self.cost_unit

    @staticmethod
    def witness():
        return make_request(
            column_of([3, 1, 0, 8, 6, 6, 8]),
            [0, 1, 1, 2, 0, 1, 0],
            costs=[[0, 1, 5], [1, 0, 1], [5, 1, 0]],
            max_depth=1,
        )


class LargeChildKeepsParentMedian(Oracle):
    """While it scans, measures a child with over nine tenths of the mass from the node's median."""

    clauses = (*SEARCH, "criterion.least-absolute-deviation")

    def best_split(self, node):
        if self.criterion != "least_absolute_deviation":
            return super().best_split(node)
        self.parent = node.tally.mass, self.median_interval(node.tally)[0]
        with patched(self, formula=self.lazy_deviation):
            split = super().best_split(node)
        if split:
            split.improvement = self.own_improvement(node, split)
        return split

    def lazy_deviation(self, tally):
        whole, median = self.parent
        if 10 * tally.mass <= 9 * whole:
            return self.least_absolute_deviation(tally)
        error = sum(mass * abs(response - median) for response, mass in tally.cells.items())
        return error, tally.mass * self.response_unit

    @staticmethod
    def witness():
        return make_request(
            column_of([3, 13, 19, 3, 8, 6, 18, 2, 6, 5, 13]),
            [1, 37, 23, 31, 18, 14, 12, 38, 31, 15, 27],
            criterion="least_absolute_deviation",
            max_depth=1,
            weights=[5, 3, 2, 5, 1, 3, 5, 2, 1, 5, 5],
        )


class ErrorSmallBesideRootStops(Oracle):
    """Stops a regression node whose impurity is under a millionth of the root's."""

    clauses = ("stop.maximal",)

    def must_stop(self, node):
        if not node.depth:
            self.tolerance = 0 if self.class_count else 1e-6 * node.impurity
        return node.impurity < self.tolerance or super().must_stop(node)

    @staticmethod
    def witness():
        return make_request(column_of(range(3)), [0, 1, 5000], criterion="least_squares")


class MinoritySmallerThanLeafStops(Oracle):
    """Stops when the rows outside the commonest class are too few to fill a leaf by themselves."""

    clauses = ("stop.maximal", "stop.size")

    def is_too_small(self, node):
        commonest = max(Counter(case.response for case in node.cases).values())
        hopeless = self.class_count and len(node.cases) - commonest < self.settings["min_leaf"]
        return hopeless or super().is_too_small(node)

    @staticmethod
    def witness():
        return make_request(column_of(range(4)), [1, 0, 0, 0], min_leaf=2)


class LeafSharesCountedInBytes(Oracle):
    """Stores a leaf of over 255 rows by its class shares rounded up to steps of 1/255."""

    clauses = ("leaf.probability",)

    def probabilities(self, node):
        shares = super().probabilities(node)
        if len(node.cases) <= 255:
            return shares
        steps = [math.ceil(255 * part) for part in shares]
        total = sum(steps)
        return [step / total for step in steps]

    @staticmethod
    def witness():
        return make_request(column_of([0] * 300), [0] * 299 + [1], queries=[[0]])


class LabelComparedWithPreviousClass(Oracle):
    """With costs, compares each class with the one before it, not with the cheapest so far."""

    clauses = ("leaf.class", "predict.route", *HELD_OUT)

    def leaf_class(self, node):
        if not self.costs:
            return super().leaf_class(node)
        costs = self.node_costs(node)
        return max(
            (label for label in range(1, len(costs)) if costs[label] < costs[label - 1]), default=0
        )

    @staticmethod
    def witness():
        return make_request(
            column_of([0] * 6), [0, 0, 0, 1, 2, 2], costs=[[0, 2, 2], [1, 0, 1], [1, 1, 0]]
        )


class SurrogateCutAtMatchingShare(Oracle):
    """Above twenty cuts, tries only the two that part a surrogate in the primary's proportions."""

    clauses = STAND_INS

    def surrogate_offers(self, node, predictor, routed):
        offers = super().surrogate_offers(node, predictor, routed)
        if self.is_categorical(predictor) or len(offers) <= 20:
            return offers
        votes = self.votes(predictor, routed)
        votes.pop(None, None)
        *below, total = accumulate(votes[value][0] + votes[value][1] for value in sorted(votes))
        left = sum(vote[0] for vote in votes.values())
        gaps = [[abs(mass - aim) for mass in below] for aim in (left, total - left)]
        return [offers[row.index(min(row))] for row in gaps]

    @staticmethod
    def witness():
        return make_request(
            [[row, row or 30] for row in range(24)], [0] * 12 + [1] * 12, max_surrogates=1
        )


class MinusOneMarksMissing(Oracle):
    """Writes a missing value as −1 inside, and so takes a real −1 for a missing one."""

    clauses = (
        *TOTALS,
        *STAND_INS,
        "missing.improvement",
        "split.midpoint",
        "split.binary",
        "split.min-leaf",
        "predict.route",
    )

    def read_row(self, row):
        return [None if value == -1 else value for value in row]

    @staticmethod
    def witness():
        return make_request(column_of([-1, 1]), [0, 1])


class ReversedSurrogateCutOneValueLow(Oracle):
    """Scores a reversed surrogate rightly, but takes its threshold from the gap before."""

    clauses = STAND_INS

    def best_surrogate(self, node, predictor, routed):
        offers = self.surrogate_offers(node, predictor, routed)
        if not offers:
            return None
        best = self.choose_surrogate(offers)
        if not best.reversed:
            return best
        return replace(best, threshold=offers[max(offers.index(best) - 1, 0)].threshold)

    @staticmethod
    def witness():
        return make_request([[0, 3], [0, 2], [1, 1], [1, 0]], [0, 0, 1, 1], max_surrogates=1)


class ImportanceScaledFromLeast(Oracle):
    """Stretches unequal importances over 0 to 100, so that the least is always zero."""

    clauses = ("importance.sum",)

    def scale_importance(self, totals):
        least = min(totals) if len(set(totals)) > 1 else 0
        return super().scale_importance([total - least for total in totals])

    @staticmethod
    def witness():
        return make_request(
            [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 4, 5], criterion="least_squares"
        )


class AlphaCutsOneOfEqualLinks(Oracle):
    """Lists the right steps, but builds T(α) from only the first link of its last step."""

    clauses = ("prune.subtree",)

    def tree_reply(self, root, step):
        cut = [node for node in self.subtree(root, step) if node.pruned_at == step]
        spared = [
            node
            for top in cut[1:]
            for node in self.subtree(top, step - 1)
            if step > 0 and node.pruned_at >= step
        ]
        records = {node: node.pruned_at for node in spared}
        for node in spared:
            node.pruned_at = math.inf
        reply = super().tree_reply(root, step)
        for node, pruned_at in records.items():
            node.pruned_at = pruned_at
        return reply

    @staticmethod
    def witness():
        return make_request(column_of(range(4)), [0, 1, 10, 11], criterion="least_squares", alpha=1)


class LinksUpdatedTwoLevelsUp(Oracle):
    """After a cut, measures the links of the parent and grandparent again, but none above."""

    clauses = (*PRUNING, *HELD_OUT)

    def prune(self, nodes):
        self.strengths = {}
        return super().prune(nodes)

    def link_strength(self, node, risk, branch_risk, leaves):
        children = list(node.children.values())
        nearby = children + [below for child in children for below in child.children.values()]
        cuts = sum(below.pruned_at < math.inf for below in nearby)
        if node not in self.strengths or self.strengths[node][0] != cuts:
            self.strengths[node] = cuts, super().link_strength(node, risk, branch_risk, leaves)
        return self.strengths[node][1]

    @staticmethod
    def witness():
        return make_request(
            column_of([17, 24, 16, 11, 3, 27]), [19, 15, 4, 18, 17, 3], criterion="least_squares"
        )


class FoldTreesNoDeeperThanFullTree(Oracle):
    """Limits the folds' trees to the depth that the full tree reached."""

    clauses = FOLDS

    def sequence_reply(self, root, steps):
        depth = max(node.depth for node in self.subtree(root, -1))
        with patched(self, settings=self.settings | {"max_depth": max(depth, 1)}):
            return super().sequence_reply(root, steps)

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 19, 8, 9, 6, 18, 14, 5]),
            [17, 11, 15, 13, 3, 6, 18, 12],
            folds=[0, 1, 2, 3, 0, 1, 2, 3],
            criterion="least_squares",
        )


class HeldOutCasesClimbOneLevelPerStep(Oracle):
    """Moves a held-out case up by one node in a step that cuts more than one of its path."""

    clauses = HELD_OUT

    def losses(self, root, case, steps):
        path = self.held_out_path(root, case)
        losses = []
        for step in steps:
            while not self.is_present(path, step):
                path.pop()
                if losses and step < root.pruned_at:
                    break
            losses.append(self.held_out_loss(path[-1], case))
        return losses

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 9, 6, 4, 3]),
            [1, 9, 2, 2, 9],
            test={"x": [[4], [6], [2]], "y": [0, 17, 1], "weights": None},
            criterion="least_squares",
        )


class TestSetCutToTrainingLength(Oracle):
    """Scores no more test cases than there are training rows, for which its buffers were made."""

    clauses = ("validate.test-set", "validate.select")

    def test_sample(self):
        sample = self.weigh(self.test[: len(self.training)], self.settings["priors"])
        return sample if sample.mass else super().test_sample()

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 1]),
            [0, 4],
            criterion="least_squares",
            test={"x": column_of([0, 1, 1]), "y": [0, 4, 9], "weights": None},
        )


class LevelMeansInSinglePrecision(SortedLevels):
    """Under least squares, sorts the levels by their means rounded to float32."""

    clauses = ("numeric.offset", "split.subset", *SEARCH)

    def sorts(self, node, groups):
        return self.criterion == "least_squares" and self.settings["min_leaf"] == 1

    def sorted_subsets(self, groups):
        if self.class_count:
            return super().sorted_subsets(groups)
        means = {
            level: self.mean(Tally([groups[level]])) / self.response_unit
            for level in sorted(groups)
        }
        ranked = sorted(means, key=lambda level: to_float32(float(means[level])))
        return [ranked[:cut] for cut in range(1, len(ranked))]

    @staticmethod
    def witness():
        return make_request(
            column_of(range(3)),
            [1e9, 1e9 + 8, 1e9],
            criterion="least_squares",
            categorical=[0],
            max_depth=1,
        )


class HeldOutSquaresMultipliedOut(Oracle):
    """Takes a held-out squared error as y² − 2yŷ + ŷ², in doubles."""

    clauses = ("numeric.offset", *HELD_OUT)

    def held_out_loss(self, node, case):
        if self.criterion != "least_squares":
            return super().held_out_loss(node, case)
        actual, predicted = case.response / self.response_unit, self.prediction(node)
        return max(0.0, actual * actual - 2 * actual * predicted + predicted * predicted)

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 1]),
            [1e9, 1e9 + 4],
            criterion="least_squares",
            test={"x": column_of([0, 1]), "y": [1e9 + 1, 1e9 + 3], "weights": None},
        )


class SurrogatesCachedBySplit(Oracle):
    """Keeps the surrogates found for a split, from node to node and until the columns change."""

    clauses = (*STAND_INS, "split.deterministic", *HELD_OUT)
    columns = None

    def load(self, request):
        super().load(request)
        if self.columns != self.predictors:
            self.columns, self.known_surrogates = self.predictors, {}

    def find_surrogates(self, node):
        key = str(self.write_split(node.split)), self.settings["max_surrogates"]
        if key not in self.known_surrogates:
            self.known_surrogates[key] = super().find_surrogates(node)
        return self.known_surrogates[key]

    @staticmethod
    def witness():
        return make_request(
            [[0, 0, 0], [0, 1, 1], [1, 0, 0], [1, 1, 0]],
            [0, 1, 10, 11],
            criterion="least_squares",
            max_surrogates=2,
        )
