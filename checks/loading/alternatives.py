"""The other defensible readings of a submission, which are tried when it loses marks."""

import re
from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from lassocheck.checks.base.text import printable
from lassocheck.checks.loading.everything import as_run_all, widened
from lassocheck.checks.loading.limits import MAX_ALTERNATIVES, Budget
from lassocheck.checks.loading.program import Alternative, Program, Statement
from lassocheck.checks.loading.projects import Project
from lassocheck.checks.loading.readings import PRELUDE, Reading
from lassocheck.checks.loading.versions import earlier_states

_NUMPY_STAR = re.compile(r"from (numpy|pylab) import \*")
_OWN_MAX = Statement("from builtins import max, min", PRELUDE, 1)


def completed(reading: Reading, readings: list[Reading]) -> Reading:
    """The same file, with the graded functions that it lacks taken from the others."""
    if all(other.written <= reading.written for other in readings):
        return reading
    shares = {r.project.document.path: r.written for r in readings if r.written or r is reading}
    return Reading(Project(reading.project.submission, reading.project.document.path, shares))


def alternatives(
    best: Reading, rivals: list[Reading], readings: list[Reading]
) -> Iterator[Alternative]:
    seen = [_code(best.program)]
    for other in _candidates(best, rivals, readings):
        if (code := _code(other.program)) not in seen:
            seen.append(code)
            yield Alternative(
                printable(other.phrase), replace(other.program, confined=True), other.counts
            )


def _candidates(
    best: Reading, rivals: list[Reading], readings: list[Reading]
) -> Iterator[Alternative]:
    yield Alternative("with every statement run", as_run_all(best), counts=True)
    program, project = best.program, best.project
    siblings = {name: _as_on_numpy_1(body) for name, body in program.siblings.items()}
    yield Alternative(
        "with Python's own max and min, which NumPy 2's star import replaces",
        replace(program, statements=_as_on_numpy_1(program.statements), siblings=siblings),
    )
    earlier = (
        (phrase, Reading(Project(project.submission, program.file, project.shares, without)))
        for phrase, without in earlier_states(widened(best))
    )
    instead = ((f"from {r.project.document.path} instead", completed(r, readings)) for r in rivals)
    budget = Budget(MAX_ALTERNATIVES, "readings")
    for phrase, reading in chain(earlier, instead):
        budget.spend(1)
        yield Alternative(phrase, reading.program)
        yield Alternative(f"{phrase}, with every statement run", as_run_all(reading))


def _as_on_numpy_1(statements: tuple[Statement, ...]) -> tuple[Statement, ...]:
    starred = any(_NUMPY_STAR.match(statement.code) for statement in statements)
    return (*statements, _OWN_MAX) if starred else statements


def _code(program: Program) -> set[tuple[str, bool]]:
    """What a program runs, wherever it keeps it."""
    statements = [s for module in (program.statements, *program.siblings.values()) for s in module]
    own_imports = tuple(f"from {name} import " for name in program.siblings)
    return {(s.code, s.brief) for s in statements if not s.code.startswith(own_imports)}
