import secrets
from pathlib import Path

import click

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.text import printable
from lassocheck.grader.commands import shared


@click.command("init")
@click.argument("folder", metavar="DIR", type=shared.FOLDER)
@click.option(
    "--preset",
    "--assignment",
    "source",
    default="default",
    show_default=True,
    help="What to start from: default, psl, coursera, cse446, or an earlier assignment.",
)
@click.option(
    "--from",
    "solution",
    type=shared.FILE,
    help="Your own solution, as a notebook or script, to write the assignment from. It is run.",
)
def command(folder: Path, source: str, solution: Path | None) -> None:
    """Start an assignment in DIR, with its own secret seed and cases."""
    import tomlkit

    from lassocheck.checks.assignment.reading import (
        FILE_NAME,
        parse,
        read_assignment,
        self_contained,
        with_files,
    )
    from lassocheck.checks.banks.finding import bank_for, solution_path
    from lassocheck.checks.base.files import write_atomically
    from lassocheck.checks.loading.nearby import read_files

    path = folder / FILE_NAME
    if path.exists():
        raise Refusal(f"{path} already exists, and its seed would be lost. Name another folder.")
    if solution and source != "default":
        raise click.UsageError("Give --from or --preset, not both.")
    if solution:
        from lassocheck.grader.solution.understanding import understand
        from lassocheck.grader.solution.writing import assignment_text, habits, summary

        found = understand(solution)
        text, files = assignment_text(found), read_files(solution)
        parse(with_files(tomlkit.parse(text).unwrap(), solution.parent))  # before any file is made
    else:
        own, text = solution_path(read_assignment(source), source), self_contained(source)
        files = read_files(own) if own else {}
    for name, data in files.items():
        if (folder / name).exists() and (folder / name).read_bytes() != data:
            raise Refusal(f"{folder / name} already exists, and differs. Name another folder.")
    document, seed = tomlkit.parse(text), secrets.token_hex(16)
    if files:
        document["solution"] = next(iter(files))
        text = document.as_string()
    if "seed" in document:
        document["seed"] = seed
        text = document.as_string()
    else:  # tomlkit would add it below the comments that belong to the first table
        text = f'seed = "{seed}"  # secret: it decides the hidden cases\n{text}'
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, data in files.items():
        if not (folder / name).exists():
            (folder / name).parent.mkdir(0o700, parents=True, exist_ok=True)
            write_atomically(folder / name, data, private=True)
    write_atomically(path, text.encode(), private=True)
    assignment = read_assignment(str(path))
    if solution:
        click.echo(printable("\n".join([*summary(found, assignment), ""])))
        click.echo(printable(f"From now on, your solution is {folder / solution.name}."))
    bank = bank_for(assignment, str(path), "hidden")
    for habit in habits(assignment, bank) if solution else ():
        click.echo(printable(habit))
    bank_for(assignment, str(path), "public")
    click.echo(
        f"Started {path}. Keep this folder from students, and keep its cases-* files.\n"
        "Edit it, then run `lassocheck validate` and `lassocheck release` in that folder."
    )
