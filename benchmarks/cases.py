"""The calls that lassocheck makes of a right solver, as plain data, and what they alone cost."""

import contextlib
import io
import signal
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal

import compare
import numpy as np

from lassocheck.checks.assignment.reading import read_assignment
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.base.tolerances import MARGIN
from lassocheck.checks.cases.case import Case
from lassocheck.checks.cases.drawing.drawer import solved
from lassocheck.checks.cases.kind_groups import SOLVERS
from lassocheck.checks.claims.edges import accuracy
from lassocheck.checks.judging.plan import Plan, flatten
from lassocheck.checks.marking.checking import OwnFile
from lassocheck.checks.marking.marker import Marker

ASSIGNMENT = read_assignment("default")
BANK = bank_for(ASSIGNMENT, "default", "hidden")
HANG_SECONDS = 20  # of CPU time, for all of one solver's tests


class _Hung(BaseException):
    pass


@cache
def exported() -> dict[str, list[dict[str, Any]]]:
    """For each function, its cases in the form that compare.py reads."""
    plans = {name: plan for name, (plan,) in Marker(ASSIGNMENT, BANK).plans.items()}
    plans["lasso_path"] = plans["lasso_path"].relayed
    return {
        name: [_export(plan, case) for case in flatten(*plan.checks.values())]
        for name, plan in plans.items()
    }


def _export(plan: Plan, case: Case) -> dict[str, Any]:
    tolerances, problem, step = ASSIGNMENT.tolerances, case.problem, case.kind not in SOLVERS
    share = tolerances.closed_form if step else tolerances.relative
    allowed = share / problem.weights
    if case in flatten(plan.checks.get(accuracy, [])):
        allowed = np.full_like(allowed, tolerances.accuracy)
    # Solved afresh, because a case that lassocheck only compares with another has no truth.
    case = solved(case)
    return {
        "calls": [call.args for call in plan.job(case).calls],
        "shape": plan.contract.kind.expected(plan.contract, case, 0)[0].shape,
        "truth": case.truth,
        "zeros": case.slack > MARGIN,
        "unique": case.has_one_solution,
        "X": problem.X,
        "allowed": allowed,
        "allowed_fit": share * problem.scale,
    }


def rehearse(source: str) -> Literal["passes", "fails", "hangs"]:
    """Run the peers' tests on one of the catalogue's solvers, in this process."""
    passed = []
    namespace: dict[str, Any] = {}
    try:
        with _quiet_and_limited():
            with contextlib.suppress(SyntaxError):
                exec(source, namespace)
            for name, cases in exported().items():
                with contextlib.suppress(Exception):
                    compare.check(namespace[name], cases)
                    passed.append(name)
    except _Hung:
        return "hangs"
    return "passes" if passed == list(exported()) else "fails"


def seconds_in_calls(path: Path) -> float:
    """The CPU time of the calls that lassocheck makes of a right submission."""
    work, marker = OwnFile(path, ASSIGNMENT), Marker(ASSIGNMENT, BANK)
    with work.checker(marker).runner(work.program) as runner:
        runs = [one.run for one in marker.mark(runner, work.program)]
    return sum(trial.reply.seconds for run in runs for trial in run.trials.values())


@contextlib.contextmanager
def _quiet_and_limited() -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise _Hung

    signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
    try:
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
