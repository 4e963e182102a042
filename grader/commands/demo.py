import tempfile
from pathlib import Path

import click

from lassocheck.grader.commands import shared

# Each is a solver from the catalogue, handed in under a name that says what it is.
CLASS = {
    "worked-solution": "The worked solution",
    "fixed-sweeps": "100 fixed sweeps",
    "warm-started": "Sorted, warm-started path of 100 sweeps",
    "factor-of-two": "Update thresholds at alpha",
    "sklearn-scaling": "Update uses RSS/(2n)",
    "hard-threshold": "Hard threshold",
    "one-sweep": "Old weights alias the new",
    "no-abs": "No abs in the stopping test",
    "zero-column": "Update divides by a zero column",
    "loose-tolerance": "Stops at a change of 1e-3",
}
BORROWED = """
from sklearn.linear_model import Ridge

def ridge(X, y, alpha):
    return Ridge(alpha, fit_intercept=False).fit(X, y).coef_
"""


@click.command("demo")
@click.option("--out", default="lassocheck-demo", show_default=True, type=shared.FOLDER)
@click.pass_context
def command(context: click.Context, out: Path) -> None:
    """Make a small class and grade it."""
    from lassocheck.grader.commands import grade
    from lassocheck.grader.sandbox import for_own_code

    with tempfile.TemporaryDirectory() as folder:
        _write_class(Path(folder))
        context.invoke(
            grade.command, paths=[Path(folder)], out=out, source="default", isolation=for_own_code()
        )


def _write_class(folder: Path) -> None:
    import nbformat
    from nbformat.v4 import new_code_cell, new_notebook

    from lassocheck.reference.catalogue import mistakes, panel
    from lassocheck.student_template.lesson import notebook

    sources = {variant.name: variant.source for variant in (*panel(), *mistakes())}
    students = {student: sources[name] for student, name in CLASS.items()}
    students["uses-sklearn"] = students["worked-solution"] + BORROWED
    for student, source in students.items():
        cells = ["%matplotlib inline", *source.split("\n\n\n"), "data = np.loadtxt('my.csv')"]
        work = new_notebook(cells=[new_code_cell(c, id=f"cell-{i}") for i, c in enumerate(cells)])
        nbformat.write(work, folder / f"{student}.ipynb")
    nbformat.write(notebook(solved=False), folder / "untouched-template.ipynb")
    (folder / "cut-off-upload.ipynb").write_text('{"cells": [{"cell_type": "co', encoding="utf-8")
