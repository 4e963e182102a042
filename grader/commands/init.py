import secrets
from pathlib import Path

import click

from lassocheck.checks.errors import Refusal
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
    from lassocheck.checks.assignment_file import FILE_NAME, locate, read_assignment
    from lassocheck.checks.bank import bank_for

    path = folder / FILE_NAME
    if path.exists():
        raise Refusal(f"{path} already exists, and its seed would be lost. Name another folder.")
    read_assignment(source)
    lines = locate(source).read_text(encoding="utf-8-sig").splitlines()
    seed = f'seed = "{secrets.token_hex(16)}"  # secret: it decides the hidden cases'
    kept = [line for line in lines if line.partition("=")[0].strip() != "seed"]
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([seed, *kept, ""]), encoding="utf-8")
    assignment = read_assignment(str(path))
    bank_for(assignment, str(path), "hidden")
    bank_for(assignment, str(path), "public")
    click.echo(
        f"Started {path}. Keep this folder from students, and keep its cases-* files.\n"
        "Edit it, then run `lassocheck validate` and `lassocheck release` in that folder."
    )
