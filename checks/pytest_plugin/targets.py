"""From what an author names, and the options given, to a Suite."""

import copy
import re
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from lassocheck.checks.assignment.complaints import complaints
from lassocheck.checks.assignment.contracts import contracts
from lassocheck.checks.assignment.reading import for_own_work, parse, read_assignment
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.claims.claim import CLAIMS
from lassocheck.checks.marking.checking import OwnFile
from lassocheck.checks.pytest_plugin.suite import Suite

LIBRARY_SECONDS = 60  # a library may compile itself on its first call

Solvers = Path | Mapping[str, Any]


def named_suite(target: str, role: str = "", **options: Any) -> Suite:
    """`target` is FILE_OR_MODULE[:NAME]."""
    place, _, name = target.rpartition(":")
    if not (place and name.isidentifier()):  # a Windows path has a colon too
        place, name = target, ""
    path, source = Path(place), _course(name, Path(place).parent, options)
    names = [name] if name else read_assignment(source or "default").names
    solvers = path if path.suffix.lower() in (".py", ".ipynb") else _imported(place, names)
    if solvers is path and not path.is_file():
        raise Refusal(f"There is no file {place}.")
    if source:
        return _course_suite(source, solvers, name, role, **options)
    if not name:
        return _default_suite(solvers, options)
    role = role or _key_of(name, read_assignment("default"))
    if isinstance(solvers, Path):
        file = OwnFile(path, lone_function(name, role, **options))
        if near := file.program.definitions[name].near_miss:
            raise Refusal(f"{place} has no {name}. Did you mean {near}?")
        is_class = any(re.match(rf"class {name}\b", s.code) for s in file.program.statements)
        if not (is_class and path.suffix == ".py"):
            return Suite(file.assignment, file)
        solvers = _imported(path.stem, [name], path.parent)
    return _live_suite(solvers[name], role, name, options)


def object_suite(solver: Any, role: str = "", **options: Any) -> Suite:
    name = getattr(solver, "__name__", "")
    name = name if name.isidentifier() else "solver"
    if source := _course(name, Path(), options):
        return _course_suite(source, {name: solver}, name, role, **options)
    return _live_suite(solver, role or "lasso", name, options)


def _course(name: str, folder: Path, options: dict[str, Any]) -> str:
    """The assignment that is given or, with no convention stated, one nearby that sets `name`."""
    source = options.pop("assignment", None)
    stated = sorted(options.keys() - {"skip", "also", "seconds"})
    if source and stated:
        raise Refusal(f"The assignment states the whole contract. Leave out {', '.join(stated)}.")
    if source or stated:
        return str(source or "")
    source = for_own_work(folder)
    return source if source != "default" and name in ("", *read_assignment(source).names) else ""


def _key_of(name: str, assignment: Assignment) -> str:
    return next((key for key, f in assignment.functions.items() if f.name == name), "lasso")


def _course_suite(source: str, solvers: Solvers, name: str, role: str, **changes: Any) -> Suite:
    # An author who writes an adapter, and lists no claims, wants them all.
    assignment = read_assignment(source, edges=bool(read_assignment(source).adapter))
    if name:
        key = role or _key_of(name, assignment)
        if key not in assignment.functions:
            raise Refusal(f"Give --lasso-role as one of: {', '.join(assignment.functions)}.")
        function = replace(assignment.functions[key], name=name)
        assignment = replace(assignment, functions={key: function})
    assignment = _changed(assignment, **changes)
    solver = OwnFile(solvers, assignment) if isinstance(solvers, Path) else solvers
    return Suite(assignment, solver, source)


def _default_suite(solvers: Solvers, options: dict[str, Any]) -> Suite:
    """Those of the default assignment's functions that are there, in the given convention."""
    if "arguments" in options:
        raise Refusal("The arguments describe one function. Name it: FILE:NAME.")
    default = read_assignment("default")
    solver = OwnFile(solvers, default) if isinstance(solvers, Path) else solvers
    if isinstance(solver, OwnFile):
        program = solver.program
        names = {name for statement in program.statements for name in statement.binds}
        names |= {n for n, d in program.definitions.items() if d.syntax_error or d.near_miss}
    else:
        names = set(solver)
    keys = [_key_of(name, default) for name in default.names if name in names]
    parts = [lone_function(default.functions[key].name, key, **options) for key in keys]
    if not parts:
        raise Refusal(f"{solvers} defines none of {', '.join(default.names)}. Use FILE:NAME.")
    functions = {key: function for part in parts for key, function in part.functions.items()}
    return Suite(replace(parts[0], functions=functions), solver)


def lone_function(name: str, kind: str, **options: Any) -> Assignment:
    """An assignment with one part, which has every default claim that the convention allows."""
    changes = {key: options.pop(key) for key in ("skip", "also", "seconds") if key in options}
    own = ("arguments", "keywords", "extra_returns")
    function = {"name": name} | {key: options.pop(key) for key in own if key in options}
    if options.get("intercept") is True:
        options["intercept"] = "separate"
    functions = {kind: {key: value for key, value in function.items() if value}}
    table = {"convention": options, "functions": functions, "environment": {"forbidden": ()}}
    return _changed(parse(table, edges=True), **changes)


def _changed(
    assignment: Assignment,
    skip: Sequence[str] = (),
    also: Sequence[str] = (),
    seconds: float | None = None,
) -> Assignment:
    for id in {*skip, *also} - CLAIMS.keys():
        raise Refusal(f"There is no claim {id}. The claims are {', '.join(CLAIMS)}.")
    functions = {}
    for part in contracts(assignment):
        several = len(assignment.functions) > 1
        added = {id: 1.0 for id in also if not several or part.kind in CLAIMS[id].kinds}
        claims = {id: w for id, w in (part.function.claims | added).items() if id not in skip}
        functions[part.key] = replace(part.function, claims=claims)
    limits = assignment.limits
    if seconds:
        limits = replace(limits, case_seconds=seconds, total_seconds=60 * seconds)
    assignment = replace(assignment, functions=functions, limits=limits)
    for complaint in complaints(assignment):
        raise Refusal(complaint)
    return assignment


def _imported(module: str, names: list[str], folder: Path = Path()) -> dict[str, Any]:
    sys.path.append(str(folder.absolute()))
    try:
        namespace = import_module(module)
    except Exception as error:
        raise Refusal(f"Importing {module} failed: {error!r}") from error
    found = {name: getattr(namespace, name) for name in names if hasattr(namespace, name)}
    if not found:
        raise Refusal(f"{module} has no {' or '.join(names)}. Use {module}:NAME.")
    return found


def _live_suite(solver: Any, role: str, name: str, options: dict[str, Any]) -> Suite:
    """For a function, or a scikit-learn-style estimator (a class or an instance)."""
    options.setdefault("seconds", LIBRARY_SECONDS)
    if hasattr(solver, "fit"):
        return _estimator_suite(solver() if isinstance(solver, type) else solver, role, **options)
    return Suite(lone_function(name, role, **options), {name: solver})


def _estimator_suite(estimator: Any, role: str, **options: Any) -> Suite:
    options.setdefault("objective", "rss" if role == "ridge" else "rss/2n")
    options.setdefault("intercept", getattr(estimator, "fit_intercept", False) or "none")
    fitted = ["coef_"] if options["intercept"] == "none" else ["coef_", "intercept_"]

    def fit(X: Any, y: Any, alpha: float) -> Any:
        model = copy.deepcopy(estimator)
        model.alpha = alpha
        model.fit(X, y)
        return attrgetter(*fitted)(model)

    kind = type(estimator)
    made = repr(estimator) if hasattr(estimator, "get_params") else f"{kind.__name__}()"
    preamble = (
        f"from {kind.__module__} import {kind.__name__}\n"
        f"def fit(X, y, alpha):\n    model = {made}\n    model.alpha = alpha\n"
        f"    model.fit(X, y)\n    return {', '.join(f'model.{name}' for name in fitted)}"
    )
    return Suite(lone_function("fit", role, **options), {"fit": fit}, preamble=preamble)
