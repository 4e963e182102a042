"""What every solver does first: check its input, and put it on one scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from lassocheck.reference.objectives import Array

# Certificates square the data, and those squares must fit in a float.
LARGEST = 1e100


def as_numbers(name: str, values: ArrayLike, dimensions: int) -> Array:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    if array.ndim != dimensions:
        kind = ("one number", "a vector", "a matrix")[dimensions]
        raise ValueError(f"{name} must be {kind}, but has shape {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity")
    return array.astype(float, copy=False)


def as_data(X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    X, y = as_numbers("X", X, 2), as_numbers("y", y, 1)
    if X.size == 0:
        raise ValueError(f"X needs at least one row and one column, but has shape {X.shape}")
    if len(X) != len(y):
        raise ValueError(f"X has {len(X)} rows but y has {len(y)}")
    sizes = [*np.abs(X).max(axis=0).tolist(), np.abs(y).max()]
    if any(size > LARGEST or 0 < size < 1 / LARGEST for size in sizes):
        raise ValueError(f"Rescale X and y: a column's size is outside {1 / LARGEST} to {LARGEST}")
    return X, y


def as_penalty(value: float, name: str = "alpha") -> float:
    number = float(as_numbers(name, value, 0))
    if number < 0:
        raise ValueError(f"{name} must be at least 0, not {number}")
    return number


def as_start(start: ArrayLike | None, p: int) -> Array:
    """Coefficients that the caller may overwrite."""
    beta = np.zeros(p) if start is None else as_numbers("start", start, 1).copy()
    if len(beta) != p:
        raise ValueError(f"start has {len(beta)} coefficients but X has {p} columns")
    return beta


@dataclass(frozen=True)
class UnitProblem:
    """The same data with y and every column of length 1 (or 0), so one tolerance suits all."""

    X: Array
    y: Array
    column_lengths: Array
    y_length: float

    @classmethod
    def of(cls, X: Array, y: Array) -> Self:
        lengths = np.linalg.norm(X, axis=0)
        lengths[lengths == 0] = 1
        y_length = float(np.linalg.norm(y)) or 1.0
        return cls(X / lengths, y / y_length, lengths, y_length)

    @property
    def units(self) -> Array:
        """What a coefficient of 1 here is worth in the original problem."""
        return self.y_length / self.column_lengths

    def thresholds(self, alpha: float) -> Array:
        """The lasso's α/2, for each column. Past 1 a column never enters, so 2 will do."""
        scale = self.column_lengths * self.y_length
        return np.asarray(np.minimum(alpha / 2, 2 * scale) / scale)
