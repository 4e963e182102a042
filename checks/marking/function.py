"""Mark one function, under each reading of its contract."""

from collections.abc import Callable

from lassocheck.checks.claims.descent import converges
from lassocheck.checks.diagnosis import source
from lassocheck.checks.diagnosis.code import OwnCode
from lassocheck.checks.judging.plan import Plan
from lassocheck.checks.judging.run import Run, run_plan
from lassocheck.checks.judging.timed import TimedRunner
from lassocheck.checks.loading.program import Program
from lassocheck.checks.marking.blame import assess
from lassocheck.checks.marking.marked import Marked
from lassocheck.checks.marking.own_work import lacks_stand_in, stands_below
from lassocheck.checks.marking.relaying import only_relays


def mark(
    plans: list[Plan],
    timed: TimedRunner,
    program: Program,
    done: list[Marked],
    watch: Callable[[Run], None] | None,
) -> Marked:
    """`plans` has one plan for each reading of the contract, and the best reading counts. `done`
    holds the functions that are marked already, which include any that this one calls."""
    contract = plans[0].contract
    name = contract.function.name
    definition = program.definitions[name]
    if definition.stub and not definition.syntax_error:
        return Marked(plans[0], "void", [source.placeholder(name)])
    callees = [one for one in done if one.name in definition.calls]
    helpers = [one for one in callees if stands_below(one.plan.contract, contract)]
    needs_retry = any(callee.plan.scale != 1 and callee.works for callee in callees)
    faulty = [one for one in callees if one.standing != "right" or one.causes]
    unreplaced = [one for one in faulty if lacks_stand_in(one.plan.contract, contract)]
    suspect = not all(helper.works for helper in helpers) or bool(unreplaced)
    provided = contract.assignment.environment.modules
    code = OwnCode(program, name, [helper.name for helper in helpers], provided)
    checked = [one.plan.contract for one in helpers if _descent_is_sound(one, plans[0])]
    relays = only_relays(code, contract, checked)
    runs: list[Run] = []
    for plan in plans:
        # A y of the wrong shape can make a right loop endless. Another divisor cannot.
        if plan.contract.y_as_column in [
            run.plan.contract.y_as_column for run in runs if run.fatal
        ]:
            continue
        run = run_plan(plan, timed, needs_retry=needs_retry, suspect=suspect, relays=relays)
        runs.append(run)
        if run.right:
            runs = [run]
            break
    if watch:
        watch(runs[0])
    return assess(runs, code, helpers, unreplaced, done)


def _descent_is_sound(helper: Marked, caller: Plan) -> bool:
    """Whether it has passed the claims that its caller would leave to it."""
    passed = helper.plan.checks.keys() - helper.missed
    return helper.works and (converges in passed or converges not in caller.checks)
