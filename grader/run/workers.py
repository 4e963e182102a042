"""Mark submissions on this machine's cores."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Generator, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import islice
from multiprocessing.connection import Connection
from multiprocessing.util import Finalize
from typing import TypeVar

from lassocheck.checks.report.data import Report
from lassocheck.grader.run.sandboxed import SandboxedChecker, Setup, our_failure

Key = TypeVar("Key")
Files = Mapping[str, bytes]

# Enough to keep every worker busy, and few enough that memory does not grow with the class.
QUEUED_PER_WORKER = 3
# A forked worker inherits the setup. A spawned one gets it with its tasks: as an argument of its
# start it would overfill a pipe, and the pool would hang if the worker died before reading that.
FORKS = sys.platform == "linux"

_worker: "_Worker"  # each worker process's own


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def mark_all(
    setup: Setup, work: Iterable[tuple[Key, Files]], jobs: int
) -> Iterator[tuple[Key, Report]]:
    """Yields marks as they finish. If a worker dies, whatever was under way is marked again one
    at a time, so that only the submission that kills it goes without."""
    remaining = iter(work)
    while suspects := (yield from _until_broken(setup, remaining, jobs)):
        for suspect in suspects:
            if (yield from _until_broken(setup, iter([suspect]), 1)):
                yield suspect[0], our_failure(BrokenProcessPool("its worker process died"))


def _until_broken(
    setup: Setup, work: Iterator[tuple[Key, Files]], jobs: int
) -> Generator[tuple[Key, Report], None, list[tuple[Key, Files]]]:
    """Returns the work that was under way if a worker died."""
    waiting = list(islice(work, QUEUED_PER_WORKER * jobs))
    if not waiting:
        return []
    running: dict[Future[Report], tuple[Key, Files]] = {}
    with _pool(setup, min(jobs, len(waiting))) as pool, suppress(BrokenProcessPool):
        while waiting or running:
            while waiting:
                future = pool.submit(_mark, waiting[0][1], None if FORKS else setup)
                running[future] = waiting.pop(0)
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                marks = future.result()
                yield running.pop(future)[0], marks
                waiting += islice(work, 1)
    return [*running.values(), *waiting]


@contextmanager
def _pool(setup: Setup, jobs: int) -> Iterator[ProcessPoolExecutor]:
    """Workers hold one end of a pipe, and clean up and exit when ours closes for any reason."""
    context = multiprocessing.get_context("fork" if FORKS else "spawn")
    theirs, ours = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(jobs, context, _start, (setup if FORKS else None, theirs, ours))
    with pool, theirs, ours:
        if FORKS:
            _fork_workers(pool)
        yield pool
        pool.shutdown()  # in good order, when nothing was interrupted


def _fork_workers(pool: ProcessPoolExecutor) -> None:
    """The first task forks them all. Ctrl-C has to wait, as Python drops it during a fork."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        pool.submit(int)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


class _Worker(ExitStack):
    setup: Setup

    def __init__(self) -> None:
        super().__init__()
        self._interruptible = True  # not while the sandbox is half made or half removed

    @cached_property
    def checker(self) -> SandboxedChecker:
        """Opened by the first task, whose failure reaches the grader as an initialiser's cannot."""
        self._interruptible = False
        try:
            return self.enter_context(SandboxedChecker(self.setup))
        finally:
            self._interruptible = True

    def close(self) -> None:
        self._interruptible = False
        super().close()

    def quit(self, *_: object) -> None:
        """As a signal handler, so that the marking cannot go on while the sandbox is removed."""
        if self._interruptible:
            try:
                self.close()
            finally:
                os._exit(1)


def _start(setup: Setup | None, lifeline: Connection, parents_end: Connection) -> None:
    global _worker
    _worker = _Worker()
    if setup:
        _worker.setup = setup
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _worker.quit)
    parents_end.close()
    Finalize(None, _worker.close, exitpriority=0)
    threading.Thread(target=_quit_with, args=[lifeline], daemon=True).start()


def _quit_with(lifeline: Connection) -> None:
    with suppress(OSError):
        lifeline.poll(None)
    while True:  # it may not be interruptible yet, or may miss a signal just before it blocks
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(0.1)


def _mark(files: Files, setup: Setup | None) -> Report:
    if setup:
        _worker.setup = setup
    return _worker.checker.mark(files)
