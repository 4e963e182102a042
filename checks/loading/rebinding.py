"""Find the later code that changes a name under a solver that was written for the earlier value."""

from collections.abc import Mapping
from functools import cached_property

from lassocheck.checks.loading.projects import MAIN
from lassocheck.checks.loading.slicing import Slice
from lassocheck.checks.loading.steps import ADAPTER, Function, Step
from lassocheck.checks.program import Definition


class Rebinding:
    """The student's steps that set one needed name of the main file."""

    def __init__(self, name: str, reach: Slice, definitions: Mapping[str, Definition]) -> None:
        self.name = name
        self.reach = reach
        self.definitions = definitions
        self.module = reach.project.main
        self.steps = [s for s in reach.histories[MAIN, name].steps if s.place != ADAPTER]
        self.bindings = [step for step in self.steps if name in step.binds]
        self.is_code = name in self.module.wanted or any(
            step.defines or step.is_function for step in self.steps
        )

    @cached_property
    def after_first_use(self) -> list[Step]:
        if self.is_code:
            return self._from(self._variants[:1])
        uses = (
            s.position
            for first in self.steps[:1]
            for s in self._uses
            if s.position > first.position
        )
        first = min(uses, default=None)
        return [step for step in self.steps if first and step.position > first]

    @cached_property
    def after_last_use(self) -> list[Step]:
        """A draft that was tried out may come before the version that the variant replaces."""
        return self._from(self._variants[-1:]) if self.is_code else self.after_first_use

    @cached_property
    def after_definition(self) -> list[Step]:
        if self.is_code or not self.bindings:
            return self.after_first_use
        first, last = self.bindings[0].position, self.bindings[-1].position
        written = max((s.position for s in self._readers if s.position < last), default=first)
        later = [step for step in self.bindings if step.position > written > first]
        return self._from(later[:1]) or self.after_first_use

    def _from(self, starts: list[Step]) -> list[Step]:
        return [s for start in starts for s in self.steps if s.position >= start.position]

    @cached_property
    def _readers(self) -> list[Step]:
        """The other needed functions that read it."""
        steps = self.module.functions_reading(self.name)
        return [s for s in steps if s in self.reach.kept[MAIN] and self.name not in s.binds]

    @cached_property
    def _uses(self) -> set[Step]:
        """The calls that reach it through other functions."""
        users = {n for step in self.module.functions_reading(self.name) for n in step.binds}
        if not self.is_code:  # it may also be a default argument, or be read through an alias
            users.update(n for n, graded in self.definitions.items() if self.name in graded.needs)
        return self.module.callers(users - {self.name})

    @cached_property
    def _variants(self) -> list[Step]:
        pairs = zip(self.bindings, self.bindings[1:], strict=False)
        return [new for old, new in pairs if self._is_variant(old, new)]

    def _is_variant(self, old: Step, new: Step) -> bool:
        """Unlike a final version, it comes after its callers have run, or no longer fits them."""
        self.module.budget.spend(len(self._readers) + len(self._uses))
        if old.is_stub or not any(step.position < new.position for step in self._readers):
            return False
        used = any(old.position < step.position < new.position for step in self._uses)
        arities = {_required_arguments(old), _required_arguments(new)} - {None}
        return used or len(arities) > 1


def rebindings(reach: Slice, definitions: Mapping[str, Definition]) -> list[Rebinding]:
    return [
        Rebinding(name, reach, definitions)
        for (module, name), history in sorted(reach.histories.items())
        if module == MAIN and sum(not step.alias for step in history.steps) > 1
    ]


def _required_arguments(step: Step) -> int | None:
    if not isinstance(step.node, Function):
        return None
    arguments = step.node.args
    return len(arguments.posonlyargs + arguments.args) - len(arguments.defaults)
