"""A solver that takes all the penalties in one call."""

from typing import TYPE_CHECKING

from lassocheck.checks.cases.case import Case, Design
from lassocheck.checks.cases.contract import Contract
from lassocheck.checks.cases.trial import Fit
from lassocheck.checks.kinds.coefficients import returned
from lassocheck.checks.kinds.solver import Solver
from lassocheck.reference.objectives import Array
from lassocheck.reference.penalties import LASSO

if TYPE_CHECKING:
    from lassocheck.checks.cases.drawing.drawer import Drawer


class PathSolver(Solver):
    answer = "path"
    task = "Return the coefficients that minimise {}, for each alpha in `alphas`."
    enough = (("X", "y", "alphas"),)

    def drawer(self, design: Design) -> "Drawer":
        from lassocheck.checks.cases.drawing.solvers import PathDrawer

        return PathDrawer(self, design)

    def calls(self, case: Case) -> int:
        return 1

    def table(
        self, contract: Contract, fit: Fit, item: int, row: tuple[int, ...]
    ) -> tuple[Array, str]:
        count, by_columns = len(fit.case.alphas), contract.convention.path_shape == "columns"
        shape = (*row, count) if by_columns else (count, *row)
        [path], complaint = returned(contract, fit, item, shape)
        return path.T if by_columns else path, complaint

    def expected(self, contract: Contract, case: Case, call: int) -> list[Array]:
        by_columns = contract.convention.path_shape == "columns"
        return [item.T if by_columns else item for item in self.solutions(contract, case)]

    def layout(self, contract: Contract) -> str:
        convention = contract.convention
        order = " The penalties come in decreasing order." * (convention.alpha_order != "any")
        return (
            f"Return one {convention.path_shape[:-1]} for each penalty, in the order given.{order}"
        )


KINDS = [PathSolver("path", LASSO, core="optimal")]
