"""R gets the verdicts that the catalogue states for Python. benchmarks/r_twins.py marks both
languages in full, and compares the scores too."""

import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from msgspec.structs import replace
from r_support import R_SOLUTION, TWINS, r_edited
from solvers import CATALOGUE, causes, first_example, marker_for, scores

from lassocheck.checks.assignment.reading import read_assignment
from lassocheck.checks.marking.checking import Checker, load_for
from lassocheck.checks.marking.r_examples import r_numbers
from lassocheck.grader.sandbox import for_own_code, open_launcher

SLOW = ("Tolerance", "Asserts", "Prints")  # left to the benchmark
RIGHT = [name for name in TWINS if not (CATALOGUE[name].diagnosis or name.startswith(SLOW))]
SLIPS = [
    *("Threshold halved", "Sign dropped"),
    *("No clipping at 0", "Update thresholds at alpha", "Solves RSS/2", "Three sweeps"),
    *("First coefficient unpenalised in the update", "Last coefficient skipped", "Syntax error"),
    *("No abs in the stopping test", "Ridge doubles the penalty", "Ridge sizes the identity by n"),
    "Forgets to return",
]
OTHERS = ["Hard threshold", "Negative values become 0", "Path is transposed"]
OTHERS += ["Threshold returns 0", "Solves ridge instead", "Zeros are only tiny", "A hundred sweeps"]


@pytest.fixture(scope="module")
def mark():
    with open_launcher(for_own_code(), sys.executable) as launcher:

        def mark(source, *names, preset="default", explain=False, **changes):
            checker = Checker(_marker(preset, names, **changes), launcher)
            program = load_for(checker.marker.assignment, {"work.R": source.encode()})
            return checker.check(program, explain=explain)

        yield mark


@cache
def _marker(preset, names, **changes):
    whole = read_assignment(preset)
    functions = {key: each for key, each in whole.functions.items() if each.name in names}
    return marker_for(replace(whole, functions=functions, **changes))


@pytest.mark.parametrize("name", RIGHT)
def test_right_code_gets_full_marks(mark, name):
    report = mark(TWINS[name], "ridge" if "Ridge" in name else "lasso_cd")
    assert (report.parts[0].score, report.review) == (report.parts[0].max_score, ())


@pytest.mark.parametrize("name", SLIPS + OTHERS)
def test_a_mistake_gets_its_twins_diagnosis(mark, name):
    twin = CATALOGUE[name]
    report = mark(TWINS[name], twin.function)
    assert causes(report) == [(twin.function, twin.diagnosis)]
    assert report.parts[0].score < report.parts[0].max_score
    assert name in OTHERS or (report.parts[0].standing, report.diagnoses[0].proved) == (
        "slip",
        True,
    )


def test_a_caller_is_judged_with_right_helpers(mark):
    """The update is replaced by R code, and the solver by Python's."""
    wrong = r_edited([("alpha / 2) / sq", "alpha) / sq"), ("1:10000", "1:2")])
    report = mark(wrong, "coordinate_update", "lasso_cd", "lasso_path")
    assert sorted(causes(report)) == [("coordinate_update", "scaling"), ("lasso_cd", "stops-early")]
    assert report.parts[2].standing == "right"


def test_an_example_runs_in_r_and_counts_from_1(mark):
    source = TWINS["First coefficient unpenalised in the update"]
    example = first_example(mark(source, "coordinate_update", explain=True))
    assert ", 1, " in example.code.splitlines()[-1]
    command = ["Rscript", "--default-packages=NULL", "-"]
    shown = subprocess.check_output(command, input=f"{source}\n{example.code}\n", text=True)
    assert float(shown.split()[-1]) == pytest.approx(float(example.got), rel=1e-5)


def test_an_example_has_the_students_name_and_rs_numbers(mark):
    source = "lasso.cd <- function(X, y, alpha) seq_len(ncol(X)) * NaN"
    example = first_example(mark(source, "lasso_cd", explain=True))
    assert example.code.splitlines()[-1].startswith("print(lasso.cd(")
    assert "NaN" in example.got
    assert "[" not in example.got + example.expected
    assert r_numbers(np.array([[[1, 2.5]], [[0, -np.inf]]])) == "rbind(c(1, 2.5), c(0, -Inf))"


def test_an_error_has_its_line(mark):
    [diagnosis] = mark(TWINS["Ridge sizes the identity by n"], "ridge").diagnoses
    line = R_SOLUTION.splitlines().index("ridge <- function(X, y, alpha) {") + 3
    assert "non-conformable" in diagnosis.message
    assert f"work.R, line {line}, in ridge\n    solve(" in diagnosis.traceback


def test_a_path_may_drop_axes_and_use_column_names(mark):
    """As R does to B[, -1] for one penalty, and to X[, -j] for two columns."""
    source = """
    MyLasso = function(X, y, lam.seq, maxit = 100) {
      Z = scale(X); n = nrow(X); b = rep(0, ncol(X)); B = NULL
      for (lam in lam.seq) {
        for (step in 1:maxit) for (j in seq_along(b)) {
          a = sum(Z[, j] * (y - Z[, -j] %*% b[-j]))
          b[j] = sign(a) * max(abs(a) - n * lam, 0) / (n - 1)
        }
        B = rbind(B, c(0, b / apply(X, 2, sd)))
      }
      colnames(B) = c("Intercept", colnames(X))
      B[, 1] = mean(y) - apply(B[, -1], 1, function(b) sum(b * colMeans(X)))
      t(B)
    }"""
    assert scores(mark(source, "MyLasso", preset="psl")) == {"MyLasso": 75}


def test_an_adapter_calls_r(mark):
    source = "my.fit <- function(y, x, lambda) list(b = solve(crossprod(x) + lambda, t(x) %*% y))"
    adapter = "def ridge(X, y, alpha):\n    return my_fit(y, X, lambda_=alpha)['b']"
    report = mark(source, "ridge", adapter=adapter, explain=True)
    assert causes(report) == [("ridge", "penalty-everywhere")]
    assert "print(my.fit(y_example, X_example, lambda = " in first_example(report).code


@pytest.mark.parametrize(
    ("source", "doubt"),
    [
        ("library(absent)\nridge <- function(X, y, alpha) fit(X, y, alpha)", "not installed here"),
        ("source('mine.R')\nridge <- function(X, y, alpha) fit(X, y, alpha)", "lacks fit"),
        ("ridge <- function(X, y, alpha) write(y, 'out/y.txt')", "not there during grading"),
        ("ridge <- function(X, y, alpha) glmnet(X, y, lambda = alpha)", "its work to glmnet"),
    ],
)
def test_a_person_looks_when_outside_code_is_involved(mark, source, doubt):
    assert doubt in "".join(mark(source, "ridge").review)


def test_a_person_looks_when_only_two_columns_fail(mark):
    source = r_edited([("  beta <- rep", "  rowSums(X[, -1])\n  beta <- rep")])
    assert "only with two columns" in "".join(mark(source, "lasso_cd").review)


def test_a_product_that_r_refuses_is_excused_only_with_two_columns(mark):
    report = mark(r_edited([("column * beta[j]", "column %*% beta[j]")]), "coordinate_update")
    assert causes(report) == [("coordinate_update", "crash")]


def test_a_function_may_source_a_file_that_was_handed_in(mark):
    source = r_edited(
        [("  p <- ncol(X)\n  solve", "  source('C:/me/work.R'); p <- ncol(X)\n  solve")]
    )
    assert mark(source, "ridge").earned == 10


def test_a_path_may_loop_over_a_colon(mark):
    loop = """path <- matrix(0, length(alphas), ncol(X))
  for (k in 1:length(alphas)) path[k, ] <- lasso_cd(X, y, alphas[k])
  path"""
    source = r_edited([("t(sapply(alphas, function(alpha) lasso_cd(X, y, alpha)))", loop)])
    assert mark(source, "lasso_cd", "lasso_path").earned == 65
