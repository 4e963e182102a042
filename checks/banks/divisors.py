"""The answers that a function would give with the other divisor in a standard deviation."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from msgspec import structs

from lassocheck.checks.cases.case import Case
from lassocheck.checks.cases.given import GivenCase
from lassocheck.reference.objectives import Array


def restated(case: Case) -> Case:
    """Each item that is an input's spread, or an input divided by it, however it was worked out."""
    if not (isinstance(case, GivenCase) and case.expectation and not case.chance):
        return case
    forms = list(_forms(case.words))

    def other(item: Array) -> Any:
        for one, two in forms:
            if one.size == item.size and np.allclose(item.ravel(), one.ravel(), 1e-5, 1e-7):
                return two.reshape(item.shape).tolist()
        return item.tolist()

    items = list(map(other, case.expectation.arrays))
    if items == case.expectation.items:
        return case
    return replace(case, expectation=structs.replace(case.expectation, items=items))


def _forms(words: dict[str, Any]) -> Iterator[tuple[Array, Array]]:
    arrays = [value for value in words.values() if np.ndim(value) and len(value) > 1]
    for data, ddof in product(arrays, (0, 1)):
        one, two = (np.asarray(data.std(axis=0, ddof=d)) for d in (ddof, 1 - ddof))
        if one.all():
            yield from ((one, two), (one**2, two**2))
            yield np.array([data.mean(axis=0), one]), np.array([data.mean(axis=0), two])
            for rows in (each for each in arrays if each.shape[1:] == data.shape[1:]):
                yield from ((top / one, top / two) for top in (rows, rows - data.mean(axis=0)))


def takes_deviation(node: ast.AST) -> bool:
    function = getattr(node, "func", None)
    return (getattr(function, "attr", "") or getattr(function, "id", "")) in ("std", "nanstd")


class OtherDivisor(ast.NodeTransformer):
    """For a function that standardises on the way to its answer."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if takes_deviation(node):
            others = [keyword for keyword in node.keywords if keyword.arg != "ddof"]
            given = [ast.unparse(k.value) for k in node.keywords if k.arg == "ddof"]
            node.keywords = [*others, ast.keyword("ddof", ast.Constant(int(given != ["1"])))]
        return self.generic_visit(node)
