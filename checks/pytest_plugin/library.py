"""The checks as a test in one's own test file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import pytest

from lassocheck.checks.assignment.reading import for_own_work, read_assignment
from lassocheck.checks.base.errors import Refusal, Unreadable
from lassocheck.checks.base.kit import HAS_SOLVERS
from lassocheck.checks.inference.subjects import Uncallable, attempted
from lassocheck.checks.marking.checking import OwnFile
from lassocheck.checks.pytest_plugin.suite import PROFILES, Suite
from lassocheck.checks.pytest_plugin.targets import CHANGES, named_suite, object_suite


def solver_tests(
    solver: Any, *, role: str = "", profile: str | None = None, **options: Any
) -> Callable[..., None]:
    """A pytest test with a case for each claim: `test_fit = solver_tests(fit)`.

    `solver` is a function, a scikit-learn-style estimator, or whatever `--lasso-solver` takes.
    `options` state its convention (see docs/pytest-reference.md). With none, the course's
    assignment does, or else the default.
    """
    try:
        suite = _suite(solver, role, options)
    except (Uncallable, Unreadable) as refusal:
        return _failing(str(refusal))  # raised here, it would stop all the user's other tests
    if profile not in (None, *PROFILES):
        raise Refusal(f"profile cannot be {profile!r}. Use one of: {', '.join(PROFILES)}.")
    suite.profile = profile or suite.profile
    several = len(suite.assignment.functions) > 1
    ids = [
        f"{suite.labels.get(function, function)}-{claim}" if several else claim
        for function, claim in suite.tests
    ]

    @pytest.mark.parametrize("check", suite.tests, ids=ids)
    def test(check: tuple[str, str], request: pytest.FixtureRequest) -> None:
        __tracebackhide__ = True
        own = (item for item in request.session.items if getattr(item, "function", None) is test)
        selected = {cast(Any, item).callspec.params["check"] for item in own}
        suite.run(request.node, check, selected)

    return test


def _suite(solver: Any, role: str, options: dict[str, Any]) -> Suite:
    if not isinstance(solver, str | Path):
        suite = object_suite(solver, role, **options)
        suite.profile = "live" if HAS_SOLVERS else "stored"
        return suite
    if Path(solver).is_file() and not options.keys() - set(CHANGES):
        source = for_own_work(Path(solver).parent)
        there = attempted(OwnFile(Path(solver), read_assignment(source)).program)
        if source != "default" or len(there) > 1:
            options["assignment"] = source  # so none may be missing
    return named_suite(str(solver), role, **options)


def _failing(message: str) -> Callable[[], None]:
    def test() -> None:
        pytest.fail(message, pytrace=False)

    return test
