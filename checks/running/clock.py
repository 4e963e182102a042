"""Charge for time spent computing or asleep, but not for time spent waiting for a core."""

import contextlib
import time
from collections.abc import Callable, Iterable

import psutil

from lassocheck.checks.running.protocol import Fault, OutOfTime

TICK = 0.025
_LONGEST_TICK = 1.0  # any longer, and it was we who were suspended
_PATIENCE = 30  # the wall-clock backstop, as a multiple of the allowance
_LEAST_PATIENCE = 60.0


def timeout(seconds: float) -> Fault:
    return Fault("timeout", f"did not finish in {seconds:g} s")


def asleep(threads: Iterable[int]) -> bool:
    """Whether none of these threads is using, or waiting for, a core or the disk."""
    if not psutil.LINUX:
        # Threads show no state here. With cores to spare, nothing is waiting for one.
        return psutil.cpu_percent() < 75
    for thread in threads:
        with contextlib.suppress(psutil.NoSuchProcess):
            if psutil.Process(thread).status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP):
                return False
    return True


class Clock:
    """Times a series of tasks from outside, by sampling. It errs in the task's favour."""

    def __init__(self, cpu_seconds: Callable[[], float], is_asleep: Callable[[], bool]) -> None:
        self.total = 0.0
        self._cpu_seconds = cpu_seconds
        self._is_asleep = is_asleep
        self._cpu = cpu_seconds()
        self._sampled = time.monotonic()
        self._task: object = None
        self._charged = self._waited = 0.0

    @property
    def due(self) -> bool:
        return time.monotonic() - self._sampled >= TICK

    def sample(self) -> float:
        """Add the CPU time used since the last sample to the total, and return it."""
        used = max(self._cpu_seconds() - self._cpu, 0.0)
        self._cpu += used
        self._sampled = time.monotonic()
        self.total += used
        return used

    def expired(self, task: object, allowance: float) -> bool:
        """Call this after each TICK spent waiting, with the task that is now running."""
        waited = min(time.monotonic() - self._sampled, _LONGEST_TICK)
        used = self.sample()
        if task != self._task:  # it may have only just begun
            self._task, self._charged, self._waited = task, 0.0, 0.0
            self.total += self._slept(TICK - used)
            return False
        slept = self._slept(waited - used)
        self.total += slept
        self._charged += used + slept
        self._waited += waited
        if self._charged > allowance:
            return True
        if self._waited > max(_PATIENCE * allowance, _LEAST_PATIENCE):
            raise OutOfTime("the machine is too busy to tell whether the code would finish")
        return False

    def _slept(self, idle: float) -> float:
        return idle if idle > 0 and self._is_asleep() else 0.0
