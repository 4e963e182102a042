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


class SharedExample(NamedTuple):
    """Claims that one example refutes, gathered by what they have to say."""

    messages: dict[str, list[Verdict]]
    example: Example | None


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


def findings(part: Part) -> list[SharedExample]:
    """What did not pass, failures first, with each example and each shared reason once."""
    return [
        SharedExample(grouped(verdicts, lambda verdict: verdict.message), example)
        for status in ("failed", "not-run")
        for example, verdicts in grouped(having(part, status), lambda v: v.example).items()
    ]


def main_example(report: Report) -> Example | None:
    """The first failing example in the function that holds the main mistake."""
    examples = (
        verdict.example
        for diagnosis in report.diagnoses[:1]
        for part in report.parts
        if part.function == diagnosis.function
        for verdict in having(part, "failed")
    )
    return next(filter(None, examples), None)


def failure_text(verdict: Verdict, diagnosis: Diagnosis | None) -> str:
    """One failed claim, as pytest shows it."""
    lines = [Line(f"{MARKS[verdict.status]} {verdict.title}")]
    if verdict.message:
        lines.append(Line(verdict.message, indent=2))
    if verdict.example:
        lines += _example(verdict.example)
    if diagnosis:
        lines += _diagnosis("Likely cause", diagnosis)
    return _plain(lines)


def part_text(part: Part) -> str:
    """One function's verdicts, complete in themselves."""
    return _plain(_part(part, shown=None))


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
    example = main_example(report)
    for diagnosis in report.diagnoses[:1]:
        yield from _diagnosis("Start here", diagnosis)
    if example:
        yield from _example(example)
    for diagnosis in report.diagnoses[1:]:
        yield from _diagnosis("Also", diagnosis)
    mattered = [note.text for note in report.notes if note.matters]
    yield from _bullets("While loading your file (this may have affected the score):", mattered)
    yield Line()
    for part in report.parts:
        yield from _part(part, shown=example)
    harmless = [note.text for note in report.notes if not note.matters]
    yield from _bullets("While loading your file (no effect on the score):", harmless)


def _part(part: Part, shown: Example | None) -> Iterator[Line]:
    status, passed = outcome(part), len(having(part, "passed"))
    heading = f"{MARKS[status]} {part.function}: {passed} of {len(part.verdicts)} checks passed"
    details = [Line(part.adjustment, indent=2)] if part.adjustment else []
    if part.inherits and shown:  # the details would only repeat that function's
        details.append(Line(f"Fix {part.inherits} first, then check again.", indent=2))
        part = replace(
            part, verdicts=tuple(v for v in part.verdicts if v.claim not in part.inherited)
        )
    for finding in findings(part):
        details += _finding(finding, shown)
    space = [Line()] if details else []
    score = out_of(part.score, part.max_score)
    yield from (*space, Line(heading, f"bold {COLOURS[status]}", score=score), *details, *space)


def _finding(finding: SharedExample, shown: Example | None) -> Iterator[Line]:
    for message, verdicts in finding.messages.items():
        status = verdicts[0].status
        if status == "not-run" and len(verdicts) > 1:
            summary = f"{MARKS[status]} {len(verdicts)} checks not run: {message}"
            score = out_of(sum(v.score for v in verdicts), sum(v.max_score for v in verdicts))
            yield Line(summary, COLOURS[status], 2, score=score)
            continue
        for verdict in verdicts:
            score = out_of(verdict.score, verdict.max_score)
            yield Line(f"{MARKS[status]} {verdict.title}", COLOURS[status], 2, score=score)
        if message:
            yield Line(f"Not run: {message}" if status == "not-run" else message, indent=4)
    if finding.example and finding.example == shown:
        yield Line('See the example under "Start here".', "dim", 4)
    elif finding.example:
        yield from _example(finding.example)


def _diagnosis(label: str, diagnosis: Diagnosis) -> Iterator[Line]:
    where = f" ({diagnosis.function})" if diagnosis.function else ""
    yield Line()
    yield Line(f"{label}: {diagnosis.title}{where}", "bold")
    yield Line(diagnosis.message, indent=2)
    if diagnosis.hint:
        yield Line(f"Hint: {diagnosis.hint}", indent=2)
    if diagnosis.traceback:
        yield Line()
        yield Line(diagnosis.traceback, "dim", 2, "verbatim")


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
