"""Tempting statements that are false. No solver may be marked down for breaking one.

Each docstring gives the statement, then what is true instead.
"""

from itertools import groupby

import numpy as np
from numpy.random import Generator

from lassocheck.checks.lecture.problems import AGREEMENT, distance, problems
from lassocheck.checks.lecture.statement import Confirmation, note
from lassocheck.reference.constrained import constrained_ridge
from lassocheck.reference.diabetes import FEATURES, diabetes
from lassocheck.reference.lasso import lasso, lasso_path
from lassocheck.reference.objectives import Array, alpha_max, lasso_objective
from lassocheck.reference.ridge import ridge

# A column this near its threshold, as a share of α, counts as on it.
TIED = 1e-4
# A linear programme meets its constraints to 1e-7, so a single point can look this wide.
SINGLE_POINT = 1e-5


@note("PSL")
def fewer_non_zeros(seed: int) -> Confirmation:
    """A larger α never gives the lasso more non-zero coefficients.

    Only ‖β‖₁ is monotone. A coefficient can leave the model and come back.
    """
    path = lasso_path(*diabetes(), np.geomspace(2, 0.5, 40))
    counts = [int(count) for count, _ in groupby(np.count_nonzero(path, axis=1))]
    signs = [int(sign) for sign, _ in groupby(np.sign(path[:, FEATURES.index("s3")]))]
    return Confirmation(
        counts == [10, 9, 10] and signs == [-1, 0, 1],
        f"On the standardised diabetes data, as α falls from 2 to 0.5, the count goes {counts} "
        f"and the sign of s3 goes {signs}.",
    )


@note("PSL")
def lasso_l2_norm_falls(seed: int) -> Confirmation:
    """The lasso's ‖β‖₂ falls as α grows.

    Only the norm that is penalised, ‖β‖₁, is sure not to rise.
    """
    X, y = [[-1, -3], [-2, -3], [-1, 0]], [-3, -2, -1]
    before, after = (np.linalg.norm(lasso(X, y, alpha)) for alpha in (1, 2))
    return Confirmation(
        bool(after > before + AGREEMENT),
        f"With X = {X} and y = {y}, ‖β‖₂ is {before:.3f} at α = 1 and {after:.3f} at α = 2.",
    )


@note("PSL")
def ridge_l1_norm_falls(seed: int) -> Confirmation:
    """Ridge's ‖β‖₁ falls as α grows.

    Only the norm that is penalised, ‖β‖₂, is sure not to rise.
    """
    X, y = [[2, 1, 0], [-1, 2, -1], [-1, 3, -2]], [-2, 1, 1]
    before, after = (np.abs(ridge(X, y, alpha)).sum() for alpha in (0, 0.3))
    return Confirmation(
        after > before + AGREEMENT,
        f"With X = {X} and y = {y}, ‖β‖₁ is {before:.3f} at α = 0 and {after:.3f} at α = 0.3.",
    )


@note("PSL")
def signs_stay(seed: int) -> Confirmation:
    """A penalised coefficient keeps the sign that it has in least squares.

    That is sure only for orthogonal columns. With correlated ones, either penalty can flip a sign.
    """
    flips, evidence = [], []
    for name, solver, X, y, alphas in (
        ("Lasso", lasso, [[0, 1], [3, 2], [1, 0]], [0, 3, -2], (0.01, 8)),
        ("Ridge", ridge, [[2, 1, 0], [-2, -1, -3], [-3, -3, -2]], [2, 1, 3], (0, 100)),
    ):
        before, after = (solver(X, y, alpha)[0] for alpha in alphas)
        flips.append(before * after < 0)
        evidence.append(
            f"{name}, with X = {X} and y = {y}: β₁ is {before:.3f} at α = {alphas[0]} "
            f"and {after:.3f} at α = {alphas[1]}."
        )
    return Confirmation(all(flips), " ".join(evidence))


@note("PSL", notes_are_wrong=True)
def active_rank_gives_uniqueness(seed: int) -> Confirmation:
    """If the active columns X_S have full rank, the lasso solution is unique.

    It is enough that the equicorrelation columns, {j: |2xⱼᵀr| = α}, have full rank
    (Tibshirani 2013, "The lasso problem and uniqueness").
    """
    X, y = np.array([[1, 1], [0, 0]]), np.array([2, 0])
    one, other = lasso(X, y, 1), lasso(X, y, 1, start=[0, 1])
    values = [lasso_objective(X, y, beta, 1) for beta in (one, other)]
    refuted = (
        all(_independent(X[:, beta != 0]) for beta in (one, other))
        and distance(one, other) > AGREEMENT
        and distance(*values) <= AGREEMENT
    )
    corrected, evidence = _equicorrelation_rank_gives_uniqueness(seed)
    return Confirmation(
        refuted and corrected,
        f"With X = {X.tolist()}, y = {y.tolist()} and α = 1, β = {one.tolist()} reaches "
        f"{values[0]:g} and β = {other.tolist()} reaches {values[1]:g}. {evidence}",
    )


def _equicorrelation_rank_gives_uniqueness(seed: int) -> Confirmation:
    promised, others = [], []
    for wide, y, rng in problems(seed, rows=(2, 5), columns=(6, 8)):
        for X in wide, np.column_stack([wide, wide[:, :2]]):
            alpha = rng.uniform(0.05, 0.9) * alpha_max(X, y)
            beta = lasso(X, y, alpha)
            tied = np.abs(2 * X.T @ (y - X @ beta)) >= alpha * (1 - TIED)
            unique = _width_of_solution_set(X, beta, rng) <= SINGLE_POINT
            if _independent(X[:, tied]):
                promised.append(unique)
            else:
                others.append(unique)
    return Confirmation(
        bool(promised) and all(promised),
        f"With p > n, the solution was unique in {sum(promised)} of the {len(promised)} problems "
        f"that meet the corrected condition, and in {sum(others)} of the {len(others)} others.",
    )


def _independent(columns: Array) -> bool:
    return bool(np.linalg.matrix_rank(columns) == columns.shape[1])


def _width_of_solution_set(X: Array, beta: Array, rng: Generator) -> float:
    """Along a random direction. The minimisers are the β with this fit and no larger ‖β‖₁."""
    from scipy.optimize import linprog

    direction = rng.normal(size=len(beta))
    cost = np.concatenate([direction, -direction])  # β is split into two non-negative parts
    budget = {"A_ub": np.ones((1, len(cost))), "b_ub": np.abs(beta).sum()}
    fit = {"A_eq": np.hstack([X, -X]), "b_eq": X @ beta}
    ends = [linprog(sign * cost, **budget, **fit) for sign in (1, -1)]
    return -sum(float(end.fun) if end.success else -np.inf for end in ends)


@note("W5", notes_are_wrong=True)
def alpha_and_budget_one_to_one(seed: int) -> Confirmation:
    """The penalty α and the budget t correspond one to one.

    Only while the constraint binds. Every t beyond the least-squares norm gives α = 0, and for
    the lasso every α ≥ α_max gives t = 0.
    """
    X, y = np.array([[1, 0], [0, 1]]), np.array([3, 4])
    budgets, alphas = [6, 50], [9, 80]
    moved = max(distance(constrained_ridge(X, y, t), ridge(X, y, 0)) for t in budgets)
    spent = np.abs(lasso_path(X, y, alphas)).sum(axis=1)
    return Confirmation(
        moved <= AGREEMENT and not spent.any(),
        f"With X = I and y = {y.tolist()}, ridge's budgets {budgets} both give the solution for "
        f"α = 0 (to {moved:.1e}). The lasso's α_max is {alpha_max(X, y):g}, and the penalties "
        f"{alphas} give t = {spent.tolist()}.",
    )


@note("W5", notes_are_wrong=True)
def lecture_code_solves_its_formula(seed: int) -> Confirmation:
    """The lecture's lasso code minimises the lecture's formula, RSS + α‖β‖₁.

    It calls scikit-learn, which minimises RSS/(2n) + alpha·‖β‖₁: its alpha is α divided by 2n.
    """
    from sklearn.linear_model import Lasso

    X, y = diabetes()
    alpha = 0.03
    converted = 2 * len(y) * alpha
    theirs = Lasso(alpha, tol=1e-13, max_iter=100_000).fit(X, y).coef_
    as_written, as_run = (distance(theirs, lasso(X, y, a)) for a in (alpha, converted))
    return Confirmation(
        as_run <= AGREEMENT < as_written,
        f"On the diabetes data, Lasso(alpha={alpha}) is {as_written:.2f} from the formula's "
        f"solution at α = {alpha}, and {as_run:.1e} from it at α = 2n·{alpha} = {converted:g}.",
    )
