"""Decide which row of a sheet is about which submission: by ids first, by name only if sure."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from lassocheck.checks.base.grouping import grouped
from lassocheck.grader.intake.names import words
from lassocheck.grader.intake.submission import Identity
from lassocheck.grader.sheets.spreadsheet import fold

# Course systems number their users on their own, so these never stand for another kind of id.
INTERNAL = ("canvas", "moodle", "brightspace")
# Two values of one of these mean two people. Moodle's numbers change with the assignment.
BINDING = ("canvas", "sid")
BINDING_IN_WORKSHEET = (*BINDING, "moodle")
# What Moodle calls everyone while marking is anonymous.
PARTICIPANT_WORDS = (
    "participant",
    "participante",
    "partecipante",
    "teilnehmer",
    "teilnehmerin",
    "deelnemer",
)


class Person(NamedTuple):
    row: int
    name: str
    ids: dict[str, str]  # as in Identity; "student" and "id" hold whatever the sheet's author chose

    @property
    def label(self) -> str:
        known = next(iter(self.ids.values()), "")
        return f"{self.name} ({known})" if self.name and known else self.name or known


class Matches(NamedTuple):
    people: dict[str, Person]  # by student; two submissions under one name share a person
    ambiguous: list[Person]  # they fit several submissions, or share one with another row


def match(
    people: Sequence[Person], identities: Sequence[Identity], binding: Sequence[str] = BINDING
) -> Matches:
    found: dict[str, Person] = {}
    doubtful: dict[int, Person] = {}
    strangers = _sharing_only_a_number(people, identities, "moodle" in binding)
    for person_keys, identity_keys in _EVIDENCE:
        index = grouped((key, each) for each in identities for key in identity_keys(each))
        settled = {person.row for person in found.values()}
        claims = defaultdict(list)
        for person in people:
            fits = [identity for key in person_keys(person) for identity in index.get(key, ())]
            fits = [identity for identity in fits if not _differ(person, identity, binding)]
            fits = [fit for fit in fits if (person.row, fit.student) not in strangers]
            sure = len({(_bare_id(i).casefold(), *i.ids.values()) for i in fits}) == 1
            for student in {identity.student for identity in fits} - found.keys():
                claims[student].append((person, sure))
        for student, rivals in claims.items():
            person, sure = rivals[0]
            if sure and len(rivals) == 1 and person.row not in settled:
                found[student] = person
            else:
                doubtful |= {person.row: person for person, _ in rivals}
    settled = {person.row for person in found.values()}
    return Matches(found, [person for row, person in doubtful.items() if row not in settled])


def _differ(person: Person, identity: Identity, binding: Sequence[str]) -> bool:
    shared = person.ids.keys() & identity.ids.keys()
    same = any(_plain(person.ids[kind]) == _plain(identity.ids[kind]) for kind in shared)
    return not same and any(kind in binding for kind in shared)


def _sharing_only_a_number(
    people: Sequence[Person], identities: Sequence[Identity], strict: bool
) -> set[tuple[int, str]]:
    """Moodle puts a group's number where a participant's would be, and only the name shows it."""
    numbered = grouped((_plain(i.ids["moodle"]), i) for i in identities if "moodle" in i.ids)
    uses = Counter(identity.name for sharing in numbered.values() for identity in sharing)
    pairs = [
        (person, identity)
        for person in people
        for kind in (("moodle", "student", "id") if strict else ("moodle",))
        for identity in numbered.get(_plain(person.ids.get(kind, "")), ())
    ]
    anonymous = len(uses) == 1 and uses.total() > 1  # no two groups share a name
    doubts = [
        (person, identity)
        for person, identity in pairs
        if not (anonymous or fold(identity.name) in PARTICIPANT_WORDS)
        and not _spellings(person.name)
        # Older versions name a folder TEAM-MEMBER, with the member's own number.
        & _spellings(*re.findall(r"(?:^|-)(?=(.+))", identity.name))
    ]
    # An assignment has groups for all or for none, so if most names agree, the rest have changed.
    individual = 2 * len(doubts) <= len(pairs)
    return {
        (person.row, identity.student)
        for person, identity in doubts
        if not (individual and set(words(person.name)) & set(words(identity.name)))
    }


def _plain(value: str) -> str:
    """An id without what spreadsheets do to it: 0123 becomes 123, 123.0 or Brightspace's #0123."""
    value = unicodedata.normalize("NFKC", value).strip().lstrip("'#").casefold()
    number = re.fullmatch(r'(?:=")?([0-9]+)(?:[.,]0{1,2})?"?', value)
    return number[1].lstrip("0") or "0" if number else value


def _bare_id(identity: Identity) -> str:
    return identity.student.partition("~")[0]


def _spellings(*names: str) -> set[str]:
    """ "Ann B. Cole", "Cole, Ann B." and Canvas's "coleannb" share a spelling."""
    return {
        "".join(parts[start:] + parts[:start])
        for parts in (words(name[:200]) for name in names)
        for start in range(len(parts))
    }


def _typed(ids: dict[str, str]) -> set[str]:
    return {f"{kind}:{_plain(value)}" for kind, value in ids.items()}


def _public(ids: dict[str, str]) -> set[str]:
    return {_plain(value) for kind, value in ids.items() if kind not in INTERNAL}


def _mailboxes(values: Iterable[str]) -> set[str]:
    return {value.partition("@")[0] for value in values}


def _chosen(person: Person) -> list[str]:
    return [person.ids[kind] for kind in ("student", "id") if kind in person.ids]


def _id_and_name(person: Person) -> set[str]:
    """Some Brightspace sites write "jdoe Jane Doe" where others write the name."""
    ids = (fold(value) for kind, value in person.ids.items() if kind not in INTERNAL)
    return {value + spelling for value in ids for spelling in _spellings(person.name)}


def _own_ids(identity: Identity) -> set[str]:
    return _public(identity.ids) | {_plain(_bare_id(identity))}


def _own_names(identity: Identity) -> set[str]:
    return _spellings(identity.name or _bare_id(identity))


# From the strongest evidence to the weakest: a row's keys, and a submission's.
_EVIDENCE: list[tuple[Callable[[Person], set[str]], Callable[[Identity], set[str]]]] = [
    (lambda person: _typed(person.ids), lambda identity: _typed(identity.ids)),
    (lambda person: set(_chosen(person)), lambda identity: {identity.student}),
    (lambda person: _public(person.ids), _own_ids),
    (
        lambda person: _mailboxes(_public(person.ids)),
        lambda identity: {value for value in _own_ids(identity) if "@" not in value},
    ),
    (lambda person: _public(person.ids), lambda identity: _mailboxes(_own_ids(identity))),
    (_id_and_name, _own_names),
    (lambda person: _spellings(person.name, *_chosen(person)), _own_names),
    # A bare number might be a course system's own, when the row says nothing else.
    (
        lambda person: set() if person.name else set(map(_plain, _chosen(person))),
        lambda identity: set(map(_plain, identity.ids.values())),
    ),
]
