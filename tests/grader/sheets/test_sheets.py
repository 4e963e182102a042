"""Rosters, extensions and late penalties, and the sheets that they come in."""

import csv
import io
from datetime import UTC, date, datetime, timedelta, timezone

import downloads
import msgspec
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.schema import Late
from lassocheck.grader.intake import find_submissions
from lassocheck.grader.intake.submission import Identity
from lassocheck.grader.results import extensions, late
from lassocheck.grader.results.late import Extension, unchecked
from lassocheck.grader.results.result import Adjustment, Hold
from lassocheck.grader.sheets.roster import compare, read_roster
from lassocheck.grader.sheets.spreadsheet import write_rows

ZONE = timezone(timedelta(hours=-5))
DUE = datetime(2031, 3, 14, 23, 59, tzinfo=ZONE)
POLICY = Late(due=DUE, percent_per_day=10, max_percent=30)
ANN, BO = Identity(student="ann"), Identity(student="bo")


@pytest.fixture
def sheet(tmp_path):
    def write(content):
        path = tmp_path / "sheet.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def test_written_cells_cannot_run_as_formulas():
    row = ["=1+1", " @a", "-2+3", "\tx", "＝1", "a,b\n", "-2.5", -2.5, None]
    (read,) = csv.reader(io.StringIO(write_rows([row]).decode(), newline=""))
    assert read == ["'=1+1", "' @a", "'-2+3", "'\tx", "'＝1", "a,b\n", "-2.5", "-2.5", ""]


ROSTER = "Name,Student ID\nZoë Müller,007\nJosé Peña,12\nAnn One,13\n"


@pytest.mark.parametrize(
    "saved",
    [
        ROSTER,
        ROSTER.encode("utf-8-sig"),
        ROSTER.replace(",", "\t").encode("utf-16"),
        ROSTER.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        ROSTER.replace("\n", "\r"),
        "sep=;\n" + ROSTER.replace(",", ";"),
        "Class list, spring, section A, final\n\n" + ROSTER.replace("\n", "\n,\n"),
        ROSTER.replace("Name,Student ID", " NAME , student_id ").replace("007", "7.0"),
        ROSTER.replace("Zoë Müller,", '"Müller, Zoë", '),
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(sheet, saved):
    present = [Identity(student="007"), Identity(student="One_Ann"), BO]
    assert compare(read_roster(sheet(saved)), present)[:2] == (["José Peña (12)"], ["bo"])


@pytest.mark.parametrize("export", [downloads.canvas_gradebook, downloads.moodle_worksheet])
@pytest.mark.parametrize("system", ["canvas", "moodle", "blackboard", "gradescope", "nbgrader"])
def test_any_systems_export_is_a_roster_for_any_download(tmp_path, system, export):
    work = {name: {"hw.py": ""} for name in ("Ann One", "Bö Two")}
    download = downloads.write_zip(tmp_path / "a.zip", getattr(downloads, system)(work))
    roster = read_roster(downloads.write_csv(tmp_path / "a.csv", export([*work, "Cy Three"])))
    with find_submissions([download]) as found:
        missing, unknown, _ = compare(roster, [entry.identity for entry in found.entries])
    assert (len(missing), unknown) == (1, [])
    assert "Three" in missing[0]


def test_names_match_only_when_unambiguous(sheet):
    lee = Identity(student="leeal_5", name="leeal", ids={"canvas": "5"})
    twins = read_roster(sheet("name,sid\nAl Lee,5\nAl Lee,6\n"))
    assert compare(twins, [lee])[:2] == (["Al Lee (5)", "Al Lee (6)"], ["leeal_5"])
    assert compare(twins[1:], [lee])[:2] == ([], [])
    other = read_roster(sheet("name,canvas id\nAl Lee,6\n"))
    assert compare(other, [lee])[:2] == (["Al Lee (6)"], ["leeal_5"])


def test_latin_letters_are_folded_and_other_scripts_kept_apart(sheet):
    roster = read_roster(sheet("name\nSøren, Łukasz\nÞóra Yılmaz\nराम\n王伟\n"))
    present = [Identity(student=name) for name in ("Lukasz Soren", "yilmaz_thora", "रीमा", "王薇")]
    assert compare(roster, present).unknown == ["रीमा", "王薇"]


def test_a_student_column_gives_names_but_not_ids_as_names(sheet):
    present = [Identity(student="leeal_5", name="leeal"), BO]
    roster = read_roster(sheet("student\nAl Lee\nbo\n"))
    assert compare(roster, present).names == {"leeal_5": "Al Lee", "bo": ""}


def test_two_files_under_one_name_belong_to_one_row(sheet):
    both = [Identity(student="ann~py"), Identity(student="ann~ipynb")]
    assert compare(read_roster(sheet("email\nAnn@example.edu\n")), both)[:2] == ([], [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("student\n", "lists no students"),
        ("ann,1\nbo,2\n", "header row"),
        ('student,days\n"ann,1\nbo,2\n', "quotation marks"),
        ("student,days\nann,1,5\n", "row 2: more cells"),
        (b"\xd0\xcf\x11\xe0\0\0\0\x81", "CSV UTF-8"),
        (downloads.zipped({"content.xml": ""}), "not an .xlsx"),
    ],
)
def test_a_bad_sheet_is_refused_with_the_cause(sheet, content, cause):
    with pytest.raises(Refusal, match=cause):
        read_roster(sheet(content))


def read_extensions(path, identities, policy):
    return extensions.read_extensions(path, identities, policy)[0]


def penalty(identity, score, policy, extension):
    return late.penalty(identity, "digest", score, policy, extension or Extension())


@pytest.mark.parametrize(
    ("heading", "cell", "expected"),
    [
        ("Extra days", "1,5", Extension(extra_days=1.5)),
        ("Extension", "2", Extension(extra_days=2)),
        ("Extension", "14 days", Extension(extra_days=14)),
        ("Extension", "2 days", Extension(extra_days=2)),
        ("Extension", "2031-03-16", Extension(due=DUE + timedelta(2))),
        ("due", "2031-04-03 23:59", Extension(due=DUE + timedelta(20))),
        ("due", "16/03/2031", Extension(due=DUE + timedelta(2))),
        ("due", "3/16/31 11:59 PM", Extension(due=DUE + timedelta(2))),
        ("due", "03.04.2031", Extension(due=DUE + timedelta(20))),
        ("due", "March 16", Extension(due=DUE + timedelta(2))),
        ("due", "3-Apr-31", Extension(due=DUE + timedelta(20))),
        ("due", "2031-03-15 06:59 UTC+2", Extension(due=DUE)),
        ("submitted", "2031-03-15T04:59:00Z", Extension(submitted=DUE)),
        ("Last modified (submission)", "Friday, 14 March 2031, 11:59 PM", Extension(submitted=DUE)),
    ],
)
def test_extensions_as_people_type_them(sheet, heading, cell, expected):
    found = read_extensions(sheet(f"Student;{heading}\nAnn;{cell}\nbo;-\n"), [ANN, BO], POLICY)
    assert found == {"ann": expected}
    assert msgspec.json.decode(msgspec.json.encode(found), type=dict[str, Extension]) == found


def test_one_clear_date_settles_the_order_of_the_others(sheet):
    found = read_extensions(sheet("student,due\nann,3/4/2031\nbo,16/3/2031\n"), [ANN, BO], POLICY)
    assert found["ann"].due.date() == date(2031, 4, 3)


def test_extensions_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Extensions"], [], ["ID", "New due date"], [7, date(2031, 4, 3)]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    found = read_extensions(tmp_path / "a.xlsx", [Identity(student="007")], POLICY)
    assert found == {"007": Extension(due=DUE + timedelta(20))}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("ann,3/4/2031,", "row 2: .* either number could be the month"),
        ("ann,Friday,", "lacks the day"),
        ("ann,soon,", "not a date"),
        ("ann,2031-03-16 10:00 CST,", "Write an offset"),
        ("ann,2013-03-16,", "over a year"),
        ("ann,,-1", "not a number of days"),
        ("ann,2031-03-16,1", "Keep one"),
        ("ann,,1\nann,,2", "listed twice"),
        (",,1", "no student is named"),
    ],
)
def test_a_doubtful_extension_is_refused(sheet, rows, cause):
    with pytest.raises(Refusal, match=cause):
        read_extensions(sheet(f"student,due,days\n{rows}\n"), [ANN], POLICY)


def test_an_extension_for_nobody_is_reported(sheet):
    found, strays = extensions.read_extensions(sheet("student,days\nanne,1\n"), [ANN], POLICY)
    assert found == {}
    assert "row 2: anne matches no submission" in strays[0]


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("extended deadline", "2031-03-20"),
        ("days extended", "3"),
        ("extra hours", "72"),
        ("group extension", "3"),
        ("Section deadline", "2031-03-20"),
        ("late days", "3"),
        ("accommodation", "yes"),
        ("", "3"),
        ("due date,new deadline", "2031-03-14,2031-03-20"),
        ("new deadline,due date", "2031-03-20,2031-03-14"),
        ("extra days,extension", "1,3"),
        ("extra days,extra hours", "1,48"),
    ],
)
def test_a_cell_that_is_not_understood_holds_the_result(sheet, headings, cells):
    path = sheet(f"student,submitted,{headings}\nann,2031-03-17 09:00,{cells}\n")
    hold = penalty(ANN, 80, POLICY, read_extensions(path, [ANN], POLICY)["ann"])
    assert hold.remedy == "setting"
    assert f'"{headings.split(",")[-1]}"' in hold.reason


def test_a_large_extension_with_no_unit_holds_only_late_work(sheet):
    extension = read_extensions(sheet("student,extension\nann,72\n"), [ANN], POLICY)["ann"]
    assert "may be hours" in penalty(handed_in(DUE + timedelta(5)), 80, POLICY, extension).reason
    assert penalty(handed_in(DUE), 80, POLICY, extension) is None


def test_remarks_and_empty_columns_hold_nobody(sheet):
    header = "student,submitted,extra days,Reason,Notes 2,Section,Approved by,extra hours"
    path = sheet(f"{header}\nann,2031-03-17 09:00,1,Flu,Wrote on 13/3,2,Staff,\n")
    assert penalty(ANN, 80, POLICY, read_extensions(path, [ANN], POLICY)["ann"]).score == 64


@pytest.mark.parametrize(
    ("due", "status", "score"),
    [
        ("Friday, 14 March 2031, 11:59 PM", "Submitted", 64),
        ("Sunday, 16 March 2031, 12:00 AM", "Submitted", 72),
        ("Sunday, 16 March 2031, 9:00 PM", "Submitted", None),
        ("", "Submitted - Extension granted until: Sunday, 16 March 2031, 9:00 PM", None),
    ],
)
def test_a_moodle_worksheet_gives_overrides_and_extensions(tmp_path, due, status, score):
    header, row = downloads.moodle_worksheet({"Ann Sample": {}})
    row[3], row[7] = status, "Sunday, 16 March 2031, 8:30 PM"
    header += ["Allow submissions from", "Due date", "Cut-off date"]
    row += ["Monday, 3 March 2031, 12:00 AM", due, ""]
    downloads.write_csv(tmp_path / "a.csv", [header, row])
    ann = Identity(student="ann", name="Ann Sample", layout="moodle")
    outcome = penalty(ann, 80, POLICY, read_extensions(tmp_path / "a.csv", [ann], POLICY)["ann"])
    assert (outcome and outcome.score) == score


def handed_in(time):
    return Identity(student="ann", layout="gradescope", submitted=time)


@pytest.mark.parametrize(
    ("seconds", "grace", "extension", "score"),
    [
        (59, 0, None, None),
        (60, 0, None, 72),
        (600, 10, None, None),
        (86400, 0, None, 72),
        (86460, 0, None, 64),
        (86400 * 9, 0, None, 56),
        (86460, 0, Extension(extra_days=1), 72),
        (86460, 0, Extension(due=DUE + timedelta(2)), None),
        (86460, 0, Extension(submitted=DUE), None),
    ],
)
def test_each_day_begun_costs_its_share(seconds, grace, extension, score):
    policy = msgspec.structs.replace(POLICY, grace_minutes=grace)
    time = DUE + timedelta(seconds=seconds)
    for written in (time.astimezone(UTC), time.replace(tzinfo=None)):
        adjustment = penalty(handed_in(written), 80, policy, extension)
        assert (adjustment and adjustment.score) == score


def test_an_unknown_time_is_never_guessed():
    marked = Identity(student="ann", layout="canvas", marked_late=True)
    assert penalty(marked, 80, Late(), None) is None
    assert "Marked late" in penalty(marked, 80, POLICY, Extension(extra_days=1)).reason
    told = Extension(submitted=DUE + timedelta(hours=1))
    assert penalty(marked, 80, POLICY, told) == Adjustment("late", "1 day late: 10% off", 72)
    assert penalty(Identity(student="bo", layout="canvas"), 80, POLICY, None) is None
    assert "no time" in penalty(handed_in(None), 80, POLICY, None).reason
    assert unchecked([ANN, BO], POLICY, {"ann": told}) == ["bo"]


def test_a_deadline_without_a_zone_decides_only_clear_cases():
    policy = msgspec.structs.replace(POLICY, due=DUE.replace(tzinfo=None))
    assert "no time zone" in penalty(handed_in(DUE), 80, policy, None).reason
    assert penalty(handed_in(DUE - timedelta(2)), 80, policy, None) is None
    assert penalty(handed_in(DUE + timedelta(9)), 80, policy, None).score == 56


PIECES = ["ann", ",", ";", "\n", '"', "3", "16", "2031", "/", "-", ":", " ", ".", "+", "May", "\0"]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(rest=st.binary() | st.lists(st.sampled_from(PIECES)).map(lambda p: "".join(p).encode()))
def test_any_sheet_gives_extensions_or_a_refusal(tmp_path_factory, rest):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(b"student,extension\nann," + rest)
    try:
        found = read_extensions(path, [ANN], POLICY)
    except Refusal as refusal:
        assert str(path) in str(refusal)
    else:
        assert found.keys() <= {"ann"}
        assert not isinstance(penalty(handed_in(DUE), 80, POLICY, found.get("ann")), Hold)
