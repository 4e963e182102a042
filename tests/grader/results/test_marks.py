"""Marks from people: `mark`, `rescore --marks` and `history`, from grading to export."""

import io
import json
import shutil
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner
from commands import grades, lassocheck, needs_sandbox, outcomes, result
from downloads import write_csv, write_folder
from marked_class import ASSIGNMENT, WRONG, graded_class
from msgspec.structs import replace

from lassocheck.grader.cli import main
from lassocheck.grader.intake.documents import read_documents
from lassocheck.grader.intake.files import File
from lassocheck.grader.intake.submission import Submission
from lassocheck.grader.results.kept import keep_files, kept_files
from lassocheck.grader.results.store import Store, holding
from lassocheck.grader.run.ledger import Ledger

pytestmark = needs_sandbox

STORED = Path(__file__).parents[2] / "stored" / "format-1"


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(graded_class(), tmp_path / "course"))
    monkeypatch.setattr("lassocheck.grader.results.store.LOCK_SECONDS", 0)


def run(command, *arguments, code=0):
    """In this process, as no student code runs."""
    done = CliRunner().invoke(main, [command, "out", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.output


def regrade(*students):
    only = [word for student in students for word in ("--student", student)]
    return lassocheck("grade", "class", "--assignment", "hw.toml", "--out", "out", *only).stdout


def mark_both(student, plot=4, why=6):
    run("mark", student, "--part", "plot", "--points", plot)
    run("mark", student, "--part", "Why", "--points", why, "--comment", "Clear <b>\u00a0answer")


def outcome(student):
    return outcomes("out")[student]


def feedback(student):
    return Path("out/students", student, "feedback.html").read_text("utf-8")


def sheet(*rows, code=0):
    write_csv(Path("marks.csv"), rows)
    return run("rescore", "--marks", "marks.csv", code=code)


def test_nobody_is_exported_until_every_manual_part_is_marked():
    write_csv(Path("book.csv"), [["student", "Lasso"], ["ann", ""], ["bob", "3"]])
    run("mark", "ann", "bob", "--part", "plot", "--points", 0)
    run("override", "bob", "--reason", "Looked at it")
    assert "marked first" in run("override", "bob", "--score", 9, "--reason", "Appeal", code=1)
    mark_both("ann", why=5.5)
    assert "bob: review (not marked yet: why)" in run(
        "export", "--gradebook", "book.csv", "--column", "Lasso"
    )
    assert Path("out/gradebook.csv").read_text("utf-8-sig").split()[1:] == ["ann,19.50", "bob,3"]
    assert [grades("out")["ann"][key] for key in ("max_score", "plot", "why")] == [
        *("20.0", "4.0", "5.5")
    ]
    assert "Clear &lt;b&gt; answer" in feedback("ann")


def test_the_late_penalty_applies_to_the_sum_which_stays_within_the_maximum():
    mark_both("bob")
    run("override", "bob", "--submitted", "2031-03-15 09:00")
    run("mark", "bob", "--part", "soft_threshold", "--points", 7, "--comment", "One side is right")
    for _ in range(2):
        run("mark", "bob", "--add", -2, "--comment", "No name")
    assert outcome("bob") == ("13.5", "graded")
    assert "One side is right" in feedback("bob")
    run("mark", "bob", "--add", 9, "--comment", "Bonus")
    assert outcome("bob") == ("18.0", "graded")
    assert "kept within" in feedback("bob")
    run("mark", "bob", "--remove")
    assert outcome("bob") == ("15.3", "graded")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--part", "plot", "--points", 4.5), "from 0 to 4"),
        (("--part", "plot", "--points", "nan"), "from 0 to 4"),
        (("--part", "plots", "--points", 1), "Did you mean plot?"),
        (("--part", "soft_threshold", "--points", 1), "Give a comment"),
        (("--add", "inf", "--comment", "Why"), "Add or subtract"),
        (("--keep",), "No mark awaits"),
    ],
)
def test_a_bad_mark_is_refused(options, cause):
    assert cause in run("mark", "ann", *options, code=1)
    assert not Path("out/marks.json").exists()


def test_marks_survive_a_regrade_and_are_held_if_any_file_changes():
    for student in ("ann", "bob", "cy"):
        mark_both(student)
    before = outcome("bob")
    write_folder(Path("class"), {"ann/report.pdf": "%PDF-2", "cy.py": WRONG + "# again"})
    regrade("ann", "bob", "cy")
    assert outcome("bob") == before
    assert [result("out", student)["remedy"] for student in ("ann", "cy")] == ["recheck"] * 2
    run("override", "ann", "--reason", "Looked at the code")
    assert outcome("ann") == ("20.0", "review")
    run("mark", "ann", "--keep")
    assert outcome("ann") == ("20.0", "graded")


def test_a_new_maximum_holds_the_marks_of_that_part():
    mark_both("ann")
    write_folder(Path(), {"hw.toml": ASSIGNMENT.replace("points = 4", "points = 8")})
    run("rescore", "--assignment", "hw.toml")
    assert (outcome("ann"), grades("out")["ann"]["max_score"]) == (("20.0", "review"), "24.0")
    assert "from 4 to 8" in run("mark", "ann", "--keep", code=1)
    run("mark", "ann", "--part", "plot", "--points", 8)
    assert outcome("ann") == ("24.0", "graded")


def test_accepting_leaves_room_for_marks_but_a_final_score_is_held_if_they_change():
    run("override", "dee", "--reason", "The last version counts")
    mark_both("dee")
    assert outcome("dee") == (str(float(outcome("bob")[0]) + 10), "graded")
    run("override", "dee", "--score", 19, "--reason", "Appeal")
    assert "Its marks have changed" in run("mark", "dee", "--part", "plot", "--points", 3)
    assert outcome("dee")[1] == "review"


def test_the_other_reading_can_be_chosen_and_given_up():
    mark_both("dee")
    before = result("out", "dee")
    assert "readings are: 1, " in run("override", "dee", "--reading", 2, code=1)
    run("override", "dee", "--reading", 1)
    run("rescore")
    assert (outcome("dee"), result("out", "dee")["diagnoses"]) == (("20.0", "graded"), [])
    run("history", "--undo")
    assert result("out", "dee") == before


def test_work_that_cannot_be_read_gets_its_points_from_a_person():
    mark_both("eve")
    assert outcome("eve") == ("", "unreadable")
    run("mark", "eve", "--part", "soft_threshold", "--points", 5, "--comment", "Read in the PDF")
    assert outcome("eve") == ("15.0", "graded")


def test_those_with_one_mistake_are_settled_together_and_undone_together():
    before = grades("out")
    title = result("out", "bob")["diagnoses"][0]["title"]
    run("mark", "--mistake", title, "--add", 1, "--comment", "The handout was unclear")
    assert {s for s, row in grades("out").items() if row["adjustment"]} == {"bob", "cy", "dee"}
    run("mark", "bob", "--add", 2, "--comment", "The handout was unclear")
    assert "Step 2 has changed that" in run("history", "--undo", 1, code=1)
    run("history", "--undo")
    run("history", "--undo")
    assert grades("out") == before
    assert "bob: +2 (The handout was unclear)" in run("history")


def test_a_mark_given_while_the_folder_is_held_reaches_the_export():
    run("mark", "ann", "--part", "plot", "--points", 4)
    with holding(Path("out"), 0):
        assert "Saved" in run("mark", "ann", "--part", "why", "--points", 6)
    assert "Packed 1 of" in run("export", "--feedback", "feedback.zip")
    assert outcome("ann") == ("20.0", "graded")


def test_a_run_takes_in_the_marks_that_are_given_while_it_goes_on():
    with Store.open(Path("out")) as store:
        ledger = Ledger(store)
        ledger.enter(store.result("ann"))
        mark_both("ann")
        ledger.close()
    assert outcome("ann") == ("20.0", "graded")


def test_lost_or_later_marks_are_never_taken_for_none():
    mark_both("ann")
    path = Path("out/marks.json")
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format": 2}))
    assert "later lassocheck" in run("rescore", code=1)
    path.unlink()
    assert "has lost marks" in run("rescore", code=1)


def test_a_sheet_is_read_as_people_write_it():
    Path("marks.csv").write_bytes(
        "Marks, week 5;;;;\r\nName;Plot (4 pts);Comments;Why is it sparse?;TA\r\n"
        "ANN;3,5;Très bien;6/6;me\r\n;;;;\r\nbob;2 pts;;-;me\r\nzed;1;;1;me\r\n".encode("cp1252")
    )
    said = run("rescore", "--marks", "marks.csv")
    assert all(text in said for text in ("3 new marks", "row 6: zed", "were not used:\n  TA"))
    assert outcome("ann") == ("19.5", "graded")
    assert "Très bien" in feedback("ann")
    assert (grades("out")["bob"]["plot"], grades("out")["bob"]["why"]) == ("2.0", "")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (["bob", "5", ""], "row 3: Give plot from 0 to 4"),
        (["bob", "good", ""], 'row 3: "good" under plot'),
        (["bob", "3/5", ""], "out of 4"),
        (["ann", "2", ""], "listed twice"),
        (["", "2", ""], "no student is named"),
        (["bob", "", "9"], "soft_threshold comment"),
    ],
)
def test_a_sheet_with_one_bad_row_enters_nothing(row, cause):
    assert cause in sheet(["student", "plot", "soft_threshold"], ["ann", "1", ""], row, code=1)
    assert not Path("out/marks.json").exists()


def test_giving_a_sheet_again_keeps_later_corrections_and_vouches_for_no_new_files():
    rows = [["student", "plot", "why"], ["ann", "1", "1"], ["cy", "1", "1"]]
    sheet(*rows)
    run("mark", "ann", "--part", "plot", "--points", 4)
    write_folder(Path("class"), {"cy.py": WRONG + "# again"})
    regrade("cy")
    rows[1][2] = "2"
    assert "ann: why 1 is now 2" in sheet(*rows)
    assert (outcome("ann"), outcome("cy")[1]) == (("16.0", "graded"), "review")


def test_a_sheets_adjustment_is_the_total_and_is_never_counted_twice():
    mark_both("ann")
    header = ["student", "adjustment", "adjustment comment"]
    for cells, score in [
        (("-2", "No nmae"), "18.0"),
        (("-2", "No name"), "18.0"),
        (("-3", "No name or date"), "17.0"),
        (("-2", "No name"), "17.0"),
        (("-2", ""), "17.0"),
        (("0", "Withdrawn"), "20.0"),
    ]:
        sheet(header, ["ann", *cells])
        assert outcome("ann") == (score, "graded")


def test_an_old_copy_of_grades_csv_takes_back_no_correction():
    run("mark", "ann", "--part", "plot", "--points", 1)
    row = grades("out")["ann"] | {"why": "6"}
    run("mark", "ann", "--part", "plot", "--points", 4, "--comment", "Appeal upheld")
    run("mark", "ann", "--part", "soft_threshold", "--points", 9, "--comment", "Untidy")
    said = sheet(row, row.values())
    assert all(text in said for text in ("plot has 4, not 1", "Scores that differ"))
    assert outcome("ann") == ("19.0", "graded")


def test_an_old_sheet_takes_back_no_correction_though_its_comments_are_reworded():
    header = ["student", "plot", "plot comment", "adjustment", "adjustment comment"]
    sheet(header, ["ann", "1", "Axs missing", "-2", "No nmae"])
    mark_both("ann")
    run("mark", "ann", "--add", 3, "--comment", "Appeal")
    corrected = outcome("ann")
    assert "plot has 4, not 1" in sheet(header, ["ann", "1", "Axes missing", "-2", "No name"])
    assert outcome("ann") == corrected


def test_a_copy_from_before_an_undo_takes_back_no_correction():
    run("mark", "ann", "--part", "plot", "--points", 1)
    run("history", "--undo")
    mark_both("ann")
    assert "plot has 4, not 1" in sheet(["student", "plot"], ["ann", "1"])


def test_an_adjustment_that_was_undone_can_come_from_a_sheet():
    run("mark", "ann", "--add", -2, "--comment", "Untidy")
    run("history", "--undo")
    header = ["student", "adjustment", "adjustment comment"]
    assert "Entered 1 new mark" in sheet(header, ["ann", "-2", "No name"])


def test_a_time_does_not_vouch_for_files_that_may_have_changed():
    mark_both("dee")
    run("override", "dee", "--reason", "Looked at it")
    with Store.open(Path("out")) as store:
        store.begin(replace(store.settings, unconfirmed=("dee",)))
    run("override", "dee", "--submitted", "2031-03-15 09:00")
    assert outcome("dee")[1] == "review"


@pytest.mark.parametrize(
    "heading",
    ["plot (0-4)", "plot (1-4)", "plot (Fig. 2, 4 pts)", "plot (Question 2)", "plot (Q2.1)"],
)
def test_a_range_or_a_questions_number_is_no_other_scale(heading):
    assert "Entered 1 new mark" in sheet(["student", heading], ["ann", "1"])


def test_points_on_another_scale_are_refused():
    for heading in (
        "why /3",
        "plot (out of 10)",
        "plot out of 10",
        "plot (10)",
        "plot (%)",
        "plot (Q2 - 10 pts)",
        "plot (max=10)",
    ):
        assert "another scale" in sheet(["student", heading], ["ann", "1"], code=1)
    book = openpyxl.Workbook()
    book.active.append(["student", "plot"])
    book.active.append(["ann", 0.5])
    book.active["B2"].number_format = "0%"
    book.save("marks.xlsx")
    assert '"50%" under plot' in run("rescore", "--marks", "marks.xlsx", code=1)


def test_an_accepted_score_takes_a_time_and_is_otherwise_held_with_its_total():
    run("override", "dee", "--reason", "Looked at it")
    mark_both("dee")
    whole = float(outcome("dee")[0])
    run("override", "dee", "--submitted", "2031-03-15 09:00")
    assert outcome("dee") == (str(round(0.9 * whole, 2)), "graded")
    write_folder(Path(), {"hw.toml": ASSIGNMENT.replace("day = 10", "day = 20")})
    assert f"now scores {0.8 * whole:g} of 20" in run("rescore", "--assignment", "hw.toml")
    run("override", "dee", "--reason", "Looked at it")
    assert outcome("dee") == (str(round(0.8 * whole, 2)), "graded")


def test_accepting_for_a_group_settles_only_the_checks_doubts():
    mark_both("bob")
    run("override", "bob", "--score", 0, "--reason", "Copied")
    title = result("out", "bob")["diagnoses"][0]["title"]
    run("mark", "--mistake", title, "--add", 1, "--comment", "The handout was unclear")
    run("override", "--mistake", title, "--reason", "Looked at it")
    assert [change.student for change in Store(Path("out")).decisions.steps[-1].changes] == ["dee"]
    assert outcome("bob")[1] == "review"


def test_a_mark_does_not_finish_a_run_that_was_stopped():
    with Store.open(Path("out")) as store:
        store.begin(store.settings)
    mark_both("ann")
    assert outcome("ann") == ("20.0", "graded")
    assert "did not finish" in run("export", "--feedback", "feedback.zip", code=1)


@pytest.mark.parametrize("withdrawn", [False, True])
def test_only_grading_everyone_finishes_a_run_that_left_someone_out(withdrawn):
    shutil.rmtree("out/students/ann")
    with Store.open(Path("out")) as store:
        store.begin(replace(store.settings, unconfirmed=("ann",)))
    assert "has not reached ann" in sheet(["student", "plot"], ["bob", "1"])
    if withdrawn:
        [work] = Path("class").glob("ann*")
        work.rename(work.name)
    else:
        regrade("cy")
    assert "has not reached ann" in run("export", "--feedback", "feedback.zip", code=1)
    assert ("Never graded" in regrade()) == withdrawn
    run("export", "--feedback", "feedback.zip")


def test_a_report_is_kept_before_data_and_the_rest_is_named():
    data = [File(("data", f"{n}.txt")) for n in range(600)]
    report = File(("a", "b", "report.pdf"), 3, lambda: io.BytesIO(b"PDF"))
    documents, left_out = read_documents([*data, report, File(("talk.key",), 5)])
    store = Store(Path("out"))
    ann = store.result("ann")
    submission = Submission(identity=ann.identity, documents=documents, left_out=left_out)
    kept = kept_files(store, replace(ann, kept=keep_files(store, submission)))
    assert kept.files["a/b/report.pdf"] == b"PDF"
    assert kept.left_out.startswith("talk.key (5 bytes)") and kept.left_out.endswith("390 more")


def test_a_filled_copy_of_grades_csv_is_a_sheet():
    rows = [row | {"plot": "4", "why": "6"} for row in grades("out").values()]
    assert f"{2 * len(rows)} new marks" in sheet([*rows[0]], *(r.values() for r in rows))
    assert outcome("ann") == ("20.0", "graded")


def test_an_appeal_needs_only_the_results():
    old = result("out", "ann")
    shutil.rmtree("class")
    files, record = Path("out/students/ann", old["kept"]), Path("out", old["record"])
    lassocheck("grade", files, "--assignment", record, "--out", "appeal")
    new = result("appeal", "ann")
    assert all(new[key] == old[key] for key in ("provenance", "kept", "parts", "review"))


def test_any_name_can_be_kept():
    store = Store(Path("out"))
    ann, files = store.result("ann"), {f"{n}{'é' * 70_000}.py": bytes([n]) for n in range(2)}
    kept = keep_files(store, Submission(identity=ann.identity, files=files))
    assert sorted(kept_files(store, replace(ann, kept=kept)).files.values()) == [b"\0", b"\1"]


def test_gradescope_is_to_be_given_the_manual_parts_as_questions():
    said = lassocheck("gradescope", "--assignment", "hw.toml").stdout
    assert "autograder points to 10." in said
    assert "plot (4), why (6)" in said


def test_format_1_takes_marks_and_keeps_its_override():
    shutil.rmtree("out")
    shutil.copytree(STORED, "out")
    run("mark", "late", "--add", -5, "--comment", "Copied")
    run("override", "wrong", "--remove")
    run("history", "--undo")
    assert (outcome("late"), outcome("wrong")) == (("4.5", "graded"), ("7.5", "graded"))
