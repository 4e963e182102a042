"""Let a job end a solver's loop of sweeps early, and say whether it did.

Only a loop that cannot tell one round from another is shortened. It repeats one step, so once its
answer is right, the rounds that were left out would keep it so.

The child process imports this, so it keeps to Python 3.9 and the standard library.
"""

from __future__ import annotations

import ast
import builtins
import itertools
from collections.abc import Iterator
from typing import Any

LONGEST = 10_000  # rounds. A longer loop that fails to stop is a fault, which must still show
MOST_CUTS = 20  # in one job, as an outer loop may be waiting for the rounds that were left out


class Shortener:
    def __init__(self) -> None:
        self.begin(0)

    def begin(self, rounds: int) -> None:
        """With 0, loops run in full."""
        self._rounds, self.cuts = rounds, 0

    def __call__(self, items: Any) -> Any:
        if type(items) is not range or not self._rounds or self.cuts >= MOST_CUTS:
            return items
        if items[LONGEST:] or not items[self._rounds :]:
            return items
        return itertools.chain(items[: self._rounds], self._cut())

    def _cut(self) -> Iterator[int]:
        self.cuts += 1
        yield from ()


SHORTENER = Shortener()


def shortenable(source: str) -> ast.Module | str:
    """The same code, with such loops going through SHORTENER."""
    if "range(" not in source:
        return source
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    for loop in nodes:
        if isinstance(loop, ast.For) and not _counts_rounds(loop, nodes):
            vars(builtins)["_lc_shorten"] = SHORTENER
            name = ast.copy_location(ast.Name("_lc_shorten", ast.Load()), loop.iter)
            loop.iter = ast.copy_location(ast.Call(name, [loop.iter], []), loop.iter)
    return tree


def _counts_rounds(loop: ast.For, nodes: list[ast.AST]) -> bool:
    """By its variable, by a counter, or by the length of a list that it adds to."""
    if not isinstance(loop.target, ast.Name):
        return True
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    printed = {node for call in calls if _name(call.func) == "print" for node in ast.walk(call)}
    reads = (n for n in nodes if isinstance(getattr(n, "ctx", None), ast.Load) and n not in printed)
    if loop.target.id in map(_name, reads):
        return True
    measured = {ast.dump(each) for c in calls if _name(c.func) == "len" for each in c.args}
    for node in ast.walk(loop):
        if isinstance(node, ast.Attribute) and node.attr == "append":
            if ast.dump(node.value) in measured:
                return True
        elif isinstance(node, ast.AugAssign) and isinstance(node.value, ast.Constant):
            return True
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.BinOp):
            sides = node.value.left, node.value.right
            steps = any(isinstance(side, ast.Constant) for side in sides)
            if steps and ast.unparse(node.targets[0]) in map(ast.unparse, sides):
                return True
    return False


def _name(node: ast.AST) -> str:
    return getattr(node, "id", "")
