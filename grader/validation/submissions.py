"""The catalogue's solvers, rewritten as submissions to a given assignment."""

import re

from msgspec import to_builtins

from lassocheck.checks.assignment.reading import read_assignment
from lassocheck.checks.base.schema import Assignment, Convention, Role
from lassocheck.checks.cases.contract import Contract
from lassocheck.reference.catalogue import HERE, Variant

DEFAULT = read_assignment("default")
# The roles whose answers depend on each function of the worked solution.
AFFECTS: dict[str, tuple[Role, ...]] = {
    "soft_threshold": ("threshold", "update", "lasso", "path"),
    "coordinate_update": ("update", "lasso", "path"),
    "lasso_cd": ("lasso", "path"),
    "lasso_path": ("path",),
    "ridge": ("ridge",),
}


def is_plain(assignment: Assignment) -> bool:
    """Whether the functions are called as in the default assignment, whatever their names."""
    return assignment.convention == Convention() and all(
        _contract(assignment, role) == _contract(DEFAULT, role) for role in assignment.functions
    )


def suits(variant: Variant, assignment: Assignment) -> bool:
    """Whether this assignment could tell the variant from the worked solution."""
    convention = assignment.convention
    possible = {
        "always": True,
        "plain": is_plain(assignment),
        "not-plain": not is_plain(assignment),
        "intercept": convention.intercept != "none" and convention.columns != "standardised",
        "standardise": convention.standardise,
    }
    # The finer mistakes need not show in a caller, so they count only where their own role does.
    affected = AFFECTS[variant.function][: 1 if variant.when == "plain" else None]
    return possible[variant.when] and any(
        role in affected and (not variant.line or variant.line in function.claims)
        for role, function in assignment.functions.items()
    )


def submission(variant: Variant, assignment: Assignment) -> str:
    """Source that defines the assignment's own functions, with no need of its adapter."""
    renamed = {name: f"plain_{name}" for name in DEFAULT.names}
    wrappers = []
    for role, function in assignment.functions.items():
        plain = DEFAULT.functions[role].name
        if is_plain(assignment):
            renamed[plain] = function.name
        else:
            contract = _contract(assignment, role) | {"twist": variant.twist}
            wrappers.append(f"{function.name} = in_convention({renamed[plain]}, {contract!r})\n")
    source = re.sub(rf"\b({'|'.join(renamed)})(?=\()", lambda m: renamed[m[1]], variant.source)
    conventions = (HERE / "conventions.py").read_text(encoding="utf-8") if wrappers else ""
    return "\n".join([source, conventions, *wrappers])


def _contract(assignment: Assignment, role: Role) -> dict[str, object]:
    function = assignment.functions[role]
    return to_builtins(assignment.convention) | {  # type: ignore[no-any-return]
        "role": role,
        "objective": Contract(assignment, role).objective,
        "y_shape": function.y_shape or assignment.convention.y_shape,
        "arguments": function.arguments,
        "keywords": function.keywords,
        "extra_returns": function.extra_returns,
    }
