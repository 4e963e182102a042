"""Make a function that sets its own seed draw other numbers on each call.

The child process imports this, so it keeps to Python 3.9, the standard library and NumPy.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any

import numpy.random

_SEEDERS = (
    *(random.seed, random.Random),
    *(numpy.random.seed, numpy.random.default_rng, numpy.random.RandomState),
)


class _Shifted:
    """Seeds are moved and not ignored, as code may set one twice to shuffle x and y alike."""

    def __init__(self, seeder: Any, shift: int) -> None:
        self._seeder, self._shift = seeder, shift

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        def moved(seed: Any) -> Any:
            return (int(seed) + self._shift) % 2**32 if isinstance(seed, Integral) else seed

        return self._seeder(*map(moved, args), **{k: moved(v) for k, v in kwargs.items()})

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, self._seeder)


def reseeded(function: Callable[..., Any], own: Mapping[str, Any]) -> Callable[..., Any]:
    """`own` is the program's names, which may include `seed` or `default_rng` itself."""
    homes: tuple[Any, ...] = (vars(random), vars(numpy.random), *getattr(own, "maps", [own]))
    found = [(h, k, v) for h in homes for k, v in h.items() if any(v is s for s in _SEEDERS)]

    def call(*args: Any, **kwargs: Any) -> Any:
        shift = random.getrandbits(32)
        try:
            for home, name, seeder in found:
                home[name] = _Shifted(seeder, shift)
            return function(*args, **kwargs)
        finally:
            for home, name, seeder in found:
                home[name] = seeder

    return call
