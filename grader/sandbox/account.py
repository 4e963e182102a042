"""Isolation by user id and file permissions, for root in a container that lacks Landlock."""

import contextlib
import errno
import fcntl
import pwd
import socket
import stat
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import psutil

from lassocheck.checks.base.errors import Refusal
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
    """Take other users' permissions from the hidden paths, at least while any grader runs."""
    _require_reachable(installation.imports)
    hidden = installation.hidden(private)
    for shared in (Path(tempfile.gettempdir()).resolve(), Path("/usr")):
        if around := hidden.intersection((shared, *shared.parents)):
            raise Refusal(
                f"{around.pop()} cannot be closed to other users, because they need {shared}. "
                "Move the submissions, the assignment and the output into folders of their own."
            )
    needed = [*installation.imports, *installation.libraries]
    modes: dict[Path, int] = {}
    with Path(__file__).open("rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        try:
            for path in {part for tree in hidden for part in without(tree, needed)}:
                if (mode := stat.S_IMODE(path.stat().st_mode)) & stat.S_IRWXO:
                    modes[path] = mode
                    path.chmod(mode & ~stat.S_IRWXO)
            yield
        finally:
            with contextlib.suppress(BlockingIOError):  # another grader needs them closed
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                for path in filter(Path.exists, modes):
                    path.chmod(modes[path])


def _require_reachable(folders: Sequence[Path]) -> None:
    for folder in folders:
        for step in (folder, *folder.parents):
            if not step.stat().st_mode & stat.S_IXOTH:
                raise Refusal(
                    f"Student code runs as another user, who needs {folder} but cannot enter "
                    f"{step}. Install Python, and set XDG_CACHE_HOME, somewhere open such as /opt."
                )
