"""Set a download beside what earlier runs stored: who is who, and whose files came later."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lassocheck.grader.intake import Entry
from lassocheck.grader.intake.entry import attempt_of
from lassocheck.grader.intake.submission import Identity
from lassocheck.grader.results.result import Replaced, Result
from lassocheck.grader.results.store import Arrival
from lassocheck.grader.sheets.spreadsheet import fold


class Known(NamedTuple):
    """The little of a stored result that is held for a whole class."""

    identity: Identity
    readable: bool


def keep_known_ids(entries: Sequence[Entry], known: Mapping[str, Known]) -> None:
    """Someone whose name has changed keeps their id, and so their result and any override."""
    present = {entry.identity.student for entry in entries}
    absent = defaultdict(set)
    for student in known.keys() - present:
        for key in _lasting_ids(known[student].identity):
            absent[key].add(student)
    claims = defaultdict(list)
    for entry in entries:
        fits = {student for key in _lasting_ids(entry.identity) for student in absent.get(key, ())}
        if len(fits) == 1 and entry.identity.student not in known:
            claims[fits.pop()].append(entry)
    for student, (entry, *rivals) in claims.items():
        if rivals:
            continue
        old, new = known[student].identity, entry.identity
        # Moodle numbers groups and participants apart, so one number can be both.
        if new.layout == "moodle" and _words(old.name).isdisjoint(_words(new.name)):
            entry.review += (f"Moodle's number for {new.name} was that of {old.name} before.",)
        entry.identity = replace(new, student=student)


def _lasting_ids(identity: Identity) -> list[tuple[str, str]]:
    ids = identity.ids | {"student": identity.student}
    return [(kind, value.casefold()) for kind, value in ids.items()]


def _words(name: str) -> set[str]:
    return set(map(fold, name.split()))


def is_outdated(entry: Entry, known: Known | None) -> bool:
    """Whether the course system's own record shows that a later attempt has been graded."""
    return known is not None and known.readable and _order(entry.identity, known.identity) < 0


def _order(new: Identity, old: Identity) -> float:
    """Positive if `new` is the later attempt, negative if the earlier, and 0 if none can say."""
    attempts = attempt_of(new), attempt_of(old)
    return attempts[0] - attempts[1] if new.layout == old.layout and all(attempts) else 0


def arrival(entry: Entry, digest: str, before: Arrival) -> Arrival:
    if before.submissions[-1:] == (digest,):
        return before
    source = hashlib.sha256(entry.source.encode()).hexdigest()[:12]
    modified = max((file.modified for file in entry.files), default=0)
    return Arrival(source, modified, (*before.submissions, digest))


def replaced(identity: Identity, now: Arrival, before: Arrival, stored: Result) -> Replaced | None:
    """The work that these files take the place of, unless they are surely the later."""
    digest = now.submissions[-1]
    if digest == stored.provenance.submission:
        return stored.replaced
    order = _order(identity, stored.identity)
    seems_older = order < 0 or digest in before.submissions or 0 < now.modified < before.modified
    edited_in_place = now.source == before.source and now.modified > before.modified
    restored = stored.replaced is not None and stored.replaced.submission == digest
    if order > 0 or restored or (edited_in_place and not seems_older):
        return None
    return stored.replaced or Replaced(stored.provenance.submission, stored.earned, seems_older)


def doubt(result: Result) -> str:
    """Better files that nothing shows to be older are taken for a resubmission."""
    replaced = result.replaced
    if replaced is None or not (replaced.seems_later or result.earned < replaced.earned):
        return ""
    return (
        f"These files replace others that earned {replaced.earned:g}. Those "
        f"{'seem to' if replaced.seems_later else 'may'} be the later attempt: if so, grade their "
        "download again."
    )
