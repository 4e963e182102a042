"""Choose the main file of a submission, and make its Program."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from types import MappingProxyType

from msgspec.structs import replace

from lassocheck.checks.base.errors import Unreadable
from lassocheck.checks.base.text import printable
from lassocheck.checks.loading.alternatives import alternatives, completed
from lassocheck.checks.loading.documents import Document, is_code, is_notebook
from lassocheck.checks.loading.limits import MAX_FILES
from lassocheck.checks.loading.methods import top_levels, with_methods
from lassocheck.checks.loading.notes import listed, tidy
from lassocheck.checks.loading.program import Alternative, Note, Program
from lassocheck.checks.loading.projects import Project, Sources
from lassocheck.checks.loading.r.parser import NoR
from lassocheck.checks.loading.r.readings import r_program
from lassocheck.checks.loading.readings import Reading
from lassocheck.checks.loading.steps import ADAPTER

_R_TARGET = re.compile(r"(?<![\w.])([\w.]++)[`\"']?\s*+(?:<<?-|=)")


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
    paths = [path for path in sorted(files) if (path == main if main else is_code(path))]
    if not paths:
        raise Unreadable(printable(f"There is no {main or 'notebook or script'}."))
    if len(paths) > MAX_FILES:
        raise Unreadable(f"There are {len(paths):,} code files, over the limit of {MAX_FILES}.")
    with _reading_code():
        submission = Sources(files, top_levels(wanted), adapter, modules)
        program = _program(submission, paths)
        if submission.left_out_chunks:
            sources = Sources(files, submission.wanted, adapter, modules, shown=True)
            shown = partial(_program, sources, paths)
            # Code that is only shown is graded unasked only where no code that runs competes.
            if not _written(program) and _written(whole := shown()):
                program = whole
            else:
                program = _with_alternatives(program, [partial(_with_shown_chunks, shown)])
        return with_methods(program, wanted)


def _program(submission: Sources, paths: list[str]) -> Program:
    first, *others = _in_each_language(submission, paths)
    return _with_alternatives(first(), [partial(_in_other_language, make) for make in others])


def _in_each_language(submission: Sources, paths: list[str]) -> list[Callable[[], Program]]:
    """The language in which more is written comes first, and then the other if it has any.
    Work in Python waits for R only where R may have what it lacks."""
    documents: list[Document] = []
    refusals: dict[str, Unreadable] = {}
    for path in filter(is_code, submission.files):
        try:
            documents += submission.documents(path)
        except Unreadable as refusal:
            refusals[path] = refusal
    r = [each for each in documents if each.language == "R"]
    mains = [each.path for each in r if each.path in paths]
    if not mains:
        return [partial(_load, submission, paths)]
    python = [each.path for each in documents if each.language == "Python" and each.path in paths]
    lost = [p for p in paths if p in refusals and (is_notebook(p) or submission.files[p].strip())]

    @cache
    def from_r() -> Program:
        program = r_program(r, mains, submission.wanted, submission.adapter.source)
        if lost and not _written(program):  # the work may well be in that file
            raise refusals[lost[0]]
        matters = _written(program) < len(submission.wanted)
        ignored = (Note(f"Ignored a file: {refusals[path]}", matters) for path in lost)
        return replace(program, notes=tidy([*program.notes, *ignored]))

    @cache
    def from_python() -> Program:
        return _load(submission, python + lost)

    if not python:
        return [from_r]
    words = {*submission.wanted, *re.findall(r"(\w+)\(", submission.adapter.source)}
    sources = (cell.source for each in r for cell in each.cells)
    if words.isdisjoint(n.replace(".", "_") for s in sources for n in _R_TARGET.findall(s)):
        return [from_python]
    try:
        in_python = _written(from_python())
    except Unreadable:
        if not _written(from_r()):
            raise
        return [from_r]
    try:
        if in_python < len(submission.wanted) and _written(from_r()) > in_python:
            return [from_r, *[from_python] * bool(in_python)]
    except (NoR, Unreadable):  # as an alternative it is met again, and the work is held
        if not in_python:
            raise
    return [from_python, from_r]


def _written(program: Program) -> int:
    """How many of the functions have code of the student's own."""
    bound = {name for each in program.statements if each.place != ADAPTER for name in each.binds}
    return sum(
        bool(each.syntax_error or name in bound or bound.intersection(each.needs))
        for name, each in program.definitions.items()
        if not each.stub
    )


def _in_other_language(make: Callable[[], Program]) -> Iterator[Alternative]:
    other = make()
    phrase = printable(f"from the {other.language} of {other.file} instead")
    yield Alternative(phrase, replace(other, confined=True))


def _with_shown_chunks(make: Callable[[], Program]) -> Iterator[Alternative]:
    """None of these counts without a person's approval."""
    program = make()
    phrase = "with the chunks that are only shown"
    yield Alternative(phrase, replace(program, confined=True))
    for other in program.alternatives():
        yield Alternative(f"{phrase}, {other.phrase}", other.program)


def _with_alternatives(
    program: Program, others: Sequence[Callable[[], Iterator[Alternative]]]
) -> Program:
    """They are made later, under the same guard."""

    def later() -> Iterator[Alternative]:
        pending = (other for make in (program.alternatives, *others) for other in make())
        while True:
            try:
                with _reading_code():
                    other = next(pending, None)
            except NoR as reason:
                raise Unreadable(str(reason)) from None
            if other is None:
                return
            yield other

    return replace(program, alternatives=later)


@contextmanager
def _reading_code() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # the parser's, about the student's code
            yield
    except RecursionError:
        raise Unreadable("The code is nested too deeply to be read.") from None


def _load(submission: Sources, paths: list[str]) -> Program:
    readings, refusals = [], {}
    for path in sorted(paths, key=lambda path: len(submission.files[path])):  # a huge stray last
        try:
            readings.append(Reading(Project(submission, path)))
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
    best = completed(readings[0], readings)
    rivals = [reading for reading in readings[1:] if any(reading.merit)]
    incomplete = best.merit[1] < len(submission.wanted)
    notes = [Note(f"Ignored a file: {refusal}", matters=incomplete) for refusal in lost]
    used = {best.project.paths.get(module) for module in best.whole.kept if module} - {None}
    main, others = best.program.file, [rival.project.document.path for rival in rivals]
    if sharers := [path for path in others if path in used and best.project.shares]:
        notes.append(Note(f"Graded {main} together with {listed(sharers)}."))
    if others := [path for path in others if path not in used]:
        notes.append(Note(f"Graded {main}, not {listed(others)}."))

    later = partial(alternatives, best, rivals, readings)
    return replace(best.program, notes=tidy([*best.program.notes, *notes]), alternatives=later)


def _preference(reading: Reading) -> tuple[object, ...]:
    path = reading.project.document.path
    definitions = () if any(reading.merit) else reading.definitions.values()
    traces = sum(2 * bool(definition.near_miss) + definition.stub for definition in definitions)
    is_backup = ".ipynb_checkpoints" in path
    return reading.merit, traces, not is_backup, is_notebook(path), -len(path)
