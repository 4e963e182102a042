from datetime import UTC, datetime
from pathlib import Path

import click

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.text import printable
from lassocheck.grader.commands import shared


@click.command("override")
@click.argument("folder", metavar="DIR", type=shared.FOLDER)
@click.argument("student")
@click.option("--score", type=float, help="The final score. [default: accept the present one]")
@click.option("--reason", help="Why. The student sees this.")
@click.option("--submitted", metavar="TIME", help="When the work came in, for the late penalty.")
@click.option("--remove", is_flag=True, help="Withdraw the override, and any time.")
def command(
    folder: Path,
    student: str,
    score: float | None,
    reason: str | None,
    submitted: str | None,
    remove: bool,
) -> None:
    """Settle STUDENT's score in the results folder DIR. It survives a regrade of the same files.

    STUDENT is an id from grades.csv, or a name.
    """
    from msgspec.structs import replace

    from lassocheck.grader.results.extensions import read_time
    from lassocheck.grader.results.holds import LATE_REMEDIES
    from lassocheck.grader.results.store import HandedIn, Override, Store
    from lassocheck.grader.run.class_sheets import with_roster
    from lassocheck.grader.run.ledger import Ledger
    from lassocheck.grader.sheets.naming import find_student

    if submitted is not None and (remove or score is not None or reason is not None):
        raise click.UsageError("Give --submitted alone. The score then follows from the time.")
    with Store.open(folder) as store:
        identities = [result.identity for result in store.results()]
        settings = with_roster(store.settings, identities, None, store)
        student = find_student(student, identities, settings.names)
        stored, ledger = store.result(student), Ledger(store)
        if stored is None:
            raise Refusal(f"{folder} holds no result for {student}. See grades.csv.")
        result = ledger.settled(stored)
        scores, times = dict(store.overrides.students), dict(store.overrides.times)
        files = result.provenance.submission
        if remove:
            if not any([scores.pop(student, None), times.pop(student, None)]):
                raise Refusal(f"{student} has no override to remove.")
        elif submitted is not None:
            try:
                times[student] = HandedIn(read_time(submitted, ledger.assignment.late), files)
            except ValueError as error:
                raise Refusal(f"--submitted: {error}") from error
        elif reason is None or not any(map(str.isalnum, reason)):
            raise Refusal("Give a reason that the student can read, in words, with --reason.")
        elif score is None and result.remedy in LATE_REMEDIES:
            raise Refusal(f"Its late penalty is not known, so that would waive it. {result.reason}")
        elif score is None and result.remedy == "score" and result.score is not None:
            raise Refusal(f"Say which score stands, with --score. {result.reason}")
        else:
            final, computed = result.score if score is None else score, ledger.computed(result)
            if final is None or not 0 <= final <= result.max_score:
                raise Refusal(f"Give a --score from 0 to {result.max_score:g}.")
            scores[student] = Override(
                final,
                result.max_score,
                printable(reason),
                files,
                datetime.now(UTC).replace(microsecond=0),
                computed.score or 0.0,
                score is None and final == computed.score and computed.remedy not in LATE_REMEDIES,
            )
        store.begin(settings)
        store.save_overrides(replace(store.overrides, students=scores, times=times))
        if reason is not None and not remove:
            ledger.enter(result)
        shared.summarise(ledger.close(), store)
