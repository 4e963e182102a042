"""Sweeps are cut short, and a relaying path skips a case, but neither may move a mark."""

import pytest
from solvers import NAMES, SOLUTION, default_marker, edited, namespace_of

from lassocheck.checks.diagnosis.code import OwnCode
from lassocheck.checks.judging.plan import flatten
from lassocheck.checks.loading.load import load
from lassocheck.checks.marking.checking import OwnFile
from lassocheck.checks.marking.relaying import only_relays
from lassocheck.checks.running.local import LocalRunner
from lassocheck.checks.running.shortening import SHORTENER, shortenable

FIXED = [("range(10_000)", "range(400)"), ("< 1e-8", "< 0")]
PATH = "np.array([lasso_cd(X, y, alpha) for alpha in alphas])"


def marked(source):
    marker = default_marker()
    program = load({"solver.py": source.encode()}, marker.assignment.names)
    return {one.name: one for one in marker.mark(LocalRunner(namespace_of(source)), program)}


def graded(source, tmp_path):
    (path := tmp_path / "solver.py").write_text(source)
    return OwnFile(path, default_marker().assignment).check(default_marker())


def rounds_run(loop):
    seen = []
    SHORTENER.begin(3)
    try:
        exec(compile(shortenable(loop), "loop", "exec"), {"note": lambda *_: seen.append(1)})
    finally:
        SHORTENER.begin(0)
    return len(seen)


@pytest.mark.parametrize(
    ("loop", "rounds"),
    [
        ("for _ in range(9): note()", 3),
        ("for i in range(9): note(); print(i, end='')", 3),
        ("costs = []\nfor _ in range(9): note(); costs.append(1)", 3),
        ("for i in range(9): note(i)", 9),
        ("for i in range(9): note()\nassert i == 8", 9),
        ("n = 0\nfor _ in range(9): note(); n += 1", 9),
        ("n = 0\nfor _ in range(9): note(); n = n + 1", 9),
        ("costs = []\nfor _ in range(9): note(); costs.append(1)\nlen(costs)", 9),
        ("for _ in range(20_000): note()", 20_000),
    ],
)
def test_only_a_loop_that_cannot_count_its_rounds_is_cut(loop, rounds):
    assert rounds_run(loop) == rounds


def test_fixed_sweeps_are_cut_except_on_the_first_and_the_slow_case():
    run = marked(edited(*FIXED))["lasso_cd"].run
    whole = [trial.case.family for trial in run.trials.values() if not trial.reply.cut]
    assert (run.missed, whole) == (set(), ["tiny", "built"])


@pytest.mark.parametrize(
    "mistake",
    [
        ("y, beta, j, alpha)\n ", "y, beta, j, 2 * alpha)\n "),
        ("    return beta\n", "    return beta.round(2)\n"),
    ],
)
def test_no_claim_is_failed_on_an_answer_that_was_cut(mistake):
    run = marked(edited(("range(10_000)", "range(60)"), FIXED[1], mistake))["lasso_cd"].run
    failures = [finding for outcome in run.outcomes.values() for finding in outcome.failures]
    assert failures
    assert not any(trial.reply.cut for finding in failures for trial, _ in finding.shown)


def test_a_slow_solver_that_remembers_its_answers_keeps_its_marks(tmp_path):
    code = """
KNOWN = {}
def lasso_cd(X, y, alpha):
    key = X.tobytes(), X.shape, y.tobytes(), alpha
    if key not in KNOWN:
        beta = np.zeros(X.shape[1])
        for _ in range(9000):
            best = [coordinate_update(X, y, beta, k, alpha) for k in range(len(beta))]
            j = np.argmax(abs(best - beta))
            old, beta[j] = beta[j], best[j]
            if abs(beta[j] - old) < 1e-8:
                break
        KNOWN[key] = beta
    return KNOWN[key].copy()
"""
    assert graded(edited(code=code), tmp_path).earned == 100


def test_a_loop_that_fails_only_by_running_out_still_fails():
    never_stops = ("< 1e-8", "< 1e-8 * np.abs(beta).max()")
    gives_up = ("    return beta\n", "    else:\n        raise RuntimeError\n    return beta\n")
    one = marked(edited(("10_000", "1000"), never_stops, gives_up))["lasso_cd"]
    assert "zero-response" in {claim.id for claim in one.missed}


def test_a_path_that_only_relays_skips_the_slow_problem_alone():
    [plan] = default_marker().plans["lasso_path"]
    run = marked(SOLUTION)["lasso_path"].run
    skipped = set(flatten(*plan.checks.values())) - run.trials.keys()
    assert [case.family for case in skipped] == ["built"]
    assert (run.outcomes.keys(), run.missed) == (plan.checks.keys(), set())


@pytest.mark.parametrize(
    ("body", "relays"),
    [
        ("return [lasso_cd(X, y, a) for a in alphas]", True),
        ("return [lasso_cd(X, y, a) for k, a in enumerate(alphas)]", True),
        ("return [lasso_cd(X, y, alphas[k]) for k in range(len(alphas))]", True),
        ("return [lasso_cd(X, y, a, 100) for a in alphas]", False),
        ("return [lasso_cd(X, y, max(a, 2e-3)) for a in alphas]", False),
        ("return [lasso_cd(X, y, a) for a in np.maximum(alphas, 2e-3)]", False),
        ("return [lasso_cd(X * np.greater(y @ X, a), y, a) for a in alphas]", False),
        ("f = partial(lasso_cd, X, y, cap=100); return [f(a) for a in alphas]", False),
        ("alphas = alphas.round(2); return [lasso_cd(X, y, a) for a in alphas]", False),
        ("return [lasso_cd(X, y, a) if a else y for a in alphas]", False),
    ],
)
def test_a_path_relays_only_if_it_changes_and_decides_nothing(body, relays):
    marker = default_marker()
    program = load({"solver.py": edited((f"return {PATH}", body)).encode()}, NAMES)
    path, lasso = (marker.plans[name][0].contract for name in ("lasso_path", "lasso_cd"))
    assert only_relays(OwnCode(program, "lasso_path", NAMES[:3]), path, [lasso]) is relays


def test_a_path_meets_the_slow_problem_if_its_solver_gave_up_there():
    assert {c.id for c in marked(edited(("10_000", "100")))["lasso_path"].missed} == {"converges"}


@pytest.mark.parametrize(
    "ending",
    [
        "raise RuntimeError('did not converge')",
        "import os; os._exit(1)",
        "from scipy.optimize import minimize_scalar; minimize_scalar(abs); return beta",
    ],
)
def test_a_branch_that_only_a_cut_reaches_costs_nothing(ending, tmp_path):
    edits = ("            break\n    return beta\n", f"            return beta\n    {ending}\n")
    assert graded(edited(edits, ("< 1e-8", "< 1e-6")), tmp_path).earned == 100


def test_rounding_is_still_named_when_sweeps_are_cut():
    rounds = ("    return beta\n", "    return beta.round(3)\n")
    one = marked(edited(("10_000", "300"), FIXED[1], rounds))["lasso_cd"]
    assert any(trial.reply.cut for trial in one.run.trials.values())
    assert one.causes[0].id == "rounding"
