"""A main file together with the modules that it can import."""

import ast
import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from types import MappingProxyType

from lassocheck.checks.base.errors import Unreadable
from lassocheck.checks.loading.documents import (
    Cell,
    Document,
    is_notebook,
    is_script,
    read_documents,
)
from lassocheck.checks.loading.histories import Historian
from lassocheck.checks.loading.limits import MAX_LINES, MAX_LOOKUPS, MAX_TOTAL_CHARS, Budget
from lassocheck.checks.loading.modules import BUILTINS, Module
from lassocheck.checks.loading.parsing import Passage, parse_cell
from lassocheck.checks.loading.repairs import module_name
from lassocheck.checks.loading.scopes import LONGEST_CHAIN, Chain
from lassocheck.checks.loading.steps import ADAPTER, Step

MAIN = ""  # the main file's name among the modules

_LIBRARIES = sys.stdlib_module_names | {"numpy", "scipy", "sklearn", "pandas", "matplotlib"}


class Sources:
    """The files, each read and parsed at most once.

    `shown` adds the chunks that Quarto or knitr would only show.
    """

    def __init__(
        self,
        files: Mapping[str, bytes],
        wanted: Sequence[str],
        adapter: str,
        provided: Mapping[str, str],
        *,
        shown: bool = False,
    ) -> None:
        self.files = files
        self.shown = shown
        self.left_out_chunks = False  # of the files read so far
        self.wanted = wanted
        self.adapter = Cell(ADAPTER, adapter)
        self.provided = provided
        self._documents: dict[str, list[Document]] = {}
        self._passages: dict[Cell, list[Passage]] = {}
        self._characters = Budget(MAX_TOTAL_CHARS, "characters in all")
        self._lines = Budget(MAX_LINES, "lines in all")

    def documents(self, path: str) -> list[Document]:
        if path not in self._documents:
            documents = read_documents(path, self.files[path])
            if not self.shown and any(c.shown_only for each in documents for c in each.cells):
                self.left_out_chunks = True
                run = (
                    replace(d, cells=[c for c in d.cells if not c.shown_only]) for d in documents
                )
                documents = [each for each in run if each.cells]
            self._documents[path] = documents
        return self._documents[path]

    def document(self, path: str) -> Document:
        """The file's Python."""
        python = (each for each in self.documents(path) if each.language == "Python")
        return next(python, Document(path, []))

    def parse(self, cells: Collection[Cell]) -> list[Passage]:
        unread = [cell for cell in cells if cell not in self._passages]
        source = "".join(cell.source for cell in unread)
        self._lines.spend(sum(map(source.count, ("\n", ";", "{", r"\n"))))
        self._characters.spend(len(source))
        self._passages.update((cell, parse_cell(cell)) for cell in unread)
        return [passage for cell in cells for passage in self._passages[cell]]


class Project:
    """`shares` has the graded functions that each file writes, if the work is spread over several.

    `without` has statements to leave out.
    """

    def __init__(
        self,
        submission: Sources,
        path: str,
        shares: Mapping[str, set[str]] = MappingProxyType({}),
        without: frozenset[ast.stmt] = frozenset(),
    ) -> None:
        self.submission = submission
        self.document = document = submission.document(path)
        self.passages = passages = submission.parse([*document.cells, submission.adapter])
        self.shares = shares
        self.without = without
        self._sharers = {f"{module_name(each)}_{n}": each for n, each in enumerate(shares)}
        documents = map(submission.document, [*shares, path])
        self._written = {name: cells for each in documents for name, cells in each.written.items()}
        self.budget = Budget(MAX_LOOKUPS, "look-ups of names")
        self.main = Module(passages, submission.wanted, not is_notebook(document.path), self.budget)
        self._historians = {MAIN: Historian(self.main, self.own_code, without)}

    @cached_property
    def python2(self) -> bool:
        recorded = self.document.python
        return recorded[0] == 2 if recorded else any(p.python2 for p in self.passages)

    @cached_property
    def paths(self) -> dict[str, str]:
        """The file behind each importable name. The nearest file wins a contested name."""
        home = PurePosixPath(self.document.path).parent
        others = sorted(
            (p for p in self.submission.files if is_script(p) or is_notebook(p)),
            key=lambda p: (is_notebook(p), PurePosixPath(p).parent != home, p.count("/"), p),
        )
        paths = self._sharers.copy()
        for path in [*self._written, *others]:
            if is_notebook(path) and not self._runs(path):
                continue
            stems = path.rpartition(".")[0].split("/")[-LONGEST_CHAIN:]
            parts = [module_name(part) for part in stems]
            parts = parts[:-1] if parts[-1] == "__init__" else parts
            for start in range(len(parts)):
                paths.setdefault(".".join(parts[start:]), path)
        return paths

    def _runs(self, notebook: str) -> bool:
        """Another notebook is importable only by `%run`, which names its file."""
        name = PurePosixPath(notebook).name
        return notebook != self.document.path and any(name in c.source for c in self.document.cells)

    def historian(self, name: str) -> Historian:
        if name not in self._historians:
            passages = self.submission.parse(self._cells(name))
            module = Module(passages, self.submission.wanted, True, self.budget)
            self._historians[name] = Historian(module, self.own_code, self.without)
        return self._historians[name]

    def _cells(self, name: str) -> list[Cell]:
        """The course's version of a module comes first, to supply what the student's lacks."""
        cells = []
        if name in self.submission.provided:
            cells.append(Cell(f"{name}.py", self.submission.provided[name]))
        path = self.paths.get(name, "")
        if path in self._written:
            return cells + self._written[path]
        with suppress(Unreadable):  # an empty __init__.py, say: it binds nothing
            own = self.submission.document(path).cells if path else []
            prefix = f"{path} " if is_notebook(path) else ""
            cells += [replace(cell, place=prefix + cell.place) for cell in own]
        return cells + [self.submission.adapter] * (name in self._sharers)

    def lender(self, module: str, name: str) -> str:
        """Where the work is spread over files, another that has a name which this one lacks."""
        path = self.document.path if module == MAIN else self._sharers.get(module, "")
        if path not in self.shares or name in self.shares[path] or name in BUILTINS:
            return ""
        for other, its_path in self._sharers.items():
            if name in self.submission.wanted:
                if name in self.shares[its_path]:
                    return other
            elif its_path != path and self.historian(other).history(name).standing:
                return other
        return ""

    def locate(self, chain: Chain) -> tuple[str, Chain] | None:
        """The sibling that a dotted name leads into, and the rest of the name."""
        for length in range(min(len(chain), LONGEST_CHAIN), 0, -1):
            name, rest = ".".join(chain[:length]), chain[length:]
            if name not in self.paths and name not in self.submission.provided:
                continue
            # A stray random.py or numpy.py does not hide the library.
            if chain[0] not in _LIBRARIES or (rest and self.historian(name).module.bound(rest[0])):
                return name, rest
        return None

    def sets_in_siblings(self, step: Step) -> set[tuple[str, str]]:
        """The siblings' variables that a step sets, as `solver.TOL = 0` or `configure(0)` does."""
        called = isinstance(step.node, ast.Expr) and isinstance(step.node.value, ast.Call)
        if not (called or step.changes) or step.under_main_guard or self.main.is_experiment(step):
            return set()
        changed = set()
        for chain in (
            step.uses.calls if called else [c for c in step.uses.now if c[0] in step.changes]
        ):
            for source in self.main.bound(chain[0])[-1:]:
                sibling, rest = self.locate(source.target + chain[1:]) or (MAIN, ())
                if source.alias and rest:
                    last = self.historian(sibling).module.bound(rest[0])[-1:]
                    body = last[0].uses.body if last else None
                    changed |= {(sibling, name) for name in (body.changes if body else rest[:1])}
        return changed

    def own_code(self, chain: Chain) -> bool:
        """Whether a dotted name is a function or class that one of the siblings really defines."""
        name, rest = self.locate(chain) or (MAIN, ())
        bound = self.historian(name).module.bound(rest[0]) if rest else []
        return any(step.defines and not step.is_stub for step in bound)
