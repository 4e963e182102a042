"""Notice a full disk from outside, since code may swallow the error or turn it into another."""

import errno
import os
import shutil
import tempfile
from pathlib import Path

_SPARE = 33 << 20  # a file since deleted may have taken this much, by the sandbox's cap
_TRIAL = 1 << 16


def mark_unused(scratch: Path) -> None:
    """Making a file in it will move this date."""
    os.utime(scratch, (0, 0))


def was_used(scratch: Path) -> bool:
    try:
        return scratch.stat().st_mtime > 0
    except OSError:
        return False


def was_short_of_room(scratch: Path) -> bool:
    """Whether a write in this folder may have failed for want of space, quota or inodes."""
    try:
        used = was_used(scratch)
        # Only trying shows a quota.
        with tempfile.TemporaryDirectory(dir=scratch.parent) as trial:
            if used:
                Path(trial, "trial").write_bytes(bytes(_TRIAL))
        return used and shutil.disk_usage(scratch).free < _SPARE
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
