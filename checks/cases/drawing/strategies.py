"""Hypothesis strategies for cases.

Drawing every entry gives poor matrices, so most strategies draw a shape and a seed. Seeds shrink
to nothing readable, so `tiny_cases` draws whole numbers that a student can work by hand.
"""

from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from lassocheck.checks.base.schema import Role
from lassocheck.checks.cases.case import Case, Design
from lassocheck.checks.cases.drawing.building import build, tiny_case
from lassocheck.checks.cases.drawing.recipes import Recipe


class Blueprint(NamedTuple):
    recipe: Recipe
    n: int
    p: int
    seed: int

    def build(self, role: Role, design: Design, *salt: int) -> Case:
        # Hypothesis repeats seeds, so the shape is mixed in.
        rng = np.random.default_rng([self.seed, self.n, self.p, *salt])
        return build(role, design, self.recipe, self.n, self.p, rng)


def blueprints(recipe: Recipe) -> st.SearchStrategy[Blueprint]:
    sizes = st.integers(*recipe.rows), st.integers(*recipe.columns)
    return st.builds(Blueprint, st.just(recipe), *sizes, st.integers(0, 2**32))


def cases(role: Role, design: Design, recipes: list[Recipe]) -> st.SearchStrategy[Case]:
    return st.one_of(*map(blueprints, recipes)).map(lambda plan: plan.build(role, design))


@st.composite
def tiny_cases(draw: st.DrawFn, role: Role, design: Design) -> Case | None:
    """None stands for a draw that was ruled out, which costs less than filtering."""
    p = 1 if role == "threshold" else draw(st.integers(1, 3))
    entry = st.integers(-3, 3)
    row = st.tuples(st.lists(entry, min_size=p, max_size=p), st.integers(-5, 5))
    rows = draw(st.lists(row, min_size=1, max_size=1 if role == "threshold" else 4))
    X = np.ones((1, 1)) if role == "threshold" else np.array([x for x, _ in rows], dtype=float)
    y = np.array([response for _, response in rows], dtype=float)
    alphas = draw(st.lists(st.integers(0, 12), min_size=1, max_size=2, unique=True))
    start, j = [0], 0
    if role == "update":
        start, j = draw(st.lists(entry, min_size=p, max_size=p)), draw(st.integers(0, p))
    decreasing = np.array(sorted(alphas, reverse=True), dtype=float)
    return tiny_case(role, design, X, y, decreasing, np.array(start, dtype=float), j)
