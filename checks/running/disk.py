"""Notice a full disk from outside, since code may swallow the error or turn it into another."""

import contextlib
import errno
import os
import shutil
import tempfile
from pathlib import Path

import psutil

_SPARE = 1 << 20
_LARGEST_FILE = 32 << 20  # as the sandbox caps it
_TRIAL = 1 << 16


def mark_unused(scratch: Path) -> None:
    """Making a file in it will move this date."""
    os.utime(scratch, (0, 0))


def was_short_of_room(scratch: Path, process: psutil.Process) -> bool:
    """Whether a write in this folder may have failed for want of space, quota or inodes."""
    try:
        used = scratch.stat().st_mtime > 0
        # Only trying shows a quota. Code that cannot even make a file leaves no sign of use.
        with tempfile.TemporaryDirectory(dir=scratch.parent) as trial:
            if used:
                Path(trial, "trial").write_bytes(bytes(_TRIAL))
        return used and _is_nearly_full(scratch, process)
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)


def _is_nearly_full(scratch: Path, process: psutil.Process) -> bool:
    """A file that has been deleted since may have taken what is now free."""
    free = shutil.disk_usage(scratch).free
    if free > _SPARE + _LARGEST_FILE:
        return False
    written = _LARGEST_FILE
    with contextlib.suppress(AttributeError, psutil.Error):  # only Linux counts it
        written = min(process.io_counters().write_chars, written)
    kept = sum(file.lstat().st_size for file in scratch.iterdir())
    return free < _SPARE + max(written - kept, 0)
