"""Turn a recipe, a shape and a random generator into a solved, screened case."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from lassocheck.checks.base.schema import Role
from lassocheck.checks.base.tolerances import LARGE_SCALE, MARGIN, STRUCTURE
from lassocheck.checks.cases.case import LASSO, SOLVERS, Case, Design
from lassocheck.checks.cases.drawing import matrices
from lassocheck.checks.cases.drawing.recipes import Recipe
from lassocheck.checks.cases.drawing.screening import history, meets_corner, settles, slopes
from lassocheck.reference.lasso import lasso, lasso_path
from lassocheck.reference.objectives import Array, alpha_max
from lassocheck.reference.ridge import ridge

ATTEMPTS = 20_000


def build(role: Role, design: Design, recipe: Recipe, n: int, p: int, rng: Generator) -> Case:
    make = _solver_case if role in SOLVERS else _step_case
    if recipe.plain_only and design != Design():
        recipe = replace(recipe, trap=None)
    if recipe.given and design == Design():
        X, y, alphas = (np.array(values, dtype=float, ndmin=1) for values in recipe.given)
        if given := fair(solved(Case(role, recipe.family, design, X, y, alphas, np.empty(0)))):
            return given
    for _ in range(ATTEMPTS):
        if case := make(role, design, recipe, n, p, rng):
            return case
    raise RuntimeError(f"no {recipe.family} case of shape {n}×{p} passed the screen")


def solved(case: Case) -> Case:
    problem = case.problem
    if case.role == "ridge":
        truth = np.array([ridge(problem.X, problem.y, alpha) for alpha in problem.alphas])
    else:
        truth = lasso_path(problem.X, problem.y, problem.alphas)
    return replace(case, truth=truth)


def conform(X: Array, design: Design, role: Role) -> Array | None:
    """Scale the columns as the contract promises, unless one of them is degenerate."""
    centres = design.columns == "standardised" or (role in SOLVERS and design.intercept != "none")
    if np.linalg.norm(X - X.mean(axis=0) * centres, axis=0).min() < STRUCTURE:
        return None
    if design.columns == "standardised":
        X = (X - X.mean(axis=0)) / X.std(axis=0)
    elif design.columns == "unit":
        X = X / np.linalg.norm(X, axis=0)
    return design.with_constant(X) if role == "update" and design.intercept == "column" else X


def response_for(y: Array, design: Design) -> Array:
    """A caller who standardises X, and fits no intercept, centres y too."""
    centres = design.columns == "standardised" and design.intercept == "none"
    return y - float(y.mean()) * centres


def fair(case: Case) -> Case | None:
    """A solver's case of unit scale at the scale for grading, or None if it fails the screen."""
    if not case.problem.full_rank and not case.alphas.all():
        return None
    return case.scaled(LARGE_SCALE) if settles(case) else None


def _data(
    role: Role, design: Design, recipe: Recipe, n: int, p: int, rng: Generator
) -> tuple[Array, Array] | None:
    Z = rng.normal(size=(n, p))
    has_intercept = role in SOLVERS and design.intercept != "none"
    if has_intercept or design.columns == "standardised":
        Z -= Z.mean(axis=0)
    X = recipe.matrix(Z, rng)
    whole = recipe.matrix is matrices.integers
    if has_intercept and not whole:
        # Means expose a missing intercept. Without standardising they also slow descent down.
        keeps_structure = recipe.matrix in (
            matrices.orthonormal,
            matrices.orthogonal,
            matrices.very_short,
        )
        reach = 2.0 if design.standardise else 0.0 if keeps_structure else 0.3
        X = X + reach * X.std(axis=0) * rng.normal(size=p)
        if recipe.matrix is matrices.duplicated:
            X[:, -1] = X[:, 0]
    conformed = conform(X, design, role)
    if conformed is None:
        return None
    if whole:
        return conformed, response_for(rng.integers(-5, 6, n).astype(float), design)
    signs = recipe.sign or rng.choice([-1, 1], p)
    signal = (X - X.mean(axis=0) * has_intercept) / X.std(axis=0) @ (signs * rng.uniform(0.2, 1, p))
    level = (recipe.sign or rng.choice([-1, 1])) * rng.uniform(0.3, 0.8)
    return conformed, response_for(signal + level + 0.5 * rng.normal(size=n), design)


def _penalties(recipe: Recipe, unit: float, rng: Generator) -> Array:
    alphas: Array = (
        np.array(recipe.penalties) * unit * (1 if recipe.exact else rng.uniform(0.6, 1.4))
    )
    return np.ceil(alphas) if recipe.matrix is matrices.integers else alphas


def _solver_case(
    role: Role, design: Design, recipe: Recipe, n: int, p: int, rng: Generator
) -> Case | None:
    data = _data(role, design, recipe, n, p, rng)
    if data is None:
        return None
    case = Case(role, recipe.family, design, *data, np.empty(0), np.empty(0))
    problem = case.problem
    unit = problem.squares.mean() if role == "ridge" else alpha_max(problem.X, problem.y)
    alphas = _penalties(recipe, unit, rng)
    if recipe.on_entry is not None:
        entry = 2 * np.sort(np.abs(problem.marginal))[-2]
        alphas *= entry * (1 - recipe.on_entry) / alphas[0]
    if (np.diff(alphas) >= 0).any():
        return None
    case = replace(case, alphas=alphas)
    balanced = _balanced(case, recipe.balance, rng) if recipe.balance else case
    if balanced is None:
        return None
    case = solved(balanced)
    strengths = np.abs(case.truth * problem.weights).max(axis=1)
    if (strengths[-1:] if recipe.family == "large-penalty" else strengths).min() < 2 * MARGIN:
        return None
    if recipe.trap and not recipe.trap(case):
        return None
    largest = np.abs(case.truth).max()
    if recipe.matrix is not matrices.integers:
        return fair(replace(case.scaled(1 / largest), magnitude=1.0))
    fractional = np.abs(case.truth - case.truth.round()).max() > 10 * MARGIN
    if not (largest > 0.5 and fractional and problem.full_rank):
        return None
    return None if role in LASSO and meets_corner(case) else fair(case)


def _balanced(case: Case, balance: Callable[[Array], float], rng: Generator) -> Case | None:
    from scipy.optimize import brentq

    direction = response_for(rng.normal(size=len(case.y)), case.design)

    def moved(step: float) -> Case:
        return replace(case, y=case.y + step * direction)

    def imbalance(step: float) -> float:
        return balance(slopes(case, history(moved(step), 0)))

    if imbalance(-2) * imbalance(2) >= 0:
        return None
    return moved(brentq(imbalance, -2, 2, xtol=np.finfo(float).eps))


def _step_case(
    role: Role, design: Design, recipe: Recipe, n: int, p: int, rng: Generator
) -> Case | None:
    whole = recipe.matrix is matrices.integers
    if role == "threshold":
        a = rng.integers(2, 9) if whole else rng.uniform(1, 3) * recipe.size
        alphas = _penalties(recipe, 2 * a or 1.0, rng)
        y = np.array([recipe.sign * a], dtype=float)
        return solved(Case(role, recipe.family, design, np.ones((1, 1)), y, alphas, np.empty(0)))
    data = _data(role, design, recipe, n, p, rng)
    if data is None:
        return None
    X, y = data[0], data[1] * recipe.size
    width = X.shape[1]
    j = int(rng.integers(width)) if recipe.position is None else recipe.position % width
    start = rng.normal(size=width) * np.linalg.norm(y) / np.linalg.norm(X, axis=0) / 2
    if whole:
        start = rng.choice([-1.5, -0.5, 0.5, 1.5], width)
    case = Case(role, recipe.family, design, X, y, np.zeros(1), np.empty(0), start=start, j=j)
    if recipe.family == "fixed-point":
        alphas = _penalties(recipe, alpha_max(X, y), rng)
        return solved(replace(case, alphas=alphas, start=lasso(X, y, alphas[0])))
    pull = case.problem.marginal[0]
    if (
        pull * recipe.sign < 0
        or abs(pull) * case.problem.weights[0] < 0.1 * case.problem.squares[0]
    ):
        return None
    case = solved(replace(case, alphas=_penalties(recipe, 2 * abs(pull), rng)))
    return case if not recipe.trap or recipe.trap(case) else None


def tiny_case(
    role: Role, design: Design, X: Array, y: Array, alphas: Array, start: Array, j: int
) -> Case | None:
    """A case from small whole numbers, or None if the contract or the screen rules it out."""
    conformed = X if role == "threshold" else conform(X, design, role)
    if conformed is None:
        return None
    y = y if role == "threshold" else response_for(y, design)
    family = "example" if alphas.all() else "no-penalty"
    if role == "threshold" and (not y.any() or 2 * abs(y[0]) in alphas):
        family = "boundary"
    case = Case(role, family, design, conformed, y, alphas, np.empty(0))
    if role == "update":
        width = conformed.shape[1]
        case = replace(case, start=np.resize(start, width), j=j % width)
    case = solved(case)
    if role not in SOLVERS:
        return case
    if np.abs(case.truth).max() < 0.25:
        return None
    if role in LASSO and not (np.abs(case.truth) > STRUCTURE).any(axis=1).all():
        case = replace(case, family="large-penalty")
    return fair(case)
