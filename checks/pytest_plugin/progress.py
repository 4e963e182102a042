"""A sign of life while one test does the work of all."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import pytest

from lassocheck.checks.cases.case import Case
from lassocheck.checks.cases.trial import Trial
from lassocheck.checks.claims import Finding
from lassocheck.checks.judging.plan import Plan, flatten
from lassocheck.checks.judging.timed import TimedRunner
from lassocheck.checks.running.protocol import NO_PATCH

SECONDS = 5
NEWS_SECONDS = 0.5  # work that ends sooner speaks for itself


@contextmanager
def progress(config: pytest.Config, task: str) -> Iterator[Callable[[str], None]]:
    """Yields a function that takes news, of which the first is shown."""
    capture = config.pluginmanager.getplugin("capturemanager")
    terminal = config.pluginmanager.getplugin("terminalreporter")
    finished, news = threading.Event(), list[str]()

    def write(text: str) -> None:
        assert terminal
        with capture.global_and_fixture_disabled() if capture else nullcontext():
            terminal.write(f"\nlassocheck: {text} ", flush=True)

    def report() -> None:
        waited, due, told = 0.0, float(SECONDS), False
        while terminal and not finished.wait(NEWS_SECONDS):
            waited += NEWS_SECONDS
            if news and not told:
                write(news[0])
                told = True
            elif waited >= due:
                write(f"still {task} ({waited:.0f} s)")
                due = waited + max(SECONDS, waited // 2)

    thread = threading.Thread(target=report, daemon=True)
    thread.start()
    try:
        yield news.append
    finally:
        finished.set()
        thread.join()


@dataclass(kw_only=True)
class Overheard(TimedRunner):
    """Tells of a wrong answer as it arrives, as the other cases may be slow or never end."""

    told: Callable[[str, str, Finding], None]

    def answer(
        self, plan: Plan, cases: list[Case], share: float = 1.0, *, briefly: bool = False
    ) -> list[Trial]:
        trials = super().answer(plan, cases, share, briefly=briefly)
        # Another reading, a retry or a right helper might still make it pass.
        if len(plan.contract.readings()) == len(plan.contract.assignment.functions) == 1:
            asked = flatten(plan.checks[plan.core]) if self.patch == NO_PATCH else []
            whole = (each for each in trials if not (each.reply.fault or each.reply.cut))
            for trial in (each for each in whole if each.case in asked):
                if (finding := plan.core.judge([trial])).failed:
                    self.told(plan.contract.function.name, plan.core.id, finding)
                    break
        return trials
