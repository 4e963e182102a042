"""nbgrader's course folder: submitted/<student>/<assignment>/."""

from collections import defaultdict
from datetime import datetime

from lassocheck.checks.errors import Refusal, Unreadable
from lassocheck.grader.intake.entry import Entry
from lassocheck.grader.intake.files import MB, File, Parts
from lassocheck.grader.intake.systems import Found
from lassocheck.grader.submission import Identity

TIMESTAMP = "timestamp.txt"


def find_nbgrader(files: list[File], above: Parts) -> Found | None:
    """`above` names the folders over these files, so that a PATH may lie inside submitted/."""
    # A "submitted" deeper than the course's own is some student's folder.
    reach = len(above[-3:]) + (2 if len({file.parts[0] for file in files}) == 1 else 1)
    students = defaultdict(list)
    outside = set()
    for file in files:
        parts = (*above[-3:], *file.parts)
        if "submitted" not in parts[:reach]:
            outside.add("/".join(file.parts[: reach - len(above[-3:])]))
        elif len(inner := parts[parts.index("submitted") + 1 :]) > 1:
            students[inner[0]].append(file.at(*inner[1:]))
        elif file.name:
            outside.add(file.path)
    folders = {
        (student, file.parts[0])
        for student, own in students.items()
        for file in own
        if len(file.parts) > 1
    }
    assignments = sorted({assignment for _, assignment in folders})
    stamped = any(file.parts[1:] == (TIMESTAMP,) for own in students.values() for file in own)
    shallow = any(len(file.parts) == 1 and file.name for own in students.values() for file in own)
    if not stamped and (shallow or len(folders) == len(assignments)):
        return None  # just a folder that is called "submitted"
    if len(assignments) > 1:
        raise Refusal(
            f"This nbgrader folder holds several assignments ({', '.join(assignments[:5])}). "
            f"Name one, as in: submitted/*/{assignments[0]}"
        )
    # The course's other folders hold the instructor's copies, which are nobody's submission.
    rest = [File((name,)) for name in outside if not name.endswith("/")]
    return Found([_entry(student, assignments[0], own) for student, own in students.items()], rest)


def _entry(student: str, assignment: str, files: list[File]) -> Entry:
    files = [file.at(*file.parts[1:] or file.parts) for file in files]
    stamp = next((file for file in files if file.parts == (TIMESTAMP,)), None)
    identity = Identity(
        student=student,
        layout="nbgrader",
        ids={"username": student},
        submitted=_time(stamp) if stamp else None,
        origin=f"{student}/{assignment}",
    )
    own = [file for file in files if file is not stamp]
    return Entry(identity, own, account=student)


def _time(stamp: File) -> datetime | None:
    """nbgrader writes UTC unless configured otherwise. Another zone's name is ambiguous."""
    try:
        text = stamp.read(MB).decode("ascii").strip()
        return datetime.fromisoformat(text.replace(" UTC", "Z"))
    except (Unreadable, ValueError):
        return None
