"""Hold a result for a person, and apply the override that settles it."""

from msgspec.structs import replace

from lassocheck.grader.results.result import Adjustment, Hold, Result
from lassocheck.grader.results.store import Override


def held(result: Result, *holds: Hold | None) -> Result:
    """The first is the one to settle first."""
    if not (found := list(filter(None, holds))):
        return result
    reason = " ".join(hold.reason for hold in found).strip()
    return replace(result, status="review", reason=reason, remedy=found[0].remedy)


def overridden(result: Result, override: Override) -> Result:
    """An override stands only while what the person looked at does."""
    if not (change := _change_since(override, result)):
        adjustment = Adjustment("override", override.reason, override.score)
        result = replace(result, score=override.score, status="graded", reason="", remedy="")
        return replace(result, adjustments=(*result.adjustments, adjustment))
    if result.score is None:
        return result
    lower = result.score * override.max_score < override.score * result.max_score
    reason = (
        f"{change} since it was set to {override.score:g} of {override.max_score:g} "
        f'("{override.reason}"). It now scores {result.score:g} of {result.max_score:g}.'
    )
    lapsed = Hold("score" if lower else "accept", reason)
    own = Hold(result.remedy, result.reason) if result.remedy else None
    return held(result, *((lapsed, own) if result.remedy == "accept" else (own, lapsed)))


def _change_since(override: Override, result: Result) -> str:
    if override.submission != result.provenance.submission:
        return "The files have changed"
    if override.max_score != result.max_score:
        return "The maximum has changed"
    if override.computed is not None and (result.score or 0) > max(
        override.computed, override.score
    ):
        return "Its own score has risen"
    return ""
