"""Run the real command line, as a user does."""

import atexit
import csv
import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile, gettempdir

import pytest

from lassocheck.checks.assignment.reading import locate
from lassocheck.grader.sandbox import for_own_code

COMMAND = [sys.executable, "-m", "lassocheck"]
SECONDS = 600
ENVIRONMENT, SPOOL = dict(os.environ), gettempdir()  # before any test changes them
needs_sandbox = pytest.mark.skipif(for_own_code() == "none", reason="grading needs Landlock")


def lassocheck(*args, cwd=".", code=0, fresh=False, **options):
    """Fails unless it exits with `code`. It runs in a fork of a warm interpreter, unless a `fresh`
    one is asked for. That has its own hash seed, and takes the options of `subprocess.run`."""
    run = _in_a_new_interpreter if fresh or sys.platform != "linux" else _in_a_fork
    done = run([*map(str, args)], os.fspath(Path(cwd).absolute()), **options)
    assert done.returncode == code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def _in_a_new_interpreter(arguments, cwd, **options):
    options |= {"capture_output": True, "encoding": "utf-8", "timeout": SECONDS}
    return subprocess.run([*COMMAND, *arguments], cwd=cwd, **options)


def _in_a_fork(arguments, cwd):
    with NamedTemporaryFile(dir=SPOOL) as stdout, NamedTemporaryFile(dir=SPOOL) as stderr:
        request = [arguments, cwd, dict(os.environ), stdout.name, stderr.name, SECONDS]
        print(json.dumps(request), file=_server().stdin, flush=True)
        status = int(_server().stdout.readline())
        output = (file.read().decode("utf-8") for file in (stdout, stderr))
        return subprocess.CompletedProcess(arguments, status, *output)


@cache
def _server():
    command = [sys.executable, "-P", Path(__file__).with_name("command_server.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = subprocess.Popen(command, cwd="/", env=ENVIRONMENT, text=True, **pipes)
    atexit.register(server.communicate)  # it ends when its input closes
    return server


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
