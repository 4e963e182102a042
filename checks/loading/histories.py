"""Which of the statements that bind or change a name are meant for the graded functions."""

import ast
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from enum import Enum

from lassocheck.checks.loading.callables import Callables
from lassocheck.checks.loading.modules import BUILTINS, Module
from lassocheck.checks.loading.program import Statement
from lassocheck.checks.loading.scopes import Chain, chain_of, uses_of
from lassocheck.checks.loading.steps import ADAPTER, Step
from lassocheck.checks.loading.variables import is_data


class Skip(Enum):
    BROKEN = "has a syntax error"
    STUB = "is an empty placeholder"
    EXPERIMENT = "is an experiment"
    REUSE = "uses the name for something else"
    GUARDED = "is under the main guard"


@dataclass
class History:
    steps: list[Step] = field(default_factory=list)  # accepted, in order
    skipped: list[tuple[Step, Skip]] = field(default_factory=list)
    standing: Step | None = None  # the last accepted binding
    fault: Step | None = None  # the broken definition, when no sound one exists
    initial: Statement | None = None  # a constant, when only experiments bind the name

    @property
    def left_to_experiments(self) -> bool:
        return not self.standing and any(skip is Skip.EXPERIMENT for _, skip in self.skipped)


class Historian:
    """Reads a module as Run All would, except where a later statement plainly means no harm."""

    def __init__(
        self, module: Module, own_code: Callable[[Chain], bool], without: Container[ast.stmt]
    ) -> None:
        self.without = without
        self.module = module
        self.own_code = own_code
        self._gives_function = Callables(module, own_code).gives_function
        self._known: dict[str, History] = {}

    def history(self, name: str) -> History:
        if name not in self._known:
            self._known[name] = self._read(name)
        return self._known[name]

    def _read(self, name: str) -> History:
        history = History()
        bound = self.module.bound(name)
        guard_off = self.module.script and not self._needs_guard(name)
        for step in sorted({*bound, *self.module.changing(name)}, key=lambda s: s.position):
            if step.node in self.without:
                continue
            guarded = guard_off and step.under_main_guard
            if skip := Skip.GUARDED if guarded else self._objection(name, step, history.standing):
                history.skipped.append((step, skip))
                continue
            history.steps.append(step)
            if name in step.binds:
                history.standing = step
        own = [step for step in history.steps if step.place != ADAPTER and name in step.binds]
        broken = [step for step, skip in history.skipped if skip is Skip.BROKEN]
        if broken and name not in BUILTINS and all(step.is_stub for step in own):
            return History(skipped=history.skipped, fault=broken[-1])
        if not own and self._adapter_wraps(name):
            return History(skipped=history.skipped)  # its wrapper would only call itself
        if not history.standing and name not in BUILTINS and name not in self.module.wanted:
            experiments = [s for s, skip in history.skipped if skip is Skip.EXPERIMENT]
            history.initial = _last_constant(name, experiments)
        return history

    def _needs_guard(self, name: str) -> bool:
        """Whether a script defines a function or setting under its main guard and nowhere else."""
        real = [step for step in self.module.bound(name) if not step.is_stub]
        guarded = bool(real) and all(step.under_main_guard for step in real)
        return guarded and not is_data(name, self.module)

    def _adapter_wraps(self, name: str) -> bool:
        bound = self.module.bound(name)
        if not bound or bound[-1].place != ADAPTER:
            return False
        if any(self.own_code((*s.target[:-1], name)) for s in self.module.bound("*")):
            return False
        earlier = (s for s in self.module.steps[: bound[-1].position + 1] if s.place == ADAPTER)
        return any(not step.parent and (name,) in step.uses.now for step in earlier)

    def _objection(self, name: str, step: Step, standing: Step | None) -> Skip | None:
        rivals = self.module.bound(name) if step.passage.tentative else ()
        if any(_lasts(other) and other.node not in self.without for other in rivals):
            return Skip.EXPERIMENT
        if step.passage.fault:
            return Skip.BROKEN
        if step.place == ADAPTER:
            return None
        if self.module.is_experiment(step):
            return Skip.EXPERIMENT
        if name not in step.binds:
            return None
        if isinstance(step.node, ast.Delete):
            return Skip.REUSE
        if standing and isinstance(step.node, ast.For) and (name,) not in step.uses.now:
            return Skip.EXPERIMENT  # a loop that tries several values
        if standing and step.is_stub and not standing.is_stub and self._gives_function(standing):
            return None if step.parent and step.top is standing.top else Skip.STUB
        return Skip.REUSE if self._reuses(name, step, standing) else None

    def _reuses(self, name: str, step: Step, standing: Step | None) -> bool:
        if step.defines:
            return False
        if name in self.module.wanted and (standing is None or standing.is_stub):
            # With nothing better to grade, only what is plainly not the student's is skipped.
            return not self._may_be_own(step) and (standing is not None or _is_object(step))
        if standing is None:
            return name in BUILTINS and self._is_plain_value(step) and self._used_as_code(name)
        if step.parent and step.top is standing.top:
            return False  # the other branch of one choice
        if self._gives_function(standing):
            return not (self._may_be_own(step) if standing.is_stub else self._gives_function(step))
        if not standing.alias:
            return False
        if step.alias:
            return step.target != standing.target and self._relied_on(name, standing, step)
        is_module = isinstance(standing.node, ast.Import)
        return self._is_plain_value(step) and (is_module or self._used_as_code(name))

    def _may_be_own(self, step: Step) -> bool:
        read = (s for chain in step.uses.now for s in self.module.bound(chain[0]))
        return self._gives_function(step) or any(map(self._gives_function, read))

    def _is_plain_value(self, step: Step) -> bool:
        chain = chain_of(step.value) if step.value else ()
        from_library = chain and any(s.alias for s in self.module.bound(chain[0]))
        return not (step.alias or from_library or self._gives_function(step))

    def _used_as_code(self, name: str) -> bool:
        return any(
            (step.uses.body and (name,) in step.uses.body.calls)
            or any(chain[0] == name and chain[1:] for chain in step.uses.later)
            for step in self.module.functions_reading(name)
        )

    def _relied_on(self, name: str, first: Step, second: Step) -> bool:
        """Whether functions were written for the first import, and no graded one for the second."""
        readers = self.module.functions_reading(name)
        after = [step for step in readers if step.position > second.position]
        graded_after = any(step.binds[0] in self.module.wanted for step in after)
        return not graded_after and any(
            first.position < s.position < second.position for s in readers
        )


def _lasts(step: Step) -> bool:
    """Whether it is real work of the student's that Jupyter would keep, whatever a magic does."""
    return not (step.passage.tentative or step.is_stub or step.place == ADAPTER)


def _last_constant(name: str, experiments: list[Step]) -> Statement | None:
    """An assignment such as `losses = []`, lifted out of the loop that calls the solver."""
    for step in reversed([step for step in experiments if name in step.binds]):
        assignments = [node for node in ast.walk(step.node) if isinstance(node, ast.Assign)]
        for node in sorted(assignments, key=lambda node: -node.lineno):
            uses = uses_of([node])
            if name in uses.stores and not uses.now and not uses.body:
                line = step.passage.offset + node.lineno
                return Statement(ast.unparse(node), step.place, line, (name,))
    return None


def _is_object(step: Step) -> bool:
    """Whether it assigns a constant, or an instance such as Ridge(alpha=1).fit(X, y)."""
    classes = (name for name in step.uses.called if name[0].isupper())
    return step.is_literal or (isinstance(step.value, ast.Call) and any(classes))
