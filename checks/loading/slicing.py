"""Follow the graded functions to every step that they depend on, across files."""

import ast
import importlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from sys import maxsize as END

from lassocheck.checks.loading.histories import History
from lassocheck.checks.loading.modules import BUILTINS
from lassocheck.checks.loading.projects import MAIN, Project
from lassocheck.checks.loading.scopes import LONGEST_CHAIN, Chain, chain_of
from lassocheck.checks.loading.steps import Step

Lookup = tuple[str, Chain, int]  # in a module, a name, as it stands before a position

# Modules that are cheap and safe to ask which names `import *` takes from them.
_KNOWN_STARS = {"math", "numpy", "numpy.linalg", "numpy.random"}


class Slice:
    """Everything that some names of the main file reach."""

    def __init__(self, project: Project, names: Iterable[str], steps: Iterable[Step] = ()) -> None:
        self.project = project
        self.kept: dict[str, set[Step]] = defaultdict(set)  # by module
        self.histories: dict[tuple[str, str], History] = {}  # by module and name
        self.imports: set[str] = set()
        self.unbound: set[tuple[str, str]] = set()
        self.starred: set[tuple[str, str, str]] = set()  # module, its sibling, a name taken by *
        self.borrowed: set[tuple[str, str, str]] = set()  # the same, for one taken with no import
        self._seen: set[Lookup] = set()
        self._pending: list[Lookup] = [(MAIN, (name,), END) for name in names]
        for step in steps:
            self._keep(MAIN, step)
        while self._pending:
            project.budget.spend(1)
            lookup = self._pending.pop()
            if lookup not in self._seen:
                self._seen.add(lookup)
                self._resolve(*lookup)

    def _resolve(self, module: str, chain: Chain, position: int) -> None:
        name = chain[0]
        if name in self.project.submission.wanted and self._borrows(module, chain):
            return
        history = self.histories[module, name] = self.project.historian(module).history(name)
        index = bisect_left(history.steps, position, key=lambda step: step.position)
        if index == 0 and history.steps and position != END and name not in BUILTINS:
            if not self._from_stars(module, chain, siblings_only=True):
                self._pending.append((module, chain, END))  # cells out of order
            return
        if index == 0:
            if not (
                history.fault or self._from_stars(module, chain) or self._borrows(module, chain)
            ):
                self.unbound.add((module, name))
            return
        step = history.steps[index - 1]
        if step.is_stub and self._from_stars(module, chain, siblings_only=True):
            return
        if _is_other_submodule(step, chain) and index > 1:
            self._pending.append((module, chain, step.position))
            return
        self._keep(module, step, chain[1:] if name in step.binds else ())
        if index > 1 and not self._replaces(module, step, name, history.steps[index - 2]):
            self._pending.append((module, chain, step.position))
        elif index == 1 and name not in step.binds:
            self._from_stars(module, chain)

    def _borrows(self, module: str, chain: Chain) -> bool:
        if lender := self.project.lender(module, chain[0]):
            self.borrowed.add((module, lender, chain[0]))
            self._pending.append((lender, chain, END))
        return bool(lender)

    def _replaces(self, module: str, step: Step, name: str, previous: Step) -> bool:
        """Whether a step is sure to bind the name, so that earlier ones need not run."""
        if name not in step.binds or step.parent or module in self.project.submission.provided:
            return False
        if step.alias:
            return "." not in step.alias.name or bool(step.alias.asname)
        # A computed setting may fail for want of a file or a keyboard. Then the plain one stands.
        return step.defines or step.is_literal or (bool(step.value) and not previous.is_literal)

    def _keep(self, module: str, step: Step, attributes: Chain = ()) -> None:
        aliased = chain_of(step.value) if step.value else ()
        if step.alias and step.binds != ("*",):
            self._import(step.target + attributes)
        elif aliased:
            self._pending.append((module, (aliased + attributes)[:LONGEST_CHAIN], step.position))
        if step in self.kept[module]:
            return
        self.kept[module].add(step)
        self._pending += ((module, c, step.position) for c in step.uses.now if c != aliased)
        self._pending += ((module, chain, END) for chain in step.uses.later)
        for chain in step.uses.imports:
            self._import(chain)
        if step.uses.calls and not step.defines:
            self._pending += ((module, c, step.position) for c in self._read_by_calls(module, step))
        if step.parent:
            self._keep(module, step.parent)
            if isinstance(step.parent.node, ast.Try) and step.branch in ("handlers", "orelse"):
                self.project.budget.spend(len(step.parent.children))
                for probe in filter(_is_probe, step.parent.children):
                    self._keep(module, probe)

    def _read_by_calls(self, module: str, step: Step) -> set[Chain]:
        """A function that is called while loading sees the settings of that moment."""
        bound = self.project.historian(module).module.bound
        called = {s for call in step.uses.calls for s in bound(call[0])[-1:]}
        reads = {chain for function in called for chain in function.uses.later}
        self.project.budget.spend(len(reads))
        return reads

    def _import(self, chain: Chain) -> None:
        located = self.project.locate(chain)
        if not located:
            self.imports.add(".".join(chain))
            return
        sibling, rest = located
        self.kept.setdefault(sibling, set())
        if rest and rest != ("*",):
            self._pending.append((sibling, rest[:LONGEST_CHAIN], END))
        else:  # the module itself is handed around, so any of its functions may be used
            steps = self.project.historian(sibling).module.steps
            self._pending += ((sibling, step.binds, END) for step in steps if step.defines)

    def _from_stars(self, module: str, chain: Chain, siblings_only: bool = False) -> bool:
        """Look for a name in the star imports, and keep the ones that could supply it."""
        name, libraries = chain[0], []
        for star in reversed(self.project.historian(module).module.bound("*")):
            sibling, _ = self.project.locate((*star.target[:-1], name)) or (MAIN, ())
            if not sibling:
                libraries.append(star)
            elif self._supplies(sibling, name, module):
                self.starred.add((module, sibling, name))
                self._import((*star.target[:-1], *chain))
                return True
        if siblings_only or name in self.project.submission.wanted:
            return False
        known = [star for star in libraries if _exports(star, name)]
        unknown = [star for star in libraries if _source(star) not in _KNOWN_STARS]
        for star in known or ([] if name in BUILTINS else unknown):
            self._keep(module, star)
            self.imports.add(".".join((*star.target[:-1], *chain)))
        return bool(known)

    def _supplies(self, sibling: str, name: str, importer: str) -> bool:
        seen, pending = {sibling, importer}, [sibling]
        while pending:
            module = self.project.historian(pending.pop()).module
            if any(not step.is_stub for step in module.bound(name)):
                return True
            for star in module.bound("*"):
                if _exports(star, name):
                    return True
                inner, _ = self.project.locate(star.target) or (sibling, ())
                pending += {inner} - seen
                seen.add(inner)
        return False


def _source(star: Step) -> str:
    return ".".join(star.target[:-1])


def _exports(star: Step, name: str) -> bool:
    if _source(star) not in _KNOWN_STARS:
        return False
    library = importlib.import_module(_source(star))
    return name in getattr(library, "__all__", vars(library)) and not name.startswith("_")


def _is_other_submodule(step: Step, chain: Chain) -> bool:
    """`import scipy.stats` binds scipy, but adds nothing for scipy.linalg.solve."""
    if not step.alias or step.alias.asname or len(chain) == 1:
        return False
    return step.alias.name.split(".")[1:2] not in ([], [chain[1]])


def _is_probe(step: Step) -> bool:
    """Whether it is in a try block to find out which branch should run."""
    is_name = isinstance(step.node, ast.Expr) and chain_of(step.node.value)
    return step.branch == "body" and bool(step.alias or is_name)
