"""Run `pytest` in this folder to check your saved notebook on the public cases."""

from pathlib import Path

from lassocheck import solver_tests

test_submission = solver_tests(Path(__file__).with_name("lasso.ipynb"))
