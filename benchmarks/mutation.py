"""Mutate the worked solution with Cosmic Ray, grade every mutant, and list the survivors.

Needs `pip install cosmic-ray`. A survivor is a right solver, or a hole in the checks.
"""

import csv
import difflib
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import count, takewhile
from pathlib import Path

from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names

from lassocheck.reference.catalogue import panel

SOLUTION = panel()[0].source


def mutants() -> Iterator[str]:
    for name in operator_names():
        kind = get_operator(name)
        if not kind.arguments():  # the others need to be told which variables to swap
            yield from takewhile(bool, (mutate_code(SOLUTION, kind(), n) for n in count()))


def change(mutant: str) -> str:
    lines = difflib.ndiff(SOLUTION.splitlines(), mutant.splitlines())
    return " ".join(line[2:].strip() for line in lines if line.startswith("+ "))


def main() -> None:
    sources = list(dict.fromkeys(mutants()))
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch, "mutants"), Path(scratch, "out")
        folder.mkdir()
        for number, source in enumerate(sources):
            (folder / f"{number}.py").write_text(source, encoding="utf-8")
        command = [sys.executable, "-m", "lassocheck", "grade", folder, "--out", out]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as stream:
            rows = list(csv.DictReader(stream))
    survivors = [sources[int(row["student"])] for row in rows if row["score"] == row["max_score"]]
    print(f"{len(sources)} mutants, of which {len(survivors)} get full marks:")
    for survivor in survivors:
        print(f"    {change(survivor)}")


if __name__ == "__main__":
    main()
