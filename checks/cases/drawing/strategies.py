"""Hypothesis strategies for cases. Each draws a way to make one, as making it can be slow.

Drawing every entry gives poor matrices, so most draw a shape and a seed. Seeds shrink to nothing
readable, so the others draw whole numbers that a student can work by hand.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st
from numpy.random import Generator

from lassocheck.checks.cases.case import Case, Design
from lassocheck.checks.cases.drawing import matrices
from lassocheck.checks.cases.drawing.drawer import Drawer
from lassocheck.checks.cases.drawing.recipes import Recipe
from lassocheck.reference.objectives import Array

# Hypothesis favours the first of each, and zeros would make most cases trivial.
ENTRY = st.sampled_from([1, 0, -1, 2, -2, 3, -3])
RESPONSE = st.sampled_from([3, -3, 2, -2, 1, -1, 4, -4, 5, -5, 0])
# Each with the rows that it needs for p columns, if descent is to converge quickly.
ANY_SIZE: list[tuple[Recipe, Callable[[int], int]]] = [
    (Recipe("orthogonal", matrices.orthogonal), lambda p: p + 2),
    (Recipe("independent", matrices.loosely_orthogonal, penalties=(0.02,)), lambda p: p + 2),
    (Recipe("sweep", matrices.loosely_orthogonal, penalties=(0.7, 0.1)), lambda p: p + 2),
    (Recipe("wide", penalties=(0.6,)), lambda p: p // 4 + 2),
]


class Draft(NamedTuple):
    size: int  # the greater of its rows and columns
    make: Callable[[], Case | None]  # None where the contract or the screen rules it out


class Blueprint(NamedTuple):
    recipe: Recipe
    n: int
    p: int
    seed: int

    def rng(self, *salt: int) -> Generator:
        """Hypothesis repeats seeds, so the shape is mixed in."""
        return np.random.default_rng([self.seed, self.n, self.p, *salt])

    def build(self, drawer: Drawer, *salt: int) -> Case:
        return drawer.build(self.recipe, self.n, self.p, self.rng(*salt))


def blueprints(recipe: Recipe) -> st.SearchStrategy[Blueprint]:
    sizes = st.integers(*recipe.rows), st.integers(*recipe.columns)
    return st.builds(Blueprint, st.just(recipe), *sizes, st.integers(0, 2**32))


def drafts(drawer: Drawer, largest: int) -> st.SearchStrategy[Draft]:
    """Up to about this many rows and columns. Failures shrink towards the earlier strategies."""
    return readable_drafts(drawer, largest) | _any_size(drawer, largest) | _as_stored(drawer)


def readable_drafts(drawer: Drawer, largest: int) -> st.SearchStrategy[Draft]:
    return _tiny(drawer) | _tied(drawer, largest)


def _whole_numbers(draw: st.DrawFn, drawer: Drawer, X: Array, y: Array) -> Draft:
    penalty = st.sampled_from([2, 1, 4, 3, 6, 8, 12, 0])
    alphas = draw(st.lists(penalty, min_size=1, max_size=2, unique=True))
    start, j = draw(st.lists(ENTRY, min_size=1, max_size=3)), draw(st.integers(-4, 3))
    X, y, falling, beta = (np.array(a, dtype=float) for a in (X, y, sorted(alphas)[::-1], start))
    return Draft(max(X.shape), partial(drawer.given, X, y, falling, beta, j))


@st.composite
def _tiny(draw: st.DrawFn, drawer: Drawer) -> Draft:
    p = draw(st.integers(1, 3))
    row = st.tuples(st.lists(ENTRY, min_size=p, max_size=p), RESPONSE)
    X, y = map(np.array, zip(*draw(st.lists(row, min_size=1, max_size=4)), strict=True))
    return _whole_numbers(draw, drawer, X, y)


@st.composite
def _tied(draw: st.DrawFn, drawer: Drawer, largest: int) -> Draft:
    """A pattern of y repeats over columns that are alike, so that they enter at exactly one α."""
    X = np.eye(draw(st.integers(1, largest)))
    if draw(st.booleans()):  # correlated in pairs
        X = np.vstack([X, X[:-1:2] + X[1::2]])
    if draw(st.booleans()):
        X = np.hstack([X, X[:, :1]])
    y = np.resize(draw(st.lists(RESPONSE, min_size=1, max_size=4)), len(X))
    if drawer.design != Design():  # so that centring changes nothing
        X, y = np.vstack([X, -X]), np.append(y, -y)
    return _whole_numbers(draw, drawer, X, y)


@st.composite
def _any_size(draw: st.DrawFn, drawer: Drawer, largest: int) -> Draft:
    recipe, least_rows = draw(st.sampled_from(ANY_SIZE))
    p, more = draw(st.integers(1, largest)), draw(st.integers(0, largest))
    n = least_rows(p) + (more // 8 if recipe.family == "wide" else more)
    rng = Blueprint(recipe, n, p, draw(st.integers(0, 2**32))).rng()
    return Draft(max(n, p), partial(drawer.attempt, recipe, n, p, rng))


@st.composite
def _as_stored(draw: st.DrawFn, drawer: Drawer) -> Draft:
    plan = draw(st.sampled_from(drawer.recipes).flatmap(blueprints))
    return Draft(plan.p, partial(plan.build, drawer))
