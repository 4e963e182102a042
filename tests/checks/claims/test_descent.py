"""Coordinate descent is seen in any style, and other algorithms are held for a person."""

from functools import cache

import numpy as np
import pytest
from solvers import SOLUTION, marker_for, missed, report_on

from lassocheck.checks.assignment.reading import parse, read_assignment
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.cases.drawing.drawer import solved
from lassocheck.checks.claims.descent import slow_problem, traced_problem

START = "def lasso_cd(X, y, alpha):\n    p, z = X.shape[1], np.maximum((X * X).sum(0), 1e-300)\n"
STYLES = {
    "a new list at each step": """
    b = [0.0] * p
    for _ in range(60):
        for j in range(p):
            b = [*b[:j], coordinate_update(X, y, np.array(b), j, alpha), *b[j + 1 :]]
    return b""",
    "a history, and a zero before each step": """
    B = np.zeros((61, p))
    for k in range(60):
        B[k + 1] = B[k]
        for j in range(p):
            B[k + 1, j] = 0
            B[k + 1, j] = soft_threshold(X[:, j] @ (y - X @ B[k + 1]), alpha / 2) / z[j]
    return B[-1]""",
    "its own order and units": """
    Z, b = 3 * X[:, ::-1], np.zeros(p)
    for _ in range(60):
        for j in np.random.randint(p, size=2 * p):
            b[j] = coordinate_update(Z, y, b, j, 3 * alpha)
    return 3 * b[::-1]""",
    "a list that grows": """
    b, r = np.zeros(p), y * 1.0
    for _ in range(60):
        new = []
        for x, old, square in zip(X.T, b, z):
            new.append(soft_threshold(x @ r + square * old, alpha / 2) / square)
            r -= x * (new[-1] - old)
        b = np.array(new)
    return b""",
    "an attribute": """
    model = Model()
    model.coef = dict.fromkeys(range(p), 0.0)
    for _ in range(60):
        for j in range(p):
            model.coef[j] = coordinate_update(X, y, np.array([*model.coef.values()]), j, alpha)
    return [*model.coef.values()]
class Model: pass
__name__ = Model.__module__""",
}
OTHERS = {
    "ISTA": "b = np.array([soft_threshold(v, s * alpha / 2) for v in b + s * X.T @ (y - X @ b)])",
    "ISTA in a loop": """for j in range(p):
            b[j] = soft_threshold(b[j] + s * X[:, j] @ (y - X @ b), s * alpha / 2)""",
}
OTHER = """
    b, s = np.zeros(p), 1 / np.linalg.norm(X, 2) ** 2
    for _ in range(400):
        {}
    return b"""


@cache
def marker():
    claims = {"optimal": 1, "coordinate-descent": 0}
    return marker_for(parse({"functions": {"lasso": {"claims": claims}}}))


@pytest.mark.parametrize("style", STYLES)
def test_descent_in_any_style_is_not_held(style):
    report = report_on(SOLUTION + START + STYLES[style], marker())
    assert (missed(report), report.review) == (set(), ())


@pytest.mark.parametrize("other", OTHERS)
def test_another_algorithm_is_held_with_the_evidence(other):
    report = report_on(SOLUTION + START + OTHER.format(OTHERS[other]), marker())
    assert (missed(report), report.earned) == ({"coordinate-descent"}, 45)
    assert "may not be coordinate descent" in report.review[0]
    assert "one coefficient at a time" in report.review[0] or "best values" in report.review[0]


@pytest.mark.parametrize("preset", ["default", "psl", "coursera", "cse446"])
def test_the_built_problems_have_the_truth_that_they_state(preset):
    [like, *_] = bank_for(read_assignment(preset), preset, "public").cases["path"]
    for case in (*slow_problem(like), *traced_problem(like)):
        np.testing.assert_allclose(solved(case).truth, case.truth, rtol=0, atol=1e-9)


def test_an_assignment_is_asked_for_them_only_if_it_lists_them():
    unlisted = [parse({}, edges=True), *map(read_assignment, ("psl", "coursera", "cse446"))]
    asked = {id for each in unlisted for f in each.functions.values() for id in f.claims}
    assert not asked & {"converges", "coordinate-descent"}
