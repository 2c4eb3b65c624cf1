"""A run: put a subject through every stage, and report on each clause."""

import difflib
from collections.abc import Callable, Sequence

from conformance.checks.examiner import Examiner, GaveUp
from conformance.clauses import CLAUSES
from conformance.findings import Finding, Report
from conformance.fixtures import load_fixture, load_fixtures
from conformance.run.hearing import Hearing
from conformance.run.results import report_of
from conformance.run.searching import LEVELS
from conformance.run.stages import Stage, hear_fixtures, stages
from conformance.subject import CannotStart, Subject
from conformance.triage.ledger import Ledger

Progress = Callable[[str, int, int], None]


def run(
    subject: Subject,
    *,
    seed: int = 0,
    level: str = "default",
    clauses: Sequence[str] = (),
    fixtures: Sequence[str] = (),
    skip_fixtures: Sequence[str] = (),
    earlier: Sequence[Finding] = (),
    progress: Progress | None = None,
    until: Callable[[list[str]], bool] = lambda clauses: False,
) -> Report:
    """Judge a subject.

    ``earlier`` findings are replayed first, and keep their causes. ``until`` is given the clauses
    of the findings so far, and can end the run there.
    """
    _check_names(level, clauses)
    skipped = {load_fixture(name).name for name in skip_fixtures}
    chosen = [load_fixture(name) for name in fixtures] or load_fixtures()
    chosen = [
        each
        for each in chosen
        if each.name not in skipped and (not clauses or each.clause in clauses)
    ]
    hearing = _hearing(subject, clauses)
    hearing.until = until
    plan = [Stage("known deviations", lambda hearing: _hear_again(hearing, earlier))]
    if fixtures:
        plan.append(Stage("fixtures", lambda hearing: hear_fixtures(hearing, chosen)))
    else:
        plan += stages(hearing, chosen, seed, level)
    stopped = _carry_out(plan, hearing, progress)
    details = {"seed": seed, "level": level, "only": [*clauses, *fixtures], "stopped": stopped}
    return report_of(hearing).model_copy(update=details)


def replay(finding: Finding, subject: Subject) -> Report:
    """Run the check that made a finding again, on its stored request."""
    if finding.request is None:
        raise ValueError("this finding comes from an audit, so it has no request to replay")
    hearing = _hearing(subject, ())
    hearing.count(hearing.hear_again(finding))
    report = report_of(hearing)
    own = [result for result in report.clauses if result.clause == finding.clause]
    return report.model_copy(update={"kind": "replay", "only": [finding.clause], "clauses": own})


def _check_names(level: str, clauses: Sequence[str]) -> None:
    if level not in LEVELS:
        raise ValueError(f"No level is called {level!r}. The levels are {', '.join(LEVELS)}.")
    for clause in clauses:
        if clause not in CLAUSES:
            (nearest,) = difflib.get_close_matches(clause, CLAUSES, n=1, cutoff=0)
            raise ValueError(f"No clause is called {clause!r}. Did you mean {nearest!r}?")


def _hearing(subject: Subject, clauses: Sequence[str]) -> Hearing:
    examiner = Examiner(subject)
    return Hearing(examiner, Ledger(examiner), clauses)


def _hear_again(hearing: Hearing, findings: Sequence[Finding]) -> None:
    for finding in findings:
        if not hearing.clauses or finding.clause in hearing.clauses:
            hearing.hear_again(finding)


def _carry_out(
    plan: list[Stage],
    hearing: Hearing,
    progress: Progress | None,
) -> str | None:
    """Run the stages, and say why if they could not all be run."""
    try:
        for done, stage in enumerate(plan):
            if progress is not None:
                progress(stage.name, done, len(plan))
            stage.run(hearing)
    except KeyboardInterrupt:
        return "it was interrupted"
    except (CannotStart, GaveUp) as reason:
        return str(reason)
    return None
