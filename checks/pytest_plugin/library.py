"""The checks as a test in one's own test file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from lassocheck.checks.assignment.reading import for_own_work, read_assignment
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.kit import HAS_SOLVERS
from lassocheck.checks.pytest_plugin.collecting import against, course_of, only
from lassocheck.checks.pytest_plugin.suite import PROFILES, Suite, live_suite


def solver_tests(
    solver: Any, *, role: str = "lasso", profile: str | None = None, **options: Any
) -> Callable[..., None]:
    """A pytest test with a case for each claim: `test_fit = solver_tests(fit)`.

    `solver` is a function or a scikit-learn-style estimator, and `options` describe its
    convention (see docs/pytest.md). Or it is the path of a notebook or script, to be checked
    against the assignment beside it, or that given as `assignment=`. With no `options`, a function
    that the course's assignment names is checked against that.
    """
    if isinstance(solver, str | Path):
        source = str(options.get("assignment") or for_own_work(Path(solver).parent))
        suite = Suite(read_assignment(source), Path(solver), source)
    else:
        name = getattr(solver, "__name__", "solver")
        if not options and (source := course_of(name, Path())):
            suite = Suite(only(read_assignment(source), role, name), {name: solver}, source)
        else:
            suite = live_suite(solver, role, **options)
        suite.profile = "live" if HAS_SOLVERS else "stored"
    if profile not in (None, *PROFILES):
        raise Refusal(f"profile cannot be {profile!r}. Use one of: {', '.join(PROFILES)}.")
    several = len(suite.assignment.functions) > 1
    ids = [f"{function}-{claim}" if several else claim for function, claim in suite.tests]

    @pytest.mark.parametrize("check", suite.tests, ids=ids)
    def test(check: tuple[str, str], request: pytest.FixtureRequest) -> None:
        __tracebackhide__ = True
        request.node.user_properties.append(against(suite))
        suite.profile = request.config.getoption("lasso_profile", None) or profile or suite.profile
        if (seed := request.config.getoption("lasso_seed", None)) is not None:
            suite.seed = seed
        suite.run(*check)

    return test
