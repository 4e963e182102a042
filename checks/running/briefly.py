"""Try a statement that the graded functions may not need, and undo it unless it finishes.

The child process imports this, so it keeps to Python 3.9, the standard library and NumPy.
"""

from __future__ import annotations

import builtins
import contextlib
import re
import sys
from collections.abc import Container, Iterator
from importlib.util import find_spec
from types import FrameType
from typing import Any

from numpy import ndarray

# Calls, and lines of the student's own. They are counted so that a busy machine cuts no more.
MAX_EVENTS = 10_000
_LARGEST_SETTING = 1000  # items; anything longer is data


class _Cut(BaseException):
    """Raised in a statement that has turned to real work."""


class Inert:
    """Stands in for IPython or a package: whatever is asked of it, it does nothing."""

    def __getattr__(self, name: str) -> Inert:
        return self

    def __call__(self, *args: object, **kwargs: object) -> Inert:
        return self


@contextlib.contextmanager
def briefly(own_files: Container[str], graded: Container[str]) -> Iterator[None]:
    """Stop where it calls a graded function or goes on for long. Packages are not loaded for it."""
    events, real_import = 0, builtins.__import__

    def trace(frame: FrameType, event: str, _: object) -> Any:
        nonlocal events
        code = frame.f_code
        own = code.co_filename in own_files
        loads = code.co_name == "<module>" and _is_package(code.co_filename)
        events += 1 + MAX_EVENTS * (code.co_name in graded if own else loads)
        if events > MAX_EVENTS:
            raise _Cut
        return trace if own else None

    def cheap_import(name: str, *args: Any, **kwargs: Any) -> Any:
        asked = sys.gettrace() is trace and sys._getframe(1).f_code.co_filename in own_files
        spec = asked and name not in sys.modules and find_spec(name.partition(".")[0])
        return Inert() if spec and _is_package(spec.origin) else real_import(name, *args, **kwargs)

    vars(builtins)["__import__"] = cheap_import
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(None)
        vars(builtins)["__import__"] = real_import
    if events > MAX_EVENTS:  # the statement caught it
        raise _Cut


def _is_package(file: str | None) -> bool:
    """NumPy does not count, as it loads its parts late."""
    return bool(re.search(r"-packages.(?!numpy\b)", file or ""))


@contextlib.contextmanager
def whole_or_undone(namespaces: list[dict[str, Any]]) -> Iterator[None]:
    """Only the student's variables are put back. A library's settings, such as np.seterr, stay."""
    saved = list(_copies(namespaces))
    with contextlib.suppress(BaseException):
        yield
        before = saved[: len(namespaces)]
        if not any(
            type(now.get(k)) is Inert is not type(old[k]) for now, old in before for k in old
        ):
            return
    for value, old in saved:
        if isinstance(value, type):
            for name in (name for name in old if vars(value).get(name) is not old[name]):
                setattr(value, name, old[name])
        elif isinstance(value, (dict, set)):
            value.clear()
            value.update(old)
        else:
            with contextlib.suppress(ValueError):  # a read-only array
                value[:] = old


def _copies(namespaces: list[dict[str, Any]]) -> Iterator[tuple[Any, Any]]:
    """The namespaces, then whatever they lead to that can be changed, each with its contents."""
    modules = {"types", "argparse", *(each.get("__name__") for each in namespaces)}
    pending: list[Any] = list(namespaces)
    seen = {id(vars(builtins))}
    for position, value in enumerate(pending):
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, (dict, list, set, tuple)):
            if len(value) <= _LARGEST_SETTING or position < len(namespaces):
                pending += value.values() if isinstance(value, dict) else value
                yield from () if isinstance(value, tuple) else [(value, value.copy())]
        elif type(value) is ndarray:
            if value.ndim and value.size <= _LARGEST_SETTING:
                yield value, value.copy()
        elif isinstance(value, type):
            if value.__module__ in modules:
                pending += vars(value).values()
                yield value, dict(vars(value))
        elif type(value).__module__ in modules:
            pending.append(getattr(value, "__dict__", None))
