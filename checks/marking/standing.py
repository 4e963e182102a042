"""Mark one function: run its plans, decide its standing, and see what its callees cost it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from lassocheck.checks.claims import Claim
from lassocheck.checks.claims.edges import accuracy, zero_column, zero_response
from lassocheck.checks.claims.optimality import boundary, exact_zeros
from lassocheck.checks.diagnosis import Cause, diagnose, source
from lassocheck.checks.judging.plan import Plan
from lassocheck.checks.judging.run import Run, TimedRunner, run_plan
from lassocheck.checks.loading.program import Definition

Standing = Literal["right", "slip", "wrong", "void"]
BEST_FIRST: tuple[Standing, ...] = ("right", "slip", "wrong", "void")
# Code that fails at most this share of the cases has made a slip, whatever it is.
RARE = 1 / 15


@dataclass
class Marked:
    plan: Plan
    standing: Standing
    causes: list[Cause]
    run: Run | None = None  # None when there was nothing to call
    callee: "Marked | None" = None  # the faulty function that this one relies on
    inherited: set[Claim] = field(default_factory=set)  # the claims missed on its account
    missed: set[Claim] = field(init=False)

    def __post_init__(self) -> None:
        outcomes = self.run.outcomes if self.run else {}
        self.missed = {c for c in self.plan.checks if c not in outcomes or not outcomes[c].passed}

    @property
    def name(self) -> str:
        return self.plan.contract.function.name


def mark(
    plans: list[Plan],
    timed: TimedRunner,
    definition: Definition,
    callees: list[Marked],
    search: Callable[[Run], None] | None,
) -> Marked:
    """`plans` has one plan for each reading of the contract. The best reading counts."""
    if cause := source.unwritten(plans[0].contract.function.name, definition):
        return Marked(plans[0], "void", [cause])
    needs_retry = any(callee.plan.scale != 1 for callee in callees)
    suspect = any(callee.standing != "right" for callee in callees)
    runs: list[Run] = []
    for plan in plans:
        # A y of the wrong shape can make a right loop endless. Another divisor cannot.
        endless = [earlier.plan.contract.y_as_column for earlier in runs if earlier.fatal]
        if plan.contract.y_as_column in endless:
            continue
        run = run_plan(plan, timed, needs_retry=needs_retry, suspect=suspect)
        runs.append(run)
        if run.right:
            runs = [run]
            if search and not run.delegated:
                search(run)
            break
    candidates = [_assess(run, definition, suspect) for run in runs]
    marked = min(candidates, key=lambda m: (BEST_FIRST.index(m.standing), len(m.missed)))
    blamed = [callee for callee in callees if _caused(marked, callee)]
    if blamed:
        marked.callee = max(blamed, key=lambda callee: BEST_FIRST.index(callee.standing))
        marked.inherited = {claim for callee in blamed for claim in _caused(marked, callee)}
        if marked.callee.standing == "void":
            marked.standing = "void"
    return marked


def _assess(run: Run, definition: Definition, suspect: bool) -> Marked:
    causes = diagnose(run, definition)
    standing: Standing = "wrong"
    if any(cause.earns in ("nothing", "absent") for cause in causes):
        standing = "void"
    elif run.right:
        standing = "right"
    elif any(cause.earns == "slip" for cause in causes) or _rarely_wrong(run):
        standing = "slip"
    elif not (_shows_effort(run, causes) or (suspect and _returns_numbers(run))):
        standing = "void"
    return Marked(run.plan, standing, causes, run)


def _rarely_wrong(run: Run) -> bool:
    outcome = run.outcomes[run.plan.core]
    return outcome.complete and len(outcome.failures) <= RARE * len(outcome.findings)


def _returns_numbers(run: Run) -> bool:
    """That is all that can be asked of a function which is fed by a wrong one."""
    return any(trial.diverged or not trial.trouble for trial in run.core_trials)


def _shows_effort(run: Run, causes: list[Cause]) -> bool:
    """Whether the answers are better than noise."""
    passed = {claim for claim, outcome in run.outcomes.items() if outcome.passed}
    if not run.plan.contract.kind.penalty.sparse:
        passed.discard(exact_zeros)  # which asks only that nothing is 0
    if any(claim.group == "theorem" for claim in passed):
        return True
    judged = zip(run.core_trials, run.outcomes[run.plan.core].findings, strict=True)
    solved_one = any(trial.case.truth.any() and not finding.failed for trial, finding in judged)
    return solved_one or any(cause.earns == "attempt" for cause in causes)


def _caused(marked: Marked, callee: Marked) -> set[Claim]:
    """The claims that a function may have missed only because of one that it calls."""
    if marked.standing != "right":
        return marked.missed if callee.standing != "right" or _undone_by(marked, callee) else set()
    if callee.standing == "void":  # this function is right, so it does not rely on that one
        return set()
    knock_on = {accuracy} if callee.standing != "right" else set()
    if boundary in callee.missed:
        knock_on |= {zero_response, zero_column}
    return marked.missed & (callee.missed | knock_on)


def _undone_by(marked: Marked, callee: Marked) -> bool:
    """Whether a callee that is right could still have made its caller wrong."""
    if marked.standing != "wrong" or marked.run is None:
        return False
    if callee.plan.contract.kind.answer == "solution":  # by overwriting y, which a path reuses
        return any(claim.group == "behaviour" or claim is accuracy for claim in callee.missed)
    failures = marked.run.outcomes[marked.plan.core].failures
    return boundary in callee.missed and all(f.trial.trouble for f in failures)
