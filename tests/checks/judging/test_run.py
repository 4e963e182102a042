"""Which calls a run makes, seen by a runner that answers from a script."""

from types import SimpleNamespace

import numpy as np
from solvers import marker_for

from lassocheck.checks.assignment.reading import parse
from lassocheck.checks.base.tolerances import RETRY_SCALE
from lassocheck.checks.cases.drawing.drawer import solved
from lassocheck.checks.judging.run import FIRST_LOOK, run_plan
from lassocheck.checks.running.protocol import Fault, Reply

TIMEOUT = Reply(fault=Fault("timeout", "did not finish"))


class Scripted:
    def __init__(self, answer):
        self.answer, self.cases = answer, []

    def answer_all(self, plan, cases, share=1.0, briefly=False):
        trials = []
        for case in cases:
            self.cases.append(case)
            reply = self.answer(case)
            trials.append(plan.contract.read(case, reply))
            if reply.ends_run:
                break
        return trials


def returning(rows):
    return Reply(tuple((row,) for row in rows))


def right(case):
    return returning(solved(case).truth)


def run_with(answer):
    [plan] = marker_for(parse({}, edges=True)).plans["lasso_cd"]
    script = Scripted(answer)
    timed = SimpleNamespace(
        answer=script.answer_all, wasted=0, runner=SimpleNamespace(restart=lambda: None)
    )
    return run_plan(plan, timed, needs_retry=False, suspect=False), script.cases


def test_each_case_is_called_once_for_all_the_claims():
    run, cases = run_with(right)
    assert all(outcome.passed for outcome in run.outcomes.values())
    assert len(cases) == len(set(cases)) < sum(map(len, run.plan.checks.values()))


def test_a_solver_that_diverges_is_called_no_further():
    run, cases = run_with(lambda case: returning(case.truth * np.nan))
    assert (run.right, len(cases)) == (False, FIRST_LOOK)


def test_edge_cases_wait_for_the_core_claim():
    run, _ = run_with(lambda case: returning(2 * solved(case).truth))
    assert {claim.group for claim in run.outcomes} == {"theorem", "behaviour"}


def test_a_timeout_at_the_large_scale_is_retried_at_unit_scale():
    run, _ = run_with(lambda case: TIMEOUT if case.magnitude > 100 else right(case))
    assert run.right
    assert run.plan.scale == RETRY_SCALE


def test_a_hang_on_an_edge_case_fails_only_its_claim():
    run, _ = run_with(lambda case: right(case) if case.y.any() else TIMEOUT)
    assert [claim.id for claim, o in run.outcomes.items() if not o.passed] == ["zero-response"]


def test_a_claim_with_no_case_has_not_passed():
    run, _ = run_with(right)
    assert not run.judge(run.plan.core, []).passed
