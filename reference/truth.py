"""Ground truth from cvxpy. The polish that gives it exact zeros could solve the problem alone, so
cvxpy's own answer is first held against the reference's."""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lassocheck.reference.certify import ROUNDING, certified
from lassocheck.reference.inputs import UnitProblem, as_data, as_penalty
from lassocheck.reference.objectives import Array, NotCertified
from lassocheck.reference.penalties import Penalty
from lassocheck.reference.support import solve_on_support

# An interior-point method gives no exact zeros. On a unit problem, less than this stands for one.
NEGLIGIBLE = 1e-6
# Only rounding can keep the polish going this long; the certificate then decides.
MAX_ENTRIES_PER_COLUMN = 10


class Disagreement(NamedTuple):
    """Between cvxpy's unpolished answer and the reference's."""

    objective: float  # as a share of ‖y‖²
    fit: float  # as a share of ‖y‖


# Clarabel stops within 1e-8 of the minimum, and a fit errs by at most the root of that.
ALLOWED = Disagreement(objective=1e-6, fit=1e-3)


def ground_truth(penalty: Penalty, X: ArrayLike, y: ArrayLike, alpha: float) -> Array:
    """A minimiser, with exact zeros. Raises NotCertified unless the two solvers agree."""
    X, y = as_data(X, y)
    rough, apart = second_opinion(penalty, X, y, as_penalty(alpha))
    if not (apart.objective <= ALLOWED.objective and apart.fit <= ALLOWED.fit):
        raise NotCertified(
            f"cvxpy and the reference disagree: by {apart.objective:.1e}·‖y‖² in the objective, "
            f"and {apart.fit:.1e}·‖y‖ in the fit."
        )
    beta = _polish(*penalty.as_lasso(X, y, alpha), rough)
    return certified(beta, penalty.gap(X, y, beta, alpha), y)


def second_opinion(
    penalty: Penalty, X: Array, y: Array, alpha: float
) -> tuple[Array, Disagreement]:
    """cvxpy's answer as it comes, and how far that is from the reference's."""
    [ours] = penalty.solve(X, y, np.array([alpha], dtype=float))
    X, y, alpha = penalty.as_lasso(X, y, alpha)
    unit = UnitProblem.of(X, y)
    rough = _minimise(unit, unit.thresholds(alpha))
    both = np.array([rough, ours / unit.units])
    fits = both @ unit.X.T
    objectives = np.square(unit.y - fits).sum(axis=1) + 2 * np.abs(both) @ unit.thresholds(alpha)
    apart = Disagreement(float(np.ptp(objectives)), float(np.linalg.norm(fits[0] - fits[1])))
    return rough * unit.units, apart


def _minimise(unit: UnitProblem, thresholds: Array) -> Array:
    import cvxpy as cp  # which takes a second

    b = cp.Variable(len(thresholds))
    objective = cp.sum_squares(unit.y - unit.X @ b) + 2 * thresholds @ cp.abs(b)
    problem = cp.Problem(cp.Minimize(objective))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")  # as ALLOWED will show
        try:
            problem.solve(solver=cp.CLARABEL)
        except cp.SolverError as error:
            raise NotCertified(f"cvxpy failed: {error}") from error
    if b.value is None:
        raise NotCertified(f"cvxpy found no solution: {problem.status}")
    return np.asarray(b.value)


def _polish(X: Array, y: Array, alpha: float, rough: Array) -> Array:
    """Solve exactly on cvxpy's support. A column that it left out by a hair is then let in."""
    unit = UnitProblem.of(X, y)
    gram, thresholds, rough = unit.X.T @ unit.X, unit.thresholds(alpha), rough / unit.units
    beta = np.where(np.abs(rough) > NEGLIGIBLE, rough, 0.0)
    for _ in range(MAX_ENTRIES_PER_COLUMN * len(beta)):
        beta = solve_on_support(unit, gram, thresholds, beta)
        pull = unit.X.T @ (unit.y - unit.X @ beta)
        excess = np.where(beta == 0, np.abs(pull) - thresholds, 0.0)
        worst = excess.argmax()
        if excess[worst] <= ROUNDING:
            break
        beta[worst] = np.copysign(excess[worst], pull[worst])
    return beta * unit.units
