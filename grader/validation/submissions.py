"""The catalogue's solvers, rewritten as submissions to a given assignment."""

import re

from msgspec import UNSET
from msgspec.structs import replace

from lassocheck.checks.assignment.contracts import contracts
from lassocheck.checks.assignment.reading import read_assignment
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.cases.kind_groups import COMPARED, NETS
from lassocheck.checks.claims import CLAIMS
from lassocheck.reference.catalogue import HERE, Variant

DEFAULT = read_assignment("default")
# The kinds whose answers depend on each function of the worked solution.
AFFECTS: dict[str, tuple[str, ...]] = {
    "soft_threshold": ("threshold", "update", "lasso", "path"),
    "coordinate_update": ("update", "lasso", "path"),
    "lasso_cd": ("lasso", "path"),
    "lasso_path": ("path",),
    "ridge": ("ridge",),
    "elastic_net": ("elastic-net",),
}
PLAIN_NAMES = {key: each.name for key, each in DEFAULT.functions.items()}
PLAIN_NAMES["elastic-net"] = "elastic_net"


def for_the_catalogue(assignment: Assignment) -> Assignment:
    """The functions that the catalogue has solvers for, each called plainly with its words.

    Its mistakes are those of descent, and its solvers need not meet an instructor's own claims.
    Of solvers that are checked alike, one stands for all.
    """
    parts = [c for c in contracts(assignment) if c.kind not in COMPARED]
    own = not (assignment.solution or any(c.function.call for c in parts))
    alike = {
        (c.kind, c.objective, c.ridge_share, *c.function.claims.items()): c
        for c in parts
        if not c.takes_gradient_steps
    }
    functions = {
        c.key: replace(
            c.function,
            name=c.function.name.replace(".", "_"),
            call=UNSET,
            claims={id: weight for id, weight in c.function.claims.items() if own or id in CLAIMS},
        )
        for c in parts
        if c in alike.values()
    }
    claims = assignment.claims if own else UNSET
    return replace(assignment, adapter="", functions=functions, claims=claims)


def is_plain(assignment: Assignment) -> bool:
    """Whether the functions are called as in the default assignment, whatever their names."""
    plain = [contract.terms for contract in contracts(DEFAULT)]
    return all(contract.terms in plain for contract in contracts(assignment))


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
    # The finer mistakes need not show in a caller, so they count only where their own kind does.
    affected = AFFECTS[variant.function][: 1 if variant.when == "plain" else None]
    asked = {id for function in assignment.functions.values() for id in function.claims}
    return (
        possible[variant.when]
        and variant.unless not in asked
        and any(
            each.kind.name in affected
            and (not variant.line or variant.line in each.function.claims)
            for each in contracts(assignment)
        )
    )


def submission(variant: Variant, assignment: Assignment) -> str:
    """Source that defines the assignment's own functions, with no need of its adapter."""
    renamed = {name: f"plain_{name}" for name in PLAIN_NAMES.values()}
    wrappers = []
    for contract in contracts(assignment):
        if contract.kind.name not in PLAIN_NAMES:
            raise Refusal(f"The catalogue has no solvers of the kind {contract.kind.name}.")
        name, plain = contract.function.name, PLAIN_NAMES[contract.kind.name]
        if is_plain(assignment) and renamed[plain] == f"plain_{plain}":
            renamed[plain] = name
        else:
            call = contract.terms | {"twist": variant.twist}
            wrappers.append(f"{name} = in_convention({renamed[plain]}, {call!r})\n")
    source = variant.source
    if any(contract.kind in NETS for contract in contracts(assignment)):  # it needs both files
        source += Variant(
            "", "lasso_cd" if variant.function == "elastic_net" else "elastic_net"
        ).source
    source = re.sub(rf"\b({'|'.join(renamed)})(?=\()", lambda m: renamed[m[1]], source)
    # As text, so that the search for a mistake's line passes over it, and first, so that
    # it is not run again after each edit.
    text = (HERE / "conventions.py").read_text(encoding="utf-8")
    wrap = f"in_convention = (lambda names: exec({text!r}, names) or names['in_convention'])({{}})"
    return "\n".join([wrap, source, *wrappers]) if wrappers else source
