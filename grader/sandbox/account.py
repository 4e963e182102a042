"""Isolation by user id and file permissions, for root in a container that lacks Landlock."""

import contextlib
import errno
import fcntl
import os
import pwd
import socket
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

import psutil

from lassocheck.checks.errors import Refusal
from lassocheck.grader.sandbox.paths import Installation, without

_SPARE_IDS = range(61000, 65000)  # above people's accounts, and within what containers map


@contextlib.contextmanager
def spare_id() -> Iterator[int]:
    """A user id that no account, process or other grader has."""
    taken = {account.pw_uid for account in pwd.getpwall()}
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error):
            taken.add(psutil.Process(pid).uids().real)
    with socket.socket(socket.AF_UNIX) as claim:
        for uid in (uid for uid in _SPARE_IDS if uid not in taken):
            try:
                claim.bind(f"\0lassocheck-user-{uid}")  # a lock that cannot outlive us
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
            else:
                yield uid
                return
    raise RuntimeError("No user id is free for student code.")


@contextlib.contextmanager
def closed_to_others(installation: Installation, private: Sequence[Path]) -> Iterator[None]:
    """Take other users' permissions from the hidden paths, for as long as any grader runs."""
    _require_reachable(installation.imports)
    needed = [*installation.imports, *installation.libraries]
    with contextlib.ExitStack() as stack:
        for hidden in installation.hidden(private):
            for path in without(hidden, needed):
                if path.is_dir() or path.is_file():
                    stack.enter_context(_closed(path))
        yield


@contextlib.contextmanager
def _closed(path: Path) -> Iterator[None]:
    handle = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_SH)
        mode = stat.S_IMODE(os.fstat(handle).st_mode)
        if not mode & stat.S_IRWXO:
            yield
            return
        os.fchmod(handle, mode & ~stat.S_IRWXO)
        try:
            yield
        finally:
            with contextlib.suppress(BlockingIOError):  # another grader needs it closed
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                os.fchmod(handle, mode)
    finally:
        os.close(handle)


def _require_reachable(folders: Sequence[Path]) -> None:
    for folder in folders:
        for step in (folder, *folder.parents):
            if not step.stat().st_mode & stat.S_IXOTH:
                raise Refusal(
                    f"Student code runs as another user, who needs {folder} but cannot enter "
                    f"{step}. Install Python, and set XDG_CACHE_HOME, somewhere open such as /opt."
                )
