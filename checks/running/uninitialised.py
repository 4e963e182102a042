"""What np.empty holds differs from run to run, and is often 0. A grade must depend on neither.

The child process imports this, so it keeps to Python 3.9, the standard library and NumPy.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

_JUNK = {"f": np.nan, "i": 99, "u": 99, "b": True}


@contextlib.contextmanager
def junk_in_empty_arrays() -> Iterator[None]:
    real = {name: vars(np)[name] for name in ("empty", "empty_like")}
    vars(np).update({name: _filled(make) for name, make in real.items()})
    try:
        yield
    finally:
        vars(np).update(real)


def _filled(make: Callable[..., Any]) -> Callable[..., Any]:
    def empty(*args: Any, **kwargs: Any) -> Any:
        array = make(*args, **kwargs)
        if array.dtype.kind in _JUNK:
            array.fill(_JUNK[array.dtype.kind])
        return array

    return empty
