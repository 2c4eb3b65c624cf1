"""The thirteenth round of faults written without sight of the judges.

Each `witness` is a request on which the fault breaks the specification.
"""

import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise

from tests.oracle import Oracle
from tests.oracle.records import Tally, share
from tests.planted.base import SCORE, SEARCH, Ranked, declare, patched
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


class PresenceSplitEndsAtLargestValue(Oracle):
    """Routes a presence split by the node's largest value, so a higher query counts as missing."""

    clauses = ("missing.route", *UNSEEN, *HELD_OUT)
    conventions = declare(missing="learned_side")

    def load(self, request):
        super().load(request)
        self.largest = {}

    def divide(self, node, split):
        super().divide(node, split)
        if split.threshold is None and not self.is_categorical(split.predictor):
            present = node.children["left"].cases
            self.largest[node] = max(case.values[split.predictor] for case in present)

    def query_direction(self, node, values):
        value = values[node.split.predictor]
        if value is not None and value > self.largest.get(node, math.inf):
            return "right"
        return super().query_direction(node, values)

    @staticmethod
    def witness():
        return make_request(column_of([1, 2, None]), [0, 0, 1], queries=[[3]])


class ImportancePenalisedRegardless(Oracle):
    """Declares unpenalised improvements, but scales surrogates' credits by the share present."""

    clauses = ("importance.sum", "missing.improvement")
    conventions = declare(missing_improvement="unpenalised")

    def surrogate_credit(self, node, surrogate):
        with patched(self, convention=self.convention | {"missing_improvement": "present_share"}):
            return super().surrogate_credit(node, surrogate)

    @staticmethod
    def witness():
        return make_request(
            [[0, 0], [1, 1], [1, None], [0, None], [0, 1]],
            [0, 1, 1, 0, 0],
            max_surrogates=1,
            weights=[2, 2, 1, 1, 1],
        )


class CloseLeavesMerged(Oracle):
    """Shows no tree, and merges twin leaves whose values are within 1% of the response's range."""

    clauses = ("stop.maximal", "split.best", "prune.subtree", *UNSEEN)
    features = WITHOUT_TREE

    def grow(self, sample):
        nodes = super().grow(sample)
        if not self.class_count:
            span = max(nodes[0].tally.cells) - min(nodes[0].tally.cells)
            for node in [node for node in nodes if self.has_close_twins(node, span)]:
                node.split = None
        return self.subtree(nodes[0], -1)

    def has_close_twins(self, node, span):
        twins = [self.outcome(child) for child in node.children.values() if not child.split]
        return len(twins) == 2 and 100 * abs(twins[0] - twins[1]) < span

    @staticmethod
    def witness():
        return make_request(column_of(range(3)), [0, 1, 200], criterion="least_squares")


class FoldsGrownOnTruePriors(Oracle):
    """Declares altered priors, but grows the folds' trees on the true ones."""

    clauses = FOLDS
    conventions = declare(costs_in_growth="altered_priors")

    def fold_sample(self, sample, kept):
        with patched(self, convention=self.convention | {"costs_in_growth": "ignored"}):
            return self.weigh([self.training[case.row] for case in kept], self.settings["priors"])

    @staticmethod
    def witness():
        return make_request(
            [[0], [2], [8], [8], [10], [8], [8], [6]],
            [0, 0, 1, 1, 1, 1, 0, 1],
            costs=[[0, 1], [5, 0]],
            max_depth=1,
            weights=[2, 1.25, 1, 1.25, 3, 0.5, 1, 0.5],
            folds=[0, 1, 0, 1, 0, 1, 0, 1],
        )


class PriorsAppliedTwiceInVote(Oracle):
    """Shows no tree, and multiplies masses that already hold the priors by them again to vote."""

    clauses = ("probability.node", *UNSEEN)
    features = WITHOUT_TREE

    def leaf_class(self, node):
        priors = self.settings["priors"]
        if priors is None or self.costs:
            return super().leaf_class(node)
        votes = [part * prior for part, prior in zip(self.posterior(node), priors, strict=True)]
        return votes.index(max(votes))

    @staticmethod
    def witness():
        return make_request(column_of([0, 1, 1, 1, 0]), [0, 0, 0, 0, 1], priors=[0.75, 0.25])


class SurrogateCreditByAgreement(Oracle):
    """Declares importance by association, but multiplies by the plain share that agrees."""

    clauses = ("importance.sum",)
    conventions = declare(importance="association")

    def surrogate_credit(self, node, surrogate):
        masses = Counter()
        for case, side in self.routed_by_primary(node):
            if own := self.side(surrogate, case.values):
                masses[own == side] += case.growth
        return node.split.improvement * share(masses[True], masses.total())

    @staticmethod
    def witness():
        return make_request(
            [[0, 0], [6, 6], [8, 7], [8, 3]],
            [7, 14, 9, 0],
            max_surrogates=1,
            max_depth=1,
            criterion="least_squares",
        )


class FirstAndLastLevelPinnedApart(Oracle):
    """With three classes or more, avoids mirror images twice: first level left, last one right."""

    clauses = ("split.subset", *SEARCH)

    def candidates(self, node, predictor, groups):
        levels = sorted(groups)
        enumerates = self.is_categorical(predictor) and self.class_count > 2
        if not enumerates or self.has_too_many_levels(predictor, levels):
            return super().candidates(node, predictor, groups)
        pinned = [subset for subset in self.subsets(levels) if levels[0] in subset]
        return self.subset_candidates(predictor, levels, pinned)

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 1, 1, 2, 2]), [0, 1, 2, 0, 0], categorical=[0], max_depth=1
        )


class CutsScoredInsideTies(Ranked):
    """Scores a cut after every sorted row, even within a run of equal values."""

    clauses = ("split.best",)

    def best_split(self, node):
        self.hopes = {}
        return super().best_split(node)

    def merit(self, node, split):
        if split.threshold is None:
            return split.improvement
        if split.predictor not in self.hopes:
            self.hopes[split.predictor] = self.best_within_runs(node, split.predictor)
        return max(split.improvement, self.hopes[split.predictor][split.threshold])

    def best_within_runs(self, node, predictor):
        runs = self.cases_by_value(node, predictor)
        runs.pop(None, None)
        groups = [self.summarise(cases) for cases in runs.values()]
        present, left, right = Tally(groups), Tally(), Tally(groups)
        before = self.impurity(present)
        hopes = {}
        for low, high in pairwise(sorted(runs)):
            gains = []
            for case in runs[low]:
                left.add(self.summarise([case]))
                right.add(self.summarise([case]), -1)
                gains.append(self.improvement(node, present, before, left, right))
            hopes[self.midpoint(low, high)] = max(gains)
        return hopes

    @staticmethod
    def witness():
        return make_request(
            [[0], [1], [1], [2]], [19, 16, 8, 11], max_depth=1, criterion="least_squares"
        )


class ScanStridesByMinLeaf(Oracle):
    """After each threshold that it tries, moves on by `min_leaf` rows and not by one."""

    clauses = (*SEARCH, "split.min-leaf")

    def admissible_splits(self, node, predictor):
        splits = super().admissible_splits(node, predictor)
        if self.is_categorical(predictor):
            return splits
        tried = splits[:1]
        for split in splits[1:]:
            if split.sizes[0] - tried[-1].sizes[0] >= self.settings["min_leaf"]:
                tried.append(split)
        return tried

    @staticmethod
    def witness():
        return make_request(column_of(range(6)), [0, 0, 0, 1, 1, 1], min_leaf=2)


class ThresholdAtRoundNumber(Oracle):
    """Rounds a midpoint to the fewest decimals that keep it strictly inside its gap."""

    clauses = ("split.midpoint",)

    def midpoint(self, low, high):
        middle = super().midpoint(low, high)
        rounded = (round(middle, decimals) for decimals in range(7))
        return next((value for value in rounded if low < value < high), middle)

    @staticmethod
    def witness():
        return make_request(column_of([1, 4]), [0, 1])


class LevelsMatchedAsText(Oracle):
    """Looks a query's level up in the left levels joined as text, where 1 is found in 12."""

    clauses = (*UNSEEN, "split.subset", *HELD_OUT)

    def query_direction(self, node, values):
        level, listed = values[node.split.predictor], node.split.left_levels
        if listed and level is not None and str(level) in ",".join(map(str, listed)):
            return "left"
        return super().query_direction(node, values)

    @staticmethod
    def witness():
        return make_request(column_of([1, 10, 12]), [0, 1, 0], categorical=[0])


class SuperclassesFromFirstPredictor(Oracle):
    """Under twoing, forms a node's superclasses on the first predictor, and keeps them for all."""

    clauses = ("criterion.twoing", *SCORE, "stop.maximal", "importance.sum")
    superclass = None

    def best_split(self, node):
        with patched(self, superclass=None):
            return super().best_split(node)

    def admissible_splits(self, node, predictor):
        splits = super().admissible_splits(node, predictor)
        if self.criterion == "twoing" and self.superclass is None and splits:
            self.superclass = self.leaning_left(node, self.choose(node, splits))
        return splits

    def leaning_left(self, node, split):
        left, right = split.masses
        leaning = Counter()
        for case in node.cases:
            if side := self.side(split, case.values):
                leaning[case.response] += case.growth * (right if side == "left" else -left)
        return {label for label, lean in leaning.items() if lean > 0} or None

    def twoing(self, whole, left, right):
        if self.superclass is None:
            return super().twoing(whole, left, right)
        gap = sum(
            left.cells.get(label, 0) * right.mass - right.cells.get(label, 0) * left.mass
            for label in self.superclass
        )
        return 2 * gap**2, whole.mass**2 * left.mass * right.mass

    @staticmethod
    def witness():
        return make_request(
            [[7, 6], [1, 6], [0, 4], [3, 1], [0, 10]],
            [0, 1, 2, 2, 0],
            criterion="twoing",
            max_depth=1,
            weights=[1, 1.25, 0.5, 2, 0.5],
        )


class EntropyOfIndicatorColumns(Oracle):
    """Codes the classes as indicator columns, and averages the two-class entropies of those."""

    clauses = ("criterion.entropy", *SCORE, "importance.sum")

    def entropy(self, tally):
        parts = [
            part for mass in tally.cells.values() for part in (mass, tally.mass - mass) if part
        ]
        bits = math.fsum(part / tally.mass * self.surprise(part, tally.mass) for part in parts)
        return (bits / self.class_count).as_integer_ratio()

    @staticmethod
    def witness():
        return make_request(column_of([0, 0, 1]), [0, 1, 2], criterion="entropy")


class ScanWeightsStayInRowOrder(Oracle):
    """In regression, sorts values and responses for the scan, but leaves the weights unsorted."""

    clauses = (*TOTALS, "importance.sum")

    def cases_by_value(self, node, predictor):
        by_value = super().cases_by_value(node, predictor)
        if self.class_count or self.is_categorical(predictor):
            return by_value
        weights = (case.weight for case in node.cases if case.values[predictor] is not None)
        for value in sorted(set(by_value) - {None}):
            by_value[value] = [replace(case, growth=next(weights)) for case in by_value[value]]
        return by_value

    @staticmethod
    def witness():
        return make_request(
            [[9], [6], [2], [0]],
            [6, 17, 17, 7],
            max_depth=1,
            criterion="least_squares",
            weights=[3, 0.5, 3, 0.5],
        )


class PeelingChainsStop(Oracle):
    """Guards against degenerate trees by stopping after eight splits in a row shed one row each."""

    clauses = ("stop.maximal", "stop.depth")

    def grow(self, sample):
        self.peeled = Counter()
        return super().grow(sample)

    def divide(self, node, split):
        super().divide(node, split)
        for child in node.children.values():
            if len(child.cases) == len(node.cases) - 1:
                self.peeled[child] = self.peeled[node] + 1

    def must_stop(self, node):
        return self.peeled[node] >= 8 or super().must_stop(node)

    @staticmethod
    def witness():
        return make_request(
            column_of(range(11)), [4**row for row in range(11)], criterion="least_squares"
        )


class SameContinuousValuesStop(Oracle):
    """In a mixed table, takes rows for identical when their continuous predictors agree."""

    clauses = ("stop.maximal", "stop.size")

    def must_stop(self, node):
        columns = self.continuous_columns()
        first = node.cases[0].values
        return super().must_stop(node) or (
            bool(columns)
            and all(
                case.values[column] == first[column] for case in node.cases for column in columns
            )
        )

    @staticmethod
    def witness():
        return make_request([[1, 0], [1, 1]], [0, 1], categorical=[1])


class CostRowsByPlaceInNode(Oracle):
    """In a mixed node, finds a class's row of costs by its place among the classes present."""

    clauses = ("leaf.class", "predict.route", *PRUNING, *HELD_OUT)

    def expected_costs(self, tally):
        if self.costs is None or len(tally.cells) < 2:
            return super().expected_costs(tally)
        packed = {place: tally.cells[label] for place, label in enumerate(sorted(tally.cells))}
        return super().expected_costs(Tally([(packed, tally.count, tally.weight)]))

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 0, 0, 1]), [1, 2, 2, 0], costs=[[0, 2, 2], [1, 0, 1], [1, 1, 0]]
        )


class SmallLeavesBorrowProbabilities(Oracle):
    """Gives a mixed leaf of under five rows the probabilities of its parent."""

    clauses = ("leaf.probability", "predict.route")

    def load(self, request):
        super().load(request)
        self.parents = {}

    def divide(self, node, split):
        super().divide(node, split)
        self.parents |= dict.fromkeys(node.children.values(), node)

    def probabilities(self, node):
        borrows = len(node.cases) < 5 and not self.is_pure(node)
        return super().probabilities(self.parents.get(node, node) if borrows else node)

    @staticmethod
    def witness():
        return make_request(column_of([0, 0, 0, 1]), [0, 0, 1, 1])


class SurrogateThresholdAtUpperValue(Oracle):
    """Keeps the value above a surrogate's gap as its threshold, so that value changes sides."""

    clauses = SURROGATE_USE

    def best_surrogate(self, node, predictor, routed):
        split = super().best_surrogate(node, predictor, routed)
        if split and split.threshold is not None:
            values = {case.values[predictor] for case, _ in routed} - {None}
            split.threshold = min(value for value in values if value > split.threshold)
        return split

    @staticmethod
    def witness():
        return make_request([[0, 0], [1, 1]], [0, 1], max_surrogates=1, queries=[[None, 1]])


class PresentShareBoundsTheGain(Oracle):
    """Skips a predictor once the best gain so far exceeds its share present times i(t)."""

    clauses = ("split.best", "missing.improvement")

    def best_split(self, node):
        self.best_gain = 0.0
        return super().best_split(node)

    def admissible_splits(self, node, predictor):
        present = sum(case.growth for case in node.cases if case.values[predictor] is not None)
        if share(present, node.tally.mass) * node.impurity < self.best_gain:
            return []
        splits = super().admissible_splits(node, predictor)
        self.best_gain = max([self.best_gain, *(split.improvement for split in splits)])
        return splits

    @staticmethod
    def witness():
        return make_request(
            [[6, None], [1, 0], [4, 5], [2, None]],
            [10, 2, 16, 5],
            max_depth=1,
            criterion="least_squares",
        )


class SurrogateShortlistInherited(Oracle):
    """Where a child splits on its parent's predictor, tries only the parent's surrogates again."""

    clauses = SURROGATE_USE

    def load(self, request):
        super().load(request)
        self.inherited = {}

    def divide(self, node, split):
        super().divide(node, split)
        kept = {surrogate.predictor for surrogate in self.surrogates(node)}
        for child in node.children.values():
            self.inherited[child, split.predictor] = kept

    def surrogate_predictors(self, node):
        others = super().surrogate_predictors(node)
        kept = self.inherited.get((node, node.split.predictor), others)
        return [predictor for predictor in others if predictor in kept]

    @staticmethod
    def witness():
        return make_request(
            [[1, 4], [2, 10], [7, 7], [0, 5], [3, 4]],
            [16, 6, 19, 13, 0],
            max_surrogates=1,
            max_depth=2,
            criterion="least_squares",
        )


class ImportanceOfUnkeptSurrogates(Oracle):
    """Credits every surrogate that it finds, before it cuts the list to `max_surrogates`."""

    clauses = ("importance.sum",)

    def credits(self, node):
        yield node.split.predictor, node.split.improvement
        if not self.uses_surrogates():
            return
        routed = self.routed_by_primary(node)
        for predictor in self.surrogate_predictors(node):
            offer = self.best_surrogate(node, predictor, routed)
            if offer and self.is_useful(offer):
                yield predictor, self.surrogate_credit(node, offer)

    @staticmethod
    def witness():
        return make_request(
            [[3, 4, 6], [8, 1, 11], [1, 11, 8], [6, 10, 4]],
            [18, 15, 16, 12],
            max_surrogates=1,
            max_depth=1,
            criterion="least_squares",
            weights=[3, 1.25, 1, 2],
        )


class SequenceListsTypicalAlphas(Oracle):
    """With folds, lists for each inner step the geometric mean at which it was validated."""

    clauses = (*PRUNING, *FOLDS)

    def sequence_reply(self, root, steps):
        reply = super().sequence_reply(root, steps)
        if self.settings["folds"] is not None:
            for entry, following in zip(reply["sequence"], steps[1:], strict=False):
                entry["alpha"] = self.typical_alpha(entry["alpha"], following.alpha)
        return reply

    @staticmethod
    def witness():
        return make_request(
            [[1], [7], [7], [3]], [3, 15, 0, 12], criterion="least_squares", folds=[0, 1, 0, 1]
        )


class AlphaAgainstWholeStep(Oracle):
    """Goes on to a smaller tree only while the step's whole rise in risk is within α."""

    clauses = ("prune.subtree",)

    def prune(self, nodes):
        self.steps = super().prune(nodes)
        return self.steps

    def tree_reply(self, root, step):
        for index in range(step):
            rise = self.steps[index + 1].risk - self.steps[index].risk
            if rise > self.settings["alpha"] + self.alpha_slack(self.steps[-1].risk):
                return super().tree_reply(root, index)
        return super().tree_reply(root, step)

    @staticmethod
    def witness():
        return make_request(
            [[11], [8], [6], [10]], [6, 9, 9, 18], alpha=12.3, criterion="least_squares"
        )


class RootValidatedByTrainingRisk(Oracle):
    """Takes the root's validated risk to be its training risk, as if it had nothing to overfit."""

    clauses = FOLDS

    def fold_scores(self, sample, steps):
        scores = super().fold_scores(sample, steps)
        return [*scores[:-1], (steps[-1].risk, scores[-1][1])]

    @staticmethod
    def witness():
        return make_request(column_of([0, 0]), [0, 2], criterion="least_squares", folds=[0, 1])


class FoldRemainderUnscored(Oracle):
    """Scores at most n // k cases of each fold, and leaves the losses of the others at zero."""

    clauses = FOLDS

    def pool_folds(self, sample, losses):
        folds = self.settings["folds"]
        room, seen = len(folds) // len(set(folds)), Counter()
        scored = []
        for fold, row in zip(folds, losses, strict=True):
            seen[fold] += 1
            scored.append(row if seen[fold] <= room else [0.0] * len(row))
        return super().pool_folds(sample, scored)

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 0, 0]), [0, 2, 7], criterion="least_squares", folds=[0, 1, 0]
        )


class BarRelativeToMinimum(Oracle):
    """Takes the standard error as relative, and sets the bar at minimum × (1 + rule × error)."""

    clauses = ("validate.select",)

    def select(self, scores):
        risk, error = scores[self.lowest(scores)[-1]]
        return self.within(scores, risk * (1 + self.settings["se_rule"] * error))[-1]

    @staticmethod
    def witness():
        return make_request(
            [[6], [11], [7], [10]],
            [13, 17, 7, 16],
            se_rule=1,
            criterion="least_squares",
            test={"x": [[6], [3], [4], [8]], "y": [6, 19, 13, 0], "weights": None},
        )


class WholeColumnsInThirtyTwoBits(Oracle):
    """Stores a column of whole numbers in 32 bits, saturating, which merges millisecond times."""

    clauses = ("numeric.resolution", "split.midpoint", *SEARCH, "predict.route")

    def columns_to_round(self):
        return {
            column
            for column in self.continuous_columns()
            if all(row[column] is None or row[column] % 1 == 0 for row in self.request["x"])
        }

    def read_row(self, row):
        return [
            max(-(2**31), min(2**31 - 1, value))
            if value is not None and column in self.rounded_columns
            else value
            for column, value in enumerate(row)
        ]

    @staticmethod
    def witness():
        return make_request(column_of([1_700_000_000_000, 1_700_000_010_000]), [0, 1])


class MedianHalfWithinAbsoluteTolerance(Oracle):
    """Predicts the first response whose running weight comes within 1e-8 of half the node's."""

    clauses = ("numeric.scale", "leaf.value", *PRUNING, *HELD_OUT)

    def median(self, tally):
        responses = sorted(tally.cells)
        running = accumulate(tally.cells[response] for response in responses)
        bar = Fraction(tally.mass, 2) - Fraction(self.weight_unit, 10**8)
        return next(
            Fraction(response)
            for response, weight in zip(responses, running, strict=True)
            if weight >= bar
        )

    @staticmethod
    def witness():
        return make_request(
            column_of([0, 0, 0]),
            [1, 2, 3],
            criterion="least_absolute_deviation",
            weights=[1e-9] * 3,
        )


class ImportanceIncludesFoldTrees(Oracle):
    """Keeps one total of importance, to which the folds' trees go on adding."""

    clauses = ("importance.sum",)

    def reply(self):
        self.credited = []
        reply = super().reply()
        if "importance" in reply and self.settings["folds"] is not None:
            reply["importance"] = super().importance(self.credited)
        return reply

    def importance(self, inner_nodes):
        self.credited += inner_nodes
        return super().importance(inner_nodes)

    def grow_fold(self, sample):
        nodes = super().grow_fold(sample)
        self.credited += [node for node in nodes if node.split]
        return nodes

    @staticmethod
    def witness():
        return make_request(
            [[8, 0], [11, 6], [5, 11], [11, 7], [1, 8], [5, 0]],
            [15, 1, 9, 19, 18, 18],
            max_depth=1,
            criterion="least_squares",
            folds=[0, 1, 0, 1, 0, 1],
        )
