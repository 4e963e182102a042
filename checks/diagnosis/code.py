"""The statements that are one graded function's own work, and places in them."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from lassocheck.checks.base.expressions import top_level
from lassocheck.checks.base.languages import Language
from lassocheck.checks.base.schema import Function
from lassocheck.checks.loading.program import Definition, Program, Statement
from lassocheck.checks.loading.r.parser import RSyntaxError
from lassocheck.checks.loading.r.trees import r_tree
from lassocheck.checks.loading.readings import PRELUDE
from lassocheck.checks.loading.steps import ADAPTER

CONTEXT = 2  # lines shown on either side of a faulty one
_FRAME = re.compile(r"^(.+), line (\d+)(?:, in .*)?$", re.MULTILINE)
_NOT_THEIRS = (ADAPTER, PRELUDE)
# An answer can do without these words.
_OPTIONAL = ("zeros", "none", "start", "maybe_start", "max_iter", "step_size")


class Spot(NamedTuple):
    statement: Statement
    line: int  # in its place

    @property
    def excerpt(self) -> tuple[tuple[int, str], ...]:
        lines = enumerate(self.statement.code.rstrip().split("\n"), self.statement.line)
        return tuple((n, text[:200]) for n, text in lines if abs(n - self.line) <= CONTEXT)


@dataclass(eq=False)
class OwnCode:
    program: Program
    name: str
    helpers: Collection[str] = ()  # graded functions that are marked apart from it
    provided: Collection[str] = ()  # the course's own modules

    @property
    def definition(self) -> Definition:
        return self.program.definitions[self.name]

    @cached_property
    def _reached(self) -> list[tuple[str, Statement]]:
        """With their modules, in the order that they are loaded."""
        program, broken = self.program, self.definition.broken
        modules = {**program.siblings, "": (*program.statements, *filter(None, [broken]))}
        known = [(module, each) for module, body in modules.items() for each in body]
        known = [pair for pair in known if not re.match(r"(import|from) ", pair[1].code)]
        names, found = {top_level(self.name)}, set[Statement]()
        while fresh := {s for _, s in known if names.intersection(s.binds)} - found:
            found |= fresh
            names.update(name for each in fresh for name in _names_in(each))
            names.difference_update(self.helpers)
        return [pair for pair in known if pair[1] in found]

    @property
    def statements(self) -> list[Statement]:
        theirs = (each for module, each in self._reached if module not in self.provided)
        return [each for each in theirs if each.place not in _NOT_THEIRS]

    def with_edit(self, statement: Statement, code: str) -> tuple[tuple[str, str, str], ...]:
        """What to run again. Later statements may have captured what this one defines."""
        at = [each for _, each in self._reached].index(statement)
        return tuple(
            (module, each.place, code if number == at else each.code)
            for number, (module, each) in enumerate(self._reached)
            if number >= at or "while" in each.code  # whose rounds must be counted
        )

    def mentioning(self, names: Collection[str]) -> tuple[tuple[str, str, str], ...]:
        """What to run again when these are replaced, as a default or a wrapper may hold them."""
        stale, users = set(names), []
        for module, each in self._reached:
            if not each.experiment and _names_in(each) & stale:
                stale.update(each.binds)
                users.append((module, each.place, each.code))
        return tuple(users)

    def passes_more(self, function: Function) -> bool:
        """Whether it gives that function arguments beyond the contract's."""
        calls = (node for _, node in self.nodes() if isinstance(node, ast.Call))
        given = [
            len(c.args) + len(c.keywords)
            for c in calls
            if getattr(c.func, "id", "") == function.name
        ]
        return max(given, default=0) > len(function.arguments) + len(function.keywords)

    def raised_at(self, traceback: str) -> Spot | None:
        spots = (
            Spot(each, int(line))
            for place, line in reversed(_FRAME.findall(traceback))
            for each in self.statements
            if each.place == place and 0 <= int(line) - each.line <= each.code.count("\n")
        )
        return next(spots, None)

    def nodes(self) -> Iterator[tuple[Statement, ast.AST]]:
        for each in self.statements:
            yield from ((each, node) for node in _nodes_of(each.code, each.language))

    def reads_its_arguments(self, function: Function) -> bool:
        for _, node in self.nodes():
            if isinstance(node, ast.FunctionDef) and node.name == self.name.rpartition(".")[2]:
                parameters = [parameter.arg for parameter in node.args.args]
                if function.call:  # the solution itself may not need them all
                    needed = set(parameters[: len(parameters) - len(node.args.defaults)])
                    return not needed or 2 * len(needed & _read(node)) > len(needed)
                given = zip(parameters, function.arguments, strict=False)
                needed = {p for p, word in given if isinstance(word, str) and word not in _OPTIONAL}
                return needed <= _read(node)
        return bool(self.statements or function.call)  # a live class has no source

    @property
    def nests(self) -> bool:
        loops = (node for _, node in self.nodes() if isinstance(node, ast.For | ast.While))
        return any(isinstance(inner, ast.For | ast.While) for loop in loops for inner in loop.body)

    @property
    def iterates(self) -> bool:
        """Whether a loop carries something from one round to the next."""
        return any(self._carried())

    @property
    def feeds_back(self) -> bool:
        """Whether a loop may end early, or reads what it carries, as `total += term` does not."""
        return any(
            isinstance(node, ast.Break | ast.While | ast.Return)
            or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in names)
            for loop, names in self._carried()
            for node in ast.walk(loop)
        )

    def _carried(self) -> Iterator[tuple[ast.AST, set[str]]]:
        for statement, loop in self.nodes():
            if isinstance(loop, ast.For | ast.While):
                before = _nodes_of(statement.code, statement.language)
                earlier = {_target(n) for n in before if getattr(n, "lineno", 0) < loop.lineno}
                carried = {_target(node) for node in ast.walk(loop)} & earlier & _read(loop)
                if carried and len(_read(loop) - {"range"}) > 1:  # or it only counts
                    yield loop, carried


@lru_cache(256)
def tree_of(code: str, language: Language = "Python") -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return r_tree(code) if language == "R" else ast.parse(code)
    except (SyntaxError, RSyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


@lru_cache(256)
def _nodes_of(code: str, language: Language) -> list[ast.AST]:
    return list(ast.walk(tree_of(code, language)))


@lru_cache(256)
def _names_in(statement: Statement) -> set[str]:
    """Not those in comments or strings, unless it cannot be parsed."""
    nodes = _nodes_of(statement.code, statement.language)
    named = {getattr(node, "id", "") or getattr(node, "attr", "") for node in nodes}
    if statement.language == "R":  # where a function may be an operator, or named in a string
        named.update(re.findall(r"""%\S+?%|(?<=["'])[\w.]+""", statement.code))
    word = r"[\w.]+" if statement.language == "R" else r"\w+"
    return named if len(nodes) > 1 else set(re.findall(word, re.sub("#.*", "", statement.code)))


def _target(node: ast.AST) -> str:
    """The variable that this node binds, or writes into."""
    if isinstance(node, ast.arg):
        return node.arg
    if not isinstance(getattr(node, "ctx", None), ast.Store):
        return ""
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return getattr(node, "id", "")


def _read(tree: ast.AST) -> set[str]:
    """The variables whose values are used, which `b[j] = 0` does not do."""
    uses = Counter(node.id for node in ast.walk(tree) if isinstance(node, ast.Name))
    uses.subtract(_target(node) for node in ast.walk(tree) if isinstance(node, ast.Subscript))
    uses.subtract(_target(node) for node in ast.walk(tree) if isinstance(node, ast.Name))
    aside = (node for each in filter(_is_aside, ast.walk(tree)) for node in ast.walk(each))
    uses.subtract(getattr(node, "id", "") for node in set(aside))
    uses.update(_target(node.target) for node in ast.walk(tree) if isinstance(node, ast.AugAssign))
    return set(+uses)


def _is_aside(node: ast.AST) -> bool:
    """Printing, and checks that only raise."""
    match node:
        case ast.Assert() | ast.If(body=[ast.Raise()], orelse=[]):
            return True
        case ast.If(body=[ast.Expr(ast.Call(ast.Name("stop")))], orelse=[]):
            return True
        case ast.Call(ast.Name("print" | "stopifnot")):
            return True
    return False
