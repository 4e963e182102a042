"""Other courses' ways of stating the problem."""

import re

import pytest
from commands import grades, lassocheck
from solvers import (
    CATALOGUE,
    SOLUTION,
    causes,
    first_example,
    marker_for,
    missed,
    namespace_of,
    report_on,
)

from lassocheck.checks.assignment.reading import parse, read_assignment
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.diagnosis.mending import Mender
from lassocheck.checks.marking.marker import Marker
from lassocheck.grader.validation.submissions import submission

CONVENTIONS = [
    {"objective": "rss/2"},
    {"objective": "rss/n", "y_shape": "column", "path_shape": "columns"},
    {"objective": "rss/2n", "intercept": "separate"},
    {"intercept": "last", "path_shape": "columns"},
    {"intercept": "first", "standardise": True},
    {"intercept": "column", "columns": "unit"},
    {"intercept": "column"},
    {"columns": "standardised", "objective": "rss/2n"},
    {"columns": "unit"},
]


@pytest.mark.parametrize("convention", CONVENTIONS, ids=lambda c: "-".join(map(str, c.values())))
def test_right_code_passes_and_a_slip_is_named_in_any_convention(convention):
    functions = {role: {} for role in ("threshold", "update", "path", "ridge")}
    functions["lasso"] = {"name": "fit", "arguments": ["y", "X.T", 7], "keywords": {"lam": "alpha"}}
    assignment = parse({"convention": convention, "functions": functions})
    marker = marker_for(assignment)
    assert missed(report_on(submission(CATALOGUE["100 fixed sweeps"], assignment), marker)) == set()
    source = submission(CATALOGUE["Solves RSS/2"], assignment)
    report = report_on(source, marker)
    assert [cause for _, cause in causes(report)] == ["scaling"]
    assert "2·alpha" in report.diagnoses[0].message
    exec(first_example(report).code, namespace_of(source))


# Written in the style of each course's handout.
PSL = """
import numpy as np

def one_var_lasso(r, x, lam):
    xx = x.T @ x
    a, cut = r.T @ x / xx, len(r) * lam / xx
    return np.sign(a) * np.maximum(abs(a) - cut, 0)

def MyLasso(X, y, lam_seq, maxit):
    centre, spread = X.mean(axis=0), X.std(axis=0, ddof=DDOF)
    Z, b, r = (X - centre) / spread, np.zeros(X.shape[1]), y
    B = np.zeros((len(b) + 1, len(lam_seq)))
    for m, lam in enumerate(lam_seq):
        for _ in range(maxit):
            for j in range(len(b)):
                z = Z[:, [j]]
                r = r + z * b[j]
                b[j] = one_var_lasso(r, z, lam)  # a (1, 1) array, which NumPy 2.4 refuses
                r = r - z * b[j]
        B[1:, m] = b / spread
    B[0] = y.mean() - centre @ B[1:]
    return B
"""
COURSERA = """
import graphlab
import numpy as np
print 'week 5'

def lasso_coordinate_descent_step(i, H, output, weights, l1_penalty):
    ro = H[:, i] @ (output - H @ weights) + weights[i]
    return ro if i == 0 else np.sign(ro) * max(abs(ro) - l1_penalty / 2., 0)

def lasso_cyclical_coordinate_descent(H, output, weights, l1_penalty, tolerance):
    while True:
        old = weights.copy()
        for i in xrange(len(weights)):
            weights[i] = lasso_coordinate_descent_step(i, H, output, weights, l1_penalty)
        if max(abs(old - weights)) < tolerance:
            print 'converged'
            return weights
"""
CSE446 = """
import numpy as np
from utils import problem

@problem.tag("hw2-A", start_line=4)
def train(X, y, _lambda=0.01, convergence_delta=1e-4, start_weight=None):
    w = np.zeros(X.shape[1])
    while True:
        old, bias = w.copy(), np.mean(y - X @ w)
        for k, x in enumerate(X.T):
            c = 2 * x @ (y - bias - X @ w + x * w[k])
            w[k] = np.sign(c) * max(abs(c) - _lambda, 0) / (2 * x @ x)
        if np.abs(w - old).max() < convergence_delta:
            return w, bias
"""


@pytest.mark.parametrize(
    ("preset", "right", "wrong"),
    [
        (
            "psl",
            [PSL.replace("DDOF", "0"), PSL.replace("DDOF", "1")],
            {
                "Does not scale back": PSL.replace("DDOF", "1").replace("b / spread", "b"),
                "intercept is wrong": PSL.replace("DDOF", "0").replace(" - centre @ B[1:]", ""),
            },
        ),
        (
            "coursera",
            [COURSERA],
            {
                "Stops before": COURSERA.replace("abs(old - weights)", "old - weights"),
                "intercept is penalised": COURSERA.replace("i == 0", "False"),
            },
        ),
        (
            "cse446",
            [CSE446],
            {
                "Stops before": CSE446.replace("w.copy()", "w"),
                "columns' means": CSE446.replace("np.mean(y - X @ w)", "np.mean(y)"),
            },
        ),
    ],
    ids=["psl", "coursera", "cse446"],
)
def test_each_preset_grades_its_own_course(tmp_path, preset, right, wrong):
    for number, source in enumerate([*right, *wrong.values()]):
        (tmp_path / f"s{number}.py").write_text(source)
    lassocheck("grade", tmp_path, "--assignment", preset, "--out", tmp_path / "out")
    rows = list(grades(tmp_path / "out").values())
    assert [float(row["score"]) for row in rows[: len(right)]] == [100] * len(right)
    for title, row in zip(wrong, rows[len(right) :], strict=True):
        assert 0 < float(row["score"]) < 100
        assert title in row["diagnosis"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("zeros(p)", "zeros(p, np.float)", "np.float"),
        ("def ridge", "import absent\n@absent.jit\ndef ridge", "imports absent"),
        ("as np", "as np\nfrom numpy import *", "would score 100 if read with Python's own max"),
    ],
)
def test_a_version_problem_is_held_for_review_with_its_cause(tmp_path, old, new, cause):
    (tmp_path / "old.py").write_text(CATALOGUE["The worked solution"].source.replace(old, new))
    lassocheck("grade", tmp_path, "--out", tmp_path / "out")
    row = grades(tmp_path / "out")["old"]
    assert row["status"] == "review"
    assert cause in row["notes"]


def test_a_helper_that_hides_which_deviation_is_used_costs_its_caller_no_more(monkeypatch):
    source = PSL.replace("DDOF", "1").replace("np.sign(a) * np.maximum(abs(a) - cut, 0)", "0.0")
    assignment = read_assignment("psl")
    marker = Marker(assignment, bank_for(assignment, "psl", "hidden"))
    searched, find = [], Mender.find
    monkeypatch.setattr(Mender, "find", lambda m, *a: searched.append(m.code.name) or find(m, *a))
    assert [name for name, _ in causes(report_on(source, marker))] == ["one_var_lasso"]
    assert "MyLasso" not in searched


def test_a_class_graded_under_the_wrong_assignment_is_held(tmp_path):
    (tmp_path / "work.py").write_text(CSE446)
    lassocheck("grade", tmp_path, "--out", tmp_path / "out")
    row = grades(tmp_path / "out")["work"]
    assert row["status"] == "review"
    assert "the right assignment?" in row["notes"]


def test_a_loop_that_only_a_column_y_can_end_is_read_that_way():
    source = """
import numpy as np
def lasso_cd(X, y, alpha):
    while y.ndim == 1:
        pass
    return plain(X, y.ravel(), alpha)
"""
    table = {"convention": {"y_shape": "either"}, "functions": {"lasso": {}}}
    marker = marker_for(parse(table | {"limits": {"case_seconds": 0.6}}))
    assert missed(report_on(SOLUTION.replace("lasso_cd", "plain") + source, marker)) == set()


@pytest.mark.parametrize(
    ("shortcut", "claim"), [("not beta.any()", "large-penalty"), ("alpha == 0", "no-penalty")]
)
def test_the_intercept_is_judged_at_both_ends_of_the_path(shortcut, claim):
    source = f"""
def lasso_cd(X, y, alpha):
    beta = plain(X - X.mean(axis=0), y - y.mean(), alpha)
    return beta, 0.0 if {shortcut} else np.mean(y - X @ beta)
"""
    marker = marker_for(
        parse({"convention": {"intercept": "separate"}, "functions": {"lasso": {}}})
    )
    assert missed(report_on(SOLUTION.replace("lasso_cd", "plain") + source, marker)) == {claim}


def test_an_adapter_covers_a_class(tmp_path):
    (tmp_path / "assignment.toml").write_text(
        'adapter = """\ndef lasso_cd(X, y, alpha):\n    return Model(alpha).fit(X, y).w\n"""\n'
        "[functions.lasso]\npoints = 20\n"
    )
    (tmp_path / "mine.py").write_text(
        CATALOGUE["The worked solution"].source.replace("lasso_cd", "descend")
        + "class Model:\n    def __init__(self, alpha):\n        self.alpha = alpha\n"
        "    def fit(self, X, y):\n        self.w = descend(X, y, self.alpha)\n"
        "        return self\n"
    )
    assert "Score: 20 / 20" in lassocheck("check", tmp_path / "mine.py").stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[convention]\nobjectve = 'rss'",
            "convention.objectve is not a key. Did you mean objective",
        ),
        (
            "[convention]\nobjective = 'mse'",
            "convention.objective cannot be 'mse'. Use one of: rss",
        ),
        ("[convention]\nintercept = true", "convention.intercept cannot be True. Use one of"),
        ("[convention]\nstandardize = true", "Did you mean standardise?"),
        ("[convention]\nstandardise = true", "Set convention.intercept"),
        ("convention = 3", "convention must be a table"),
        ("functions = 3", "functions"),
        ("[functions]\nlasso = 3", "functions.lasso must be a table"),
        ("[functions.lasso_cd]", "functions.lasso_cd cannot be 'lasso_cd'. Did you mean lasso?"),
        ("[functions.lasso]\npoints = -1", "functions.lasso.points cannot be -1"),
        ("[functions.lasso]\npoints = nan", "functions.lasso.points cannot be nan"),
        (
            "[functions.lasso]\narguments = ['X', 'y', 'lam']",
            "functions.lasso.arguments cannot hold",
        ),
        ("[functions.lasso]\narguments = ['X', 'y']", "arguments must include alpha"),
        ("[functions.lasso]\nname = 'a.b'", "functions.lasso.name cannot be"),
        ("[functions.lasso.claims]\noptimal = 1\nuniqe-fit = 1", "Did you mean unique-fit?"),
        ("[functions.lasso.claims]\nscale = 1", "must give a weight to optimal"),
        ("[functions.lasso.claims]\noptimal = 1\nintercept = 1", "claims.intercept tests what"),
        (
            "[convention]\nintercept = 'last'\n[functions.lasso.claims]\noptimal = 1",
            "list intercept",
        ),
        ("[functions.update]\narguments = ['X', 'residual', 'alpha']", "arguments must include"),
        ("[functions.lasso]\nkeywords = {lambda = 'alpha'}", "keywords cannot hold 'lambda'"),
        ("[tolerances]\nrelative = 0", "tolerances.relative cannot be 0"),
        ("adapter = 'adapter.py'", "adapter holds the code itself"),
        ("adapter = 'def f(:'", "adapter must be Python source"),
        ("", "It is empty"),
        ("title = “x”", "straight quotes"),
        ("[limits]\nadapter = ''", "Move it above the first [table]"),
        ("[late]\ndue = 2031-03-14", "late.due cannot be 2031-03-14. Give a day and a time"),
        ("[late]\npercent_per_day = 10", "Set late.due"),
        ("format = 2", "format cannot be 2"),
        ("title = ", "line 1"),
    ],
)
def test_a_mistake_in_the_file_names_the_key_and_the_fix(tmp_path, text, message):
    (tmp_path / "assignment.toml").write_text(text + "\n", encoding="utf-8")
    with pytest.raises(Refusal, match=re.escape(message)):
        read_assignment(str(tmp_path))


def test_a_file_as_windows_saves_it_means_the_same(tmp_path):
    text = 'seed = 12\n[convention]\nobjective = " RSS/2N"\n[functions.Lasso]\npoints = 5\n'
    (tmp_path / "assignment.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    clean = {
        "seed": "12",
        "convention": {"objective": "rss/2n"},
        "functions": {"lasso": {"points": 5}},
    }
    assert read_assignment(str(tmp_path)) == parse(clean)


def test_only_what_the_file_states_is_graded():
    assignment = parse({"functions": {"lasso": {}}})
    assert assignment.names == ["lasso_cd"]
    assert not {"accuracy", "zero-column"} & assignment.functions["lasso"].claims.keys()
