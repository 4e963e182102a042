"""A main file together with the modules that it can import."""

import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from lassocheck.checks.errors import Unreadable
from lassocheck.checks.loading.documents import (
    Cell,
    Document,
    is_notebook,
    is_script,
    read_document,
)
from lassocheck.checks.loading.histories import Historian
from lassocheck.checks.loading.modules import Module
from lassocheck.checks.loading.parsing import Passage, parse_cell
from lassocheck.checks.loading.repairs import module_name
from lassocheck.checks.loading.scopes import Chain

MAIN = ""  # the main file's name among the modules

_LIBRARIES = sys.stdlib_module_names | {"numpy", "scipy", "sklearn", "pandas", "matplotlib"}


@dataclass
class Submission:
    """The files, each read and parsed at most once."""

    files: Mapping[str, bytes]
    wanted: Sequence[str]
    adapter: str
    provided: Mapping[str, str]
    _documents: dict[str, Document] = field(default_factory=dict)
    _passages: dict[Cell, list[Passage]] = field(default_factory=dict)

    def document(self, path: str) -> Document:
        if path not in self._documents:
            self._documents[path] = read_document(path, self.files[path])
        return self._documents[path]

    def parse(self, cells: Collection[Cell]) -> list[Passage]:
        for cell in cells:
            if cell not in self._passages:
                self._passages[cell] = parse_cell(cell)
        return [passage for cell in cells for passage in self._passages[cell]]


class Project:
    def __init__(self, submission: Submission, document: Document, passages: list[Passage]) -> None:
        self.submission = submission
        self.document = document
        self.passages = passages
        self.main = Module(passages, submission.wanted, script=not is_notebook(document.path))
        self._historians = {MAIN: Historian(self.main, self.own_code)}

    @cached_property
    def python2(self) -> bool:
        recorded = self.document.python
        return recorded[0] == 2 if recorded else any(p.python2 for p in self.passages)

    @cached_property
    def paths(self) -> dict[str, str]:
        """The file behind each importable name. The nearest file wins a contested name."""
        home = PurePosixPath(self.document.path).parent
        scripts = sorted(
            filter(is_script, self.submission.files),
            key=lambda path: (PurePosixPath(path).parent != home, path.count("/"), path),
        )
        paths: dict[str, str] = {}
        for path in [*self.document.written, *scripts]:
            parts = [module_name(part) for part in path[:-3].split("/")]
            parts = parts[:-1] if parts[-1] == "__init__" else parts
            for start in range(len(parts)):
                paths.setdefault(".".join(parts[start:]), path)
        return paths

    def historian(self, name: str) -> Historian:
        if name not in self._historians:
            module = Module(self.submission.parse(self._cells(name)), self.submission.wanted, True)
            self._historians[name] = Historian(module, self.own_code)
        return self._historians[name]

    def _cells(self, name: str) -> list[Cell]:
        """The course's version of a module comes first, to supply what the student's lacks."""
        cells = []
        if name in self.submission.provided:
            cells.append(Cell(f"{name}.py", self.submission.provided[name]))
        if path := self.paths.get(name):
            with suppress(Unreadable):  # an empty __init__.py, say: it binds nothing
                cells += self.document.written.get(path) or self.submission.document(path).cells
        return cells

    def locate(self, chain: Chain) -> tuple[str, Chain] | None:
        """The sibling that a dotted name leads into, and the rest of the name."""
        for length in range(len(chain), 0, -1):
            name, rest = ".".join(chain[:length]), chain[length:]
            if name not in self.paths and name not in self.submission.provided:
                continue
            # A stray random.py or numpy.py does not hide the library.
            if chain[0] not in _LIBRARIES or (rest and self.historian(name).module.bound(rest[0])):
                return name, rest
        return None

    def own_code(self, chain: Chain) -> bool:
        """Whether a dotted name is a function or class that one of the siblings really defines."""
        name, rest = self.locate(chain) or (MAIN, ())
        bound = self.historian(name).module.bound(rest[0]) if rest else []
        return any(step.defines and not step.is_stub for step in bound)
