"""Which of the statements that bind or change a name are meant for the graded functions."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum

from lassocheck.checks.loading.modules import BUILTINS, Module, is_function
from lassocheck.checks.loading.scopes import Chain, chain_of
from lassocheck.checks.loading.steps import ADAPTER, Function, Step

_WRAPPER = re.compile(r"partial|n?jit|vectorize|(lru_)?cache|wraps|update_wrapper|staticmethod")
_MAX_ALIASES = 4  # how far `a = b` is followed in search of a function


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


@dataclass
class Historian:
    """Reads a module as Run All would, except where a later statement plainly means no harm."""

    module: Module
    own_code: Callable[[Chain], bool]  # whether an import comes from the student's own files
    _known: dict[str, History] = field(default_factory=dict)
    _functions: dict[Step, bool] = field(default_factory=dict)

    def history(self, name: str) -> History:
        if name not in self._known:
            self._known[name] = self._read(name)
        return self._known[name]

    def _read(self, name: str) -> History:
        history = History()
        bound = self.module.bound(name)
        guard_off = self.module.script and not all(s.under_main_guard or s.is_stub for s in bound)
        for step in sorted({*bound, *self.module.changing(name)}, key=lambda s: s.position):
            guarded = guard_off and step.under_main_guard
            if skip := Skip.GUARDED if guarded else self._objection(name, step, history.standing):
                history.skipped.append((step, skip))
                continue
            history.steps.append(step)
            if name in step.binds:
                history.standing = step
        own = [step for step in history.steps if step.place != ADAPTER and name in step.binds]
        broken = [step for step, skip in history.skipped if skip is Skip.BROKEN]
        if broken and all(step.is_stub for step in own):
            return History(skipped=history.skipped, fault=broken[-1])
        if not own and self._adapter_wraps(name):
            return History(skipped=history.skipped)  # its wrapper would only call itself
        return history

    def _adapter_wraps(self, name: str) -> bool:
        bound = self.module.bound(name)
        if not bound or any(self.own_code((*s.target[:-1], name)) for s in self.module.bound("*")):
            return False
        earlier = (s for s in self.module.steps[: bound[-1].position + 1] if s.place == ADAPTER)
        return any(not step.parent and (name,) in step.uses.now for step in earlier)

    def _objection(self, name: str, step: Step, standing: Step | None) -> Skip | None:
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
        if standing is None:
            return name in BUILTINS and self._is_plain_value(step) and self._used_as_code(name)
        if step.parent and step.top is standing.top:
            return False  # the other branch of one choice
        if self._gives_function(standing):
            return not standing.is_stub and not self._gives_function(step)
        if not standing.alias:
            return False
        if step.alias:
            return step.target != standing.target and self._relied_on(name, standing, step)
        is_module = isinstance(standing.node, ast.Import)
        return self._is_plain_value(step) and (is_module or self._used_as_code(name))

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

    def _gives_function(self, step: Step, depth: int = _MAX_ALIASES) -> bool:
        """Whether it binds a function or class of the student's, or a wrapper around one."""
        if step.defines:
            return True
        if step.alias:
            return self.own_code(step.target)
        if step not in self._functions:
            self._functions[step] = False
            self._functions[step] = bool(step.value and self._is_function(step.value, step, depth))
        return self._functions[step]

    def _is_function(self, node: ast.expr, step: Step, depth: int) -> bool:
        match node:
            case ast.Lambda():
                return True
            case ast.Name(name) if depth:
                bound = self.module.bound(name)[:_MAX_ALIASES]
                return any(self._gives_function(other, depth - 1) for other in bound)
            case ast.Attribute(owner, attribute):
                chain = chain_of(owner) or ("",)
                imports = (s.target + chain[1:] for s in self.module.bound(chain[0]) if s.alias)
                return attribute in self.module.methods or any(
                    self.own_code((*target, attribute)) for target in imports
                )
            case ast.IfExp(_, first, second):
                return any(self._is_function(choice, step, depth) for choice in (first, second))
            case ast.Tuple(items) if len(step.binds) > 1:
                return all(self._is_function(item, step, depth) for item in items)
            case ast.Subscript(ast.Name(table)):
                values = (getattr(s.value, "values", ()) for s in self.module.bound(table)[-1:])
                return any(
                    self._is_function(v, step, depth - 1) for vs in values for v in vs[:1] if depth
                )
            case ast.Call():
                return self._makes_function(node, step, depth)
        return False

    def _makes_function(self, call: ast.Call, step: Step, depth: int) -> bool:
        callee = call.func.func if isinstance(call.func, ast.Call) else call.func
        chain = chain_of(callee) or ("",)
        own = [s for s in self.module.bound(chain[0]) if s.defines or is_function(s)]
        if own and len(chain) == 1:
            return _returns_function(own[-1])
        if not call.args or not self._is_function(call.args[0], step, depth):
            return False
        rebinds = len(call.args) == 1 and chain_of(call.args[0]) == step.binds
        return bool(_WRAPPER.fullmatch(chain[-1])) or (rebinds and chain[0] not in BUILTINS)


def _returns_function(step: Step) -> bool:
    """Whether it is a decorator, a factory or a class of callable objects."""
    node = step.node
    if isinstance(node, ast.ClassDef):
        return any(isinstance(item, Function) and item.name == "__call__" for item in node.body)
    if not isinstance(node, Function):
        return isinstance(getattr(step.value, "body", None), ast.Lambda)
    functions = {item.name for item in node.body if isinstance(item, Function)}
    if len(node.args.args) == 1:
        functions.add(node.args.args[0].arg)
    match node.body[-1]:
        case ast.Return(ast.Lambda()):
            return True
        case ast.Return(ast.Name(name)):
            return name in functions
        case ast.Return(ast.Call(callee)):
            return any(map(_WRAPPER.fullmatch, chain_of(getattr(callee, "func", callee))[-1:]))
    return False
