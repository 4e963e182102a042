"""Run the reference, the notes, the right solvers and the mistakes against an assignment."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from msgspec.structs import replace

from lassocheck.checks.assignment.reading import read_assignment
from lassocheck.checks.banks.bank import Bank
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.lecture import COUNTEREXAMPLES, FACTS
from lassocheck.checks.loading.nearby import read_files
from lassocheck.grader.run.progress import progress
from lassocheck.grader.run.sandboxed import Setup
from lassocheck.grader.run.workers import Files, mark_all
from lassocheck.grader.sandbox import for_own_code
from lassocheck.grader.validation.findings import Agreement, Record, Validation
from lassocheck.grader.validation.fresh_banks import on_fresh_bank
from lassocheck.grader.validation.submissions import submission, suits
from lassocheck.reference.catalogue import Variant, mistakes, panel


def validate(source: str, solution: Path | None, seeds: int, jobs: int) -> Validation:
    assignment = read_assignment(source)
    right, wrong = (
        [Record(variant) for variant in variants if suits(variant, assignment)]
        for variants in (panel(), mistakes())
    )
    own = [Record(Variant(f"Your solution, {solution.name}"))] if solution else []
    catalogued, plain = right + wrong, replace(assignment, adapter="")  # they follow the contract
    agreement, kinds = Agreement(), set(map(assignment.kind_of, assignment.functions))

    def grade(settings: Assignment, bank: Bank, work: list[tuple[Record, Files]]) -> None:
        setup = Setup(settings, bank, for_own_code(), explain=False)
        for record, report in mark_all(setup, work, jobs):
            record.add(report)
            record.scores.append(report.earned)
            advance()

    def finish(bank: Bank, *, ask_cvxpy: bool) -> None:
        for case in (case for kind in kinds for case in bank.cases[kind]):
            agreement.add(case, ask_cvxpy=ask_cvxpy)
        if solution:
            grade(assignment, bank, [(own[0], read_files(solution))])

    with progress("Validating", seeds * (len(catalogued) + len(own))) as advance:
        bank = bank_for(assignment, source, "hidden")
        sources = [submission(record.variant, assignment) for record in catalogued]
        work = zip(catalogued, ({"solver.py": text.encode()} for text in sources), strict=True)
        grade(plain, bank, list(work))
        finish(bank, ask_cvxpy=True)
        repeat = partial(on_fresh_bank, plain, [record.variant for record in catalogued])
        pool = ProcessPoolExecutor(jobs, get_context("spawn"))
        try:
            for bank, reports in pool.map(repeat, range(1, seeds)):
                for record, report in zip(catalogued, reports, strict=True):
                    record.add(report)
                    advance()
                finish(bank, ask_cvxpy=False)  # it agreed while the bank was drawn
        finally:
            pool.shutdown(cancel_futures=True)
    notes = [(note, note.run(0)) for note in (*FACTS, *COUNTEREXAMPLES)]
    return Validation(assignment, seeds, agreement, notes, [*own, *right], wrong)
