"""Claims about how the answer moves with the penalty.

Zeros would satisfy them all, so each also asks that the answer moves where the truth does.
"""

from dataclasses import replace

import numpy as np

from lassocheck.checks.base.tolerances import MARGIN
from lassocheck.checks.cases.case import Case
from lassocheck.checks.cases.kind_groups import FITS, LASSO_SOLVERS, SOLVERS
from lassocheck.checks.cases.trial import Fit
from lassocheck.checks.claims.claim import (
    Finding,
    Findings,
    Mistake,
    beside,
    claim,
    equals,
    fail,
    has_best_intercept,
    norm_name,
    within,
)
from lassocheck.reference.objectives import Array


def sweep(case: Case) -> bool:
    return case.family in ("sweep", "example") and len(case.alphas) > 1


def never_falls(trial: Fit, ours: Array, theirs: Array, wrong_way: str) -> Findings:
    """Both arrays are shares of the problem's scale, in the order of the case's alphas."""
    order = np.argsort(trial.case.alphas)
    falls = -np.diff(theirs[order])
    worst = int(falls.argmax())
    yield Finding(
        max(float(falls[worst]), 0.0) / trial.tolerance,
        f"{wrong_way} from the smaller penalty to the larger",
        ((trial, order[worst]), (trial, order[worst + 1])),
    )
    if np.ptp(ours) > MARGIN and np.ptp(theirs) <= trial.tolerance:
        shown = ((trial, order[0]), (trial, order[-1]))
        yield Finding(np.inf, "the answer does not respond to the penalty", shown)


@claim("monotone-rss", kinds=SOLVERS, source="PSL", applies=sweep)
def monotone_rss(trial: Fit) -> Findings:
    """More penalty, more training error

    Training RSS never falls as the penalty grows.
    """
    problem = trial.problem
    ours = np.linalg.norm(problem.y - trial.case.true_fits, axis=1) / problem.scale
    yield from never_falls(trial, ours, np.sqrt(trial.rss) / problem.scale, "the RSS falls")


@claim("monotone-norm", kinds=FITS, source="PSL", applies=sweep)
def monotone_norm(trial: Fit) -> Findings:
    """More penalty, smaller coefficients

    The lasso's ‖β‖₁ never rises as the penalty grows.

    Ridge's ‖β‖₂ never rises as the penalty grows.
    """
    ours, theirs = (
        -trial.case.penalty.size(betas) * trial.problem.weights.min()
        for betas in (trial.case.truth, trial.betas)
    )
    yield from never_falls(trial, ours, theirs, f"{norm_name(trial)} rises")


@claim("constrained-form", kinds=SOLVERS, source="both", applies=sweep)
def constrained_form(trial: Fit) -> Findings:
    """The answer is the best fit within its own budget

    The penalised solution also minimises RSS inside the L1 (lasso) or L2 (ridge) ball of its
    own norm.
    """
    problem, betas = trial.problem, trial.betas
    pulls, slopes = problem.pulls(betas), problem.marginal - betas @ problem.gram
    # That holds exactly when some multiplier makes β stationary, and β itself says which.
    penalty = trial.case.penalty
    best = penalty.step(pulls, problem.squares, penalty.multiplier(slopes, betas)[:, None])
    best *= betas.any(axis=1, keepdims=True)  # a budget of 0 leaves no choice
    yield equals(trial, best, "at the same norm the RSS could be lower, with it nearer")
    binding = (np.abs(slopes) / problem.squares * problem.weights).max(axis=1) > trial.tolerance
    if trial.case.truth.any() and not (binding & betas.any(axis=1)).any():
        yield fail(trial, -1, "the answers are all 0 or least squares, so no budget binds")


@claim(
    "large-penalty",
    kinds=SOLVERS,
    source="W5",
    applies=lambda case: case.family == "large-penalty",
    mistake=Mistake(
        "large-penalty",
        "Fails when the penalty is large",
        "What do your stopping test and any shortcuts do when every coefficient is 0?",
        covers=("zero-response",),
    ),
)
def large_penalty(trial: Fit) -> Findings:
    """A large penalty gives zero

    The lasso's β is exactly 0 when ‖Xᵀy‖∞ < α/2, and not at smaller penalties.

    Ridge's β tends to 0.
    """
    yield has_best_intercept(trial)
    case = trial.case
    ours, theirs = (np.abs(b * case.problem.weights).max(axis=1) for b in (case.truth, trial.betas))
    vanishes = ours < trial.tolerance
    for i in np.flatnonzero((ours > MARGIN) & (theirs < MARGIN / 2)).tolist():
        yield fail(
            trial, i, "the answer is 0 or next to it, though the penalty is too small for that"
        )
    above = case.slack.min(axis=1, keepdims=True) > MARGIN
    for i, j in np.argwhere(above & (trial.betas != 0)):
        yield fail(trial, i, f"{trial.value(i, j)}; at this penalty it should be exactly 0")
    yield within(
        trial,
        trial.errors * vanishes[:, None],
        trial.tolerance,
        lambda i, j: f"{trial.value(i, j)}; at this penalty it should be almost 0",
    )


def has_strong_column(case: Case) -> bool:
    chosen = case.family in ("independent", "example") and case.problem.full_rank
    return chosen and bool(np.abs(case.truth[0] * case.problem.weights).max() > 10 * MARGIN)


def rescaled(case: Case) -> list[Case]:
    """The case, the case scaled down and, where allowed, with its strongest column shortened."""
    variants = [case, case.scaled(1 / 4)]
    if case.design.columns == "any":
        X = case.X.copy()
        X[:, np.abs(case.truth[0] * case.problem.weights).argmax()] /= 4
        variants.append(replace(case, X=X, family="unsolved"))
    return variants


@claim(
    "scale",
    kinds=LASSO_SOLVERS,
    source="W5",
    applies=has_strong_column,
    variants=rescaled,
    sample=1,
)
def scale(trial: Fit, smaller: Fit, shortened: Fit | None = None) -> Findings:
    """The answer scales with the data

    Scaling y and the penalty by c scales β by c. Under a penalty, rescaling an active column
    changes the fit, unless the solver standardises the columns.
    """
    if not trial.betas.any():
        yield fail(trial, 0, "every coefficient is 0, which scales with anything")
    factor = smaller.case.magnitude / trial.case.magnitude
    drift = smaller.fit_distance(trial.fits * factor)
    say = "dividing y and the penalty by 4 does not divide the answer by 4"
    yield beside(within(smaller, drift, trial.tolerance, lambda i: say), trial)
    if shortened is None:
        return
    change = shortened.fit_distance(trial.fits)
    if trial.case.design.standardise:
        say = "rescaling a column changes the fit, though the columns are standardised"
        yield beside(within(shortened, change, trial.tolerance, lambda i: say), trial)
    elif change[0] <= trial.tolerance:
        yield beside(
            fail(shortened, 0, "rescaling an active column leaves the fit as it was"), trial
        )
