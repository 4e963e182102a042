"""Import the grader once, then run each command line in a fork, as the imports often take longest.

Each line of input asks for one command, and is answered with its exit status.
"""

import gc
import json
import os
import signal
import sys

import lassocheck.grader.run.batch  # noqa: F401
from lassocheck.grader.cli import main


def run(arguments, cwd, environment, stdout, stderr, seconds):
    signal.alarm(seconds)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate([os.devnull, stdout, stderr]):
        os.dup2(os.open(path, os.O_RDWR), descriptor)
    main(arguments, "lassocheck")  # which exits


if __name__ == "__main__":
    gc.freeze()
    for request in sys.stdin:
        if os.fork() == 0:
            run(*json.loads(request))
        print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
