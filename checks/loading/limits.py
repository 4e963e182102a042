"""Limits on a submission, each far above real use. Past one, the submission is unreadable."""

from lassocheck.checks.base.errors import Unreadable

MAX_FILE_BYTES = 50_000_000  # nearly all of it saved plots; the largest seen in use is 4 MB
MAX_FILES = 200
MAX_CELLS = 5_000
MAX_SOURCE_CHARS = 500_000  # of code in one file
MAX_TOTAL_CHARS = 2_000_000  # of code in all of them
MAX_LINES = 30_000  # in all of them; a semicolon or brace counts, as it can hold a statement's work
MAX_LOOKUPS = 500_000  # while following names through one main file

MAX_ALTERNATIVES = 32  # past which a submission that lost marks is held for review
MAX_NOTES = 12


class Budget:
    """Counts work and not time, so that a busy machine refuses nothing more."""

    def __init__(self, amount: int, unit: str) -> None:
        self._left = amount
        self._reason = (
            f"The code is too large or tangled: it passes the limit of {amount:,} {unit}."
        )

    def spend(self, amount: int) -> None:
        if amount > self._left:
            raise Unreadable(self._reason)
        self._left -= amount
