"""lassocheck, otter-grader and nbgrader on the same notebooks, cases and number of workers.

Installing and setting up an assignment are not timed, and each grader first warms its caches on
one notebook. Only lassocheck sandboxes the code, looks for small examples and writes feedback.
The peers run every call in full, and stop at a function's first failure.
"""

import pickle
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import classroom
import nbformat
from bench import Bench, Row, duration, read_csv, require, speedup
from cases import ASSIGNMENT, exported, rehearse

HERE = Path(__file__).resolve().parent
OTTER_TEST = """\
from otter.test_files import test_case

OK_FORMAT = False
name = "{name}"


@test_case(points={points})
def test_{name}({name}):
    import compare

    compare.test("{name}", {name})
"""
NBGRADER_TEST = """\
# Hidden tests
### BEGIN HIDDEN TESTS
import compare
compare.test("{name}", {name})
### END HIDDEN TESTS"""

Outcome = tuple[float, list[bool]]  # the seconds, and whether each student got full marks


def side_by_side(bench: Bench, share_fixed: float) -> Iterator[Row]:
    solvers = classroom.draw(bench.students, share_fixed=share_fixed)
    right = [solver in classroom.RIGHT for solver in solvers]
    rehearsed = {name: rehearse(one.source) for name, one in {s.name: s for s in solvers}.items()}
    hanging = [name for name, outcome in rehearsed.items() if outcome == "hangs"]
    require(not hanging, f"These would hang the peers, so add them to HANGS_PEERS: {hanging}")
    passes = [rehearsed[solver.name] == "passes" for solver in solvers]
    calls = sum(len(case["calls"]) for cases in exported().values() for case in cases)
    yield Row(
        f"The class: {sum(right)} right and {right.count(False)} wrong",
        f"{len(rehearsed)} solvers, {calls} calls for a right one. "
        f"Left out, as it hangs the peers: {'; '.join(classroom.HANGS_PEERS)}",
    )

    submissions = classroom.write(bench.folder(), solvers)
    warm_up = classroom.write(bench.folder(), [classroom.WORKED])
    seconds = {}
    for name, grader, expected in (
        ("lassocheck", lassocheck, right),
        ("otter-grader", otter, passes),
        ("nbgrader", nbgrader, passes),
    ):
        grader(bench, warm_up)
        seconds[name], full = grader(bench, submissions)
        odd = {s.name for s, got, due in zip(solvers, full, expected, strict=True) if got != due}
        require(not odd, f"{name} misgraded {sorted(odd)}")
        each = duration(seconds[name] * bench.jobs / len(solvers))
        of_right = sum(got and due for got, due in zip(full, right, strict=True))
        yield Row(
            name,
            f"{duration(seconds[name])} ({each} of a worker each); full marks for {of_right} of "
            f"the right, and for {sum(full) - of_right} of the wrong",
        )

    ours = seconds.pop("lassocheck")
    peer, theirs = min(seconds.items(), key=lambda item: item[1])
    yield speedup(f"Against the faster peer, {peer}", theirs, ours, 20)


def lassocheck(bench: Bench, submissions: Path) -> Outcome:
    graded = bench.grade(submissions)
    return graded.seconds, graded.full_marks


def otter(bench: Bench, submissions: Path) -> Outcome:
    programs, folder = bench.install("otter", "otter-grader==7.0.0", "ipykernel"), bench.folder()
    (folder / "tests").mkdir()
    for function in ASSIGNMENT.functions.values():
        test = OTTER_TEST.format(name=function.name, points=function.points)
        (folder / "tests" / f"{function.name}.py").write_text(test, encoding="utf-8")
    files = _write_support(folder)
    bench.run(
        programs / "otter", "generate", "-t", "tests", "-o", "autograder.zip", *files, cwd=folder
    )
    pool = shutil.copy(HERE / "otter_pool.py", folder)
    seconds = bench.run(programs / "python", pool, submissions, bench.jobs, cwd=folder)
    return seconds, _full_marks([folder])


def nbgrader(bench: Bench, submissions: Path) -> Outcome:
    """It has no workers of its own. Each of ours gets a course, so none waits for a database."""
    program = bench.install("nbgrader", "nbgrader==0.9.6", "ipykernel") / "nbgrader"
    paths = sorted(submissions.iterdir())
    courses = [_course(paths[k :: bench.jobs], bench.folder()) for k in range(bench.jobs)]
    courses = courses[: len(paths)]

    def in_every_course(*arguments: str) -> None:
        with ThreadPoolExecutor(len(courses)) as pool:
            list(pool.map(lambda course: bench.run(program, *arguments, cwd=course), courses))

    in_every_course("generate_assignment", "lasso")
    started = time.perf_counter()
    in_every_course("autograde", "lasso", "--force")
    seconds = time.perf_counter() - started
    in_every_course("export")
    return seconds, _full_marks(courses)


def _course(submissions: list[Path], course: Path) -> Path:
    source = course / "source" / "lasso"
    source.mkdir(parents=True)
    _write_support(source)
    master = classroom.notebook(classroom.WORKED)
    tests = [classroom.test_cell(n, NBGRADER_TEST.format(name=n)) for n in ASSIGNMENT.names]
    master.cells[-len(tests) :] = tests
    nbformat.write(master, source / "lasso.ipynb")
    for path in submissions:
        folder = course / "submitted" / path.stem / "lasso"
        folder.mkdir(parents=True)
        shutil.copy(path, folder / "lasso.ipynb")
    return course


def _write_support(folder: Path) -> list[str]:
    shutil.copy(HERE / "compare.py", folder)
    for name, cases in exported().items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(cases))
    return ["compare.py", *(f"{name}.pickle" for name in exported())]


def _full_marks(folders: list[Path]) -> list[bool]:
    rows = [row for folder in folders for row in read_csv(folder / "grades.csv")]
    rows.sort(key=lambda row: row["student_id"])
    return [float(row["score"]) == ASSIGNMENT.max_score for row in rows]
