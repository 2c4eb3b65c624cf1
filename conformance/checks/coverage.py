"""Which functions put each clause to the test. The specification's pages link to them."""

from collections.abc import Callable

from conformance.checks import determinism, tree
from conformance.checks.properties import PROPERTIES
from conformance.judges import (
    criteria,
    leaves,
    outputs,
    pruning,
    splits,
    stopping,
    surrogates,
    validation,
)
from conformance.judges.predictions import predictions_are_possible, pruned_predictions_are_possible

_CHOICE = (splits.split_is_best, predictions_are_possible)
_CRITERION = (criteria.impurity_is_right, criteria.improvement_is_right, *_CHOICE)

_JUDGES: dict[str, tuple[Callable, ...]] = {
    "probability.node": (criteria.impurity_is_right, *_CHOICE),
    "probability.children": (criteria.improvement_is_right, *_CHOICE),
    "split.binary": (
        splits.root_holds_every_case,
        splits.both_children_hold_cases,
        splits.cases_reach_their_child,
    ),
    "split.midpoint": (splits.threshold_is_a_midpoint, predictions_are_possible),
    "split.inclusive": (
        splits.threshold_is_inclusive,
        outputs.predictions_follow_the_tree,
        predictions_are_possible,
    ),
    "split.subset": (splits.levels_form_a_subset, *_CHOICE),
    "split.min-leaf": (splits.children_are_large_enough, *_CHOICE),
    "split.best": _CHOICE,
    "split.deterministic": (determinism.check_repeat,),
    "criterion.gini": _CRITERION,
    "criterion.entropy": _CRITERION,
    "criterion.twoing": _CRITERION,
    "criterion.class-probability": (*_CRITERION, pruning.sequence_is_right),
    "criterion.least-squares": _CRITERION,
    "criterion.least-absolute-deviation": _CRITERION,
    "criterion.improvement": (criteria.improvement_is_right, *_CHOICE),
    "stop.pure": (stopping.pure_node_stops,),
    "stop.size": (stopping.small_node_stops, predictions_are_possible),
    "stop.depth": (stopping.deep_node_stops, predictions_are_possible),
    "stop.maximal": (stopping.every_other_node_is_split, predictions_are_possible),
    "leaf.class": (leaves.class_is_cheapest, leaves.costs_are_right, predictions_are_possible),
    "leaf.value": (leaves.value_is_central, predictions_are_possible),
    "leaf.probability": (
        outputs.predictions_follow_the_tree,
        leaves.stored_probabilities_are_right,
    ),
    "predict.route": (outputs.predictions_follow_the_tree, predictions_are_possible),
    "missing.improvement": (criteria.improvement_with_missing_is_right, *_CHOICE),
    "surrogate.association": (surrogates.association_is_right,),
    "surrogate.best": (surrogates.surrogates_are_best,),
    "missing.route": (
        splits.missing_cases_reach_their_child,
        outputs.predictions_follow_the_tree,
        predictions_are_possible,
    ),
    "importance.sum": (outputs.importance_is_right,),
    "prune.subtree": (pruning.subtree_is_right, pruned_predictions_are_possible),
    "prune.sequence": (pruning.sequence_is_right,),
    "validate.test-set": (validation.held_out_risks_are_right,),
    "validate.folds": (validation.fold_risks_are_right,),
    "validate.select": (validation.selection_is_right,),
    "numeric.resolution": (tree.check_tree,),
    "numeric.offset": (tree.check_tree,),
    "numeric.scale": (tree.check_tree,),
    "subject.answers": (tree.check_tree, tree.check_declined),
    "subject.protocol": (tree.check_tree,),
}

CHECKED_BY: dict[str, tuple[str, ...]] = {
    clause: tuple(
        f"{function.__module__}.{function.__name__}"
        for function in (*judges, *(each.change for each in PROPERTIES if each.clause == clause))
    )
    for clause, judges in _JUDGES.items()
}
