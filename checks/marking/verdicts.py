"""Write up a marked function: a verdict for each claim, and a plot of its path."""

import numpy as np

from lassocheck.checks.base.tolerances import MARGIN
from lassocheck.checks.cases.kind_groups import THRESHOLDS
from lassocheck.checks.cases.trial import fits_among
from lassocheck.checks.claims import Claim, Finding
from lassocheck.checks.judging.run import Run
from lassocheck.checks.marking.examples import example, smallest_failure
from lassocheck.checks.marking.standing import Marked
from lassocheck.checks.report.data import Part, PathPlot, Verdict


def unscored_part(marked: Marked, *, explain: bool) -> Part:
    """With `explain`, the function is called again to find small examples."""
    return Part(
        marked.plan.contract.key,
        marked.name,
        tuple(_verdict(marked, claim, explain) for claim in marked.plan.checks),
        marked.standing,
        inherits=marked.callee.name if marked.callee else "",
        inherited=tuple(sorted(claim.id for claim in marked.inherited)),
    )


def path_plot(marked: Marked) -> PathPlot | None:
    """The student's path beside the true one, where they can be seen to differ."""
    for trial in fits_among(marked.run.trials.values() if marked.run else ()):
        case = trial.case
        visible = not trial.trouble and case.family == "sweep" and trial.errors.max() > MARGIN
        if visible and case.truth.shape[1] > 1:
            alphas = marked.plan.contract.penalties(case).tolist()
            theirs, ours = (np.divide(b, case.spread).tolist() for b in (trial.betas, case.truth))
            return PathPlot(marked.name, alphas, theirs, ours)
    return None


def _verdict(marked: Marked, claim: Claim, explain: bool) -> Verdict:
    run = marked.run
    absent = any(cause.earns == "absent" for cause in marked.causes)
    outcome = run.outcomes.get(claim) if run and not absent else None
    if run and outcome and outcome.failures:
        return _failed(marked, run, claim, explain)
    if outcome and outcome.passed and marked.standing != "void":
        usage = max((finding.usage for finding in outcome.findings), default=0.0)
        return Verdict(claim.id, claim.title, "passed", 0, 0, usage=float(f"{usage:.2g}"))
    return Verdict(claim.id, claim.title, "not-run", 0, 0, _excuse(marked, claim))


def _failed(marked: Marked, run: Run, claim: Claim, explain: bool) -> Verdict:
    outcome = run.outcomes[claim]
    finding, shown = outcome.failures[0], None
    if explain:
        finding = smallest_failure(run, claim)
        shown = example(marked.plan.contract, finding)
    total = len(outcome.findings)
    count = f" It fails on {len(outcome.failures)} of {total} cases." * (total > 1)
    return Verdict(claim.id, claim.title, "failed", 0, 0, _sentence(finding) + count, shown)


def _sentence(finding: Finding) -> str:
    case = finding.trial.case
    n, p = case.X.shape
    where = "In this example" if case.kind in THRESHOLDS else f"In this {n}×{p} example"
    return f"{where}, {finding.message.rstrip('.')}."


def _excuse(marked: Marked, claim: Claim) -> str:
    if marked.standing == "void":
        reason = marked.causes[0].title if marked.causes else "It gives no usable answers"
        return f"{reason}, so this function earns nothing."
    if claim.group == "edge":
        return f'Judged once "{marked.plan.core.title}" passes.'
    if marked.run and marked.run.fatal:
        return f"Not reached, as an earlier case stopped it: {marked.run.fatal.message}."
    return "Not reached, as the function diverged on an earlier case."
