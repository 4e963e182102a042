"""Cases for a threshold, and for one update."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from lassocheck.checks.cases.case import Case
from lassocheck.checks.cases.drawing import matrices, recipes
from lassocheck.checks.cases.drawing.drawer import Drawer, solved
from lassocheck.checks.cases.drawing.recipes import Recipe
from lassocheck.reference.objectives import Array, alpha_max


class ThresholdDrawer(Drawer):
    recipes = recipes.THRESHOLD

    def attempt(self, recipe: Recipe, n: int, p: int, rng: Generator) -> Case:
        whole = recipe.matrix is matrices.integers
        a = rng.integers(2, 9) if whole else rng.uniform(1, 3) * recipe.size
        y, alphas = (
            np.array([(recipe.sign or 1) * a], dtype=float),
            recipe.alphas(2 * a or 1.0, rng),
        )
        return solved(self.unsolved(np.ones((1, 1)), y, alphas, recipe.family))

    def given(self, X: Array, y: Array, alphas: Array, start: Array, j: int) -> Case:
        family = "boundary" if y[0] == 0 or 2 * abs(y[0]) in alphas else ""
        return solved(self.unsolved(np.ones((1, 1)), y[:1], alphas, family))

    def examples(self, rng: Generator) -> list[Case]:
        return self.small(rng, 1, 1, 16) + self.small(rng, 1, 1, 4, [0])


class UpdateDrawer(Drawer):
    recipes = recipes.UPDATE

    def conform(self, X: Array) -> Array | None:
        conformed = super().conform(X)
        if conformed is None or self.design.intercept != "column":
            return conformed
        return self.design.with_constant(conformed)

    def attempt(self, recipe: Recipe, n: int, p: int, rng: Generator) -> Case | None:
        data = self.data(recipe, n, p, rng)
        if data is None:
            return None
        X, y = data[0], data[1] * recipe.size
        width = X.shape[1]
        j = int(rng.integers(width)) if recipe.position is None else recipe.position % width
        start = rng.normal(size=width) * np.linalg.norm(y) / np.linalg.norm(X, axis=0) / 2
        if recipe.matrix is matrices.integers:
            start = rng.choice([-1.5, -0.5, 0.5, 1.5], width)
        case = replace(self.unsolved(X, y, np.zeros(1), recipe.family), start=start, j=j)
        if recipe.family == "fixed-point":
            alphas = recipe.alphas(alpha_max(X, y), rng)
            return solved(replace(case, alphas=alphas, start=case.penalty.solve(X, y, alphas)[0]))
        problem = case.problem
        pull = problem.marginal[0]
        if pull * recipe.sign < 0 or abs(pull) * problem.weights[0] < 0.1 * problem.squares[0]:
            return None
        case = solved(replace(case, alphas=recipe.alphas(2 * abs(pull), rng)))
        return case if not recipe.trap or recipe.trap(case) else None

    def given(self, X: Array, y: Array, alphas: Array, start: Array, j: int) -> Case | None:
        conformed = self.conform(X)
        if conformed is None:
            return None
        case, width = self.unsolved(conformed, self.response(y), alphas), conformed.shape[1]
        return solved(replace(case, start=np.resize(start, width), j=j % width))
