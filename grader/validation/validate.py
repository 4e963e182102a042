"""Run the reference, the notes, the right solvers and the mistakes against an assignment."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from lassocheck.checks.assignment.reading import read_assignment
from lassocheck.checks.banks.bank import Bank
from lassocheck.checks.banks.drawing import draw_bank
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.lecture import COUNTEREXAMPLES, FACTS
from lassocheck.checks.loading.nearby import read_files
from lassocheck.grader.run.progress import progress
from lassocheck.grader.run.sandboxed import Setup
from lassocheck.grader.run.workers import mark_all
from lassocheck.grader.sandbox import for_own_code
from lassocheck.grader.validation.findings import Agreement, Record, Validation
from lassocheck.grader.validation.submissions import submission, suits
from lassocheck.reference.catalogue import Variant, mistakes, panel


def validate(source: str, solution: Path | None, seeds: int, jobs: int) -> Validation:
    assignment = read_assignment(source)
    right, wrong = (
        [Record(variant) for variant in variants if suits(variant, assignment)]
        for variants in (panel(), mistakes())
    )
    own = [Record(Variant(f"Your solution, {solution.name}"))] if solution else []
    work = [(r, {"solver.py": submission(r.variant, assignment).encode()}) for r in right + wrong]
    agreement, kinds = Agreement(), set(map(assignment.kind_of, assignment.functions))
    with progress("Validating", seeds * (len(work) + len(own))) as advance:
        for bank in _banks(assignment, source, seeds):
            for case in (case for kind in kinds for case in bank.cases[kind]):
                agreement.add(case)
            runs = [(replace(assignment, adapter=""), work)]  # those follow the contract already
            if solution:
                runs.append((assignment, [(own[0], read_files(solution))]))
            for settings, submissions in runs:
                setup = Setup(settings, bank, for_own_code(), explain=False)
                for record, report in mark_all(setup, submissions, jobs):
                    record.add(report)
                    advance()
    notes = [(note, note.run(0)) for note in (*FACTS, *COUNTEREXAMPLES)]
    return Validation(assignment, seeds, agreement, notes, [*own, *right], wrong)


def _banks(assignment: Assignment, source: str, count: int) -> Iterator[Bank]:
    yield (bank := bank_for(assignment, source, "hidden"))
    for number in range(1, count):
        yield draw_bank(bank.design, f"{assignment.seed} validation {number}")
