"""Claims about what is unique. Where β is not, any minimiser passes."""

import numpy as np

from lassocheck.checks.cases.case import Case
from lassocheck.checks.cases.kind_groups import LASSO_SOLVERS
from lassocheck.checks.cases.trial import Fit
from lassocheck.checks.claims.claim import Findings, claim, is_true, norm_name, ordinary, within


def deficient(case: Case) -> bool:
    return ordinary(case) and not case.problem.full_rank


@claim(
    "unique-full-rank",
    kinds=LASSO_SOLVERS,
    source="PSL",
    applies=lambda case: case.family in ("independent", "example") and case.problem.full_rank,
    variants=lambda case: [case, case.reordered],
    sample=1,
)
def unique_full_rank(*trials: Fit) -> Findings:
    """With full column rank there is one answer

    With full column rank β is unique: it equals the truth, whatever the order of rows or columns.
    """
    yield from map(is_true, trials)


@claim("unique-fit", kinds=LASSO_SOLVERS, source="PSL", applies=deficient)
def unique_fit(trial: Fit) -> Findings:
    """The fitted values are unique

    With p > n or dependent columns β may differ, but the fitted values do not.
    """
    distance = trial.fit_distance(trial.case.true_fits)
    size = "‖y − ȳ‖" if trial.case.has_intercept else "‖y‖"
    yield within(
        trial,
        distance,
        trial.tolerance,
        lambda i: f"the fitted values are off by {distance[i]:.2%} of {size}",
    )


@claim("unique-l1-norm", kinds=LASSO_SOLVERS, source="PSL", applies=deficient)
def unique_l1_norm(trial: Fit) -> Findings:
    """The L1 norm is unique

    With p > n or dependent columns, and a positive penalty, every minimiser has the same ‖β‖₁.
    """
    ours, theirs = np.abs(trial.case.truth).sum(axis=1), np.abs(trial.betas).sum(axis=1)
    yield within(
        trial,
        np.abs(theirs - ours) * trial.problem.weights.min(),
        trial.tolerance,
        lambda i: f"{norm_name(trial)} is {theirs[i]:.7g}; every minimiser has {ours[i]:.7g}",
    )
