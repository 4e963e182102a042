"""Show that a function's check has teeth, by making small edits to the instructor's solution."""

import ast
import random
from collections import defaultdict
from dataclasses import dataclass, field

from lassocheck.checks.banks.answering import Solution
from lassocheck.checks.cases.given import GivenCase
from lassocheck.checks.diagnosis.code import OwnCode, tree_of
from lassocheck.checks.diagnosis.edits import Editor
from lassocheck.checks.diagnosis.mending import Mend
from lassocheck.checks.judging.plan import Plan, flatten
from lassocheck.checks.judging.run import Run
from lassocheck.checks.judging.timed import TimedRunner
from lassocheck.checks.running.patching import Patch

EDITS, SLOW_EDITS = 80, 25  # for each function, and for one whose calls are long
ROUNDS = 2000  # of a loop, which ends an edit that never would
# Those that people make. The others change a type, a copy or a limit, and should change no answer.
SORTS = ("operator", "factor", "number", "surplus", "spelling", "variable", "line", "position")


@dataclass
class Teeth:
    """An edit that only makes the function crash shows nothing, and is not counted."""

    function: str
    caught: int = 0
    passed: list[Mend] = field(default_factory=list)
    missed: int = 0  # of those that passed, how many change an answer on the public cases

    @property
    def tried(self) -> int:
        return self.caught + len(self.passed)


def teeth(solution: Solution, hidden: Plan, public: Plan) -> Teeth:
    name, program = hidden.contract.function.name, solution.program
    code = OwnCode(
        program, name, program.definitions[name].calls, solution.assignment.environment.modules
    )
    found, case = Teeth(name), hidden.cases[0]
    slow = case.costly if isinstance(case, GivenCase) else hidden.contract.takes_gradient_steps
    with solution.runner(program) as runner:
        for mend in _edits(code, solution.assignment.names):
            if found.tried == (SLOW_EDITS if slow else EDITS):
                break
            patch = Patch(code.with_edit(mend.statement, mend.code), rounds=ROUNDS)
            timed = TimedRunner(runner, solution.assignment.limits.case_seconds, patch)
            if failure := _first_failure(hidden, timed):
                found.caught += failure == "answer"
            else:
                found.passed.append(mend)
                found.missed += bool(_first_failure(public, timed))
    return found


def _edits(code: OwnCode, graded: list[str]) -> list[Mend]:
    """A seeded order, which takes each line in turn."""
    by_line = defaultdict(list)
    others = {name.partition(".")[2] for name in graded if name != code.name}
    for statement in code.statements:
        nodes = [n for n in ast.walk(tree_of(statement.code)) if isinstance(n, ast.FunctionDef)]
        bodies = {
            line
            for node in nodes
            if node.name not in others and (not node.name.startswith("_") or _alone(code, graded))
            for line in range(node.body[0].lineno, (node.end_lineno or 0) + 1)
        }
        for edit in Editor(statement.code).edits():
            if edit.sort in SORTS and edit.line in bodies:
                by_line[statement, edit.line].append(Mend(statement, edit))
    rng = random.Random(0)
    turns = [
        (turn, rng.random(), mend)
        for mends in by_line.values()
        for turn, mend in enumerate(rng.sample(mends, len(mends)))
    ]
    return [mend for *_, mend in sorted(turns, key=lambda turn: turn[:2])][: 5 * EDITS]


def _alone(code: OwnCode, graded: list[str]) -> bool:
    """A class's private methods count as its first graded method's."""
    owner = code.name.partition(".")[0]
    return next(name for name in graded if name.partition(".")[0] == owner) == code.name


def _first_failure(plan: Plan, timed: TimedRunner) -> str:
    """Whether it fails by a wrong answer or a fault, or nothing if it passes."""
    run = Run(plan, timed, last_chance=True)
    weights = plan.contract.function.claims
    for claim in sorted(plan.checks, key=lambda claim: claim is not plan.core):
        items = plan.checks[claim] if weights[claim.id] or claim is plan.core else []
        for chunk in (items[:1], items[1:5], items[5:]):
            run.ask(flatten(chunk))
            failures = run.judge(claim, chunk).failures
            if run.fatal or failures:
                return "fault" if run.fatal or failures[0].trial.reply.fault else "answer"
    return ""
