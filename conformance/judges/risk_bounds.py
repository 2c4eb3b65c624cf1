"""How low and how high a held-out risk may be, whichever free choices a tree made."""

import numpy as np

from conformance.judges.certainty import Certainty
from conformance.judges.evidence import Evidence
from conformance.judges.leaves import right_classes, right_values
from conformance.judges.nodes import below
from conformance.judges.pruning import Pruning
from reference_cart.formulas.arithmetic import Array
from reference_cart.nodes import losses
from reference_cart.prune import prune
from reference_cart.sample import Sample
from reference_cart.splits import NONE
from reference_cart.tree import destinations, visits

#: The Brier score of a case whose class was ruled out.
_WORST_BRIER = 2


def risk_bounds(
    pruning: Pruning,
    held_out: Sample,
    cases: Array,
    low_alphas: Array,
    high_alphas: Array,
    certainty: Certainty | None,
) -> Array:
    """The least and greatest Σ mass × loss of the subtrees between each low and high α.

    With ``certainty``, the tree is the reference's and stands in for the subject's.
    """
    evidence, x, slack = pruning.evidence, held_out.table.x, 2 * pruning.allowance
    tree, low, high = evidence.tree, low_alphas[:, None] - slack, high_alphas[:, None] + slack
    passing, at = visits(tree, x, cases)
    responses = held_out.table.y[passing]
    weakest, strongest = _strength_bounds(pruning, certainty)
    may_end = (destinations(tree, x)[passing] == at) | (weakest[at] <= high)
    may_end &= (tree.parent[at] == NONE) | (strongest[tree.parent[at]] >= low)
    least, greatest = _loss_bounds(evidence, at, responses)
    least, greatest = np.where(may_end, least, np.inf), np.where(may_end, greatest, 0)
    if certainty is not None:
        goes_anywhere = _is_lost(certainty, x, cases, passing, at) & (strongest[at] >= low)
        least_below, greatest_below = _loss_bounds_below(evidence, at, responses)
        least = np.where(goes_anywhere, least_below, least)
        greatest = np.where(goes_anywhere, greatest_below, greatest)

    lower, upper = np.full((len(low), len(x)), np.inf), np.zeros((len(low), len(x)))
    np.minimum.at(lower.T, passing, least.T)
    np.maximum.at(upper.T, passing, greatest.T)
    masses = held_out.masses[cases].astype(float)
    bounds: Array = np.stack([lower[:, cases] @ masses, upper[:, cases] @ masses])
    if certainty is not None:
        # A split that the reference may have missed saves no more than its node's risk.
        unproven = evidence.nodes.risk[certainty.is_open & tree.is_terminal].astype(float)
        bounds[:, low[:, 0] <= unproven.max(initial=-np.inf)] = [[0], [np.inf]]
    return bounds


def _strength_bounds(pruning: Pruning, certainty: Certainty | None) -> tuple[Array, Array]:
    """The α from which each node has no split, if open nodes save no risk and if they save all."""
    if certainty is None or not certainty.is_open.any():
        return pruning.strengths, pruning.strengths
    tree = pruning.evidence.tree
    risks = pruning.evidence.nodes.risk.astype(float) * ~below(tree, certainty.is_open)
    useless, perfect = prune(tree, risks, risks * certainty.is_open), prune(tree, risks)
    return useless.alphas[useless.cut_from], perfect.alphas[perfect.cut_from]


def _is_lost(certainty: Certainty, x: Array, cases: Array, passing: Array, at: Array) -> Array:
    """The visits after which a free choice decides where the case goes."""
    strays, nodes = certainty.strays(x, cases, at_threshold_too=True)
    is_stray = np.isin(at * len(x) + passing, nodes * len(x) + strays)
    return np.logical_or(is_stray, certainty.is_open[at] & certainty.evidence.is_inner[at])


def _loss_bounds(evidence: Evidence, at: Array, responses: Array) -> tuple[Array, Array]:
    """The least and greatest loss over the predictions that each node is free to make."""
    sample, nodes = evidence.sample, evidence.nodes
    if sample.settings.criterion == "least_absolute_deviation":
        lowest, highest = right_values(sample, evidence.members, nodes)
        return _distances(responses, lowest[at], highest[at])
    if sample.settings.criterion in ("least_squares", "class_probability"):
        lost = losses(sample, nodes, at, responses).astype(float)
        return lost, lost
    is_right, costs = right_classes(sample, nodes).T[at], sample.costs[responses].astype(float)
    return np.where(is_right, costs, np.inf).min(axis=1), np.where(is_right, costs, 0).max(axis=1)


def _loss_bounds_below(evidence: Evidence, at: Array, responses: Array) -> tuple[Array, Array]:
    """The same over all that any branch of each node could predict."""
    sample, members = evidence.sample, evidence.members
    if sample.settings.criterion == "class_probability":
        return np.zeros(len(at)), np.full(len(at), _WORST_BRIER)
    if sample.is_classification:
        costs = sample.costs[responses].astype(float)
        return costs.min(axis=1), costs.max(axis=1)
    values = sample.table.y[members.cases].astype(float)
    lowest, highest = (end.reduceat(values, members.starts) for end in (np.minimum, np.maximum))
    nearest, farthest = _distances(responses, lowest[at], highest[at])
    power = 2 if sample.settings.criterion == "least_squares" else 1
    return nearest**power, farthest**power


def _distances(responses: Array, lowest: Array, highest: Array) -> tuple[Array, Array]:
    """From each response to the nearest and the farthest point of an interval."""
    under, over = lowest - responses.astype(float), responses.astype(float) - highest
    return np.maximum(np.maximum(under, over), 0), -np.minimum(under, over)
