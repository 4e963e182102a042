"""A busy machine changes no verdict."""

from types import SimpleNamespace

import pytest

from lassocheck.checks.running import clock
from lassocheck.checks.running.protocol import OutOfTime


def seconds_until_timeout(monkeypatch, cpu_share, asleep=False):
    """How long a task with 3 s may go on, given this share of a core."""
    now = 0.0
    monkeypatch.setattr(clock, "time", SimpleNamespace(monotonic=lambda: now))
    timer = clock.Clock(lambda: now * cpu_share, lambda: asleep)
    while not timer.expired("task", 3.0):
        now += clock.TICK
    return now


@pytest.mark.parametrize(
    ("cpu_share", "asleep", "expected"),
    [(1.0, False, 3), (0.1, False, 30), (2.0, False, 1.5), (0.0, True, 3), (0.5, True, 3)],
)
def test_computing_and_sleeping_are_charged_but_not_queueing(
    monkeypatch, cpu_share, asleep, expected
):
    assert seconds_until_timeout(monkeypatch, cpu_share, asleep) == pytest.approx(expected, abs=0.1)


def test_a_starved_task_gets_no_verdict(monkeypatch):
    with pytest.raises(OutOfTime):
        seconds_until_timeout(monkeypatch, 0.001)
