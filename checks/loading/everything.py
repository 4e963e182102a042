"""The reading that leaves nothing out, for what following names cannot see.

What the graded functions may need runs in full. The rest runs briefly, which is enough to change
a setting or bind a name, and does not pay for plots and experiments.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from msgspec.structs import replace

from lassocheck.checks.base.errors import Unreadable
from lassocheck.checks.loading.documents import is_script
from lassocheck.checks.loading.histories import Skip
from lassocheck.checks.loading.notes import on_versions, tidy
from lassocheck.checks.loading.program import Note, Program, Statement
from lassocheck.checks.loading.projects import MAIN, Project
from lassocheck.checks.loading.readings import PRELUDE, Reading, statements_of, with_packages
from lassocheck.checks.loading.slicing import Slice
from lassocheck.checks.loading.steps import Step
from lassocheck.checks.loading.variables import is_data

# With these, code can use or bind a name that its syntax does not show.
_REFLECTIVE = (
    *("exec", "eval", "globals", "locals", "vars", "setattr", "builtins", "__builtins__"),
    *("__dict__", "__main__", "modules", "import_module", "__import__", "run_path", "exec_module"),
)
_NOTE = Note("Every statement was tried, as in Run All, since that earns more than skipping any.")


def as_run_all(reading: Reading) -> Program:
    project, main = reading.project, reading.project.main
    reflective, reach = _reflective(project), widened(reading)
    experiments: set[Step] = set()
    while more := set(_setting_experiments(reach)) - reach.kept[MAIN]:
        experiments |= more
        reach = Slice(project, reading.wanted, more | reach.kept[MAIN])
    modules = {}
    for name in _imported(reach):
        steps = [s for s in project.historian(name).module.steps if s.node not in project.without]
        modules[name] = statements_of(reach, name, steps, experiments)
    definitions = {
        name: replace(each, stub=each.stub and not reflective and len(main.bound(name)) < 2)
        for name, each in reading.definitions.items()
    }
    statements = (*(_scripts_on_disk(project) if reflective else ()), *modules.pop(MAIN))
    notes = tidy([_NOTE, *on_versions(reach)])
    return Program(
        project.document.path, "__main__", statements, definitions, with_packages(modules), notes
    )


def widened(reading: Reading) -> Slice:
    """The reading's slice, with the statements that may bind a name unseen."""
    project, main = reading.project, reading.project.main
    reflective = _reflective(project)
    needed = {step for step in reflective if not main.is_experiment(step)}
    needed |= {step for step in main.steps if reflective and step.alias}
    needed = {step for step in needed if step.node not in project.without}
    return Slice(project, reading.wanted, needed | reading.whole.kept[MAIN])


def _reflective(project: Project) -> list[Step]:
    return [
        step
        for word in _REFLECTIVE
        for step in project.main.mentioning(word)
        if any(word in chain for chain in step.uses.now | step.uses.later)
    ]


def _setting_experiments(reach: Slice) -> Iterator[Step]:
    """Those that set a needed variable, unless it is data that has a value without them."""
    main = reach.project.main
    for (module, name), history in reach.histories.items():
        steps = [
            s for s, skip in history.skipped if skip is Skip.EXPERIMENT and not s.passage.tentative
        ]
        if steps and module == MAIN and name not in main.wanted:
            yield from () if history.standing and is_data(name, main) else steps


def _imported(reach: Slice) -> list[str]:
    """The main file and every sibling that it imports, needed or not."""
    names = list(dict.fromkeys([MAIN, *reach.kept]))
    for name in names:
        for step in reach.project.historian(name).module.steps:
            for chain in (step.target, tuple(step.alias.name.split("."))) if step.alias else ():
                sibling, _ = reach.project.locate(chain) or (MAIN, ())
                names += {sibling} - set(names)
    return names


def _scripts_on_disk(project: Project) -> Iterator[Statement]:
    """For `exec(open("solver.py").read())`, and for `import_module("hw4-1")`."""
    home = PurePosixPath(project.document.path).parent
    text = "".join(cell.source for cell in project.document.cells)
    yield Statement("__import__('sys').path.append('.')", PRELUDE, 1)
    for path in map(PurePosixPath, filter(is_script, sorted(project.submission.files))):
        if path.is_relative_to(home) and path.stem in text:
            with suppress(Unreadable):
                source = project.submission.document(str(path)).cells[0].source
                file = f"__import__('pathlib').Path({str(path.relative_to(home))!r})"
                code = f"{file}.parent.mkdir(0o777, True, True); {file}.write_text({source!r})"
                yield Statement(code, PRELUDE, 1)
