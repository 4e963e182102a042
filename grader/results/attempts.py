"""Set a download beside what earlier runs stored: who is who, and whose files came later."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lassocheck.grader.intake import Entry, Identity
from lassocheck.grader.intake.names import words
from lassocheck.grader.results.provenance import files_digest
from lassocheck.grader.results.result import Replaced, Result
from lassocheck.grader.results.store import Arrival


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
        if new.layout == "moodle" and set(words(old.name)).isdisjoint(words(new.name)):
            entry.review += (f"Moodle's number for {new.name} was that of {old.name} before.",)
        entry.identity = replace(new, student=student)


def _lasting_ids(identity: Identity) -> list[tuple[str, str]]:
    ids = identity.ids | {"student": identity.student}
    return [(kind, value.casefold()) for kind, value in ids.items()]


def is_outdated(entry: Entry, known: Known, before: Arrival) -> bool:
    """An earlier attempt with no new code. New code may be one that the student chose again."""
    new, old = entry.identity, known.identity
    if not (known.readable and new.layout == old.layout and 0 < new.attempt < old.attempt):
        return False
    files = entry.read().files
    return not files or files_digest(files) in before.submissions


def arrival(entry: Entry, digest: str, before: Arrival) -> Arrival:
    if before.submissions[-1:] == (digest,):
        return before
    modified = max((file.modified for file in entry.files), default=0)
    return Arrival(modified, (*before.submissions, digest))


def replaced(new: Identity, now: Arrival, before: Arrival, stored: Result) -> Replaced | None:
    """The work that these files take the place of, unless they are surely the later."""
    digest = now.submissions[-1]
    if digest == stored.provenance.submission:
        return stored.replaced
    old = Replaced(stored.provenance.submission, stored.earned, False, stored.identity.attempt)
    if stored.replaced and doubt(stored):
        old = stored.replaced
    ordered = new.layout == stored.identity.layout and new.attempt and old.attempt
    order = new.attempt - old.attempt if ordered else 0
    if order > 0 or digest == old.submission:
        return None
    # Copying makes a file's time later, so it can raise a doubt but never settle one.
    seems_older = order < 0 or digest in before.submissions or 0 < now.modified < before.modified
    return replace(old, seems_later=old.seems_later or seems_older)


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
