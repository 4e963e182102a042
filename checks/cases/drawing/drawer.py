"""Turn a recipe, a shape and a random generator into a solved, screened case."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from lassocheck.checks.base.tolerances import STRUCTURE
from lassocheck.checks.cases.case import Case, Design
from lassocheck.checks.cases.drawing import matrices
from lassocheck.checks.cases.drawing.recipes import Recipe
from lassocheck.checks.cases.kind import Kind
from lassocheck.checks.cases.kind_groups import SOLVERS
from lassocheck.reference.objectives import Array

ATTEMPTS = 20_000
# The examples on file: (rows, columns, how many).
EXAMPLE_SHAPES = ((1, 1, 4), (2, 1, 3), (2, 2, 6), (3, 2, 5), (2, 3, 2), (4, 2, 2))


@dataclass(frozen=True)
class Drawer(ABC):
    """Makes the cases of one kind of function."""

    kind: Kind
    design: Design

    recipes: ClassVar[tuple[Recipe, ...]]  # one for each case of a bank

    @abstractmethod
    def attempt(self, recipe: Recipe, n: int, p: int, rng: Generator) -> Case | None:
        """None if what was drawn does not fit the recipe, or would be unfair."""

    @abstractmethod
    def given(self, X: Array, y: Array, alphas: Array, start: Array, j: int) -> Case | None:
        """A case from whole numbers, or None if the contract or the screen rules it out."""

    def build(self, recipe: Recipe, n: int, p: int, rng: Generator) -> Case:
        if recipe.plain_only and self.design != Design():
            recipe = replace(recipe, trap=None)
        for _ in range(ATTEMPTS):
            if case := self.attempt(recipe, n, p, rng):
                return case
        raise RuntimeError(f"no {recipe.family} case of shape {n}×{p} passed the screen")

    def examples(self, rng: Generator) -> list[Case]:
        """Small cases that only ever illustrate a failure."""
        draw = partial(self.small, rng)
        found = [case for n, p, count in EXAMPLE_SHAPES for case in draw(n, p, 3 * count)[-count:]]
        found += draw(3, 2, 10, [0])[-2:] + draw(2, 1, 4, [40, 1])[:1]
        found += draw(2, 1, 8, [40, 7])[:2] + draw(3, 2, 8, [40, 7])[:2]
        many = np.arange(1.0, 13.0)  # more columns than any hard-coded count
        found += filter(None, [self.given(np.eye(13, 12), np.arange(13.0), np.ones(1), many, -1)])
        return found

    def small(
        self, rng: Generator, n: int, p: int, tries: int, alphas: list[int] | None = None
    ) -> list[Case]:
        """Simplest first."""
        found = []
        for _ in range(tries):
            X = rng.integers(-2, 3, (n, p)) * 1.0
            y, start = rng.integers(-4, 5, n) * 1.0, rng.integers(-2, 3, p) * 1.0
            penalties = np.array(alphas or rng.integers([3, 1], [7, 3]), dtype=float)
            found.append(self.given(X, y, penalties, start, int(rng.integers(p + 1))))
        return sorted(filter(None, found), key=lambda case: case.complexity)

    def unsolved(self, X: Array, y: Array, alphas: Array, family: str = "") -> Case:
        family = family or ("example" if alphas.all() else "no-penalty")
        return Case(self.kind, family, self.design, X, y, alphas, np.empty(0))

    @property
    def fits_intercept(self) -> bool:
        return self.kind in SOLVERS and self.design.intercept != "none"

    def conform(self, X: Array) -> Array | None:
        """Scale the columns as the contract promises, unless one of them is degenerate."""
        centres = self.design.columns == "standardised" or self.fits_intercept
        if np.linalg.norm(X - X.mean(axis=0) * centres, axis=0).min() < STRUCTURE:
            return None
        if self.design.columns == "standardised":
            return np.asarray((X - X.mean(axis=0)) / X.std(axis=0))
        return X / np.linalg.norm(X, axis=0) if self.design.columns == "unit" else X

    def response(self, y: Array) -> Array:
        """A caller who standardises X, and fits no intercept, centres y too."""
        centres = self.design.columns == "standardised" and self.design.intercept == "none"
        return y - float(y.mean()) * centres

    def data(self, recipe: Recipe, n: int, p: int, rng: Generator) -> tuple[Array, Array] | None:
        Z = rng.normal(size=(n, p))
        design, has_intercept = self.design, self.fits_intercept
        if has_intercept or design.columns == "standardised":
            Z -= Z.mean(axis=0)
        X = recipe.matrix(Z, rng)
        whole = recipe.matrix is matrices.integers
        if has_intercept and not whole:
            # Means expose a missing intercept. Without standardising they also slow descent down.
            keeps_structure = recipe.matrix in matrices.ORTHOGONAL
            reach = 2.0 if design.standardise else 0.0 if keeps_structure else 0.3
            X = X + reach * X.std(axis=0) * rng.normal(size=p)
            if recipe.matrix is matrices.duplicated:
                X[:, -1] = X[:, 0]
        conformed = self.conform(X)
        if conformed is None:
            return None
        if whole:
            return conformed, self.response(rng.integers(-5, 6, n).astype(float))
        signs = recipe.sign or rng.choice([-1, 1], p)
        signal = (
            (X - X.mean(axis=0) * has_intercept) / X.std(axis=0) @ (signs * rng.uniform(0.2, 1, p))
        )
        level = (recipe.sign or rng.choice([-1, 1])) * rng.uniform(0.3, 0.8)
        return conformed, self.response(signal + level + 0.5 * rng.normal(size=n))


def solved(case: Case) -> Case:
    problem = case.problem
    return replace(case, truth=case.penalty.solve(problem.X, problem.y, problem.alphas))
