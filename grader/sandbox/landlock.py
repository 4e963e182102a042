"""Build the Landlock ruleset that limits a child's files."""

import os
from collections.abc import Iterable
from pathlib import Path

import py_landlock
from py_landlock import AccessFs, abi

_READ = AccessFs.READ_FILE | AccessFs.READ_DIR
_WRITE = AccessFs.WRITE_FILE | AccessFs.TRUNCATE
_ARRANGE = (
    AccessFs.MAKE_REG
    | AccessFs.MAKE_DIR
    | AccessFs.REMOVE_FILE
    | AccessFs.REMOVE_DIR
    | AccessFs.REFER
)


def obstacle() -> str:
    try:
        py_landlock.get_abi_version()
    except (py_landlock.LandlockError, OSError):
        return "this kernel or container does not offer Landlock"
    return ""


def ruleset(readable: Iterable[Path], listable: Iterable[Path], writable: Path) -> int:
    """A file descriptor that a child can restrict itself with. The caller closes it."""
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
