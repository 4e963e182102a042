"""Read the sheet of extensions. A cell that is not understood is never dropped in silence."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from pathlib import Path

from msgspec.structs import replace

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.schema import Late
from lassocheck.grader.intake.dates import day_comes_first, parse_time
from lassocheck.grader.intake.submission import Identity
from lassocheck.grader.results.late import Extension
from lassocheck.grader.sheets.matching import match
from lassocheck.grader.sheets.roster import HEADINGS, moodle_rows, read_people
from lassocheck.grader.sheets.spreadsheet import Row, Sheet, fold, parse_number, read_sheet

_HEADINGS = {
    "due": "due|due date|due at|new due|new due date|deadline|new deadline|until|extended to"
    "|extension due date",
    "days": "days|extra days|extension days|days extension",
    "either": "extension",
    "submitted": "submitted|submitted at|submitted on|submitted time|submission time"
    "|submission date|date submitted|handed in|last modified (submission)",
}
COLUMNS = {fold(text): kind for kind, texts in _HEADINGS.items() for text in texts.split("|")}
REMARKS = ("note", "comment", "reason", "remark")  # how a heading may start
CLASSES = ("section", "sections", "group", "groups")
MOODLES_OWN = {
    fold(heading)
    for heading in (
        *("Status", "Marker", "Grade", "Maximum grade", "Scale", "Marking workflow state"),
        *("Grade can be changed", "Online text", "Last modified (grade)", "Feedback comments"),
        *("Allow submissions from", "Cut-off date", "Department", "Institution"),
    )
}
MOODLES_EXTENSION = re.compile(r"Extension granted until: (.+?[0-9]:[0-9]{2}(?: [AP]M)?)")
BLANKS = ("", "-", "–", "—", "n/a", "na", "none")
MAX_EXTRA_DAYS = 366
MAX_UNITLESS_DAYS = 7  # a larger number under `extension` may be hours


def read_extensions(
    path: Path, identities: Iterable[Identity], late: Late
) -> tuple[dict[str, Extension], list[str]]:
    """Each student's, and the rows that fit no submission: those may not have handed in yet."""
    sheet = read_sheet(path, HEADINGS.keys() | COLUMNS.keys())
    extensions = dict(_by_row(sheet, late))
    people = [person for person in read_people(sheet) if person.row in extensions]
    for row in sorted(extensions.keys() - {person.row for person in people}):
        if replace(extensions[row], unread={}) != Extension():
            raise Refusal(f"{path}, row {row}: no student is named.")
    found, ambiguous = match(people, list(identities))
    if ambiguous:
        raise Refusal(
            f"{path}, row {ambiguous[0].row}: {ambiguous[0].label} is listed twice, or could be "
            "several students. Give each student one row, with their id from grades.csv."
        )
    used = {person.row for person in found.values()}
    strays = [
        f"{path}, row {person.row}: {person.label} matches no submission."
        for person in people
        if person.row not in used
    ]
    return {student: extensions[person.row] for student, person in found.items()}, strays


def read_time(text: str, late: Late, day_first: bool | None = None) -> datetime:
    """At the deadline's offset, unless it has its own. Raises ValueError with the cause."""
    if late.due is None:
        raise ValueError("a date needs a deadline to compare with. Set `due` under [late].")
    parsed = parse_time(text[:100], late.due, day_first)
    return parsed.replace(tzinfo=parsed.tzinfo or late.due.tzinfo)


def _by_row(sheet: Sheet, late: Late) -> Iterator[tuple[int, Extension]]:
    if not sheet.columns(COLUMNS):
        raise Refusal(
            f"{sheet.path} needs a column named due, extra days or submitted. "
            f"It has: {', '.join(filter(None, sheet.header[:20]))}."
        )
    from_moodle = bool(moodle_rows(sheet))
    kinds = [_kind(fold(heading), from_moodle) for heading in sheet.header]
    dated = [index for index, kind in enumerate(kinds) if kind in ("due", "either", "submitted")]
    day_first = day_comes_first(row.cells[index] for row in sheet.rows for index in dated)
    for row in sheet.rows:
        cells, unread = _sorted_cells(sheet, row, kinds)
        if from_moodle and (granted := MOODLES_EXTENSION.search(" ".join(row.cells))):
            cells["due"] = granted[1]  # which outranks an override
        try:
            extension = _extension(cells, late, day_first, exact=from_moodle)
        except ValueError as error:
            raise sheet.refusal(row, str(error)) from error
        if cells or unread:
            yield row.number, replace(extension, unread=unread)


def _kind(heading: str, from_moodle: bool) -> str:
    irrelevant = heading in HEADINGS or heading in CLASSES or heading.startswith(REMARKS)
    if irrelevant or (from_moodle and heading in MOODLES_OWN):
        return "irrelevant"
    return COLUMNS.get(heading, "unknown")


def _sorted_cells(
    sheet: Sheet, row: Row, kinds: list[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The cells that can be read, by kind, and those that cannot, by heading."""
    cells: dict[str, str] = {}
    unread = {}
    for heading, kind, cell in zip(sheet.header, kinds, row.cells, strict=True):
        text = " ".join(cell.split())
        if kind == "irrelevant" or text.casefold() in BLANKS:
            continue
        if kind == "either":
            unitless = (parse_number(text) or 0) > MAX_UNITLESS_DAYS
            kind = "unitless" if unitless else "due" if _days(text) is None else "days"
        if kind == "unknown" or cells.setdefault(kind, text) != text:
            unread[heading.strip()[:100]] = text[:100]
    return cells, unread


def _extension(
    cells: dict[str, str], late: Late, day_first: bool | None, *, exact: bool
) -> Extension:
    """With `exact`, a program wrote the times, so midnight is midnight."""
    days = _days(cells.get("days", "0"))
    if days is None or not 0 <= days <= MAX_EXTRA_DAYS:
        raise ValueError(f'"{cells["days"]}" is not a number of days from 0 to {MAX_EXTRA_DAYS}.')
    due, submitted = (
        read_time(cells[kind], late, day_first) if kind in cells else None
        for kind in ("due", "submitted")
    )
    # Spreadsheets store a bare date as its midnight, and "until Friday" includes Friday.
    if due and due.time() == time() and due != late.due and not exact:
        due = due.replace(hour=23, minute=59)
    if days and due not in (None, late.due):
        raise ValueError("there is both a new due date and extra days. Keep one.")
    return Extension(due, days, submitted, unitless=_days(cells.get("unitless", "")) or 0)


def _days(text: str) -> float | None:
    return parse_number(re.sub(r"(?i)d(ays?)?\Z", "", text))
