"""What a diagnosis is before it is tied to a function."""

from dataclasses import dataclass
from typing import Literal, Self

from lassocheck.checks.claims import Claim
from lassocheck.checks.claims.claim import Mistake
from lassocheck.checks.diagnosis.code import Spot

# slip: exactly solves a neighbouring problem. attempt: a recognisable wrong method.
# absent: there is no code of the student's own to pass verdicts on.
Earns = Literal["slip", "attempt", "as-judged", "nothing", "absent"]


@dataclass(frozen=True)
class Cause:
    id: str
    title: str
    message: str  # if empty, the example says it
    hint: str  # a question that points the way without giving the code
    earns: Earns = "as-judged"
    traceback: str = ""
    claim: Claim | None = None  # the small line that it explains, if it is not the core claim
    also: tuple[Claim, ...] = ()  # other small lines that the same edit mends
    spot: Spot | None = None
    mend: str = ""  # the edit that proves the spot

    @classmethod
    def of(cls, mistake: Mistake, message: str, earns: Earns = "as-judged") -> Self:
        return cls(mistake.id, mistake.title, message, mistake.hint, earns)
