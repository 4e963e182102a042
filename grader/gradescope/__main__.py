"""The entry point for setup.sh and run_autograder: `prepare ROOT` or `run ROOT`."""

import sys
from pathlib import Path

from lassocheck.grader.gradescope.autograder import prepare, run

step, root = sys.argv[1:]
{"prepare": prepare, "run": run}[step](Path(root))
