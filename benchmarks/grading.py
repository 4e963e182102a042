"""`lassocheck grade` on classes of different sizes and kinds."""

import base64
import contextlib
import os
import random
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import classroom
import nbformat
import psutil
from bench import Bench, Graded, Row, duration, read_csv, require, speedup, timed, typical
from cases import seconds_in_calls
from classroom import WORKED
from nbformat import NotebookNode, v4

from lassocheck.reference.catalogue import Variant

SLOW = """
import time

quick_lasso_cd = lasso_cd

def lasso_cd(X, y, alpha):
    until = time.process_time() + 0.177
    while time.process_time() < until:
        pass
    return quick_lasso_cd(X, y, alpha)
"""


def overhead(bench: Bench) -> Iterator[Row]:
    """On one core, so that work done beside the worker, such as writing reports, counts too."""
    one, many = (classroom.write(bench.folder(), [WORKED] * n) for n in (1, bench.students))
    with _one_core():
        first = typical(lambda: bench.grade(one, jobs=1).seconds)
        graded = bench.grade(many, jobs=1)
        theirs = typical(lambda: seconds_in_calls(next(one.iterdir())))
    require(all(graded.full_marks), "the worked solution lost marks")
    each = (graded.seconds - first) / (bench.students - 1)
    yield timed("Grading a class of one", first)
    yield timed("The worked solution's own code, on the same calls", theirs)
    yield timed("Our own time for each further right submission", each - theirs, 0.040)


def workers(bench: Bench) -> Iterator[Row]:
    submissions = classroom.write(bench.folder(), classroom.draw(bench.students))
    one, two = (bench.grade(submissions, jobs).seconds for jobs in (1, 2))
    yield speedup(f"2 workers against 1, {bench.students} students", one, two, 1.8)


def scale(bench: Bench) -> Iterator[Row]:
    """The larger class is the smaller ten times over, so that its mix is the same."""
    solvers = classroom.draw(bench.students * 5 // 2)
    each, peaks = [], []
    for size in (solvers, solvers * 10):
        graded, peak = _with_peak_memory(bench, classroom.write(bench.folder(), size))
        each.append(graded.seconds / len(size))
        peaks.append(peak)
        page = (graded.out / "index.html").stat().st_size
        yield Row(
            f"{len(size):,} students",
            f"{duration(graded.seconds)}, {duration(each[-1])} each; "
            f"peak memory {peak / 1e6:.0f} MB; overview {page / 1e6:.2f} MB",
        )
    growth = each[1] / each[0] - 1
    yield Row("Time each, at ten times the size", f"{growth:+.1%}", "at most +10%", growth <= 0.1)
    yield Row(
        "Peak memory, at ten times the size", f"{peaks[1] / peaks[0] - 1:+.1%}", "nearly flat"
    )


def rerun(bench: Bench) -> Iterator[Row]:
    submissions = classroom.write(bench.folder(), classroom.draw(bench.students))
    out = bench.grade(submissions).out
    seconds = typical(lambda: bench.grade(submissions, out=out).seconds)
    yield timed(f"Again with nothing changed, {bench.students} students", seconds, 2)


def large_notebooks(bench: Bench) -> Iterator[Row]:
    picture = base64.b64encode(random.Random(0).randbytes(150_000)).decode()
    output = v4.new_output("display_data", {"image/png": picture})
    plots = [v4.new_code_cell(classroom.PLOT, outputs=[output]) for _ in range(20)]
    experiment = "fit_{0} = lasso_cd(small_X, small_y, {0} / 50)\nprint(np.abs(fit_{0}).sum())"
    room = 500 - len(classroom.notebook(WORKED).cells)
    experiments = [v4.new_code_cell(experiment.format(k)) for k in range(room)]
    for kind, cells in (("plain", []), ("4 MB", plots), ("500-cell", experiments)):
        yield from _grade_and_check(bench, kind, cells)


def _grade_and_check(bench: Bench, kind: str, extra: Sequence[NotebookNode]) -> Iterator[Row]:
    work, path = classroom.notebook(WORKED), bench.folder() / "lasso.ipynb"
    work.cells += extra
    nbformat.write(work, path)
    require(bench.grade(path).full_marks == [True], f"the {kind} notebook lost marks")
    yield timed(f"`grade`, one {kind} notebook", typical(lambda: bench.grade(path).seconds))
    yield timed(f"`check`, one {kind} notebook", typical(lambda: bench.lassocheck("check", path)))


def slow_solver(bench: Bench) -> Iterator[Row]:
    """Its path calls it once for each penalty, as the worked solution's does."""
    graded = bench.grade(classroom.write(bench.folder(), [Variant("Slow", code=SLOW)]))
    (row,) = read_csv(graded.out / "grades.csv")
    measured = f"{duration(graded.seconds)}; score {row['score']}, {row['status']}"
    yield Row("A right solver at 177 ms a call", measured, "full marks", all(graded.full_marks))


def all_wrong(bench: Bench) -> Iterator[Row]:
    solvers = classroom.draw(bench.students, share_wrong=1)
    graded = bench.grade(classroom.write(bench.folder(), solvers))
    require(not any(graded.full_marks), "a wrong solver got full marks")
    yield timed(f"{bench.students} students, all wrong", graded.seconds)


@contextlib.contextmanager
def _one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _with_peak_memory(bench: Bench, submissions: Path) -> tuple[Graded, int]:
    """Of the whole process tree, counting once the pages that forks share."""
    bench.lassocheck("--help")  # so that the installer's memory is not counted
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        grading = pool.submit(bench.grade, submissions)
        while wait([grading], timeout=0.5).not_done:
            peak = max(peak, sum(map(_memory, psutil.Process().children(recursive=True))))
    return grading.result(), peak


def _memory(process: psutil.Process) -> int:
    try:
        return process.memory_full_info().pss
    except psutil.Error:  # it has just ended
        return 0
