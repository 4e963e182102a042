"""Options and output that several commands have in common."""

import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lassocheck.checks.base.text import printable

if TYPE_CHECKING:
    from lassocheck.grader.results.grades import GradeRow
    from lassocheck.grader.results.store import Store

LISTED = 10
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

assignment_option = click.option(
    "--assignment",
    "source",
    metavar="FILE_OR_PRESET",
    help="An assignment's file or folder, or a preset: default, psl, coursera, cse446.",
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(min=1), help="Workers to use. [default: one for each core]"
)
isolation_option = click.option(
    "--isolation",
    type=click.Choice(["landlock", "user", "none"]),
    default="landlock",
    show_default=True,
    help="How student code is confined. With none it can do anything that you can.",
)
extensions_option = click.option(
    "--extensions", type=FILE, help="A sheet of students with a new due date or extra days."
)
mistake_option = click.option(
    "--mistake", metavar="WORDS", help="In place of STUDENT: all whose mistake has this title."
)


def here_or_default(source: str | None) -> str:
    """Without --assignment: the one in the current folder, if there is one."""
    from lassocheck.checks.assignment.reading import nearby

    source = source or nearby(Path())
    click.echo(f"Assignment: {printable(source)}", err=True)
    return source


def summarise(rows: Sequence["GradeRow"], store: "Store") -> None:
    from lassocheck.grader.results.grades import unmarked_counts

    counts = Counter(row.status for row in rows)
    tally = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    click.echo(f"{len(rows)} student{'s' * (len(rows) != 1)}: {tally}.")
    waiting = [
        f"{row.student} ({row.status}): {' '.join(row.reasons)}" for row in rows if row.in_doubt
    ]
    unmarked = [f"{part}: {count} of {len(rows)}" for part, count in unmarked_counts(rows).items()]
    lists = {"For a person to settle": waiting, "Not marked yet": unmarked}
    show_lists(lists | store.settings.notices, ", in the overview")
    click.echo(printable(f"\nOverview: {store.folder / 'index.html'}"))
    click.echo(printable(f"Grades:   {store.folder / 'grades.csv'}"))
    if waiting or unmarked:
        click.echo(printable(f"To mark:  lassocheck review {shlex.quote(str(store.folder))}"))
    if store.settings.unfinished:
        click.echo(f"\n{unfinished(store)}")


def unfinished(store: "Store") -> str:
    if missing := store.unreached():
        return printable(
            f"`lassocheck grade` did not finish, and has not reached {missing[0]}"
            + f" and {len(missing) - 1} more" * (len(missing) > 1)
            + ". Run it again on the whole download before you export."
        )
    return "An earlier command did not finish. Run it again before you export."


def show_lists(lists: dict[str, list[str]], rest: str = "") -> None:
    """Says where the `rest` of a long list is, or else shows all of it."""
    for heading, items in lists.items():
        shown = items[:LISTED] if rest else items
        if items:
            click.echo(f"\n{heading}:")
        for item in shown:
            click.echo(f"  {printable(' '.join(item.split()))[:300]}")
        if len(items) > len(shown):
            click.echo(f"  and {len(items) - len(shown)} more{rest}")
