"""Tell the student, briefly, what was skipped or repaired and whether it mattered."""

import ast
import re
from collections.abc import Iterable, Iterator

from lassocheck.checks.base.text import printable
from lassocheck.checks.loading.describing import near_miss, syntax_error
from lassocheck.checks.loading.histories import History, Skip
from lassocheck.checks.loading.limits import MAX_NOTES
from lassocheck.checks.loading.modules import BUILTINS
from lassocheck.checks.loading.program import Note
from lassocheck.checks.loading.projects import MAIN
from lassocheck.checks.loading.slicing import Slice
from lassocheck.checks.loading.steps import ADAPTER, Step
from lassocheck.checks.loading.versions import versions

_MAX_LISTED = 5
_MAX_CHARS = 400
_DEFINITION = re.compile(r"""(?m)(?:^(?:# ?)?|["']|\\n)(?:def|class) (\w+)""")  # even if quoted


def tidy(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Those that matter first, without repeats, and few and short enough to read."""
    ordered = sorted(dict.fromkeys(notes), key=lambda note: not note.matters)[:MAX_NOTES]
    return tuple(Note(printable(note.text[:_MAX_CHARS]), note.matters) for note in ordered)


def listed(items: Iterable[str], separator: str = ", ") -> str:
    distinct = list(dict.fromkeys(items))
    more = len(distinct) - _MAX_LISTED
    return separator.join(distinct[:_MAX_LISTED]) + (f" and {more} more" if more > 0 else "")


def notes_on(reach: Slice) -> Iterator[Note]:
    missing = list(_on_missing_names(reach))
    yield from missing
    yield from on_versions(reach)
    replaced = {step for _, _, steps in versions(reach) for step in steps}
    yield from _on_unneeded_code(reach, replaced, incomplete=bool(missing))
    for (_, name), history in sorted(reach.histories.items()):
        yield from _on_name(name, history)
    kept = (step for steps in reach.kept.values() for step in steps)
    if repaired := sorted((s for s in kept if s.passage.python2), key=lambda s: s.position):
        yield Note(f"Read Python 2 syntax as Python 3 in {listed(s.place for s in repaired)}.")


def on_versions(reach: Slice) -> Iterator[Note]:
    """Whether one of these mattered is known only once the earlier version has been tried."""
    for _, name, (*earlier, last) in versions(reach):
        verb = "replaces" if name in last.binds else "changes"
        places = listed((step.where for step in earlier), "; ")
        if name in last.binds or not earlier[0].alias:  # setting up a library is not worth a note
            yield Note(f"The {name} of {last.where} {verb} that of {places}.")


def _on_missing_names(reach: Slice) -> Iterator[Note]:
    project = reach.project
    missing = {name for module, name in reach.unbound if module == MAIN} - BUILTINS
    missing -= {name for name in missing if project.main.bound(name)}
    for cell in project.document.cells if missing else ():
        for name in sorted(missing.intersection(_DEFINITION.findall(cell.source))):
            reason = "it is in a comment, in a string or under a magic"
            yield Note(f"The {name} in {cell.place} was not run: {reason}.", matters=True)
    asked = {word for step in reach.kept[MAIN] if step.place == ADAPTER for word in step.words}
    for name in sorted(missing & asked - set(project.submission.wanted)):
        if near := near_miss(name, project):
            yield Note(
                f"The assignment needs {name}. Nothing defines it, but there is {near}.", True
            )


def _on_unneeded_code(reach: Slice, replaced: set[Step], incomplete: bool) -> Iterator[Note]:
    project = reach.project
    # What sets a needed name has a note of its own, which says whether it mattered.
    unset = (history for history in reach.histories.values() if not history.standing)
    noted = reach.kept[MAIN] | replaced | {s for h in unset for s, _ in h.skipped}
    skipped = [s for s in project.main.steps if s not in noted and s.place != ADAPTER]
    skipped = [s for s in skipped if s.node not in project.without]
    broken = [s for s in skipped if s.passage.fault]
    sound = [s for s in skipped if not s.passage.fault and not isinstance(s.node, ast.Pass)]
    if sound:
        count = len({step.node for step in sound})
        what = "1 statement" if count == 1 else f"{count} statements"
        places = listed(step.place for step in sound)
        yield Note(f"Skipped {what} that the graded functions do not need, in {places}.")
    if unneeded := [s for s in broken if not any((MAIN, n) in reach.histories for n in s.binds)]:
        errors = listed(map(syntax_error, unneeded), "; ")
        yield Note(f"Skipped code that is not needed and has a syntax error ({errors}).")
    cells = (cell for cell in project.document.cells if cell.source.lstrip().startswith(("!", "%")))
    if places := listed(cell.place for cell in cells):
        yield Note(f"Magics and shell commands themselves are never run ({places}).", incomplete)


def _on_name(name: str, history: History) -> Iterator[Note]:
    if history.fault:
        yield Note(f"{name} has a syntax error ({syntax_error(history.fault)}).", matters=True)
        return
    standing = history.standing
    after = standing.position if standing else -1
    for skip in Skip:
        steps = [s for s, reason in history.skipped if reason is skip and s.position > after]
        places = listed((step.where for step in steps), "; ")
        if not steps:
            continue
        if standing and skip is Skip.BROKEN:
            error = f"A later version has a syntax error ({syntax_error(steps[-1])})."
            yield Note(f"Kept {name} from {standing.where}. {error}", matters=True)
        elif standing:
            reason = f"Later code that sets it {skip.value} ({places})."
            yield Note(f"Kept {name} from {standing.where}. {reason}")
        elif skip is Skip.EXPERIMENT and history.initial:
            text = f"Ran only `{history.initial.code}` of the experiment that sets it ({places})."
            yield Note(text, matters=True)
        elif skip is Skip.EXPERIMENT:
            text = f"{name} is set only by an experiment ({places}), which was not run."
            yield Note(text, matters=True)
        else:
            yield Note(f"Skipped code that sets {name} and {skip.value} ({places}).")
