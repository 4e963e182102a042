"""Run live functions in this process. Nothing is confined, so this is for one's own code."""

import contextlib
import ctypes
import os
import random
import sysconfig
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from lassocheck.checks.program import Statement
from lassocheck.checks.running.calling import Caller
from lassocheck.checks.running.clock import TICK, Clock, asleep
from lassocheck.checks.running.delegation import Watch
from lassocheck.checks.running.protocol import Fault, Job, OutOfTime, Reply
from lassocheck.checks.running.replies import Answer


class _Expired(BaseException):
    """Raised inside a function that has run out of time."""


class _Watchdog(threading.Thread):
    """Interrupts the thread that made it, again and again, while a task is overdue."""

    def __init__(self, seconds: float) -> None:
        super().__init__(daemon=True)
        self.task: object = None
        self.overdue = False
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
            if expired and task is not None and task is self.task:
                self.overdue = True
                interrupt(self._watched, error)


@contextlib.contextmanager
def _undisturbed() -> Iterator[None]:
    """Keep a function's output, warnings and random draws from the session around it."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        with (
            Path(os.devnull).open("w", encoding="utf-8", errors="replace") as nowhere,
            contextlib.redirect_stdout(nowhere),
            contextlib.redirect_stderr(nowhere),
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
        ):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


class LocalRunner:
    def __init__(
        self, functions: Mapping[str, Callable[..., Any]], forbidden: Sequence[str] = ()
    ) -> None:
        self._functions = functions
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
        replies: list[Reply] = []
        watchdog = _Watchdog(seconds)
        watchdog.start()
        try:
            with _undisturbed(), Watch(self._forbidden) as watch:
                for job in jobs:
                    with contextlib.suppress(_Expired):
                        reply = self._answer(function, job, watch, watchdog)
                    if watchdog.overdue:
                        late = Fault("timeout", f"did not finish in {seconds:g} s")
                        reply = Reply(fault=late, seconds=seconds)
                    replies.append(reply)
                    if reply.ends_run:
                        break
        finally:
            watchdog.finished.set()
            watchdog.join()
        if watchdog.too_busy:
            raise watchdog.too_busy
        return replies

    def _answer(self, name: str, job: Job, watch: Watch, watchdog: _Watchdog) -> Reply:
        watch.begin()
        try:
            watchdog.task = object()
            answer = self._caller.answer(name, self._functions.get(name), job.packed, job.unpack)
        finally:
            watchdog.task = None
        answer["delegated"] = watch.end("fault" in answer)
        return msgspec.convert(answer, Answer).reply()
