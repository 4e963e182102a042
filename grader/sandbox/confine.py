"""What a forked child gives up before it is sent any student code.

It runs under the course's interpreter, so it keeps to Python 3.9 and the standard library.
"""

from __future__ import annotations

import ctypes
import os
import resource
import signal
import struct
from pathlib import Path

MAX_FILE_MB = 32
MAX_OPEN_FILES = 64
MAX_THREADS = 64

PR_SET_PDEATHSIG = 1
PR_SET_SECCOMP = 22
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38
SECCOMP_MODE_FILTER = 2
_LANDLOCK_ADD_RULE = 445
_LANDLOCK_RESTRICT_SELF = 446
_LANDLOCK_PATH_RULE = 1
_LANDLOCK_READ_FILE = 4
_CAPABILITY_VERSION = 0x20080522
_BPF_INSTRUCTION_BYTES = 8

_libc = ctypes.CDLL(None, use_errno=True)


def _call(name: str, *arguments: int | bytes) -> None:
    words = [ctypes.c_ulong(each) if isinstance(each, int) else each for each in arguments]
    if getattr(_libc, name)(*words) != 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


def prctl(option: int, first: int, second: int | bytes = 0) -> None:
    _call("prctl", option, first, second, 0, 0)


def _cap(kind: int, limit: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    limit = limit if ceiling == resource.RLIM_INFINITY else min(limit, ceiling)
    resource.setrlimit(kind, (limit, limit))


def _restrict_files(ruleset: int) -> None:
    # threadpoolctl, and so scikit-learn, reads this file, which only now exists.
    # It stays open because the rule is tied to an inode that the kernel could otherwise drop.
    rule = struct.pack("=Qi", _LANDLOCK_READ_FILE, os.open("/proc/self/maps", os.O_PATH))
    _call("syscall", _LANDLOCK_ADD_RULE, ruleset, _LANDLOCK_PATH_RULE, rule, 0)
    _call("syscall", _LANDLOCK_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def confine(server: int, memory_mb: int, uid: int | None, ruleset: int | None, bpf: bytes) -> None:
    # The allowance is on top of what the preloaded libraries have mapped.
    mapped = int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize()
    _cap(resource.RLIMIT_AS, mapped + (memory_mb << 20))
    _cap(resource.RLIMIT_FSIZE, MAX_FILE_MB << 20)
    _cap(resource.RLIMIT_NOFILE, MAX_OPEN_FILES)
    _cap(resource.RLIMIT_CORE, 0)
    if uid is None:
        _call("capset", struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24))
    else:
        _cap(resource.RLIMIT_NPROC, 2 * MAX_THREADS)
        os.setgroups([])
        os.setgid(uid)
        os.setuid(uid)
    prctl(PR_SET_PDEATHSIG, signal.SIGKILL)  # after setuid, which clears it
    if os.getppid() != server:
        raise ProcessLookupError("the server has gone")
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    if ruleset is not None:
        _restrict_files(ruleset)
    if bpf:
        code = ctypes.create_string_buffer(bpf)
        header = struct.pack("HP", len(bpf) // _BPF_INSTRUCTION_BYTES, ctypes.addressof(code))
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, header)
