"""The notes' five pictures, redrawn from our solvers."""

from collections.abc import Callable
from io import StringIO
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps, style
from matplotlib.figure import Figure

from lassocheck.checks.base.docstrings import paragraphs
from lassocheck.reference.constrained import ball, constrained_lasso, constrained_ridge
from lassocheck.reference.diabetes import FEATURES, diabetes, lasso_experiment, ridge_experiment
from lassocheck.reference.lasso import lasso, lasso_path
from lassocheck.reference.objectives import rss
from lassocheck.reference.ridge import least_squares, ridge, ridge_path
from lassocheck.reference.subset import best_subset

STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "legend.frameon": False,
    "svg.fonttype": "none",  # text stays text, which is smaller and can be read aloud
}


class Picture(NamedTuple):
    title: str
    caption: str
    svg: str  # one <svg> element


def pictures() -> list[Picture]:
    drawings = (correlations, paths, errors, thresholding, geometry)
    return [_render(draw) for draw in drawings]


def _render(draw: Callable[[Figure], None]) -> Picture:
    """A drawing's docstring is its title, a blank line, then its caption."""
    title, caption = paragraphs(draw)
    output = StringIO()
    # A fixed salt and no date make the same bytes every time.
    with style.context(["default", STYLE, {"svg.hashsalt": title}]):
        figure = Figure(figsize=(8, 3.6), layout="constrained")
        draw(figure)
        no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(output, format="svg", metadata=no_metadata)
    svg = output.getvalue()
    return Picture(title.rstrip("."), caption, " ".join(svg[svg.index("<svg") :].split()))


def correlations(figure: Figure) -> None:
    """Correlations in the diabetes data.

    The blood measurements s1 to s4 overlap heavily, so least squares cannot tell their effects
    apart. That is where a penalty helps most.
    """
    figure.set_size_inches(8, 4.4)
    matrix = np.corrcoef(np.column_stack(diabetes()), rowvar=False)
    names = [*FEATURES, "target"]
    axes = figure.subplots()
    cells = np.arange(len(names))
    axes.pcolormesh(cells, cells, matrix, cmap=colormaps["RdBu_r"], vmin=-1, vmax=1)
    for (row, column), value in np.ndenumerate(matrix):
        ink = "white" if abs(value) > 0.6 else "black"
        axes.text(column, row, f"{value:.2f}", ha="center", va="center", size=9, color=ink)
    axes.set_xticks(cells, names)
    axes.set_yticks(cells, names)
    axes.invert_yaxis()


def paths(figure: Figure) -> None:
    """Coefficient paths.

    The standardised diabetes data. Ridge shrinks every coefficient smoothly towards 0. The lasso
    sets them to exactly 0, one after another.
    """
    alphas = np.geomspace(1e-2, 1e5, 100)
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, name, solver in (left, "Ridge", ridge_path), (right, "Lasso", lasso_path):
        lines = axes.plot(alphas, solver(*diabetes(), alphas))
        axes.set(title=name, xscale="log", xlabel="α")
    left.set_ylabel("coefficient")
    figure.legend(lines, FEATURES, loc="outside right center")


def errors(figure: Figure) -> None:
    """Training and test error.

    The lecture's split and grids. Training error only rises with α, but test error first dips:
    a little bias buys a larger fall in variance. The dot marks the least test error.
    """
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, name, run in (
        (left, "Ridge", ridge_experiment()),
        (right, "Lasso", lasso_experiment()),
    ):
        best = (run.alphas[run.best], run.test_errors[run.best])
        axes.plot(run.alphas, run.training_errors, label="training", linestyle="--")
        axes.plot(run.alphas, run.test_errors, label="test")
        axes.plot(*best, "ko")
        axes.set(title=f"{name}: best at α = {best[0]:.1f}", xscale="log", xlabel="α")
    left.set_ylabel("mean squared error")
    left.legend()


def thresholding(figure: Figure) -> None:
    """Three ways to shrink.

    With orthonormal columns, each method transforms each least-squares coefficient on its own.
    Here α = 1: best subset drops those below √α, ridge divides by 1 + α, and the lasso moves
    each α/2 towards 0.
    """
    figure.set_size_inches(8, 3)
    estimates = np.linspace(-2, 2, 201)
    rules = {"Best subset": best_subset, "Ridge": ridge, "Lasso": lasso}
    panels = figure.subplots(1, 3, sharey=True)
    for axes, (name, solver) in zip(panels, rules.items(), strict=True):
        axes.plot(estimates, estimates, color="grey", linestyle=":")
        axes.plot(estimates, [solver([[1]], [estimate], 1)[0] for estimate in estimates])
        axes.set(title=name, xlabel="least-squares coefficient")
    panels[0].set_ylabel("penalised coefficient")


def geometry(figure: Figure) -> None:
    """The diamond and the circle.

    Contours of RSS spread from the least-squares solution (+) until one touches the budget t = 1.
    The diamond is met at a corner, where β₁ is exactly 0. The circle has no corners.
    """
    X = np.array([[1.0, 0.4], [0.0, 0.8]])
    y = X @ [0.6, 1.9]
    best = least_squares(X, y)
    # RSS exceeds its minimum by ‖X(β − β_LS)‖², so each contour is a circle mapped through X⁻¹.
    ellipse = np.linalg.solve(X, ball(2).T).T
    forms = ("Lasso", constrained_lasso, 1), ("Ridge", constrained_ridge, 2)
    for axes, (name, solver, norm) in zip(figure.subplots(1, 2), forms, strict=True):
        beta = solver(X, y, 1)
        reach = np.sqrt(rss(X, y, beta) - rss(X, y, best))
        axes.axhline(0, color="grey", linewidth=0.5)
        axes.axvline(0, color="grey", linewidth=0.5)
        axes.fill(*ball(norm).T, alpha=0.3)
        for share in 1 / 3, 2 / 3, 1:
            axes.plot(*(best + share * reach * ellipse).T, color="C1")
        axes.plot(*best, "k+")
        axes.plot(*beta, "ko")
        axes.set(title=f"{name}: β = ({beta[0]:.2f}, {beta[1]:.2f})", xlabel="β₁", ylabel="β₂")
        axes.set(aspect="equal", xlim=(-1.8, 2.6), ylim=(-1.2, 3.5))
