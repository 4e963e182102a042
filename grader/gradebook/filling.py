"""Write scores into one column of the instructor's own gradebook export."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.grouping import grouped
from lassocheck.grader.intake.submission import Identity
from lassocheck.grader.sheets import roster
from lassocheck.grader.sheets.matching import BINDING_IN_WORKSHEET, match
from lassocheck.grader.sheets.spreadsheet import Sheet, fold, parse_number, read_sheet, to_csv

# Blackboard puts words in the cell of work that nobody has graded yet.
_NO_GRADE = ("", "-", "needs grading", "needs marking", "in progress")
_CANVAS_ID = re.compile(r"\([0-9]+\)\s*\Z")
_BRIGHTSPACE_GRADE = re.compile(r" Points Grade(?: <Numeric.*>)?\s*\Z")
_BRIGHTSPACE_POINTS = re.compile(r"<[^>:]+: *([0-9.,]+)[^>]*>")
_BLACKBOARD_POINTS = re.compile(r"\[[^\]:]+: *(?:up to )?([0-9.,]+)[^\]]*\] *\|[0-9]+")

Exported = Mapping[str, Collection[float]]  # by student


class Grade(NamedTuple):
    """The little of a result that leaves for the course system."""

    identity: Identity
    status: str
    score: float | None
    max_score: float

    @property
    def settled(self) -> bool:
        return self.status == "graded" and self.score is not None


@dataclass
class Filled:
    column: str
    data: bytes = b""
    written: dict[str, float] = field(default_factory=dict)  # by student
    notes: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)  # the cell held another grade
    kept: list[str] = field(default_factory=list)  # it holds one that no export wrote
    held: list[str] = field(default_factory=list)  # there is a result, but it was not written
    without_result: list[str] = field(default_factory=list)
    without_row: list[str] = field(default_factory=list)


def fill(
    path: Path,
    grades: Sequence[Grade],
    column: str | None = None,
    exported: Exported = MappingProxyType({}),
    *,
    replace_all: bool = False,
) -> Filled:
    """A cell that holds anything but what was `exported` earlier is someone's own entry."""
    sheet = read_sheet(path, roster.HEADINGS)
    people = roster.read_people(sheet)
    index = _named_column(sheet, column) if column else _only_column(sheet)
    possible = _points_possible(sheet, index)
    # Another assignment's Moodle worksheet has the same names under other numbers.
    found = match(people, [grade.identity for grade in grades], BINDING_IN_WORKSHEET).people
    if not found:
        advice = "Is it this assignment's export?"
        if _is_brightspace(sheet) and not any(person.name for person in people):
            advice = "Export it with last and first names, as the download has no other id."
        elif roster.moodle_rows(sheet):
            advice += " If groups handed in, enter their grades by hand: they name no participant."
        raise Refusal(f"No row of {path} matches a graded student. {advice}")
    filled = Filled(sheet.header[index], notes=_scale_notes(possible, grades))
    students = [(grade.identity.student, grade) for grade in grades]
    by_row = grouped((found[student].row, grade) for student, grade in students if student in found)
    filled.without_row = [student for student, _ in students if student not in found]
    cells = {row.number: row.cells for row in sheet.rows}
    for person in people:
        if person.row in by_row:
            row, its = cells[person.row], by_row[person.row]
            _fill_cell(row, index, its, possible, filled, None if replace_all else exported)
        else:
            filled.without_result.append(person.label)
    # Canvas ties decimal commas to semicolons, and Moodle expects commas. Both want UTF-8.
    separator = ";" if sheet.separator == ";" and not roster.moodle_rows(sheet) else ","
    filled.data = to_csv([sheet.header, *cells.values()], separator, sheet.bom)
    return filled


def _fill_cell(
    cells: list[str],
    index: int,
    grades: list[Grade],
    possible: str,
    filled: Filled,
    exported: Exported | None,
) -> None:
    settled = [grade for grade in grades if grade.settled]
    old = cells[index].strip()
    excused = old.upper() in ("EX", "EXEMPT")
    obstacle = "excused" if excused else "graded twice" if len(settled) > 1 else ""
    for grade in grades:
        if obstacle or not grade.settled:
            filled.held.append(f"{grade.identity.student}: {obstacle or grade.status}")
    if obstacle or not settled:
        return
    identity, _, score, max_score = settled[0]
    points = parse_number(possible)
    assert score is not None
    value = round(score * points / max_score if points and max_score else score, 2)
    new = f"{value:.2f}".replace(".", "," if "," in possible else ".")
    if old.casefold() not in _NO_GRADE and parse_number(old) != value:
        if exported is not None and parse_number(old) not in exported.get(identity.student, ()):
            filled.kept.append(f"{identity.student}: {old}, where the result is {new}")
            return
        filled.replaced.append(f"{identity.student}: {old} is now {new}")
    cells[index], filled.written[identity.student] = new, value


def _scale_notes(possible: str, grades: Sequence[Grade]) -> list[str]:
    points = parse_number(possible)
    maxima = sorted({grade.max_score for grade in grades})
    if not points:
        return [f"The export gives no maximum, so scores are out of {maxima[0]:g}."]
    return [
        f"Scores were scaled from {old:g} to {points:g} points." for old in maxima if old != points
    ]


def _assignment_columns(sheet: Sheet) -> list[int]:
    if roster.moodle_rows(sheet):
        return _moodle_grade_columns(sheet)
    if roster.is_canvas_export(sheet):
        return [index for index, cell in enumerate(sheet.header) if _CANVAS_ID.search(cell)]
    if _is_brightspace(sheet):
        return [index for index, cell in enumerate(sheet.header) if _BRIGHTSPACE_GRADE.search(cell)]
    not_grades = {"", *roster.HEADINGS}
    return [index for index, cell in enumerate(sheet.header) if fold(cell) not in not_grades]


def _is_brightspace(sheet: Sheet) -> bool:
    return bool(sheet.columns({"endoflineindicator"}))


def _moodle_grade_columns(sheet: Sheet) -> list[int]:
    """In any language, the grade is followed by the maximum and then by a word such as "Yes"."""
    participants = roster.moodle_rows(sheet)

    def numbers(index: int) -> set[float | None]:
        return {parse_number(row.cells[index].strip() or "0") for row in participants}

    columns = sheet.columns({"grade"}) or range(1, len(sheet.header) - 2)
    found = [
        index
        for index in columns
        if index + 1 < len(sheet.header)
        and None not in numbers(index)
        and len(maximum := numbers(index + 1)) == 1
        and all(maximum)
        and (index + 2 == len(sheet.header) or numbers(index + 2) == {None})
    ]
    if not found:
        raise Refusal(
            f"{sheet.path} has no grade column followed by a maximum grade. "
            "Set the assignment's grade type to points, and download the worksheet again."
        )
    return found


def _only_column(sheet: Sheet) -> int:
    columns = _assignment_columns(sheet)
    if len(columns) != 1 or not (
        roster.is_canvas_export(sheet) or roster.moodle_rows(sheet) or _is_brightspace(sheet)
    ):
        raise _choose(sheet, "Name the column to fill", columns)
    return columns[0]


def _named_column(sheet: Sheet, name: str) -> int:
    columns = _assignment_columns(sheet)
    wanted = fold(name) or name
    titles = [_BRIGHTSPACE_GRADE.sub("", _CANVAS_ID.sub("", cell)) for cell in sheet.header]
    # From the exact heading, through a title without what the system adds, to a part of one.
    for fitting in (
        [index for index in columns if sheet.header[index].strip() == name.strip()],
        [index for index in columns if fold(titles[index]) == wanted],
        [index for index in columns if _has_words(sheet.header[index].split(" <")[0], name)],
    ):
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            raise _choose(sheet, f'"{name}" fits several columns. Name one', fitting)
    raise _choose(sheet, f'No column is named "{name}". Name one', columns)


def _has_words(heading: str, words: str) -> bool:
    """Whole words only, so that "HW 1" is not found in "HW 10"."""
    return re.search(rf"(?<!\w){re.escape(words.strip())}(?!\w)", heading, re.I) is not None


def _choose(sheet: Sheet, problem: str, columns: list[int]) -> Refusal:
    if not columns:
        return Refusal(f"{sheet.path} has no assignment's column. Create it, and export again.")
    choices = ", ".join(f'"{sheet.header[index]}"' for index in columns[:50])
    return Refusal(f"{problem} with --column. {sheet.path} has: {choices}.")


def _points_possible(sheet: Sheet, index: int) -> str:
    if participants := roster.moodle_rows(sheet):
        return participants[0].cells[index + 1]
    if row := next(filter(roster.is_points_row, sheet.rows), None):
        return row.cells[index]
    heading = sheet.header[index]
    found = _BLACKBOARD_POINTS.search(heading) or _BRIGHTSPACE_POINTS.search(heading)
    return found[1] if found else ""
