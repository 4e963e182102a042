"""Turn `--lasso-solver` into pytest items, with no test file."""

import re
import sys
import tomllib
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import pytest
from msgspec.structs import replace

from lassocheck.checks.assignment.reading import describe, for_own_work, read_assignment
from lassocheck.checks.base.errors import Refusal, shown_as
from lassocheck.checks.base.schema import Assignment, Convention
from lassocheck.checks.cases.contract import Contract
from lassocheck.checks.cases.notation import objective
from lassocheck.checks.claims import CLAIMS
from lassocheck.checks.loading.load import load
from lassocheck.checks.loading.nearby import read_files
from lassocheck.checks.pytest_plugin.hooks import AGAINST
from lassocheck.checks.pytest_plugin.suite import Suite, live_suite, lone_function


class Collecting:
    def __init__(self, config: pytest.Config) -> None:
        self.target, self.name = _split(config.getoption("lasso_solver"))
        with shown_as(pytest.UsageError):
            self.suite = _suite(self.target, self.name, config)
        self.suite.profile = config.getoption("lasso_profile") or "stored"
        self.suite.seed = config.getoption("lasso_seed")

    def pytest_report_header(self) -> str:
        return f"lassocheck: {', '.join(self.suite.assignment.names)} in {self.target}"

    def pytest_ignore_collect(self, config: pytest.Config) -> bool | None:
        """The folder's own tests run too only if they are named."""
        return None if config.args_source == config.ArgsSource.ARGS else True

    @pytest.hookimpl(tryfirst=True)  # before -k deselects
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> None:
        for function in self.suite.assignment.names:
            nodeid = f"{Path(self.target).name}::{function}"
            checks = Checks.from_parent(session, name=function, nodeid=nodeid, suite=self.suite)
            items.extend(session.genitems(checks))


class Checks(pytest.Collector):
    def __init__(self, *, suite: Suite, **node: Any) -> None:
        super().__init__(**node)
        self.suite = suite

    def collect(self) -> Iterator["Check"]:
        for function, claim in self.suite.tests:
            if function == self.name:
                yield Check.from_parent(self, name=claim)


class Check(pytest.Item):
    parent: Checks

    def runtest(self) -> None:
        self.user_properties.append(against(self.parent.suite))
        self.parent.suite.run(self.parent.name, self.name)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.parent.name}: {CLAIMS[self.name].title}"


def against(suite: Suite) -> tuple[str, str]:
    """The property that tells pytest's summary what this suite asks for."""
    assignment = suite.assignment
    if suite.source != "default" or assignment == read_assignment("default"):
        return AGAINST, describe(assignment, suite.source)
    asked = [
        f"{function.name} must minimise {objective(Contract(assignment, role))}"
        for role, function in assignment.functions.items()
        if role != "threshold"
    ]
    return AGAINST, "; ".join(["No course's assignment was used", *asked])


def course_of(name: str, folder: Path) -> str:
    """The course's assignment, if one is at hand and it sets this function. "" is all of them."""
    source = for_own_work(folder)
    return source if source != "default" and name in ("", *read_assignment(source).names) else ""


def _split(solver: str) -> tuple[str, str]:
    """A Windows path has a colon too, but what follows that is no name."""
    target, _, name = solver.rpartition(":")
    return (target, name) if target and name.isidentifier() else (solver, "")


def _suite(target: str, name: str, config: pytest.Config) -> Suite:
    source, options = config.getoption("lasso_assignment"), _options(config)
    if source and options:
        raise Refusal("--lasso-assignment states the whole contract. Leave out the other options.")
    if not (source or options):
        source = course_of(name, Path(target).parent)
    assignment = read_assignment(source or "default")
    roles = {function.name: role for role, function in assignment.functions.items()}
    role = config.getoption("lasso_role") or roles.get(name, "lasso")
    is_file = Path(target).suffix.lower() in (".py", ".ipynb")
    if is_file and not Path(target).is_file():
        raise Refusal(f"--lasso-solver: there is no file {target}.")
    solver = Path(target) if is_file else _imported(target, [name] if name else assignment.names)
    if source:
        return Suite(only(assignment, role, name) if name else assignment, solver, source)
    if not name:
        return Suite(_defined(assignment, solver, options), solver)
    if isinstance(solver, Path):
        program = load(read_files(solver), [name], main=solver.name)
        if near := program.definitions[name].near_miss:
            raise Refusal(f"--lasso-solver: {target} has no {name}. Did you mean {near}?")
        is_class = any(re.match(rf"class {name}\b", each.code) for each in program.statements)
        if not (is_class and solver.suffix == ".py"):
            return Suite(lone_function(name, role, **options), solver)
        solver = _imported(solver.stem, [name], solver.parent)
    return live_suite(solver[name], role, name, **options)


def _options(config: pytest.Config) -> dict[str, Any]:
    names = (*Convention.__struct_fields__, "extra_returns")
    options = {name: value for name in names if (value := config.getoption(f"lasso_{name}"))}
    if call := config.getoption("lasso_arguments"):
        words = [word.strip().rpartition("=") for word in call.split(",")]
        options["arguments"] = [_literal(value) for key, _, value in words if not key]
        options["keywords"] = {key: _literal(value) for key, _, value in words if key}
    return options


def _literal(word: str) -> Any:
    word = word.lower() if word in ("None", "True", "False") else word
    try:
        return tomllib.loads(f"value = {word}")["value"]
    except tomllib.TOMLDecodeError:
        return word


def _imported(module: str, names: list[str], folder: Path = Path()) -> dict[str, Any]:
    sys.path.append(str(folder.absolute()))
    try:
        namespace = import_module(module)
    except Exception as error:
        raise Refusal(f"--lasso-solver: importing {module} failed: {error!r}") from error
    found = {name: getattr(namespace, name) for name in names if hasattr(namespace, name)}
    if not found:
        raise Refusal(f"--lasso-solver: {module} has no {' or '.join(names)}. Use {module}:NAME.")
    return found


def only(assignment: Assignment, role: Any, name: str) -> Assignment:
    if role not in assignment.functions:
        raise Refusal(f"Give --lasso-role as one of: {', '.join(assignment.functions)}.")
    return replace(assignment, functions={role: replace(assignment.functions[role], name=name)})


def _defined(
    assignment: Assignment, solver: Path | dict[str, Any], options: dict[str, Any]
) -> Assignment:
    """Those of the default assignment's functions that are there, in the given convention."""
    if "arguments" in options:
        raise Refusal("--lasso-arguments describes one function. Name it: FILE:NAME.")
    if isinstance(solver, Path):
        program = load(read_files(solver), assignment.names, main=solver.name)
        bound = {name for statement in program.statements for name in statement.binds}
        names = bound | {n for n, d in program.definitions.items() if d.syntax_error or d.near_miss}
    else:
        names = set(solver)
    parts = [
        lone_function(function.name, role, **options)
        for role, function in assignment.functions.items()
        if function.name in names
    ]
    if not parts:
        raise Refusal(f"{solver} defines none of {', '.join(assignment.names)}. Use FILE:NAME.")
    return replace(parts[0], functions={r: f for part in parts for r, f in part.functions.items()})
