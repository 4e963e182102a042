"""Inputs for a function that is compared with the instructor's own.

They keep to where right versions agree. X has full rank and more rows than columns, in every fold
too. Except in `uneven`, `ratio` and `folds` divide n exactly, so no way of rounding is favoured.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from lassocheck.checks.base.tolerances import MAX_ITER
from lassocheck.checks.cases.case import Design
from lassocheck.checks.cases.contract import DIVISORS, Contract
from lassocheck.checks.cases.drawing import matrices
from lassocheck.checks.cases.given import FEW_ROWS
from lassocheck.reference.objectives import Array, alpha_max

EXACT = ("ratio",)  # words that are floats, and must not be nudged


def one_out(contract: Contract, number: int, rng: Generator) -> dict[str, Any]:
    """With a fold for each row, no shuffle changes a cross-validation."""
    return _drawn(contract, number, rng, 12, int(rng.integers(2, 4))) | {"folds": 12}


def uneven(contract: Contract, number: int, rng: Generator) -> dict[str, Any]:
    n, folds = ((11, 6), (14, 4), (17, 3), (13, 2))[number % 4]
    return _drawn(contract, number, rng, n, 2) | {"folds": folds, "ratio": 0.7}


def few_rows(contract: Contract, number: int, rng: Generator) -> dict[str, Any]:
    """So that a row which is never drawn is soon missed."""
    return _drawn(contract, number, rng, FEW_ROWS, 2)


def large(contract: Contract, number: int, rng: Generator) -> dict[str, Any]:
    """Every tenth has more rows and columns than any hard-coded count."""
    n, p = (120, 11) if number % 10 == 9 else (int(rng.choice([24, 36])), int(rng.integers(2, 6)))
    return _drawn(contract, number, rng, n, p)


def _drawn(contract: Contract, number: int, rng: Generator, n: int, p: int) -> dict[str, Any]:
    X = matrices.loosely_orthogonal(rng.normal(size=(n, p)), rng) * n**0.5 * rng.uniform(0.5, 1)
    X += 0.4 * X.std(axis=0) * rng.normal(size=p)
    truth = rng.choice([-1, 1], p) * rng.uniform(1, 3, p)

    def response(X: Array) -> Array:
        return np.asarray(X @ truth + level + rng.normal(size=len(X)))

    level, X_new = rng.choice([-1, 1]) * rng.uniform(1, 3), rng.normal(size=(7 + 6 * (p > 6), p))
    words = {
        "X_raw": X + rng.normal(size=p),
        "x": rng.uniform(-2, 2, n),
        "X_new": X_new,
        "y_new": response(X_new),
        "a": rng.normal() * 3,
        "t": rng.uniform(0.1, 3),
        "l1_ratio": rng.uniform(0.1, 0.9),
        "tolerance": 10 ** rng.uniform(-2, 0),
        "iterations": int(rng.integers(20, 40)),
        "degree": int(rng.integers(1, 6)),
        "folds": int(rng.choice([2, 3, 4, 6])),
    }
    shares = rng.uniform(1.05, 1.5) if number % 8 == 7 else 10 ** rng.uniform(-1.7, -0.2)
    return _completed(contract, words, X, response(X), shares, rng, whole=False)


def small(contract: Contract, number: int, rng: Generator) -> dict[str, Any]:
    """Whole numbers, to work by hand."""

    def whole(*shape: int) -> Array:
        return rng.integers(-3, 4, shape) * 1.0

    p = 1 + (number > 2)
    X = whole(4, p)
    while np.linalg.matrix_rank(np.column_stack([np.ones(4), X])) <= p:
        X = whole(4, p)
    words = {
        "X_raw": X,
        "x": rng.permutation(7)[:4] - 3.0,
        "X_new": whole(3, p),
        "y_new": whole(3),
        "a": float(whole()),
        "t": float(rng.integers(1, 3)),
        "l1_ratio": float(rng.choice([0.25, 0.75])),
        "tolerance": 0.5,
        "iterations": int(rng.integers(1, 3)),
        "degree": int(rng.integers(1, 4)),
        "folds": 2,
    }
    return _completed(contract, words, X, whole(4), 0.3, rng, whole=True)


def _completed(
    contract: Contract,
    words: dict[str, Any],
    X: Array,
    y: Array,
    share: float,
    rng: Generator,
    *,
    whole: bool,
) -> dict[str, Any]:
    """With X and y as the convention promises them, and all that depends on those."""

    def short(value: float) -> float:
        return float(f"{value:.1g}") if whole else float(value)

    def coefficients(count: int) -> Array:
        return rng.integers(-2, 3, count) * 1.0 if whole else 2 * rng.normal(size=count)

    design, words["y_raw"] = Design.of(contract.convention), y
    if design.columns == "standardised":
        X, y = (X - X.mean(axis=0)) / X.std(axis=0), y - y.mean() * (design.intercept == "none")
    elif design.columns == "unit":
        X = X / np.linalg.norm(X, axis=0)
    if design.intercept == "column":
        X = design.with_constant(X)
        words["X_new"] = np.insert(words["X_new"], 0, X[0, 0], axis=1)
    (n, p), tolerance = X.shape, words["tolerance"]
    # No solver may have shown how this function scales its penalty, so each scaling gets cases.
    scalings = [*DIVISORS.values(), *[DIVISORS[contract.objective]] * 2]
    constant, power = scalings[rng.integers(len(scalings))]
    alpha = short(share * alpha_max(X, y) / (constant * n**power)) or 1.0
    beta, j = coefficients(p) * (rng.random(p) > 0.2), int(rng.integers(p))
    if not whole:  # at 0, where signs go wrong, or so near that a careless test takes it for 0
        beta[rng.integers(p)] = rng.choice([-0.005, 0.005, *[0.0] * 6])
    # Every change is within the tolerance, or else all but one are.
    changes = tolerance * rng.choice([-1, 1], p + 1) * rng.uniform(0.1, 0.9, p + 1)
    if rng.random() < 0.6:
        changes[p if rng.random() < 0.4 else j] = tolerance * rng.choice([-1.2, -3, 1.2, 3])
    changes = np.array(list(map(short, changes)))
    intercept = float(coefficients(1)[0])
    steepest = np.linalg.norm(np.column_stack([np.ones(n), X]), 2) ** 2
    return words | {
        "X": X,
        "y": y,
        "y_hat": y + coefficients(n),
        "residual": y - X @ beta + X[:, j] * beta[j],
        "column": X[:, j].copy(),
        "n": n,
        "p": p,
        "j": j,
        "beta": beta,
        "start": coefficients(p),
        "intercept": intercept,
        "beta_old": beta + changes[:p],
        "intercept_old": intercept + float(changes[p]),
        "alpha": alpha,
        "alphas": alpha * np.array([1, 0.5, 0.2, 0.1, 0.05, 0.02][: 3 if whole else 6]),
        "l1": alpha,
        "l2": short(rng.uniform(0.2, 2) * np.square(X).sum() / p / (constant * n**power)),
        "step_size": short(rng.uniform(0.3, 0.5) / steepest),
        "max_iter": MAX_ITER,
        "ratio": float(rng.choice([0.25, 0.75])),
        "seed": int(rng.integers(1, 1000)),
    }
