import difflib
from datetime import UTC, datetime
from pathlib import Path

import click

from lassocheck.checks.errors import Refusal
from lassocheck.checks.text import printable
from lassocheck.grader.commands import shared


@click.command("override")
@click.argument("folder", metavar="DIR", type=shared.FOLDER)
@click.argument("student")
@click.option("--score", type=float, help="The final score. [default: accept the present one]")
@click.option("--reason", default="", help="Why. The student sees this.")
@click.option("--remove", is_flag=True, help="Withdraw the override.")
def command(folder: Path, student: str, score: float | None, reason: str, remove: bool) -> None:
    """Settle STUDENT's score in the results folder DIR. It survives any regrade."""
    from lassocheck.grader.ledger import Ledger
    from lassocheck.grader.store import Override, Store

    with Store.open(folder) as store:
        students = store.students()
        result = store.result(student) if student in students else None
        if result is None:
            containing = [each for each in students if student.casefold() in each.casefold()]
            close = containing[:3] or difflib.get_close_matches(student.casefold(), students, n=3)
            advice = f"Did you mean {' or '.join(close)}?" if close else "See grades.csv."
            raise Refusal(f"There is no student {student} in {folder}. {advice}")
        overrides = dict(store.overrides.students)
        score = result.score if score is None else score
        if remove:
            if not overrides.pop(student, None):
                raise Refusal(f"{student} has no override to remove.")
        elif not reason.strip():
            raise Refusal('Give a reason that the student can read: --reason "..."')
        elif score is None or not 0 <= score <= result.max_score:
            raise Refusal(f"Give a --score from 0 to {result.max_score:g}.")
        else:
            now = datetime.now(UTC).replace(microsecond=0)
            seen = result.provenance.submission
            overrides[student] = Override(score, result.max_score, printable(reason), seen, now)
        store.begin(store.settings)
        store.save_overrides(overrides)
        ledger = Ledger(store)
        if not remove:
            ledger.enter(result)
        shared.summarise(ledger.close(), store)
