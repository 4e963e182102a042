"""Find each student's files in a folder or a course system's download."""

from lassocheck.grader.intake.download import Download, find_submissions
from lassocheck.grader.intake.entry import Entry

__all__ = ["Download", "Entry", "find_submissions"]
