"""result.json: one student's grade, and what it takes to reproduce it."""

from typing import Literal

from msgspec import Struct

from lassocheck.checks.report import Report
from lassocheck.grader.submission import Identity

Status = Literal["graded", "review", "unreadable", "error"]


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


class Result(Report, frozen=True, kw_only=True):
    format: Literal[1] = 1
    student: str
    score: float | None  # after adjustments; None when unreadable or error
    max_score: float
    status: Status
    reason: str = ""  # why there is no score
    adjustments: tuple[Adjustment, ...] = ()
    identity: Identity
    provenance: Provenance
