"""Read an assignment file. A mistake in it gets a message that names the key and the fix."""

import difflib
import keyword
import re
import tomllib
from collections.abc import Iterable, Iterator
from filecmp import cmp
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.kit import CARRIED
from lassocheck.checks.base.schema import Assignment, Convention, Function, Role
from lassocheck.checks.base.text import printable
from lassocheck.checks.cases.case import ROLES, SOLVERS
from lassocheck.checks.cases.contract import WORDS
from lassocheck.checks.claims import CLAIMS, CORE

PRESETS = Path(__file__).with_name("presets")
FILE_NAME = "assignment.toml"
# What a function must be given to have an answer. For an update, any one of three sets will do.
ENOUGH: dict[Role, tuple[tuple[str, ...], ...]] = {
    "threshold": (("a", "t"),),
    "update": (
        ("X", "y", "beta", "j", "alpha"),
        ("residual", "column", "alpha"),
        ("residual", "X", "j", "alpha"),
    ),
    "lasso": (("X", "y", "alpha"),),
    "path": (("X", "y", "alphas"),),
    "ridge": (("X", "y", "alpha"),),
}
# With no claims listed: the notes' claims, and these, which the convention itself states.
IMPLIED = ("output-shape", "path-order")


def presets() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def locate(source: str) -> Path:
    """`source` is a preset, a file, or a folder that holds assignment.toml."""
    path = Path(source)
    if (path / FILE_NAME).is_file():
        return path / FILE_NAME
    if path.is_file():
        return path
    if source.lower() in presets():
        return PRESETS / f"{source.lower()}.toml"
    raise Refusal(f"There is no assignment file {source}. The presets are {', '.join(presets())}.")


def nearby(folder: Path) -> str:
    """The assignment in this folder, or else the default one."""
    return str(folder / FILE_NAME) if (folder / FILE_NAME).is_file() else "default"


def for_own_work(folder: Path) -> str:
    """The assignment in this folder or the current one, or else a kit's own, or the default."""
    files = [path for place in (folder, Path(), CARRIED) if (path := place / FILE_NAME).is_file()]
    if not files:
        return "default"
    # A copy of the kit's own may have been moved without its cases.
    return str(files[-1] if files[-1].parent == CARRIED and cmp(files[0], files[-1]) else files[0])


def describe(assignment: Assignment, source: str) -> str:
    """Says which assignment a check used."""
    path = locate(source)
    origins = {CARRIED: "the installed kit's", PRESETS: f"the {path.stem} preset"}
    origin = origins.get(path.parent, str(path))
    if source == "default":
        origin += f"; if your course has an {FILE_NAME}, put it beside your work"
    return printable(f"Assignment: {assignment.title} ({origin})")


def read_assignment(source: str) -> Assignment:
    path = locate(source)
    try:
        if not (table := _table(path)):
            raise Refusal("It is empty. `lassocheck init` writes a whole one.")
        return parse(table)
    except tomllib.TOMLDecodeError as error:
        advice = 'Text goes between straight quotes, like "this".'
        raise Refusal(f"{path}: {error}. {advice}") from error
    except (Refusal, UnicodeError) as error:
        raise Refusal(f"{path}: {error}") from error


def parse(table: dict[str, Any]) -> Assignment:
    table = _checked_keys(table | {"seed": str(table.get("seed", ""))}, Assignment, "")
    try:
        convention = msgspec.convert(table.get("convention", {}), Convention)
        table["functions"] = {
            role: default_function(role, convention, edges=False) | given
            for role, given in (table.get("functions") or {role: {} for role in ROLES}).items()
        }
        assignment = msgspec.convert(table, Assignment)
    except msgspec.ValidationError as error:
        raise Refusal(str(error).replace("`$.", "`")) from error
    for complaint in _complaints(assignment):
        raise Refusal(complaint)
    return assignment


def default_function(role: Role, convention: Convention, *, edges: bool) -> dict[str, Any]:
    """The default assignment's table for a role, with the claims that suit the convention."""
    table: dict[str, Any] = _table(PRESETS / "default.toml")["functions"][role]
    weights = table["claims"] | {"intercept": table["points"] / 10}
    table["claims"] = {
        id: weight
        for id, weight in weights.items()
        if role in CLAIMS[id].roles
        and CLAIMS[id].allows(convention)
        and (edges or CLAIMS[id].kind == "theorem" or id in IMPLIED)
    }
    return table


def _table(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def _choose(word: object, choices: Iterable[Any]) -> str:
    choices = [str(choice) for choice in choices]
    close = difflib.get_close_matches(str(word), choices, n=1)
    return f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(choices)}."


def _checked_keys(value: Any, kind: Any, key: str) -> Any:
    """Walk the table beside the schema, to name a wrong key or word in full and suggest one."""
    options = [o for o in (kind, *get_args(kind)) if get_origin(o) is Literal]
    if get_origin(kind) is dict and isinstance(value, dict):
        names, items = get_args(kind)
        return {
            _checked_keys(name, names, f"{key}.{name}"): _checked_keys(item, items, f"{key}.{name}")
            for name, item in value.items()
        }
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        if not isinstance(value, dict):
            raise Refusal(f"{key[1:]} must be a table: put its keys under [{key[1:]}].")
        fields = get_type_hints(kind, include_extras=True)
        for name in value.keys() - fields.keys():
            misplaced = name in Assignment.__struct_fields__
            advice = "Move it above the first [table]." if misplaced else _choose(name, fields)
            raise Refusal(f"{f'{key}.{name}'[1:]} is not a key. {advice}")
        return {n: _checked_keys(item, fields[n], f"{key}.{n}") for n, item in value.items()}
    if options and get_origin(kind) is not dict:
        value = value.strip().lower() if isinstance(value, str) else value
        if value not in get_args(options[0]):
            raise Refusal(f"{key[1:]} cannot be {value!r}. {_choose(value, get_args(options[0]))}")
        return value
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        advice = (
            "Give a day and a time: 2031-03-14T23:59:00-05:00" if key == ".late.due" else str(error)
        )
        shown = repr(value) if isinstance(value, str) else value
        raise Refusal(f"{key[1:]} cannot be {shown}. {advice}.") from error
    return value


def _complaints(assignment: Assignment) -> Iterator[str]:
    convention = assignment.convention
    if convention.standardise and convention.intercept in ("none", "column"):
        yield (
            "convention.standardise centres X, which needs an intercept. "
            "Set convention.intercept to first, last or separate."
        )
    if convention.standardise and convention.columns != "any":
        yield "convention.columns must be any when the solver standardises them itself."
    if assignment.environment.python and assignment.environment.requirements:
        yield "environment.python and environment.requirements exclude each other. Keep one."
    if len(set(assignment.names)) < len(assignment.names):
        yield "Two functions have the same name. Change one functions.*.name."
    if assignment.late.percent_per_day and not assignment.late.due:
        yield "late.percent_per_day needs a deadline. Set late.due."
    if not assignment.max_score:
        yield "No function has any points. Set functions.*.points."
    if not assignment.credit.slip > assignment.credit.wrong >= assignment.credit.attempt:
        yield "credit.slip must be above credit.wrong, and that at least credit.attempt."
    try:
        compile(assignment.adapter, "adapter", "exec")
    except SyntaxError as error:
        yield f"adapter must be Python source, but line {error.lineno} is not: {error.msg}."
    if re.fullmatch(r"\S+\.py", assignment.adapter):
        yield 'adapter holds the code itself, not a file name: adapter = """ ... """.'
    for role, function in assignment.functions.items():
        for complaint in _function_complaints(role, function, convention):
            yield f"functions.{role}.{complaint}"


def _is_no_name(text: str) -> bool:
    return keyword.iskeyword(text) or not text.isidentifier()


def _function_complaints(role: Role, function: Function, convention: Convention) -> Iterator[str]:
    if _is_no_name(function.name):
        yield f"name cannot be {function.name!r}. Give a function's name, or add an adapter."
    for word in function.arguments:
        if isinstance(word, str) and word not in WORDS[role]:
            yield f"arguments cannot hold {word!r}. {_choose(word, WORDS[role])}"
    for key in filter(_is_no_name, function.keywords):
        yield f"keywords cannot hold {key!r}, which is not a Python name."
    given = {"X" if w == "X.T" else w for w in (*function.arguments, *function.keywords.values())}
    lacking = min(
        ([word for word in words if word not in given] for words in ENOUGH[role]), key=len
    )
    if role == "update" and convention.intercept == "column" and "j" not in given:
        lacking.append("j")  # or it cannot tell which coefficient has no penalty
    if lacking:
        yield f"arguments must include {' and '.join(lacking)}."
    suited = [id for id, claim in CLAIMS.items() if role in claim.roles]
    for id in function.claims:
        if id not in suited:
            yield f"claims.{id} is not a claim about this function. {_choose(id, suited)}"
        elif not CLAIMS[id].allows(convention):
            yield f"claims.{id} tests what this [convention] rules out. Remove it."
    if not function.claims.get(CORE[role].id):
        yield f"claims must give a weight to {CORE[role].id}, which decides whether it is right."
    if role in SOLVERS and convention.intercept != "none" and "intercept" not in function.claims:
        yield "claims must list intercept, or any intercept would pass. Add `intercept = 4`, say."
