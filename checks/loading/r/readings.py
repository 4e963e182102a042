"""What each graded function reaches in a submission's R files, and the Program that follows."""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from msgspec import structs

from lassocheck.checks.base.languages import R_ENTRY_POINTS
from lassocheck.checks.base.text import printable
from lassocheck.checks.loading.describing import similar_name
from lassocheck.checks.loading.documents import Cell, Document
from lassocheck.checks.loading.limits import (
    MAX_ALTERNATIVES,
    MAX_LINES,
    MAX_LOOKUPS,
    MAX_SOURCE_CHARS,
    Budget,
)
from lassocheck.checks.loading.notes import listed, tidy
from lassocheck.checks.loading.program import Alternative, Definition, Note, Program, Statement
from lassocheck.checks.loading.r.parser import system_r
from lassocheck.checks.loading.r.steps import RStep, steps_of
from lassocheck.checks.loading.readings import PRELUDE
from lassocheck.checks.loading.steps import ADAPTER
from lassocheck.checks.loading.variables import DATA, SETTING, SIZE

_MAKES_DATA = re.compile(
    r"(\w+::)?(read[._]\w+|readRDS|fread|rnorm|runif|mvrnorm|model\.matrix|data\.frame"
    r"|n(row|col)|dim)"
)
_WRAPPERS = ("Vectorize", "cmpfun", "memoise", "partial", "match.fun")  # they return a function
_MOST_PARSED = 20_000_000  # characters, as looking for a broken statement's ends takes many tries
# For a function that sources a file of the submission, which is loaded already.
_SOURCE = r"""source <- function(file, ...) {{
  if (!tolower(sub(".*[/\\]", "", file)) %in% c({})) base::source(file, ...)
}}"""


def r_program(
    documents: Sequence[Document], mains: Collection[str], wanted: Sequence[str], adapter: str
) -> Program:
    """Of `mains`, the file that defines most is graded, and the others supply whatever it lacks."""
    files = _steps(documents)

    def merit(path: str) -> tuple[int, bool, int]:
        written = {name for step in files[path] if not step.is_stub for name in step.sets}
        count = len(written & set(wanted)) if path in mains else -1
        return count, ".ipynb_checkpoints" not in path, -len(path)

    def reading(main: str, *, everything: bool = False) -> RReading:
        """A file runs where it is sourced. Those that nobody sources come before all else."""
        seen: set[str] = set()

        def run(path: str) -> Iterator[RStep]:
            seen.add(path)
            for step in files[path]:
                named = {_file_name(text) for text in step.uses.strings}
                surely = "source" in step.uses.calls_now and not step.idle
                called = surely or (everything and "source" in step.uses.called)
                sourced = [each for each in paths if called and _file_name(each) in named]
                yield from (s for each in sourced[:1] if each not in seen for s in run(each))
                if step.sets or not sourced:
                    yield step

        steps = list(run(main))
        for path in (path for path in paths if path not in seen):
            steps[:0] = run(path)
        steps.sort(key=lambda step: everything or not step.idle)
        return RReading(main, steps, wanted, adapter, sorted(map(_file_name, paths)))

    paths = sorted(files, key=merit, reverse=True)
    best, rivals = reading(paths[0]), [path for path in paths[1:] if merit(path)[0] > 0]

    def candidates() -> Iterator[tuple[str, RReading]]:
        yield "with every statement run that it may need", replace(best, wide=True)
        yield "with the code run that may be idle", reading(paths[0], everything=True)
        for name, versions in best.versions.items():
            for at, step in reversed(list(enumerate(versions[:-1], 1))):
                steps = [each for each in best.steps if each not in versions[at:]]
                yield f"with the {name} of {step.where}", replace(best, steps=steps)
        builtin = system_r().names - set(wanted)
        plain = [s for s in best.steps if not (s.has_function and s.uses.binds & builtin)]
        yield "with R's own functions, which it redefines", replace(best, steps=plain)
        yield from ((f"from {path} instead", reading(path)) for path in rivals)

    def alternatives() -> Iterator[Alternative]:
        seen, budget = (
            [[s.code for s in best.program.statements]],
            Budget(MAX_ALTERNATIVES, "readings"),
        )
        for phrase, other in candidates():
            budget.spend(1)
            if (code := [each.code for each in other.program.statements]) not in seen:
                seen.append(code)
                program = structs.replace(other.program, confined=True)
                yield Alternative(printable(phrase), program, counts=other.wide)

    unused = [path for path in rivals if best.kept.isdisjoint(files[path])]
    notes = [Note(f"Graded {paths[0]}, not {listed(unused)}.")] * bool(unused)
    notes += best.program.notes
    return structs.replace(best.program, notes=tidy(notes), alternatives=alternatives)


def r_functions(document: Document) -> list[str]:
    """Those that it defines, in order."""
    steps = (step for step in _steps([document])[document.path] if not step.is_stub)
    return list({s.node.name: None for s in steps if isinstance(s.node, ast.FunctionDef)})


def _file_name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1].lower()


def _steps(documents: Sequence[Document]) -> dict[str, list[RStep]]:
    sources = [cell.source for each in documents for cell in each.cells]
    Budget(MAX_LINES, "lines in all").spend(sum(s.count(end) for s in sources for end in "\n;{"))
    Budget(MAX_SOURCE_CHARS, "characters of R in all").spend(sum(map(len, sources)))
    parsed = Budget(_MOST_PARSED, "characters parsed")
    files = {}
    for document in documents:
        cells = document.cells
        if len(documents) > 1:  # a place must name one file
            cells = [
                replace(c, place=document.path + f" {c.place}" * c.place.startswith("cell "))
                for c in cells
            ]
        files[document.path] = [step for cell in cells for step in steps_of(cell, parsed)]
    return files


@dataclass
class RReading:
    file: str
    steps: list[RStep]  # in the order that they would run
    wanted: Sequence[str]
    adapter: str  # Python, which can call the R functions
    file_names: Sequence[str]
    wide: bool = False  # takes whatever sets any name that is mentioned, and every package

    def __post_init__(self) -> None:
        self._budget = Budget(MAX_LOOKUPS, "look-ups of names")
        # R's habit is lasso.cd, which Python cannot spell.
        written = {name for step in self.steps for name in step.sets}
        dotted = {name.replace(".", "_"): name for name in sorted(written)}
        aliases = (f"{n} <- {dotted[n]}" for n in self.wanted if n in dotted.keys() - written)
        self.steps = [
            *self.steps,
            *(s for a in aliases for s in steps_of(Cell(PRELUDE, a), self._budget)),
        ]
        self._position = {step: at for at, step in enumerate(self.steps)}
        self._setters: dict[str, list[RStep]] = defaultdict(list)
        for step in self.steps:
            for name in step.sets:
                self._setters[name].append(step)
        self._functions = {n for step in self.steps if step.has_function for n in step.sets}
        self._results = _results(self.steps)
        self._called = {*self.wanted, *(n for step in self.steps for n in step.uses.outside)}
        # Python cannot spell my.lasso, so an adapter calls it my_lasso.
        self._adapts = re.findall(r"(?m)^(?:def )?(\w+)", self.adapter)
        words = set(re.findall(r"\w+", self.adapter))
        self._adapted = {name for name in self._setters if name.replace(".", "_") in words}

    def _is_experiment(self, step: RStep) -> bool:
        graded = {*self.wanted, *self._adapted}
        is_loop = isinstance(step.node, ast.For | ast.While)
        return bool(step.uses.calls_now & (self._functions if is_loop else graded))

    def _history(self, name: str, before: int) -> list[RStep]:
        """Its last whole definition, and what changes that. A placeholder or a syntax error
        counts only where there is nothing better."""
        self._budget.spend(1 + len(self._setters.get(name, ())))
        steps = [s for s in self._setters.get(name, ()) if self._position[s] < before]
        steps = [s for s in steps if not self._is_experiment(s)]
        sound = [step for step in steps if step.node and not step.is_stub]
        if self.wide and sound:
            return sound
        if name in self._called:
            sound = list(_without_results(sound, self._results))
        steps = sound or [step for step in steps if step.error] or steps
        whole = [at for at, step in enumerate(steps) if name in step.uses.binds]
        return steps[max(whole, default=0) :]

    def _needs(self, step: RStep) -> Iterator[tuple[str, int]]:
        """Each name, and the position before which it must be set."""
        uses, end, known = step.uses, len(self.steps), system_r().names
        now = uses.now | uses.changes | uses.calls_now
        called = {name for name in uses.called if name in self._functions or name not in known}
        for name in uses.mentions if self.wide else called | uses.later:
            yield name, end
        # Cells may have been run out of order.
        for name in (name for name in now if name in called or name not in uses.called):
            at = self._position[step]
            yield name, at if self._history(name, at) or name in step.sets else end
        self._budget.spend(len(self._functions))
        for name in self._functions:  # named in a string, or a method of a generic
            generics = {name[:at] for at, letter in enumerate(name) if letter == "."}
            if name in uses.strings or generics & (uses.called - step.sets):
                yield name, end

    def _reach(self, names: Collection[str], *, steps: Collection[RStep] = ()) -> set[RStep]:
        reached: set[RStep] = set()
        pending = [*steps, *(s for name in names for s in self._history(name, len(self.steps)))]
        while pending:
            if (step := pending.pop()) not in reached:
                reached.add(step)
                pending += (each for need in self._needs(step) for each in self._history(*need))
        return reached

    @cached_property
    def _slices(self) -> dict[str, set[RStep]]:
        return {
            n: self._reach([n, *(self._adapted if n in self._adapts else ())]) for n in self.wanted
        }

    @cached_property
    def kept(self) -> set[RStep]:
        """Packages are slow to load, so that waits for a name that nothing else explains."""
        kept = set().union(*self._slices.values())
        used = {name for step in kept for name in step.uses.outside | step.uses.later}
        unknown = used - self._functions - system_r().names - R_ENTRY_POINTS.keys()
        unknown = {name for name in unknown if "::" not in name and name not in self._setters}
        packages = [step for step in self.steps if step.brings_names and not step.idle]
        packages = [step for step in packages if not self._is_experiment(step)]
        return kept | self._reach((), steps=packages if unknown or self.wide else ())

    @cached_property
    def versions(self) -> dict[str, list[RStep]]:
        """Of each needed function that is written in more than one way."""
        versions = {}
        for name in sorted({name for s in self.kept if s.has_function for name in s.uses.binds}):
            steps = [s for s in self._setters[name] if s.node and s.has_function and not s.is_stub]
            if len({step.code for step in steps}) > 1:
                versions[name] = steps
        return versions

    @cached_property
    def program(self) -> Program:
        kept = sorted(self.kept, key=self._position.__getitem__)
        # Loading these would otherwise count against the time of the first case.
        packages = {name for step in kept for name in step.uses.packages}
        statements = [
            Statement(f"library({n})", PRELUDE, 1, language="R") for n in sorted(packages)
        ]
        if any("source" in step.uses.outside for step in kept):
            names = ", ".join(json.dumps(name, ensure_ascii=False) for name in self.file_names)
            statements.append(Statement(_SOURCE.format(names), PRELUDE, 1, language="R"))
        statements += (step.statement for step in kept if step.node)
        if self.adapter:
            binds = tuple(name for name in self.wanted if name in self._adapts)
            statements.append(Statement(self.adapter, ADAPTER, 1, binds))
        definitions = {name: self._describe(name) for name in self.wanted}
        notes = tidy(self._notes(kept))
        return Program(
            self.file, "submission", tuple(statements), definitions, notes=notes, language="R"
        )

    def _describe(self, name: str) -> Definition:
        steps = sorted(self._slices[name], key=self._position.__getitem__)
        reached = {each for step in steps for each in step.sets} - {name}
        called = {each for step in steps for each in step.uses.outside | step.uses.later}
        functions = [step for step in steps if step.has_function]
        deciding = [step for step in functions if name in step.sets] or functions
        read = {each for step in functions for each in step.uses.later - step.uses.outer}
        read &= self._setters.keys() - self._functions
        broken = next((step for step in steps if step.error), None)
        others = self._functions - set(self.wanted)
        return Definition(
            stub=bool(deciding) and all(step.is_stub for step in deciding),
            calls=tuple(other for other in self.wanted if other in reached),
            needs=tuple(sorted(reached)),
            imports=tuple(sorted(map(_library_name, called - reached - {name}))),
            data_globals=tuple(sorted(filter(self._is_data, read))),
            unset=tuple(sorted(read - reached)),
            near_miss="" if steps else similar_name(name, others),
            syntax_error=f"{broken.where}: {broken.error}" if broken else "",
            broken=broken.statement if broken else None,
            broken_line=broken.error_line if broken else 0,
        )

    def _is_data(self, name: str) -> bool:
        """Whether a variable is a data set or a size, or is computed from one."""
        if SETTING.fullmatch(name):
            return False
        steps = self._reach([name])
        names = {name} | {each for step in steps for each in step.sets}
        if SIZE.fullmatch(name):  # if some data set is made with it
            steps |= {step for step in self.steps if name in step.uses.now}
        calls = {called for step in steps for called in step.uses.calls_now}
        is_named_so = any(DATA.fullmatch(each.replace(".", "_")) for each in names)
        return is_named_so or any(map(_MAKES_DATA.fullmatch, calls))

    def _notes(self, kept: list[RStep]) -> Iterator[Note]:
        needed = {name for step in kept for name in step.sets}
        for step in (step for step in self.steps if step.error):
            error = f"a syntax error ({step.where}: {step.error})"
            if names := listed(sorted(step.sets & needed)):
                subject = names if step in self.kept else f"Another version of {names}"
                yield Note(f"{subject} has {error}.", matters=True)
            elif not step.idle:
                yield Note(f"Skipped code that is not needed and has {error}.")
        for name, (*earlier, last) in self.versions.items():
            places = listed((step.where for step in earlier), "; ")
            yield Note(f"The {name} of {last.where} replaces that of {places}.")
        yield Note(f"Run in R {system_r().version}.")
        if count := sum(step not in self.kept and not step.error for step in self.steps):
            what = "1 statement" if count == 1 else f"{count} statements"
            yield Note(f"Skipped {what} that the graded functions do not need.")


def _results(steps: list[RStep]) -> set[RStep]:
    """Those that surely set no function. `f <- g`, `f <- Vectorize(g)` and `f <- make(1)` may."""
    makers, data, results = set(_WRAPPERS), set[str](), set[RStep]()
    for step in steps:
        if step.may_be_function(makers, data):
            data -= step.sets
            makers |= step.sets if step.makes_function else set()
        else:
            data |= step.sets
            results.add(step)
    return results


def _without_results(steps: list[RStep], results: set[RStep]) -> Iterator[RStep]:
    """A report often gives a function's name to a result, as in `ridge <- lm(...)`."""
    defined = reused = False
    for step in steps:
        if isinstance(step.node, ast.FunctionDef):
            defined, reused = True, False
        reused |= defined and step in results
        if not reused:
            yield step


def _library_name(function: str) -> str:
    """As `forbidden_in` would name it."""
    package, _, name = function.rpartition("::")
    if package in ("", "stats") and name in system_r().names:
        return f"stats::{name}"
    return R_ENTRY_POINTS.get(name) or package or name
