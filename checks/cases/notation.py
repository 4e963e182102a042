"""Our formulas as they stand in a course's convention.

Claims are written for the one internal problem, ‖y − Xβ‖² + α·penalty(β) with no intercept.
`restate` rewrites their symbols, just as a contract converts the numbers.
"""

import re

from lassocheck.checks.base.schema import Objective
from lassocheck.checks.cases.contract import Contract
from lassocheck.checks.cases.kind_groups import SOLVERS

SQUARED_ERRORS: dict[Objective, str] = {
    "rss": "‖y − Xβ‖²",
    "rss/2": "‖y − Xβ‖²/2",
    "rss/n": "‖y − Xβ‖²/n",
    "rss/2n": "‖y − Xβ‖²/(2n)",
}
PENALTIES: dict[Objective, dict[str, str]] = {
    "rss": {"α": "alpha", "α/2": "alpha/2"},
    "rss/2": {"α": "2·alpha", "α/2": "alpha"},
    "rss/n": {"α": "n·alpha", "α/2": "n·alpha/2"},
    "rss/2n": {"α": "2·n·alpha", "α/2": "n·alpha"},
}


def restate(text: str, contract: Contract) -> str:
    symbols = PENALTIES[contract.objective] | contract.kind.symbols(contract)
    longest_first = sorted(symbols, key=len, reverse=True)
    return re.sub("|".join(map(re.escape, longest_first)), lambda found: symbols[found[0]], text)


def objective(contract: Contract) -> str:
    error, penalty = SQUARED_ERRORS[contract.objective], contract.kind.penalty.formula
    return restate(f"{error} + alpha·{penalty}", contract)


def legend(contract: Contract) -> str:
    """What the symbols that `restate` brings in stand for."""
    convention = contract.assignment.convention
    if contract.kind not in SOLVERS or convention.intercept == "none":
        return ""
    given = "X[:, 1:]" if convention.intercept == "column" else "X"
    centred = (
        f"β₀ is the intercept, and β holds the other coefficients. x̄ holds the means of the "
        f"columns of {given}, and Z, with columns zⱼ, is {given} − x̄"
    )
    scaled = " with column j divided by its standard deviation sⱼ. γⱼ = sⱼ·βⱼ"
    return f"{centred}{scaled * convention.standardise}."
