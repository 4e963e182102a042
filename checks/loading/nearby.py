"""Gather a file from disk together with the scripts that it could import."""

import os
import re
import site
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path

from lassocheck.checks.base.errors import Unreadable
from lassocheck.checks.loading.documents import read_documents
from lassocheck.checks.loading.limits import MAX_FILE_BYTES, MAX_FILES

_IMPORT = re.compile(r"\b(?:from ++(\.*+)([\w.]*+) *+)?import +(\([^()]*|[\w., ]*)")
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
    pending, places = [path.name], {path.name: path}
    while pending:
        name = pending.pop()
        for level, candidate in _importable(name, files[name]):
            relative = above and level > 0
            if relative:
                folder = places[name].parent.resolve()
                folders = [folder, *folder.parents][level - 1 : level]
            else:
                folders = [path.parent, *(roots if roots and not _installed(candidate) else ())]
            place = next(filter(os.path.isfile, (each / candidate for each in folders)), None)
            if relative and level == 1:
                candidate = name[: name.rfind("/") + 1] + candidate
            known = candidate in places and place and place.samefile(places[candidate])
            if not place or known or len(files) >= MAX_FILES:
                continue
            if (data := _read_if_present(place)) is not None:
                if above:
                    _require_distinct(candidate, place, places, path.parent)
                files[candidate], places[candidate] = data, place
                pending.append(candidate)
    return files


def _require_distinct(name: str, place: Path, places: dict[str, Path], home: Path) -> None:
    """The loader knows a module by the end of its name, whatever level it was imported from."""
    for other, its_place in places.items():
        one, two = (f"/{each}".replace("/__init__.py", ".py") for each in (name, other))
        alike = one.endswith(two) or two.endswith(one)
        beside = all(
            each.parent.resolve() == (home / key).parent.resolve()
            for key, each in ((name, place), (other, its_place))
        )
        if alike and not (beside or place.samefile(its_place)):
            raise Unreadable(
                f"Both {its_place} and {place} are imported, and cannot be told apart in a file. "
                "Name the solver as package.module:NAME."
            )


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


def _importable(name: str, data: bytes) -> Iterator[tuple[int, str]]:
    """Each after the number of dots that its import starts with."""
    try:
        source = "\n".join(c.source for each in read_documents(name, data) for c in each.cells)
    except Unreadable:
        return  # load() gives the reason, if it matters
    stems = [(0, stem) for stem in _RUN.findall(source)]
    for dots, package, names in _IMPORT.findall(source):
        modules = [package, *(f"{package}.{item}" for item in re.findall(r"[\w.]+", names))]
        stems += [(len(dots), "/".join(filter(None, each.split(".")))) for each in modules]
    folder = name[: name.rfind("/") + 1]
    for level, stem in (pair for pair in stems if pair[1]):
        for base in dict.fromkeys(("", folder)):
            yield from ((level, base + stem + end) for end in (".py", "/__init__.py"))
    yield from ((0, script) for script in _SOURCE.findall(source))
    yield from ((0, f"{stem}.ipynb") for stem in _RUN.findall(source))
