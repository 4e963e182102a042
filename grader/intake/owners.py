"""Doubt that each file or folder of a plain class is one student's whole work.

A download in an unknown layout is read as a plain class. Names alone cannot show that, since
ann_lee.py and ann_kim.py are two students and ann_solver.py and ann_plots.py are one. The code
can: whole submissions define the same functions, and the pieces of one do not.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import permutations
from typing import NamedTuple

from lassocheck.checks.base.grouping import grouped
from lassocheck.grader.intake import names
from lassocheck.grader.intake.entry import Entry, defined_names

MAX_FILES_EACH = 12  # what more names than this have in common is the course's, not a student's

_TIME = re.compile(
    r"(?:(?<![0-9])(?:20\d\d[-_.]\d\d[-_.]\d\d|\d\d?[-_.]\d\d?[-_.]20\d\d"
    r"|20\d{6}(?=[-_T ]\d{4}|\d{6}(?!\d))"  # twelve digits in a row are more often an id
    r"|\d\d?\.? [^\W\d_]{3,9}\.?,? 20\d\d)|[^\W\d_]{3,9}\.? \d\d?, 20\d\d)"
    r"(?:[-_T ,]{0,3}\d\d?(?:[-_:.h]?\d\d){1,2}(?: ?[AP]M)?)?"
)
_COUNTER = re.compile(r"\(\d\d?\)|(?<![a-z])(?:hw|homework|assignment|lab)\d(?!\d)", re.I)
# Words for a part or a version of the work. They catch the pieces that each look whole.
_NOBODY = re.compile(
    r"(?<!\S)(?:(?:part|problem|question|task|exercise|q|v|version|attempt|try|revision) \d\d?"
    r"|hw|homework|assignment|lab|final|draft|copy(?: of)?|revised|resubmission"
    r"|main|notebook|utils?|helpers?|src|submitted|working|files)(?!\S)"
)


class Work(NamedTuple):
    entry: Entry
    functions: set[str]

    @property
    def name(self) -> str:
        return self.entry.identity.student


def hold_doubtful_owners(entries: list[Entry]) -> None:
    plain = (entry for entry in entries if entry.identity.layout == "plain" and entry.has_code)
    for classmates in grouped((entry.source, entry) for entry in plain).values():
        if len(classmates) > 1:
            _hold(classmates)


def _hold(entries: list[Entry]) -> None:
    inside = list(map(_functions_by_stem, entries))
    works = [Work(e, set().union(*own.values())) for e, own in zip(entries, inside, strict=True)]
    counts = Counter(function for work in works for function in work.functions)
    usual = {function for function, count in counts.items() if 3 * count >= len(works)}
    core = {function for function in usual if 2 * counts[function] > len(works)}
    # The class's own words for the work, such as "lasso", name nobody either.
    subjects = {word for function in usual for word in _words(function)}

    def lacks(one: set[str], other: set[str]) -> bool:
        if one.isdisjoint(other):
            return bool(other) and not (usual and usual <= one)
        # One function that nobody else defines is a student's own helper.
        return sum(counts[function] for function in (other - one) & usual) > 1

    doubts = {}
    defined = [work.functions for work in works if work.functions]
    if len(defined) > 1 and all(lacks(*pair) for pair in permutations(defined, 2)):
        doubts = {w.name: _split(group) for group in _groups(works, lambda _: [""]) for w in group}
    for group in _groups(works, lambda name: _phrases(name, subjects)):
        # Beside whole ones called student_01 and student_02, student_03 is only a poor one.
        numbered = len({re.sub(r"\d", "", work.name) for work in group}) == 1
        if numbered and core and sum(core <= work.functions for work in group) > 1:
            continue
        for work in group:
            if any(lacks(work.functions, other.functions) for other in group):
                doubts[work.name] = _split(group)
    stems = {work.name for work in works}
    groups = _groups(works, lambda name: {name, re.sub(r"-[1-9]\Z", "", name)} & stems)  # copies
    groups += [*_groups(works, lambda name: [_owner(name)]), *_by_label(works), *_by_ending(works)]
    doubts |= {work.name: _split(group) for group in groups for work in group}
    crowded = [_several_owners(own, subjects) for own in inside]
    # A folder with the file that most students have is one more student's, with their drafts.
    common = Counter(s for own, full in zip(inside, crowded, strict=True) if not full for s in own)
    for work, own, full in zip(works, inside, crowded, strict=True):
        entry = work.entry
        if work.name in doubts:
            entry.review += (doubts[work.name],)
        elif full and not any(common[stem] >= max(2, len(works) / 2) for stem in own):
            origin = entry.identity.origin
            entry.review += (
                f"{origin} may hold several students' work. If so, name it as a PATH.",
            )


def _functions_by_stem(entry: Entry) -> dict[str, set[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for path, code in entry.own_code().items():
        found[names.split_extension(path.partition("/")[0])[0]] |= defined_names(code)
    return found


def _words(name: str) -> list[str]:
    return names.words(re.sub(r"(?<=[a-z])(?=[A-Z])|([0-9]+)", r" \1 ", name))


def _owner(name: str) -> str:
    """What is left of a name without times, copy numbers and words for the work."""
    bare = _COUNTER.sub(" ", _TIME.sub(" ", name))
    return " ".join(_NOBODY.sub("", " ".join(_words(bare))).split())


def _phrases(name: str, subjects: set[str]) -> Iterator[str]:
    """Each run of up to three words, any of which may be the student's name."""
    words = [word for word in _owner(name).split() if not (word.isdigit() and len(word) < 3)]
    if all(word in subjects for word in words):
        yield ""
    for start in range(len(words)):
        for end in range(start + 1, min(start + 3, len(words)) + 1):
            if not subjects.issuperset(words[start:end]):
                yield " ".join(words[start:end])


def _by_label(works: list[Work]) -> list[list[Work]]:
    """A course system puts its label, which ends in a time or an id, before the student's name
    for the file. A label that is the same for everyone says nothing."""

    def label(name: str) -> list[str]:
        found = _TIME.search(name) or re.search(r"(?<=\d{5})\D", name)
        return [owner] if found and (owner := _owner(name[: found.start()])) else []

    return _groups(works, label) if len({o for w in works for o in label(w.name)}) > 1 else []


def _by_ending(works: list[Work]) -> list[list[Work]]:
    """If everyone has a file that ends in _1 or _solver, or nearly everyone has two or three, a
    name's ending is not part of its owner's."""
    parts = {work.name: re.sub(r"[- .+]", "_", work.name).rpartition("_") for work in works}
    endings = defaultdict(set)
    for start, _, end in parts.values():
        endings[start].add(end)
    shared = set.intersection(*endings.values())
    # Two people may well share a family name, and student_01 is not a first attempt.
    sure = len(endings) > 2 and any(map(str.isalpha, shared))
    sure |= len(endings) > 1 and "1" in shared
    several = [start for start, ends in endings.items() if start and 1 < len(ends) < 4]
    sure |= len(several) > max(2, 0.75 * len(endings))
    return _groups(works, lambda name: parts[name][:1]) if sure else []


def _groups(works: list[Work], keys: Callable[[str], Iterable[str]]) -> list[list[Work]]:
    groups = grouped((key, work) for work in works for key in set(keys(work.name)))
    # Exact namesakes are held when they are given their ids.
    return [
        group
        for _, group in sorted(groups.items())
        if len(group) <= MAX_FILES_EACH and len({work.name.casefold() for work in group}) > 1
    ]


def _split(group: list[Work]) -> str:
    places = ", ".join(sorted(work.entry.identity.origin for work in group))
    return (
        f"{places} may be one student's work, in a layout that lassocheck does not know. "
        "If so, put each student's files in one folder named after them, and grade again."
    )


def _several_owners(files: dict[str, set[str]], subjects: set[str]) -> bool:
    """A folder for a section or a question holds whole submissions under different names."""
    owned: dict[str, set[str]] = defaultdict(set)
    for stem, functions in files.items():
        words = _owner(stem).split()
        if not subjects.issuperset(words):
            owned[" ".join(words)] |= functions
    largest = max(owned.values(), key=len, default=set())
    return sum(2 * len(own & largest) > len(largest) for own in owned.values()) > 2
