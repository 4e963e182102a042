"""The strategies, the banks, and the claims held against the truth."""

import gzip

import numpy as np
import pytest
from hypothesis import strategies as st
from solvers import SOLUTION, marker_for, missed, report_on

from lassocheck.checks.assignment.reading import parse, presets, read_assignment
from lassocheck.checks.banks.bank import STANDARD, Bank
from lassocheck.checks.banks.finding import bank_for, file_name
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.tolerances import LARGE_SCALE
from lassocheck.checks.cases.case import Design
from lassocheck.checks.cases.drawing import screening
from lassocheck.checks.cases.drawing.exploring import explore
from lassocheck.checks.cases.drawing.strategies import blueprints
from lassocheck.checks.claims import CLAIMS
from lassocheck.checks.kinds import KINDS
from lassocheck.checks.marking.marker import Marker
from lassocheck.reference.objectives import is_certified


@pytest.fixture(scope="module", params=[(p, k) for p in presets() for k in ("hidden", "public")])
def shipped(request):
    preset, kind = request.param
    assignment = read_assignment(preset)
    return assignment, bank_for(assignment, preset, kind)


@pytest.mark.parametrize(
    ("family", "holds"),
    [
        ("orthonormal", lambda case: np.allclose(case.X.T @ case.X, np.eye(case.X.shape[1]))),
        ("independent", lambda case: case.problem.full_rank),
        ("equicorrelated", lambda case: case.problem.cosines.min() > 0.4),
        ("wide", lambda case: case.X.shape[1] > case.X.shape[0]),
        ("duplicated", lambda case: np.linalg.matrix_rank(case.X) < case.X.shape[1]),
        ("tiny", lambda case: (case.X.round() == case.X).all() and case.X.size <= 15),
        ("hidden", lambda case: (case.truth * (2 * abs(case.X.T @ case.y) < case.alphas)).any()),
    ],
)
def test_each_strategy_draws_screened_cases_of_its_family(family, holds):
    drawn = []
    drawer = KINDS["lasso"].drawer(Design())
    plans = st.one_of([blueprints(recipe) for recipe in drawer.recipes if recipe.family == family])
    explore(plans, lambda plan: drawn.append(plan.build(drawer)), 10, seed=1)
    assert len({case.X.tobytes() for case in drawn}) >= 8
    assert all(holds(case) and screening.settles(case) for case in drawn)
    assert all(np.abs(case.truth).max() >= LARGE_SCALE / 2 for case in drawn)


def test_shipped_truth_is_certified(shipped):
    _, bank = shipped
    for kind in STANDARD:
        for case in (*bank.cases[kind], *bank.examples[kind]):
            X, y = case.problem.X, case.problem.y
            for beta, alpha in zip(case.truth, case.problem.alphas, strict=True):
                assert is_certified(case.penalty.gap(X, y, beta, alpha), y)


def test_shipped_banks_follow_the_recipes(shipped):
    """If not, run `python -m lassocheck.checks.banks`."""
    _, bank = shipped
    for kind in STANDARD:
        recipes = KINDS[kind].drawer(bank.design).recipes
        assert [case.family for case in bank.cases[kind]] == [r.family for r in recipes]


def test_a_claim_that_matches_no_case_is_refused_and_not_passed(shipped):
    assignment, bank = shipped
    assert all(all(plans[0].checks.values()) for plans in Marker(assignment, bank).plans.values())
    cases = {kind: [c for c in each if c.problem.full_rank] for kind, each in bank.cases.items()}
    with pytest.raises(Refusal, match="No stored case can test unique-fit"):
        Marker(assignment, Bank(bank.design, cases, bank.examples))


def test_cases_keep_to_the_contract(shipped):
    assignment, bank = shipped
    for case in (*bank.cases["lasso"], *bank.cases["update"], *bank.examples["lasso"]):
        if assignment.convention.columns == "unit":
            np.testing.assert_allclose(np.linalg.norm(case.X, axis=0), 1)
    assert all((np.diff(case.alphas) < 0).all() for case in bank.cases["path"])


def test_public_and_hidden_cases_differ():
    assignment = read_assignment("default")
    public, hidden = (bank_for(assignment, "default", kind) for kind in ("public", "hidden"))
    for role in ("lasso", "path", "ridge"):
        seen = {case.y.tobytes() for case in public.cases[role] if case.family != "whole-steps"}
        assert not any(case.y.tobytes() in seen for case in hidden.cases[role])


def test_an_absolute_tolerance_fails_only_the_optional_claim_about_small_data():
    claims = {"optimal": 1, "accuracy": 1, "small-response": 1}
    marker = marker_for(parse({"functions": {"lasso": {"claims": claims}}}))
    assert missed(report_on(SOLUTION.replace("< 1e-8", "< 1e-6"), marker)) == {"small-response"}
    relative = SOLUTION.replace("< 1e-8", "<= 1e-8 * np.abs(beta).max()")
    assert missed(report_on(relative, marker)) == set()


def test_every_claim_has_a_title_and_a_statement():
    assert all(
        claim.title and claim.statement.rstrip(".") != claim.title for claim in CLAIMS.values()
    )


def test_a_seeded_bank_is_drawn_once_and_survives_storage(tmp_path):
    path = tmp_path / "assignment.toml"
    path.write_text('seed = "one"')
    assignment = read_assignment(str(path))
    bank = bank_for(assignment, str(path), "hidden")
    stored = tmp_path / file_name(assignment, "hidden")
    assert Bank.decode(stored.read_bytes()).digest == bank.digest
    assert bank.digest != bank_for(read_assignment("default"), "default", "hidden").digest
    for damage in (stored.read_bytes()[:500], b"", gzip.compress(b'{"format": 2}')):
        stored.write_bytes(damage)
        with pytest.raises(Refusal, match="damaged or from a later"):
            bank_for(assignment, str(path), "hidden")
