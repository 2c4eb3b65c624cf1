"""Sends ever larger tables. To be slow on one is no fault: the rest are then not judged."""

import math
from random import Random

from conformance.checks.trial import Trial
from conformance.protocol import Request, outputs_of
from conformance.requests.edits import changed
from conformance.requests.probes import Ladder
from conformance.requests.queries import with_queries
from conformance.run.hearing import Hearing
from conformance.triage.simpler import keeping_only

#: A subject that takes this many seconds on one rung of a ladder is not sent the next.
_SLOW = {"quick": 0.0, "default": 1.0, "nightly": 20.0}


def climb(hearing: Hearing, ladder: Ladder, level: str) -> None:
    """Go up one ladder under each of its criteria, for as long as the subject keeps up."""
    offered, rungs = hearing.examiner.offered, _rungs(ladder, level)
    for criterion in _criteria_for(ladder, offered):
        for rung in rungs:
            seconds = _hear_rung(hearing, ladder, criterion, rung)
            if seconds == math.inf or (seconds > _SLOW[level] and rung != rungs[-1]):
                limit = f"{ladder.name} {'at' if seconds == math.inf else 'above'} {rung:,}"
                hearing.notes.append(f"Not judged, as the subject was too slow: {limit}.")
                return


def _rungs(ladder: Ladder, level: str) -> tuple[int, ...]:
    if level == "quick":
        return ladder.rungs[:1]
    return ladder.rungs if level == "default" else ladder.rungs + ladder.nightly_rungs


def _hear_rung(hearing: Hearing, ladder: Ladder, criterion: str, rung: int) -> float:
    """The longest that the subject took. Once it has run out of time, no more are sent."""
    longest, tables = 0.0, ladder.tables(criterion, rung, Random(rung))
    offered = (_as_offered(request, hearing.examiner.offered) for request in tables)
    for request in hearing.examiner.in_turn(offered):
        trial = Trial("tree", request)
        longest = max(
            longest, hearing.hear_if_in_time(trial, always=True, may_refuse=ladder.may_refuse)
        )
        if longest == math.inf:
            break
    return longest


def _criteria_for(ladder: Ladder, offered: frozenset[str]) -> list[str]:
    """The ladder's own criteria; failing those, the first of its stand-ins that the subject has."""
    if own := [criterion for criterion in ladder.criteria if criterion in offered]:
        return own
    return [criterion for criterion in ladder.stand_ins if criterion in offered][:1]


def _as_offered(request: Request, offered: frozenset[str]) -> Request:
    """A sequence is costly on a large table, so it is wanted only where the table asks for it."""
    request = keeping_only(request, offered)
    more = with_queries(request, thorough="nodes" not in offered, missing=False)["queries"]
    want = outputs_of(offered - {"sequence"}) + request.get("want", [])
    return changed(request, queries=request["queries"] + more, want=want)
