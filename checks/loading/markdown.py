"""The code chunks of R Markdown and Quarto, found as knitr finds them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_OPENS = re.compile(r"([\t >]*)```+\s*\{(\w+)([ ,].*)?\}\s*")
_CLOSES = re.compile(r"[\t >]*```+\s*")
_NOT_RUN = re.compile(r"(?i)\beval\s*=\s*F(ALSE)?\b|^# ?\|\s*eval:\s*false")


class Chunk(NamedTuple):
    engine: str  # in lower case
    line: int  # of its first line of code, from 1
    source: str
    shown_only: bool


def chunks(text: str) -> Iterator[Chunk]:
    """One that is never closed ends where the next begins."""
    lines = text.split("\n")
    opened = [(at, found) for at, line in enumerate(lines) if (found := _OPENS.fullmatch(line))]
    for (at, found), following in zip(
        opened, [*(at for at, _ in opened), len(lines)][1:], strict=True
    ):
        end = next((n for n in range(at + 1, following) if _CLOSES.fullmatch(lines[n])), following)
        code = [line.removeprefix(found[1]) for line in lines[at + 1 : end]]
        options = [found[3] or "", *(line for line in code if line.startswith(("#|", "# |")))]
        yield Chunk(found[2].lower(), at + 2, "\n".join(code), any(map(_NOT_RUN.search, options)))
