"""One file's steps, indexed by the names that they bind, change and call."""

import ast
import builtins
from collections.abc import Collection, Iterable
from functools import cached_property

from lassocheck.checks.base.grouping import grouped
from lassocheck.checks.loading.limits import Budget
from lassocheck.checks.loading.parsing import Passage
from lassocheck.checks.loading.scopes import Uses
from lassocheck.checks.loading.steps import Function, Step, steps_of

BUILTINS = frozenset(vars(builtins))


class Module:
    def __init__(
        self, passages: Iterable[Passage], wanted: Collection[str], script: bool, budget: Budget
    ) -> None:
        self.budget = budget
        self.steps = steps_of(passages)
        self.wanted = wanted
        self.script = script  # whose main guard is off
        self.bindings = grouped((name, step) for step in self.steps for name in step.binds)
        self.changers = grouped((name, step) for step in self.steps for name in step.changes)

    def bound(self, name: str) -> list[Step]:
        return self._charged(self.bindings.get(name, []))

    def _charged(self, steps: list[Step]) -> list[Step]:
        self.budget.spend(len(steps))
        return steps

    @cached_property
    def methods(self) -> dict[str, str]:
        """The class that each method name belongs to."""
        classes = (step.node for step in self.steps if isinstance(step.node, ast.ClassDef))
        return {m.name: cls.name for cls in classes for m in cls.body if isinstance(m, Function)}

    @cached_property
    def _by_word(self) -> dict[str, list[Step]]:
        return grouped((word, step) for step in self.steps for word in step.words)

    def mentioning(self, name: str) -> list[Step]:
        """The steps whose text holds a name: a cheap way to avoid reading all the others."""
        return self._charged(self._by_word.get(name, []))

    def functions_reading(self, name: str) -> list[Step]:
        steps = (step for step in self.mentioning(name) if step.defines)
        return [step for step in steps if name in step.reads_later]

    def callers(self, names: Iterable[str]) -> set[Step]:
        """The steps that call these functions when they run, directly or through others."""
        pending, found = list(names), set()
        seen = set(pending)
        while pending:
            name = pending.pop()
            for step in self.mentioning(name):
                if name in step.uses.called:
                    found.add(step)
                elif step.is_function and name in _body(step).called:
                    pending += set(step.binds) - seen
                    seen.update(step.binds)
        return found

    def is_experiment(self, step: Step) -> bool:
        """Whether running it would call a graded function."""
        running = step.ancestors if step.defines else (step, *step.ancestors)
        return any(s.uses.calls and s in self.experiments for s in running)

    @cached_property
    def experiments(self) -> set[Step]:
        return self.callers(self.wanted)

    def changing(self, name: str) -> set[Step]:
        """The steps that change a name's value in place, themselves or through a function."""
        steps, bound = set(self.changers.get(name, ())), self.bound(name)
        if any(step.alias for step in bound):
            # A call such as plt.plot() is no change to its module. An assignment may be.
            return {step for step in steps if not _is_method_call(step)}
        if (name in BUILTINS and not bound) or (bound and all(s.is_function for s in bound)):
            return steps
        mentions = self.mentioning(name)
        writers = [s for s in mentions if s.is_function and name in _body(s).changes]
        steps |= self.callers(function for step in writers for function in step.binds)
        return steps | {step for step in mentions if self._passes_to_be_changed(step, name)}

    def _passes_to_be_changed(self, step: Step, name: str) -> bool:
        match step.node:
            case ast.Expr(ast.Call(ast.Name(function), arguments)):
                passed = any(isinstance(a, ast.Name) and a.id == name for a in arguments)
                return passed and any(_body(s).changes_arguments for s in self.bound(function)[-1:])
        return False


def _body(step: Step) -> Uses:
    return step.uses.body or Uses()


def _is_method_call(step: Step) -> bool:
    match step.node:
        case ast.Expr(ast.Call(ast.Attribute())) | ast.For() | ast.While():
            return True
    return False
