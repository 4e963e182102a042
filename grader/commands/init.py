import secrets
from pathlib import Path

import click

from lassocheck.checks.base.errors import Refusal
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
def command(folder: Path, source: str) -> None:
    """Start an assignment in DIR, with its own secret seed and cases."""
    import tomlkit

    from lassocheck.checks.assignment.reading import FILE_NAME, locate, read_assignment
    from lassocheck.checks.banks.finding import bank_for
    from lassocheck.checks.base.files import write_atomically

    path = folder / FILE_NAME
    if path.exists():
        raise Refusal(f"{path} already exists, and its seed would be lost. Name another folder.")
    read_assignment(source)
    text = locate(source).read_text(encoding="utf-8-sig")
    document, seed = tomlkit.parse(text), secrets.token_hex(16)
    if "seed" in document:
        document["seed"] = seed
        text = document.as_string()
    else:  # tomlkit would add it below the comments that belong to the first table
        text = f'seed = "{seed}"  # secret: it decides the hidden cases\n{text}'
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(path, text.encode(), private=True)
    assignment = read_assignment(str(path))
    bank_for(assignment, str(path), "hidden")
    bank_for(assignment, str(path), "public")
    click.echo(
        f"Started {path}. Keep this folder from students, and keep its cases-* files.\n"
        "Edit it, then run `lassocheck validate` and `lassocheck release` in that folder."
    )
