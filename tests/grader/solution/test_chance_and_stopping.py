"""Functions whose right versions differ: those that draw at random, and those that iterate."""

from functools import cache

import numpy as np
import pytest
from solvers import report_on

from lassocheck.checks.assignment.reading import parse
from lassocheck.checks.banks import answering
from lassocheck.checks.banks.answering import STATES_REMAINDER
from lassocheck.checks.banks.bank import Bank
from lassocheck.checks.cases.case import Design
from lassocheck.checks.claims.frequencies import census, unlike
from lassocheck.checks.diagnosis.mending import Mender
from lassocheck.checks.marking.marker import Marker

SOLUTION = """
import numpy as np
from numpy.random import seed as set_seed
def split(x, y, ratio):
    set_seed(0)
    x = np.random.permutation(x)
    set_seed(0)
    y = np.random.permutation(y)
    k = int(ratio * len(y))
    return x[:k], x[k:], y[:k], y[k:]
def noisy(y, t):
    return y + np.random.normal(0, t, len(y))
def mse(y, fitted):
    i, total = 0, 0.0
    while i < len(y):
        total, i = total + (y[i] - fitted[i]) ** 2, i + 1
    return total / len(y)
def fitted(X, y, lam):
    w = np.zeros(X.shape[1])
    for _ in range(20):
        for j, x in enumerate(X.T):
            w[j] = x @ (y - X @ w + x * w[j]) / (x @ x + lam)
    return X @ w
def row(y):
    return y[np.random.randint(len(y))]
def folds_of(n, k):
    return np.array_split(np.arange(n), k)
def cv(y, k):
    "The first n % k folds get one extra row."
    return np.mean([fold.var() for fold in np.array_split(y, k)])
def best(x, seed):
    return 0.5 + (np.random.default_rng(seed).normal() > 2 * x[0])
"""
CALLS = ("row(y)", "folds_of(n, folds)", "cv(y, folds)", "best(x, seed)")
CALLS += ("split(x, y, ratio)", "noisy(y, t)", "mse(y, y_hat)", "fitted(X, y, alpha)")
SPLIT = """
def split(x, y, ratio):
    n, k = len(y), int(ratio * len(y))
    train = {}
    test = np.setdiff1d(np.arange(n), train)
    return x[train], x[test], y[train], y[test]
"""
SUMMED = """
def mse(y, fitted):
    total = 0.0
    for i in range(len(y)):
        total += 1.002 * (y[i] - fitted[i]) ** 2
    return total / len(y)
"""
COUNTING = """
def fitted(X, y, lam):
    A, w = X.T @ X + lam * np.eye(X.shape[1]), np.zeros(X.shape[1])
    for it in range(9000):
        w += (step := (X.T @ y - A @ w) / np.trace(A))
        if abs(step).max() < 2e-4 and it:
            return X @ w
"""
THROUGH_A_CLOSURE = COUNTING.replace("(X.T @ y - A @ w)", "slope()").replace(
    "    for it", "    slope = lambda: X.T @ y - A @ w\n    for it"
)
GRADIENT = """
def fitted(X, y, lam):
    A, w = X.T @ X + lam * np.eye(X.shape[1]), np.zeros(X.shape[1])
    while abs(step := (X.T @ y - A @ w) / np.trace(A)).max() > {}:
        w += step
    return X @ w
"""


@pytest.fixture(scope="module")
def marker_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("chance") / "mine.py"
    path.write_text(SOLUTION)
    tables = {call.partition("(")[0]: {"kind": "compared", "call": call} for call in CALLS}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(answering, "EXAMPLES", 0)
        solution = answering.Solution(path, parse({"functions": tables}))
        bank = solution.answered(Bank(Design(), {}, {}), "seed")
    return cache(lambda name: Marker(parse({"functions": {name: tables[name]}}), bank))


@pytest.mark.parametrize(
    ("name", "code", "outcome"),
    [
        ("split", "", "full"),
        ("split", SPLIT.format("np.sort(np.random.default_rng(1).choice(n, k, False))"), "full"),
        ("split", SPLIT.format("np.random.permutation(k)"), "held"),
        ("split", SPLIT.format("np.random.permutation(n - 1)[:k]"), "held"),
        ("split", SPLIT.format("np.argsort(y + 9 * np.random.randn(n))[:k]"), "held"),
        ("split", SOLUTION.replace("set_seed(0)\n    y", "y"), "loses"),
        ("noisy", "def noisy(y, t): return y - t * np.random.randn(len(y))", "full"),
        ("noisy", "def noisy(y, t): return y + t * np.random.normal(0.3, 1, len(y))", "held"),
        ("noisy", "def noisy(y, t): return y + 1.5 * t * np.random.randn(len(y))", "held"),
        ("noisy", "def noisy(y, t): return 99 + t * np.random.randn(len(y))", "loses"),
        ("row", "def row(y): return y[np.random.randint(len(y) - 1)]", "held"),
        ("folds_of", "def folds_of(n, k): return np.arange(n // k * k).reshape(k, -1)", "held"),
        ("cv", "def cv(y, k): return y[: len(y) // k * k].reshape(k, -1).var(1).mean()", "held"),
        ("row", "def row(y): return np.random.choice(y, 8, replace=False)[0]", "held"),
        ("cv", "", "full"),
        ("best", SOLUTION.replace("default_rng", "RandomState"), "full"),
        ("best", SOLUTION.replace("(seed)", "(seed + 7)"), "full"),
        ("mse", SUMMED, "loses"),
        ("mse", "def mse(y, f): return np.mean((y - f) ** 2) * 1.002", "loses"),
        ("fitted", GRADIENT.format(1e-5), "full"),
        ("fitted", GRADIENT.format(2e-4), "held"),
        ("fitted", COUNTING, "held"),
        ("fitted", THROUGH_A_CLOSURE, "held"),
        ("fitted", GRADIENT.format(1e-2), "held"),
        ("fitted", SOLUTION.replace("+ lam", "+ 1.01 * lam"), "held"),
        ("fitted", SOLUTION.replace("+ lam", "+ 2 * lam"), "loses"),
    ],
    ids=lambda value: "" if "(" in value else value,
)
def test_only_a_sure_mistake_loses_marks(marker_of, name, code, outcome, monkeypatch):
    every = Mender._candidates
    limits = lambda self: [m for m in every(self) if m.edit.sort == "limit"]  # noqa: E731
    monkeypatch.setattr(Mender, "_candidates", limits if name == "fitted" else lambda self: [])
    report = report_on(SOLUTION + code, marker_of(name))
    assert (report.earned == 10, bool(report.review)) == (outcome == "full", outcome == "held")


def test_heavy_tails_raise_no_alarm():
    rng = np.random.default_rng(0)
    for draws in rng.standard_cauchy((50, 450, 1, 3)):
        assert not unlike(draws[300:], census(draws[:300]), 1e-4)
    assert unlike(draws[300:] / 10, census(draws[:300]), 1e-4)


@pytest.mark.parametrize(
    ("docstring", "states"),
    [
        ("The first n % k folds are longer.", True),
        ("The last fold takes the rest.", True),
        ("The remaining rows go to the last fold.", True),
        ("The last fold is larger.", True),
        ("Each fold has X.shape[0] // k rows, or one more.", True),
        ("If n isn't divisible by k, early folds are longer.", True),
        ("Use 80% of the rows for training.", False),
        ("Assume n is divisible by k.", False),
        ("Fit on the remaining rows. Extra credit: see https://example.org", False),
    ],
)
def test_only_a_rule_for_left_over_rows_brings_uneven_cases(docstring, states):
    assert bool(STATES_REMAINDER.search(docstring)) is states
