"""The stored cases, with their truth. Scores come from these alone.

Hypothesis does not draw the same examples from one version to the next, even with a seed, so a
bank is drawn once and kept.
"""

import gzip
import hashlib
import secrets
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import msgspec
import numpy as np
from platformdirs import user_data_path

from lassocheck.checks.assignment.reading import locate
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.schema import Assignment, Role
from lassocheck.checks.cases.case import Case, Design

Secrecy = Literal["public", "hidden"]


class StoredCase(msgspec.Struct, omit_defaults=True):
    family: str
    X: list[list[float]]
    y: list[float]
    alphas: list[float]
    truth: list[list[float]]
    magnitude: float
    start: list[float] | None = None
    j: int = 0

    @classmethod
    def of(cls, case: Case) -> Self:
        X, y, alphas, truth = (a.tolist() for a in (case.X, case.y, case.alphas, case.truth))
        start = None if case.start is None else case.start.tolist()
        return cls(case.family, X, y, alphas, truth, case.magnitude, start, case.j)

    def case(self, role: Role, design: Design) -> Case:
        X, y, alphas, truth = map(np.array, (self.X, self.y, self.alphas, self.truth))
        start = None if self.start is None else np.array(self.start)
        return Case(role, self.family, design, X, y, alphas, truth, self.magnitude, start, self.j)


class StoredBank(msgspec.Struct):
    format: Literal[1]
    design: Design
    cases: dict[Role, list[StoredCase]]
    examples: dict[Role, list[StoredCase]]


@dataclass(frozen=True, eq=False)
class Bank:
    design: Design
    cases: dict[Role, list[Case]]
    examples: dict[Role, list[Case]]  # for feedback only

    @cached_property
    def _json(self) -> bytes:
        cases, examples = (
            {role: [StoredCase.of(case) for case in cases] for role, cases in group.items()}
            for group in (self.cases, self.examples)
        )
        return msgspec.json.encode(StoredBank(1, self.design, cases, examples))

    @property
    def digest(self) -> str:
        return hashlib.sha256(self._json).hexdigest()

    def encode(self) -> bytes:
        return gzip.compress(self._json, mtime=0)

    @classmethod
    def decode(cls, data: bytes) -> Self:
        stored = msgspec.json.decode(gzip.decompress(data), type=StoredBank)
        cases, examples = (
            {role: [one.case(role, stored.design) for one in each] for role, each in group.items()}
            for group in (stored.cases, stored.examples)
        )
        return cls(stored.design, cases, examples)


def shipped_path(design: Design) -> Path:
    """Only public cases ship: anyone could look up hidden ones."""
    return Path(__file__).with_name("public") / f"{design.name}.public.json.gz"


def own_folder() -> Path:
    """Where this user's banks are kept, for assignments that have no seed."""
    return user_data_path("lassocheck") / "banks"


def file_name(assignment: Assignment, kind: Secrecy) -> str:
    """Named for the seed and the design, so that changing either draws a new bank."""
    key = f"{Design.of(assignment.convention).name} {assignment.seed}"
    return f"cases-{hashlib.sha256(key.encode()).hexdigest()[:8]}.{kind}.json.gz"


def bank_for(
    assignment: Assignment, source: str, kind: Secrecy, record: Path | None = None
) -> Bank:
    """The assignment's bank, drawn and stored if this is its first use.

    It lives beside the assignment file, or else in the `record` of an earlier run. With no seed
    and no such file, it is the user's own, whose hidden cases come from a seed that nobody knows.
    """
    design, name = Design.of(assignment.convention), file_name(assignment, kind)
    places = [locate(source).with_name(name), *([record / name] if record else [])]
    home, seed = places[0], assignment.seed + kind
    if not assignment.seed:
        places += [shipped_path(design)] * (kind == "public")
        home = own_folder() / f"{design.name}.{kind}.json.gz"
        seed = secrets.token_hex(16) if kind == "hidden" else kind
    path = next(filter(Path.exists, places), home)
    if not path.exists():
        _draw(path, design, seed)
    try:
        return Bank.decode(path.read_bytes())
    except (msgspec.MsgspecError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise Refusal(
            f"The case bank {path} is damaged or from a later lassocheck ({error}). "
            "Restore it from a copy, or delete it to draw a new one."
        ) from error


def _draw(path: Path, design: Design, seed: str) -> None:
    from filelock import FileLock

    from lassocheck.checks.base.files import write_atomically
    from lassocheck.checks.base.kit import require_solvers

    require_solvers("Drawing cases for this convention")
    from lassocheck.checks.banks.drawing import draw_bank

    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with FileLock(path.with_name(".cases.lock")):
        if not path.exists():
            write_atomically(path, draw_bank(design, seed).encode(), private=True)
