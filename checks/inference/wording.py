"""Say what was inferred, and how it differs from what was stated."""

import textwrap
from collections.abc import Mapping
from typing import Any

from lassocheck.checks.cases.notation import SQUARED_ERRORS
from lassocheck.checks.inference.inferring import Inferred
from lassocheck.checks.inference.problems import UNRETURNED, Goal
from lassocheck.checks.kinds import KINDS
from lassocheck.checks.report.text import WIDTH

ROLES = {"lasso": "the lasso", "path": "a lasso path", "ridge": "ridge regression"}
INTERCEPTS = {
    "none": "no intercept",
    "first": "an intercept before the coefficients",
    "last": "an intercept after the coefficients",
    "separate": "a separate intercept",
    UNRETURNED: "an intercept that it does not return",
    "column": "a constant column 0 as the intercept",
}
COLUMNS = {
    "any": "",
    "unit": ", only if the columns have length 1",
    "standardised": ", only if the columns have mean 0 and variance 1",
}


def problem(goal: Goal) -> str:
    """In words, and as a formula."""
    rules = goal.convention
    error = SQUARED_ERRORS[rules.objective]
    error = error if rules.intercept == "none" else error.replace("y −", "y − β₀ −")
    penalty = KINDS[goal.role].penalty.formula.replace("β", "sd(X)·β" if rules.standardise else "β")
    return (
        f"{ROLES[goal.role]} with {INTERCEPTS[goal.intercept]}"
        f"{', standardising X itself' * rules.standardise}{COLUMNS[rules.columns]}: "
        f"{error} + alpha·{penalty}"
    )


def finding(found: Inferred) -> str:
    if found.exact:
        return f"{found.way.name} solves {problem(found.goal)}"
    return f"{found.way.name} fits no convention. The nearest is {problem(found.goal)}"


def heading(found: Inferred) -> str:
    if found.plain:
        return f"{finding(found)}\nCalled as {found.name}(X, y, {found.way.penalty})"
    return f"{finding(found)}\nCalled as:\n{textwrap.indent(found.adapter, '    ')}"


def objection(found: Inferred, given: Mapping[str, Any], *, flags: bool) -> str:
    """Why `convention` fails, or nothing. It ends in pytest's flags, or else in keywords."""
    changes = found.goal.differences(found.stated)
    if not (changes or found.way.tuned):
        return ""
    lines = [f"Expected: {problem(found.stated)}."] * bool(changes) + [f"{finding(found)}."]
    if "role" in changes:  # on which an estimator's default objective depends
        changes["objective"] = found.goal.convention.objective
    if changes.get("standardise"):  # which is refused before an estimator shows its intercept
        changes["intercept"] = found.goal.intercept
    if tuned := found.way.tuned:
        lines.append(f"That is with its own settings overridden: {', '.join(tuned)}.")
        changes["keywords"] = {**given.get("keywords", {}), **tuned}
    options = ", ".join(f"{key}={value!r}" for key, value in changes.items())
    if flags:
        if keywords := changes.pop("keywords", None):
            words = [*given.get("arguments", ()), *(f"{k}={v}" for k, v in keywords.items())]
            changes["arguments"] = ",".join(map(str, words))
        forms = {True: "--lasso-{}", False: "(leave out --lasso-{})"}
        options = " ".join(forms.get(v, "--lasso-{} {}").format(k, v) for k, v in changes.items())
    lines.append("The other tests judge it that way. If that is what you intend, add:")
    return "\n".join([*(textwrap.fill(line, WIDTH) for line in lines), "", f"    {options}"])
