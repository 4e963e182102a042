"""The peers' tests. They run in a student's kernel, so this file imports only NumPy.

They are as cheap as a fair test can be: the truth is stored, and the first failure ends a test.
"""

import copy
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


def test(name: str, function: Callable[..., Any]) -> None:
    check(function, pickle.loads(Path(f"{name}.pickle").read_bytes()))


def check(function: Callable[..., Any], cases: list[dict[str, Any]]) -> None:
    for case in cases:
        answers = []
        for original in case["calls"]:
            arguments = [copy.copy(value) for value in original]
            answers.append(function(*arguments))
            assert all(map(np.array_equal, arguments, original)), "an input was changed"
        assert np.shape(answers[0]) == case["shape"], "wrong shape"
        betas, truth = np.reshape(answers, case["truth"].shape), case["truth"]
        assert not betas[case["zeros"]].any(), "a dropped coefficient is not exactly 0"
        if case["unique"]:
            assert (np.abs(betas - truth) <= case["allowed"]).all(), "wrong coefficients"
        else:
            misfit = np.linalg.norm((betas - truth) @ case["X"].T, axis=1)
            excess = np.abs(betas).sum(axis=1) - np.abs(truth).sum(axis=1)
            assert (misfit <= case["allowed_fit"]).all(), "wrong fitted values"
            assert (excess <= case["allowed"].sum()).all(), "the norm is too large"
