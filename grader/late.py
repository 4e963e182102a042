"""Late penalties, and the sheet of extensions that softens them."""

import math
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, time, timedelta, timezone
from pathlib import Path

from msgspec import Struct

from lassocheck.checks.assignment import Late
from lassocheck.checks.errors import Refusal
from lassocheck.checks.text import printable
from lassocheck.grader.dates import day_comes_first, parse_time
from lassocheck.grader.matching import match
from lassocheck.grader.result import Adjustment
from lassocheck.grader.roster import HEADINGS, read_people
from lassocheck.grader.spreadsheet import Sheet, fold, parse_number, read_sheet
from lassocheck.grader.submission import Identity

_HEADINGS = {
    "due": "due|due date|due at|new due|new due date|deadline|new deadline|until|extended to"
    "|extension due date",
    "days": "days|extra days|extension days|days extension|late days",
    "either": "extension",
    "submitted": "submitted|submitted at|submitted on|submitted time|submission time"
    "|submission date|date submitted|handed in|last modified (submission)",
}
COLUMNS = {fold(text): kind for kind, texts in _HEADINGS.items() for text in texts.split("|")}
BLANKS = ("", "-", "–", "—", "n/a", "na", "none")
MAX_EXTRA_DAYS = 366
TIMED_LAYOUTS = ("blackboard", "gradescope", "nbgrader")
FARTHEST_ZONES = (timezone(timedelta(hours=-12)), timezone(timedelta(hours=14)))


class Extension(Struct, frozen=True, omit_defaults=True):
    due: datetime | None = None
    extra_days: float = 0.0
    submitted: datetime | None = None  # replaces the download's time


def penalty(
    identity: Identity, score: float, late: Late, extension: Extension | None
) -> Adjustment | str | None:
    """The penalty, or a reason for a person to look, or None if the score stands."""
    if not (late.percent_per_day and late.max_percent):
        return None
    extension = extension or Extension()
    due, submitted = extension.due or late.due, extension.submitted or identity.submitted
    if due is None:
        return "There is a late penalty but no deadline. Set `due` under [late]."
    if submitted is None:
        if not identity.marked_late and identity.layout not in TIMED_LAYOUTS:
            return None
        cause = "Marked late, but the" if identity.marked_late else "The"
        return f"{cause} download has no time for it. Give `submitted` in the extensions sheet."
    due += timedelta(days=extension.extra_days, minutes=late.grace_minutes)
    if submitted.tzinfo and not due.tzinfo:
        possible = {_days_late(submitted, due.replace(tzinfo=zone)) for zone in FARTHEST_ZONES}
    else:
        possible = {_days_late(submitted.replace(tzinfo=submitted.tzinfo or due.tzinfo), due)}
    percents = {min(days * late.percent_per_day, late.max_percent) for days in possible}
    if len(percents) > 1:
        return (
            f"Handed in at {submitted:%Y-%m-%d %H:%M %z}, but the deadline has no time zone. "
            "Add its offset, as in 2031-03-14T23:59:00-05:00."
        )
    days, percent = min(possible), percents.pop()
    if not days:
        return None
    reason = f"{days} day{'s' * (days > 1)} late: {percent:g}% off"
    return Adjustment("late", reason, round(score * (1 - percent / 100), 2))


def _days_late(submitted: datetime, due: datetime) -> int:
    """Days begun. Seconds do not count, so 23:59:30 meets a deadline of 23:59."""
    minutes = (submitted - due) // timedelta(minutes=1)
    return max(0, math.ceil(minutes / (24 * 60)))


def unchecked(
    identities: Iterable[Identity], late: Late, extensions: Mapping[str, Extension]
) -> list[str]:
    """The students taken to be on time only because nothing says when they handed in."""
    return [
        identity.student
        for identity in identities
        if late.percent_per_day
        and identity.layout in ("plain", "moodle")
        and not extensions.get(identity.student, Extension()).submitted
    ]


def _to_stderr(message: str) -> None:
    print(printable(message), file=sys.stderr)


def read_extensions(
    path: Path, identities: Iterable[Identity], late: Late, warn: Callable[[str], None] = _to_stderr
) -> dict[str, Extension]:
    """A row that fits no submission is only warned of: that student may not have handed in yet."""
    sheet = read_sheet(path, HEADINGS.keys() | COLUMNS.keys())
    extensions = _extensions_by_row(sheet, late)
    people = [person for person in read_people(sheet) if person.row in extensions]
    if nameless := extensions.keys() - {person.row for person in people}:
        raise Refusal(f"{path}, row {min(nameless)}: no student is named.")
    found, ambiguous = match(people, list(identities))
    if ambiguous:
        raise Refusal(
            f"{path}, row {ambiguous[0].row}: {ambiguous[0].label} is listed twice, or could be "
            "several students. Give each student one row, with their id from grades.csv."
        )
    used = {person.row for person in found.values()}
    for person in people:
        if person.row not in used:
            warn(f"{path}, row {person.row}: {person.label} matches no submission.")
    return {student: extensions[person.row] for student, person in found.items()}


def _extensions_by_row(sheet: Sheet, late: Late) -> dict[int, Extension]:
    columns = {COLUMNS[fold(sheet.header[index])]: index for index in sheet.columns(COLUMNS)}
    if not columns:
        raise Refusal(f"{sheet.path} needs a column named due, extra days or submitted.")
    dated = [index for kind, index in columns.items() if kind != "days"]
    day_first = day_comes_first(row.cells[index] for row in sheet.rows for index in dated)
    extensions = {}
    for row in sheet.rows:
        cells = {kind: " ".join(row.cells[index].split()) for kind, index in columns.items()}
        filled = {kind: text for kind, text in cells.items() if text.casefold() not in BLANKS}
        try:
            if filled:
                extensions[row.number] = _extension(filled, late, day_first)
        except ValueError as error:
            raise sheet.refusal(row, str(error)) from error
    return extensions


def _extension(cells: dict[str, str], late: Late, day_first: bool | None) -> Extension:
    if either := cells.get("either"):
        cells = {"due" if _days(either) is None else "days": either} | cells
    days = _days(cells.get("days", "0"))
    if days is None or not 0 <= days <= MAX_EXTRA_DAYS:
        raise ValueError(f'"{cells["days"]}" is not a number of days from 0 to {MAX_EXTRA_DAYS}.')
    if days and "due" in cells:
        raise ValueError("there is both a new due date and extra days. Keep one.")
    due, submitted = (
        _time(cells[kind], late, day_first) if kind in cells else None
        for kind in ("due", "submitted")
    )
    # Spreadsheets store a bare date as its midnight, and "until Friday" includes Friday.
    if due and due.time() == time():
        due = due.replace(hour=23, minute=59)
    return Extension(due, days, submitted)


def _days(text: str) -> float | None:
    return parse_number(re.sub(r"(?i)d(ays?)?\Z", "", text))


def _time(text: str, late: Late, day_first: bool | None) -> datetime:
    if late.due is None:
        raise ValueError("a date needs a deadline to compare with. Set `due` under [late].")
    parsed = parse_time(text[:100], late.due, day_first)
    return parsed.replace(tzinfo=parsed.tzinfo or late.due.tzinfo)
