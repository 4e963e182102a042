"""Count a solution's loops and cut them short, to see how its answer depends on where they stop."""

import ast
from itertools import count
from typing import Any

import numpy as np

# Each follows the source of a call. The first makes it answer with each loop's longest run.
COUNTING = """
import builtins
def call(*words, answer=call):
    most = {}
    builtins._lc_stop = lambda loop, n: most.update({loop: max(n, most.get(loop, 0))})
    answer(*words)
    return [[-1, 0], *most.items()]
"""
CUTTING = "\nimport builtins; builtins._lc_stop = lambda loop, n: n > {!r}.get(loop, n)"
KEPT = 7 / 8  # of a loop's rounds, when it is cut short

Rounds = dict[int, int]  # by the loop's number


class Stoppable(ast.NodeTransformer):
    PRELUDE = "import builtins; builtins._lc_stop = lambda loop, n: False"

    def __init__(self) -> None:
        self._numbers = count()

    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        if not isinstance(node, ast.For | ast.While):
            return node
        loop = next(self._numbers)
        test = f"_lc_{loop} += 1\nif _lc_stop({loop}, _lc_{loop}): break"
        node.body[:0] = ast.parse(test).body
        return [*ast.parse(f"_lc_{loop} = 0").body, node]


def open_loops(probes: list[tuple[dict[str, Any], Rounds]]) -> list[int]:
    """Those whose length the inputs do not set, as they do that of a loop over rows or folds."""
    inputs, rounds = zip(*probes, strict=True)
    sizes = np.array(list(map(_sizes, inputs))).T

    def is_set(loop: int) -> bool:
        more = np.array([each.get(loop, 0) for each in rounds]) - sizes
        return bool(((more == more[:, :1]) & (abs(more) <= 1)).all(axis=1).any())

    return [loop for loop in sorted(set().union(*rounds)) if not is_set(loop)]


def _sizes(words: dict[str, Any]) -> list[int]:
    counts = [v for word, v in words.items() if isinstance(v, int) and word != "max_iter"]
    return [0, *counts, *(length for value in words.values() for length in np.shape(value))]
