"""Cases for a solver. Each is one that every reasonable solver can finish."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from lassocheck.checks.base.tolerances import LARGE_SCALE, MARGIN, STRUCTURE
from lassocheck.checks.cases.case import Case, Design, Problem
from lassocheck.checks.cases.drawing import matrices, recipes, screening
from lassocheck.checks.cases.drawing.drawer import Drawer, solved
from lassocheck.checks.cases.drawing.recipes import Recipe
from lassocheck.reference.objectives import Array, alpha_max

EXAMPLE_TRAPS = (
    screening.hidden,
    screening.changes_sign,
    screening.leaves,
    screening.slow,
    screening.awkward_column,
)


class SmoothDrawer(Drawer):
    recipes: ClassVar[tuple[Recipe, ...]] = recipes.SMOOTH

    def unit_penalty(self, problem: Problem) -> float:
        return float(problem.squares.mean())

    def build(self, recipe: Recipe, n: int, p: int, rng: Generator) -> Case:
        if recipe.given and self.design == Design():
            X, y, alphas = (np.array(values, dtype=float, ndmin=1) for values in recipe.given)
            if given := _fair(solved(self.unsolved(X, y, alphas, recipe.family))):
                return given
        return super().build(recipe, n, p, rng)

    def attempt(self, recipe: Recipe, n: int, p: int, rng: Generator) -> Case | None:
        data = self.data(recipe, n, p, rng)
        if data is None:
            return None
        case = self.unsolved(*data, np.empty(0), recipe.family)
        problem = case.problem
        alphas = recipe.alphas(self.unit_penalty(problem), rng)
        if recipe.on_entry is not None:
            entry = 2 * np.sort(np.abs(problem.marginal))[-2]
            alphas *= entry * (1 - recipe.on_entry) / alphas[0]
        if (np.diff(alphas) >= 0).any():
            return None
        case = replace(case, alphas=alphas)
        balanced = self._balanced(case, recipe.balance, rng) if recipe.balance else case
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
            scaled = case.scaled(1 / largest)
            case = replace(scaled, magnitude=1.0)
            return _fair(case if case.penalty == scaled.penalty else solved(case))
        fractional = np.abs(case.truth - case.truth.round()).max() > 10 * MARGIN
        if not (largest > 0.5 and fractional and problem.full_rank):
            return None
        return None if case.descends and screening.meets_corner(case) else _fair(case)

    def _balanced(
        self, case: Case, balance: Callable[[Array], float], rng: Generator
    ) -> Case | None:
        from scipy.optimize import brentq

        direction = self.response(rng.normal(size=len(case.y)))

        def moved(step: float) -> Case:
            return replace(case, y=case.y + step * direction)

        def imbalance(step: float) -> float:
            return balance(screening.slopes(case, screening.history(moved(step), 0)))

        if imbalance(-2) * imbalance(2) >= 0:
            return None
        return moved(brentq(imbalance, -2, 2, xtol=np.finfo(float).eps))

    def given(self, X: Array, y: Array, alphas: Array, start: Array, j: int) -> Case | None:
        conformed = self.conform(X)
        if conformed is None:
            return None
        case = solved(self.unsolved(conformed, self.response(y), alphas))
        if np.abs(case.truth).max() < 0.25:
            return None
        if case.descends and not (np.abs(case.truth) > STRUCTURE).any(axis=1).all():
            case = replace(case, family="large-penalty")
        return _fair(case)


class SparseDrawer(SmoothDrawer):
    recipes: ClassVar[tuple[Recipe, ...]] = recipes.SPARSE

    def unit_penalty(self, problem: Problem) -> float:
        return alpha_max(problem.X, problem.y) / self.kind.penalty.absolute

    def examples(self, rng: Generator) -> list[Case]:
        found = super().examples(rng)
        pool = [case for case in self.small(rng, 3, 2, 120) if case.family == "example"]
        return found + [case for trap in EXAMPLE_TRAPS for case in islice(filter(trap, pool), 1)]


class PathDrawer(SparseDrawer):
    recipes = recipes.PATH


def _fair(case: Case) -> Case | None:
    """A case of unit scale at the scale for grading, or None if it fails the screen."""
    if not case.problem.full_rank and not case.alphas.all():
        return None
    return case.scaled(LARGE_SCALE) if screening.settles(case) else None
