"""Best-subset selection, ‖y − Xβ‖² + α‖β‖₀, by trying every subset."""

from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from lassocheck.reference.inputs import as_data, as_penalty
from lassocheck.reference.objectives import Array, rss
from lassocheck.reference.ridge import least_squares

# Each further column doubles the work, which is why the lasso exists.
MAX_COLUMNS = 16


def best_subset(X: ArrayLike, y: ArrayLike, alpha: float) -> Array:
    """A minimiser. Of subsets that tie, the smallest wins."""
    X, y = as_data(X, y)
    alpha = as_penalty(alpha)
    p = X.shape[1]
    if p > MAX_COLUMNS:
        raise ValueError(f"Best-subset selection takes at most {MAX_COLUMNS} columns, not {p}")
    subsets = (list(subset) for size in range(p + 1) for subset in combinations(range(p), size))
    fits = (_fit_on(X, y, subset) for subset in subsets)
    return min(fits, key=lambda beta: rss(X, y, beta) + alpha * int(np.count_nonzero(beta)))


def _fit_on(X: Array, y: Array, subset: list[int]) -> Array:
    beta = np.zeros(X.shape[1])
    if subset:
        beta[subset] = least_squares(X[:, subset], y)
    return beta
