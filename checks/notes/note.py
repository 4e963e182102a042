"""A statement from the lecture notes, with the code that puts it to the test."""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Literal, NamedTuple

from lassocheck.checks.docstrings import paragraphs
from lassocheck.reference.objectives import NotCertified

Source = Literal["PSL", "W5", "both"]


class Outcome(NamedTuple):
    holds: bool  # the fact is true; or the counterexample, and its correction, stand
    evidence: str


Check = Callable[[int], Outcome]


@dataclass(frozen=True)
class Note:
    id: str
    statement: str
    source: Source
    check: Check
    correction: str = ""  # what is true instead, if the statement is false
    notes_are_wrong: bool = False  # the notes assert the false statement, rather than warn of it

    def run(self, seed: int) -> Outcome:
        try:
            holds, evidence = self.check(seed)
        except NotCertified as error:
            return Outcome(False, f"A reference solver could not certify its answer. {error}")
        return Outcome(bool(holds), evidence)


def note(source: Source, *, notes_are_wrong: bool = False) -> Callable[[Check], Note]:
    """The function's name is the id and its docstring the statement, then any correction."""

    def describe(check: Check) -> Note:
        statement, *correction = paragraphs(check)
        return Note(
            id=check.__name__.replace("_", "-"),
            statement=statement,
            source=source,
            check=check,
            correction=" ".join(correction),
            notes_are_wrong=notes_are_wrong,
        )

    return describe


def notes_in(module: ModuleType) -> tuple[Note, ...]:
    return tuple(value for value in vars(module).values() if isinstance(value, Note))
