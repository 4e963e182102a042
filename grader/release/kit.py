"""The kit that students get. It holds no solver, worked solution, mistake or seed."""

from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec
import nbformat
import tomlkit
from msgspec.structs import replace
from nbformat.v4 import new_code_cell

from lassocheck.checks.assignment.reading import FILE_NAME, locate, read_assignment
from lassocheck.checks.banks.bank import Bank
from lassocheck.checks.banks.finding import bank_for, file_name
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.schema import Assignment, Late
from lassocheck.checks.marking.checking import OwnFile
from lassocheck.checks.marking.marker import Marker
from lassocheck.grader.release.packaging import build_wheel
from lassocheck.grader.release.starter import departures, starter

NOTEBOOK = "lasso.ipynb"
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
    name = template.name if template else NOTEBOOK
    public = _public(assignment)
    carried = {
        FILE_NAME: tomlkit.dumps(_without_none(msgspec.to_builtins(public))).encode(),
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
        "README.md": readme,
    }
    for file, text in texts.items():
        (folder / file).write_text(text, encoding="utf-8")
    for file, data in carried.items():
        (folder / file).write_bytes(data)
    if template:
        (folder / name).write_bytes(template.read_bytes())
        return f"{name} is your template, unchanged."
    notebook = starter(assignment)
    notebook.cells.insert(1, new_code_cell(COLAB_CELL.format(install=install), id="colab"))
    nbformat.write(notebook, folder / name)
    if reasons := "".join(f"  - {reason}\n" for reason in departures(assignment)):
        return (
            f"{name} states your contracts in place of the lesson, which would be untrue:\n"
            f"{reasons}To hand out a lesson of your own, set `template`."
        )
    return f"{name} is the lesson."


def _template(assignment: Assignment, source: str, bank: Bank) -> Path | None:
    if not assignment.template:
        if assignment.adapter:
            raise Refusal(
                "With an adapter, only you know what students are to write. "
                "Set `template` to the notebook that they start from."
            )
        return None
    path = locate(source).parent / assignment.template
    if not path.is_file():
        raise Refusal(f"`template` names {path}, which is not there.")
    for part in OwnFile(path, assignment).check(Marker(assignment, bank)).parts:
        if part.works and part.max_score:
            raise Refusal(
                f"`template` already has a right {part.function}. Hand out a stub in its place."
            )
    return path


def _public(assignment: Assignment) -> Assignment:
    """Students install the requirements themselves, and have no use for the rest."""
    environment = replace(assignment.environment, requirements=(), python="")
    return replace(assignment, seed="", template="", environment=environment, late=Late())


def _without_none(value: Any) -> Any:
    """TOML has no None."""
    if not isinstance(value, dict):
        return value
    return {key: _without_none(item) for key, item in value.items() if item is not None}


def _kit_file(name: str) -> str:
    return files("lassocheck.student_template").joinpath(name).read_text(encoding="utf-8")
