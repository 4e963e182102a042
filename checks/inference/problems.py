"""Set a solver one small problem, and see which convention its answer is optimal for."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from lassocheck.checks.base.schema import Convention
from lassocheck.checks.cases.case import Design
from lassocheck.checks.cases.contract import DIVISORS
from lassocheck.reference.objectives import Array
from lassocheck.reference.penalties import LASSO, RIDGE, Penalty

ROWS, COLUMNS, PATH = 16, 5, (1, 0.5, 0.25)
# Errors are shares of the penalty's own effect. Ignoring it gives 1, and a factor of two 0.5 or 1.
EXACT = 0.07  # leaves room for a loose stopping rule, and for n − 1 in a standard deviation
FAR = 0.7  # beyond this, one convention is no nearer than another

_ANSWER = re.compile(r"result(\[\d\])?|fitted\.coef_")
_INTERCEPT = re.compile(r".*\W_*(intercept|bias|b|(b|w|beta|theta)_?0)_*('\])?")

Layout = Literal["none", "first", "last", "separate", "column"]


class Goal(NamedTuple):
    """The problem that a solver solves."""

    role: str
    convention: Convention

    def differences(self, stated: "Goal") -> dict[str, Any]:
        """The options that would state this problem instead."""
        keys = ("objective", "intercept", "standardise", "columns")
        pairs = {
            key: (getattr(self.convention, key), getattr(stated.convention, key)) for key in keys
        }
        if "ridge" in (self.role, stated.role):  # a path is the lasso, called in another way
            pairs = {"role": (self.role, stated.role), **pairs}
        return {key: ours for key, (ours, theirs) in pairs.items() if ours != theirs}


class Answer(NamedTuple):
    """One way to read what came back."""

    source: str  # an expression for it
    layout: Layout
    slopes: Array
    intercept: float = 0.0
    by_columns: bool = False


class Match(NamedTuple):
    goal: Goal
    source: str
    slope_error: float
    error: float  # with the intercept's
    sparse: bool  # of two vectors that fit, such as ADMM has, the answer is the one with zeros


@dataclass
class Experiment:
    """Columns that differ in mean and spread, and an intercept, so that conventions disagree."""

    design: Design
    scale: float  # of y
    stretch: float = 1.0  # of X

    def __post_init__(self) -> None:
        random = np.random.RandomState(5)
        X = random.normal(size=(ROWS, COLUMNS)) + 0.4 * random.normal(size=(ROWS, 1))
        X = (X - X.mean(axis=0)) / X.std(axis=0)
        if self.design.columns != "standardised":
            X = (X + np.array([0.4, -0.3, 0.2, 0.3, -0.4])) * [1.6, 0.6, 1.0, 2.0, 0.8]
            X *= self.stretch
        if self.design.columns == "unit":
            X /= np.linalg.norm(X, axis=0)
        signal = X / X.std(axis=0) @ [1.0, -1.2, 0.0, 0.8, 1.1]
        self.X, self.y = X, self.scale * (signal + 1.5 + 0.3 * random.normal(size=ROWS))
        self.given = self.design.with_constant(X) if self.design.intercept == "column" else X
        # The scalings span a factor of 2n, and under each the penalty must matter and leave a fit.
        pull = np.abs(X.T @ (self.y - self.y.mean())).max()
        self.alphas = {LASSO: float(pull / (2 * ROWS)), RIDGE: float(np.mean(X**2) * 2)}

    def matches(
        self, found: Mapping[str, Any], penalty: Penalty, path: bool, stated: Convention
    ) -> Iterator[Match]:
        answers = list(self._answers({k: np.array(v) for k, v in found.items()}, path))
        # What is plainly the answer is never passed over for something that fits better.
        plain = [a for a in answers if _ANSWER.fullmatch(_place(a.source))]
        for answer, objective in product(plain or answers, DIVISORS):
            fitted = answer.layout not in ("none", "column")
            for standardise in (False, True)[: 1 + (fitted and self.design.columns == "any")]:
                convention = replace(
                    stated,
                    objective=objective,
                    intercept=answer.layout,
                    standardise=standardise,
                    columns=self.design.columns,
                    y_shape="vector",
                    path_shape="columns" if answer.by_columns else "rows",
                )
                slope_error, error = self._errors(answer, penalty, convention)
                goal = Goal("path" if path else penalty.name, convention)
                yield Match(goal, answer.source, slope_error, error, (answer.slopes == 0).any())

    def _errors(self, answer: Answer, penalty: Penalty, rules: Convention) -> tuple[float, float]:
        """How far each coefficient is from its best value, given the others."""
        X, y, beta = self.X, self.y, answer.slopes
        constant, power = DIVISORS[rules.objective]
        alpha = np.array(self.alphas[penalty] * constant * ROWS**power)
        with np.errstate(all="ignore"):
            offset = 0.0
            if answer.layout != "none":
                offset = abs(np.mean(y - X @ beta) - answer.intercept) * ROWS**0.5
                X, y = X - X.mean(axis=0), y - y.mean()
            if rules.standardise:
                X, beta = X / X.std(axis=0), beta * X.std(axis=0)
            squares = np.square(X).sum(axis=0)
            pulls = X.T @ (y - X @ beta) + squares * beta
            best = penalty.step(pulls, squares, alpha)
            effect = np.linalg.norm((pulls - squares * best) / squares**0.5)
            miss = (best - beta) * (squares + alpha * penalty.squared) / squares**0.5
            slopes, intercept = np.linalg.norm(miss) / effect, offset / effect
        if not slopes < FAR:
            return FAR, FAR
        return float(slopes), float(min(FAR, slopes + np.fmin(intercept, FAR / 4)))

    def _answers(self, found: dict[str, Array], path: bool) -> Iterator[Answer]:
        each = (len(PATH),) if path else ()
        numbers = {
            place if value.shape == each else f"np.squeeze({place})": value.flat[0]
            for place, value in found.items()
            if value.squeeze().shape == each and value.dtype.kind != "b"
        }
        for place, value in found.items():
            source = f"np.ravel({place})" if value.ndim > 1 and not path else place
            table = value.squeeze()
            by_columns = path and table.shape[:1] != each
            table = table.T if by_columns else table
            if table.shape[:-1] != each or value.dtype.kind == "b" or not table.ndim:
                continue
            row = table[0] if path else table
            readings = []
            if self.design.intercept == "column":
                if len(row) == COLUMNS + 1:
                    intercept = row[0] * self.design.constant(ROWS)
                    readings = [Answer(source, "column", row[1:], intercept)]
            elif len(row) == COLUMNS + 1:
                readings = [
                    Answer(source, "first", row[1:], row[0]),
                    Answer(source, "last", row[:-1], row[-1]),
                ]
            elif len(row) == COLUMNS:
                readings = list(self._with_intercepts(Answer(source, "none", row), numbers))
            yield from (reading._replace(by_columns=by_columns) for reading in readings)

    def _with_intercepts(self, answer: Answer, numbers: dict[str, Any]) -> Iterator[Answer]:
        """An intercept that is plainly there cannot be left out, or its mistakes would be too."""
        with np.errstate(all="ignore"):
            right = np.mean(self.y - self.X @ answer.slopes)
            shares = {source: number / right for source, number in numbers.items()}
        plainly = False
        for source, number in numbers.items():
            named, second = _INTERCEPT.fullmatch(_place(source)), _ANSWER.fullmatch(_place(source))
            if named or second or abs(shares[source] - 1) < 0.02:
                yield Answer(f"{answer.source}, {source}", "separate", answer.slopes, number)
            likely = second and isinstance(number, float) and 0.3 < shares[source] < 2
            plainly |= bool((named and number) or likely)
        if not plainly:
            yield answer


def _place(source: str) -> str:
    return re.sub(r"np\.\w+\(|\)", "", source).partition(", ")[0]
