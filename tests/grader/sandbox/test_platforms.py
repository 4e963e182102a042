"""What differs on Windows, macOS and WSL2, as far as Linux can stand in for them."""

import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from commands import needs_sandbox
from solvers import SOLUTION

from lassocheck.checks.assignment.reading import parse
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.base.errors import Refusal
from lassocheck.grader.run.sandboxed import SandboxedChecker, Setup
from lassocheck.grader.run.workers import mark_all
from lassocheck.grader.sandbox import require

WORK = [("student", {"my.py": SOLUTION.encode()})]


def setup_with(isolation):
    assignment = parse({"functions": {"ridge": {}}})
    return Setup(assignment, bank_for(assignment, "default", "public"), isolation)


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_the_refusal_gives_commands_for_that_system(monkeypatch, pytestconfig, platform):
    manual = (pytestconfig.rootpath / "docs" / "sandbox.md").read_text(encoding="utf-8")
    monkeypatch.setattr(sys, "platform", platform)
    with pytest.raises(Refusal, match="docker run") as refusal:
        require("landlock")
    commands = [line.strip() for line in str(refusal.value).splitlines() if line[:6].isspace()]
    assert commands[0].startswith("wsl --install") == (platform == "win32")
    assert [command for command in commands if command not in manual] == []


@needs_sandbox
@pytest.mark.parametrize("folder", [sys.prefix, tempfile.gettempdir()], ids=["python", "tmp"])
def test_nobody_is_marked_where_landlocks_rules_may_not_match(monkeypatch, folder):
    kinds = {"/": "ext4", "/mnt/c": "9p"}
    monkeypatch.setattr(
        "psutil.disk_partitions",
        lambda all: [SimpleNamespace(mountpoint=at, fstype=kind) for at, kind in kinds.items()],
    )
    SandboxedChecker(setup_with("landlock")).close()
    kinds[Path(folder).resolve()] = "9p"
    with pytest.raises(Refusal, match=r"shared with the host \(9p\).*python3 -m venv"):
        SandboxedChecker(setup_with("landlock"))


def test_spawned_workers_mark_and_one_that_dies_as_it_starts_is_our_error(monkeypatch, tmp_path):
    monkeypatch.setattr("lassocheck.grader.run.workers.FORKS", False)
    [(_, marks)] = mark_all(setup_with("none"), WORK, 1)
    assert marks.earned == 10
    dying = "import os, sys\nif '--multiprocessing-fork' in sys.argv: os._exit(1)"
    (tmp_path / "sitecustomize.py").write_text(dying)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    [(_, marks)] = mark_all(setup_with("none"), WORK, 1)
    assert marks.failure[0] == "error"
