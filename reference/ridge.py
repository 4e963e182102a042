"""Ridge regression, ‖y − Xβ‖² + α‖β‖₂², in closed form."""

import numpy as np
from numpy.typing import ArrayLike

from lassocheck.reference.certify import certified
from lassocheck.reference.inputs import UnitProblem, as_data, as_numbers, as_penalty
from lassocheck.reference.objectives import Array, ridge_gap


def ridge(X: ArrayLike, y: ArrayLike, alpha: float) -> Array:
    """The minimiser; at α = 0, the shortest one. Raises NotCertified if the gap does not prove it.

    With X = U·diag(d)·Vᵀ, the formula (XᵀX + αI)⁻¹Xᵀy becomes V·diag(d / (d² + α))·Uᵀy, which
    needs no inverse and does not square the condition number.
    """
    X, y = as_data(X, y)
    alpha = as_penalty(alpha)
    # Judged on columns of one length, so that a short column is not taken for a dependent one.
    rank = np.linalg.matrix_rank(UnitProblem.of(X, y).X)
    # The SVD keeps short columns accurate if it gets them as rows, longest first.
    # Zero columns stay out, so that their coefficients are exactly 0.
    lengths = np.linalg.norm(X, axis=0)
    columns = np.argsort(-lengths)[: np.count_nonzero(lengths)]
    V, d, Ut = np.linalg.svd(X[:, columns].T, full_matrices=False)
    V, d, Ut = V[:, :rank], d[:rank], Ut[:rank]
    beta = np.zeros(X.shape[1])
    beta[columns] = V @ (d / (d**2 + alpha) * (Ut @ y))
    return certified(beta, ridge_gap(X, y, beta, alpha), y)


def ridge_path(X: ArrayLike, y: ArrayLike, alphas: ArrayLike) -> Array:
    """One row for each α, in the order given."""
    X, y = as_data(X, y)
    rows = [ridge(X, y, alpha) for alpha in as_numbers("alphas", alphas, 1)]
    return np.reshape(rows, (len(rows), X.shape[1]))


def least_squares(X: ArrayLike, y: ArrayLike) -> Array:
    return ridge(X, y, 0.0)
