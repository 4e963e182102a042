"""What the judge asks of a solver, and what comes back."""

import pickle
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Protocol, Self

from lassocheck.checks.loading.program import Statement
from lassocheck.checks.running.calling import Manner, PackedCall, PackedJob, pack_call
from lassocheck.checks.running.patching import Patch
from lassocheck.reference.objectives import Array

NO_PATCH = Patch()


@dataclass(frozen=True)
class Call:
    """Arguments are arrays (whose dtype and memory order count), numbers, text or None."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def packed(self) -> PackedCall:
        return pack_call(self.args, self.kwargs)


@dataclass(frozen=True, eq=False)
class Job:
    """The calls for one case. Jobs are reused for every student, so their encoding can be kept."""

    calls: tuple[Call, ...]
    unpack: bool = False  # the contract returns a tuple: never read it as one array
    traced: int = 0  # if given, watch how vectors of this length change
    patch: Patch = NO_PATCH
    manner: Manner = field(default_factory=Manner)

    def under(self, patch: Patch) -> Self:
        return self if patch == self.patch else replace(self, patch=patch)

    @cached_property
    def packed(self) -> PackedJob:
        calls = tuple(call.packed for call in self.calls)
        return calls, self.unpack, tuple(self.patch), self.traced, tuple(self.manner)

    @cached_property
    def pickled(self) -> bytes:
        return pickle.dumps(self.packed, protocol=4)


@dataclass(frozen=True)
class Fault:
    """Why a job or a statement gave no answer."""

    kind: Literal["missing", "raised", "not-numbers", "timeout", "died", "limit"]
    message: str  # "ValueError: ...", "returned None", "used more than 2048 MB"
    traceback: str = ""  # the student's own frames, by cell and line


@dataclass(frozen=True)
class Reply:
    # For each call, the float64 array that it returned. A tuple that is not one array gives an
    # entry for each of its first few items, with None for an item that is not numbers.
    values: tuple[tuple[Array | None, ...], ...] = ()
    fault: Fault | None = None
    changed: tuple[int | str, ...] = ()  # positions or keywords of arguments that were written to
    overwrote: bool = False  # a call changed the array that the call before it returned
    delegated: str = ""  # the forbidden module that ran during the job
    seconds: float = 0.0  # CPU time by the child's own account: for budgets, never for marks
    writes: Sequence[Sequence[tuple[int, float]]] = ()  # of a traced job: see Tracer
    cut: bool = False  # the job's `sweeps` ended something early

    @property
    def timed_out(self) -> bool:
        return self.fault is not None and self.fault.kind == "timeout"

    @property
    def endless(self) -> bool:
        """Whether it timed out in a loop that gets nowhere, which the traceback shows."""
        return self.timed_out and bool(self.fault and self.fault.traceback)

    @property
    def ends_run(self) -> bool:
        return self.fault is not None and self.fault.kind in ("timeout", "died", "limit")


class OutOfTime(Exception):
    """The whole submission's allowance is spent, or the machine is too busy to tell."""


class Runner(Protocol):
    @property
    def slow(self) -> Collection[str]:
        """The functions that timed out, were watched, and showed no endless loop."""

    @property
    def load_faults(self) -> Sequence[tuple[Statement, Fault]]:
        """The needed statements that failed while loading."""

    def run(self, function: str, jobs: Sequence[Job], seconds: float) -> list[Reply]:
        """Answer the jobs in order, allowing each `seconds`.

        The list ends early after a "timeout", "died" or "limit" fault; the next run reloads.
        """

    def restart(self) -> None:
        """Forget whatever earlier calls left behind, where that is possible."""
