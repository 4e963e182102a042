"""Look for one small edit that makes a claim pass. It proves where the mistake is, and that it is
one slip. Where there is a grade, budgets are counts, so that load cannot move it."""

import difflib
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from lassocheck.checks.cases.given import CENSUS, GivenCase
from lassocheck.checks.claims import Claim
from lassocheck.checks.claims.descent import converges
from lassocheck.checks.claims.edges import accuracy, zero_column, zero_response
from lassocheck.checks.claims.optimality import boundary
from lassocheck.checks.diagnosis.code import OwnCode, Spot
from lassocheck.checks.diagnosis.edits import HINTS, Edit, Editor
from lassocheck.checks.diagnosis.r_edits import REditor
from lassocheck.checks.judging.plan import flatten
from lassocheck.checks.judging.run import Run
from lassocheck.checks.loading.program import Statement
from lassocheck.checks.running.patching import Patch

CORE_EDITS = 2000  # to try, where the score depends on it
SMALL_EDITS = 500
COSTLY_EDITS = 200  # where each call of a compared function is long
SLOW_EDITS = 40  # on the problem that needs hundreds of sweeps
AT_A_TIME = 24
# The rounds allowed of a loop, on one small case and then on all. No case needs over 50 sweeps.
SWEEPS = 60, 200
STEPS = 200, 2000  # if the loop has none inside it
GRADIENT_STEPS = 500
ALL_ROUNDS = 5000
MOST_STOPS = 2  # edits that time out or end the process
MOST_ENDLESS = 300  # edits that use up their rounds
LONGEST_CODE = 20_000  # characters of one statement


class Mend(NamedTuple):
    statement: Statement
    edit: Edit

    @property
    def spot(self) -> Spot:
        return Spot(self.statement, self.statement.line + self.edit.line - 1)

    @property
    def code(self) -> str:
        return self.edit.applied(self.statement.code)

    @property
    def difference(self) -> str:
        lines = difflib.ndiff(self.statement.code.splitlines(), self.code.splitlines())
        return "\n".join(line[:200] for line in lines if line[0] in "+-")


class Mender:
    """Searches one function's code for an edit that mends one failed claim."""

    def __init__(self, run: Run, code: OwnCode, claim: Claim) -> None:
        self.run, self.code, self.claim = run, code, claim
        outcome = run.outcomes[claim]
        failures = [
            item for item, f in zip(outcome.items, outcome.findings, strict=True) if f.failed
        ]
        first = min(
            [item for item in failures if item[0].case.family != CENSUS] or failures,
            key=lambda item: sum(t.case.X.size * len(t.case.alphas) for t in item),
        )
        fault = next(filter(None, (trial.reply.fault for trial in first)), None)
        self.raised_at = code.raised_at(fault.traceback) if fault else None
        self.nearest: Spot | None = None  # where an edit came closest, if none mends it
        self._first = [trial.case for trial in first]
        self._rounds = ALL_ROUNDS if claim is converges else SWEEPS[0] if code.nests else STEPS[0]
        if run.plan.contract.takes_gradient_steps:
            self._rounds = GRADIENT_STEPS
        self._catches = Counter(item[-1].case for item in failures if item is not first)
        self._stops = self._endless = 0

    def find(self, known: Iterable[Mend] = ()) -> Mend | None:
        """`known` are tried first: they mended other functions, which may share code with this."""
        statements = self.code.statements
        for mend in known:
            if mend.statement in statements and self.mends(mend, self.claim):
                return mend
        unchanged = [Mend(each, Edit("", 1, 0, 0, "")) for each in statements[:1]]
        nearest = max((usage for _, usage in self._screened(unchanged)), default=0)
        if nearest <= 1:
            return None  # it depends on earlier calls, so any edit would seem to mend it
        nearest *= (self.claim is self.run.plan.core) / 3
        for mend, usage in self._screened(self._candidates()):
            if usage <= 1 and self.mends(mend, self.claim):
                return mend
            if usage < nearest:
                nearest, self.nearest = usage, mend.spot
        return None

    def mends(self, mend: Mend, claim: Claim) -> bool:
        """On all the claim's cases, with the core claim still holding."""
        rounds = ALL_ROUNDS if claim is converges else SWEEPS[1] if self.code.nests else STEPS[1]
        rounds = max(rounds, ALL_ROUNDS * self.run.plan.contract.takes_gradient_steps)
        plan, edited = self.run.plan, self.run.patched(self._patch(mend, rounds))
        for each, limit in ((claim, None), (plan.core, 4)):
            items = sorted(plan.checks[each][:limit], key=lambda item: -self._catches[item[-1]])
            for chunk in (items[:1], items[1:3], items[3:8], items[8:]):
                self._stops += bool(edited.ask(flatten(chunk)))
                failures = edited.judge(each, chunk).failures
                self._catches.update(failure.trial.case for failure in failures)
                if edited.fatal or failures:
                    return False
        return not edited.delegated

    def _screened(self, mends: list[Mend]) -> Iterator[tuple[Mend, float]]:
        """Each with its error on one failing case, as a share of the tolerance."""
        plan, timed, cases = self.run.plan, self.run.timed, self._first
        while mends and self._stops <= MOST_STOPS and self._endless <= MOST_ENDLESS:
            if timed.edit_seconds <= 0:
                return
            patches = [self._patch(mend, self._rounds) for mend in mends[:AT_A_TIME]]
            jobs = [plan.job(case).under(patch) for patch in patches for case in cases]
            replies = timed.runner.run(self.code.name, jobs, timed.limit)
            self._stops += replies[-1].ends_run
            timed.edit_seconds -= sum(reply.seconds for reply in replies)
            self._endless += sum(r.fault.message == "TooManyRounds" for r in replies if r.fault)
            for first in range(0, len(replies), len(cases)):
                trials = list(map(plan.contract.read, cases, replies[first : first + len(cases)]))
                usable = not any(trial.trouble for trial in trials)
                yield mends.pop(0), self.claim.judge(trials).usage if usable else math.inf

    def _patch(self, mend: Mend, rounds: int) -> Patch:
        base = self.run.timed.patch
        statements = base.statements + self.code.with_edit(mend.statement, mend.code)
        return base._replace(statements=statements, rounds=rounds)

    def _candidates(self) -> list[Mend]:
        definition, mends = self.code.definition, list[Mend]()
        for each in (each for each in self.code.statements if len(each.code) < LONGEST_CODE):
            editor = (REditor if each.language == "R" else Editor)(each.code)
            edits = editor.edits()
            if each == definition.broken:
                edits = editor.syntax_edits(definition.broken_line - each.line + 1)
            mends += (Mend(each, edit) for edit in islice(edits, 10 * CORE_EDITS))
        order, budget = list(HINTS), CORE_EDITS if self.claim is self.run.plan.core else SMALL_EDITS
        if isinstance(case := self._first[0], GivenCase) and case.expectation:
            budget = (
                COSTLY_EDITS if case.costly else budget * (1 if case.expectation.iterated else 3)
            )
            budget //= case.chance.calls // 6 if case.chance else 1
        elif self.claim is converges:
            order, budget = ["limit", *order], SLOW_EDITS
        elif self.claim is accuracy:
            order = ["limit", *order]
        elif self.claim in (zero_column, zero_response, boundary):
            order = ["guard", *order]
        rank, raised_at = {sort: order.index(sort) for sort in order}, self.raised_at
        mends.sort(key=lambda m: rank[m.edit.sort] - 6.5 * bool(raised_at and m.spot == raised_at))
        return mends[:budget]
