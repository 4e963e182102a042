"""Hypothesis must see the solver fail, and shrink what it finds."""

import re

import pytest
from solvers import SOLUTION, missed, report_on

from lassocheck.checks.assignment.reading import parse
from lassocheck.checks.banks.bank import STANDARD
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.judging.search import STAGES, Search, Stage
from lassocheck.checks.marking.marker import Marker
from lassocheck.grader.validation.submissions import submission
from lassocheck.reference.catalogue import panel

WRAPPED = (
    SOLUTION
    + """
right = lasso_cd
def lasso_cd(X, y, alpha):
    beta, pulls = right(X, y, alpha), np.sort(abs(X.T @ y))
    {}
    return beta
"""
)


def searched(source, stages, functions=("lasso",), **convention):
    table = {"convention": convention, "functions": {key: {} for key in functions}}
    assignment = parse(table, edges=True)
    search = Search(stages, 1, lambda function, claim: True)
    marker = Marker(assignment, bank_for(assignment, "default", "public"), search)
    return report_on(source or submission(panel()[0], assignment), marker), search.summaries


@pytest.mark.parametrize(
    "convention", [{}, {"intercept": "first", "standardise": True, "objective": "rss/2n"}]
)
def test_right_code_passes_at_every_size(convention):
    report, summaries = searched("", STAGES["live"], STANDARD, **convention)
    assert missed(report) == set()
    assert int(re.search(r"(\d+) rows", summaries["lasso_cd"])[1]) > 24


@pytest.mark.parametrize(
    ("mistake", "shape"),
    [
        ("beta[15:] = 0", r"\d\d?×16 "),
        ("beta *= 1 + (25 < len(y) < 100)", r"26×\d "),
        ("beta *= 1 + (len(pulls) > 4 and pulls[-1] == pulls[-5])", r"\d×5 "),
    ],
)
def test_a_failure_that_no_stored_case_shows_is_found_and_shrunk(mistake, shape):
    assert missed(searched(WRAPPED.format(mistake), [])[0]) == set()
    report, summaries = searched(WRAPPED.format(mistake), [Stage(24, 60), Stage(60, 30)])
    [optimal] = (verdict for verdict in report.parts[0].verdicts if verdict.claim == "optimal")
    assert re.match(f"In this {shape}", optimal.message)
    assert "stopped at the first failure" in summaries["lasso_cd"]


def test_a_search_that_a_hang_cuts_short_is_not_a_pass():
    table = {"functions": {"lasso": {}}, "limits": {"case_seconds": 0.1}}
    assignment, search = parse(table), Search([Stage(60, 20)], 1, lambda *_: True)
    marker = Marker(assignment, bank_for(assignment, "default", "public"), search)
    report_on(WRAPPED.format("while X.shape[1] > 20: pass"), marker)
    assert search.unfinished == {"lasso_cd"}


def test_a_solver_that_fails_a_stored_case_is_not_searched():
    report, summaries = searched(WRAPPED.format("beta *= 2"), STAGES["thorough"])
    assert "optimal" in missed(report)
    assert summaries == {}
