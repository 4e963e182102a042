"""The lasso's exact answer, once the signs of the coefficients are known.

With the signs s fixed, ‖β‖₁ = sᵀβ and the objective is a quadratic. One Newton step reaches its
minimum, unless a coefficient hits 0 on the way: then that one leaves, and the rest go on.
"""

import numpy as np

from lassocheck.reference.certify import ROUNDING
from lassocheck.reference.inputs import UnitProblem
from lassocheck.reference.objectives import Array

# Inverting XᵀX loses this factor of precision at most; a second step wins it back.
WELL_CONDITIONED = 1e7
# Columns of length 1 count as dependent when a combination of length 1 is shorter than this.
DEPENDENT = 1e-12


def solve_on_support(unit: UnitProblem, gram: Array, thresholds: Array, beta: Array) -> Array:
    """The best coefficients that keep the signs of β or become 0. Overwrites β."""
    while beta.any():
        support = np.flatnonzero(beta)
        columns, current = unit.X[:, support], beta[support]
        slope = thresholds[support] * np.sign(current)
        inverse = _inverse(gram[support][:, support])
        if inverse is None:
            step, reach = _careful_step(columns, unit.y, slope, current)
        else:
            step, reach = _newton_step(columns, unit.y, slope, current, inverse), 1.0
        beta[support] = _advance(current, step, reach)
        if beta[support].all():
            break
    return beta


def _inverse(gram: Array) -> Array | None:
    try:
        inverse = np.linalg.inv(gram)
    except np.linalg.LinAlgError:
        return None
    return inverse if np.abs(inverse).max() < WELL_CONDITIONED else None


def _newton_step(X: Array, y: Array, slope: Array, beta: Array, inverse: Array) -> Array:
    step = inverse @ (X.T @ (y - X @ beta) - slope)
    return step + inverse @ (X.T @ (y - X @ (beta + step)) - slope)


def _careful_step(X: Array, y: Array, slope: Array, beta: Array) -> tuple[Array, float]:
    """A direction and how far to follow it, for columns that are dependent or nearly so."""
    n, p = X.shape
    U, singular, Vt = np.linalg.svd(X, full_matrices=p > n)
    if p <= n and singular[-1] > DEPENDENT:
        return Vt.T @ ((U.T @ (y - X @ beta) - Vt @ slope / singular) / singular), 1.0
    # Along this direction Xβ does not change. Go the way that does not raise the penalty,
    # until a column drops out.
    free = np.where(np.abs(Vt[-1]) > DEPENDENT, Vt[-1], 0.0)
    rise = free @ slope or free @ np.sign(beta)
    return (-free if rise > 0 else free), np.inf


def _advance(beta: Array, step: Array, reach: float) -> Array:
    """β + reach·step, stopping early where a coefficient reaches 0."""
    shrinking = beta * step < 0
    moved = beta + step * np.min(-beta[shrinking] / step[shrinking], initial=reach)
    return np.where(np.abs(moved) > ROUNDING * np.maximum(np.abs(beta), 1), moved, 0.0)
