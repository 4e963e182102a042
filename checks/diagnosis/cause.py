"""What a diagnosis is before it is tied to a function."""

from dataclasses import dataclass
from typing import Literal

from lassocheck.checks.claims import Claim


@dataclass(frozen=True)
class Cause:
    id: str
    title: str
    message: str
    hint: str  # a question that points the way without giving the code
    # slip: exactly solves a neighbouring problem. attempt: a recognisable wrong method.
    earns: Literal["slip", "attempt", "as-judged", "nothing"] = "as-judged"
    traceback: str = ""
    claim: Claim | None = None  # the small line that it explains, if it is not the core claim
