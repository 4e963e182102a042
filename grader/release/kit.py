"""The kit that students get. It holds no solver, worked solution, mistake or seed."""

import tempfile
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec
import nbformat
import tomlkit
from msgspec import UNSET
from msgspec.structs import replace
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from lassocheck.checks.assignment.reading import FILE_NAME, locate, read_assignment
from lassocheck.checks.banks.bank import Bank
from lassocheck.checks.banks.finding import bank_for, file_name, required_solution
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.schema import Assignment, Late
from lassocheck.checks.inference.subjects import defined_in
from lassocheck.checks.loading.documents import is_notebook
from lassocheck.checks.loading.load import load
from lassocheck.checks.loading.methods import top_levels
from lassocheck.checks.loading.nearby import read_files
from lassocheck.checks.marking.checking import OwnFile
from lassocheck.checks.marking.marker import Marker
from lassocheck.grader.release.blanking import Blanker
from lassocheck.grader.release.packaging import build_wheel
from lassocheck.grader.release.starter import CHECK_CELL, departures, starter, what_is_checked

NOTEBOOK, SCRIPT = "lasso.ipynb", "lasso.py"
BLANKED = (
    "{} is your solution without its functions' bodies or its outputs. Its prose and its other "
    "statements are kept, so read it before you hand it out."
)
FOR_THE_NOTEBOOK = ("ipykernel", "matplotlib", "scikit-learn")
# Colab has the rest of what the kit needs. With --no-deps, pip cannot change any of it.
FOR_COLAB = "%pip install --quiet --no-deps ./{wheel} msgspec"
COLAB_CELL = """\
# On Colab, first upload the kit's .whl file in the Files pane. Elsewhere this cell does nothing.
import sys

if "google.colab" in sys.modules:
    {install}"""


def release(source: str, folder: Path) -> str:
    """Returns a note of which notebook went out, and why."""
    assignment = read_assignment(source)
    bank = bank_for(assignment, source, "public")
    template = _template(assignment, source, bank)
    solution = None if template else required_solution(assignment, source)
    script = solution and not is_notebook(solution.name)
    name = template.name if template else SCRIPT if script else NOTEBOOK
    blank = _blanked(solution, name, assignment, bank) if solution else None
    public = _public(assignment)
    carried = {
        FILE_NAME: tomlkit.dumps(_as_written(public)).encode(),
        file_name(public, "public"): bank.encode(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    wheel = build_wheel(folder, for_students=True, carried=carried)
    install = FOR_COLAB.format(wheel=wheel.name)
    requirements = [f"./{wheel.name}", *FOR_THE_NOTEBOOK, *assignment.environment.requirements]
    readme = _kit_file("README.md").replace(NOTEBOOK, name).replace("@COLAB@", install)
    texts = {
        "requirements.txt": "\n".join([*dict.fromkeys(requirements), ""]),
        "test_lasso.py": _kit_file("test_lasso.py").replace(f'"{NOTEBOOK}"', repr(name)),
        "README.md": readme + f"\n{what_is_checked(assignment)}\n" * bool(script),
    }
    if solution:
        modules = assignment.environment.modules
        texts = {
            f"{module}.py": code for module, code in modules.items() if "." not in module
        } | texts
    for file, text in texts.items():
        (folder / file).write_text(text, encoding="utf-8")
    for file, data in carried.items():
        (folder / file).write_bytes(data)
    if template:
        (folder / name).write_bytes(template.read_bytes())
        return f"{name} is your template, unchanged."
    kept = sorted(_given(solution, assignment) & set(defined_in(solution))) if solution else []
    blanked = BLANKED.format(name) + f" These go out whole: {', '.join(kept)}." * bool(kept)
    if isinstance(blank, str):
        (folder / name).write_text(blank, encoding="utf-8")
        return blanked
    notebook = blank or starter(assignment)
    colab = new_code_cell(COLAB_CELL.format(install=install), id="colab")
    notebook.cells.insert(notebook.cells[0].cell_type == "markdown", colab)
    nbformat.write(notebook, folder / name)
    if blank:
        return blanked
    if reasons := "".join(f"  - {reason}\n" for reason in departures(assignment)):
        return (
            f"{name} states your contracts in place of the lesson, which would be untrue:\n"
            f"{reasons}To hand out a lesson of your own, set `template`."
        )
    return f"{name} is the lesson."


def _template(assignment: Assignment, source: str, bank: Bank) -> Path | None:
    if not assignment.template:
        if assignment.adapter and not assignment.solution:
            raise Refusal(
                "With an adapter, only you know what students are to write. "
                "Set `template` to the notebook that they start from."
            )
        return None
    path = locate(source).parent / assignment.template
    if not path.is_file():
        raise Refusal(f"`template` names {path}, which is not there.")
    if solved := _solved(path, assignment, bank):
        raise Refusal(f"`template` already has a right {solved}. Hand out a stub in its place.")
    return path


def _solved(path: Path, assignment: Assignment, bank: Bank) -> str:
    parts = OwnFile(path, assignment).check(Marker(assignment, bank)).parts
    return next((part.function for part in parts if part.works and part.max_score), "")


def _given(solution: Path, assignment: Assignment) -> set[str]:
    """With the functions that those need, unless a graded one needs them too."""
    given, graded = list(assignment.given or ()), top_levels(assignment.names)
    definitions = load(read_files(solution), [*given, *graded], main=solution.name).definitions
    ours, theirs = (
        {n for name in names for n in definitions[name].needs} for names in (given, graded)
    )
    return {*given, *(ours - theirs).difference(graded)}


def _blanked(solution: Path, name: str, assignment: Assignment, bank: Bank) -> NotebookNode | str:
    blanker = Blanker(_given(solution, assignment), assignment.names)
    blank = blanker.script(solution) if name == SCRIPT else blanker.notebook(solution)
    if not isinstance(blank, str):
        blank.cells += [new_markdown_cell(what_is_checked(assignment)), new_code_cell(CHECK_CELL)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_text(blank if isinstance(blank, str) else nbformat.writes(blank), "utf-8")
        if solved := _solved(path, assignment, bank):
            raise Refusal(
                f"Students would be handed a right {solved}. Take it out of `given` and "
                "environment.modules, and define it with `def` in the solution itself."
            )
    return blank


def _public(assignment: Assignment) -> Assignment:
    """Students install the requirements themselves, and have no use for the rest."""
    environment = replace(assignment.environment, requirements=(), python="")
    assignment = replace(assignment, solution=UNSET, given=UNSET)
    return replace(assignment, seed="", template="", environment=environment, late=Late())


def _as_written(assignment: Assignment) -> Any:
    table = _without_none(msgspec.to_builtins(assignment))
    for function in (each for each in table["functions"].values() if "call" in each):
        del function["arguments"], function["keywords"]  # which reading works out again
    return table


def _without_none(value: Any) -> Any:
    """TOML has no None."""
    if not isinstance(value, dict):
        return value
    return {key: _without_none(item) for key, item in value.items() if item is not None}


def _kit_file(name: str) -> str:
    return files("lassocheck.student_template").joinpath(name).read_text(encoding="utf-8")
