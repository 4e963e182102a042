"""From marks to grades: weights, late penalties and overrides, and the files for the class."""

from msgspec.structs import replace

from lassocheck.checks.errors import Refusal
from lassocheck.checks.scoring import score
from lassocheck.checks.text import printable
from lassocheck.grader.late import penalty
from lassocheck.grader.pages import feedback_page
from lassocheck.grader.pages.overview import Row, overview_page
from lassocheck.grader.provenance import assignment_digest
from lassocheck.grader.result import Adjustment, Result
from lassocheck.grader.spreadsheet import write_rows
from lassocheck.grader.store import Override, Store

STALE = "It was marked under an earlier assignment or bank. Grade this student's files again."
UNCONFIRMED = "The files may have changed since it was marked. Grade this student's files again."
RESCALED = "The maximum has changed since the override was made. Override again to confirm it."
RESUBMITTED = "The files have changed since the override was made. Override again to confirm it."


class Ledger:
    def __init__(self, store: Store) -> None:
        if store.settings.assignment is None:
            raise Refusal(f"{store.folder} holds no grades yet. Run `lassocheck grade` first.")
        self.store, self.assignment = store, store.settings.assignment
        self.current = assignment_digest(self.assignment), store.settings.bank
        self.unconfirmed = set(store.settings.unconfirmed)
        self.unconfined: set[str] = set()
        self.rows: dict[str, Row] = {}

    def enter(self, marked: Result) -> None:
        """For a result that comes from the student's present files, or that a person accepts."""
        self.unconfirmed.discard(marked.student)
        self._save(marked)

    def _save(self, marked: Result) -> None:
        result = self._settled(marked)
        self.store.save(result, feedback_page(result, self.assignment.title))
        self.rows[result.student] = Row.of(result)
        if result.provenance.isolation == "none" and result.parts:
            self.unconfined.add(result.student)

    def _settled(self, result: Result) -> Result:
        """Derived afresh from the verdicts each time, so settling twice changes nothing."""
        result = self._computed(replace(result, adjustments=()))
        if override := self.store.overrides.students.get(result.student):
            result = _overridden(result, override)
        if result.student in self.unconfirmed and result.score is not None:
            return replace(result, status="review", reason=UNCONFIRMED)
        return result

    def _computed(self, result: Result) -> Result:
        assignment, settings = self.assignment, self.store.settings
        stale = (result.provenance.assignment, result.provenance.bank) != self.current
        if not stale:
            parts = score(result.parts, assignment)
            result = replace(
                result, parts=parts, max_score=assignment.max_score, record=settings.record
            )
        if result.failure:
            return replace(result, score=None, status=result.failure[0], reason=result.failure[1])
        extension = settings.extensions.get(result.student)
        late = penalty(result.identity, result.earned, assignment.late, extension)
        doubt = STALE if stale else late if isinstance(late, str) else ""
        adjustments = (late,) if isinstance(late, Adjustment) else ()
        return replace(
            result,
            score=adjustments[0].score if adjustments else result.earned,
            adjustments=adjustments,
            status="review" if result.review or doubt else "graded",
            reason=doubt,
        )

    def close(self) -> list[Row]:
        """Bring every other stored result up to date, then write the class's files."""
        store = self.store
        for student in store.students():
            if student not in self.rows and (result := store.result(student)):
                self._save(result)
        rows = [self.rows[student] for student in sorted(self.rows)]
        settings = replace(store.settings, unconfirmed=tuple(sorted(self.unconfirmed)))
        settings = settings.noting({"Run with --isolation none": sorted(self.unconfined)})
        store.write(store.folder / "grades.csv", _grades_sheet(rows, self.assignment.names))
        page = overview_page(rows, self.assignment.title, list(settings.notices.items()))
        store.write(store.folder / "index.html", page.encode(errors="backslashreplace"))
        store.finish(settings)
        return rows


def _overridden(result: Result, override: Override) -> Result:
    adjustments = (*result.adjustments, Adjustment("override", override.reason, override.score))
    result = replace(result, score=override.score, adjustments=adjustments)
    if override.submission != result.provenance.submission:
        return replace(result, status="review", reason=RESUBMITTED)
    if override.max_score != result.max_score:
        return replace(result, status="review", reason=RESCALED)
    return replace(result, status="graded", reason="")


def _grades_sheet(rows: list[Row], functions: list[str]) -> bytes:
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
