"""Change a loaded program for a while: edit its statements, or put right helpers in it.

The child process imports this, so it keeps to Python 3.9, the standard library and NumPy.
"""

from __future__ import annotations
import __future__

import ast
import builtins
import contextlib
import copy
import functools
import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

Namespace = dict[str, Any]
ROUNDS_OF_WHILE = 10  # for each of a patch's `rounds`, over all the loops of one job
_ABSENT = object()


class Patch(NamedTuple):
    statements: tuple[tuple[str, str, str], ...] = ()  # to run again: module, place and code
    # Name, source that defines it, how many arguments it takes by position, and its keywords.
    helpers: tuple[tuple[str, str, int, tuple[str, ...]], ...] = ()
    rounds: int = 0  # if given, bounds the loops: by a count, so that load changes nothing


class TooManyRounds(BaseException):
    pass


class Patcher:
    """Keeps one patch in place until another is asked for."""

    def __init__(
        self,
        modules: dict[str, Namespace],
        others: Iterable[Namespace] = (),
        prepared: Callable[[str], Any] = str,
    ) -> None:
        """`prepared` is what was done to each statement when it was first loaded."""
        self._modules, self._others, self._prepared = modules, list(others), prepared
        self._patch: Patch | None = Patch()
        self._earlier: list[tuple[Namespace, str, Any]] = []
        self._rounds_left = 0

    def use(self, patch: Patch) -> None:
        self._rounds_left = ROUNDS_OF_WHILE * patch.rounds
        if patch == self._patch:
            return
        self._patch = None
        while self._earlier:
            namespace, name, value = self._earlier.pop()
            if value is _ABSENT:
                namespace.pop(name, None)
            else:
                namespace[name] = value
        for namespace in self._modules.values() if patch.rounds else ():
            self._bind(namespace, "_lc_round", self._round)
            self._bind(namespace, "range", lambda *ends: builtins.range(*ends)[: patch.rounds])
        for name, source, count, keywords in patch.helpers:
            main = self._modules[""]
            self._bind(main, name, _stand_in(main.get(name), name, source, count, keywords))
        for module, _, code in patch.statements:
            self._protect(self._modules[module], code)
        for module, place, code in patch.statements:
            prepared = _counting if patch.rounds else self._prepared
            self._run(self._modules[module], _compiled(code, place, prepared))
        self._patch = patch

    def _round(self) -> bool:
        self._rounds_left -= 1
        if self._rounds_left < 0:
            raise TooManyRounds
        return True

    def _protect(self, namespace: Namespace, code: str) -> None:
        """An edit may write into a variable, so it gets a copy."""
        for name in namespace.keys() & re.findall(r"\w+", code):
            value = namespace[name]
            if not (callable(value) or inspect.ismodule(value) or name.startswith("__")):
                with contextlib.suppress(Exception):
                    self._bind(namespace, name, copy.deepcopy(value))

    def _run(self, namespace: Namespace, code: Any) -> None:
        bound: Namespace = {}
        exec(code, namespace, bound)
        for name, value in bound.items():
            self._bind(namespace, name, value)

    def _bind(self, namespace: Namespace, name: str, value: Any) -> None:
        """A function is replaced under its other names too."""
        old = namespace.get(name, _ABSENT)
        everywhere = (*self._modules.values(), *self._others) if callable(old) else ()
        aliases = [(each, key) for each in everywhere for key in each if each[key] is old]
        for each, key in aliases or [(namespace, name)]:
            self._earlier.append((each, key, old))
            each[key] = value


def _counting(code: str) -> ast.Module | str:
    if "while" not in code:
        return code
    tree = ast.parse(code)
    for loop in (node for node in ast.walk(tree) if isinstance(node, ast.While)):
        count = ast.Call(ast.Name("_lc_round", ast.Load()), [], [])
        loop.test = ast.BoolOp(ast.And(), [count, loop.test])
    return ast.fix_missing_locations(tree)


@functools.lru_cache(64)
def _compiled(code: str, place: str, prepared: Callable[[str], Any]) -> Any:
    flags = __future__.annotations.compiler_flag
    return compile(prepared(code), place, "exec", flags, dont_inherit=True)


def _stand_in(
    theirs: Any, name: str, source: str, count: int, keywords: tuple[str, ...]
) -> Callable[..., Any]:
    """Takes the calls that `theirs` takes, and ignores any argument beyond the contract's."""
    namespace: Namespace = {}
    exec(compile(source, "<helper>", "exec"), namespace)
    right = namespace[name]
    signature = inspect.signature(theirs if callable(theirs) else right)
    fitting = {count}  # how many arguments by position are known to fit

    def stand_in(*args: Any, **kwargs: Any) -> Any:
        if kwargs or keywords or len(args) not in fitting:
            bound = signature.bind(*args, **kwargs)  # a call that they would refuse still fails
            bound.apply_defaults()
            if not kwargs and len(args) >= count:
                fitting.add(len(args))
            named = {**bound.arguments, **kwargs}
            return right(*bound.args[:count], **{key: named.get(key) for key in keywords})
        return right(*args[:count])

    return stand_in
