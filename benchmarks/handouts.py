"""Take each handout in tests/handouts from `init --from` to a graded class, with no edit.

    python benchmarks/handouts.py FOLDER [HANDOUT ...]

The class is the solution, a right version in another style, and one student for each planted
mistake. Exits with 1 unless just the first two get full marks, and each mistake costs its function.
"""

import csv
import os
import subprocess
import sys
import tomllib
from pathlib import Path

HANDOUTS = Path(__file__).parents[1] / "tests" / "handouts"
MISTAKES = tomllib.loads((HANDOUTS / "mistakes.toml").read_text(encoding="utf-8"))


def lassocheck(*arguments: object) -> None:
    command = [sys.executable, "-m", "lassocheck", *map(str, arguments)]
    before = sum(os.times()[2:4])
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    print(f"{arguments[0]}: {sum(os.times()[2:4]) - before:.0f} s of CPU time", flush=True)


def _is_full(row: dict[str, str]) -> bool:
    return row["score"] == row["max_score"] and row["status"] == "graded"


def is_sound(name: str, folder: Path) -> bool:
    solution, course, students = (
        HANDOUTS / name / "solution.py",
        folder / "course",
        folder / "class",
    )
    if not course.exists():
        lassocheck("init", course, "--from", solution)
    text = solution.read_text(encoding="utf-8")
    work = {"solution": text, "right": solution.with_name("right.py").read_text(encoding="utf-8")}
    planted = {}
    for function, edits in MISTAKES[name].items():
        for old, new in edits:
            assert text.count(old) == 1, old
            student = f"student_{len(work):02}"
            work[student], planted[student] = text.replace(old, new), function
    students.mkdir(exist_ok=True)
    for student, code in work.items():
        (students / student).mkdir(exist_ok=True)
        (students / student / "work.py").write_text(code, encoding="utf-8")
    lassocheck("grade", students, "--assignment", course, "--out", folder / "results")
    with (folder / "results" / "grades.csv").open(encoding="utf-8-sig") as sheet:
        rows = {row["student"]: row for row in csv.DictReader(sheet)}
    full, sound = rows["solution"], True
    for student, row in rows.items():
        function = planted.get(student)
        fair = float(row[function]) < float(full[function]) if function else _is_full(row)
        sound &= fair
        scores = " ".join(row[each] for each in MISTAKES[name])
        verdict = f"{row['score']} ({scores}), {row['status']}. {row['diagnosis']}"
        print("ok " if fair else "BAD", name, function or student, verdict)
    return sound


if __name__ == "__main__":
    results = [is_sound(name, Path(sys.argv[1], name)) for name in sys.argv[2:] or MISTAKES]
    sys.exit(not all(results))
