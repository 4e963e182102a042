"""One reading of a main file, and the program that it gives."""

from collections.abc import Collection, Sequence
from functools import cached_property

from msgspec.structs import replace

from lassocheck.checks.loading.describing import describe, own_functions
from lassocheck.checks.loading.modules import BUILTINS
from lassocheck.checks.loading.notes import notes_on, tidy
from lassocheck.checks.loading.ordering import NONE_LOWEST, with_none_lowest
from lassocheck.checks.loading.program import Program, Statement
from lassocheck.checks.loading.projects import MAIN, Project
from lassocheck.checks.loading.rendering import render
from lassocheck.checks.loading.repairs import PYTHON2_NAMES
from lassocheck.checks.loading.slicing import Slice
from lassocheck.checks.loading.steps import Step

_SCRIPT_MODULE = "submission"
PRELUDE = "prelude"  # the place of statements that the student did not write

Modules = dict[str, tuple[Statement, ...]]


class Reading:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.wanted = project.submission.wanted
        self.slices = {name: Slice(project, [name]) for name in self.wanted}
        self.definitions = {name: describe(name, self.slices[name]) for name in self.wanted}

    @cached_property
    def written(self) -> set[str]:
        """The wanted names that it has code of its own for, with no syntax error."""
        sound = (n for n, each in self.definitions.items() if not (each.stub or each.syntax_error))
        return {name for name in sound if own_functions(self.slices[name])}

    @cached_property
    def merit(self) -> tuple[int, int]:
        """How many wanted names it at least attempts, and how many it really defines."""
        broken = sum(bool(each.syntax_error) for each in self.definitions.values())
        return len(self.written) + broken, len(self.written)

    @cached_property
    def whole(self) -> Slice:
        project = self.project
        needed = {
            key for reach in self.slices.values() for key in reach.histories if key[0] != MAIN
        }
        setting = (s for s in project.main.steps if needed and project.sets_in_siblings(s) & needed)
        return Slice(project, self.wanted, setting)

    @cached_property
    def program(self) -> Program:
        whole, kept = self.whole, self.whole.kept
        is_main = not self.project.main.script or any(s.under_main_guard for s in kept[MAIN])
        siblings = {name: statements_of(whole, name) for name in sorted(kept) if name != MAIN}
        return Program(
            file=self.project.document.path,
            module="__main__" if is_main else _SCRIPT_MODULE,
            statements=statements_of(whole, MAIN),
            definitions=self.definitions,
            siblings=with_packages(siblings),
            notes=tidy(notes_on(whole)),
        )


def with_packages(siblings: Modules) -> Modules:
    packages: Modules = {}
    for name in siblings:
        while name := name.rpartition(".")[0]:
            packages[name] = ()
    return packages | siblings


def statements_of(
    reach: Slice, module: str, everything: Sequence[Step] = (), experiments: Collection[Step] = ()
) -> tuple[Statement, ...]:
    project, kept = reach.project, reach.kept[module]
    statements = render(kept, everything, experiments)
    prelude = [
        Statement(code, PRELUDE, 1, (name,))
        for name, code in PYTHON2_NAMES.items()
        if (module, name) in reach.unbound and (project.python2 or name not in BUILTINS)
    ]
    prelude += (
        history.initial
        for (owner, _), history in sorted(reach.histories.items())
        if owner == module and history.initial
    )
    if project.python2:
        repaired = tuple(replace(each, code=with_none_lowest(each.code)) for each in statements)
        if repaired != statements:
            prelude.append(Statement(NONE_LOWEST, PRELUDE, 1))
        statements = repaired

    def imports(taken: set[tuple[str, str, str]]) -> list[Statement]:
        return [
            Statement(f"from {sibling} import {name}", PRELUDE, 1, (name,))
            for importer, sibling, name in sorted(taken)
            if importer == module
        ]

    after_stars = imports(reach.starred)
    stars = sum(step.binds == ("*",) and not step.parent for step in kept)
    if stars:  # scikit-learn's lasso_path must not stand in for one that was never written
        wanted = project.submission.wanted
        after_stars[:0] = (Statement(f"globals().pop({n!r}, None)", PRELUDE, 1) for n in wanted)
    # Borrowing comes last, so that two files can each borrow from the other.
    body = *statements[:stars], *after_stars, *statements[stars:]
    return *prelude, *body, *imports(reach.borrowed)
