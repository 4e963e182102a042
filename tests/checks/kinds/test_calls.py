"""Classes, starting weights, step sizes, elastic nets and an instructor's own claims."""

import re
from functools import cache
from pathlib import Path

import pytest
from solvers import SOLUTION, causes, edited, marker_for, missed, report_on, scores

from lassocheck.checks.assignment.reading import parse, read_assignment, self_contained
from lassocheck.checks.banks.answering import Solution
from lassocheck.checks.banks.bank import Bank
from lassocheck.checks.banks.drawing import draw_bank
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.cases.case import Design
from lassocheck.checks.marking.marker import Marker
from lassocheck.grader.results.provenance import assignment_digest
from lassocheck.grader.solution.understanding import understand
from lassocheck.grader.validation import validate
from lassocheck.grader.validation.fair_claims import require_fair_claims
from lassocheck.grader.validation.submissions import submission
from lassocheck.reference.catalogue import Variant, nets, panel

ROOT = Path(__file__).parents[3]
NET = Variant("net", "elastic_net").source
CLAIMS = re.findall(r"```python\n(.*?)```", (ROOT / "docs/own-claims.md").read_text("utf-8"), re.S)[
    0
]
RIDGE_CLAIM = CLAIMS.replace("lasso_cd", "ridge").replace("len(trial.y)", "trial.X.shape[1]")
ESTIMATOR = """
import numpy as np
class Ridge:
    def __init__(self, alpha):
        self.alpha = alpha
    def fit(self, X, y):
        self.w = np.linalg.solve(X.T @ X + self.alpha * np.eye(X.shape[1]), X.T @ y)
    def predict(self, X):
        return X @ self.w
"""


@pytest.fixture(autouse=True)
def few_edits(monkeypatch):
    monkeypatch.setattr("lassocheck.checks.diagnosis.mending.CORE_EDITS", 5)
    monkeypatch.setattr("lassocheck.checks.diagnosis.mending.SMALL_EDITS", 5)
    monkeypatch.setattr("lassocheck.checks.banks.answering.EXAMPLES", 2)


@cache
def net_bank():
    return draw_bank(Design(), "seed", ["elastic-net"])


@pytest.mark.parametrize(
    ("call", "more", "penalties"),
    [
        ("net(X, y, alpha, l1_ratio)", {"objective": "rss/2n"}, "2 * n * a * b, n * a * (1 - b)"),
        ("net(X, y, alpha, l1_ratio)", {"ridge_term": "whole"}, "a * b, a * (1 - b)"),
        ("net(X, y, l1, l2)", {}, "a, b"),
    ],
)
def test_each_form_of_elastic_net(call, more, penalties):
    assignment = parse({"functions": {"net": {"kind": "elastic-net", "call": call, **more}}})
    marker = Marker(assignment, net_bank())
    source = (
        f"{NET}\ndef net(X, y, a, b):\n    n = len(y)\n    return elastic_net(X, y, ({penalties}))"
    )
    assert report_on(source, marker).earned == 10
    assert causes(report_on(source.replace("+ l2", "+ 2 * l2"), marker)) == [
        ("net", "ridge-weight")
    ]


@pytest.mark.parametrize("variant", nets(), ids=lambda variant: variant.name)
def test_each_catalogued_net_gets_its_diagnosis(variant):
    assignment = parse({"functions": {"net": {"kind": "elastic-net"}}})
    report = report_on(submission(variant, assignment), Marker(assignment, net_bank()))
    assert causes(report) == [("net", variant.diagnosis)] * bool(variant.diagnosis)
    assert (report.earned < 10) == bool(variant.diagnosis)


def test_a_start_must_be_used_and_may_be_left_out():
    source = edited(("lasso_cd(X, y, alpha):", "lasso_cd(X, y, alpha, w=None, most=100):"))
    source = source.replace("10_000", "most")
    call = "lasso_cd(X, y, alpha, maybe_start, max_iter)"
    marker = marker_for(parse({"functions": {"lasso": {"call": call}}}))
    assert missed(report_on(source, marker)) == {"warm-start"}
    assert not missed(
        report_on(source.replace("np.zeros(p)", "np.zeros(p) if w is None else w"), marker)
    )
    assert "optimal" in missed(report_on(source.replace("np.zeros(p)", "w.copy()"), marker))


def test_a_gradient_method_gets_a_step_that_suits_each_case():
    source = (ROOT / "tests/handouts/cse446/right.py").read_text()
    source = re.sub("from utils.*|@problem.*", "", source)
    convention = {"objective": "rss/2", "intercept": "separate"}
    train = {"kind": "lasso", "call": "train(X, y, alpha, step_size, 1e-4, maybe_start, 1.0)"}
    marker = marker_for(parse({"convention": convention, "functions": {"train": train}}))
    assert not missed(report_on(source, marker))


def test_a_class_needs_no_adapter(tmp_path):
    (tmp_path / "mine.py").write_text(ESTIMATOR)
    (tmp_path / "assignment.toml").write_text("""
        solution = "mine.py"
        seed = "a"
        [functions."Ridge.fit"]
        kind = "compared"
        call = "m = Ridge(alpha); m.fit(X, y); m.w"
        [functions."Ridge.predict"]
        kind = "compared"
        call = "m = Ridge(alpha); m.fit(X, y); m.predict(X_new)"
    """)
    assignment = read_assignment(str(tmp_path))
    marker = Marker(assignment, bank_for(assignment, str(tmp_path), "hidden"))
    for body, earned in (("X.dot(self.w)", 10), ("np.full(len(X), 0.5)", 0), ("None", 0)):
        report = report_on(ESTIMATOR.replace("X @ self.w", body), marker)
        assert scores(report) == {"Ridge.fit": 10, "Ridge.predict": earned}
    renamed = report_on(ESTIMATOR.replace("self.w", "self.beta"), marker)
    assert renamed.review == ("Ridge.fit sets no w, and may keep its answer under another name.",)
    lacking = report_on(ESTIMATOR.replace("predict", "guess"), marker)
    assert causes(lacking) == [("Ridge.predict", "missing")]


@pytest.mark.parametrize(
    ("table", "advice"),
    [
        ({"call": "f(X, lamda)"}, "cannot use lamda"),
        ({"call": "g(X)"}, "must use f"),
        ({"call": "f(X"}, "not Python"),
        ({}, "needs a `call`"),
    ],
)
def test_a_wrong_call_is_refused(table, advice):
    with pytest.raises(Refusal, match=advice):
        parse({"functions": {"f": {"kind": "compared", **table}}})


def with_claims(folder, source):
    (folder / "claims.py").write_text(source, encoding="utf-8")
    (folder / "assignment.toml").write_text('claims = "claims.py"\n[functions.ridge]')
    return read_assignment(str(folder))


def test_an_own_claim_is_a_small_line_with_an_example(tmp_path):
    assignment = with_claims(tmp_path, RIDGE_CLAIM)
    marker = marker_for(assignment)
    assert report_on(SOLUTION, marker).earned == 10
    flat = marker_for(
        with_claims(tmp_path, RIDGE_CLAIM.replace("kept <=", "trial.answer.ndim == 1 <="))
    )
    assert "sparse" not in missed(
        report_on(SOLUTION.replace("X.T @ y)", "X.T @ y)[:, None]"), flat)
    )
    wrong = marker_for(with_claims(tmp_path, RIDGE_CLAIM.replace("-trial.answer", "trial.answer")))
    report = report_on(SOLUTION, wrong)
    assert (missed(report), report.earned) == ({"odd"}, 9.17)
    assert report.example_of(report.diagnoses[0]).code.count("print(ridge(") == 2
    assert assignment_digest(assignment) != assignment_digest(wrong.assignment)
    assert "def odd(" in self_contained(str(tmp_path))
    with pytest.raises(Refusal, match="fails your claim odd, so right code would lose marks"):
        require_fair_claims(str(tmp_path), "public")


def test_an_error_in_an_own_claim_costs_the_student_nothing(tmp_path):
    marker = marker_for(with_claims(tmp_path, RIDGE_CLAIM.replace("-trial.answer", "trial.anser")))
    report = report_on(SOLUTION, marker)
    assert report.earned == 10
    assert report.review[0].startswith("The claim odd raised AttributeError at line 15")
    with pytest.raises(Refusal, match="Choosing inputs for the claim odd raises KeyError"):
        marker_for(with_claims(tmp_path, RIDGE_CLAIM.replace('-inputs["y"]', 'inputs["z"]')))


DESCENT = """
import numpy as np
def descend(X, y, lr):
    w, count = np.zeros(X.shape[1]), 0
    while np.abs(gradient := X.T @ (X @ w - y)).max() > 1e-3:
        w, count = w - lr * gradient, count + 1
    return w, count
def invert(x):
    return 1 / np.linalg.eigvalsh(np.outer(x, x))[0]
"""


def test_what_right_versions_could_differ_on_is_never_compared(tmp_path):
    (tmp_path / "mine.py").write_text(DESCENT)
    found = understand(tmp_path / "mine.py")
    assert found.tables["descend"]["call"] == "descend(X, y, step_size)[0]"
    singular = parse({"functions": {"invert": {"kind": "compared", "call": "invert(x)"}}})
    with pytest.raises(Refusal, match="invert cannot be compared"):
        Solution(tmp_path / "mine.py", singular).answered(Bank(Design(), {}, {}), "seed")


ISTA = """
import numpy as np
def soft(z, g):
    return np.sign(z) * np.maximum(np.abs(z) - g, 0)
def step(X, y, w, lam, lr):
    return soft(w - lr * X.T @ (X @ w - y), lr * lam)
"""


def test_a_threshold_gets_vectors_if_its_callers_pass_them(tmp_path):
    (tmp_path / "mine.py").write_text(ISTA)
    assert understand(tmp_path / "mine.py").tables["soft"]["call"] == "soft(beta, t)"


def test_validate_has_the_catalogue_for_solvers_and_edits_for_the_rest(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(ESTIMATOR)
    (tmp_path / "assignment.toml").write_text("""
        solution = "mine.py"
        seed = "a"
        [functions."Ridge.fit"]
        kind = "ridge"
        call = "m = Ridge(alpha); m.fit(X, y); m.w"
        [functions."Ridge.predict"]
        kind = "compared"
        call = "m = Ridge(alpha); m.fit(X, y); m.predict(X_new)"
    """)
    monkeypatch.setattr(validate, "panel", [v for v in panel() if v.function == "ridge"][:1].copy)
    monkeypatch.setattr(validate, "mistakes", list)
    monkeypatch.setattr(validate, "FACTS", ())
    monkeypatch.setattr(validate, "COUNTEREXAMPLES", ())
    monkeypatch.setattr("lassocheck.grader.validation.teeth.EDITS", 5)
    found = validate.validate(str(tmp_path), None, 1, 1)
    assert (found.problems(), len(found.right)) == ([], 2)
    assert "Edits of your Ridge.predict: 5 of 5 lose marks." in found.summary()
