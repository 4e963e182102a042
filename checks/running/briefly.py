"""Run a statement only for what it does at once, such as changing a setting.

The child process imports this, so it keeps to Python 3.9 and the standard library.
"""

from __future__ import annotations

import ast
import contextlib
import sys
from collections.abc import Callable, Container
from types import FrameType
from typing import Any

# Calls, and lines of the student's own. They are counted so that a busy machine cuts no more.
MAX_EVENTS = 10_000


class _Cut(BaseException):
    """Raised in a statement that has turned to real work."""


def run_briefly(
    nodes: list[ast.stmt],
    evaluate: Callable[[ast.AST, str], Any],
    own_files: Container[str],
    graded: Container[str],
) -> None:
    """Stop each where it calls a graded function, imports a package or goes on for long.

    Each statement under an `if` gets its own chance, as a script's main block holds many.
    """
    events = 0

    def trace(frame: FrameType, event: str, _: object) -> Any:
        nonlocal events
        events += 1
        code = frame.f_code
        if code.co_filename in own_files:
            if code.co_name in graded or events > MAX_EVENTS:
                raise _Cut
            return trace
        if _loads_package(frame) or events > MAX_EVENTS:
            raise _Cut
        return None

    for node in nodes:
        events, inner = 0, []
        with contextlib.suppress(BaseException):
            sys.settrace(trace)
            if isinstance(node, ast.If):
                inner = node.body if evaluate(ast.Expression(node.test), "eval") else node.orelse
            else:
                evaluate(ast.Module([node], []), "exec")
        sys.settrace(None)
        run_briefly(inner, evaluate, own_files, graded)


def _loads_package(frame: FrameType) -> bool:
    code = frame.f_code
    if code.co_name != "<module>" or "-packages" not in code.co_filename:
        return False
    return not frame.f_globals.get("__name__", "").startswith("numpy.")  # which loads parts late
