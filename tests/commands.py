"""Run the real command line, as a user does."""

import csv
import subprocess
import sys
from pathlib import Path

COMMAND = [sys.executable, "-m", "lassocheck"]


def lassocheck(*args, cwd=None, code=0, **options):
    """Fails unless it exits with `code`. Other options go to `subprocess.run`."""
    done = subprocess.run(
        [*COMMAND, *map(str, args)],
        cwd=cwd,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
        check=False,
        **options,
    )
    assert done.returncode == code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def grades(folder):
    """The rows of an output folder's grades.csv, by student."""
    with Path(folder, "grades.csv").open(encoding="utf-8-sig", newline="") as stream:
        return {row["student"]: row for row in csv.DictReader(stream)}
