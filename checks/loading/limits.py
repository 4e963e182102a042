"""Limits on a submission, each far above real use. Past one, the submission is unreadable."""

MAX_FILE_BYTES = 50_000_000  # nearly all of it saved plots; the largest seen in use is 4 MB
MAX_FILES = 200
MAX_CELLS = 5_000
MAX_SOURCE_CHARS = 1_000_000  # of code in one file
MAX_LOOKUPS = 200_000  # names followed from one graded function; real solvers need under 200

MAX_ALTERNATIVES = 3
MAX_NOTES = 12
