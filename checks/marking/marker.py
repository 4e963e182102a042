"""Mark a whole submission. `grade`, `check`, `validate` and pytest all come through here."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from lassocheck.checks.assignment.contracts import contracts
from lassocheck.checks.banks.bank import Bank
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.cases.contract import Contract
from lassocheck.checks.diagnosis import Cause, source
from lassocheck.checks.judging.plan import Plan
from lassocheck.checks.judging.run import Run, TimedRunner
from lassocheck.checks.loading.program import Definition, Note
from lassocheck.checks.marking.review import LoadFaults, doubts
from lassocheck.checks.marking.scoring import score
from lassocheck.checks.marking.standing import Marked, mark
from lassocheck.checks.marking.verdicts import path_plot, unscored_part
from lassocheck.checks.report.data import Diagnosis, Report
from lassocheck.checks.running.protocol import OutOfTime, Runner


class Marker:
    def __init__(
        self, assignment: Assignment, bank: Bank, search: Callable[[Run], None] | None = None
    ) -> None:
        """`search` may look further at each function that passes its stored cases."""
        self.assignment, self.search = assignment, search
        self.plans = {each.function.name: _plans(each, bank) for each in contracts(assignment)}

    def mark(self, runner: Runner, definitions: Mapping[str, Definition]) -> list[Marked]:
        """Each function, in the assignment's order. Callees are marked before their callers."""
        timed = TimedRunner(runner, self.assignment.limits.case_seconds)
        marked: dict[str, Marked] = {}
        for name in sorted(self.plans, key=lambda name: len(definitions[name].calls)):
            callees = [done for done in marked.values() if done.name in definitions[name].calls]
            try:
                plans = self.plans[name]
                marked[name] = mark(plans, timed, definitions[name], callees, self.search)
            except OutOfTime as reason:
                marked[name] = Marked(self.plans[name][0], "void", [source.out_of_time(reason)])
        return [marked[name] for name in self.plans]

    def report(
        self, runner: Runner, definitions: Mapping[str, Definition], *, explain: bool = True
    ) -> Report:
        return self.write_up(self.mark(runner, definitions), runner, definitions, explain=explain)

    def write_up(
        self,
        marked: list[Marked],
        runner: Runner,
        definitions: Mapping[str, Definition],
        *,
        explain: bool,
    ) -> Report:
        """With `explain`, failures get small examples, which costs further calls."""
        load_faults: LoadFaults = ()
        with suppress(OutOfTime):
            load_faults = runner.load_faults
        review = tuple(dict.fromkeys(doubts(marked, load_faults, definitions, self.assignment)))
        try:
            unscored = [unscored_part(one, explain=explain) for one in marked]
        except OutOfTime:  # the marks stand without examples
            unscored = [unscored_part(one, explain=False) for one in marked]
        parts = score(unscored, self.assignment)
        cost = dict.fromkeys(self.plans, 0.0)
        for one, part in zip(marked, parts, strict=True):
            cost[_root(one).name] += part.max_score - part.score
        worst_first = sorted(marked, key=lambda one: -cost[one.name])
        return Report(
            parts=parts,
            diagnoses=tuple(_diagnoses(worst_first)),
            notes=tuple(_load_notes(load_faults, marked, definitions)),
            review=review,
            plot=next(filter(None, (path_plot(one) for one in worst_first if one.missed)), None),
        )


def _plans(contract: Contract, bank: Bank) -> list[Plan]:
    drawn_for = contract.kind.cases_of or contract.kind.name
    plans = [Plan(c, bank.cases[drawn_for], bank.examples[drawn_for]) for c in contract.readings()]
    for claim in (claim for claim, items in plans[0].checks.items() if not items):
        raise Refusal(
            f"No stored case can test {claim.id} of {contract.function.name}. Remove that claim."
        )
    return plans


def _root(marked: Marked) -> Marked:
    return _root(marked.callee) if marked.callee else marked


def _diagnoses(marked: list[Marked]) -> Iterator[Diagnosis]:
    """Each root cause once: in the function where it starts, and not in those that call it."""
    makers: dict[tuple[str, str], list[tuple[str, Cause]]] = {}
    for one in marked:
        for cause in one.causes:
            if not _is_inherited(one, cause):
                makers.setdefault((cause.id, cause.message), []).append((one.name, cause))
    for (name, cause), *others in makers.values():
        also = f" The same goes for {', '.join(name for name, _ in others)}." * bool(others)
        claim = cause.claim.id if cause.claim else ""
        yield Diagnosis(
            cause.id, name, cause.title, cause.message + also, cause.hint, cause.traceback, claim
        )


def _is_inherited(marked: Marked, cause: Cause) -> bool:
    if not marked.callee or (cause.claim or marked.plan.core) not in marked.inherited:
        return False
    return not cause.steps_are_right or any(its.id == cause.id for its in marked.callee.causes)


def _load_notes(
    load_faults: LoadFaults, marked: list[Marked], definitions: Mapping[str, Definition]
) -> Iterator[Note]:
    needed = {
        name for one in marked if one.missed for name in (one.name, *definitions[one.name].needs)
    }
    for statement, fault in load_faults:
        text = f"The statement at {statement.place}, line {statement.line} failed: {fault.message}"
        yield Note(text, matters=not needed.isdisjoint(statement.binds))
    for one in marked:
        if names := definitions[one.name].data_globals:
            text = f"{one.name} reads {', '.join(names)} from the notebook, not from its arguments."
            yield Note(text, matters=bool(one.missed))
