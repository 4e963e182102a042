"""Run the real command line, as a user does."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from lassocheck.checks.assignment.reading import locate
from lassocheck.grader.sandbox import for_own_code

COMMAND = [sys.executable, "-m", "lassocheck"]
needs_sandbox = pytest.mark.skipif(for_own_code() == "none", reason="grading needs Landlock")


def lassocheck(*args, cwd=None, code=0, **options):
    """Fails unless it exits with `code`. Other options go to `subprocess.run`."""
    done = subprocess.run(
        [*COMMAND, *map(str, args)],
        cwd=cwd,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
        check=False,
        **options,
    )
    assert done.returncode == code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def grades(folder):
    """The rows of an output folder's grades.csv, by student."""
    with Path(folder, "grades.csv").open(encoding="utf-8-sig", newline="") as stream:
        return {row["student"]: row for row in csv.DictReader(stream)}


def outcomes(folder):
    """Each student's score and status, as grades.csv has them."""
    return {student: (row["score"], row["status"]) for student, row in grades(folder).items()}


def result(folder, student):
    return json.loads(Path(folder, "students", student, "result.json").read_bytes())


def write_assignment(folder, tables="", edits=()):
    """The default assignment, with each (old, new) of `edits` made and `tables` added."""
    text = locate("default").read_text(encoding="utf-8")
    for old, new in edits:
        assert old in text
        text = text.replace(old, new, 1)
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "assignment.toml").write_text(f"{text}\n{tables}", encoding="utf-8")
    return folder
