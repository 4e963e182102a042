"""Python 2 put None below every number, and solvers use it for "no change measured yet"."""

import ast
from collections.abc import Iterator

NONE_LOWEST = "def _ordered(value): return -1e999 if value is None else value"

_ORDERINGS = ast.Lt | ast.LtE | ast.Gt | ast.GtE


def with_none_lowest(code: str) -> str:
    """If a statement assigns None, pass what it compares through `_ordered`, on the same lines."""
    nodes = list(ast.walk(ast.parse(code))) if "None" in code else []
    is_python3 = any(isinstance(node, ast.JoinedStr) for node in nodes)
    if is_python3 or not any(map(_assigns_none, nodes)):
        return code
    lines = code.encode("utf-8").split(b"\n")  # the parser counts columns in bytes
    for row, column, text in sorted(_insertions(nodes), reverse=True):
        line = lines[row - 1]
        lines[row - 1] = line[:column] + text + line[column:]
    return b"\n".join(lines).decode("utf-8")


def _assigns_none(node: ast.AST) -> bool:
    parts = ast.walk(node.value) if isinstance(node, ast.Assign) else ()
    return any(isinstance(part, ast.Constant) and part.value is None for part in parts)


def _insertions(nodes: list[ast.AST]) -> Iterator[tuple[int, int, bytes]]:
    for node in nodes:
        if isinstance(node, ast.Compare) and all(isinstance(op, _ORDERINGS) for op in node.ops):
            for operand in (node.left, *node.comparators):
                if isinstance(operand, ast.Name | ast.Subscript | ast.Attribute):
                    yield operand.lineno, operand.col_offset, b"_ordered("
                    yield operand.end_lineno or 0, operand.end_col_offset or 0, b")"
