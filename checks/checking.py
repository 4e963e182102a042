"""Check a submission's files, in a process of their own."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from lassocheck.checks.exam import Exam
from lassocheck.checks.loading import load, read_files
from lassocheck.checks.program import Program, Statement
from lassocheck.checks.report import Report
from lassocheck.checks.running.environment import interpreter
from lassocheck.checks.running.launching import Launcher, Unconfined
from lassocheck.checks.running.process import ProcessRunner


@dataclass(frozen=True)
class Checker:
    exam: Exam
    launcher: Launcher

    def load(self, files: Mapping[str, bytes], main: str | None = None) -> Program:
        assignment = self.exam.assignment
        modules = assignment.environment.modules
        return load(files, assignment.names, adapter=assignment.adapter, modules=modules, main=main)

    def runner(self, program: Program) -> ProcessRunner:
        assignment = self.exam.assignment
        forbidden = assignment.environment.forbidden
        return ProcessRunner(program, self.launcher, assignment.limits, forbidden)

    def check(self, program: Program, *, explain: bool = True) -> Report:
        """An ambiguous submission is marked as Run All would leave it. If another reading of it
        would earn more, that is for a person to settle."""
        with self.runner(program) as runner:
            report = self.exam.report(runner, program.definitions, explain=explain)
        review = list(report.review)
        if report.earned < self.exam.assignment.max_score:
            for reading, other in (*program.alternatives, *as_on_numpy_1(program)):
                if (earned := self.check(other, explain=False).earned) > report.earned:
                    review.append(f"It would score {earned:g} if read {reading}.")
        return replace(report, notes=(*program.notes, *report.notes), review=tuple(review))


def as_on_numpy_1(program: Program) -> Iterator[tuple[str, Program]]:
    """Since NumPy 2, a star import replaces Python's own max and min."""
    if any(re.match(r"from (numpy|pylab) import \*", each.code) for each in program.statements):
        undo = Statement("from builtins import max, min", "prelude", 1)
        undone = replace(program, statements=(*program.statements, undo), alternatives=())
        if undo not in program.statements:
            yield "with Python's own max and min, which NumPy 2's star import replaces", undone


def check_own_file(exam: Exam, path: Path) -> Report:
    """With no sandbox, and able to import whatever lies beside it."""
    python = interpreter(exam.assignment.environment)
    checker = Checker(exam, Unconfined(python, [str(path.parent)]))
    return checker.check(checker.load(read_files(path), main=path.name))
