"""Grade a class. A stored result is reused only if everything that it depends on is the same."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import asdict, replace

from lassocheck.checks.assignment.reading import FILE_NAME, locate, read_assignment
from lassocheck.checks.banks.finding import bank_for, own_folder, solution_path
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.loading.program import Note
from lassocheck.checks.report.data import Report
from lassocheck.checks.running.environment import interpreter
from lassocheck.grader.intake import Download, Entry, find_submissions
from lassocheck.grader.intake.submission import Identity, Submission
from lassocheck.grader.results import attempts
from lassocheck.grader.results.attempts import Known
from lassocheck.grader.results.grades import GradeRow
from lassocheck.grader.results.kept import keep_files
from lassocheck.grader.results.provenance import assignment_digest, files_digest, software
from lassocheck.grader.results.record import keep_assignment
from lassocheck.grader.results.result import Provenance, Replaced, Result
from lassocheck.grader.results.store import Arrival, Store
from lassocheck.grader.run.class_sheets import with_extensions, with_roster
from lassocheck.grader.run.ledger import Ledger
from lassocheck.grader.run.progress import progress
from lassocheck.grader.run.sandboxed import Setup
from lassocheck.grader.run.workers import Files, mark_all
from lassocheck.grader.sandbox import Isolation, require
from lassocheck.grader.sheets.naming import find_student

Ticket = tuple[Submission, Provenance, Replaced | None, str]  # last, the zip of its files
Survey = Callable[[Assignment, Isolation], dict[str, str]]
MarkAll = Callable[[Setup, Iterable[tuple[Ticket, Files]], int], Iterator[tuple[Ticket, Report]]]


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
) -> tuple[list[GradeRow], Store]:
    if batch.source is None and Path(FILE_NAME).exists():  # a student may have handed it in
        raise Refusal(f"There is an {FILE_NAME} here. Pass --assignment . or --assignment default.")
    source = batch.source or "default"
    assignment = read_assignment(source)
    versions = survey(assignment, batch.isolation)
    with (
        find_submissions(batch.paths, skip=[batch.out]) as download,
        Store.open(batch.out, create=True) as store,
    ):
        if batch.source is None and (earlier := store.settings.assignment):
            if _outline(earlier) != _outline(assignment):
                raise Refusal(
                    f"{batch.out} was graded with another assignment. Name it with --assignment "
                    "(or --assignment default, to change to that)."
                )
            # The default may have gained claims since, which this class was not asked for.
            source, assignment = str(store.folder / store.settings.record), earlier
        known, arrivals = {}, store.arrivals()
        for old in filter(None, map(store.reusable, store.students())):
            known[old.student] = Known(old.identity, bool(old.parts) or old.status == "error")
            arrivals.setdefault(old.student, Arrival(0, (old.provenance.submission,)))
        attempts.keep_known_ids(download.entries, known)
        entries = _chosen(download, batch, known, arrivals, store)
        recorded = store.folder / store.settings.record if store.settings.record else None
        bank = bank_for(assignment, source, "hidden", recorded)
        beside = (*locate(source).parent.glob("cases-*"), locate(source))
        beside += tuple(filter(None, [solution_path(assignment, source)]))
        private = (*batch.paths, batch.out, *beside, own_folder())
        setup = Setup(assignment, bank, batch.isolation, private)
        _begin(store, setup, batch, source, download, entries, known)
        shared = Provenance(
            "", bank.digest, assignment_digest(assignment), batch.isolation, versions
        )
        ledger = Ledger(store)
        with progress("Grading", len(entries)) as advance:

            def enter(result: Result) -> None:
                ledger.enter(result)
                advance()

            work = _unmarked(entries, shared, store, arrivals, enter, reuse=not batch.students)
            for ticket, report in mark_all(setup, work, batch.jobs):
                marked = _result(*ticket, report)
                enter(replace(marked, max_score=assignment.max_score, record=store.settings.record))
        store.save_arrivals(arrivals)
        return ledger.close(), store


def _outline(assignment: Assignment) -> Assignment:
    functions = {key: replace(each, claims={}) for key, each in assignment.functions.items()}
    return replace(assignment, functions=functions)


def _chosen(
    download: Download,
    batch: Batch,
    known: dict[str, Known],
    arrivals: dict[str, Arrival],
    store: Store,
) -> list[Entry]:
    entries = {entry.identity.student: entry for entry in download.entries}
    if not batch.students:
        return [
            entry
            for id, entry in entries.items()
            if not (id in known and attempts.is_outdated(entry, known[id], arrivals[id]))
        ]
    identities = [entry.identity for entry in download.entries]
    names = with_roster(store.settings, identities, batch.roster, store).names
    students = {find_student(text, identities, names) for text in batch.students}
    return [entries[student] for student in sorted(students)]


def _unmarked(
    entries: list[Entry],
    shared: Provenance,
    store: Store,
    arrivals: dict[str, Arrival],
    enter: Callable[[Result], None],
    *,
    reuse: bool,
) -> Iterator[tuple[Ticket, Files]]:
    """Reads one submission at a time. Those that need no marking go straight to `enter`."""
    for entry in entries:
        submission = entry.read_with_documents()
        kept = keep_files(store, submission)
        provenance = replace(shared, submission=files_digest(submission.files))
        student = submission.identity.student
        stored, before = store.reusable(student), arrivals.get(student, Arrival())
        arrivals[student] = now = attempts.arrival(entry, provenance.submission, before)
        replaced = attempts.replaced(submission.identity, now, before, stored) if stored else None
        if submission.unreadable:
            report = Report(failure=("unreadable", submission.unreadable))
            enter(_result(submission, provenance, replaced, kept, report))
        elif reuse and stored and _still_holds(stored, submission, provenance):
            enter(replace(stored, identity=submission.identity, kept=kept))
        else:
            light = replace(submission, files={}, documents={})
            yield (light, provenance, replaced, kept), submission.files


def _still_holds(stored: Result, submission: Submission, provenance: Provenance) -> bool:
    """Our own failures are always tried again."""
    ours = stored.failure is not None and stored.failure[0] == "error"
    same_intake = stored.intake == (*submission.notes, *submission.review)
    return stored.provenance == provenance and same_intake and not ours


def _result(
    submission: Submission,
    provenance: Provenance,
    replaced: Replaced | None,
    kept: str,
    report: Report,
) -> Result:
    """Unsettled: the ledger works out its score and status."""
    report = replace(
        report,
        notes=(*map(Note, submission.notes), *report.notes),
        review=(*submission.review, *report.review),
    )
    return Result(
        **asdict(report),
        student=submission.identity.student,
        score=None,
        max_score=0,
        status="error",
        intake=(*submission.notes, *submission.review),
        identity=submission.identity,
        replaced=replaced,
        kept=kept,
        provenance=provenance,
    )


def _begin(
    store: Store,
    setup: Setup,
    batch: Batch,
    source: str,
    download: Download,
    chosen: list[Entry],
    known: dict[str, Known],
) -> None:
    """Until the run ends, the stored result of anyone in it may be out of date."""
    present = {entry.identity.student: entry for entry in download.entries}
    marking = {entry.identity.student: entry.identity for entry in chosen}
    absent = sorted(known.keys() - present.keys())
    outdated = [] if batch.students else sorted(present.keys() - marking.keys())
    # When ann.ipynb joins ann.py, both get new ids, and the result called "ann" is in doubt.
    renamed = {student.partition("~")[0] for student in present}.intersection(absent)
    dropped = [] if batch.students else [id for id in store.unreached() if id not in present]
    unconfirmed = {*store.settings.unconfirmed, *marking, *renamed}.difference(dropped)
    settings = replace(
        store.settings,
        assignment=setup.assignment,
        bank=setup.bank.digest,
        record=keep_assignment(store, source, setup.assignment, setup.bank),
        unconfirmed=tuple(sorted(unconfirmed)),
    ).noting(
        {
            "Files that belong to nobody": download.ignored,
            "Kept from an earlier run, and not in the latest one": absent,
            "Kept from an earlier run, which had a later attempt": outdated,
            "Never graded: in a run that was stopped, and not in the latest one": dropped,
        }
    )
    identities: dict[str, Identity] = {id: entry.identity for id, entry in present.items()}
    identities |= {student: each.identity for student, each in known.items()} | marking
    everyone = list(identities.values())
    settings = with_roster(settings, everyone, batch.roster, store)
    store.begin(with_extensions(settings, everyone, batch.extensions, store))
