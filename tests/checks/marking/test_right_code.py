"""Right code is not charged for how it is read, for being slow, or for our own troubles."""

import json
import select
import shutil
import socket
import sys
from functools import cache
from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from running_support import cells, function, job, value
from solvers import SOLUTION, marker_for

from lassocheck.checks.assignment.reading import read_assignment
from lassocheck.checks.base.schema import Limits
from lassocheck.checks.loading.program import Definition, Program
from lassocheck.checks.marking.checking import Checker, load_for
from lassocheck.checks.running.connection import Resources
from lassocheck.checks.running.environment import interpreter
from lassocheck.checks.running.launching import Unconfined
from lassocheck.checks.running.patience import PatientRunner
from lassocheck.grader.sandbox import for_own_code, open_launcher

ASSIGNMENT = read_assignment("default")
NUMPY = "import numpy as np\n"
THRESHOLD = "def soft_threshold(a, t): return np.sign(a) * max(abs(a) - t, 0.0)"
SOLVE = "return np.linalg.solve(X.T @ X + alpha * np.eye(X.shape[1]), X.T @ y)"
RIDGE = f"def ridge(X, y, alpha): {SOLVE}"
SCRATCH = "def ridge(X, y, alpha): return np.linalg.lstsq(X, y)[0]"


@pytest.fixture(scope="module")
def launcher():
    with open_launcher(for_own_code(), interpreter(ASSIGNMENT.environment), ()) as opened:
        yield opened


@cache
def marker(roles, **limits):
    functions = {role: each for role, each in ASSIGNMENT.functions.items() if each.name in roles}
    return marker_for(replace(ASSIGNMENT, functions=functions, limits=Limits(**limits)))


def check(launcher, *sources, files=(), names=("ridge",), **limits):
    """The share of the marks that a notebook earns, and its report."""
    saved = [{"cell_type": "code", "source": source} for source in (NUMPY, *sources)]
    texts = {"hw.ipynb": json.dumps({"cells": saved, "nbformat": 4}), **dict(files)}
    checker = Checker(marker(names, **limits), launcher)
    program = load_for(
        checker.marker.assignment, {path: text.encode() for path, text in texts.items()}
    )
    report = checker.check(program, explain=False)
    return report.earned / checker.marker.assignment.max_score, report


def guarded(error):
    return f"def ridge(X, y, alpha):\n  try: return X[0] * 0 / 0\n  except {error}: {SOLVE}"


READS_ONE = RIDGE.replace("alpha *", "ONE * alpha *")
RUN_ALL_WORKS = {
    "seterr": ["np.seterr(invalid='raise')", guarded("FloatingPointError")],
    "filter": ["import warnings\nwarnings.filterwarnings('error')", guarded("RuntimeWarning")],
    "setting among experiments": [
        guarded("FloatingPointError"),
        "def setup(): np.seterr(invalid='raise')",
        "open('data.csv')\nwhile True: pass\nsetup()\nridge(np.eye(2), np.ones(2), 1)",
    ],
    "setting after packages": [
        "import pandas as pd",
        guarded("FloatingPointError"),
        "from sklearn.linear_model import ridge_regression as ridge",
        "def main():\n  import matplotlib.pyplot as plt\n  pd.set_option('display.precision', 3)"
        "\n  np.seterr(invalid='raise')\n  ridge(np.eye(2), np.ones(2), 1)\nmain()",
    ],
    "setting beside a failed sweep": [
        "np.seterr(invalid='raise')\nONE = 1",
        guarded("FloatingPointError").replace("alpha *", "ONE * alpha *"),
        "for ONE in (2, 1): ridge(*np.load('absent.npy'))",
    ],
    "env": ["import os\n%env ONE=1", READS_ONE.replace("ONE", "int(os.environ['ONE'])")],
    "globals": ["globals()['ONE'] = 1", READS_ONE],
    "function by globals": [RIDGE.replace("ridge", "mine"), "globals()['ridge'] = mine"],
    "exec": ["exec('ONE = 1')", READS_ONE],
    "folder": ["import os\nos.mkdir('out')", RIDGE.replace(": ", ": np.save('out/y', y); ")],
    "recursion limit": [
        "import sys\nsys.setrecursionlimit(3000)\ndef one(n): return one(n - 1) if n else 1",
        READS_ONE.replace("ONE", "one(1500)"),
    ],
    "ipytest": [f"%%ipytest -q\n{RIDGE}\ndef test_it(): assert ridge"],
}


@pytest.mark.parametrize("sources", RUN_ALL_WORKS.values(), ids=RUN_ALL_WORKS)
def test_what_works_under_run_all_earns_full_marks(launcher, sources):
    share, report = check(launcher, *sources)
    assert (share, report.review) == (1, ())


@pytest.mark.parametrize("placeholder", ["", "def ridge(X, y, alpha): pass"])
def test_a_function_may_be_in_a_second_file(launcher, placeholder):
    files, names = {"part2.py": RIDGE}, ("soft_threshold", "ridge")
    share, report = check(launcher, THRESHOLD, placeholder, files=files, names=names)
    assert (share, report.review) == (1, ())


def test_a_scratch_version_is_held_and_said_to_matter(launcher):
    share, report = check(launcher, RIDGE, SCRATCH)
    assert share < 1 and "as defined before cell 3" in report.review[0]
    assert [note.matters for note in report.notes if "replaces" in note.text] == [True]


@pytest.mark.parametrize(
    "sources",
    [
        ["globals()['ONE'] = 1", READS_ONE, SCRATCH],
        [f"%%writefile lib.py\n{NUMPY}{version}" for version in (RIDGE, SCRATCH)],
    ],
)
def test_a_scratch_version_is_held_however_the_first_is_set_up(launcher, sources):
    share, report = check(launcher, *sources)
    assert share < 1 and "as defined before" in report.review[0]


def test_a_right_version_under_an_unknown_magic_is_held(launcher):
    share, report = check(launcher, SCRATCH, f"%%memit\n{RIDGE}")
    assert share < 1 and "as defined at cell 3" in report.review[0]


@pytest.mark.parametrize(
    ("start", "setting"),
    [
        ("ONE = 2", "ONE"),
        ("C = {'one': [2]}", "C['one'][0]"),
        ("class C: one = 2", "C.one"),
        ("import types\nC = types.SimpleNamespace(one=np.array([2]))", "C.one[0]"),
        ("import lib", "lib.one"),
    ],
)
def test_a_half_done_experiment_neither_counts_nor_holds(launcher, start, setting):
    sweep = f"for n in (1, 2):\n  {setting} = n\n  ridge(*np.load('absent.npy'))"
    sources = start, READS_ONE.replace("ONE", setting), sweep
    share, report = check(launcher, *sources, files={"lib.py": "one = 2"})
    assert share < 1 and not report.review


def test_a_name_that_only_a_failed_experiment_sets_is_held(launcher):
    share, report = check(launcher, READS_ONE, "for ONE in (2, 1): ridge(*np.load('absent.npy'))")
    assert share < 1 and "only an experiment" in report.review[0]


def test_other_readings_change_nothing_outside_with_no_sandbox(tmp_path):
    kept = tmp_path / "results.csv"
    kept.write_text("mine")
    with socket.create_server(("127.0.0.1", 0)) as server:
        share, _ = check(
            Unconfined(sys.executable),
            "import multiprocessing, os, shutil, socket, sqlite3, subprocess",
            f"HOME, FILE, ONE = {str(tmp_path)!r}, {str(kept)!r}, 2",
            READS_ONE,
            "with open(FILE, 'w') as f: print(ridge(np.eye(2), np.ones(2), 1), file=f)",
            "for ONE in [2]: ridge(np.eye(2), np.ones(2), 1); open(FILE, 'w')",
            "os.remove(FILE)\nos.rename(FILE, 'here')\nshutil.rmtree(HOME)\nos.truncate(FILE, 0)",
            "os.remove('results.csv', dir_fd=os.open(HOME, os.O_RDONLY))",
            "os.symlink(FILE, 'link')\nopen('link', 'w')\nsqlite3.connect(HOME + '/db')",
            "os.system(f'rm {FILE}')\nsubprocess.run(['rm', FILE])",
            "job = multiprocessing.get_context('spawn').Process(target=os.remove, args=[FILE])",
            f"job.start()\njob.join()\nsocket.create_connection({server.getsockname()})",
            "os.mkdir('out')\nnp.save('out/one', 1)\nglobals()['ONE'] = 2",
            "def last(): np.load('out/one.npy'); globals()['ONE'] = 1\nlast()",
        )
        assert select.select([server], [], [], 0)[0] == []
    assert (share, list(tmp_path.iterdir()), kept.read_text()) == (1, [kept], "mine")


def test_what_piles_up_over_our_calls_costs_nothing(launcher):
    piles = RIDGE.replace(": ", ": KEPT.append(1); KEPT[9:] and np.empty(2 ** 57); ")
    share, report = check(launcher, "KEPT = []", piles)
    assert (share, report.review) == (1, ())


def test_a_limit_passed_on_some_cases_only_is_held(launcher):
    hungry = RIDGE.replace(": ", ": np.empty(2 ** 57 * (X.shape[1] > len(X))); ")
    share, report = check(launcher, hungry)
    assert share < 1 and "finished some cases" in report.review[0]


def test_a_worse_draft_and_a_setting_do_not_excuse_a_mistake(launcher):
    draft, slip = "def ridge(X, y, alpha): return 0 * X[0]", RIDGE.replace("+ alpha", "+ 2 * alpha")
    share, report = check(launcher, "np.seterr(all='ignore')", draft, slip)
    assert share < 1 and not report.review


def test_all_readings_share_the_total_allowance(launcher):
    """Each reading alone takes a third of it, and the right one comes last."""
    work = "import time\nstart = time.process_time()\nwhile time.process_time() < start + 0.3: pass"
    slow = "def spend():\n  " + work.replace("\n", "\n  ") + "\n  return 0\nZERO = spend()"
    drafts = [f"def ridge(X, y, alpha): return X[0] * ZERO + {n}" for n in range(6)]
    _, report = check(launcher, slow, RIDGE, *drafts, total_seconds=0.9)
    assert "total allowance" in report.review[-1]


@pytest.mark.parametrize("handler", ["raise", "return 0 * X[0]"])
def test_a_full_disk_is_our_failure(launcher, monkeypatch, handler):
    """NumPy reports a short write with no error number."""
    source = (
        "def ridge(X, y, alpha):\n  np.save('y', y)\n"
        f"  try: raise OSError('9 requested and 0 written')\n  except OSError: {handler}"
    )
    assert check(launcher, source)[0] == 0
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(OSError, match="full"):
        check(launcher, source)
    assert check(launcher, SCRATCH)[0] < 1  # which writes nothing


def test_a_solver_that_is_slow_on_every_case_is_held(launcher):
    logs = "        loss = sum(range(10 ** 10))\n        previous ="
    source = SOLUTION.replace("        previous =", logs)
    _, report = check(launcher, source, names=("lasso_cd",), case_seconds=0.1)
    assert "may only be slow" in report.review[0]


def patient(launcher, body, seconds):
    program = Program("hw.py", "hw", cells("import time", function(body)), {"f": Definition()})
    return PatientRunner(program, launcher, Limits(case_seconds=seconds), (), Resources(60))


@pytest.mark.parametrize(
    ("body", "endless"),
    [
        ("while True: time.sleep(1)", True),
        ("n = 0\nwhile n < 100: pass", True),
        ("change = 1\nwhile change > 1e-6: change += 1", True),
        ("for n in range(10 ** 12): pass", True),
        ("n = 0\nwhile n < 10 ** 6: n += 1; sum(range(1000))", False),
        ("for n in range(10 ** 6): sum(range(1000))", False),
        ("change = 1\nwhile change > 1e-99: change *= 0.9999; sum(range(1000))", False),
    ],
)
def test_an_endless_loop_is_told_from_a_slow_one(launcher, body, endless):
    with patient(launcher, body, 0.2) as running:
        [reply] = running.run("f", [job()], 0.2)
    assert reply.timed_out and (reply.endless, "f" in running.slow) == (endless, not endless)


def test_a_function_that_has_finished_a_case_gets_more_time(launcher):
    body = "start = time.process_time()\nwhile time.process_time() < start + args[0]: pass"
    with patient(launcher, body, 0.2) as running:
        assert [value(reply) for reply in running.run("f", [job(0), job(0.4)], 0.2)] == [1, 1]
