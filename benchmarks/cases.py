"""The calls that lassocheck makes of a right solver, as plain data, and what they alone cost."""

import contextlib
import io
import signal
import time
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Literal, NamedTuple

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
from lassocheck.checks.marking.marker import Marker

ASSIGNMENT = read_assignment("default")
BANK = bank_for(ASSIGNMENT, "default", "hidden")
HANG_SECONDS = 20  # of CPU time, for all of one solver's tests


class Rehearsal(NamedTuple):
    outcome: Literal["passes", "fails", "hangs"]
    seconds: float  # of CPU time, inside the solver's own functions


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


def rehearse(source: str) -> Rehearsal:
    """Run the peers' tests on one of the catalogue's solvers, in this process."""
    spent: list[float] = []
    passed = []
    namespace: dict[str, Any] = {}
    try:
        with _quiet_and_limited():
            with contextlib.suppress(SyntaxError):
                exec(source, namespace)
            for name, cases in exported().items():
                with contextlib.suppress(Exception):
                    compare.check(_clocked(namespace[name], spent), cases)
                    passed.append(name)
    except _Hung:
        return Rehearsal("hangs", sum(spent))
    return Rehearsal("passes" if passed == list(exported()) else "fails", sum(spent))


def _clocked(function: Callable[..., Any], spent: list[float]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        started = time.process_time()
        answer = function(*arguments)
        spent.append(time.process_time() - started)
        return answer

    return call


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
