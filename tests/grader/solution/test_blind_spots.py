"""Functions whose mistakes plain inputs would hide, and whose right versions differ."""

import ast
from types import SimpleNamespace

import pytest
from solvers import report_on, scores

from lassocheck.checks.assignment.reading import parse, read_assignment
from lassocheck.checks.banks.answering import Drawing, Solution, probe
from lassocheck.checks.banks.bank import Bank
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.cases.case import Design
from lassocheck.checks.marking.marker import Marker
from lassocheck.grader.commands import init
from lassocheck.grader.release.kit import release
from lassocheck.grader.solution.parameters import Written
from lassocheck.grader.solution.trying import Trials

SOLUTION = """
import numpy as np
def _read():
    return np.eye(3)
def load_data():
    return _read()
def _secret(x):
    return 12345 * x
def plot_it(x):
    print(_secret(x), 54321)
def threshold(a, t):
    return np.sign(a) * max(abs(a) - t, 0)
def zscore(X):
    Z = X - X.mean(axis=0)
    return Z / np.sqrt((Z**2).mean(axis=0))
def r2(y, y_pred):
    return 1 - np.mean((y - y_pred) ** 2) / np.var(y)
def errors(y, y_pred):
    return {"mse": np.mean((y - y_pred) ** 2), "mae": np.mean(abs(y - y_pred))}
def ista_step(X, y, w, lam, lr):
    z = w - lr * X.T @ (X @ w - y) / len(y)
    return np.sign(z) * np.maximum(abs(z) - lr * lam, 0)
def cv_error(X, y, lam, folds, seed):
    losses = []
    for held in np.array_split(np.random.default_rng(seed).permutation(len(y)), folds):
        A, b = np.delete(X, held, 0), np.delete(y, held)
        fit = np.linalg.solve(A.T @ A + lam * np.eye(X.shape[1]), A.T @ b)
        losses.append(np.mean((y[held] - X[held] @ fit) ** 2))
    return np.mean(losses)
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """These tests read no example, and only one bank."""
    folder = tmp_path_factory.mktemp("course")
    (folder / "mine.py").write_text(SOLUTION)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lassocheck.checks.banks.answering.EXAMPLES", 0)
        patch.setattr(
            "lassocheck.checks.banks.finding.bank_for",
            lambda *given: bank_for(*given[:2], "hidden"),
        )
        patch.setattr(init, "secrets", SimpleNamespace(token_hex=lambda size: "5e" * size))
        init.command.main([str(folder), "--from", str(folder / "mine.py")], standalone_mode=False)
    [hidden] = folder.glob("*.hidden.*")
    (folder / hidden.name.replace("hidden", "public")).write_bytes(hidden.read_bytes())
    return str(folder)


@pytest.fixture(scope="module")
def marker(course):
    assignment = read_assignment(course)
    return Marker(assignment, bank_for(assignment, course, "hidden"))


@pytest.mark.parametrize(
    ("old", "new", "loses"),
    [
        ("np.sqrt((Z**2).mean(axis=0))", "Z.std(0, ddof=1)", ""),
        ("default_rng(seed)", "RandomState(seed)", ""),
        ("np.var(y)", "np.var(y, ddof=1)", "r2"),
        ('"mse"', '"z"', "errors"),
        ("np.sign(z)", "np.sign(w)", "ista_step"),
        ("np.delete(X, held, 0), np.delete(y, held)", "X, y", "cv_error"),
        ("np.mean(losses)", "np.median(losses)", "cv_error"),
        ("np.random.default_rng(seed).permutation", "np.arange", "cv_error"),
    ],
)
def test_only_a_mistake_loses_marks(marker, old, new, loses, monkeypatch):
    monkeypatch.setattr("lassocheck.checks.diagnosis.mending.Mender._candidates", lambda self: [])
    full = {function.name: function.points for function in marker.assignment.functions.values()}
    earned = scores(report_on(SOLUTION.replace(old, new), marker))
    assert [name for name in full if earned[name] < full[name]] == [loses] * bool(loses)


def test_only_a_loader_goes_out_whole_with_its_helper(course, tmp_path):
    assert release(course, tmp_path).endswith("These go out whole: _read, load_data.")
    blank = (tmp_path / "lasso.py").read_text()
    assert "def _read():\n    return np.eye(3)" in blank
    assert "12345" not in blank
    assert "54321" not in blank


@pytest.mark.parametrize(
    ("name", "body", "word"),
    [("k", "np.array_split(y, k)", "folds"), ("m", "'folds'", "folds"), ("k", "cv[:, k]", "j")],
)
def test_the_body_tells_a_count_of_folds_from_a_coordinate(name, body, word):
    [node] = ast.parse(f"def choose(y, {name}): return {body}").body
    assert Written("choose", node, "").choices(name, (), False)[0] == word


def test_a_standardiser_gets_data_that_are_not_standardised(tmp_path):
    (tmp_path / "mine.py").write_text(SOLUTION)
    table = {"kind": "compared", "name": "zscore", "call": "zscore(X)"}
    convention = {"columns": "standardised"}
    solution = Solution(
        tmp_path / "mine.py", parse({"convention": convention, "functions": {"zscore": table}})
    )
    with Drawing(solution, solution.program) as drawing:
        assert Trials(drawing, convention).sharpened(table)["call"] == "zscore(X_raw)"
    with pytest.raises(Refusal, match="doing nothing would pass"):
        solution.answered(Bank(Design(), {}, {}), "seed")


def test_one_answer_of_zero_does_not_bring_raw_data(tmp_path):
    (tmp_path / "mine.py").write_text("def rare(X, j): return X[0, j] * (X[5, 0] < -0.5)")
    table = {"kind": "compared", "name": "rare", "call": "rare(X, j)"}
    solution = Solution(tmp_path / "mine.py", parse({"functions": {"rare": table}}))
    with Drawing(solution, solution.program) as drawing:
        trials = Trials(drawing, {"columns": "standardised"})
        contract = trials.contract(table)
        assert drawing.ask(contract, probe(contract)) == [[0]]
        assert trials.sharpened(table) == table
