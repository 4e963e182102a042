"""Solvers as people write them, checked with no options."""

import queue
import sys
import textwrap
from types import SimpleNamespace

import numpy as np
import pytest
from commands import lassocheck
from sklearn.linear_model import Lasso, Ridge
from solvers import namespace_of

from lassocheck import solver_tests
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.schema import Convention
from lassocheck.checks.cases.case import Design
from lassocheck.checks.inference import searching, subjects
from lassocheck.checks.inference.inferring import infer
from lassocheck.checks.inference.problems import Goal, TrialProblem
from lassocheck.checks.judging import search
from lassocheck.checks.judging.search import Search
from lassocheck.checks.marking import function
from lassocheck.checks.pytest_plugin import progress
from lassocheck.checks.pytest_plugin.targets import lone_function, named_suite, object_suite
from lassocheck.checks.running import clock, local
from lassocheck.reference.penalties import LASSO

DESCENT = """
import numpy as np

def descend(X, y, alpha, sweeps=60, free=-1, divide=True):
    b, gram, pull = np.zeros(X.shape[1]), X.T @ X, X.T @ y
    for _ in range(sweeps):
        for j in np.flatnonzero(X.any(axis=0)):
            c = pull[j] - gram[j] @ b + gram[j, j] * b[j]
            b[j] = np.sign(c) * max(abs(c) - (j != free) * alpha / 2, 0) / gram[j, j] ** divide
    return b

def centred(X, y, alpha, sd=1.0):
    b = descend((X - X.mean(axis=0)) / sd, y - y.mean(), alpha) / sd
    return b, y.mean() - X.mean(axis=0) @ b
"""
FORMS = {
    "another order": "def f(y, tx, lambda_): return descend(tx, y, lambda_)",
    "no telling names": "def f(u, v, q): return descend(u, v, q)",
    "columns": "def f(w, X, y, lam): return w + descend(X, y[:, 0], lam)[:, None]",
    "in place": "def f(X, y, w, lam): w[:] = descend(X, y, lam)",
    "transposed": "def f(X, y, lam): return descend(X.T, y, lam)",
    "matrix": "def f(xMat, yMat, lam): return descend(xMat.A, yMat.A[:, 0], lam)",
    "sizes": "def f(X, y, p, n, lam): return descend(X[:n, :p].reshape(n, p), y, lam)",
    "settings": "def f(X, y, lam, n_iter, *, tol): return descend(X, y, lam, n_iter // 20)",
    "steps are no eps": "def f(X, y, lam, steps): return descend(X, y, lam, steps // 20)",
    "last in a tuple": "def f(X, y, lam): return [3.0, 2.0], 7, descend(X, y, lam)",
    "history": "def f(X, y, lam): return [descend(X, y, lam, k) for k in (1, 2, 3, 60)]",
    "dict": "def f(X, y, lam=1): return {'steps': 4, 'beta': descend(X, y, lam)}",
    "a named method": "def f(X, y, lam, how): return descend(X, y, lam) if how == 'cd' else None",
    "wrapped": "def f(*args): return descend(*args)",
    "path": "def f(X, y, lambdas): return np.array([descend(X, y, a) for a in lambdas]).T",
    "required penalty": """
        class f:
            __slots__ = ("reg", "w")
            def __init__(self, reg): self.reg = reg
            def fit(self, X, y): self.w = descend(X, y, 2 * len(y) * self.reg)""",
    "attribute, and no fit": """
        class f:
            def __init__(self): self.lambda_ = 0.1
            def loss(self, X, y): return 0.0
            def solve(self, X, y): return descend(X, y, 2 * len(y) * self.lambda_)""",
    "data in the constructor": """
        class f:
            def __init__(self, X, y): self.X, self.y = X, y
            def train(self, lam): self.beta = descend(self.X, self.y, 2 * len(self.y) * lam)""",
}
PROBLEMS = [
    ("descend(X, y, 2 * alpha)", {"objective": "rss/2"}),
    ("descend(X, y, len(y) * alpha)", {"objective": "rss/n"}),
    ("centred(X, y, 2 * len(y) * alpha)", {"objective": "rss/2n", "intercept": "separate"}),
    ("np.hstack(centred(X, y, alpha))", {"intercept": "last"}),
    (
        "np.hstack(centred(X, y, alpha, X.std(axis=0, ddof=1))[::-1])",
        {"intercept": "first", "standardise": True},
    ),
    ("descend(X, y, alpha, divide=False, free=0)", {"intercept": "column", "columns": "unit"}),
    ("descend(X - X.mean(axis=0), y, alpha)", {"intercept": "unreturned"}),
    ("descend(X / X.std(axis=0), y, alpha)", {"columns": "standardised"}),
    ("descend(X, y, alpha) if X.max() < 1 else None + 1", {"columns": "unit"}),
    ("np.linalg.solve(X.T @ X + alpha * np.eye(X.shape[1]), X.T @ y)", {"role": "ridge"}),
]


def solver(source):
    return namespace_of(DESCENT + textwrap.dedent(source))["f"]


def returning(expression):
    return solver(f"def f(X, y, alpha): return {expression}")


def failures(suite, request, only=None):
    """The text of each test that fails, by claim."""
    selected, texts = [test for test in suite.tests if not only or test[1] in only], {}
    for test in selected:
        try:
            suite.run(request.node, test, selected)
        except pytest.fail.Exception as failure:
            texts[test[1]] = str(failure)
        except pytest.skip.Exception:
            pass
    request.node.user_properties.clear()
    return texts


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda source: (tmp_path / "my.py").write_text(textwrap.dedent(source))


@pytest.mark.parametrize("source", FORMS.values(), ids=FORMS)
def test_it_finds_the_call(source, request):
    suite = object_suite(solver(source))
    assert suite.reckoning.found.exact
    assert failures(suite, request, only=("convention", "optimal")) == {}


@pytest.mark.parametrize(("expression", "options"), PROBLEMS)
def test_it_finds_the_problem_and_the_options_that_state_it(expression, options):
    found = object_suite(returning(expression)).reckoning.found
    assert (found.exact, found.goal.differences(found.stated)) == (True, options)
    found = object_suite(returning(expression), **options).reckoning.found
    assert (found.exact, found.goal.differences(found.stated)) == (True, {})


@pytest.mark.parametrize("stated", [{}, {"objective": "rss/2n"}])
def test_another_scaling_fails_convention_alone_with_an_example(stated, request):
    [(claim, text)] = failures(object_suite(returning(PROBLEMS[0][0]), **stated), request).items()
    assert claim == "convention"
    assert all(words in text for words in ("‖²/2 +", "objective='rss/2'", "print(f(X_example, "))


@pytest.mark.parametrize("expression", [PROBLEMS[0][0], "centred(X, y, alpha)", PROBLEMS[-1][0]])
def test_leaving_convention_out_hides_nothing(expression, request):
    assert failures(object_suite(returning(expression)), request, ["optimal", "ridge-closed-form"])


@pytest.mark.parametrize(
    "expression",
    [
        "descend(X, y, alpha, 1), {'better': descend(X, y, alpha)}",
        "(b := descend(np.c_[X, np.ones(len(y))], y, alpha))[:-1], b[-1]",  # a penalised intercept
        "np.abs(descend(X, y, alpha))",
    ],
)
def test_a_wrong_solver_fails_a_real_claim_and_shows_one_example(expression, request):
    suite = object_suite(returning(expression))
    texts = failures(suite, request)
    assert suite.assignment.convention.objective == "rss"
    assert "optimal" in texts
    assert "".join(texts.values()).count("# Paste and run") == 1


@pytest.mark.parametrize(
    ("source", "keywords"),
    [
        ("def f(X, y, a, n_iter=1): return descend(X, y, a, min(n_iter, 60))", {"n_iter": "auto"}),
        (
            "def f(X, y, a, n_iter=1): return descend(X, y, a, 60 ** (n_iter + X.std() > 1.5))",
            {"n_iter": "auto"},
        ),
        ("def f(X, y, a, times=None): return descend(X, y, a, min(times, 60))", {"times": "auto"}),
        (
            "def f(X, y, a, method='ols'): return descend(X, y, a) if method == 'cd' else None",
            {"method": "cd"},
        ),
        ("def f(X, y, a, show=True): return plt if show else descend(X, y, a)", {"show": False}),
    ],
)
def test_a_default_is_overridden_only_with_the_authors_word(source, keywords, request):
    both = ("convention", "optimal")
    [(claim, text)] = failures(object_suite(solver(source)), request, both).items()
    assert (claim, text.count(f"keywords={keywords}")) == ("convention", 1)
    assert failures(object_suite(solver(source), keywords=keywords), request, both) == {}


def test_an_estimator_is_expected_to_follow_scikit_learn():
    for estimator, role in (
        (Lasso, ""),
        (Lasso(fit_intercept=False), ""),
        (Ridge(), "ridge"),
        (Ridge, ""),
    ):
        found = object_suite(estimator, role).reckoning.found
        assert (found.exact, found.goal.differences(found.stated)) == (True, {})


def test_a_file_needs_no_name_and_its_demo_is_not_run(write, request):
    write(
        DESCENT
        + "def soft_threshold(a, t): return np.sign(a) * max(abs(a) - t, 0)\n"
        + "def lasso_loss(X, y, w, lam): return 0.0\n"
        + "def my_lasso(X, y, start, lam): return descend(X, y, lam, 1)\n"
        + "X = np.loadtxt('missing.csv')\nwhile True: pass\n"
    )
    suite = named_suite("my.py")
    assert (suite.assignment.names, suite.passed_over[0]) == (
        ["soft_threshold", "call_my_lasso"],
        "descend",
    )
    text = failures(suite, request, only=["optimal"])["optimal"]
    pasted = text.partition("# Paste and run:")[2].partition("# yours")[0]
    namespace = namespace_of(DESCENT + "my_lasso = lambda X, y, start, lam: start" + pasted)
    assert not np.any(
        namespace["call_my_lasso"](namespace["X_example"], namespace["y_example"], 1.0)
    )


def test_a_file_inside_a_package_imports_from_above(tmp_path, request):
    files = {
        "kit/__init__.py": "import not_installed\nfrom .solving import descend",
        "kit/solving.py": DESCENT,
        "src/linear/base.py": "class Base: solve = None",
        "numpy/__init__.py": "zeros = None",
        "src/base.py": "from kit import descend\nclass Base: solve = staticmethod(descend)",
        "src/linear/my.py": "from ..base import Base\ndef f(X, y, a): return Base.solve(X, y, a)",
    }
    for name, source in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(source)
    target = f"{tmp_path}/src/linear/my.py:f"
    assert failures(named_suite(target), request, ["convention", "optimal"]) == {}
    assert "kit/solving.py" not in named_suite(target, assignment="default").solver.files
    (tmp_path / "kit/solving.py").write_text(DESCENT + "def other(:")
    assert named_suite(target).tests[0][1] == "compiles"
    (tmp_path / "src/linear/my.py").write_text("from . import base\n" + files["src/linear/my.py"])
    with pytest.raises(Refusal, match="cannot be told apart"):
        named_suite(target)


@pytest.mark.parametrize("penalty", ["-alpha", "alpha**2"])
def test_a_wrong_ridge_is_judged_as_ridge(penalty):
    def ridge(X, y, alpha):
        return np.linalg.solve(X.T @ X + eval(penalty) * np.eye(X.shape[1]), X.T @ y)

    found = object_suite(ridge).reckoning.found
    assert (found.exact, found.goal.role) == (False, "ridge")


def test_a_count_is_no_intercept():
    problem = TrialProblem(Design(), 1000.0)
    found = {"fitted.w": np.ones(5), "fitted.sweeps": round(problem.y.mean())}
    matches = problem.matches(found, LASSO, False, Convention())
    assert {"fitted.sweeps" in match.source for match in matches} == {False}


def test_a_row_of_the_data_is_not_the_nearest_answer():
    source = "class f:\n def fit(self, X, y, a): self.data, self.w = X, -descend(X, y, a)"
    assert object_suite(solver(source)).reckoning.found.answer == "fitted.w"


def test_a_method_can_be_named(write):
    write(DESCENT + textwrap.dedent(FORMS["attribute, and no fit"]))
    assert "fitted.solve(X, y)" in named_suite("my.py:f.solve").assignment.adapter
    with pytest.raises(Refusal, match=r"no method fit\. It has loss, solve"):
        named_suite("my.py:f.fit")


def test_a_stopping_rule_that_needs_small_numbers_is_no_convention(request):
    source = "def f(X, y, a):\n    while abs(y).max() > 100: pass\n    return descend(X, y, a)"
    found = object_suite(solver(source), seconds=0.3).reckoning.found
    assert (found.exact, found.goal.differences(found.stated)) == (True, {})


def test_with_no_working_call_there_is_one_short_error(write):
    write("def fit(X, y, alpha):\n    return X[missing]\n")
    with pytest.raises(
        Refusal, match=r"(?s)fit\(X, y, alpha\).*NameError.*line 2.*--lasso-arg"
    ) as e:
        named_suite("my.py:fit")
    assert len(str(e.value).splitlines()) < 12
    with pytest.raises(pytest.fail.Exception, match="Found no way to call"):
        solver_tests(lambda X: X)()
    result = lassocheck("check", "my.py", code=1)
    assert "defines none of" in result.stderr
    assert not result.stdout


def test_a_slow_run_shows_progress(pytester, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS", 0.001)
    monkeypatch.setattr(progress, "NEWS_SECONDS", 0.001)
    pytester.makepyfile(my=DESCENT)
    result = pytester.runpytest_inprocess(
        "--lasso-solver", "my.py:centred", "-k", "convention or optimal"
    )
    result.assert_outcomes(failed=1, passed=1)
    result.stdout.fnmatch_lines(
        [
            "centred solves the lasso with a separate*",
            "*still checking centred*",
            "*--lasso-intercept separate",
        ]
    )


@pytest.mark.parametrize(
    ("source", "options", "claim"),
    [
        (
            "def f(X, y, a): return descend(X, y, a, 1), descend(X, y, a)",
            {"extra_returns": True},
            "optimal",
        ),
        (
            """
            class f:
                fit_intercept = True
                def fit(self, X, y):
                    self.coef_, self.b = centred(X, y, 2 * len(y) * self.alpha)
                    self.intercept_ = y.mean()""",
            {},
            "intercept",
        ),
    ],
)
def test_a_better_answer_elsewhere_does_not_stand_in(source, options, claim, request):
    suite = object_suite(solver(source), **options)
    assert list(failures(suite, request, ["convention", claim])) == [claim]


def test_no_other_function_stands_in_for_one_of_the_assignments(write):
    write(DESCENT + "soft_threshold = lambda a, t: a\nlasso_cd = lambda X, y, a: descend(X, y, a)")
    assert named_suite("my.py").assignment.names == ["soft_threshold", "lasso_cd"]
    helper = named_suite("my.py", y_shape="either", extra_returns=True).assignment.functions
    assert (helper["threshold"].y_shape, helper["threshold"].extra_returns) == ("either", True)
    write(DESCENT + "def lasso_cd(X, y, alpha): pass")
    with pytest.raises(Refusal, match="no way to call lasso_cd"):
        named_suite("my.py")


def test_trial_calls_turn_nothing_on_and_call_no_unrelated_method():
    done = []
    with pytest.raises(Refusal):
        object_suite(lambda X, y, a, save=False, dry_run=True: done.append(save or not dry_run))

    class Fitted:
        def __init__(self, X, y, alpha):
            self.w = returning("descend(X, y, alpha)")(X, y, alpha)

        def save(self):
            done.append(True)

    assert object_suite(Fitted).reckoning.found.exact
    assert set(done) == {False}


@pytest.mark.filterwarnings("error")
def test_a_warning_in_a_trial_call_is_no_error(monkeypatch):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # as during collection
    f = solver("def f(X, y, a, cap): return np.log(0) and descend(X, y, a, min(60, cap))")
    assert object_suite(f, keywords={"cap": np.inf}).reckoning.found.exact


@pytest.mark.parametrize(("line", "first", "most"), [("pass", 1, 10), ("import numba", 20, 86)])
def test_only_a_compiling_library_is_waited_for(line, first, most, write, monkeypatch):
    allowed, ask = [], subjects.Subject.ask

    def never_answers(subject, *arguments, seconds):
        if len(arguments) == 1:
            return ask(subject, *arguments, seconds=seconds)
        allowed.append(seconds)
        raise searching.CallFailed(searching.Fault("timeout", "did not finish"))

    monkeypatch.setattr(subjects.Subject, "ask", never_answers)
    write(f"class f:\n    def fit(self, X, y, lam):\n        {line}\n        return lam")
    with pytest.raises(Refusal, match="--lasso-seconds"):
        named_suite("my.py:f")
    assert allowed[0] == pytest.approx(first)
    assert sum(allowed) <= most


def test_a_cause_names_the_users_function(request):
    suite = object_suite(solver("def f(y, X, lam): return descend(X, y, lam, 1)"))
    cause = failures(suite, request, ["optimal"])["optimal"].partition("Likely cause")[2]
    assert "(f)" in cause
    assert "call_f" not in cause


def test_a_search_that_was_cut_short_is_no_pass(request, monkeypatch):
    def cut_short(search, run):
        search.unfinished.add("f")
        search.summaries["f"] = "It stopped at 90×90, which timed out."

    monkeypatch.setattr(Search, "__call__", cut_short)
    suite = object_suite(returning("descend(X, y, alpha)"))
    suite.profile, tests = "live", [("f", "optimal"), ("f", "output-shape")]
    with pytest.raises(pytest.skip.Exception, match="90×90"):
        suite.run(request.node, tests[0], tests)
    assert suite.run(request.node, tests[1], tests) is None
    request.node.user_properties.clear()


def test_k_cannot_hide_a_compile_error(pytester, request):
    pytester.makepyfile(my=DESCENT + "def other(:")
    result = pytester.runpytest_inprocess("--lasso-solver", "my.py:descend", "-k", "optimal")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["Python cannot compile my.py: *line*", "FAILED *::compiles*"])
    texts = failures(named_suite("my.py:descend"), request, ["optimal", "scale"])
    assert [text.startswith("Python cannot compile") for text in texts.values()] == [True]


def test_k_runs_the_core_claim_only_to_explain_a_failure(request):
    calls, right = [], returning("descend(X, y, alpha)")
    suite = object_suite(lambda X, y, alpha: calls.append(X) or right(X, y, alpha))
    calls.clear()
    assert failures(suite, request, ["zero-column"]) == {}
    assert calls
    assert not any(X.any(axis=0).all() for X in calls)
    wrong = object_suite(returning("descend(X, y, alpha) + (len(y) != 16)"))
    assert list(failures(wrong, request, ["zero-column"])) == ["zero-column"]


def test_a_failure_is_told_before_its_cause_is_sought(request, monkeypatch):
    news, suite = [], object_suite(returning("descend(X, y, alpha, 1)"))

    def assess(*arguments):
        raise InterruptedError

    monkeypatch.setattr(function, "assess", assess)
    with pytest.raises(InterruptedError):
        suite._check(request.config, [("f", "optimal")], news.append)
    assert news[0].startswith("optimal fails: coefficient")


def test_news_reaches_the_terminal_while_the_work_goes_on(monkeypatch):
    monkeypatch.setattr(progress, "NEWS_SECONDS", 0.001)
    written = queue.Queue()
    plugins = {"terminalreporter": SimpleNamespace(write=lambda text, flush: written.put(text))}
    config = SimpleNamespace(pluginmanager=SimpleNamespace(getplugin=plugins.get))
    with progress.progress(config, "checking f") as tell:
        tell("optimal fails")
        assert "lassocheck: optimal fails" in written.get(timeout=60)


PROXIMAL = """
def f(X, y, lam, alpha=0.01, epochs=100):
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(epochs):
        r = (y - b - X @ w) / len(y)
        old, z, b = w, w + alpha * X.T @ r, b + alpha * r.sum()
        w = np.sign(z) * np.maximum(abs(z) - alpha * lam, 0)
        if abs(w - old).max() + abs(r.sum()) < 1e-4: break
    return w, b"""
ADMM = """
def f(X, y, lam, rho=1.0, iters=20):
    z = u = np.zeros(X.shape[1])
    inverse = np.linalg.inv(X.T @ X + rho * np.eye(len(z)))
    for _ in range(iters):
        old, x = z, inverse @ (X.T @ y + rho * (z - u))
        z = np.sign(x + u) * np.maximum(abs(x + u) - lam / rho, 0)
        u = u + x - z
        if abs(z - old).max() + abs(x - z).max() < 1e-3: break
    return z"""
RIDGE_DESCENT = """
def f(X, y, lam, lr=0.01, iters=20):
    w = np.zeros(X.shape[1])
    for _ in range(iters):
        w = w - (change := lr * 2 * (X.T @ (X @ w - y) / len(y) + lam * w))
        if abs(change).max() < 1e-4: break
    return w"""
HASTY = "def f(X, y, lam, fast=True): return descend(X, y, lam, 2 if fast and len(y) < 16 else 60)"


@pytest.mark.parametrize(
    ("source", "overridden"),
    [
        (PROXIMAL, "alpha, epochs"),
        (ADMM, "rho, iters"),
        (RIDGE_DESCENT, "lr, iters"),
        (HASTY, "fast"),
    ],
    ids=["proximal", "admm", "ridge", "hasty"],
)
def test_settings_are_made_to_suit_the_stored_cases(source, overridden, request):
    suite = object_suite(solver(source))
    assert list(failures(suite, request, ["convention", "optimal", "ridge-closed-form"])) == [
        "convention"
    ]
    assert ", ".join(suite.reckoning.found.way.tuned) == overridden


def test_a_size_in_a_global_is_set_only_with_the_authors_word(write, request):
    source = DESCENT + "def f(X, y, lam): return descend(X[:, :p], y, lam)[range(p),]\n"
    write(source + "if __name__ == '__main__':\n    n, p = np.loadtxt('gone.csv').shape")
    both = ("convention", "optimal")
    [(claim, text)] = failures(named_suite("my.py:f"), request, both).items()
    assert (claim, text.count("keywords={'p': 'auto'}")) == ("convention", 1)
    assert failures(named_suite("my.py:f", keywords={"p": "auto"}), request, both) == {}


def test_an_intercept_that_we_work_out_is_not_the_one_that_was_stated(request):
    forgetful, both = returning("centred(X, y, alpha)[0]"), ("convention", "intercept")
    assert failures(object_suite(forgetful, intercept="unreturned"), request, both) == {}
    assert failures(object_suite(forgetful, intercept="separate"), request, both)
    assert failures(object_suite(forgetful), request, ["optimal"])


@pytest.mark.parametrize(
    "source",
    [
        "def f(X, y, lam): return descend(X[:, :p], y, lam)",
        "def f(X, y, lam=1.0): return descend(X, y, lmbda)\nlmbda = float(open('gone').read())",
    ],
)
def test_a_mistaken_name_is_not_supplied(source, write):
    write(DESCENT + source)
    with pytest.raises(Refusal, match="NameError"):
        named_suite("my.py:f")


def test_a_required_rho_shows_a_missing_factor():
    right = ADMM.replace("rho=1.0, iters=20", "rho, iters").replace("1e-3", "1e-6")
    assert object_suite(solver(right)).reckoning.found.exact
    found = object_suite(solver(right.replace("lam / rho", "lam"))).reckoning.found
    assert "curvature" in found.adapter
    X, y = np.array([[4.0]]), np.array([4.0])
    call = namespace_of(DESCENT + right.replace("lam / rho", "lam") + "\n" + found.adapter)
    assert call[found.name](X, y, 1.0) != pytest.approx(15 / 16, rel=0.05)


@pytest.mark.parametrize(
    "source",
    [
        "def f(X, y, a): return (w := centred(X, y, a)[0]), y.mean() - X.mean(axis=0) * w",
        """
        class f:
            def fit(self, X, y, a): self.w, self.level = centred(X, y, a)[0], y.mean()""",
        """
        class f:
            def fit(self, X, y, a): self.coef_, self.intercept_ = centred(X, y, a)[0], None""",
    ],
)
def test_our_intercept_does_not_stand_in_for_a_wrong_one(source):
    found = object_suite(solver(source), intercept="unreturned").reckoning.found
    assert not found.goal.unreturned


def test_a_caller_can_ask_for_the_solvers_whole_answer():
    settings = lone_function("f", "lasso")
    with subjects.opened({"f": returning("centred(X, y, alpha)[0]")}, "f", settings) as subject:
        found = infer(subject, "f", {}, Goal("lasso", settings.convention), whole_answer=True)
    assert (found.answer, found.goal.convention.columns) == ("result", "standardised")


@pytest.mark.parametrize(("loads", "longest", "most"), [("", 10, 20), ("numba", 60, 106)])
def test_a_live_object_is_waited_for_if_it_loads_a_compiler(loads, longest, most, monkeypatch):
    allowed, ask = [], subjects.Subject.ask

    def never_answers(subject, *arguments, seconds):
        if len(arguments) == 1:
            return ask(subject, *arguments, seconds=seconds)
        allowed.append(seconds)
        monkeypatch.setitem(sys.modules, loads, SimpleNamespace())
        raise searching.CallFailed(searching.Fault("timeout", "did not finish"))

    monkeypatch.setattr(subjects.Subject, "ask", never_answers)
    with pytest.raises(Refusal, match="--lasso-seconds"):
        object_suite(returning("descend(X, y, alpha)"))
    assert max(allowed) == longest
    assert sum(allowed) <= most


def test_a_loop_that_diverges_is_not_waited_for(monkeypatch):
    timeouts = []
    monkeypatch.setattr(local, "timeout", lambda s: timeouts.append(s) or clock.timeout(s))
    source = """
        def f(X, y, a):
            b = np.ones(2)
            while not abs(b).max() < 1:
                for _ in range(4): b * b * b
                b = b * X.max() ** 9
            return descend(X, y, a)"""
    found = object_suite(solver(source), seconds=30).reckoning.found
    assert (found.exact, found.goal.convention.columns, timeouts) == (True, "unit", [])


MODEL = """
class f:
    def fit(self, X, y, a):
        self.means, self.level, self.sd = X.mean(axis=0), y.mean(), {sd}
        self.{name} = descend((X - self.means) / self.sd, y - self.level, a)
    def predict(self, X): return {prediction}"""
RIGHTLY = "(X - self.means) / self.sd @ self.{name} + self.level"


def model(prediction=RIGHTLY, name="w", sd="1"):
    return solver(MODEL.format(sd=sd, name=name, prediction=prediction.format(name=name)))


@pytest.mark.parametrize(
    ("made", "options"),
    [
        (model(), {"intercept": "separate"}),
        (model(name="coef_"), {"intercept": "separate"}),
        (model(sd="X.std(axis=0)"), {"intercept": "separate", "standardise": True}),
        (
            solver("class f:\n def fit(self, X, y, a): self.coef_ = centred(X, y, a)[0]"),
            {"intercept": "unreturned"},
        ),
    ],
)
def test_a_model_that_centres_needs_no_standardised_columns(made, options, request):
    suite = object_suite(made, objective="rss")
    found = suite.reckoning.found
    assert (found.exact, found.goal.differences(found.stated)) == (True, options)
    only = ["convention", "exact-zeros", "intercept"]
    assert list(failures(suite, request, only)) == ["convention"]


@pytest.mark.parametrize("options", [{}, {"objective": "rss", "intercept": "unreturned"}])
@pytest.mark.parametrize("offset", ["self.level", "-self.means @ self.w", "0"])
def test_a_wrong_offset_in_predict_fails(offset, options, request):
    suite = object_suite(model(f"X @ self.w + {offset}"), **options)
    assert "intercept" in failures(suite, request, ["convention", "intercept"])


def test_a_huge_starting_value_is_no_divergence():
    source = "def f(X, y, a): return np.linalg.norm(X * 1e300) and descend(X, y, a, 3000)"
    found = object_suite(solver(source)).reckoning.found
    assert (found.exact, found.goal.differences(found.stated)) == (True, {})


def test_predict_hides_no_wrong_coefficients():
    class Unscaled(model(name="_z", sd="X.std(axis=0)")):
        def fit(self, X, y, a):
            super().fit(X, y, a)
            self.weights = self._z * self.sd

    assert "predicted[1:]" not in object_suite(Unscaled).reckoning.found.answer
    recentring = model("(X - X.mean(axis=0)) @ self.coef_", "coef_")
    del_level = type("f", (recentring,), {"level": property(lambda _: 0, lambda *_: None)})
    assert not object_suite(del_level).reckoning.found.goal.unreturned


@pytest.mark.parametrize("body", ["raise SystemExit", "self.bias = self.c; return X @ self.w"])
def test_what_predict_does_cannot_spoil_the_call(body, request):
    source = f"""
        class f:
            def fit(self, X, y, a): self.w, self.c = centred(X, y, a)
            def predict(self, X): {body}"""
    assert object_suite(solver(source)).reckoning.found.answer == "fitted.w, fitted.c"


def test_the_options_for_a_standardising_estimator_include_its_intercept(request):
    made = type("f", (model(sd="X.std(axis=0)"),), {"fit_intercept": True})
    suite = object_suite(made, objective="rss")
    assert "standardise=True, intercept='separate'" in suite._objection


def test_a_cap_on_the_penalty_shows_though_we_choose_the_step(request):
    source = RIDGE_DESCENT.replace("    w = np", "    X = np.c_[np.ones(len(y)), X]\n    w = np")
    source = source.replace("lam * w", "min(lam, 1e3) * np.r_[0, w[1:]]")
    suite = object_suite(solver(source))
    assert list(failures(suite, request, ["large-penalty"])) == ["large-penalty"]


def test_a_wrong_answer_is_told_before_the_other_cases_are_called(request):
    calls, told, hasty = [], [], returning("descend(X, y, alpha, 1)")
    suite = object_suite(lambda X, y, alpha: calls.append(X) or hasty(X, y, alpha))
    calls.clear()
    suite._check(request.config, suite.tests, lambda news: told.append(len(calls)))
    assert told[0] <= 10 < told[-1]


def test_under_k_a_wrong_core_claim_does_not_stop_the_search(request, monkeypatch):
    monkeypatch.setitem(search.STAGES, "live", [search.Stage(4, 20)])
    monkeypatch.setattr(search, "SHRINK_WORK", 0)
    cases = bank_for(lone_function("f", "lasso"), "default", "public").cases["lasso"]
    known, right = {case.X.tobytes() for case in cases}, returning("descend(X, y, alpha)")

    def f(X, y, alpha):
        beta, (n, p) = right(X, y, alpha), X.shape
        return beta * (1.05 if p > n else 1) if X.tobytes() in known or n == 16 else beta + 1e-9

    suite = object_suite(f)
    suite.profile = "live"
    monkeypatch.setattr(request.config.option, "lasso_seed", 1)
    assert list(failures(suite, request, ["exact-zeros"])) == ["exact-zeros"]
