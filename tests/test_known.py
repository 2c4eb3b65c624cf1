"""Known deviations accept one cause each, go stale, and survive being rewritten."""

from pathlib import Path

import pytest

from conformance.known import Known, apply, read_known, write_known
from tests.made_reports import early_stop, large_finding, report_of, request_of, worse_split

FORMAT_1 = Path(__file__).with_name("format_1") / "known.toml"
FIXTURES = {"midpoints": "passed", "subsets": "failed"}


@pytest.fixture
def path(tmp_path):
    copy = tmp_path / "known.toml"
    copy.write_text(FORMAT_1.read_text())
    return copy


def run_of(*findings, fixtures=(), **changes):
    return report_of(*findings, fixtures=FIXTURES | dict(fixtures), **changes)


def both(**changes):
    return worse_split(**{"fixtures": ["subsets"]} | changes), early_stop()


def rewritten(path, report):
    write_known(path, read_known(path), report)
    return path.read_text()


def test_a_format_1_file_is_still_read():
    known = read_known(FORMAT_1)
    assert [entry.request for entry in known.findings] == [found.request for found in both()]
    report = apply(known, run_of(*both()))
    assert report.exit_status == 0
    assert [found.reason for found in report.findings] == [
        *("Fixed in the next release.", "Old models depend on it.\n[[deviation]]")
    ]


def test_every_request_reads_back_exactly(tmp_path):
    folded = request_of([[1], [2]], [3.3, 1e-300], settings={"folds": [0, 1], "se_rule": 0.5})
    long = request_of([[row / 7, None] for row in range(200)], list(range(200)))
    findings = [
        worse_split(request=long, requests=[folded, long], check="folds", message='a "b"\x1b\nc'),
        early_stop(),
        worse_split(clause="subject.answers", request=None),
    ]
    write_known(tmp_path / "new.toml", Known(), report_of(*findings))
    known = read_known(tmp_path / "new.toml")
    assert [(kept.cause, kept.check, kept.request, kept.requests) for kept in known.findings] == [
        (found.cause, found.check, found.request, found.requests) for found in findings
    ]
    assert len(known.replayable) == 2
    assert max(map(len, known.text.splitlines())) <= 100


@pytest.mark.parametrize(
    "change",
    [{"clause": "stop.pure"}, {"criterion": "gini"}, {"features": []}, {"size": ["rows"]}],
)
def test_an_entry_hides_no_other_cause(change):
    report = apply(read_known(FORMAT_1), run_of(*both(), worse_split(**change)))
    assert [found.known for found in report.findings] == [True, True, False]
    assert report.exit_status == 1


def test_the_table_and_the_order_of_features_do_not_matter():
    other = early_stop(features=["missing", "categorical"], request=large_finding().request)
    assert apply(read_known(FORMAT_1), run_of(both()[0], other)).exit_status == 0


def test_a_repair_is_stale():
    report = apply(read_known(FORMAT_1), run_of(early_stop(), fixtures={"subsets": "passed"}))
    entry, fixture = report.stale
    assert entry.startswith("split.best (least_absolute_deviation, weights) no longer shows")
    assert fixture.startswith("The fixture subsets no longer fails")
    assert report.exit_status == 1


@pytest.mark.parametrize(
    ("changes", "count"),
    [
        ({"only": ["leaf.value"]}, 0),
        ({"only": ["split.best"]}, 1),
        ({"only": ["split.best", "midpoints"]}, 0),
        ({"only": ["subsets"]}, 1),
        ({"stopped": "interrupted"}, 0),
        ({"judged": 0}, 0),
        ({}, 3),
    ],
)
def test_only_what_a_run_looked_at_is_stale_or_dropped(path, changes, count):
    ran = {"subsets": "passed"} if "subsets" in changes.get("only", ["subsets"]) else {}
    report = report_of(fixtures=ran, **changes)
    assert len(apply(read_known(path), report).stale) == count
    left = write_known(path, read_known(path), report)
    assert len(left.findings) + len(left.failing_fixtures) == 3 - count


def test_a_skipped_fixture_is_neither_stale_nor_dropped(path):
    report = report_of(*both(fixtures=[]), fixtures={"midpoints": "passed"})
    assert apply(read_known(path), report).exit_status == 0
    assert rewritten(path, report) == FORMAT_1.read_text()


def test_a_newly_failing_fixture_is_new_under_an_accepted_cause(path):
    run = run_of(*both(fixtures=["subsets", "midpoints"]), fixtures={"midpoints": "failed"})
    (new,) = [found for found in apply(read_known(path), run).findings if not found.known]
    assert (new.clause, new.fixtures) == ("split.best", ["midpoints"])
    assert apply(write_known(path, read_known(path), run), run).exit_status == 0


def test_a_fixture_that_came_after_the_file_is_accepted_with_its_cause(path):
    assert "one-row" not in read_known(path).judged_fixtures
    explained = run_of(*both(fixtures=["subsets", "one-row"]), fixtures={"one-row": "failed"})
    assert apply(read_known(path), explained).exit_status == 0
    unexplained = run_of(*both(), fixtures={"one-row": "failed"})
    assert apply(read_known(path), unexplained).exit_status == 1


def test_a_fixture_under_a_new_cause_is_reported_once():
    new = worse_split(features=[], fixtures=["midpoints"])
    report = apply(read_known(FORMAT_1), run_of(*both(), new, fixtures={"midpoints": "failed"}))
    assert [found for found in report.findings if not found.known] == [new]


def test_a_judged_fixture_that_is_now_unsupported_is_a_finding(path):
    run = run_of(*both(), fixtures={"midpoints": "unsupported", "twoing": "unsupported"})
    report = apply(read_known(path), run)
    (new,) = [found for found in report.findings if not found.known]
    assert (new.clause, new.fixtures) == ("subject.answers", ["midpoints"])
    assert (report.clauses[-1].clause, report.clauses[-1].status) == ("subject.answers", "failed")
    assert write_known(path, read_known(path), run).judged_fixtures == {"subsets"}


def test_rewriting_the_same_findings_changes_nothing(path):
    assert rewritten(path, run_of(*both())) == FORMAT_1.read_text()


@pytest.mark.parametrize(
    ("kept", "stays", "goes"), [(0, "first", "second"), (1, "second", "first")]
)
def test_a_repaired_entry_takes_only_its_own_comments(path, kept, stays, goes):
    text = rewritten(path, run_of(both()[kept]))
    assert f"# Above the {stays}.\n[[deviation]]\n" in text
    assert goes not in text
    for comment in ("# For our release.", "# Beside a fixture.", "# A heading.", "# The end."):
        assert comment in text


def test_a_new_table_keeps_the_reason_and_the_comments(path):
    smaller = request_of([[1], [2]], [1, 2], weights=[1, 2])
    added = worse_split(clause="leaf.value")
    text = rewritten(path, run_of(*both(request=smaller, requests=[smaller] * 2), added))
    entry, _, last = read_known(path).findings
    assert (entry.request, entry.requests) == (smaller, [smaller] * 2)
    assert (entry.reason, last.cause) == ("Fixed in the next release.", added.cause)
    for line in FORMAT_1.read_text().splitlines():
        assert line.partition("#")[2] in text
    assert 'ticket = "T-12"' in text
    assert "# Above the second.\n[[deviation]]\n" in text


@pytest.mark.parametrize("before", ["# Above the second", "# The end"])
def test_the_fixtures_may_be_moved_down(path, before):
    text = path.read_text()
    fixtures = text[text.index("[fixtures]") : text.index("# A heading")]
    path.write_text(text.replace(fixtures, "").replace(before, fixtures + before))
    run = run_of(both()[1], worse_split(clause="leaf.value"), fixtures={"twoing": "failed"})
    text = rewritten(path, run)
    assert apply(read_known(path), run).exit_status == 0
    assert "# Above the second." in text
    assert "first" not in text


def test_a_file_saved_on_windows_is_the_same_file(path):
    path.write_bytes(b"\xef\xbb\xbf" + FORMAT_1.read_bytes().replace(b"\n", b"\r\n"))
    assert read_known(path) == read_known(FORMAT_1)


def test_a_file_with_only_its_format_can_be_filled_and_emptied(path):
    path.write_text("format = 1\n")
    rewritten(path, run_of(*both()))
    assert apply(read_known(path), run_of(*both())).exit_status == 0
    assert "deviation" not in rewritten(path, run_of())


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("format = 1", "format = 2", "has format 2.*upgrade"),
        ("format = 1", "", "does not give its format"),
        ("[fixtures]", "<<<<<<< HEAD", r"line \d+"),
        ("[fixtures]", "[fixture]", "fixture: Extra"),
        ('features = ["weights"]', "", r"deviation\[0\].features: Field required"),
        ('"stop.maximal"', '"stop.max"', "no clause 'stop.max'"),
        ("y = [1, 1, 2, 1]", "y = [1]", r"deviation\[0\]: y: 1 given"),
        ("x = [[1], [3], [4], [6]]", "x = 3", r"deviation\[0\]: x:"),
        ("For our", "F\udcf6r our", "not UTF-8"),
    ],
)
def test_a_damaged_file_gets_a_message(path, old, new, complaint):
    path.write_text(path.read_text().replace(old, new), errors="surrogateescape")
    with pytest.raises(ValueError, match=f"known.toml.*{complaint}"):
        read_known(path)


def test_two_entries_for_one_cause_are_refused(path):
    text = path.read_text()
    path.write_text(text + text[text.index("# Above the second") :])
    with pytest.raises(ValueError, match=r"deviation\[1\] and deviation\[2\]"):
        read_known(path)
