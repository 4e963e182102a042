"""Tell an endless loop from a slow one, by counting rounds and not seconds.

A loop ends when some comparison changes its outcome. So code that will finish brings the two sides
of one closer: a counter nears its cap, or a change nears its tolerance.

The child process imports this, so it keeps to Python 3.9, the standard library and NumPy.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import itertools
import math
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from lassocheck.checks.running.calling import Endless

# Textbook descent solves every case in 50 sweeps. A loop is endless once it has gone round this
# often with no comparison coming closer, by this share, than it had been before.
IDLE_ROUNDS = 2000
PROGRESS = 1e-4
WARM_UP = 10  # rounds in which comparisons may still hold their starting values
LONGEST_RANGE = int(IDLE_ROUNDS / PROGRESS)  # counting through a longer one is no progress

_sides: dict[tuple[int, int], Any] = {}  # the latest values, by comparison and position in it
_comparisons = itertools.count()


def watched(tree: ast.Module) -> ast.Module:
    """The same code, made to report its loops and comparisons."""
    vars(builtins).update(_lc_side=_side, _lc_rounds=_rounds, _lc_items=_items, _lc_next=next)
    return ast.fix_missing_locations(_Watcher().visit(tree))  # type: ignore[no-any-return]


def _side(comparison: int, position: int, value: Any) -> Any:
    _sides[comparison, position] = value
    return value


def _gaps() -> Iterator[tuple[tuple[int, int], float]]:
    """The last value in a comparison, or a lone one, is measured from zero."""
    for (comparison, position), value in list(_sides.items()):
        with contextlib.suppress(Exception), np.errstate(all="ignore"):
            gap = abs(value - _sides.get((comparison, position + 1), 0))
            yield (comparison, position), float(gap if isinstance(gap, (int, float)) else gap.sum())


def _not_finite(variables: dict[str, Any], names: Iterable[str]) -> set[str]:
    arrays = (name for name in names if isinstance(variables.get(name), np.ndarray))
    return {
        n for n in arrays if variables[n].dtype == float and not np.isfinite(variables[n]).all()
    }


def _rounds(returned: tuple[str, ...], bounded: bool = False) -> Iterator[bool]:
    """Advanced once in each round. `returned` names the variables that its function returns."""
    closest: dict[tuple[int, int], float] = {}
    unset = _not_finite(sys._getframe(1).f_locals, returned)
    idle = 0
    for count in itertools.count(1):
        idle += 1
        for key, gap in () if bounded else _gaps():
            if count > WARM_UP and gap < closest.get(key, math.inf) * (1 - PROGRESS):
                closest[key], idle = gap, 0
        if idle > IDLE_ROUNDS and not bounded:
            raise Endless("never finishes, as this loop gets no closer to ending")
        if count == IDLE_ROUNDS and _not_finite(sys._getframe(1).f_locals, returned) - unset:
            raise Endless("goes on looping after its answer has become NaN or infinite")
        yield True


def _items(items: Any, returned: tuple[str, ...]) -> Iterator[tuple[Any, bool]]:
    too_long = isinstance(items, range) and bool(items[LONGEST_RANGE:])
    bounded = not (too_long or isinstance(items, (itertools.count, itertools.cycle)))
    return zip(items, _rounds(returned, bounded))  # noqa: B905 (Python 3.9)


def _call(name: str, *arguments: Any) -> ast.Call:
    given = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in arguments]
    return ast.Call(ast.Name(f"_lc_{name}", ast.Load()), given, [])


def _compared(sides: list[ast.expr]) -> list[ast.expr]:
    comparison = next(_comparisons)
    return [_call("side", comparison, position, side) for position, side in enumerate(sides)]


def _tested(test: ast.expr) -> ast.expr:
    """A variable that is taken for its truth, as in `while remaining:`."""
    if isinstance(test, ast.BoolOp):
        test.values = [_tested(value) for value in test.values]
    elif isinstance(test, ast.UnaryOp):
        test.operand = _tested(test.operand)
    elif isinstance(test, (ast.Name, ast.Attribute)):
        return _compared([test])[0]
    return test


class _Watcher(ast.NodeTransformer):
    returned: tuple[str, ...] = ()

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer = self.returned
        values = [each.value for each in ast.walk(node) if isinstance(each, ast.Return)]
        firsts = [(getattr(value, "elts", None) or [value])[0] for value in values]
        self.returned = tuple(first.id for first in firsts if isinstance(first, ast.Name))
        self.generic_visit(node)
        self.returned = outer
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        node.left, *node.comparators = _compared([node.left, *node.comparators])
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        is_comparison = getattr(node.func, "attr", "") in ("allclose", "isclose", "array_equal")
        if is_comparison and not any(isinstance(each, ast.Starred) for each in node.args):
            node.args = _compared(node.args)
        return node

    def visit_If(self, node: ast.If) -> ast.AST:
        self.generic_visit(node)
        node.test = _tested(node.test)
        return node

    def visit_While(self, node: ast.While) -> list[ast.AST]:
        self.generic_visit(node)
        name = f"_lc_loop_{node.lineno}"
        start = ast.Assign([ast.Name(name, ast.Store())], _call("rounds", self.returned))
        advance = _call("next", ast.Name(name, ast.Load()))
        node.test = ast.BoolOp(ast.And(), [advance, _tested(node.test)])
        return [ast.copy_location(start, node), node]

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        node.iter = _call("items", node.iter, self.returned)
        node.target = ast.Tuple([node.target, ast.Name("_lc_round", ast.Store())], ast.Store())
        return node
