"""A download in a layout that we do not know is held, and an ordinary plain class is not."""

import pytest
from downloads import write_folder, write_zip

from lassocheck.grader.intake import find_submissions

FIRST = "def soft_threshold(z, t): ...\ndef coordinate_update(X, y): ...\n"
REST = "def lasso_cd(X, y): ...\ndef lasso_path(X, y): ...\ndef ridge(X, y): ...\n"
WHOLE = FIRST + REST


def held(path):
    with find_submissions([path]) as download:
        return {e.identity.origin.rstrip("/") for e in download.entries if e.read().review}


@pytest.mark.parametrize("size", [0, 1, 30])
@pytest.mark.parametrize("contents", [(FIRST, REST), (WHOLE, "import solver"), (FIRST, WHOLE)])
@pytest.mark.parametrize(
    "pair",
    [
        ("{}_solver.py", "{}_plots.ipynb"),
        ("löser - {} Lee.py", "Aufgabe - {} Lee.ipynb"),
        ("{}.ipynb", "{}Extras.py"),
        ("4561_{}_a.py", "4562_{}_b.py"),
        ("{}-first/a.py", "{}-second/b.py"),
        ("{}_lasso.py", "{}_ridge.py"),
    ],
)
def test_the_pieces_of_one_students_work_are_held(tmp_path, pair, contents, size):
    layout = {name.format("ann"): code for name, code in zip(pair, contents, strict=True)}
    expected = {name.partition("/")[0] for name, code in layout.items() if code != WHOLE}
    others = {f"s{n:02}x{'abc'[n % 3]}.py": WHOLE for n in range(size)}
    assert held(write_folder(tmp_path / "a", layout | others)) == expected


@pytest.mark.parametrize(
    "pair",
    [
        ("{}_hw.ipynb", "{}_utils.py"),
        ("{}_HW4.ipynb", "helpers {}.py"),
        ("hw4_{}_part1.py", "hw4_{}_part2.py"),
        ("{}.py", "{} (1).py"),
        ("{}.py", "{}-1.py"),
        ("{}_v1.py", "{}_FINAL.py"),
        ("{}/attempt.py", "{} - Attempt 2/a.py"),
        ("HW_{}_försök_2031-03-14-20-30-10_a.py", "HW_{}_försök_2031-03-15-08-00-00_b.py"),
        ("{}+lasso+2031-03-14 20-30 UTC+xYz/a.py", "{}+lasso+2031-03-15 08-00 UTC+AbC/a.py"),
        ("{} - Mar 31, 2031 830 PM/a.py", "{} - Apr 2, 2031 1130 AM/a.py"),
        ("{} 31. März 2031/a.py", "{} 2. April 2031/a.py"),
        ("20310314_2030_{}.py", "20310315_0800_{}.py"),
        ("{}-123456-a.py", "{}-123456-b.py"),
    ],
)
def test_versions_and_attempts_are_held_though_each_is_whole(tmp_path, pair):
    ann = [name.format("ann") for name in pair]
    layout = dict.fromkeys([*ann, pair[0].format("bo"), pair[1].format("cy")], WHOLE)
    assert held(write_zip(tmp_path / "a.zip", layout)) == {name.partition("/")[0] for name in ann}


@pytest.mark.parametrize(
    "layout",
    [
        {"hw4-1.py": FIRST, "hw4-2.py": REST},
        {"ann1.py": FIRST, "ann2.py": REST, "bo1.py": FIRST, "bo2.py": REST},
        {"schwelle.py": FIRST, "löser.py": REST},
        {f"{s}_{attempt}.py": WHOLE for s in ("ann", "bo") for attempt in (1, 2)},
        {f"{s}_{1000 + 7 * i + k}/a.py": WHOLE for i, s in enumerate("abc") for k in (1, 2)},
        {f"{s}-{end}.py": WHOLE for s in ("ann", "bo", "cy") for end in ("alt", "neu")},
        dict.fromkeys(["hw.ipynb", "hw(1).ipynb", "Copy of hw.ipynb"], WHOLE),
        {f"{top} files/{s}/Lasso/hw.py": WHOLE for top in ("Submitted", "Working") for s in "ab"},
        {f"{top}/{s}.py": WHOLE for top in ("Monday", "Friday") for s in ("ann", "bo", "cy")},
    ],
)
def test_names_that_say_nobody_are_held(tmp_path, layout):
    assert held(write_zip(tmp_path / "a.zip", layout)) == {n.partition("/")[0] for n in layout}


@pytest.mark.parametrize(
    "names",
    [
        "ann.ipynb|bob.py|student_01.py|student_02.py",
        "ann_lee.py|ann_kim.py|bo_lee.py|bo_kim.py|ann.py|राम.py|रीमा.py",
        "hw1_ann.py|hw1_bo.py|ann2_hw.py|bo2_hw.py|hw_1.py|hw_2.py",
        "slip__tol2.py|slip__tol4.py|slip__ridge.py|slip__lasso.py|slip__ridge_wide.py",
        "cs_20310001.py|cs_20310002.py|doe_123456.py|doe_654321.py",
        "lasso_2031-03-14_ann.py|lasso_2031-03-14_bo.py",
        "202301230001.py|202301230038.py|202301230002_lasso.py|202301230039_lasso.py",
        "ann/lasso.ipynb|ann/lasso_old.ipynb|ann/Untitled.ipynb|bo/a.py",
        "ann/hw.py|ann/mine.py|ann/backup.py|ann/scratch.py|bo/hw.py|cy/hw.py",
        "54321_ann_b.py|54321_bo_b.py",
        "a_01.py|a_02.py|b_01.py|b_02.py|c_01.py",
        "lasso-ann/src/a.py|lasso-ann/b.py|lasso-bo/src/a.py|submission_1/a.py|submission_2/a.py",
        "HW/Li, An(al)/Submission attachment(s)/a.py|HW/Li, Bo(bl)/Submission attachment(s)/a.py",
        "HW/Abgaben/Lee_Ann_al_12345/a.py|HW/Abgaben/Lee_Bo_bl_12346/a.py",
    ],
)
def test_whole_submissions_under_like_names_are_not_held(tmp_path, names):
    layout = {name: f"{WHOLE}def own_{n}(): ..." for n, name in enumerate(names.split("|"))}
    assert held(write_zip(tmp_path / "a.zip", layout)) == set()


@pytest.mark.parametrize(
    "pieces",
    [
        {"ann_lasso.py": FIRST, "ann_cd.ipynb": FIRST, "ann_ridge.py": REST},
        {"Lasso - Ann Lee.py": FIRST + "def ridge(): ...", "Path - Ann Lee.py": WHOLE[:-21]},
        {"li_wang.py": ""},
    ],
)
def test_pieces_that_overlap_are_held_and_whole_namesakes_are_not(tmp_path, pieces):
    whole = dict.fromkeys(["wei_wang.py", "bo_lee.py", "cy.py", "di.py"], WHOLE)
    assert held(write_zip(tmp_path / "a.zip", pieces | whole)) == pieces.keys()


@pytest.mark.parametrize("poor", ["", FIRST, "def other(): ..."])
def test_one_poor_submission_holds_nobody(tmp_path, poor):
    layout = {"student_01.py": WHOLE, "student_02.py": WHOLE, "student_03.py": poor}
    layout |= {"ann.py": WHOLE, "bo.py": poor, "lasso_cy.py": WHOLE, "lasso_di.py": poor}
    assert held(write_zip(tmp_path / "a.zip", layout)) == set()
