"""Turn verdicts into points. No code runs here, so weights can change after grading."""

from collections.abc import Sequence

from msgspec import UNSET
from msgspec.structs import replace

from lassocheck.checks.base.schema import Assignment, Credit
from lassocheck.checks.report.data import Part

WITHHELD = 0.2  # unless the assignment says otherwise

Shares = tuple[float, float, list[str]]  # earned, lost to a helper's mistake, and the reasons


def score(parts: Sequence[Part], assignment: Assignment) -> tuple[Part, ...]:
    return tuple(_score(part, assignment) for part in parts)


def _score(part: Part, assignment: Assignment) -> Part:
    function, credit = assignment.functions[part.key], assignment.credit
    points = function.points
    per_weight = points / sum(function.claims.values())
    worth = {id: weight * per_weight for id, weight in function.claims.items()}
    missed = {verdict.claim for verdict in part.verdicts if verdict.status != "passed"}
    share = {verdict.claim: worth[verdict.claim] / (points or 1) for verdict in part.verdicts}
    rules = _bounded if part.works is None else _own_work
    earned, withheld, reasons = rules(part, credit, {id: share[id] for id in missed})
    earned *= points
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
        withheld=round(withheld * points, 2),
    )


def _own_work(part: Part, credit: Credit, missed: dict[str, float]) -> Shares:
    """A wrong function gets a fixed share, as a second mistake can pass more claims by luck."""
    own, reason = {
        "right": (1 - sum(v for id, v in missed.items() if id not in part.inherited), ""),
        "slip": (credit.slip, "The method is sound but for one slip, which earns {:.0%}."),
        "wrong": (credit.wrong, "The method is there, but more than a slip is wrong: {:.0%}."),
        "attempt": (credit.attempt, "It is a start, without the method: {:.0%}."),
        "void": (0.0, ""),
    }[part.standing]
    if part.standing == "right" and own < credit.slip:
        own, reason = credit.slip, "It solves the problem, which earns at least {:.0%}."
    reasons = [reason.format(own)] * bool(reason)
    if not (part.inherits and own):
        return own, 0.0, reasons
    held_back = WITHHELD if credit.withheld is UNSET else credit.withheld
    as_handed_in = (1 - sum(missed.values())) * bool(part.works)
    if as_handed_in >= own * (1 - held_back):
        return as_handed_in, own - as_handed_in, [f"It misses checks because of {part.inherits}."]
    reasons.append(
        f"It is marked as if {part.inherits} were right, less {held_back:.0%} because it does not "
        "work as handed in."
    )
    return own * (1 - held_back), own * held_back, reasons


def _bounded(part: Part, credit: Credit, missed: dict[str, float]) -> Shares:
    """A result stored by 0.1.0 has no marks of own work, so it keeps the rules that made it."""
    passed = 1 - sum(missed.values())
    bounds = {"void": (0, 0), "slip": (credit.slip, 1), "wrong": (credit.attempt, credit.wrong)}
    least, most = bounds.get(part.standing, (0, 1))
    earned = min(max(passed, least), most)
    reasons = [f"As a whole it earns {earned:.0%}."] * (0 < earned != passed)
    if part.inherits and part.standing != "void":
        lost = sum(missed[id] for id in part.inherited) if part.standing == "right" else 1 - earned
        earned += credit.inherited * lost
        reasons.append(f"{credit.inherited:.0%} of what {part.inherits} costs here is given back.")
    return earned, 0.0, reasons
