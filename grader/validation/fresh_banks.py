"""Repeat the catalogue on a fresh bank, for only what a bank can change.

Each solver is our own code, so it runs in the worker itself. It is judged on the functions that it
changes, with no search for the line, and without the claims that build their own problems. If a
mistake does not show there, it is judged on the whole assignment.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from msgspec.structs import replace

from lassocheck.checks.assignment.contracts import contracts
from lassocheck.checks.assignment.own_claims import claims_for
from lassocheck.checks.banks.bank import STANDARD, Bank
from lassocheck.checks.banks.drawing import draw_bank
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.cases.case import Design
from lassocheck.checks.loading.load import load
from lassocheck.checks.loading.program import Program
from lassocheck.checks.marking.marker import Marker
from lassocheck.checks.report.data import Report
from lassocheck.checks.running.local import LocalRunner
from lassocheck.checks.running.shortening import shortenable
from lassocheck.grader.validation.submissions import AFFECTS, submission
from lassocheck.reference.catalogue import Variant


def on_fresh_bank(
    assignment: Assignment, variants: list[Variant], number: int, kinds: Sequence[str] = STANDARD
) -> tuple[Bank, list[Report]]:
    seed = f"{assignment.seed} validation {number}"
    bank = draw_bank(Design.of(assignment.convention), seed, kinds, examples=False)
    markers: dict[tuple[object, ...], Marker] = {}

    def report(variant: Variant, part: Assignment) -> Report:
        key = tuple((key, *function.claims) for key, function in part.functions.items())
        marker = markers[key] = markers.get(key) or Marker(part, bank)
        source, names = submission(variant, assignment), tuple(assignment.names)
        found = marker.report(_Reloading(source, names), _described(source, names), explain=False)
        works = all(each.works for each in found.parts)
        unseen = variant.diagnosis and works and not (variant.line and found.diagnoses)
        return report(variant, assignment) if unseen and part is not assignment else found

    return bank, [report(variant, _part_for(variant, assignment)) for variant in variants]


def _part_for(variant: Variant, assignment: Assignment) -> Assignment:
    unchanged = not (variant.edits or variant.code)
    functions = {}
    for each in contracts(assignment):
        listed = each.function.claims
        if unchanged or each.kind.name in AFFECTS[variant.function]:
            claims = {
                id: listed[id]
                for id in listed
                if not claims_for(each)[id].optional or id == variant.line
            }
            functions[each.key] = replace(each.function, claims=claims)
            if variant.diagnosis and variant.line in ("", *listed):
                return replace(assignment, functions={each.key: functions[each.key]})
    return replace(assignment, functions=functions)


class _Reloading(LocalRunner):
    def __init__(self, source: str, names: tuple[str, ...]) -> None:
        self._source, self._names = source, names
        self.restart()

    def restart(self) -> None:
        namespace: dict[str, Any] = {}
        with suppress(SyntaxError):
            exec(compile(shortenable(self._source), "<string>", "exec"), namespace)
        super().__init__({name: namespace[name] for name in self._names if name in namespace})


@cache
def _described(source: str, names: tuple[str, ...]) -> Program:
    """With no statements, there is nothing to edit."""
    return replace(load({"solver.py": source.encode()}, names), statements=())
