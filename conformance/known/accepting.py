"""Holding a run against the known deviations."""

from collections.abc import Iterator
from typing import NamedTuple

from conformance.clauses import CLAUSES
from conformance.findings import ClauseResult, Finding, Report
from conformance.fixtures import load_fixture
from conformance.known.reading import Known, cause_of

#: The check of a finding that only a fixture's history shows. To replay it, run that fixture.
FIXTURE_CHANGED = "fixture changed"

_REWRITE = "or run with --write-known"


class Stale(NamedTuple):
    """Something that the file accepts, and that no longer happens."""

    clause: str
    sentence: str


def apply(known: Known, report: Report) -> Report:
    """The report as it stands once the known deviations are allowed for."""
    reasons = {cause_of(entry): entry.reason for entry in known.findings}
    findings = [
        found.model_copy(update={"known": cause in reasons, "reason": reasons.get(cause)})
        for found in report.findings
        for cause in [cause_of(found)]
    ]
    changes = [*_newly_failing(known, report, findings), *_newly_unsupported(known, report)]
    return report.model_copy(
        update={
            "findings": findings + changes,
            "clauses": _with_failures(report.clauses, changes),
            "stale": [entry.sentence for entry in stale(known, report)],
            "notes": [*report.notes, *_withdrawn(known, report)],
        }
    )


def stale(known: Known, report: Report) -> list[Stale]:
    """The entries and failing fixtures that the run looked at, and found repaired."""
    found = {cause_of(finding) for finding in report.findings}
    entries = [
        Stale(entry.clause, f"{_name(entry)} no longer shows. Remove its entry, {_REWRITE}.")
        for entry in known.findings
        if cause_of(entry) not in found and looked_for(entry, report)
    ]
    fixtures = [
        Stale(_clause_of(name), f"The fixture {name} no longer fails. Unlist it, {_REWRITE}.")
        for name in sorted(known.failing_fixtures & fixtures_settled(report))
        if report.fixtures[name] in ("passed", "not offered")
    ]
    return entries + fixtures


def looked_for(entry: Finding, report: Report) -> bool:
    """Whether the run would have shown this deviation, were it still there."""
    if report.stopped or report.judged == 0:
        return False
    return not report.only or (entry.clause in report.only and set(report.only) <= set(CLAUSES))


def fixtures_settled(report: Report) -> set[str]:
    """The fixtures whose status is the last word. A limited run lists only those that it ran."""
    return set() if report.stopped or report.judged == 0 else set(report.fixtures)


def _name(entry: Finding) -> str:
    needs = filter(None, [entry.criterion, *entry.features, *entry.size])
    return f"{entry.clause} ({', '.join(needs)})"


def _newly_failing(known: Known, report: Report, findings: list[Finding]) -> Iterator[Finding]:
    """A second fault may share an accepted cause. A fixture that used to pass gives it away."""
    reported = {name for found in findings if not found.known for name in found.fixtures}
    accepted = {name: found for found in findings if found.known for name in found.fixtures}
    for name, status in report.fixtures.items():
        # A file cannot list a fixture that was not there to be judged when it was written.
        is_later = bool(known.judged_fixtures) and name not in known.judged_fixtures
        is_allowed = name in known.failing_fixtures | reported or (is_later and name in accepted)
        if status == "failed" and not is_allowed:
            clause = accepted[name].clause if name in accepted else _clause_of(name)
            hint = "its cause is accepted, so this may be a second fault with the same cause"
            yield _about(name, clause, "fails, and is not listed as failing", hint)


def _newly_unsupported(known: Known, report: Report) -> Iterator[Finding]:
    for name, status in report.fixtures.items():
        if status == "unsupported" and name in known.judged_fixtures:
            hint = "if that is meant, record it with --write-known"
            yield _about(name, "subject.answers", "was judged before, and is now unsupported", hint)


def _withdrawn(known: Known, report: Report) -> Iterator[str]:
    """To declare less is a choice, so it is a remark and not a finding."""
    names = [name for name, status in report.fixtures.items() if status == "not offered"]
    if lost := sorted(known.judged_fixtures.intersection(names)):
        yield f"These fixtures were judged before, and are no longer offered: {', '.join(lost)}."


def _about(name: str, clause: str, what: str, hint: str) -> Finding:
    request = load_fixture(name).request
    return Finding(
        clause=clause,
        message=f"the fixture {name} {what}",
        criterion=request["settings"]["criterion"],
        check=FIXTURE_CHANGED,
        request=request,
        fixtures=[name],
        hints=[hint],
    )


def _clause_of(name: str) -> str:
    return load_fixture(name).clause


def _with_failures(results: list[ClauseResult], findings: list[Finding]) -> list[ClauseResult]:
    by_clause = {result.clause: result.model_copy() for result in results}
    for finding in findings:
        fresh = ClauseResult(clause=finding.clause, status="failed")
        result = by_clause.setdefault(finding.clause, fresh)
        if result.status != "failed" or not result.failed:
            result.status, result.failed = "failed", 1
    return list(by_clause.values())
