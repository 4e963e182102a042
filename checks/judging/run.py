"""Run one plan on one function. Each case is called once and feeds every claim that applies."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from lassocheck.checks.cases.case import Case
from lassocheck.checks.cases.kind_groups import SOLVERS
from lassocheck.checks.cases.trial import Fit, Trial, fits_among
from lassocheck.checks.claims import Claim, Finding
from lassocheck.checks.judging.plan import Item, Plan, flatten
from lassocheck.checks.judging.timed import TimedRunner
from lassocheck.checks.running.patching import Patch
from lassocheck.checks.running.protocol import Fault

# A solver that never converges burns all its sweeps on every case. So look after a few: stop
# if it diverged, and if it failed half of them, call it only for open claims with FEW cases.
FIRST_LOOK = 8
HOPELESS = 4
FEW = 5
# The first attempt at a solver gets this share of the time, as a timeout there is only retried.
FIRST_ATTEMPT = 1 / 3
# An answer that was cut short counts only if it uses less than this share of every tolerance.
CLEAR_PASS = 0.5
FATAL = ("timeout", "died", "limit")


@dataclass
class Outcome:
    """How one claim fared."""

    items: list[list[Trial]]
    findings: list[Finding]  # one for each item
    complete: bool

    @cached_property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.failed]

    @property
    def passed(self) -> bool:
        return self.complete and not self.failures


class Run:
    def __init__(self, plan: Plan, timed: TimedRunner, *, last_chance: bool) -> None:
        self.plan, self.timed, self.last_chance = plan, timed, last_chance
        self.trials: dict[Case, Trial] = {}
        self.fatal: Fault | None = None
        self.cut_short = False  # it timed out on the core claim, and is not known to be wrong
        self.seconds_since_judged = 0.0
        self.outcomes: dict[Claim, Outcome] = {}
        self._retried: dict[Claim, Outcome] = {}
        self._findings: dict[tuple[Claim, tuple[Case, ...]], Finding] = {}

    @property
    def timed_out(self) -> bool:
        return self.fatal is not None and self.fatal.kind == "timeout"

    @property
    def right(self) -> bool:
        return self.outcomes[self.plan.core].passed

    @property
    def was_cut(self) -> bool:
        return any(trial.reply.cut for trial in self.trials.values())

    @cached_property
    def delegated(self) -> str:
        return max((trial.reply.delegated for trial in self.trials.values()), default="")

    @property
    def core_trials(self) -> list[Trial]:
        return [trial for [trial] in self.outcomes[self.plan.core].items]

    @property
    def fits(self) -> list[Fit]:
        return fits_among(self.core_trials)

    @property
    def missed(self) -> set[Claim]:
        passed = {claim for claim, outcome in self.outcomes.items() if outcome.passed}
        return self.plan.checks.keys() - passed

    def failures(self, claim: Claim) -> list[Finding]:
        return self.outcomes[claim].failures if claim in self.outcomes else []

    def patched(self, patch: Patch) -> "Run":
        """A run of the same plan on changed code, with nothing called yet."""
        return Run(self.plan, replace(self.timed, patch=patch), last_chance=True)

    def complete_briefly(self) -> bool:
        """Call it with its sweeps cut short. Returns whether that settled every claim.

        A cut may send code down its branch for not having converged. So all that such a call can
        show is a clear pass, and whatever else it does is no evidence.
        """
        checks, core = self.plan.checks, self.plan.core
        for items in (checks[core][:1], checks[core][:FIRST_LOOK], checks[core]):
            if self.ask(flatten(items), briefly=True) or self.judge(core, items).failures:
                return False
        if not self.was_cut or self.ask(flatten(*checks.values()), briefly=True):
            return False
        if any(trial.reply.delegated for trial in self.trials.values()):
            return False
        self._conclude(checks)
        missed = self.missed
        doubtful = {
            trial.case
            for outcome in self.outcomes.values()
            for item, finding in zip(outcome.items, outcome.findings, strict=True)
            if finding.usage > CLEAR_PASS and any(trial.reply.cut for trial in item)
            for trial in item
        }
        if not doubtful:
            return True
        self.timed.runner.restart()  # it may remember the answers that were cut short
        again = [case for case in self.trials if case in doubtful]
        self.trials = {case: trial for case, trial in self.trials.items() if case not in doubtful}
        self._findings = {k: f for k, f in self._findings.items() if doubtful.isdisjoint(k[1])}
        self.outcomes = {}
        stopped = self.ask(again)
        self._conclude(checks)
        # If the verdicts differ, they may depend on earlier calls.
        return not stopped and self.missed == missed

    def complete(self, *, suspect: bool) -> None:
        """`suspect` says that the function calls one already found to be wrong. Then all that
        matters is whether it works nonetheless."""
        checks, core = self.plan.checks, self.plan.core
        solver = self.plan.contract.kind in SOLVERS
        suspect &= solver
        settled = diverged = False
        for count in range(1, len(checks[core]) + 1) if suspect else (FIRST_LOOK, None):
            if not (self.fatal or diverged or settled):
                self.ask(flatten(checks[core][:count]))
                failures = len(self.judge(core, checks[core][: count or FIRST_LOOK]).failures)
                diverged = solver and any(trial.diverged for trial in self.trials.values())
                settled = solver and failures >= (1 if suspect else HOPELESS)
        right = self.judge(core, checks[core]).passed
        claims = [claim for claim in checks if claim.group != "edge" or right]
        wrong = (f for f in self.judge(core, checks[core]).failures if not f.trial.reply.timed_out)
        self.cut_short = self.timed_out and not (suspect or any(wrong))
        if not (self.fatal or diverged or (suspect and not right)):
            self._ask_claims([claim for claim in claims if not settled or self._is_open(claim)])
        self._conclude(claims)

    def _conclude(self, claims: Iterable[Claim]) -> None:
        self.outcomes = {claim: self.judge(claim, self.plan.checks[claim]) for claim in claims}
        self.outcomes |= self._retried

    def _is_open(self, claim: Claim) -> bool:
        outcome = self.judge(claim, self.plan.checks[claim])
        return not (outcome.failures or outcome.complete) and len(self.plan.checks[claim]) <= FEW

    def _ask_claims(self, claims: list[Claim]) -> None:
        """A hang on an edge case settles the claims that needed it, and the rest go on."""
        checks = self.plan.checks
        while stopped := self.ask(flatten(*(checks[claim] for claim in claims))):
            needing = [claim for claim in claims if stopped in flatten(checks[claim])]
            claims = [claim for claim in claims if claim not in needing]
            if self.timed_out and not self.last_chance:
                self._retry(needing)

    def _retry(self, claims: list[Claim]) -> None:
        """Only these claims, as the others were fairly judged at the large scale."""
        retry = Run(self.plan.retry, self.timed, last_chance=True)
        retry._ask_claims(claims)
        self._retried |= {c: retry.judge(c, retry.plan.checks[c]) for c in claims}
        self.trials |= retry.trials

    def ask(self, cases: list[Case], *, briefly: bool = False) -> Case | None:
        """Call the function on those not yet answered. Returns the case that stopped it, if any."""
        pending = [case for case in cases if case not in self.trials]
        share = 1.0 if self.last_chance else FIRST_ATTEMPT
        trials = self.timed.answer(self.plan, pending, share, briefly=briefly)
        self.seconds_since_judged += sum(trial.reply.seconds for trial in trials if self.outcomes)
        self.trials |= {trial.case: trial for trial in trials}
        if trials and (fault := trials[-1].reply.fault) and fault.kind in FATAL:
            self.fatal = fault
            return trials[-1].case
        return None

    def judge(self, claim: Claim, items: list[Item]) -> Outcome:
        answered = [item for item in items if all(case in self.trials for case in item)]
        findings = [self._finding(claim, tuple(item)) for item in answered]
        # Behaviour is judged on whichever calls were made.
        complete = bool(answered) and (claim.group == "behaviour" or len(answered) == len(items))
        return Outcome(
            [[self.trials[case] for case in item] for item in answered],
            findings,
            complete,
        )

    def add(self, claim: Claim, more: Outcome) -> None:
        """Count further cases, which were called after the plan's own."""
        known = self.outcomes[claim]
        items, findings = known.items + more.items, known.findings + more.findings
        self.outcomes[claim] = Outcome(items, findings, known.complete)

    def _finding(self, claim: Claim, item: tuple[Case, ...]) -> Finding:
        if (claim, item) not in self._findings:
            self._findings[claim, item] = claim.judge([self.trials[case] for case in item])
        return self._findings[claim, item]


def run_plan(
    plan: Plan, timed: TimedRunner, *, needs_retry: bool, suspect: bool, relays: bool = False
) -> Run:
    """A stopping rule near machine precision may never be met at the large scale, so a solver
    that times out there (or calls one that did) runs the whole plan at unit scale."""
    iterative = plan.contract.kind in SOLVERS
    if iterative and not needs_retry:
        run = _first_attempt(plan.relayed if relays else plan, timed, suspect=suspect)
        if not run.cut_short:
            return run
    run = Run(plan.retry if iterative else plan, timed, last_chance=True)
    run.complete(suspect=suspect)
    return run


def _first_attempt(plan: Plan, timed: TimedRunner, *, suspect: bool) -> Run:
    run, wasted = Run(plan, timed, last_chance=False), timed.wasted
    if not (suspect or plan.contract.takes_gradient_steps):
        if run.complete_briefly():
            return run
        # A call that ended its process could not say whether it was cut. The first never is.
        if run.outcomes or run.was_cut or (run.fatal and len(run.trials) > 1):
            timed.runner.restart()
            run, timed.wasted = Run(plan, timed, last_chance=False), wasted
    run.complete(suspect=suspect)
    return run
