"""Answers that are right, but for being rounded, snapped to 0 or put in the wrong row."""

from collections.abc import Sequence

import numpy as np

from lassocheck.checks.base.tolerances import EXPLAINED, STRUCTURE
from lassocheck.checks.cases.kind_groups import PATHS
from lassocheck.checks.cases.trial import Fit
from lassocheck.checks.claims.edges import OUT_OF_ORDER
from lassocheck.checks.diagnosis.cause import Cause
from lassocheck.checks.judging.run import Run


def rounding(trials: Sequence[Fit]) -> Cause | None:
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
        # Rounding inside the loop can move the fixed point by many places.
        if on_grid and EXPLAINED < error < 100:
            grid = f"{digits} decimal places" if digits else "whole numbers"
            message = f"The answers are near the truth, but every one is cut to {grid}."
            hint = "Does anything round, or store the result in an array of integers?"
            return Cause("rounding", "Rounds the answer", message, hint, "slip")
    return None


def snapping(trials: Sequence[Fit]) -> Cause | None:
    """For trials that missed the accuracy line."""
    for trial in trials:
        off = np.abs(trial.betas - trial.case.truth) > trial.tolerances.accuracy
        if trial.trouble or not trial.problem.orthogonal or trial.betas[off].any():
            return None
    message = "It returns 0 for coefficients that are small but not 0. The others are right."
    hint = "Thresholding already gives exact zeros. What else in your code makes them?"
    return Cause("snapping", "Small coefficients are set to 0", message, hint)


def row_order(run: Run) -> Cause | None:
    trials = [t for t in run.fits if not t.trouble and t.problem.full_rank]
    trials = [trial for trial in trials if len(trial.betas) > 1]
    if run.plan.contract.kind not in PATHS or not trials:
        return None

    def every_answer_is(rows: slice) -> bool:
        return all(t.distance(t.case.truth[rows]).max() <= EXPLAINED for t in trials)

    if every_answer_is(slice(None)):
        return None
    if every_answer_is(slice(None, None, -1)):
        return Cause.of(OUT_OF_ORDER, "The solutions are right, but in reverse order.", "slip")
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
