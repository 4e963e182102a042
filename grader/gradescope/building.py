"""Build the autograder's zip."""

import io
import stat
import tempfile
from importlib.resources import files
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import msgspec
from msgspec.structs import replace

from lassocheck.checks.assignment.reading import read_assignment
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.schema import Assignment
from lassocheck.grader.gradescope import settings
from lassocheck.grader.gradescope.results import not_graded
from lassocheck.grader.release.packaging import build_wheel

# For the judge, the sandbox's server with its libraries, and Gradescope's own harness.
RESERVED_MB = 448
# A submission runs twice on half a CPU, which leaves a fifth of the time for our own work.
STUDENT_SECONDS_PER_MINUTE = 12
# We stop first, because Gradescope's own timeout gives a zero with no explanation.
SPARE_SECONDS = 30
UNFINISHED = "The autograder was stopped before it finished. It may need more time or memory."


def build(source: str, visibility: settings.Visibility, memory_mb: int, minutes: int) -> bytes:
    """`memory_mb` and `minutes` are the container's, as set on Gradescope."""
    assignment = read_assignment(source)
    if assignment.environment.python:
        raise Refusal(
            "environment.python names an interpreter that Gradescope will not have. "
            "List its packages in environment.requirements instead."
        )
    chosen = settings.AutograderSettings(1, _fitted(assignment, memory_mb, minutes), visibility)
    seconds = str(60 * minutes - SPARE_SECONDS)
    scripts = {
        "setup.sh": _script("setup.sh").encode(),
        "run_autograder": _script("run_autograder").replace("@SECONDS@", seconds).encode(),
    }
    data = {
        settings.SETTINGS_FILE: msgspec.json.format(msgspec.json.encode(chosen)),
        "unfinished.json": not_graded(("error", UNFINISHED), "visible").encode(),
    }
    for secrecy, name in settings.BANK_FILES.items():
        data[name] = bank_for(assignment, source, secrecy).encode()
    with tempfile.TemporaryDirectory() as folder:
        wheel = build_wheel(Path(folder), for_students=False)
        data[wheel.name] = wheel.read_bytes()
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in (scripts | data).items():
            member = ZipInfo(name)
            member.create_system = 3  # Unix, or the mode is ignored
            member.external_attr = (stat.S_IFREG | (0o755 if name in scripts else 0o600)) << 16
            archive.writestr(member, content, ZIP_DEFLATED)
    return buffer.getvalue()


def _fitted(assignment: Assignment, memory_mb: int, minutes: int) -> Assignment:
    """Student code must meet our limits before the container meets its own."""
    limits = replace(
        assignment.limits,
        memory_mb=min(assignment.limits.memory_mb, memory_mb - RESERVED_MB),
        total_seconds=min(assignment.limits.total_seconds, STUDENT_SECONDS_PER_MINUTE * minutes),
    )
    return replace(assignment, seed="", limits=limits)


def _script(name: str) -> str:
    return files("lassocheck.grader.gradescope").joinpath(name).read_text(encoding="utf-8")
