"""The formulas in a released notebook, evaluated as printed, against the answers that pass."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from solvers import CATALOGUE, marker_for, report_on

from lassocheck.checks.assignment.contracts import contracts
from lassocheck.checks.assignment.reading import parse
from lassocheck.checks.banks.bank import STANDARD
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.cases.contract import DIVISORS
from lassocheck.checks.cases.kind_groups import SOLVERS
from lassocheck.checks.claims import CLAIMS
from lassocheck.grader.release.starter import starter
from lassocheck.grader.validation.submissions import submission

CONVENTIONS = [
    {},
    {"intercept": "separate"},
    {"intercept": "first", "standardise": True},
    {"intercept": "column", "columns": "unit"},
]
AS_PYTHON = [
    (r"‖([^‖]+)‖₂?²", r"np.square(\1).sum()"),
    (r"‖([^‖]+)‖₁", r"np.abs(\1).sum()"),
    (r"‖([^‖]+)‖∞", r"np.abs(\1).max()"),
    (r"\|([^|]+)\|", r"abs(\1)"),
    (r"(\(.*\))⁻¹", r"np.linalg.inv\1 @ "),
    (r"(?<=[X\]])β", " @ β"),
    *{"ᵀ": ".T @ ", "·": "*", "−": "-", "²": "**2", "2n": "2*n", "ⱼ": "j", "β₀": "b0"}.items(),
]


def evaluate(formula, symbols, **changes):
    for pattern, python in AS_PYTHON:
        formula = re.sub(pattern, python, formula)
    return eval(formula, vars(symbols) | changes | {"np": np})


def soft(a, t):
    return np.sign(a) * max(abs(a) - t, 0)


def answers(contract, applies=lambda case: True):
    """For each call and coefficient, the symbols as the notebook defines them."""
    convention = contract.assignment.convention
    cases = bank_for(contract.assignment, "default", "public").cases[contract.key]
    assert any(map(applies, cases))
    for case in filter(applies, cases):
        solver = contract.kind in SOLVERS
        rows = np.column_stack(contract.kind.solutions(contract, case)) if solver else case.truth
        for row, answer in enumerate(rows):
            values = contract.kind.values(contract, case, row)
            v = SimpleNamespace(**values, S=soft, n=len(case.y), answer=answer)
            if contract.key == "update":
                v.β = v.beta.copy()
                v.β[v.j], v.xj, v.rj = answer[0], v.column, v.residual
            if contract.key in ("threshold", "update"):
                yield v
                continue
            slopes, v.β, v.b0 = v.X[:, convention.intercept == "column" :], answer, 0
            if convention.intercept != "none":
                at = -1 if convention.intercept == "separate" else 0
                v.β, v.b0 = np.delete(answer, at), answer[at]
            v.x̄, v.ȳ, v.I = slopes.mean(axis=0), v.y.mean(), np.eye(len(v.β))
            v.s = slopes.std(axis=0) if convention.standardise else 1
            v.Z, v.γ = (slopes - v.x̄) / v.s, v.s * v.β
            fit = slopes @ v.β + v.b0 * (v.X[:, 0] if convention.intercept == "column" else 1)
            for j in range(len(v.β)):
                v.j = j
                v.xj, v.zj, v.βj, v.γj = slopes[:, v.j], v.Z[:, v.j], v.β[v.j], v.γ[v.j]
                v.rj = v.y - fit + v.xj * v.βj
                yield v


@pytest.fixture(params=DIVISORS)
def objective(request):
    return request.param


@pytest.fixture(params=CONVENTIONS, ids=lambda c: "-".join(map(str, c.values())) or "plain")
def section(request, objective):
    """A function's contract and its text. The path and ridge have an objective of their own."""
    own = {"objective": dict(zip(DIVISORS, reversed(DIVISORS), strict=True))[objective]}
    functions = {role: own if role in ("path", "ridge") else {} for role in STANDARD}
    convention = request.param | {"objective": objective}
    usual = parse({"convention": convention, "functions": functions}).functions
    functions["path"] = own | {"claims": usual["path"].claims | {"orthogonal-soft-threshold": 1}}
    assignment = parse({"convention": convention, "functions": functions})
    texts = [cell.source for cell in starter(assignment).cells if cell.source.startswith("## ")]
    return lambda role: (contracts(assignment)[STANDARD.index(role)], texts[STANDARD.index(role)])


@pytest.mark.parametrize("role", ["update", "lasso", "path", "ridge"])
def test_the_answer_minimises_the_printed_objective(section, role):
    contract, text = section(role)
    formula = re.search(r"minimises? (‖.*?‖(₁|₂²))", text)[1]
    for v in answers(contract, lambda case: case.family == "sweep"):
        least = evaluate(formula, v)
        for step in (1e-2, -1e-2):
            β = v.β + step * (np.arange(len(v.β)) == v.j)
            assert evaluate(formula, v, β=β, γ=getattr(v, "s", 1) * β) > least


@pytest.mark.parametrize(
    ("role", "claim", "pattern"),
    [
        ("ridge", "ridge-closed-form", r"(\w) = (\(.*⁻¹.*), also"),
        ("ridge", "ridge-linear-shrinkage", r"diagonal, (\w+) = (.*)\."),
        ("lasso", "orthogonal-soft-threshold", r"diagonal, (\w+) = (.*), on and"),
        ("path", "orthogonal-soft-threshold", r"diagonal, (\w+) = (.*), on and"),
        ("lasso", "intercept", r"on it, (β₀) = (.*), so"),
    ],
)
def test_a_printed_equation_holds(section, role, claim, pattern):
    contract, text = section(role)
    if (claim, contract.assignment.convention.intercept) == ("intercept", "none"):
        assert "β₀" not in text
        return
    left, right = re.search(pattern, text).groups()
    for v in answers(contract, CLAIMS[claim].applies):
        assert evaluate(right, v) == pytest.approx(evaluate(left, v), rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("role", ["threshold", "update", "lasso", "path"])
def test_the_printed_conditions_say_when_the_answer_is_zero(section, role):
    contract, text = section(role)
    one = re.search(r"exactly to 0 when (.*), by a margin", text)[1]
    every = re.search(r"exactly 0 when (.*), and not", text)

    def decided(case):
        return abs(case.slack).min() > 1e-6 and not case.updates_intercept

    for v in answers(contract, decided):
        assert evaluate(one, v) == (getattr(v, "βj", v.answer[0]) == 0)
        if role in ("lasso", "path"):
            assert evaluate(every[1], v) == (not v.β.any())


def test_thresholding_is_stated_in_its_own_arguments():
    assignment = parse({"convention": {"objective": "rss/2n"}})
    contract = contracts(assignment)[0]
    text = CLAIMS["one-dimensional"].statement_for(contract)
    cost, best = re.fullmatch(r"(.*) is least at x = (.*)\.", text).groups()
    for v in answers(contract):
        assert evaluate(best, v) == pytest.approx(v.answer[0])
        assert np.argmin([evaluate(cost, v, x=v.answer[0] + step) for step in (-1, 0, 1)]) == 1


def test_a_hint_states_the_assignments_own_objective():
    convention = {"objective": "rss/2n", "intercept": "first"}
    assignment = parse({"convention": convention, "functions": {"lasso": {}}})
    source = submission(CATALOGUE["Solves RSS/2"], assignment)
    [diagnosis] = report_on(source, marker_for(assignment)).diagnoses
    assert "starts with ‖y − β₀ − Xβ‖²/(2n)." in diagnosis.hint
