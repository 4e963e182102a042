import csv
import io

import downloads
import pytest

from lassocheck.checks.base.errors import Refusal
from lassocheck.grader.gradebook.feedback_pack import return_name
from lassocheck.grader.gradebook.filling import Grade, fill
from lassocheck.grader.intake import find_submissions
from lassocheck.grader.intake.submission import Identity

NAMES = ["Ann One", "Bö Two", "Cy Three", "Di Four"]


def identity(system, index):
    number = str(1001 + index)
    return Identity(student=f"s{index}", name=NAMES[index], layout=system, ids={system: number})


def grades(system):
    stranger = Identity(student="ed", layout=system, ids={system: "9"})
    return [
        Grade(identity(system, 0), "graded", 87.5, 100),
        Grade(identity(system, 1), "review", 40, 100),
        Grade(identity(system, 2), "graded", 0, 100),
        Grade(stranger, "graded", 1, 100),
    ]


def rows_of(filled, separator=","):
    return list(csv.reader(io.StringIO(filled.data.decode("utf-8-sig")), delimiter=separator))


@pytest.fixture
def save(tmp_path):
    return lambda rows: downloads.write_csv(tmp_path / "export.csv", rows)


def test_canvas_changes_only_the_settled_cells(save):
    rows = downloads.canvas_gradebook(NAMES, points="20.00")
    rows[3][6], rows[4][6] = "3.00", "5.00"
    filled = fill(save(rows), grades("canvas"), "lasso", {"s0": [3.0]})
    rows[3][6], rows[5][6] = "17.50", "0.00"
    assert rows_of(filled) == rows
    assert filled.notes == ["Scores were scaled from 100 to 20 points."]
    assert filled.replaced == ["s0: 3.00 is now 17.50"]
    assert filled.held == ["s1: review"]
    assert (filled.without_result, filled.without_row) == (["Four, Di (010040)"], ["ed"])


def test_an_excused_student_stays_excused(save):
    rows = downloads.canvas_gradebook(NAMES)
    rows[3][6] = "EX"
    filled = fill(save(rows), grades("canvas"), "Lasso (502)")
    assert (rows_of(filled)[3][6], filled.held[0]) == ("EX", "s0: excused")


def test_canvas_with_semicolons_and_split_names(tmp_path):
    path = tmp_path / "export.csv"
    text = (
        "LastName;FirstName;ID;Section;Lasso (5)\n    Points Possible;;;;10,00\nOne;Ann;1001;A;\n"
    )
    path.write_text(text, encoding="utf-8")
    assert rows_of(fill(path, grades("canvas")), ";")[2] == ["One", "Ann", "1001", "A", "8,75"]


@pytest.mark.parametrize(
    ("header", "participant"),
    [
        ("", "Participant "),
        ("ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung", "Teilnehmer/in"),
        ("Tunniste,Koko nimi,Sähköposti,Tila,Arviointi,Korkein arvosana", "Osallistuja "),
    ],
)
def test_moodle_worksheet_in_any_language(save, header, participant):
    rows = downloads.moodle_worksheet(NAMES, points="50,00")
    if header:
        rows[0][:6] = header.split(",")
    for row in rows[1:]:
        row[0] = row[0].replace("Participant ", participant)
    filled = fill(save(rows), grades("moodle"))
    rows[1][4], rows[3][4] = "43,75", "0,00"
    assert rows_of(filled) == rows


def test_a_total_row_does_not_hide_the_worksheets_maximum(save):
    rows = [*downloads.moodle_worksheet(NAMES, points="2.0E+01"), ["Total", "", "", "", "9", "80"]]
    filled = fill(save(rows), grades("moodle"))
    assert (rows_of(filled)[1][4], len(filled.without_result)) == ("17.50", 1)


def from_moodle(*names):
    return [
        Grade(Identity(student=f"{name}_{n}", name=name, ids={"moodle": str(n)}), "graded", 5, 100)
        for n, name in enumerate(names, 1001)
    ]


def worksheet(kind):
    rows = downloads.moodle_worksheet(NAMES)
    if kind == "Finnish":
        rows[0][:3] = "Tunniste", "Koko nimi", "Sähköposti"
    return [row[:1] + row[3:] for row in rows] if kind == "anonymous" else rows


@pytest.mark.parametrize("kind", ["English", "Finnish", "anonymous"])
def test_a_moodle_groups_number_is_not_a_participants(save, kind):
    groups = from_moodle("Lassoers", "Team Two", "Cy Three fans", "第一组")
    with pytest.raises(Refusal, match="groups handed in"):
        fill(save(worksheet(kind)), groups)
    with pytest.raises(Refusal, match="groups handed in"):
        fill(save(worksheet(kind)), groups[:1])


def test_nor_is_it_an_id_in_another_sheet(save):
    with pytest.raises(Refusal, match="No row"):
        fill(save([["id", "mark"], ["1001", ""]]), from_moodle("Lassoers"), "mark")


@pytest.mark.parametrize(
    ("kind", "names", "written"),
    [
        ("English", ("One Ann", "Bo Two", "Cy Married", "Team B"), 3),
        ("English", ("Team A-Ann One", "Team A-1-Bö Two"), 2),
        ("anonymous", ("Participant",), 1),
        ("anonymous", ("Osallistuja", "Osallistuja"), 2),
    ],
)
def test_moodle_participants_renamed_or_anonymous(save, kind, names, written):
    assert len(fill(save(worksheet(kind)), from_moodle(*names)).written) == written


def test_blackboard_grade_centre(save):
    rows = [["Last Name", "First Name", "Username", "Lasso [Total Pts: 10 Score] |77"]]
    rows += [["One", "Ann", "a1", "Needs Grading"]]
    ann = Identity(student="a1", layout="blackboard", ids={"username": "a1"})
    assert rows_of(fill(save(rows), [Grade(ann, "graded", 90, 100)], "Lasso"))[1][3] == "9.00"


def from_brightspace(*names):
    return [
        Grade(Identity(student=f"s{n}", name=name, ids={"brightspace": f"{n}0"}), "graded", 90, 100)
        for n, name in enumerate(names, 1001)
    ]


def test_brightspace_gradebook(save):
    rows = downloads.brightspace_gradebook([*NAMES, "Di Four", "Ed Five"])
    rows[6][5] = "Exempt"
    names = ("Team 1 - Cy Three", "Ann One", "bötwo Bö Two", "Di Four", "Ed Five")
    filled = fill(save(rows), from_brightspace(*names), "Lasso")
    rows[1][5] = rows[2][5] = "18.00"
    assert rows_of(filled) == rows
    assert (filled.without_row, filled.held) == (["s1001", "s1004"], ["s1005: excused"])


def test_brightspace_ids_match_without_their_mark(save):
    rows = [row[:2] + row[5:] for row in downloads.brightspace_gradebook(NAMES)]
    known = [Grade(Identity(student=student), "graded", 50, 100) for student in ("annone", "10020")]
    assert [row[2] for row in rows_of(fill(save(rows), known))[1:]] == ["10.00", "10.00", "", ""]
    with pytest.raises(Refusal, match="last and first names"):
        fill(save(rows), from_brightspace("Ann One"))


def test_names_that_differ_by_a_vowel_sign_are_two_people(save):
    path = save([["name", "mark"], ["राम शर्मा", ""], ["रीमा शर्मा", ""]])
    filled = fill(path, from_brightspace("रीमा शर्मा"), "mark")
    assert [row[1] for row in rows_of(filled)] == ["mark", "", "90.00"]


def test_one_of_two_submissions_is_written_once_settled(save):
    path = save([["username", "mark"], ["ann", ""]])
    first, second = (Grade(Identity(student=f"ann~{n}"), "graded", n, 100) for n in (1, 2))
    assert fill(path, [first, second], "mark").written == {}
    assert rows_of(fill(path, [first._replace(status="review"), second], "mark"))[1][1] == "2.00"


def scale_worksheet():
    return downloads.moodle_worksheet(NAMES, points="fail\npass")


@pytest.mark.parametrize(
    ("rows", "system", "column", "cause"),
    [
        (downloads.canvas_gradebook(NAMES), "canvas", None, r'"Quiz \(501\)", "Lasso \(502\)"'),
        (downloads.canvas_gradebook(NAMES), "canvas", "Current Score", "No column is named"),
        (downloads.canvas_gradebook(NAMES), "canvas", "50", "No column is named"),
        (downloads.moodle_worksheet(["Ed Five", "Fi Six"]), "moodle", None, "No row"),
        (scale_worksheet(), "moodle", None, "grade type to points"),
    ],
)
def test_a_doubtful_gradebook_is_refused(save, rows, system, column, cause):
    with pytest.raises(Refusal, match=cause):
        fill(save(rows), grades(system), column)


@pytest.mark.parametrize(
    ("system", "name"),
    [
        ("canvas", "oneann_1001_1001000_feedback.html"),
        ("moodle", "Ann One_1001_assignsubmission_file_/feedback.html"),
        ("nbgrader", "feedback/annone/lasso/hw.html"),
        ("blackboard", "annone/feedback.html"),
        ("brightspace", "1001-77 - Ann One - Mar 14, 2031 830 PM/feedback.html"),
    ],
)
def test_feedback_is_named_as_each_system_takes_it_back(tmp_path, system, name):
    layout = getattr(downloads, system)({"Ann One": {"hw.ipynb": "", "report.pdf": ""}})
    with find_submissions([downloads.write_zip(tmp_path / "a.zip", layout)]) as download:
        assert return_name(download.entries[0].identity) == name
