"""Sends the mixed tables, for as long as the subject keeps up."""

import math
from functools import partial
from itertools import takewhile

from conformance.checks.trial import Trial
from conformance.protocol import Request
from conformance.requests.mixtures import mixtures
from conformance.requests.mixtures.series import Series
from conformance.requests.sizes import is_quick_work, marks_passed, size_of
from conformance.run.hearing import Hearing

#: The quick level stops at tables of this many rows.
_QUICK_ROWS = 9

#: The seconds that a subject may take over one deal of a series.
_PATIENCE = 60

#: The other levels send one deal, the same for every seed.
_NIGHTLY_DEALS = 20


def hear_series(hearing: Hearing, series: Series, seed: int, level: str) -> None:
    """A scale on which plain tables have already failed is not tried with features."""
    if series.clause is not None and hearing.failed[series.clause]:
        return
    more = range(1, _NIGHTLY_DEALS) if level == "nightly" else ()
    for deal in (0, *(seed * _NIGHTLY_DEALS + turn for turn in more)):
        if not _hear_deal(hearing, series, deal, level):
            return


def _hear_deal(hearing: Hearing, series: Series, deal: int, level: str) -> bool:
    """Whether the subject kept up."""
    examiner, seconds = hearing.examiner, 0.0
    tables = mixtures(examiner.description, series, deal)
    if level == "quick":
        tables = takewhile(lambda request: len(request["x"]) <= _QUICK_ROWS, tables)
    for request in examiner.in_turn(filter(partial(_is_in_reach, hearing), tables)):
        if not _is_in_reach(hearing, request):  # It was drawn before the last one timed out.
            continue
        taken = hearing.hear_if_in_time(Trial("tree", request))
        if taken == math.inf:
            _note(hearing, f"mixed tables with {' and '.join(size_of(request))}")
        elif (seconds := seconds + taken) > _PATIENCE:
            _note(hearing, f"{series.name} above {len(request['x']):,} rows")
            return False
    return True


def _is_in_reach(hearing: Hearing, request: Request) -> bool:
    """Not if it is as large, in every way, as a table on which the subject ran out of time."""
    return is_quick_work(request) or not any(
        marks_passed(slow) <= marks_passed(request) for slow in hearing.timed_out
    )


def _note(hearing: Hearing, what: str) -> None:
    hearing.notes.append(f"Not judged, as the subject was too slow: {what}.")
