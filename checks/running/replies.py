"""Decode what a child sends. Any line gives either a checked message or `Garbled`."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, TypeVar

import msgspec
import numpy as np
from msgspec import Meta, Struct

from lassocheck.checks.running.calling import MAX_ITEMS, MAX_MESSAGE, MAX_TRACEBACK
from lassocheck.checks.running.protocol import Fault, Job, Reply
from lassocheck.checks.running.tracing import MAX_VARIABLES, MAX_WRITES
from lassocheck.reference.objectives import Array

FAULT_BYTES = 12 * (MAX_MESSAGE + MAX_TRACEBACK) + 100  # JSON spends up to 12 on a character

_Message = TypeVar("_Message")
_Shape = Annotated[tuple[Annotated[int, Meta(ge=0, le=10**7)], ...], Meta(max_length=8)]
_Items = Annotated[list[tuple[_Shape, bytes] | None], Meta(min_length=1, max_length=MAX_ITEMS)]
_Writes = Annotated[list[tuple[int, float]], Meta(max_length=MAX_WRITES)]


class Garbled(Exception):
    """The child sent something that our own code in it would not."""


class SentFault(Struct, forbid_unknown_fields=True):
    kind: Literal["missing", "raised", "not-numbers", "timeout", "limit"]
    message: Annotated[str, Meta(max_length=MAX_MESSAGE)]
    traceback: Annotated[str, Meta(max_length=MAX_TRACEBACK)]

    def fault(self) -> Fault:
        return Fault(self.kind, self.message, self.traceback)


class Running(Struct, tag=True, forbid_unknown_fields=True):
    number: int


class Loaded(Struct, tag=True, forbid_unknown_fields=True):
    faults: dict[int, SentFault]


class Answer(Struct, forbid_unknown_fields=True):
    ticket: int = 0
    values: list[_Items] = []
    fault: SentFault | None = None
    changed: tuple[int | str, ...] = ()
    overwrote: bool = False
    cut: bool = False
    delegated: str = ""
    seconds: Annotated[float, Meta(ge=0, le=1e6)] = 0.0
    writes: Annotated[list[_Writes], Meta(max_length=MAX_VARIABLES)] = []

    def reply(self) -> Reply:
        if self.fault:
            fault = self.fault.fault()
            return Reply(fault=fault, delegated=self.delegated, seconds=self.seconds, cut=self.cut)
        values = tuple(tuple(item and _array(*item) for item in items) for items in self.values)
        observed = self.changed, self.overwrote, self.delegated, self.seconds, self.writes
        return Reply(values, None, *observed, self.cut)


_ANSWER = msgspec.json.Decoder(Answer)
_PROGRESS: msgspec.json.Decoder[Running | Loaded] = msgspec.json.Decoder(Running | Loaded)


def _array(shape: tuple[int, ...], data: bytes) -> Array:
    if 8 * math.prod(shape) != len(data) or math.prod(filter(None, shape)) > 10**7:
        raise Garbled
    return np.ndarray(shape, "<f8", data).copy()


def _decode(decoder: msgspec.json.Decoder[_Message], line: bytes) -> _Message:
    try:
        return decoder.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Garbled from error


def longest_reply(job: Job) -> int:
    """In bytes: base64 spends under 11 on a number."""
    return FAULT_BYTES + sum(11 * room + 1000 for _, _, room in job.packed[0])


def decode_reply(line: bytes, job: Job, ticket: int, forbidden: Sequence[str]) -> Reply:
    answer = _decode(_ANSWER, line)
    if (
        answer.ticket != ticket
        or (answer.delegated and answer.delegated not in forbidden)
        or (not answer.fault and len(answer.values) != len(job.calls))
        or not all(any(items) for items in answer.values)
        or not all(_is_argument(key, job) for key in answer.changed)
    ):
        raise Garbled
    return answer.reply()


def _is_argument(key: int | str, job: Job) -> bool:
    return any(key in call.kwargs or key in range(len(call.args)) for call in job.calls)


def decode_progress(line: bytes, statements: int) -> Running | Loaded:
    message = _decode(_PROGRESS, line)
    numbers = [message.number] if isinstance(message, Running) else message.faults
    if not all(0 <= number < statements for number in numbers):
        raise Garbled
    return message
