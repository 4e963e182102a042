"""Build the Landlock ruleset that limits a child's files."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import psutil
import py_landlock
from py_landlock import AccessFs, abi

from lassocheck.checks.base.errors import Refusal

_READ = AccessFs.READ_FILE | AccessFs.READ_DIR
_WRITE = AccessFs.WRITE_FILE | AccessFs.TRUNCATE
_ARRANGE = (
    AccessFs.MAKE_REG
    | AccessFs.MAKE_DIR
    | AccessFs.REMOVE_FILE
    | AccessFs.REMOVE_DIR
    | AccessFs.REFER
)
# Windows' drives under WSL2, and the host's folders under Docker Desktop. Rules are reported
# not to match there (landlock-lsm/linux #45, nolabs-ai/nono #1445), which would fail right code.
_SHARED_WITH_A_HOST = ("9p", "fakeowner")


def obstacle() -> str:
    try:
        py_landlock.get_abi_version()
    except (py_landlock.LandlockError, OSError):
        return "this kernel or container does not offer Landlock"
    return ""


def ruleset(readable: Iterable[Path], listable: Sequence[Path], writable: Path) -> int:
    """A file descriptor that a child can restrict itself with. The caller closes it."""
    _require_own_disk([*listable, writable])
    version = py_landlock.get_abi_version()
    handled = abi.get_supported_fs(version)
    descriptor = py_landlock.create_ruleset(
        py_landlock.RulesetAttr(
            handled, abi.get_supported_net(version), abi.get_supported_scope(version)
        )
    )
    rules = [
        *((path, _READ if path.is_dir() else AccessFs.READ_FILE) for path in readable),
        *((path, AccessFs.READ_DIR) for path in listable),
        (Path(os.devnull), AccessFs.READ_FILE | _WRITE),
        (writable, _READ | _WRITE | _ARRANGE),
    ]
    for path, access in rules:
        try:
            handle = os.open(path, os.O_PATH)
        except (FileNotFoundError, PermissionError):
            continue  # what we cannot reach, the child has no use for
        try:
            py_landlock.add_rule(descriptor, py_landlock.PathBeneathAttr(access & handled, handle))
        finally:
            os.close(handle)
    return descriptor


def _require_own_disk(paths: Iterable[Path]) -> None:
    kinds = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    for path in paths:
        kind = next((kinds[folder] for folder in (path, *path.parents) if folder in kinds), "")
        if kind in _SHARED_WITH_A_HOST:
            raise Refusal(
                f"{path} is on a drive shared with the host ({kind}), where Landlock's rules may "
                "not match. Keep Python's environment and TMPDIR on Linux's own disk, such as "
                "with `python3 -m venv ~/lassocheck`. Submissions and results can be anywhere."
            )
