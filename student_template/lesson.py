"""Build the student's notebook, and the solved one, from lesson.md and the worked solution.

In lesson.md, a `python` block becomes a code cell, and an `exercise` block names a function of
the worked solution. After changing either, rebuild lasso.ipynb:

    python -m lassocheck.student_template.lesson
"""

import ast
import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4

from lassocheck.reference import solution

LESSON = Path(__file__).with_name("lesson.md")
TEMPLATE = Path(__file__).with_name("lasso.ipynb")
BLOCK = re.compile(r"^```(python|exercise)\n(.*?)\n```$", re.MULTILINE | re.DOTALL)
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def notebook(solved: bool) -> NotebookNode:
    cells = list(_cells(solved))
    for number, cell in enumerate(cells, start=1):
        cell.id = f"cell-{number:02}"
    built: NotebookNode = v4.new_notebook(cells=cells, metadata=METADATA)
    return built


def _cells(solved: bool) -> Iterator[NotebookNode]:
    parts = BLOCK.split(LESSON.read_text(encoding="utf-8"))
    for prose, kind, body in zip(parts[::3], parts[1::3], parts[2::3], strict=False):
        if prose.strip():
            yield v4.new_markdown_cell(prose.strip())
        yield v4.new_code_cell(_exercise(body, solved) if kind == "exercise" else body)
    yield v4.new_markdown_cell(parts[-1].strip())


def _exercise(name: str, solved: bool) -> str:
    """The worked function, or its signature and docstring above a stub."""
    source = inspect.getsource(getattr(solution, name)).rstrip()
    if solved:
        return source
    function = ast.parse(source).body[0]
    assert isinstance(function, ast.FunctionDef)
    contract = source.splitlines()[: function.body[0].end_lineno]
    return "\n".join([*contract, "    raise NotImplementedError  # your code replaces this line"])


if __name__ == "__main__":
    nbformat.write(notebook(solved=False), TEMPLATE)
