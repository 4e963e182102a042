"""From cells of R to top-level statements, with the names that each one sets and uses."""

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from lassocheck.checks.loading.documents import R_DEFINITION, Cell
from lassocheck.checks.loading.limits import Budget
from lassocheck.checks.loading.program import Statement
from lassocheck.checks.loading.r.parser import RSyntaxError, check, parse
from lassocheck.checks.loading.r.trees import Infix, OuterAssign, Statements, TreeBuilder

_LOADS_A_PACKAGE = {"library", "require", "p_load"}
# These too can supply names that no statement is seen to set.
_BRINGS_NAMES = {"source", "load", "attach", "list2env", "sourceCpp", "cppFunction"}
_BRINGS_NAMES |= {"setClass", "setGeneric", "setMethod", *_LOADS_A_PACKAGE}
_PLACEHOLDER = re.compile(r"(?i)implement|todo|your code")
# The position of the function among the arguments. R passes over data when it looks that up.
_APPLIERS = {"apply": 2, "tapply": 2, "outer": 2, "sweep": 3, "sapply": 1, "lapply": 1, "vapply": 1}
_APPLIERS |= dict.fromkeys(("mapply", "Map", "Reduce", "Filter", "do.call"), 0)
_PER_REQUEST = 1000  # characters that cost as much as asking at all
_MOST_TRIED = 40  # earlier lines at which a statement with a syntax error may start


@dataclass
class RUses:
    now: set[str] = field(default_factory=set)  # read as the statement runs
    later: set[str] = field(default_factory=set)  # read, from outside, by functions that it makes
    called: set[str] = field(default_factory=set)  # R passes over data when it looks these up
    outside: set[str] = field(default_factory=set)  # those of them that are no local variable
    calls_now: set[str] = field(default_factory=set)
    binds: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)  # as `x[1] <- 0` does, or under a condition
    outer: set[str] = field(default_factory=set)  # set by its functions, with `<<-`
    mentions: set[str] = field(default_factory=set)  # every name, and every string
    strings: set[str] = field(default_factory=set)
    packages: set[str] = field(default_factory=set)  # that its functions attach when called

    def visit(self, node: ast.AST, own: set[str] | None, certain: bool = True) -> None:
        """In the order that R evaluates. Within a function, `own` has the names set so far."""
        match node:
            case ast.FunctionDef():
                self._bind(node.name, own, certain)
                inner = {*(own or ()), *(each.arg for each in node.args.args)}
                for child in (*node.body, *node.args.defaults):  # a default is evaluated late
                    self.visit(child, inner)
                return
            case ast.Assign([target], value):
                self.visit(value, own, certain)
                if not isinstance(target, ast.Name):
                    self.visit(target, own, certain)
                if isinstance(node, OuterAssign) and own is not None:
                    self.outer.add(_variable(target))
                    self._read(_variable(target), own)
                else:
                    self._bind(_variable(target), own, certain and isinstance(target, ast.Name))
                return
            case ast.For(target=ast.Name(name)):
                self._bind(name, own, certain=False)
            case ast.Call(ast.Name(name), arguments):
                self._call(name, own)
                first = next(iter(arguments), None)
                word = str(getattr(first, "id", "") or getattr(first, "value", ""))
                if name == "assign" and isinstance(first, ast.Constant):
                    self._bind(word, own, certain)
                if name in _LOADS_A_PACKAGE and own is not None:
                    self.packages.update(re.findall(r"^[A-Za-z][\w.]*$", word))
                    return
                applied = [each.value for each in node.keywords if each.arg == "FUN"]
                applied = (applied or arguments[_APPLIERS[name] :][:1]) if name in _APPLIERS else []
                for given in (*arguments, *(each.value for each in node.keywords)):
                    if given in applied and isinstance(given, ast.Name):
                        self._call(given.id, own)
                    else:
                        self.visit(given, own, certain=False)
                return
            case ast.Name(name):
                self._read(name, own)
            case Infix(symbol=symbol):
                self._call(symbol, own)
            case ast.Constant(str(text)):
                self.strings.add(text)
                self.mentions.add(text)
        branches = isinstance(node, ast.If | ast.IfExp | ast.For | ast.While)
        for child in ast.iter_child_nodes(node):
            self.visit(child, own, certain and not branches)

    def _read(self, name: str, own: set[str] | None) -> None:
        self.mentions.add(name)
        if own is None:
            self.now.add(name)
        elif name not in own:
            self.later.add(name)

    def _call(self, name: str, own: set[str] | None) -> None:
        self.mentions.add(name)
        self.called.add(name)
        if name not in (own or ()):
            self.outside.add(name)
        if own is None:
            self.calls_now.add(name)

    def _bind(self, name: str, own: set[str] | None, certain: bool) -> None:
        if name:
            (own if own is not None else self.binds if certain else self.changes).add(name)


def _variable(target: ast.AST) -> str:
    while isinstance(target, ast.Subscript | ast.Attribute | ast.Call):
        target = (
            next(iter(target.args), target.func) if isinstance(target, ast.Call) else target.value
        )
    return getattr(target, "id", "")


@dataclass(eq=False)
class RStep:
    code: str
    place: str
    line: int
    node: ast.stmt | None  # None if it has a syntax error
    error: str = ""
    error_line: int = 0
    idle: bool = False  # under a condition that may not hold

    @cached_property
    def uses(self) -> RUses:
        uses = RUses()
        if self.node:
            uses.visit(self.node, None)
        else:
            code = re.sub("#.*", "", self.code)
            uses.binds.update(R_DEFINITION.findall(code)[:1])
            uses.called.update(re.findall(r"([\w.]+)\s*\(", code))
        return uses

    @cached_property
    def sets(self) -> set[str]:
        return self.uses.binds | self.uses.changes

    @property
    def where(self) -> str:
        return f"{self.place}, line {self.error_line or self.line}"

    @property
    def statement(self) -> Statement:
        return Statement(self.code, self.place, self.line, tuple(sorted(self.sets)), language="R")

    @cached_property
    def has_function(self) -> bool:
        nodes = ast.walk(self.node) if self.node else ()
        return not self.node or any(isinstance(node, ast.FunctionDef) for node in nodes)

    @property
    def makes_function(self) -> bool:
        body = self.node.body if isinstance(self.node, ast.FunctionDef) else []
        inner = {each.name for each in body if isinstance(each, ast.FunctionDef)}
        ends = (getattr(end, "value", end) for end in body[-1:])
        ends = (end.body[-1] if isinstance(end, Statements) and end.body else end for end in ends)
        return any(isinstance(e, ast.FunctionDef) or getattr(e, "id", None) in inner for e in ends)

    def may_be_function(self, makers: set[str], data: set[str]) -> bool:
        """Of what it sets, given the names that are known to make functions, and to be none."""
        value = getattr(self.node, "value", None)
        if isinstance(value, ast.Name):
            return value.id not in data
        calls = {name.rpartition("::")[2] for name in self.uses.calls_now}
        wraps = self.has_function or self.uses.now & self.sets - data or calls & makers
        return bool(wraps) and calls.isdisjoint({*self.sets, *_APPLIERS})

    @property
    def brings_names(self) -> bool:
        called = {name.rpartition("::")[2] for name in self.uses.calls_now}
        return bool(_BRINGS_NAMES & called or _LOADS_A_PACKAGE & self.uses.now)

    @property
    def is_stub(self) -> bool:
        return isinstance(self.node, ast.FunctionDef) and all(map(_is_idle, self.node.body))


def _is_idle(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Constant(None)) | ast.Return(None | ast.Constant(None)):
            return True
        case ast.Expr(ast.Call(ast.Name("stop"), [ast.Constant(str(text))])):
            return bool(_PLACEHOLDER.search(text))
    return False


def steps_of(cell: Cell, budget: Budget) -> Iterator[RStep]:
    """A syntax error costs only the statement that holds it. `budget` counts characters parsed."""
    # A space that is not ASCII is a space to R on some systems, and an error on others.
    lines, first = re.sub(r"[^\S\n\t]", " ", cell.source).split("\n"), cell.line

    def error_in(part: list[str]) -> RSyntaxError | None:
        budget.spend(sum(map(len, part)) + len(part) + _PER_REQUEST)
        try:
            check("\n".join(part))
        except RSyntaxError as error:
            return error
        return None

    def has_unplaced_error(count: int) -> bool:
        found = error_in(lines[:count])
        return bool(found and not found.line)

    while error := error_in(lines):
        if not error.line:
            error.line = bisect_left(range(len(lines)), True, key=has_unplaced_error)
        starts = [n for n in reversed(range(error.line)) if re.match(r"[^\s#]", lines[n])]
        starts = [n for n in starts if not re.match(r"else\b|\{", lines[n])]
        heads = [n for n in starts if _defines(lines, n)]
        tried = sorted({*starts[:_MOST_TRIED], *heads}, reverse=True)
        start = next((n for n in tried if not error_in(lines[:n])), 0)
        end = _end_of_broken(lines, start, error)
        yield from _sound("\n".join(lines[:start]), cell, first)
        code, at = "\n".join(lines[start:end]).rstrip(), first + min(error.line, end) - 1
        yield RStep(code, cell.place, first + start, None, error.message, at)
        lines, first = lines[end:], first + end
    yield from _sound("\n".join(lines), cell, first)


def _defines(lines: list[str], at: int) -> bool:
    """Whether a function's definition starts in the margin here."""
    return bool(R_DEFINITION.match("\n".join(lines[at : at + 3])))


def _end_of_broken(lines: list[str], start: int, error: RSyntaxError) -> int:
    """A function is taken to end at a brace, or another function, in the margin."""
    following = next((n for n in range(start + 1, len(lines)) if _defines(lines, n)), len(lines))
    reached = start if "end of input" in error.message else max(error.line - 1, start)
    if not _defines([lines[start].lstrip(), *lines[start + 1 : start + 3]], 0):
        # An unclosed bracket is noticed only at the next statement, which may be sound.
        is_next = reached > start and re.match(r"[\w.`]", lines[reached])
        return min(reached + (not is_next), following)
    closing = (n + 1 for n in range(reached, following) if lines[n].startswith("}"))
    return next(closing, following)


def _sound(code: str, cell: Cell, first: int) -> Iterator[RStep]:
    builder = TreeBuilder(code)
    pending = [(token, False) for token in reversed(parse(code))]
    while pending:
        token, idle = pending.pop()
        if token.kind == "exprlist" or token.parts[0].kind == "'{'":
            pending += ((part, idle) for part in reversed(token.parts) if part.parts)
            continue
        [node] = builder.statements(token)
        text, line = code[token.start : token.end], first + node.lineno - 1
        if isinstance(node, ast.If) and re.search(r"\n\s*else\b", text):
            text = f"{{{text}}}"  # only braces let `else` start a line
        step = RStep(text, cell.place, line, node, idle=idle)
        if isinstance(node, ast.If) and step.sets & step.uses.calls_now:
            # It tries out a function that it defines. Its condition is unknown, so its
            # statements count only for what nothing else defines.
            pending += ((body, True) for body in reversed(token.parts[4::2]))
        else:
            yield step
