"""Pick out of a notebook or script the statements that the graded functions need.

Nothing here runs student code. The work goes in this order:

    documents          bytes to cells
    parsing, repairs   cells to syntax trees, past magics, Python 2 and syntax errors
    steps, scopes      trees to steps, with the names that each one uses
    modules, projects  steps indexed by name, for the main file and its siblings
    histories          which bindings of a name count, with callables and variables
    slicing            what each graded function reaches
    rebinding          which later changes to a name leave room for another reading
    readings           the Program, by way of rendering, ordering, describing and notes
"""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType

from msgspec.structs import replace

from lassocheck.checks.errors import Unreadable
from lassocheck.checks.loading.documents import Cell, is_notebook, is_script
from lassocheck.checks.loading.limits import MAX_ALTERNATIVES, MAX_FILES
from lassocheck.checks.loading.nearby import read_files
from lassocheck.checks.loading.notes import listed, tidy
from lassocheck.checks.loading.projects import Project, Submission
from lassocheck.checks.loading.readings import Reading
from lassocheck.checks.loading.steps import ADAPTER
from lassocheck.checks.program import Note, Program
from lassocheck.checks.text import printable

__all__ = ["load", "read_files"]


def load(
    files: Mapping[str, bytes],
    wanted: Sequence[str],
    *,
    adapter: str = "",
    modules: Mapping[str, str] = MappingProxyType({}),
    main: str | None = None,
) -> Program:
    """The program that defines the wanted names, or Unreadable with the reason.

    `files` are by relative POSIX path. `adapter` is the instructor's source, read as a last cell.
    `modules` are the course's own, as source by name. `main` overrides the choice of main file.
    """
    paths = [
        p for p in sorted(files) if p == main or (not main and (is_notebook(p) or is_script(p)))
    ]
    if not paths:
        raise Unreadable(printable(f"There is no {main or 'notebook (.ipynb) or script (.py)'}."))
    if len(paths) > MAX_FILES:
        raise Unreadable(f"There are {len(paths):,} code files, over the limit of {MAX_FILES}.")
    try:
        with warnings.catch_warnings(action="ignore"):  # the parser's, about the student's code
            return _load(Submission(files, wanted, adapter, modules), paths)
    except RecursionError:
        raise Unreadable("The code is nested too deeply to be read.") from None


def _load(submission: Submission, paths: list[str]) -> Program:
    readings, refusals = [], {}
    for path in sorted(paths, key=lambda path: len(submission.files[path])):  # a huge stray last
        try:
            readings.append(_read(submission, path))
        except Unreadable as refusal:
            refusals[path] = refusal
    readings.sort(key=lambda reading: reading.project.document.path)
    readings.sort(key=_preference, reverse=True)
    # The work may well be in the file that cannot be read, so that must not become a zero.
    lost = [
        refusal
        for path, refusal in refusals.items()
        if is_notebook(path) or submission.files[path].strip()
    ]
    if not readings or (lost and not any(readings[0].merit)):
        raise (lost or list(refusals.values()))[0]
    best, *rivals = readings
    incomplete = best.merit[1] < len(submission.wanted)
    notes = [Note(f"Ignored a file: {refusal}", matters=incomplete) for refusal in lost]
    if others := [rival.project.document.path for rival in rivals if any(rival.merit)]:
        notes.append(Note(f"Graded {best.program.file}, not {listed(others)}."))
    return replace(
        best.program,
        notes=tidy([*best.program.notes, *notes]),
        alternatives=tuple(_alternatives(best, rivals)),
    )


def _read(submission: Submission, path: str) -> Reading:
    document = submission.document(path)
    passages = submission.parse([*document.cells, Cell(ADAPTER, submission.adapter)])
    return Reading(Project(submission, document, passages))


def _preference(reading: Reading) -> tuple[object, ...]:
    path = reading.project.document.path
    definitions = () if any(reading.merit) else reading.definitions.values()
    traces = sum(2 * bool(definition.near_miss) + definition.stub for definition in definitions)
    is_backup = ".ipynb_checkpoints" in path
    return reading.merit, traces, not is_backup, is_notebook(path), -len(path)


def _alternatives(best: Reading, rivals: list[Reading]) -> Iterator[tuple[str, Program]]:
    equals = [r for r in rivals if any(r.merit) and r.merit[0] == best.merit[0]]
    others = [(f"from {r.project.document.path} instead", r) for r in equals]
    seen = [_code(best.program)]
    for phrase, reading in [*best.others(), *others]:
        if len(seen) <= MAX_ALTERNATIVES and (code := _code(reading.program)) not in seen:
            seen.append(code)
            yield printable(phrase), reading.program


def _code(program: Program) -> set[str]:
    """What a program runs, wherever it keeps it."""
    statements = [s for module in (program.statements, *program.siblings.values()) for s in module]
    own_imports = tuple(f"from {name} import " for name in program.siblings)
    return {s.code for s in statements if not s.code.startswith(own_imports)}
