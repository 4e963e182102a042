"""With no sandbox, keep code that the user never asked to run from changing anything of theirs.

The child process imports this, so it keeps to Python 3.9 and the standard library.
"""

from __future__ import annotations

import contextlib
import os
import sys
from pathlib import Path
from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
# Audit events, with how many of their first arguments are paths that they change.
_PATHS = {
    **dict.fromkeys(("os.rename", "os.link", "os.symlink"), 2),
    **dict.fromkeys(("open", "os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.utime"), 1),
    **dict.fromkeys(("os.chmod", "os.chown", "os.setxattr", "os.removexattr", "shutil.rmtree"), 1),
}
_NEVER = (
    *("os.system", "os.exec", "os.fork", "os.spawn", "os.posix_spawn", "os.startfile", "os.kill"),
    *("subprocess.", "_winapi.", "socket.", "sqlite3.connect", "webbrowser."),
)


def confine(scratch: Path) -> None:
    """It lasts for good, as a statement can leave a thread or a callback behind."""
    scratch = scratch.resolve()

    def is_outside(path: Any) -> bool:
        if isinstance(path, int) or path == os.devnull:
            return False
        return not Path(os.fsdecode(path)).resolve().is_relative_to(scratch)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        paths = arguments[: _PATHS.get(event, 0)]
        # An open folder would let a relative path lead anywhere.
        if event == "open" and not (arguments[2] & _WRITING or os.path.isdir(paths[0])):  # noqa: PTH112
            return
        if any(map(is_outside, paths)) or (event.startswith(_NEVER) and "hostname" not in event):
            raise PermissionError(f"{event} is not allowed here")

    sys.addaudithook(audit)
    with contextlib.suppress(ImportError):  # multiprocessing calls it with no event
        vars(__import__("_posixsubprocess"))["fork_exec"] = lambda *_: audit("subprocess.Popen", ())
