"""Turn the bytes of a notebook, a script or a Markdown file into cells of source text."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import msgspec

from lassocheck.checks.base.errors import Unreadable
from lassocheck.checks.base.languages import Language
from lassocheck.checks.base.text import printable
from lassocheck.checks.loading.limits import MAX_CELLS, MAX_FILE_BYTES, MAX_SOURCE_CHARS
from lassocheck.checks.loading.markdown import chunks, with_reuse
from lassocheck.checks.loading.repairs import from_colab

_OTHER_FORMATS = {
    "a PDF": re.compile(rb"%PDF-"),
    "a zip archive or Word document": re.compile(rb"PK\x03\x04"),
    "a web page": re.compile(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|head|\?xml)"),
    "rich text": re.compile(rb"\{\\rtf"),
}
R_DEFINITION = re.compile(r"(?<![\w.$])`?([\w.]++)`?\s*+(?:<<?-|=)\s*+(?:function\b|\\\()")
_R_MAGIC = re.compile(r"\s*%%R\b.*")
_WRITEFILE = re.compile(r"\s*%%(?:writefile|file) +(?:-a +|--append +)?[\"']?(\S+\.py)[\"']? *\n")


@dataclass(frozen=True)
class Cell:
    place: str
    source: str
    line: int = 1  # where a chunk starts in its place
    shown_only: bool = False  # it is a chunk that is not evaluated


@dataclass(frozen=True)
class Document:
    path: str
    cells: list[Cell]
    python: tuple[int, ...] = ()  # the version that a notebook records
    written: dict[str, list[Cell]] = field(default_factory=dict)  # by %%writefile
    language: Language = "Python"


class _SavedCell(msgspec.Struct):
    cell_type: Any = "code"
    source: str | list[str] | None = None
    input: str | list[str] | None = None  # nbformat 3's name for the source


class _Worksheet(msgspec.Struct):
    cells: list[_SavedCell]


class _Notebook(msgspec.Struct):
    cells: list[_SavedCell] | None = None
    worksheets: list[_Worksheet] | None = None
    metadata: Any = None


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def is_script(path: str) -> bool:
    return path.lower().endswith(".py")


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".rmd", ".qmd"))


def is_r_script(path: str) -> bool:
    return path.lower().endswith(".r")


def is_code(path: str) -> bool:
    return is_notebook(path) or is_script(path) or is_markdown(path) or is_r_script(path)


def read_documents(path: str, data: bytes) -> list[Document]:
    """One for each language that the file has."""
    try:
        text = _decode(data)
        # A notebook is sometimes saved under a script's name.
        if is_notebook(path) or re.match(r'\s*\{\s*"(cells|metadata|nbformat)"', text):
            return _read_notebook(path, text)
        if "\0" in text:
            raise Unreadable("is a binary file, not source code")
        name, text = path.rpartition("/")[2], tidy_source(text)
        if not is_script(path) and (documents := _read_markdown(path, text)):
            return documents
        _check_length(len(text))
        if is_r_script(path) or is_markdown(path):  # either is saved under the other's name
            return [Document(path, [Cell(name, text)], language="R")]
        return [Document(path, [Cell(name, from_colab(text))])]
    except Unreadable as reason:
        raise Unreadable(printable(f"{path} {reason}.")) from None


def _read_markdown(path: str, text: str) -> list[Document]:
    """Lines keep their numbers in the file, up to a chunk's first `<<label>>`."""
    name, found = path.rpartition("/")[2], list(chunks(text))
    if not found and is_markdown(path):
        found = list(chunks(text, plain=True))
    _check_length(sum(len(chunk.source) for chunk in found))
    if len(found) > MAX_CELLS:
        raise Unreadable(f"has {len(found):,} chunks, over the limit of {MAX_CELLS:,}")
    found = with_reuse(found)
    python, r = (
        [Cell(name, c.source, c.line, c.shown_only) for c in found if c.engine == engine]
        for engine in ("python", "r")
    )
    return [Document(path, python)] * bool(python) + [Document(path, r, language="R")] * bool(r)


def _decode(data: bytes) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise Unreadable(f"is over the limit of {MAX_FILE_BYTES // 10**6} MB; clear its outputs")
    for name, signature in _OTHER_FORMATS.items():
        if signature.match(data):
            raise Unreadable(f"is {name} under another name; submit the notebook or script itself")
    text = data.decode(json.detect_encoding(data), errors="replace")
    if not text or text.isspace():
        raise Unreadable("is empty")
    return text


def _read_notebook(path: str, text: str) -> list[Document]:
    try:
        notebook = msgspec.convert(json.loads(text, strict=False), _Notebook)
    except msgspec.ValidationError as error:
        raise Unreadable(f"is JSON but not a notebook ({error})") from None
    except ValueError as error:
        raise Unreadable(f"is not valid JSON, so it may be damaged or cut off ({error})") from None
    except RecursionError:
        raise Unreadable("is nested too deeply to be a notebook") from None
    if notebook.cells is None and notebook.worksheets is None:
        raise Unreadable("is JSON but not a notebook (it has no cells)")
    saved = notebook.cells or [cell for sheet in notebook.worksheets or () for cell in sheet.cells]
    if len(saved) > MAX_CELLS:
        raise Unreadable(f"has {len(saved):,} cells, over the limit of {MAX_CELLS:,}")
    cells = [_cell(n, cell) for n, cell in enumerate(saved, 1) if cell.cell_type == "code"]
    _check_length(sum(len(cell.source) for cell in cells))
    if _is_in_r(notebook.metadata, cells):
        return [Document(path, cells, language="R")]
    version = _recorded(notebook.metadata, "language_info", "version")
    python = tuple(map(int, re.findall(r"[0-9]{1,3}", version)[:2]))
    r = [Cell(c.place, _R_MAGIC.sub("", c.source, 1)) for c in cells if _R_MAGIC.match(c.source)]
    documents = [Document(path, cells, python, _written_files(cells))]
    return documents + [Document(path, r, language="R")] * bool(r)


def _cell(number: int, saved: _SavedCell) -> Cell:
    source = saved.source or saved.input or ""
    text = source if isinstance(source, str) else "".join(source)
    return Cell(f"cell {number}", tidy_source(text))


def tidy_source(source: str) -> str:
    """Give the text one kind of line end, and no character that the parser rejects outright."""
    source = source.replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ")
    return source.encode("utf-8", errors="replace").decode("utf-8-sig")


def _check_length(length: int) -> None:
    if length > MAX_SOURCE_CHARS:
        raise Unreadable(f"has over {MAX_SOURCE_CHARS:,} characters of code, which is the limit")


def _recorded(metadata: Any, section: str, key: str) -> str:
    for name in (section, key):
        metadata = metadata.get(name) if isinstance(metadata, dict) else None
    return metadata if isinstance(metadata, str) else ""


def _is_in_r(metadata: Any, cells: list[Cell]) -> bool:
    language = _recorded(metadata, "kernelspec", "language")
    language = language or _recorded(metadata, "language_info", "name")
    # Editors sometimes record the wrong language, so the code has the last word.
    if any(re.search(r"(?m)^def \w+\(.*:", cell.source) for cell in cells):
        return False
    plain = (cell.source for cell in cells if not cell.source.lstrip().startswith("%%"))
    if language.lower() == "r" or any(re.search(r"(?m)^[\w.]+ *<- *function\(", s) for s in plain):
        return True
    if language and "python" not in language.lower():
        raise Unreadable(f"is a notebook in {language[:40]}, not Python or R")
    return False


def _written_files(cells: list[Cell]) -> dict[str, list[Cell]]:
    """A file written twice is read as both versions in turn: an import may have kept the first."""
    written: dict[str, list[Cell]] = {}
    for cell in cells:
        if match := _WRITEFILE.match(cell.source):
            body = "\n" * match[0].count("\n") + cell.source[match.end() :]
            written.setdefault(match[1].removeprefix("./"), []).append(Cell(cell.place, body))
    return written
