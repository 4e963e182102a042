"""Known mistakes and right solvers, each written as a change to the worked solution."""

import tomllib
from pathlib import Path
from typing import Literal

import msgspec

HERE = Path(__file__).parent


class Variant(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    function: str = "lasso_cd"  # the one that is changed
    edits: list[tuple[str, str]] = []  # each replaces text that stands once in the solution
    code: str = ""  # or else this is appended, and its definitions win
    twist: str = ""  # a change to how the convention is met: see conventions.py
    # The conventions under which it makes sense. "plain" is that of the default assignment.
    when: Literal["always", "plain", "not-plain", "intercept", "standardise"] = "always"
    diagnosis: str = ""  # for a mistake, the cause that should be named
    line: str = ""  # for a mistake that leaves the answers right, the claim that catches it

    @property
    def source(self) -> str:
        source = (HERE.parent / "solution.py").read_text(encoding="utf-8")
        for old, new in self.edits:
            if source.count(old) != 1:
                raise ValueError(f"{self.name}: {old!r} must stand once in the worked solution")
            source = source.replace(old, new)
        return f"{source}\n\n{self.code}"


def mistakes() -> list[Variant]:
    return _read("mistakes.toml")


def panel() -> list[Variant]:
    """Right solvers, written in different ways. The first is the worked solution itself."""
    return _read("panel.toml")


def _read(name: str) -> list[Variant]:
    table = tomllib.loads((HERE / name).read_text(encoding="utf-8"))
    return [msgspec.convert({"name": name, **fields}, Variant) for name, fields in table.items()]
