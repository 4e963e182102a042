"""The output folder. One run at a time may hold it, and every file in it is replaced whole."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Literal, Self, TypeVar

import msgspec
from filelock import FileLock, Timeout
from msgspec.structs import replace

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.files import remove_drafts, write_atomically
from lassocheck.checks.base.schema import Assignment
from lassocheck.grader.results.late import Extension
from lassocheck.grader.results.result import Result

T = TypeVar("T")

MARKER = "lassocheck.json"
# The workers of a run that was just killed take a moment to let go of the lock.
LOCK_SECONDS = 3
RESTORE = "Restore it from a copy, or grade into a new folder."


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """lassocheck.json: what the folder was last graded with."""

    format: Literal[1]  # required, so that no other file of this name passes for ours
    assignment: Assignment | None = None
    bank: str = ""  # its digest
    record: str = ""  # the copies of both; this and the sheets are paths within the folder
    roster: str = ""
    names: dict[str, str] = {}  # the roster's, by student
    extensions_sheet: str = ""
    extensions: dict[str, Extension] = {}
    unfinished: bool = False  # a command has begun, and the results may not yet reflect it
    unconfirmed: tuple[str, ...] = ()  # students whose files may have changed since their result
    notices: dict[str, list[str]] = {}  # lists for the person who grades, by heading

    def noting(self, notices: dict[str, list[str]]) -> Self:
        merged = {heading: items for heading, items in (self.notices | notices).items() if items}
        return replace(self, notices=merged)


class Override(msgspec.Struct, frozen=True):
    score: float
    max_score: float
    reason: str
    submission: str  # the digest of the files that the person looked at
    made: datetime
    computed: float | None = None  # the score that it took the place of, if that was recorded
    accepted: bool = False  # the person agreed with that score, and gave none of their own


class HandedIn(msgspec.Struct, frozen=True):
    time: datetime
    submission: str  # the digest of the files that it is the time of


class Overrides(msgspec.Struct, frozen=True):
    """overrides.json. It is apart from the results, so that no regrade can lose it."""

    format: Literal[1] = 1
    students: dict[str, Override] = {}
    times: dict[str, HandedIn] = {}


class Arrival(msgspec.Struct, frozen=True):
    """What tells a newer download from an older one, where the course system does not."""

    modified: float = 0  # the newest of the files' own times
    submissions: tuple[str, ...] = ()  # digests of all the files that came, the present ones last


class Arrivals(msgspec.Struct, frozen=True):
    """arrivals.json. It is apart from the results, which depend on no path or file's time."""

    format: Literal[1] = 1
    students: dict[str, Arrival] = {}


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings = self._read(folder / MARKER, Settings) or Settings(format=1)
        self.overrides = self._read(folder / "overrides.json", Overrides) or Overrides()

    @classmethod
    @contextmanager
    def open(cls, folder: Path, *, create: bool = False) -> Iterator[Self]:
        if not (folder / MARKER).is_file():
            if not create:
                raise Refusal(f"{folder} holds no grades. Name the --out folder of `grade`.")
            folder.mkdir(parents=True, exist_ok=True)
            if any(path.name != MARKER and path.name[0] != "." for path in folder.iterdir()):
                raise Refusal(
                    f"{folder} holds files that lassocheck did not make. "
                    "Name a new or empty folder, so that nothing is overwritten."
                )
        try:
            lock = FileLock(folder / ".lassocheck.lock").acquire(timeout=LOCK_SECONDS)
        except Timeout:
            raise Refusal(f"Another lassocheck is using {folder}. Wait for it to end.") from None
        with lock:
            with suppress(PermissionError):  # someone else's, who has let us in
                folder.chmod(0o700)  # it holds the seed, the hidden cases and the grades
            store = cls(folder)
            remove_drafts(folder)
            if create:
                store._save_settings(store.settings)
            yield store

    def begin(self, settings: Settings) -> None:
        """Call this before any change that bears on a grade. Until `finish`, none is exported."""
        self._save_settings(replace(settings, unfinished=True))

    def finish(self, settings: Settings) -> None:
        self._save_settings(replace(settings, unfinished=False))

    def save_overrides(self, overrides: Overrides) -> None:
        self.overrides = overrides
        self.write(self.folder / "overrides.json", _json(self.overrides))

    def arrivals(self) -> dict[str, Arrival]:
        return (self._read(self.folder / "arrivals.json", Arrivals) or Arrivals()).students

    def save_arrivals(self, students: dict[str, Arrival]) -> None:
        self.write(self.folder / "arrivals.json", _json(Arrivals(students=students)))

    def students(self) -> list[str]:
        return sorted(path.parent.name for path in self.folder.glob("students/*/result.json"))

    def result(self, student: str) -> Result | None:
        """A copy of a student's folder under another name is nobody's result."""
        path = self.feedback_path(student).with_name("result.json")
        result = self._read(path, Result, "Grade that student again.")
        return result if result and result.student.casefold() == student.casefold() else None

    def reusable(self, student: str) -> Result | None:
        """Like `result`, but a damaged file is simply graded again."""
        with suppress(Refusal):
            return self.result(student)
        return None

    def results(self) -> Iterator[Result]:
        return filter(None, map(self.result, self.students()))

    def feedback_path(self, student: str) -> Path:
        return self.folder / "students" / student / "feedback.html"

    def save(self, result: Result, feedback: str) -> None:
        """The result goes last, so wherever there is one there is feedback."""
        path = self.feedback_path(result.student)
        self.write(path, feedback.encode(errors="backslashreplace"))
        self.write(path.with_name("result.json"), _json(result))

    def write(self, path: Path, data: bytes) -> None:
        try:
            if not (path.is_file() and path.read_bytes() == data):
                for folder in reversed(path.relative_to(self.folder).parents):
                    (self.folder / folder).mkdir(0o700, exist_ok=True)
                write_atomically(path, data, private=True)
        except OSError as error:
            raise Refusal(
                f"{path} cannot be written: {error.strerror}. Finished results are safe. "
                "Put that right, then run the same command again."
            ) from error

    def _save_settings(self, settings: Settings) -> None:
        self.settings = settings
        self.write(self.folder / MARKER, _json(settings))

    def _read(self, path: Path, kind: type[T], advice: str = RESTORE) -> T | None:
        try:
            return msgspec.json.decode(path.read_bytes(), type=kind)
        except FileNotFoundError:
            return None
        except (msgspec.MsgspecError, UnicodeError) as error:
            raise Refusal(
                f"{path} is damaged or from a later lassocheck ({error}). {advice}"
            ) from error


def _json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1)
