"""The lasso, ‖y − Xβ‖² + α‖β‖₁, by coordinate descent.

With the other coefficients fixed, the best βⱼ is S(xⱼᵀrⱼ, α/2) / ‖xⱼ‖², where rⱼ is the residual
without column j. Sweeps of that step soon find which coefficients are non-zero, but only creep
towards their values. So `lasso` alternates sweeps with an exact solve on the support.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from lassocheck.reference.certify import ROUNDING, best_lasso_gap, certified
from lassocheck.reference.inputs import UnitProblem, as_data, as_numbers, as_penalty, as_start
from lassocheck.reference.objectives import Array
from lassocheck.reference.support import solve_on_support

SWEEPS_PER_ROUND = 4
MAX_ROUNDS = 2000


def lasso(X: ArrayLike, y: ArrayLike, alpha: float, start: ArrayLike | None = None) -> Array:
    """A minimiser, with exact zeros. Raises NotCertified if the duality gap does not prove it."""
    X, y = as_data(X, y)
    return _Descent(X, y).solve(as_penalty(alpha), as_start(start, X.shape[1]))


def lasso_path(X: ArrayLike, y: ArrayLike, alphas: ArrayLike) -> Array:
    """One row for each α, in the order given. Each solve starts from that of the next larger α."""
    X, y = as_data(X, y)
    alphas = as_numbers("alphas", alphas, 1)
    descent = _Descent(X, y)
    beta: Array = np.zeros(X.shape[1])
    path = np.empty((len(alphas), len(beta)))
    for row in np.argsort(-alphas):
        path[row] = beta = descent.solve(as_penalty(alphas[row]), beta)
    return path


def sweeps(
    X: ArrayLike,
    y: ArrayLike,
    alpha: float,
    start: ArrayLike | None = None,
    order: Iterable[int] | None = None,
) -> Iterator[Array]:
    """β after each textbook sweep, without end. A sweep updates the coordinates in `order`."""
    X, y = as_data(X, y)
    p = X.shape[1]
    order = range(p) if order is None else list(order)
    if not all(j in range(p) for j in order):
        raise ValueError(f"order must hold column numbers from 0 to {p - 1}")
    return _sweeps(X.T @ X, X.T @ y, np.full(p, as_penalty(alpha) / 2), as_start(start, p), order)


def _sweeps(
    gram: Array, Xty: Array, thresholds: Array, beta: Array, order: Iterable[int]
) -> Iterator[Array]:
    """Given XᵀX and Xᵀy, a step costs p operations whatever n is. Overwrites β."""
    steps = [(j, gram[j], gram.item(j, j), Xty.item(j), thresholds.item(j)) for j in order]
    while True:
        for j, overlaps, squared_length, correlation, threshold in steps:
            beta[j] = 0.0
            pull = correlation - float(overlaps.dot(beta))  # xⱼᵀrⱼ, which is 0 for a zero column
            if pull > threshold:
                beta[j] = (pull - threshold) / squared_length
            elif pull < -threshold:
                beta[j] = (pull + threshold) / squared_length
        yield beta.copy()


class _Descent:
    """One data set, prepared once for any number of penalties."""

    def __init__(self, X: Array, y: Array) -> None:
        self.X, self.y = X, y
        self.unit = UnitProblem.of(X, y)
        self.gram = self.unit.X.T @ self.unit.X
        self.Xty = self.unit.X.T @ self.unit.y

    def solve(self, alpha: float, start: Array) -> Array:
        thresholds = self.unit.thresholds(alpha)
        beta: Array = start / self.unit.units
        seen: set[bytes] = set()
        for _ in range(MAX_ROUNDS):
            descent = _sweeps(self.gram, self.Xty, thresholds, beta, range(len(beta)))
            *_, beta = islice(descent, SWEEPS_PER_ROUND)
            beta = solve_on_support(self.unit, self.gram, thresholds, beta)
            # Each round lowers the objective, so only rounding can bring the same signs back.
            signs = np.sign(beta).tobytes()
            if signs in seen or self._nothing_would_enter(beta, thresholds):
                break
            seen.add(signs)
        beta = beta * self.unit.units
        return certified(beta, best_lasso_gap(self.X, self.y, beta, alpha), self.y)

    def _nothing_would_enter(self, beta: Array, thresholds: Array) -> bool:
        pull = self.Xty - self.gram @ beta
        return bool((np.abs(pull) <= thresholds + ROUNDING)[beta == 0].all())
