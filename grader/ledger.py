"""From marks to grades: weights, late penalties and overrides, and the files for the class."""

from pathlib import Path

from msgspec.structs import replace

from lassocheck.checks.errors import Refusal
from lassocheck.checks.scoring import score
from lassocheck.grader.late import penalty, read_extensions, unchecked
from lassocheck.grader.pages import feedback_page
from lassocheck.grader.pages.overview import Row, overview_page
from lassocheck.grader.provenance import assignment_digest
from lassocheck.grader.result import Adjustment, Result
from lassocheck.grader.spreadsheet import write_rows
from lassocheck.grader.store import Settings, Store
from lassocheck.grader.submission import Identity

STALE = "It was marked under an earlier assignment or bank. Grade this student's files again."
RESUBMITTED = "The files have changed since the override was made. Override again to confirm it."


def with_deadlines(settings: Settings, everyone: list[Identity], sheet: Path | None) -> Settings:
    """Extensions stand until a new sheet replaces them."""
    assert settings.assignment
    late = settings.assignment.late
    if sheet:
        strays: list[str] = []
        extensions = read_extensions(sheet, everyone, late, warn=strays.append)
        settings = replace(settings, extensions=extensions)
        settings = settings.noting({"Extensions that fit no submission": strays})
    untimed = unchecked(everyone, late, settings.extensions)
    return settings.noting({"Not checked for lateness, as the download has no times": untimed})


class Ledger:
    def __init__(self, store: Store) -> None:
        if store.settings.assignment is None:
            raise Refusal(f"{store.folder} holds no grades yet. Run `lassocheck grade` first.")
        self.store, self.assignment = store, store.settings.assignment
        self.current = assignment_digest(self.assignment), store.settings.bank
        self.rows: dict[str, Row] = {}

    def enter(self, marked: Result) -> Result:
        result = self.settle(marked)
        self.store.save(result, feedback_page(result, self.assignment.title))
        self.rows[result.student] = Row.of(result)
        return result

    def settle(self, result: Result) -> Result:
        """Derived afresh from the verdicts each time, so settling twice changes nothing."""
        result = self._computed(replace(result, adjustments=()))
        override = self.store.overrides.students.get(result.student)
        if override is None:
            return result
        adjustments = (*result.adjustments, Adjustment("override", override.reason, override.score))
        result = replace(result, score=override.score, adjustments=adjustments, status="graded")
        if override.submission != result.provenance.submission:
            return replace(result, status="review", reason=RESUBMITTED)
        return replace(result, reason="")

    def _computed(self, result: Result) -> Result:
        if result.failure:
            status, reason = result.failure
            maximum = self.assignment.max_score
            return replace(result, score=None, max_score=maximum, status=status, reason=reason)
        if (result.provenance.assignment, result.provenance.bank) != self.current:
            return replace(result, score=result.earned, status="review", reason=STALE)
        result = replace(result, parts=score(result.parts, self.assignment))
        extension = self.store.settings.extensions.get(result.student)
        late = penalty(result.identity, result.earned, self.assignment.late, extension)
        doubt = late if isinstance(late, str) else ""
        adjustments = (late,) if isinstance(late, Adjustment) else ()
        return replace(
            result,
            score=adjustments[0].score if adjustments else result.earned,
            max_score=self.assignment.max_score,
            adjustments=adjustments,
            status="review" if result.review or doubt else "graded",
            reason=doubt,
        )

    def close(self) -> list[Row]:
        """Bring every other stored result up to date, then write the class's files."""
        store = self.store
        for student in store.students():
            if student not in self.rows and (result := store.result(student)):
                self.enter(result)
        rows = [self.rows[student] for student in sorted(self.rows)]
        names = self.assignment.names
        header = ["student", "score", "max_score", "status", "name", *names, "diagnosis", "notes"]
        lines = (
            [
                *(row.student, row.score, row.max_score, row.status, row.name),
                *map(row.scores.get, names),
                "; ".join(title for _, title in row.diagnoses),
                " ".join([*(adjustment.reason for adjustment in row.adjustments), *row.reasons]),
            ]
            for row in rows
        )
        store.write(store.folder / "grades.csv", write_rows([header, *lines]))
        page = overview_page(rows, self.assignment.title, list(store.settings.notices.items()))
        store.write(store.folder / "index.html", page.encode(errors="backslashreplace"))
        return rows
