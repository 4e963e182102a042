"""No solver of ours returns an answer without proving it optimal."""

import numpy as np

from lassocheck.reference.inputs import UnitProblem
from lassocheck.reference.objectives import Array, NotCertified, is_certified, lasso_gap

# On a unit problem, a coefficient or a gradient this small is rounding error.
ROUNDING = 1e-14


def certified(beta: Array, gap: float, y: Array) -> Array:
    if not is_certified(gap, y):
        raise NotCertified(
            f"The objective may still be {gap:.3g} above its minimum, where ‖y‖² = {y @ y:.3g}. "
            "The columns of X are probably too close to dependent for this penalty."
        )
    return beta


def best_lasso_gap(X: Array, y: Array, beta: Array, alpha: float) -> float:
    """`lasso_gap`, or a sharper bound where that one is too coarse to certify β.

    It is too coarse when α is so small, beside some column, that rounding in Xᵀr rivals it.
    """
    gap = lasso_gap(X, y, beta, alpha)
    if is_certified(gap, y):
        return gap
    unit = UnitProblem.of(X, y)
    repaired = _repaired_gap(unit.X, unit.y, beta / unit.units, unit.thresholds(alpha))
    return min(gap, repaired * unit.y_length**2)


def _repaired_gap(X: Array, y: Array, beta: Array, thresholds: Array) -> float:
    """The gap at a dual point θ close to the residual: ‖θ − r‖² + α‖β‖₁ − 2βᵀXᵀθ.

    Only the part of r that the columns can explain affects Xᵀθ. That part alone is nudged onto
    the constraints that should be tight, and then scaled until all of them hold to within
    rounding, which is as well as Xᵀθ can be known.
    """
    explained = X @ np.linalg.lstsq(X, y - X @ beta)[0]
    pull = X.T @ explained
    tight = (beta != 0) | (np.abs(pull) > thresholds)
    excess = pull - thresholds * np.sign(np.where(beta != 0, beta, pull))
    nudged = explained - np.linalg.lstsq(X[:, tight].T, excess[tight])[0]
    pull = X.T @ nudged
    scale = np.min((thresholds + ROUNDING) / np.maximum(np.abs(pull), ROUNDING), initial=1.0)
    distance = scale * nudged - explained
    return float(distance @ distance + 2 * (thresholds @ np.abs(beta) - scale * pull @ beta))
