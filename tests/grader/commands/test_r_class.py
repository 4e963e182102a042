"""The commands, on work in R."""

import os

from commands import grades, lassocheck, needs_sandbox, outcomes, result
from downloads import write_folder
from r_support import R_SOLUTION, r_edited
from solvers import SOLUTION


@needs_sandbox
def test_a_mixed_class_waits_for_r_and_is_then_graded(tmp_path, monkeypatch):
    work = {
        "ann.py": SOLUTION,
        "bo.rmd": "# Ridge\n```{r}\nsource('utils.R')\nridge = function(...) theirs(...)\n```\n",
        "utils.R": R_SOLUTION.replace("ridge", "theirs"),
        "cy.qmd": f"```{{python}}\n{SOLUTION}```\n",
        "di.R": r_edited([("alpha * diag", "2 * alpha * diag")]),
    }
    write_folder(tmp_path / "class", {name: text.encode() for name, text in work.items()})
    (tmp_path / "hw.toml").write_text("[functions.ridge]\npoints = 10\n")
    command = ("grade", "class", "--assignment", "hw.toml", "--out", "out", "--jobs", 1)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", os.devnull)
        lassocheck(*command, cwd=tmp_path, code=1)
    assert [status for _, status in outcomes(tmp_path / "out").values()] == ["graded", "error"] * 2
    assert grades(tmp_path / "out")["bo"]["score"] == ""
    assert "apt-get install r-base" in str(result(tmp_path / "out", "bo"))
    lassocheck(*command, cwd=tmp_path)
    assert [float(score) for score, _ in outcomes(tmp_path / "out").values()] == [10, 10, 10, 6]


def test_pytest_works_out_the_call(pytester):
    pytester.makefile(
        ".R",
        helpers="gram <- function(x) crossprod(x)",
        my="""
        source("helpers.R")
        ridge.fit <- function(y, x, lambda, verbose = FALSE) {
          list(n = nrow(x), beta = solve(gram(x) + diag(lambda, ncol(x)), crossprod(x, y)))
        }""",
    )
    outcome = pytester.runpytest_inprocess("--lasso-solver", "my.R:ridge.fit", "--lasso-role=ridge")
    assert outcome.ret == 0
    assert outcome.parseoutcomes()["passed"] > 10
    assert "Called as ridge.fit(y, X, alpha)\nRead as drop(result[[2]])" in str(outcome.stdout)


def test_a_count_of_sweeps_is_no_intercept(pytester):
    pytester.makefile(
        ".R",
        my="""
        my.ridge <- function(x, y, lambda, max.iter, verbose, b0) {
          list(drop(solve(crossprod(x) + diag(lambda, ncol(x)), crossprod(x, y))), max.iter)
        }""",
    )
    outcome = pytester.runpytest_inprocess("--lasso-solver", "my.R:my.ridge", "-k", "convention")
    assert "my.ridge solves ridge regression with no intercept" in str(outcome.stdout)
    assert "my_ridge solves" not in str(outcome.stdout)
    assert "as my.ridge(X, y, alpha, 1000, FALSE, numeric(ncol(X)))" in str(outcome.stdout)
