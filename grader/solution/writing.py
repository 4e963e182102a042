"""Write what was understood of a solution as an assignment file, and as a summary."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

import tomlkit

from lassocheck.checks.assignment.contracts import contracts
from lassocheck.checks.banks.bank import Bank
from lassocheck.checks.base.expressions import top_level
from lassocheck.checks.base.schema import Assignment, Convention
from lassocheck.checks.cases.given import expectations
from lassocheck.checks.cases.kind_groups import COMPARED, ON_DATA, SOLVERS
from lassocheck.checks.cases.notation import objective
from lassocheck.checks.kinds import KINDS
from lassocheck.checks.loading.load import load
from lassocheck.checks.loading.nearby import read_files
from lassocheck.grader.solution.trying import Table
from lassocheck.grader.solution.understanding import Understood

SOLVER_WEIGHT = 3  # beside 1 for any other function
CONVENTION = {
    "objective": "rss, rss/2, rss/n or rss/2n, plus alpha times the penalty",
    "intercept": "none, first, last, separate or column",
    "standardise": "true if the solver centres and scales X, then scales back",
    "columns": "any, unit or standardised: what the caller promises about X",
    "path_shape": "rows or columns",
}


def assignment_text(found: Understood) -> str:
    path = found.solution.path
    lines = [
        "format = 1",
        _line("title", _title(found)),
        _line("solution", path.name, "students get it with the bodies removed"),
        _line("given", _given(found), "except these functions and classes, which they get whole"),
        "\n[convention]",
    ]
    for key, comment in CONVENTION.items():
        if key != "path_shape" or key in found.convention:
            lines.append(_line(key, found.convention.get(key, getattr(Convention(), key)), comment))
    lines.append("\n# Delete a table to leave its function out. A call is Python on drawn inputs.")
    for (name, table), points in zip(found.tables.items(), _points(found), strict=True):
        lines.append(f"\n[functions.{tomlkit.key(name).as_string()}]")
        lines += [
            _line(key, value) for key, value in table.items() if key != "name" or name in KINDS
        ]
        lines.append(_line("points", points))
    for name, reason in found.left_out.items():
        lines.append(f"\n# {name} is left out: {' '.join(reason.split())}")
    if environment := _environment(found):
        lines += ["\n[environment]", *(_line(key, value) for key, value in environment.items())]
    return "\n".join([*lines, ""])


def _line(key: str, value: object, comment: str = "") -> str:
    if isinstance(value, dict):
        text = f"{{ {', '.join(_line(tomlkit.key(k).as_string(), v) for k, v in value.items())} }}"
    else:
        text = tomlkit.item(value).as_string()
    return f"{key} = {text}{f'  # {comment}' * bool(comment)}"


def _title(found: Understood) -> str:
    path = found.solution.path
    pattern = (
        r'"# +([^"\\]{3,80})(?:\\n|")'
        if path.suffix == ".ipynb"
        else r'\A\s*"""(.{3,80}?)\.?(?:"""|\n)'
    )
    heading = re.search(pattern, path.read_text(encoding="utf-8-sig", errors="replace"))
    return heading[1].strip() if heading else path.resolve().parent.name


def _points(found: Understood) -> list[int]:
    """Whole numbers that add up to 100."""
    weights = [SOLVER_WEIGHT if KINDS[t["kind"]] in SOLVERS else 1 for t in found.tables.values()]
    ends = [round(100 * sum(weights[:i]) / sum(weights)) for i in range(len(weights) + 1)]
    return [end - start for start, end in pairwise(ends)]


def _given(found: Understood) -> list[str]:
    """Those that only load data. Any other, even a plot, may be a question."""
    names = [name for name in found.left_out if re.match("(load|read)(_|$)", name)]
    path, graded = found.solution.path, list(map(top_level, found.tables))
    definitions = load(read_files(path), [*names, *graded], main=path.name).definitions
    return [name for name in names if "." not in name and not definitions[name].calls]


def _environment(found: Understood) -> Table:
    """A module goes to students only if it just decorates. Any other may hold answers."""
    program = found.solution.program
    nodes = [node for each in program.statements for node in ast.walk(ast.parse(each.code))]
    decorators = {
        id(n) for node in nodes for d in getattr(node, "decorator_list", ()) for n in ast.walk(d)
    }
    used = {n.id for n in nodes if isinstance(n, ast.Name) and id(n) not in decorators}
    files, modules = read_files(found.solution.path), {}
    for module in program.siblings:
        binds = [
            s.binds for s in program.statements if re.match(rf"(from|import) {module}\b", s.code)
        ]
        if (
            f"{module}.py" in files
            and binds
            and used.isdisjoint(sum(binds, ()))
            and ("*",) not in binds
        ):
            modules[module] = f"{module}.py"
    return {"modules": modules} if modules else {}


def summary(found: Understood, assignment: Assignment) -> Iterator[str]:
    for contract in contracts(assignment):
        function, kind = contract.function, contract.kind
        what = "compared with yours" if kind in COMPARED else kind.name
        what += f", for {objective(contract)}" * (kind in ON_DATA)
        yield f"{function.name} ({function.points:g} points): {what}"
        yield f"    {found.tables[function.name]['call']}"
    yield from (f"{name} is left out: {reason}." for name, reason in found.left_out.items())
    if assignment.given:
        yield f"Students get these whole, as `given` lists them: {', '.join(assignment.given)}."
    yield from found.doubts
    environment = assignment.environment
    for module in (
        each for each in found.solution.program.siblings if each not in environment.modules
    ):
        yield (
            f"Your functions use the module {module}, which students do not get. To hand it out, "
            f'add {module} = "{module}.py" to environment.modules.'
        )


def habits(assignment: Assignment, bank: Bank) -> Iterator[str]:
    """What running the solution showed, where that changes how a function is compared."""
    for contract in contracts(assignment):
        known = expectations(bank.cases[contract.kind.drawn_for(contract)])
        if any(each.chance for each in known):
            yield f"{contract.function.name} is compared as a random function."
        if any(each.iterated for each in known):
            yield f"{contract.function.name} iterates, so its tolerance is wider."
