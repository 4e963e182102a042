"""result.json: one student's grade, and what it takes to reproduce it."""

from typing import Literal, NamedTuple

from msgspec import Struct

from lassocheck.checks.report.data import Report
from lassocheck.grader.intake.submission import Identity

Status = Literal["graded", "review", "unreadable", "error"]
# What settles a result: a person's word on its score, another run, a score, the time that it was
# handed in, or a corrected sheet or deadline. Each outranks those before it.
Remedy = Literal["", "accept", "regrade", "score", "time", "setting"]


class Hold(NamedTuple):
    remedy: Remedy
    reason: str


class Provenance(Struct, frozen=True):
    submission: str  # SHA-256 of the files
    bank: str  # SHA-256 of the case bank
    assignment: str  # SHA-256 of the settings that affect verdicts, so not of the weights
    isolation: str  # "landlock", "user" or "none"
    versions: dict[str, str]


class Adjustment(Struct, frozen=True):
    """A late penalty or an override."""

    kind: Literal["late", "override"]
    reason: str
    score: float  # the score after it


class Replaced(Struct, frozen=True):
    """Files that were graded earlier, but may have been handed in later."""

    submission: str
    earned: float
    seems_later: bool
    attempt: float = 0  # as in Identity


class Result(Report, frozen=True, kw_only=True):
    format: Literal[1] = 1
    student: str
    name: str = ""  # the roster's, or else the course system's
    score: float | None  # after adjustments; None when unreadable or error
    max_score: float
    status: Status
    reason: str = ""  # why there is no score, or why it is held back after marking
    remedy: Remedy = ""
    adjustments: tuple[Adjustment, ...] = ()
    intake: tuple[str, ...] = ()  # the notes and doubts that came from the download
    record: str = ""  # the copy of its assignment and bank, within the output folder
    identity: Identity
    replaced: Replaced | None = None
    provenance: Provenance
