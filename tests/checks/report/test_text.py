import io
import sys

import pytest
from msgspec.structs import replace
from results import (
    EXAMPLE,
    NOT_DEFINED,
    PATH_EXAMPLE,
    SCALING,
    full_marks,
    hostile,
    in_review,
    mistaken,
    part,
)

from lassocheck.checks.report.data import Report
from lassocheck.checks.report.text import failure_text, part_text, points, print_report, report_text


def words(text):
    return " ".join(text.split())


@pytest.fixture
def printed(monkeypatch):
    """What print_report writes to a stream with some encoding and environment."""

    def run(report, encoding="utf-8", **environment):
        stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding, newline="\n")
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stream)
            for name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE"):
                patch.delenv(name, raising=False)
            for name, value in {"COLUMNS": "120", **environment}.items():
                patch.setenv(name, value)
            print_report(report)
        return stream.buffer.getvalue().decode(encoding)

    return run


@pytest.mark.parametrize(
    ("score", "text"), [(100, "100"), (0, "0"), (-1e-9, "0"), (2.5, "2.5"), (45 / 22, "2.05")]
)
def test_points_have_no_needless_digits(score, text):
    assert points(score) == text


def test_a_failure_gives_evidence_then_example_then_diagnosis():
    verdict = part("lasso_cd", 1, EXAMPLE).verdicts[0]
    text = words(failure_text(verdict, SCALING))
    pieces = [verdict.title, verdict.message, EXAMPLE.code, EXAMPLE.got, EXAMPLE.expected]
    places = [text.index(words(piece)) for piece in [*pieces, SCALING.message, SCALING.hint]]
    assert places == sorted(places)


def test_a_bare_failure_is_its_title_and_evidence():
    verdict = replace(part("ridge", 1).verdicts[0], title="Is right", message="One.\nTwo.")
    assert failure_text(verdict, None) == "✗ Is right\n  One.\n  Two."


def test_the_example_runs_as_printed():
    text = failure_text(part("lasso_path", 1, PATH_EXAMPLE).verdicts[0], None)
    calls = []
    exec(text.split("\n\n")[1], {"lasso_path": lambda *arguments: calls.append(arguments)})
    assert calls == [([[1.0]], [3.0], [2.0, 4.0])]


def test_full_marks_take_a_line_for_each_function():
    score, _, *lines = report_text(full_marks()).splitlines()
    assert score == "Score: 100 / 100"
    assert len(lines) == 5
    assert words(lines[2]) == "✓ lasso_cd: 22 of 22 checks passed 45 / 45"


def test_the_main_mistake_and_its_example_come_first():
    text = report_text(mistaken())
    assert text.startswith(f"Score: 65 / 100\n\nStart here: {SCALING.title} (lasso_cd) ")
    assert text.index(EXAMPLE.code) < text.index("Also:") < text.index("soft_threshold")


def test_each_mistake_shows_one_example_and_the_rest_is_left_out():
    text = report_text(mistaken(diagnoses=(SCALING,)))
    assert [text.count(each) for each in (EXAMPLE.code, PATH_EXAMPLE.code, NOT_DEFINED)] == [
        1,
        0,
        0,
    ]


def test_the_report_explains_reviews_adjustments_and_notes():
    text = report_text(in_review())
    assert "hands the work to sklearn" in text
    assert "A slip earns at least 60%." in text
    assert "may have affected the score):\n  - Cell 7" in text
    assert "no effect on the score):\n  - Cell 2" in text


def test_a_part_stands_alone():
    text = part_text(part("lasso_cd", 3, EXAMPLE))
    assert text.startswith("✗ lasso_cd: 19 of 22 checks passed")
    assert text.count("✗") == 1 + 3


def test_a_part_that_earns_nothing_has_no_tick():
    assert part_text(part("ridge", score=0.0, adjustment="It calls sklearn.")).startswith("✗")


def test_an_empty_report():
    assert report_text(Report()) == "Score: 0 / 0"


def test_control_characters_are_spelt_out():
    report = hostile()
    (broken,) = report.parts
    failure = failure_text(broken.verdicts[0], report.diagnoses[0])
    for text in (report_text(report), part_text(broken), failure):
        assert text.replace("\n", "").isprintable()
        assert r"[red]\x1b[2J\u202e" in text


@pytest.mark.parametrize("report", [mistaken(), hostile()])
def test_printing_changes_nothing_and_reads_no_markup(printed, report):
    assert printed(report) == report_text(report) + "\n"


def test_a_terminal_gets_colour(printed):
    assert "\x1b[1;32m✓ soft_threshold" in printed(mistaken(), FORCE_COLOR="1", TERM="xterm")


def test_a_narrow_terminal_wraps_prose_but_not_code(printed):
    text = printed(mistaken(), COLUMNS="50")
    assert EXAMPLE.code in text
    assert max(map(len, text.replace(EXAMPLE.code, "").splitlines())) <= 50


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "ascii"])
def test_a_console_without_unicode(printed, encoding):
    text = printed(mistaken(review=("No file 数.csv",)), encoding)
    assert "x lasso_cd" in text
    assert "has no 1/2 before" in text
    assert r"No file \u6570.csv" in text
