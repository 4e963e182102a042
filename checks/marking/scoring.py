"""Turn verdicts into points. No code runs here, so weights can change after grading."""

from collections.abc import Sequence

from msgspec.structs import replace

from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.report.data import Part


def score(parts: Sequence[Part], assignment: Assignment) -> tuple[Part, ...]:
    return tuple(_score(part, assignment) for part in parts)


def _score(part: Part, assignment: Assignment) -> Part:
    function, credit = assignment.functions[part.key], assignment.credit
    points = function.points
    per_weight = points / sum(function.claims.values())
    worth = {id: weight * per_weight for id, weight in function.claims.items()}
    missed = {verdict.claim for verdict in part.verdicts if verdict.status != "passed"}
    earned = points - sum(value for id, value in worth.items() if id in missed)
    reasons = []
    if part.standing == "void":
        earned = 0.0
    elif part.standing == "slip" and earned < credit.slip * points:
        earned = credit.slip * points
        reasons.append(f"The method is sound but for one slip, which keeps {credit.slip:.0%}.")
    elif part.standing == "wrong" and earned > credit.wrong * points:
        earned = credit.wrong * points
        reasons.append(f"It does not solve the problem, so it earns at most {credit.wrong:.0%}.")
    elif part.standing == "wrong" and earned < credit.attempt * points:
        earned = credit.attempt * points
        reasons.append(f"It is a real attempt, which earns {credit.attempt:.0%}.")
    if part.inherits and part.standing != "void":
        inherited = points - earned
        if part.standing == "right":
            inherited = sum(worth[id] for id in part.inherited)
        earned += credit.inherited * inherited
        reasons.append(
            f"It calls {part.inherits}, where the fault is already charged, "
            f"so {credit.inherited:.0%} of what that costs here is given back."
        )
    if missed & {id for id, value in worth.items() if value}:
        earned = min(earned, max(points - 0.01, 0.0))  # rounding must not make it full marks
    verdicts = tuple(
        replace(
            verdict,
            max_score=round(worth[verdict.claim], 2),
            score=round(worth[verdict.claim], 2) * (verdict.status == "passed"),
        )
        for verdict in part.verdicts
    )
    return replace(
        part,
        verdicts=verdicts,
        score=round(earned, 2),
        max_score=points,
        adjustment=" ".join(reasons),
    )
