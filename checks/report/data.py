"""Verdicts as data. Rendering lives elsewhere."""

from typing import Literal

from msgspec import Struct, field

from lassocheck.checks.loading.program import Note

Failure = tuple[Literal["unreadable", "error"], str]  # a status, and the reason for it


class Example(Struct, frozen=True):
    code: str  # ready to paste and run
    got: str
    expected: str


class Verdict(Struct, frozen=True, omit_defaults=True):
    claim: str
    title: str
    status: Literal["passed", "failed", "not-run"]
    score: float
    max_score: float
    message: str = ""  # the evidence, or why it was not run; may span lines
    example: Example | None = None
    usage: float = 0.0  # the worst error, as a share of the tolerance


class Diagnosis(Struct, frozen=True):
    id: str  # the kind of mistake, such as "scaling"
    function: str
    title: str  # the same for everyone who made this mistake
    message: str  # what this code does instead
    hint: str
    traceback: str = ""
    claim: str = ""  # the small line that it explains, if the function is otherwise right


class Part(Struct, frozen=True):
    """One graded function."""

    key: str = field(name="role")  # of its table in the assignment
    function: str
    verdicts: tuple[Verdict, ...]
    # right: solves the problem, though it may miss a small line. slip: solves a neighbouring
    # problem, or is rarely wrong. wrong: anything else that tries. void: earns nothing.
    standing: Literal["right", "slip", "wrong", "void"]
    inherits: str = ""  # the faulty graded function that it calls
    score: float = 0.0
    max_score: float = 0.0
    adjustment: str = ""  # why the score is not the sum of the verdicts' scores
    inherited: tuple[str, ...] = ()  # the claims that it missed on account of `inherits`


class PathPlot(Struct, frozen=True):
    """The student's coefficients beside the true ones: a row for each alpha, all finite."""

    function: str
    alphas: list[float]
    student: list[list[float]]
    truth: list[list[float]]


class Report(Struct, frozen=True, kw_only=True):
    parts: tuple[Part, ...] = ()
    diagnoses: tuple[Diagnosis, ...] = ()  # root causes, the main one first
    notes: tuple[Note, ...] = ()
    review: tuple[str, ...] = ()  # why a person should look
    plot: PathPlot | None = None
    failure: Failure | None = None  # why it could not be marked

    def cause_of(self, part: Part, claim: str) -> Diagnosis | None:
        """The diagnosis that best accounts for a missed claim."""
        if claim in part.inherited:
            return self.cause_of(next(p for p in self.parts if p.function == part.inherits), claim)
        own = [d for d in self.diagnoses if d.function == part.function]
        return min(own, key=lambda d: (d.claim != claim, bool(d.claim)), default=None)

    @property
    def earned(self) -> float:
        return round(sum(part.score for part in self.parts), 2)
