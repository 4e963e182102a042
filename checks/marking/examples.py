"""Find a small case that shows a failure, and write it as code. This never changes a score."""

from dataclasses import replace
from itertools import takewhile

import numpy as np

from lassocheck.checks.base import expressions
from lassocheck.checks.base.languages import KEEPS_AXES
from lassocheck.checks.base.schema import Argument
from lassocheck.checks.base.tolerances import MARGIN
from lassocheck.checks.cases.case import Case
from lassocheck.checks.cases.contract import Contract, variable
from lassocheck.checks.cases.given import GivenCase
from lassocheck.checks.cases.kind_groups import SOLVERS
from lassocheck.checks.cases.trial import Trial
from lassocheck.checks.claims import Claim, Finding
from lassocheck.checks.diagnosis.cause import Cause
from lassocheck.checks.judging.plan import flatten
from lassocheck.checks.judging.run import Run
from lassocheck.checks.loading.program import Definition, Program
from lassocheck.checks.marking.marked import Marked
from lassocheck.checks.marking.r_examples import (
    MOST_SHOWN,
    SUFFIX,
    drops_a_column,
    r_lines,
    r_numbers,
)
from lassocheck.checks.report.data import Example
from lassocheck.checks.running.protocol import Reply
from lassocheck.reference.objectives import Array

MOST_WRITTEN = 3000  # entries of X. A live search may fail only on more, and its seed repeats it
SEARCH_SECONDS = 1.0  # of the student's code, for all of one function's examples
AT_A_TIME = 4

Shown = tuple[Finding, Example | None]
Calls = list[tuple[Trial, int]]  # each a trial, and the number of one of its calls


def examples_for(marked: Marked, causes: list[Cause], program: Program) -> dict[Claim, Shown]:
    """One for each mistake. They are of the code as handed in, which the student can run."""
    run = marked.run
    claims = [cause.claim or marked.plan.core for cause in causes if cause.earns != "absent"]
    if not (run and claims):
        return {}
    own = marked.own or run
    wide = drops_a_column(program)
    failures = {c: smallest_failure(own, c, wide=wide) for c in claims if own.failures(c)}
    if own is not run:  # the same cases, as they show this function's mistake and not its helper's
        items = {
            claim: [t.case for t in item]
            for claim, found in failures.items()
            for item in own.judge(
                claim, [*own.plan.illustrations[claim], *own.plan.checks[claim]]
            ).items
            if found.trial in item
        }
        run.ask([] if run.fatal else flatten(items.values()))
        failures = {c: f for c, item in items.items() for f in run.judge(c, [item]).failures}
    return {claim: (found, _example(run, found, program)) for claim, found in failures.items()}


def smallest_failure(run: Run, claim: Claim, *, wide: bool = False) -> Finding:
    """The first failure among the examples on file. `wide` prefers those with three columns."""
    failures, items = run.outcomes[claim].failures, run.plan.illustrations[claim]
    if wide:
        failures = [each for each in failures if each.trial.case.X.shape[1] > 2] or failures
        items = [item for item in items if item[0].X.shape[1] > 2] or items
    best = min(failures, key=_complexity)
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


def _example(run: Run, finding: Finding, program: Program) -> Example | None:
    """Only if its calls, made alone in a new process, show the failure."""
    contract, case = run.plan.contract, finding.trial.case
    if case.X.size > MOST_WRITTEN or case.form == "traced":
        return None
    shown = ((t, row % contract.kind_for(t.case).calls(t.case)) for t, row in finding.shown)
    calls = list(dict.fromkeys(shown))
    if _is_random(case) and calls[-1][1] > 1:
        return None  # it takes many calls to show
    if finding.trial.reply.ends_run:  # not worth waiting for again
        return _written(contract, finding, calls, finding.trial.reply, program)
    before = takewhile(lambda trial: trial.case is not case, run.trials.values())
    alike = [(trial, 0) for trial in before if trial.case.X.shape[1] == case.X.shape[1]]
    others = alike[:1] + alike[-1:]  # which may leave state behind
    longer = ([*calls[:at], other, *calls[at:]] for other in others for at in {0, len(calls) - 1})
    for sequence in (calls, *longer):
        job = replace(
            run.plan.job(case), calls=tuple(contract.call(t.case, n) for t, n in sequence)
        )
        run.timed.runner.restart()
        [reply] = run.timed.runner.run(contract.function.name, [job], run.timed.limit)
        if _shows_it(contract, reply, *calls[-1]):
            return _written(contract, finding, sequence, reply, program)
    return None


def _shows_it(contract: Contract, reply: Reply, trial: Trial, number: int) -> bool:
    """Whether the last call's answer is what it was, or else plainly wrong."""
    if reply.fault:
        return True
    now = reply.values[-1][0]
    if now is None:
        return True
    known = trial.case.family != "unsolved" and trial.case.has_one_solution
    for right in contract.kind_for(trial.case).expected(contract, trial.case, number)[:1]:
        if not KEEPS_AXES[contract.language] and now.size == right.size:
            right = right.reshape(now.shape)
        if now.shape != right.shape or (known and not np.allclose(now, right, MARGIN, MARGIN)):
            return True
    then = None if trial.reply.fault else trial.reply.values[number][0]
    return then is not None and then.shape == now.shape and np.allclose(now, then, 1e-6, 0, True)


def _written(
    contract: Contract, finding: Finding, calls: Calls, reply: Reply, program: Program
) -> Example | None:
    if program.language == "R":
        seeded = [(contract.call(t.case, n), n * _is_random(t.case)) for t, n in calls]
        lines = r_lines(contract, program, seeded)
    else:
        lines = _python_lines(contract, finding, calls, program.definitions[contract.function.name])
    numbers = _NUMBERS[program.language]
    got = [", ".join("…" if a is None else numbers(a) for a in items) for items in reply.values]
    got = got[-1:] * len(got) if finding.kept else got
    solved = all(trial.case.family != "unsolved" for trial, _ in calls)
    expected = [_expected(contract, trial.case, number) for trial, number in calls if solved]
    said = "\n".join(got) or contract.read(finding.trial.case, reply).trouble
    return Example("\n".join(lines), said, "\n".join(expected)) if lines else None


def _python_lines(
    contract: Contract, finding: Finding, calls: Calls, definition: Definition
) -> list[str]:
    random = any("random" in name for name in definition.imports)
    lines = ["import numpy as np", *[f"import random as random{SUFFIX}"] * random]
    lines += [f"answers{SUFFIX} = []"] * finding.kept
    if any("default_rng" in name for name in definition.imports):
        lines.append("# Unless your default_rng() has a seed, run this several times.")
    if contract.assignment.adapter:  # the call is to what that defines
        lines.append(contract.assignment.adapter.strip())
    assigned: list[str] = []
    for trial, number in calls:
        assignments, (*steps, call) = _call(contract, trial.case, number)
        if assignments != assigned or trial.changed:
            lines += (assigned := assignments)
        seed = number * _is_random(trial.case)
        lines += [f"random{SUFFIX}.seed({seed}); np.random.seed({seed})"] * random
        lines += steps
        lines.append(f"answers{SUFFIX}.append({call})" if finding.kept else f"print({call})")
    lines += [f"print({name}{SUFFIX})  # should be as it was" for name in finding.inspect]
    if finding.kept:
        lines.append(f"print(*answers{SUFFIX}, sep='\\n')")
    return lines


def _call(contract: Contract, case: Case, number: int) -> tuple[list[str], list[str]]:
    """Statements that set its inputs, and those that make the call."""
    function, call, assignments = contract.function, contract.call(case, number), []

    def spell(word: Argument, value: object) -> str:
        if not isinstance(value, np.ndarray):
            return repr(value)
        order = ', order="F"' if case.form == "fortran" and value.ndim > 1 else ""
        assignments.append(f"{variable(word)}{SUFFIX} = np.array({(value + 0).tolist()}{order})")
        return variable(word) + SUFFIX

    arguments = list(map(spell, function.arguments, call.args))
    if function.call:
        values = dict(zip(map(str, function.arguments), arguments, strict=True))
        return assignments, expressions.lines(function, values, SUFFIX)
    arguments += [f"{key}={spell(w, call.kwargs[key])}" for key, w in function.keywords.items()]
    return assignments, [f"{function.name}({', '.join(arguments)})"]


def _is_random(case: Case) -> bool:
    return isinstance(case, GivenCase) and case.chance is not None


def _expected(contract: Contract, case: Case, row: int) -> str:
    text = ", ".join(map(_NUMBERS[contract.language], contract.kind.expected(contract, case, row)))
    if _is_random(case):
        return f"{text} (or another draw)"
    unique = case.has_one_solution or contract.kind not in SOLVERS
    return text if unique else f"{text} (or the same fit)"


def _numbers(array: Array) -> str:
    if array.ndim == 0:
        return f"{array + 0.0:.7g}"
    if array.size > MOST_SHOWN:
        return f"an array of shape {array.shape}"
    return f"[{', '.join(map(_numbers, array))}]"


_NUMBERS = {"Python": _numbers, "R": r_numbers}
