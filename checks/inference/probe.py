"""Look at a solver from inside its own process.

This is sent there as text, so it keeps to Python 3.9, the standard library and NumPy.
"""

from __future__ import annotations

import builtins
import contextlib
import dis
import inspect
import itertools
import json
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

MOST_NUMBERS = 24  # in anything that could be an answer to a trial call
MOST_FOUND = 30
HARMLESS_ERRORS = 3  # of floating point, such as a huge starting value gives
CALLS_AFTER_OVERFLOW = 30_000
COMPILERS = {"numba", "jax", "torch", "tensorflow", "pyximport", "theano", "pytensor"}


def probe(namespace: dict[str, Any], text: str, *arguments: Any) -> Any:
    """Describe the solver named `text` or, given arguments, search what its trial returns.

    Only numbers can be sent back, so the answer is JSON as bytes.
    """
    if arguments:
        found: dict[int, list[tuple[str, Any]]] = {}
        with _defined(namespace, text, arguments[0]) as trial:
            parts = trial(*arguments[1:])
            predict = parts.pop("predicted", None)
            for name, value in parts.items():  # `fit` may return `self`
                found.setdefault(id(value), list(_numbers(name, value))[:MOST_FOUND])
            # Last, as it may change the attributes. It may also be missing or unfinished.
            with contextlib.suppress(Exception, SystemExit):
                found[0] = [("predicted", predict().astype(float).tolist())]
        reply: Any = {place: value for pairs in found.values() for place, value in pairs}
    else:
        solver = eval(text, namespace)
        reply = {**_describe(solver), **_surroundings(solver, namespace)}
    return np.frombuffer(json.dumps(reply).encode(), np.uint8)


def answer(namespace: dict[str, Any], source: str, impatient: bool, *arguments: Any) -> Any:
    with _defined(namespace, source, impatient) as trial:
        return trial(*arguments)


@contextlib.contextmanager
def _defined(namespace: dict[str, Any], source: str, impatient: bool) -> Iterator[Any]:
    """The function that `source` defines. Any global variable that it sets is put back."""
    before = namespace.copy()
    try:
        exec(source, namespace)
        with _stopped_after_overflow() if impatient else contextlib.nullcontext():
            yield namespace["lassocheck_trial"]
    finally:
        for name in namespace.keys() - before.keys():
            del namespace[name]
        namespace.update(before)


@contextlib.contextmanager
def _stopped_after_overflow() -> Iterator[None]:
    """A loop that has diverged seldom meets its stopping rule, so its time limit is not awaited."""
    earlier, calls = sys.getprofile(), itertools.count()
    errors: list[str] = []  # from the first overflow on

    def count(frame: Any, event: str, _: Any) -> None:
        if event.endswith("call") and next(calls) == CALLS_AFTER_OVERFLOW:
            sys.setprofile(None)
            if len(errors) > HARMLESS_ERRORS or _holds_nan(frame):
                raise OverflowError("it diverges, and does not stop")

    def flagged(error: str, _: int) -> None:
        if error == "overflow" and not errors:
            sys.setprofile(count)
        if error == "overflow" or errors:
            errors.append(error)

    try:
        with np.errstate(over="call", invalid="call", call=flagged):
            yield
    finally:
        if sys.getprofile() is not earlier:
            sys.setprofile(earlier if callable(earlier) else None)


def _holds_nan(frame: Any) -> bool:
    """Whether an array in the solver's own calls does."""
    while frame and frame.f_code.co_name != "lassocheck_trial":
        arrays = (value for value in frame.f_locals.values() if isinstance(value, np.ndarray))
        if any(array.dtype.kind == "f" and np.isnan(array).any() for array in arrays):
            return True
        frame = frame.f_back
    return False


def _surroundings(solver: Any, namespace: dict[str, Any]) -> dict[str, Any]:
    """Only a file's globals are offered: those of an imported module are not ours to set."""
    pending, seen = [solver], set()
    variables: dict[str, None] = {}
    modules = set(sys.modules)
    for each in pending:
        if id(each) in seen:
            continue
        seen.add(id(each))
        if isinstance(each, type):
            pending += [method for _, method in inspect.getmembers(each, inspect.isfunction)]
        elif inspect.isfunction(each) and each.__globals__ is namespace:
            pending.append(each.__code__)
        elif inspect.iscode(each):
            pending += filter(inspect.iscode, each.co_consts)
            for step in dis.get_instructions(each):
                if step.opname == "IMPORT_NAME":
                    modules.add(step.argval.partition(".")[0])
                elif step.opname == "LOAD_GLOBAL":
                    value = namespace.get(step.argval, getattr(builtins, step.argval, None))
                    if callable(value) or inspect.ismodule(value):
                        pending.append(value)
                    else:
                        variables[step.argval] = None
    return {"globals": list(variables), "compiles": bool(modules & COMPILERS)}


def _describe(solver: Any) -> dict[str, Any]:
    is_class = isinstance(solver, type)
    if not (is_class or hasattr(solver, "fit") or not callable(solver)):
        return {"form": "function", "parameters": _parameters(solver)}
    own = inspect.getmembers(solver if is_class else type(solver), inspect.isfunction)
    attributes = [name for _, method in own for name in method.__code__.co_names]
    attributes = attributes if is_class else [*getattr(solver, "__dict__", ()), *attributes]
    return {
        "form": "class" if is_class else "instance",
        "parameters": _parameters(solver) if is_class else [],
        "methods": {
            name: [each for each in _parameters(method) if each["name"] != "self"]
            for name, method in own
            if name == "__call__" or not name.startswith("_")
        },
        "attributes": [a for a in dict.fromkeys(attributes) if a not in dict(own)][:300],
    }


def _parameters(function: Any) -> list[dict[str, Any]]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # compiled
        parameters = inspect.signature(lambda *args: None).parameters.values()
    constants = getattr(getattr(function, "__code__", None), "co_consts", ())
    words = [word for word in constants if isinstance(word, str) and word.isidentifier()]
    named = [
        {
            "name": each.name,
            "default": None if each.default is each.empty else repr(each.default)[:30],
            "keyword": each.kind is each.KEYWORD_ONLY,
            "words": words[:4],
        }
        for each in parameters
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]
    if any(each.kind is each.VAR_POSITIONAL for each in parameters):  # a wrapper hides them
        given = sum(not each["keyword"] and each["name"] != "self" for each in named)
        named += [{"name": name} for name in ("X", "y", "alpha")[given:]]
    return named


def _numbers(place: str, value: Any, depth: int = 3) -> Iterator[tuple[str, Any]]:
    """Each small array in `value`, with the expression that gives it."""
    if value is None and place == "fitted.intercept_":
        yield f"{place} is None", True
    if hasattr(value, "toarray"):
        place, value = f"{place}.toarray()", value.toarray()
    with contextlib.suppress(Exception):
        array = np.asarray(value)
        if array.dtype.kind in "biuf" and 0 < array.size <= MOST_NUMBERS:
            yield place, array.tolist()
        if array.dtype.kind in "biuf" and array.squeeze().ndim < 2:
            return
    inner: list[tuple[str, Any]] = []
    if isinstance(value, dict) and value and all(isinstance(key, float) for key in value):
        path = [value[key] for key in sorted(value, reverse=True)]  # as the trial's penalties are
        yield from _numbers(f"list(map({place}.get, alphas))", path, 0)
    elif isinstance(value, dict):
        inner = [(f"[{key!r}]", item) for key, item in value.items() if isinstance(key, str)]
    elif isinstance(value, tuple) or (isinstance(value, list) and len(value) < 3):
        inner = [(f"[{index}]", item) for index, item in enumerate(value)]
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim and len(value)):
        inner = [("[-1]", value[-1])]  # a history
        if isinstance(value, np.ndarray) and value.ndim == 2 and value.size:
            inner.append(("[:, -1]", value[:, -1]))
    elif not inspect.ismodule(value):
        names = [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
        for name in dict.fromkeys(["coef_", "intercept_", "fit_intercept", *names]):
            with contextlib.suppress(Exception):
                inner.append((f".{name}", getattr(value, name)))
    for step, item in inner if depth else ():
        yield from _numbers(place + step, item, depth - 1)
