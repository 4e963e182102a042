"""otter-grader at its fastest: long-lived workers and no containers. Runs in otter's environment.

Usage: otter_pool.py FOLDER JOBS, beside autograder.zip. It writes grades.csv.
"""

import csv
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from otter.api import grade_submission


def grade(path: Path) -> tuple[str, float, float]:
    results = grade_submission(str(path), "autograder.zip", quiet=True)
    return path.stem, results.total, results.possible


if __name__ == "__main__":
    folder, jobs = sys.argv[1:]
    with (
        ProcessPoolExecutor(int(jobs)) as pool,
        Path("grades.csv").open("w", encoding="utf-8", newline="") as stream,
    ):
        rows = pool.map(grade, sorted(Path(folder).iterdir()))
        csv.writer(stream).writerows([("student_id", "score", "max_score"), *rows])
