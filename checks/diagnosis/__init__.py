"""Say what the code does instead. A cause is offered only when it explains all the evidence."""

from collections.abc import Iterator
from dataclasses import replace

from lassocheck.checks.cases.trial import fits_among
from lassocheck.checks.claims import Claim
from lassocheck.checks.claims.behaviour import KEEPS_STATE, inputs_unchanged, output_shape
from lassocheck.checks.claims.claim import Mistake
from lassocheck.checks.claims.edges import accuracy
from lassocheck.checks.diagnosis import (
    descent,
    differences,
    faults,
    formulas,
    patterns,
    preprocessing,
    source,
    symptoms,
)
from lassocheck.checks.diagnosis.cause import Cause
from lassocheck.checks.judging.run import Run
from lassocheck.checks.loading.program import Definition

__all__ = ["Cause", "diagnose", "source"]


def diagnose(run: Run, definition: Definition) -> list[Cause]:
    if cause := faults.disqualified(run, definition):
        return [cause]
    if run.right:
        causes = list(_small_lines(run))
        keeps_state = [cause for cause in causes if cause.id == KEEPS_STATE.id]
        return keeps_state[:1] or causes  # state can break any of the other small lines
    main = _main_cause(run, definition) or Cause("unrecognised", "Gives wrong answers", "", "")
    return [main, *(cause for cause in _small_lines(run) if cause.id != main.id)]


def _main_cause(run: Run, definition: Definition) -> Cause | None:
    """Exact explanations are tried first, and then those that only describe a pattern."""
    trials = run.fits
    exact = (
        formulas.explain(run)
        or differences.explain(run)
        or symptoms.rounding(trials)
        or symptoms.row_order(run)
        or descent.stops_early(trials)
    )
    raises = any(trial.reply.fault and not trial.reply.timed_out for trial in run.core_trials)
    if exact and raises:  # none of them explains an error, so there is more than one slip
        exact = replace(exact, earns="attempt")
    return (
        exact
        or source.notebook_global(run, definition)
        or faults.state(run, run.plan.core)
        or faults.crash(run)
        or preprocessing.explain(run)
        or patterns.explain(run)
    )


def _small_lines(run: Run) -> Iterator[Cause]:
    failed = {claim: outcome for claim, outcome in run.outcomes.items() if outcome.failures}
    covered = {id for claim in failed if claim.mistake for id in claim.mistake.covers}
    for claim, outcome in failed.items():
        # Until the answers are right, only what is wrong whatever they are can be told apart.
        distinct = run.right or claim in (output_shape, inputs_unchanged)
        mistake = claim.mistake or Mistake("unrecognised", f'Fails "{claim.title}"', "")
        if distinct and mistake.id not in covered:
            fault = outcome.failures[0].trial.reply.fault
            cause = _exactly(run, claim) or Cause.of(mistake, "")
            traceback = fault.traceback if fault else ""
            yield replace(cause, claim=claim, earns="as-judged", traceback=traceback)


def _exactly(run: Run, claim: Claim) -> Cause | None:
    """What lies behind a small line, where it is not what the line's name suggests."""
    if claim.group == "behaviour" or claim.optional:
        return None
    if claim is accuracy:
        trials = fits_among(failure.trial for failure in run.outcomes[claim].failures)
        finished = (fit for fit in run.fits if not fit.reply.cut)
        cause = symptoms.rounding([*finished, *trials]) or symptoms.snapping(trials)
        if cause := cause or descent.stops_early(trials, nearly_right=True):
            return cause
    return faults.state(run, claim)
