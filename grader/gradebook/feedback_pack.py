"""Zip each student's feedback under the names that their course system takes back."""

import hashlib
import io
import zipfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from lassocheck.grader.gradebook.filling import Grade
from lassocheck.grader.intake import Identity, names
from lassocheck.grader.intake.nbgrader import SECRET, TIMESTAMP
from lassocheck.grader.sheets.matching import BINDING_IN_WORKSHEET, Person, match

FEEDBACK = "feedback.html"


class Packed(NamedTuple):
    data: bytes  # the same pages give the same bytes
    pages: int
    held: list[str]
    by_hand: list[str]  # packed, but the course system will not deliver it


def pack(
    grades: Sequence[Grade], page_of: Callable[[str], Path], people: Sequence[Person]
) -> Packed:
    """`people` are the rows of the sheets at hand, which may vouch for Moodle's numbers."""
    obstacles = _obstacles(grades, people)
    ready = [grade.identity for grade in grades if grade.identity.student not in obstacles]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for identity in ready:
            for name, data in _files(identity, page_of(identity.student).read_bytes()).items():
                member = zipfile.ZipInfo(name)
                member.external_attr = 0o644 << 16
                archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    held = [f"{student}: {obstacle}" for student, obstacle in obstacles.items()]
    by_hand = [f"{each.student}: {why}" for each in ready if (why := _undeliverable(each))]
    return Packed(buffer.getvalue(), len(ready), held, by_hand)


def _obstacles(grades: Sequence[Grade], people: Sequence[Person]) -> dict[str, str]:
    uses = Counter(return_name(grade.identity) for grade in grades if grade.settled)
    # Moodle delivers by the number alone, and a group's may be some other student's.
    worksheet = [person for person in people if "moodle" in person.ids]
    rows = match(worksheet, [grade.identity for grade in grades], BINDING_IN_WORKSHEET).people
    obstacles = {}
    for grade in grades:
        student = grade.identity.student
        if not grade.settled:
            obstacles[student] = grade.status
        elif uses[return_name(grade.identity)] > 1:
            obstacles[student] = "graded twice"
        elif "moodle" in grade.identity.ids and student not in rows:
            obstacles[student] = (
                "no row of the worksheet has this name and number, so it may be a group"
                if worksheet
                else "it may be a group; give Moodle's grading worksheet as --gradebook"
            )
    return obstacles


def _files(identity: Identity, page: bytes) -> dict[str, bytes]:
    name = return_name(identity)
    if not identity.notebooks:
        return {name: page}
    folder = name.rpartition("/")[0]
    # nbgrader stops releasing at the first folder that lacks a secret, so one is made up.
    receipts = {TIMESTAMP: "", SECRET: hashlib.sha256(page).hexdigest()} | identity.receipts
    files = {f"{folder}/{notebook}.html": page for notebook in identity.notebooks}
    return files | {f"{folder}/{file}": text.encode() for file, text in receipts.items()}


def _undeliverable(identity: Identity) -> str:
    if identity.layout != "nbgrader":
        return ""
    if not identity.notebooks:
        return "nbgrader needs a notebook's name; if there is a notebook, grade again"
    return "" if SECRET in identity.receipts else f"nbgrader needs the submission's {SECRET}"


def return_name(identity: Identity) -> str:
    if identity.layout == "canvas" and (canvas := names.parse_canvas(identity.origin)):
        # Canvas takes the first two numbers between underscores as the user and the attachment.
        name = "".join(filter(str.isalpha, canvas.name)) or "student"
        owner = f"anon_{canvas.user}" if canvas.anonymous else f"{name}_{canvas.user}"
        return f"{owner}_{canvas.attachment}_{FEEDBACK}"
    if participant := identity.ids.get("moodle"):
        # Moodle splits at underscores. Every version accepts the last one; before 4.1 it is needed.
        name = names.safe_id(identity.name).replace("_", " ")
        return f"{name}_{participant}_assignsubmission_file_/{FEEDBACK}"
    if identity.layout == "brightspace" and (attempt := names.parse_brightspace(identity.origin)):
        return attempt.prefix + (" - " if attempt.file else "/") + FEEDBACK
    if identity.layout == "nbgrader":
        if not identity.notebooks:
            return f"by-hand/{identity.student}/{FEEDBACK}"
        folders = "/".join(map(names.safe_id, identity.origin.split("/")))
        return f"feedback/{folders}/{identity.notebooks[0]}.html"
    return f"{identity.student}/{FEEDBACK}"
