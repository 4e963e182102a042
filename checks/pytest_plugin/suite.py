"""One solver as a set of pytest tests, for both the plugin and `solver_tests`."""

import secrets
import warnings
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pytest
from msgspec.structs import replace

from lassocheck.checks.assignment.contracts import contracts
from lassocheck.checks.assignment.reading import default_claims, describe, read_assignment
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.kit import require_solvers
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.base.text import printable
from lassocheck.checks.cases.kind_groups import ON_DATA
from lassocheck.checks.cases.notation import objective
from lassocheck.checks.loading.live import live_program
from lassocheck.checks.marking.checking import OwnFile
from lassocheck.checks.marking.marker import Marker
from lassocheck.checks.pytest_plugin.hooks import SUMMARY
from lassocheck.checks.report.data import Report
from lassocheck.checks.report.text import failure_text
from lassocheck.checks.running.local import LocalRunner

PROFILES = ("stored", "live", "thorough")
COMPILES = "compiles"  # a test that is there only when it fails
SEARCH_SECONDS = 3600.0  # for all of a search's calls

Test = tuple[str, str]  # a function's name, and a claim's id


@dataclass
class Suite:
    assignment: Assignment
    solver: OwnFile | Mapping[str, Callable[..., Any]]  # or live functions, by name
    source: str = "default"  # where the assignment's bank is
    profile: str = "stored"
    preamble: str = ""  # code that defines the solver, for an example to start with
    _report: Report | None = None
    _searched: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def tests(self) -> list[Test]:
        tests = [(f.name, claim) for f in self.assignment.functions.values() for claim in f.claims]
        return [(tests[0][0], COMPILES)] * bool(self._compile_error) + tests

    def run(self, item: pytest.Item, test: Test, selected: Collection[Test]) -> None:
        """The first test does the work of all that are selected, as one call feeds every claim."""
        item.user_properties += [(SUMMARY, line) for line in self._summary]
        if test[1] == COMPILES:
            pytest.fail(self._compile_error, pytrace=False)
        try:
            report = self._report = self._report or self._check(item.config, selected)
        except (Refusal, OSError) as refusal:
            raise pytest.fail.Exception(str(refusal), pytrace=False) from None
        item.user_properties += [(SUMMARY, line) for line in self._searched.values()]
        self._announce(report, *test)

    def _check(self, config: pytest.Config, selected: Collection[Test]) -> Report:
        functions = {}
        for contract in contracts(self.assignment):
            function = contract.function
            if ids := {id for name, id in selected if name == function.name} - {COMPILES}:
                kept = {id: 1.0 for id in function.claims if id in (*ids, contract.kind.core)}
                functions[contract.key] = replace(function, claims=kept, points=1)
        assignment, search = replace(self.assignment, functions=functions), None
        if (profile := config.getoption("lasso_profile", None) or self.profile) != "stored":
            require_solvers(f"The {profile} profile")
            from lassocheck.checks.judging.search import STAGES, Search

            seed = config.getoption("lasso_seed", None)
            seed = secrets.randbits(32) if seed is None else seed
            search = Search(STAGES[profile], seed, lambda *test: test in selected)
            self._searched = search.summaries
            total = max(assignment.limits.total_seconds, SEARCH_SECONDS)
            assignment = replace(assignment, limits=replace(assignment.limits, total_seconds=total))
        marker = Marker(assignment, bank_for(self.assignment, self.source, "public"), search)
        if isinstance(self.solver, OwnFile):
            return self.solver.check(marker)
        runner = LocalRunner(self.solver, assignment.environment.forbidden)
        return marker.report(runner, live_program(self.solver, assignment.names))

    def _announce(self, report: Report, function: str, claim: str) -> None:
        [part] = (part for part in report.parts if part.function == function)
        [verdict] = (verdict for verdict in part.verdicts if verdict.claim == claim)
        if verdict.status == "passed":
            return
        waiting = not part.works and part.standing != "void"
        if verdict.status == "not-run" and waiting:
            pytest.skip(verdict.message)
        if verdict.example and self.preamble:
            code = f"{self.preamble}\n{verdict.example.code}"
            verdict = replace(verdict, example=replace(verdict.example, code=code))
        text = failure_text(verdict, report.cause_of(part, claim))
        pytest.fail("\n\n".join([text, *map(printable, report.review)]), pytrace=False)

    @cached_property
    def _compile_error(self) -> str:
        """The loader reads past a syntax error, as a grader should. An author must be told."""
        if not isinstance(self.solver, OwnFile):
            return ""
        main, siblings = self.solver.path, list[str]()
        with suppress(Refusal, OSError):  # which the other tests report
            siblings += self.solver.program.siblings
        for path in (main, *(main.parent / f"{name.replace('.', '/')}.py" for name in siblings)):
            if path.suffix.lower() == ".py" and path.is_file():
                try:
                    with warnings.catch_warnings(action="ignore"):
                        compile(path.read_bytes(), path, "exec")
                except (SyntaxError, ValueError) as error:
                    return printable(
                        f"Python cannot compile {path}: {error}.\n"
                        "The other tests ran on what could be read or repaired."
                    )
        return ""

    @cached_property
    def _summary(self) -> list[str]:
        """What was asked of the solver, and what was not."""
        parts = contracts(self.assignment)
        if self.source != "default" or self.assignment == read_assignment("default"):
            lines = [describe(self.assignment, self.source)]
        else:
            asked = [
                f"{part.function.name} must minimise {objective(part)}"
                for part in parts
                if part.kind in ON_DATA
            ]
            lines = ["; ".join(["No course's assignment was used", *asked])]
        for part in parts:
            usual = default_claims(part.kind, part.convention, edges=True)
            if left_out := [id for id in usual if id not in part.function.claims]:
                lines.append(f"Not asked of {part.function.name}: {', '.join(left_out)}")
        return lines
