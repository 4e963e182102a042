"""Mark a whole submission. `grade`, `check`, `validate` and pytest all come through here."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from lassocheck.checks.assignment.contracts import contracts
from lassocheck.checks.banks.bank import Bank
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.languages import Language
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.cases.contract import Contract
from lassocheck.checks.claims import Claim
from lassocheck.checks.diagnosis import source
from lassocheck.checks.judging.plan import Plan
from lassocheck.checks.judging.run import Run
from lassocheck.checks.judging.timed import TimedRunner
from lassocheck.checks.loading.program import Definition, Note, Program
from lassocheck.checks.marking.cards import as_diagnosis, with_lines
from lassocheck.checks.marking.examples import Shown, examples_for
from lassocheck.checks.marking.function import mark
from lassocheck.checks.marking.marked import Marked
from lassocheck.checks.marking.review import LoadFaults, doubts
from lassocheck.checks.marking.scoring import score
from lassocheck.checks.marking.verdicts import path_plot, unscored_part
from lassocheck.checks.report.data import Report
from lassocheck.checks.running.protocol import OutOfTime, Runner

_ESTIMATED = (
    "The grader's score may be lower. It checks each function with right versions of those that it "
    "calls, which this kit does not have. Mend what is shown, then check again."
)


class Marker:
    def __init__(
        self,
        assignment: Assignment,
        bank: Bank,
        watch: Callable[[Run], None] | None = None,
        timing: Callable[[Runner, float], TimedRunner] = TimedRunner,
    ) -> None:
        """`watch` sees each function's run before any diagnosis, and may add to it."""
        self.assignment, self.watch, self._timing = assignment, watch, timing
        self._bank = bank
        self._plans: dict[Language, dict[str, list[Plan]]] = {}
        self.plans = self._plans_in("Python")

    def _plans_in(self, language: Language) -> dict[str, list[Plan]]:
        if language not in self._plans:
            each = (replace(part, language=language) for part in contracts(self.assignment))
            self._plans[language] = {part.function.name: _plans(part, self._bank) for part in each}
        return self._plans[language]

    def mark(self, runner: Runner, program: Program) -> list[Marked]:
        """Each function, in the assignment's order. Callees are marked before their callers."""
        timed = self._timing(runner, self.assignment.limits.case_seconds)
        marked: dict[str, Marked] = {}
        for name in sorted(self.plans, key=lambda name: len(program.definitions[name].calls)):
            plans = self._plans_in(program.language)[name]
            try:
                marked[name] = mark(plans, timed, program, list(marked.values()), self.watch)
            except OutOfTime as reason:
                marked[name] = Marked(plans[0], "void", [source.out_of_time(reason)])
        return [marked[name] for name in self.plans]

    def report(self, runner: Runner, program: Program, *, explain: bool = True) -> Report:
        return self.write_up(self.mark(runner, program), runner, program, explain=explain)

    def write_up(
        self, marked: list[Marked], runner: Runner, program: Program, *, explain: bool
    ) -> Report:
        """With `explain`, mistakes get examples and small ones get lines, by further calls."""
        definitions = program.definitions
        load_faults: LoadFaults = ()
        with suppress(OutOfTime):
            load_faults = runner.load_faults
        review = tuple(dict.fromkeys(doubts(marked, load_faults, definitions)))
        causes = {one: one.causes for one in marked}
        examples: dict[Marked, dict[Claim, Shown]] = {one: {} for one in marked}
        with suppress(OutOfTime):  # the marks stand without these
            for one in marked if explain else ():
                causes[one] = with_lines(one)
            for one in marked if explain else ():
                examples[one] = examples_for(one, causes[one], program)
        parts = score([unscored_part(one, examples[one]) for one in marked], self.assignment)
        diagnoses = [
            as_diagnosis(cause, one, part)
            for one, part in zip(marked, parts, strict=True)
            for cause in causes[one]
        ]
        costs = Report(parts=parts, diagnoses=tuple(diagnoses)).costs()
        plots = (path_plot(one) for one in marked if not one.works)
        return Report(
            parts=parts,
            diagnoses=tuple(sorted(diagnoses, key=lambda diagnosis: -costs[diagnosis])),
            notes=tuple(_load_notes(load_faults, marked, definitions)),
            review=review,
            plot=next(filter(None, plots), None),
            caveat=_ESTIMATED * any(one.estimated for one in marked),
        )


def _plans(contract: Contract, bank: Bank) -> list[Plan]:
    names = {reading: reading.kind.drawn_for(reading) for reading in contract.readings()}
    plans = [Plan(c, bank.cases[n], bank.examples[n]) for c, n in names.items() if n in bank.cases]
    for claim in (claim for claim, items in plans[0].checks.items() if not items):
        raise Refusal(
            f"No stored case can test {claim.id} of {contract.function.name}. Remove that claim."
        )
    return plans


def _load_notes(
    load_faults: LoadFaults, marked: list[Marked], definitions: Mapping[str, Definition]
) -> Iterator[Note]:
    needed = {
        name for one in marked if one.missed for name in (one.name, *definitions[one.name].needs)
    }
    for statement, fault in load_faults:
        text = f"The statement at {statement.place}, line {statement.line} failed: {fault.message}"
        yield Note(text, matters=not needed.isdisjoint(statement.binds))
    for one in marked:
        if names := definitions[one.name].data_globals:
            text = f"{one.name} reads {', '.join(names)} from the notebook, not from its arguments."
            yield Note(text, matters=bool(one.missed))
