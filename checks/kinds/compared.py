"""Any other function. Its answers are compared with those of the instructor's own."""

from dataclasses import replace
from typing import Any

import numpy as np

from lassocheck.checks.base.tolerances import ITERATED
from lassocheck.checks.cases.case import Case
from lassocheck.checks.cases.contract import Contract
from lassocheck.checks.cases.given import GivenCase
from lassocheck.checks.cases.kind import Kind, Misread
from lassocheck.checks.cases.trial import Numbers
from lassocheck.checks.running.protocol import Reply
from lassocheck.reference.objectives import Array
from lassocheck.reference.penalties import LASSO

# cases/drawing/inputs.py draws these, and docs/solution.md says what each is.
WORDS = (
    *(
        "X",
        "y",
        "X_raw",
        "y_raw",
        "x",
        "X_new",
        "y_new",
        "y_hat",
        "residual",
        "column",
        "n",
        "p",
        "j",
    ),
    *("beta", "start", "intercept", "beta_old", "intercept_old", "tolerance", "a", "t"),
    *("alpha", "alphas", "l1", "l2", "l1_ratio", "step_size", "iterations", "max_iter"),
    *("degree", "ratio", "folds", "seed"),
)


class Compared(Kind):
    answer = "numbers"
    task = "It is compared with the instructor's own."
    enough = ((),)
    optional = WORDS

    def drawn_for(self, contract: Contract) -> str:
        return f"{self.name} {contract.key}{' (other divisor)' * contract.sample_deviation}"

    def calls(self, case: Case) -> int:
        return case.chance.calls if isinstance(case, GivenCase) and case.chance else 1

    def values(self, contract: Contract, case: Case, call: int) -> dict[str, Any]:
        assert isinstance(case, GivenCase)
        words = dict(case.words)
        if case.chance and "seed" in words:
            words["seed"] += call % (case.chance.calls - 1)
        if contract.y_as_column and case.expectation:
            words |= {
                word: contract.vector(words[word])
                for word in words.keys() & {"y", "y_raw", "y_new"}
            }
        return words

    def expected(self, contract: Contract, case: Case, call: int) -> list[Array]:
        return case.expectation.arrays if isinstance(case, GivenCase) and case.expectation else []

    def tolerance(self, contract: Contract, case: Case) -> float:
        usual = contract.assignment.tolerances.closed_form
        if isinstance(case, GivenCase) and case.expectation and case.expectation.iterated:
            usual = max(usual, ITERATED, case.expectation.slack)
        return contract.function.tolerance or usual

    def unread(self, contract: Contract, case: Case, reply: Reply) -> Numbers:
        tolerances = contract.assignment.tolerances
        return Numbers(case, reply, tolerances, tolerance=self.tolerance(contract, case))

    def read(self, contract: Contract, case: Case, reply: Reply) -> Numbers:
        answers = [[item for item in items if item is not None] for items in reply.values]
        if expected := self.expected(contract, case, 0):
            answers = [_in_shape(items, expected) for items in answers]
            if not all(np.isfinite(item).all() for items in answers for item in items):
                raise Misread("the answer holds NaN or infinity")
        return replace(self.unread(contract, case, reply), answers=answers)


def _in_shape(items: list[Array], expected: list[Array]) -> list[Array]:
    """A tuple may stand for a list or an array of the same items, and axes of length 1 are free."""
    if len(items) == 1 < len(expected) and items[0].shape[:1] == (len(expected),):
        items = list(map(np.asarray, items[0]))
    elif len(expected) == 1 < len(items) and len({item.squeeze().shape for item in items}) == 1:
        items = [np.array([item.squeeze() for item in items])]
    if [item.squeeze().shape for item in items] != [item.squeeze().shape for item in expected]:
        raise Misread(f"it returns {_shapes(items)}, not {_shapes(expected)}")
    return [item.reshape(like.shape) for item, like in zip(items, expected, strict=True)]


def _shapes(items: list[Array]) -> str:
    return " and ".join(f"shape {item.shape}" if item.ndim else "one number" for item in items)


KIND = Compared("compared", LASSO, core="same-answer")
KINDS = [KIND]
