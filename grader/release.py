"""The kit that students get. It holds no solver, worked solution, mistake or seed."""

from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec
import nbformat
import tomli_w
from msgspec.structs import replace

from lassocheck.checks.assignment import Assignment, Late
from lassocheck.checks.assignment_file import FILE_NAME, locate, read_assignment
from lassocheck.checks.bank import Bank, bank_for, file_name
from lassocheck.checks.checking import check_own_file
from lassocheck.checks.errors import Refusal
from lassocheck.checks.exam import Exam
from lassocheck.grader.packaging import build_wheel
from lassocheck.grader.starter import starter

NOTEBOOK = "lasso.ipynb"
FOR_THE_NOTEBOOK = ("ipykernel", "matplotlib", "scikit-learn")


def release(source: str, folder: Path) -> None:
    assignment = read_assignment(source)
    bank = bank_for(assignment, source, "public")
    name, notebook = _handout(assignment, source, bank)
    folder.mkdir(parents=True, exist_ok=True)
    wheel = build_wheel(folder, for_students=True)
    public = _public(assignment)
    requirements = [f"./{wheel.name}", *FOR_THE_NOTEBOOK, *assignment.environment.requirements]
    texts = {
        FILE_NAME: tomli_w.dumps(
            _without_none(msgspec.to_builtins(public)), multiline_strings=True
        ),
        "requirements.txt": "\n".join([*dict.fromkeys(requirements), ""]),
        "test_lasso.py": _kit_file("test_lasso.py").replace(f'"{NOTEBOOK}"', repr(name)),
        "README.md": _kit_file("README.md").replace(NOTEBOOK, name),
    }
    for file, text in texts.items():
        (folder / file).write_text(text, encoding="utf-8")
    (folder / name).write_bytes(notebook)
    (folder / file_name(public, "public")).write_bytes(bank.encode())


def _handout(assignment: Assignment, source: str, bank: Bank) -> tuple[str, bytes]:
    if not assignment.template:
        if assignment.adapter:
            raise Refusal(
                "With an adapter, only you know what students are to write. "
                "Set `template` to the notebook that they start from."
            )
        return NOTEBOOK, nbformat.writes(starter(assignment)).encode()
    path = locate(source).parent / assignment.template
    if not path.is_file():
        raise Refusal(f"`template` names {path}, which is not there.")
    for part in check_own_file(Exam(assignment, bank), path).parts:
        if part.standing == "right" and part.max_score:
            raise Refusal(
                f"`template` already has a right {part.function}. Hand out a stub in its place."
            )
    return path.name, path.read_bytes()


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
