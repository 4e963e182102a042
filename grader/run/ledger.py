"""From marks to grades: weights, late penalties and overrides, and the files for the class."""

from functools import partial

from msgspec.structs import replace

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.marking.scoring import score
from lassocheck.grader.pages import feedback_page
from lassocheck.grader.pages.overview import overview_page
from lassocheck.grader.results import attempts
from lassocheck.grader.results.grades import GradeRow, grades_sheet
from lassocheck.grader.results.holds import held, overridden
from lassocheck.grader.results.late import Extension, penalty, time_fits
from lassocheck.grader.results.provenance import assignment_digest
from lassocheck.grader.results.result import Adjustment, Hold, Result
from lassocheck.grader.results.store import HandedIn, Store

STALE = "It was marked under an earlier assignment or bank. Grade this student's files again."
UNCONFIRMED = "The files may have changed since it was marked. Grade this student's files again."
TWO_TIMES = (
    "The extensions sheet and `override --submitted` give these files different times. "
    "Correct the wrong one, or withdraw the second with `override --remove`."
)


class Ledger:
    def __init__(self, store: Store) -> None:
        if store.settings.assignment is None:
            raise Refusal(f"{store.folder} holds no grades yet. Run `lassocheck grade` first.")
        self.store, self.assignment = store, store.settings.assignment
        self.current = assignment_digest(self.assignment), store.settings.bank
        self.unconfirmed = set(store.settings.unconfirmed)
        self.extensions = dict(store.settings.extensions)
        self.unconfined: set[str] = set()
        self.rows: dict[str, GradeRow] = {}

    def enter(self, marked: Result) -> None:
        """For a result that comes from the student's present files, or that a person accepts."""
        self.unconfirmed.discard(marked.student)
        self._save(marked)

    def _save(self, marked: Result) -> None:
        result = self.settled(marked)
        self.store.save(result, feedback_page(result, self.assignment.title))
        self.rows[result.student] = GradeRow.of(result)
        if result.provenance.isolation == "none" and result.parts:
            self.unconfined.add(result.student)

    def settled(self, result: Result) -> Result:
        """Derived afresh from the verdicts each time, so settling twice changes nothing."""
        result = self.computed(result)
        if override := self.store.overrides.students.get(result.student):
            result = overridden(result, override)
        if result.student in self.unconfirmed and result.score is not None:
            return held(result, Hold("regrade", UNCONFIRMED))
        return result

    def computed(self, result: Result) -> Result:
        """As it stands with no override."""
        assignment, settings = self.assignment, self.store.settings
        name = settings.names.get(result.student) or result.identity.name
        result = replace(result, name=name, adjustments=(), status="graded", reason="", remedy="")
        stale = (result.provenance.assignment, result.provenance.bank) != self.current
        if not stale and result.record != settings.record:  # the weights may have changed
            parts = score(result.parts, assignment)
            result = replace(
                result, parts=parts, max_score=assignment.max_score, record=settings.record
            )
        late = self._lateness(result)
        if result.failure:
            status, reason = result.failure
            result = replace(result, score=None, status=status, reason=reason)
            return replace(result, remedy="regrade" if status == "error" else "score")
        result = replace(result, score=result.earned)
        if isinstance(late, Adjustment):
            result = replace(result, score=late.score, adjustments=(late,))
        order = attempts.doubt(result)
        return held(
            result,
            Hold("regrade", STALE) if stale else None,
            late if isinstance(late, Hold) else None,
            Hold("accept", order) if order or result.review else None,
        )

    def _lateness(self, result: Result) -> Adjustment | Hold | None:
        """A time that is new to the sheet is tied here to the files that it is first used for."""
        student, files, late = result.student, result.provenance.submission, self.assignment.late
        sheet = self.extensions.get(student, Extension())
        entered = self.store.overrides.times.get(student)
        if sheet.submitted and not sheet.submission:
            confirmed = entered == HandedIn(sheet.submitted, files)
            if confirmed or time_fits(result.identity, late, sheet):
                sheet = self.extensions[student] = replace(sheet, submission=files)
        outcome = partial(penalty, result.identity, files, result.earned, late)
        in_the_sheet = sheet.submitted and sheet.submission == files
        if not entered or (in_the_sheet and entered.submission != files):
            return outcome(sheet)
        own = outcome(replace(sheet, submitted=entered.time, submission=entered.submission))
        return Hold("setting", TWO_TIMES) if in_the_sheet and own != outcome(sheet) else own

    def close(self) -> list[GradeRow]:
        """Bring every other stored result up to date, then write the class's files."""
        store = self.store
        for student in store.students():
            if student not in self.rows and (result := store.result(student)):
                self._save(result)
        rows = [self.rows[student] for student in sorted(self.rows)]
        unconfirmed = tuple(sorted(self.unconfirmed))
        settings = replace(store.settings, unconfirmed=unconfirmed, extensions=self.extensions)
        settings = settings.noting({"Run with --isolation none": sorted(self.unconfined)})
        store.write(store.folder / "grades.csv", grades_sheet(rows, self.assignment.names))
        page = overview_page(rows, self.assignment.title, list(settings.notices.items()))
        store.write(store.folder / "index.html", page.encode(errors="backslashreplace"))
        store.finish(settings)
        return rows
