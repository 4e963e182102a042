"""Check the functions that a running notebook has defined."""

import ast
import difflib
import dis
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numpy as np
from msgspec.structs import asdict

from lassocheck.checks.assignment.reading import describe, for_own_work, read_assignment
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.loading.program import Definition
from lassocheck.checks.marking.marker import Marker
from lassocheck.checks.report.data import Report
from lassocheck.checks.report.text import print_report
from lassocheck.checks.running.local import LocalRunner


class PrintedReport(Report, frozen=True):
    def _ipython_display_(self) -> None:
        """It has been printed, so a cell that ends with it shows nothing more."""


def check(namespace: Mapping[str, Any] | None = None, *, assignment: str | None = None) -> Report:
    """Check the assignment's functions on the public cases, print the report and return it.

    `namespace` defaults to the caller's globals, and `assignment` to the assignment.toml in the
    current folder, or else a student kit's own assignment, or else the default one.
    """
    if not isinstance(namespace, Mapping | None):
        raise Refusal("Call check() with no arguments, or as check(assignment=FILE_OR_PRESET).")
    names = dict(sys._getframe(1).f_globals if namespace is None else namespace)
    source = str(assignment or for_own_work(Path()))
    settings = read_assignment(source)
    for statement in ast.parse(settings.adapter).body:
        with suppress(NameError):  # it wraps a function that is not written yet
            exec(ast.unparse(statement), names)  # in a copy, so the notebook keeps its own names
    functions = {name: names[name] for name in settings.names if name in names}
    definitions = {name: _describe(name, names, settings.names) for name in settings.names}
    runner = LocalRunner(functions, settings.environment.forbidden)
    report = Marker(settings, bank_for(settings, source, "public")).report(runner, definitions)
    print_report(report, describe(settings, source))
    return PrintedReport(**asdict(report))


def _describe(name: str, names: dict[str, Any], graded: list[str]) -> Definition:
    if name not in names:
        others = [
            other for other, value in names.items() if callable(value) and other not in graded
        ]
        return Definition(near_miss="".join(difflib.get_close_matches(name, others, 1, 0.8)))
    reached = [name]
    for each in reached:
        if isinstance(function := names[each], FunctionType):
            reached += sorted(set(_globals_read(function.__code__)) & names.keys() - set(reached))
    return Definition(
        calls=tuple(each for each in reached[1:] if each in graded),
        data_globals=tuple(
            each for each in reached if each in ("n", "p") or isinstance(names[each], np.ndarray)
        ),
    )


def _globals_read(code: CodeType) -> Iterator[str]:
    yield from (op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _globals_read(inner)
