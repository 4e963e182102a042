"""Run live functions in this process. Nothing is confined, so this is for one's own code."""

import contextlib
import ctypes
import os
import random
import sys
import sysconfig
import threading
import time
import warnings
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from lassocheck.checks.loading.program import Statement
from lassocheck.checks.running.calling import Caller, swap_entropy
from lassocheck.checks.running.clock import TICK, Clock, asleep, timeout
from lassocheck.checks.running.delegation import Watch
from lassocheck.checks.running.patching import Patcher
from lassocheck.checks.running.protocol import NO_PATCH, Fault, Job, OutOfTime, Reply
from lassocheck.checks.running.replies import Answer
from lassocheck.checks.running.uninitialised import junk_in_empty_arrays


class _Expired(BaseException):
    """Raised inside a function that has run out of time."""


class _Watchdog(threading.Thread):
    """Interrupts the thread that made it, again and again, while a task is overdue."""

    def __init__(self, seconds: float) -> None:
        super().__init__(daemon=True)
        self.task: int | None = None
        self.overdue: int | None = None
        self.too_busy: OutOfTime | None = None
        self.finished = threading.Event()
        self._seconds = seconds
        self._watched = ctypes.c_ulong(threading.get_ident())
        native_id = threading.get_native_id()
        self._clock = Clock(time.process_time, lambda: asleep([native_id]))

    def run(self) -> None:
        interrupt, error = ctypes.pythonapi.PyThreadState_SetAsyncExc, ctypes.py_object(_Expired)
        while not self.finished.wait(TICK):
            task = self.task
            try:
                expired = self._clock.expired(task, self._seconds)
            except OutOfTime as too_busy:
                self.too_busy, expired = too_busy, True
            if expired and task is not None and task == self.task:
                self.overdue = task
                interrupt(self._watched, error)


@contextlib.contextmanager
def _undisturbed() -> Iterator[None]:
    """Keep a function's output, settings and random draws from the code around it."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    entropy = swap_entropy(random.getrandbits)
    # A notebook's warning filters may be part of its solver. Those of pytest are for its tests.
    under_pytest = "PYTEST_CURRENT_TEST" in os.environ
    try:
        with (
            Path(os.devnull).open("w", encoding="utf-8", errors="replace") as nowhere,
            contextlib.redirect_stdout(nowhere),
            contextlib.redirect_stderr(nowhere),
            warnings.catch_warnings(action="ignore" if under_pytest else None),
            np.errstate(**np.geterr()),
            contextlib.nullcontext() if "numba" in sys.modules else junk_in_empty_arrays(),
        ):
            yield
    finally:
        swap_entropy(entropy)
        random.setstate(python_state)
        np.random.set_state(numpy_state)


class LocalRunner:
    slow = ()  # live functions cannot be watched

    def __init__(
        self, functions: Mapping[str, Callable[..., Any]], forbidden: Sequence[str] = ()
    ) -> None:
        self._functions = dict(functions)
        homes = (f.__globals__ for f in functions.values() if hasattr(f, "__globals__"))
        # A decorated function has its decorator's globals.
        self._home: dict[str, Any] = max(homes, key=lambda h: len(h.keys() & functions), default={})
        self._patcher = Patcher({"": self._home}, [self._functions])
        self._forbidden = forbidden
        codes = [getattr(function, "__code__", None) for function in functions.values()]
        own = {code.co_filename for code in codes if code}
        libraries = (*map(sysconfig.get_path, ("stdlib", "purelib")), str(Path(__file__).parent))
        self._caller = Caller(
            lambda file: file in own or not file.startswith(libraries),
            interruptions=(KeyboardInterrupt, _Expired),
        )

    @property
    def load_faults(self) -> Sequence[tuple[Statement, Fault]]:
        return ()

    def restart(self) -> None:
        """Live functions cannot be loaded afresh."""

    def run(self, function: str, jobs: Sequence[Job], seconds: float) -> list[Reply]:
        known = ChainMap(self._functions, self._home)
        replies: list[Reply] = []
        watchdog = _Watchdog(seconds)
        watchdog.start()
        try:
            with _undisturbed(), Watch(self._forbidden) as watch, contextlib.suppress(_Expired):
                for number, job in enumerate(jobs):
                    watch.begin()
                    try:
                        watchdog.task = number
                        answer = self._caller.answer(function, known, self._patcher, job.packed)
                    finally:
                        watchdog.task = None
                    answer["delegated"] = watch.end("fault" in answer)
                    replies.append(msgspec.convert(answer, Answer).reply())
                    if replies[-1].ends_run or watchdog.overdue is not None:
                        break
        finally:
            watchdog.finished.set()
            watchdog.join()
            self._patcher.use(NO_PATCH)
        if watchdog.too_busy:
            raise watchdog.too_busy
        if watchdog.overdue is not None:
            replies[watchdog.overdue :] = [Reply(fault=timeout(seconds), seconds=seconds)]
        return replies
