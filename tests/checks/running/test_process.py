"""Loading and running a program in its own process."""

import subprocess
import sys

import numpy as np
import psutil
import pytest
from running_support import attempt, cells, eventually, function, has_ended, job, runner, value

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.running.launching import Unconfined
from lassocheck.checks.running.protocol import OutOfTime
from lassocheck.grader.sandbox import open_launcher, require

ENDLESS = "while True: pass"


@pytest.fixture(scope="module")
def launcher():
    """The quickest launcher that this system has."""
    try:
        require("landlock")
    except Refusal:
        yield Unconfined(sys.executable)
    else:
        with open_launcher("landlock", sys.executable) as confined:
            yield confined


def faults(running):
    return [(statement.place, fault.kind) for statement, fault in running.load_faults]


def answer(running, *args):
    return running.run("f", [job(*args)], 30)[0]


def test_failing_statements_cost_only_themselves(launcher):
    failing = [
        "open('absent.csv')",
        "int(input('n?'))",
        "exit()",
        ENDLESS,
        "import os; os._exit(3)",
    ]
    with runner(launcher, *failing, "print 1", function(""), statement_seconds=0.3) as running:
        assert value(answer(running)) == 1
        kinds = [kind for _, kind in faults(running)]
    assert kinds == ["raised", "raised", "raised", "timeout", "died", "raised"]


def test_a_statement_that_passes_a_cap_is_not_run_again(launcher):
    greedy = "import numpy as np; began = True; np.empty(2 ** 57)"
    with runner(launcher, greedy, function("return 'began' in globals()")) as running:
        assert (faults(running), value(answer(running))) == ([("cell 1", "limit")], 0)


def test_input_is_empty_while_loading_and_refused_in_a_solver(launcher):
    with runner(launcher, "N = int(input('n?') or 7)", function("return N")) as running:
        assert value(answer(running)) == 7
    assert attempt(launcher, "input()").fault.message.startswith("EOFError")


@pytest.mark.parametrize(
    "bar", ["tqdm.notebook import tqdm", "tqdm import tqdm_notebook", "tqdm.auto import tqdm"]
)
def test_notebook_progress_bars_are_plain(launcher, bar):
    pytest.importorskip("tqdm")
    assert value(attempt(launcher, f"from {bar} as bar\nreturn sum(bar(range(4)))")) == 6


def test_notebook_habits_load(launcher):
    statements = [
        "get_ipython().run_line_magic('matplotlib', 'inline'); display(1)",
        "import dataclasses, pickle",
        "@dataclasses.dataclass\nclass Fit:\n    beta: NeverImported",
        function("return pickle.loads(pickle.dumps(Fit(2))).beta"),
    ]
    with runner(launcher, *statements) as running:
        assert (faults(running), value(answer(running))) == ([], 2)


def test_early_statements_are_retried_unless_superseded(launcher):
    statements = [("a = b + 1", "a"), ("b = c + 1", "b"), ("d = c", "d"), ("d = 9", "d")]
    with runner(launcher, *statements, ("c = 1", "c"), function("return a, d")) as running:
        assert value(answer(running)) == [3, 9]


def test_siblings_are_guarded_and_cannot_replace_numpy(launcher):
    siblings = {
        "course.utils": cells("1 / 0", ENDLESS, "from .sizes import n"),
        "course.sizes": cells("n = 4"),
        "numpy": cells("ones = None"),
    }
    statements = ["from course.utils import n", "import numpy", function("return numpy.ones(n)")]
    with runner(launcher, *statements, siblings=siblings, statement_seconds=0.3) as running:
        assert value(answer(running)) == [1, 1, 1, 1]
        assert faults(running) == [("cell 1", "raised"), ("cell 2", "timeout")]


def test_many_endless_statements_are_not_each_waited_for(launcher):
    with runner(launcher, *[ENDLESS] * 6, function(""), statement_seconds=0.3) as running:
        assert value(answer(running)) == 1
        messages = [fault.message for _, fault in running.load_faults]
    assert messages == ["did not finish in 0.3 s"] * 2 + ["did not finish in 0.03 s"] * 4
    endless = runner(launcher, *[ENDLESS] * 40, statement_seconds=0.1)
    with endless, pytest.raises(OutOfTime, match="12 statements"):
        answer(endless)


def test_tracebacks_name_cells_and_stay_short(launcher):
    helper = "def g(n):\n    return g(n - 1) if n else 1 / n"
    with runner(launcher, helper, function("g(500)")) as running:
        assert answer(running).fault.traceback.splitlines() == [
            "cell 2, line 2, in f",
            "    g(500)",
            "cell 1, line 2, in g",
            "    return g(n - 1) if n else 1 / n",
        ]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (ENDLESS, "timeout"),
        ("threading.Event().wait()", "timeout"),
        ("10 ** 10 ** 9", "timeout"),
        ("os._exit(0)", "died"),
        ("os.abort()", "died"),
        ("np.empty(2 ** 57)", "limit"),
    ],
)
def test_a_fatal_job_ends_the_run_and_the_next_reloads(launcher, body, kind):
    source = f"def f(bad):\n    if bad:\n        {body}\n    return 1"
    with runner(launcher, "import os, threading, numpy as np", source) as running:
        good, bad = running.run("f", [job(False), job(True), job(False)], 0.3)
        assert (value(good), bad.fault.kind, value(answer(running, False))) == (1, kind, 1)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("sys.exit(2)", "SystemExit: 2"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("raise ValueError('\\ud800' + '😀' * 10 ** 6)", "ValueError: ?" + "😀" * 486 + "…"),
        ("raise type('Odd', (Exception,), {'__str__': None})", "Odd"),
    ],
    ids=["exit", "interrupt", "long", "unprintable"],
)
def test_any_exception_is_reported(launcher, body, message):
    fault = attempt(launcher, body).fault
    assert (fault.kind, fault.message) == ("raised", message)


def test_a_missing_function_answers_every_job(launcher):
    with runner(launcher) as running:
        assert [each.fault.kind for each in running.run("f", [job(), job()], 30)] == ["missing"] * 2


def test_restart_forgets_state_and_randomness_repeats(launcher):
    source = function("seen.append(1); return len(seen), np.random.default_rng().random()")
    with runner(launcher, "import numpy as np; seen = []", source) as running:
        first, second = value(answer(running)), value(answer(running))
        running.restart()
        assert value(answer(running)) == first
        assert second == [2, first[1]]


def test_the_total_allowance_is_not_a_fault(launcher):
    source = function("threading.Event().wait(0.1)")
    with runner(launcher, "import threading", source, total_seconds=0.3) as running:  # noqa: SIM117
        with pytest.raises(OutOfTime):
            running.run("f", [job()] * 300, 30)


@pytest.mark.parametrize(
    "forgery",
    ["""b'{"values": [[[[], "AAAAAAAAAAA="]]]}\\n'""", "b'\\xff\\n'", "b'9' * 10 ** 7"],
    ids=["plausible", "garbled", "oversized"],
)
def test_a_forged_reply_earns_nothing(launcher, forgery):
    body = f"""
        import contextlib
        for descriptor in range(3, 64):
            with contextlib.suppress(OSError):
                os.write(descriptor, {forgery})
    """
    assert attempt(launcher, body).fault.kind == "died"


@pytest.mark.parametrize(
    ("body", "module"),
    [
        ("from sklearn.preprocessing import scale; scale(np.eye(2))", ""),
        ("import sklearn.linear_model, scipy.optimize, inspect; inspect.stack()", ""),
        ("import scipy.optimize as o; o.minimize(lambda b: b @ b, [1.0])", "scipy.optimize"),
        (
            "import importlib; m = importlib.import_module('sklearn.linear_model')\n"
            "m.Lasso().fit(np.eye(2), [1, 2])",
            "sklearn.linear_model",
        ),
        (
            "from sklearn.linear_model._cd_fast import enet_coordinate_descent as solve\n"
            "solve(np.zeros(1), 1.0, 0.0, np.ones((1, 1)), np.ones(1), 9, 0.1, np.random)",
            "sklearn.linear_model",
        ),
        (
            "from scipy.optimize import nnls\n"
            "t = threading.Thread(target=nnls, args=(np.eye(2), np.ones(2))); t.start(); t.join()",
            "scipy.optimize",
        ),
        ("sys.setprofile(None)", "scipy.optimize"),
        ("hook = sys.getprofile(); sys.setprofile(None); sys.setprofile(hook)", "scipy.optimize"),
        ("f()", ""),
        ("import lassocheck.reference", "lassocheck"),
        ("import skglm.absent_part", "skglm"),
    ],
)
def test_delegation(launcher, body, module):
    assert attempt(launcher, body, imports=("sklearn.preprocessing",)).delegated == module


def test_an_import_refused_while_loading_counts_only_where_it_is_used(launcher):
    refused = ("from lassocheck.reference import lasso", "lasso")
    with runner(launcher, refused, function("if args[0]: lasso()")) as running:
        replies = running.run("f", [job(False), job(True)], 30)
    assert [reply.delegated for reply in replies] == ["", "lassocheck"]


def test_unconfined_code_gets_its_path_large_inputs_and_no_audience(tmp_path, capfd):
    (tmp_path / "course_helper.py").write_text("n = 5", encoding="utf-8")
    body = """
        import course_helper
        print(args, "β"); sys.stderr.write("β" * 10 ** 6)
        for _ in range(1024):
            os.write(1, bytes(2 ** 20))
        return args[0].sum(axis=0) * course_helper.n
    """
    launcher = Unconfined(sys.executable, [str(tmp_path)])
    assert value(attempt(launcher, body, np.ones((2, 50_000)))) == [10] * 50_000
    assert capfd.readouterr() == ("", "")


def test_unconfined_code_is_stopped_for_time_and_memory():
    launcher = Unconfined(sys.executable)
    assert attempt(launcher, ENDLESS, seconds=0.1).fault.kind == "timeout"
    hog = attempt(launcher, "held = np.ones(40_000_000); threading.Event().wait(60)", memory_mb=256)
    assert hog.fault.message == "used more than 256 MB of memory"


def test_a_child_that_cannot_start_is_our_failure(monkeypatch, tmp_path):
    (tmp_path / "numpy.py").write_text("raise ImportError('broken install')", encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(RuntimeError, match="broken install"):
        attempt(Unconfined(sys.executable), "")


@pytest.mark.parametrize("isolation", ["none", "landlock"])
@pytest.mark.parametrize("ending", ["kill", "interrupt"])
def test_nothing_outlives_the_grader(isolation, ending, tmp_path, monkeypatch, request):
    if sys.platform == "win32":
        pytest.skip("needs POSIX signals")
    try:
        require(isolation)
    except Refusal as refusal:
        pytest.skip(str(refusal))
    script = f"""if True:
        import sys, running_support
        from lassocheck.grader.sandbox import open_launcher
        with open_launcher({isolation!r}, sys.executable) as launcher:
            running_support.attempt(launcher, "open('begun', 'w')\\nwhile True: pass")
    """
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command, support = [sys.executable, "-c", script], request.config.rootpath / "tests/support"
    with psutil.Popen(command, cwd=support, stderr=subprocess.DEVNULL) as grader:
        eventually(lambda: any(tmp_path.rglob("begun")))
        descendants = grader.children(recursive=True)
        grader.send_signal(9 if ending == "kill" else 2)
    assert descendants
    eventually(lambda: all(map(has_ended, descendants)))
    assert not any(tmp_path.iterdir())
