"""Mistakes that solve the right problem on the wrong data."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from lassocheck.checks.base.tolerances import EXPLAINED
from lassocheck.checks.cases.case import Design
from lassocheck.checks.cases.kind_groups import SOLVERS
from lassocheck.checks.cases.trial import Fit
from lassocheck.checks.diagnosis.cause import Cause
from lassocheck.checks.diagnosis.evidence import Evidence, to_explain
from lassocheck.checks.diagnosis.formulas import scaling
from lassocheck.checks.judging.run import Run
from lassocheck.reference.objectives import Array

CENTRINGS = ("nothing", "y", "X and y")
# What each column is divided by, once any centring is done.
DIVIDERS: dict[str, Callable[[Array], Array]] = {
    "1": lambda X: np.ones(X.shape[1]),
    "its length": lambda X: np.linalg.norm(X, axis=0),
    "its standard deviation": lambda X: X.std(axis=0),
    "its sample standard deviation": lambda X: X.std(axis=0, ddof=1),
}


def explain(run: Run) -> Cause | None:
    # No standard deviation divides a constant column.
    trials = to_explain([t for t in run.fits if np.ptp(t.case.X, axis=0).all()])
    if not trials or trials[0].case.kind not in SOLVERS:
        return None
    design = trials[0].case.design
    if design.intercept != "none" and all(map(_intercept_is_penalised, trials)):
        message = "The intercept is shrunk along with the slopes."
        hint = "Which coefficients does the penalty in this objective cover?"
        return Cause("penalised-intercept", "The intercept is penalised", message, hint, "slip")
    for centring, divider, undone in product(CENTRINGS, DIVIDERS, (True, False)):
        cause = _describe(design, centring, divider, undone)
        if cause is None:
            continue
        evidence = Evidence([_on_other_data(t, centring, divider, undone) for t in trials])
        if evidence.explained_by(evidence.step()):
            return cause
        with np.errstate(all="ignore"):
            also = scaling(evidence, run.plan.contract)
        if also and also.id == "scaling":
            return replace(cause, message=f"{cause.message} Then: {also.message}", earns="attempt")
    return None


def _on_other_data(trial: Fit, centring: str, divider: str, undone: bool) -> Fit:
    case = trial.case
    X = case.X - case.X.mean(axis=0) * (centring == "X and y")
    y = case.y - case.y.mean() * (centring != "nothing")
    spread = DIVIDERS[divider](X)
    betas = trial.betas / case.spread * (spread if undone else 1)
    other = replace(case, X=X / spread, y=y, design=Design())
    return Fit(other, trial.reply, trial.tolerances, betas=betas)


def _describe(design: Design, centring: str, divider: str, undone: bool) -> Cause | None:
    """How this treatment of the data differs from the contract's, if it does."""
    scales = divider != "1"
    hint = "What does the contract say about an intercept, and about scaling the columns?"
    if design.standardise and scales and not undone:
        message = "The coefficients are for the standardised columns, not the original ones."
        hint = "If a column was divided by s, what must happen to its coefficient?"
        return Cause("not-scaled-back", "Does not scale back", message, hint, "slip")
    if scales and (not design.standardise or divider == "its length"):
        message = f"It divides each column by {divider}, which changes what is penalised."
        return Cause("standardises", "Rescales the columns", message, hint, "slip")
    if not undone:
        return None
    if design.standardise and not scales:
        message = "It solves the problem on the columns as given."
        return Cause("no-standardising", "Does not standardise", message, hint, "slip")
    if design.intercept == "none" and centring != "nothing":
        message = f"It centres {centring} first, as if the model had an intercept."
        return Cause("centres", "Centres the data", message, hint, "slip")
    if design.intercept != "none" and centring != "X and y":
        message = "The slopes are right for columns with mean 0, and wrong for others."
        hint = "When a slope changes, what happens to the best intercept?"
        return Cause("no-centring", "Ignores the columns' means", message, hint, "slip")
    return None


def _intercept_is_penalised(trial: Fit) -> bool:
    case = trial.case
    if trial.intercepts is None or case.design.standardise:
        return False
    intercepts = trial.intercepts / case.design.constant(len(case.y))
    other = replace(case, X=case.design.with_constant(case.X), design=Design())
    whole = replace(trial, case=other, betas=np.column_stack([intercepts, trial.betas]))
    return bool(whole.distance(whole.best_steps).max() <= EXPLAINED)
