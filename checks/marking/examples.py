"""Find a small case that shows a failure, and write it as code. This never changes a score."""

import numpy as np

from lassocheck.checks.base.schema import Argument
from lassocheck.checks.cases.case import Case
from lassocheck.checks.cases.contract import Contract, variable
from lassocheck.checks.cases.kind_groups import SOLVERS
from lassocheck.checks.cases.trial import Trial
from lassocheck.checks.claims import Claim, Finding
from lassocheck.checks.judging.plan import flatten
from lassocheck.checks.judging.run import Run
from lassocheck.checks.report.data import Example
from lassocheck.reference.objectives import Array

MOST_WRITTEN = 3000  # entries of X. A live search may fail only on more, and its seed repeats it
SEARCH_SECONDS = 1.0  # of the student's code, for all of one function's examples
AT_A_TIME = 4


def smallest_failure(run: Run, claim: Claim) -> Finding:
    """The first failure among the examples on file."""
    best = min(run.outcomes[claim].failures, key=_complexity)
    items = run.plan.illustrations[claim]
    for first in range(0, len(items), AT_A_TIME):
        batch = items[first : first + AT_A_TIME]
        if _can_afford(run):
            run.ask(flatten(batch))
        if alike := [f for f in run.judge(claim, batch).failures if _alike(f, best)]:
            best = min([best, *alike], key=_complexity)
            break
    return best


def _can_afford(run: Run) -> bool:
    """After a timeout, every further try could cost another."""
    return not run.fatal and run.seconds_since_judged < SEARCH_SECONDS


def _complexity(finding: Finding) -> tuple[int, bool, float]:
    return finding.trial.case.complexity


def _alike(one: Finding, other: Finding) -> bool:
    """A crash on a 1×1 problem is no example of a wrong number on a larger one."""

    def symptom(finding: Finding) -> str:
        return finding.trial.trouble.partition(":")[0].partition("(")[0]

    return symptom(one) == symptom(other)


def example(contract: Contract, finding: Finding) -> Example | None:
    if finding.trial.case.X.size > MOST_WRITTEN:
        return None
    lines, assigned = ["import numpy as np", *["answers = []"] * finding.kept], set[str]()
    if contract.assignment.adapter:  # the call is to what that defines
        lines.append(contract.assignment.adapter.strip())
    got, expected = [], []
    calls = {(trial, row % contract.kind.calls(trial.case)): None for trial, row in finding.shown}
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


def _call(contract: Contract, case: Case, number: int) -> tuple[list[str], str]:
    function, call, assignments = contract.function, contract.call(case, number), []

    def spell(word: Argument, value: object) -> str:
        if not isinstance(value, np.ndarray):
            return repr(value)
        order = ', order="F"' if case.form == "fortran" and value.ndim > 1 else ""
        assignments.append(f"{variable(word)} = np.array({(value + 0).tolist()}{order})")
        return variable(word)

    arguments = list(map(spell, function.arguments, call.args))
    arguments += [f"{key}={spell(w, call.kwargs[key])}" for key, w in function.keywords.items()]
    return assignments, f"{function.name}({', '.join(arguments)})"


def _returned(trial: Trial, row: int) -> str:
    if trial.reply.fault or row >= len(trial.reply.values):
        return trial.trouble
    return ", ".join("…" if item is None else _numbers(item) for item in trial.reply.values[row])


def _expected(contract: Contract, case: Case, row: int) -> str:
    text = ", ".join(map(_numbers, contract.kind.expected(contract, case, row)))
    unique = case.has_one_solution or contract.kind not in SOLVERS
    return text if unique else f"{text} (or the same fit)"


def _numbers(array: Array) -> str:
    if array.ndim == 0:
        return f"{array + 0.0:.7g}"
    if array.size > 200:
        return f"an array of shape {array.shape}"
    return f"[{', '.join(map(_numbers, array))}]"
