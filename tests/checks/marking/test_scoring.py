"""Partial credit that a teacher would sign."""

import pytest
from msgspec.structs import replace
from solvers import (
    SOLUTION,
    catalogued,
    causes,
    default_marker,
    edited,
    marker_for,
    missed,
    report_on,
    scores,
)

from lassocheck.checks.base.schema import Limits
from lassocheck.checks.marking.scoring import score


def test_the_worked_solution_gets_full_marks_and_no_diagnosis():
    report = report_on(SOLUTION)
    assert (report.earned, report.diagnoses, report.review) == (100, (), ())


@pytest.mark.parametrize("wrong", ["Thresholds least squares", "Solves ridge instead"])
def test_an_edge_slip_beats_a_factor_of_two_beats_a_wrong_method_beats_zeros(wrong):
    names = ["Squeezes its answer", "Solves RSS/2", wrong, "Returns zeros"]
    for measure in (lambda report: report.earned, lambda report: scores(report)["lasso_cd"]):
        edge, slip, method, zeros = (measure(catalogued(name)) for name in names)
        assert edge > slip > method > zeros
    assert scores(catalogued("Returns zeros"))["lasso_cd"] == 0


def test_a_slip_is_not_charged_in_full_to_its_callers():
    report = catalogued("Update thresholds at alpha")
    assert list(scores(report).values()) == [10, 9, 36, 16, 10]
    assert causes(report) == [("coordinate_update", "scaling")]


def test_an_edge_slip_is_charged_by_half_to_its_callers():
    report = catalogued("Update divides by a zero column")
    assert list(scores(report).values()) == [10, 14.5, 44.5, 19.88, 10]


def test_a_caller_ruined_by_a_callee_that_overwrites_y_gets_credit_back():
    report = catalogued("Uses y as its residual")
    assert scores(report)["lasso_path"] > 10
    assert causes(report) == [("lasso_cd", "changes-inputs")]


def test_a_wrapper_around_a_function_that_earns_nothing_earns_nothing():
    assert list(scores(catalogued("Threshold returns 0")).values()) == [0, 0, 0, 0, 10]


def test_a_right_function_keeps_its_marks_though_its_helper_breaks_the_contract():
    halved_inside = edited(("abs(a) - t,", "abs(a) - t / 2,"), ("alpha / 2) /", "alpha) /"))
    assert list(scores(report_on(halved_inside)).values()) == [6, 15, 45, 20, 10]


@pytest.mark.parametrize(
    "answer", ["np.ones(X.shape[1])", "np.random.normal(size=X.shape[1])", "X[0] * np.nan", "None"]
)
def test_noise_earns_nothing(answer):
    report = report_on(edited(code=f"def lasso_cd(X, y, alpha):\n    return {answer}\n"))
    assert scores(report)["lasso_cd"] == scores(report)["lasso_path"] == 0
    report = report_on(edited(code=f"def ridge(X, y, alpha):\n    return {answer}\n"))
    assert scores(report)["ridge"] == 0


def test_stopping_at_a_thousandth_loses_only_accuracy():
    assert missed(catalogued("Stops at a change of 1e-3")) == {"accuracy"}


def test_a_tiny_weight_still_keeps_wrong_code_from_full_marks():
    assignment = default_marker().assignment
    lasso = assignment.functions["lasso"]
    lasso = replace(lasso, claims=lasso.claims | {"single-feature": 1e-9})
    assignment = replace(assignment, functions=assignment.functions | {"lasso": lasso})
    assert score(catalogued("Squeezes its answer").parts, assignment)[2].score == 44.99


def test_scoring_twice_changes_nothing():
    parts = catalogued("Hard threshold").parts
    assert score(parts, default_marker().assignment) == parts


@pytest.mark.parametrize("extra", ["7", "[1.0, 2.0, 3.0]", "y - X @ beta"])
def test_a_tuple_that_starts_with_the_answer_costs_only_the_shape_line(extra):
    source = edited(
        ("    return beta\n", f"    return beta, {extra}\n"), ("alpha) for", "alpha)[0] for")
    )
    assert missed(report_on(source)) == {"output-shape"}


def test_a_hang_on_one_edge_case_costs_no_more_than_a_wrong_answer_there():
    assignment = replace(default_marker().assignment, limits=Limits(case_seconds=0.6))
    slips = ("if squared_length == 0:", "if False:"), ("< 1e-8", "< 1e-2")
    endless = edited(*slips, ("for _ in range(10_000):", "while True:"))
    capped = edited(*slips, ("10_000", "100"))
    assert scores(report_on(endless, marker_for(assignment))) == scores(report_on(capped))


@pytest.mark.parametrize(
    "second",
    [
        ("np.sign(a)", "a / abs(a)"),
        ("    partial_residual =", "    beta[j] = 0\n    partial_residual ="),
    ],
)
def test_a_small_second_mistake_excuses_nothing(second):
    alone = catalogued("Old weights alias the new")
    both = report_on(edited(("beta.copy()", "beta"), second))
    assert both.earned < alone.earned
    assert causes(both)[0] == ("lasso_cd", "stops-early")


def test_a_rare_failure_is_a_slip():
    source = edited(("    return beta\n", "    return beta * (1 + (len(y) > 100))\n"))
    assert report_on(source).parts[2].standing == "slip"
