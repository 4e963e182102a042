"""From marks to grades: weights, lateness and people's decisions, and the files for the class."""

from collections.abc import Mapping
from functools import partial
from types import MappingProxyType

from msgspec.structs import replace

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.marking.scoring import score
from lassocheck.grader.pages import feedback_page
from lassocheck.grader.pages.overview import overview_page
from lassocheck.grader.results import attempts
from lassocheck.grader.results.decisions import OVERRIDE, TIME, Decided, HandedIn, Override
from lassocheck.grader.results.grades import GradeRow, grades_sheet
from lassocheck.grader.results.holds import held, overridden
from lassocheck.grader.results.late import Extension, penalty, time_fits
from lassocheck.grader.results.marks import (
    as_read,
    function_points,
    mark_holds,
    with_marks,
    without_marks,
)
from lassocheck.grader.results.provenance import assignment_digest
from lassocheck.grader.results.result import Adjustment, Hold, Result
from lassocheck.grader.results.shared_mistakes import suspect_convention
from lassocheck.grader.results.store import Store

STALE = "It was marked under an earlier assignment or bank. Grade this student's files again."
UNCONFIRMED = "The files may have changed since it was marked. Grade this student's files again."
TWO_TIMES = (
    "The extensions sheet and `override --submitted` give these files different times. "
    "Correct the wrong one, or withdraw the second with `override --remove`."
)


class Ledger:
    def __init__(self, store: Store, *, running: bool = False) -> None:
        """With `running`, another command is at work, and will confirm the results itself."""
        if store.settings.assignment is None:
            raise Refusal(f"{store.folder} holds no grades yet. Run `lassocheck grade` first.")
        self.store, self.assignment = store, store.settings.assignment
        self.current = assignment_digest(self.assignment), store.settings.bank
        self.unconfirmed = set(() if running else store.settings.unconfirmed)
        for step in store.decisions.steps[store.settings.applied :]:
            for student, stands in step.confirms.items():
                (self.unconfirmed.discard if stands else self.unconfirmed.add)(student)
        self.extensions = dict(store.settings.extensions)
        self.rows: dict[str, GradeRow] = {}
        self._steps_known = len(store.decisions.steps)

    def enter(self, marked: Result) -> None:
        """For a result that comes from the student's present files."""
        self.unconfirmed.discard(marked.student)
        self._save(marked)

    def _save(self, marked: Result) -> None:
        result = self.settled(marked)
        self.store.save(result, feedback_page(result, self.assignment.title))
        self.rows[result.student] = GradeRow.of(result)

    def settled(self, result: Result, decided: Decided | None = None) -> Result:
        """Derived afresh from the verdicts each time, so settling twice changes nothing."""
        decided = self.store.decisions.of(result.student) if decided is None else decided
        result = self.computed(result, decided)
        if isinstance(override := decided.get(OVERRIDE), Override):
            basis = self.checks_alone(result, decided) if override.accepted else result
            result = overridden(result, override, basis, decided)
        if result.score is None:
            return result
        unconfirmed = Hold("regrade", UNCONFIRMED) if result.student in self.unconfirmed else None
        return held(result, unconfirmed, *mark_holds(result))

    def checks_alone(self, computed: Result, decided: Decided) -> Result:
        """With the score that it would have if nobody had given a mark."""
        if computed.score is None:
            return computed
        late = self._lateness(computed, computed.earned, decided)
        alone = late.score if isinstance(late, Adjustment) else computed.earned
        return replace(without_marks(computed), score=alone)

    def _weighed(self, result: Result) -> Result:
        """Under the present weights."""
        assignment = self.assignment
        rivals = tuple(
            replace(each, report=replace(each.report, parts=score(each.report.parts, assignment)))
            for each in result.rivals
        )
        return replace(
            result,
            parts=score(result.parts, assignment),
            rivals=rivals,
            max_score=assignment.max_score,
            record=self.store.settings.record,
        )

    def computed(self, result: Result, decided: Decided) -> Result:
        """As it stands with no override."""
        assignment, settings = self.assignment, self.store.settings
        name = settings.names.get(result.student) or result.identity.name
        result = replace(result, name=name, adjustments=(), status="graded", reason="", remedy="")
        result = as_read(without_marks(result), decided)
        stale = (result.provenance.assignment, result.provenance.bank) != self.current
        if not stale and result.record != settings.record:
            result = self._weighed(result)
        result = with_marks(result, decided, assignment)
        late = self._lateness(result, result.before_penalty, decided)
        # A person can stand in for the checks, by giving every function its points.
        if (
            result.failure
            and function_points(result, assignment).keys() - result.points_by_column()
        ):
            status, reason = result.failure
            result = replace(result, score=None, status=status, reason=reason)
            return replace(result, remedy="regrade" if status == "error" else "score")
        result = replace(result, score=result.before_penalty)
        if isinstance(late, Adjustment):
            result = replace(result, score=late.score, adjustments=(late,))
        order = attempts.doubt(result)
        return held(
            result,
            Hold("regrade", STALE) if stale else None,
            late if isinstance(late, Hold) else None,
            Hold("accept", order) if order or result.review else None,
        )

    def _lateness(
        self, result: Result, points: float, decided: Decided
    ) -> Adjustment | Hold | None:
        """A time that is new to the sheet is tied here to the files that it is first used for."""
        student, files, late = result.student, result.provenance.submission, self.assignment.late
        sheet = self.extensions.get(student, Extension())
        entered = time if isinstance(time := decided.get(TIME), HandedIn) else None
        if sheet.submitted and not sheet.submission:
            confirmed = entered == HandedIn(sheet.submitted, files)
            if confirmed or time_fits(result.identity, late, sheet):
                sheet = self.extensions[student] = replace(sheet, submission=files)
        outcome = partial(penalty, result.identity, files, points, late)
        in_the_sheet = sheet.submitted and sheet.submission == files
        if not entered or (in_the_sheet and entered.submission != files):
            return outcome(sheet)
        own = outcome(replace(sheet, submitted=entered.time, submission=entered.submission))
        return Hold("setting", TWO_TIMES) if in_the_sheet and own != outcome(sheet) else own

    def close(self) -> list[GradeRow]:
        """The end of a command that began with `Store.begin`. It does not finish a `grade` that
        was stopped before it reached everyone."""
        rows = self.catch_up()
        if not self.store.unreached():
            self.store.finish(self.store.settings)
        return rows

    def catch_up(self, known: Mapping[str, GradeRow] = MappingProxyType({})) -> list[GradeRow]:
        """Bring every other stored result up to date, then write the class's files. The `known`
        rows are of results that only a decision can have put out of date. If another command
        was stopped, it stays unfinished."""
        store = self.store
        pending = store.decisions.students_since(store.settings.applied)
        for student in store.students():
            if student in known and student not in pending:
                self.rows.setdefault(student, known[student])
            elif student not in self.rows and (result := store.result(student)):
                self._save(result)
        store.reload_decisions()  # people may have gone on marking
        for student in store.decisions.students_since(self._steps_known):
            if result := store.result(student):
                self._save(result)
        rows = [self.rows[student] for student in sorted(self.rows)]
        # A step that confirms a result is left for the next ledger, which starts by reading it.
        late_steps = store.decisions.steps[self._steps_known :]
        whole = not any(step.confirms for step in late_steps)
        settings = replace(
            store.settings,
            unconfirmed=tuple(sorted(self.unconfirmed)),
            extensions=self.extensions,
            applied=self._steps_known + len(late_steps) * whole,
        ).noting({"Run with --isolation none": [row.student for row in rows if row.unconfined]})
        settings = settings.noting(suspect_convention(rows))
        parts = [*self.assignment.names, *self.assignment.manual]
        store.write(store.folder / "grades.csv", grades_sheet(rows, parts))
        page = overview_page(rows, self.assignment.title, list(settings.notices.items()))
        store.write(store.folder / "index.html", page.encode(errors="backslashreplace"))
        store.save_settings(settings)
        return rows
