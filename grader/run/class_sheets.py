"""The roster and the extensions. Each stands until another is given, and is matched afresh to
the class on every run, because students go on handing in."""

from pathlib import Path

from msgspec.structs import replace

from lassocheck.grader.intake.submission import Identity
from lassocheck.grader.results.extensions import read_extensions
from lassocheck.grader.results.late import Extension, time_fits, unchecked
from lassocheck.grader.results.record import keep_sheet
from lassocheck.grader.results.store import Settings, Store
from lassocheck.grader.sheets.roster import compare, read_roster


def with_roster(
    settings: Settings, everyone: list[Identity], sheet: Path | None, store: Store
) -> Settings:
    if not (sheet or settings.roster):
        return settings
    roster = read_roster(sheet or store.folder / settings.roster)
    missing, unknown, names = compare(roster, everyone)
    settings = replace(settings, names=names)
    if sheet:
        settings = replace(settings, roster=keep_sheet(store, "roster", sheet))
    return settings.noting(
        {"On the roster, with no submission": missing, "Submitted, but not on the roster": unknown}
    )


def with_extensions(
    settings: Settings, everyone: list[Identity], sheet: Path | None, store: Store
) -> Settings:
    assert settings.assignment
    late = settings.assignment.late
    strays: list[str] = []
    extensions: dict[str, Extension] = {}
    if sheet or (settings.extensions_sheet and late.percent_per_day):
        path = sheet or store.folder / settings.extensions_sheet
        extensions, strays = read_extensions(path, everyone, late)
    for student, extension in extensions.items():
        old = settings.extensions.get(student)
        if old and old.submitted and old.submitted == extension.submitted:
            # A time that an earlier command was given stays with the files that were there then.
            files, result = old.submission, store.reusable(student)
            if not files and result and time_fits(result.identity, late, old):
                files = result.provenance.submission
            extensions[student] = replace(extension, submission=files)
    if sheet:
        settings = replace(settings, extensions_sheet=keep_sheet(store, "extensions", sheet))
    untimed = unchecked(everyone, late, extensions)
    return replace(settings, extensions=extensions).noting(
        {
            "Extensions that fit no submission": strays,
            "Not checked for lateness, as the download has no times": untimed,
        }
    )
