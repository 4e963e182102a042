"""Soft-thresholding: the lasso with X = [[1]]."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from lassocheck.checks.cases.case import Case, Design
from lassocheck.checks.cases.contract import Contract
from lassocheck.checks.kinds.coefficients import Coefficients
from lassocheck.reference.penalties import LASSO

if TYPE_CHECKING:
    from lassocheck.checks.cases.drawing.drawer import Drawer


class Threshold(Coefficients):
    answer = "threshold"
    task = "Return sign(a)·max(|a| − t, 0), for a number a and a threshold t ≥ 0."
    enough = (("a", "t"),)

    def drawer(self, design: Design) -> "Drawer":
        from lassocheck.checks.cases.drawing.steps import ThresholdDrawer

        return ThresholdDrawer(self, design)

    def values(self, contract: Contract, case: Case, call: int) -> dict[str, Any]:
        return {"a": float(case.y[0]), "t": float(contract.penalties(case)[call])}

    def symbols(self, contract: Contract) -> dict[str, str]:
        return {"α": "2·t", "α/2": "t", "xⱼᵀrⱼ": "a", "‖β‖₁": "|S(a, t)|"}

    def rules(self, contract: Contract) -> Iterator[str]:
        yield from ()


KINDS = [Threshold("threshold", LASSO, core="one-dimensional")]
