"""Causes seen only in which cases go wrong. Each message claims no more than that pattern."""

from collections.abc import Callable
from itertools import starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lassocheck.checks.base.kit import HAS_SOLVERS
from lassocheck.checks.base.tolerances import EXPLAINED, MARGIN
from lassocheck.checks.cases.kind import Kind
from lassocheck.checks.cases.kind_groups import LASSO_SOLVERS, ON_DATA, PATHS, SOLVERS, UPDATES
from lassocheck.checks.cases.trial import Fit
from lassocheck.checks.diagnosis.cause import Cause
from lassocheck.checks.diagnosis.descent import Textbook
from lassocheck.checks.judging.run import Run
from lassocheck.reference.penalties import LASSO


class Split(NamedTuple):
    kind: Kind
    right: list[Fit]
    wrong: list[Fit]

    def right_whenever(self, holds: Callable[[Fit], bool]) -> bool:
        return any(map(holds, self.right)) and not any(map(holds, self.wrong))

    @property
    def diverged(self) -> bool:
        return any(trial.diverged for trial in self.wrong)

    @property
    def only_zeros_are_wrong(self) -> bool:
        usable = (
            self.kind in ON_DATA.under(LASSO)
            and not self.diverged
            and any(t.betas.any() for t in self.right)
        )
        return usable and not any((_unsettled(t) & (t.betas != 0)).any() for t in self.wrong)


def explain(run: Run) -> Cause | None:
    failed = [failure.trial for failure in run.outcomes[run.plan.core].failures]
    wrong = [fit for fit in run.fits if fit in failed]
    split = Split(run.plan.contract.kind, [fit for fit in run.fits if fit not in wrong], wrong)
    return next(filter(None, (pattern(split) for pattern in PATTERNS)), None) if wrong else None


def _unsettled(trial: Fit) -> NDArray[np.bool_]:
    return trial.distance(trial.best_steps) > EXPLAINED


def _was_rightly_zero(trial: Fit, row: int, j: int) -> bool:
    """Whether descent could have met this coefficient at 0, or crossing it, on its way."""
    problem = trial.problem
    if 2 * abs(problem.marginal[j]) <= problem.alphas[row]:
        return True
    if trial.case.kind in PATHS and row and trial.betas[row - 1, j] == 0:
        return True
    if not HAS_SOLVERS:
        return False
    runs = [Textbook("zero", False, centres).iterates(trial, row) for centres in (False, True)]
    columns = [iterates[1:, j - len(problem.gram)] for iterates in runs]
    return any(values.min() <= 0 <= values.max() for values in columns)


def all_zero_too_soon(split: Split) -> Cause | None:
    if split.kind not in LASSO_SOLVERS or not split.only_zeros_are_wrong:
        return None
    if any(t.betas[_unsettled(t).any(axis=1)].any() for t in split.wrong):
        return None
    if not any(t.case.X.all() for t in split.wrong):  # it may skip any column that holds a 0
        return None
    return Cause(
        "all-zero",
        "Returns zeros too soon",
        "Where it is wrong, every coefficient is 0, though the penalty is too small for that.",
        "Is there a shortcut that returns zeros? At exactly which penalty is that the solution?",
        "attempt",
    )


def wrong_zeros(split: Split) -> Cause | None:
    if not split.only_zeros_are_wrong:
        return None
    message = "The non-zero coefficients are right given the zeros, but some zeros are wrong."
    zeros = [(trial, *at) for trial in split.wrong for at in np.argwhere(_unsettled(trial))]
    if split.kind in UPDATES:
        message = "For some columns it returns 0 where it should not. Otherwise it is right."
    elif sum(starmap(_was_rightly_zero, zeros)) > len(zeros) / 2:
        title = "Coefficients never come back from zero"
        hint = "Can a coefficient that is 0 now be needed once the others have moved?"
        return Cause("stuck-at-zero", title, message, hint, "attempt")
    hint = "What makes your code pass over a column? Is that test true only when it should be?"
    return Cause("wrong-zeros", "Leaves out some columns", message, hint, "attempt")


def unit_columns_only(split: Split) -> Cause | None:
    def decisive(trial: Fit) -> bool:
        problem = trial.problem
        return problem.unit_columns and not (problem.orthogonal and split.kind in SOLVERS)

    if not split.right_whenever(decisive) or not all(t.problem.unit_columns for t in split.right):
        return None
    return Cause(
        "column-length",
        "Assumes the columns have a fixed length",
        "It is right when every column has length 1, and wrong otherwise.",
        "Where should a column's length enter the update?",
        "slip",
    )


def simultaneous_updates(split: Split) -> Cause | None:
    """Those are unstable only if the columns' correlations have an eigenvalue of 2 or more."""
    if not any(trial.diverged and trial.case.family == "equicorrelated" for trial in split.wrong):
        return None
    if not split.right_whenever(lambda trial: trial.problem.spectrum[-1] < 1.8):
        return None
    return Cause(
        "diverges",
        "Diverges when columns are correlated",
        "It is right on weakly correlated columns and blows up on strongly correlated ones, as "
        "it would if a whole sweep were computed from the coefficients before that sweep.",
        "Does each update see the ones just before it?",
        "attempt",
    )


def divergence(split: Split) -> Cause | None:
    if not split.diverged:
        return None
    message = "On some cases the answer is NaN, infinite or far too large."
    hint = "Can a divisor be 0, or is a division missing?"
    if split.kind in LASSO_SOLVERS:
        hint = "An exact update can only lower the objective. Does each of yours?"
    return Cause("diverges", "Blows up", message, hint)


def warm_start(split: Split) -> Cause | None:
    if split.kind not in PATHS or any(_unsettled(trial)[0].any() for trial in split.wrong):
        return None
    return Cause(
        "warm-start",
        "The path goes wrong after its first penalty",
        "The first penalty's solution is always right, and later ones are not.",
        "What is carried from one penalty to the next, and does it all still agree?",
        "attempt",
    )


def never_zero(split: Split) -> Cause | None:
    trials = [*split.right, *split.wrong]
    if split.kind not in LASSO_SOLVERS or not all(trial.betas.all() for trial in trials):
        return None
    if any(trial.errors.max() > 10 * MARGIN for trial in trials if trial.problem.full_rank):
        return None
    return Cause(
        "never-zero",
        "Never gives an exact zero",
        "The answers are near the solution, but no coefficient is ever exactly 0.",
        "A gradient step does not land on 0. Which step does?",
        "attempt",
    )


def nearly_there(split: Split) -> Cause | None:
    if split.kind not in LASSO_SOLVERS or not split.right_whenever(lambda t: t.problem.orthogonal):
        return None
    if split.diverged or any(t.distance(t.best_steps).max() > 2 * MARGIN for t in split.wrong):
        return None
    return Cause(
        "stops-early",
        "Stops before it has converged",
        "Where it is wrong it is close, and one more sweep would still move a coefficient.",
        "How loose is your stopping rule, or how low your cap on iterations?",
        "attempt",
    )


def interaction(split: Split) -> Cause | None:
    if split.kind not in SOLVERS or not split.right_whenever(lambda t: t.problem.orthogonal):
        return None
    return Cause(
        "interaction",
        "Wrong when columns are correlated",
        "It is right when the columns are orthogonal, and does not reach the minimum on some "
        "problems where they are not.",
        "Does each step use the latest value of every coefficient, and does the solver go on "
        "until none of them would move?",
    )


PATTERNS = (
    all_zero_too_soon,
    wrong_zeros,
    unit_columns_only,
    simultaneous_updates,
    divergence,
    warm_start,
    never_zero,
    nearly_there,
    interaction,
)
