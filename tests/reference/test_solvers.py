from functools import partial
from itertools import islice

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Lasso, Ridge

from lassocheck.reference import lasso as lasso_module
from lassocheck.reference import solution, truth
from lassocheck.reference.certify import best_lasso_gap
from lassocheck.reference.lasso import lasso, lasso_path, sweeps
from lassocheck.reference.objectives import NotCertified, alpha_max, lasso_gap, lasso_objective
from lassocheck.reference.penalties import LASSO, RIDGE
from lassocheck.reference.ridge import ridge, ridge_path
from lassocheck.reference.truth import ground_truth

lasso_truth, ridge_truth = partial(ground_truth, LASSO), partial(ground_truth, RIDGE)
LASSOS = [lasso, lasso_truth]
SOLVERS = [*LASSOS, ridge, ridge_truth]
# The lasso solution is unique on these designs, and not on the two that follow.
UNIQUE = {
    "independent": lambda Z: Z,
    "orthonormal": lambda Z: np.linalg.qr(Z).Q,
    "correlated": lambda Z: Z[:, 1:] + 3 * Z[:, :1],
    "wide": lambda Z: Z.T,
    "uneven": lambda Z: Z * np.logspace(-1, 1, Z.shape[1]),
    "zero column": lambda Z: Z * (np.arange(Z.shape[1]) != 2),
    "one column": lambda Z: Z[:, :1],
}
DESIGNS = UNIQUE | {
    "duplicated": lambda Z: np.column_stack([Z, Z[:, 0], -Z[:, 1]]),
    "averaged": lambda Z: np.column_stack([Z, (Z[:, 0] + Z[:, 1]) / 2]),
}


def problem(design="independent", seed=0):
    rng = np.random.default_rng(seed)
    X = DESIGNS[design](rng.normal(size=(14, 6)))
    return X, X @ rng.normal(size=X.shape[1]) + rng.normal(size=len(X))


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("share", [1e-6, 0.01, 0.3, 0.9])
def test_lasso_agrees_with_the_truth(design, share):
    for seed in range(4):
        X, y = problem(design, seed)
        alpha = share * alpha_max(X, y)
        ours, theirs = lasso(X, y, alpha), lasso_truth(X, y, alpha)
        assert ours.any()
        assert_allclose(X @ ours, X @ theirs, rtol=0, atol=1e-10)
        assert np.abs(ours).sum() == pytest.approx(np.abs(theirs).sum(), abs=1e-9)
        if design in UNIQUE:
            assert_allclose(ours, theirs, rtol=0, atol=1e-10)
            assert_array_equal(ours == 0, theirs == 0)


@pytest.mark.parametrize("design", DESIGNS)
def test_lasso_is_no_worse_than_unpolished_cvxpy(design):
    X, y = problem(design)
    beta = cp.Variable(X.shape[1])
    minimum = cp.Problem(cp.Minimize(cp.sum_squares(y - X @ beta) + cp.norm1(beta))).solve()
    ours = lasso_objective(X, y, lasso(X, y, 1), 1)
    assert ours == pytest.approx(minimum, rel=1e-4)
    assert ours <= lasso_objective(X, y, beta.value, 1) + 1e-12


@pytest.mark.parametrize("design", UNIQUE)
@pytest.mark.parametrize("solver", [*LASSOS, solution.lasso_cd])
def test_lasso_agrees_with_scikit_learn(solver, design):
    X, y = problem(design)
    alpha = 0.05 * alpha_max(X, y)
    model = Lasso(alpha / (2 * len(y)), fit_intercept=False, tol=1e-14, max_iter=10**6).fit(X, y)
    beta = solver(X, y, alpha)
    assert_allclose(beta, model.coef_, rtol=0, atol=1e-9 if solver in LASSOS else 1e-6)
    assert_array_equal(beta == 0, model.coef_ == 0)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("solver", [ridge, ridge_truth, solution.ridge])
def test_ridge_agrees_with_scikit_learn(solver, design):
    X, y = problem(design)
    for alpha in 0.01, 3, 1e6:
        expected = Ridge(alpha, fit_intercept=False).fit(X, y).coef_
        assert_allclose(solver(X, y, alpha), expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("alpha", [0, 1e-300, 1e-18, 1e-14, 1e-11])
def test_a_vanishing_penalty_gives_the_least_squares_fit(solver, design, alpha):
    X, y = problem(design)
    assert_allclose(X @ solver(X, y, alpha), X @ np.linalg.lstsq(X, y)[0], rtol=0, atol=1e-8)


@pytest.mark.parametrize("design", ["wide", "duplicated"])
@pytest.mark.parametrize("alpha", [0, 1e-14])
def test_ridge_tends_to_the_shortest_least_squares_solution(design, alpha):
    X, y = problem(design)
    assert_allclose(ridge(X, y, alpha), np.linalg.pinv(X) @ y, rtol=0, atol=1e-10)


@pytest.mark.parametrize("solver", LASSOS)
@pytest.mark.parametrize("scale", [1, 1000])
def test_zeros_are_exact_on_a_threshold_and_end_just_below_it(solver, scale):
    X, y = problem("orthonormal")
    y = scale * y
    for j, threshold in enumerate(np.abs(X.T @ y)):
        assert solver(X, y, 2 * threshold)[j] == 0
        below = solver(X, y, 2 * (threshold - 1e-9 * scale))[j]
        assert abs(below) == pytest.approx(1e-9 * scale, rel=1e-4)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("a", "b"), [(1, 1000), (1e40, 1e-40), (1e-40, 1e40), (1e80, 1e80)])
def test_units_do_not_matter(solver, a, b):
    X, y = problem("correlated")
    alpha = a * b if solver in LASSOS else a * a
    assert_allclose(solver(a * X, b * y, alpha) * a / b, solver(X, y, 1), rtol=1e-9)


@pytest.mark.parametrize("solver", SOLVERS)
def test_columns_of_very_different_lengths(solver):
    X, y = problem()
    lengths = np.logspace(-9, 9, 6)
    assert_allclose(solver(X * lengths, y, 0) * lengths, np.linalg.lstsq(X, y)[0], rtol=1e-9)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("solver", SOLVERS)
def test_a_very_long_constant_column_acts_as_a_free_intercept(solver, design):
    for seed in range(3):
        X, y = problem(design, seed)
        centred, extended = X - X.mean(axis=0), np.column_stack([np.full(len(y), 2.0**40), X])
        expected = y.mean() + centred @ solver(centred, y - y.mean(), 1)
        assert_allclose(extended @ solver(extended, y, 1), expected, rtol=0, atol=1e-9)


def test_ridge_keeps_short_columns_accurate_beside_a_long_one():
    rng = np.random.default_rng(0)
    for _ in range(300):
        X, y = rng.normal(size=(8, 3)) * [1e12, 1, 1], rng.normal(size=8)
        X[:, 1:] = 0.1 * np.linalg.qr(X).Q[:, 1:]
        assert_allclose(ridge(X, y, 1), X.T @ y / ((X**2).sum(axis=0) + 1), rtol=1e-8)


@pytest.mark.parametrize("solver", SOLVERS)
def test_degenerate_input_gives_exact_zeros(solver):
    X, y = problem("zero column")
    for alpha in 0, 1:
        assert solver(X, y, alpha)[2] == 0
        assert_array_equal(solver(X, 0 * y, alpha), np.zeros(6))
        assert_array_equal(solver(0 * X, y, alpha), np.zeros(6))


@pytest.mark.parametrize("solver", [*SOLVERS, solution.lasso_cd, solution.ridge])
def test_integer_fortran_and_read_only_input(solver):
    X, y = np.asfortranarray([[1, 0], [2, 1], [0, 1]]), np.array([1, 3, 2])
    X.flags.writeable = y.flags.writeable = False
    expected = [2 / 3, 4 / 3] if solver in [*LASSOS, solution.lasso_cd] else [0.75, 0.875]
    assert_allclose(solver(X, y, 2), expected, atol=1e-7)


@pytest.mark.parametrize("solver", [*SOLVERS, sweeps])
@pytest.mark.parametrize(
    ("X", "y", "alpha", "message"),
    [
        ([1, 2], [1, 2], 1, "X must be a matrix"),
        ([[1], [2]], [[1], [2]], 1, "y must be a vector"),
        ([[1], [2]], [1], 1, "X has 2 rows but y has 1"),
        ([[]], [1], 1, "at least one row and one column"),
        ([[np.nan]], [1], 1, "X holds NaN"),
        ([[1j]], [1], 1, "X must hold real numbers"),
        ([[1e200]], [1], 1, "Rescale"),
        ([[1]], [1e-200], 1, "Rescale"),
        ([[1]], [1], -1, "alpha must be at least 0"),
        ([[1]], [1], np.inf, "alpha holds NaN or infinity"),
        ([[1]], [1], [1, 2], "alpha must be one number"),
    ],
)
def test_bad_input_is_named(solver, X, y, alpha, message):
    with pytest.raises(ValueError, match=message):
        solver(X, y, alpha)


def test_a_bad_start_order_or_path_is_named():
    with pytest.raises(ValueError, match="start has 2 coefficients"):
        lasso([[1]], [1], 1, start=[0, 0])
    with pytest.raises(ValueError, match="order must hold column numbers"):
        sweeps([[1]], [1], 1, order=[1])
    with pytest.raises(ValueError, match="alpha must be at least 0"):
        lasso_path([[1]], [1], [1, -1])


@pytest.mark.parametrize("design", UNIQUE)
def test_the_start_changes_nothing_and_is_left_alone(design):
    X, y = problem(design)
    start = np.full(X.shape[1], 1e6)
    assert_allclose(lasso(X, y, 0.5, start), lasso(X, y, 0.5), rtol=0, atol=1e-12)
    assert (start == 1e6).all()


@pytest.mark.parametrize(("path", "solver"), [(lasso_path, lasso), (ridge_path, ridge)])
def test_path_rows_come_in_the_order_given(path, solver):
    X, y = problem("wide")
    alphas = [1, 1000, 0.1, 5, 1]
    assert_allclose(path(X, y, alphas), [solver(X, y, a) for a in alphas], rtol=0, atol=1e-10)
    assert path(X, y, []).shape == (0, X.shape[1])


@pytest.mark.parametrize("order", [None, [5, 0, 2, 0]])
def test_sweeps_are_the_textbook_steps(order):
    X, y = problem("zero column")
    beta = np.ones(6)
    for swept in list(islice(sweeps(X, y, 2, start=beta, order=order), 5)):
        for j in order or range(6):
            beta[j] = solution.coordinate_update(X, y, beta, j, 2)
        assert_allclose(swept, beta, rtol=0, atol=1e-12)


def test_an_unfinished_descent_is_not_returned(monkeypatch):
    monkeypatch.setattr(lasso_module, "MAX_ROUNDS", 0)
    with pytest.raises(NotCertified, match="above its minimum"):
        lasso(*problem(), 1)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("alpha", [1e-12, 1e-3, 5])
def test_the_sharper_gap_is_still_an_upper_bound(design, alpha):
    X, y = problem(design)
    best = lasso(X, y, alpha)
    rng = np.random.default_rng(0)
    for size in 1e-6, 1e-3, 1:
        beta = best + size * rng.normal(size=len(best)) * rng.integers(2, size=len(best))
        excess = lasso_objective(X, y, beta, alpha) - lasso_objective(X, y, best, alpha)
        assert excess - 1e-12 <= best_lasso_gap(X, y, beta, alpha) <= lasso_gap(X, y, beta, alpha)


@pytest.mark.parametrize("solver", [lasso_truth, ridge_truth])
@pytest.mark.parametrize("factor", [0, 0.99, np.nan])
def test_the_polish_cannot_hide_a_wrong_answer_from_cvxpy(monkeypatch, solver, factor):
    minimise = truth._minimise
    monkeypatch.setattr(truth, "_minimise", lambda *problem: factor * minimise(*problem))
    with pytest.raises(NotCertified, match="cvxpy and the reference disagree"):
        solver(*problem(), 1.0)


def test_cvxpy_catches_a_reference_that_solves_another_problem(monkeypatch):
    monkeypatch.setattr(lasso_module, "lasso_path", lambda X, y, alphas: [lasso(X, y, 2.0)])
    with pytest.raises(NotCertified, match="cvxpy and the reference disagree"):
        lasso_truth(*problem(), 1.0)
