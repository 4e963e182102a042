"""Ground truth from cvxpy, polished and certified. It shares no algorithm with our solvers."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lassocheck.reference.certify import ROUNDING, best_lasso_gap, certified
from lassocheck.reference.inputs import UnitProblem, as_data, as_penalty
from lassocheck.reference.objectives import Array, NotCertified, ridge_gap

# cvxpy's gap, about 1e-8 on a unit problem, puts each xⱼᵀr within 1e-4. A column further than
# this from its threshold is surely outside the support.
NEAR_THRESHOLD = 1e-2


def lasso_truth(X: ArrayLike, y: ArrayLike, alpha: float) -> Array:
    """A minimiser of ‖y − Xβ‖² + α‖β‖₁, with exact zeros."""
    import cvxpy as cp

    X, y = as_data(X, y)
    alpha = as_penalty(alpha)
    if alpha == 0:
        return ridge_truth(X, y, 0.0)
    unit = UnitProblem.of(X, y)
    thresholds = unit.thresholds(alpha)
    b = cp.Variable(X.shape[1])
    rough = _minimise(cp.sum_squares(unit.y - unit.X @ b) + 2 * thresholds @ cp.abs(b), b)
    beta = _polish(unit.X, unit.y, thresholds, rough) * unit.units
    return certified(beta, best_lasso_gap(X, y, beta, alpha), y)


def ridge_truth(X: ArrayLike, y: ArrayLike, alpha: float) -> Array:
    """A minimiser of ‖y − Xβ‖² + α‖β‖₂², which is least squares with the penalty as extra rows."""
    import cvxpy as cp

    X, y = as_data(X, y)
    alpha = as_penalty(alpha)
    p = X.shape[1]
    unit = UnitProblem.of(np.vstack([X, np.sqrt(alpha) * np.eye(p)]), np.append(y, np.zeros(p)))
    b = cp.Variable(p)
    rough = _minimise(cp.sum_squares(unit.y - unit.X @ b), b)
    polished = rough + np.linalg.lstsq(unit.X, unit.y - unit.X @ rough)[0]
    beta = np.where(X.any(axis=0) & y.any(), polished * unit.units, 0.0)
    return certified(beta, ridge_gap(X, y, beta, alpha), y)


def _minimise(objective: Any, variable: Any) -> Array:
    import cvxpy as cp

    problem = cp.Problem(cp.Minimize(objective))
    with warnings.catch_warnings():
        # The certificate is the judge of accuracy.
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        try:
            problem.solve(solver=cp.CLARABEL)
        except cp.SolverError as error:
            raise NotCertified(f"cvxpy failed: {error}") from error
    if variable.value is None:
        raise NotCertified(f"cvxpy found no solution: {problem.status}")
    return np.asarray(variable.value)


def _polish(X: Array, y: Array, thresholds: Array, rough: Array) -> Array:
    """The exact solution among the columns, with their signs, that cvxpy left near a threshold.

    The dual asks for the point nearest to y under linear constraints. Lawson and Hanson's
    least-distance method turns that into non-negative least squares, which gives exact zeros
    and copes with dependent columns. Its multipliers are the sizes of the coefficients.
    """
    from scipy.optimize import nnls

    pull = X.T @ (y - X @ rough)
    side, column = np.nonzero(np.array([pull, -pull]) > thresholds - NEAR_THRESHOLD)
    beta = np.zeros(X.shape[1])
    if len(column) == 0:
        return beta
    signs = 1 - 2 * side
    signed = X[:, column] * signs
    excess = signed.T @ y - thresholds[column]
    target = np.append(np.zeros(len(y)), 1.0)
    weights = nnls(np.vstack([signed, excess]), target, maxiter=100 * len(column))[0]
    np.add.at(beta, column, signs * weights / (1 - excess @ weights))
    return np.where(np.abs(beta) > ROUNDING, beta, 0.0)
