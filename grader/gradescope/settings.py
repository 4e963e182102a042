"""What the zip tells the autograder."""

from typing import Literal

from msgspec import Struct

from lassocheck.checks.assignment import Assignment
from lassocheck.checks.bank import Kind

Visibility = Literal["after_published", "after_due_date", "visible"]

SETTINGS_FILE = "autograder.json"
BANK_FILES: dict[Kind, str] = {"hidden": "hidden.json.gz", "public": "public.json.gz"}


class Settings(Struct, frozen=True):
    format: Literal[1]
    assignment: Assignment  # without its seed, and with limits that fit the container
    visibility: Visibility  # of all that comes from the hidden cases
