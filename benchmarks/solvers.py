"""The reference solver, timed in this process."""

from collections.abc import Callable, Iterator
from functools import partial
from timeit import timeit

import numpy as np
from bench import Bench, Row, speedup, timed, typical
from cases import BANK

from lassocheck.reference.lasso import lasso, lasso_path
from lassocheck.reference.objectives import Array
from lassocheck.reference.penalties import LASSO
from lassocheck.reference.truth import ground_truth

Solver = Callable[[Array, Array, float], object]


def against_cvxpy(_: Bench) -> Iterator[Row]:
    """Each solve starts cold. The target is held against cvxpy alone, with no certificate."""
    problems = [(c.problem.X, c.problem.y, a) for c in BANK.cases["lasso"] for a in c.alphas]

    def each(solve: Solver) -> float:
        return _seconds(lambda: [solve(*problem) for problem in problems]) / len(problems)

    work = f"Certified lasso against cvxpy, mean of the bank's {len(problems)} problems"
    yield speedup(work, each(_cvxpy), each(lasso), 5)
    yield timed(
        "cvxpy, compared, polished and certified, on the same", each(partial(ground_truth, LASSO))
    )


def long_path(_: Bench) -> Iterator[Row]:
    for n, p, correlation in ((20, 5, 0.0), (1000, 200, 0.0), (1000, 200, 0.9)):
        rng = np.random.default_rng(0)
        common, own = rng.normal(size=(n, 1)), rng.normal(size=(n, p))
        X = correlation**0.5 * common + (1 - correlation) ** 0.5 * own
        y = X[:, ::10] @ rng.normal(size=len(X.T[::10])) + rng.normal(size=n)
        alphas = 2 * np.abs(X.T @ y).max() * np.geomspace(1, 1e-3, 100)
        work = f"Certified 100-point path at {n}×{p}, correlation {correlation:g}"
        yield timed(work, _seconds(partial(lasso_path, X, y, alphas)))


def _cvxpy(X: Array, y: Array, alpha: float) -> None:
    import cvxpy as cp

    beta = cp.Variable(X.shape[1])
    objective = cp.sum_squares(y - X @ beta) + alpha * cp.norm1(beta)
    cp.Problem(cp.Minimize(objective)).solve(solver=cp.CLARABEL)


def _seconds(work: Callable[[], object]) -> float:
    return typical(lambda: timeit(work, number=1))
