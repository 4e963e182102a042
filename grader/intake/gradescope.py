"""Gradescope's export: a folder for each submission, and one file that says whose it is."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime

import msgspec

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.grouping import grouped
from lassocheck.grader.intake.entry import Entry
from lassocheck.grader.intake.files import DAMAGE, MB, File, Parts
from lassocheck.grader.intake.names import may_hold_code
from lassocheck.grader.intake.submission import Identity
from lassocheck.grader.intake.systems import Recognised

METADATA = "submission_metadata.yml"
MAX_METADATA_BYTES = 1024 * MB
MAX_USED_BYTES = 16 * MB


class _Submitter(msgspec.Struct, rename=lambda name: f":{name}"):
    name: str = ""
    sid: str = ""
    email: str = ""


class _Record(msgspec.Struct, rename=lambda name: f":{name}"):
    submitters: list[_Submitter] = []
    created_at: str | dict[str, object] = ""


def find_gradescope(files: list[File]) -> Recognised:
    found = Recognised([], files)
    for file in files:
        if file.name == METADATA and _is_export(file.parts[:-1], files):
            entries, rest = _one_export(file, found.rest)
            found = Recognised(found.entries + entries, rest)
    return found


def _is_export(top: Parts, files: list[File]) -> bool:
    """A file of that name in one student's folder says nothing about the class."""
    if len(top) > 2 or any(part.startswith("submission_") for part in top):
        return False
    named = bool(top) and re.fullmatch(r"assignment_[0-9]+_export", top[-1]) is not None
    return named or all(f.parts[: len(top)] == top for f in files if may_hold_code(f.name))


def _one_export(metadata: File, files: list[File]) -> Recognised:
    top = metadata.parts[:-1]
    inside = (file for file in files if file.parts[: len(top)] == top and file.parts != top)
    owned = grouped((file.parts[len(top)], file) for file in inside)
    records = {key: record for key, record in _read(metadata).items() if record.submitters}
    entries = [
        _entry(key, record, submitter, [_within(file, len(top)) for file in owned[key]])
        for key, record in records.items()
        for submitter in record.submitters
    ]
    claimed = {id(file) for key in records for file in owned[key]} | {id(metadata)}
    return Recognised(entries, [file for file in files if id(file) not in claimed])


def _within(file: File, depth: int) -> File:
    return file.at(*file.parts[depth + 1 :] or file.parts[depth:])


def _entry(key: str, record: _Record, submitter: _Submitter, files: list[File]) -> Entry:
    ids = {"sid": submitter.sid, "email": submitter.email}
    identity = Identity(
        student=submitter.sid or submitter.email or submitter.name or key,
        name=submitter.name,
        layout="gradescope",
        ids={kind: value for kind, value in ids.items() if value},
        submitted=_time(record.created_at),
        origin=key,
    )
    size = len(record.submitters)
    notes = (f"Handed in by a group of {size}.",) if size > 1 else ()
    return Entry(identity, files, notes, account=submitter.email)


def _time(value: str | dict[str, object]) -> datetime | None:
    # Rails writes either a plain time or an object that holds one.
    text = value if isinstance(value, str) else str(value.get("utc"))
    try:
        return datetime.fromisoformat(text.replace(" Z", "Z").replace(" -", "-").replace(" +", "+"))
    except ValueError:
        return None


def _read(metadata: File) -> dict[str, _Record]:
    import yaml

    try:
        if metadata.problem or metadata.size > MAX_METADATA_BYTES:
            raise ValueError(metadata.problem or "it is too large")
        with metadata.open() as stream:
            text = b"".join(_used_lines(iter(lambda: stream.readline(MB), b"")))
        # The base loader builds only text, so an id keeps its leading zeros.
        return msgspec.convert(yaml.load(text, yaml.BaseLoader), dict[str, _Record])
    except (*DAMAGE, yaml.YAMLError, msgspec.ValidationError) as error:
        raise Refusal(f"{metadata.path} cannot be read ({error}). Export it again.") from error


def _used_lines(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Leave out the autograder's results and the history, which are nearly all of the file."""
    used, size = True, 0
    for line in lines:
        if line.startswith(b"  :"):
            used = line.startswith((b"  :submitters:", b"  :created_at:"))
        elif line.rstrip() in (b"...", b"---"):
            continue  # YAML's end of a document, which an export can hold in its middle
        elif line[:1].strip() and line.rstrip().endswith(b":"):
            used = True
        if used:
            size += len(line)
            if size > MAX_USED_BYTES:
                raise ValueError("it is too large")
            yield line
