"""Keep only the cases that every reasonable solver can finish, and spot the ones that trap."""

from collections.abc import Iterable
from itertools import islice, product

import numpy as np

from lassocheck.checks.base.tolerances import (
    MARGIN,
    SCREEN_EIGENVALUE,
    SCREEN_ERROR,
    SCREEN_SWEEPS,
    STRUCTURE,
)
from lassocheck.checks.cases.case import Case
from lassocheck.reference.lasso import sweeps
from lassocheck.reference.objectives import Array, alpha_max, sweep_rate

# Descent is blind to a column's length except through the penalty, so a constant column this
# long acts as an intercept with no penalty.
FREE = 2.0**40


def history(
    case: Case, row: int, start: Array | None = None, order: Iterable[int] | None = None
) -> Array:
    """The textbook iterates, a row for each sweep. A fitted intercept comes first in each."""
    problem = case.problem
    X, y = problem.X, problem.y
    fits_intercept = case.has_intercept and not case.design.standardise
    if fits_intercept:
        X, y = np.column_stack([np.full(len(y), FREE), case.X]), case.y
        start = None if start is None else np.concatenate([[0.0], start])
        order = None if order is None else [0, *(j + 1 for j in order)]
    descent = sweeps(*case.penalty.as_lasso(X, y, case.alphas[row]), start, order)
    iterates = np.array(list(islice(descent, SCREEN_SWEEPS)))
    if fits_intercept:
        iterates[:, 0] *= FREE
    return iterates


def slopes(case: Case, iterates: Array) -> Array:
    return iterates[:, -case.X.shape[1] :]


def remaining_error(case: Case, row: int, iterates: Array) -> Array:
    """After each sweep: in the coefficients where they are unique, and otherwise in the fit."""
    offsets = slopes(case, iterates) - case.truth[row]
    if case.problem.full_rank:
        return np.asarray(np.abs(offsets).max(axis=1) / (np.abs(case.truth).max() or 1.0))
    return np.asarray(np.linalg.norm(offsets @ case.problem.X.T, axis=1) / case.problem.scale)


def settles(case: Case) -> bool:
    """Whether descent converges quickly, in any order and from a cold or a dense start."""
    problem, rows = case.problem, range(len(case.alphas))
    if not case.penalty.sparse:
        return all(ridge_rate(case, row) ** SCREEN_SWEEPS <= SCREEN_ERROR for row in rows)
    # One order may step past two nearly parallel columns that another order gets stuck between.
    if problem.spectrum[problem.spectrum > STRUCTURE][0] < SCREEN_EIGENVALUE:
        return False
    dense = np.linalg.lstsq(problem.X, problem.y)[0]
    forward = list(range(len(dense)))
    runs = [(None, forward), (dense, forward[::-1])]
    if not problem.full_rank:  # then no eigenvalue bounds the rate, so try more
        rng = np.random.default_rng(0)
        orders = [forward, forward[::-1], *(rng.permutation(forward).tolist() for _ in range(4))]
        runs = list(product((None, dense), orders))
    return all(
        remaining_error(case, row, history(case, row, start, order))[-1] <= SCREEN_ERROR
        for start, order in runs
        for row in rows
    )


def ridge_rate(case: Case, row: int) -> float:
    """The factor by which a sweep of coordinate descent on ridge cuts the error."""
    return sweep_rate(case.problem.gram + case.alphas[row] * np.eye(case.X.shape[1]))


# Each trap is a behaviour that random problems rarely have, and that some mistake needs in order
# to show. They look at the first alpha, which even a warm-started path solves from zero.


def _active(case: Case) -> Array:
    return np.asarray(np.abs(case.truth[0]) * case.problem.weights > 5 * MARGIN)


def hidden(case: Case) -> bool:
    """A coefficient is active, though its column alone would not enter."""
    return bool((_active(case) * (2 * np.abs(case.problem.marginal) < 0.9 * case.alphas[0])).any())


def late(case: Case) -> bool:
    """A coefficient is 0 after the first two sweeps, and active in the end."""
    return bool((_active(case) * ~slopes(case, history(case, 0))[:2].any(axis=0)).any())


def changes_sign(case: Case) -> bool:
    return bool((_active(case) * (slopes(case, history(case, 0))[0] * case.truth[0] < 0)).any())


def leaves(case: Case) -> bool:
    """A coefficient is well away from 0 after the first sweep, and 0 in the end."""
    first = np.abs(slopes(case, history(case, 0))[0]) * case.problem.weights
    return bool(((first > 5 * MARGIN) & (case.slack[0] > 2 * MARGIN)).any())


def one_way(case: Case, sign: int, idle: int) -> bool:
    """The first sweep moves everything one way, leaves coefficient `idle` at 0, and is far off."""
    if case.has_intercept and not one_way(case.centred(), sign, idle):  # some solvers centre first
        return False
    iterates = history(case, 0)
    first, second = slopes(case, iterates)[:2]
    unfinished = (np.abs(second - first) * case.problem.weights).max() > 3 * MARGIN
    return bool((sign * iterates[0] >= 0).all() and first[idle] == 0 and unfinished)


def defies_screening(case: Case) -> bool:
    """The strong rules, basic and sequential, discard a coefficient that the last alpha needs."""
    problem, (larger, smaller) = case.problem, case.alphas
    basic = 2 * np.abs(problem.marginal) < 2 * smaller - alpha_max(problem.X, problem.y)
    sequential = 2 * np.abs(problem.pulls(case.truth)[0]) < 2 * smaller - larger
    needed = np.abs(case.truth[1]) * problem.weights > 2 * MARGIN
    return bool((basic & sequential & needed).any())


def unfinished(case: Case) -> bool:
    """Two sweeps are clearly too few."""
    second, third = slopes(case, history(case, 0))[1:3]
    return bool((np.abs(third - second) * case.problem.weights).max() > MARGIN)


def meets_corner(case: Case) -> bool:
    """Whether descent thresholds exactly 0 or exactly the threshold, as whole numbers can.
    That has a claim of its own, so that a slip there stays small."""
    p = case.X.shape[1]
    for row, alpha in enumerate(case.alphas):
        iterates = np.vstack([np.zeros(p), slopes(case, history(case, row))])
        for j in range(p):
            met = np.hstack([iterates[1:, :j], iterates[:-1, j:]])
            pulls = np.abs(case.problem.pulls(met)[:, j])
            if np.isclose(pulls, 0).any() or np.isclose(pulls, alpha / 2).any():
                return True
    return False


def awkward_column(case: Case) -> bool:
    """A column that matters holds a 0 and sums to 0, which fools careless tests for all zeros."""
    X = case.X if case.start is None else case.X[:, [case.j]]
    return bool(((X.sum(axis=0) == 0) & ~X.all(axis=0) & (case.truth[-1] != 0)).any())


def slow(case: Case) -> bool:
    """Twenty sweeps are clearly too few."""
    if not case.penalty.sparse:
        return ridge_rate(case, 0) ** 20 > MARGIN / 10
    return bool(remaining_error(case, 0, history(case, 0))[19] > MARGIN / 10)


def faint(case: Case) -> bool:
    """A true coefficient is small enough to be mistaken for 0, yet above the accuracy asked for."""
    sizes = np.abs(case.truth[0]) / np.abs(case.truth).max()
    return bool(((sizes > 3e-4) & (sizes < 7e-4)).any())


def shared(case: Case) -> bool:
    """The dependent last column could carry weight, so the minimiser is not unique."""
    return bool(abs(case.slack[0, -1]) < SCREEN_ERROR)


def past_the_rows(case: Case) -> bool:
    """With p > n, a column numbered n or more is active."""
    return bool(_active(case)[len(case.y) :].any())


def sparse(case: Case) -> bool:
    """Coefficients of both signs, and one that is clearly 0."""
    signs = np.sign(case.truth[0]) * _active(case)
    return bool(signs.min() < 0 < signs.max() and (case.slack[0] > 2 * MARGIN).any())


def dense(case: Case) -> bool:
    """Every coefficient matters, so none can be skipped."""
    return bool((np.abs(case.truth[-1]) * case.problem.weights > MARGIN).all())
