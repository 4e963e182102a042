"""Mark one function: sit its papers, decide its standing, and write its verdicts."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from lassocheck.checks.claims import Claim, Finding
from lassocheck.checks.claims.optimality import boundary
from lassocheck.checks.claims.robustness import accuracy, zero_column, zero_response
from lassocheck.checks.diagnosis import Cause, diagnose, source
from lassocheck.checks.examples import example, smallest_failure
from lassocheck.checks.paper import Paper
from lassocheck.checks.program import Definition
from lassocheck.checks.report import Part, PathPlot, Verdict
from lassocheck.checks.sitting import Invigilator, Sitting, sit

Standing = Literal["right", "slip", "wrong", "void"]
BEST_FIRST: tuple[Standing, ...] = ("right", "slip", "wrong", "void")
# With these there is no code of the student's own to pass a verdict on.
NOT_JUDGED = ("missing", "not-written", "syntax-error", "delegates")
# These are recognised only when each step is right, so no callee is to blame for them.
SOUND_STEPS = ("stops-early", "centres", "standardises", "path-order", "path-repeats", "path-skips")


@dataclass
class Marked:
    paper: Paper
    standing: Standing
    causes: list[Cause]
    sitting: Sitting | None = None  # None when there was nothing to call
    callee: "Marked | None" = None  # the faulty function that this one relies on
    inherited: set[Claim] = field(default_factory=set)  # the claims missed on its account
    missed: set[Claim] = field(init=False)

    def __post_init__(self) -> None:
        outcomes = self.sitting.outcomes if self.sitting else {}
        self.missed = {
            c for c in self.paper.questions if c not in outcomes or not outcomes[c].passed
        }

    @property
    def name(self) -> str:
        return self.paper.contract.function.name

    def part(self, *, explain: bool) -> Part:
        """With `explain`, the function is called again to find small examples."""
        verdicts = tuple(self._verdict(claim, explain) for claim in self.paper.questions)
        inherits = self.callee.name if self.callee else ""
        inherited = tuple(sorted(claim.id for claim in self.inherited))
        role = self.paper.contract.role
        return Part(role, self.name, verdicts, self.standing, inherits, inherited=inherited)

    def _verdict(self, claim: Claim, explain: bool) -> Verdict:
        sitting = self.sitting
        judged = not any(cause.id in NOT_JUDGED for cause in self.causes)
        outcome = sitting.outcomes.get(claim) if sitting and judged else None
        if sitting and outcome and outcome.failures:
            finding = outcome.failures[0]
            if explain:
                main = claim is self.paper.core or self.standing == "right"
                finding = smallest_failure(sitting, claim, shrink=main and not self.callee)
            total = len(outcome.findings)
            count = f" It fails on {len(outcome.failures)} of {total} cases." * (total > 1)
            shown = example(self.paper.contract, finding) if explain else None
            return Verdict(claim.id, claim.title, "failed", 0, 0, told(finding) + count, shown)
        if outcome and outcome.passed and self.standing != "void":
            usage = max((finding.usage for finding in outcome.findings), default=0.0)
            return Verdict(claim.id, claim.title, "passed", 0, 0, usage=float(f"{usage:.2g}"))
        return Verdict(claim.id, claim.title, "not-run", 0, 0, self._excuse(claim))

    def _excuse(self, claim: Claim) -> str:
        if self.standing == "void":
            reason = self.causes[0].title if self.causes else "It gives no usable answers"
            return f"{reason}, so this function earns nothing."
        if self.sitting and self.sitting.fatal:
            return f"Not reached, as an earlier case stopped it: {self.sitting.fatal.message}."
        if claim.kind != "edge":
            return "Not reached, as the function diverged on an earlier case."
        return f'Judged once "{self.paper.core.title}" passes.'

    def plot(self) -> PathPlot | None:
        """The student's path beside the true one, where they can be seen to differ."""
        for case, trial in self.sitting.trials.items() if self.sitting else ():
            visible = not trial.trouble and case.family == "sweep" and trial.errors.max() > 0.01
            if visible and case.truth.shape[1] > 1:
                alphas = self.paper.contract.penalties(case).tolist()
                theirs, ours = (
                    np.divide(b, case.spread).tolist() for b in (trial.betas, case.truth)
                )
                return PathPlot(self.name, alphas, theirs, ours)
        return None


def told(finding: Finding) -> str:
    case = finding.shown[-1][0].case
    n, p = case.X.shape
    where = "In this example" if case.role == "threshold" else f"In this {n}×{p} example"
    return f"{where}, {finding.message.rstrip('.')}."


def mark(
    papers: list[Paper], invigilator: Invigilator, definition: Definition, callees: list[Marked]
) -> Marked:
    """`papers` has one paper for each reading of the contract. The best reading counts."""
    if cause := source.unwritten(papers[0].contract.function.name, definition):
        return Marked(papers[0], "void", [cause])
    needs_retry = any(callee.paper.scale != 1 for callee in callees)
    suspect = any(callee.standing != "right" for callee in callees)
    sittings = []
    for paper in papers:
        sitting = sit(paper, invigilator, needs_retry=needs_retry, suspect=suspect)
        sittings.append(sitting)
        if sitting.fatal or sitting.right:
            break
    candidates = [
        _assess(s, definition, suspect) for s in ([sitting] if sitting.right else sittings)
    ]
    marked = min(candidates, key=lambda m: (BEST_FIRST.index(m.standing), len(m.missed)))
    blamed = [callee for callee in callees if _caused(marked, callee)]
    if blamed:
        marked.callee = max(blamed, key=lambda callee: BEST_FIRST.index(callee.standing))
        marked.inherited = {claim for callee in blamed for claim in _caused(marked, callee)}
        if marked.callee.standing == "void":
            marked.standing = "void"
    return marked


def _assess(sitting: Sitting, definition: Definition, suspect: bool) -> Marked:
    causes = diagnose(sitting, definition)
    standing: Standing = "wrong"
    if any(cause.earns == "nothing" for cause in causes):
        standing = "void"
    elif sitting.right:
        standing = "right"
    elif any(cause.earns == "slip" for cause in causes):
        standing = "slip"
    elif not (_shows_effort(sitting, causes) or (suspect and _returns_numbers(sitting))):
        standing = "void"
    return Marked(sitting.paper, standing, causes, sitting)


def _returns_numbers(sitting: Sitting) -> bool:
    """That is all that can be asked of a function which is fed by a wrong one."""
    return any(trial.diverged or not trial.trouble for trial in sitting.core_trials)


def _shows_effort(sitting: Sitting, causes: list[Cause]) -> bool:
    """Whether the answers are better than noise."""
    if any(claim.kind == "theorem" and o.passed for claim, o in sitting.outcomes.items()):
        return True
    judged = zip(sitting.core_trials, sitting.outcomes[sitting.paper.core].findings, strict=True)
    solved_one = any(trial.case.truth.any() and not finding.failed for trial, finding in judged)
    return solved_one or any(cause.earns == "attempt" for cause in causes)


def _caused(marked: Marked, callee: Marked) -> set[Claim]:
    """The claims that a function may have missed only because of one that it calls."""
    if marked.standing != "right":
        its_own = {cause.id for cause in marked.causes} - {cause.id for cause in callee.causes}
        if its_own.intersection(SOUND_STEPS):
            return set()
        # A callee that overwrites its inputs, say, can be right and still ruin its caller.
        flawed = any(
            claim.kind == "manners" or claim in (accuracy, boundary) for claim in callee.missed
        )
        return marked.missed if callee.standing != "right" or flawed else set()
    if callee.standing == "void":  # this function is right, so it does not rely on that one
        return set()
    knock_on = {accuracy} if callee.standing != "right" else set()
    if boundary in callee.missed:
        knock_on |= {zero_response, zero_column}
    return marked.missed & (callee.missed | knock_on)
