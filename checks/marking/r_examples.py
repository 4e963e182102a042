"""The lines of an example, in R."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from lassocheck.checks.base.expressions import as_source
from lassocheck.checks.cases.contract import Contract, variable
from lassocheck.checks.loading.program import Program
from lassocheck.checks.loading.readings import PRELUDE
from lassocheck.checks.running.protocol import Call
from lassocheck.checks.running.r.loader import python_name
from lassocheck.reference.objectives import Array

SUFFIX = "_example"  # the student has an X and a y already
MOST_SHOWN = 200  # numbers of an answer
_RANDOM = ("sample", "sample.int", "rnorm", "runif")


def drops_a_column(program: Program) -> bool:
    """With two columns X[, -j] is a vector, and the error that follows would hide the mistake."""
    codes = (each.code for each in program.statements if each.language == "R")
    return any(re.search(r"\[\s*,\s*-", code) for code in codes)


def r_lines(contract: Contract, program: Program, calls: Sequence[tuple[Call, int]]) -> list[str]:
    """Each call comes with its seed. Empty if an adapter hides the call that R gets."""
    function, lines = contract.function, list[str]()
    words = [*map(variable, function.arguments), *map(variable, function.keywords.values())]
    imports = program.definitions[function.name].imports
    random = any(name.removeprefix("stats::") in _RANDOM for name in imports)
    assigned: list[str] = []
    for call, seed in calls:
        if not (made := _through_adapter(contract, program, call)):
            return []
        name, passed = made
        known = list(zip(words, (*call.args, *call.kwargs.values()), strict=True))
        assignments, arguments = list[str](), list[str]()
        for key, value in (*(("", each) for each in passed.args), *passed.kwargs.items()):
            text = _value(value)
            if np.ndim(value):
                alike = (word for word, given in known if _value(given) == text)
                label = next(alike, f"argument{len(arguments) + 1}") + SUFFIX
                assignments.append(f"{label} <- {text}")
                text = label
            arguments.append(f"{spelt(key, program)} = {text}" if key else text)
        if assignments != assigned:
            lines += (assigned := assignments)
        lines += [f"set.seed({seed})"] * random
        lines.append(f"print({name}({', '.join(arguments)}))")
    return lines


def _through_adapter(contract: Contract, program: Program, call: Call) -> tuple[str, Call] | None:
    """An adapter is in Python, so it is run, with no student code, to see what it passes on."""
    made: list[tuple[str, Call]] = []

    def recorder(name: str) -> Callable[..., None]:
        return lambda *args, **kwargs: made.append((name, Call(args, kwargs)))

    namespace: dict[str, Any] = {key: recorder(name) for key, name in r_names(program).items()}
    namespace["np"] = np
    with suppress(Exception):  # as it will on unpacking the answer
        exec(contract.assignment.adapter, namespace)
        name = contract.function.name
        if contract.function.call:
            exec(as_source(contract.function), namespace)
        namespace["call" if contract.function.call else name](*call.args, **call.kwargs)
    return made[0] if made else None


def r_names(program: Program) -> dict[str, str]:
    """The student's own names, by Python's spelling. Our aliases are not in their session."""
    own = (each for each in program.statements if each.language == "R" and each.place != PRELUDE)
    names = [name for each in own for name in each.binds]
    return {python_name(name): name for name in names} | {name: name for name in names}


def r_numbers(array: Array) -> str:
    """R ignores axes of length 1."""
    array = array.squeeze()
    if array.size > MOST_SHOWN:
        return f"{' × '.join(map(str, array.shape))} numbers"
    if array.ndim == 0:
        return f"{array + 0.0:.7g}".replace("nan", "NaN").replace("inf", "Inf")
    return f"{'c' if array.ndim == 1 else 'rbind'}({', '.join(map(r_numbers, array))})"


def spelt(keyword: str, program: Program) -> str:
    """As the student's code has it, where Python has to write max_iter or lambda_."""
    code = "".join(statement.code for statement in program.statements if statement.language == "R")
    others = keyword.rstrip("_"), keyword.replace("_", ".")
    return next((word for word in (keyword, *others) if word in code), keyword)


def _value(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return "NULL" if value is None else str(value).upper()
    if isinstance(value, str):
        return repr(value)
    array = np.asarray(value, float)
    numbers = ", ".join(repr(each + 0.0).removesuffix(".0") for each in array.ravel().tolist())
    if array.ndim < 2:
        return f"c({numbers})" if array.ndim else numbers
    rows, columns = array.shape
    names = f'dimnames = list(NULL, paste0("V", 1:{columns}))'
    return f"matrix(c({numbers}), nrow = {rows}, byrow = TRUE, {names})"
