"""Grade a class. A stored result is reused only if everything that it depends on is the same."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import asdict, replace

from lassocheck.checks import bank as banks
from lassocheck.checks.assignment import Assignment
from lassocheck.checks.assignment_file import FILE_NAME, locate, read_assignment
from lassocheck.checks.errors import Refusal
from lassocheck.checks.program import Note
from lassocheck.checks.running.environment import interpreter
from lassocheck.grader.intake import Download, Entry, find_submissions
from lassocheck.grader.ledger import Ledger
from lassocheck.grader.pages.overview import Row
from lassocheck.grader.progress import progress
from lassocheck.grader.provenance import assignment_digest, files_digest, software
from lassocheck.grader.record import keep_assignment
from lassocheck.grader.result import Provenance, Result
from lassocheck.grader.sandbox import Isolation, require
from lassocheck.grader.sheets import with_extensions, with_roster
from lassocheck.grader.station import Marks, Setup
from lassocheck.grader.store import Store
from lassocheck.grader.submission import Submission
from lassocheck.grader.workers import Files, mark_all

Ticket = tuple[Submission, Provenance]
Survey = Callable[[Assignment, Isolation], dict[str, str]]
MarkAll = Callable[[Setup, Iterable[tuple[Ticket, Files]], int], Iterator[tuple[Ticket, Marks]]]


@dataclass(frozen=True)
class Batch:
    paths: Sequence[Path]
    out: Path
    source: str | None = None  # the assignment's file or preset
    jobs: int = 1
    isolation: Isolation = "landlock"
    roster: Path | None = None
    extensions: Path | None = None
    students: Sequence[str] = ()  # if given, only these are marked, and afresh


def survey(assignment: Assignment, isolation: Isolation) -> dict[str, str]:
    """The software that this machine would mark with. Refuses if it cannot isolate."""
    require(isolation)
    return software(interpreter(assignment.environment))


def grade(
    batch: Batch, mark_all: MarkAll = mark_all, survey: Survey = survey
) -> tuple[list[Row], Store]:
    if batch.source is None and Path(FILE_NAME).exists():  # a student may have handed it in
        raise Refusal(f"There is an {FILE_NAME} here. Pass --assignment . or --assignment default.")
    source = batch.source or "default"
    assignment = read_assignment(source)
    versions = survey(assignment, batch.isolation)
    with (
        find_submissions(batch.paths, skip=[batch.out]) as download,
        Store.open(batch.out, create=True) as store,
    ):
        if batch.source is None and store.settings.assignment not in (None, assignment):
            raise Refusal(
                f"{batch.out} was graded with another assignment. Name it with --assignment "
                "(or --assignment default, to change to that)."
            )
        entries = _chosen(download, batch.students)
        bank = banks.bank_for(assignment, source, "hidden")
        private = (*batch.paths, batch.out, *locate(source).parent.glob("cases-*"), locate(source))
        setup = Setup(assignment, bank, batch.isolation, private)
        _begin(store, setup, batch, download)
        shared = Provenance(
            "", bank.digest, assignment_digest(assignment), batch.isolation, versions
        )
        ledger = Ledger(store)
        with progress("Grading", len(entries)) as advance:

            def enter(result: Result) -> None:
                ledger.enter(result)
                advance()

            work = _unmarked(entries, shared, store, enter, reuse=not batch.students)
            for (submission, provenance), marks in mark_all(setup, work, batch.jobs):
                enter(_result(submission, provenance, marks))
        return ledger.close(), store


def _chosen(download: Download, students: Sequence[str]) -> list[Entry]:
    known = {entry.identity.student for entry in download.entries}
    for student in set(students) - known:
        raise Refusal(f"There is no student {student} here. Use the first column of grades.csv.")
    return [e for e in download.entries if not students or e.identity.student in students]


def _unmarked(
    entries: list[Entry],
    shared: Provenance,
    store: Store,
    enter: Callable[[Result], None],
    *,
    reuse: bool,
) -> Iterator[tuple[Ticket, Files]]:
    """Reads one submission at a time. Those that need no marking go straight to `enter`."""
    for entry in entries:
        submission = entry.read()
        provenance = replace(shared, submission=files_digest(submission.files))
        stored = store.reusable(submission.identity.student) if reuse else None
        if submission.unreadable:
            enter(
                _result(
                    submission, provenance, Marks(failure=("unreadable", submission.unreadable))
                )
            )
        elif stored and _still_holds(stored, submission, provenance):
            enter(replace(stored, identity=submission.identity))
        else:
            yield (replace(submission, files={}), provenance), submission.files


def _still_holds(stored: Result, submission: Submission, provenance: Provenance) -> bool:
    """Our own failures are always tried again."""
    ours = stored.failure is not None and stored.failure[0] == "error"
    same_intake = stored.intake == (*submission.notes, *submission.review)
    return stored.provenance == provenance and same_intake and not ours


def _result(submission: Submission, provenance: Provenance, marks: Marks) -> Result:
    """Unsettled: the ledger works out its score and status."""
    report = replace(
        marks.report,
        notes=(*map(Note, submission.notes), *marks.report.notes),
        review=(*submission.review, *marks.report.review),
    )
    return Result(
        **asdict(report),
        student=submission.identity.student,
        score=None,
        max_score=0,
        status="error",
        failure=marks.failure,
        intake=(*submission.notes, *submission.review),
        identity=submission.identity,
        provenance=provenance,
    )


def _begin(store: Store, setup: Setup, batch: Batch, download: Download) -> None:
    """Until the run ends, the stored result of anyone in it may be out of date."""
    identities = {entry.identity.student: entry.identity for entry in download.entries}
    absent = (student for student in store.students() if student not in identities)
    earlier = {
        result.student: result.identity for result in filter(None, map(store.result, absent))
    }
    # When ann.ipynb joins ann.py, both get new ids, and the result called "ann" is in doubt.
    renamed = earlier.keys() & {student.partition("~")[0] for student in identities}
    unconfirmed = {*store.settings.unconfirmed, *(batch.students or identities), *renamed}
    settings = replace(
        store.settings,
        assignment=setup.assignment,
        bank=setup.bank.digest,
        record=keep_assignment(store, batch.source or "default", setup.assignment, setup.bank),
        unconfirmed=tuple(sorted(unconfirmed)),
    ).noting(
        {
            "Files that belong to nobody": download.ignored,
            "Kept from an earlier run, and not in the latest one": list(earlier),
        }
    )
    everyone = [*identities.values(), *earlier.values()]
    settings = with_roster(settings, everyone, batch.roster, store)
    store.begin(with_extensions(settings, everyone, batch.extensions, store))
