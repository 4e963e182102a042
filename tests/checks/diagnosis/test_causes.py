"""Causes, from answers that are made up directly and with no code behind them."""

from dataclasses import replace

import numpy as np
import pytest
from solvers import default_marker

from lassocheck.checks.cases.drawing.drawer import solved
from lassocheck.checks.cases.drawing.screening import history
from lassocheck.checks.cases.trial import Fit
from lassocheck.checks.diagnosis import descent, formulas, symptoms
from lassocheck.checks.diagnosis.evidence import Evidence
from lassocheck.checks.running.protocol import Reply


def fits(function, answer):
    [plan] = default_marker().plans[function]
    cases = [case for case in plan.cases if plan.core.applies(case)]
    tolerances = plan.contract.assignment.tolerances
    return plan.contract, [Fit(case, Reply(), tolerances, betas=answer(case)) for case in cases]


@pytest.mark.parametrize("function", ["coordinate_update", "lasso_cd", "ridge"])
@pytest.mark.parametrize(
    ("factor", "said"), [(lambda n: 0.5, "0.5·alpha"), (lambda n: 1 / n, "alpha/n")]
)
def test_the_answers_reveal_the_penalty_that_they_are_right_for(function, factor, said):
    def answer(case):
        return solved(replace(case, alphas=case.alphas * factor(len(case.y)))).truth

    contract, answers = fits(function, answer)
    with np.errstate(all="ignore"):
        cause = formulas.scaling(Evidence(answers), contract)
    assert f"exactly right for {said} in place of alpha" in cause.message


@pytest.mark.parametrize("sweeps", [1, 3])
def test_an_unfinished_descent_is_placed_at_its_sweep(sweeps):
    def answer(case):
        return np.array([history(case, row)[sweeps - 1] for row in range(len(case.alphas))])

    message = descent.stops_early(fits("lasso_cd", answer)[1]).message
    assert {1: "one sweep gives", 3: "3 sweeps give"}[sweeps] in message


def test_rounding_is_told_by_its_grid():
    _, answers = fits("lasso_cd", lambda case: case.truth.round(2))
    assert "2 decimal places" in symptoms.rounding(answers).message


@pytest.mark.parametrize("answer", [lambda case: case.truth, lambda case: case.truth**2 / 999])
def test_right_answers_and_noise_get_no_cause(answer):
    contract, answers = fits("lasso_cd", answer)
    with np.errstate(all="ignore"):
        assert formulas.scaling(Evidence(answers), contract) is None
    assert descent.stops_early(answers) is symptoms.rounding(answers) is None
