"""Undo the suffixes that Canvas adds to the names of one student's uploads.

A download holds only the current attempt, so no file is dropped. The code decides whether a "-1"
is Canvas's, as in utils-1.py, or the student's, as in hw4-1.py.
"""

from lassocheck.checks.base.grouping import grouped
from lassocheck.checks.loading.limits import MAX_FILES
from lassocheck.grader.intake import names
from lassocheck.grader.intake.entry import Entry, defined_names, imported_names
from lassocheck.grader.intake.files import File


def with_own_names(entry: Entry) -> list[File]:
    """The entry's files must be in order from the latest upload, which has the first choice."""
    uploads = [file for file in entry.files if len(file.parts) == 1 and names.code_name(file.name)]
    others = [file for file in entry.files if len(file.parts) > 1 or not names.code_name(file.name)]
    if len(uploads) > MAX_FILES:
        return entry.files  # refused when it is read
    # Read together, to stay within one student's limits, and apart, as two may share a name.
    apart = [file.at(str(i), names.upload_names(file.name)[0]) for i, file in enumerate(uploads)]
    code = Entry(entry.identity, apart + others).own_code() if len(entry.files) > 1 else {}
    sources = [code.get(file.path, b"") for file in apart]
    wanted = set().union(*map(imported_names, code.values()))
    barest = (names.upload_names(file.name)[-1] for file in uploads)
    namesakes = grouped(zip(barest, map(defined_names, sources), strict=True))

    renamed: dict[str, File] = {}
    for index, (file, source) in enumerate(zip(uploads, sources, strict=True)):
        options, own_imports = names.upload_names(file.name), imported_names(source)
        stems = {name: names.split_extension(name)[0] for name in options}
        choices = [n for n, stem in stems.items() if stem in wanted and stem not in own_imports]
        bare = options[-1]
        latest, *earlier = namesakes[bare]
        # Files that define the same function are versions, and the loader prefers a short name.
        is_version = any(latest & functions for functions in earlier)
        if not earlier or (is_version and stems[bare] not in own_imports):
            choices.append(bare)
        choices += [options[0], f"earlier upload {len(uploads) - index}/{options[0]}"]
        renamed[next(name for name in choices if name not in renamed)] = file
    return [file.at(*path.split("/")) for path, file in renamed.items()] + others
