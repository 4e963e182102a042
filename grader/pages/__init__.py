"""The HTML pages. Each is one file that loads nothing else."""

from lassocheck.grader.pages.feedback import feedback_page
from lassocheck.grader.pages.templating import render

__all__ = ["feedback_page", "render"]
