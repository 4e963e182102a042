"""Build the seccomp filter: the system calls that computing needs, and no others."""

import ctypes
import errno
import fcntl
import os
import tempfile
import termios

from lassocheck.grader.sandbox.confine import PR_SET_SECCOMP, SECCOMP_MODE_FILTER

# Landlock decides which files these may touch.
_FILES = """
    access chdir close close_range creat dup dup2 dup3 faccessat faccessat2 fchdir
    fdatasync fstat fstatfs fsync ftruncate getcwd getdents getdents64 lseek lstat mkdir mkdirat
    newfstatat pread64 preadv preadv2 pwrite64 pwritev read readlink readlinkat readv rename
    renameat renameat2 rmdir stat statfs statx umask unlink unlinkat write writev"""
_MEMORY = "brk get_mempolicy madvise mbind membarrier mincore mmap mprotect mremap msync munmap"
_WAITING = """
    clock_nanosleep epoll_create1 epoll_ctl epoll_pwait epoll_wait eventfd2 futex nanosleep pause
    pipe pipe2 poll ppoll pselect6 sched_yield select"""
_ITSELF = """
    alarm arch_prctl exit exit_group getitimer restart_syscall rseq rt_sigaction rt_sigpending
    rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait set_robust_list set_tid_address
    setitimer sigaltstack"""
_FACTS = """
    clock_getres clock_gettime getcpu getegid geteuid getgid getgroups getpgrp getpid getppid
    getrandom getresgid getresuid getrlimit getrusage gettid gettimeofday getuid
    sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getparam
    sched_getscheduler sysinfo time times uname"""

# Not locks, leases or owners, which reach other processes.
_FCNTLS = ("F_DUPFD", "F_DUPFD_CLOEXEC", "F_GETFD", "F_SETFD", "F_GETFL", "F_SETFL")
_IOCTLS = (termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO)
_CLONE_THREAD = 0x10000


def obstacle() -> str:
    try:
        import pyseccomp  # noqa: F401
    except (ImportError, RuntimeError, OSError):
        return "libseccomp is not installed (on Debian or Ubuntu: apt install libseccomp2)"
    # A kernel that takes filters objects to the null address, and not to the request.
    libc = ctypes.CDLL(None, use_errno=True)
    libc.prctl(PR_SET_SECCOMP, ctypes.c_ulong(SECCOMP_MODE_FILTER), None, None, None)
    return "" if ctypes.get_errno() == errno.EFAULT else "this kernel does not offer seccomp"


def program() -> bytes:
    """The filter as BPF. Calls that it refuses fail with a PermissionError."""
    import pyseccomp
    from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg

    rules = pyseccomp.SyscallFilter(ERRNO(errno.EPERM))

    def add(name: str, *conditions: Arg, action: int = ALLOW) -> None:
        if pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) >= 0:  # on this architecture
            rules.add_rule(action, name, *conditions)

    for name in " ".join([_FILES, _MEMORY, _WAITING, _ITSELF, _FACTS]).split():
        add(name)
    # Before Linux 6.2, Landlock lets a read-only open truncate the file.
    for name, flags in (("open", 1), ("openat", 2)):
        add(name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
        add(name, Arg(flags, MASKED_EQ, os.O_ACCMODE, os.O_WRONLY))
        add(name, Arg(flags, MASKED_EQ, os.O_ACCMODE, os.O_RDWR))
    for request in _FCNTLS:
        add("fcntl", Arg(1, EQ, getattr(fcntl, request)))
    for number in _IOCTLS:
        add("ioctl", Arg(1, EQ, number))
    add("prlimit64", Arg(0, EQ, 0), Arg(2, EQ, 0))  # reading its own limits
    add("clone", Arg(0, MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    # Its flags are out of a filter's sight. Told that it does not exist, libc uses clone.
    add("clone3", action=ERRNO(errno.ENOSYS))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
