import numpy as np


def soft_threshold(a, t):
    """Return sign(a) * max(|a| - t, 0), for a number a and a threshold t >= 0.

    The result is one number, and exactly 0 when |a| <= t.
    """
    return np.sign(a) * max(abs(a) - t, 0.0)


def coordinate_update(X, y, beta, j, alpha):
    """Return the beta[j] that minimises ||y - X beta||^2 + alpha * ||beta||_1, the rest fixed.

    X has shape (n, p), y (n,) and beta (p,); 0 <= j < p and alpha >= 0. The result is one
    number, and 0 if column j is all zeros. X, y and beta are left unchanged.
    """
    column = X[:, j]
    squared_length = column @ column
    if squared_length == 0:
        return 0.0
    partial_residual = y - X @ beta + column * beta[j]
    return soft_threshold(column @ partial_residual, alpha / 2) / squared_length


def lasso_cd(X, y, alpha):
    """Return a beta that minimises ||y - X beta||^2 + alpha * ||beta||_1, by coordinate descent.

    X has shape (n, p) and y (n,); alpha >= 0, and is 0 only if X has full column rank. There is
    no intercept, centring or scaling. The result has shape (p,), and a coefficient that the
    lasso drops is exactly 0. X and y are left unchanged.
    """
    p = X.shape[1]
    beta = np.zeros(p)
    for _ in range(10_000):
        previous = beta.copy()
        for j in range(p):
            beta[j] = coordinate_update(X, y, beta, j, alpha)
        if np.max(np.abs(beta - previous)) < 1e-8:
            break
    return beta


def lasso_path(X, y, alphas):
    """Return the lasso solution at each penalty, as an array of shape (len(alphas), p).

    Row k is the solution at alphas[k]. The penalties come in any order and may repeat.
    X, y and alphas are left unchanged.
    """
    return np.array([lasso_cd(X, y, alpha) for alpha in alphas])


def ridge(X, y, alpha):
    """Return the beta that minimises ||y - X beta||^2 + alpha * ||beta||_2^2.

    X has shape (n, p), where p may exceed n, and y (n,); alpha >= 0, and is 0 only if X has full
    column rank. There is no intercept, centring or scaling. The result has shape (p,).
    X and y are left unchanged.
    """
    p = X.shape[1]
    return np.linalg.solve(X.T @ X + alpha * np.eye(p), X.T @ y)
