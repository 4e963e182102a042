"""An output folder in format 1 must keep opening.

Running this file makes it afresh. Never do so once the format is released.
"""

import shutil
import tempfile
from pathlib import Path

from commands import lassocheck, outcomes, result
from downloads import write_csv, write_folder

STORED = Path(__file__).parents[2] / "stored" / "format-1"
ASSIGNMENT = """\
[functions.threshold]
points = 10

[late]
due = 2031-03-14T23:59:00-05:00
percent_per_day = 10
"""
CLASS = {
    "late.py": "def soft_threshold(a, t):\n    return max(a - t, 0) + min(a + t, 0)",
    "wrong.py": "def soft_threshold(a, t):\n    return max(a - t, 0)",
    "cut.ipynb": "{",
}


def test_format_1_can_be_rescored_and_exported(tmp_path):
    out = shutil.copytree(STORED, tmp_path / "out")
    lassocheck("rescore", out)
    expected = {"cut": ("", "unreadable"), "late": ("9.0", "graded"), "wrong": ("7.5", "graded")}
    assert outcomes(out) == expected
    [now], [stored] = (result(folder, "wrong")["diagnoses"] for folder in (out, STORED))
    assert now.items() >= stored.items()
    assert "Packed 2 of 3" in lassocheck("export", out, "--feedback", tmp_path / "f.zip").stdout


def make(folder):
    write_folder(folder / "class", CLASS)
    write_folder(folder, {"hw.toml": ASSIGNMENT})
    write_csv(folder / "late.csv", [["student", "submitted"], ["late", "2031-03-15 09:00"]])
    options = ("--assignment", "hw.toml", "--extensions", "late.csv")
    lassocheck("grade", "class", "--out", "out", *options, cwd=folder)
    lassocheck("override", "out", "wrong", "--score", 7.5, "--reason", "Appeal", cwd=folder)
    shutil.rmtree(STORED, ignore_errors=True)
    left_out = shutil.ignore_patterns("*.html", "grades.csv", "cases-*", ".*")  # large, or remade
    shutil.copytree(folder / "out", STORED, ignore=left_out)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make(Path(scratch))
