"""Confine student code. docs/sandbox.md states what each kind of isolation promises."""

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.running.launching import Launcher, Unconfined

Isolation = Literal["landlock", "user", "none"]

_WAYS_FORWARD = """\
Student code cannot be isolated here: {reason}.
Ways forward:
{ways}
  - If you trust every submission with all your files, pass --isolation none.
    The results will record that."""
_ON_LINUX = """\
  - Grade on Linux 5.13 or later with Landlock and libseccomp, such as a recent Ubuntu or Debian.
    A virtual machine will do.
  - As root in a throwaway Linux container, pass --isolation user."""
_IN_WSL = """\
  - Use WSL2. In PowerShell, once (it may ask for a restart):
      wsl --install -d Ubuntu-24.04
    In your clone of lassocheck, run `wsl -d Ubuntu-24.04` and then, once:
      sudo apt-get update && sudo apt-get install -y python3-venv libseccomp2
      python3 -m venv ~/lassocheck && ~/lassocheck/bin/pip install .
    In the folder that holds the submissions, run `wsl -d Ubuntu-24.04` and then:
      ~/lassocheck/bin/lassocheck grade submissions.zip --out results"""
_IN_DOCKER = """\
  - Use a container, with Docker Desktop. In your clone of lassocheck, once:
      {run} python:3.12 sh -c "python -m venv /root/env && /root/env/bin/pip install ."
    In the folder that holds the submissions and the assignment:
      {run} python:3.12 /root/env/bin/lassocheck grade submissions.zip --out results\
""".format(run='docker run --rm -v lassocheck:/root -v "${PWD}:/work" -w /work')
_WAYS = {"linux": _ON_LINUX, "win32": f"{_IN_WSL}\n{_IN_DOCKER}"}


def require(isolation: Isolation) -> None:
    """Refuse, with the ways forward, unless this system can isolate in this way."""
    if reason := _obstacle(isolation):
        raise Refusal(_WAYS_FORWARD.format(reason=reason, ways=_WAYS.get(sys.platform, _IN_DOCKER)))


def for_own_code() -> Isolation:
    """Code that can be trusted still runs in the sandbox, where there is one."""
    return "none" if _obstacle("landlock") else "landlock"


def for_a_container() -> Isolation:
    """The strongest kind that root has in a throwaway container."""
    return "user" if _obstacle("landlock") else "landlock"


@contextlib.contextmanager
def open_launcher(
    isolation: Isolation, python: str, private: Sequence[Path] = ()
) -> Iterator[Launcher]:
    """A launcher whose children cannot read `private`, wherever those paths lie."""
    require(isolation)
    if isolation == "none":
        yield Unconfined(python)
        return
    from lassocheck.grader.sandbox.launcher import Confined

    with contextlib.ExitStack() as cleanup:
        yield Confined(isolation == "landlock", python, private, cleanup)


def _obstacle(isolation: Isolation) -> str:
    if isolation == "none":
        return ""
    if sys.platform != "linux":
        return "the sandbox needs Linux"
    if isolation == "user":
        return "" if os.geteuid() == 0 else "only root can run code as another user"
    from lassocheck.grader.sandbox import landlock, seccomp

    return landlock.obstacle() or seccomp.obstacle()
