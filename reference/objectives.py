"""The two objectives, and the certificates that show a solution is optimal.

lasso   ‖y − Xβ‖² + α‖β‖₁          ridge   ‖y − Xβ‖² + α‖β‖₂²
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]

# The gap bounds ‖Xβ − Xβ*‖², so this share of ‖y‖² puts fitted values within 1e-6·‖y‖.
CERTIFIED_GAP = 1e-12


class NotCertified(ArithmeticError):
    """A solver of ours could not prove that its answer is optimal."""


def shrink(value: Array, amount: Array | float) -> Array:
    """S(value, amount), element by element."""
    return value - np.minimum(np.maximum(value, -amount), amount)


def rss(X: Array, y: Array, beta: Array) -> float:
    residual = y - X @ beta
    return float(residual @ residual)


def lasso_objective(X: Array, y: Array, beta: Array, alpha: float) -> float:
    return rss(X, y, beta) + alpha * float(np.abs(beta).sum())


def alpha_max(X: Array, y: Array) -> float:
    """The least penalty at which the lasso solution is 0."""
    return 2 * float(np.abs(X.T @ y).max())


def lasso_gap(X: Array, y: Array, beta: Array, alpha: float) -> float:
    """An upper bound on how far the objective at β is above its minimum.

    The dual is 2θᵀy − ‖θ‖² over ‖Xᵀθ‖∞ ≤ α/2, and the residual, scaled to fit, is feasible.
    """
    if alpha == 0:
        return ridge_gap(X, y, beta, 0.0)
    residual = y - X @ beta
    theta = residual * (alpha / max(alpha, alpha_max(X, residual)))
    return lasso_objective(X, y, beta, alpha) - float(2 * theta @ y - theta @ theta)


def ridge_gap(X: Array, y: Array, beta: Array, alpha: float) -> float:
    """How far the objective at β is above its minimum: the part of the residual, with the
    penalty written as extra rows, that the columns could still explain."""
    root = np.sqrt(alpha)
    stacked = np.vstack([X, root * np.eye(len(beta))])
    residual = np.concatenate([y - X @ beta, -root * beta])
    explained = stacked @ np.linalg.lstsq(stacked, residual)[0]
    return float(explained @ explained)


def is_certified(gap: float, y: Array) -> bool:
    return gap <= CERTIFIED_GAP * float(y @ y)


def sweep_rate(system: Array) -> float:
    """The factor by which a Gauss-Seidel sweep on this system cuts the error."""
    sweep = np.linalg.solve(np.tril(system), np.triu(system, 1))
    return float(np.abs(np.linalg.eigvals(sweep)).max())
