"""Run a function with right helpers in place of the student's."""

import inspect
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from lassocheck.checks.cases.contract import Contract
from lassocheck.checks.diagnosis.code import OwnCode
from lassocheck.checks.judging.plan import flatten
from lassocheck.checks.judging.run import Run, run_plan
from lassocheck.checks.running.patching import Patch

# Only a function that stands lower is replaced, or a solver could earn its marks by calling ours.
LOWEST_FIRST = ("threshold", "update", "ridge", "lasso", "path")


def stands_below(helper: Contract, caller: Contract) -> bool:
    names = helper.kind.name, caller.kind.name
    known = set(names) <= set(LOWEST_FIRST)
    return known and LOWEST_FIRST.index(names[0]) < LOWEST_FIRST.index(names[1])


def with_right_helpers(run: Run, code: OwnCode, helpers: Iterable[Contract]) -> Run:
    patch = Patch(code.mentioning(code.helpers), tuple(map(_stand_in, helpers)))
    if not run.right or run.delegated:
        timed = replace(run.timed, patch=patch)
        return run_plan(run.plan.original or run.plan, timed, needs_retry=False, suspect=False)
    own = run.patched(patch)  # in which only the cases of the missed lines are called again
    again = set(flatten(*(run.plan.checks[claim] for claim in run.missed)))
    own.trials = {case: trial for case, trial in run.trials.items() if case not in again}
    own.complete(suspect=False)
    return own


@cache
def _stand_in(contract: Contract) -> tuple[str, str, int, tuple[str, ...]]:
    from lassocheck.reference.catalogue import conventions, stand_ins

    function, plain = contract.function, getattr(stand_ins, contract.kind.name)
    terms = contract.terms | {"twist": "sample-deviation" * contract.sample_deviation}
    source = "\n".join(
        [
            inspect.getsource(conventions),
            inspect.getsource(plain),
            f"{function.name} = in_convention({plain.__name__}, {terms!r})",
        ]
    )
    return function.name, source, len(function.arguments), tuple(function.keywords)
