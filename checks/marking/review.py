"""Reasons for a person to look: a mark may have been lost through no fault in the code."""

import re
from collections.abc import Iterator, Mapping, Sequence

from lassocheck.checks.base.expressions import top_level
from lassocheck.checks.cases.kind_groups import COMPARED
from lassocheck.checks.cases.trial import Trial
from lassocheck.checks.claims.comparison import doubt_about, draws_at_random, optimises
from lassocheck.checks.claims.descent import coordinate_descent
from lassocheck.checks.diagnosis.code import OwnCode
from lassocheck.checks.loading.program import Definition, Statement
from lassocheck.checks.marking.marked import Marked
from lassocheck.checks.running.delegation import library_among
from lassocheck.checks.running.environment import version_problem
from lassocheck.checks.running.protocol import Fault

LoadFaults = Sequence[tuple[Statement, Fault]]
_UNSET = re.compile(r"""(?:name '|object '|could not find function ")([\w.]+)['"]""")


def doubts(
    marked: list[Marked],
    load_faults: LoadFaults,
    definitions: Mapping[str, Definition],
) -> Iterator[str]:
    if all([cause.id for cause in one.causes] == ["missing"] for one in marked):
        yield "It defines none of the functions. Is this the right file, and the right assignment?"
    for one in marked:
        definition = definitions[one.name]
        if library := _forbidden_use(one, definition, one.plan.contract.forbidden):
            yield library
        elif one.missed:
            yield from _environment(one, definition, load_faults)
            yield from _slowness(one, definition)
        yield from _unjudged(one, definition)
        yield from _left_open(one, [each for each in marked if each.name in definition.calls])
        if one.doubt:
            yield one.doubt
        for finding in one.own.failures(coordinate_descent) if one.own else ():
            yield f"{one.name} is right, but may not be coordinate descent: {finding.message}."


def _unjudged(one: Marked, definition: Definition) -> Iterator[str]:
    for outcome in one.own.outcomes.values() if one.own else ():
        for error in filter(None, (finding.error for finding in outcome.findings)):
            yield f"{error}. {one.name} was given its marks."
    yield from (f"{one.name}: {c.message}" for c in one.causes if c.id == "helper")
    contract = one.plan.contract
    if contract.function.call and contract.language != "Python":
        yield f"{one.name} is written in {contract.language}, and its `call` is for Python."
    if one.own and one.code and contract.kind in COMPARED and one.standing in ("slip", "wrong"):
        draws = draws_at_random(definition)
        iterates = optimises(definition) or OwnCode(one.code.program, one.name).feeds_back
        failures = one.own.failures(one.plan.core)
        if doubt := doubt_about(failures, one.plan.cases, contract, draws=draws, iterates=iterates):
            yield f"{one.name} {doubt}"
        elif one.mend and one.mend.edit.sort == "limit" and iterates:
            yield f"{one.name} is right if its loop runs for longer."


def _left_open(one: Marked, callees: list[Marked]) -> Iterator[str]:
    """Choices that the solution makes, and that the handout may not."""
    contract = one.plan.contract
    if one.standing == "right" or not contract.function.call:
        return
    faults = (trial.reply.fault for trial in one.run.core_trials) if one.run else ()
    for fault in filter(None, faults):
        name = re.search(r"object has no attribute '(\w+)'", fault.message)
        if name and not fault.traceback and name[1] != one.name.partition(".")[2]:
            yield f"{one.name} sets no {name[1]}, and may keep its answer under another name."
    for callee in (each for each in callees if each.plan.contract.sample_deviation and each.works):
        yield f"{one.name} may differ from the solution only by the divisor in {callee.name}."


def _forbidden_use(one: Marked, definition: Definition, forbidden: Sequence[str]) -> str:
    if one.run and one.run.delegated:
        return f"{one.name} hands its work to {one.run.delegated}, so it earns nothing."
    for name in definition.imports:
        if library_among(forbidden, name):
            return f"{one.name} refers to {name}, though it was not seen to run."
    return ""


def _environment(one: Marked, definition: Definition, load_faults: LoadFaults) -> Iterator[str]:
    if definition.newer_python:
        yield f"{one.name} may need a newer Python, or Cython: {definition.syntax_error}"
    trials = one.run.trials.values() if one.run else ()
    faults = list(dict.fromkeys(trial.reply.fault for trial in trials if trial.reply.fault))
    if not faults or any(cause.id == "notebook-global" for cause in one.causes):
        return
    unset = {name for fault in faults for name in _UNSET.findall(fault.message)}
    for name in sorted(unset.intersection(definition.unset)):
        yield f"{one.name} needs {name}, which only an experiment sets."
    if any(fault.kind == "limit" for fault in faults) and not all(t.reply.fault for t in trials):
        yield f"{one.name} finished some cases, but passed a limit on memory or files on another."
    if one.plan.contract.language == "R":
        yield from _of_r(one.name, list(trials), unset, load_faults)
    needs = {top_level(one.name), *definition.needs}
    for statement, fault in load_faults:
        if needs.intersection(statement.binds) or not statement.binds:
            faults.append(fault)
            if fault.kind == "timeout":
                yield f"{one.name} needs {statement.place}, line {statement.line}, which timed out."
        if not version_problem(fault):
            for name in unset.intersection(statement.binds):
                yield f"{one.name} needs {name}, which could not be set here: {fault.message}"
    for problem in filter(None, map(version_problem, faults)):
        yield f"This may be down to the environment, not the code: {problem}"


def _of_r(name: str, trials: list[Trial], unset: set[str], faults: LoadFaults) -> Iterator[str]:
    raising = {trial.case.X.shape[1] for trial in trials if trial.reply.fault}
    if raising == {2} and any(trial.case.X.shape[1] > 2 for trial in trials):
        yield f"{name} fails only with two columns, where R turns X[, -j] into a vector."
    # Such as source() or cppFunction(), which may be what would have defined it.
    for statement, fault in faults if unset else ():
        if not statement.binds:
            where = f"{statement.place}, line {statement.line}"
            yield f"{name} lacks {min(unset)}, and {where} failed here: {fault.message}"


def _slowness(one: Marked, definition: Definition) -> Iterator[str]:
    yield from (f"{one.name}: {c.message}" for c in one.causes if c.id == "out-of-time")
    if not one.own:
        return
    # After a callee's timeout it is judged at unit scale, where a loose tolerance costs more.
    timed_out = one.own.plan.scale != 1 or any(t.reply.timed_out for t in one.own.trials.values())
    answers = (finding.trial for finding in one.own.failures(one.plan.core))
    surely_wrong = one.mend and not all(trial.reply.timed_out for trial in answers)
    slow = one.own.timed.runner.slow if timed_out and not surely_wrong else ()
    for name in (name for name in (one.name, *definition.calls) if name in slow):
        yield f"{name} timed out, but may only be slow: try more limits.case_seconds."
