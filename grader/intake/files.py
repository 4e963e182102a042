"""List folders and zips as the same kind of file, without reading or extracting anything."""

import io
import os
import stat
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from lassocheck.checks.base.errors import Unreadable

MB = 10**6
MAX_FOLDER_DEPTH = 40
MAX_RATIO = 500
RATIO_FREE_BYTES = 16 * MB  # a notebook full of repeated output packs very well
INDEX_BYTES_PER_ENTRY = 200
INDEX_ENTRY_SIGNATURE = b"PK\x01\x02"

CLUTTER = {"__MACOSX", "__pycache__", "site-packages", "node_modules", "Thumbs.db", "desktop.ini"}
ENVIRONMENT_MARKERS = {"pyvenv.cfg", "conda-meta"}
ENVIRONMENT_PARTS = {"bin", "etc", "include", "lib", "lib64", "library", "scripts", "share"}
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)

Parts = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class File:
    parts: Parts
    size: int = 0
    open: Callable[[], IO[bytes]] = io.BytesIO
    problem: str = ""  # why it must not be opened
    modified: float = 0  # a timestamp, which copying may have changed; 0 if unknown

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    def at(self, *parts: str) -> "File":
        return File(parts, self.size, self.open, self.problem, self.modified)

    def read(self, limit: int) -> bytes:
        if self.problem:
            raise Unreadable(f"{self.path} {self.problem}.")
        if self.size > limit:
            raise Unreadable(f"{self.path} is over the limit of {limit / MB:.0f} MB.")
        try:
            with self.open() as stream:
                return stream.read(self.size + 1)
        except DAMAGE as error:
            raise Unreadable(f"{self.path} cannot be read: {error}.") from error


def folder_mark(parts: Parts) -> File:
    """Stands for a folder, so that a student whose folder is empty is still found."""
    return File((*parts, ""))


def as_text(name: str) -> str:
    """One spelling on every system: macOS decomposes accents, and Linux allows any bytes."""
    return unicodedata.normalize("NFC", name.encode("utf-8", "replace").decode("utf-8"))


def disk_file(path: Path, parts: Parts) -> File:
    status = path.lstat()
    if not stat.S_ISREG(status.st_mode):
        return File(parts, problem="is a link or a special file, which is never followed")
    return File(parts, status.st_size, lambda: path.open("rb"), modified=status.st_mtime)


def list_folder(folder: Path, skip: set[Path], parts: Parts = ()) -> Iterator[File]:
    if len(parts) > MAX_FOLDER_DEPTH:
        yield File(parts, problem=f"is more than {MAX_FOLDER_DEPTH} folders deep")
        return
    try:
        with os.scandir(folder) as scan:
            children = sorted(scan, key=lambda child: child.name)
    except OSError as error:
        yield File((*parts, ""), problem=f"cannot be opened: {error.strerror}")
        return
    for child in children:
        path, place = folder / child.name, (*parts, as_text(child.name))
        if _is_clutter(child.name) or path in skip:
            continue
        if child.is_dir(follow_symlinks=False):
            yield folder_mark(place)
            yield from list_folder(path, skip, place)
        else:
            yield disk_file(path, place)


class _IndexGuard:
    """Looks at a zip's index before zipfile, which loads it in one read, builds every entry."""

    def __init__(self, stream: IO[bytes], name: str, max_entries: int) -> None:
        self.stream = stream
        self.max_entries = max_entries
        self.refusal = Unreadable(f"{name} holds more than the limit of {max_entries:,} files.")
        self.indexing = True

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def read(self, size: int = -1) -> bytes:
        if self.indexing and size > self.max_entries * INDEX_BYTES_PER_ENTRY:
            raise self.refusal
        data = self.stream.read(size)
        if self.indexing and data.count(INDEX_ENTRY_SIGNATURE) > self.max_entries:
            raise self.refusal
        return data


def list_zip(stream: IO[bytes], name: str, max_entries: int) -> list[File]:
    """The files can be read for as long as the stream is open."""
    guard = _IndexGuard(stream, name, max_entries)
    try:
        archive = zipfile.ZipFile(guard)
    except DAMAGE as error:
        raise Unreadable(f"{name} is damaged, or is not a zip: {error}.") from error
    guard.indexing = False
    members = archive.infolist()
    if sum(member.compress_size for member in members) > stream.seek(0, os.SEEK_END):
        raise Unreadable(f"{name} is damaged: its files overlap.")
    return [
        folder_mark(parts)
        if member.filename.endswith(("/", "\\"))
        else File(
            parts, member.file_size, partial(archive.open, member), _problem(member), _time(member)
        )
        for member in members
        if (parts := _member_parts(member))
    ]


def _member_parts(member: zipfile.ZipInfo) -> Parts:
    name = member.filename
    if not member.flag_bits & 0x800:
        # macOS and Canvas write UTF-8 without setting the flag that says so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
    parts = as_text(name).replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".", ".."))[-MAX_FOLDER_DEPTH:]


def _time(member: zipfile.ZipInfo) -> float:
    return time.mktime((*member.date_time, 0, 0, -1))


def _problem(member: zipfile.ZipInfo) -> str:
    if stat.S_ISLNK(member.external_attr >> 16):
        return "is a link, which is never followed"
    if member.flag_bits & 0x1:
        return "is protected by a password"
    # zipfile cannot bound the memory that the other methods take.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is packed by an unusual method; zip it again with the usual one (deflate)"
    if member.file_size > max(RATIO_FREE_BYTES, MAX_RATIO * member.compress_size):
        return f"unpacks to more than {MAX_RATIO} times its size"
    return ""


def _is_clutter(name: str) -> bool:
    return name in CLUTTER or name.startswith((".", "~$"))


def without_clutter(files: Iterable[File]) -> list[File]:
    """Drop what tools leave behind: hidden files, checkpoints and virtual environments."""
    kept = [file for file in files if not any(map(_is_clutter, file.parts))]
    environments = {
        file.parts[:depth]
        for file in kept
        for depth, part in enumerate(file.parts)
        if part in ENVIRONMENT_MARKERS
    }
    if not environments:
        return kept

    # Some people make the environment in their working folder, so only its own parts go.
    def in_environment(parts: Parts) -> bool:
        return any(
            (not part or part in ENVIRONMENT_MARKERS or part.lower() in ENVIRONMENT_PARTS)
            and parts[:depth] in environments
            for depth, part in enumerate(parts)
        )

    return [file for file in kept if not in_environment(file.parts)]
