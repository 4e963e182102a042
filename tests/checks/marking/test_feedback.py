"""Diagnoses and examples. test_validate.py holds the whole catalogue to its diagnoses."""

import contextlib
import io

import numpy as np
import pytest
from solvers import CATALOGUE, catalogued, causes, edited, missed, namespace_of, report_on

from lassocheck.checks.report.text import main_example


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Update thresholds at alpha", "2·alpha in place of alpha"),
        ("Update thresholds at alpha", "minimises ‖y − Xβ‖²/2 plus"),
        ("Update uses RSS/(2n)", "minimises ‖y − Xβ‖²/(2n) plus"),
        ("Solves RSS/n", "n·alpha"),
        ("Penalty 5% too large", "1.05·alpha"),
        ("Threshold halved", "0.5·t in place of t"),
        ("Ridge squares the penalty", "alpha²"),
        ("Ten hard-coded sweeps", "exactly what 10 sweeps give"),
        ("Old weights alias the new", "exactly what one sweep gives"),
        ("No abs in the stopping test", "all go one way"),
        ("Tests only the last coordinate", "others are still moving"),
        ("Rounds to 3 places", "3 decimal places"),
        ("Ridge centres y", "centres y"),
        ("Hard-coded three features", "Unless X has 3 columns"),
        ("Uses y as its residual", "the caller's y"),
    ],
)
def test_the_message_says_what_the_code_does_instead(name, words):
    [diagnosis] = catalogued(name).diagnoses
    assert words in diagnosis.message


@pytest.mark.parametrize("operator", ["%", "**", "//"])
def test_the_rarest_wrong_mutants_of_the_stopping_test_are_caught(operator):
    source = edited(("beta - previous", f"beta {operator} previous"), ("10_000", "100"))
    assert "optimal" in missed(report_on(source))


def test_separate_mistakes_are_each_named_with_the_costlier_first():
    source = edited(("alpha * np.eye", "2 * alpha * np.eye"), ("beta.copy()", "beta"))
    assert causes(report_on(source)) == [("lasso_cd", "stops-early"), ("ridge", "scaling")]


def test_the_same_slip_made_twice_is_told_once_and_names_both_places():
    source = edited(("alpha * np.eye", "2 * alpha * np.eye"), ("alpha / 2) /", "alpha) /"))
    [diagnosis] = report_on(source).diagnoses
    assert diagnosis.function == "coordinate_update"
    assert diagnosis.message.endswith("The same goes for ridge.")


def test_an_answer_that_fits_no_pattern_gets_no_diagnosis():
    report = report_on(edited(("    return beta\n", "    return beta * np.cos(y[0]) ** 2\n")))
    assert report.earned < 100
    assert causes(report) == []


@pytest.mark.parametrize(
    "name",
    [
        "Hard threshold",
        "Update thresholds at alpha",
        "Solves RSS/2",
        "Old weights alias the new",
        "Screens by marginal correlation",
        "Last coefficient skipped",
        "Stops at a change of 1e-3",
        "Integer coefficients for integer data",
        "Reads X's memory as rows",
        "Path is sorted",
        "Ridge doubles the penalty",
    ],
)
def test_the_main_example_is_small_runs_as_pasted_and_shows_the_failure(name):
    example = main_example(catalogued(name))
    printed = {}
    for solver in (name, "The worked solution"):
        namespace = namespace_of(CATALOGUE[solver].source)
        namespace["print"] = printed.setdefault(solver, []).append
        exec(example.code, namespace)
    theirs, ours = (np.array(printed[solver]) for solver in (name, "The worked solution"))
    assert np.size(namespace.get("X", 0)) <= 12
    assert not np.allclose(theirs, ours, rtol=0, atol=1e-4)
    for shown, value in ((example.got, theirs), (example.expected, ours)):
        numbers = [eval(line.removesuffix(" (or the same fit)")) for line in shown.splitlines()]
        np.testing.assert_allclose(numbers, value, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("name", ["Solves ridge instead", "Uses y as its residual"])
def test_every_failure_has_an_example_that_runs(name):
    failed = [v for part in catalogued(name).parts for v in part.verdicts if v.status == "failed"]
    assert failed
    for verdict in failed:
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(verdict.example.code, namespace_of(CATALOGUE[name].source))
        assert output.getvalue()


def test_a_wrong_path_is_plotted_and_a_right_one_is_not():
    plot = catalogued("Solves RSS/2").plot
    assert np.shape(plot.student) == np.shape(plot.truth) == (len(plot.alphas), len(plot.truth[0]))
    assert catalogued("Squeezes its answer").plot is None
