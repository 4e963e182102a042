"""One solver as a set of pytest tests, for both the plugin and `solver_tests`."""

import copy
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any

import pytest
from msgspec.structs import replace

from lassocheck.checks.assignment.reading import default_function, parse
from lassocheck.checks.banks.bank import bank_for
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.kit import require_solvers
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.base.text import printable
from lassocheck.checks.claims import CLAIMS
from lassocheck.checks.loading.program import Definition
from lassocheck.checks.marking.checking import check_own_file
from lassocheck.checks.marking.marker import Marker
from lassocheck.checks.report.data import Report
from lassocheck.checks.report.text import failure_text
from lassocheck.checks.running.local import LocalRunner

# For each profile, the fresh cases that Hypothesis draws, and what multiplies a claim's sample.
PROFILES = {"stored": (0, 1), "live": (60, 3), "thorough": (1500, 100)}
LIBRARY_SECONDS = 60  # a library may compile itself on its first call


@dataclass
class Suite:
    assignment: Assignment
    solver: Path | Mapping[str, Callable[..., Any]]  # a file, or live functions by name
    source: str = "default"  # where the assignment's bank is
    profile: str = "stored"
    seed: int | None = None
    preamble: str = ""  # code that defines the solver, for an example to start with

    @property
    def tests(self) -> list[tuple[str, str]]:
        """Each function's name with each of its claims."""
        return [(f.name, claim) for f in self.assignment.functions.values() for claim in f.claims]

    @cached_property
    def report(self) -> Report:
        """Made once, as one call of the solver feeds every claim."""
        bank = bank_for(self.assignment, self.source, "public")
        count, depth = PROFILES[self.profile]
        if count:
            require_solvers(f"The {self.profile} profile")
            from lassocheck.checks.banks.drawing import with_fresh_cases

            self.seed = secrets.randbits(32) if self.seed is None else self.seed
            bank = with_fresh_cases(bank, self.assignment.functions, count, self.seed)
        marker = Marker(self.assignment, bank, depth)
        if isinstance(self.solver, Path):
            return check_own_file(marker, self.solver)
        runner = LocalRunner(self.solver, self.assignment.environment.forbidden)
        return marker.report(runner, dict.fromkeys(self.assignment.names, Definition()))

    def run(self, function: str, claim: str) -> None:
        try:
            report = self.report
        except (Refusal, OSError) as refusal:
            raise pytest.fail.Exception(str(refusal), pytrace=False) from None
        [part] = (part for part in report.parts if part.function == function)
        [verdict] = (verdict for verdict in part.verdicts if verdict.claim == claim)
        if verdict.status == "passed":
            return
        waiting = CLAIMS[claim].kind == "edge" and part.standing in ("slip", "wrong")
        if verdict.status == "not-run" and waiting:
            pytest.skip(verdict.message)
        if verdict.example and self.preamble:
            code = f"{self.preamble}\n{verdict.example.code}"
            verdict = replace(verdict, example=replace(verdict.example, code=code))
        lines = [
            failure_text(verdict, report.cause_of(part, claim)),
            *map(printable, report.review),
        ]
        if PROFILES[self.profile][0]:
            lines.append(f"To repeat this search: --lasso-seed {self.seed}")
        pytest.fail("\n\n".join(lines), pytrace=False)


def lone_function(
    name: str,
    role: str,
    *,
    arguments: Sequence[Any] | None = None,
    keywords: Mapping[str, Any] | None = None,
    extra_returns: bool = False,
    skip: Sequence[str] = (),
    also: Sequence[str] = (),
    seconds: float | None = None,
    **convention: Any,
) -> Assignment:
    """An assignment with one part, which has every default claim that the convention allows."""
    if convention.get("intercept") is True:
        convention["intercept"] = "separate"
    probe = parse({"convention": convention, "functions": {role: {}}})
    [known] = probe.functions
    table = default_function(known, probe.convention, edges=True)
    for id in set(skip) - CLAIMS.keys():
        raise Refusal(f"There is no claim {id} to skip. The claims are {', '.join(CLAIMS)}.")
    claims = {id: 1 for id in (*table["claims"], *also) if id not in skip}
    table |= {"name": name, "claims": claims, "keywords": dict(keywords or {})}
    table |= {"arguments": list(arguments or table["arguments"]), "extra_returns": extra_returns}
    limits = {"case_seconds": seconds, "total_seconds": 60 * seconds} if seconds else {}
    functions, environment = {role: table}, {"forbidden": ()}
    return parse(
        {
            "convention": convention,
            "functions": functions,
            "limits": limits,
            "environment": environment,
        }
    )


def live_suite(solver: Any, role: str, name: str = "", **options: Any) -> Suite:
    """For a function, or a scikit-learn-style estimator (a class or an instance)."""
    options.setdefault("seconds", LIBRARY_SECONDS)
    if hasattr(solver, "fit"):
        return _estimator_suite(solver() if isinstance(solver, type) else solver, role, **options)
    name = name or getattr(solver, "__name__", "")
    name = name if name.isidentifier() else "solver"
    return Suite(lone_function(name, role, **options), {name: solver})


def _estimator_suite(estimator: Any, role: str, **options: Any) -> Suite:
    options.setdefault("objective", "rss" if role == "ridge" else "rss/2n")
    options.setdefault("intercept", getattr(estimator, "fit_intercept", False) or "none")
    fitted = ["coef_"] if options["intercept"] == "none" else ["coef_", "intercept_"]

    def fit(X: Any, y: Any, alpha: float) -> Any:
        model = copy.deepcopy(estimator)
        model.alpha = alpha
        model.fit(X, y)
        return attrgetter(*fitted)(model)

    kind = type(estimator)
    made = repr(estimator) if hasattr(estimator, "get_params") else f"{kind.__name__}()"
    preamble = (
        f"from {kind.__module__} import {kind.__name__}\n"
        f"def fit(X, y, alpha):\n    model = {made}\n    model.alpha = alpha\n"
        f"    model.fit(X, y)\n    return {', '.join(f'model.{name}' for name in fitted)}"
    )
    return Suite(lone_function("fit", role, **options), {"fit": fit}, preamble=preamble)
