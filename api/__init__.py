"""Property-based checks and an autograder for lasso and ridge solvers."""

__version__ = "0.1.0"
