"""Keep each person's latest attempt, and give everyone an id of their own."""

import hashlib
from collections.abc import Callable
from pathlib import PurePath

from msgspec.structs import replace

from lassocheck.checks.base.grouping import grouped
from lassocheck.grader.intake import names
from lassocheck.grader.intake.entry import Entry, defined_names


def latest_attempts(entries: list[Entry]) -> list[Entry]:
    kept = []
    for attempts in grouped(((e.identity.layout, e.account), e) for e in entries).values():
        if len(attempts) > 1 and all(e.account and e.identity.attempt for e in attempts):
            kept.append(_latest(attempts))
        else:
            kept += attempts
    return kept


def _latest(attempts: list[Entry]) -> Entry:
    times = {entry.identity.attempt for entry in attempts}
    entry = max(attempts, key=lambda entry: (entry.has_code, entry.identity.attempt, entry.source))
    if entry.identity.attempt < max(times):
        entry.review += ("The latest attempt has no code, so an earlier one was graded.",)
    if count := sum(time < entry.identity.attempt for time in times):
        were = "attempt was" if count == 1 else "attempts were"
        entry.notes += (f"{count} earlier {were} ignored.",)
    if entry.identity.layout == "brightspace":
        entry.review += _left_behind(entry, attempts)
    return entry


def _left_behind(latest: Entry, attempts: list[Entry]) -> tuple[str, ...]:
    """Brightspace makes an attempt of every upload, and some students upload file by file."""
    code = latest.own_code()
    functions = defined_names(*code.values())
    for attempt in (attempt for attempt in attempts if attempt is not latest):
        for path, source in attempt.own_code().items():
            if path not in code and (own := defined_names(source)) and own.isdisjoint(functions):
                return (f"The latest attempt lacks {path}, which another attempt has.",)
    return ()


def assign_ids(entries: list[Entry]) -> None:
    """Make every id safe as a folder name, and unique even where case is ignored."""
    for entry in entries:
        # "~" is kept for namesakes, so that their new ids cannot meet anyone else's.
        student = names.safe_id(entry.identity.student).replace("~", "-")
        entry.identity = replace(entry.identity, student=student)
    for namesakes in grouped((e.identity.student.casefold(), e) for e in entries).values():
        if len(namesakes) > 1:
            _tell_apart(namesakes)


def _tell_apart(namesakes: list[Entry]) -> None:
    namesakes.sort(key=lambda entry: (entry.source, entry.identity.origin))
    for entry, tag in zip(namesakes, _tags(namesakes), strict=True):
        other = namesakes[1] if entry is namesakes[0] else namesakes[0]
        place = f"{PurePath(other.source).name}/{other.identity.origin}"
        entry.review += (f"Another submission has the same name: {place}. Both were kept.",)
        entry.identity = replace(entry.identity, student=f"{entry.identity.student}~{tag}")


def _tags(namesakes: list[Entry]) -> list[str]:
    """The most readable tags that differ. Each comes from its own entry alone, where it can."""
    choices: list[Callable[[Entry], str]] = [
        lambda entry: names.split_extension(entry.identity.origin)[1][1:] or "folder",
        lambda entry: PurePath(entry.source).name,
        lambda entry: _digest(f"{entry.identity.origin}/{entry.account}"),
        lambda entry: _digest(f"{entry.source}/{entry.identity.origin}"),
    ]
    for choice in choices:
        tags = [names.safe_id(choice(entry)) for entry in namesakes]
        if len({tag.casefold() for tag in tags}) == len(tags):
            return tags
    return [str(number) for number, _ in enumerate(namesakes, 1)]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8")).hexdigest()[:6]
