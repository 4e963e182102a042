"""A real scheduler and real worker processes, on the loopback interface only."""

import csv
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from click.testing import CliRunner

from lassocheck.grader.cli import main
from lassocheck.grader.sandbox import for_own_code

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.skipif(for_own_code() == "none", reason="needs Landlock")

RIDGE = """
import numpy as np
def ridge(X, y, alpha):
    return np.linalg.pinv(X.T @ X + {factor} * alpha * np.eye(X.shape[1])) @ X.T @ y
"""
# A worker that dies on being given a file of this name: on every worker, or on the first only.
WORKER = """
import asyncio, os, sys
from distributed import Worker
from lassocheck.grader.run.sandboxed import SandboxedChecker

address, folder = sys.argv[1:]
mark = SandboxedChecker.mark

def mark_or_die(checker, files):
    if "always.py" in files or ("once.py" in files and not os.path.exists(f"{folder}/died")):
        open(f"{folder}/died", "w").close()
        os.kill(os.getpid(), 9)
    return mark(checker, files)

async def work():
    options = dict(host="127.0.0.1", dashboard_address="127.0.0.1:0", dashboard=False)
    async with Worker(address, nthreads=1, local_directory=folder, **options) as worker:
        await worker.finished()

SandboxedChecker.mark = mark_or_die
asyncio.run(work())
"""


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.workers = folder, []
        local = distributed.LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        )
        self.scheduler = self.enter_context(local).scheduler
        self.client = self.enter_context(distributed.Client(local, set_as_default=False))

    def add_worker(self):
        command = [sys.executable, "-c", WORKER, self.scheduler.address, str(self.folder)]
        worker = subprocess.Popen(command, env=os.environ | {"TMPDIR": str(self.folder)})
        self.workers.append(self.enter_context(worker))
        self.callback(worker.kill)

    def start(self, workers):
        for _ in range(workers):
            self.add_worker()
        self.client.wait_for_workers(workers, timeout=60)
        return ["--scheduler", self.scheduler.address]

    def is_clean(self):
        plugins = [*self.scheduler.plugins, *self.scheduler.worker_plugins]
        sandboxes = list(self.folder.glob("lassocheck-*"))
        return not sandboxes and not any(name.startswith("lassocheck") for name in plugins)


@pytest.fixture
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ridge.toml").write_text("[functions.ridge]\n", encoding="utf-8")
    (tmp_path / "class").mkdir()
    for number, name in enumerate(["a", "b", "c", "once", "p", "q", "r", "s"]):
        source = RIDGE.format(factor=1 + number % 2)
        (tmp_path / "class" / f"{name}.py").write_text(source, encoding="utf-8")
    return tmp_path


def grade(out, *options):
    arguments = ["grade", "class", "--assignment", "ridge.toml", "--out", out, *options]
    return CliRunner().invoke(main, arguments)


def stored(folder):
    return {path.parent.name: json.loads(path.read_bytes()) for path in folder.rglob("result.json")}


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_a_worker_killed_midway_changes_no_grade(course, cluster, monkeypatch):
    assert grade("local", "--jobs", "1").exit_code == 0
    monkeypatch.setattr("lassocheck.grader.sandbox.landlock.obstacle", lambda: "not on a laptop")
    finished = grade("remote", *cluster.start(2))
    assert finished.exit_code == 0, finished.output
    assert {worker.poll() for worker in cluster.workers} == {None, -9}
    assert len(stored(course / "remote")) == 8
    assert stored(course / "remote") == stored(course / "local")
    assert (course / "remote/grades.csv").read_bytes() == (course / "local/grades.csv").read_bytes()
    assert eventually(cluster.is_clean)


def test_a_submission_that_kills_workers_is_the_only_error(course, cluster):
    class Replacer(distributed.SchedulerPlugin):
        def remove_worker(self, scheduler, worker, **details):
            if len(cluster.workers) < 3:
                cluster.add_worker()

    (course / "class" / "once.py").rename(course / "class" / "always.py")
    options = cluster.start(1)
    cluster.scheduler.allowed_failures = 0
    cluster.scheduler.add_plugin(Replacer())
    assert grade("out", *options).exit_code == 1
    with (course / "out" / "grades.csv").open(encoding="utf-8-sig") as file:
        scores = {row["student"]: row["score"] for row in csv.DictReader(file)}
    assert len(scores) == 8
    assert [student for student, score in scores.items() if not score] == ["always"]
    assert stored(course / "out")["always"]["status"] == "error"


def test_unfit_workers_are_refused(course, cluster, monkeypatch):
    from lassocheck.grader.run import cluster as module

    options = cluster.start(1)
    with monkeypatch.context() as patch:
        patch.setattr(module, "CODE", "another")
        assert "not the same code" in grade("out", *options).output
    with monkeypatch.context() as patch:  # as when a worker joins after the survey
        survey = module.Cluster.survey

        def stale_survey(self, *arguments):
            self.versions = survey(self, *arguments) | {"numpy": "1.0"}
            return self.versions

        patch.setattr(module.Cluster, "survey", stale_survey)
        assert "(others: 1.0)" in grade("out", *options).output
    assert eventually(cluster.is_clean)

    def lose(feature):
        from lassocheck.grader import sandbox

        getattr(sandbox, feature).obstacle = lambda: f"no {feature}"

    cluster.client.run(lose, "landlock")
    assert "cannot be isolated here: no landlock" in grade("out", *options).output
    cluster.client.run(lose, "seccomp")
    reason = "no seccomp" if os.geteuid() == 0 else "only root"
    assert reason in grade("out", *options, "--isolation", "user").output
    assert not stored(course / "out")


def test_an_address_without_a_scheduler_is_explained(cluster, monkeypatch):
    monkeypatch.setattr("lassocheck.grader.run.cluster.CONNECT_SECONDS", 0.2)
    address = cluster.scheduler.address
    cluster.close()
    for wrong in (address, "nonsense://127.0.0.1"):
        assert "No Dask scheduler answers" in grade("out", "--scheduler", wrong).output


def test_a_missing_extra_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "lassocheck.grader.run.cluster", raising=False)
    assert "`cluster` extra" in grade("out", "--scheduler", "tcp://127.0.0.1:0").output
