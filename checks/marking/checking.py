"""Check a submission's files, in a process of their own."""

import errno
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from lassocheck.checks.base.errors import Unreadable
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.loading.load import load
from lassocheck.checks.loading.nearby import read_files
from lassocheck.checks.loading.program import Alternative, Note, Program
from lassocheck.checks.marking.marked import Marked
from lassocheck.checks.marking.marker import Marker
from lassocheck.checks.marking.replaying import fails_alike
from lassocheck.checks.report.data import Report, Rival
from lassocheck.checks.running.connection import Resources
from lassocheck.checks.running.environment import interpreter
from lassocheck.checks.running.launching import Launcher, Unconfined
from lassocheck.checks.running.patience import PatientRunner
from lassocheck.checks.running.protocol import OutOfTime


def load_for(
    assignment: Assignment, files: Mapping[str, bytes], main: str | None = None
) -> Program:
    modules = assignment.environment.modules
    return load(files, assignment.names, adapter=assignment.adapter, modules=modules, main=main)


@dataclass(frozen=True)
class Checker:
    marker: Marker
    launcher: Launcher

    def runner(self, program: Program, resources: Resources | None = None) -> PatientRunner:
        assignment = self.marker.assignment
        forbidden = assignment.environment.forbidden
        return PatientRunner(program, self.launcher, assignment.limits, forbidden, resources)

    def check(self, program: Program, *, explain: bool = True) -> Report:
        assignment = self.marker.assignment
        resources = Resources(assignment.limits.total_seconds)
        with self.runner(program, resources) as runner:
            marked = self.marker.mark(runner, program)
            report = self._write_up(marked, runner, program, explain)
        if report.earned < assignment.max_score:
            report = self._reconsider(program, marked, report, resources, explain)
        if report.earned < assignment.max_score and resources.disk_was_full:
            raise OSError(errno.ENOSPC, "The disk of the temporary folder is full")
        return report

    def _write_up(
        self, marked: list[Marked], runner: PatientRunner, program: Program, explain: bool
    ) -> Report:
        report = self.marker.write_up(marked, runner, program, explain=explain)
        return replace(report, notes=(*program.notes, *report.notes))

    def _reconsider(
        self,
        program: Program,
        marked: list[Marked],
        report: Report,
        resources: Resources,
        explain: bool,
    ) -> Report:
        """Run All counts if it earns more. Any other reading that does is for a person to settle,
        and so is one that could not be tried."""
        charged_until = time.thread_time()
        try:
            for other in program.alternatives():
                # Making and judging many readings is work that the submission causes.
                resources.seconds_left -= time.thread_time() - charged_until
                charged_until = time.thread_time()
                with self.runner(other.program, resources) as runner:
                    comparable = other.program.language == program.language
                    if comparable and fails_alike(marked, runner, other.program.definitions):
                        continue
                    remarked = self.marker.mark(runner, other.program)
                    rival = self._write_up(remarked, runner, other.program, explain=False)
                    if other.counts and rival.earned > report.earned:
                        rival = self._write_up(remarked, runner, other.program, explain)
                        marked, report, rival = remarked, rival, report
                report = _compared(report, rival, other, slow=bool(runner.slow))
                if self.marker.assignment.max_score in (report.earned, rival.earned):
                    return report
        except (OutOfTime, Unreadable) as reason:
            return _held(report, f"Not every way of reading it could be tried: {reason}")
        return report


def _compared(report: Report, rival: Report, other: Alternative, *, slow: bool) -> Report:
    pairs = zip(report.parts, rival.parts, strict=True)
    if rival.earned > report.earned:
        doubt = f"It would score {rival.earned:g} if read {other.phrase}."
    elif slow or any(diagnosis.id == "out-of-time" for diagnosis in rival.diagnoses):
        doubt = f"It might score more if read {other.phrase}, but time ran out."
    elif other.counts and any(its.score > part.score for part, its in pairs):
        doubt = "Running every statement is better for some functions, and worse for others."
    else:
        return report
    if any(doubt.startswith(f"{known[:-1]},") for known in report.review):
        return report  # the same reading, with every statement run
    if rival.earned > report.earned:
        report = replace(report, rivals=(*report.rivals, Rival(other.phrase, rival)))
    return _held(report, doubt, unaffected=other.program.notes)


def _held(report: Report, doubt: str, unaffected: tuple[Note, ...] = ()) -> Report:
    """Only a note that is as true of the better reading can still be said to have had no effect."""
    notes = (note if note in unaffected else Note(note.text, True) for note in report.notes)
    return replace(report, review=(*report.review, doubt), notes=tuple(notes))


@dataclass
class OwnFile:
    """Checked with no sandbox, and able to import whatever lies beside it."""

    path: Path
    assignment: Assignment
    in_package: bool = False  # it may import from the folders above it, as no submission can

    @cached_property
    def files(self) -> dict[str, bytes]:
        return read_files(self.path, above=self.in_package)

    @cached_property
    def program(self) -> Program:
        return load_for(self.assignment, self.files, self.path.name)

    def checker(self, marker: Marker) -> Checker:
        launcher = Unconfined(interpreter(self.assignment.environment), [str(self.path.parent)])
        return Checker(marker, launcher)

    def check(self, marker: Marker) -> Report:
        return self.checker(marker).check(self.program)
