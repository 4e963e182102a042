from xml.etree import ElementTree

import numpy as np
import pytest

from lassocheck.checks.lecture import COUNTEREXAMPLES, FACTS, counterexamples, facts
from lassocheck.checks.lecture.pictures import pictures
from lassocheck.reference import constrained, diabetes
from lassocheck.reference.lasso import lasso, lasso_path
from lassocheck.reference.objectives import NotCertified
from lassocheck.reference.ridge import ridge, ridge_path

NOTES = {note.id: note for note in FACTS + COUNTEREXAMPLES}


def doubled(solver):
    return lambda X, y, alpha: solver(X, y, 2 * alpha)


def unpenalised(X, y, alpha, start=None):
    return ridge(X, y, 0)


WRONG = [
    ("rss-decomposition", facts, "lasso", doubled(lasso)),
    ("rss-decomposition", facts, "least_squares", lambda X, y: ridge(X, y, 0.01)),
    ("hard-threshold", facts, "best_subset", doubled(facts.best_subset)),
    ("centring", facts, "centre", lambda values: values),
    ("budget-limits", constrained, "least_squares", lambda X, y: ridge(X, y, 0.01)),
    ("bias-variance", facts, "ridge", lambda X, y, alpha: ridge(X, y, 1 / alpha)),
    ("bias-variance", facts, "ridge", unpenalised),
    ("cross-validation", facts, "lasso_path", doubled(lasso_path)),
    ("corner-geometry", facts, "constrained_lasso", constrained.constrained_ridge),
    ("corner-geometry", constrained, "ridge", lambda X, y, a: ridge(X, y, 0) / (1 + 100 * a)),
    ("diabetes", diabetes, "lasso_path", doubled(lasso_path)),
    ("diabetes", diabetes, "ridge_path", doubled(ridge_path)),
    ("fewer-non-zeros", counterexamples, "lasso_path", ridge_path),
    ("lasso-l2-norm-falls", counterexamples, "lasso", ridge),
    ("ridge-l1-norm-falls", counterexamples, "ridge", lasso),
    ("signs-stay", counterexamples, "lasso", unpenalised),
    ("active-rank-gives-uniqueness", counterexamples, "lasso", unpenalised),
    # The notes' own condition in place of the corrected one: every problem would meet it.
    ("active-rank-gives-uniqueness", counterexamples, "_independent", lambda columns: True),
    ("alpha-and-budget-one-to-one", counterexamples, "lasso_path", ridge_path),
    ("lecture-code-solves-its-formula", counterexamples, "lasso", doubled(lasso)),
]


@pytest.mark.parametrize("seed", [0, 2**70])
@pytest.mark.parametrize("name", NOTES)
def test_every_note_holds(name, seed):
    outcome = NOTES[name].run(seed)
    assert outcome.holds is True, outcome.evidence


@pytest.mark.parametrize(("name", "module", "attribute", "wrong"), WRONG)
def test_a_note_fails_on_a_wrong_solver(monkeypatch, name, module, attribute, wrong):
    monkeypatch.setattr(module, attribute, wrong)
    assert NOTES[name].run(0).holds is False


def test_every_note_is_shown_to_fail():
    assert {name for name, *_ in WRONG} == set(NOTES)


def test_an_uncertified_answer_is_a_failure_with_its_reason(monkeypatch):
    def gives_up(X, y, alpha):
        raise NotCertified("The gap is 3.")

    monkeypatch.setattr(facts, "lasso", gives_up)
    holds, evidence = NOTES["centring"].run(0)
    assert not holds
    assert "The gap is 3." in evidence


def test_nan_is_not_agreement():
    assert not facts.agreement([0.0, np.nan], "it missed").holds


def test_the_seed_decides_the_evidence():
    run = NOTES["rss-decomposition"].run
    assert run(1) == run(1)
    assert len({run(seed) for seed in range(5)}) > 1


def test_only_false_statements_have_corrections():
    assert (len(FACTS), len(COUNTEREXAMPLES)) == (8, 7)
    assert all(note.statement and note.correction for note in COUNTEREXAMPLES)
    assert all(note.statement and not note.correction for note in FACTS)
    assert [note.id for note in NOTES.values() if note.notes_are_wrong] == [
        "active-rank-gives-uniqueness",
        "alpha-and-budget-one-to-one",
        "lecture-code-solves-its-formula",
    ]


def test_pictures_are_small_repeatable_svg():
    drawn = pictures()
    assert drawn == pictures()
    assert len({picture.title for picture in drawn}) == 5
    for picture in drawn:
        assert picture.caption
        assert ElementTree.fromstring(picture.svg).tag.endswith("svg")
        assert len(picture.svg) < 100_000
    assert "Lasso: β = (0.00, 1.00)" in drawn[-1].svg
