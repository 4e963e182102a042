"""Find each student's files in a folder or a course system's download."""

from lassocheck.grader.intake.download import Download, find_submissions
from lassocheck.grader.intake.entry import Entry
from lassocheck.grader.intake.submission import Identity, Submission

__all__ = ["Download", "Entry", "Identity", "Submission", "find_submissions"]
