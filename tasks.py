"""Set up .venv with nothing but Python and pip, then run a task.

python tasks.py demo         make a small class and grade it
python tasks.py test [ARGS]  run the tests, passing ARGS to pytest
python tasks.py lint         run ruff and mypy
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
SOURCES = ("api", "checks", "grader", "reference", "student_template")
TASKS = {
    "demo": [["lassocheck", "demo"]],
    "test": [["pytest", "-n", "auto", "--maxprocesses", "4", "--dist", "worksteal"]],
    "lint": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy", "-p", "lassocheck"]],
}


def run(*command: str | Path) -> None:
    if status := subprocess.call(command, cwd=ROOT):
        sys.exit(status)


def set_up(extras: str) -> None:
    """A strict editable install links each file, which lets mypy follow the renamed folders.
    So it is repeated whenever a file is added."""
    files = sorted(
        str(path)
        for folder in SOURCES
        for path in (ROOT / folder).rglob("*")
        if "__pycache__" not in path.parts
    )
    state = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + repr(files).encode())
    stamp = VENV / f"installed{extras}-{state.hexdigest()[:12]}"
    if stamp.exists() and (ROOT / "build").exists():
        return
    print("Installing into .venv, which takes a minute.", flush=True)
    if not PYTHON.exists():
        venv.create(VENV, symlinks=os.name != "nt")
    pip = (sys.executable, "-m", "pip", "--python", PYTHON, "install", "--quiet")
    run(*pip, "--editable", f".{extras}", "--config-settings", "editable_mode=strict")
    for old in VENV.glob("installed*"):
        old.unlink()
    stamp.touch()


if __name__ == "__main__":
    task, *arguments = sys.argv[1:] or [""]
    if task not in TASKS:
        sys.exit(__doc__)
    set_up("" if task == "demo" else "[dev]")
    for command in TASKS[task]:
        run(PYTHON, "-m", *command, *arguments)
