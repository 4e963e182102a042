"""The caps that the kernel cannot enforce for us, checked from outside while a child runs."""

import contextlib
import errno
import itertools
import os
import stat
from collections.abc import Iterator
from pathlib import Path

import psutil

from lassocheck.grader.sandbox.confine import MAX_THREADS

MAX_WRITTEN_MB = 256
MAX_ENTRIES = 1000


def excess(process: psutil.Process, folder: Path) -> str:
    """The cap that the child has passed, in words, if any."""
    if process.num_threads() > MAX_THREADS:
        return f"started more than {MAX_THREADS} threads"
    try:
        sizes = list(itertools.islice(_sizes(folder), MAX_ENTRIES + 1))
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.ENAMETOOLONG):
            raise
        return "made a folder that cannot be inspected"
    if len(sizes) > MAX_ENTRIES:
        return f"made more than {MAX_ENTRIES} files and folders"
    if max(sum(sizes) + _unlinked_bytes(process), _written_bytes(process)) > MAX_WRITTEN_MB << 20:
        return f"wrote more than {MAX_WRITTEN_MB} MB"
    return ""


def _sizes(folder: Path) -> Iterator[int]:
    folders = [str(folder)]
    while folders:
        # The child may remove things as we look.
        with (
            contextlib.suppress(FileNotFoundError, NotADirectoryError),
            os.scandir(folders.pop()) as entries,
        ):
            for entry in entries:
                with contextlib.suppress(FileNotFoundError):
                    yield entry.stat(follow_symlinks=False).st_size
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)


def _unlinked_bytes(process: psutil.Process) -> int:
    total = 0
    with contextlib.suppress(OSError):
        for link in Path(f"/proc/{process.pid}/fd").iterdir():
            file = link.stat()
            total += file.st_size if stat.S_ISREG(file.st_mode) and not file.st_nlink else 0
    return total


def _written_bytes(process: psutil.Process) -> int:
    """All that went to a disk, even if since deleted. Not every kernel counts it."""
    with contextlib.suppress(AttributeError, psutil.AccessDenied, ValueError):
        return process.io_counters().write_bytes
    return 0
