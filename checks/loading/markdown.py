"""The code chunks of R Markdown and Quarto, found and put together as knitr does."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lassocheck.checks.base.grouping import grouped
from lassocheck.checks.loading.limits import MAX_SOURCE_CHARS, Budget

_OPENS = re.compile(r"([\t >]*)```+\s*\{(\w+)([ ,].*)?\}\s*")
_OPENS_PLAINLY = re.compile(r"([\t >]*)```+\s*\{?\.?(\w+)()\}?\s*")
_CLOSES = re.compile(r"[\t >]*```+\s*")
_FRONT_MATTER = re.compile(r"(?s)\s*+---[ \t]*\n(.*?)\n---")
_DOCUMENT_OPTIONS = re.compile(r"(?m)^(?:execute|knitr|format):.*+(?:\n(?:[ \t#].*+|$))*+")
_COMMENT = re.compile(r"""("[^"\n]*+"|'[^'\n]*+')|(?<!\S)#(?! ?\|).*+""")  # or else a string
_EVAL = re.compile(r"(?<![\w.-])eval\s*+[=:]\s*+([^\s,)}]+)")
_SETS_DEFAULTS = re.compile(r"(?m)^[ \t]*+(?:knitr::)?opts_chunk\$set\(((?:[^()]|\([^()]*+\))*+)")
_LABEL = re.compile(r"""(?m)(?:\A[ ,]++(?=[^,=\n]++(?:,|$))|(?<![\w.-])label *+[=:] *+)([^,\n]+)""")
_REUSES = re.compile(r"ref[.-]label *+[=:] *+(c\([^)]*+|\[[^\]]*+|[^,\n]*+)")
_REFERENCE = re.compile(r"([ \t]*+)<<(.+)>>\s*")


class Chunk(NamedTuple):
    engine: str  # in lower case
    line: int  # of its first line of code, from 1
    source: str
    shown_only: bool
    options: str  # those of its header, and then its lines of `#|`

    @property
    def label(self) -> str:
        found = _LABEL.search(self.options)
        return found[1].strip(" \"'") if found else ""


def chunks(text: str, *, plain: bool = False) -> Iterator[Chunk]:
    """One that is never closed ends where the next begins. With `plain`, the blocks that only
    name a language, which are never run."""
    lines, opens = text.split("\n"), _OPENS_PLAINLY if plain else _OPENS
    opened = [(at, found) for at, line in enumerate(lines) if (found := opens.fullmatch(line))]
    front = _FRONT_MATTER.match(text)
    settings = "\n".join(_DOCUMENT_OPTIONS.findall(front[1] if front else ""))
    usually = _evaluated(settings, default=True) and not plain
    for (at, found), following in zip(
        opened, [*(at for at, _ in opened), len(lines)][1:], strict=True
    ):
        end = next((n for n in range(at + 1, following) if _CLOSES.fullmatch(lines[n])), following)
        code = [line.removeprefix(found[1]) for line in lines[at + 1 : end]]
        header, marked = found[3] or "", [s for s in code if s.startswith(("#|", "# |"))]
        options = "\n".join([header, *marked])
        source, runs = "\n".join(code), _evaluated("\n".join(marked), header, default=usually)
        for defaults in _SETS_DEFAULTS.findall(source) if runs else ():
            usually = _evaluated(defaults, default=usually)
        yield Chunk(found[2].lower(), at + 2, source, not runs, options)


def _evaluated(options: str, header: str = "", *, default: bool) -> bool:
    """A condition is taken to hold. A chunk's header has no comments."""
    values = _EVAL.findall(header + "\n" + _COMMENT.sub(r"\1", options))
    return values[-1].lower() not in ("f", "false") if values else default


def with_reuse(found: Sequence[Chunk]) -> list[Chunk]:
    """A line `<<label>>` stands for that chunk's code. A chunk also runs if one that runs names
    it in `ref.label`, or has its label and no code."""
    labelled = grouped((chunk.label, chunk) for chunk in found if chunk.label)
    budget = Budget(MAX_SOURCE_CHARS, "characters of reused chunks")

    def expanded(source: str, within: frozenset[str]) -> Iterator[str]:
        for line in source.split("\n"):
            reference = _REFERENCE.fullmatch(line)
            if not reference or (label := reference[2].strip()) in within or label not in labelled:
                yield line
                continue
            for chunk in labelled[label]:
                budget.spend(1)
                for inner in expanded(chunk.source, within | {label}):
                    budget.spend(len(reference[1]) + len(inner) + 1)
                    yield reference[1] + inner

    reused = set[str]()
    for chunk in (chunk for chunk in found if not chunk.shown_only):
        reused.update(re.findall(r"[\w.-]+", " ".join(_REUSES.findall(chunk.options))))
        if chunk.label and not re.search(r"(?m)^[ \t]*+[^#\s]", chunk.source):
            reused.add(chunk.label)
    return [
        chunk._replace(
            source="\n".join(expanded(chunk.source, frozenset([chunk.label]))),
            shown_only=chunk.shown_only and chunk.label not in reused,
        )
        for chunk in found
    ]
