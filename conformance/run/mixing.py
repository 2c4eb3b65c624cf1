"""Sends the mixed tables, for as long as the subject keeps up."""

from itertools import takewhile

from conformance.checks.trial import Trial
from conformance.requests.mixtures import mixtures
from conformance.requests.mixtures.series import Series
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
    for request in examiner.in_turn(tables):
        seconds += hearing.hear_if_in_time(Trial("tree", request))
        if seconds > _PATIENCE:
            limit = f"{series.name} from {len(request['x']):,} rows"
            hearing.notes.append(f"Not judged, as the subject was too slow: {limit}.")
            return False
    return True
