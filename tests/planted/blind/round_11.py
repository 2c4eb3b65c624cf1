"""The eleventh round of faults written without sight of the judges.

Each `witness` is a request on which the fault breaks the specification.
"""

import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise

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
from tests.planted.blind.groups import FOLDS, HELD_OUT, PRUNING, UNSEEN, WITHOUT_TREE
from tests.planted.requests import column_of, make_request


class MissingAlwaysCountedOnRight(Oracle):
    """With a learned side, counts missing cases in the right child's size wherever they go."""

    clauses = ("split.min-leaf", "stop.size", *SEARCH)
    conventions = declare(missing="learned_side")

    def learned_side_splits(self, node, predictor, groups, absent):
        splits = super().learned_side_splits(node, predictor, groups, absent)
        gaps = self.size(Tally([absent]))
        for split in splits:
            if split.missing_side == "left":
                split.sizes = split.sizes[0] - gaps, split.sizes[1] + gaps
        return splits

    @staticmethod
    def witness():
        return make_request(
            column_of([1, 7, 7, 3, None]),
            [0, 12, 13, 19, 0],
            min_leaf=2,
            max_depth=1,
            criterion="least_squares",
        )


class QueriesStayOnlyWithoutSurrogates(Oracle):
    """Declares that unrouted cases stay, but moves a query on once it has run out of surrogates."""

    clauses = ("missing.route", *UNSEEN)
    conventions = declare(unrouted="stay")

    def reach(self, root, query, step):
        node = super().reach(root, query, step)
        while not self.is_terminal(node, step) and self.surrogates(node):
            heavier = max(node.children.values(), key=lambda child: child.tally.mass)
            node = super().reach(heavier, query, step)
        return node

    @staticmethod
    def witness():
        return make_request(
            [[0, 0], [1, 1]],
            [0, 4],
            criterion="least_squares",
            max_surrogates=1,
            queries=[[None, None]],
        )


class EntropyRiskInNats(Oracle):
    """Prunes on impurity, and converts a node's entropy to bits but not its risk or α."""

    clauses = (*PRUNING, "criterion.entropy", *HELD_OUT)
    conventions = declare(pruning_risk="impurity")

    def risk(self, node):
        return super().risk(node) * (math.log(2) if self.criterion == "entropy" else 1)

    @staticmethod
    def witness():
        return make_request(column_of([0, 1]), [0, 1], criterion="entropy")


class DepthLimitAsBestFirstLeafBudget(Oracle):
    """Shows no tree, and turns `max_depth` d into 2^d leaves that it grows best first."""

    clauses = ("stop.depth", "stop.maximal", "split.best", *UNSEEN)
    features = WITHOUT_TREE

    def grow(self, sample):
        if self.settings["max_depth"] is None:
            return super().grow(sample)
        nodes = [self.make_node(sample, sample.cases, 0)]
        offers = self.offers(nodes)
        while offers and math.log2((len(nodes) + 1) // 2) < self.settings["max_depth"]:
            node = max(
                offers, key=lambda leaf: self.importance_share(leaf) * offers[leaf].improvement
            )
            self.divide(node, offers.pop(node))
            nodes += node.children.values()
            offers |= self.offers(node.children.values())
        return nodes

    def offers(self, leaves):
        mixed = [leaf for leaf in leaves if not (self.is_pure(leaf) or self.is_too_small(leaf))]
        return {leaf: split for leaf in mixed if (split := self.best_split(leaf))}

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 4, 3, 1, 0]), [0, 0, 17, 0, 12], max_depth=2, criterion="least_squares"
        )


class LeafAveragesGroupMeans(Oracle):
    """Shows no tree, and averages the means of a leaf's distinct rows without their counts."""

    clauses = UNSEEN
    features = WITHOUT_TREE

    def leaf_value(self, node):
        if self.criterion != "least_squares" or self.request.get("weights"):
            return super().leaf_value(node)
        by_row = {}
        for case in node.cases:
            by_row.setdefault(tuple(case.values), []).append(case)
        return sum(self.mean(self.tally(cases)) for cases in by_row.values()) / len(by_row)

    @staticmethod
    def witness():
        return make_request(column_of([0, 0, 1]), [0, 0, 6], criterion="least_squares", min_split=4)


class NearlyConstantColumnsDropped(Oracle):
    """Never splits on a column whose commonest value fills over 95% of the table."""

    clauses = SEARCH

    def grow(self, sample):
        self.varied = [column for column in self.order if self.varies(sample.cases, column)]
        return super().grow(sample)

    def varies(self, cases, column):
        counts = Counter(case.values[column] for case in cases)
        counts.pop(None, None)
        return max(counts.values(), default=0) <= 0.95 * len(cases)

    def predictors_to_try(self, node):
        return self.varied

    @staticmethod
    def witness():
        return make_request(column_of([0] * 24 + [1]), [0] * 24 + [1])


class CutsOnlyWhereResidualChangesSign(FewerCandidates):
    """Under least squares, skips a cut between two values on the same side of the node's mean."""

    clauses = SEARCH

    def shortlist(self, node, predictor, splits):
        if self.criterion != "least_squares" or self.is_categorical(predictor):
            return splits
        groups, _ = self.group(node, predictor)
        mean = self.mean(node.tally)
        above = {value: self.mean(Tally([group])) > mean for value, group in groups.items()}
        changes = {
            self.midpoint(low, high)
            for low, high in pairwise(sorted(above))
            if above[low] != above[high]
        }
        return [split for split in splits if split.threshold in changes] or splits

    @staticmethod
    def witness():
        return make_request(
            column_of([3, 0, 6, 5, 2]), [17, 1, 16, 2, 8], max_depth=1, criterion="least_squares"
        )


class LevelsSortedByGuardedOdds(SortedLevels):
    """For two classes, sorts over three levels by their odds, taking a division by zero as 0."""

    clauses = ("split.subset", *SEARCH)

    def sorts(self, node, groups):
        return self.class_count == 2 and len(groups) > 3

    def sorted_subsets(self, groups):
        if self.class_count != 2:
            return super().sorted_subsets(groups)
        odds = {
            level: share(cells.get(1, 0), cells.get(0, 0))
            for level, (cells, _, _) in groups.items()
        }
        ranked = sorted(sorted(odds), key=odds.get)
        return [ranked[:cut] for cut in range(1, len(ranked))]

    @staticmethod
    def witness():
        return make_request(
            column_of([2, 0, 3, 1, 2, 1]), [1, 0, 0, 0, 1, 0], categorical=[0], max_depth=1
        )


class SkewedColumnsCutOnLogScale(Oracle):
    """Takes midpoints of logarithms in a positive column that spans over three powers of ten."""

    clauses = ("split.midpoint", "predict.route")

    def load(self, request):
        super().load(request)
        self.skewed = {column for column in self.continuous_columns() if self.is_skewed(column)}

    def is_skewed(self, column):
        values = {case.values[column] for case in self.training} - {None}
        return bool(values) and 0 < 1000 * min(values) < max(values)

    def threshold_candidates(self, node, predictor, values):
        cuts = super().threshold_candidates(node, predictor, values)
        for (split, moves), (low, high) in zip(cuts, pairwise(values), strict=True):
            if predictor in self.skewed:
                middle = math.sqrt(low) * math.sqrt(high)
                split.threshold = middle if low <= middle < high else low
            yield split, moves

    @staticmethod
    def witness():
        return make_request(column_of([1, 10000]), [0, 1], queries=[[1000]])


class QueryLevelsCodedAfresh(Oracle):
    """Numbers the levels that occur in the queries from 0, apart from those of the table."""

    clauses = ("missing.route", *UNSEEN)

    def tree_reply(self, root, step):
        queries = [list(query) for query in self.request["queries"]]
        for column in filter(self.is_categorical, self.order):
            levels = sorted({query[column] for query in queries} - {None})
            codes = {level: code for code, level in enumerate(levels)}
            for query in queries:
                query[column] = codes.get(query[column])
        with patched(self, request=self.request | {"queries": queries}):
            return super().tree_reply(root, step)

    @staticmethod
    def witness():
        return make_request(column_of([0, 1]), [0, 1], categorical=[0], queries=[[1]])


class MinLeafFromMinSplit(Misread):
    """Takes a `min_leaf` of 1 for unset, and derives it as a third of `min_split`."""

    clauses = (*SEARCH, "split.min-leaf")

    def misread(self, settings):
        return {"min_leaf": max(1, settings["min_split"] // 3)} if settings["min_leaf"] == 1 else {}

    @staticmethod
    def witness():
        return make_request(column_of(range(6)), [1, 0, 0, 0, 0, 0], min_split=6)


class EntropyLoopEndsAtAbsentClass(Oracle):
    """Once its entropy sum has begun, leaves the loop at the first class that is absent."""

    clauses = ("criterion.entropy", *SCORE, "stop.maximal", "importance.sum")

    def entropy(self, tally):
        label, bits = min(tally.cells), 0.0
        while mass := tally.cells.get(label):
            bits += mass / tally.mass * self.surprise(mass, tally.mass)
            label += 1
        return bits.as_integer_ratio()

    @staticmethod
    def witness():
        return make_request(
            column_of([3, 1, 0, 8, 6, 6, 8]),
            [0, 1, 1, 2, 0, 1, 0],
            criterion="entropy",
            max_depth=1,
        )


class TwoingOfOrderedClasses(Oracle):
    """Forms superclasses only by cutting the list of classes in two, as ordered twoing does."""

    clauses = ("criterion.twoing", *SCORE, "stop.maximal", "importance.sum")

    def twoing(self, whole, left, right):
        gaps = accumulate(
            left.cells.get(label, 0) * right.mass - right.cells.get(label, 0) * left.mass
            for label in sorted(whole.cells)
        )
        distance = 2 * max(map(abs, gaps), default=0)
        return distance**2, 2 * whole.mass**2 * left.mass * right.mass

    @staticmethod
    def witness():
        return make_request(
            column_of([3, 1, 0, 8, 6, 6, 8]), [0, 1, 1, 2, 0, 1, 0], criterion="twoing", max_depth=1
        )


class ResponsesQuantisedInSearch(Oracle):
    """Searches a regression node above 32 rows on its responses rounded to 256 grades."""

    clauses = (*SEARCH, "criterion.least-squares", "criterion.least-absolute-deviation")

    def best_split(self, node):
        if self.class_count or len(node.cases) <= 32:
            return super().best_split(node)
        low, high = min(node.tally.cells), max(node.tally.cells)
        grade = Fraction(high - low, 255)
        graded = [
            replace(case, response=round((case.response - low) / grade)) for case in node.cases
        ]
        with patched(self, response_unit=1):
            split = super().best_split(self.make_node(node.sample, graded, node.depth))
        if split:
            split.improvement = self.own_improvement(node, split)
        return split

    @staticmethod
    def witness():
        return make_request(
            [[0, 0]] * 20 + [[0, 1], [1, 0]] + [[1, 1]] * 20,
            [0] * 20 + [501, 500] + [1000] * 20,
            criterion="least_squares",
            max_depth=1,
        )


class FirstResponseAtMeanIsPure(Oracle):
    """Calls a regression node pure when its first response equals its mean."""

    clauses = ("stop.maximal",)

    def is_pure(self, node):
        if self.class_count:
            return super().is_pure(node)
        return node.cases[0].response == self.mean(node.tally)

    @staticmethod
    def witness():
        return make_request(column_of(range(3)), [1, 0, 2], criterion="least_squares")


class InsignificantSplitsRefused(Oracle):
    """From thirty rows on, refuses a split whose gain fails a chi-squared test at 5%."""

    clauses = ("stop.maximal",)

    def is_worthwhile(self, node, split):
        rows = len(node.cases)
        return rows < 30 or rows * split.improvement >= 3.84 * node.impurity

    @staticmethod
    def witness():
        return make_request(column_of([0] * 15 + [1] * 15), [0] * 9 + [1] * 6 + [0] * 6 + [1] * 9)


class MedianFromPartialSort(Oracle):
    """Selects the upper middle response, and averages it with an unsorted neighbour below."""

    clauses = ("leaf.value", "predict.route", *HELD_OUT)

    def leaf_value(self, node):
        responses = [case.response for case in node.cases]
        if self.criterion == "least_squares" or self.request.get("weights") or len(responses) % 2:
            return super().leaf_value(node)
        half = len(responses) // 2
        ranked = sorted(range(len(responses)), key=responses.__getitem__)
        return Fraction(responses[max(ranked[:half])] + responses[ranked[half]], 2)

    @staticmethod
    def witness():
        return make_request(
            column_of([0] * 4), [9, 0, 10, 20], criterion="least_absolute_deviation"
        )


class DiagonalCostsIgnored(Misread):
    """Takes a right prediction to cost nothing, whatever the matrix says."""

    clauses = ("leaf.class", *PRUNING, *HELD_OUT)

    def misread(self, settings):
        costs = [
            [cost * (actual != predicted) for predicted, cost in enumerate(row)]
            for actual, row in enumerate(settings["costs"] or [])
        ]
        return {"costs": costs or None}

    @staticmethod
    def witness():
        return make_request(column_of([0] * 3), [0, 0, 1], costs=[[2, 3], [4, 0]])


class SurrogatesFittedAsGiniStumps(Oracle):
    """Picks a surrogate's threshold by Gini on the primary's sides, not by agreement."""

    clauses = ("surrogate.best", "surrogate.association", "missing.route", "importance.sum")

    def best_surrogate(self, node, predictor, routed):
        offers = self.surrogate_offers(node, predictor, routed)
        if not offers or self.is_categorical(predictor):
            return self.choose_surrogate(offers) if offers else None
        votes = self.votes(predictor, routed)
        votes.pop(None, None)
        values = sorted(votes)
        lefts, rights = (
            list(accumulate(votes[value][side] for value in values)) for side in (0, 1)
        )
        total = lefts[-1] + rights[-1]
        mixing = [
            share(left * right, (left + right) * total)
            + share((lefts[-1] - left) * (rights[-1] - right), (total - left - right) * total)
            for left, right in zip(lefts[:-1], rights[:-1], strict=True)
        ]
        return offers[mixing.index(min(mixing))]

    @staticmethod
    def witness():
        return make_request(
            [[0, 7], [3, 2], [8, 7], [9, 4], [4, 3]],
            [4, 12, 1, 12, 14],
            max_surrogates=1,
            max_depth=1,
            weights=[1, 2, 2, 5, 1],
            criterion="least_squares",
        )


class SurrogatesNumberedAmongOthers(Oracle):
    """In a continuous table, shows a surrogate's place among the columns other than the primary."""

    clauses = (
        "surrogate.best",
        "surrogate.association",
        "missing.route",
        "importance.sum",
        "subject.protocol",
        *UNSEEN,
    )

    def write_branch(self, node):
        entry = super().write_branch(node)
        if not any(map(self.is_categorical, self.order)):
            for surrogate in entry["surrogates"]:
                surrogate["predictor"] -= surrogate["predictor"] > node.split.predictor
        return entry

    @staticmethod
    def witness():
        return make_request([[0, 0, 0], [1, 0, 1]], [0, 1], max_surrogates=1)


class SplitsChosenOnCompleteRows(Oracle):
    """Picks the predictor on the rows that lack nothing, when those are most of the node."""

    clauses = (*SEARCH, "missing.improvement")

    def best_split(self, node):
        complete = [case for case in node.cases if None not in case.values]
        if not len(node.cases) / 2 < len(complete) < len(node.cases):
            return super().best_split(node)
        pilot = super().best_split(self.make_node(node.sample, complete, node.depth))
        with patched(self, order=[pilot.predictor] if pilot and pilot.improvement else self.order):
            return super().best_split(node)

    @staticmethod
    def witness():
        return make_request(
            [[0, 9], [8, 3], [None, 2], [None, 3], [1, 7]],
            [13, 17, 8, 17, 14],
            max_depth=1,
            criterion="least_squares",
        )


class ImportanceAveragedOverSplits(Oracle):
    """Reports each predictor's mean credit, not the sum of its credits."""

    clauses = ("importance.sum",)

    def importance(self, inner_nodes):
        uses = Counter(predictor for node in inner_nodes for predictor, _ in self.credits(node))
        totals = super().importance(inner_nodes)
        return self.scale_importance(
            [share(total, uses[column]) for column, total in enumerate(totals)]
        )

    @staticmethod
    def witness():
        return make_request(
            [[1, 1], [2, 1], [2, 0], [1, 0]], [13, 17, 3, 5], criterion="least_squares"
        )


class NestedTiesSubtractedTwice(Oracle):
    """When a link goes together with one above it, takes its leaves off the step's count twice."""

    clauses = ("prune.sequence",)

    def prune(self, nodes):
        steps = super().prune(nodes)
        for index, step in enumerate(steps[1:], start=1):
            inner = self.inner_nodes(nodes[0], index - 1)
            lost = sum(
                len(self.inner_nodes(node, index - 1)) for node in inner if node.pruned_at == index
            )
            step.leaves = max(1, len(inner) + 1 - lost)
        return steps

    @staticmethod
    def witness():
        return make_request(column_of(range(5)), [0, 1, 0, 1, 50], criterion="least_squares")


class AlphaClippedToOne(Misread):
    """Clips the setting α to the unit interval, although a risk can be larger."""

    clauses = ("prune.subtree",)

    def misread(self, settings):
        return {"alpha": settings["alpha"] and min(settings["alpha"], 1.0)}

    @staticmethod
    def witness():
        return make_request(column_of([0, 1]), [0, 4], criterion="least_squares", alpha=5)


class FoldsUseOnlyChosenPredictors(Oracle):
    """Lets the folds' trees split only on the predictors that the full tree splits on."""

    clauses = FOLDS

    def sequence_reply(self, root, steps):
        self.chosen = {node.split.predictor for node in self.inner_nodes(root, -1)}
        return super().sequence_reply(root, steps)

    def load(self, request):
        super().load(request)
        self.chosen = set(self.order)

    def predictors_to_try(self, node):
        return [column for column in self.order if column in self.chosen]

    @staticmethod
    def witness():
        return make_request(
            [[1, 7], [7, 3], [0, 6], [0, 4], [3, 1], [0, 8]],
            [0, 12, 6, 13, 0, 16],
            max_depth=1,
            folds=[0, 1, 0, 1, 0, 1],
            criterion="least_squares",
        )


class SelectionEndsAtFirstStepOverBar(Oracle):
    """Walks from the minimum towards the root, and stops at the first step above the bar."""

    clauses = ("validate.select",)

    def select(self, scores):
        step = self.lowest(scores)[-1]
        risk, error = scores[step]
        allowed = self.within(scores, risk + self.settings["se_rule"] * error)
        while step + 1 in allowed:
            step += 1
        return step

    @staticmethod
    def witness():
        return make_request(
            column_of([5, 0, 8, 4, 7, 7]),
            [15, 15, 11, 5, 13, 1],
            se_rule=1,
            test={"x": [[8], [9], [6], [3]], "y": [12, 17, 19, 14], "weights": None},
            criterion="least_squares",
        )


class FoldStepAdvancesByOne(Oracle):
    """Before the last step, prunes a fold's tree by at most one of its own steps at a time."""

    clauses = FOLDS

    def fold_steps(self, steps, own_steps, scale):
        *wanted, last = super().fold_steps(steps, own_steps, scale)
        return [*accumulate(wanted, lambda reached, step: min(step, reached + 1)), last]

    @staticmethod
    def witness():
        return make_request(
            column_of([1, 4, 5, 8, 6, 3, 9, 7]),
            [16, 12, 18, 1, 15, 7, 12, 13],
            folds=[0, 1, 2, 0, 1, 2, 0, 1],
            criterion="least_squares",
        )


class WholeMidpointsOverflow(FewerCandidates):
    """Adds two neighbours that fit 32-bit integers as such, and loses the cut on overflow."""

    clauses = ("numeric.resolution", *SEARCH)

    def shortlist(self, node, predictor, splits):
        values = {case.values[predictor] for case in node.cases} - {None}
        if self.is_categorical(predictor) or any(
            value % 1 or abs(value) >= 2**31 for value in values
        ):
            return splits
        return [split for split in splits if abs(split.threshold) < 2**30]

    @staticmethod
    def witness():
        return make_request(column_of([1_700_000_000, 1_700_000_010]), [0, 1])


class VotesTiedWithinAbsoluteTolerance(Oracle):
    """In a plain vote, takes the first class whose weight is within 1e-8 of the largest."""

    clauses = ("numeric.scale", "leaf.class")

    def leaf_class(self, node):
        if self.costs or self.settings["priors"]:
            return super().leaf_class(node)
        votes = [total / self.weight_unit for total in self.class_totals(node.cases)]
        bar = max(votes) - 1e-8
        return next(label for label, vote in enumerate(votes) if vote and vote >= bar)

    @staticmethod
    def witness():
        return make_request(column_of([0] * 3), [0, 1, 1], weights=[1e-9] * 3)


class LeafValuesCachedByResponses(Oracle):
    """Keeps node values from fit to fit under the criterion and responses, without the weights."""

    clauses = ("leaf.value", "split.deterministic", "predict.route", "numeric.scale", *HELD_OUT)

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.known_values = {}

    def leaf_value(self, node):
        responses = tuple(case.response / self.response_unit for case in node.cases)
        value = super().leaf_value(node) / self.response_unit
        return self.known_values.setdefault((self.criterion, responses), value) * self.response_unit

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 0, 1, 1]), [0, 4, 0, 4], criterion="least_squares", weights=[3, 1, 1, 3]
        )
