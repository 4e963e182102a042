"""The edge: turn a case into calls in the course's convention, and the reply back again."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, Self

import numpy as np
from msgspec.structs import asdict

from lassocheck.checks.base.expressions import as_source
from lassocheck.checks.base.languages import FIRST_INDEX, Language, forbidden_in
from lassocheck.checks.base.schema import (
    Argument,
    Assignment,
    Convention,
    Function,
    Objective,
    Shape,
)
from lassocheck.checks.cases.case import Case
from lassocheck.checks.cases.given import CENSUS, GivenCase
from lassocheck.checks.cases.kind import Kind, Misread
from lassocheck.checks.cases.kind_groups import COMPARED, SOLVERS, THRESHOLDS
from lassocheck.checks.cases.trial import Trial
from lassocheck.checks.running.calling import Manner
from lassocheck.checks.running.protocol import Call, Job, Reply
from lassocheck.reference.objectives import Array

# An objective's squared error is divided by c·nᵉ, so our α is c·nᵉ times its penalty.
DIVISORS: dict[Objective, tuple[int, int]] = {
    "rss": (1, 0),
    "rss/2": (2, 0),
    "rss/n": (1, 1),
    "rss/2n": (2, 1),
}


@dataclass(frozen=True, eq=False)
class Contract:
    """One reading of one function's contract."""

    assignment: Assignment
    key: str  # of its table in the assignment
    kind: Kind
    y_as_column: bool = False
    sample_deviation: bool = False  # standardises with the divisor n − 1
    language: Language = "Python"

    @property
    def function(self) -> Function:
        return self.assignment.functions[self.key]

    @property
    def objective(self) -> Objective:
        return self.function.objective or self.assignment.convention.objective

    @property
    def convention(self) -> Convention:
        return self.assignment.convention

    @property
    def y_shape(self) -> Shape:
        return self.function.y_shape or self.convention.y_shape

    @property
    def separate_intercept(self) -> bool:
        return self.kind in SOLVERS and self.convention.intercept == "separate"

    @property
    def takes_gradient_steps(self) -> bool:
        return self.kind in SOLVERS and "step_size" in self.function.words

    @property
    def ridge_share(self) -> float:
        """What multiplies an elastic net's ‖β‖₂², beside its weight."""
        usual = "half" if "l1_ratio" in self.function.words else "whole"
        return 0.5 if (self.function.ridge_term or usual) == "half" else 1.0

    @property
    def first_index(self) -> int:
        return FIRST_INDEX[self.language]

    @property
    def forbidden(self) -> tuple[str, ...]:
        return forbidden_in(self.language, self.assignment.environment.forbidden)

    @property
    def terms(self) -> dict[str, Any]:
        """All that decides how it is called, as plain data."""
        return asdict(self.convention) | {
            "kind": self.kind.name,
            "objective": self.objective,
            "y_shape": self.y_shape,
            "arguments": self.function.arguments,
            "keywords": self.function.keywords,
            "extra_returns": self.function.extra_returns,
            "ridge_share": self.ridge_share,
        }

    def readings(self) -> list[Self]:
        """Every way in which it may fairly be read."""
        columns = {"vector": [False], "column": [True], "either": [False, True]}[self.y_shape]
        standardises = self.convention.standardise and self.kind in SOLVERS
        standardises |= self.kind in COMPARED  # where the bank has answers for both divisors
        return [
            replace(self, y_as_column=column, sample_deviation=deviation)
            for deviation, column in product([False, True][: 1 + standardises], columns)
        ]

    def penalties(self, case: Case) -> Array:
        """The penalties to pass, so that the function is asked for `case.alphas`."""
        if self.kind in THRESHOLDS:
            return case.alphas / 2
        n = len(case.y)
        constant, power = DIVISORS[self.objective]
        penalties: Array = case.alphas / (constant * n**power)
        if self.sample_deviation:
            penalties = penalties * ((n - 1) / n) ** (0.5 if case.penalty.sparse else 1)
        return penalties

    def data(self, case: Case, row: int) -> dict[str, Any]:
        """The words for a case's data and penalties, in the form that the convention states."""
        X, y, penalties = case.X, case.y, self.penalties(case)
        if case.has_intercept and case.design.intercept == "column":
            X = case.design.with_constant(X)
        if case.form == "integer":
            X, y = X.round().astype(np.int64), y.round().astype(np.int64)
            if (penalties == penalties.round()).all():
                penalties = penalties.astype(np.int64)
        order: Any = "F" if case.form == "fortran" else "C"
        return {
            "X": np.array(X, order=order),
            "X.T": np.array(X.T, order=order),
            "y": self.vector(y),
            "alpha": penalties[row].item(),
            "alphas": np.array(penalties),
            "zeros": np.zeros(X.shape[1]),
        }

    def vector(self, values: Array) -> Array:
        return np.array(values).reshape((-1, 1) if self.y_as_column else -1)

    def kind_for(self, case: Case) -> Kind:
        """An instructor's own claim gives any function its inputs word by word."""
        return case.kind if isinstance(case, GivenCase) else self.kind

    def call(self, case: Case, number: int) -> Call:
        values: dict[Any, Any] = {"none": None, **self.kind_for(case).values(self, case, number)}
        args = tuple(values.get(word, word) for word in self.function.arguments)
        return Call(args, {key: values.get(w, w) for key, w in self.function.keywords.items()})

    @cached_property
    def _source(self) -> str:
        return as_source(self.function) if self.function.call else ""

    def job(self, case: Case) -> Job:
        calls = tuple(self.call(case, n) for n in range(self.kind_for(case).calls(case)))
        unpack = self.separate_intercept or self.function.extra_returns
        given = isinstance(case, GivenCase)
        manner = Manner(self._source, whole=given, streams=given, reseeded=case.family == CENSUS)
        return Job(calls, unpack, case.X.shape[1] * (case.form == "traced"), manner=manner)

    def read(self, case: Case, reply: Reply) -> Trial:
        kind = self.kind_for(case)
        try:
            if reply.fault:
                subject = {"raised": "it raises ", "missing": ""}.get(reply.fault.kind, "it ")
                raise Misread(subject + reply.fault.message)
            trial = kind.read(self, case, reply)
        except Misread as error:
            return replace(kind.unread(self, case, reply), trouble=str(error))
        if reply.changed:
            words = dict[int | str, Argument](enumerate(self.function.arguments))
            words.update(self.function.keywords.items())
            # Starting weights are the solver's to overwrite.
            trial.changed = tuple(
                variable(word)
                for key, word in words.items()
                if key in reply.changed and word not in ("zeros", "start", "maybe_start")
            )
        return trial


def variable(word: Argument) -> str:
    """The name that an argument has in an example."""
    return str(word).replace("X.T", "Xt")
