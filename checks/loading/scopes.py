"""Which module-level names a piece of code reads, calls and changes."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

Chain = tuple[str, ...]  # np.linalg.norm is ("np", "linalg", "norm")
LONGEST_CHAIN = 8  # later parts of a name decide nothing

_DATACLASS_MARKERS = {"ClassVar", "InitVar", "KW_ONLY"}  # annotations that change behaviour
_CHANGING_METHODS = {"update", "append", "extend", "insert", "add", "setdefault", "pop", "clear"}


@dataclass
class Uses:
    now: set[Chain] = field(default_factory=set)  # read when the code runs
    later: set[Chain] = field(default_factory=set)  # read when a function in it is called
    calls: set[Chain] = field(default_factory=set)  # called when the code runs
    stores: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)  # in place, or through `global`
    imports: set[Chain] = field(default_factory=set)  # reached through imports inside the code
    body: "Uses | None" = None  # of the function, when the code is one definition
    changes_arguments: bool = False

    @cached_property
    def called(self) -> set[str]:
        return {chain[-1] for chain in self.calls}


def chain_of(node: ast.AST) -> Chain:
    """The dotted name that an expression is, or nothing."""
    attributes = []
    while isinstance(node, ast.Attribute):
        attributes.append(node.attr)
        node = node.value
    return (node.id, *reversed(attributes)) if isinstance(node, ast.Name) else ()


def root_of(node: ast.AST) -> str:
    """The variable that `a.b[0].c` is a part of, or nothing."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def imported(node: ast.Import | ast.ImportFrom, alias: ast.alias) -> tuple[str, Chain]:
    """The name that one import binds, and what that name stands for."""
    path = tuple(alias.name.split("."))
    if isinstance(node, ast.Import):
        return (alias.asname, path) if alias.asname else (path[0], path[:1])
    package = node.module.split(".") if node.module else []
    return alias.asname or alias.name, (*package, *path)


def uses_of(nodes: Iterable[ast.AST]) -> Uses:
    scope = _Scope(nodes)
    scope.uses.stores.update(scope.aliases)
    scope.uses.imports.update(scope.aliases.values())
    return scope.uses


class _Scope:
    """One pass over one scope. It keeps its own stack, as long sums nest very deeply."""

    def __init__(self, nodes: Iterable[ast.AST]) -> None:
        self.uses = Uses()
        self.declared: set[str] = set()
        self.aliases: dict[str, Chain] = {}
        self.pending = list(nodes)
        while self.pending:
            self._visit(self.pending.pop())

    def _visit(self, node: ast.AST) -> None:
        match node:  # the commonest first
            case ast.Name():
                if isinstance(node.ctx, ast.Load):
                    self.uses.now.add((node.id,))
                else:
                    self.uses.stores.add(node.id)
            case ast.BinOp():
                self.pending += node.left, node.right
            case ast.Constant():
                pass
            case ast.Attribute() | ast.Subscript():
                self._part(node)
            case ast.Call():
                self._call(node)
            case ast.AugAssign(ast.Name(name)):
                self.uses.now.add((name,))
                self.pending += node.target, node.value
            case ast.AnnAssign():
                self._annotated(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                self._function(node)
            case ast.ClassDef():
                self._class(node)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                self._comprehension(node, node.generators[0])
            case ast.Import() | ast.ImportFrom():
                self.aliases.update(imported(node, alias) for alias in node.names)
            case ast.Global(names):
                self.declared.update(names)
            case _:
                if isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar) and node.name:
                    self.uses.stores.add(node.name)
                self.pending += ast.iter_child_nodes(node)

    def _part(self, node: ast.Attribute | ast.Subscript) -> None:
        if type(node.ctx) is not ast.Load:
            self.uses.changes.add(root_of(node))
        if isinstance(node, ast.Subscript):
            self.pending += node.value, node.slice
        elif chain := chain_of(node):
            self.uses.now.add(chain[:LONGEST_CHAIN])
        else:
            inner = node.value
            while isinstance(inner, ast.Attribute):
                inner = inner.value
            self.pending.append(inner)

    def _call(self, node: ast.Call) -> None:
        if chain := chain_of(node.func):
            self.uses.calls.add(chain)
            if chain[-1] in ("__import__", "import_module"):
                match node.args:
                    case [ast.Constant(str(module)), *_]:
                        self.uses.imports.add(tuple(module.split(".")))
        if isinstance(node.func, ast.Attribute) and node.func.attr in _CHANGING_METHODS:
            self.uses.changes.add(root_of(node.func))
        self.pending += node.func, *node.args, *(keyword.value for keyword in node.keywords)

    def _annotated(self, node: ast.AnnAssign) -> None:
        self.pending += [node.target, node.value] if node.value else [node.target]
        marker = node.annotation
        chain = chain_of(marker.value if isinstance(marker, ast.Subscript) else marker)
        if _DATACLASS_MARKERS.intersection(chain):
            self.uses.now.add(chain)

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> None:
        args = node.args
        self.pending += filter(None, [*args.defaults, *args.kw_defaults])
        every = [*args.posonlyargs, *args.args, *args.kwonlyargs, args.vararg, args.kwarg]
        parameters = {arg.arg for arg in every if arg}
        if not isinstance(node, ast.Lambda):
            self._define(node)
        inner = _Scope([node.body] if isinstance(node, ast.Lambda) else node.body)
        body = inner.free(parameters)
        self.uses.body = self.uses.body or body  # not that of a lambda among the defaults
        body.changes_arguments = not parameters.isdisjoint(inner.uses.changes)
        self.uses.later |= body.now | body.later
        self.uses.imports |= body.imports

    def _class(self, node: ast.ClassDef) -> None:
        self._define(node)
        self.pending += *node.bases, *node.keywords
        # Methods do not see the class's own names, and `tol = tol` in its body reads the global.
        inner = uses_of(node.body)
        self.uses.now |= inner.now
        self.uses.later |= inner.later
        self.uses.imports |= inner.imports

    def _define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
        self.uses.stores.add(node.name)
        self.pending += node.decorator_list
        self.uses.calls.update(filter(None, map(chain_of, node.decorator_list)))

    def _comprehension(self, node: ast.expr, first: ast.comprehension) -> None:
        self.pending.append(first.iter)  # the only part that the enclosing scope evaluates
        rest = (child for child in ast.iter_child_nodes(node) if child is not first)
        free = _Scope([*rest, first.target, *first.ifs]).free(set())
        self.uses.now |= free.now
        self.uses.later |= free.later
        self.uses.calls |= free.calls
        self.uses.changes |= free.changes
        self.uses.imports |= free.imports

    def free(self, parameters: set[str]) -> Uses:
        """What this scope leaves to the one around it."""
        uses, aliases = self.uses, self.aliases
        local = (uses.stores | parameters | aliases.keys()) - self.declared
        reads = [chain for chain in uses.now | uses.later if chain[0] in aliases]
        through_imports = {aliases[chain[0]] + chain[1:] for chain in reads}
        through_imports |= {aliases[name] for name in aliases.keys() - {c[0] for c in reads}}
        return Uses(
            now={chain for chain in uses.now if chain[0] not in local},
            later={chain for chain in uses.later if chain[0] not in local},
            calls={chain for chain in uses.calls if chain[0] not in local},
            stores=uses.stores & self.declared,
            changes=(uses.changes | uses.stores) - local,
            imports=uses.imports | through_imports,
        )
