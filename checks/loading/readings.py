"""One reading of a main file: the program that it gives, and the other defensible readings."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from lassocheck.checks.loading.describing import describe, own_functions
from lassocheck.checks.loading.modules import BUILTINS
from lassocheck.checks.loading.notes import listed, notes_on, tidy
from lassocheck.checks.loading.ordering import NONE_LOWEST, with_none_lowest
from lassocheck.checks.loading.projects import MAIN, Project
from lassocheck.checks.loading.rendering import render
from lassocheck.checks.loading.repairs import PYTHON2_NAMES
from lassocheck.checks.loading.scopes import chain_of
from lassocheck.checks.loading.slicing import Slice
from lassocheck.checks.loading.steps import ADAPTER, Step
from lassocheck.checks.program import Program, Statement

_SCRIPT_MODULE = "submission"
_PRELUDE = "prelude"  # the place of statements that the student did not write


class Reading:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.wanted = project.submission.wanted
        self.slices = {name: Slice(project, [name]) for name in self.wanted}
        self.definitions = {name: describe(name, self.slices[name]) for name in self.wanted}

    @cached_property
    def merit(self) -> tuple[int, int]:
        """How many wanted names it really defines, and how many it at least attempts."""
        written = {n for n in self.wanted if self._is_written(n)}
        broken = {n for n in self.wanted if self.definitions[n].syntax_error}
        return len(written | broken), len(written - broken)

    def _is_written(self, name: str) -> bool:
        return not self.definitions[name].stub and bool(own_functions(self.slices[name]))

    @cached_property
    def whole(self) -> Slice:
        project = self.project
        extra = [step for step in project.main.steps if _sets_recursion_limit(step)]
        needed = {
            key for reach in self.slices.values() for key in reach.histories if key[0] != MAIN
        }
        if needed:
            extra += (
                step for step in project.main.steps if project.sets_in_siblings(step) & needed
            )
        return Slice(project, self.wanted, extra)

    @cached_property
    def program(self) -> Program:
        kept = self.whole.kept
        is_main = not self.project.main.script or any(s.under_main_guard for s in kept[MAIN])
        siblings = {name: self._statements(name) for name in sorted(kept) if name != MAIN}
        for name in list(siblings):
            while name := name.rpartition(".")[0]:
                siblings.setdefault(name, ())
        return Program(
            file=self.project.document.path,
            module="__main__" if is_main else _SCRIPT_MODULE,
            statements=self._statements(MAIN),
            definitions=self.definitions,
            siblings=siblings,
            notes=tidy(notes_on(self.whole)),
        )

    def _statements(self, module: str) -> tuple[Statement, ...]:
        whole = self.whole
        statements = render(whole.kept[module])
        prelude = [
            Statement(code, _PRELUDE, 1, (name,))
            for name, code in PYTHON2_NAMES.items()
            if (module, name) in whole.unbound and (self.project.python2 or name not in BUILTINS)
        ]
        if self.project.python2:
            repaired = tuple(
                Statement(with_none_lowest(s.code), s.place, s.line, s.binds) for s in statements
            )
            if repaired != statements:
                prelude.append(Statement(NONE_LOWEST, _PRELUDE, 1))
            statements = repaired
        after_stars = [
            Statement(f"from {sibling} import {name}", _PRELUDE, 1, (name,))
            for importer, sibling, name in sorted(whole.starred)
            if importer == module
        ]
        stars = sum(step.binds == ("*",) and not step.parent for step in whole.kept[module])
        if stars:  # scikit-learn's lasso_path must not stand in for one that was never written
            forget = [Statement(f"globals().pop({n!r}, None)", _PRELUDE, 1) for n in self.wanted]
            after_stars = forget + after_stars
        return (*prelude, *statements[:stars], *after_stars, *statements[stars:])

    def others(self) -> Iterator[tuple[str, "Reading"]]:
        """Where Run All may not be what the student saw, the reading that they did see."""
        project = self.project
        rebound = {
            name: history.steps
            for (module, name), history in sorted(self.whole.histories.items())
            if module == MAIN and sum(not step.alias for step in history.steps) > 1
        }
        if names := [name for name, steps in rebound.items() if _ran_out_of_order(steps)]:
            ordered = sorted(
                project.passages, key=lambda p: (p.cell.place == ADAPTER, p.cell.count or 0)
            )
            phrase = (
                f"with the cells in the order in which they were run, which changes {listed(names)}"
            )
            yield phrase, Reading(Project(project.submission, project.document, ordered))
        late = {name: steps for name in rebound if (steps := self._changes_after_use(name))}
        if late:
            dropped = {step.top.node for steps in late.values() for step in steps}
            passages = [
                replace(p, body=[n for n in p.body if n not in dropped]) for p in project.passages
            ]
            phrase = f"with {listed(late)} as set when the solver was first used"
            yield phrase, Reading(Project(project.submission, project.document, passages))

    def _changes_after_use(self, name: str) -> list[Step]:
        steps = self.whole.histories[MAIN, name].steps
        if name in self.wanted or any(step.defines or step.is_function for step in steps):
            return []
        main = self.project.main
        users = [function for step in main.functions_reading(name) for function in step.binds]
        users += (function for function in self.wanted if name in self.definitions[function].needs)
        first = min(
            (s.position for s in main.callers(users) if s.position > steps[0].position),
            default=None,
        )
        return [s for s in steps if first and s.position > first and s.place != ADAPTER]


def _ran_out_of_order(steps: list[Step]) -> bool:
    counts = [step.passage.cell.count or 0 for step in steps if step.place != ADAPTER]
    return bool(counts) and counts[-1] < max(counts)


def _sets_recursion_limit(step: Step) -> bool:
    match step.node:
        case ast.Expr(ast.Call(function)):
            return chain_of(function)[-1:] == ("setrecursionlimit",) and not step.under_main_guard
    return False
