"""Find a small case that shows a failure, and write it as code. This never changes a score."""

import numpy as np

from lassocheck.checks.base.kit import HAS_SOLVERS
from lassocheck.checks.cases.case import STEPS, Case
from lassocheck.checks.cases.contract import Contract, variable
from lassocheck.checks.cases.trial import Trial
from lassocheck.checks.claims import Claim, Finding
from lassocheck.checks.judging.plan import flatten
from lassocheck.checks.judging.run import Run
from lassocheck.checks.report.data import Example
from lassocheck.reference.objectives import Array

BY_HAND = 9  # entries of X that a student will work through; Hypothesis shrinks anything bigger
SHRINK_CALLS = 40
SEARCH_SECONDS = 1.0  # of the student's code, for all of one function's examples
AT_A_TIME = 4


def smallest_failure(run: Run, claim: Claim, *, shrink: bool) -> Finding:
    """The first failure among the examples on file. With `shrink`, Hypothesis tries for less."""
    best = min(run.outcomes[claim].failures, key=_complexity)
    items = run.plan.illustrations[claim]
    for first in range(0, len(items), AT_A_TIME):
        batch = items[first : first + AT_A_TIME]
        if _can_afford(run):
            run.ask(flatten(batch))
        if alike := [f for f in run.judge(claim, batch).failures if _alike(f, best)]:
            best = min([best, *alike], key=_complexity)
            break
    if shrink and HAS_SOLVERS and _can_afford(run) and _complexity(best)[0] > BY_HAND:
        return shrunk(run, claim, best)
    return best


def _can_afford(run: Run) -> bool:
    """After a timeout, every further try could cost another."""
    return not run.fatal and run.seconds_since_judged < SEARCH_SECONDS


def shrunk(run: Run, claim: Claim, best: Finding) -> Finding:
    from lassocheck.checks.cases.drawing.exploring import Found, Stop, explore
    from lassocheck.checks.cases.drawing.strategies import tiny_cases

    failures, budget = [best], iter(range(SHRINK_CALLS))

    def visit(case: Case | None) -> None:
        if case is None or not claim.applies(case):
            return
        item = claim.variants(case.scaled(run.plan.scale))
        if next(budget, None) is None or not _can_afford(run) or run.ask(list(item)):
            raise Stop
        for finding in run.judge(claim, [item]).failures:
            if _alike(finding, best):
                failures.append(finding)
                raise Found

    design = run.plan.cases[0].design
    explore(tiny_cases(run.plan.contract.role, design), visit, 2 * SHRINK_CALLS, seed=0)
    return min(failures, key=_complexity)


def _complexity(finding: Finding) -> tuple[int, bool, float]:
    return finding.trial.case.complexity


def _alike(one: Finding, other: Finding) -> bool:
    """A crash on a 1×1 problem is no example of a wrong number on a larger one."""

    def symptom(finding: Finding) -> str:
        return finding.trial.trouble.partition(":")[0].partition("(")[0]

    return symptom(one) == symptom(other)


def example(contract: Contract, finding: Finding) -> Example:
    lines, assigned = ["import numpy as np", *["answers = []"] * finding.kept], set[str]()
    if contract.assignment.adapter:  # the call is to what that defines
        lines.append(contract.assignment.adapter.strip())
    got, expected = [], []
    calls = {(trial, 0 if contract.role == "path" else row): None for trial, row in finding.shown}
    for trial, row in calls:
        assignments, call = _call(contract, trial.case, row)
        if not assigned.issuperset(assignments):
            lines += assignments
            assigned = set(assignments)
        lines.append(f"answers.append({call})" if finding.kept else f"print({call})")
        got.append(_returned(trial, row))
        if trial.case.family != "unsolved":
            expected.append(_expected(contract, trial.case, row))
    lines += [f"print({name})  # should be as it was" for name in finding.inspect]
    if finding.kept:
        lines.append("print(*answers, sep='\\n')")
        got = [got[-1]] * len(got)
    if finding.trial.reply.fault:  # the reply does not say which call it was
        got = got[-1:]
    return Example("\n".join(lines), "\n".join(got), "\n".join(expected))


def _call(contract: Contract, case: Case, row: int) -> tuple[list[str], str]:
    values, assignments = contract.values(case, row), []

    def spell(word: object) -> str:
        value = values.get(word, word) if isinstance(word, str) else word
        if not isinstance(value, np.ndarray):
            return repr(value)
        order = ', order="F"' if case.form == "fortran" and value.ndim > 1 else ""
        assignments.append(f"{variable(str(word))} = np.array({(value + 0).tolist()}{order})")
        return variable(str(word))

    arguments = [spell(word) for word in contract.function.arguments]
    arguments += [f"{key}={spell(word)}" for key, word in contract.function.keywords.items()]
    return assignments, f"{contract.function.name}({', '.join(arguments)})"


def _returned(trial: Trial, row: int) -> str:
    if trial.reply.fault or row >= len(trial.reply.values):
        return trial.trouble
    return ", ".join("…" if item is None else _numbers(item) for item in trial.reply.values[row])


def _expected(contract: Contract, case: Case, row: int) -> str:
    rows = contract.expected(case)
    answer = rows if contract.role == "path" else rows[row]
    if contract.role in STEPS:
        return _numbers(answer[0])
    items = [answer[..., :-1], answer[..., -1]] if contract.separate_intercept else [answer]
    by_columns = contract.assignment.convention.path_shape == "columns"
    text = ", ".join(_numbers(item.T if by_columns else item) for item in items)
    return text if case.problem.full_rank or case.role == "ridge" else f"{text} (or the same fit)"


def _numbers(array: Array) -> str:
    if array.ndim == 0:
        return f"{array + 0.0:.7g}"
    if array.size > 200:
        return f"an array of shape {array.shape}"
    return f"[{', '.join(map(_numbers, array))}]"
