"""Zip each student's feedback under the name that their course system takes back."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from lassocheck.grader.intake import names
from lassocheck.grader.submission import Identity

FEEDBACK = "feedback.html"


def pack(pages: Mapping[str, Path]) -> bytes:
    """`pages` gives the file for each name in the zip. The same pages give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, page in sorted(pages.items()):
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, page.read_bytes(), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def return_name(identity: Identity) -> str:
    if identity.layout == "canvas" and (canvas := names.parse_canvas(identity.origin)):
        # Canvas takes the first two numbers between underscores as the user and the attachment.
        name = "".join(filter(str.isalpha, canvas.name)) or "student"
        owner = f"anon_{canvas.user}" if canvas.anonymous else f"{name}_{canvas.user}"
        return f"{owner}_{canvas.attachment}_{FEEDBACK}"
    if participant := identity.ids.get("moodle"):
        # Moodle splits at underscores. Every version accepts the last one; before 4.1 it is needed.
        name = names.safe_id(identity.name).replace("_", " ")
        return f"{name}_{participant}_assignsubmission_file_/{FEEDBACK}"
    if identity.layout == "brightspace" and (attempt := names.parse_brightspace(identity.origin)):
        return attempt.prefix + (" - " if attempt.file else "/") + FEEDBACK
    if identity.layout == "nbgrader":
        folders = "/".join(map(names.safe_id, identity.origin.split("/")))
        return f"feedback/{folders}/{FEEDBACK}"
    return f"{identity.student}/{FEEDBACK}"
