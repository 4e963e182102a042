"""Claims that say what the answer is."""

import numpy as np

from lassocheck.checks.base.tolerances import MARGIN
from lassocheck.checks.cases.case import Case
from lassocheck.checks.cases.kind_groups import (
    FITS,
    LASSO_SOLVERS,
    RIDGE_SOLVERS,
    SOLVERS,
    THRESHOLDS,
    UPDATES,
)
from lassocheck.checks.cases.trial import Fit
from lassocheck.checks.claims.claim import (
    Findings,
    Mistake,
    claim,
    equals,
    fail,
    has_best_intercept,
    is_true,
    ordinary,
    within,
)
from lassocheck.reference.objectives import shrink


def orthogonal(case: Case) -> bool:
    return ordinary(case) and case.problem.orthogonal


@claim("one-dimensional", kinds=THRESHOLDS, source="PSL")
def one_dimensional(trial: Fit) -> Findings:
    """Soft-thresholding solves the one-dimensional problem

    (x − a)² + α·|x| is least at x = S(a, α/2).
    """
    yield equals(trial, trial.case.truth, "the minimiser is")


@claim(
    "boundary",
    kinds=THRESHOLDS,
    source="PSL",
    applies=lambda case: case.family == "boundary",
    mistake=Mistake(
        "boundary",
        "Fails exactly at a = 0 or |a| = t",
        "Do your branches cover equality, and is anything divided by a?",
    ),
)
def boundary(trial: Fit) -> Findings:
    """Thresholding holds at its corners

    The minimiser is 0 at a = 0, and exactly on the threshold.
    """
    yield is_true(trial)


@claim("coordinate-step", kinds=UPDATES, source="PSL")
def coordinate_step(trial: Fit) -> Findings:
    """One update minimises over one coefficient

    An update gives the best βⱼ with the rest fixed, so the solution is a fixed point of each.
    """
    yield equals(trial, trial.case.truth, "with the others fixed, the best value is")


@claim("optimal", kinds=SOLVERS, source="both")
def optimal(trial: Fit) -> Findings:
    """The answer minimises the objective

    The optimality conditions hold, and the objective equals cvxpy's minimum.
    """
    case, problem = trial.case, trial.problem
    yield equals(trial, trial.best_steps, "given the others, its best value is")
    reached = trial.rss + problem.alphas * case.penalty.value(trial.betas)
    least = np.square(problem.y - case.true_fits).sum(axis=1)
    least += problem.alphas * case.penalty.value(case.truth)
    yield within(
        trial,
        (reached - least) / problem.scale**2,
        trial.tolerance,
        lambda i: f"the objective is {reached[i] / least[i] - 1:.2%} above its minimum",
    )


@claim("orthogonal-soft-threshold", kinds=LASSO_SOLVERS, source="PSL", applies=orthogonal)
def orthogonal_soft_threshold(trial: Fit) -> Findings:
    """Soft-thresholding under orthonormal X

    If XᵀX is diagonal, βⱼ = S(xⱼᵀy, α/2) / ‖xⱼ‖², on and either side of the threshold.
    """
    problem = trial.problem
    expected = shrink(problem.marginal, problem.alphas[:, None] / 2) / problem.squares
    yield equals(trial, expected, "soft-thresholding gives")


@claim("ridge-closed-form", kinds=RIDGE_SOLVERS, source="W5")
def ridge_closed_form(trial: Fit) -> Findings:
    """Ridge equals its closed form

    β = (XᵀX + α·I)⁻¹Xᵀy, also for p > n.
    """
    yield equals(trial, trial.case.truth, "the closed form gives")


@claim("ridge-linear-shrinkage", kinds=RIDGE_SOLVERS, source="PSL", applies=orthogonal)
def ridge_linear_shrinkage(trial: Fit) -> Findings:
    """Ridge shrinks in proportion under orthonormal X

    If XᵀX is diagonal, βⱼ = xⱼᵀy / (‖xⱼ‖² + α).
    """
    problem = trial.problem
    least_squares = problem.marginal / problem.squares
    expected = least_squares / (1 + problem.alphas[:, None] / problem.squares)
    yield equals(trial, expected, "shrinking least squares gives")


@claim(
    "exact-zeros",
    kinds=FITS,
    source="both",
    mistake=Mistake(
        "inexact-zeros",
        "Zeros are not exact",
        "Does every step end by thresholding, or is something added or averaged in afterwards?",
        covers=("large-penalty",),
    ),
)
def exact_zeros(trial: Fit) -> Findings:
    """Lasso gives exact zeros, and ridge does not

    Lasso sets a penalised coefficient exactly to 0 when |xⱼᵀrⱼ| < α/2, by a margin.

    Ridge leaves every coefficient non-zero on generic data.
    """
    case, zero = trial.case, trial.betas == 0
    for i, j in np.argwhere(~zero & (case.slack > MARGIN)):
        yield fail(trial, i, f"{trial.value(i, j)}; it should be exactly 0")
    needed = np.abs(case.truth) * case.problem.weights > MARGIN
    if case.problem.full_rank:
        for i, j in np.argwhere(zero & needed):
            yield fail(
                trial, i, f"{trial.value(i, j)}; it should be {trial.shown(case.truth[i, j], j)}"
            )


@claim(
    "no-penalty",
    kinds=FITS,
    source="W5",
    applies=lambda case: case.family == "no-penalty",
    variants=lambda case: [case, case.at([-1]).at_unit_scale()] if case.kind in SOLVERS else [case],
    mistake=Mistake(
        "no-penalty",
        "Fails when the penalty is 0",
        "What in your code needs the penalty to be positive?",
        covers=("boundary",),
    ),
)
def no_penalty(trial: Fit, small: Fit | None = None) -> Findings:
    """No penalty gives least squares

    With full column rank, a penalty of 0 gives least squares.
    """
    free = trial.problem.alphas[:, None] == 0  # a path gets there from a positive penalty
    yield equals(
        trial, np.where(free, trial.best_steps, trial.betas), "with no penalty it should be"
    )
    yield has_best_intercept(trial)
    if small:  # only here can a stand-in for 0, such as 1, be seen
        yield equals(small, small.best_steps, "given the others, its best value is", MARGIN)


@claim(
    "intercept",
    kinds=SOLVERS,
    source="W5",
    allows=lambda convention: convention.intercept != "none",
    mistake=Mistake(
        "intercept",
        "The intercept is wrong",
        "With the best intercept, what do the residuals on the original data add up to?",
        covers=("no-penalty", "large-penalty"),
    ),
)
def intercept(trial: Fit) -> Findings:
    """The intercept is free

    With no penalty on it, β₀ = ȳ − x̄ᵀβ, so the residuals sum to 0.
    """
    yield has_best_intercept(trial)
    if not trial.betas.any():
        yield fail(trial, 0, "every slope is 0, so the intercept shows nothing")
