"""A warm process that forks one confined child at a time, and cleans up after it.

It never sees a submission, a case or a seed, so a child inherits none. It runs under the course's
interpreter, so it keeps to Python 3.9, the standard library and NumPy.
"""

from __future__ import annotations

import contextlib
import gc
import json
import os
import pickle
import select
import signal
import socket
import subprocess
import tempfile
import traceback
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from lassocheck.checks.running.child import prepare, serve, silence
from lassocheck.grader.sandbox.confine import PR_SET_CHILD_SUBREAPER, confine, prctl

MESSAGE_BYTES = 8192


def main(settings: dict[str, Any]) -> None:
    control = socket.socket(fileno=settings["control"])
    work = Path(settings["work"])
    try:
        prctl(PR_SET_CHILD_SUBREAPER, 1)
        prepare(settings["libraries"])
        silence()
        gc.freeze()  # or each child's first collection would copy every page
        while request := _receive(control, settings["grader"]):
            scratch = Path(tempfile.mkdtemp(dir=work))
            pid = _fork(control, settings, scratch, *request)
            control.send(json.dumps(str(scratch)).encode("utf-8"))
            _receive(control, settings["grader"])
            status = _end(pid)
            for entry in work.iterdir():
                remove(entry)
            control.send(json.dumps(status).encode("utf-8"))
    finally:
        _end_descendants()
        remove(work.parent)
    os._exit(0)  # nothing is left that needs the interpreter's slow goodbye


def remove(path: Path) -> None:
    """Remove a tree of any depth, whatever modes its folders were made with."""
    try:
        path.rmdir()
    except FileNotFoundError:
        pass
    except OSError:
        if os.geteuid() != 0:
            subprocess.run(["chmod", "-R", "u+rwx", str(path)], stderr=subprocess.DEVNULL)
        subprocess.run(["rm", "-rf", str(path)], check=True)


def _receive(control: socket.socket, grader: int) -> tuple[Any, list[int]] | None:
    """The next request and its descriptors, or None once the grader has gone."""
    waiting = select.poll()
    waiting.register(control, select.POLLIN)
    # A process that the grader forked may keep the socket open after the grader's death.
    while os.getppid() == grader:
        if waiting.poll(500):
            message, descriptors, _, _ = socket.recv_fds(control, MESSAGE_BYTES, 3)
            return (json.loads(message), descriptors) if message else None
    return None


def _fork(
    control: socket.socket,
    settings: dict[str, Any],
    scratch: Path,
    memory_mb: int,
    descriptors: list[int],
) -> int:
    server = os.getpid()
    if settings["uid"] is not None:
        os.chown(scratch, settings["uid"], settings["uid"])
    pid = os.fork()
    if pid == 0:
        control.close()
        _be_child(server, settings, scratch, memory_mb, descriptors)
    for descriptor in descriptors:
        os.close(descriptor)
    return pid


def _be_child(
    server: int, settings: dict[str, Any], scratch: Path, memory_mb: int, descriptors: list[int]
) -> NoReturn:
    incoming, outgoing = descriptors[:2]
    try:
        requests, replies = os.fdopen(incoming, "rb"), os.fdopen(outgoing, "wb")
        os.chdir(scratch)
        os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)
        bpf = bytes.fromhex(settings["bpf"])
        ruleset = descriptors[2] if settings["uid"] is None else None
        confine(server, memory_mb, settings["uid"], ruleset, bpf)
        # If these are out of reach, later imports would fail and the student would be blamed.
        for needed in (os.__file__, np.__file__, scratch):
            os.close(os.open(needed, os.O_RDONLY))
        serve(lambda: pickle.load(requests), replies)
    except BaseException:
        os.write(outgoing, traceback.format_exc().encode("utf-8", "replace"))
    finally:
        os._exit(1)


def _end(pid: int) -> int:
    os.kill(pid, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    _end_descendants()
    return status


def _end_descendants() -> None:
    """Without seccomp a child can fork. As the subreaper, we inherit what it leaves."""
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return
    # None is reaped until all are dead, so one that keeps forking runs into its process limit.
    ended: set[int] = set()
    while living := _children() - ended:
        for pid in living:
            os.kill(pid, signal.SIGKILL)
        for pid in living:
            os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        ended |= living
    for pid in ended:
        os.waitpid(pid, 0)


def _children() -> set[int]:
    children = set()
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if int((process / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                children.add(int(process.name))
    return children
