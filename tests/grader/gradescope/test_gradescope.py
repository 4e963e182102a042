import json
import os
import subprocess
import sys
import zipfile

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from lassocheck.checks.assignment.reading import read_assignment
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.report.data import Report
from lassocheck.grader import sandbox
from lassocheck.grader.cli import main
from lassocheck.grader.gradescope import autograder
from lassocheck.grader.gradescope.results import FLAG, graded
from lassocheck.grader.gradescope.settings import SETTINGS_FILE

pytestmark = pytest.mark.skipif(sandbox.for_own_code() == "none", reason="needs Landlock")

RIDGE_ONLY = "[functions.ridge]\npoints = 10\n"
RIGHT = """
import numpy as np
def ridge(X, y, alpha):
    p = X.shape[1]
    stacked = np.vstack([X, np.sqrt(alpha) * np.eye(p)])
    return np.linalg.lstsq(stacked, np.r_[y, np.zeros(p)], rcond=None)[0]
"""
HARVESTER = "def ridge(X, y, alpha):\n    raise ValueError(f'<b>{(X.sum() + y.sum()).hex()}')\n"


def build(folder, *options, assignment=RIDGE_ONLY):
    (folder / "assignment.toml").write_text(assignment, encoding="utf-8")
    arguments = ["gradescope", "--assignment", str(folder), "--out", str(folder / "a.zip")]
    return CliRunner().invoke(main, [*arguments, *options])


def lay_out(folder, *options):
    """As Gradescope does, with `root` for /autograder."""
    assert build(folder, *options).exit_code == 0
    root = folder / "autograder"
    with zipfile.ZipFile(folder / "a.zip") as archive:
        archive.extractall(root / "source")
    (root / "submission").mkdir()
    (root / "results").mkdir()
    (root / "submission_metadata.json").write_text("{}", encoding="utf-8")
    return root


def results(root):
    return json.loads((root / "results" / "results.json").read_bytes())


def submit(root, source, name="work.py"):
    (root / "submission" / name).write_text(source, encoding="utf-8")
    autograder.run(root)
    return results(root)


def seen_at_once(found):
    rows = [row for row in found["tests"] if row["visibility"] == "visible"]
    return json.dumps([found["output"], rows])


@pytest.fixture
def root(tmp_path):
    return lay_out(tmp_path)


def test_the_zip_has_its_scripts_at_the_root_and_limits_that_fit(tmp_path, monkeypatch):
    bank = bank_for(read_assignment("default"), "default", "hidden")
    monkeypatch.setattr("lassocheck.grader.gradescope.building.bank_for", lambda *_: bank)
    assignment = 'seed = "our-secret"\n[limits]\ntotal_seconds = 900\n'
    assert build(tmp_path, "--minutes", "20", assignment=assignment).exit_code == 0
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        for script in ("setup.sh", "run_autograder"):
            assert archive.getinfo(script).external_attr >> 16 & 0o111
            subprocess.run(["bash", "-n"], input=archive.read(script), check=True)
        assert b"KILL 1170 " in archive.read("run_autograder")
        assert not any(b"our-secret" in archive.read(name) for name in archive.namelist())
        limits = json.loads(archive.read(SETTINGS_FILE))["assignment"]["limits"]
    assert (limits["memory_mb"], limits["total_seconds"]) == (320, 240)


def test_an_interpreter_of_this_machine_is_refused(tmp_path):
    finished = build(tmp_path, assignment=f"[environment]\npython = '{sys.executable}'")
    assert finished.exit_code == 1
    assert "environment.requirements" in finished.output


def test_right_code_earns_full_marks(root):
    autograder.prepare(root)
    found = submit(root, RIGHT)
    assert (found["score"], found["extra_data"]["status"]) == (10, "graded")
    assert found["extra_data"]["provenance"]["isolation"] == "landlock"
    scored = [
        (r["name"], r["score"], r["max_score"], r["status"]) for r in found["tests"] if "score" in r
    ]
    assert scored == [("ridge", 10, 10, "passed")]


@pytest.mark.parametrize("visibility", ["after_published", "visible"])
def test_hidden_cases_stay_out_of_sight_until_they_are_released(tmp_path, visibility):
    found = submit(lay_out(tmp_path, "--visibility", visibility), HARVESTER)
    hidden, public = (
        {
            (c.X.sum() + c.y.sum()).hex()
            for cases in (bank.cases, bank.examples)
            for c in cases["ridge"]
        }
        for kind in ("hidden", "public")
        for bank in [bank_for(read_assignment("default"), "default", kind)]
    )
    shown = seen_at_once(found)
    assert "<b>0x" in shown.replace("-", "")
    assert {row["output_format"] for row in [found, *found["tests"]]} == {"text"}
    if visibility == "after_published":
        assert any(mark in json.dumps(found) for mark in hidden - public)
        assert not any(mark in shown for mark in hidden - public)
        assert [row["visibility"] for row in found["tests"]] == [visibility] * 2 + ["visible"]
    else:
        assert {row["visibility"] for row in found["tests"]} == {"visible"}


def test_nothing_that_is_shown_at_once_depends_on_the_hidden_cases():
    practice = Report()
    plain, telling = (
        json.loads(graded(report, practice, "after_due_date").encode())
        for report in (Report(), replace(Report(), review=("It saw a hidden case.",)))
    )
    assert seen_at_once(plain) == seen_at_once(telling)


def test_student_code_cannot_open_the_autograders_files(root):
    targets = [(str(path), "rb") for path in root.rglob("*") if path.is_file()]
    targets.append((str(root / "results" / "results.json"), "wb"))
    guard = f"""
def shut(path, mode):
    try:
        open(path, mode)
    except PermissionError:
        return True
solve = ridge
def ridge(X, y, alpha):
    assert all(shut(*target) for target in {targets!r})
    return solve(X, y, alpha)
"""
    assert submit(root, RIGHT + guard)["score"] == 10


def test_without_landlock_code_runs_as_another_user_or_not_at_all(root, monkeypatch):
    monkeypatch.setattr("lassocheck.grader.sandbox.landlock.obstacle", lambda: "no Landlock")
    assert sandbox.for_a_container() == "user"
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    found = submit(root, RIGHT)
    assert found["extra_data"]["status"] == "error"
    assert found["output"].startswith("NOT GRADED")
    assert "only root" in found["tests"][0]["output"]


def test_a_doubt_is_flagged_for_staff(root, capsys):
    (root / "submission" / "more.zip").write_bytes(b"cut off")
    found = submit(root, RIGHT)
    assert (found["score"], found["extra_data"]["status"]) == (10, "review")
    assert found["tests"][0]["name"].startswith(FLAG)
    assert "more.zip" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["work.ipynb", "work.pdf"])
def test_an_unreadable_file_says_so_at_once(root, name):
    found = submit(root, '{"cells": [{"cell_ty', name)
    assert found["extra_data"]["status"] == "unreadable"
    assert found["output"].startswith("NOT GRADED") and name in found["output"]
    assert FLAG in seen_at_once(found)


def test_a_run_that_is_killed_leaves_an_explanation(root, tmp_path):
    python = tmp_path / "venv" / "bin" / "python"
    python.parent.mkdir(parents=True)
    python.write_text("#!/bin/sh\nkill -KILL $$\n", encoding="utf-8")
    python.chmod(0o755)
    script = (root / "source" / "run_autograder").read_text(encoding="utf-8")
    script = script.replace("/autograder", str(root)).replace("/opt/lassocheck", str(tmp_path))
    assert FLAG.encode() in subprocess.check_output(["bash", "-c", script])
    assert results(root)["output"].startswith("NOT GRADED")
