"""Say what the code does instead. A cause is offered only when it explains all the evidence."""

from collections.abc import Iterator
from dataclasses import replace

from lassocheck.checks.claims import Claim
from lassocheck.checks.claims.edges import accuracy
from lassocheck.checks.claims.manners import KEEPS_STATE, inputs_unchanged, output_shape
from lassocheck.checks.diagnosis import (
    descent,
    faults,
    formulas,
    patterns,
    preprocessing,
    source,
    symptoms,
)
from lassocheck.checks.diagnosis.cause import Cause
from lassocheck.checks.program import Definition
from lassocheck.checks.sitting import Sitting

__all__ = ["Cause", "diagnose", "source"]


def diagnose(sitting: Sitting, definition: Definition) -> list[Cause]:
    if cause := faults.disqualified(sitting, definition):
        return [cause]
    main = None if sitting.right else _main_cause(sitting, definition)
    causes: dict[str, Cause] = {}
    for cause in filter(None, [main, *_small_lines(sitting)]):
        causes.setdefault(cause.id, cause)
    if sitting.right and KEEPS_STATE.id in causes:  # it can break any of the other small lines
        return [causes[KEEPS_STATE.id]]
    return list(causes.values())


def _main_cause(sitting: Sitting, definition: Definition) -> Cause | None:
    """Exact explanations are tried first, and then those that only describe a pattern."""
    trials = sitting.core_trials
    return (
        formulas.explain(sitting)
        or symptoms.rounding(trials)
        or _own(symptoms.row_order(sitting) or descent.stops_early(trials))
        or source.notebook_global(sitting, definition)
        or faults.state(sitting, sitting.paper.core)
        or faults.crash(sitting)
        or _own(preprocessing.explain(sitting))
        or patterns.explain(sitting)
    )


def _own(cause: Cause | None) -> Cause | None:
    return cause and replace(cause, steps_are_right=True)


def _small_lines(sitting: Sitting) -> Iterator[Cause]:
    failed = {claim: outcome for claim, outcome in sitting.outcomes.items() if outcome.failures}
    covered = {id for claim in failed if claim.mistake for id in claim.mistake.covers}
    for claim, outcome in failed.items():
        # Until the answers are right, only what is wrong whatever they are can be told apart.
        distinct = sitting.right or claim in (output_shape, inputs_unchanged)
        if distinct and claim.mistake and claim.mistake.id not in covered:
            failure = outcome.failures[0]
            fault = failure.trial.reply.fault
            named = Cause.of(claim.mistake, f"For example, {failure.message}.")
            cause = _exactly(sitting, claim) or named
            traceback = fault.traceback if fault else ""
            yield replace(cause, claim=claim, earns="as-judged", traceback=traceback)


def _exactly(sitting: Sitting, claim: Claim) -> Cause | None:
    """What lies behind a small line, where it is not what the line's name suggests."""
    if claim.kind == "manners":
        return None
    if claim is accuracy:
        trials = [failure.trial for failure in sitting.outcomes[claim].failures]
        cause = symptoms.rounding([*sitting.core_trials, *trials]) or symptoms.snapping(trials)
        if cause := cause or descent.stops_early(trials, nearly_right=True):
            return cause
    return faults.state(sitting, claim)
