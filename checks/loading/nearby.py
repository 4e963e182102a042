"""Gather a file from disk together with the scripts that it could import."""

import re
import site
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path

from lassocheck.checks.base.errors import Unreadable
from lassocheck.checks.loading.documents import read_documents
from lassocheck.checks.loading.limits import MAX_FILE_BYTES, MAX_FILES

_IMPORT = re.compile(r"\b(?:from ++\.*+([\w.]*+) *+)?import +(\([^()]*|[\w., ]*)")
_RUN = re.compile(r"%run +(?:-\w+ +)*[\"']?(?:\./)?([\w-]+(?:/[\w-]+)*)")
_SOURCE = re.compile(r"""\bsource\([^"'()]*["'](?:\./)?([\w -][\w./ -]*\.[Rr])["']""")
FOLDERS_ABOVE = 3


def read_files(path: Path, *, above: bool = False) -> dict[str, bytes]:
    """The file and its siblings, by relative path. Imports are followed; no folder is listed.

    With `above`, the file may be inside a package, whose imports start from a folder above it.
    """
    try:
        files = {path.name: _read(path)}
    except OSError as error:
        raise Unreadable(f"{path} cannot be read: {error.strerror}.") from None
    parents = path.resolve().parents[1 : 1 + FOLDERS_ABOVE * above]
    roots = [folder for folder in parents if folder.stat().st_uid == path.stat().st_uid]
    pending, tried = [path.name], {path.name}
    while pending:
        name = pending.pop()
        for candidate in _importable(name, files[name]):
            if candidate not in tried and len(files) < MAX_FILES:
                tried.add(candidate)
                folders = [path.parent, *(roots if roots and not _installed(candidate) else ())]
                found = (_read_if_present(folder / candidate) for folder in folders)
                if (data := next((each for each in found if each is not None), None)) is not None:
                    files[candidate] = data
                    pending.append(candidate)
    return files


def _installed(name: str) -> bool:
    top = name.removesuffix(".py").partition("/")[0]
    return top in sys.stdlib_module_names or bool(PathFinder.find_spec(top, site.getsitepackages()))


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size, MAX_FILE_BYTES) + 1)  # enough to refuse it


def _read_if_present(path: Path) -> bytes | None:
    try:
        return _read(path) if path.is_file() else None
    except OSError:
        return None


def _importable(name: str, data: bytes) -> Iterator[str]:
    try:
        source = "\n".join(c.source for each in read_documents(name, data) for c in each.cells)
    except Unreadable:
        return  # load() gives the reason, if it matters
    stems = _RUN.findall(source)
    for package, names in _IMPORT.findall(source):
        modules = [f"{package}.{item}" for item in re.findall(r"[\w.]+", names)]
        stems += ["/".join(filter(None, module.split("."))) for module in (package, *modules)]
    folder = name[: name.rfind("/") + 1]
    for stem in filter(None, stems):
        for base in dict.fromkeys(("", folder)):
            yield from (base + stem + end for end in (".py", "/__init__.py"))
    yield from _SOURCE.findall(source)
    yield from (f"{stem}.ipynb" for stem in _RUN.findall(source))
