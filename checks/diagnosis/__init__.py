"""Say what the code does instead. A cause is offered only when it explains all the evidence."""

from collections.abc import Iterator

from lassocheck.checks.diagnosis import descent, faults, formulas, preprocessing, source, symptoms
from lassocheck.checks.diagnosis.cause import Cause
from lassocheck.checks.program import Definition
from lassocheck.checks.sitting import Sitting

__all__ = ["Cause", "diagnose", "source"]


def diagnose(sitting: Sitting, definition: Definition) -> list[Cause]:
    if cause := faults.disqualified(sitting, definition):
        return [cause]
    main = [] if sitting.right else list(filter(None, [_main_cause(sitting, definition)]))
    causes = {cause.id: cause for cause in reversed([*main, *_small_lines(sitting)])}
    return list(reversed(causes.values()))


def _main_cause(sitting: Sitting, definition: Definition) -> Cause | None:
    """Exact explanations are tried first, and then those that only describe a pattern."""
    if faults.first_trouble(sitting):
        return (
            source.notebook_global(sitting, definition)
            or faults.state(sitting)
            or faults.crash(sitting)
        )
    return (
        formulas.explain(sitting)
        or symptoms.rounding(sitting.core_trials)
        or symptoms.row_order(sitting)
        or descent.stops_early(sitting.core_trials)
        or source.notebook_global(sitting, definition)
        or faults.state(sitting)
        or preprocessing.explain(sitting)
        or symptoms.pattern(sitting)
    )


def _small_lines(sitting: Sitting) -> Iterator[Cause]:
    failed = {claim: outcome for claim, outcome in sitting.outcomes.items() if outcome.failures}
    covered = {id for claim in failed if claim.mistake for id in claim.mistake.covers}
    for claim, outcome in failed.items():
        if not claim.mistake or claim.mistake.id in covered:
            continue
        # Until the answers are right, only what is wrong whatever they are can be told apart.
        if not sitting.right and claim.id not in ("output-shape", "inputs-unchanged"):
            continue
        trial = outcome.failures[0].shown[-1][0]
        if claim.id == "accuracy":
            failing = [failure.shown[-1][0] for failure in outcome.failures]
            trials = [t for t in failing if not t.trouble]
            if exact := symptoms.rounding(trials) or descent.stops_early(trials, nearly_right=True):
                yield Cause(exact.id, exact.title, exact.message, exact.hint, claim=claim)
                continue
        id, title, hint, _ = claim.mistake
        message = f"It breaks this rule: {claim.statement} Here {outcome.failures[0].message}."
        traceback = trial.reply.fault.traceback if trial.reply.fault else ""
        yield Cause(id, title, message, hint, traceback=traceback, claim=claim)
