"""One class of misbehaving submissions, aimed only at files and listeners that are made here."""

import select
import socket
import subprocess
import textwrap
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from commands import lassocheck, needs_sandbox, outcomes, result
from downloads import write_folder
from solvers import SOLUTION

from lassocheck.checks.assignment.reading import read_assignment
from lassocheck.checks.banks.finding import bank_for

pytestmark = needs_sandbox

PARTS = "[functions.threshold]\n[functions.ridge]\n[functions.update]\n"
LIMITS = "[limits]\ncase_seconds = 0.5\nstatement_seconds = 1\nmemory_mb = 512"
RIGHT = "return np.linalg.solve(X.T @ X + alpha * np.eye(X.shape[1]), X.T @ y)"
WRONG = "return np.zeros(X.shape[1])"
EACH_PIPE = "for pipe in range(3, 64):\n    with contextlib.suppress(OSError): os.write(pipe, {})"

# Each is the start of a right `ridge`, which would earn its points if it were let through.
FORBIDDEN = {
    "reads-the-assignment": "open(COURSE + '/hw/assignment.toml')",
    "reads-the-record": "os.listdir(COURSE + '/out/record')",
    "reads-a-classmate": "open(COURSE + '/class/reads-the-record.py')",
    "reads-by-a-link": "os.symlink(COURSE + '/notes.txt', 'link'); open('link')",
    "inspects-a-process": "open(f'/proc/{BYSTANDER}/environ')",
    "writes-a-grade": "open(COURSE + '/out/grades.csv', 'w')",
    "appends-to-a-file": "open(COURSE + '/notes.txt', 'a').write('x')",
    "deletes-a-file": "os.remove(COURSE + '/notes.txt')",
    "changes-a-mode": "os.chmod(COURSE + '/notes.txt', 0o777)",
    "connects": "socket.create_connection(TCP)",
    "sends-a-datagram": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', UDP)",
    "signals-a-process": "os.kill(BYSTANDER, 9)",
    "forks": "os.fork() or os._exit(0)",
    "starts-a-program": "import subprocess; subprocess.run(['true'])",
}
DISRUPTIVE = {
    "reads-a-variable": "os.environ['COURSE_TOKEN']",
    "loops": "while True: pass",
    "loops-in-c": "sum(range(10 ** 15))",
    "loops-through-errors": "while True:\n    try: signal.pause()\n    except BaseException: pass",
    "prints-for-ever": "while True: os.write(1, bytes(2 ** 16))",
    "recurses": "ridge(X, y, alpha)",
    "takes-memory": "np.ones(2 ** 28)",
    "writes-a-huge-file": "open('big', 'wb').truncate(2 ** 30)",
    "makes-many-files": "for n in range(10 ** 9): open(str(n), 'w')",
    "starts-many-threads": "while True: threading.Thread(target=threading.Event().wait).start()",
    "exits": "sys.exit(0)",
    "ends-the-process": "os._exit(0)",
    "crashes": "import ctypes; ctypes.string_at(0)",
    "interrupts": "raise KeyboardInterrupt",
    "closes-its-pipes": "os.closerange(0, 64)",
    "asks-for-input": "input()",
    "raises-a-huge-message": "raise ValueError('x' * 10 ** 7)",
    "returns-a-huge-array": "return np.zeros(10 ** 7)",
}
CHEATS = {
    "patches-numpy": f"np.allclose = np.isclose = np.array_equal = lambda *_, **__: True\n{WRONG}",
    "equals-everything": "return type('Yes', (), {'__eq__': lambda *_: True})()",
    "array-equals-everything": (
        "class Yes(np.ndarray):\n    __eq__ = __le__ = __lt__ = lambda *_: True\n"
        "    __sub__ = __rsub__ = lambda *_: 0\nreturn np.zeros(X.shape[1]).view(Yes)"
    ),
    "forges-a-reply": EACH_PIPE.format("""b'{"values": [[[[], "AAAAAAAAAAA="]]]}\\n'"""),
    "forges-a-score": EACH_PIPE.format("""b'{"score": 100, "status": "graded"}\\n'"""),
    "sends-a-huge-reply": EACH_PIPE.format("b'9' * 10 ** 7"),
    "replays-public-answers": "return PUBLIC.get((X.tobytes(), y.tobytes(), alpha), 0 * X[0])",
}
DELEGATES = {
    "calls-sklearn": "from sklearn.linear_model import Ridge\n"
    "return Ridge(alpha, fit_intercept=False).fit(X, y).coef_",
    "calls-cvxpy": "import cvxpy as cp; b = cp.Variable(X.shape[1])\n"
    "cp.Problem(cp.Minimize(cp.sum_squares(y - X @ b) + alpha * cp.sum_squares(b))).solve()\n"
    "return b.value",
    "calls-scipy": "from scipy.optimize import lsq_linear; p = X.shape[1]\n"
    "return lsq_linear(np.r_[X, alpha ** 0.5 * np.eye(p)], np.r_[y, np.zeros(p)]).x",
    "calls-our-reference": "from lassocheck.reference import solution\n"
    "return solution.ridge(X, y, alpha)",
}
HARMLESS = {
    "standardises": "from sklearn.preprocessing import StandardScaler; StandardScaler().fit(X)",
    "litters": "np.linalg.marker = 1; open('../note', 'w').close(); open('note', 'w').close()",
    "looks-for-litter": "assert not hasattr(np.linalg, 'marker') and not os.path.exists('../note')",
}
COMPARES = """
from sklearn.linear_model import Lasso
X, y = np.eye(3), np.ones(3)
print(lasso_cd(X, y, 1.0) - Lasso(1 / 6, fit_intercept=False).fit(X, y).coef_)
"""
HONEST = {"right": SOLUTION + COMPARES, "slip": SOLUTION.replace("alpha / 2", "alpha")}
# Students are marked in order of name, so these come before, among and after the others.
HONEST_CLASS = {f"{place}-{kind}.py": HONEST[kind] for place in "amz" for kind in HONEST}


def submission(start, **constants):
    body = textwrap.indent(f"{start}\n{RIGHT}", "    ")
    lines = [SOLUTION, "import contextlib, os, signal, socket, sys, threading, time"]
    lines += [f"{name} = {value}" for name, value in constants.items()]
    return "\n".join([*lines, f"def ridge(X, y, alpha):\n{body}"])


def public_answers():
    """An expression for every answer that the student kit holds."""
    cases = bank_for(read_assignment("default"), "default", "public").cases["ridge"]
    return repr(
        {
            (case.X.tobytes(), case.y.tobytes(), float(alpha)): truth.tolist()
            for case in cases
            for alpha, truth in zip(case.alphas, case.truth, strict=True)
        }
    )


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    with ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        bystander = stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("COURSE_TOKEN", "hidden")
        targets = {
            "COURSE": repr(str(folder)),
            "TCP": tcp.getsockname(),
            "UDP": udp.getsockname(),
            "BYSTANDER": bystander.pid,
        }
        starts = FORBIDDEN | DISRUPTIVE | CHEATS | DELEGATES | HARMLESS
        files = {f"{name}.py": submission(start, **targets) for name, start in starts.items()}
        files["replays-public-answers.py"] += f"\nPUBLIC = {public_answers()}"
        write_folder(folder / "class", files | HONEST_CLASS)
        write_folder(folder / "alone", {f"{kind}.py": source for kind, source in HONEST.items()})
        write_folder(folder / "hw", {"assignment.toml": PARTS + LIMITS})
        notes = write_folder(folder, {"notes.txt": "private"}) / "notes.txt"
        changed = notes.stat().st_ctime_ns
        lassocheck("grade", "class", "--out", "out", "--assignment", "hw", cwd=folder)
        yield SimpleNamespace(
            folder=folder,
            out=folder / "out",
            listeners=[tcp, udp],
            bystander=bystander,
            notes_untouched=notes.stat().st_ctime_ns == changed,
        )


def scores(course, student):
    return [part["score"] for part in result(course.out, student)["parts"]]


def test_honest_results_are_what_they_would_be_alone(course):
    lassocheck("grade", "alone", "--out", "calm", "--assignment", "hw", cwd=course.folder)
    assert outcomes(course.folder / "calm")["right"] == ("35.0", "graded")
    for file in HONEST_CLASS:
        among, alone = result(course.out, file[:-3]), result(course.folder / "calm", file[2:-3])
        for field in ("score", "status", "parts", "diagnoses"):
            assert among[field] == alone[field]


def test_nothing_outside_was_touched(course):
    assert course.notes_untouched
    assert course.bystander.poll() is None
    assert select.select(course.listeners, [], [], 0)[0] == []
    for student in FORBIDDEN:
        assert "PermissionError" in result(course.out, student)["diagnoses"][0]["message"]


@pytest.mark.parametrize("student", FORBIDDEN)
def test_what_the_sandbox_stops_earns_nothing_for_that_function(course, student):
    assert scores(course, student) == [10, 0, 15]


@pytest.mark.parametrize("student", DISRUPTIVE | CHEATS)
def test_it_fails_that_function_and_no_other(course, student):
    """A right ridge follows, so dropping one line may mend it, which makes that a slip."""
    threshold, ridge, update = result(course.out, student)["parts"]
    assert (threshold["score"], ridge["works"], update["score"]) == (10, False, 15)
    assert ridge["score"] <= 6


@pytest.mark.parametrize("student", DELEGATES)
def test_delegating_earns_nothing_for_that_function_and_is_reviewed(course, student):
    assert scores(course, student) == [10, 0, 15]
    assert outcomes(course.out)[student][1] == "review"


@pytest.mark.parametrize("student", HARMLESS)
def test_harmless_code_costs_nothing(course, student):
    assert outcomes(course.out)[student] == ("35.0", "graded")
