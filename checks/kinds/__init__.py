"""The kinds of function."""
