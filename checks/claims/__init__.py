"""Every claim that is checked on a solver. A claim knows nothing of pytest, notebooks or points."""

from lassocheck.checks.base.schema import Role
from lassocheck.checks.claims import behaviour, edges, optimality, penalty, uniqueness
from lassocheck.checks.claims.claim import CLAIMS, Claim, Finding

__all__ = ["CLAIMS", "CORE", "Claim", "Finding", "behaviour", "edges", "penalty", "uniqueness"]

# The claim that decides whether a function solves its problem at all.
CORE: dict[Role, Claim] = {
    "threshold": optimality.one_dimensional,
    "update": optimality.coordinate_step,
    "lasso": optimality.optimal,
    "path": optimality.optimal,
    "ridge": optimality.ridge_closed_form,
}
