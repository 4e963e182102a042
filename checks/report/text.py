"""Reports as plain text, and the arrangement of verdicts that the pages share."""

import textwrap
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeVar

from msgspec.structs import replace

from lassocheck.checks.base.terminal import ASCII
from lassocheck.checks.base.text import printable
from lassocheck.checks.report.data import Diagnosis, Example, Part, Report, Verdict

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

WIDTH = 88
MARKS = {"passed": "✓", "failed": "✗", "not-run": "–"}
COLOURS = {"passed": "green", "failed": "red", "not-run": "yellow"}


class Line(NamedTuple):
    text: str = ""
    style: str = ""
    indent: int = 0
    kind: Literal["prose", "verbatim"] = "prose"
    score: str = ""  # set against the right margin


def points(score: float) -> str:
    return f"{score:z.2f}".rstrip("0").rstrip(".")


def out_of(score: float, max_score: float) -> str:
    return f"{points(score)} / {points(max_score)}"


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def having(part: Part, status: str) -> list[Verdict]:
    return [verdict for verdict in part.verdicts if verdict.status == status]


def outcome(part: Part) -> str:
    """The status that stands for a whole function."""
    if having(part, "failed"):
        return "failed"
    if having(part, "not-run"):
        return "not-run"
    return "failed" if part.score < part.max_score else "passed"


def adjustment(part: Part) -> float:
    """What takes a function from the points of the checks that it passes to its score."""
    return round(part.score - sum(verdict.score for verdict in part.verdicts), 2)


def signed(change: float) -> str:
    return f"{'-' if change < 0 else '+'}{points(abs(change))}"


def place_of(diagnosis: Diagnosis) -> str:
    """Says how sure the line is."""
    if not diagnosis.line:
        return ""
    sure = "A change to this line alone mends it." if diagnosis.proved else "Look here first."
    return f"At {diagnosis.where}. {sure}"


def failure_text(verdict: Verdict, diagnosis: Diagnosis | None) -> str:
    """One failed claim, as pytest shows it."""
    lines = [Line(f"{MARKS[verdict.status]} {verdict.title}"), Line(verdict.message, indent=2)]
    if verdict.example:
        lines += _example(verdict.example)
    if diagnosis:
        told = replace(diagnosis, message="") if diagnosis.message == verdict.message else diagnosis
        lines += _card("Likely cause", told)
    return _plain(lines)


def part_text(part: Part) -> str:
    """One function's checks, whose points add up to its score."""
    lines = [_heading(part)]
    for verdict in part.verdicts:
        score = out_of(verdict.score, verdict.max_score)
        lines.append(Line(f"{MARKS[verdict.status]} {verdict.title}", indent=2, score=score))
    if part.adjustment:
        lines.append(Line(part.adjustment, indent=2, score=signed(adjustment(part))))
    return _plain(lines)


def report_text(report: Report) -> str:
    return _plain(_report(report))


def print_report(report: Report, heading: str = "") -> None:
    """Print report_text, in colour and fitted to the terminal."""
    from rich.console import Console
    from rich.text import Text

    console = Console()
    lines = [Line(heading), *_report(report)]
    if console.options.ascii_only:
        lines = [line._replace(text=_encodable(line.text, console.encoding)) for line in lines]
    rows = _lay_out(lines, width=max(40, min(WIDTH, console.width)))
    console.print(Text("\n").join(Text(text, style) for text, style in rows), soft_wrap=True)


def _report(report: Report) -> Iterator[Line]:
    total = sum(part.max_score for part in report.parts)
    yield Line(f"Score: {out_of(report.earned, total)}", "bold")
    yield from _bullets("A person should look at this before the score is final:", report.review)
    yield Line(report.caveat)
    for number, (diagnosis, cost) in enumerate(report.costs().items()):
        yield from _card(
            "Also" if number else "Start here", diagnosis, signed(-cost) if cost else ""
        )
        if example := report.example_of(diagnosis):
            yield from _example(example)
    mattered = [note.text for note in report.notes if note.matters]
    yield from _bullets("While loading your file (this may have affected the score):", mattered)
    yield Line()
    for part in report.parts:
        yield _heading(part)
        yield from [Line(part.adjustment, indent=2)] * bool(part.adjustment)
    harmless = [note.text for note in report.notes if not note.matters]
    yield from _bullets("While loading your file (no effect on the score):", harmless)


def _heading(part: Part) -> Line:
    status, passed = outcome(part), len(having(part, "passed"))
    heading = f"{MARKS[status]} {part.function}: {passed} of {len(part.verdicts)} checks passed"
    return Line(heading, f"bold {COLOURS[status]}", score=out_of(part.score, part.max_score))


def _card(label: str, diagnosis: Diagnosis, cost: str = "") -> Iterator[Line]:
    where = f" ({diagnosis.function})" if diagnosis.function else ""
    yield Line()
    yield Line(f"{label}: {diagnosis.title}{where}", "bold", score=cost)
    if diagnosis.message:
        yield Line(diagnosis.message, indent=2)
    if diagnosis.line:
        yield Line(place_of(diagnosis), indent=2)
    for number, text in diagnosis.excerpt:
        mark, style = (">", "bold") if number == diagnosis.line else (" ", "dim")
        yield Line(f"{mark} {number:3} | {text}".rstrip(), style, 2, "verbatim")
    if diagnosis.traceback and not diagnosis.excerpt:
        yield Line(diagnosis.traceback, "dim", 2, "verbatim")
    if diagnosis.hint:
        yield Line(f"Hint: {diagnosis.hint}", indent=2)


def _example(example: Example) -> Iterator[Line]:
    """Flush left, with the answers as comments, so that the whole block can be pasted."""
    yield Line()
    yield Line("# Paste and run:", "dim")
    yield Line(example.code, "cyan", kind="verbatim")
    for label, value in (("yours:   ", example.got), ("expected:", example.expected)):
        if value:
            yield Line(f"# {label} {value}".replace("\n", "\n#" + " " * 11), kind="verbatim")
    yield Line()


def _bullets(heading: str, items: Sequence[str]) -> Iterator[Line]:
    if items:
        yield Line()
        yield Line(heading, "bold")
        yield from (Line(f"- {item}", indent=2) for item in dict.fromkeys(items))


def _encodable(text: str, encoding: str) -> str:
    return text.translate(ASCII).encode(encoding, "backslashreplace").decode(encoding)


def _plain(lines: Iterable[Line]) -> str:
    return "\n".join(text for text, _ in _lay_out(lines, WIDTH))


def _lay_out(lines: Iterable[Line], width: int) -> list[tuple[str, str]]:
    """Rows of text with their styles. Blank lines count only between others, and only once."""
    rows: list[tuple[str, str]] = []
    gap = False
    for line in lines:
        if line.text:
            if gap and rows:
                rows.append(("", ""))
            rows += ((text, line.style) for text in _fit(line, width))
        gap = not line.text
    return rows


def _fit(line: Line, width: int) -> list[str]:
    indent = " " * line.indent
    rows = printable(line.text).splitlines()
    if line.kind == "verbatim":
        return [indent + row for row in rows]
    room = width - len(line.score) - 2 if line.score else width
    wrapper = textwrap.TextWrapper(
        room,
        initial_indent=indent,
        subsequent_indent=indent + "  " if line.score or line.text.startswith("- ") else indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
    rows = [piece for row in rows for piece in wrapper.wrap(row)]
    if line.score:
        rows[0] = f"{rows[0]:<{room}}  {line.score}"
    return rows
