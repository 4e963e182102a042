"""A case whose inputs are given word by word, and what the instructor's function made of it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec import Struct

from lassocheck.checks.cases.case import Case
from lassocheck.reference.objectives import Array

CENSUS = "census"  # the family of cases on which a random function is called many times
UNEVEN = "uneven"  # and of those whose rows do not divide evenly
FEW_ROWS = 4  # in the case that shows whether every row can be drawn


class Census(Struct):
    """Many answers of a random function, as claims/frequencies.py describes them."""

    by_row: bool  # each item always holds the same numbers, so their places count
    counted: list[list[float]]  # for each group of numbers, the values that recur in it
    traits: list[list[float]] = []  # each over all the answers


class Chance(Struct, omit_defaults=True):
    """What all the answers of a random function have in common."""

    calls: int  # to make. The last has the first one's seed
    bounds: dict[str, tuple[list[float], list[float]]]  # the least and most of its `views`
    values: list[float] = []  # all that it gives, if that is one of a few whole numbers
    varies: bool = False  # the answer is the draw itself, so another draw must change it
    repeats: bool = False  # its seed decides the answer
    census: Census | None = None


class Expectation(Struct, omit_defaults=True):
    items: list[Any]  # of the answer, each a number or nested lists
    iterated: bool = False  # it depends on where a loop stops
    chance: Chance | None = None
    slack: float = 0.0  # as a tolerance, how much that can move it

    @property
    def arrays(self) -> list[Array]:
        return [np.array(item, dtype=float) for item in self.items]


@dataclass(frozen=True, eq=False, kw_only=True)
class GivenCase(Case):
    """Its X and y say only how large it is."""

    words: dict[str, Any] = field(default_factory=dict)
    expectation: Expectation | None = None  # or else only an instructor's own claim judges it

    @property
    def chance(self) -> Chance | None:
        return self.expectation.chance if self.expectation else None

    @property
    def costly(self) -> bool:
        """Whether its calls hold hundreds of rounds of a loop."""
        iterated = self.expectation and self.expectation.iterated
        return bool("iterations" in self.words or (iterated and "folds" in self.words))


def expectations(cases: list[Case]) -> list[Expectation]:
    return [case.expectation for case in cases if isinstance(case, GivenCase) and case.expectation]


def views(items: list[Array]) -> dict[str, Array]:
    """Ways to look at an answer. A shuffle changes the first, and leaves the others alone."""
    numbers = np.concatenate([item.ravel() for item in items])
    found = {"numbers": numbers, "sorted": np.sort(numbers)}
    tables = [item.reshape(len(item), -1) for item in items if item.ndim and item.size]
    lengths = dict.fromkeys(map(len, tables))
    blocks = [np.hstack([t for t in tables if len(t) == length]) for length in lengths]
    if len({block.shape[1] for block in blocks}) == 1:
        rows = np.vstack(blocks)
        found["rows"] = rows[np.lexsort(rows.round(3).T[::-1])].ravel()
    return found
