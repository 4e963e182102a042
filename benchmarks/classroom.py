"""Seeded classes: the student template, filled in with the catalogue's solvers."""

import random
import re
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import nbformat
from cases import ASSIGNMENT
from msgspec.structs import replace
from nbformat import NotebookNode, v4

from lassocheck.grader.validation.submissions import suits
from lassocheck.reference.catalogue import Variant, mistakes, panel
from lassocheck.student_template.lesson import TEMPLATE

WORKED = panel()[0]
# Descent never meets this tolerance on the large-scale cases. lassocheck retries at unit scale,
# but otter-grader would wait for ever. `peers` refuses to run if any other solver hangs.
HANGS_PEERS = ("Tolerance of 1e-13, no cap on sweeps",)
RIGHT, WRONG = (
    [one for one in group if suits(one, ASSIGNMENT) and one.name not in HANGS_PEERS]
    for group in (panel(), mistakes())
)
# Of 36 public solvers, 19 ran a fixed number of sweeps, which takes several times as long as
# stopping at a tolerance. So by default half of the right ones here do.
# They run 400, as the default assignment asks for convergence.
FIXED = [
    Variant(f"{one.name}, made 400", code=one.source.replace("range(100)", "range(400)"))
    for one in panel()
    if ("< 1e-8", "< 0") in one.edits
]
STOPPING, RIGHT = RIGHT, RIGHT + FIXED
IMPORTS = "import matplotlib.pyplot as plt\nimport pandas as pd\n"
PLOT = """\
penalties = np.linspace(0.5, 15, 10)
plt.plot(penalties, lasso_path(small_X, small_y, penalties))
plt.xlabel("alpha")
plt.show()"""


def draw(size: int, share_wrong: float = 0.25, share_fixed: float = 0.5) -> list[Variant]:
    """Each solver as often as any other of its kind, and the same ones on every run."""
    rng, wrong = random.Random(0), round(size * share_wrong)
    fixed = round((size - wrong) * share_fixed)
    drawn = [
        solver
        for group, count in ((FIXED, fixed), (STOPPING, size - wrong - fixed), (WRONG, wrong))
        for solver in islice(cycle(rng.sample(group, len(group))), count)
    ]
    return rng.sample(drawn, size)


def notebook(solver: Variant, student: int = 0) -> NotebookNode:
    """The template as far as its last exercise, one plot, and nbgrader's cells of hidden tests."""
    preamble, *functions = _sections(solver)
    answers = dict(zip(ASSIGNMENT.names, functions, strict=True))
    answers[solver.function] += f"\n\n{solver.code}"
    work = nbformat.read(TEMPLATE, as_version=4)
    end = next(i for i, cell in enumerate(work.cells) if "lassocheck.check()" in cell.source)
    work.cells[end:] = [v4.new_code_cell(PLOT, id="plot"), *map(test_cell, ASSIGNMENT.names)]
    for cell in work.cells:
        if cell.source == "import numpy as np":
            cell.source = IMPORTS + preamble.strip()
        elif stub := re.match(r"def (\w+)", cell.source):
            # Every function has one of these names, so no two students share any function's code.
            cell.source = re.sub(r"\b(t|alpha|beta)\b", rf"\1_{student}", answers[stub[1]]).strip()
    return work


def _sections(solver: Variant) -> list[str]:
    starts = rf"^(?=def (?:{'|'.join(ASSIGNMENT.names)})\()"
    return re.split(starts, replace(solver, code="").source, flags=re.MULTILINE)


def test_cell(name: str, source: str = "# Hidden tests") -> NotebookNode:
    points = next(one.points for one in ASSIGNMENT.functions.values() if one.name == name)
    tags = {"grade": True, "locked": True, "solution": False, "schema_version": 3}
    metadata = {"nbgrader": tags | {"grade_id": name, "points": points}}
    return v4.new_code_cell(source, id=name, metadata=metadata)


def write(folder: Path, solvers: Sequence[Variant]) -> Path:
    """Named as in a Canvas download, so that they sort in the order given."""
    for number, solver in enumerate(solvers, start=1):
        name = f"student{number:05}_{number}_{number}_lasso.ipynb"
        nbformat.write(notebook(solver, number), folder / name)
    return folder
