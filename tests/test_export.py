import csv
import zipfile
from pathlib import Path

import downloads
import pytest
from click.testing import CliRunner

from lassocheck.grader.cli import main
from lassocheck.grader.intake import find_submissions
from lassocheck.grader.result import Provenance, Result
from lassocheck.grader.store import Store

OUTCOMES = {"Ann One": ("graded", 80), "Bo Two": ("review", 50), "Cy Z": ("unreadable", None)}
FILL = ("--gradebook", "export.csv", "--column", "Lasso")


@pytest.fixture(autouse=True)
def graded_class(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    layout = downloads.canvas({name: {"hw.py": ""} for name in OUTCOMES})
    downloads.write_csv(Path("export.csv"), downloads.canvas_gradebook([*OUTCOMES, "Di \x1b[2J"]))
    with (
        find_submissions([downloads.write_zip(Path("in.zip"), layout)]) as download,
        Store.open(Path("out"), create=True) as store,
    ):
        for entry, (status, score) in zip(download.entries, OUTCOMES.values(), strict=True):
            result = Result(
                student=entry.identity.student,
                score=score,
                max_score=100,
                status=status,
                identity=entry.identity,
                provenance=Provenance("", "", "", "none", {}),
            )
            store.save(result, f"<p>{status}")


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
