"""What `mark`, `override` and `history` share: each changes decisions, and the grades follow."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import click

from lassocheck.checks.base.errors import Refusal
from lassocheck.grader.commands import shared
from lassocheck.grader.results.store import InUse, Store
from lassocheck.grader.run.class_sheets import with_roster
from lassocheck.grader.run.deciding import DecisionEditor, decide
from lassocheck.grader.run.ledger import Ledger
from lassocheck.grader.sheets.naming import find_student
from lassocheck.grader.sheets.spreadsheet import fold


@contextmanager
def changing(folder: Path) -> Iterator[Ledger]:
    """Also while another command holds the folder, as that one then writes the grades."""
    store = Store.existing(folder)
    identities = [result.identity for result in store.results()]
    store.settings = with_roster(store.settings, identities, None, store)
    yield Ledger(store, running=store.is_in_use())
    with ExitStack() as stack:
        with suppress(InUse):
            store = stack.enter_context(Store.open(folder))
            identities = [result.identity for result in store.results()]
            store.settings = with_roster(store.settings, identities, None, store)
            shared.summarise(Ledger(store).catch_up(), store)
            return
        click.echo(
            f"Saved. Another lassocheck is using {folder}, and the grades follow as it ends."
        )


def enter(
    folder: Path, named: Sequence[str], mistake: str | None, edit: Callable[[DecisionEditor], None]
) -> None:
    if bool(named) == bool(mistake):
        raise click.UsageError("Name a STUDENT, or else give --mistake.")
    with changing(folder) as ledger:
        store = ledger.store
        if mistake:
            students = _with_mistake(store, mistake)
        else:
            identities = [result.identity for result in store.results()]
            students = [find_student(text, identities, store.settings.names) for text in named]
        decide(ledger, [(student, edit) for student in dict.fromkeys(students)])


def _with_mistake(store: Store, words: str) -> list[str]:
    found: dict[str, list[str]] = {}
    for result in store.results():
        for diagnosis in result.diagnoses:
            found.setdefault(diagnosis.title, []).append(result.student)
    fitting = [title for title in found if fold(words) == fold(title)]
    fitting = fitting or [title for title in found if fold(words) in fold(title)]
    if len(fitting) != 1:
        titles = "; ".join(fitting or found) or "none"
        raise Refusal(f'"{words}" must fit one mistake. The mistakes are: {titles}.')
    return found[fitting[0]]
