"""How a compared function's answers differ from the instructor's, where one pattern fits all."""

from itertools import permutations

import numpy as np

from lassocheck.checks.cases.given import GivenCase
from lassocheck.checks.cases.trial import Numbers
from lassocheck.checks.claims.comparison import allowed_in
from lassocheck.checks.diagnosis.cause import Cause
from lassocheck.checks.judging.run import Run
from lassocheck.reference.objectives import Array

Pairs = list[tuple[Numbers, list[Array], list[Array]]]  # each with its answer, and the right one


def explain(run: Run) -> Cause | None:
    pairs: Pairs = [
        (trial, trial.answers[0], case.expectation.arrays)
        for trial in run.core_trials
        if isinstance(trial, Numbers) and not trial.trouble
        if isinstance(case := trial.case, GivenCase) and case.expectation and not case.chance
    ]
    if len(pairs) < len(run.core_trials) or len(pairs) < 3:
        return None
    return _constant(pairs) or _opposite(pairs) or _reordered(pairs) or _multiple(pairs)


def _same(trial: Numbers, theirs: Array, ours: Array) -> bool:
    return theirs.shape == ours.shape and np.allclose(theirs, ours, 0, allowed_in(trial, ours))


def _constant(pairs: Pairs) -> Cause | None:
    if len({value for _, answer, _ in pairs for item in answer for value in item.flat}) != 1:
        return None
    message = "On every case, all that it returns is one number."
    hint = "Does what you work out reach what you return?"
    return Cause("constant", "Always returns the same value", message, hint, "nothing")


def _opposite(pairs: Pairs) -> Cause | None:
    if not all(
        len(a) == 1 and a[0].size == 1 and {*a[0].flat, *b[0].flat} == {0, 1} for _, a, b in pairs
    ):
        return None
    message = "It is true whenever it should be false, and false whenever it should be true."
    return Cause("opposite", "Gives the opposite answer", message, "What does true mean?", "slip")


def _reordered(pairs: Pairs) -> Cause | None:
    count = len(pairs[0][2])
    if count > 4 or any(len(right) != count for _, _, right in pairs):
        return None
    for order in permutations(range(count)):
        if all(_same(t, a[i], b[k]) for t, a, b in pairs for k, i in enumerate(order)):
            message = "The items are right, but in another order."
            hint = "In which order does the handout list them?"
            return Cause("order", "Returns its items in another order", message, hint, "slip")
    return None


def _multiple(pairs: Pairs) -> Cause | None:
    """One item is off by a factor, and the others are right."""
    wrong = {i for t, a, b in pairs for i in range(len(b)) if not _same(t, a[i], b[i])}
    if len(wrong) != 1 or len({len(right) for _, _, right in pairs}) > 1:
        return None
    [i] = wrong
    subject = f"Item {i} of the answer" if len(pairs[0][2]) > 1 else "The answer"
    first, answer, right = max(pairs, key=lambda pair: np.abs(pair[2][i]).max(initial=0))
    with np.errstate(all="ignore"):
        ratio = np.vdot(answer[i], right[i]) / np.vdot(right[i], right[i])
    for label, power in (("", 0), ("·n", 1), ("/n", -1)):
        constant = float(f"{ratio / len(first.case.y) ** power:.4g}")
        if constant and all(
            _same(t, a[i] / constant / len(t.case.y) ** power, b[i]) for t, a, b in pairs
        ):
            factor = f"{constant:g}{label}".removeprefix("1·")
            message = f"{subject} is always {factor} times the right one."
            hint = "Which constants does the definition have? Is it a sum, or a mean?"
            return Cause(
                "output-scale", "The answer is off by a constant factor", message, hint, "slip"
            )
    return None
