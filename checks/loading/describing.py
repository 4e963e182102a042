"""Facts about one graded function, read from its slice."""

import ast
import difflib
import re
import sys

from lassocheck.checks.loading.modules import Module, is_function
from lassocheck.checks.loading.projects import MAIN, Project
from lassocheck.checks.loading.slicing import Slice
from lassocheck.checks.loading.steps import ADAPTER, Step
from lassocheck.checks.program import Definition

_SETTING = re.compile(r"(?i).*(tol|eps|iter|sweep|epoch|pass|step|seed|rng|verbose|debug|config).*")
_DATA = re.compile(r"[XxYy](_\w+|train|test|\d)?|[np]|(n|num)_(samples|features|obs|rows|cols)")
_SIZE = re.compile(r"(?i)[npdmk]|(n|num)_\w+")
_MAKES_DATA = re.compile(
    r"(read|load|fetch)(_\w+)?|make_(regression|classification|sparse\w+)|loadtxt|loadmat"
    r"|genfromtxt|SFrame|DataFrame|train_test_split|randn?|(standard_|multivariate_)?normal|uniform"
)


def describe(name: str, reach: Slice) -> Definition:
    wanted = reach.project.submission.wanted
    found = {n for (_, n), history in reach.histories.items() if history.steps or history.fault}
    reached = {n for _, n in reach.histories} - {name}
    faults = [h.fault for _, h in sorted(reach.histories.items()) if h.fault]
    return Definition(
        stub=not faults and _is_stub(name, reach),
        calls=tuple(other for other in wanted if other in reached),
        needs=tuple(sorted(found - {name})),
        imports=tuple(sorted(reach.imports)),
        data_globals=_data_globals(reach),
        near_miss="" if name in found else _near_miss(name, reach.project),
        syntax_error=syntax_error(faults[0]) if faults else "",
        newer_python=bool(faults) and _may_be_newer(faults[0], reach.project),
    )


def own_functions(reach: Slice) -> list[Step]:
    """The student's functions and classes in a slice."""
    provided = reach.project.submission.provided
    steps = (step for module, kept in reach.kept.items() if module not in provided for step in kept)
    return [s for s in steps if (s.defines or is_function(s)) and s.place != ADAPTER]


def _is_stub(name: str, reach: Slice) -> bool:
    """An alias or an adapter's wrapper is as empty as the functions behind it."""
    functions = own_functions(reach)
    deciding = [step for step in functions if name in step.binds] or functions
    return bool(deciding) and all(step.is_stub for step in deciding)


def syntax_error(step: Step) -> str:
    assert step.passage.fault
    return f"{step.where}: {step.passage.fault.message}"


def _may_be_newer(step: Step, project: Project) -> bool:
    assert step.passage.fault
    needed, recorded = step.passage.fault.needs_python, project.document.python
    if recorded > sys.version_info[:2] and step.passage.fault.message.startswith("f-string"):
        return True
    return bool(needed)


def _near_miss(name: str, project: Project) -> str:
    module = project.main
    if name in module.methods:
        return f"{module.methods[name]}.{name}"
    functions = [s for s in module.steps if is_function(s) and s.place != ADAPTER]
    names = {n for step in functions for n in step.binds if n not in module.wanted}
    folded = {_fold(other): other for other in sorted(names)}
    close = difflib.get_close_matches(_fold(name), folded, n=1, cutoff=0.75)
    close = close or [other for other in folded if _fold(name) in other]
    return folded[close[0]] if close else ""


def _fold(name: str) -> str:
    return name[:100].lower().replace("_", "")


def _data_globals(reach: Slice) -> tuple[str, ...]:
    functions = [step for step in reach.kept[MAIN] if step.defines or is_function(step)]
    read = {chain[0] for step in functions for chain in step.uses.later | step.uses.now}
    written = {name for step in functions if step.uses.body for name in step.uses.body.stores}
    return tuple(name for name in sorted(read - written) if _is_data(name, reach.project.main))


def _is_data(name: str, module: Module) -> bool:
    """Whether a variable is a data set or a size, or is computed from one."""
    seen, pending = {name}, [name]
    while pending:
        current = pending.pop()
        steps = module.bound(current)
        if _SETTING.fullmatch(current) or any(
            s.alias or s.defines or is_function(s) for s in steps
        ):
            continue
        if _DATA.fullmatch(current) or any(_yields_data(s, current, module) for s in steps):
            return True
        sources = {chain[0] for step in steps if step.value for chain in step.uses.now}
        pending += sources - seen
        seen |= sources
    return False


def _yields_data(step: Step, name: str, module: Module) -> bool:
    if step.is_literal:  # a size, if some data set is made with it
        return bool(_SIZE.fullmatch(name)) and any(map(_makes_data, module.mentioning(name)))
    if isinstance(step.node, ast.For):
        return False
    measures = any(chain[-1] == "shape" for chain in step.uses.now)
    return measures or _makes_data(step) or module.is_experiment(step)


def _makes_data(step: Step) -> bool:
    return any(_MAKES_DATA.fullmatch(chain[-1]) for chain in step.uses.calls)
