"""From what an author names, and the options given, to a Suite."""

import re
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from lassocheck.checks.assignment.complaints import complaints
from lassocheck.checks.assignment.contracts import contracts
from lassocheck.checks.assignment.reading import for_own_work, parse, read_assignment
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.cases.kind_groups import SOLVERS
from lassocheck.checks.claims.claim import CLAIMS
from lassocheck.checks.inference import subjects
from lassocheck.checks.inference.calls import named_ridge
from lassocheck.checks.inference.inferring import COMPILING_SECONDS, Inferred, infer, likely_solvers
from lassocheck.checks.inference.problems import UNRETURNED, Goal
from lassocheck.checks.inference.settings import ITERATING_SECONDS
from lassocheck.checks.inference.variables import bound_in
from lassocheck.checks.kinds import KINDS
from lassocheck.checks.loading.documents import is_code
from lassocheck.checks.loading.methods import top_levels
from lassocheck.checks.marking.checking import OwnFile
from lassocheck.checks.pytest_plugin.suite import Reckoning, Suite
from lassocheck.checks.running.r.loader import python_name

CHANGES = ("skip", "also", "seconds")  # the options that state no convention
CALL = ("arguments", "keywords", "extra_returns")

Solvers = Path | Mapping[str, Any]


def named_suite(target: str, role: str = "", **options: Any) -> Suite:
    """`target` is FILE_OR_MODULE[:NAME], where NAME may be CLASS.METHOD."""
    place, _, name = target.rpartition(":")
    if not (place and re.fullmatch(r"\w+(\.\w+)*", name)):  # a Windows path has a colon too
        place, name = target, ""
    if "." in name and Path(place).is_file() and subjects.in_r(Path(place)):
        name = python_name(name)  # in R a dot is part of the name
    path, source = Path(place), _course(name, Path(place).parent, options)
    names = (
        [name.partition(".")[0]] if name else top_levels(read_assignment(source or "default").names)
    )
    solvers = path if is_code(place) else _imported(place, names)
    if solvers is path and not path.is_file():
        raise Refusal(f"There is no file {place}.")
    if source:
        return _course_suite(source, solvers, name, role, **options)
    if not name:
        return _unnamed_suite(solvers, role, options)
    return _own_suite(solvers, name, role, options)


def object_suite(solver: Any, role: str = "", **options: Any) -> Suite:
    name = getattr(solver, "__name__", "estimator" if hasattr(solver, "fit") else "")
    name = name if name.isidentifier() else "solver"
    if source := _course(name, Path(), options):
        return _course_suite(source, {name: solver}, name, role, **options)
    return _own_suite({name: solver}, name, role, options)


def _course(name: str, folder: Path, options: dict[str, Any]) -> str:
    """The assignment that is given or, with no convention stated, one nearby that sets `name`."""
    source = options.pop("assignment", None)
    stated = sorted(options.keys() - set(CHANGES))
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
    if isinstance(solver, OwnFile):
        subjects.require_any(solver.path, solver.program)
    return Suite(assignment, solver, source)


def _unnamed_suite(solvers: Solvers, role: str, options: dict[str, Any]) -> Suite:
    """The default assignment's functions that are there, and failing a solver, the likeliest."""
    default = read_assignment("default")
    if isinstance(solvers, Path):
        program = OwnFile(solvers, default).program
        there, written = subjects.attempted(program), subjects.written(program)
    else:
        there = written = set(solvers)
    parts = [part for part in contracts(default) if part.function.name in there]
    if isinstance(solvers, Path) and sum(part.kind in SOLVERS for part in parts) < 2:
        own = {part.function.name: part for part in parts if part.function.name in written}
        helpers = {name: part.key for name, part in own.items() if part.kind not in SOLVERS}
        others = [name for name in subjects.defined_in(solvers) if name not in own]
        with subjects.in_file(solvers, others, default) as subject:
            found = likely_solvers(subject, others)
        found.sort(key=lambda name: role not in name.lower())
        if found := [name for name in own if name not in helpers] + found:
            suite = _own_suite(solvers, found[0], role, options, helpers)
            suite.passed_over = found[1:]
            return suite
    if options.get("arguments") or options.get("keywords"):
        raise Refusal("The arguments describe one function. Name it: FILE:NAME.")
    if not parts:
        raise subjects.Uncallable(
            f"Found no function or class in {solvers} that takes X, y and a penalty. Use FILE:NAME."
        )
    return _suite(solvers, {part.function.name: part.key for part in parts}, options)


def _own_suite(
    solvers: Solvers,
    target: str,
    role: str,
    options: dict[str, Any],
    helpers: Mapping[str, str] = {},
) -> Suite:
    """With no course, the claims are judged against the problem that it is seen to solve."""
    name = target.partition(".")[0]
    changes = {key: options[key] for key in CHANGES if key in options}
    live = not isinstance(solvers, Path)
    if live:
        changes.setdefault("seconds", COMPILING_SECONDS)
    named = "ridge" if named_ridge(target) else _key_of(name, read_assignment("default"))
    kind = role or named
    if kind not in KINDS or KINDS[kind] not in SOLVERS:
        return _suite(solvers, {name: kind}, options | changes)
    rules = {key: value for key, value in options.items() if key not in (*CALL, *CHANGES)}
    if unreturned := rules.get("intercept") == UNRETURNED:
        rules["intercept"] = "separate"
    seconds = options.get("seconds") or ITERATING_SECONDS * live  # for a trial call
    settings = lone_function(name, kind, **rules, seconds=seconds)
    with subjects.opened(solvers, name, settings) as subject:
        signature, stated = subject.signature(name), Goal(kind, settings.convention, unreturned)
        variables = bound_in(solvers) if isinstance(solvers, Path) and signature.globals else ()
        found = infer(subject, target, options | {"role": role}, stated, variables)
    if signature.compiles:
        changes.setdefault("seconds", COMPILING_SECONDS)
    elif found.exact and (signature.form != "function" or found.way.counts_steps):
        changes.setdefault("seconds", ITERATING_SECONDS)

    def judged(against: Inferred) -> Suite:
        kinds = {**helpers, against.name: against.goal.role}
        suite = _suite(solvers, kinds, asdict(against.goal.convention) | changes, against.adapter)
        for key in helpers.values():  # no adapter calls these, so the stated form holds
            form = {each: options[each] for each in ("y_shape", "extra_returns") if each in options}
            suite.assignment.functions[key] = replace(suite.assignment.functions[key], **form)
        suite.labels = {against.name: target}
        if against.adapter and not isinstance(solvers, Path):
            suite.preamble = _preamble(name, solvers[name])
        return suite

    suite = judged(found)
    suite.reckoning = Reckoning(found, options, lambda: judged(found.as_stated()))
    return suite


def _suite(
    solvers: Solvers, kinds: Mapping[str, str], options: dict[str, Any], adapter: str = ""
) -> Suite:
    """`kinds` has the kind of each function, by name."""
    parts = [lone_function(name, kind, **options) for name, kind in kinds.items()]
    functions = {key: function for part in parts for key, function in part.functions.items()}
    assignment = replace(parts[0], functions=functions, adapter=adapter)
    if isinstance(solvers, Path):
        file = OwnFile(solvers, assignment, in_package=True)
        if len(kinds) == 1:
            subjects.require(solvers, assignment.names[0], file.program)
        return Suite(assignment, file)
    namespace = dict(solvers)
    exec(compile(adapter, "adapter", "exec"), namespace)
    return Suite(assignment, {name: namespace[name] for name in kinds})


def _preamble(name: str, solver: Any) -> str:
    """Code that defines a live estimator, for an example to start with."""
    if not hasattr(solver, "fit"):
        return ""
    kind = solver if isinstance(solver, type) else type(solver)
    made = repr(solver) if hasattr(solver, "get_params") else f"{kind.__name__}()"
    return f"from {kind.__module__} import {kind.__name__}" + f"\n{name} = {made}" * (
        kind is not solver
    )


def lone_function(name: str, kind: str, **options: Any) -> Assignment:
    """An assignment with one part, which has every default claim that the convention allows."""
    changes = {key: options.pop(key) for key in CHANGES if key in options}
    function = {"name": name} | {key: options.pop(key) for key in CALL if key in options}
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
    asked = {id for function in assignment.functions.values() for id in function.claims}
    for id in {*skip, *also} - CLAIMS.keys() - asked.difference(also):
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


def _imported(module: str, names: list[str]) -> dict[str, Any]:
    sys.path.append(str(Path.cwd()))
    try:
        namespace = import_module(module)
    except Exception as error:
        raise Refusal(f"Importing {module} failed: {error!r}") from error
    found = {name: getattr(namespace, name) for name in names if hasattr(namespace, name)}
    if not found:
        raise Refusal(f"{module} has no {' or '.join(names)}. Use {module}:NAME.")
    return found
