"""Puts one reply before every judge that has something to say about it."""

from dataclasses import replace

import numpy as np

from conformance.judges import outputs, validation
from conformance.judges.certainty import Certainty
from conformance.judges.exchange import Exchange
from conformance.judges.nodes import judge_nodes, judges_for
from conformance.judges.predictions import predictions_are_possible, pruned_predictions_are_possible
from conformance.judges.pruning import Pruning, distinct_steps, sequence_is_right, subtree_is_right
from conformance.judges.verdict import Fault, Verdict
from conformance.protocol import validation_of


@np.errstate(all="ignore")  # A wrong reply may hold numbers that overflow when compared.
def judge_reply(
    exchange: Exchange,
    grown: Exchange | None = None,
    exact: bool = True,
    focus: Fault | None = None,
) -> Verdict:
    """Judge the tree, then all that follows from it.

    When the request sets α, ``grown`` is the same request without it. With ``exact``, a fault
    stands only if fractions confirm it. With ``focus``, other kinds of fault may go unseen.
    """
    verdict, is_trusted = Verdict(), True
    if "nodes" in exchange.reply:
        verdict, is_trusted = judge_nodes(exchange.evidence, judges_for(focus), exact)
    if not is_trusted or (focus is not None and focus.node_judge is not None):
        return verdict
    rest = _judge_outputs(exchange, grown)
    if exact and rest.faults:
        in_fractions = grown and replace(grown, in_fractions=True)
        second = _judge_outputs(replace(exchange, in_fractions=True), in_fractions)
        found = {fault.message for fault in rest.faults}
        rest.faults = [fault for fault in second.faults if fault.message in found]
    return verdict + rest


def _judge_outputs(exchange: Exchange, grown: Exchange | None) -> Verdict:
    verdict = (
        _with_nodes(exchange, grown) if "nodes" in exchange.reply else _without_nodes(exchange)
    )
    if exchange.reply.keys() >= {"selected", "sequence"} and validation_of(exchange.request):
        verdict += validation.selection_is_right(exchange)
    return verdict


def _with_nodes(exchange: Exchange, grown: Exchange | None) -> Verdict:
    alpha = exchange.request["settings"]["alpha"]
    verdict = outputs.predictions_follow_the_tree(exchange)
    if "importance" in exchange.reply:
        verdict += outputs.importance_is_right(exchange, exchange.evidence)
    if alpha is None:
        pruning = Pruning(exchange.evidence)
    elif grown is not None and "nodes" in grown.reply:
        pruning = Pruning(grown.evidence)
        if pruning.is_fixed:
            verdict += subtree_is_right(exchange.evidence, alpha, pruning)
    else:
        return verdict
    return verdict + _sequence_and_risks(exchange, pruning, None)


def _without_nodes(exchange: Exchange) -> Verdict:
    """Where the right tree is unique, the reference's stands in for the one that is not shown."""
    reply, alpha = exchange.reply, exchange.request["settings"]["alpha"]
    verdict = predictions_are_possible(exchange) if alpha is None else Verdict()
    if verdict.faults or (alpha is None and "importance" not in reply and "sequence" not in reply):
        return verdict
    certainty = Certainty.of(exchange.sample)
    pruning = Pruning(certainty.evidence)
    if alpha is not None:
        verdict += pruned_predictions_are_possible(exchange, alpha, pruning, certainty)
    if certainty.is_open.any():
        return verdict + _sequence_and_risks(exchange, None, None)
    if alpha is None and "importance" in reply and not exchange.sample.settings.max_surrogates:
        verdict += outputs.importance_is_right(exchange, certainty.evidence)
    return verdict + _sequence_and_risks(exchange, pruning, certainty)


def _sequence_and_risks(
    exchange: Exchange, pruning: Pruning | None, certainty: Certainty | None
) -> Verdict:
    """Validated risks are judged on a right sequence; on any other, the root's risk alone."""
    steps = exchange.reply.get("sequence")
    if not steps:
        return Verdict()
    verdict = Verdict()
    if pruning is not None and pruning.is_fixed:
        verdict = sequence_is_right(steps, pruning)
    if pruning is None or verdict.faults or not verdict.judged:
        ends_in_root = steps[-1].get("leaves", 1) == 1 and not verdict.faults
        if exchange.request["settings"]["folds"] is not None and ends_in_root:
            verdict += validation.fold_risks_are_right(exchange, None, [len(steps) - 1])
        return verdict
    distinct = distinct_steps(steps, pruning.allowance)
    if "test" in exchange.request:
        verdict += validation.held_out_risks_are_right(exchange, pruning, distinct, certainty)
    elif exchange.request["settings"]["folds"] is not None:
        verdict += validation.fold_risks_are_right(exchange, pruning, distinct)
    return verdict
