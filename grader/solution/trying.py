"""Try a table of an assignment on the instructor's solution."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lassocheck.checks.assignment.contracts import contracts
from lassocheck.checks.assignment.reading import parse
from lassocheck.checks.banks.answering import Drawing, Unfit, echoes, probe
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.expressions import lines
from lassocheck.checks.cases.case import Case, Design
from lassocheck.checks.cases.contract import Contract
from lassocheck.checks.cases.given import GivenCase
from lassocheck.checks.cases.kind_groups import COMPARED
from lassocheck.checks.judging.plan import Plan
from lassocheck.checks.judging.run import run_plan
from lassocheck.checks.judging.timed import TimedRunner
from lassocheck.checks.running.calling import Manner

Table = dict[str, Any]
TRIAL_CASES = 7
IDLE_CASES = 20  # a coordinate's update is 0, or leaves it alone, on many
KEYS = "list(chr(10).join({}.keys()).encode())"  # only numbers can come back
WATCH = """\
def call({words}):
    import sys
    seen = []
    def watch(frame, event, value):
        if event == "call" and frame.f_code.co_name == {callee!r} and not seen:
            seen.extend(np.shape(frame.f_locals[name]) for name in {parameters!r})
    sys.setprofile(watch)
    try:
        {statements}
    finally:
        sys.setprofile(None)
    return [[len(shape), *shape, 0, 0][:3] for shape in seen]
"""


@dataclass
class Trials:
    drawing: Drawing
    convention: Table = field(default_factory=dict)
    _cases: dict[tuple[Design, str], list[Case]] = field(default_factory=dict)

    def contract(self, table: Table) -> Contract:
        return contracts(parse({"convention": self.convention, "functions": {"it": table}}))[0]

    def failure(self, table: Table) -> str:
        """Why the solution is not as the table says, or nothing."""
        try:
            contract = self.contract(table)
            if contract.kind not in COMPARED:
                return "" if any(map(self._solves, contract.readings())) else "its answers differ"
            for number in range(2):
                self.drawing.ask(contract, probe(contract, number))
            self.drawing.loops(contract)
        except (Refusal, Unfit) as reason:
            return str(reason)
        return ""

    def sharpened(self, table: Table) -> Table:
        """A call that works may still hide mistakes. Data that are standardised already hide
        those of a function that standardises, and a dict's values hide those in its keys."""
        contract, call = self.contract(table), table["call"]
        cases = (probe(contract, number) for number in range(IDLE_CASES))
        if all(self._is_idle(contract, case) for case in cases):
            raw = table | {"call": re.sub(r"\b([Xy])\b(?!=)", r"\1_raw", call)}
            table = table if self.failure(raw) else raw
        *steps, last = table["call"].split("; ")
        listing = self.contract(table | {"call": "; ".join([*steps, KEYS.format(last)])})
        with suppress(Unfit):
            [[letters]] = self.drawing.ask(listing, probe(listing))
            keys = bytes(letters.astype("uint8").tolist()).decode().split("\n")
            items = ", ".join(f"result[{key!r}]" for key in keys)
            keyed = table | {"call": "; ".join([*steps, f"result = {last}", items])}
            table = table if self.failure(keyed) else keyed
        return table

    def _is_idle(self, contract: Contract, case: GivenCase) -> bool:
        with suppress(Unfit):
            [answer] = self.drawing.ask(contract, case)
            return any(echoes(case, answer)) or all(np.allclose(item, 0) for item in answer)
        return False

    def _solves(self, contract: Contract) -> bool:
        design, kind = Design.of(contract.convention), contract.kind
        if (design, kind.name) not in self._cases:
            drawer, rng = kind.drawer(design), np.random.default_rng(0)
            self._cases[design, kind.name] = [
                drawer.build(recipe, recipe.rows[1], recipe.columns[1], rng)
                for recipe in drawer.recipes[:TRIAL_CASES]
            ]
        plan = Plan(contract, self._cases[design, kind.name], [])
        needed = (kind.core, "output-shape", "intercept")
        plan.checks = {claim: items for claim, items in plan.checks.items() if claim.id in needed}
        timed = TimedRunner(self.drawing.runner, contract.assignment.limits.case_seconds)
        return not run_plan(plan, timed, needs_retry=False, suspect=True).missed

    def shapes_passed(
        self, caller: Table, callee: str, parameters: Sequence[str]
    ) -> dict[str, tuple[int, ...]]:
        """What one function gives another's parameters, when it gets the first probe."""
        contract = self.contract(
            {"name": caller["name"], "kind": "compared", "call": caller["call"]}
        )
        function = contract.function
        source = WATCH.format(
            words=", ".join(map(str, function.arguments)),
            callee=callee.rpartition(".")[2],
            parameters=list(parameters),
            statements="; ".join(lines(function, {})),
        )
        job = contract.job(probe(contract))
        job = replace(job, manner=Manner(source), unpack=False)
        [reply] = self.drawing.runner.run(function.name, [job], 10)
        seen = [] if reply.fault or reply.values[0][0] is None else reply.values[0][0].tolist()
        return {
            n: tuple(map(int, row[1 : 1 + int(row[0])]))
            for n, row in zip(parameters, seen, strict=False)
        }
