"""From a solver to a model: an intercept, standardised columns, and a choice of α."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lassocheck.reference.inputs import as_data, as_numbers
from lassocheck.reference.objectives import Array

PathSolver = Callable[[Array, Array, Array], Array]


@dataclass(frozen=True)
class Models:
    """One linear model for each α, in the units of the original columns."""

    intercepts: Array
    slopes: Array

    def errors(self, X: Array, y: Array) -> Array:
        """Each model's mean squared error."""
        residuals = y[:, None] - self.intercepts - X @ self.slopes.T
        return np.asarray(np.mean(residuals**2, axis=0))


@dataclass(frozen=True)
class CrossValidation:
    alphas: Array
    errors: Array  # held-out mean squared error, a row for each fold and a column for each α

    @property
    def best_alpha(self) -> float:
        return float(self.alphas[self.errors.mean(axis=0).argmin()])


def centre(values: Array) -> Array:
    """Columns of mean 0. A constant one becomes exactly 0, whatever its mean rounds to."""
    shifted = values - values[0]
    return np.asarray(shifted - shifted.mean(axis=0))


def spread(values: Array) -> Array:
    """Each column's standard deviation, dividing by n; 1 for a constant column."""
    deviation = centre(values).std(axis=0)
    return np.where(deviation > 0, deviation, 1.0)


def standardise(values: Array) -> Array:
    return centre(values) / spread(values)


def fit(
    solver: PathSolver, X: ArrayLike, y: ArrayLike, alphas: ArrayLike, *, scale: bool = False
) -> Models:
    """Fit with an unpenalised intercept, which is the same as fitting centred data without one.

    With `scale`, the penalty applies to the coefficients of the standardised columns.
    """
    X, y = as_data(X, y)
    divisor = spread(X) if scale else 1.0
    slopes = solver(centre(X) / divisor, centre(y), as_numbers("alphas", alphas, 1)) / divisor
    return Models(y.mean() - slopes @ X.mean(axis=0), slopes)


def cross_validate(
    solver: PathSolver,
    X: ArrayLike,
    y: ArrayLike,
    alphas: ArrayLike,
    folds: int = 5,
    *,
    scale: bool = False,
) -> CrossValidation:
    """K-fold cross-validation on consecutive blocks of rows; shuffle first if they are sorted.

    RSS grows with the number of rows, so each fold's α shrinks in step with its training set.
    """
    X, y = as_data(X, y)
    alphas = as_numbers("alphas", alphas, 1)
    n = len(y)
    if folds not in range(2, n + 1):
        raise ValueError(f"folds must be a whole number from 2 to the {n} rows, not {folds}")
    errors = []
    for held_out in np.array_split(np.arange(n), folds):
        kept = np.delete(np.arange(n), held_out)
        models = fit(solver, X[kept], y[kept], alphas * len(kept) / n, scale=scale)
        errors.append(models.errors(X[held_out], y[held_out]))
    return CrossValidation(alphas, np.array(errors))
