"""What validation found, and whether that is sound."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from lassocheck.checks.assignment.own_claims import errors_among
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.cases.case import Case
from lassocheck.checks.claims import CLAIMS
from lassocheck.checks.claims.comparison import same_answer
from lassocheck.checks.lecture.statement import Confirmation, LectureStatement
from lassocheck.checks.report.data import Report
from lassocheck.grader.validation.teeth import Teeth
from lassocheck.reference.catalogue import Variant
from lassocheck.reference.objectives import CERTIFIED_GAP
from lassocheck.reference.truth import ALLOWED, second_opinion

LEAST_CAUGHT = 1 / 3  # of a solution's edits. Many others change nothing, such as a + b for b + a


@dataclass
class Agreement:
    """The worst over all banks. Gaps and objectives are shares of ‖y‖², and fits of ‖y‖."""

    problems: int = 0
    gap: float = 0.0  # of the stored truth
    objective: float = 0.0  # between the reference and cvxpy, unpolished
    fit: float = 0.0

    def add(self, case: Case, *, ask_cvxpy: bool) -> None:
        X, y = case.problem.X, case.problem.y
        for beta, alpha in zip(case.truth, case.problem.alphas, strict=True):
            self.problems += 1
            self.gap = max(self.gap, case.penalty.gap(X, y, beta, alpha) / case.problem.scale**2)
            if ask_cvxpy:
                _, apart = second_opinion(case.penalty, X, y, alpha)
                self.objective = max(self.objective, apart.objective)
                self.fit = max(self.fit, apart.fit)


@dataclass(eq=False)
class Record:
    """How one solver fared over all the banks."""

    variant: Variant
    scores: list[float] = field(default_factory=list)  # where it was graded in full
    full_marks: int = 0  # on how many banks
    failed: Counter[str] = field(default_factory=Counter)  # banks, by claim
    usage: dict[str, float] = field(default_factory=dict)  # the most of each claim's tolerance
    diagnoses: Counter[tuple[str, ...]] = field(default_factory=Counter)
    passed_as_right: int = 0
    trouble: str = ""

    def add(self, report: Report) -> None:
        verdicts = [verdict for part in report.parts for verdict in part.verdicts]
        self.full_marks += bool(report.parts) and all(p.score == p.max_score for p in report.parts)
        self.failed.update({verdict.claim for verdict in verdicts if verdict.status == "failed"})
        for verdict in verdicts:
            self.usage[verdict.claim] = max(self.usage.get(verdict.claim, 0.0), verdict.usage)
        self.diagnoses[tuple(diagnosis.id for diagnosis in report.diagnoses)] += 1
        self.passed_as_right += all(bool(part.works) for part in report.parts)
        if report.failure:
            self.trouble = report.failure[1]
        elif errors := errors_among(report.review):
            self.trouble = errors[0]
        elif report.diagnoses and not self.variant.diagnosis:
            self.trouble = f"{report.diagnoses[0].function}: {report.diagnoses[0].message}"

    @property
    def named(self) -> int:
        """On how many banks it got its own diagnosis, and no other."""
        return sum(n for ids, n in self.diagnoses.items() if set(ids) == {self.variant.diagnosis})

    @property
    def misnamed(self) -> int:
        alone = ({self.variant.diagnosis}, {"unrecognised"})  # which names no mistake
        return sum(n for ids, n in self.diagnoses.items() if ids and set(ids) not in alone)


@dataclass
class Validation:
    assignment: Assignment
    banks: int
    agreement: Agreement
    notes: list[tuple[LectureStatement, Confirmation]]
    right: list[Record]
    wrong: list[Record]
    edited: list[Teeth] = field(default_factory=list)

    @property
    def claims(self) -> list[str]:
        functions = self.assignment.functions.values()
        return list(dict.fromkeys(claim for function in functions for claim in function.claims))

    @property
    def weighted(self) -> list[str]:
        functions = self.assignment.functions.values()
        weighted = (id for id in self.claims if any(each.claims.get(id) for each in functions))
        return [id for id in weighted if id in CLAIMS and id != same_answer.id]

    def catches(self, claim: str) -> int:
        return sum(claim in record.failed for record in self.wrong)

    def summary(self) -> Iterator[str]:
        runs = len(self.wrong) * self.banks
        named, misnamed = (sum(getattr(r, n) for r in self.wrong) for n in ("named", "misnamed"))
        nearest = max((use for record in self.right for use in record.usage.values()), default=0)
        agreement = self.agreement
        truth = (
            f"Truth: on {agreement.problems:,} problems in {self.banks} "
            f"bank{'s' * (self.banks > 1)}, the worst duality gap is "
            f"{agreement.gap:.1e}·‖y‖². On the assignment's bank, "
            "cvxpy's own objective is within "
            f"{agreement.objective:.1e}·‖y‖² of the reference's, and its fit within "
            f"{agreement.fit:.1e}·‖y‖."
        )
        yield from [truth] * bool(agreement.problems)
        held = sum(outcome.holds for _, outcome in self.notes)
        yield f"Notes: {held} of {len(self.notes)} facts and counterexamples are confirmed."
        fair = sum(record.full_marks == self.banks for record in self.right)
        yield (
            f"Right solvers: {fair} of {len(self.right)} "
            f"always get full marks. The most of any tolerance that they use is {nearest:.0%}."
        )
        for each in self.edited:
            yield (
                f"Edits of your {each.function}: {each.caught} of {each.tried} lose marks"
                + f", and {each.missed} of the rest would on the public cases" * bool(each.missed)
                + "."
            )
        if not self.wrong:
            return
        yield (
            f"Mistakes: {sum(not r.full_marks for r in self.wrong)} of {len(self.wrong)} "
            f"always lose marks. Of {runs:,} runs, {named:,} get the right diagnosis "
            f"and {misnamed:,} get another."
        )
        idle = [claim for claim in self.weighted if not self.catches(claim)]
        yield f"Claims that no known mistake fails: {', '.join(idle) or 'none'}."

    def problems(self) -> list[str]:
        problems = []
        if self.agreement.objective > ALLOWED.objective or self.agreement.fit > ALLOWED.fit:
            problems.append("cvxpy and the reference disagree, so the truth is in doubt.")
        if self.agreement.gap > CERTIFIED_GAP:
            problems.append("The stored truth is not certified. Delete the bank, to draw anew.")
        problems += [f"{n.id} failed: {o.evidence}" for n, o in self.notes if not o.holds]
        for record in self.right:
            if record.full_marks < self.banks or record.trouble:
                advice = (
                    "Either it is wrong, or a" if record.variant.name.startswith("Your") else "A"
                )
                problems.append(
                    f'"{record.variant.name}" should get full marks, but scores less '
                    f"(failing {', '.join(record.failed) or 'to run'}). "
                    f"{record.trouble} {advice} tolerance or a limit is too tight."
                )
        for each in self.edited:
            if each.caught <= each.tried * LEAST_CAUGHT:
                problems.append(
                    f"Too few edits of {each.function} lose marks. Give its call inputs that "
                    "reach all of its code, or tighten its tolerance."
                )
        for record in self.wrong:
            name = f'The mistake "{record.variant.name}"'
            if record.trouble:
                problems.append(f"{name} could not be marked. {record.trouble}")
            elif record.full_marks:
                problems.append(f"{name} gets full marks. A tolerance is too loose, or a weight 0.")
            elif record.passed_as_right and not record.variant.line:
                problems.append(f"{name} passes as a right solver. A tolerance is too loose.")
        return problems
