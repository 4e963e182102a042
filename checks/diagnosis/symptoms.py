"""Causes seen in the pattern of right and wrong answers."""

from collections.abc import Sequence

import numpy as np

from lassocheck.checks.case import LASSO, SOLVERS
from lassocheck.checks.claims.robustness import path_order
from lassocheck.checks.diagnosis.cause import Cause
from lassocheck.checks.sitting import Sitting
from lassocheck.checks.tolerances import EXPLAINED, STRUCTURE
from lassocheck.checks.trial import Trial


def rounding(trials: Sequence[Trial]) -> Cause | None:
    answered = [t for t in trials if not t.trouble and t.problem.full_rank]
    if not answered:
        return None
    theirs = np.concatenate([(t.betas / t.case.spread).ravel() for t in answered])
    ours = np.concatenate([(t.case.truth / t.case.spread).ravel() for t in answered])
    if np.count_nonzero((theirs != 0) & ~np.isclose(theirs, ours, rtol=STRUCTURE, atol=0)) < 2:
        return None
    for digits in range(9):
        scaled, error = theirs * 10**digits, np.abs(theirs - ours).max() * 10**digits
        on_grid = np.allclose(scaled, scaled.round(), rtol=STRUCTURE / 1e3, atol=STRUCTURE)
        # Rounding inside the loop can move the fixed point by a few places.
        if on_grid and EXPLAINED < error < 5:
            grid = f"{digits} decimal places" if digits else "whole numbers"
            message = f"The answers are right, but cut to {grid}."
            hint = "Does anything round, or store the result in an array of integers?"
            return Cause("rounding", "Rounds the answer", message, hint, "slip")
    return None


def row_order(sitting: Sitting) -> Cause | None:
    trials = [t for t in sitting.core_trials if not t.trouble and t.problem.full_rank]
    if sitting.paper.contract.role != "path" or not trials or path_order.mistake is None:
        return None

    def every_answer_is(rows: slice) -> bool:
        return all(t.distance(t.case.truth[rows]).max() <= EXPLAINED for t in trials)

    if every_answer_is(slice(None)):
        return None
    if every_answer_is(slice(None, None, -1)):
        id, title, hint, _ = path_order.mistake
        return Cause(id, title, "The solutions are right, but in reverse order.", hint, "slip")
    title = "Every row of the path is the same"
    if every_answer_is(slice(-1, None)):
        hint = "Does each row hold its own copy of the coefficients, or the same array?"
        return Cause(
            "path-repeats", title, "Every row is the last penalty's solution.", hint, "slip"
        )
    if every_answer_is(slice(1)):
        hint = "Which penalty does each pass of your loop use?"
        return Cause(
            "path-repeats", title, "Every row is the first penalty's solution.", hint, "slip"
        )
    for end, rest, name in ((0, slice(1, None), "first"), (-1, slice(-1), "last")):
        if all(t.errors[rest].max() <= EXPLAINED and not t.betas[end].any() for t in trials):
            message = f"The {name} penalty's solution is all zeros, and the others are right."
            hint = "Does your loop visit every penalty?"
            return Cause("path-skips", "A row of the path is never filled", message, hint, "slip")
    return None


def pattern(sitting: Sitting) -> Cause | None:
    core, role = sitting.paper.core, sitting.paper.contract.role
    trials = sitting.core_trials
    wrong = [failure.shown[-1][0] for failure in sitting.outcomes[core].failures]
    right = [trial for trial in trials if trial not in wrong]
    if (
        role in LASSO
        and all(map(_only_zeros_are_wrong, wrong))
        and any(t.betas.any() for t in right)
    ):
        return Cause(
            "stuck-at-zero",
            "Coefficients never come back from zero",
            "The non-zero coefficients are right given the zeros, but some of those zeros should "
            "have come back.",
            "Can a coefficient that is 0 now be needed once the others have moved?",
            "attempt",
        )
    interacting = [t for t in trials if not t.problem.orthogonal or role not in SOLVERS]
    unit = [t for t in interacting if t.problem.unit_columns]
    others = [t for t in trials if not t.problem.unit_columns]
    if (
        unit
        and others
        and all(t.problem.unit_columns for t in right)
        and not set(unit) & set(wrong)
    ):
        return Cause(
            "column-length",
            "Assumes the columns have a fixed length",
            "It is right when every column has length 1, and wrong otherwise.",
            "Nothing scales the columns here. Where should a column's length enter the update?",
            "slip",
        )
    if any(trial.diverged for trial in trials):
        return Cause(
            "diverges",
            "Diverges",
            "On some cases the answer is NaN or grows without bound.",
            "An exact update can only lower the objective. Is each of yours exact, and does it "
            "see the ones before it?",
        )
    separable = [t for t in trials if t.problem.orthogonal]
    if role in SOLVERS and separable and not set(separable) & set(wrong):
        return Cause(
            "interaction",
            "Wrong when columns are correlated",
            "It is right when the columns are orthogonal, and does not reach the minimum on some "
            "problems where they are not.",
            "Does each update see the latest value of every other coefficient, and does the loop "
            "go on until nothing moves?",
        )
    return None


def _only_zeros_are_wrong(trial: Trial) -> bool:
    if trial.trouble:
        return False
    return bool((trial.distance(trial.best_steps) * (trial.betas != 0)).max() <= EXPLAINED)
