"""What every benchmark needs: installed programs, scratch folders and a stopwatch."""

import csv
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import click
from platformdirs import user_cache_path
from uv import find_uv_bin

REPOSITORY = Path(__file__).resolve().parent.parent
CACHE = user_cache_path("lassocheck-benchmarks") / sys.implementation.cache_tag
# Student code meets the same NumPy under every grader.
COURSE = (f"numpy=={metadata.version('numpy')}", "pandas", "matplotlib")
REPORTED = ("lassocheck", "otter-grader", "nbgrader", "ipykernel", "numpy", "cvxpy", "pytest")
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
REPEATS = 5


class Row(NamedTuple):
    work: str
    measured: str
    target: str = ""
    met: bool | None = None


class Graded(NamedTuple):
    seconds: float
    out: Path

    @property
    def full_marks(self) -> list[bool]:
        """For each student, in order."""
        rows = sorted(read_csv(self.out / "grades.csv"), key=lambda row: row["student"])
        return [row["score"] == row["max_score"] for row in rows]


@dataclass
class Bench:
    scratch: Path
    students: int
    jobs: int
    environments: list[Path] = field(default_factory=list)

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def install(self, name: str, *arguments: str | Path) -> Path:
        """The programs of a byte-compiled environment, which is kept for the next run."""
        uv, environment = find_uv_bin(), CACHE / name
        self.run(uv, "venv", "--allow-existing", "-p", sys.executable, environment)
        self.run(uv, "pip", "install", "--compile-bytecode", "-p", environment, *COURSE, *arguments)
        self.environments.append(environment)
        return environment / "bin"

    @cached_property
    def programs(self) -> Path:
        """lassocheck as it is now, built from a copy so that no stale build is picked up."""
        source = self.folder() / "source"
        shutil.copytree(
            REPOSITORY, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info")
        )
        return self.install("lassocheck", "--reinstall-package", "lassocheck", source)

    def run(self, program: str | Path, *arguments: object, cwd: Path | None = None) -> float:
        """The seconds that a whole command takes. It must succeed."""
        command = [str(word) for word in (program, *arguments)]
        path = f"{Path(program).parent}{os.pathsep}{os.environ['PATH']}"
        # One's own kernels and start-up files must not slow the peers.
        jupyter = ("IPYTHONDIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR")
        env = os.environ | ONE_THREAD | {key: str(self.scratch / key) for key in jupyter}
        cwd = cwd or self.folder()
        started = time.perf_counter()
        done = subprocess.run(
            command, cwd=cwd, env=env | {"PATH": path}, capture_output=True, encoding="utf-8"
        )
        seconds = time.perf_counter() - started
        require(done.returncode == 0, f"{command} failed:\n{(done.stdout + done.stderr)[-3000:]}")
        return seconds

    def lassocheck(self, *arguments: object, cwd: Path | None = None) -> float:
        return self.run(self.programs / "lassocheck", *arguments, cwd=cwd)

    def grade(self, submissions: Path, jobs: int = 0, out: Path | None = None) -> Graded:
        """With every default. Unless `out` is given, there are no earlier results to reuse."""
        out = out or self.folder()
        seconds = self.lassocheck("grade", submissions, "--out", out, "--jobs", jobs or self.jobs)
        return Graded(seconds, out)

    def versions(self) -> list[str]:
        sites = [str(site) for home in self.environments for site in home.glob("lib/*/site-*")]
        found = metadata.distributions(path=sites or sys.path)
        return sorted({f"{one.name} {one.version}" for one in found if one.name in REPORTED})


def typical(measure: Callable[[], float], repeats: int = REPEATS) -> float:
    """The median, for work that is short enough to repeat."""
    return statistics.median(measure() for _ in range(repeats))


def timed(work: str, seconds: float, limit: float | None = None) -> Row:
    if limit is None:
        return Row(work, duration(seconds))
    return Row(work, duration(seconds), duration(limit), seconds <= limit)


def speedup(work: str, slow: float, fast: float, target: float) -> Row:
    measured = f"{slow / fast:.2f}x ({duration(fast)} against {duration(slow)})"
    return Row(work, measured, f"{target:g}x", slow / fast >= target)


def duration(seconds: float) -> str:
    value, unit = (seconds * 1000, "ms") if abs(seconds) < 1 else (seconds, "s")
    return f"{float(f'{value:.3g}'):g} {unit}"


def require(condition: bool, complaint: str) -> None:
    """A time means nothing unless the work was really done."""
    if not condition:
        raise click.ClickException(complaint)


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))
