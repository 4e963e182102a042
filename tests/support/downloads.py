"""Lay out a made-up class as each course system's download and gradebook export.

A class is {name: {file name: content}}. Ids follow from a student's position in it, so a
download and a gradebook built from the same names agree.
"""

import csv
import io
import re
import zipfile
from datetime import datetime

HANDED_IN = datetime(2031, 3, 14, 20, 30, 10)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_zip(path, files):
    path.write_bytes(zipped(files))
    return path


def write_folder(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_csv(path, rows):
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        csv.writer(stream).writerows(rows)
    return path


def numbered(students):
    return enumerate(students, 1001)


def username(name):
    return re.sub(r"\W", "", name).lower()


def sortable(name):
    first, _, last = name.rpartition(" ")
    return f"{last}, {first}" if first else last


def canvas_ids(students):
    """The id that lassocheck gives each student of a Canvas download."""
    return {name: f"{username(sortable(name))}_{number}" for number, name in numbered(students)}


def canvas(students, late=()):
    """A student's files get rising attachment ids, so the last is the latest."""
    files = {}
    for number, name in numbered(students):
        prefix = username(sortable(name)) + ("_LATE" if name in late else "")
        for index, (file, content) in enumerate(students[name].items()):
            files[f"{prefix}_{number}_{number}{index:03}_{file}"] = content
    return files


def moodle(students, folders=True):
    return {
        f"{name}_{number}_assignsubmission_file{'/' if folders else '_'}{file}": content
        for number, name in numbered(students)
        for file, content in students[name].items()
    }


def blackboard(students, time=HANDED_IN):
    files = {}
    for name, own in students.items():
        prefix = f"Lasso_HW_{username(name)}_attempt_{time:%Y-%m-%d-%H-%M-%S}"
        files[f"{prefix}.txt"] = f"Name: {name} ({username(name)})\r\nAssignment: Lasso_HW\r\n"
        files |= {f"{prefix}_{file}": content for file, content in own.items()}
    return files


def brightspace(students, time="Mar 14, 2031 830 PM", folders=True):
    return {"index.html": ""} | {
        f"{number}-77 - {name} - {time}{'/' if folders else ' - '}{file}": content
        for number, name in numbered(students)
        for file, content in students[name].items()
    }


def gradescope(students, time=HANDED_IN):
    """A name such as "A One & B Two" is a group."""
    files, lines = {}, ["---"]
    for number, group in numbered(students):
        lines += [f"submission_{number}:", "  :submitters:"]
        for index, name in enumerate(group.split(" & ")):
            lines += [f"  - :name: {name}", f"    :sid: '0{number}{index}'"]
            lines += [f"    :email: {username(name)}@example.edu"]
        lines += [f"  :created_at: {time}.123456000 Z", "  :score: 0.0", "  :results:"]
        lines += ["    output: |", "      :submitters: not these", "  :history: []"]
        files |= {f"submission_{number}/{file}": text for file, text in students[group].items()}
    files["submission_metadata.yml"] = "\n".join(lines)
    return {f"assignment_77_export/{path}": content for path, content in files.items()}


def nbgrader(students, time=HANDED_IN, assignment="lasso"):
    return {
        f"submitted/{username(name)}/{assignment}/{file}": content
        for name, own in students.items()
        for file, content in {"timestamp.txt": f"{time}.524219 UTC", **own}.items()
    }


def canvas_gradebook(students, points="100.00"):
    head = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    return [
        [*head, "Quiz (501)", "Lasso (502)", "Current Score"],
        ["", "", "", "", "", "", "Manual Posting", ""],
        ["    Points Possible", "", "", "", "", "10.00", points, "(read only)"],
        *(
            [sortable(name), str(number), f"0{number}0", username(name), "A", "7.50", "", "75.00"]
            for number, name in numbered(students)
        ),
    ]


def brightspace_gradebook(students):
    head = ["OrgDefinedId", "Username", "Last Name", "First Name"]
    items = [
        "Lasso quiz Points Grade <Numeric MaxPoints:5 Category:Lasso>",
        "Lasso Points Grade <Numeric MaxPoints:20 Weight:10 Category:Homework CategoryWeight:40>",
        "Lasso Scheme Symbol",
    ]
    return [
        [*head, *items, "End-of-Line Indicator"],
        *(
            [f"#0{number}0", f"#{username(name)}", *name.split()[::-1], "4", "", "", "#"]
            for number, name in numbered(students)
        ),
    ]


def moodle_worksheet(students, points="100.00"):
    head = ["Identifier", "Full name", "Email address", "Status", "Grade", "Maximum grade"]
    tail = ["Last modified (submission)", "Last modified (grade)", "Feedback comments"]
    return [
        [*head, "Grade can be changed", *tail],
        *(
            [
                *(f"Participant {number}", name, f"{username(name)}@example.edu", "Submitted"),
                *("", points, "Yes", "Friday, 14 March 2031, 8:30 PM", "-", ""),
            ]
            for number, name in numbered(students)
        ),
    ]
