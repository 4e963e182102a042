"""One results folder through a term: resubmissions, new names, times and appeals."""

import html
import json
import os
import re
import shlex
import stat
from functools import reduce
from itertools import permutations
from pathlib import Path

import pytest
from commands import grades, lassocheck, needs_sandbox, outcomes, result
from downloads import write_csv, write_folder, write_zip
from results import full_marks

from lassocheck.grader.results.holds import held
from lassocheck.grader.results.result import Hold

pytestmark = needs_sandbox

ASSIGNMENT = """\
[functions.threshold]
points = 100

[late]
due = 2031-03-14T23:59:00-05:00
percent_per_day = 10
"""
RIGHT = "def soft_threshold(a, t):\n    return max(a - t, 0) + min(a + t, 0)\n"
WRONG = "def soft_threshold(a, t):\n    return max(a - t, 0)\n"
FULL = ("100.0", "graded")


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(write_folder(tmp_path, {"hw.toml": ASSIGNMENT}))


def grade(download, files=None, *options):
    if files:
        (write_zip if download.endswith(".zip") else write_folder)(Path(download), files)
    return lassocheck("grade", download, "--assignment", "hw.toml", "--out", "out", *options).stdout


def only():
    [outcome] = outcomes("out").values()
    return outcome


def as_prompted(blank="...", filling="Looked at it", code=0):
    """Run the overview's ready-made command."""
    page = Path("out/index.html").read_text(encoding="utf-8")
    [command] = re.findall(r'<pre class="command">lassocheck (.*)</pre>', page)
    words = shlex.split(html.unescape(command).replace(blank, filling))
    return lassocheck(*words, cwd="out", code=code)


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("doejane_123_400_hw.py", "doejane_123_500_hw-1.py"),
        ("L_jdoe_attempt_2031-03-10-20-30-10_hw.py", "L_jdoe_attempt_2031-03-11-20-30-10_hw.py"),
    ],
)
@pytest.mark.parametrize("codes", [(WRONG, RIGHT), (RIGHT, WRONG)], ids=["better", "worse"])
def test_the_later_attempt_stands_whichever_download_is_graded_last(older, newer, codes):
    grade("old.zip", {older: codes[0]})
    grade("new.zip", {newer: codes[1]})
    latest = only()
    assert (latest == FULL, latest[1]) == (codes[1] == RIGHT, "graded")
    assert "had a later attempt" in grade("old.zip")
    assert only() == latest


@pytest.mark.parametrize("name", ["ann.py", "Ann Doe_7_assignsubmission_file/hw.py"])
def test_with_no_record_of_the_order_a_lower_score_is_held(name):
    grade("new", {name: RIGHT})
    assert "earned 100" in grade("old", {name: WRONG})
    assert "earned 100" in grade("old")
    assert only()[1] == "review"
    grade("new")
    assert only() == FULL


def test_copying_older_files_over_the_folder_is_held():
    grade("class", {"ann.py": WRONG})
    grade("class", {"ann.py": RIGHT})
    assert only() == FULL
    for older in (WRONG, WRONG + "# unseen"):
        assert "earned 100" in grade("class", {"ann.py": older})
        grade("class", {"ann.py": RIGHT})
        assert only() == FULL


def test_an_earlier_attempt_with_unseen_files_is_graded_and_held():
    grade("3.zip", {"doejane_123_500_hw.py": WRONG})
    grade("1.zip", {"doejane_123_300_hw.py": RIGHT})
    assert only() == ("100.0", "review")
    grade("2.zip", {"doejane_123_400_hw.py": RIGHT + "# between"})
    assert only() == ("100.0", "review")


def test_files_that_are_dated_earlier_are_held_even_if_better():
    grade("class", {"ann.py": WRONG})
    write_folder(Path("class"), {"ann.py": RIGHT + "# draft"})
    os.utime("class/ann.py", (10**9, 10**9))
    grade("class")
    assert only() == ("100.0", "review")


def test_a_time_belongs_to_the_files_that_it_was_given_for():
    write_csv(Path("late.csv"), [["student", "submitted"], ["ann", "2031-03-15 09:00"]])
    grade("class", {"ann.py": RIGHT}, "--extensions", "late.csv")
    assert only() == ("90.0", "graded")
    for options in [(), ("--extensions", "late.csv")]:
        assert "for earlier files" in grade("class", {"ann.py": RIGHT + "# again"}, *options)
        assert only()[1] == "review"
    write_csv(Path("late.csv"), [["student", "submitted"], ["ann", "2031-03-17 09:00"]])
    lassocheck("rescore", "out", "--extensions", "late.csv")
    assert only() == ("70.0", "graded")


def test_a_late_student_is_settled_by_a_time_and_not_by_accepting():
    grade("a.zip", {"doejane_LATE_123_400_hw.py": RIGHT})
    assert "waive" in lassocheck("override", "out", "doejane_123", "--reason", "Ok", code=1).stderr
    as_prompted(code=1)
    as_prompted("YYYY-MM-DD HH:MM", "2031-03-16 09:00")
    assert only() == ("80.0", "graded")
    grade("b.zip", {"doejane_LATE_123_500_hw-1.py": RIGHT + "# again"})
    assert only()[1] == "review"


def give_time(student, time):
    write_csv(Path("late.csv"), [["student", "submitted"], [student, time]])
    return lassocheck("rescore", "out", "--extensions", "late.csv").stdout


def test_accepting_waives_no_penalty_that_is_learnt_later():
    grade("class", {"ann.py": RIGHT})
    lassocheck("override", "out", "ann", "--reason", "Looked at it")
    give_time("ann", "2031-03-17 09:00")
    assert only() == ("70.0", "review")


def test_no_hold_hides_a_stricter_one():
    holds = [Hold("regrade", "Stale."), Hold("time", "Late."), Hold("accept", "Odd.")]
    for order in permutations(holds):
        assert reduce(held, order, full_marks()).remedy == "time"


def test_a_late_time_waits_for_the_late_files_and_two_times_must_agree():
    grade("a.zip", {"doejane_123_400_hw.py": WRONG})
    assert "did not mark these files LATE" in give_time("123", "2031-03-16 09:00")
    grade("b.zip", {"doejane_LATE_123_500_hw.py": RIGHT})
    lassocheck("override", "out", "123", "--submitted", "2031-03-16 09:12")
    assert only() == ("80.0", "graded")
    assert "different times" in give_time("123", "2031-03-14 09:00")
    assert only()[1] == "review"


def test_confirming_after_a_resubmission_gives_the_new_score():
    grade("class", {"ann.pdf": "%PDF"})
    lassocheck("override", "out", "ann", "--score", 0, "--reason", "No code")
    assert "set to 0" in grade("class", {"ann.py": RIGHT})
    assert only() == ("100.0", "review")
    as_prompted(filling="...", code=1)
    as_prompted()
    assert only() == FULL


def test_an_accepted_score_does_not_hide_a_later_extension():
    sheet = [["student", "submitted", "extra days"], ["ann", "2031-03-15 09:00", ""]]
    write_csv(Path("late.csv"), sheet)
    grade("class", {"ann.py": RIGHT}, "--extensions", "late.csv")
    lassocheck("override", "out", "ann", "--reason", "Looked at it")
    write_csv(Path("late.csv"), [sheet[0], ["ann", "2031-03-15 09:00", "1"]])
    lassocheck("rescore", "out", "--extensions", "late.csv")
    assert only() == ("100.0", "review")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("doejane_123_400_hw.py", "smithjane_123_400_hw.py"),
        ("Jane Doe_7_assignsubmission_file/hw.py", "Jane Smith_7_assignsubmission_file/hw.py"),
    ],
)
def test_a_new_name_is_the_same_student(old, new):
    grade("old.zip", {old: WRONG})
    [student] = outcomes("out")
    lassocheck("override", "out", student, "--score", 95, "--reason", "Appeal")
    grade("new.zip", {new: WRONG})
    assert outcomes("out") == {student: ("95.0", "graded")}
    assert "smith" in grades("out")[student]["name"].lower()


def test_the_rosters_names_reach_the_pages_and_the_commands():
    roster = [["name", "canvas id"], ["Priya O’Brien", "123"], ["Ayşe Yılmaz", "124"]]
    write_csv(Path("roster.csv"), roster)
    files = {"obrienpriya_123_400_hw.py": RIGHT, "kayaayse_124_401_hw.py": RIGHT}
    grade("a.zip", files, "--roster", "roster.csv")
    settings = Path("out/lassocheck.json")  # the released version stored no names
    settings.write_text(json.dumps(json.loads(settings.read_bytes()) | {"names": {}}))
    lassocheck("override", "out", "Yilmaz, Ayse", "--score", 98, "--reason", "Appeal")
    lassocheck("override", "out", "O'Brien, Priya", "--score", 99, "--reason", "Appeal")
    assert outcomes("out")["obrienpriya_123"] == ("99.0", "graded")
    assert grades("out")["kayaayse_124"]["name"] == "Ayşe Yılmaz"
    for page in ("index.html", "students/obrienpriya_123/feedback.html"):
        assert "Priya O’Brien" in Path("out", page).read_text(encoding="utf-8")
    refusal = lassocheck("override", "out", "Yılmaz", "--reason", "Appeal", code=1).stderr
    assert "kayaayse_124 (Ayşe Yılmaz)" in refusal


def test_cases_are_secret_repeatable_and_closed_to_other_users(monkeypatch, tmp_path):
    grade("class", {"ann.py": RIGHT})
    first = result("out", "ann")["provenance"]["bank"]
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "another-user"))
    grade("class", None, "--student", "ann")
    assert result("out", "ann")["provenance"]["bank"] == first
    for out in ("second", "third"):
        lassocheck("grade", "class", "--assignment", "hw.toml", "--out", out)
    second, third = (result(out, "ann")["provenance"]["bank"] for out in ("second", "third"))
    assert first != second == third

    lassocheck("gradescope", "--assignment", "hw.toml")
    secrets = [*Path().rglob("*.hidden.*"), *Path("out/record").rglob("*"), Path("autograder.zip")]
    for path in [*secrets, Path("out"), Path("out/lassocheck.json")]:
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), path
