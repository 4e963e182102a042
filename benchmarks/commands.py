"""Every command but `grade`, timed whole."""

import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import classroom
from bench import Bench, Row, duration, read_csv, require, timed, typical


def check(bench: Bench) -> Iterator[Row]:
    (path,) = classroom.write(bench.folder(), [classroom.WORKED]).iterdir()
    yield timed("`check`, a textbook solver", typical(lambda: bench.lassocheck("check", path)), 2)


def pytest(bench: Bench) -> Iterator[Row]:
    folder = _holding(bench, "my.py", classroom.WORKED.source)
    for solver in ("my.py:lasso_cd", "my.py"):
        run = partial(bench.run, bench.programs / "pytest", "--lasso-solver", solver, cwd=folder)
        yield timed(f"`pytest --lasso-solver {solver}`", typical(run), 3)


def show_help(bench: Bench) -> Iterator[Row]:
    yield timed("`--help`", typical(lambda: bench.lassocheck("--help"), repeats=15), 0.2)


def plugin(bench: Bench) -> Iterator[Row]:
    """The runs alternate, since the difference is smaller than a machine's drift."""
    folder = _holding(bench, "test_other.py", "def test_sum():\n    assert 1 + 1 == 2\n")
    run = partial(bench.run, bench.programs / "pytest", cwd=folder)
    pairs = [(run(), run("-p", "no:lassocheck")) for _ in range(15)]
    cost = statistics.median(loaded - bare for loaded, bare in pairs)
    whole = statistics.median(loaded for loaded, _ in pairs)
    measured = f"{duration(cost)} of {duration(whole)}"
    yield Row("The plugin's share of an unrelated pytest run", measured, "not noticeable")


def validate(bench: Bench) -> Iterator[Row]:
    yield timed("`validate`", bench.lassocheck("validate", "--jobs", bench.jobs), 60)


def hand_out(bench: Bench) -> Iterator[Row]:
    folder = bench.folder()
    yield timed("`init`", bench.lassocheck("init", folder))
    yield timed("`release`", bench.lassocheck("release", cwd=folder))


def demo(bench: Bench) -> Iterator[Row]:
    yield timed("`demo`", bench.lassocheck("demo"))


def after_grading(bench: Bench) -> Iterator[Row]:
    for size in (2, bench.students):
        out = bench.grade(classroom.write(bench.folder(), classroom.draw(size))).out
        student = read_csv(out / "grades.csv")[0]["student"]
        folder = _holding(bench, "canvas.csv", _gradebook(size))
        for name, options in {
            "rescore": (),
            "override": (student, "--score", 90, "--reason", "Appeal upheld"),
            "export": ("--gradebook", "canvas.csv", "--feedback", "feedback.zip"),
        }.items():
            run = partial(bench.lassocheck, name, out, *options, cwd=folder)
            yield timed(f"`{name}`, {size} students", typical(run))
        filled = read_csv(out / "gradebook.csv")[1:]
        require(any(row["Lasso (1)"] for row in filled), "export filled in no score")


def _gradebook(size: int) -> str:
    rows = (f"student{number:05},{number},A," for number in range(1, size + 1))
    return "\n".join(["Student,ID,Section,Lasso (1)", "Points Possible,,,100", *rows, ""])


def _holding(bench: Bench, name: str, text: str) -> Path:
    folder = bench.folder()
    (folder / name).write_text(text, encoding="utf-8")
    return folder
