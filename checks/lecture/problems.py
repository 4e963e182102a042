"""Random problems on which to try a general statement."""

from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st
from numpy.random import Generator
from numpy.typing import ArrayLike

from lassocheck.checks.cases.drawing.exploring import explore
from lassocheck.reference.objectives import Array

# Both sides of a comparison are exact solves on numbers of about size 1, so they differ by
# rounding alone, near 1e-12. A false statement misses by 1e-2 or more.
AGREEMENT = 1e-7


class Sample(NamedTuple):
    X: Array
    y: Array
    rng: Generator  # for whatever else the statement is about


def problems(
    seed: int,
    count: int = 30,
    rows: tuple[int, int] = (12, 24),
    columns: tuple[int, int] = (1, 6),
    orthonormal: bool = False,
) -> list[Sample]:
    """Hypothesis draws a shape, a correlation and a seed; drawing each entry gives poor designs."""
    drawn = []

    def build(blueprint: tuple[int, int, float, int]) -> None:
        n, p, correlation, entropy = blueprint
        rng = np.random.default_rng([entropy, n, p])
        shared, own = rng.normal(size=(n, 1)), rng.normal(size=(n, p))
        X = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own
        if orthonormal:
            X = np.linalg.qr(X).Q
        drawn.append(Sample(X, X @ rng.normal(size=p) + rng.normal(size=n), rng))

    blueprints = st.tuples(
        st.integers(*rows),
        st.integers(*columns),
        st.sampled_from([0.0, 0.5, 0.9]),
        st.integers(0, 2**32),
    )
    explore(blueprints, build, count, seed)
    return drawn


def distance(a: ArrayLike, b: ArrayLike) -> float:
    return float(np.abs(np.subtract(a, b)).max())
