"""Run a function with right helpers in place of the student's."""

import inspect
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from msgspec import structs

from lassocheck.checks.cases.contract import Contract
from lassocheck.checks.diagnosis.code import OwnCode
from lassocheck.checks.diagnosis.mending import Mend
from lassocheck.checks.judging.plan import flatten
from lassocheck.checks.judging.run import Run, run_plan
from lassocheck.checks.loading.program import Statement
from lassocheck.checks.marking.relaying import only_relays
from lassocheck.checks.running.patching import Patch

# Only a function that stands lower is replaced, or a solver could earn its marks by calling ours.
LOWEST_FIRST = ("threshold", "update", "ridge", "lasso", "path")


def _rank(contract: Contract) -> int:
    """A kind of which we have no right version stands above them all."""
    known = contract.kind.name in LOWEST_FIRST
    return LOWEST_FIRST.index(contract.kind.name) if known else len(LOWEST_FIRST)


def stands_below(helper: Contract, caller: Contract) -> bool:
    return _rank(helper) < _rank(caller) and not helper.function.call


def lacks_stand_in(helper: Contract, caller: Contract) -> bool:
    """Whether it is a fair helper, though nothing of ours can take its place."""
    above = _rank(caller) < _rank(helper) < len(LOWEST_FIRST)
    return not (above or stands_below(helper, caller))


def with_mended_helpers(
    run: Run, code: OwnCode, mends: Iterable[Mend], helpers: Iterable[str]
) -> tuple[Run, OwnCode] | None:
    """The instructor's code never comes here, so the student's own helpers are put right by the
    edits that mended them."""
    program, edited = code.program, list[Statement]()
    for mend in mends:
        if mend.statement not in OwnCode(program, code.name).statements:
            return None
        new = structs.replace(mend.statement, code=mend.code)
        edited = [each for each in edited if each != mend.statement] + [new]
        main, *siblings = (
            tuple(new if each == mend.statement else each for each in body)
            for body in (program.statements, *program.siblings.values())
        )
        modules = dict(zip(program.siblings, siblings, strict=True))
        program = structs.replace(program, statements=main, siblings=modules)
    whole, patch = OwnCode(program, code.name), run.timed.patch
    again = (step for each in edited for step in whole.with_edit(each, each.code))
    timed = replace(run.timed, patch=patch._replace(statements=(*patch.statements, *again)))
    own = run_plan(run.plan.original or run.plan, timed, needs_retry=False, suspect=False)
    return own, OwnCode(program, code.name, [*code.helpers, *helpers], code.provided)


def with_right_helpers(run: Run, code: OwnCode, helpers: list[Contract]) -> Run:
    patch = Patch(code.mentioning(code.helpers), tuple(map(_stand_in, helpers)))
    if not run.right or run.delegated:
        timed = replace(run.timed, patch=patch)
        plan, relays = run.plan.original or run.plan, only_relays(code, run.plan.contract, helpers)
        return run_plan(plan, timed, needs_retry=False, suspect=False, relays=relays)
    own = run.patched(patch)  # in which only the cases of the missed lines are called again
    again = set(flatten(*(run.plan.checks[claim] for claim in run.missed)))
    own.trials = {case: trial for case, trial in run.trials.items() if case not in again}
    own.complete(suspect=False)
    return own


@cache
def _stand_in(contract: Contract) -> tuple[str, str, int, tuple[str, ...]]:
    from lassocheck.reference.catalogue import conventions, stand_ins
    from lassocheck.reference.catalogue.r_stand_ins import r_step

    function, plain = contract.function, getattr(stand_ins, contract.kind.name)
    terms = contract.terms | {"twist": "sample-deviation" * contract.sample_deviation}
    source = f"import numpy as np\nfrom typing import Any\n{inspect.getsource(plain)}"
    if _is_plain(contract, tuple(inspect.signature(plain).parameters)):
        source += f"{function.name} = {plain.__name__}"  # translating would double its time
    else:
        source += inspect.getsource(conventions)
        source += f"{function.name} = in_convention({plain.__name__}, {terms!r})"
    source = (r_step(terms) if contract.language == "R" else "") or source
    return function.name, source, len(function.arguments), tuple(function.keywords)


def _is_plain(contract: Contract, parameters: tuple[str, ...]) -> bool:
    function = contract.function
    same_call = tuple(function.arguments) == parameters and not function.keywords
    same_problem = contract.objective == "rss" and contract.convention.intercept == "none"
    return same_call and same_problem and not function.extra_returns
