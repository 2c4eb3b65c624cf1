"""The fourteenth round of faults written without sight of the judges.

Each `witness` is a request on which the fault breaks the specification.
"""

import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from statistics import median_low

from tests.oracle import Oracle
from tests.oracle.records import share
from tests.planted.base import SCORE, SEARCH, FewerCandidates, Misread, SortedLevels, declare
from tests.planted.blind.groups import (
    FOLDS,
    HELD_OUT,
    PRUNING,
    SURROGATE_USE,
    TOTALS,
    UNSEEN,
    WITHOUT_TREE,
)
from tests.planted.requests import column_of, make_request


class LearnedSideStillPenalised(Oracle):
    """Declares a learned side, which scores all cases, yet scales by the share present too."""

    clauses = ("missing.improvement", *SCORE, "importance.sum")
    conventions = declare(missing="learned_side")

    def learned_side_splits(self, node, predictor, groups, absent):
        splits = super().learned_side_splits(node, predictor, groups, absent)
        present = share(node.tally.mass - sum(absent[0].values()), node.tally.mass)
        for split in splits:
            split.improvement *= present
        return splits

    @staticmethod
    def witness():
        return make_request(column_of([0, 1, None]), [0, 1, 1])


class SurrogateMinimumByWeight(Oracle):
    """Declares two cases each way for a surrogate, but asks for a weight of two."""

    clauses = SURROGATE_USE
    conventions = declare(surrogate_min_cases=2)

    def votes(self, predictor, routed):
        votes = super().votes(predictor, routed)
        for case, _ in routed:
            votes[case.values[predictor]][2] += case.weight - 1
        return votes

    def is_large_surrogate(self, left_rows, right_rows):
        return min(left_rows, right_rows) >= 2 * self.weight_unit

    @staticmethod
    def witness():
        return make_request(
            [[row, row] for row in range(4)], [0, 0, 1, 1], weights=[0.5] * 4, max_surrogates=1
        )


class StayedLossByRows(Oracle):
    """Gives each case that stops at an inner node the mass 1/n in R(T), whatever its own."""

    clauses = (*PRUNING, *HELD_OUT)
    conventions = declare(unrouted="stay")

    def stayed_risk(self, node):
        losses = (self.training_loss(node, case) for case in node.stayed if case.mass)
        return math.fsum(losses) / len(node.sample.cases)

    @staticmethod
    def witness():
        return make_request(
            [[None], [7], [3], [None]],
            [0, 12, 13, 19],
            max_depth=1,
            criterion="least_squares",
            weights=[1, 1.25, 0.5, 2],
        )


class HeldOutLossFollowsImpurity(Oracle):
    """Declares pruning on impurity, and scores a Gini tree's held-out cases by Brier, not cost."""

    clauses = HELD_OUT
    conventions = declare(pruning_risk="impurity")

    def held_out_loss(self, node, case):
        if self.criterion == "gini":
            return self.brier_score(node, case)
        return super().held_out_loss(node, case)

    @staticmethod
    def witness():
        return make_request(
            [[6], [0], [4], [3], [1]],
            [0, 1, 1, 0, 0],
            max_depth=1,
            test={"x": [[1], [7], [7], [3]], "y": [0, 1, 0, 1], "weights": None},
        )


class MinusTwoMarksLeaf(Oracle):
    """Shows no tree, and marks leaves by a threshold of −2, so queries stop at a real cut there."""

    clauses = (*UNSEEN, *SEARCH)
    features = WITHOUT_TREE

    def query_direction(self, node, values):
        return "stay" if node.split.threshold == -2 else super().query_direction(node, values)

    @staticmethod
    def witness():
        return make_request(column_of([-3, -1]), [0, 1])


class UnroutedQueriesAveraged(Oracle):
    """Sends a regression query that no split routes down both sides, and averages the leaves."""

    clauses = ("missing.route", "predict.route", "leaf.value")

    def tree_reply(self, root, step):
        reply = super().tree_reply(root, step)
        if not self.class_count:
            queries = self.request["queries"]
            reply["predictions"] = [self.blend(root, query, step) for query in queries]
        return reply

    def blend(self, root, values, step):
        terms, waiting = [], [(root, 1.0)]
        while waiting:
            node, part = waiting.pop()
            if self.is_terminal(node, step):
                terms.append(part * self.prediction(node))
            elif self.is_routed(node, values):
                waiting.append((node.children[self.direction(node, values)], part))
            else:
                waiting += [
                    (child, part * share(child.tally.mass, node.tally.mass))
                    for child in node.children.values()
                ]
        return math.fsum(terms)

    def is_routed(self, node, values):
        return values[node.split.predictor] is not None or any(
            self.side(split, values) for split in self.surrogates(node)
        )

    @staticmethod
    def witness():
        return make_request(column_of([0, 1]), [0, 4], criterion="least_squares", queries=[[None]])


class LevelsOfOneMajorityPooled(FewerCandidates):
    """With three classes or more and over five levels, pools those of one likeliest class."""

    clauses = ("split.subset", *SEARCH)

    def shortlist(self, node, predictor, splits):
        if self.class_count < 3 or not self.is_categorical(predictor):
            return splits
        groups, _ = self.group(node, predictor)
        pools = {
            level: max(sorted(cells), key=cells.get) for level, (cells, _, _) in groups.items()
        }
        if len(pools) <= 5 or len(set(pools.values())) == 1:
            return splits
        return [
            split
            for split in splits
            if set(map(pools.get, split.left_levels)).isdisjoint(map(pools.get, split.right_levels))
        ]

    @staticmethod
    def witness():
        return make_request(
            [[1], [5], [3], [2], [1], [1], [0], [3], [4], [0]],
            [0, 1, 2, 0, 0, 2, 0, 0, 1, 1],
            max_depth=1,
            categorical=[0],
            weights=[0.5, 0.5, 0.5, 3, 2, 0.5, 3, 1.25, 1.25, 3],
        )


class HeuristicByDeclaredLevels(SortedLevels):
    """Sorts the levels, exact or not, when over sixteen are declared, however few the node has."""

    clauses = ("split.subset", *SEARCH)

    def sorts(self, node, groups):
        return self.declared_levels > 16

    def candidates(self, node, predictor, groups):
        self.declared_levels = len(self.predictors[predictor].get("levels") or ())
        return super().candidates(node, predictor, groups)

    def prove_shortcut(self, node, scored, admissible):
        if self.declared_levels <= 16:
            Oracle.prove_shortcut(self, node, scored, admissible)

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 0, 1, 1, 19, 19]),
            [0, 2, 1, 1, 0, 2],
            categorical=[0],
            weights=[2, 1, 2, 2, 1, 2],
            max_depth=1,
        )


class ColumnsRenumberedPastConstants(Oracle):
    """Drops constant columns before it grows, and numbers the tree's predictors without them."""

    clauses = (
        *("split.binary", "split.midpoint", "split.subset", "split.min-leaf", "subject.protocol"),
        *("predict.route", *TOTALS, *SURROGATE_USE),
    )

    def load(self, request):
        super().load(request)
        columns = enumerate(zip(*request["x"], strict=True))
        varying = [column for column, values in columns if len(set(values)) > 1]
        self.numbers = {column: number for number, column in enumerate(varying)}

    def write_split(self, split):
        return super().write_split(split) | {"predictor": self.numbers[split.predictor]}

    @staticmethod
    def witness():
        return make_request([[5, 0], [5, 1]], [0, 1])


class BestPredictorCachedByTotals(Oracle):
    """Remembers the best predictor under a node's class totals, and reuses it for equal totals."""

    clauses = ("split.best", *FOLDS)

    def grow(self, sample):
        self.remembered = {}
        return super().grow(sample)

    def best_split(self, node):
        if not self.class_count:
            return super().best_split(node)
        key = frozenset(node.tally.cells.items())
        if key in self.remembered and (
            splits := self.admissible_splits(node, self.remembered[key])
        ):
            return self.choose(node, splits)
        if split := super().best_split(node):
            self.remembered[key] = split.predictor
        return split

    @staticmethod
    def witness():
        return make_request(
            [
                [3, 1],
                [4, 1],
                [2, 0],
                [1, 4],
                [1, 4],
                [3, 4],
                [3, 2],
                [2, 3],
                [2, 1],
                [4, 0],
                [0, 4],
            ],
            [0, 1, 1, 0, 0, 1, 1, 1, 0, 1, 1],
        )


class ImpurityReportedWithoutPriors(Oracle):
    """Grows with the priors, but reports each node's impurity from its plain class weights."""

    clauses = (
        "probability.node",
        "criterion.improvement",
        "criterion.gini",
        "criterion.entropy",
        "criterion.twoing",
        "criterion.class-probability",
    )

    def write_node(self, node):
        plain = self.tally([replace(case, growth=case.weight) for case in node.cases])
        return super().write_node(node) | {"impurity": share(*self.impurity(plain))}

    @staticmethod
    def witness():
        return make_request(column_of([0, 1]), [0, 1], priors=[0.25, 0.75])


class DeviationOmitsMedianTerm(Oracle):
    """With weights, scans on the sum above the median less that below, as if the two balanced."""

    clauses = ("criterion.least-absolute-deviation", *SCORE, "stop.maximal", "importance.sum")

    def decrease(self, whole, before, left, right):
        if self.criterion != "least_absolute_deviation" or not self.request.get("weights"):
            return super().decrease(whole, before, left, right)
        gain = self.spread(whole) - self.spread(left) - self.spread(right)
        return gain, whole.mass * self.response_unit

    def spread(self, tally):
        low, high = self.median_interval(tally)
        middle = Fraction(low + high, 2)
        return sum(
            mass * response * ((response > middle) - (response < middle))
            for response, mass in tally.cells.items()
        )

    @staticmethod
    def witness():
        return make_request(
            [[10], [4], [7], [8]],
            [12, 18, 1, 15],
            criterion="least_absolute_deviation",
            max_depth=1,
            weights=[2, 1.25, 3, 1.25],
        )


class ClassTotalsWithPseudoCount(Oracle):
    """Guards the division of a prior by N_j by adding one to every class's total."""

    clauses = (*TOTALS, *PRUNING, *HELD_OUT, *SURROGATE_USE, "numeric.scale")

    def class_factors(self, cases, priors):
        first = cases[0]
        padding = [
            replace(first, response=label, weight=self.weight_unit)
            for label in range(self.class_count)
        ]
        return super().class_factors([*cases, *padding], priors)

    @staticmethod
    def witness():
        return make_request(column_of([0, 0, 0, 0]), [0, 1, 1, 1], priors=[0.5625, 0.4375])


class AlphaDisplacesDepthLimit(Misread):
    """Grows without `max_depth` when α is set, leaving the size of the tree to pruning."""

    clauses = ("stop.depth", *PRUNING, *HELD_OUT)

    def misread(self, settings):
        return {} if settings["alpha"] is None else {"max_depth": None}

    @staticmethod
    def witness():
        return make_request(
            column_of(range(3)), [0, 4, 20], criterion="least_squares", max_depth=1, alpha=0.5
        )


class NoCompleteRowStops(Oracle):
    """Below the root, stops at a node in which every row lacks some predictor."""

    clauses = ("stop.maximal", "stop.size")

    def must_stop(self, node):
        incomplete = node.depth and all(None in case.values for case in node.cases)
        return incomplete or super().must_stop(node)

    @staticmethod
    def witness():
        return make_request([[row, None] for row in range(4)], [0, 0, 1, 0])


class PrunedLabelByVoteOfLeaves(Oracle):
    """Labels an inner node by a vote of the grown leaves below it, each with its whole mass."""

    clauses = ("leaf.class", "predict.route", "prune.subtree", *HELD_OUT)

    def grow(self, sample):
        nodes = super().grow(sample)
        votes = {}
        for node in reversed(nodes if self.class_count else []):
            if node.split:
                votes[node] = sum(map(votes.pop, node.children.values()), Counter())
                node.outcome = max(sorted(votes[node]), key=votes[node].get, default=None)
            else:
                votes[node] = Counter({self.outcome(node): node.tally.mass})
        return nodes

    @staticmethod
    def witness():
        return make_request(
            [[1], [0], [0], [0], [0], [1]],
            [0, 1, 1, 0, 0, 0],
            alpha=0.5,
            weights=[2, 1.25, 3, 0.5, 2, 1.25],
        )


class MedianOfMedians(Oracle):
    """Above 25 unweighted rows, predicts the median of the medians of groups of five."""

    clauses = ("leaf.value", "predict.route", *HELD_OUT)

    def leaf_value(self, node):
        if (
            self.criterion == "least_squares"
            or len(node.cases) <= 25
            or self.request.get("weights")
        ):
            return super().leaf_value(node)
        responses = [case.response for case in node.cases]
        groups = (responses[start : start + 5] for start in range(0, len(responses), 5))
        return Fraction(median_low(map(median_low, groups)))

    @staticmethod
    def witness():
        return make_request(
            column_of([0] * 35),
            [0, 0, 0, 9, 9] * 4 + [9] * 15,
            criterion="least_absolute_deviation",
        )


class QueriesLabelledFromProbabilities(Oracle):
    """Shows the right labels in its tree, but gives a query the class of largest proportion."""

    clauses = ("predict.route", "leaf.class")

    def tree_reply(self, root, step):
        reply = super().tree_reply(root, step)
        if self.class_count:
            reached = [self.reach(root, query, step) for query in self.request["queries"]]
            labels = {node: self.likeliest(node) for node in set(reached)}
            reply["predictions"] = [labels[node] for node in reached]
        return reply

    def likeliest(self, node):
        totals = self.class_totals(node.cases)
        label = self.prediction(node)
        return label if totals[label] == max(totals) else totals.index(max(totals))

    @staticmethod
    def witness():
        return make_request(column_of([0, 0, 0]), [0, 0, 1], costs=[[0, 1], [5, 0]])


class ReversalCarriedToLaterSurrogates(Oracle):
    """Does not clear its flag after a reversed surrogate, so the later ones are reversed too."""

    clauses = SURROGATE_USE

    def find_surrogates(self, node):
        surrogates = super().find_surrogates(node)
        flag = False
        for split in surrogates:
            if split.threshold is not None:
                split.reversed = flag = flag or split.reversed
        return surrogates

    @staticmethod
    def witness():
        return make_request(
            [[6, 2, 11], [11, 7, 1], [8, 5, 0], [4, 9, 6]],
            [5, 5, 16, 7],
            max_surrogates=2,
            max_depth=1,
            criterion="least_squares",
            weights=[1.25, 0.5, 3, 1],
        )


class FilledValuesPersist(Oracle):
    """Routes a case by filling its gap with its side's median, which later nodes take as real."""

    clauses = (
        *("missing.improvement", "split.midpoint", "split.min-leaf", "split.binary", "stop.size"),
        *(*TOTALS, *SURROGATE_USE, *FOLDS),
    )

    def partition(self, node):
        parts = super().partition(node)
        if node.split.threshold is not None:
            for side in ("left", "right"):
                parts[side] = self.filled(parts[side], node.split.predictor)
        return parts

    def filled(self, cases, column):
        fill = median_low(case.values[column] for case in cases if case.values[column] is not None)
        return [
            replace(case, values=[*case.values[:column], fill, *case.values[column + 1 :]])
            if case.values[column] is None
            else case
            for case in cases
        ]

    @staticmethod
    def witness():
        return make_request(
            [[None, 0], [6, 6], [8, 7], [8, 3], [7, 0]],
            [13, 17, 3, 5, 9],
            max_surrogates=1,
            max_depth=2,
            criterion="least_squares",
        )


class PredictorOffersSeveralSurrogates(Oracle):
    """Lists each cut that beats a predictor's best so far, without taking out the one before."""

    clauses = (*SURROGATE_USE, "subject.protocol")

    def find_surrogates(self, node):
        routed = self.routed_by_primary(node)
        kept = []
        for predictor in self.surrogate_predictors(node):
            best = 0.0
            for offer in self.surrogate_offers(node, predictor, routed):
                if offer.association > best and self.is_useful(offer):
                    kept.append(offer)
                    best = offer.association
        return self.rank_surrogates(kept)[: self.settings["max_surrogates"]]

    @staticmethod
    def witness():
        return make_request(
            [[7, 2], [8, 5], [4, 9], [8, 3], [9, 0], [1, 10]],
            [5, 14, 17, 2, 13, 4],
            max_surrogates=2,
            max_depth=1,
            criterion="least_squares",
        )


class ImportanceShareOfParent(Oracle):
    """Weights a node's credit by its share of its parent, which is p(t) only near the root."""

    clauses = ("importance.sum",)

    def importance(self, inner_nodes):
        self.parents = {child: node for node in inner_nodes for child in node.children.values()}
        return super().importance(inner_nodes)

    def importance_share(self, node):
        return share(node.tally.mass, self.parents.get(node, node).tally.mass)

    @staticmethod
    def witness():
        return make_request(
            [[7, 7], [1, 9], [6, 9], [1, 3], [7, 9]],
            [18, 17, 16, 15, 19],
            criterion="least_squares",
        )


class ImportanceOfCutNodes(Oracle):
    """Credits the old split of a node that α made terminal, though none of those below it."""

    clauses = ("importance.sum",)

    def inner_nodes(self, root, step):
        return [node for node in self.subtree(root, step) if node.split]

    @staticmethod
    def witness():
        return make_request(
            [[2, 6], [11, 0], [9, 6], [2, 0]], [6, 17, 17, 7], alpha=2.3, criterion="least_squares"
        )


class LinksInUnitsOfTheirNode(Oracle):
    """Measures a link by the risk saved per unit of its own node's mass, not of the table's."""

    clauses = (*PRUNING, *HELD_OUT)

    def link_strength(self, node, risk, branch_risk, leaves):
        strength = super().link_strength(node, risk, branch_risk, leaves)
        return share(strength, share(node.tally.mass, node.sample.mass))

    @staticmethod
    def witness():
        return make_request(column_of(range(3)), [0, 4, 20], criterion="least_squares")


class LikeLabelledTwigsCutForFree(Oracle):
    """Prunes twin leaves of one label for free, even in a class probability tree."""

    clauses = (*PRUNING, "criterion.class-probability", *HELD_OUT)

    def link_strength(self, node, risk, branch_risk, leaves):
        labels = {self.outcome(child) for child in node.children.values()}
        if self.class_count and leaves == 2 and len(labels) == 1:
            return 0.0
        return super().link_strength(node, risk, branch_risk, leaves)

    @staticmethod
    def witness():
        return make_request(column_of([0, 0, 0, 1]), [0, 0, 1, 0], criterion="class_probability")


class FoldAlphaRelativeToOwnRoot(Oracle):
    """Hands α to each fold as a share of the root's risk, which differs from fold to fold."""

    clauses = FOLDS

    def fold_steps(self, steps, own_steps, scale):
        ratio = share(own_steps[-1].risk, steps[-1].risk)
        return super().fold_steps(steps, own_steps, scale * ratio)

    @staticmethod
    def witness():
        return make_request(
            [[3], [4], [6], [8], [1], [11]],
            [9, 3, 10, 16, 13, 16],
            criterion="least_squares",
            folds=[0, 1, 0, 1, 0, 1],
        )


class TestWeightsDefaultToTraining(Oracle):
    """Gives a test set without weights those of the training rows, by position and recycled."""

    clauses = ("validate.test-set", "validate.select")

    def read_weights(self, part):
        given = self.request.get("weights")
        if part.get("weights") or not given:
            return super().read_weights(part)
        return [given[row % len(given)] for row in range(len(part["y"]))]

    @staticmethod
    def witness():
        return make_request(
            [[3], [1], [0], [10]],
            [17, 0, 12, 6],
            max_depth=1,
            criterion="least_squares",
            weights=[1, 1.25, 0.5, 2],
            test={"x": [[7], [6], [1], [6]], "y": [13, 19, 0, 14], "weights": None},
        )


class SquaredSumsOverflow(Oracle):
    """Sums whole, unweighted responses as 64-bit integers, whose squares wrap round."""

    clauses = ("numeric.offset", "numeric.scale", "criterion.least-squares", *SCORE, "stop.maximal")

    def decrease(self, whole, before, left, right):
        plain = self.response_unit == 1 and not self.request.get("weights")
        if self.criterion != "least_squares" or not plain or not (left.count and right.count):
            return super().decrease(whole, before, left, right)
        gain = self.explained(left) + self.explained(right) - self.explained(whole)
        return (gain / whole.count).as_integer_ratio()

    def explained(self, tally):
        return Fraction((tally.first**2 + 2**63) % 2**64 - 2**63, tally.count)

    @staticmethod
    def witness():
        return make_request(
            column_of(range(8)), [1e9] * 2 + [1e9 + 1] * 6, criterion="least_squares", max_depth=1
        )


class SurrogateMarginInAbsoluteWeight(Oracle):
    """Without priors, wants a surrogate to beat the majority rule by a weight of 1e-6."""

    clauses = ("numeric.scale", *SURROGATE_USE)

    def association(self, agreeing, left, right):
        margin = agreeing - max(left, right)
        if self.settings["priors"] is None and margin * 10**6 < self.weight_unit:
            return 0.0
        return super().association(agreeing, left, right)

    @staticmethod
    def witness():
        return make_request([[0, 0], [1, 1]], [0, 1], weights=[1e-9] * 2, max_surrogates=1)


class LastFoldTreePredicts(Oracle):
    """Shows the full tree, but answers queries with the tree that it grew last, a fold's."""

    clauses = (*UNSEEN, "validate.folds")

    def prune(self, nodes):
        steps = super().prune(nodes)
        self.latest = nodes[0], steps
        return steps

    def reply(self):
        reply = super().reply()
        if "sequence" in reply and self.settings["folds"] is not None:
            root, steps = self.latest
            alpha = self.settings["alpha"]
            stale = self.tree_reply(root, -1 if alpha is None else self.step_at(steps, alpha))
            reply |= {key: stale[key] for key in ("predictions", "probabilities") if key in stale}
        return reply

    @staticmethod
    def witness():
        return make_request(
            [[1], [7], [7], [3]], [3, 15, 0, 12], criterion="least_squares", folds=[0, 1, 0, 1]
        )
