"""Whatever stops a run, nothing is lost, left behind or exported out of date."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner
from commands import COMMAND, lassocheck, needs_sandbox, outcomes, result
from downloads import write_csv, write_folder
from running_support import eventually
from solvers import SOLUTION

from lassocheck.checks.base.files import DRAFT
from lassocheck.grader.cli import main

pytestmark = needs_sandbox

SLIP = SOLUTION.replace("alpha / 2", "alpha")
STUCK = "def ridge(X, y, alpha):\n    open('running', 'w').close()\n    while True: pass"
CLASS = {f"s{number}.py": SLIP if number == 3 else SOLUTION for number in range(8)}
GRADE = ("grade", "class", "--out", "out", "--jobs", "2")
EXPORT = ("export", "out", "--gradebook", "book.csv", "--column", "Lasso")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    write_folder(folder / "class", CLASS)
    lassocheck(*GRADE, cwd=folder)
    return folder / "out"


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    """Every process of a run works somewhere in this folder, which is how they are found."""
    write_folder(tmp_path / "class", CLASS)
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.chdir(tmp_path)


def contents(folder):
    """All but the one file that records where the download lay."""
    files = (p for p in Path(folder).rglob("*") if p.is_file() and p.name != "arrivals.json")
    return {path.relative_to(folder): path.read_bytes() for path in files}


def processes():
    return [
        process
        for process in psutil.process_iter(["cwd"])
        if process.pid != os.getpid() and Path(process.info["cwd"] or "").is_relative_to(Path.cwd())
    ]


def leftovers():
    return [*processes(), *Path("tmp").iterdir()]


@contextlib.contextmanager
def running(*options, until):
    """A run in a process group of its own, as a shell starts it."""
    with subprocess.Popen(
        [*COMMAND, *GRADE, *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            eventually(lambda: until() or run.poll() is not None)
            yield run
        finally:
            run.kill()


def is_stuck():
    return any("running" in files for _, _, files in os.walk("tmp"))


def finished():
    return [path.parent.name for path in Path("out").glob("students/*/result.json")]


def test_a_run_killed_again_and_again_resumes_to_the_same_files(undisturbed):
    for count, delay in [(0, 0), (0, 0.15), (1, 0), (3, 0.03), (6, 0), (8, 0)]:
        with running(until=lambda n=count: Path("out").exists() and len(finished()) >= n):
            time.sleep(delay)
        for student in finished():
            assert result("out", student) == result(undisturbed, student)
        eventually(lambda: not leftovers())
    write_folder(Path("out"), {f"students/s0/.1{DRAFT}": "{", f".2{DRAFT}": ""})
    lassocheck(*GRADE)
    assert contents("out") == contents(undisturbed)


@pytest.mark.parametrize("isolation", ["landlock", "none"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "killed"])
def test_stopping_the_whole_group_leaves_no_process_and_no_folder(isolation, stop):
    write_folder(Path("class"), {"a.py": STUCK, "b.py": STUCK})
    with running("--isolation", isolation, until=is_stuck) as run:
        eventually(lambda: len([*Path("tmp").rglob("running")]) == 2)
        os.killpg(run.pid, stop)
        assert "Traceback" not in run.communicate(timeout=30)[0]
    if stop == signal.SIGINT:
        assert (run.returncode, leftovers()) == (1, [])
    eventually(lambda: not leftovers())


def test_an_interrupted_regrade_exports_nothing_out_of_date(undisturbed):
    shutil.copytree(undisturbed, "out")
    write_csv(Path("book.csv"), [["student", "Lasso"], ["s0", ""], ["s1", ""]])
    write_folder(Path("class"), {"s0.py": STUCK})
    with running(until=is_stuck):
        pass
    assert "did not finish" in lassocheck(*EXPORT, code=1).stderr

    lassocheck(*GRADE, "--student", "s1")  # which finishes, but has not looked at s0
    assert "s0: review" in lassocheck(*EXPORT).stdout
    assert Path("out/gradebook.csv").read_text("utf-8-sig").split()[1:] == ["s0,", "s1,100.00"]


def test_a_second_run_waits_its_turn():
    write_folder(Path("class"), {"a.py": STUCK})
    with running(until=is_stuck) as first:
        first.send_signal(signal.SIGSTOP)  # so that it cannot finish meanwhile
        assert "Another lassocheck is using out" in lassocheck(*GRADE, code=1).stderr
    eventually(lambda: not leftovers())


def test_a_file_that_cannot_be_written_stops_the_run_cleanly(undisturbed):
    shutil.copytree(undisturbed / "record", "out/record")
    shutil.copy(undisturbed / "lassocheck.json", "out")
    room = (undisturbed / "students/s3/result.json").stat().st_size - 1

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))

    assert "cannot be written" in lassocheck(*GRADE, code=1, fresh=True, preexec_fn=limit).stderr
    assert not leftovers()
    assert contents("out").keys() < contents(undisturbed).keys()
    lassocheck(*GRADE)
    assert contents("out") == contents(undisturbed)


def test_a_full_disk_keeps_whole_results_and_resumes(undisturbed):
    room = sum(map(len, contents(undisturbed).values())) - 50_000
    mount = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    script = f'mount -t tmpfs -o size={room} small out && "$@"'
    Path("out").mkdir()
    if subprocess.run([*mount, script, "sh", "true"], check=False).returncode:
        pytest.skip("a small file system cannot be mounted here")
    script += "; cp -a out copy"
    full = subprocess.run([*mount, script, "sh", *COMMAND, *GRADE], capture_output=True, check=True)
    assert b"No space left on device. Finished results are safe." in full.stderr
    shutil.copytree("copy", "out", dirs_exist_ok=True)
    assert 0 < len(finished()) < len(CLASS)
    for student in finished():
        assert result("out", student) == result(undisturbed, student)
    lassocheck(*GRADE)
    assert contents("out") == contents(undisturbed)


@pytest.mark.parametrize("files", [{"grades.csv": "mine"}, {"lassocheck.json": "{}"}])
def test_other_peoples_files_are_never_overwritten(files):
    write_folder(Path("out"), files)
    assert "new" in lassocheck(*GRADE, code=1).stderr
    assert {path.name: path.read_text("utf-8") for path in Path("out").glob("[!.]*")} == files


def test_a_damaged_result_is_never_exported_and_is_marked_again(undisturbed):
    shutil.copytree(undisturbed, "out")
    write_folder(Path("out"), {"students/s3/result.json": '{"format": 1, "sco'})
    assert "Grade that student" in lassocheck("export", "out", "--feedback", "f.zip", code=1).stderr
    lassocheck(*GRADE)
    assert contents("out") == contents(undisturbed)


def test_a_worker_that_dies_once_costs_nobody_anything(undisturbed):
    with running(until=finished) as run:
        psutil.Process(run.pid).children()[0].kill()
        assert "8 graded" in run.communicate(timeout=60)[0]
    assert contents("out") == contents(undisturbed)
    eventually(lambda: not leftovers())


def test_work_that_always_kills_its_worker_is_our_error_and_no_zero():
    fatal = "import os\ndef ridge(X, y, alpha):\n    os.kill(os.getppid(), 9)"
    write_folder(Path("few"), {"a.py": fatal, "b.py": SOLUTION})
    lassocheck("grade", "few", "--out", "out", "--isolation", "none", code=1)
    assert outcomes("out") == {"a": ("", "error"), "b": ("100.0", "graded")}
    eventually(lambda: not leftovers())


def test_a_sandbox_that_cannot_start_stops_the_run_with_its_reason(monkeypatch):
    fault = "import sys\nif 'sandbox.server' in sys.orig_argv[-1]: raise SystemExit('No ' + 'room')"
    write_folder(Path("site-packages"), {"sitecustomize.py": fault})
    monkeypatch.setenv("PYTHONPATH", str(Path("site-packages").resolve()), prepend=os.pathsep)
    said = lassocheck(*GRADE, code=1).stderr
    assert "The sandbox did not start" in said
    assert said.count("No room") == 1
    assert (finished(), leftovers()) == ([], [])


def test_a_system_that_cannot_isolate_gives_the_ways_forward(monkeypatch):
    monkeypatch.setattr("lassocheck.grader.sandbox.landlock.obstacle", lambda: "an old kernel")
    run = CliRunner().invoke(main, GRADE)
    assert run.exit_code == 1
    assert "an old kernel" in run.output
    assert "--isolation none" in run.output
    assert not Path("out").exists()
