"""Mark submissions on a Dask cluster, whose workers share no disk with us."""

import asyncio
import threading
import uuid
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import lassocheck
from lassocheck import checks, grader, reference
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.report.data import Report
from lassocheck.grader.results.provenance import code_digest
from lassocheck.grader.run.batch import survey
from lassocheck.grader.run.sandboxed import SandboxedChecker, Setup, our_failure
from lassocheck.grader.run.workers import QUEUED_PER_WORKER, Files, Key
from lassocheck.grader.sandbox import Isolation

try:
    import distributed
    from distributed.comm.core import CommClosedError
except ModuleNotFoundError:
    raise Refusal(
        "--scheduler needs Dask. Install lassocheck again with its `cluster` extra: "
        'in its folder, pip install ".[cluster]"'
    ) from None

CONNECT_SECONDS = 10
WORKERLESS_SECONDS = 120
POLL_SECONDS = 2
RESUME = "Finished results are kept: run the same command again to go on."

# Taken on import, because a worker keeps running old code after an upgrade.
CODE = code_digest(checks, grader, reference)

Versions = dict[str, str]


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise Refusal(
            f"No Dask scheduler answers at {address!r} ({error}). "
            "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
        ) from None
    with client:
        try:
            yield Cluster(client)
        except (distributed.CancelledError, CommClosedError) as error:
            raise Refusal(f"The connection to {address} was lost. {RESUME}") from error


@dataclass
class Cluster:
    """`survey` and `mark_all` stand in for the local ones, and are called in that order."""

    client: distributed.Client
    versions: Versions | None = None

    def survey(self, assignment: Assignment, isolation: Isolation) -> Versions:
        """The software that all the workers have. This machine's plays no part."""
        self._threads()
        found = self.client.run(_survey_aside, assignment, isolation, CODE, on_error="return")
        for worker, answer in found.items():
            with _on(worker):
                if isinstance(answer, Refusal):
                    raise answer
                if isinstance(answer, Exception):
                    raise Refusal(f"It cannot run this lassocheck: {answer!r}")
                self.versions = self.versions or answer
                _require_same(answer, self.versions)
        if self.versions is None:
            raise Refusal("The cluster's workers have all left. Start some with `dask worker`.")
        return self.versions

    def mark_all(
        self, setup: Setup, work: Iterable[tuple[Key, Files]], jobs: int
    ) -> Iterator[tuple[Key, Report]]:
        """Dask blames all that a worker held when it died. Those that it gives up on are marked
        again one at a time, so that only the submission that kills workers goes without."""
        assert self.versions
        checkers = Checkers(setup, self.versions)
        try:
            self.client.register_plugin(_Janitor(self.client.id, checkers.name))
        except ImportError as error:
            raise Refusal(f"Install lassocheck on the scheduler too ({error}).") from None
        self.client.register_plugin(checkers)
        try:
            for suspect in (yield from self._marks(checkers.name, iter(work))):
                if (yield from self._marks(checkers.name, iter([suspect]))):
                    yield suspect[0], our_failure(RuntimeError("its cluster workers died"))
        finally:
            if self.client.status == "running":
                with suppress(OSError):  # the janitor is there for that
                    self.client.unregister_worker_plugin(checkers.name)

    def _marks(
        self, name: str, work: Iterator[tuple[Key, Files]]
    ) -> Generator[tuple[Key, Report], None, list[tuple[Key, Files]]]:
        """Returns the work that Dask gave up on."""
        running: dict[distributed.Future[Report], tuple[Key, Files]] = {}
        suspects: list[tuple[Key, Files]] = []
        while True:
            room = QUEUED_PER_WORKER * self._threads() - len(running)
            for key, files in islice(work, max(room, 0)):
                running[self.client.submit(_mark, name, files, pure=False)] = key, files
            if not running:
                return suspects
            with suppress(TimeoutError):  # time to count the workers again
                for future in distributed.wait([*running], POLL_SECONDS, "FIRST_COMPLETED").done:
                    try:
                        marks = future.result(POLL_SECONDS)
                    except distributed.KilledWorker:
                        suspects.append(running.pop(future))
                    else:
                        yield running.pop(future)[0], marks

    def _threads(self) -> int:
        """How many submissions can be marked at once. Waits for a worker if there is none."""
        while self.client.status == "running":
            if threads := sum(self.client.nthreads().values()):
                return int(threads)
            try:
                self.client.wait_for_workers(1, WORKERLESS_SECONDS)
            except TimeoutError:
                raise Refusal(
                    f"The cluster has had no workers for {WORKERLESS_SECONDS} s. "
                    f"Start some with `dask worker`. {RESUME}"
                ) from None
        raise distributed.CancelledError


class Checkers(distributed.WorkerPlugin):
    """One run's checkers on one worker, made as its threads need them. Dask sends this to every
    worker, also to those that join later. The bank stays in memory."""

    def __init__(self, setup: Setup, versions: Versions) -> None:
        self.name = f"lassocheck-{uuid.uuid4().hex}"
        self._setup = replace(setup, private=())
        # A worker may see our disk after all. As text, because its system may not be ours.
        self._private = [str(path.resolve()) for path in setup.private]
        self._versions = versions
        self._code = CODE

    def setup(self, worker: distributed.Worker) -> None:
        self._worker = worker
        self._lock = threading.Lock()
        self._idle: list[SandboxedChecker] = []
        self._ended = False

    def teardown(self, worker: distributed.Worker) -> None:
        with self._lock:
            self._ended = True
            while self._idle:
                self._idle.pop().close()

    def mark(self, files: Files) -> Report:
        with self._lock:
            idle = self._idle.pop() if self._idle else None
        checker = idle or self._open()
        try:
            return checker.mark(files)
        finally:
            with self._lock:
                if self._ended:
                    checker.close()
                else:
                    self._idle.append(checker)

    def _open(self) -> SandboxedChecker:
        setup, worker = self._setup, self._worker
        # Dask spills other students' files and marks into the worker's folder.
        private = tuple(map(Path, [*self._private, worker.local_directory]))
        with _on(worker.address):
            _require_same(_survey(setup.assignment, setup.isolation, self._code), self._versions)
            return SandboxedChecker(replace(setup, private=private))


class _Janitor(distributed.SchedulerPlugin):
    """Takes a run's checkers and bank off the cluster, even if its client was killed."""

    def __init__(self, client: str, name: str) -> None:
        self.name, self._client = name, client

    def remove_client(self, scheduler: distributed.Scheduler, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self.name)
            if self.name in scheduler.worker_plugins:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.name)


@contextmanager
def _on(worker: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"Worker {worker}: {refusal}") from None


def _mark(name: str, files: Files) -> Report:
    checkers = distributed.get_worker().plugins[name]
    assert isinstance(checkers, Checkers)
    return checkers.mark(files)


async def _survey_aside(assignment: Assignment, isolation: Isolation, code: str) -> Versions:
    """Building the course's environment must not stop the worker's heartbeat."""
    return await asyncio.to_thread(_survey, assignment, isolation, code)


def _survey(assignment: Assignment, isolation: Isolation, code: str) -> Versions:
    if code != CODE:
        raise Refusal(
            f"Its lassocheck ({lassocheck.__version__}) is not the same code as yours. "
            "Install the same one everywhere, and restart the workers."
        )
    versions = survey(assignment, isolation)
    if isolation == "user":
        from lassocheck.grader.sandbox import seccomp

        if reason := seccomp.obstacle():
            raise Refusal(f"Student code could connect to the cluster and control it: {reason}.")
    return versions


def _require_same(versions: Versions, expected: Versions) -> None:
    if differences := [
        f"{name} {versions.get(name, 'missing')} (others: {expected.get(name, 'missing')})"
        for name in sorted(versions | expected)
        if versions.get(name) != expected.get(name)
    ]:
        raise Refusal(
            f"It has {', '.join(differences)}. A grade must not depend on the worker: "
            "install the same versions on all, or pin them in environment.requirements."
        )
