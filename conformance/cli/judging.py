"""The commands that judge a subject."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conformance.cli import outputs, streams, subjects
from conformance.cli.signals import uninterrupted

if TYPE_CHECKING:
    from conformance.findings import Report
    from conformance.known import Known

DEFAULT_FINDINGS = Path("findings")


class Level(StrEnum):
    quick = "quick"
    default = "default"
    nightly = "nightly"


Names = list[str] | None


def run(
    context: typer.Context,
    subject: subjects.Name = None,
    known: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Accept the deviations in this file.")
    ] = None,
    write_known: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Record what is found as known.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Draws the random tables.")] = 0,
    level: Annotated[Level, typer.Option(help="How long to search.")] = Level.default,
    clause: Annotated[
        Names, typer.Option(metavar="ID", help="Judge only this clause. Repeatable.")
    ] = None,
    fixture: Annotated[
        Names, typer.Option(metavar="NAME", help="Run only this fixture. Repeatable.")
    ] = None,
    skip_fixture: Annotated[
        Names, typer.Option(metavar="NAME", help="Leave out this fixture. Repeatable.")
    ] = None,
    timeout: subjects.Timeout = subjects.DEFAULT_TIMEOUT,
    findings: Annotated[
        Path, typer.Option(metavar="DIR", help="Where each new finding is saved.")
    ] = DEFAULT_FINDINGS,
    json: outputs.Json = None,
    junit: outputs.Junit = None,
    markdown: outputs.Markdown = None,
    html: outputs.Html = None,
) -> None:
    """Judge an implementation against every clause."""
    choice = subjects.choose(context, subject, timeout)
    reports = outputs.Outputs(json, junit, markdown, html)
    reports.check([known, write_known, *choice.files])
    if write_known is not None:
        outputs.check_destinations({"--write-known": write_known}, choice.files)
    if findings != DEFAULT_FINDINGS:
        outputs.check_folder("--findings", findings)
    with subjects.started(choice, "conformance.run", _drawn_ahead(seed, level)) as running:
        from conformance.run import run as judge

        accepted = _read_known(known, write_known)
        with streams.progress() as progress:
            report = judge(
                running,
                seed=seed,
                level=level.value,
                clauses=clause or (),
                fixtures=fixture or (),
                skip_fixtures=skip_fixture or (),
                earlier=accepted.replayable if accepted else (),
                progress=progress,
            )
    with uninterrupted():
        report, problems = _settle(report, accepted, write_known)
        _save_new_findings(report, findings, choice)
    raise typer.Exit(reports.deliver(report, problems))


def replay(
    context: typer.Context,
    finding: Annotated[
        Path, typer.Argument(metavar="FINDING", help="A saved finding, or a whole JSON report.")
    ],
    subject: subjects.Name = None,
    timeout: subjects.Timeout = subjects.DEFAULT_TIMEOUT,
    json: outputs.Json = None,
    junit: outputs.Junit = None,
    markdown: outputs.Markdown = None,
    html: outputs.Html = None,
) -> None:
    """See whether a saved finding still shows."""
    choice = subjects.choose(context, subject, timeout)
    reports = outputs.Outputs(json, junit, markdown, html)
    reports.check([finding, *choice.files])
    with subjects.started(choice, preload="conformance.cli.replaying") as running:
        from conformance.cli.replaying import replay_file

        report, problems = replay_file(finding, running)
    raise typer.Exit(reports.deliver(report, problems))


def _drawn_ahead(seed: int, level: Level) -> Iterator[object]:
    from conformance.run.searching import draw_ahead

    yield from draw_ahead(seed, level.value)


def _read_known(known: Path | None, rewritten: Path | None) -> "Known | None":
    """The file that is to be rewritten, if it holds anything yet; otherwise the one given."""
    from conformance.known import Known, read_known

    given = None if known is None else read_known(known)
    if rewritten is None:
        return given
    if rewritten.is_file() and rewritten.stat().st_size:
        return read_known(rewritten)
    return given or Known()


def _settle(
    report: "Report", accepted: "Known | None", destination: Path | None
) -> tuple["Report", list[str]]:
    """The report with the known deviations allowed for, and any failure to record them."""
    from conformance.known import apply, write_known

    if accepted is None:
        return report, []
    if destination is None:
        return apply(accepted, report), []
    try:
        if report.judged == 0:
            raise ValueError(f"Nothing was judged, so {destination} was not written.")
        settled = apply(write_known(destination, accepted, report), report)
    except (OSError, ValueError) as problem:
        return apply(accepted, report), [str(problem)]
    advice = " Give each entry a reason." * any(not found.reason for found in settled.findings)
    settled.notes.append(f"This run is recorded in {destination}.{advice}")
    return settled, []


def _save_new_findings(report: "Report", folder: Path, choice: subjects.Choice) -> None:
    """A folder that cannot be written costs the replay lines, and not the verdict."""
    from conformance.reports.saved import save_finding

    try:
        for finding in report.findings:
            if not finding.known and finding.request:
                path = str(save_finding(finding, folder))
                path = f"./{path}" if path.startswith("-") else path
                words = ["cart-conformance", "replay", path, *choice.arguments]
                finding.replay = subjects.shell_line(words)
    except OSError as problem:
        cause = problem.strerror or str(problem).rstrip(".")
        report.notes.append(f"Cannot save findings in {folder} ({cause}). Use --findings DIR.")
