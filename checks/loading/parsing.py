"""Parse a cell, so that a syntax error costs only the statement that holds it."""

import ast
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise

from lassocheck.checks.loading.documents import Cell, tidy_source
from lassocheck.checks.loading.repairs import (
    exported_magic,
    from_python2,
    hides_print_statement,
    is_tentative,
    through_ipython,
    without_magics,
)

Point = tuple[int, int]  # line from 1, and column in bytes

_CONTINUES = {"else", "elif", "except", "finally"}
_OPENS = {"def", "class", "import", "from", "@"}
_BINDS = re.compile(r"(?m)^(?:(?:def|class)[ \t]+(\w+)|(\w+)[ \t]*=(?!=))")
_NESTED_DEF = re.compile(r"(?m)^[ \t]+def[ \t]+(\w+)")
_ASSIGNMENT = re.compile(r"(?m)^(?=\w+ = )")
_LOST_INDENT = ("unexpected indent", "'return' outside function")
_NEWER_SYNTAX = {
    (3, 12): re.compile(
        r"""\b(?:[fF][rR]?|[rR][fF])(["'])(?:(?!\1).)*?\{[^{}]*(?:\1|\\)[^{}]*\}"""
        r"|^\s*(?:(?:def|class) \w+\[|type \w+ *[=\[])"
    ),
    (3, 14): re.compile(r"""(?<![\w"'\\%])t["'].*\{"""),
}


@dataclass(frozen=True)
class SyntaxFault:
    """A statement that does not parse."""

    message: str
    line: int
    binds: tuple[str, ...]  # as far as its text shows
    needs_python: tuple[int, ...] = ()  # a later version that may accept it


@dataclass(frozen=True)
class Passage:
    """Consecutive statements of a cell. Their line numbers count from `offset`."""

    cell: Cell
    source: str
    body: list[ast.stmt]
    offset: int = 0
    python2: bool = False
    fault: SyntaxFault | None = None

    @cached_property
    def lines(self) -> list[bytes]:
        return self.source.encode("utf-8").split(b"\n")  # the parser counts columns in bytes

    @cached_property
    def tentative(self) -> bool:
        return is_tentative(self.cell.source)

    def span(self, node: ast.stmt) -> tuple[Point, Point]:
        """Where a statement starts, with its decorators, and where it ends."""
        line = node.lineno
        if decorators := getattr(node, "decorator_list", None):
            line = decorators[0].lineno
            while line > 1 and not self.lines[line - 1].lstrip().startswith(b"@"):
                line -= 1
        return (line, node.col_offset), (node.end_lineno or line, node.end_col_offset or 0)

    def text(self, start: Point, end: Point) -> str:
        if start[0] == end[0]:
            return self.lines[start[0] - 1][start[1] : end[1]].decode("utf-8")
        first, *middle, last = self.lines[start[0] - 1 : end[0]]
        return b"\n".join([first[start[1] :], *middle, last[: end[1]]]).decode("utf-8")


def parse_cell(cell: Cell) -> list[Passage]:
    passages = _parse_cell(cell)
    if "get_ipython" not in cell.source:
        return passages
    return [part for passage in passages for part in _with_exported_magics(passage)]


def _with_exported_magics(passage: Passage) -> Iterator[Passage]:
    """A magic that was exported as a call is read as a cell of its own."""
    if not passage.body:
        yield passage
    for magic, group in groupby(passage.body, key=exported_magic):
        nodes = list(group)
        if not magic:
            yield replace(passage, body=nodes)
            continue
        line = passage.offset + nodes[0].lineno
        place = f"{passage.cell.place} ({magic.split()[0]} on line {line})"
        yield from _parse_cell(Cell(place, tidy_source(magic)))


def _parse_cell(cell: Cell) -> list[Passage]:
    body, before = _parse(cell.source), cell.line - 1
    if not isinstance(body, SyntaxError) and not hides_print_statement(cell.source):
        return [Passage(cell, cell.source, body, before)]
    plain = without_magics(cell.source)
    passage = _passage(cell, plain, before)
    if passage.fault and (translated := through_ipython(plain)) != plain:
        passage = _passage(cell, translated, before)
    if not passage.fault:
        return [passage]
    chunks = (_passage(cell, text, before + offset) for offset, text in _chunks(passage.source))
    return list(
        _rejoin_split_functions([p for chunk in chunks for p in _after_open_bracket(chunk)])
    )


def _parse(source: str) -> list[ast.stmt] | SyntaxError:
    try:
        if "return" in source:  # only the compiler sees a misplaced return, break or nonlocal
            compile(source, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        return ast.parse(source).body
    except SyntaxError as error:
        return error
    except (RecursionError, MemoryError, ValueError):
        return SyntaxError("too deeply nested for Python to parse")


def _passage(cell: Cell, source: str, offset: int) -> Passage:
    body = _parse(source)
    doubtful = isinstance(body, SyntaxError) or hides_print_statement(source)
    if doubtful and (repaired := from_python2(source)) != source:
        if not isinstance(second := _parse(repaired), SyntaxError):
            return Passage(cell, repaired, second, offset, python2=True)
        if isinstance(body, SyntaxError):
            body = max(body, second, key=lambda error: error.lineno or 0)
    if isinstance(body, SyntaxError):
        return Passage(cell, source, [], offset, fault=_fault(body, source, offset))
    return Passage(cell, source, body, offset)


def _fault(error: SyntaxError, source: str, offset: int) -> SyntaxFault:
    binds = [function or variable for function, variable in _BINDS.findall(source)]
    if re.match(r"(if|try|with)\b", source):
        binds += _NESTED_DEF.findall(source)
    elif re.match(r"(import|from) ", source):
        binds += re.findall(r"(?:import|as|,) +(\w+)(?![\w.]| as )", source)
    line = (error.text or "")[:500]
    newer = (
        v for v, syntax in _NEWER_SYNTAX.items() if v > sys.version_info and syntax.search(line)
    )
    return SyntaxFault(error.msg, offset + (error.lineno or 1), tuple(binds), next(newer, ()))


def _chunks(source: str) -> Iterator[tuple[int, str]]:
    """Split broken code into top-level statements, each with the number of lines before it."""
    from parso.python.tokenize import tokenize
    from parso.utils import parse_version_string

    starts, line_ended, decorated = [0], True, False
    unescaped = re.sub(r"\\.", "__", source)  # parso is quadratic on escapes in an open string
    for token in tokenize(unescaped, version_info=parse_version_string("3.11")):
        row, column = token.start_pos
        if not token.string:
            continue
        # These keywords start a statement even after a bracket that was never closed.
        if column == 0 and (line_ended or token.string in _OPENS):
            if not decorated and token.string not in _CONTINUES and row - 1 > starts[-1]:
                starts.append(row - 1)
            decorated = token.string == "@"
        line_ended = token.type.name == "NEWLINE"
    lines = source.split("\n")
    for start, end in pairwise([*starts, len(lines)]):
        yield start, "\n".join(lines[start:end]) + "\n"


def _after_open_bracket(passage: Passage) -> Iterator[Passage]:
    """Rescue the assignments that a bracket, never closed, has swallowed."""
    if not (passage.fault and "never closed" in passage.fault.message):
        yield passage
        return
    offset = passage.offset
    for text in filter(None, _ASSIGNMENT.split(passage.source)):
        yield _passage(passage.cell, text, offset)
        offset += text.count("\n")


def _rejoin_split_functions(passages: list[Passage]) -> Iterator[Passage]:
    """A line that lost its indentation breaks the function around it, not only itself."""
    for passage, following in zip(passages, [*passages[1:], None], strict=True):
        match passage.body, following and following.fault:
            case [ast.FunctionDef(name=name, body=body)], SyntaxFault(message, line) if (
                message in _LOST_INDENT and not isinstance(body[-1], ast.Return)
            ):
                yield replace(passage, body=[], fault=SyntaxFault(message, line, (name,)))
            case _:
                yield passage
