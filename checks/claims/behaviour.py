"""How a function behaves, whether or not its answers are right."""

from dataclasses import replace

import numpy as np

from lassocheck.checks.cases.case import Case
from lassocheck.checks.cases.kind_groups import ON_DATA, SOLVERS
from lassocheck.checks.cases.trial import Fit
from lassocheck.checks.claims.claim import Finding, Findings, Mistake, beside, claim, fail, within

WRONG_SHAPE = Mistake(
    "shape",
    "The answer has the wrong shape",
    "What shape does the contract ask for?",
    covers=("single-feature",),
)
KEEPS_STATE = Mistake(
    "state",
    "Keeps state between calls",
    "What outlives a call: a global, a cache, or an array used as a default argument?",
)


@claim(
    "output-shape",
    kinds=SOLVERS,
    group="behaviour",
    applies=lambda case: case.X.shape[1] > 1 and case.family != "no-penalty",
    mistake=WRONG_SHAPE,
)
def output_shape(trial: Fit) -> Findings:
    """The answer has the stated shape

    The function returns just what the contract states, with the stated axes.
    """
    if trial.misshapen:
        yield fail(trial, 0, trial.misshapen)


def in_either_order(case: Case) -> list[Case]:
    """Converting X to the order that it already has makes no copy."""
    return [case, case.in_fortran_order] if case.family == "independent" else [case]


@claim(
    "inputs-unchanged",
    kinds=ON_DATA,
    group="behaviour",
    variants=in_either_order,
    mistake=Mistake(
        "changes-inputs",
        "Changes its inputs",
        "Which in-place operation acts on an argument, or on another name for it?",
    ),
)
def inputs_unchanged(*trials: Fit) -> Findings:
    """The inputs are left unchanged

    The caller's arrays hold the same numbers after the call.
    """
    for trial in trials:
        if trial.changed:
            message = f"the call changes the caller's {' and '.join(trial.changed)}"
            yield Finding(np.inf, message, ((trial, 0),), inspect=trial.changed)


def interrupted(case: Case) -> list[Case]:
    """The case, another of the same shape, and the case again. A sweep is several calls already."""
    return [case] if case.family == "sweep" else [case, case.reordered, replace(case)]


@claim(
    "no-state",
    kinds=SOLVERS,
    group="behaviour",
    applies=lambda case: case.family in ("independent", "sweep", "example"),
    variants=interrupted,
    mistake=KEEPS_STATE,
)
def no_state(*trials: Fit) -> Findings:
    """Calls do not affect each other

    The same call gives the same fit later, and a later call leaves an earlier answer alone.
    """
    first, again = trials[0], trials[-1]
    if first.reply.overwrote:
        message = "the second call overwrites the array that the first returned"
        yield Finding(np.inf, message, ((first, 0), (first, -1)), kept=True)
    drift = again.fit_distance(first.fits)
    message = "the same call gives another answer after other calls"
    yield beside(within(again, drift, first.tolerance, lambda i: message), first)
