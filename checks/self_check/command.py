"""`lassocheck check`, which the student kit has too."""

from pathlib import Path

import click

from lassocheck.checks.base.errors import shown_as
from lassocheck.checks.base.terminal import AnyEncoding


@click.command("check")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--assignment",
    "source",
    metavar="FILE_OR_PRESET",
    help="[default: the assignment.toml beside FILE or here, or else a kit's own, or the default]",
)
def command(file: Path, source: str | None) -> None:
    """Check your own notebook or .py FILE on the public cases. Exits with 1 if a mark is lost.

    The code runs as you, with no sandbox. For other people's code, use `grade`.
    """
    from lassocheck.checks.assignment.reading import describe, for_own_work, read_assignment
    from lassocheck.checks.banks.finding import bank_for
    from lassocheck.checks.inference.subjects import require_any
    from lassocheck.checks.marking.checking import OwnFile
    from lassocheck.checks.marking.marker import Marker
    from lassocheck.checks.report.text import print_report

    with shown_as(click.ClickException):
        source = source or for_own_work(file.parent)
        assignment = read_assignment(source)
        click.echo(describe(assignment, source), err=True)
        bank = bank_for(assignment, source, "public")
        work = OwnFile(file, assignment)
        require_any(file, work.program)
        report = work.check(Marker(assignment, bank))
    print_report(report)
    if report.earned < assignment.max_score:
        raise SystemExit(1)


kit = AnyEncoding(commands=[command], help="Check your lasso and ridge solvers.")
