import csv
import zipfile
from itertools import repeat
from pathlib import Path

import downloads
import pytest
from click.testing import CliRunner

from lassocheck.grader.cli import main
from lassocheck.grader.intake import find_submissions
from lassocheck.grader.results.result import Provenance, Result
from lassocheck.grader.results.store import Store

OUTCOMES = {"Ann One": ("graded", 80), "Bo Two": ("review", 50), "Cy Z": ("unreadable", None)}
FILL = ("--gradebook", "export.csv", "--column", "Lasso")


def store_results(layout, outcomes, out="out"):
    with (
        find_submissions([downloads.write_zip(Path("in.zip"), layout)]) as download,
        Store.open(Path(out), create=True) as store,
    ):
        for entry, (status, score) in zip(download.entries, outcomes, strict=False):
            result = Result(
                student=entry.identity.student,
                score=score,
                max_score=100,
                status=status,
                identity=entry.identity,
                provenance=Provenance("", "", "", "none", {}),
            )
            store.save(result, f"<p>{status}")


@pytest.fixture(autouse=True)
def graded_class(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    downloads.write_csv(Path("export.csv"), downloads.canvas_gradebook([*OUTCOMES, "Di \x1b[2J"]))
    store_results(downloads.canvas({name: {"hw.py": ""} for name in OUTCOMES}), OUTCOMES.values())


def feedback(layout, *arguments):
    """What export says, and what it packs, when everyone in the download is graded."""
    store_results(layout, repeat(("graded", 80)), "other")
    run = CliRunner().invoke(main, ["export", "other", "--feedback", "back.zip", *arguments])
    assert run.exit_code == 0, run.output
    with zipfile.ZipFile("back.zip") as archive:
        return run.output, {name: archive.read(name) for name in archive.namelist()}


def export(*arguments):
    return CliRunner().invoke(main, ["export", "out", *arguments])


def test_only_graded_students_leave_and_the_rest_are_listed():
    run = export(*FILL, "--feedback", "back.zip")
    assert run.exit_code == 0
    with Path("out/gradebook.csv").open(encoding="utf-8-sig", newline="") as stream:
        assert [row[6] for row in csv.reader(stream)][3:] == ["80.00", "", "", ""]
    with zipfile.ZipFile("back.zip") as archive:
        pages = {name: archive.read(name) for name in archive.namelist()}
    assert pages == {"oneann_1001_1001000_feedback.html": b"<p>graded"}
    for listed in ("twobo_1002: review", "zcy_1003: unreadable", r"\x1b[2J, Di"):
        assert listed in run.output


def test_a_grade_is_replaced_only_if_an_export_wrote_it():
    def exported(score, cell, *options):
        store_results(downloads.canvas({"Ann One": {"hw.py": ""}}), [("graded", score)])
        rows = downloads.canvas_gradebook(OUTCOMES)
        rows[3][6] = cell
        downloads.write_csv(Path("export.csv"), rows)
        said = export(*FILL, *options).output
        with Path("out/gradebook.csv").open(encoding="utf-8-sig", newline="") as stream:
            return list(csv.reader(stream))[3][6], "--replace-grades" in said

    assert exported(80, "") == ("80.00", False)
    assert exported(90, "80") == ("90.00", False)
    assert exported(70, "80.00") == ("70.00", False)  # the 90 was never imported
    assert exported(70, "95", "--force") == ("95", True)
    assert exported(70, "B+") == ("B+", True)
    assert exported(70, "Needs Grading") == ("70.00", False)
    assert exported(70, "95", "--replace-grades") == ("70.00", False)


def test_other_users_cannot_read_what_is_exported():
    assert export(*FILL, "--to", "filled.csv", "--feedback", "back.zip").exit_code == 0
    assert {Path(name).stat().st_mode & 0o077 for name in ("filled.csv", "back.zip")} == {0}


def test_moodle_feedback_goes_only_to_those_whom_the_worksheet_vouches_for():
    layout = downloads.moodle({"Ann One": {"hw.py": ""}, "Lassoers": {"hw.py": ""}})
    said, packed = feedback(layout)
    assert not packed
    assert "give Moodle's grading worksheet" in said
    downloads.write_csv(Path("sheet.csv"), downloads.moodle_worksheet(["Ann One", "Bo Two"]))
    said, packed = feedback(layout, "--gradebook", "sheet.csv")
    assert list(packed) == ["Ann One_1001_assignsubmission_file_/feedback.html"]
    assert "Lassoers_1002: no row of the worksheet" in said
    assert "upload the worksheet first" in said


def test_brightspace_feedback_keeps_the_prefix_of_the_download():
    _, packed = feedback(downloads.brightspace({"Ann One": {"hw.py": ""}}, folders=False))
    assert list(packed) == ["1001-77 - Ann One - Mar 14, 2031 830 PM - feedback.html"]


def test_nbgrader_gets_all_that_release_feedback_reads():
    """It opens both text files beside every page, and a student fetches by the secret and the
    notebook's name. An empty secret fails an assertion."""
    secret = {"submission_secret.txt": "5e" * 64}
    work = {"ann": {"hw.v2.ipynb": "", **secret}, "bo": {"hw.ipynb": ""}, "cy": {"a.py": ""}}
    said, packed = feedback(downloads.nbgrader(work))
    assert packed.pop("feedback/bo/lasso/submission_secret.txt")
    assert packed == {
        "feedback/ann/lasso/hw.v2.html": b"<p>graded",
        "feedback/ann/lasso/submission_secret.txt": b"5e" * 64,
        "feedback/ann/lasso/timestamp.txt": b"2031-03-14 20:30:10.524219 UTC",
        "feedback/bo/lasso/hw.html": b"<p>graded",
        "feedback/bo/lasso/timestamp.txt": b"2031-03-14 20:30:10.524219 UTC",
        "by-hand/cy/feedback.html": b"<p>graded",
    }
    assert "send these yourself (2):\n  bo: " in said


def test_only_its_own_unedited_files_are_replaced():
    assert export(*FILL).exit_code == export(*FILL).exit_code == 0
    Path("out/gradebook.csv").write_bytes(b"edited")
    assert "--force" in export(*FILL, "--feedback", "back.zip").output
    assert Path("out/gradebook.csv").read_bytes() == b"edited"
    assert not Path("back.zip").exists()
    assert export(*FILL, "--force").exit_code == 0
    assert b"80.00" in Path("out/gradebook.csv").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "--gradebook"),
        ((*FILL, "--to", "./export.csv", "--force"), "never changed"),
        ((*FILL, "--to", "a", "--feedback", "a"), "different names"),
        (("--feedback", "in.zip"), "--force"),
    ],
)
def test_a_refusal_changes_no_input(arguments, cause):
    before = [Path(name).read_bytes() for name in ("export.csv", "in.zip")]
    run = export(*arguments)
    assert run.exit_code != 0
    assert cause in run.output
    assert [Path(name).read_bytes() for name in ("export.csv", "in.zip")] == before
