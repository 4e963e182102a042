"""Watch a call for variables that change one number at a time.

The child process imports this, so it keeps to Python 3.9, the standard library and NumPy.
"""

from __future__ import annotations

import contextlib
import math
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

import numpy as np

MAX_LINES = 20_000
MAX_WRITES = 100  # to one variable, which ends the trace
FEW_WRITES = 12  # which are enough for most solvers
MAX_VARIABLES = 20
_LARGEST = 100_000  # a history of sweeps may be one array


class Tracer:
    def __init__(self, is_own: Callable[[str], bool], width: int, *, briefly: bool = False) -> None:
        self._most_writes = FEW_WRITES if briefly else MAX_WRITES
        self._is_own = is_own
        self._widths = (width, width + 1)  # there may be an intercept
        self._lines_left = MAX_LINES
        self._seen: dict[tuple[str, str], tuple[bytes, tuple[int, ...]]] = {}
        self._lengths: dict[tuple[str, str], int] = {}
        self._writes: dict[tuple[str, str], list[tuple[int, float]]] = {}

    @property
    def writes(self) -> list[list[tuple[int, float]]]:
        """For each variable, the position and the new value of each such change."""
        return sorted(self._writes.values(), key=len)[-MAX_VARIABLES:]

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        earlier = sys.gettrace()
        sys.settrace(self._event)
        try:
            yield
        finally:
            sys.settrace(earlier)

    def shown(self, key: tuple[str, str], value: Any) -> bool:
        """For code that reports its own variables. Returns whether to go on."""
        self._lines_left -= 1
        self._look(key, value)
        return self._lines_left > 0

    def _event(self, frame: FrameType, event: str, _: Any) -> Any:
        code = frame.f_code
        if event == "call" and not self._is_own(code.co_filename):
            return None
        self._lines_left -= 1
        if self._lines_left < 0:
            sys.settrace(None)
            return None
        shared = {name: frame.f_globals.get(name) for name in code.co_names}
        for name, value in {**shared, **frame.f_locals}.items():
            self._look((code.co_name, name), value)
            if name in frame.f_locals and type(value).__module__ == frame.f_globals.get("__name__"):
                for attribute, held in getattr(value, "__dict__", {}).items():
                    self._look((name, attribute), held)
        return self._event

    def _look(self, key: tuple[str, str], value: Any) -> None:
        if isinstance(value, list) and len(value) <= self._widths[1]:
            grew, self._lengths[key] = self._lengths.get(key) == len(value) - 1, len(value)
            if grew and isinstance(value[-1], (int, float)):
                self._wrote(key, len(value) - 1, float(value[-1]))
                self._seen.pop(key, None)
        if not isinstance(value, np.ndarray):
            is_vector = isinstance(value, (list, tuple, dict)) or hasattr(value, "to_numpy")
            if not is_vector or isinstance(value, type) or len(value) not in self._widths:
                return
            try:
                value = np.array(list(value.values()) if isinstance(value, dict) else value, float)
            except (TypeError, ValueError):
                return
        if value.dtype.kind != "f" or value.size > _LARGEST:
            return
        now = value.tobytes(), value.shape
        before, self._seen[key] = self._seen.get(key, now), now
        axes = [axis for axis, length in enumerate(value.shape) if length in self._widths]
        if before == now or before[1] != now[1] or len(before[0]) != len(now[0]) or not axes:
            return
        new, old = (np.frombuffer(data, value.dtype) for data, _ in (now, before))
        changed = np.flatnonzero((new != old) & ~np.isnan(new))
        if len(changed) == 1:
            position = np.unravel_index(changed[0], value.shape)[axes[-1]]
            self._wrote(key, int(position), float(new[changed[0]]))

    def _wrote(self, key: tuple[str, str], position: int, number: float) -> None:
        writes = self._writes.setdefault(key, [])
        if len(writes) == self._most_writes:
            self._lines_left = 0
        elif math.isfinite(number):
            writes.append((position, number))
