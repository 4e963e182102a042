from pathlib import Path
from typing import Any

import click

from lassocheck.grader.commands import shared


@click.command("grade")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=shared.FOLDER, help="Where the results go.")
@shared.assignment_option
@shared.jobs_option
@click.option("--roster", type=shared.FILE, help="List who is missing from it, or unknown to it.")
@shared.extensions_option
@click.option("--student", "students", multiple=True, metavar="ID", help="Regrade only this one.")
@shared.isolation_option
def command(paths: tuple[Path, ...], out: Path, jobs: int | None, **options: Any) -> None:
    """Grade the notebooks and scripts in PATHS: files, folders or a course system's zip.

    Run it again at any time: only what has changed is marked again.
    """
    from lassocheck.grader.batch import Batch, grade
    from lassocheck.grader.workers import cores

    rows, store = grade(Batch(paths, out, jobs=jobs or cores(), **options))
    shared.summarise(rows, store)
    if any(row.status == "error" for row in rows):
        raise SystemExit(1)
