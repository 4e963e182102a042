"""Say what the code does instead. A cause is offered only when it explains all the evidence."""

from collections.abc import Iterator
from dataclasses import replace

from lassocheck.checks.claims import Claim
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
    return list(causes.values())


def _main_cause(sitting: Sitting, definition: Definition) -> Cause | None:
    """Exact explanations are tried first, and then those that only describe a pattern."""
    return (
        formulas.explain(sitting)
        or symptoms.rounding(sitting.core_trials)
        or symptoms.row_order(sitting)
        or descent.stops_early(sitting.core_trials)
        or source.notebook_global(sitting, definition)
        or faults.state(sitting, sitting.paper.core)
        or faults.crash(sitting)
        or preprocessing.explain(sitting)
        or patterns.explain(sitting)
    )


def _small_lines(sitting: Sitting) -> Iterator[Cause]:
    failed = {claim: outcome for claim, outcome in sitting.outcomes.items() if outcome.failures}
    covered = {id for claim in failed if claim.mistake for id in claim.mistake.covers}
    for claim, outcome in failed.items():
        # Until the answers are right, only what is wrong whatever they are can be told apart.
        telling = sitting.right or claim.id in ("output-shape", "inputs-unchanged")
        if telling and claim.mistake and claim.mistake.id not in covered:
            trial = outcome.failures[0].shown[-1][0]
            id, title, hint, _ = claim.mistake
            message = f"{claim.statement} But in one case {outcome.failures[0].message}."
            traceback = trial.reply.fault.traceback if trial.reply.fault else ""
            cause = _exactly(sitting, claim) or Cause(id, title, message, hint, traceback=traceback)
            yield replace(cause, claim=claim, earns="as-judged")


def _exactly(sitting: Sitting, claim: Claim) -> Cause | None:
    """What lies behind a small line, where it is not what the line's name suggests."""
    if claim.kind == "manners":
        return None
    if claim.id == "accuracy":
        trials = [failure.shown[-1][0] for failure in sitting.outcomes[claim].failures]
        if cause := symptoms.rounding(trials) or descent.stops_early(trials, nearly_right=True):
            return cause
    return faults.state(sitting, claim)
