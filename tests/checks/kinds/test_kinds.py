"""A kind of function, or a penalty, takes one file. This one adds both."""

import numpy as np
import pytest
from solvers import SOLUTION, missed, report_on

from lassocheck.checks.assignment.reading import parse
from lassocheck.checks.banks.drawing import draw_bank
from lassocheck.checks.banks.finding import bank_for, file_name
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.cases.case import Design
from lassocheck.checks.cases.drawing.recipes import SPARSE
from lassocheck.checks.cases.drawing.solvers import SparseDrawer
from lassocheck.checks.cases.kind import Kind
from lassocheck.checks.cases.kind_groups import Kinds
from lassocheck.checks.claims import CLAIMS
from lassocheck.checks.claims.claim import claim, within
from lassocheck.checks.kinds import KINDS
from lassocheck.checks.kinds.solver import Solver
from lassocheck.checks.marking.marker import Marker
from lassocheck.grader.release.starter import starter
from lassocheck.grader.validation.submissions import submission
from lassocheck.reference.catalogue import panel
from lassocheck.reference.penalties import LASSO, Penalty

NET = """
def net(X, y, l1, l2):
    beta = np.zeros(X.shape[1])
    for _ in range(100):
        for j, x in enumerate(X.T):
            beta[j] = soft_threshold(x @ (y - X @ beta + x * beta[j]), l1 / 2) / (x @ x + l2)
    return beta
"""
LOSS = "def loss(X, y, beta, alpha): return np.sum((y - X @ beta) ** 2) + alpha * sum(abs(beta))"


class Net(Solver):
    enough = (("X", "y", "alpha", "l2"),)

    def values(self, contract, case, call):
        data = contract.data(case, call)
        return data | {"l2": data["alpha"] * case.penalty.squared}

    def drawer(self, design):
        drawer = type("NetDrawer", (SparseDrawer,), {"recipes": [r for r in SPARSE if not r.trap]})
        return drawer(self, design)


def objectives(case):
    rss = np.square(case.problem.y - case.true_fits).sum(axis=1)
    return rss + case.alphas * case.penalty.value(case.truth)


class Loss(Kind):
    answer, task, cases_of = "objective", "Return {}.", "lasso"
    enough = (("X", "y", "beta", "alpha"),)

    def values(self, contract, case, call):
        return contract.data(case, call) | {"beta": case.truth[call]}

    def expected(self, contract, case, call):
        return [np.array(objectives(case)[call])]


@pytest.fixture
def added(monkeypatch):
    net = Net("net", Penalty("elastic net", "(‖β‖₁ + ‖β‖₂²/4)", 1.0, 0.25), core="optimal")
    monkeypatch.setitem(KINDS, "net", net)
    monkeypatch.setitem(KINDS, "loss", Loss("loss", LASSO, core="objective-value"))
    monkeypatch.setitem(CLAIMS, "objective-value", None)

    @claim("objective-value", kinds=Kinds(("objective",)))
    def objective_value(trial):
        """It is the objective

        The squared error plus the penalty.
        """
        errors = abs(np.ravel(trial.reply.values) / objectives(trial.case) - 1)
        yield within(trial, errors, 1e-9, lambda i: "that is not the objective")


def test_an_answer_need_not_be_coefficients(added):
    assignment = parse({"functions": {"loss": {}}})
    marker = Marker(assignment, bank_for(assignment, "default", "public"))
    assert report_on(SOLUTION + LOSS, marker).earned == 10
    [part] = report_on(SOLUTION + LOSS.replace("abs(beta)", "beta"), marker).parts
    assert part.score < 10
    assert "print(loss(X_example, y_example, beta_example, " in part.verdicts[0].example.code
    assert "def loss(X, y, beta, alpha)" in starter(assignment).cells[3].source


def test_a_new_penalty_gets_certified_cases_and_the_general_claims(added):
    assignment = parse({"functions": {"net": {}}})
    assert {"optimal", "exact-zeros", "constrained-form"} < assignment.functions[
        "net"
    ].claims.keys()
    assert file_name(assignment, "hidden") != file_name(parse({}), "hidden")
    marker = Marker(assignment, draw_bank(Design(), "seed", ["net"]))
    assert report_on(SOLUTION + NET, marker).earned == 10
    assert "optimal" in missed(report_on(SOLUTION + NET.replace("+ l2", "+ l2 / 2"), marker))


def test_an_assignment_holds_any_number_of_functions_of_a_kind():
    functions = {"lasso": {}, "shooting": {"kind": "Lasso", "objective": "rss/2", "points": 5}}
    assignment = parse({"functions": functions})
    marker = Marker(assignment, bank_for(assignment, "default", "public"))
    assert report_on(submission(panel()[0], assignment), marker).earned == 50
    report = report_on(SOLUTION + "shooting = lasso_cd", marker)
    assert [(part.key, part.standing) for part in report.parts] == [
        ("lasso", "right"),
        ("shooting", "slip"),
    ]
    with pytest.raises(Refusal, match="must state its `kind`"):
        parse({"functions": {"shooting": {}}})
