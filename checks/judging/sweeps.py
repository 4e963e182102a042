"""How many sweeps of coordinate descent a case needs."""

import math

import numpy as np

from lassocheck.checks.base.tolerances import SCREEN_ERROR, SCREEN_SWEEPS, STRUCTURE
from lassocheck.checks.cases.case import Case
from lassocheck.checks.cases.given import GivenCase
from lassocheck.reference.objectives import sweep_rate

# As a share of the coefficients. At unit scale the claims ask for more, so it is SCREEN_ERROR.
ERROR = 1e-4
SETTLING = 3  # sweeps in which the signs are found


def enough_sweeps(case: Case) -> int:
    """0 for a case that is meant to take as many as the solver allows."""
    if isinstance(case, GivenCase) or (case.family == "built" and case.form != "traced"):
        return 0
    X = case.design.with_constant(case.X) if case.has_intercept else case.X
    X = X[:, X.any(axis=0)]
    # Once the signs are known, a sweep is a Gauss-Seidel step.
    rate = np.clip(sweep_rate(X.T @ X), STRUCTURE, 1 - STRUCTURE)
    needed = math.log(SCREEN_ERROR if case.magnitude <= 1 else ERROR) / math.log(rate)
    return min(SETTLING + math.ceil(needed), SCREEN_SWEEPS)
