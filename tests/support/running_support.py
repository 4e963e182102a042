"""Small programs and jobs for the tests of the runners and the sandbox."""

import contextlib
import textwrap
import time

import psutil

from lassocheck.checks.base.schema import Environment, Limits
from lassocheck.checks.loading.program import Definition, Program, Statement
from lassocheck.checks.running.process import ProcessRunner
from lassocheck.checks.running.protocol import Call, Job

FORBIDDEN = Environment().forbidden


def job(*args, **kwargs):
    return Job((Call(args, kwargs),))


def cells(*sources):
    """One statement in each cell. A pair gives the source and the name that it binds."""
    pairs = [(each,) if isinstance(each, str) else each for each in sources]
    return tuple(
        Statement(textwrap.dedent(code).strip(), f"cell {number}", 1, tuple(binds))
        for number, (code, *binds) in enumerate(pairs, 1)
    )


def runner(launcher, *sources, imports=(), siblings=None, **limits):
    definitions = {"f": Definition(imports=imports)}
    program = Program("work.ipynb", "submission", cells(*sources), definitions, siblings or {})
    return ProcessRunner(program, launcher, Limits(**limits), FORBIDDEN)


def function(body):
    """The source of f(*args), which returns 1 unless the body says otherwise."""
    return "def f(*args):\n" + textwrap.indent(textwrap.dedent(body) + "\nreturn 1", "    ")


def attempt(launcher, body, *args, seconds=30, **options):
    """The reply to one call of a function with this body."""
    prelude = "import ctypes, os, sys, threading, time, numpy as np"
    with runner(launcher, prelude, function(body), **options) as running:
        (reply,) = running.run("f", [job(*args)], seconds)
    return reply


def value(reply):
    assert reply.fault is None, reply.fault
    return reply.values[0][0].tolist()


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True
