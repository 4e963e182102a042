"""Run a program's statements, each on its own, so that one failure costs nothing else.

The child process imports this, so it keeps to Python 3.9, the standard library and NumPy.
"""

from __future__ import annotations
import __future__

import ast
import contextlib
import linecache
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from lassocheck.checks.running.briefly import briefly, whole_or_undone
from lassocheck.checks.running.calling import Caller
from lassocheck.checks.running.loops import watched
from lassocheck.checks.running.patching import Patcher
from lassocheck.checks.running.shortening import shortenable

PASSES = 4  # over statements that came before the names that they use


class LoadStep(NamedTuple):
    """A statement, numbered across the submission and its siblings."""

    number: int
    module: str  # empty for the submission itself
    code: str
    place: str
    line: int
    binds: tuple[str, ...]
    brief: bool
    experiment: bool
    language: str


class Loader:
    """Loads the submission, and is the import finder for its siblings."""

    def __init__(
        self,
        steps: Sequence[LoadStep],
        announce: Callable[[int], None],
        siblings: Sequence[str],
        graded: Sequence[str],
        watch_loops: bool,
    ) -> None:
        self.sources = _sources(steps)
        self.caller = Caller(self.sources.__contains__)
        self.faults: dict[int, dict[str, str]] = {}
        self.announce = announce
        self._steps = steps
        self.graded = graded
        self._watch_loops = watch_loops
        # Numba cannot compile a call of ours.
        self._prepared = str if any("numba" in step.code for step in steps) else shortenable
        self._running: list[int] = []
        self.modules: dict[str, dict[str, Any]] = {}  # the namespaces that are loaded
        # What is loaded already, we or our libraries depend on.
        self._siblings = {name for name in siblings if name.split(".")[0] not in sys.modules}

    def begin(self, forbidden: Mapping[str, Sequence[str]], confined: bool) -> None:
        """Set up what Python's own hooks cannot see. `forbidden` has each library's functions."""

    def delegated(self) -> str:
        """The forbidden library that ran, out of sight of those hooks, since this was asked."""
        return ""

    def patcher(self) -> Patcher:
        return Patcher(self.modules, prepared=self._prepared)

    def load(self, name: str, file: str) -> ModuleType:
        for place, lines in self.sources.items():
            linecache.cache[place] = (0, None, lines, place)
        sys.meta_path.insert(0, self)
        module = ModuleType(name)
        module.__file__ = str(Path.cwd() / Path(file).name)
        module.__package__ = name.rpartition(".")[0]
        sys.modules[name] = module
        self._run_all("", module)
        return module

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_package = any(sibling.startswith(f"{name}.") for sibling in self._siblings)
        if name not in self._siblings and not is_package:
            return None
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Ask for an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        trace = sys.gettrace()
        sys.settrace(None)  # a brief statement may be the first to import what others need in full
        module.__file__ = str(Path(*module.__name__.split(".")).with_suffix(".py").absolute())
        self._run_all(module.__name__, module)
        if self._running:
            self.announce(self._running[-1])
        sys.settrace(trace)

    def _run_all(self, name: str, module: ModuleType) -> None:
        self.modules[name] = vars(module)
        waiting = [step for step in self._steps if step.module == name]
        bound_by: dict[str, int] = {}
        for _ in range(PASSES):
            early = []
            for step in waiting:
                if any(bound_by.get(bound, -1) > step.number for bound in step.binds):
                    continue
                if self._run(step, module):
                    bound_by.update(dict.fromkeys(step.binds, step.number))
                elif self.faults[step.number]["message"].startswith("NameError"):
                    early.append(step)
            if len(early) == len(waiting):
                return
            waiting = early

    def _run(self, step: LoadStep, module: ModuleType) -> bool:
        self.faults.pop(step.number, None)
        self._running.append(step.number)
        self.announce(step.number)
        try:
            self._execute(step, module)
        except BaseException as error:
            self.faults[step.number] = self.caller.describe(error)
        self._running.pop()
        return step.number not in self.faults

    def _execute(self, step: LoadStep, module: ModuleType) -> None:
        def evaluate(code: Any, mode: str = "exec") -> Any:
            flags = __future__.annotations.compiler_flag
            return eval(compile(code, step.place, mode, flags, dont_inherit=True), vars(module))

        source = "\n" * (step.line - 1) + step.code
        if not (step.brief or step.experiment):
            evaluate(watched(ast.parse(source)) if self._watch_loops else self._prepared(source))
            return
        nodes = ast.parse(source).body
        while nodes:
            node = nodes.pop(0)
            cut = briefly(self.sources, self.graded) if step.brief else contextlib.nullcontext()
            with whole_or_undone(list(self.modules.values())), cut:
                if isinstance(node, ast.If):  # a script's main block holds many statements
                    holds = evaluate(ast.Expression(node.test), "eval")
                    nodes[:0] = node.body if holds else node.orelse
                else:
                    tree = ast.Module([node], [])
                    evaluate(watched(tree) if self._watch_loops and step.experiment else tree)


def _sources(steps: Sequence[LoadStep]) -> dict[str, list[str]]:
    """The lines of each place, blank where nothing is run."""
    sources: dict[str, list[str]] = {}
    for step in steps:
        lines = sources.setdefault(step.place, [])
        own = [f"{line}\n" for line in step.code.rstrip("\n").split("\n")]
        lines.extend(["\n"] * (step.line - 1 - len(lines)))
        lines[step.line - 1 : step.line - 1 + len(own)] = own
    return sources
