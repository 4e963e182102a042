"""Accuracy and edge cases: small lines, graded only where the assignment states them."""

from dataclasses import replace

import numpy as np

from lassocheck.checks.base.schema import Convention
from lassocheck.checks.base.tolerances import MARGIN
from lassocheck.checks.cases.case import Case
from lassocheck.checks.cases.kind_groups import ON_DATA, PATHS, SOLVERS
from lassocheck.checks.cases.trial import Fit
from lassocheck.checks.claims.claim import (
    Findings,
    Mistake,
    claim,
    equals,
    fail,
    solves,
    within,
)
from lassocheck.checks.claims.optimality import orthogonal
from lassocheck.checks.claims.penalty import sweep

OUT_OF_ORDER = Mistake(
    "path-order",
    "The path does not follow the alphas given",
    "Do you sort the alphas, look them up by value, or rely on their falling?",
)


def plain(case: Case) -> bool:
    """A case with one answer, and nothing awkward about it yet."""
    chosen = case.family in ("independent", "correlated", "example")
    return chosen and case.problem.full_rank and bool(case.truth.any())


def any_columns(convention: Convention) -> bool:
    return convention.columns == "any"


def shows_inaccuracy(case: Case) -> bool:
    """Ridge is quick, so it gets many coefficients: a few might round well by luck."""
    families = ("slow", "example", "faint" if case.penalty.sparse else "big")
    return case.family in families and case.problem.full_rank


@claim(
    "accuracy",
    kinds=SOLVERS,
    group="edge",
    applies=shows_inaccuracy,
    variants=lambda case: [case.at_unit_scale()],
    mistake=Mistake(
        "imprecise",
        "Not accurate enough",
        "Which tolerance or cut-off in your code is coarse next to the accuracy asked for?",
    ),
)
def accuracy(trial: Fit) -> Findings:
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
    kinds=ON_DATA,
    group="edge",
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
def zero_column(trial: Fit) -> Findings:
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
    kinds=SOLVERS,
    group="edge",
    applies=plain,
    variants=lambda case: [replace(case, y=np.zeros_like(case.y), truth=np.zeros_like(case.truth))],
    sample=1,
    mistake=Mistake(
        "zero-response", "Fails when y is 0", "Do you divide by the size of y or of the answer?"
    ),
)
def zero_response(trial: Fit) -> Findings:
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
    kinds=SOLVERS,
    group="edge",
    applies=orthogonal,
    variants=strongest_column,
    sample=1,
    mistake=Mistake(
        "single-feature",
        "Fails with a single feature",
        "Does anything squeeze an axis away, or assume a second column?",
    ),
)
def single_feature(trial: Fit) -> Findings:
    """One feature works like any other number

    With p = 1 the answer is right, and keeps its axis.
    """
    yield solves(trial)
    answer = trial.reply.values[0][0]
    if (
        trial.misshapen
        and answer is not None
        and answer.ndim < (2 if trial.case.kind in PATHS else 1)
    ):
        yield fail(trial, 0, trial.misshapen)


def as_floats_and_integers(case: Case) -> list[Case]:
    """With whole penalties, which are passed as integers too, and with fractional ones."""
    whole = case.at_unit_scale()
    whole = replace(whole, alphas=whole.alphas.round())
    halves = replace(whole, alphas=whole.alphas + 0.5, family="unsolved")
    return [whole, replace(whole, form="integer"), halves, replace(halves, form="integer")]


@claim(
    "integer-input",
    kinds=ON_DATA,
    group="edge",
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
def integer_input(*trials: Fit) -> Findings:
    """Integer arrays give the same answer

    Arguments with an integer dtype give what the same numbers give as floats.
    """
    for floats, integers in zip(trials[::2], trials[1::2], strict=True):
        # At this scale a loose descent in a random order need not repeat itself closely.
        allowed = MARGIN if floats.case.descends else None
        yield equals(integers, floats.betas, "with floats you return", allowed)


@claim(
    "memory-order",
    kinds=SOLVERS,
    group="edge",
    applies=plain,
    variants=lambda case: [case.in_fortran_order],
    sample=1,
    mistake=Mistake(
        "memory-order",
        "Depends on memory order",
        "Does anything flatten, reshape or stride through X as if it were stored by rows?",
    ),
)
def memory_order(trial: Fit) -> Findings:
    """Memory order makes no difference

    A Fortran-ordered matrix gives the same answer.
    """
    yield solves(trial)


@claim(
    "small-response",
    kinds=SOLVERS,
    group="edge",
    applies=plain,
    variants=lambda case: [case.at_unit_scale().scaled(1e-6)],
    sample=2,
    mistake=Mistake(
        "absolute-tolerance",
        "The tolerance ignores the scale of y",
        "Is your stopping rule in the same units as the data?",
    ),
)
def small_response(trial: Fit) -> Findings:
    """Small data is solved as well as large

    Coefficients of size 1e-6 are found to the same relative accuracy.
    """
    yield solves(trial)


def shuffled(case: Case) -> list[Case]:
    """Rising alphas with repeats, then an order that no sort, up or down, undoes by repeating."""
    orders = [-1, -1, 0, 0], [row % len(case.alphas) for row in (1, 3, 0, 2)]
    return [case.at(rows) for rows in orders]


@claim(
    "path-order",
    kinds=PATHS,
    group="edge",
    applies=lambda case: sweep(case) and case.problem.full_rank,
    variants=shuffled,
    sample=1,
    allows=lambda convention: convention.alpha_order == "any",
    mistake=OUT_OF_ORDER,
)
def path_order(*trials: Fit) -> Findings:
    """The path follows the order given

    Solution i is for alphas[i], whatever their order, and repeats are allowed.
    """
    yield from map(solves, trials)
