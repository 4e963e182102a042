"""A solver's answer to one case, in the internal form."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lassocheck.checks.base.tolerances import Tolerances
from lassocheck.checks.cases.case import STEPS, Case, Problem
from lassocheck.checks.running.protocol import Reply
from lassocheck.reference.objectives import Array, shrink


@dataclass(eq=False)
class Trial:
    case: Case
    reply: Reply
    tolerances: Tolerances
    betas: Array  # a row for each alpha; meaningless when there is `trouble`
    intercepts: Array | None = None
    trouble: str = ""  # why there is no usable answer
    diverged: bool = False
    misshapen: str = ""  # the answer could be read, but its shape is not the contract's
    changed: tuple[str, ...] = ()  # the inputs that were written to
    first_index: int = 0  # the number that the student knows the first coefficient by

    @property
    def problem(self) -> Problem:
        return self.case.problem

    @property
    def tolerance(self) -> float:
        steps = self.case.role in STEPS
        return self.tolerances.closed_form if steps else self.tolerances.relative

    @cached_property
    def fits(self) -> Array:
        return self.betas @ self.problem.X.T

    @cached_property
    def rss(self) -> Array:
        return np.asarray(np.square(self.problem.y - self.fits).sum(axis=1))

    @cached_property
    def errors(self) -> Array:
        """Each coefficient's distance from the truth, as a share of the problem's scale."""
        return self.distance(self.case.truth)

    @cached_property
    def best_steps(self) -> Array:
        """The best value of each coefficient, given the answer's other coefficients."""
        problem = self.problem
        pulls, alphas = problem.pulls(self.betas), problem.alphas[:, None]
        if self.case.role == "ridge":
            return pulls / (problem.squares + alphas)
        return shrink(pulls, alphas / 2) / problem.squares

    def distance(self, betas: Array) -> Array:
        return np.asarray(np.abs(self.betas - betas) * self.problem.weights)

    def fit_distance(self, fits: Array) -> Array:
        """For each alpha, ‖Xβ − fits‖ as a share of the problem's scale."""
        return np.asarray(np.sqrt(np.square(self.fits - fits).sum(axis=1)) / self.problem.scale)

    def value(self, row: int, j: int) -> str:
        """Such as "coefficient 2 is 0.5", in the student's own units."""
        subject = "the answer" if self.case.role in STEPS else f"coefficient {j + self.first_index}"
        return f"{subject} is {self.shown(self.betas[row, j], j)}"

    def shown(self, coefficient: float | Array, j: int) -> str:
        return f"{float(coefficient / self.case.spread[j]) + 0.0:.7g}"
