"""Where to draw a student's path and the true one. Positions are percentages of the frame."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from lassocheck.checks.report.data import PathPlot

MAX_CURVES = 6  # the stylesheet has this many colours, and more could not be told apart
MAX_TICKS = 5  # as many labels as fit across a phone

Point = tuple[float, float]


class Tick(NamedTuple):
    position: float
    label: str


class Curve(NamedTuple):
    coefficient: int
    student: list[Point]
    truth: list[Point]


class Chart(NamedTuple):
    function: str
    curves: list[Curve]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    omitted: int  # coefficients not drawn
    clipped: bool  # some of the student's values lie beyond the frame

    @classmethod
    def of(cls, plot: PathPlot) -> Self:
        order = sorted(range(len(plot.alphas)), key=plot.alphas.__getitem__)
        alphas = [plot.alphas[i] for i in order]
        student = list(zip(*(plot.student[i] for i in order), strict=True))
        truth = list(zip(*(plot.truth[i] for i in order), strict=True))
        drawn = _furthest(student, truth)
        answers = [value for j in drawn for value in student[j]]
        low, high = _range(answers, [value for j in drawn for value in truth[j]])
        xs = _log_positions(alphas)

        def height(value: float) -> float:
            return round(100 * (high - min(max(value, low), high)) / (high - low), 1)

        def line(values: Sequence[float]) -> list[Point]:
            return list(zip(xs, map(height, values), strict=True))

        return cls(
            function=plot.function,
            curves=[Curve(j, line(student[j]), line(truth[j])) for j in drawn],
            x_ticks=_spaced(Tick(x, _label(alpha)) for x, alpha in zip(xs, alphas, strict=True)),
            y_ticks=[Tick(height(value), _label(value)) for value in _round_values(low, high)],
            omitted=len(truth) - len(drawn),
            clipped=any(not low <= value <= high for value in answers),
        )


def _furthest(student: Sequence[Sequence[float]], truth: Sequence[Sequence[float]]) -> list[int]:
    """The coefficients that stray most from the truth, in their own order."""
    distances = [math.dist(*pair) for pair in zip(student, truth, strict=True)]
    return sorted(sorted(range(len(truth)), key=lambda j: -distances[j])[:MAX_CURVES])


def _range(answers: Sequence[float], truths: Sequence[float]) -> tuple[float, float]:
    """Zero, the truth, and as much of the answers as leaves the truth a third of the height."""
    low, high = min([0.0, *truths]), max([0.0, *truths])
    reach = high - low if high - low > 1e-12 else 1.0  # any less is rounding error
    low, high = max(min([low, *answers]), low - reach), min(max([high, *answers]), high + reach)
    return low - reach / 20, high + reach / 20


def _log_positions(alphas: Sequence[float]) -> list[float]:
    """A logarithmic axis for increasing alphas, with zero set a little left of the rest."""
    logs = [math.log(alpha) for alpha in alphas if alpha > 0] or [0.0]
    zero = logs[0] - ((logs[-1] - logs[0]) / 4 or 1.0)
    values = [math.log(alpha) if alpha > 0 else zero for alpha in alphas]
    if len(set(values)) < 2:
        return [50.0] * len(values)
    return [round(100 * (value - values[0]) / (values[-1] - values[0]), 1) for value in values]


def _spaced(ticks: Iterable[Tick]) -> list[Tick]:
    kept: list[Tick] = []
    for tick in ticks:
        if not kept or tick.position - kept[-1].position >= 100 / MAX_TICKS:
            kept.append(tick)
    return kept


def _round_values(low: float, high: float) -> list[float]:
    least = (high - low) / (MAX_TICKS + 1)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    return [step * k for k in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _label(value: float) -> str:
    """Three significant figures, with no exponent below a million."""
    return f"{float(f'{value:.3g}'):g}".replace("-", "−")
