"""Run the reference, the notes, the right solvers and the mistakes against an assignment."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from lassocheck.checks.assignment.contracts import contracts
from lassocheck.checks.assignment.reading import read_assignment
from lassocheck.checks.banks.answering import Solution
from lassocheck.checks.banks.bank import STANDARD, Bank
from lassocheck.checks.banks.finding import bank_for, required_solution, solution_path
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.cases.kind_groups import COMPARED
from lassocheck.checks.lecture import COUNTEREXAMPLES, FACTS
from lassocheck.checks.loading.nearby import read_files
from lassocheck.checks.marking.marker import Marker
from lassocheck.grader.run.progress import progress
from lassocheck.grader.run.sandboxed import Setup
from lassocheck.grader.run.workers import Files, mark_all
from lassocheck.grader.sandbox import for_own_code
from lassocheck.grader.validation.findings import Agreement, Record, Validation
from lassocheck.grader.validation.fresh_banks import on_fresh_bank
from lassocheck.grader.validation.submissions import for_the_catalogue, submission, suits
from lassocheck.grader.validation.teeth import Teeth, teeth
from lassocheck.reference.catalogue import Variant, mistakes, nets, panel


def validate(source: str, solution: Path | None, seeds: int, jobs: int) -> Validation:
    assignment = read_assignment(source)
    plain, path = for_the_catalogue(assignment), required_solution(assignment, source)
    variants = [variant for variant in (*panel(), *mistakes(), *nets()) if suits(variant, plain)]
    right, wrong = (
        [Record(v) for v in variants if bool(v.diagnosis) == is_wrong] for is_wrong in (False, True)
    )
    files = dict.fromkeys(file.resolve() for file in (path, solution) if file)
    own = {Record(Variant(f"Your solution, {file.name}")): read_files(file) for file in files}
    catalogued, agreement = right + wrong, Agreement()
    kinds = {c.kind.name for c in contracts(assignment) if c.kind not in COMPARED}
    compared = any(contract.kind in COMPARED for contract in contracts(assignment))

    def grade(settings: Assignment, bank: Bank, work: list[tuple[Record, Files]]) -> None:
        setup = Setup(settings, bank, for_own_code(), explain=False)
        for record, report in mark_all(setup, work, jobs):
            record.add(report)
            record.scores.append(report.earned)
            advance()

    def finish(bank: Bank, *, ask_cvxpy: bool) -> None:
        for case in (case for kind in kinds for case in bank.cases[kind]):
            agreement.add(case, ask_cvxpy=ask_cvxpy)
        if own:
            grade(assignment, bank, list(own.items()))

    with progress("Validating", seeds * (len(catalogued) + len(own))) as advance:
        bank = bank_for(assignment, source, "hidden")
        sources = [submission(record.variant, plain) for record in catalogued]
        work = zip(catalogued, ({"solver.py": text.encode()} for text in sources), strict=True)
        if catalogued:
            grade(plain, bank, list(work))
        finish(bank, ask_cvxpy=True)
        edited = _teeth(assignment, source, bank)
        drawn = [*STANDARD, *sorted(kinds.difference(STANDARD))]
        repeat = partial(on_fresh_bank, plain, [each.variant for each in catalogued], kinds=drawn)
        pool = ProcessPoolExecutor(jobs, get_context("spawn"))
        try:
            for number, (bank, reports) in enumerate(pool.map(repeat, range(1, seeds))):
                for record, report in zip(catalogued, reports, strict=True):
                    record.add(report)
                    advance()
                if path and compared:
                    bank = Solution(path, assignment).answered(bank, f"validation {number}")
                finish(bank, ask_cvxpy=False)  # it agreed while the bank was drawn
        finally:
            pool.shutdown(cancel_futures=True)
    notes = [(note, note.run(0)) for note in (*FACTS, *COUNTEREXAMPLES)]
    return Validation(assignment, seeds, agreement, notes, [*own, *right], wrong, edited)


def _teeth(assignment: Assignment, source: str, bank: Bank) -> list[Teeth]:
    """For each function that the catalogue has no mistakes for."""
    parts = contracts(assignment)
    names = [c.function.name for c in parts if c.kind in COMPARED or c.takes_gradient_steps]
    if not (names and (path := solution_path(assignment, source))):
        return []
    markers = [Marker(assignment, each) for each in (bank, bank_for(assignment, source, "public"))]
    solution = Solution(path, assignment)
    return [teeth(solution, *(marker.plans[name][0] for marker in markers)) for name in names]
