"""Find the student whom a command names."""

import difflib
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from lassocheck.checks.base.errors import Refusal
from lassocheck.grader.intake.names import words
from lassocheck.grader.intake.submission import Identity
from lassocheck.grader.sheets.matching import Person, match
from lassocheck.grader.sheets.spreadsheet import fold

SUGGESTED = 3


def find_student(text: str, identities: Sequence[Identity], names: Mapping[str, str]) -> str:
    """By id, or as a sheet would name them, if that fits one alone. `names` are the roster's."""
    if any(identity.student == text for identity in identities):
        return text
    named = [replace(each, name=names.get(each.student) or each.name) for each in identities]
    for spellings in (named, identities):
        found, ambiguous = match([Person(0, "", {"student": text})], spellings)
        if len(found) == 1:
            return next(iter(found))
        if found or ambiguous:
            break
    labels = {
        each.student + (f" ({each.name})" if each.name else ""): fold(each.student + each.name)
        for each in named
    }
    close = [
        label for label, folded in labels.items() if all(word in folded for word in words(text))
    ]
    close = close[:SUGGESTED] or difflib.get_close_matches(text, labels, SUGGESTED, 0.4)
    advice = f"Did you mean {' or '.join(close)}?" if close else "See grades.csv."
    raise Refusal(f"There is no student {text} here, or there are several. {advice}")
