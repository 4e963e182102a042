"""From marks to grades: weights, late penalties and overrides, and the files for the class."""

from msgspec.structs import replace

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.text import printable
from lassocheck.checks.marking.scoring import score
from lassocheck.grader.pages import feedback_page
from lassocheck.grader.pages.overview import GradeRow, overview_page
from lassocheck.grader.results import attempts
from lassocheck.grader.results.late import Extension, penalty
from lassocheck.grader.results.provenance import assignment_digest
from lassocheck.grader.results.result import Adjustment, Hold, Result
from lassocheck.grader.results.store import Override, Store
from lassocheck.grader.sheets.spreadsheet import write_rows

STALE = "It was marked under an earlier assignment or bank. Grade this student's files again."
UNCONFIRMED = "The files may have changed since it was marked. Grade this student's files again."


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
            result = _overridden(result, override)
        if result.student in self.unconfirmed and result.score is not None:
            return _held(result, Hold("regrade", UNCONFIRMED))
        return result

    def computed(self, result: Result) -> Result:
        """As it stands with no override."""
        assignment, settings = self.assignment, self.store.settings
        name = settings.names.get(result.student) or result.identity.name
        result = replace(result, name=name, adjustments=(), status="graded", reason="", remedy="")
        stale = (result.provenance.assignment, result.provenance.bank) != self.current
        if not stale:
            parts = score(result.parts, assignment)
            result = replace(
                result, parts=parts, max_score=assignment.max_score, record=settings.record
            )
        files, extension = result.provenance.submission, self._extension(result)
        if result.failure:
            status, reason = result.failure
            result = replace(result, score=None, status=status, reason=reason)
            return replace(result, remedy="regrade" if status == "error" else "score")
        result = replace(result, score=result.earned)
        late = penalty(result.identity, files, result.earned, assignment.late, extension)
        if isinstance(late, Adjustment):
            result = replace(result, score=late.score, adjustments=(late,))
        order = attempts.doubt(result)
        return _held(
            result,
            Hold("regrade", STALE) if stale else None,
            late if isinstance(late, Hold) else None,
            Hold("accept", order) if order or result.review else None,
        )

    def _extension(self, result: Result) -> Extension:
        """A time that is new to the sheet is tied here to the files that it is first used for."""
        student, files = result.student, result.provenance.submission
        extension = self.extensions.get(student, Extension())
        if extension.submitted and not extension.submission:
            extension = self.extensions[student] = replace(extension, submission=files)
        entered = self.store.overrides.times.get(student)
        in_the_sheet = extension.submitted and extension.submission == files
        if entered and (entered.submission == files or not in_the_sheet):
            return replace(extension, submitted=entered.time, submission=entered.submission)
        return extension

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
        store.write(store.folder / "grades.csv", _grades_sheet(rows, self.assignment.names))
        page = overview_page(rows, self.assignment.title, list(settings.notices.items()))
        store.write(store.folder / "index.html", page.encode(errors="backslashreplace"))
        store.finish(settings)
        return rows


def _held(result: Result, *holds: Hold | None) -> Result:
    """The first is the one to settle first."""
    if not (found := list(filter(None, holds))):
        return result
    reason = " ".join(hold.reason for hold in found).strip()
    return replace(result, status="review", reason=reason, remedy=found[0].remedy)


def _overridden(result: Result, override: Override) -> Result:
    """An override stands only while what the person looked at does."""
    if not (change := _change_since(override, result)):
        adjustment = Adjustment("override", override.reason, override.score)
        result = replace(result, score=override.score, status="graded", reason="", remedy="")
        return replace(result, adjustments=(*result.adjustments, adjustment))
    if result.score is None:
        return result
    lower = result.score * override.max_score < override.score * result.max_score
    reason = (
        f"{change} since it was set to {override.score:g} of {override.max_score:g} "
        f'("{override.reason}"). It now scores {result.score:g} of {result.max_score:g}.'
    )
    lapsed = Hold("score" if lower else "accept", reason)
    own = Hold(result.remedy, result.reason) if result.remedy else None
    return _held(result, *((lapsed, own) if result.remedy == "accept" else (own, lapsed)))


def _change_since(override: Override, result: Result) -> str:
    if override.submission != result.provenance.submission:
        return "The files have changed"
    if override.max_score != result.max_score:
        return "The maximum has changed"
    if override.computed is not None and (result.score or 0) > max(
        override.computed, override.score
    ):
        return "Its own score has risen"
    return ""


def _grades_sheet(rows: list[GradeRow], functions: list[str]) -> bytes:
    header = ["student", "score", "max_score", "status", "name", *functions, "diagnosis", "notes"]
    lines = (
        [
            *(row.student, row.score, row.max_score, row.status, row.name),
            *map(row.scores.get, functions),
            "; ".join(title for _, title in row.diagnoses),
            printable("; ".join([*(each.reason for each in row.adjustments), *row.reasons])),
        ]
        for row in rows
    )
    return write_rows([header, *lines])
