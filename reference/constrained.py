"""The constrained forms: the least RSS with ‖β‖₁ ≤ t (a diamond) or ‖β‖₂ ≤ t (a circle).

A budget that least squares fits in changes nothing. Any smaller one is spent in full, by the
penalised solution at some α, and that solution's norm falls as α grows: so search for α.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from lassocheck.reference.inputs import as_data, as_penalty
from lassocheck.reference.lasso import lasso
from lassocheck.reference.objectives import Array, alpha_max
from lassocheck.reference.ridge import least_squares, ridge

# A penalty this small a share of the largest one stands for 0.
VANISHING = 1e-13


def constrained_lasso(X: ArrayLike, y: ArrayLike, budget: float) -> Array:
    X, y = as_data(X, y)
    return _within_budget(X, y, budget, lasso, 1, lambda _: alpha_max(X, y))


def constrained_ridge(X: ArrayLike, y: ArrayLike, budget: float) -> Array:
    X, y = as_data(X, y)
    # Ridge's ‖β‖₂ is at most ‖Xᵀy‖ / α.
    return _within_budget(X, y, budget, ridge, 2, lambda t: float(np.linalg.norm(X.T @ y)) / t)


def ball(norm: int) -> Array:
    """Points around the edge of the unit diamond (norm 1) or circle (norm 2), corners included."""
    angles = np.linspace(0, 2 * np.pi, 121)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(points / np.linalg.norm(points, norm, axis=1, keepdims=True))


def _within_budget(
    X: Array,
    y: Array,
    budget: float,
    solver: Callable[[Array, Array, float], Array],
    norm: int,
    ample_alpha: Callable[[float], float],
) -> Array:
    from scipy.optimize import brentq

    budget = as_penalty(budget, "budget")
    if budget == 0:
        return np.zeros(X.shape[1])
    unconstrained = least_squares(X, y)
    if np.linalg.norm(unconstrained, norm) <= budget:
        return unconstrained
    largest = 2 * ample_alpha(budget)

    def overspend(share: float) -> float:
        return float(np.linalg.norm(solver(X, y, share * largest), norm)) - budget

    # With dependent columns, another least-squares solution may fit the budget.
    if overspend(VANISHING) <= 0:
        return solver(X, y, VANISHING * largest)
    share = brentq(overspend, VANISHING, 1, xtol=1e-30, maxiter=1000)
    return solver(X, y, share * largest)
