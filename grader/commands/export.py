"""`lassocheck export`: grades and feedback, ready to upload."""

import hashlib
from pathlib import Path
from typing import Literal

import click
import msgspec

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.files import write_atomically
from lassocheck.checks.base.text import printable
from lassocheck.grader.commands import shared
from lassocheck.grader.gradebook import feedback_pack
from lassocheck.grader.gradebook.filling import Filled, Grade, fill
from lassocheck.grader.results.result import Result
from lassocheck.grader.results.store import Store
from lassocheck.grader.run.ledger import Ledger
from lassocheck.grader.sheets.roster import read_roster

HISTORY = "exports.json"
FILE = click.Path(dir_okay=False, path_type=Path)
MOODLE_ORDER = (
    "In Moodle, upload the worksheet first and any feedback after it. Moodle skips the grade of "
    "anyone whose grade or feedback has changed since the worksheet was downloaded."
)


class Exported(msgspec.Struct):
    """What earlier exports wrote, so that only those files and grades are replaced unasked."""

    format: Literal[1] = 1
    sha256: dict[str, str] = {}  # by absolute path
    grades: dict[str, list[float]] = {}  # every value written to a gradebook, by student


@click.command("export")
@click.argument("folder", metavar="DIR", type=click.Path(True, file_okay=False, path_type=Path))
@click.option(
    "--gradebook",
    "source",
    metavar="EXPORT.csv",
    type=click.Path(True, dir_okay=False, path_type=Path),
    help="Your gradebook export or Moodle grading worksheet. It is never changed.",
)
@click.option("--column", metavar="NAME", help="The assignment's column, if there are several.")
@click.option("--to", type=FILE, help="The filled gradebook.  [default: DIR/gradebook.csv]")
@click.option("--feedback", metavar="FILE.zip", type=FILE, help="Pack the feedback pages here.")
@click.option("--replace-grades", is_flag=True, help="Replace grades that export did not write.")
@click.option("--force", is_flag=True, help="Replace files that export did not write.")
def command(
    folder: Path,
    source: Path | None,
    column: str | None,
    to: Path | None,
    feedback: Path | None,
    replace_grades: bool,
    force: bool,
) -> None:
    """Fill a gradebook file and pack the feedback, from the results in DIR.

    Only students with the status "graded" are exported. Everyone else is listed.
    """
    if not source and (column or to or not feedback):
        raise click.UsageError("Give --gradebook EXPORT.csv to fill, or only --feedback FILE.zip.")
    to = to or folder / "gradebook.csv"
    if to.suffix.lower() == ".xlsx":
        raise Refusal(f"The filled gradebook is CSV. Give --to a name such as {to.stem}.csv.")
    outputs: list[tuple[Path, bytes]] = []
    report: list[str] = []
    with Store.open(folder) as store:
        if store.settings.unfinished:
            raise Refusal(shared.unfinished(store))
        if store.settings.applied < len(store.decisions.steps):  # entered a moment ago
            Ledger(store).close()
        grades = [Grade(r.identity, _status(r), r.score, r.max_score) for r in store.results()]
        if not grades:
            raise Refusal(f"{folder} holds no results. Run `lassocheck grade` first.")
        history = _read_history(folder / HISTORY)
        if source:
            filled = fill(source, grades, column, history.grades, replace_all=replace_grades)
            for student, value in filled.written.items():
                history.grades[student] = sorted({*history.grades.get(student, ()), value})
            outputs.append((to, filled.data))
            report += _describe(filled, to)
        if feedback:
            sheet = source or (folder / store.settings.roster if store.settings.roster else None)
            people = read_roster(sheet) if sheet else []
            packed = feedback_pack.pack(grades, store.feedback_path, people)
            outputs.append((feedback, packed.data))
            report += [f"Packed {packed.pages} of {len(grades)} feedback pages into {feedback}."]
            report += _listed("Feedback held back", packed.held)
            report += _listed("Packed, but send these yourself", packed.by_hand)
        if any(grade.identity.layout == "moodle" for grade in grades):
            report.append(MOODLE_ORDER)
        _write(outputs, history, folder / HISTORY, source, force)
    for line in report:
        click.echo(printable(line))


def _status(result: Result) -> str:
    unmarked = f" (not marked yet: {', '.join(result.unmarked)})" * bool(result.unmarked)
    return result.status + unmarked


def _describe(filled: Filled, to: Path) -> list[str]:
    count = f"{len(filled.written)} grade{'s' * (len(filled.written) != 1)}"
    return [
        f'Wrote {count} to the column "{filled.column}" of {to}.',
        *filled.notes,
        *_listed("Earlier grades replaced", filled.replaced),
        *_listed("Someone else's entries, kept; --replace-grades replaces them", filled.kept),
        *_listed("Left untouched; `lassocheck review` or `override` settles a result", filled.held),
        *_listed("Rows with no result, left untouched", filled.without_result),
        *_listed("Results that match no single row; enter these by hand", filled.without_row),
    ]


def _listed(title: str, items: list[str]) -> list[str]:
    return [f"{title} ({len(items)}):", *(f"  {item}" for item in items)] if items else []


def _write(
    outputs: list[tuple[Path, bytes]],
    history: Exported,
    history_path: Path,
    source: Path | None,
    force: bool,
) -> None:
    if len({path.resolve() for path, _ in outputs}) < len(outputs):
        raise Refusal("The gradebook and the feedback need different names.")
    for path, _ in outputs:
        if not path.exists():
            continue
        if source and path.samefile(source):
            raise Refusal(f"{path} is your export, which is never changed. Give --to another name.")
        if not force and history.sha256.get(str(path.resolve())) != _sha256(path):
            raise Refusal(
                f"{path} exists, and is not as export left it. Choose another name, or add --force."
            )
    for path, data in outputs:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data, private=True)
        history.sha256[str(path.resolve())] = _sha256(path)
        write_atomically(history_path, msgspec.json.encode(history))


def _read_history(path: Path) -> Exported:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Exported)
    except FileNotFoundError:
        return Exported()
    except msgspec.DecodeError as error:
        raise Refusal(f"{path} cannot be read ({error}). Delete it and try again.") from error


def _sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
