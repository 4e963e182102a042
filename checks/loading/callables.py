"""Tell a function of the student's, or a wrapper around one, from any other value."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from lassocheck.checks.loading.modules import BUILTINS, Module
from lassocheck.checks.loading.scopes import Chain, chain_of
from lassocheck.checks.loading.steps import Function, Step

_WRAPPER = re.compile(r"partial|n?jit|vectorize|(lru_)?cache|wraps|update_wrapper|staticmethod")
_MAX_ALIASES = 4  # how far `a = b` is followed in search of a function


@dataclass
class Callables:
    module: Module
    own_code: Callable[[Chain], bool]  # whether an import comes from the student's own files
    _functions: dict[Step, bool] = field(default_factory=dict)

    def gives_function(self, step: Step, depth: int = _MAX_ALIASES) -> bool:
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
                return any(self.gives_function(other, depth - 1) for other in bound)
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
            case ast.Subscript(ast.Name(table)) if depth:
                tables = [
                    s.value for s in self.module.bound(table) if isinstance(s.value, ast.Dict)
                ]
                return any(
                    self._is_function(v, step, depth - 1) for t in tables for v in t.values[:1]
                )
            case ast.Call():
                return self._makes_function(node, step, depth)
        return False

    def _makes_function(self, call: ast.Call, step: Step, depth: int) -> bool:
        callee = call.func.func if isinstance(call.func, ast.Call) else call.func
        chain = chain_of(callee) or ("",)
        own = [s for s in self.module.bound(chain[0]) if s.defines or s.is_function]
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
