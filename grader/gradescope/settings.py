"""What the zip tells the autograder."""

from typing import Literal

from msgspec import Struct

from lassocheck.checks.banks.finding import Secrecy
from lassocheck.checks.base.schema import Assignment

Visibility = Literal["after_published", "after_due_date", "visible"]

SETTINGS_FILE = "autograder.json"
BANK_FILES: dict[Secrecy, str] = {"hidden": "hidden.json.gz", "public": "public.json.gz"}


class AutograderSettings(Struct, frozen=True):
    format: Literal[1]
    assignment: Assignment  # without its seed, and with limits that fit the container
    visibility: Visibility  # of all that comes from the hidden cases
