"""One handout from its solution to its kit. benchmarks/handouts.py grades all five."""

import gzip
import json
import tomllib
import zipfile
from pathlib import Path

import nbformat
import pytest
from commands import lassocheck
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from solvers import causes, first_example, namespace_of, report_on, scores

from lassocheck.checks.assignment.reading import read_assignment
from lassocheck.checks.banks.answering import Solution
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.marking.marker import Marker
from lassocheck.grader.release.blanking import Blanker
from lassocheck.grader.release.kit import release
from lassocheck.grader.validation import teeth

HANDOUTS = Path(__file__).parents[2] / "handouts"
MISTAKES = tomllib.loads((HANDOUTS / "mistakes.toml").read_text(encoding="utf-8"))
EPFL, RIGHT = ((HANDOUTS / "epfl" / name).read_text() for name in ("solution.py", "right.py"))


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Made from a notebook that has an answer wherever a notebook can hold one."""
    folder = tmp_path_factory.mktemp("epfl")
    cells = [
        new_markdown_cell("# Exercise 3\nDerive it.\n### BEGIN SOLUTION\nSECRET\n### END SOLUTION")
    ]
    for code in EPFL.split("\n\n\n"):
        output = new_output("stream", text="SECRET")
        cells.append(new_code_cell(f"%time 1\n{code}", outputs=[output], metadata={"a": "SECRET"}))
    nbformat.write(new_notebook(cells=cells, metadata={"widgets": "SECRET"}), folder / "mine.ipynb")
    said = lassocheck("init", folder / "hw", "--from", folder / "mine.ipynb").stdout
    assert "split_data(x, y, ratio, seed)" in said
    assert "ridge_regression_demo is left out" in said
    return folder / "hw"


@pytest.fixture(scope="module")
def marker(course):
    assignment = read_assignment(str(course))
    return Marker(assignment, bank_for(assignment, str(course), "hidden"))


def test_every_function_carries_points_and_another_right_version_earns_them(marker):
    assert marker.assignment.title == "Exercise 3"
    assert scores(report_on(RIGHT, marker)) == dict.fromkeys(MISTAKES["epfl"], 20)


@pytest.mark.parametrize(
    ("function", "edit"), [(f, edit) for f, edits in MISTAKES["epfl"].items() for edit in edits]
)
def test_a_mistake_fails_its_function(marker, function, edit, monkeypatch):
    monkeypatch.setattr("lassocheck.checks.diagnosis.mending.CORE_EDITS", 0)
    monkeypatch.setattr(marker, "plans", {function: marker.plans[function]})
    assert scores(report_on(EPFL.replace(*edit), marker))[function] < 20


def test_a_slip_gets_its_line_and_an_example_and_its_callers_are_marked_on_their_own_work(marker):
    source = EPFL.replace("(2 * len(e))", "len(e)").replace("2 * len(y) * l", "len(y) * l")
    report = report_on(source, marker)
    assert list(scores(report).values()) == [12, 16, 20, 20, 9.6]
    assert causes(report) == [("compute_mse", "output-scale"), ("ridge_regression", "unrecognised")]
    lines = [source.splitlines()[each.line - 1].split()[:2] for each in report.diagnoses]
    assert lines == [["return", "e"], ["stiffness", "="]]
    printed, example = [], first_example(report)
    exec(example.code, namespace_of(source) | {"print": printed.append})
    assert printed == [pytest.approx(float(example.got))] == [2 * float(example.expected)]


def test_the_caller_of_a_blank_function_is_held_for_review(marker):
    report = report_on(
        EPFL.replace("return e @ e / (2 * len(e))", "raise NotImplementedError"), marker
    )
    assert list(scores(report).values()) == [0, 10, 20, 20, 10]
    assert [doubt.partition(":")[0] for doubt in report.review] == [
        "least_squares",
        "ridge_regression",
    ]


def test_edits_of_the_solution_lose_marks(course, marker, monkeypatch):
    monkeypatch.setattr(teeth, "EDITS", 20)
    [plan] = marker.plans["compute_mse"]
    found = teeth.teeth(Solution(course / "mine.ipynb", marker.assignment), plan, plan)
    assert 15 <= found.caught < found.tried == 20  # as X @ w - y does as well as y - X @ w


def test_the_kit_has_the_prose_and_no_answer(course, marker, tmp_path):
    release(str(course), tmp_path)
    [wheel], [cases] = tmp_path.glob("*.whl"), tmp_path.glob("*.gz")
    with zipfile.ZipFile(wheel) as archive:
        held = b"".join(map(archive.read, archive.namelist())) + gzip.decompress(cases.read_bytes())
    notebook = (tmp_path / "lasso.ipynb").read_text(encoding="utf-8")
    for secret in ("SECRET", "tx.T @ tx", "x**power", "permutation(len(y))", "logspace"):
        assert secret not in notebook + (tmp_path / "assignment.toml").read_text(encoding="utf-8")
    assert b"tx.T @ tx" not in held
    for kept in ("Derive it.", "Half the mean squared error.", "np.sin(x)", "ratio, seed=1):"):
        assert kept in notebook
    assert not any(cell.get("outputs") for cell in json.loads(notebook)["cells"])
    kit = read_assignment(str(tmp_path))
    assert report_on(RIGHT, Marker(kit, bank_for(kit, str(tmp_path), "public"))).earned == 100


def test_a_class_keeps_its_constructor_and_loses_its_helpers():
    blank = Blanker(()).script(HANDOUTS / "estimator" / "solution.py")
    model = namespace_of(blank)["ElasticNet"](tol=0.5)
    assert (model.tol, model.fit.__doc__) == (0.5, "Set coef_ and intercept_.")
    assert "_shrink" not in blank
    assert blank.count("raise NotImplementedError") == 4


def test_a_copy_of_an_answer_is_refused(tmp_path):
    (tmp_path / "mine.py").write_text(f"{EPFL}\nNOTES = {EPFL!r}")
    with pytest.raises(Refusal, match="repeats the body of"):
        Blanker(()).script(tmp_path / "mine.py")


def test_a_changed_solution_changes_the_answers(course, marker, tmp_path, monkeypatch):
    monkeypatch.setattr("lassocheck.checks.banks.answering.EXAMPLES", 0)
    for file in course.iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes().replace(b"(2 * len(e))", b"len(e)"))
    bank = bank_for(marker.assignment, str(tmp_path), "hidden")
    source = RIGHT.replace("0.5 * np.mean", "np.mean")
    assert report_on(source, Marker(marker.assignment, bank)).earned == 100


def test_a_graded_function_inside_marks_keeps_its_stub():
    cell = "### BEGIN SOLUTION\ndef f(x):\n    return 2 * x\ny = 3\n### END SOLUTION\nprint(y)"
    blank = Blanker((), ["f"]).code(cell, "cell 1")
    stub = "def f(x):\n    raise NotImplementedError"
    assert blank == f"...  # Your code here.\n{stub}\n...  # Your code here.\nprint(y)"


def test_every_way_of_marking_an_answer(tmp_path):
    model = "class M:\n    def fit(self):\n        return SECRET\nSECRET = 1"
    cells = [
        *map(new_markdown_cell, ("### Begin Solution", "SECRET", "### END SOLUTION\nKept.")),
        new_code_cell(model, metadata={"tags": ["solution"]}),
        new_code_cell("x = SECRET", metadata={"nbgrader": {"solution": True}}),
        new_code_cell("x = SECRET  # SOLUTION\ns = np.vectorize(lambda a: SECRET)\nkept = 1"),
        new_code_cell("# def old(x):\n#     y = SECRET"),
    ]
    (tmp_path / "mine.ipynb").write_text(json.dumps(new_notebook(cells=cells)))
    blank = "\n".join(
        c.source for c in Blanker((), ["M.fit"]).notebook(tmp_path / "mine.ipynb").cells
    )
    assert "SECRET" not in blank
    assert all(kept in blank for kept in ("Kept.", "class M:\n    def fit(self):", "kept = 1"))
    with pytest.raises(Refusal, match="never began"):
        Blanker(()).code("x = 1\n### END SOLUTION", "cell 1")
    for later in ([], cells):
        unended = new_notebook(cells=[new_markdown_cell("### Solution"), *later])
        (tmp_path / "mine.ipynb").write_text(json.dumps(unended))
        with pytest.raises(Refusal, match="cell 1, line 1 begins a solution that never ends"):
            Blanker(()).notebook(tmp_path / "mine.ipynb")


def test_an_edit_that_may_only_make_up_for_a_helper_is_held(marker):
    source = EPFL.replace("return e @ e / (2 * len(e))", "return e @ e / (2 * len(e)), [1, 2]")
    source = source.replace("[1, 2]", "1, 2").replace(
        "compute_mse(y, tx, w)\n", "compute_mse(y, tx, w)[1]\n"
    )
    report = report_on(source, marker)
    assert [part.standing for part in report.parts[:2]] == ["wrong", "slip"]
    assert report.review[0].startswith("least_squares: It fails, but it needs `compute_mse`")
