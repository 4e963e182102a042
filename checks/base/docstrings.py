"""Read the text that claims, rules and notes keep in their docstrings."""

import ast
import inspect
from collections.abc import Callable
from typing import cast


def paragraphs(function: Callable[..., object]) -> list[str]:
    """Each on one line. PYTHONOPTIMIZE=2 strips docstrings, and then the source has them."""
    text = inspect.getdoc(function)
    if text is None:
        definition = cast(ast.FunctionDef, ast.parse(inspect.getsource(function)).body[0])
        text = ast.get_docstring(definition) or ""
    return [" ".join(paragraph.split()) for paragraph in text.split("\n\n")]
