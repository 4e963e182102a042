"""The output folder. Every file in it is replaced whole.

One run at a time may hold it. People's decisions have a lock of their own, which is held only for
a moment, so that they can be entered during a run.
"""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Literal, Self, TypeVar

import msgspec
from filelock import FileLock, Timeout
from msgspec.structs import replace

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.files import remove_drafts, write_atomically
from lassocheck.checks.base.schema import Assignment
from lassocheck.grader.results.decisions import Decisions, HistoryStep, Overrides, StoredHistory
from lassocheck.grader.results.late import Extension
from lassocheck.grader.results.result import Result

T = TypeVar("T")

MARKER, HISTORY, OVERRIDES = "lassocheck.json", "marks.json", "overrides.json"
# The workers of a run that was just killed take a moment to let go of the lock.
LOCK_SECONDS = 3
DECIDING_SECONDS = 30
RESTORE = "Restore it from a copy, or grade into a new folder."


class InUse(Refusal):
    """Another command holds the folder."""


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
    applied: int = 0  # how many steps of the history the grades and the feedback reflect

    def noting(self, notices: dict[str, list[str]]) -> Self:
        merged = {heading: items for heading, items in (self.notices | notices).items() if items}
        return replace(self, notices=merged)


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
        self._history_version: object = ()
        self.reload_settings()
        self.reload_decisions()

    @classmethod
    def existing(cls, folder: Path) -> Self:
        """For reading, and for `deciding`. Anything else needs `open`."""
        _require_grades(folder)
        return cls(folder)

    @classmethod
    @contextmanager
    def open(cls, folder: Path, *, create: bool = False) -> Iterator[Self]:
        if not create:
            _require_grades(folder)
        elif not (folder / MARKER).is_file():
            folder.mkdir(parents=True, exist_ok=True)
            if any(path.name != MARKER and path.name[0] != "." for path in folder.iterdir()):
                raise Refusal(
                    f"{folder} holds files that lassocheck did not make. "
                    "Name a new or empty folder, so that nothing is overwritten."
                )
        with holding(folder, LOCK_SECONDS):
            with suppress(PermissionError):  # someone else's, who has let us in
                folder.chmod(0o700)  # it holds the seed, the hidden cases and the grades
            store = cls(folder)
            with store.deciding():
                remove_drafts(folder)
            if create:
                store.save_settings(store.settings)
            yield store

    def begin(self, settings: Settings) -> None:
        """Call this before any change that bears on a grade. Until `finish`, none is exported."""
        self.save_settings(replace(settings, unfinished=True))

    def finish(self, settings: Settings) -> None:
        self.save_settings(replace(settings, unfinished=False))

    def unreached(self) -> list[str]:
        """The students whom a run set out to mark, and who have no result yet."""
        return sorted(set(self.settings.unconfirmed).difference(self.result_versions()))

    def is_in_use(self) -> bool:
        """By a command that is changing the results."""
        with suppress(InUse):
            if self.settings.unfinished:
                with holding(self.folder, 0):
                    pass
            return False
        return True

    def reload_settings(self) -> None:
        self.settings = self._read(self.folder / MARKER, Settings) or Settings(format=1)

    def reload_decisions(self) -> None:
        if (version := file_version(self.folder / HISTORY)) != self._history_version:
            # The history is written first and read last, so it is never the older of the two.
            overrides = self._read(self.folder / OVERRIDES, Overrides) or Overrides()
            history = self._read(self.folder / HISTORY, StoredHistory) or StoredHistory(format=1)
            if len(history.steps) < self.settings.applied:
                raise Refusal(f"{self.folder / HISTORY} has lost marks. Restore it from a copy.")
            self.decisions = Decisions(overrides, history.steps)
            self._history_version = version

    @contextmanager
    def deciding(self) -> Iterator[None]:
        """Within this, `decisions` are the latest, and nobody else adds a step."""
        with _lock(self.folder, ".marks.lock", DECIDING_SECONDS):
            self.reload_decisions()
            yield

    def add_step(self, step: HistoryStep) -> None:
        steps, before = (*self.decisions.steps, step), self.decisions.overrides()
        self.write(self.folder / HISTORY, _json(StoredHistory(format=1, steps=steps)))
        self.decisions = Decisions(before, steps)
        self._history_version = file_version(self.folder / HISTORY)
        if (overrides := self.decisions.overrides()) != before:
            self.write(self.folder / OVERRIDES, _json(overrides))

    def arrivals(self) -> dict[str, Arrival]:
        return (self._read(self.folder / "arrivals.json", Arrivals) or Arrivals()).students

    def save_arrivals(self, students: dict[str, Arrival]) -> None:
        self.write(self.folder / "arrivals.json", _json(Arrivals(students=students)))

    def students(self) -> list[str]:
        return sorted(self.result_versions())

    def result_versions(self) -> dict[str, object]:
        """By student. Each differs once the result has been replaced."""
        with suppress(FileNotFoundError), os.scandir(self.folder / "students") as scan:
            found = ((each.name, file_version(f"{each.path}/result.json")) for each in scan)
            return {student: version for student, version in found if version}
        return {}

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

    def save_settings(self, settings: Settings) -> None:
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


def holding(folder: Path, seconds: float) -> AbstractContextManager[object]:
    """The right to change results. Raises InUse if it is not free within that time."""
    return _lock(folder, ".lassocheck.lock", seconds)


def _lock(folder: Path, name: str, seconds: float) -> AbstractContextManager[object]:
    try:
        return FileLock(folder / name).acquire(timeout=seconds, poll_interval=0.01)
    except Timeout:
        raise InUse(f"Another lassocheck is using {folder}. Wait for it to end.") from None


def _require_grades(folder: Path) -> None:
    if not (folder / MARKER).is_file():
        raise Refusal(f"{folder} holds no grades. Name the --out folder of `grade`.")


def file_version(path: Path | str) -> tuple[int, ...] | None:
    """Differs once the file has been replaced."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each of a class is slow)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def _json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1)
