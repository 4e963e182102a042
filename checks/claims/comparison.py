"""The claim about a function that is compared with the instructor's own."""

from dataclasses import replace
from functools import partial

import numpy as np

from lassocheck.checks.base.tolerances import ITERATED, LEAST_SIZE, STOPPED_EARLY
from lassocheck.checks.cases.case import Case
from lassocheck.checks.cases.contract import Contract
from lassocheck.checks.cases.given import (
    CENSUS,
    FEW_ROWS,
    UNEVEN,
    Chance,
    GivenCase,
    expectations,
    views,
)
from lassocheck.checks.cases.kind_groups import COMPARED
from lassocheck.checks.cases.trial import Numbers
from lassocheck.checks.claims.claim import Finding, Findings, claim, fail, within
from lassocheck.checks.claims.frequencies import unlike
from lassocheck.checks.loading.program import Definition
from lassocheck.reference.objectives import Array

OUT_OF_BOUNDS = {
    "numbers": "the answer is further from a right one than chance explains",
    "sorted": "the answer does not hold the numbers that every right one holds",
    "rows": "rows that belong together are parted",
}
BIASED = "its answers do not fall as a right function's do"
BEYOND_CHANCE = 3  # cases that a random function must fail outright, or else a person decides
REACH = 1.5  # the gap between two sets of draws that fails, as a share of their ranges together


def allowance(item: Array, tolerance: float, least: float = 0.0) -> float:
    return tolerance * max(float(np.abs(item).max(initial=least)), min(LEAST_SIZE * tolerance, 1))


def allowed_in(trial: Numbers, item: Array) -> float:
    """Stopping rules are absolute, so where the solution iterates a small answer counts as 1."""
    iterated = any(each.iterated for each in expectations([trial.case]))
    return allowance(item, trial.tolerance, iterated and trial.tolerance >= ITERATED)


def draws_at_random(definition: Definition) -> bool:
    return any("random" in name for name in definition.imports)


def optimises(definition: Definition) -> bool:
    return any("optimize" in name for name in definition.imports)


@claim("same-answer", kinds=COMPARED)
def same_answer(trial: Numbers) -> Findings:
    """It gives the right answer

    The answer is that of the instructor's function. If that is random, it has what all the
    instructor's answers have in common.
    """
    assert isinstance(trial.case, GivenCase)
    assert trial.case.expectation
    if trial.case.chance:
        yield from _by_chance(trial, trial.case.chance)
        return
    [answer], expected = trial.answers, trial.case.expectation.arrays
    for number, (theirs, ours) in enumerate(zip(answer, expected, strict=True)):
        name = f"answer[{number}]" if len(expected) > 1 else "answer"
        if ours.size:
            errors, say = np.abs(theirs - ours)[None], partial(_differs, name, theirs, ours)
            yield within(trial, errors, allowed_in(trial, ours), say)


def _differs(name: str, theirs: Array, ours: Array, call: int, *index: int) -> str:
    place = f"{name}{list(index) or ''}" if index or "[" in name else "the answer"
    return f"{place} is {theirs[index] + 0.0:.7g}; it should be {ours[index] + 0.0:.7g}"


def _by_chance(trial: Numbers, chance: Chance) -> Findings:
    seen = list(map(views, trial.answers))
    for name, (low, high) in chance.bounds.items():
        theirs, spread = np.array([each[name] for each in seen]), np.subtract(high, low).max()
        allowed = allowed_in(trial, np.array(high))
        least, most = theirs, theirs
        if spread > allowed:  # a right function may draw more widely, so all must be far
            least, most = theirs.min(axis=0, keepdims=True), theirs.max(axis=0, keepdims=True)
        gaps = np.maximum(low - most, least - high) - REACH * (spread + (most - least).max())
        finding = within(trial, np.maximum(gaps, 0), allowed, lambda *_: "")
        yield finding._replace(message=OUT_OF_BOUNDS[name])
    draws = np.array([each["numbers"] for each in seen])
    if chance.varies and (draws == draws[0]).all():
        message = "every call gives the same answer, though it should be drawn at random"
        yield Finding(np.inf, message, ((trial, 0), (trial, 1)))
    if chance.repeats and not np.allclose(draws[0], draws[-1]):
        yield fail(trial, chance.calls - 1, "the same seed gives another answer on a later call")
    if chance.values and (given := np.unique(draws).tolist()) != chance.values:
        listed = [", ".join(f"{v:g}" for v in values[:10]) for values in (given, chance.values)]
        message = f"{chance.calls} calls give {listed[0]}; they should give each of {listed[1]}"
        yield fail(trial, chance.calls - 1, message)
    if chance.census:
        allowed = allowed_in(trial, np.array(chance.bounds["numbers"]))
        if event := unlike(trial.answers, chance.census, allowed):
            yield fail(trial, chance.calls - 1, f"{BIASED}: {event}")


def doubt_about(
    failures: list[Finding], cases: list[Case], contract: Contract, *, draws: bool, iterates: bool
) -> str:
    """Why a function that fails may be right, given what its source does."""
    given = expectations(cases)
    random = any(each.chance for each in given)
    if draws and not random:
        return "draws random numbers and the solution does not, so both may be right."
    trials = [trial for each in failures if isinstance(trial := each.trial, Numbers)]
    if {trial.case.family for trial in trials} - {CENSUS} == {UNEVEN}:
        return f"fails only where the rows do not divide evenly: {failures[-1].message}."
    if random and {len(trial.case.y) for trial in trials} == {FEW_ROWS}:
        return f"fails only on {FEW_ROWS} rows, which it need not allow: {failures[-1].message}."
    if random:  # those rows add nothing to the evidence against it
        failures = [each for each in failures if len(each.trial.case.y) != FEW_ROWS]
        trials = [trial for trial in trials if len(trial.case.y) != FEW_ROWS]
    if not trials or any(trial.trouble for trial in trials):
        return ""
    outright = (f.trial.case.family != UNEVEN and BIASED not in f.message for f in failures)
    if random and sum(outright) < BEYOND_CHANCE:
        return f"may be biased, or draw in another fair way: {failures[-1].message}."
    iterates |= any(each.iterated for each in given)
    loosely = (same_answer.judge([replace(trial, tolerance=STOPPED_EARLY)]) for trial in trials)
    if iterates and not (contract.function.tolerance or any(each.failed for each in loosely)):
        return f"is within {STOPPED_EARLY:.0%} of the solution, and may only stop its loop sooner."
    return ""
