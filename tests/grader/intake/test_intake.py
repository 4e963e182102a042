import io
import os
import struct
import tracemalloc
import zipfile
from datetime import UTC, datetime
from pathlib import PurePosixPath

import downloads
import pytest
from downloads import write_folder, write_zip, zipped
from hypothesis import given, settings
from hypothesis import strategies as st

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.loading.limits import MAX_FILE_BYTES
from lassocheck.grader.intake import Entry, files, find_submissions, names
from lassocheck.grader.intake.submission import Identity

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)

CLASS = {
    "Ann One": {"hw.IPYNB": "ann", "utils.py": "helper", "report.pdf": "%PDF"},
    "Bö Two": {"work.zip": zipped({"src/hw.py": "bo", "__MACOSX/src/._hw.py": "fork"})},
    "Cy Three": {"hw.pdf": "%PDF"},
    "Di Four": {"work.zip": "cut short"},
}
SYSTEMS = {
    "canvas": ["oneann_1001", "twobö_1002", "threecy_1003", "fourdi_1004"],
    "moodle": ["Ann One_1001", "Bö Two_1002", "Cy Three_1003", "Di Four_1004"],
    "blackboard": ["annone", "bötwo", "cythree", "difour"],
    "brightspace": ["Ann One_1001", "Bö Two_1002", "Cy Three_1003", "Di Four_1004"],
    "gradescope": ["010010", "010020", "010030", "010040"],
    "nbgrader": ["annone", "bötwo", "cythree", "difour"],
}


def read(*paths, skip=()):
    with find_submissions(paths, skip) as download:
        return {entry.identity.student: entry.read() for entry in download.entries}


def ignored(*paths):
    with find_submissions(paths) as download:
        return download.ignored


def wrapped(layout):
    return {f"top/{name}": content for name, content in layout.items()}


PACKAGINGS = {
    "zip": lambda tmp, layout: write_zip(tmp / "a.zip", layout),
    "folder": lambda tmp, layout: write_folder(tmp / "a", layout),
    "wrapped": lambda tmp, layout: write_zip(tmp / "a.zip", wrapped(layout)),
    "zip in a folder": lambda tmp, layout: write_folder(tmp, {"a.zip": zipped(layout)}),
}


@pytest.mark.parametrize("packaging", PACKAGINGS)
@pytest.mark.parametrize("system", SYSTEMS)
def test_each_system_gives_the_same_class(tmp_path, system, packaging):
    found = read(PACKAGINGS[packaging](tmp_path, getattr(downloads, system)(CLASS)))
    assert list(found) == sorted(SYSTEMS[system])
    ann, bo, cy, di = (found[student] for student in SYSTEMS[system])
    assert ann.identity.layout == system
    assert ann.files == {"hw.ipynb": b"ann", "utils.py": b"helper"}
    assert bo.files == {"src/hw.py": b"bo"}
    assert "only hw.pdf" in cy.unreadable
    assert "work.zip is damaged" in di.unreadable
    assert not any(submission.review for submission in found.values())


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_student_alone_keeps_their_id(tmp_path, system):
    layout = getattr(downloads, system)({"Ann One": CLASS["Ann One"]})
    assert list(read(write_zip(tmp_path / "a.zip", layout))) == SYSTEMS[system][:1]


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize(
    "name",
    [
        "x_7_assignsubmission_file_hw.py",
        "hw_bob_attempt_2031-01-01-00-00-00_hw.py",
        "bob_1002_99_hw.py",
        "9-77 - Bob - Mar 1, 2031 100 PM - hw.py",
        "submission_metadata.yml",
    ],
)
def test_one_students_file_name_cannot_change_the_layout(tmp_path, system, name):
    layout = getattr(downloads, system)(CLASS | {"Cy Three": {name: "[", "hw.py": ""}})
    assert list(read(write_zip(tmp_path / "a.zip", layout))) == sorted(SYSTEMS[system])


def test_nor_can_one_students_folder(tmp_path):
    odd = [
        "x_7_assignsubmission_file/a.py",
        "submission_metadata.yml",
        "submitted/a/b/timestamp.txt",
    ]
    layout = {f"{s}/hw.py": "" for s in "abc"} | {f"c/{name}": "[" for name in odd}
    assert list(read(write_folder(tmp_path, layout))) == ["a", "b", "c"]


UUID = "0b0e7a52-3c1d-4f6e-9a77-5d2c8e41b9f3"
F, G = "def f(): 1", "def g(): 1"


@pytest.mark.parametrize(
    ("uploads", "given"),
    [
        ({"hw4-1.py": F, "hw4-2.py": G}, None),
        ({"hw.py": F, "hw-1.py": G, "a (1).py": "", "a (2).py": ""}, None),
        ({"hw.py": F, "hw-1.py": f"import hw\n{F}"}, None),
        ({"hw4-1.py": F, "main.py": "%run -i ./hw4-1.py"}, None),
        ({"hw4-1-1.py": F, "hw4-2-1.py": "%run hw4-1.py"}, ["hw4-1.py", "hw4-2-1.py"]),
        ({"hw-1.py": "import utils", f"utils (1)-{UUID}.py": F}, ["hw.py", "utils.py"]),
        ({"u-1.py": F, "u-2.py": G, "hw.py": "from u import g"}, ["u-1.py", "u.py", "hw.py"]),
        ({"hw.py": F, "hw-1.py": F + G}, ["earlier upload 1/hw.py", "hw.py"]),
        ({"hw-7.py": F, f"hw-{UUID}.py": F + G}, ["hw-7.py", "hw.py"]),
    ],
)
def test_canvas_keeps_every_file_under_a_name_that_works(tmp_path, uploads, given):
    layout = downloads.canvas({"Ann One": uploads, "Bo Two": {"a.py": ""}}, late=["Ann One"])
    ann = read(write_zip(tmp_path / "a.zip", layout))["oneann_1001"]
    assert ann.files == dict(zip(given or uploads, map(str.encode, uploads.values()), strict=True))
    assert (ann.review, ann.identity.marked_late, ann.identity.submitted) == ((), True, None)


def test_canvas_opens_every_zip_and_holds_two_versions_of_a_file(tmp_path):
    own = {"hw-1.zip": zipped({"a-1.py": "a", "b.py": "old"}), "hw-2.zip": zipped({"b.py": "new"})}
    (ann,) = read(write_zip(tmp_path / "a.zip", downloads.canvas({"Ann One": own}))).values()
    assert ann.files == {"a-1.py": b"a", "b.py": b"new"}
    assert "Two different files" in ann.review[0]


@pytest.mark.parametrize("name", ["शर्माप्रिया", "สุขใจสมศักดิ์", "i\u0307nanali", "علی\u200cزاده"])
def test_canvas_names_with_combining_marks(tmp_path, name):
    layout = {f"{name}_LATE_123_10_hw.py": "", f"{name}_LATE_123_11_utils.py": ""}
    (student,) = read(write_zip(tmp_path / "a.zip", layout)).values()
    assert (student.identity.ids, student.identity.marked_late) == ({"canvas": "123"}, True)
    assert set(student.files) == {"hw.py", "utils.py"}


def test_canvas_resubmission_in_a_second_download(tmp_path):
    first = write_zip(tmp_path / "z.zip", {"doe_123_10_a.py": "old", "doe_124_11_a.py": "namesake"})
    second = write_zip(tmp_path / "a.zip", {"doe_LATE_123_20_b.py": "new"})
    found = read(first, second)
    assert found == read(second, first)
    assert found["doe_123"].files == {"b.py": b"new"}
    assert found["doe_124"].files == {"a.py": b"namesake"}


def test_canvas_anonymous_text_entries_and_work_added_by_hand(tmp_path):
    layout = {"LATE_anon_aB3x9_5_a.py": "", "doe_7_text.html": "", "emailed/a.py": "", "n.csv": ""}
    found = read(write_folder(tmp_path / "in", layout))
    assert found["anon_aB3x9"].identity.marked_late
    assert "text.html" in found["doe_7"].unreadable
    assert "not named as the rest" in found["emailed"].review[0]
    assert ignored(tmp_path / "in") == ["in/n.csv"]


@pytest.mark.parametrize(
    "stems",
    [
        ["hw_2_2031_ann", "hw_2_2031_bo"],
        ["hw_2_1001_ann", "hw_2_1002_bo"],
        ["ann_2_2031_hw", "bo_2_2031_hw"],
        ["ann", "bo", "cy_12_34_final"],
    ],
)
def test_names_that_only_resemble_canvas_stay_plain(tmp_path, stems):
    assert list(read(write_folder(tmp_path, {f"{stem}.py": "" for stem in stems}))) == stems


def test_moodle_flat_and_old_downloads(tmp_path):
    layout = downloads.moodle({"Ann One": {"my_hw.py": "a"}}, folders=False)
    layout["Ann One_1001_assignsubmission_onlinetext_/onlinetext.html"] = ""
    layout["Ann One_1002_assignsubmission_file_/hw.py"] = "namesake"
    layout["Ann One_1002_assignsubmission_file_/lassocheck.json"] = "{}"
    found = read(write_folder(tmp_path, layout))
    assert found["Ann One_1001"].files == {"my_hw.py": b"a"}
    assert found["Ann One_1002"].identity.ids == {"moodle": "1002"}
    assert list(read(tmp_path / "Ann One_1002_assignsubmission_file_")) == ["Ann One_1002"]


def test_blackboard_attempts(tmp_path):
    early, later = datetime(2031, 3, 1), datetime(2031, 3, 2)
    layout = downloads.blackboard({"a_b": {"old.py": "1"}, "c_b": {"hw.py": "1"}}, early)
    layout |= downloads.blackboard({"a_b": {"new.py": "2"}, "c_b": {"hw.pdf": "2"}}, later)
    found = read(write_zip(tmp_path / "a.zip", layout))
    assert (found["a_b"].files, found["a_b"].identity.submitted) == ({"new.py": b"2"}, later)
    assert found["a_b"].notes == ("1 earlier attempt was ignored.",)
    assert found["c_b"].files == {"hw.py": b"1"}
    assert "latest attempt has no code" in found["c_b"].review[0]


@pytest.mark.parametrize(
    ("owners", "receipt", "usernames", "held"),
    [
        ("HW_a_doe HW_b_doe HW_kk", "", "a_doe b_doe kk", False),
        ("HW_2_a_doe HW_2_ab HW_2_ac", "", "a_doe ab ac", False),
        ("HW_2_a_doe HW_2_a_roe", "a_doe", "a_doe a_roe", False),
        ("HW_a_doe HW_b_doe", "", "a_doe b_doe", True),
        ("HW_a_doe", "", "doe", True),
        ("HW_doe", "", "doe", False),
    ],
)
def test_blackboard_usernames_without_receipts(tmp_path, owners, receipt, usernames, held):
    stems = [f"{owner}_attempt_2031-03-10-20-30-10" for owner in owners.split()]
    layout = {f"{stem}_hw.py": "1" for stem in stems}
    if receipt:
        layout[f"{stems[0]}.txt"] = f"Name: A Doe ({receipt})\n"
    found = read(write_folder(tmp_path / "class", layout))
    assert list(found) == usernames.split()
    assert {bool(submission.review) for submission in found.values()} == {held}


@pytest.mark.parametrize("folders", [True, False])
def test_brightspace_grades_the_latest_attempt(tmp_path, folders):
    def attempt(time, name, own):
        return downloads.brightspace({name: own}, time, folders)

    layout = attempt("Mar 9, 2031 959 PM", "Ann One", {"old.py": F})
    layout |= attempt("Mar 14, 2031 1205 AM", "Ann One", {"hw.py": F})
    layout |= attempt("Mar 14, 2031 105 AM", "Ann Uno", {"a - 2031 b.py": F + G, "utils.py": ""})
    (ann,) = read(write_zip(tmp_path / "a.zip", layout)).values()
    assert set(ann.files) == {"a - 2031 b.py", "utils.py"}
    assert (ann.identity.student, ann.identity.ids) == ("Ann Uno_1001", {"brightspace": "1001"})
    assert (ann.notes, ann.review) == (("2 earlier attempts were ignored.",), ())


def test_brightspace_work_uploaded_file_by_file_is_held(tmp_path):
    layout = downloads.brightspace({"Ann One": {"a.py": F}}, "Mar 14, 2031 830 PM")
    layout |= downloads.brightspace({"Ann One": {"b.py": G}}, "Mar 14, 2031 831 PM")
    assert "lacks a.py" in read(write_zip(tmp_path / "a.zip", layout))["Ann One_1001"].review[0]


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("Mar 4, 2031 926 PM", "2031-03-04 21:26"),
        ("Mar 4, 2031 1226 AM", "2031-03-04 00:26"),
        ("Sept. 4, 2031 12_26\u202fp.m.", "2031-09-04 12:26"),
        ("4 March, 2031 0926 AM", "2031-03-04 09:26"),
        ("04 March 2031 2031", "2031-03-04 20:31"),
        ("2031-03-04 21:26", "2031-03-04 21:26"),
        ("4 mars 2031 21 h 26", None),
        ("03-04-2031 2126", None),
    ],
)
@pytest.mark.parametrize("name", ["Ann-Marie One", "Team 2031 - Ann One", "a1 Ann One"])
@pytest.mark.parametrize("file", ["", "hw - Mar 1, 2031 100 AM - b.py"])
def test_brightspace_names(text, time, name, file):
    prefix = f"12-77 - {name} - {text}"
    parsed = names.parse_brightspace(f"{prefix} - {file}" if file else prefix)
    assert parsed == (prefix, "12", "77", name, time and datetime.fromisoformat(time), file)


def test_brightspace_attempts_in_no_known_order_are_held(tmp_path):
    layout = downloads.brightspace({"Ann One": {"hw.py": F}}, "4 mei 2031 2126")
    layout |= downloads.brightspace({"Ann One": {"hw.py": F}, "Bo": {"a.py": F}}, "5 mei 2031 0900")
    found = read(write_zip(tmp_path / "a.zip", layout))
    assert [bool(submission.review) for submission in found.values()] == [True, True, False]


def test_gradescope_gives_each_member_of_a_group_an_entry(tmp_path):
    layout = downloads.gradescope({"Ann One & Bo Two": {"hw.py": "ours"}, "Cy Three": {}})
    ann, bo, cy = read(write_zip(tmp_path / "a.zip", layout)).values()
    assert ann.files == bo.files == {"hw.py": b"ours"}
    assert bo.identity.ids == {"sid": "010011", "email": "botwo@example.edu"}
    assert bo.identity.submitted == datetime(2031, 3, 14, 20, 30, 10, 123456, UTC)
    assert cy.unreadable == "No files were handed in."


@pytest.mark.parametrize("stray", ["...", "...\r", "...\n---"])
@pytest.mark.parametrize("before", ["submission_1002:", "  :created_at:", "      :submitters: no"])
def test_gradescope_metadata_may_hold_an_end_of_document(tmp_path, stray, before):
    layout = downloads.gradescope({"Ann One": {"hw.py": "a"}, "Bo Two": {"hw.py": "b"}})
    clean = read(write_zip(tmp_path / "a.zip", layout))
    name = "assignment_77_export/submission_metadata.yml"
    layout[name] = layout[name].replace(before, f"{stray}\n{before}") + "\n...\n"
    assert read(write_zip(tmp_path / "a.zip", layout)) == clean


def test_gradescope_results_may_hold_a_very_long_line(tmp_path):
    layout = downloads.gradescope({"Ann One": {"hw.py": "a"}})
    name = "assignment_77_export/submission_metadata.yml"
    layout[name] = layout[name].replace("not these", "x" * 2 * files.MB)
    assert list(read(write_zip(tmp_path / "a.zip", layout))) == ["010010"]


def test_damaged_gradescope_metadata_is_refused(tmp_path):
    layout = {"submission_1/a.py": "", "submission_metadata.yml": "submission_1: ["}
    with pytest.raises(Refusal, match="Export it again"):
        read(write_folder(tmp_path, layout))


def test_nbgrader_course_with_two_assignments(tmp_path):
    work = {"ann": {"hw.py": "a"}, "bo": {"hw.py": "b"}}
    write_folder(tmp_path, downloads.nbgrader(work) | {"source/lasso/hw.py": "solution"})
    assert list(read(tmp_path)) == list(read(tmp_path / "submitted")) == ["ann", "bo"]
    write_folder(tmp_path, downloads.nbgrader(work, assignment="ridge"))
    with pytest.raises(Refusal, match=r"submitted/\*/lasso"):
        read(tmp_path)
    found = read(*tmp_path.glob("submitted/*/lasso"))
    assert found["bo"].files == {"hw.py": b"b"}
    assert found["bo"].identity.submitted == datetime(2031, 3, 14, 20, 30, 10, 524219, UTC)


@pytest.mark.parametrize(
    ("stamp", "hour"),
    [("", 20), (" UTC", 20), (".000000 GMT\n", 20), (" +0200", 18), ("-01:00", 21), (" IST", None)],
)
def test_nbgrader_times_are_utc_unless_they_say_otherwise(tmp_path, stamp, hour):
    work = {"ann": {"hw.py": "", "timestamp.txt": f"2031-03-14 20:30:10{stamp}"}}
    identity = read(write_folder(tmp_path, downloads.nbgrader(work)))["ann"].identity
    assert identity.submitted == (hour and datetime(2031, 3, 14, hour, 30, 10, tzinfo=UTC))


def test_a_folder_that_is_merely_called_submitted(tmp_path):
    layout = {"submitted/hw1/ann/a.py": "", "submitted/hw1/bo/a.py": ""}
    assert list(read(write_folder(tmp_path, layout))) == ["ann", "bo"]


@pytest.mark.parametrize("packaging", PACKAGINGS)
def test_untidy_plain_class(tmp_path, packaging):
    clutter = [".ipynb_checkpoints/ann-checkpoint.ipynb", "__MACOSX/._ann.py", "._ann.py"]
    clutter += ["venv/pyvenv.cfg", "venv/bin/activate_this.py", "venv/lib/site-packages/a.py"]
    clutter += ["cy/pyvenv.cfg", "cy/bin/tool.py", "old/lassocheck.json", "old/students/a/a.py"]
    layout = dict.fromkeys([*clutter, "ann.pdf", "roster.csv", "handout.pdf", "data/x.csv"], "")
    layout |= {"ann.ipynb.txt": "a", "bo.v2.PY": "b", "cy/hw.py": "c", "ed.pdf": ""}
    layout |= {"di.ZIP": zipped({"in.zip": zipped({"hw.ipynb.json": "d"})}), "Zoe\u0308.py": "z"}
    path = PACKAGINGS[packaging](tmp_path, layout)
    assert {student: submission.files for student, submission in read(path).items()} == {
        "ann": {"ann.ipynb": b"a"},
        "bo.v2": {"bo.v2.py": b"b"},
        "cy": {"hw.py": b"c"},
        "di": {"hw.ipynb": b"d"},
        "ed": {},
        "Zoë": {"Zoë.py": b"z"},
    }
    listed = " ".join(ignored(path))
    assert all(name in listed for name in ("ann.pdf", "roster.csv", "handout.pdf", "data/", "old/"))
    assert len(ignored(path)) == 5


def test_empty_folder_is_a_student_and_the_output_folder_is_not(tmp_path):
    write_folder(tmp_path, {"ann/hw.py": "", "out/a.py": ""})
    (tmp_path / "bo").mkdir()
    found = read(tmp_path, tmp_path / "ann", skip=[tmp_path / "out"])
    assert list(found) == ["ann", "bo"]
    assert found["bo"].unreadable


def test_students_own_zips_and_folders_are_named_after_them(tmp_path):
    own = {"hw.py": "from solver import fit", "solver.py": "", "report.pdf": ""}
    paths = [write_zip(tmp_path / f"{name}.zip", own) for name in ("ann", "bo")]
    assert list(read(*paths)) == ["ann", "bo"]
    assert set(read(paths[0])["ann"].files) == {"hw.py", "solver.py"}
    assert list(read(write_folder(tmp_path / "in", wrapped(own)))) == ["top"]


def test_namesakes_are_all_kept_whatever_the_order(tmp_path):
    one = write_zip(
        tmp_path / "one.zip", {"ann.py": "1", "ann.ipynb": "2", "bo.py": "3", "Bo.py": "4"}
    )
    two = write_folder(tmp_path / "two", {"cy.py": "5", "di.py": "6"})
    three = write_folder(tmp_path / "three", {"cy.py": "7"})
    found = read(one, two, three)
    assert found == read(three, two, one)
    assert len({student.casefold() for student in found}) == 7
    assert {"ann~py", "ann~ipynb", "cy~two", "cy~three"} < found.keys()
    assert [student for student, submission in found.items() if not submission.review] == ["di"]


def test_flat_folder_shares_helpers_and_loses_nobody(tmp_path):
    layout = {"ann.py": "import numpy, utils", "utils.py": "import helpers", "helpers.py": ""}
    layout |= {"bo.py": "from cy import *", "cy.py": "", "numpy.py": "", "tools.py": ""}
    found = read(write_folder(tmp_path, layout))
    assert list(found) == ["ann", "bo", "cy", "numpy", "tools"]
    assert (list(found["ann"].files), found["ann"].review) == (
        ["ann.py", "utils.py", "helpers.py"],
        (),
    )
    assert "cy.py" in found["bo"].files
    assert "another's work" in found["bo"].review[0]
    assert read(tmp_path / "ann.py")["ann"] == found["ann"]


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_links_and_pipes_are_not_followed(tmp_path):
    write_folder(tmp_path, {"private/solution.py": "secret", "in/ann/a.pdf": "", "in/cy.py": ""})
    (tmp_path / "in/ann/hw.py").symlink_to(tmp_path / "private/solution.py")
    (tmp_path / "in/ann/more").symlink_to(tmp_path / "private")
    os.mkfifo(tmp_path / "in/bo.py")
    found = read(tmp_path / "in")
    assert "never followed" in found["ann"].unreadable
    assert "never followed" in found["bo"].unreadable


def test_paths_in_a_zip_stay_inside(tmp_path):
    link = zipfile.ZipInfo("link.py")
    link.external_attr = 0o120777 << 16
    own = zipped({"../../up.py": "1", "/root.py": "2", "win\\dows.py": "3", link: "elsewhere"})
    ann = read(write_folder(tmp_path, {"ann.zip": own, "bo.py": ""}))["ann"]
    assert set(ann.files) == {"up.py", "root.py", "win/dows.py"}
    assert "link" in ann.review[0]


def test_utf8_names_without_the_flag(tmp_path):
    data = zipped({"ZoXX.py": "", "ann.py": ""}).replace(b"XX", "ë".encode())
    assert list(read(write_folder(tmp_path, {"a.zip": data}) / "a.zip")) == ["Zoë", "ann"]


def declaring(size):
    data = bytearray(zipped({"hw.py": "x"}))
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, size)
    return bytes(data)


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth else {"hw.py": ""})


def bzipped():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("hw.py", "")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (lambda: declaring(2**31), "times its size"),
        (lambda: nested(3), "zips deep"),
        (bzipped, "unusual method"),
        (lambda: zipped({f"{n}.py": "" for n in range(201)}), "200 code files"),
        (lambda: zipped({f"{n}.txt": "" for n in range(1001)}), "1,000 files"),
        (lambda: zipped({f"{n}{'x' * 9000}": "" for n in range(30)}), "1,000 files"),
        (lambda: zipped({f"{n}.py": "x" * 10**6 for n in range(6)}), "5 MB"),
        (lambda: zipped(downloads.moodle(CLASS)), "whole class"),
    ],
)
def test_a_limit_stops_only_that_student(tmp_path, monkeypatch, build, reason):
    monkeypatch.setattr("lassocheck.grader.intake.entry.MAX_STUDENT_ENTRIES", 1000)
    monkeypatch.setattr("lassocheck.grader.intake.entry.MAX_STUDENT_BYTES", 5 * files.MB)
    found = read(write_folder(tmp_path, {"ann.zip": build(), "bo.py": "fine"}))
    assert reason in found["ann"].unreadable
    assert found["bo"].files == {"bo.py": b"fine"}


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "ann.ipynb").open("wb") as stream:
        stream.truncate(MAX_FILE_BYTES + 1)
    assert "over the limit" in read(tmp_path)["ann"].unreadable


@pytest.mark.parametrize(
    ("name", "cause"), [("no", "does not exist"), ("a.zip", "damaged"), ("a.csv", "No submissions")]
)
def test_nothing_to_grade_is_refused(tmp_path, name, cause):
    write_folder(tmp_path, {"a.zip": "cut short", "a.csv": ""})
    with pytest.raises(Refusal, match=cause):
        read(tmp_path / name)


def test_memory_holds_one_submission_at_a_time(tmp_path):
    layout = downloads.canvas({f"s{n}": {"hw.py": "x" * 200_000} for n in range(100)})
    path = write_zip(tmp_path / "a.zip", layout)
    tracemalloc.start()
    with find_submissions([path]) as download:
        total = sum(len(entry.read().files["hw.py"]) for entry in download.entries)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < total / 5


PIECES = [
    "_",
    "/",
    "..",
    "\\",
    "12",
    "345",
    "LATE",
    "anon",
    "ann",
    "Ann",
    "é",
    "~",
    " ",
    "\n",
    "-1",
]
PIECES += [".py", ".zip", ".pdf", "_assignsubmission_file", "_attempt_2031-02-03-04-05-06", "con"]
PIECES += ["submitted/", "timestamp.txt", "submission_metadata.yml", "ann_12_345_", "\x1b", "."]
odd_names = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


@seeded
@given(st.text() | odd_names)
def test_any_name_gives_a_safe_id_and_upsets_no_parser(text):
    names.course_owner((text,))
    assert names.upload_names(text)[-1].endswith(names.split_extension(text)[1])
    student = names.safe_id(text)
    assert student.isprintable()
    assert PurePosixPath(student).parts == (student,)
    assert not student.startswith(".")
    assert not set(student) & set('\\:*?"<>|')
    assert len(student.encode()) < 200


numbers = st.integers(1, 10**17)
words = st.text("abé张\u093f\u0e31\u0307\u200c", min_size=1, max_size=8)
uploads = odd_names.filter(lambda name: "/" not in name)


@seeded
@given(words, st.booleans(), numbers, numbers, uploads)
def test_canvas_names_round_trip(name, late, user, attachment, file):
    text = f"{name}{'_LATE' * late}_{user}_{attachment}_{file}"
    assert names.parse_canvas(text) == (name, str(user), False, late, attachment, file)


@seeded
@given(words, numbers, uploads)
def test_moodle_names_round_trip(name, participant, file):
    text = f"{name}_{participant}_assignsubmission_file_{file}"
    assert names.parse_moodle(text) == (name, str(participant), file)


@seeded
@given(words, words, st.datetimes(datetime(2000, 1, 1)), uploads)
def test_blackboard_names_round_trip(title, user, time, file):
    text = f"{title}_{user}_attempt_{time:%Y-%m-%d-%H-%M-%S}_{file}"
    assert names.parse_blackboard(text) == (f"{title}_{user}", time.replace(microsecond=0), file)


@seeded
@given(paths=st.sets(odd_names, max_size=6))
def test_any_layout_gives_distinct_students_or_a_refusal(tmp_path_factory, paths):
    path = write_zip(tmp_path_factory.getbasetemp() / "any.zip", dict.fromkeys(sorted(paths), ""))
    try:
        with find_submissions([path]) as download:
            found = [entry.read() for entry in download.entries]
    except Refusal:
        return
    assert len({submission.identity.student.casefold() for submission in found}) == len(found)
    for submission in found:
        assert bool(submission.files) != bool(submission.unreadable)
        assert not any({"", ".."} & set(name.split("/")) for name in submission.files)


@seeded
@given(st.dictionaries(st.integers(0, 10**4), st.integers(0, 255), max_size=6))
def test_any_damage_to_a_zip_gives_code_or_a_reason(changes):
    data = bytearray(zipped({zipfile.ZipInfo("é.py"): "x = 1", zipfile.ZipInfo("a/b.py"): "y"}))
    for place, byte in changes.items():
        data[place % len(data)] = byte
    file = files.File(("a.zip",), len(data), lambda: io.BytesIO(data))
    submission = Entry(Identity(student="a"), [file]).read()
    assert bool(submission.files) != bool(submission.unreadable)
