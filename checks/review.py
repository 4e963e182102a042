"""Reasons for a person to look: a mark may have been lost through no fault in the code."""

from collections.abc import Iterator, Mapping, Sequence

from lassocheck.checks.assignment import Assignment
from lassocheck.checks.marking import Marked
from lassocheck.checks.program import Definition, Statement
from lassocheck.checks.running.environment import version_problem
from lassocheck.checks.running.protocol import Fault

LoadFaults = Sequence[tuple[Statement, Fault]]

# A solver that needed this share of the limit on one case may just be slow on another.
SLOW = 0.1
COMPILERS = ("numba", "jax", "torch")  # whose first call takes seconds


def doubts(
    marked: list[Marked],
    load_faults: LoadFaults,
    definitions: Mapping[str, Definition],
    assignment: Assignment,
) -> Iterator[str]:
    forbidden = assignment.environment.forbidden
    for one in marked:
        definition, sitting = definitions[one.name], one.sitting
        mentioned = [
            name
            for name in definition.imports
            if any(f"{name}.".startswith(f"{library}.") for library in forbidden)
        ]
        if sitting and sitting.delegated:
            yield f"{one.name} hands its work to {sitting.delegated}, so it earns nothing."
            continue
        if mentioned:
            yield f"{one.name} refers to {mentioned[0]}, though it was not seen to run."
        if definition.newer_python:
            yield f"{one.name} may need a newer Python: {definition.syntax_error}"
        if not one.missed or mentioned:
            continue
        yield from (f"{one.name}: {c.message}" for c in one.causes if c.id == "out-of-time")
        faults = [trial.reply.fault for trial in sitting.trials.values()] if sitting else []
        if any(faults):
            needs = {one.name, *definition.needs}
            own_data = set(definition.data_globals)
            faults += [
                fault
                for statement, fault in load_faults
                if needs.intersection(statement.binds) - own_data or not statement.binds
            ]
        for problem in filter(None, map(version_problem, dict.fromkeys(filter(None, faults)))):
            yield f"This may be down to the environment, not the code: {problem}"
        if sitting and sitting.timed_out:
            slowest = sitting.invigilator.slowest[one.name]
            compiles = any(name.startswith(COMPILERS) for name in definition.imports)
            if compiles or slowest > SLOW * assignment.limits.case_seconds:
                yield f"{one.name} timed out, but may only be slow: try more limits.case_seconds."
