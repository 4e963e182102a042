"""nbgrader's course folder: submitted/<student>/<assignment>/."""

from collections import defaultdict
from datetime import UTC, datetime

from lassocheck.checks.base.errors import Refusal, Unreadable
from lassocheck.grader.intake.entry import Entry
from lassocheck.grader.intake.files import File, Parts
from lassocheck.grader.intake.submission import Identity
from lassocheck.grader.intake.systems import Recognised

TIMESTAMP = "timestamp.txt"
SECRET = "submission_secret.txt"
MAX_RECEIPT_BYTES = 1000


def find_nbgrader(files: list[File], above: Parts) -> Recognised:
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
        return Recognised([], files)  # just a folder that is called "submitted"
    if len(assignments) > 1:
        raise Refusal(
            f"This nbgrader folder holds several assignments ({', '.join(assignments[:5])}). "
            f"Name one, as in: submitted/*/{assignments[0]}"
        )
    # The course's other folders hold the instructor's copies, which are nobody's submission.
    rest = [File((name,)) for name in outside if not name.endswith("/")]
    return Recognised(
        [_entry(student, assignments[0], own) for student, own in students.items()], rest
    )


def _entry(student: str, assignment: str, files: list[File]) -> Entry:
    files = [file.at(*file.parts[1:] or file.parts) for file in files]
    added = [file for file in files if file.path in (TIMESTAMP, SECRET)]
    receipts = {file.name: text for file in added if (text := _text(file))}
    # A backslash would make a folder of the feedback's name, once unpacked on Windows.
    loose = [file.name for file in files if len(file.parts) == 1 and "\\" not in file.name]
    notebooks = sorted(name.removesuffix(".ipynb") for name in loose if name.endswith(".ipynb"))
    identity = Identity(
        student=student,
        layout="nbgrader",
        ids={"username": student},
        submitted=_time(receipts.get(TIMESTAMP, "")),
        origin=f"{student}/{assignment}",
        notebooks=tuple(notebooks),
        receipts=receipts,
    )
    return Entry(identity, [file for file in files if file not in added], account=student)


def _text(receipt: File) -> str:
    try:
        return receipt.read(MAX_RECEIPT_BYTES).decode("ascii")
    except (Unreadable, UnicodeError):
        return ""


def _time(text: str) -> datetime | None:
    """To nbgrader, a time with no zone is UTC. Another zone's name is ambiguous."""
    try:
        time = datetime.fromisoformat(text.strip().removesuffix(" UTC").removesuffix(" GMT"))
    except ValueError:
        return None
    return time.replace(tzinfo=time.tzinfo or UTC)
