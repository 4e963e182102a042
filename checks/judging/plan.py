"""The cases that each claim asks of one function. A plan is made once, for a whole class."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from lassocheck.checks.assignment.own_claims import claims_for
from lassocheck.checks.base.tolerances import GRADIENT_CONDITION, RETRY_SCALE
from lassocheck.checks.cases.case import Case
from lassocheck.checks.cases.contract import Contract
from lassocheck.checks.claims import CLAIMS, Claim
from lassocheck.checks.claims.descent import converges
from lassocheck.checks.judging.sweeps import enough_sweeps
from lassocheck.checks.running.protocol import Job

# The cases that one check of a claim takes: usually one, or else a case's variants.
Item = Sequence[Case]


def items(claim: Claim, cases: Iterable[Case], limit: int | None = None) -> list[Item]:
    return [claim.variants(case) for case in islice(filter(claim.applies, cases), limit)]


@dataclass(eq=False)
class Plan:
    contract: Contract
    cases: list[Case]
    examples: list[Case]
    scale: float = 1.0
    original: "Plan | None" = None  # if this is its retry, or spares it the slow problem

    @property
    def core(self) -> Claim:
        return CLAIMS[self.contract.kind.core]

    @cached_property
    def checks(self) -> dict[Claim, list[Item]]:
        claims = [claims_for(self.contract)[id] for id in self.contract.function.claims]
        return {claim: items(claim, self._fair(claim), claim.sample) for claim in claims}

    def _fair(self, claim: Claim) -> list[Case]:
        """The bank is screened for coordinate descent. A gradient method needs easier problems."""
        if not self.contract.takes_gradient_steps:
            return self.cases
        cases = list(filter(claim.applies, self.cases))
        return list(filter(self.suits, cases)) or sorted(cases, key=_condition)[:1]

    def suits(self, case: Case) -> bool:
        return not self.contract.takes_gradient_steps or _condition(case) <= GRADIENT_CONDITION

    @cached_property
    def illustrations(self) -> dict[Claim, list[Item]]:
        return {claim: items(claim, filter(self.suits, self.examples)) for claim in self.checks}

    @cached_property
    def retry(self) -> "Plan":
        """The same plan at unit scale, for a solver that timed out."""
        cases, examples = (
            [case.scaled(RETRY_SCALE) for case in cases] for cases in (self.cases, self.examples)
        )
        return Plan(self.contract, cases, examples, RETRY_SCALE, self)

    @cached_property
    def relayed(self) -> "Plan":
        """For a path that only hands each penalty to a solver that has passed the slow problem.
        The other cases stay, as they are further chances for a mistake in that solver to show."""
        plan = Plan(self.contract, self.cases, self.examples, original=self)
        plan.checks = self.checks.copy()
        easy = [case for case in self.cases if case.family == "orthonormal"]
        if easy and converges in plan.checks:
            plan.checks[converges] = [[easy[0].at_unit_scale()]]
        return plan

    @cached_property
    def _jobs(self) -> dict[Case, Job]:
        return {case: self.contract.job(case) for case in flatten(*self.checks.values())}

    @cached_property
    def _brief_jobs(self) -> dict[Case, Job]:
        """The first case is run in full, for whatever only many sweeps would show."""
        first = self.checks[self.core][0][0]
        return {
            case: replace(job, manner=job.manner._replace(sweeps=enough_sweeps(case)))
            for case, job in self._jobs.items()
            if case is not first
        }

    def job(self, case: Case, *, briefly: bool = False) -> Job:
        brief = self._brief_jobs.get(case) if briefly else None
        return brief or self._jobs.get(case) or self.contract.job(case)


def _condition(case: Case) -> float:
    return float(case.curvatures[-1] / case.curvatures[0])


def flatten(*checks: Iterable[Item]) -> list[Case]:
    """Each case once, in order."""
    return list(dict.fromkeys(case for items in checks for item in items for case in item))
