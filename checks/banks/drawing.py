"""Draw a bank of cases and certify its truth.

`python -m lassocheck.checks.banks.drawing` redraws the public banks that ship with the presets.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from hypothesis import strategies as st
from numpy.random import Generator

from lassocheck.checks.banks.bank import Bank, shipped_path
from lassocheck.checks.base.schema import Role
from lassocheck.checks.cases.case import LASSO, ROLES, Case, Design
from lassocheck.checks.cases.drawing import screening
from lassocheck.checks.cases.drawing.building import tiny_case
from lassocheck.checks.cases.drawing.exploring import explore
from lassocheck.checks.cases.drawing.recipes import RECIPES, Recipe
from lassocheck.checks.cases.drawing.strategies import Blueprint, blueprints, cases, tiny_cases
from lassocheck.reference.objectives import CERTIFIED_APART, NotCertified
from lassocheck.reference.truth import lasso_truth, ridge_truth

# Hypothesis starts from the simplest shapes, so the last of this many draws is kept.
WARM_UP = 12
# The examples on file: (rows, columns, how many), before those that spring a trap.
EXAMPLE_SHAPES = ((1, 1, 4), (2, 1, 3), (2, 2, 6), (3, 2, 5), (2, 3, 2), (4, 2, 2))
EXAMPLE_TRAPS = (
    screening.hidden,
    screening.changes_sign,
    screening.leaves,
    screening.slow,
    screening.awkward_column,
)


def draw_bank(design: Design, seed: str) -> Bank:
    salt = int.from_bytes(hashlib.sha256(seed.encode()).digest())
    graded, examples = {}, {}
    for number, role in enumerate(ROLES):
        drawn: list[tuple[Blueprint, ...]] = []
        explore(st.tuples(*map(blueprints, RECIPES[role])), drawn.append, WARM_UP, salt + number)
        graded[role] = [
            with_ground_truth(plan.build(role, design, salt, number, index))
            for index, plan in enumerate(drawn[-1])
        ]
        examples[role] = _examples(role, design, np.random.default_rng([salt, number]))
    return Bank(design, graded, examples)


def with_fresh_cases(bank: Bank, roles: Iterable[Role], count: int, seed: int) -> Bank:
    """A live search: new cases, some of them larger, whose truth is the certified reference's."""
    extended = {}
    for role in roles:
        recipes = RECIPES[role]
        taller = [
            replace(r, rows=(30, 200)) for r in recipes if r.rows == Recipe.rows and not r.trap
        ]
        strategy = cases(role, bank.design, [*recipes, *taller]) | tiny_cases(role, bank.design)
        drawn: list[Case | None] = []
        explore(strategy, drawn.append, count, seed)
        extended[role] = [*bank.cases[role], *filter(None, drawn)]
    return replace(bank, cases=bank.cases | extended)


def with_ground_truth(case: Case) -> Case:
    """Replace the reference solver's answer by cvxpy's, which it must agree with."""
    problem = case.problem
    solve = ridge_truth if case.role == "ridge" else lasso_truth
    truth = np.array([solve(problem.X, problem.y, alpha) for alpha in problem.alphas])
    certified = replace(case, truth=truth)
    if certified.apart_from(case) > CERTIFIED_APART:
        raise NotCertified(f"cvxpy and the reference disagree on a {case.family} case")
    return certified


def _examples(role: Role, design: Design, rng: Generator) -> list[Case]:
    """Small cases that only ever illustrate a failure, simplest first."""

    def draw(n: int, p: int, tries: int, alphas: list[int] | None = None) -> list[Case]:
        found = []
        for _ in range(tries):
            X = np.ones((1, 1)) if role == "threshold" else rng.integers(-2, 3, (n, p)) * 1.0
            y, start = rng.integers(-4, 5, n) * 1.0, rng.integers(-2, 3, p) * 1.0
            penalties = np.array(alphas or rng.integers([3, 1], [7, 3]), dtype=float)
            found.append(tiny_case(role, design, X, y, penalties, start, int(rng.integers(p + 1))))
        return sorted(filter(None, found), key=lambda case: case.complexity)

    if role == "threshold":
        return draw(1, 1, 16) + draw(1, 1, 4, [0])
    examples = [case for n, p, count in EXAMPLE_SHAPES for case in draw(n, p, 3 * count)[-count:]]
    examples += draw(3, 2, 10, [0])[-2:] + draw(2, 1, 4, [40, 1])[:1]
    examples += draw(2, 1, 8, [40, 7])[:2] + draw(3, 2, 8, [40, 7])[:2]
    many = np.arange(1.0, 13.0)  # more columns than any hard-coded count
    examples += filter(
        None, [tiny_case(role, design, np.eye(13, 12), np.arange(13.0), np.ones(1), many, -1)]
    )
    if role in LASSO:
        pool = [case for case in draw(3, 2, 120) if case.family == "example"]
        examples += [case for trap in EXAMPLE_TRAPS for case in list(filter(trap, pool))[:1]]
    return sorted(examples, key=lambda case: case.complexity)


if __name__ == "__main__":
    from lassocheck.checks.assignment.reading import presets, read_assignment

    for preset in presets():
        design = Design.of(read_assignment(preset).convention)
        shipped_path(design).write_bytes(draw_bank(design, "public").encode())
