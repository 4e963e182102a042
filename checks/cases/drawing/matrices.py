"""Families of design matrices. Each shapes Gaussian noise Z, and keeps it centred if it was."""

import math

import numpy as np
from numpy.random import Generator

from lassocheck.reference.objectives import Array


def independent(Z: Array, rng: Generator) -> Array:
    return Z * rng.uniform(0.6, 1.6, Z.shape[1])


def orthonormal(Z: Array, rng: Generator) -> Array:
    return np.linalg.qr(Z)[0]


def orthogonal(Z: Array, rng: Generator) -> Array:
    """Columns both shorter and longer than 1."""
    lengths: Array = rng.permutation(np.geomspace(0.5, 2.5, Z.shape[1]))
    return orthonormal(Z, rng) * lengths


def loosely_orthogonal(Z: Array, rng: Generator) -> Array:
    """Correlated, yet well conditioned at any size."""
    p = Z.shape[1]
    return orthogonal(Z, rng) @ (np.eye(p) + rng.normal(size=(p, p)) / (6 * math.sqrt(p)))


def correlated(Z: Array, rng: Generator) -> Array:
    """A common factor, with loadings of either sign."""
    p = Z.shape[1]
    loadings = rng.uniform(0.3, 1.0, p) * rng.choice([-1, 1], p) * rng.uniform(0.7, 2.0)
    common = Z @ rng.normal(size=p) / np.sqrt(p)
    return independent(Z + np.outer(common, loadings), rng) * math.sqrt(0.5)


def equicorrelated(Z: Array, rng: Generator) -> Array:
    """Every pair correlated alike: enough to make simultaneous updates diverge."""
    p, rho = Z.shape[1], rng.uniform(0.45, 0.6)
    root = np.linalg.cholesky((1 - rho) * np.eye(p) + rho)
    return orthonormal(Z, rng) @ root.T * math.sqrt(len(Z))


def unit(Z: Array, rng: Generator) -> Array:
    X = correlated(Z, rng)
    return np.asarray(X / np.linalg.norm(X, axis=0))


def short(Z: Array, rng: Generator) -> Array:
    return independent(Z, rng) / 10


def very_short(Z: Array, rng: Generator) -> Array:
    """Short enough that α is near 1 even at the large scale, so that rounding it shows."""
    return orthonormal(Z, rng) / 10


def uneven(Z: Array, rng: Generator) -> Array:
    lengths: Array = rng.permutation(np.geomspace(0.5, 2.0, Z.shape[1]))
    return unit(Z, rng) * lengths * 4


def long(Z: Array, rng: Generator) -> Array:
    return independent(Z, rng) * 5


def duplicated(Z: Array, rng: Generator) -> Array:
    X = independent(Z, rng)
    X[:, -1] = X[:, 0] * rng.choice([-1, 1])
    return X


def averaged(Z: Array, rng: Generator) -> Array:
    """The last column is the mean of the first two."""
    X = independent(Z, rng)
    X[:, -1] = X[:, :2].mean(axis=1)
    return X


def integers(Z: Array, rng: Generator) -> Array:
    return rng.integers(-3, 4, Z.shape).astype(float)


ORTHOGONAL = (orthonormal, orthogonal, very_short)
