"""One reading of a main file: the program that it gives, and the other defensible readings."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from lassocheck.checks.loading.describing import describe, own_functions
from lassocheck.checks.loading.modules import BUILTINS
from lassocheck.checks.loading.notes import listed, notes_on, tidy
from lassocheck.checks.loading.ordering import NONE_LOWEST, with_none_lowest
from lassocheck.checks.loading.projects import MAIN, Project
from lassocheck.checks.loading.rebinding import Rebinding, rebindings
from lassocheck.checks.loading.rendering import render
from lassocheck.checks.loading.repairs import PYTHON2_NAMES
from lassocheck.checks.loading.slicing import Slice
from lassocheck.checks.loading.steps import ADAPTER, Step
from lassocheck.checks.program import Program, Statement

_SCRIPT_MODULE = "submission"
_PRELUDE = "prelude"  # the place of statements that the student did not write
_WRITES_FILE = re.compile(r"open|save\w*|to_(csv|pickle|json)|tofile|write_(text|bytes)")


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
        functions = (step for reach in self.slices.values() for step in own_functions(reach))
        preparing = {"setrecursionlimit"}
        if any(_WRITES_FILE.fullmatch(word) for step in functions for word in step.words):
            preparing |= {"makedirs", "mkdir"}
        extra = [
            step
            for step in project.main.steps
            if _called(step) in preparing and not step.under_main_guard
        ]
        needed = {
            key for reach in self.slices.values() for key in reach.histories if key[0] != MAIN
        }
        if needed:
            extra += (
                step for step in project.main.steps if project.sets_in_siblings(step) & needed
            )
        return Slice(project, self.wanted, extra)

    @cached_property
    def rebound(self) -> list[Rebinding]:
        return rebindings(self.whole, self.definitions)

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
            notes=tidy(notes_on(self.whole, self.rebound)),
        )

    def _statements(self, module: str) -> tuple[Statement, ...]:
        whole = self.whole
        statements = render(whole.kept[module])
        prelude = [
            Statement(code, _PRELUDE, 1, (name,))
            for name, code in PYTHON2_NAMES.items()
            if (module, name) in whole.unbound and (self.project.python2 or name not in BUILTINS)
        ]
        prelude += (
            history.initial
            for (owner, _), history in sorted(whole.histories.items())
            if owner == module and history.initial
        )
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
        if names := [each.name for each in self.rebound if _ran_out_of_order(each.steps)]:
            ordered = sorted(
                project.passages, key=lambda p: (p.cell.place == ADAPTER, p.cell.count or 0)
            )
            phrase = (
                f"with the cells in the order in which they were run, which changes {listed(names)}"
            )
            yield phrase, Reading(Project(project.submission, project.document, ordered))
        offered: list[set[ast.stmt]] = [set()]
        for moment, late in {
            "was first used": {each.name: each.after_first_use for each in self.rebound},
            "was defined": {each.name: each.after_definition for each in self.rebound},
            "was used earlier": {each.name: each.after_last_use for each in self.rebound},
        }.items():
            dropped = {step.top.node for steps in late.values() for step in steps}
            if dropped in offered:
                continue
            offered.append(dropped)
            passages = [
                replace(p, body=[n for n in p.body if n not in dropped]) for p in project.passages
            ]
            phrase = f"with {listed(filter(late.get, late))} as set when the solver {moment}"
            yield phrase, Reading(Project(project.submission, project.document, passages))


def _ran_out_of_order(steps: list[Step]) -> bool:
    counts = [step.passage.cell.count or 0 for step in steps]
    return bool(counts) and counts[-1] < max(counts)


def _called(step: Step) -> str:
    """The last name of the function, if the step is a bare call."""
    match step.node:
        case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name))):
            return name
    return ""
