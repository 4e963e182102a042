"""`grade`, and what follows it: deadlines, overrides, new weights and appeals."""

import json
import shutil
from pathlib import Path

import pytest
from commands import grades, lassocheck, needs_sandbox, outcomes, result, write_assignment
from downloads import write_csv, write_folder
from solvers import SOLUTION

from lassocheck.checks.banks.finding import shipped_path
from lassocheck.checks.base.schema import Convention
from lassocheck.checks.cases.case import Design

pytestmark = needs_sandbox

SLIP = SOLUTION.replace("alpha / 2", "alpha")
ERRATIC = f"""{SOLUTION}
def ridge(X, y, alpha):
    raise ValueError(np.random.default_rng().random())
"""
CLASS = {"ann.py": SOLUTION, "bo.py": SLIP, "cut.ipynb": '{"cells": [', "dee.py": ERRATIC}
DEADLINE = "[late]\ndue = 2031-03-14T23:59:00-05:00\npercent_per_day = 10"
GRADE = ("grade", "class", "--out", "out", "--assignment", "hw", "--jobs", 1)
RESCORE = ("rescore", "out", "--assignment", "hw")
LIGHTER = [("points = 45", "points = 20")]


@pytest.fixture(scope="module")
def graded_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graded")
    write_folder(folder / "class", CLASS)
    write_assignment(folder / "hw", DEADLINE)
    lassocheck(*GRADE, cwd=folder)
    return folder


@pytest.fixture(autouse=True)
def own_copy(graded_once, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(graded_once, tmp_path / "course"))


def tamper(student):
    """Leave a mark in the stored verdicts, which lasts until the code is run again."""
    stored = result("out", student) | {"notes": [{"text": "kept"}]}
    write_folder(Path("out/students", student), {"result.json": json.dumps(stored)})


def was_kept(student):
    return any(note["text"] == "kept" for note in result("out", student)["notes"])


def test_everyone_gets_a_row_a_result_and_feedback():
    rows = grades("out")
    assert list(rows["ann"]) == [
        *("student", "score", "max_score", "status", "name"),
        *("soft_threshold", "coordinate_update", "lasso_cd", "lasso_path", "ridge"),
        *("diagnosis", "notes"),
    ]
    assert list(rows["ann"].values())[:4] == ["ann", "100.0", "100.0", "graded"]
    assert 0 < float(rows["bo"]["score"]) < 100
    assert result("out", "bo")["diagnoses"][0]["title"] in rows["bo"]["diagnosis"]
    assert outcomes("out")["cut"] == ("", "unreadable")
    assert "not valid JSON" in rows["cut"]["notes"]
    assert result("out", "cut")["score"] is None
    assert sorted(path.parent.name for path in Path("out").rglob("feedback.html")) == list(rows)


def test_neither_workers_nor_order_change_a_result():
    backwards = dict(zip("dcba", CLASS, strict=True))  # students are marked in order of name
    paths = [shutil.copy(f"class/{file}", f"{prefix}-{file}") for prefix, file in backwards.items()]
    lassocheck("grade", *paths, "--out", "again", "--assignment", "hw", "--jobs", 3, fresh=True)
    for path in map(Path, paths):
        first, second = result("out", path.stem[2:]), result("again", path.stem)
        for field in ("score", "status", "parts"):
            assert json.dumps(first[field]) == json.dumps(second[field]).replace(
                path.name, path.name[2:]
            )


def test_only_what_changed_or_was_asked_for_is_marked_again():
    for student in ("ann", "bo", "dee"):
        tamper(student)
    write_folder(Path("class"), {"bo.py": SOLUTION})
    lassocheck(*GRADE)
    assert [*map(was_kept, ("ann", "bo", "dee"))] == [True, False, True]
    assert outcomes("out")["bo"] == ("100.0", "graded")
    lassocheck(*GRADE, "--student", "ann")
    assert [*map(was_kept, ("ann", "dee"))] == [False, True]
    assert len(grades("out")) == len(CLASS)
    assert "no student anne" in lassocheck(*GRADE, "--student", "anne", code=1).stderr


def test_extensions_and_the_roster_apply_to_work_that_comes_in_later():
    sheet = [
        ["student", "submitted", "extra days"],
        ["ann", "2031-03-16 09:00", ""],
        ["eve", "2031-03-17 09:00", "2"],
    ]
    write_csv(Path("late.csv"), sheet)
    write_csv(Path("roster.csv"), [["student"], ["ann"], ["bo"], ["cut"], ["eve"]])
    said = lassocheck(*GRADE, "--extensions", "late.csv", "--roster", "roster.csv").stdout
    assert "with no submission:\n  eve" in said
    assert "not on the roster:\n  dee" in said
    assert "eve matches no submission" in said
    assert grades("out")["ann"]["notes"] == "2 days late: 20% off"

    write_folder(Path("class"), {"eve.py": SOLUTION})
    assert "eve" not in lassocheck(*GRADE).stdout
    assert [outcomes("out")[student][0] for student in ("ann", "eve")] == ["80.0", "90.0"]

    write_csv(Path("late.csv"), [sheet[0], ["ann", "2031-03-16 09:00", "2"]])
    lassocheck("rescore", "out", "--extensions", "late.csv")
    assert outcomes("out")["ann"] == ("100.0", "graded")


def test_an_override_outlasts_regrading_but_not_what_it_was_based_on():
    computed = outcomes("out")["bo"]
    lassocheck("override", "out", "bo", "--score", 90, "--reason", "The handout had a ½")
    lassocheck("override", "out", "cut", "--score", 0, "--reason", "Nothing was sent")
    write_assignment("hw", "[limits]\ncase_seconds = 4")
    lassocheck(*GRADE)
    assert [outcomes("out")[s] for s in ("bo", "cut")] == [("90.0", "graded"), ("0.0", "graded")]
    assert "had a ½" in Path("out/students/bo/feedback.html").read_text(encoding="utf-8")

    write_folder(Path("class"), {"bo.py": SLIP + "# again"})
    assert "files have changed" in lassocheck(*GRADE).stdout
    assert outcomes("out")["bo"] == (computed[0], "review")
    assert "set to 90" in lassocheck("override", "out", "bo", "--reason", "Seen", code=1).stderr
    lassocheck("override", "out", "bo", "--remove")
    assert outcomes("out")["bo"] == computed


def test_an_override_is_held_when_the_maximum_changes():
    lassocheck("override", "out", "bo", "--score", 90, "--reason", "Appeal")
    write_assignment("hw", edits=LIGHTER)
    assert "maximum has changed" in lassocheck(*RESCORE).stdout
    assert outcomes("out")["bo"][1] == "review"
    assert "--score" in lassocheck("override", "out", "bo", "--reason", "Seen", code=1).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("an", "--reason", "x"), "Did you mean ann?"),
        (("ann", "--score", 5), "Give a reason"),
        (("ann", "--reason", "..."), "Give a reason"),
        (("ann", "--submitted", "YYYY-MM-DD HH:MM"), "not a date"),
        (("ann", "--score", "nan", "--reason", "x"), "from 0 to 100"),
        (("cut", "--reason", "x"), "from 0 to 100"),
    ],
)
def test_a_mistaken_override_is_refused(arguments, cause):
    assert cause in lassocheck("override", "out", *arguments, code=1).stderr
    assert not Path("out/overrides.json").exists()


def test_rescoring_needs_no_code_and_an_appeal_needs_only_the_record():
    shutil.move("class", "archive")
    write_assignment("hw", edits=[*LIGHTER, ("scale = 1", "scale = 0")])
    lassocheck(*RESCORE)
    assert outcomes("out")["ann"] == ("75.0", "graded")

    shutil.rmtree("hw")
    stored = result("out", "bo")
    record = Path("out", stored["record"])
    appeal = ("grade", "archive", "--student", "bo", "--assignment", record, "--out", "appeal")
    lassocheck(*appeal, fresh=True)
    assert result("appeal", "bo") == stored


@pytest.mark.parametrize("change", ['seed = "other"\nformat', "limits.memory_mb = 512\nformat"])
def test_rescoring_refuses_a_change_that_could_alter_verdicts(change):
    write_assignment("hw", edits=[("format", change)])
    assert "must run again" in lassocheck(*RESCORE, code=1).stderr


def test_forgetting_the_assignment_does_not_regrade_with_the_default():
    assert "--assignment" in lassocheck("grade", "class", "--out", "out", code=1).stderr


@pytest.mark.parametrize("changed", ["assignment", "bank"])
def test_a_result_from_another_assignment_or_bank_is_held_until_marked_again(changed):
    if changed == "assignment":
        write_assignment("hw", "[limits]\ncase_seconds = 4")
    else:
        (bank,) = Path("out/record").glob("*/cases-*")
        shutil.copy(shipped_path(Design.of(Convention())), Path("hw", bank.name))
    tamper("ann")
    lassocheck(*GRADE, "--student", "bo")
    assert [outcomes("out")[student][1] for student in ("ann", "bo")] == ["review", "graded"]
    assert result("out", "ann")["record"] != result("out", "bo")["record"]
    lassocheck(*GRADE)
    assert (outcomes("out")["ann"], was_kept("ann")) == (("100.0", "graded"), False)


def test_neither_a_copied_folder_nor_a_former_id_brings_back_an_old_grade():
    shutil.copytree("out/students/bo", "out/students/bo copy")
    write_folder(Path("class"), {"bo.py": SOLUTION, "ann/hw.py": SLIP})
    lassocheck(*GRADE)
    assert outcomes("out")["bo"] == ("100.0", "graded")
    assert {outcomes("out")[s][1] for s in ("ann", "ann~py", "ann~folder")} == {"review"}


def test_names_and_exception_text_stay_text():
    text = "<img src=x onerror=alert(1)>\x1b[2J\u202e\ud800"
    notebook = {"cells": [{"cell_type": "code", "source": f"def ridge(:\n  '{text}'"}]}
    hostile = {
        "=1+1.py": f"def ridge(X, y, alpha):\n    raise ValueError({text!a})",
        "<img src=x>\x1b[2J.py": f"def ridge(X, y, alpha):\n    __import__({text[:-1]!a})",
        "surrogate.ipynb": json.dumps(notebook),
    }
    write_folder(Path("class"), hostile | {"<img src=y>\x1b[2J.pdf": ""})
    said = lassocheck(*GRADE).stdout
    said += lassocheck("override", "out", "ann", "--reason", "=2+2" + text[:-1]).stdout
    rows = grades("out")
    assert len(rows) >= len(CLASS) + len(hostile)
    assert not any(cell.startswith("=") for row in rows.values() for cell in row.values())
    pages = "".join(path.read_text(encoding="utf-8") for path in Path("out").rglob("*.html"))
    assert "&lt;img src=x onerror" in pages
    assert "<img" not in pages
    assert not {"\x1b", "\u202e"} & set(said + pages + Path("out/grades.csv").read_text("utf-8"))


def test_opting_out_of_isolation_is_recorded():
    said = lassocheck(*GRADE, "--isolation", "none", "--student", "ann").stdout
    assert "Run with --isolation none:\n  ann\n\n" in said
    assert "--isolation none" in Path("out/index.html").read_text(encoding="utf-8")
    recorded = [result("out", student)["provenance"]["isolation"] for student in ("ann", "bo")]
    assert recorded == ["none", "landlock"]


def test_uninitialised_memory_cannot_decide_a_grade(tmp_path):
    litter = "    np.zeros(p)\n    beta = np.empty(p)\n"
    source = SOLUTION.replace("    beta = np.zeros(p)\n", litter).replace("10_000", "400")
    (tmp_path / "ann.py").write_text(source)
    lassocheck("grade", tmp_path, "--out", tmp_path / "out")
    assert grades(tmp_path / "out")["ann"]["score"] == "78.0"
