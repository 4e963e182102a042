"""Accuracy and edge cases: small lines, graded only where the assignment states them."""

from dataclasses import replace

import numpy as np

from lassocheck.checks.assignment import Convention
from lassocheck.checks.case import LASSO, SOLVERS, Case
from lassocheck.checks.claims.claim import (
    Finding,
    Findings,
    Mistake,
    beside,
    claim,
    equals,
    fail,
    solves,
    within,
)
from lassocheck.checks.claims.optimality import orthogonal
from lassocheck.checks.claims.penalty import sweep
from lassocheck.checks.tolerances import MARGIN
from lassocheck.checks.trial import Trial


def plain(case: Case) -> bool:
    """A case with one answer, and nothing awkward about it yet."""
    chosen = case.family in ("independent", "correlated", "example")
    return chosen and case.problem.full_rank and bool(case.truth.any())


def any_columns(convention: Convention) -> bool:
    return convention.columns == "any"


def at_unit_scale(case: Case) -> Case:
    return case.scaled(1 / case.magnitude)


@claim(
    "accuracy",
    roles=SOLVERS,
    kind="edge",
    applies=lambda case: case.family in ("slow", "faint", "example") and case.problem.full_rank,
    variants=lambda case: [at_unit_scale(case)],
    mistake=Mistake(
        "imprecise",
        "Not accurate enough",
        "Which tolerance or cut-off in your code is coarse next to the accuracy asked for?",
    ),
)
def accuracy(trial: Trial) -> Findings:
    """Coefficients are accurate at unit scale

    When the coefficients are of size 1, each is within the stated accuracy of the truth.
    """
    truth, allowed = trial.case.truth, trial.tolerances.accuracy
    yield within(
        trial,
        np.abs(trial.betas - truth),
        allowed,
        lambda i, j: (
            f"{trial.value(i, j)}; it should be within {allowed:g} of {trial.shown(truth[i, j], j)}"
        ),
    )


def with_zero_column(case: Case) -> list[Case]:
    if case.start is not None:
        X = case.X.copy()
        X[:, case.j] = 0
        return [replace(case, X=X, truth=np.zeros_like(case.truth))]
    X, truth = np.insert(case.X, 1, 0, axis=1), np.insert(case.truth, 1, 0, axis=1)
    return [replace(case, X=X, truth=truth)]


@claim(
    "zero-column",
    roles=["update", *SOLVERS],
    kind="edge",
    applies=lambda case: plain(case) and not case.updates_intercept,
    variants=with_zero_column,
    sample=1,
    allows=lambda convention: any_columns(convention) and not convention.standardise,
    mistake=Mistake(
        "zero-column",
        "Fails on a column of zeros",
        "What does your code do at a column of length 0, and what should the others get?",
    ),
)
def zero_column(trial: Trial) -> Findings:
    """A column of zeros gets coefficient 0

    An all-zero column cannot help the fit, so it gets 0 and changes nothing else.
    """
    # Such a coefficient moves no fitted value, so measure it against the others.
    size = np.abs(trial.case.truth).max() or trial.case.magnitude
    yield solves(trial)
    idle = np.abs(trial.betas) * ~trial.problem.X.any(axis=0) / size
    yield within(trial, idle, trial.tolerance, lambda i, j: f"{trial.value(i, j)}; it should be 0")


@claim(
    "zero-response",
    roles=SOLVERS,
    kind="edge",
    applies=plain,
    variants=lambda case: [replace(case, y=np.zeros_like(case.y), truth=np.zeros_like(case.truth))],
    sample=1,
    mistake=Mistake(
        "zero-response", "Fails when y is 0", "Do you divide by the size of y or of the answer?"
    ),
)
def zero_response(trial: Trial) -> Findings:
    """y = 0 gives β = 0

    With nothing to explain, every coefficient is 0.
    """
    yield equals(trial, trial.case.truth, "it should be", MARGIN)


def strongest_column(case: Case) -> list[Case]:
    """Orthogonal columns do not affect each other, so the one that is kept keeps its truth."""
    keep = [int(np.abs(case.truth[-1]).argmax())]
    return [replace(case, X=case.X[:, keep], truth=case.truth[:, keep])]


@claim(
    "single-feature",
    roles=SOLVERS,
    kind="edge",
    applies=orthogonal,
    variants=strongest_column,
    sample=1,
    mistake=Mistake(
        "single-feature",
        "Fails with a single feature",
        "Does anything squeeze an axis away, or assume a second column?",
    ),
)
def single_feature(trial: Trial) -> Findings:
    """One feature works like any other number

    With p = 1 the answer is right, and keeps its axis.
    """
    yield solves(trial)
    if trial.misshapen:
        yield fail(trial, 0, trial.misshapen)


def as_floats_and_integers(case: Case) -> list[Case]:
    """With whole penalties, which are passed as integers too, and with fractional ones."""
    whole = at_unit_scale(case)
    whole = replace(whole, alphas=whole.alphas.round())
    halves = replace(whole, alphas=whole.alphas + 0.5, family="unsolved")
    return [whole, replace(whole, form="integer"), halves, replace(halves, form="integer")]


@claim(
    "integer-input",
    roles=["update", *SOLVERS],
    kind="edge",
    applies=lambda case: case.family in ("tiny", "example") and case.problem.full_rank,
    variants=as_floats_and_integers,
    sample=1,
    allows=any_columns,
    mistake=Mistake(
        "integer-input",
        "Fails on integer arrays",
        "Which of your arrays takes its dtype from an argument, and what can it then hold?",
    ),
)
def integer_input(*trials: Trial) -> Findings:
    """Integer arrays give the same answer

    Arguments with an integer dtype give what the same numbers give as floats.
    """
    for floats, integers in zip(trials[::2], trials[1::2], strict=True):
        # At this scale a loose descent in a random order need not repeat itself closely.
        allowed = MARGIN if floats.case.role in LASSO else None
        yield equals(integers, floats.betas, "with floats you return", allowed)


@claim(
    "memory-order",
    roles=SOLVERS,
    kind="edge",
    applies=plain,
    variants=lambda case: [case.in_fortran_order],
    sample=1,
    mistake=Mistake(
        "memory-order",
        "Depends on memory order",
        "Does anything flatten, reshape or stride through X as if it were stored by rows?",
    ),
)
def memory_order(trial: Trial) -> Findings:
    """Memory order makes no difference

    A Fortran-ordered X gives the same answer.
    """
    yield solves(trial)


@claim(
    "small-response",
    roles=SOLVERS,
    kind="edge",
    applies=plain,
    variants=lambda case: [at_unit_scale(case).scaled(1e-6)],
    sample=2,
    mistake=Mistake(
        "absolute-tolerance",
        "The tolerance ignores the scale of y",
        "Is your stopping rule in the same units as the data?",
    ),
)
def small_response(trial: Trial) -> Findings:
    """Small data is solved as well as large

    Coefficients of size 1e-6 are found to the same relative accuracy.
    """
    yield solves(trial)


def shuffled(case: Case) -> list[Case]:
    """Rising alphas, then an order that is not its own inverse, with a repeat."""
    largest, middle, smallest = 0, len(case.alphas) // 2, -1
    return [case.at([smallest, largest]), case.at([middle, smallest, largest, middle])]


@claim(
    "path-order",
    roles=["path"],
    kind="edge",
    applies=lambda case: sweep(case) and case.problem.full_rank,
    variants=shuffled,
    sample=1,
    allows=lambda convention: convention.alpha_order == "any",
    mistake=Mistake(
        "path-order",
        "The rows do not follow the alphas given",
        "Do you sort the alphas, look them up by value, or rely on their falling?",
    ),
)
def path_order(*trials: Trial) -> Findings:
    """The path follows the order given

    Row i answers alphas[i], whatever their order, and repeats are allowed.
    """
    yield from map(solves, trials)


@claim(
    "output-shape",
    roles=SOLVERS,
    kind="manners",
    applies=lambda case: case.X.shape[1] > 1 and case.family != "no-penalty",
    mistake=Mistake(
        "shape",
        "The answer has the wrong shape",
        "What shape does the contract ask for?",
        covers=("single-feature",),
    ),
)
def output_shape(trial: Trial) -> Findings:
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
    roles=["update", *SOLVERS],
    kind="manners",
    variants=in_either_order,
    mistake=Mistake(
        "changes-inputs",
        "Changes its inputs",
        "Which in-place operation acts on an argument, or on another name for it?",
    ),
)
def inputs_unchanged(*trials: Trial) -> Findings:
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
    roles=SOLVERS,
    kind="manners",
    applies=lambda case: case.family in ("independent", "sweep", "example"),
    variants=interrupted,
    mistake=Mistake(
        "state",
        "Keeps state between calls",
        "What outlives a call: a global, a cache, or an array used as a default argument?",
    ),
)
def no_state(*trials: Trial) -> Findings:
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
