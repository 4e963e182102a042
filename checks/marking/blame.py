"""Tell a function's own mistakes from those of the functions that it calls."""

from collections.abc import Iterable
from dataclasses import replace

from lassocheck.checks.base.kit import HAS_SOLVERS
from lassocheck.checks.claims.descent import coordinate_descent
from lassocheck.checks.diagnosis import diagnose
from lassocheck.checks.diagnosis.code import OwnCode
from lassocheck.checks.diagnosis.faults import faulty_helper
from lassocheck.checks.diagnosis.locating import located
from lassocheck.checks.diagnosis.mending import Mend, Mender
from lassocheck.checks.judging.run import Run
from lassocheck.checks.marking.marked import BEST_FIRST, Marked
from lassocheck.checks.marking.own_work import (
    with_mended_helpers,
    with_right_helpers,
)
from lassocheck.checks.marking.standing import may_be_right, standing_of, worth_mending


def assess(
    runs: list[Run],
    code: OwnCode,
    helpers: list[Marked],
    unreplaced: list[Marked],
    done: list[Marked],
) -> Marked:
    """There is a run for each reading, and the best counts. Ours can stand in for `helpers`.
    `unreplaced` are the other faulty ones that it calls."""
    blames: list[_Blame] = []
    for run in runs:
        blames.append(_Blame(run, code, helpers, unreplaced))
        if not blames[-1].own.missed:
            break
    # The search for an edit is costly, so it waits until no reading has proved right.
    candidates: list[Marked] = []
    for blame in [each for each in blames if each.own.right] or _distinct(blames):
        candidates.append(marked := blame.settled(done))
        marked.doubt = blame.doubt(code) if marked.standing == "right" else ""
        if marked.mend:  # under another reading it could earn no more
            break
    return min(candidates, key=lambda one: (BEST_FIRST.index(one.standing), len(one.missed)))


def _distinct(blames: list["_Blame"]) -> list["_Blame"]:
    """Readings that make no difference to its answers need be looked into only once."""
    firsts: dict[object, _Blame] = {}
    for blame in blames:
        run = blame.own
        errors = tuple(f"{finding.usage:.6g}" for finding in run.outcomes[run.plan.core].findings)
        firsts.setdefault(id(run) if any(t.trouble for t in run.core_trials) else errors, blame)
    return list(firsts.values())


class _Blame:
    def __init__(
        self, run: Run, code: OwnCode, helpers: list[Marked], unreplaced: list[Marked]
    ) -> None:
        self.run, self.helpers, self.unreplaced = run, helpers, unreplaced
        self.own, self.code = run, code  # both narrow as helpers are set apart
        self.marked = Marked(run.plan, "right", [], run)
        self.mender: Mender | None = None
        # Our helper would ignore a cap or a tolerance that is this function's own mistake.
        self.steered = [one for one in helpers if code.passes_more(one.plan.contract.function)]
        kept = [one for one in self.steered if one.own and one.own.right and not run.right]
        self.replaced = [one for one in helpers if one not in kept]
        self.faulty = [one for one in self.replaced if one.missed]
        if self.faulty and self.marked.missed_as_handed_in:
            self._use_right_helpers()
        if not self.marked.estimated:
            self._use_mended_helpers()

    def settled(self, done: list[Marked]) -> Marked:
        if not self.marked.estimated:
            self._find_mistakes(done)
        return replace(self.marked, own=self.own, code=self.code)

    def doubt(self, code: OwnCode) -> str:
        """Ours would hide a wrong further argument, so a helper that is given one is also tried
        mended. A failure proves nothing, as the edit may have missed the branch that takes it."""
        steered = [one for one in self.steered if one.mend]
        if self.run.right or not steered:
            return ""
        others = [one for one in self.helpers if one not in steered]
        mended = _Blame(self.run, code, others, [*self.unreplaced, *steered])
        if mended.own.right or mended.marked.estimated:
            return ""
        return f"{code.name} may give {steered[0].name} a wrong further argument."

    def _use_right_helpers(self) -> None:
        marked = self.marked
        worst = max(self.faulty, key=lambda helper: BEST_FIRST.index(helper.standing))
        blamed = (worst.standing == "right" and not worst.causes and worst.inherits) or worst.name
        helpers_work = all(helper.works for helper in self.faulty)
        if not HAS_SOLVERS:
            if not (marked.works or helpers_work):
                marked.inherits, marked.inherited, marked.estimated = blamed, self.run.missed, True
            return
        own = self._with_right(self.replaced)
        if own.right or not marked.works:  # or else two mistakes cancel, and it keeps its marks
            self.own = own
            inherited = marked.missed_as_handed_in - own.missed
            if (inherited and own.right) or not helpers_work:
                marked.inherits, marked.inherited = blamed, inherited

    def _with_right(self, helpers: list[Marked]) -> Run:
        return with_right_helpers(self.run, self.code, [one.plan.contract for one in helpers])

    def _use_mended_helpers(self) -> None:
        names = [one.name for one in self.unreplaced]
        mends = [one.mend for one in self.unreplaced if one.mend]
        if not self.own.missed or self.own.delegated or not 0 < len(mends) == len(names):
            return
        mended = with_mended_helpers(self.own, self.code, mends, names)
        if mended and (not self.own.right or mended[0].missed < self.own.missed):
            self.own, self.code = mended
            self.marked.inherits = self.marked.inherits or names[0]
            self.marked.inherited = self.marked.missed_as_handed_in - self.own.missed

    def _find_mistakes(self, done: list[Marked]) -> None:
        marked, known = self.marked, [one.mend for one in done if one.mend]
        marked.causes = diagnose(self.own, self.code.definition)
        main = next((cause for cause in marked.causes if not cause.claim), None)
        if main and worth_mending(self.own, main, self.code):
            self._search(known)
        unmended = [one.name for one in self.unreplaced if not one.mend]
        if self._sound_helper_is_at_fault():
            self._blame_sound_helper(search=bool(main))
        elif marked.mend in known and self.own is self.run:  # the two share the faulty code
            sharer = next(one for one in done if one.mend == marked.mend)
            marked.inherits, marked.inherited = sharer.inherits or sharer.name, self.run.missed
            marked.causes = []
        elif main and unmended and not marked.mend and may_be_right(self.own, main, self.code):
            marked.standing, marked.causes = "wrong", [faulty_helper(unmended)]
        elif main:
            marked.standing = "slip" if marked.mend else standing_of(self.own, main, self.code)
        # Its small lines are in doubt too, and an edit of it may only make up for the helper.
        if unmended and marked.causes and marked.standing in ("right", "slip"):
            marked.causes.append(faulty_helper(unmended))
        if main and main in marked.causes:
            marked.causes[0] = located(main, self.mender, marked.mend, self.code)

    def _search(self, known: Iterable[Mend] = ()) -> None:
        self.mender = Mender(self.own, self.code, self.own.plan.core)
        self.marked.mend = self.mender.find(known)

    def _sound_helper_is_at_fault(self) -> bool:
        """A helper can pass its own cases, and still be wrong on one that this function brings."""
        run, marked = self.run, self.marked
        explained = self.faulty or self.steered or self.unreplaced or marked.mend
        if explained or not (HAS_SOLVERS and marked.causes and self.helpers):
            return False
        if run.delegated or run.fatal or run.missed == {coordinate_descent}:
            return False
        own = self._with_right(self.helpers)
        return own.right and not own.missed & run.missed

    def _blame_sound_helper(self, *, search: bool) -> None:
        marked, names = self.marked, [helper.name for helper in self.helpers]
        self.code = replace(self.code, helpers=())
        if search:
            self._search()
        binds = marked.mend.statement.binds if marked.mend else ()
        marked.inherits = next((name for name in names if name in binds), names[-1])
        marked.inherited = self.run.missed
