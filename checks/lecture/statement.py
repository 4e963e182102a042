"""A statement from the lecture notes, with the code that puts it to the test."""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Literal, NamedTuple

from lassocheck.checks.base.docstrings import paragraphs
from lassocheck.reference.objectives import NotCertified

Source = Literal["PSL", "W5", "both"]


class Confirmation(NamedTuple):
    holds: bool  # the fact is true; or the counterexample, and its correction, stand
    evidence: str


Check = Callable[[int], Confirmation]


@dataclass(frozen=True)
class LectureStatement:
    id: str
    statement: str
    source: Source
    check: Check
    correction: str = ""  # what is true instead, if the statement is false
    notes_are_wrong: bool = False  # the notes assert the false statement, rather than warn of it

    def run(self, seed: int) -> Confirmation:
        try:
            holds, evidence = self.check(seed)
        except NotCertified as error:
            return Confirmation(False, f"A reference solver could not certify its answer. {error}")
        return Confirmation(bool(holds), evidence)


def note(source: Source, *, notes_are_wrong: bool = False) -> Callable[[Check], LectureStatement]:
    """The function's name is the id and its docstring the statement, then any correction."""

    def describe(check: Check) -> LectureStatement:
        statement, *correction = paragraphs(check)
        id = check.__name__.replace("_", "-")
        return LectureStatement(id, statement, source, check, " ".join(correction), notes_are_wrong)

    return describe


def notes_in(module: ModuleType) -> tuple[LectureStatement, ...]:
    return tuple(value for value in vars(module).values() if isinstance(value, LectureStatement))
