"""The instructor's solution with the answers taken out.

It is built up from what may stay, so outputs, metadata and whatever else a file holds are lost.
"""

import ast
import copy
import re
from collections.abc import Collection, Iterator
from itertools import chain, groupby
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.expressions import top_level
from lassocheck.checks.loading.documents import tidy_source
from lassocheck.student_template.lesson import notebook as lesson

# As nbgrader and otter mark them. A mark stays open from one cell to the next.
_MARK = r"\s*(?:#+|<!--|=+) *"
BEGIN = re.compile(rf"{_MARK}BEGIN (SOLUTION|HIDDEN TESTS)|\s*### *SOLUTION *$", re.IGNORECASE)
END = re.compile(rf"{_MARK}END (SOLUTION|HIDDEN TESTS)", re.IGNORECASE)
ONE_LINE = re.compile(r"\S.*# *SOLUTION( NO PROMPT)? *$")
OLD_CODE = re.compile(r"\s*#+\s*(def \w+\(|return\b)")
MAGIC = re.compile(r"^([ \t]*)(?:[%!?]|\w+ *= *[%!]|[\w.]+\?+$).*", re.MULTILINE)
TELLING = 25  # characters that make a line of a body recognisable elsewhere

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Blanker:
    def __init__(self, given: Collection[str], graded: Collection[str] = ()) -> None:
        self.given, self.graded = given, graded
        self.open = ""  # where the mark is that began this solution, if it is in one
        self.removed: dict[str, set[str]] = {}  # the telling lines of each body

    def script(self, path: Path) -> str:
        code = self.code(tidy_source(path.read_text(encoding="utf-8-sig")), path.name)
        self._require_gone({path.name: code})
        return code

    def notebook(self, path: Path) -> NotebookNode:
        cells = {}
        saved = nbformat.reads(path.read_text(encoding="utf-8-sig"), 4)
        for number, cell in enumerate(saved.cells, 1):
            source, place = tidy_source(cell.source), f"cell {number}"
            graded = cell.metadata.get("nbgrader", {}).get("solution")
            has_marks = any(map(BEGIN.match, source.split("\n")))
            tagged = "solution" in cell.metadata.get("tags", ()) or bool(graded and not has_marks)
            if cell.cell_type == "code":
                cells[place] = new_code_cell(self.code(source, place, whole=tagged))
                continue
            rows = source.split("\n")
            hidden = [each or tagged for each in self._marked(rows, place)]
            prose = _shown(list(zip(rows, hidden, strict=True)), "Your answer here.")
            pictures = {k: v for k, v in cell.get("attachments", {}).items() if k in prose}
            cells[place] = new_markdown_cell(
                prose, **({"attachments": pictures} if pictures else {})
            )
        self._require_gone({place: cell.source for place, cell in cells.items()})
        blank: NotebookNode = new_notebook(
            cells=list(cells.values()), metadata=lesson(solved=False).metadata
        )
        return blank

    def code(self, source: str, place: str, *, whole: bool = False) -> str:
        """With `whole`, only the imports and the stubs of graded functions stay."""
        try:
            tree = ast.parse(source)
        except SyntaxError:
            try:
                tree = ast.parse(MAGIC.sub(r"\1pass", source))
            except SyntaxError as error:
                raise Refusal(
                    f"In your solution, {place}, line {error.lineno} is not Python, so the answers "
                    "in it cannot be found. Mend it or remove it."
                ) from None
        lines = source.split("\n")
        hidden = [each or whole for each in self._marked(lines, place)]
        for first, last, hide in chain(_old_code(lines), self._outline(tree, whole=whole)):
            hidden[first:last] = [hide] * (last - first)
        rows = list(zip(lines, hidden, strict=True))
        for node, name in sorted(self._answers(tree, ""), key=lambda pair: -pair[0].lineno):
            first, last = _first_row(node), node.end_lineno or 0
            indent = _indent(lines[first])
            for row in range(last, len(lines)):  # comments that end its body
                if lines[row].strip() and len(_indent(lines[row])) <= len(indent):
                    break
                last = row + 1 if lines[row].strip() else last
            self._note(name, node, lines)
            hide = hidden[first] and name not in self.graded
            rows[first:last] = [(line, hide) for line in _stub(node, source, indent)]
        return _shown(rows, "...  # Your code here.")

    def _marked(self, lines: list[str], place: str) -> list[bool]:
        hidden = []
        for number, line in enumerate(lines, 1):
            if END.match(line) and not self.open:
                raise Refusal(
                    f"In your solution, {place}, line {number} ends a solution that never began. "
                    "Put ### BEGIN SOLUTION where it starts."
                )
            if BEGIN.match(line):
                self._require_ended()
                self.open = f"{place}, line {number}"
            hidden.append(bool(self.open or ONE_LINE.search(line)))
            self.open *= not END.match(line)
        return hidden

    def _require_ended(self) -> None:
        """Or a heading such as "### Solution" would take the later questions with it."""
        if self.open:
            raise Refusal(
                f"In your solution, {self.open} begins a solution that never ends. "
                "Put ### END SOLUTION after it."
            )

    def _outline(self, tree: ast.Module, *, whole: bool) -> Iterator[tuple[int, int, bool]]:
        """Rows that stay, or go, whatever the marks say."""
        for node in tree.body:
            rows = _first_row(node), node.end_lineno or 0
            match node:
                case ast.Import() | ast.ImportFrom() if whole:
                    yield *rows, False
                case ast.ClassDef(name, body=body) if name in map(top_level, self.graded):
                    yield rows[0], max(node.lineno, _first_row(body[0])), False
                    plain = filter(_only_stores, body)
                    yield from ((_first_row(each), each.end_lineno or 0, False) for each in plain)
                case ast.Assign(value=ast.Call(args=[ast.Lambda(), *_])):  # as np.vectorize takes
                    yield *rows, True

    def _answers(self, parent: ast.AST, owner: str) -> Iterator[tuple[ast.stmt, str]]:
        for node in ast.iter_child_nodes(parent):
            match node:
                case ast.ClassDef(name):
                    yield from () if name in self.given else self._answers(node, f"{name}.")
                case (
                    ast.FunctionDef(name)
                    | ast.AsyncFunctionDef(name)
                    | ast.Assign([ast.Name(name)], ast.Lambda())
                ):
                    if owner + name not in self.given and not _only_stores(node):
                        yield node, owner + name
                case _:
                    yield from self._answers(node, owner)

    def _note(self, name: str, node: ast.stmt, lines: list[str]) -> None:
        body = node.body[bool(ast.get_docstring(node)) :] if isinstance(node, Function) else []
        rows = lines[body[0].lineno - 1 : node.end_lineno] if body else []
        telling = {row.strip() for row in rows if len(row.strip()) >= TELLING}
        self.removed[name] = {
            row for row in telling if not row.startswith(("#", "import ", "from "))
        }

    def _require_gone(self, texts: dict[str, str]) -> None:
        """A copy may be left in the prose, in a comment or in a function that is given."""
        self._require_ended()
        for name, telling in self.removed.items():
            for place, text in texts.items():
                enough = (
                    1 if len(telling) == 1 and name in self.graded else max(2, len(telling) / 2)
                )
                if sum(line in text for line in telling) >= enough:
                    raise Refusal(
                        f"In your solution, {place} repeats the body of {name}. Remove that, or "
                        "put it between the lines ### BEGIN SOLUTION and ### END SOLUTION."
                    )


def _shown(rows: list[tuple[str, bool]], filler: str) -> str:
    """Each run of hidden lines gives way to one filler."""
    lines = []
    for hidden, group in groupby(rows, lambda row: row[1]):
        run = [line for line, _ in group]
        written = [line for line in run if line.strip()]
        lines += [_indent(written[0]) + filler] if hidden and written else run
    return "\n".join(lines)


def _old_code(lines: list[str]) -> Iterator[tuple[int, int, bool]]:
    """Blocks of comments that hold a function or a part of one."""
    for comments, group in groupby(range(len(lines)), lambda row: lines[row].startswith("#")):
        rows = list(group)
        if comments and any(OLD_CODE.match(lines[row]) for row in rows):
            yield rows[0], rows[-1] + 1, True


def _first_row(node: ast.stmt) -> int:
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) - 1


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _only_stores(node: ast.stmt) -> bool:
    """A constructor that keeps its arguments is no answer."""
    if not (isinstance(node, ast.FunctionDef) and node.name == "__init__"):
        return False
    plain = (
        ast.Assign,
        ast.Expr,
        ast.Name,
        ast.Attribute,
        ast.Constant,
        ast.Tuple,
        ast.expr_context,
    )
    return all(isinstance(each, plain) for line in node.body for each in ast.walk(line))


def _stub(node: ast.stmt, source: str, indent: str) -> list[str]:
    """Its decorators, signature and docstring. A private helper's name would be a hint too."""
    if isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
        head = f"def {ast.unparse(node.targets[0])}({ast.unparse(node.value.args)}): pass"
        node = ast.parse(head).body[0]
    assert isinstance(node, Function)
    if node.name.startswith("_") and not node.name.endswith("__"):
        return [f"{indent}# Add any helpers that you need."]
    empty = copy.copy(node)
    empty.body = [ast.Pass()]
    lines = ast.unparse(empty).split("\n")[:-1]
    step = "\t" if "\t" in indent else "    "
    if ast.get_docstring(node):
        lines.append(step + (ast.get_source_segment(source, node.body[0]) or ""))
    return [indent + line for line in (*lines, f"{step}raise NotImplementedError")]
