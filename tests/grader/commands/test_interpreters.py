"""The user's Python may write a narrow encoding, or run with PYTHONOPTIMIZE."""

import os
import subprocess
import sys

import pytest
from commands import COMMAND, needs_sandbox, outcomes
from solvers import CATALOGUE, SOLUTION

KIT = [sys.executable, "-c", "from lassocheck.checks.self_check.command import kit; kit()"]
TEXTS = """
from lassocheck.checks.diagnosis.rules import RULES
from lassocheck.grader.validation.claim_table import CLAIMS, claim_table
print(claim_table(), [cause for _, cause, _ in RULES], [c.title for c in CLAIMS.values()])
"""


def output(command, cwd=None, **variables):
    done = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True)
    assert b"Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


@needs_sandbox
def test_a_name_that_the_output_cannot_hold_is_spelt_out(tmp_path):
    (tmp_path / "class").mkdir()
    (tmp_path / "class" / "Yılmaz-Müller.ipynb").write_text("{")
    (tmp_path / "class" / "other.py").write_text(SOLUTION)
    said = output([*COMMAND, "grade", "class", "--out", "数"], tmp_path, PYTHONIOENCODING="cp1252")
    assert rb"Y\u0131lmaz-M" + b"\xfcller" in said
    assert rb"Grades:   \u6570" in said
    assert outcomes(tmp_path / "数")["other"] == ("100.0", "graded")


@pytest.mark.parametrize("command", [COMMAND, KIT], ids=["full", "kit"])
def test_both_commands_spell_out_our_notation(tmp_path, command):
    (tmp_path / "assignment.toml").write_text('"‖β‖²" = 1', encoding="utf-8")
    (tmp_path / "my.py").touch()
    said = output([*command, "check", "my.py"], tmp_path, PYTHONIOENCODING="cp1252")
    assert b"||beta||\xb2 is not a key" in said


def test_pytest_spells_out_our_notation(tmp_path):
    (tmp_path / "my.py").write_text(CATALOGUE["Solves RSS/2"].source)
    command = [sys.executable, "-m", "pytest", "--lasso-solver", "my.py:lasso_cd", "-k", "optimal"]
    said = output(command, tmp_path, PYTHONIOENCODING="cp1252")
    assert b"1 failed" in said and b"minimise ||y - Xbeta||" in said
    assert rb"\u" not in said


def test_stripping_docstrings_changes_no_text():
    program = [sys.executable, "-c", TEXTS]
    assert output(program, PYTHONOPTIMIZE="2") == output(program)


def test_stripping_docstrings_changes_no_verdict(tmp_path):
    (tmp_path / "my.py").write_text(CATALOGUE["Solves RSS/2"].source)
    check = [*COMMAND, "check", "my.py"]
    said = output(check, tmp_path, PYTHONOPTIMIZE="2")
    assert b"Score: 78 / 100" in said
    assert said == output(check, tmp_path)
