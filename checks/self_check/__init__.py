"""`lassocheck check`, and `check()` in a notebook."""
