"""Causes seen only in which cases go wrong. Each message claims no more than that pattern."""

from itertools import starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lassocheck.checks.base.kit import HAS_SOLVERS
from lassocheck.checks.base.tolerances import EXPLAINED
from lassocheck.checks.cases.kind import Kind
from lassocheck.checks.cases.kind_groups import LASSO_SOLVERS, ON_DATA, PATHS, UPDATES
from lassocheck.checks.cases.trial import Fit
from lassocheck.checks.diagnosis.cause import Cause
from lassocheck.checks.diagnosis.descent import Textbook
from lassocheck.checks.judging.run import Run
from lassocheck.reference.penalties import LASSO


class Split(NamedTuple):
    kind: Kind
    right: list[Fit]
    wrong: list[Fit]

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


def divergence(split: Split) -> Cause | None:
    if not split.diverged:
        return None
    message = "On some cases the answer is NaN, infinite or far too large."
    hint = "Can a divisor be 0, or is a division missing?"
    if split.kind in LASSO_SOLVERS:
        hint = "An exact update can only lower the objective. Does each of yours?"
    return Cause("diverges", "Blows up", message, hint)


PATTERNS = (all_zero_too_soon, wrong_zeros, divergence)
