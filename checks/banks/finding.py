"""Where an assignment's bank is kept. It is drawn on first use."""

import gzip
import hashlib
import secrets
import zlib
from pathlib import Path
from typing import Literal

import msgspec
from platformdirs import user_data_path

from lassocheck.checks.assignment.contracts import contracts
from lassocheck.checks.assignment.reading import locate
from lassocheck.checks.banks.bank import STANDARD, Bank
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.files import write_atomically
from lassocheck.checks.base.kit import require_solvers
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.cases.case import Design

Secrecy = Literal["public", "hidden"]


def shipped_path(design: Design) -> Path:
    """Only public cases ship: anyone could look up hidden ones."""
    return Path(__file__).with_name("public") / f"{design.name}.public.json.gz"


def own_folder() -> Path:
    """Where this user's banks are kept, for assignments that have no seed."""
    return user_data_path("lassocheck") / "banks"


def file_name(assignment: Assignment, secrecy: Secrecy) -> str:
    """Named for the seed and the design, so that changing either draws a new bank."""
    key = f"{_contents(assignment)} {assignment.seed}"
    return f"cases-{hashlib.sha256(key.encode()).hexdigest()[:8]}.{secrecy}.json.gz"


def bank_for(
    assignment: Assignment, source: str, secrecy: Secrecy, record: Path | None = None
) -> Bank:
    """The assignment's bank, drawn and stored if this is its first use.

    It lives beside the assignment file, or else in the `record` of an earlier run. With no seed
    and no such file, it is the user's own, whose hidden cases come from a seed that nobody knows.
    """
    design, name = Design.of(assignment.convention), file_name(assignment, secrecy)
    places = [locate(source).with_name(name), *([record / name] if record else [])]
    home, seed = places[0], assignment.seed + secrecy
    if not assignment.seed:
        places += [shipped_path(design)] * (secrecy == "public" and not _further(assignment))
        home = own_folder() / f"{_contents(assignment)}.{secrecy}.json.gz"
        seed = secrets.token_hex(16) if secrecy == "hidden" else secrecy
    path = next(filter(Path.exists, places), home)
    if not path.exists():
        _draw(path, design, seed, _further(assignment))
    try:
        return Bank.decode(path.read_bytes())
    except (msgspec.MsgspecError, KeyError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise Refusal(
            f"The case bank {path} is damaged or from a later lassocheck ({error}). "
            "Restore it from a copy, or delete it to draw a new one."
        ) from error


def _further(assignment: Assignment) -> list[str]:
    kinds = [contract.kind for contract in contracts(assignment)]
    return sorted({kind.cases_of or kind.name for kind in kinds}.difference(STANDARD))


def _contents(assignment: Assignment) -> str:
    return "-".join([Design.of(assignment.convention).name, *_further(assignment)])


def _draw(path: Path, design: Design, seed: str, further: list[str]) -> None:
    require_solvers("Drawing cases for this convention")
    from filelock import FileLock

    from lassocheck.checks.banks.drawing import draw_bank

    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with FileLock(path.with_name(".cases.lock")):
        if not path.exists():
            bank = draw_bank(design, seed, [*STANDARD, *further])
            write_atomically(path, bank.encode(), private=True)
