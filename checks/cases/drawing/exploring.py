"""Run Hypothesis the same way everywhere: seeded, with no database and no files left behind."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.strategies import SearchStrategy
from platformdirs import user_cache_path

T = TypeVar("T")


class Found(Exception):
    """Raise this from a visit to have Hypothesis shrink the value."""


class Stop(BaseException):
    """Raise this from a visit to end the search at once. Shrinking has no limit as a setting."""


def explore(strategy: SearchStrategy[T], visit: Callable[[T], None], count: int, seed: int) -> None:
    # Every setting is given, because CI=true changes the defaults.
    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
        print_blob=False,
        verbosity=Verbosity.quiet,
    )
    @hypothesis.given(strategy)
    def search(value: T) -> None:
        visit(value)

    set_hypothesis_home_dir(user_cache_path("lassocheck") / "hypothesis")
    try:
        # A solver with state can fail once and then pass, which Hypothesis calls flaky.
        with suppress(Found, Stop, hypothesis.errors.Flaky):
            search()
    finally:
        set_hypothesis_home_dir(None)
