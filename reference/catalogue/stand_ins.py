"""Right helpers, to mark a student's function apart from the faulty ones that it calls.

Each is sent to the student's process alone, so it needs nothing but NumPy. They are quick, and
unlike the worked solution.
"""

from typing import Any

import numpy as np


def threshold(a: Any, t: Any) -> Any:
    return a - np.minimum(np.maximum(a, -t), t)


def update(X: Any, y: Any, beta: Any, j: int, alpha: Any) -> Any:
    X, y, beta = np.asarray(X), np.ravel(y), np.ravel(beta)
    x = X[:, j]
    square = x @ x
    pull = x @ (y - X @ beta) + square * beta[j]
    return (pull - min(max(pull, -alpha / 2), alpha / 2)) / (square or 1.0)


def lasso(X: Any, y: Any, alpha: Any) -> Any:
    X, limit = np.asarray(X, dtype=float), float(alpha) / 2
    gram, pulls = (X.T @ X).tolist(), (X.T @ np.ravel(y)).tolist()
    beta = [0.0] * len(gram)
    for _ in range(2000):
        moved = 0.0
        for j, row in enumerate(gram):
            pull = pulls[j] + row[j] * beta[j] - sum(map(float.__mul__, row, beta))
            best = (pull - min(max(pull, -limit), limit)) / (row[j] or 1.0)
            moved, beta[j] = max(moved, abs(best - beta[j])), best
        if moved <= 1e-10 * max(map(abs, beta)):
            break
    return np.array(beta)


def ridge(X: Any, y: Any, alpha: Any) -> Any:
    X = np.asarray(X, dtype=float)
    return np.linalg.pinv(X.T @ X + alpha * np.eye(X.shape[1])) @ X.T @ np.ravel(y)
