"""One case worked by hand, in each convention."""

import numpy as np
import pytest

from lassocheck.checks.assignment.contracts import contracts
from lassocheck.checks.assignment.reading import parse
from lassocheck.checks.cases.case import Case, Design
from lassocheck.checks.cases.drawing.drawer import solved
from lassocheck.checks.running.protocol import Reply

X, Y = np.array([[1.0], [3.0]]), np.array([1.0, 7.0])  # centred, xᵀy = 6 and ‖x‖² = 2


def setting(key="lasso", **convention):
    [contract] = contracts(parse({"convention": convention, "functions": {key: {}}}))
    design, alphas = Design.of(contract.convention), np.array([8.0, 4.0])
    return contract, solved(Case(contract.kind, "example", design, X, Y, alphas, np.empty(0)))


def read(contract, case, *calls):
    return contract.read(case, Reply(tuple(tuple(map(np.array, items)) for items in calls)))


@pytest.mark.parametrize(("objective", "alpha"), [("rss", 8), ("rss/2", 4), ("rss/2n", 2)])
def test_the_penalty_is_passed_in_the_courses_scaling(objective, alpha):
    contract, case = setting(objective=objective)
    assert contract.call(case, 0).args[2] == alpha


@pytest.mark.parametrize(
    ("layout", "calls"),
    [
        ("first", [[[2.0, 1.0]], [[0.0, 2.0]]]),
        ("column", [[[2.0, 1.0]], [[0.0, 2.0]]]),
        ("last", [[[1.0, 2.0]], [[2.0, 0.0]]]),
        ("separate", [[[1.0], 2.0], [[2.0], 0.0]]),
    ],
)
def test_an_intercept_is_expected_and_read_where_the_convention_puts_it(layout, calls):
    contract, case = setting(intercept=layout)
    for number, items in enumerate(calls):
        expected = contract.kind.expected(contract, case, number)
        assert [item.round(9).tolist() for item in expected] == items
    fit = read(contract, case, *calls)
    assert (fit.betas.tolist(), fit.intercepts.tolist()) == ([[1], [2]], [2, 0])
    assert not (fit.trouble or fit.misshapen)


def test_a_path_by_columns_is_read_and_a_transposed_one_is_only_misshapen():
    contract, case = setting("path", path_shape="columns")
    assert read(contract, case, [[[1.0, 2.0]]]).betas.tolist() == [[1], [2]]
    fit = read(contract, case, [[[1.0], [2.0]]])
    assert (fit.betas.tolist(), fit.trouble) == ([[1], [2]], "")
    assert "transposed" in fit.misshapen
    assert "shape (3,)" in read(contract, case, [[1.0, 2.0, 3.0]]).trouble
