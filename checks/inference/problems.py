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
FAR = 0.3  # beyond this, one convention is no nearer than another

UNRETURNED = "unreturned"  # as the value of the option `intercept`
WORKED_OUT = ", y_mean - "  # in an answer, before an intercept of our making
PREDICTED = "predicted"  # an object's predictions at 0 and at each unit vector
AT_ORIGIN = f"{PREDICTED}[0]"

COEFFICIENTS = re.compile(r"\W_*(w|beta|theta|coef)", re.IGNORECASE)
_ANSWER = re.compile(r"result(\[\d\])?|fitted\.coef_")
_INTERCEPT = re.compile(r".*\W_*(intercept|bias|b|(b|w|beta|theta)_?0)_*('\])?")

Layout = Literal["none", "first", "last", "separate", "column"]


class Goal(NamedTuple):
    """The problem that a solver solves."""

    role: str
    convention: Convention
    unreturned: bool = False  # it fits a separate intercept, which the call has to work out

    @property
    def intercept(self) -> str:
        return UNRETURNED if self.unreturned else self.convention.intercept

    def differences(self, stated: "Goal") -> dict[str, Any]:
        """The options that would state this problem instead."""
        keys = ("objective", "intercept", "standardise", "columns")
        pairs = {
            key: (getattr(self.convention, key), getattr(stated.convention, key)) for key in keys
        }
        pairs["intercept"] = self.intercept, stated.intercept
        if "ridge" in (self.role, stated.role):  # a path is the lasso, called in another way
            pairs = {"role": (self.role, stated.role), **pairs}
        return {key: ours for key, (ours, theirs) in pairs.items() if ours != theirs}


class Candidate(NamedTuple):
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
    slopes: Array

    def repeats(self, other: "Match") -> bool:
        return bool(np.allclose(self.slopes, other.slopes, rtol=1e-2, equal_nan=True))


@dataclass
class TrialProblem:
    """Columns that differ in mean and spread, and an intercept, so that conventions disagree."""

    design: Design
    scale: float  # of y

    def __post_init__(self) -> None:
        random = np.random.RandomState(5)
        X = random.normal(size=(ROWS, COLUMNS)) + 0.4 * random.normal(size=(ROWS, 1))
        X = (X - X.mean(axis=0)) / X.std(axis=0)
        if self.design.columns != "standardised":
            X = (X + np.array([0.4, -0.3, 0.2, 0.3, -0.4])) * [1.6, 0.6, 1.0, 2.0, 0.8]
        if self.design.columns == "unit":
            X /= np.linalg.norm(X, axis=0)
        signal = X / X.std(axis=0) @ [1.0, -1.2, 0.0, 0.8, 1.1]
        self.X, self.y = X, self.scale * (signal + 1.5 + 0.3 * random.normal(size=ROWS))
        self.given = self.design.with_constant(X) if self.design.intercept == "column" else X
        # The scalings span a factor of 2n, and under each the penalty must matter and leave a fit.
        # A penalty of 2 would make its square look like a scaling.
        pull = np.abs(X.T @ (self.y - self.y.mean())).max()
        self.alphas = {LASSO: float(pull / (2 * ROWS)), RIDGE: float(np.mean(X**2) * 3)}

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
                goal = Goal(
                    "path" if path else penalty.name, convention, WORKED_OUT in answer.source
                )
                yield Match(goal, answer.source, slope_error, error, answer.slopes)

    def _errors(
        self, answer: Candidate, penalty: Penalty, rules: Convention
    ) -> tuple[float, float]:
        """The slopes' error, and that of the whole answer."""
        X, y, beta = self.X, self.y, answer.slopes
        constant, power = DIVISORS[rules.objective]
        alpha = np.array(self.alphas[penalty] * constant * ROWS**power)
        spread = X.std(axis=0) if rules.standardise else 1.0
        with np.errstate(all="ignore"):
            slopes, effect = _error(X / spread, y - answer.intercept, beta * spread, alpha, penalty)
            offset = 0.0
            if answer.layout != "none":
                offset = abs(np.mean(y - X @ beta) - answer.intercept) * ROWS**0.5
                centred = (X - X.mean(axis=0)) / spread, y - y.mean()
                best, effect = _error(*centred, beta * spread, alpha, penalty)
                # Slopes that suit their own, wrong, intercept still show the scaling.
                slopes = min(best, slopes + EXACT)
            return slopes, slopes + float(np.fmin(np.divide(offset, effect), 2 * EXACT))

    def _answers(self, found: dict[str, Array], path: bool) -> Iterator[Candidate]:
        each = (len(PATH),) if path else ()
        numbers = {
            place if value.shape == each else f"np.squeeze({place})": value.flat[0]
            for place, value in found.items()
            if value.squeeze().shape == each and value.dtype.kind != "b"
        }
        predicted = found.pop(PREDICTED, np.zeros(0))
        usable = len(predicted) == COLUMNS + 1 and not path and "fitted.intercept_" not in found
        slopes = predicted[1:] - predicted[:1]
        stored = (
            v.ravel() for k, v in found.items() if v.size == COLUMNS and COEFFICIENTS.search(k)
        )
        # Stored coefficients may be for standardised columns. Any others are a mistake.
        scales = 1, self.X.std(axis=0), self.X.std(axis=0, ddof=1)
        if usable and all(any(self._same(v, slopes * s) for s in scales) for v in stored):
            source = f"{PREDICTED}[1:] - {AT_ORIGIN}, {AT_ORIGIN}"
            yield Candidate(source, "separate", slopes, predicted[0])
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
                    readings = [Candidate(source, "column", row[1:], intercept)]
            elif len(row) == COLUMNS + 1:
                readings = [
                    Candidate(source, "first", row[1:], row[0]),
                    Candidate(source, "last", row[:-1], row[-1]),
                ]
            elif len(row) == COLUMNS:
                bare = Candidate(source, "none", row, by_columns=by_columns)
                offset = {AT_ORIGIN: predicted[0]} if usable and self._same(row, slopes) else {}
                readings = list(self._with_intercepts(bare, numbers | offset))
            yield from (reading._replace(by_columns=by_columns) for reading in readings)

    def _same(self, slopes: Array, others: Array) -> bool:
        return bool(np.allclose(slopes, others, 1e-4, 1e-4 * self.scale))

    def _with_intercepts(self, answer: Candidate, numbers: dict[str, Any]) -> Iterator[Candidate]:
        """An intercept that is plainly there cannot be left out, or its mistakes would be too."""
        with np.errstate(all="ignore"):
            right = np.mean(self.y - self.X @ answer.slopes)
            shares = {source: number / right for source, number in numbers.items()}
        plainly = possibly = False
        for source, number in numbers.items():
            named = source == AT_ORIGIN or _INTERCEPT.fullmatch(_place(source))
            second = _ANSWER.fullmatch(_place(source))
            # A whole number is a count, which from R is a float too.
            count = float(number).is_integer()
            if named or second or (abs(shares[source] - 1) < 0.02 and not count):
                yield Candidate(f"{answer.source}, {source}", "separate", answer.slopes, number)
            likely = second and not count and 0.3 < shares[source] < 2
            plainly |= bool((named and number) or likely)
            possibly |= bool(named or (second and isinstance(number, float)))
        if not plainly:
            yield answer
        if not possibly and self.design.columns != "standardised":  # there it makes no difference
            factors = [answer.source, "x_mean"][:: -1 if answer.by_columns else 1]
            source = f"{answer.source}{WORKED_OUT}np.dot({', '.join(factors)})"
            yield Candidate(source, "separate", answer.slopes, right)


def _error(X: Array, y: Array, beta: Array, alpha: Array, penalty: Penalty) -> tuple[float, float]:
    """How far the coefficients are from their best values, and how far the penalty moves those."""
    squares = np.square(X).sum(axis=0)
    pulls = X.T @ (y - X @ beta) + squares * beta
    best = penalty.step(pulls, squares, alpha)
    effects = np.abs(pulls - squares * best) / squares**0.5
    weights = (squares + alpha * penalty.squared) / squares**0.5
    misses = np.abs(best - beta) * weights
    error = float(np.linalg.norm(misses) / np.linalg.norm(effects))
    if np.linalg.norm(misses) > np.linalg.norm(best * weights) / 2:  # 0 is near nothing
        error = 1.0
    if np.sum((beta * best != 0) & (misses < EXACT / 4 * effects)) >= 2:  # many mistakes spare some
        error = min(error, FAR / 2)
    return error if error < FAR else 1.0, float(np.linalg.norm(effects))


def _place(source: str) -> str:
    return re.sub(r"np\.\w+\(|\)", "", source).partition(", ")[0]
