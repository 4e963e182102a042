import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Lasso, Ridge
from sklearn.preprocessing import StandardScaler

from lassocheck.reference.constrained import constrained_lasso, constrained_ridge
from lassocheck.reference.fitting import cross_validate, fit, standardise
from lassocheck.reference.lasso import lasso_path
from lassocheck.reference.objectives import rss
from lassocheck.reference.ridge import ridge_path
from lassocheck.reference.subset import best_subset


def data(n=30, p=4):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p)) * rng.uniform(0.5, 5, p) + 3
    return X, X @ rng.normal(size=p) + rng.normal(size=n) + 7


@pytest.mark.parametrize(("solver", "norm"), [(constrained_lasso, 1), (constrained_ridge, 2)])
@pytest.mark.parametrize("shape", [(30, 4), (4, 9)])
@pytest.mark.parametrize("share", [0.01, 0.5, 0.97, 2])
def test_constrained_forms_agree_with_cvxpy(solver, norm, shape, share):
    X, y = data(*shape)
    budget = share * np.linalg.norm(np.linalg.pinv(X) @ y, norm)
    b = cp.Variable(X.shape[1])
    objective = cp.Minimize(cp.sum_squares(y - X @ b))
    minimum = cp.Problem(objective, [cp.norm(b, norm) <= budget]).solve(solver=cp.CLARABEL)
    beta = solver(X, y, budget)
    assert np.linalg.norm(beta, norm) <= budget * (1 + 1e-12)
    assert rss(X, y, beta) == pytest.approx(minimum, rel=1e-6, abs=1e-6)


def test_best_subset_finds_a_pair_that_is_useless_apart():
    X, y = [[1, 10, -10], [1, 0, 1], [1, 0, 0]], [0, 1, 0]
    assert_allclose(best_subset(X, y, 0.1), [0, 1, 1], atol=1e-12)
    assert_array_equal(best_subset(X, y, 2), [0, 0, 0])


def test_a_constant_column_standardises_to_zero():
    X = np.column_stack([np.full(30, 0.1), data()[0]])
    assert not standardise(X)[:, 0].any()
    assert_allclose(standardise(X), StandardScaler().fit_transform(X), atol=1e-12)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize(
    ("solver", "model"), [(lasso_path, Lasso(12 / 60, tol=1e-14)), (ridge_path, Ridge(12))]
)
def test_intercept_and_scaling_agree_with_scikit_learn(solver, model, scale):
    X, y = data()
    seen = StandardScaler().fit_transform(X) if scale else X
    models = fit(solver, X, y, [12], scale=scale)
    expected = model.fit(seen, y).predict(seen)
    assert_allclose(models.intercepts[0] + X @ models.slopes[0], expected, atol=1e-9)
    assert models.errors(X, y) == pytest.approx([np.mean((y - expected) ** 2)])


def test_impossible_requests_are_named():
    with pytest.raises(ValueError, match="budget must be at least 0"):
        constrained_lasso(*data(), -1)
    with pytest.raises(ValueError, match="at most 16 columns"):
        best_subset(*data(p=17), 1)
    with pytest.raises(ValueError, match="from 2 to the 30 rows"):
        cross_validate(lasso_path, *data(), [1], folds=31)
