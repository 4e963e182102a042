"""One solver as a set of pytest tests, for both the plugin and `solver_tests`."""

import re
import secrets
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from math import inf
from typing import Any

import pytest
from msgspec.structs import replace

from lassocheck.checks.assignment.contracts import contracts
from lassocheck.checks.assignment.own_claims import errors_among
from lassocheck.checks.assignment.reading import default_claims, describe, read_assignment
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.kit import require_solvers
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.base.text import printable
from lassocheck.checks.cases.kind_groups import ON_DATA
from lassocheck.checks.cases.notation import objective
from lassocheck.checks.claims.claim import CLAIMS, Finding
from lassocheck.checks.inference import wording
from lassocheck.checks.inference.inferring import Inferred
from lassocheck.checks.inference.r_wording import r_heading
from lassocheck.checks.judging.run import Run
from lassocheck.checks.judging.timed import TimedRunner
from lassocheck.checks.kinds import KINDS
from lassocheck.checks.loading.live import live_program
from lassocheck.checks.marking.checking import OwnFile
from lassocheck.checks.marking.marker import Marker
from lassocheck.checks.pytest_plugin.hooks import SUMMARY
from lassocheck.checks.pytest_plugin.progress import Overheard, progress
from lassocheck.checks.pytest_plugin.selecting import passes_alone
from lassocheck.checks.report.data import Diagnosis, Report, Verdict
from lassocheck.checks.report.text import failure_text
from lassocheck.checks.running.local import LocalRunner
from lassocheck.checks.running.protocol import OutOfTime

PROFILES = ("stored", "live", "thorough")
COMPILES = "compiles"  # a test that is there only when it fails
CONVENTION = "convention"  # a test that is there whenever the problem was inferred
NUMPY = "import numpy as np\n"
SEARCH_SECONDS = 3600.0  # for all of a search's calls
EDIT_SECONDS = 4.0  # for the calls that look for an inferred solver's faulty line

Test = tuple[str, str]  # a function's name, and a claim's id


@dataclass
class Reckoning:
    """What inference made of a solver."""

    found: Inferred
    options: Mapping[str, Any]  # as the user gave them
    make_stated: Callable[[], "Suite"]

    @cached_property
    def stated(self) -> "Suite":
        return self.make_stated()


@dataclass
class Suite:
    assignment: Assignment
    solver: OwnFile | Mapping[str, Callable[..., Any]]  # or live functions, by name
    source: str = "default"  # where the assignment's bank is
    profile: str = "stored"
    preamble: str = ""  # code that defines the solver, for an example to start with
    labels: Mapping[str, str] = field(default_factory=dict)  # the user's names for adapters
    passed_over: Sequence[str] = ()  # other solvers in the file
    reckoning: Reckoning | None = None
    flags: bool = False  # the options came from the command line
    _report: Report | None = None
    _refusal: str = ""
    _compile_error_told: bool = False
    _searched: Mapping[str, str] = field(default_factory=dict)
    _unfinished: Collection[str] = ()  # functions whose search a timeout cut short
    _shown: dict[object, str] = field(default_factory=dict)  # under which test

    @cached_property
    def tests(self) -> list[Test]:
        tests = [(f.name, claim) for f in self.assignment.functions.values() for claim in f.claims]
        first = [(tests[0][0], COMPILES)] * bool(self._compile_error)
        return first + ([(self.reckoning.found.name, CONVENTION)] if self.reckoning else []) + tests

    @property
    def heading(self) -> list[str]:
        lines, solver = [], self.solver
        if self.reckoning and isinstance(solver, OwnFile) and solver.program.language == "R":
            lines = r_heading(self.reckoning.found, solver.program).splitlines()
        elif self.reckoning:
            lines = wording.heading(self.reckoning.found).splitlines()
        if self.passed_over:
            lines.append(f"Not checked: {', '.join(self.passed_over)}. To choose, use FILE:NAME.")
        return lines

    def run(self, item: pytest.Item, test: Test, selected: Collection[Test]) -> None:
        """The first test does the work of all that are selected, as one call feeds every claim."""
        if self._compile_error and not self._compile_error_told and self.tests[0] not in selected:
            self._compile_error_told = True
            note = f"The test `{COMPILES}` was left out, so this one fails in its place."
            pytest.fail(f"{self._compile_error}\n{note}", pytrace=False)
        if (
            self.reckoning
            and self._objection
            and (self.reckoning.found.name, CONVENTION) not in selected
        ):
            return self._run_as_stated(self.reckoning, item, test, selected)
        item.user_properties += [(SUMMARY, line) for line in self._summary]
        if test[1] == COMPILES:
            pytest.fail(self._compile_error, pytrace=False)
        untestable = self.reckoning.found.untestable if self.reckoning else {}
        selected = [each for each in selected if each[1] not in untestable]
        if test[1] == CONVENTION:
            return self._judge_convention(item.config, selected)
        if reason := self._refusal or untestable.get(test[1]):
            pytest.skip(reason)
        try:
            report = self._checked(item.config, test[0], selected)
        except (Refusal, OSError) as refusal:
            self._refusal = str(refusal)
            raise pytest.fail.Exception(self._refusal, pytrace=False) from None
        item.user_properties += [(SUMMARY, self._named(s)) for s in self._searched.values()]
        return self._announce(report, *test, selected)

    @cached_property
    def _objection(self) -> str:
        known = self.reckoning
        return wording.objection(known.found, known.options, flags=self.flags) if known else ""

    def _checked(self, config: pytest.Config, function: str, selected: Collection[Test]) -> Report:
        with progress(config, f"checking {self.labels.get(function, function)}") as tell:
            self._report = self._report or self._check(config, selected, tell)
        return self._report

    def _judge_convention(self, config: pytest.Config, selected: Collection[Test]) -> None:
        assert self.reckoning
        found, text = self.reckoning.found, self._objection
        changes = found.goal.differences(found.stated)
        if text and found.exact and not changes.keys() & {"role", "intercept"}:
            with suppress(Refusal, OSError):
                # If it is wrong for its own problem too, that example is the one to start with.
                asked = (found.name, KINDS[found.goal.role].core) in selected
                parts = self._checked(config, found.name, selected).parts if asked else ()
                if all(part.works for part in parts if part.function == found.name):
                    with progress(config, f"looking for an example for {CONVENTION}"):
                        text += self.reckoning.stated.counterexample(config)
        if text:
            pytest.fail(text, pytrace=False)
        if not found.exact:
            pytest.skip("It fits no convention, so it is judged against the stated one.")

    def counterexample(self, config: pytest.Config) -> str:
        """What one author calls a convention is another's mistake, who needs to see it."""
        solver = contracts(self.assignment)[-1]
        core = solver.function.name, solver.kind.core
        report = self._check(config, [core], lambda news: None, EDIT_SECONDS / 4)
        [part] = report.parts
        [verdict] = part.verdicts
        if verdict.status != "failed":
            return ""
        failure = self._failure(part.function, verdict, report.cause_of(part, verdict.claim))
        return f"\n\nIf not, here is where it goes wrong.\n\n{failure}"

    def _run_as_stated(
        self, reckoning: Reckoning, item: pytest.Item, test: Test, selected: Collection[Test]
    ) -> None:
        """Leaving `convention` out must not let a solver choose its own problem."""
        stated = reckoning.stated
        stated.profile, stated._compile_error_told = self.profile, True
        names = dict(zip(self.assignment.names, stated.assignment.names, strict=True))
        if (names[test[0]], test[1]) not in stated.tests:
            pytest.fail(self._objection, pytrace=False)
        stated.run(item, (names[test[0]], test[1]), {(names[name], id) for name, id in selected})

    def _check(
        self,
        config: pytest.Config,
        selected: Collection[Test],
        tell: Callable[[str], None],
        edit_seconds: float = EDIT_SECONDS,
    ) -> Report:
        """The report has no parts if the selected claims pass with no need of a core claim."""
        functions = {}
        for contract in contracts(self.assignment):
            function = contract.function
            ids = {id for name, id in selected if name == function.name}
            if ids - {COMPILES, CONVENTION}:
                kept = {id: 1.0 for id in function.claims if id in (*ids, contract.kind.core)}
                functions[contract.key] = replace(function, claims=kept, points=1)
        assignment, search = replace(self.assignment, functions=functions), None
        if (profile := config.getoption("lasso_profile", None) or self.profile) != "stored":
            require_solvers(f"The {profile} profile")
            from lassocheck.checks.judging.search import STAGES, Search

            seed = config.getoption("lasso_seed", None)
            seed = secrets.randbits(32) if seed is None else seed
            search = Search(STAGES[profile], seed, lambda *test: test in selected)
            self._searched, self._unfinished = search.summaries, search.unfinished
            total = max(assignment.limits.total_seconds, SEARCH_SECONDS)
            assignment = replace(assignment, limits=replace(assignment.limits, total_seconds=total))

        def told(name: str, claim: str, finding: Finding) -> None:
            if (name, claim) in selected:
                seen = printable(finding.message.rstrip("."))
                tell(self._named(f"{claim} fails: {seen}. Looking for the cause"))

        def watch(run: Run) -> None:
            if search:
                search(run)
            for claim, outcome in run.outcomes.items():
                for finding in outcome.failures[:1]:
                    told(run.plan.contract.function.name, claim.id, finding)

        # A course's student gets the same lines as the grader gives, however long that takes.
        limit = edit_seconds if self.labels else inf
        timing = partial(Overheard, edit_seconds=limit, told=told)
        marker = Marker(assignment, bank_for(self.assignment, self.source, "public"), watch, timing)
        if self._pass_alone(marker, selected, search):
            return Report(parts=())
        if isinstance(self.solver, OwnFile):
            return self.solver.check(marker)
        runner = LocalRunner(self.solver, assignment.environment.forbidden)
        return marker.report(runner, live_program(self.solver, assignment.names))

    def _pass_alone(
        self, marker: Marker, selected: Collection[Test], search: Callable[[Run], None] | None
    ) -> bool:
        """A core claim that is not selected is run only to explain a failure."""
        assignment, solver = marker.assignment, self.solver
        if any((name, plans[0].core.id) in selected for name, plans in marker.plans.items()):
            return False
        with (
            solver.checker(marker).runner(solver.program)
            if isinstance(solver, OwnFile)
            else nullcontext(LocalRunner(solver, assignment.environment.forbidden)) as runner,
            suppress(OutOfTime),
        ):
            timed = TimedRunner(runner, assignment.limits.case_seconds)
            return all(
                passes_alone(plans, [id for its, id in selected if its == name], timed, search)
                for name, plans in marker.plans.items()
            )
        return False

    def _announce(
        self, report: Report, function: str, claim: str, selected: Collection[Test]
    ) -> None:
        core = next(c.kind.core for c in contracts(self.assignment) if c.function.name == function)
        # One test says that the search was cut short: the core claim's, if that is selected.
        cut_short = function in self._unfinished and (
            claim == core or (function, core) not in selected
        )
        if not report.parts:  # every selected claim passed alone
            if cut_short:
                pytest.skip(self._named(self._searched[function]))
            return
        [part] = (part for part in report.parts if part.function == function)
        [verdict] = (verdict for verdict in part.verdicts if verdict.claim == claim)
        if verdict.status == "passed":
            if cut_short:
                pytest.skip(self._named(self._searched[function]))
            for error in errors_among(report.review, claim):
                pytest.skip(printable(error))
            return
        waiting = _group(claim) == "edge" and not part.works and part.standing != "void"
        cause = report.cause_of(part, claim)
        explained = cause in self._shown or (self.reckoning and self._shown)  # by an earlier test
        waiting &= (function, core) in selected  # or else no test would fail
        if verdict.status == "not-run" and (waiting or explained):
            pytest.skip(self._named(verdict.message))
        if cause and not verdict.example:
            verdict = replace(verdict, example=report.example_of(cause))
        text = self._failure(function, verdict, cause)
        review = (self._named(printable(line)) for line in report.review)
        pytest.fail("\n\n".join([text, *review]), pytrace=False)

    def _named(self, text: str) -> str:
        """With the user's names for adapters. Only an example, which defines one, keeps ours."""
        return re.sub(r"\w+", lambda word: self.labels.get(word[0], word[0]), text)

    def _failure(self, function: str, verdict: Verdict, cause: Diagnosis | None) -> str:
        """A cause is shown once, with one example. Later failures point to that test."""
        key = cause or (function if _group(verdict.claim) == "theorem" else verdict.example)
        verdict = replace(verdict, message=self._named(verdict.message))
        if cause:
            names = {key: self._named(getattr(cause, key)) for key in ("function", "message")}
            cause = replace(cause, **names)
        if key in self._shown:
            text = failure_text(replace(verdict, example=None), None)
            return f"{text}\n  Start with {self._shown[key]}, which has an example to paste."
        if verdict.example:
            self._shown[key] = verdict.claim
            code = f"{self.preamble}\n{verdict.example.code}".lstrip()
            code = code.replace(f"{NUMPY}{NUMPY}", NUMPY)  # an adapter imports it too
            verdict = replace(verdict, example=replace(verdict.example, code=code))
        return failure_text(verdict, cause)

    @cached_property
    def _compile_error(self) -> str:
        """The loader reads past a syntax error, as a grader should. An author must be told."""
        if not isinstance(self.solver, OwnFile):
            return ""
        main, files, siblings = self.solver.path, dict[str, bytes](), list[str]()
        with suppress(Refusal, OSError):  # which the other tests report
            files |= self.solver.files
            siblings += self.solver.program.siblings
        ends = tuple(f"/{name.replace('.', '/')}.py" for name in siblings)
        for name, data in files.items():
            path = main if name == main.name else name
            if name.lower().endswith(".py") and (path is main or f"/{name}".endswith(ends)):
                try:
                    with warnings.catch_warnings(action="ignore"):
                        compile(data, path, "exec")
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
        elif self.reckoning:  # the command line has printed the heading at the start
            lines = [self.heading[0] if self.flags else "\n".join(self.heading)]
        else:
            asked = [
                f"{part.function.name} must minimise {objective(part)}"
                for part in parts
                if part.kind in ON_DATA
            ]
            lines = [self._named("; ".join(["No course's assignment was used", *asked]))]
        for part in parts:
            usual = default_claims(part.kind, part.convention, edges=True)
            if left_out := [id for id in usual if id not in part.function.claims]:
                lines.append(
                    f"Not asked of {self._named(part.function.name)}: {', '.join(left_out)}"
                )
        return lines


def _group(claim: str) -> str:
    """An instructor's own presupposes the core claim."""
    return CLAIMS[claim].group if claim in CLAIMS else "edge"
