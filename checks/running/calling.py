"""Call a function and turn what it returns into plain numbers.

The child process imports this, so it keeps to Python 3.9, the standard library and NumPy.
"""

from __future__ import annotations

import contextlib
import copy
import functools
import linecache
import math
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import PurePath
from random import seed as seed_python
from time import process_time
from typing import Any, NamedTuple

import numpy
from numpy import asarray, frombuffer, generic, ndarray
from numpy.random import bit_generator
from numpy.random import seed as seed_numpy

from lassocheck.checks.running.patching import Patch, Patcher
from lassocheck.checks.running.reseeding import reseeded
from lassocheck.checks.running.shortening import SHORTENER
from lassocheck.checks.running.tracing import Tracer

MAX_ITEMS = 12  # of a returned tuple
MAX_MESSAGE = 500
MAX_TRACEBACK = 2500
MAX_FRAMES = 6

# Only builtins cross to the child, whose NumPy may not read the pickles of ours.
Packed = tuple[Any, ...]
PackedCall = tuple[tuple[Packed, ...], dict[str, Packed], int]
PackedJob = tuple[tuple[PackedCall, ...], bool, tuple[Any, ...], int, tuple[Any, ...]]
Numbers = tuple[tuple[int, ...], bytes]  # a shape, and float64 data in C order


class Manner(NamedTuple):
    """How a job's calls are made, beyond their arguments."""

    source: str = ""  # defines `call`, which takes the arguments and uses the function
    whole: bool = False  # every number in the result counts, however it is nested
    streams: bool = False  # each call gets other random numbers
    reseeded: bool = False  # even if the function sets a seed
    sweeps: int = 0  # if given, loops of sweeps and any trace may be cut short


class NotNumbers(Exception):
    """A result cannot be read as real numbers."""


class Endless(BaseException):
    """Raised at the head of a loop that will not give an answer."""


def swap_entropy(source: Callable[[int], int]) -> Callable[[int], int]:
    """Set where an unseeded default_rng() gets its seed, and return the source that it had.

    With `random.getrandbits`, which each call resets, its draws repeat.
    """
    earlier: Callable[[int], int] = vars(bit_generator)["randbits"]
    vars(bit_generator)["randbits"] = source
    return earlier


def pack_call(args: Sequence[Any], kwargs: dict[str, Any]) -> PackedCall:
    """The arguments as builtins, and how many numbers the answer may hold."""
    inputs = sum(getattr(value, "size", 1) for value in (*args, *kwargs.values()))
    room = min(20_000 + 25 * inputs, 4_000_000)
    return tuple(map(_pack, args)), {key: _pack(value) for key, value in kwargs.items()}, room


def _pack(value: Any) -> Packed:
    if isinstance(value, ndarray):
        order: Any = "F" if value.flags.fnc else "C"
        return "array", value.tobytes(order), value.dtype.str, value.shape, order
    if isinstance(value, generic):
        return "scalar", value.tobytes(), value.dtype.str
    return "plain", value


def _unpack(packed: Packed) -> Any:
    if packed[0] == "array":
        _, data, dtype, shape, order = packed
        return ndarray(shape, dtype, data, order=order).copy(order)
    if packed[0] == "scalar":
        return frombuffer(packed[1], packed[2])[0]
    return copy.copy(packed[1])


def _was_changed(value: Any, packed: Packed) -> bool:
    if packed[0] != "array":
        return False
    return bool(value.shape != packed[3] or value.tobytes(packed[4]) != packed[1])


def _kind(value: Any) -> str:
    return f"a value of type {type(value).__name__}"


def _numbers(value: Any, room: int) -> Numbers:
    if value is None:
        raise NotNumbers("returned None")
    try:
        array = asarray(value)
    except Exception:
        raise NotNumbers(f"returned {_kind(value)} that is not one array of numbers") from None
    if array.dtype.kind not in "biuf":
        held = {"c": "complex numbers", "U": "text"}.get(array.dtype.kind, "other objects")
        what = f"{_kind(value)} holding {held}" if array.ndim else _kind(value)
        raise NotNumbers(f"returned {what}, not real numbers")
    if math.prod(max(length, 1) for length in array.shape) > room or array.ndim > 8:
        raise NotNumbers(f"returned an array of shape {array.shape}, which is far too large")
    return array.shape, array.astype("<f8", copy=False).tobytes()


def _read(result: Any, unpack: bool, room: int) -> list[Numbers | None]:
    """The result as one array if it can be, or else item by item."""
    if not (unpack and isinstance(result, (tuple, list))):
        try:
            return [_numbers(result, room)]
        except NotNumbers:
            if not isinstance(result, tuple):
                raise
    items: list[Numbers | None] = []
    for item in result[:MAX_ITEMS]:
        try:
            numbers = _numbers(item, room)
        except NotNumbers:
            items.append(None)
        else:
            items.append(numbers)
            room = max(room - len(numbers[1]) // 8, 1)
    if not any(items):
        raise NotNumbers(f"returned {_kind(result)} that holds no real numbers")
    return items


def _leaves(value: Any) -> list[Any]:
    """The arrays in a result, in order. A dict's are in the order of its keys."""
    if isinstance(value, Mapping):
        value = tuple(value[key] for key in sorted(value))
    elif isinstance(value, (set, frozenset)):
        value = sorted(value)
    elif isinstance(value, Iterator):
        value = list(value)
    if not isinstance(value, (tuple, list)):
        return [value]
    if isinstance(value, list) or len(value) > MAX_ITEMS:
        with contextlib.suppress(ValueError):  # they differ in shape
            if asarray(value).dtype.kind != "O":
                return [value]
    return [leaf for item in value for leaf in _leaves(item)]


def _read_whole(result: Any, room: int) -> list[Numbers | None]:
    leaves = _leaves(result) or [[]]
    if len(leaves) > MAX_ITEMS:
        leaves[MAX_ITEMS - 1 :] = [numpy.hstack(list(map(numpy.ravel, leaves[MAX_ITEMS - 1 :])))]
    return _read(tuple(leaves), True, room) if len(leaves) > 1 else [_numbers(leaves[0], room)]


@functools.lru_cache(64)
def _compiled_call(source: str) -> Any:
    return compile(source, "<call>", "exec")


def _answer(
    function: Callable[..., Any], calls: Sequence[PackedCall], unpack: bool, manner: Manner
) -> Any:
    values: list[list[Numbers | None]] = []
    changed: dict[int | str, None] = {}
    overwrote = False
    earlier, earlier_room = None, 0
    for number, (packed_args, packed_kwargs, room) in enumerate(calls):
        args = [_unpack(packed) for packed in packed_args]
        kwargs = {key: _unpack(packed) for key, packed in packed_kwargs.items()}
        seed_python(number * manner.streams)
        seed_numpy(number * manner.streams)
        result = function(*args, **kwargs)
        for position, packed in enumerate(packed_args):
            if _was_changed(args[position], packed):
                changed[position] = None
        for key, packed in packed_kwargs.items():
            if _was_changed(kwargs[key], packed):
                changed[key] = None
        if values and not (manner.whole or isinstance(earlier, float)):
            overwrote = overwrote or _read(earlier, unpack, earlier_room)[0] != values[-1][0]
        values.append(_read_whole(result, room) if manner.whole else _read(result, unpack, room))
        earlier, earlier_room = result, room
    return {"values": values, "changed": list(changed), "overwrote": overwrote}


def fault(kind: str, message: str, trace: str = "") -> dict[str, str]:
    return {
        "kind": kind,
        "message": _clip(message, MAX_MESSAGE),
        "traceback": _clip(trace, MAX_TRACEBACK),
    }


def _clip(text: str, length: int) -> str:
    text = text[: length + 1].encode("utf-8", "replace").decode("utf-8")
    return text if len(text) <= length else text[: length - 1] + "…"


class Caller(NamedTuple):
    """Runs jobs, and describes failures in terms of the author's own files."""

    is_own: Callable[[str], bool]  # of a file name
    interruptions: tuple[type[BaseException], ...] = ()  # not the function's doing

    def answer(
        self, name: str, functions: Mapping[str, Any], patcher: Patcher, job: PackedJob
    ) -> dict[str, Any]:
        calls, unpack, patch, traced, how = job
        manner, name = Manner(*how), name.partition(".")[0]
        started, tracer = process_time(), Tracer(self.is_own, traced, briefly=bool(manner.sweeps))
        try:
            patcher.use(Patch(*patch))
            function = functions.get(name)
            if not callable(function):
                state = "not defined" if function is None else "not a function"
                return {"fault": fault("missing", f"{name} is {state}")}
            if manner.source:
                scope = {"np": numpy, name: function}
                exec(_compiled_call(manner.source), scope)
                function = scope["call"]
            if manner.reseeded:
                function = reseeded(function, functions)
            SHORTENER.begin(manner.sweeps)
            with tracer.watching() if traced else contextlib.nullcontext():
                answer: dict[str, Any] = _answer(function, calls, unpack, manner)
            answer["writes"] = tracer.writes
        except self.interruptions:
            raise
        except BaseException as error:
            answer = {"fault": self.describe(error)}
        answer["cut"] = bool(manner.sweeps and (SHORTENER.cuts or traced))
        SHORTENER.begin(0)
        answer["seconds"] = process_time() - started
        return answer

    def describe(self, error: BaseException) -> dict[str, str]:
        if isinstance(error, NotNumbers):
            return fault("not-numbers", str(error))
        if isinstance(error, Endless):
            return fault("timeout", str(error), self._trace(error))
        if isinstance(error, MemoryError):
            return fault("limit", "asked for more memory than is allowed", self._trace(error))
        try:
            detail = str(error)
        except Exception:
            detail = ""
        name = type(error).__name__
        return fault("raised", f"{name}: {detail}" if detail else name, self._trace(error))

    def _trace(self, error: BaseException) -> str:
        return self.quoted(
            (frame.f_code.co_filename, line or 0, frame.f_code.co_name)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if self.is_own(frame.f_code.co_filename) and frame.f_code.co_filename != "<call>"
        )

    def quoted(self, frames: Iterable[tuple[str, int, str]]) -> str:
        """Each is a file, a line and a function. Recursion is shown once."""
        lines = []
        for file, line, name in list(dict.fromkeys(frames))[-MAX_FRAMES:]:
            place = PurePath(file).name if PurePath(file).is_absolute() else file
            lines.append(f"{place}, line {line}" + ("" if name == "<module>" else f", in {name}"))
            lines.append("    " + _clip(linecache.getline(file, line).strip(), 200))
        return "\n".join(lines)
