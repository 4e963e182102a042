"""Draw a bank of cases, with cvxpy's truth."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from lassocheck.checks.banks.bank import STANDARD, Bank
from lassocheck.checks.cases.case import Case, Design
from lassocheck.checks.cases.drawing.exploring import explore
from lassocheck.checks.cases.drawing.strategies import Blueprint, blueprints
from lassocheck.checks.kinds import KINDS
from lassocheck.reference.truth import ground_truth

# Hypothesis starts from the simplest shapes, so the last of this many draws is kept.
WARM_UP = 12


def draw_bank(
    design: Design, seed: str, kinds: Iterable[str] = STANDARD, *, examples: bool = True
) -> Bank:
    salt = int.from_bytes(hashlib.sha256(seed.encode()).digest())
    graded, shown = {}, {}
    for number, name in enumerate(kinds):
        drawer = KINDS[name].drawer(design)
        drawn: list[tuple[Blueprint, ...]] = []
        explore(st.tuples(*map(blueprints, drawer.recipes)), drawn.append, WARM_UP, salt + number)
        graded[name] = [
            _with_ground_truth(plan.build(drawer, salt, number, index))
            for index, plan in enumerate(drawn[-1])
        ]
        small = drawer.examples(np.random.default_rng([salt, number])) if examples else []
        shown[name] = sorted(small, key=lambda case: case.complexity)
    return Bank(design, graded, shown)


def _with_ground_truth(case: Case) -> Case:
    problem = case.problem
    rows = [ground_truth(case.penalty, problem.X, problem.y, alpha) for alpha in problem.alphas]
    return replace(case, truth=np.array(rows))
