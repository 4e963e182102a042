from pathlib import Path

import click

from lassocheck.checks.errors import Refusal
from lassocheck.grader.commands import shared


@click.command("rescore")
@click.argument("folder", metavar="DIR", type=shared.FOLDER)
@shared.assignment_option
@shared.extensions_option
def command(folder: Path, source: str | None, extensions: Path | None) -> None:
    """Apply new weights, deadlines or extensions to the results in DIR. No student code runs."""
    from msgspec.structs import replace

    from lassocheck.checks.assignment_file import read_assignment
    from lassocheck.grader.ledger import Ledger, with_deadlines
    from lassocheck.grader.provenance import assignment_digest
    from lassocheck.grader.store import Store

    with Store.open(folder) as store:
        graded_with = Ledger(store).assignment
        assignment = read_assignment(source) if source else graded_with
        if assignment_digest(assignment) != assignment_digest(graded_with):
            raise Refusal(
                "That assignment differs in more than its points, weights, credit, deadline and "
                "title, so the code must run again: use `lassocheck grade`. "
                "To drop a claim without that, give it a weight of 0."
            )
        everyone = [result.identity for result in store.results()]
        settings = replace(store.settings, assignment=assignment)
        store.save_settings(with_deadlines(settings, everyone, extensions))
        shared.summarise(Ledger(store).close(), store)
