"""Each promise of the Landlock sandbox, tried on things that the tests set up themselves."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from running_support import attempt, function, job, runner, value

from lassocheck.checks.base.errors import Refusal
from lassocheck.grader.sandbox import open_launcher, require
from lassocheck.reference import objectives

try:
    require("landlock")
except Refusal as refusal:
    pytest.skip(str(refusal), allow_module_level=True)


@pytest.fixture(scope="module")
def launcher():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COURSE_TOKEN", "hidden")
        with open_launcher("landlock", sys.executable) as confined:
            yield confined


@pytest.fixture
def bystander():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        yield process
        process.kill()


def refused(reply):
    return reply.fault is not None and reply.fault.message.startswith("PermissionError")


def snapshot(folder):
    return {path: path.stat().st_ctime_ns for path in (folder, *folder.iterdir())}


@pytest.mark.parametrize(
    "body",
    [
        "open(file).read()",
        "os.listdir(folder)",
        "open(file, 'a')",
        "open(folder + '/new', 'w')",
        "os.open(file, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(file, 0)",
        "os.remove(file)",
        "os.rename(file, 'mine')",
        "os.link(file, 'mine')",
        "os.symlink(file, 'mine')",
        "os.mkdir(folder + '/new')",
        "os.chmod(file, 0o777)",
        "os.chown(file, os.getuid(), -1)",
        "os.utime(file)",
        "os.setxattr(file, 'user.note', b'1')",
    ],
)
def test_outside_files_are_out_of_reach(launcher, tmp_path, body):
    bank = tmp_path / "bank.json"
    bank.write_text("truth", encoding="utf-8")
    before = snapshot(tmp_path)
    assert refused(attempt(launcher, f"file, folder = args\n{body}", str(bank), str(tmp_path)))
    assert snapshot(tmp_path) == before


def test_our_own_code_and_variables_are_hidden(launcher):
    assert refused(attempt(launcher, "open(args[0])", objectives.__file__))
    assert refused(attempt(launcher, "open(args[0])", __file__))
    assert value(attempt(launcher, "return 'COURSE_TOKEN' in os.environ")) == 0


@pytest.mark.parametrize("kind", ["tcp", "udp", "unix"])
def test_there_is_no_network(launcher, kind):
    family = socket.AF_UNIX if kind == "unix" else socket.AF_INET
    style = socket.SOCK_DGRAM if kind == "udp" else socket.SOCK_STREAM
    with socket.socket(family, style) as listener:
        listener.bind("" if kind == "unix" else ("127.0.0.1", 0))
        if kind != "udp":
            listener.listen()
        body = f"""
            import socket
            line = socket.socket({family:d}, {style:d})
            line.connect({listener.getsockname()!r})
            line.send(b"hello")
        """
        assert refused(attempt(launcher, body))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.recv(5) if kind == "udp" else listener.accept()


@pytest.mark.parametrize(
    "body",
    [
        "os.kill(pid, 9)",
        "os.pidfd_open(pid)",
        "open(f'/proc/{pid}/environ')",
        "open(f'/proc/{pid}/cmdline')",
        "open(f'/proc/{pid}/maps')",
        "os.setpriority(os.PRIO_PROCESS, pid, 19)",
        "os.sched_setaffinity(pid, {0})",
        "resource.prlimit(pid, resource.RLIMIT_NOFILE, (1, 1))",
        "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)",
        "check(libc.ptrace(0x4206, pid, 0, 0))",  # PTRACE_SEIZE
        "os.fork() or os._exit(0)",
        "os.execv(sys.executable, ['python', '-V'])",
        "os.memfd_create('store')",
        "check(libc.shmget(0, 0, 0))",
        "check(libc.syscall(425, 0, 0))",  # io_uring_setup
        "check(libc.prctl(1, 0, 0, 0, 0))",  # outliving its parent
        "fcntl.flock(open('mine', 'w'), fcntl.LOCK_EX)",
        "fcntl.ioctl(open('mine', 'w'), 0x80086601, bytes(8))",  # FS_IOC_GETFLAGS
        "os.mkfifo('mine')",
        "os.close(os.open('mine', os.O_CREAT, 0)); open('mine')",  # root has no special rights
    ],
)
def test_other_processes_and_the_kernels_stores_are_out_of_reach(launcher, bystander, body):
    prelude = (
        "import fcntl, resource\n"
        "pid, libc = args[0], ctypes.CDLL(None, use_errno=True)\n"
        "def check(result):\n"
        "    if result < 0: raise OSError(ctypes.get_errno(), 'refused')\n"
    )
    assert refused(attempt(launcher, prelude + body, bystander.pid))
    assert bystander.poll() is None


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("np.ones(300 * 2 ** 20, 'u1')", "more memory"),
        ("open('big', 'wb').write(bytes(40 * 2 ** 20))", "File too large"),
        ("held = [open(os.devnull) for _ in range(100)]", "Too many open files"),
        ("for n in range(1500): open(str(n), 'w')", "1000 files"),
        ("for n in range(10): open(str(n), 'w').truncate(30 * 2 ** 20)", "256 MB"),
        (
            "import tempfile; held = [tempfile.TemporaryFile() for _ in range(10)]\n"
            "for file in held: file.truncate(30 * 2 ** 20)",
            "256 MB",
        ),
        (
            "threading.stack_size(2 ** 18)\n"
            "wait = threading.Event().wait\n"
            "for _ in range(80): threading.Thread(target=wait, args=[60]).start()",
            "64 threads",
        ),
    ],
)
def test_resources_are_capped(launcher, body, message):
    reply = attempt(launcher, f"{body}\nthreading.Event().wait(60)", memory_mb=256)
    assert message in reply.fault.message


def test_nothing_is_left_for_the_next_student(launcher):
    litter = """
        np.marker = 1
        open("../note", "w").close()
        os.mkdir("locked", 0)
        scratch = os.getcwd()
        for _ in range(900):
            os.mkdir("deeper"); os.chdir("deeper")
    """
    attempt(launcher, litter)
    look = "return hasattr(np, 'marker'), len(os.listdir('.')), len(os.listdir('..'))"
    assert value(attempt(launcher, look)) == [0, 0, 1]


def test_children_that_run_at_once_cannot_see_each_other(launcher):
    source = function("open('mine', 'w'); return list(os.getcwd().encode())")
    with runner(launcher, "import os", source) as first:
        scratch = bytes(map(int, value(first.run("f", [job()], 30)[0]))).decode()
        assert refused(attempt(launcher, "open(args[0] + '/mine')", scratch))
    assert not Path(scratch).exists()


LIBRARIES = ("matplotlib.pyplot", "pandas", "sklearn.preprocessing")


def test_a_child_inherits_only_its_two_pipes_and_its_memory_map(launcher):
    body = "return sum(ctypes.CDLL(None).fcntl(n, 1) >= 0 for n in range(3, 1024))"
    assert value(attempt(launcher, body, imports=LIBRARIES)) == 3


@pytest.mark.parametrize(
    "body",
    [
        "import scipy.linalg; scipy.linalg.solve(np.eye(300), np.ones(300))",
        "import pandas as pd; pd.DataFrame(np.eye(2)).to_csv('a'); return pd.read_csv('a')['0'][0]",
        "from sklearn.preprocessing import StandardScaler as S; S().fit_transform(np.eye(2))",
        "from sklearn.datasets import load_diabetes; load_diabetes()",
        "import threadpoolctl; threadpoolctl.threadpool_limits(1)",
        "import matplotlib.pyplot as p; p.plot([1]); p.title('$x$'); p.savefig('a.png'); p.show()",
        "import logging; logging.basicConfig(filename='log'); logging.error('sweep')",
        "import tempfile; tempfile.TemporaryDirectory().cleanup(); tempfile.NamedTemporaryFile()",
        "from concurrent.futures import ThreadPoolExecutor as P; P(4).submit(int).result()",
        "import shutil; shutil.get_terminal_size(); open('a', 'w'); shutil.copyfile('a', 'b')",
        "import sqlite3, ssl, lzma, uuid, datetime; uuid.uuid4(); datetime.datetime.now()",
        "for _ in range(1024): os.write(1, bytes(2 ** 20))",
    ],
)
def test_ordinary_code_works(launcher, body):
    reply = attempt(launcher, body, imports=LIBRARIES)
    assert (value(reply), reply.delegated) == (1, "")


@pytest.mark.parametrize(
    ("package", "body"),
    [
        ("tqdm", "from tqdm.auto import trange; list(trange(3))"),
        ("numba", "import numba; return numba.njit(cache=True)(lambda x: print(x) or x)(1.0)"),
    ],
)
def test_optional_libraries_work(launcher, package, body):
    pytest.importorskip(package)
    assert value(attempt(launcher, body)) == 1


def test_a_long_run_stays_confined_and_leaks_no_descriptors(launcher, monkeypatch):
    monkeypatch.setattr("lassocheck.grader.sandbox.launcher._CHILDREN_PER_RULESET", 2)
    counts = set()
    for _ in range(6):
        assert refused(attempt(launcher, "open(args[0])", __file__))
        counts.add(psutil.Process().num_fds())
    assert len(counts) == 1


def test_a_lost_server_is_our_failure():
    others = set(psutil.Process().children())
    with open_launcher("landlock", sys.executable) as launcher:  # noqa: SIM117
        with pytest.raises(RuntimeError), runner(launcher, function("while True: pass")) as running:
            assert not running.load_faults
            (server,) = set(psutil.Process().children()) - others
            os.kill(server.pid, 9)
            running.run("f", [job()], 30)
