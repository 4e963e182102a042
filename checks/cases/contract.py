"""The edge: turn a case into calls in the course's convention, and the reply back again."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from lassocheck.checks.base.schema import Argument, Assignment, Function, Objective, Role
from lassocheck.checks.base.tolerances import DIVERGED
from lassocheck.checks.cases.case import SOLVERS, STEPS, Case
from lassocheck.checks.cases.trial import Trial
from lassocheck.checks.running.calling import MAX_ITEMS
from lassocheck.checks.running.protocol import Call, Job, Reply
from lassocheck.reference.objectives import Array

# What an assignment may list as a function's arguments.
DATA = ("X", "X.T", "y")
WORDS: dict[Role, tuple[str, ...]] = {
    "threshold": ("a", "t", "none"),
    "update": (*DATA, "beta", "j", "alpha", "residual", "column", "none"),
    "lasso": (*DATA, "alpha", "zeros", "none"),
    "path": (*DATA, "alphas", "zeros", "none"),
    "ridge": (*DATA, "alpha", "zeros", "none"),
}
# An objective's squared error is divided by c·nᵉ, so our α is c·nᵉ times its penalty.
DIVISORS: dict[Objective, tuple[int, int]] = {
    "rss": (1, 0),
    "rss/2": (2, 0),
    "rss/n": (1, 1),
    "rss/2n": (2, 1),
}


class Misread(Exception):
    """The reply cannot be read as an answer."""


@dataclass(frozen=True, eq=False)
class Contract:
    """One reading of one function's contract."""

    assignment: Assignment
    role: Role
    y_as_column: bool = False
    sample_deviation: bool = False  # standardises with the divisor n − 1

    @property
    def function(self) -> Function:
        return self.assignment.functions[self.role]

    @property
    def objective(self) -> Objective:
        return self.function.objective or self.assignment.convention.objective

    def penalties(self, case: Case) -> Array:
        """The penalties to pass, so that the function is asked for `case.alphas`."""
        if self.role == "threshold":
            return case.alphas / 2
        n = len(case.y)
        constant, power = DIVISORS[self.objective]
        penalties: Array = case.alphas / (constant * n**power)
        if self.sample_deviation:
            penalties = penalties * ((n - 1) / n) ** (1 if self.role == "ridge" else 0.5)
        return penalties

    def values(self, case: Case, row: int) -> dict[str, Any]:
        """The value of each word in WORDS, for the call that answers this row."""
        penalties = self.penalties(case)
        if self.role == "threshold":
            return {"a": float(case.y[0]), "t": float(penalties[row]), "none": None}
        X, y = case.X, case.y
        if case.has_intercept and case.design.intercept == "column":
            X = case.design.with_constant(X)
        if case.form == "integer":
            X, y = X.round().astype(np.int64), y.round().astype(np.int64)
            if (penalties == penalties.round()).all():
                penalties = penalties.astype(np.int64)
        order: Any = "F" if case.form == "fortran" else "C"
        vector = (-1, 1) if self.y_as_column else (-1,)
        values = {
            "X": np.array(X, order=order),
            "X.T": np.array(X.T, order=order),
            "y": np.array(y).reshape(vector),
            "alpha": penalties[row].item(),
            "alphas": np.array(penalties),
            "zeros": np.zeros(X.shape[1]),
            "none": None,
        }
        if case.start is not None:
            values["beta"], values["j"] = case.start, case.j
            values["residual"] = case.problem.y.reshape(vector)
            values["column"] = np.array(X[:, case.j]).reshape(vector)
        return values

    def job(self, case: Case) -> Job:
        calls = []
        for row in range(1 if self.role == "path" else len(case.alphas)):
            values = self.values(case, row)
            args = tuple(_value(word, values) for word in self.function.arguments)
            kwargs = {key: _value(word, values) for key, word in self.function.keywords.items()}
            calls.append(Call(args, kwargs))
        return Job(tuple(calls), unpack=self.separate_intercept or self.function.extra_returns)

    @property
    def separate_intercept(self) -> bool:
        return self.role in SOLVERS and self.assignment.convention.intercept == "separate"

    def read(self, case: Case, reply: Reply) -> Trial:
        trial = Trial(case, reply, self.assignment.tolerances, case.truth)
        if reply.fault:
            subject = {"raised": "it raises ", "missing": ""}.get(reply.fault.kind, "it ")
            trial.trouble = subject + reply.fault.message
            return trial
        try:
            self._fill(trial)
        except Misread as error:
            trial.trouble = str(error)
            return trial
        bounded = (np.abs(trial.betas) < DIVERGED / case.problem.weights).all()
        if trial.intercepts is not None:
            bounded &= (np.abs(trial.intercepts) < DIVERGED * case.problem.scale).all()
        if not bounded:
            trial.diverged = True
            trial.trouble = "the answer holds NaN, infinity or enormous numbers"
        if reply.changed:
            words = dict[int | str, Argument](enumerate(self.function.arguments))
            words.update(self.function.keywords.items())
            # Starting weights are the solver's to overwrite.
            trial.changed = tuple(
                variable(word)
                for key, word in words.items()
                if key in reply.changed and word != "zeros"
            )
        return trial

    def _fill(self, trial: Trial) -> None:
        case, layout = trial.case, self.assignment.convention.intercept
        count, p = case.truth.shape
        if len(trial.reply.values) != (1 if self.role == "path" else count):
            raise Misread("the reply does not match the calls")
        inline = case.has_intercept and not self.separate_intercept
        rows = self._table(trial, 0, None if self.role in STEPS else p + inline)
        if self.separate_intercept and len(trial.reply.values[0]) == 1:
            trial.intercepts, trial.misshapen = np.zeros(count), "it returns no intercept"
        elif self.separate_intercept:
            trial.intercepts = self._table(trial, 1, None)[:, 0]
        elif inline and layout == "last":
            rows, trial.intercepts = rows[:, :-1], rows[:, -1]
        elif inline:
            trial.first_index = 1
            rows, trial.intercepts = rows[:, 1:], rows[:, 0] * case.design.constant(len(case.y))
        with np.errstate(over="ignore"):
            trial.betas = rows * case.spread
        extras = len(trial.reply.values[0]) > 1 + self.separate_intercept
        if extras and not self.function.extra_returns:
            if self.role in STEPS:
                raise Misread("it returns several values, not one number")
            trial.misshapen = "it returns a tuple with more in it than the contract states"

    def _table(self, trial: Trial, item: int, width: int | None) -> Array:
        """One returned item as a row for each alpha. With no `width` it is a number for each."""
        count = len(trial.case.alphas)
        shape: tuple[int, ...] = () if width is None else (width,)
        by_columns = self.role == "path" and self.assignment.convention.path_shape == "columns"
        if self.role == "path":
            shape = (*shape, count) if by_columns else (count, *shape)
        arrays = []
        for items in trial.reply.values:
            array = items[item] if item < len(items) else None
            if array is None:
                wanted = "(coefficients, intercept)" if self.separate_intercept else "numbers"
                raise Misread(f"it does not return {wanted}")
            if array.shape != shape:
                complaint = f"it returns shape {array.shape}, not {shape or 'one number'}"
                if array.ndim == 2 and array.shape == shape[::-1]:
                    complaint += ", so it is transposed"
                array = _coerce(array, shape, complaint)
                if width is not None:
                    trial.misshapen = complaint
            arrays.append(array.T if by_columns else array)
        return np.array(arrays).reshape(count, -1)

    def expected(self, case: Case) -> Array:
        """The truth as the student's own rows: with any intercept, and in the data's units."""
        rows = case.truth / case.spread
        if not case.has_intercept:
            return rows
        intercepts = case.intercepts(case.truth) / case.design.constant(len(case.y))
        last = self.assignment.convention.intercept in ("last", "separate")
        return np.column_stack([rows, intercepts] if last else [intercepts, rows])


def readings(assignment: Assignment, role: Role) -> list[Contract]:
    """Every way in which the contract may fairly be read."""
    convention = assignment.convention
    y_shape = assignment.functions[role].y_shape or convention.y_shape
    columns = {"vector": [False], "column": [True], "either": [False, True]}[y_shape]
    deviations = [False, True] if convention.standardise and role in SOLVERS else [False]
    return [
        Contract(assignment, role, column, deviation)
        for deviation, column in product(deviations, columns)
    ]


def variable(word: Argument) -> str:
    """The name that an argument has in an example."""
    return str(word).replace("X.T", "Xt")


def _value(word: Argument, values: dict[str, Any]) -> Any:
    return values.get(word, word) if isinstance(word, str) else word


def _coerce(array: Array, shape: tuple[int, ...], complaint: str) -> Array:
    """Forgive axes of length 1, and a transpose, where the meaning is plain."""
    axes = [length for length in shape if length != 1]
    squeezed = array.squeeze()
    if list(squeezed.shape) == axes:
        return squeezed.reshape(shape)
    if list(squeezed.shape) == axes[::-1]:
        return squeezed.T.reshape(shape)
    if shape and array.shape[1:] == shape and len(array) <= MAX_ITEMS:
        return np.asarray(array[0])  # a tuple whose other items happen to have the same shape
    raise Misread(complaint)
