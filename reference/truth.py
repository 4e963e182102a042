"""Ground truth from cvxpy, polished and certified. It uses no coordinate descent."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lassocheck.reference.certify import ROUNDING, best_lasso_gap, certified
from lassocheck.reference.inputs import UnitProblem, as_data, as_penalty
from lassocheck.reference.objectives import Array, NotCertified, ridge_gap
from lassocheck.reference.support import solve_on_support

# An interior-point method gives no exact zeros. On a unit problem, less than this stands for one.
NEGLIGIBLE = 1e-6
# Only rounding can keep the polish going this long; the certificate then decides.
MAX_ENTRIES_PER_COLUMN = 10


def lasso_truth(X: ArrayLike, y: ArrayLike, alpha: float) -> Array:
    """A minimiser of ‖y − Xβ‖² + α‖β‖₁, with exact zeros."""
    import cvxpy as cp

    X, y = as_data(X, y)
    alpha = as_penalty(alpha)
    unit = UnitProblem.of(X, y)
    thresholds = unit.thresholds(alpha)
    b = cp.Variable(X.shape[1])
    rough = _minimise(cp.sum_squares(unit.y - unit.X @ b) + 2 * thresholds @ cp.abs(b), b)
    beta = _polish(unit, thresholds, rough) * unit.units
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


def _polish(unit: UnitProblem, thresholds: Array, rough: Array) -> Array:
    """Solve exactly on cvxpy's support. A column that it left out by a hair is then let in."""
    gram = unit.X.T @ unit.X
    beta = np.where(np.abs(rough) > NEGLIGIBLE, rough, 0.0)
    for _ in range(MAX_ENTRIES_PER_COLUMN * len(beta)):
        beta = solve_on_support(unit, gram, thresholds, beta)
        pull = unit.X.T @ (unit.y - unit.X @ beta)
        excess = np.where(beta == 0, np.abs(pull) - thresholds, 0.0)
        worst = excess.argmax()
        if excess[worst] <= ROUNDING:
            break
        beta[worst] = np.copysign(excess[worst], pull[worst])
    return beta
