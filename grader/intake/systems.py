"""Canvas, Moodle, Brightspace and Blackboard, which write each file's owner into its name."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from typing import Generic, NamedTuple, TypeVar

from lassocheck.checks.base.errors import Unreadable
from lassocheck.checks.base.grouping import grouped
from lassocheck.grader.intake import names
from lassocheck.grader.intake.copies import with_own_names
from lassocheck.grader.intake.entry import Entry
from lassocheck.grader.intake.files import MB, File
from lassocheck.grader.intake.submission import Identity

Name = TypeVar(
    "Name", names.CanvasName, names.MoodleName, names.BlackboardName, names.BrightspaceName
)


class Recognised(NamedTuple):
    entries: list[Entry]  # none, if the files are not in this layout
    rest: list[File]  # what the layout does not explain


class Upload(NamedTuple, Generic[Name]):
    label: Name
    origin: str  # the name that the system gave
    file: File  # under the name that the student gave


def _uploads(
    files: list[File], parse: Callable[[str], Name | None]
) -> tuple[list[Upload[Name]], list[File]]:
    uploads, rest = [], []
    for file in files:
        for depth, part in enumerate(file.parts):
            if label := parse(part):
                # A folder with such a name is the system's own, or a student's zip, unpacked.
                inner = file.parts[depth + 1 :] or (label.file.lstrip("."),)
                uploads.append(Upload(label, part, file.at(*inner)))
                break
        else:
            rest.append(file)
    return uploads, rest


def find_canvas(files: list[File]) -> Recognised:
    uploads, rest = _uploads(files, names.parse_canvas)
    by_user = grouped((upload.label.user, upload) for upload in uploads)
    entries = [_canvas_entry(own) for own in by_user.values()] if _is_canvas(uploads) else []
    return Recognised(entries, rest)


def _is_canvas(uploads: list[Upload[names.CanvasName]]) -> bool:
    """Names such as hw_2_2031_alice.py fit the pattern too, and must not be merged."""
    labels = {upload.label for upload in uploads}
    users = {label.user for label in labels}
    attachments = {(label.attachment, label.file) for label in labels if label.attachment}
    code = {names.upload_names(up.file.name)[-1] for up in uploads if names.code_name(up.file.name)}
    return (
        bool(labels)
        and len({(label.user, label.name) for label in labels}) == len(users)
        and len({number for number, _ in attachments}) == len(attachments)
        # One "user" with a short number and several programs is more likely "hw_2".
        and (len(users) > 1 or len(code) <= 1 or (len(min(users)) > 2 and len(code) <= 4))
    )


def _canvas_entry(uploads: list[Upload[names.CanvasName]]) -> Entry:
    uploads.sort(key=lambda upload: upload.label.attachment, reverse=True)
    label, origin, _ = max(
        uploads, key=lambda up: (names.may_hold_code(up.file.name), up.label.attachment)
    )
    identity = Identity(
        student=f"{'anon' if label.anonymous else label.name}_{label.user}",
        name=label.name,
        layout="canvas",
        ids={} if label.anonymous else {"canvas": label.user},
        marked_late=label.late,
        origin=origin,
    )
    entry = Entry(identity, [upload.file for upload in uploads], account=label.user)
    entry.files = with_own_names(entry)
    return entry


def find_moodle(files: list[File]) -> Recognised:
    uploads, rest = _uploads(files, names.parse_moodle)
    entries: dict[tuple[str, str], Entry] = {}
    for (name, participant, _), origin, file in uploads:
        identity = Identity(
            student=f"{name}_{participant}" if participant else name,
            name=name,
            layout="moodle",
            ids={"moodle": participant} if participant else {},
            origin=origin,
        )
        entries.setdefault((name, participant), Entry(identity, [])).files.append(file)
    return Recognised(list(entries.values()), rest)


def find_brightspace(files: list[File]) -> Recognised:
    uploads, rest = _uploads(files, names.parse_brightspace)
    attempts: dict[str, Entry] = {}
    for label, origin, file in uploads:
        identity = Identity(
            student=f"{label.name}_{label.user}",
            name=label.name,
            layout="brightspace",
            ids={"brightspace": label.user},
            submitted=label.time,
            origin=origin,
        )
        entry = Entry(identity, [], account=f"{label.user}-{label.assignment}")
        attempts.setdefault(label.prefix, entry).files.append(file)
    return Recognised(list(attempts.values()), rest)


def find_blackboard(files: list[File]) -> Recognised:
    uploads, rest = _uploads(files, names.parse_blackboard)
    attempts = grouped(((up.label.owner, up.label.time), up) for up in uploads)
    signed = {key: _from_receipt(own) for key, own in attempts.items()}
    usernames = _usernames(
        {owner for owner, _ in attempts},
        {owner: receipt[1] for (owner, _), receipt in signed.items() if receipt},
    )
    entries = []
    for key, own in attempts.items():
        username, sure = usernames[key[0]]
        label, origin, _ = own[0]
        name, _ = signed[key] or ("", "")
        identity = Identity(
            student=username,
            name=name,
            layout="blackboard",
            ids={"username": username},
            submitted=label.time,
            origin=origin,
        )
        work = [upload.file for upload in own if upload.label.file]
        entry = Entry(identity, work, account=label.owner)
        if not sure:
            entry.review = (
                f"With no receipt, the username in {label.owner} is a guess: {username}.",
            )
        entries.append(entry)
    return Recognised(entries, rest)


def _from_receipt(uploads: list[Upload[names.BlackboardName]]) -> tuple[str, str] | None:
    """The student's name and username."""
    for label, _, file in (upload for upload in uploads if not upload.label.file):
        with suppress(Unreadable):
            heading = file.read(MB)[:500].decode("utf-8", "replace")
            match = re.match(r"[^:\n]+: *(.*) \((.+)\)\s*$", heading, re.M)
            if match and label.owner.endswith(f"_{match[2]}"):
                return match[1], match[2]
    return None


def _usernames(owners: set[str], known: dict[str, str]) -> dict[str, tuple[str, bool]]:
    """Split each TITLE_USERNAME, where both may hold underscores, and say whether that is sure."""
    titles = {owner.removesuffix(username) for owner, username in known.items()}
    found = {owner: (username, True) for owner, username in known.items()}
    for group in grouped((owner.partition("_")[0], owner) for owner in owners).values():
        columns = zip(*(owner.split("_")[:-1] for owner in group), strict=False)
        shared = "".join(f"{words[0]}_" for words in takewhile(lambda c: len(set(c)) == 1, columns))
        # A plain username shows where the title ends, unless a few share a start by chance.
        plain = any("_" not in owner.removeprefix(shared) for owner in group)
        sure = plain and (len(group) > 2 or shared.count("_") == 1)
        for owner in set(group) - known.keys():
            title = max(filter(owner.startswith, titles), key=len, default="")
            found[owner] = owner.removeprefix(title or shared), bool(title) or sure
    return found
