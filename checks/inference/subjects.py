"""The code under study: a file in a watched process of its own, or live objects."""

import ast
import inspect
import json
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.inference import probe
from lassocheck.checks.loading.documents import R_DEFINITION, Document, read_documents
from lassocheck.checks.loading.load import load
from lassocheck.checks.loading.nearby import read_files
from lassocheck.checks.loading.program import Program, Statement
from lassocheck.checks.loading.projects import Project, Sources
from lassocheck.checks.loading.r.readings import r_functions
from lassocheck.checks.running.environment import interpreter
from lassocheck.checks.running.launching import Unconfined
from lassocheck.checks.running.local import LocalRunner
from lassocheck.checks.running.process import ProcessRunner
from lassocheck.checks.running.protocol import Call, Fault, Job, OutOfTime, Reply, Runner
from lassocheck.checks.running.r.loader import python_name

PROBE, ANSWER = "lassocheck_probe", "lassocheck_answer"


class Parameter(Struct, frozen=True):
    name: str
    default: str | None = None  # as source; None if it is required
    keyword: bool = False  # it cannot be given by position
    words: tuple[str, ...] = ()  # strings in the function's code, which it may be compared with


class Signature(Struct, frozen=True):
    form: Literal["function", "class", "instance"]
    parameters: tuple[Parameter, ...]
    methods: dict[str, tuple[Parameter, ...]] = {}
    attributes: tuple[str, ...] = ()
    globals: tuple[str, ...] = ()  # variables that its code reads
    compiles: bool = False  # it uses a library that may compile code on the first call


class Uncallable(Refusal):
    """The code, and not an option, keeps the checks from starting."""


class CallFailed(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


@dataclass
class Subject:
    runner: Runner
    seconds: float  # for one call

    def signature(self, name: str) -> Signature:
        try:
            return msgspec.convert(self.ask(name, seconds=self.seconds), Signature)
        except CallFailed as failure:
            faults = [fault for _, fault in self.runner.load_faults] or [failure.fault]
            reasons = dict.fromkeys(fault.message for fault in (faults[0], faults[-1]))
            raise Uncallable(f"{name} cannot be loaded: {', then '.join(reasons)}") from None

    def ask(self, *arguments: Any, seconds: float) -> Any:
        reply = self._run(PROBE, Job((Call(arguments),)), seconds)
        if reply.fault:
            raise CallFailed(reply.fault)
        [[encoded]] = reply.values
        assert encoded is not None
        return json.loads(encoded.astype("uint8").tobytes())

    def answer(self, source: str, job: Job, seconds: float) -> Reply:
        """What the function that `source` defines replies to a job."""
        calls = tuple(Call((source, True, *call.args)) for call in job.calls)
        return self._run(ANSWER, Job(calls, job.unpack), seconds)

    def _run(self, function: str, job: Job, seconds: float) -> Reply:
        try:
            with warnings.catch_warnings(action="ignore"):  # pytest may be set to raise them
                return self.runner.run(function, [job], seconds)[0]
        except OutOfTime as reason:
            raise Uncallable(f"The trial calls were stopped: {reason}.") from None


def opened(
    solvers: Path | Mapping[str, Any], name: str, settings: Assignment
) -> AbstractContextManager[Subject]:
    if not isinstance(solvers, Path):
        entries: dict[str, Any] = {PROBE: probe.probe, ANSWER: probe.answer}
        runner = LocalRunner({key: partial(f, dict(solvers)) for key, f in entries.items()})
        return nullcontext(Subject(runner, settings.limits.case_seconds))
    program = _load(solvers, [name], settings)
    if error := program.definitions[name].syntax_error:
        raise Uncallable(f"{program.language} cannot compile {name}: {error}")
    require(solvers, name, program)
    return _in_process(solvers, program, settings)


def in_file(
    path: Path, names: Sequence[str], settings: Assignment
) -> AbstractContextManager[Subject]:
    return _in_process(path, _load(path, names, settings), settings)


def _load(path: Path, names: Sequence[str], settings: Assignment) -> Program:
    files = read_files(path, above=True)
    return load(files, names, modules=settings.environment.modules, main=path.name)


@contextmanager
def _in_process(path: Path, program: Program, settings: Assignment) -> Iterator[Subject]:
    """Only what the wanted names need is run. `settings` gives the limits and the environment."""
    code = (
        f"exec({inspect.getsource(probe)!r}, {PROBE}s := {{}})\n"
        f"{PROBE} = __import__('functools').partial({PROBE}s['probe'], globals())\n"
        f"{ANSWER} = __import__('functools').partial({PROBE}s['answer'], globals())"
    )
    program = replace(program, statements=(*program.statements, Statement(code, PROBE, 1)))
    launcher = Unconfined(interpreter(settings.environment), [str(path.parent)])
    with ProcessRunner(program, launcher, settings.limits) as runner:
        yield Subject(runner, settings.limits.case_seconds)


def in_r(path: Path) -> Document | None:
    """The file's R, unless it has Python too, and its functions are there."""
    *python, last = read_documents(path.name, read_files(path)[path.name])
    if last.language != "R":
        return None
    has_function = any(R_DEFINITION.search(cell.source) for cell in last.cells)
    return last if not python or (has_function and not _in_python(path)) else None


def defined_in(path: Path) -> list[str]:
    """The file's own functions and classes, in order."""
    if document := in_r(path):
        return [python_name(name) for name in r_functions(document)]
    return _in_python(path) or _in_python(path, shown=True)


def _in_python(path: Path, *, shown: bool = False) -> list[str]:
    steps = Project(Sources(read_files(path), (), "", {}, shown=shown), path.name).main.steps
    nodes = (step.node for step in steps if not step.is_stub)
    return list({n.name: None for n in nodes if isinstance(n, ast.FunctionDef | ast.ClassDef)})


def written(program: Program) -> set[str]:
    """The wanted names that the file has, sound or not."""
    bound = {name for statement in program.statements for name in statement.binds}
    traces = program.definitions.items()
    return {name for name, each in traces if name in bound or each.syntax_error or each.stub}


def attempted(program: Program) -> set[str]:
    """Those, and any that it may have misspelt."""
    return written(program) | {name for name, each in program.definitions.items() if each.near_miss}


def require(path: Path, name: str, program: Program) -> None:
    if near := program.definitions[name].near_miss:
        raise Uncallable(f"{path} has no {name}. Did you mean {near}?")


def require_any(path: Path, program: Program) -> None:
    """A file for some other purpose gets one message, and not a report of every absence."""
    if not attempted(program):
        raise Uncallable(
            f"{path} defines none of {', '.join(program.definitions)}. Check that this is the "
            "right file and assignment. To test a solver of your own, under any name, run "
            f"`pytest --lasso-solver {path}:NAME`."
        )
