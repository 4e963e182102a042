"""The people that a sheet lists, and which of them handed in work."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.grouping import grouped
from lassocheck.grader.intake.submission import Identity
from lassocheck.grader.sheets.matching import PARTICIPANT_WORDS, Person, match
from lassocheck.grader.sheets.spreadsheet import Row, Sheet, fold, read_sheet

_HEADINGS = {
    "student": "student|id|user id|identifier|identifiant|identificador|identificativo",
    "canvas": "canvas id|canvas user id",
    "sid": "sid|student id|student number|student no|sis user id|sis id|id number|uin|uid"
    "|matrikelnummer|matrikelnr|id-nummer|numéro d'identification|número de id|studentnummer"
    "|org defined id",
    "username": "username|user|login|login id|sis login id|netid|anmeldename|benutzername"
    "|nom d'utilisateur|nombre de usuario|gebruikersnaam",
    "email": "email|email address|mail|student email|e-mail-adresse|e-mailadres|courriel"
    "|adresse de courriel|dirección de correo|correo|endereço de email|indirizzo email",
    "name": "name|full name|student name|vollständiger name|nom complet|nombre completo"
    "|nome completo|volledige naam",
    "first": "first name|first|given name|forename|vorname|prénom|nombre|nome|voornaam",
    "last": "last name|last|surname|family name|nachname|nom|nom de famille|apellidos"
    "|sobrenome|cognome|achternaam",
}
HEADINGS = {fold(text): kind for kind, texts in _HEADINGS.items() for text in texts.split("|")}

_PARTICIPANT = re.compile(r"(\D+?)([0-9]+)")

Roster = list[Person]


def read_roster(path: Path) -> Roster:
    people = read_people(read_sheet(path, HEADINGS))
    if not people:
        raise Refusal(f"{path} lists no students.")
    return people


class Attendance(NamedTuple):
    missing: list[str]  # on the roster, with no submission
    unknown: list[str]  # the submissions of those not on it
    names: dict[str, str]  # by student


def compare(roster: Roster, identities: Iterable[Identity]) -> Attendance:
    identities = list(identities)
    # Some rosters have a row for each of a student's sections.
    people = list({(p.name, *p.ids.items()): p for p in roster}.values())
    found = match(people, identities).people
    rows = {person.row for person in found.values()}
    return Attendance(
        sorted(person.label for person in people if person.row not in rows),
        sorted(i.student for i in identities if i.student not in found),
        {student: _name(person) for student, person in found.items()},
    )


def _name(person: Person) -> str:
    """A column headed "student" may hold ids or names, and only names have spaces."""
    written = person.ids.get("student", "")
    return person.name or (written if " " in written else "")


def is_canvas_export(sheet: Sheet) -> bool:
    header = [fold(cell) for cell in sheet.header if cell.strip()]
    starts = header[:2] == ["student", "id"] or header[:3] == ["lastname", "firstname", "id"]
    return starts and "section" in header


def is_points_row(row: Row) -> bool:
    return any(cell.strip().casefold() == "points possible" for cell in row.cells)


def moodle_rows(sheet: Sheet) -> list[Row]:
    """The participants' rows if this is a grading worksheet, and otherwise none.

    In any language they start as "Participant 7" does, and two headings end in brackets.
    """
    starts = ((_PARTICIPANT.fullmatch(row.cells[0].strip()), row) for row in sheet.rows)
    by_word = grouped((fold(found[1]), row) for found, row in starts if found)
    if len(by_word) != 1 or is_canvas_export(sheet):
        return []
    word, rows = by_word.popitem()
    bracketed = sum(cell.strip().endswith((")", "）")) for cell in sheet.header)
    known = word.startswith(PARTICIPANT_WORDS) or (bracketed == 2 and len(sheet.header) > 7)
    return rows if known else []


def read_people(sheet: Sheet) -> list[Person]:
    participants = moodle_rows(sheet)
    columns: dict[str, int] = {}
    for index, heading in enumerate(sheet.header):
        if kind := HEADINGS.get(fold(heading)):
            # "Student" beside "ID": each may be what a submission is named after.
            columns.setdefault("id" if kind == "student" and kind in columns else kind, index)
    if is_canvas_export(sheet):
        columns = {kind: index for kind, index in columns.items() if kind not in ("student", "id")}
        columns["canvas"] = sheet.columns({"id"})[0]
        if student := sheet.columns({"student"}):
            columns["name"] = student[0]
    elif participants:
        columns = {kind: index for kind, index in columns.items() if index} | {"moodle": 0}
        # In any language the name comes next, unless marking is anonymous.
        if not columns.keys() & {"name", "first", "last"} and _varies(participants, 1):
            columns["name"] = 1
    if not columns:
        raise Refusal(
            f"{sheet.path} has no column that says who each row is about. Give it a header row "
            "with one of: student, id, username, email, name."
        )
    rows = participants or [row for row in sheet.rows if not is_points_row(row)]
    return [person for row in rows if (person := _person(row, columns))]


def _varies(rows: list[Row], index: int) -> bool:
    """As names do, and a status does not."""
    return 2 * len({cell for row in rows for cell in row.cells[index : index + 1]}) > len(rows)


def _person(row: Row, columns: dict[str, int]) -> Person | None:
    cells = {kind: " ".join(row.cells[index].split()) for kind, index in columns.items()}
    first, last, name = (cells.pop(kind, "") for kind in ("first", "last", "name"))
    # Beside a column of first names, "Name" is the family name.
    name = f"{first} {last or name}".strip() if first else name or last
    ids = {kind: value for kind, value in cells.items() if value}
    if "moodle" in ids:
        ids["moodle"] = re.sub(r"\D", "", ids["moodle"])
    if "canvas" in columns and ("canvas" not in ids or name == "Student, Test"):
        return None  # a row of posting policies, or the instructor's student view
    return Person(row.number, name, ids) if name or ids else None
