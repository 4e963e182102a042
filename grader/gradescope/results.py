"""results.json, as Gradescope's autograder specification lays it out."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from lassocheck.checks.base.text import printable
from lassocheck.checks.report.data import Failure, Report
from lassocheck.checks.report.text import out_of, outcome, part_text, report_text
from lassocheck.grader.gradescope.settings import Visibility

# Staff search for these words, so every result that needs a person has them.
FLAG = "STAFF REVIEW NEEDED"
WHEN = {"after_published": "once grades are published", "after_due_date": "after the due date"}


class GradescopeTest(Struct, frozen=True, kw_only=True):
    """What Gradescope calls a test."""

    name: str
    output: str
    visibility: Visibility | Literal["hidden"]
    status: Literal["passed", "failed"]
    score: float | msgspec.UnsetType = msgspec.UNSET
    max_score: float | msgspec.UnsetType = msgspec.UNSET
    name_format: Literal["text"] = "text"
    output_format: Literal["text"] = "text"


class Results(Struct, frozen=True, kw_only=True):
    score: float
    output: str  # students see this at once
    tests: list[GradescopeTest]
    extra_data: dict[str, Any]
    output_format: Literal["text"] = "text"  # the default would render HTML
    stdout_visibility: Literal["hidden"] = "hidden"

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self))


def graded(report: Report, practice: Report | None, visibility: Visibility) -> Results:
    """Nothing from `report` is shown before `visibility` allows: even an exception's message
    can carry a hidden case. `practice` comes from the public cases, and is shown at once."""
    rows = [_summary("Summary", report, visibility)]
    if report.review:
        reasons = "\n".join(f"- {reason}" for reason in report.review)
        rows.insert(0, _flag("this score is provisional", reasons, visibility))
    rows += [
        GradescopeTest(
            name=part.function,
            output=part_text(part),
            visibility=visibility,
            status="passed" if outcome(part) == "passed" else "failed",
            score=part.score,
            max_score=part.max_score,
        )
        for part in report.parts
    ]
    if mends := "\n".join(f"{d.where}\n{d.mend}" for d in report.diagnoses if d.mend):
        name, text = "For staff: the edits that mend it", printable(mends)
        rows.append(GradescopeTest(name=name, output=text, visibility="hidden", status="failed"))
    if visibility == "visible":
        output = f"{FLAG}: this score is provisional." if report.review else _headline(report)
    else:
        output = f"Your score comes from hidden cases, and is shown {WHEN[visibility]}."
    if practice and not practice.failure:
        rows.append(_summary("Practice on the public cases (not counted)", practice, "visible"))
    status = "review" if report.review else "graded"
    return Results(score=report.earned, output=output, tests=rows, extra_data=_about(status))


def not_graded(failure: Failure, visibility: Visibility) -> Results:
    """The format has no way to withhold a score, so the zero says what it is."""
    status, reason = failure
    if status == "unreadable":  # known before any code runs, so it gives nothing away
        advice = f"{printable(reason)} Submit again, or tell the course staff."
        visibility = "visible"
    else:
        advice = "The autograder failed, which does not count against you. Tell the course staff."
    return Results(
        score=0,
        output=f"NOT GRADED. The 0 is a placeholder, not your grade. {advice}",
        tests=[_flag("not graded", reason, visibility)],
        extra_data=_about(status),
    )


def _summary(name: str, report: Report, visibility: Visibility) -> GradescopeTest:
    passed = all(outcome(part) == "passed" for part in report.parts)
    return GradescopeTest(
        name=f"{name}: {_headline(report)}",
        output=report_text(report),
        visibility=visibility,
        status="passed" if passed else "failed",
    )


def _headline(report: Report) -> str:
    score = out_of(report.earned, sum(part.max_score for part in report.parts))
    return printable(". ".join([score, *(main.title for main in report.diagnoses[:1])]))


def _flag(title: str, text: str, visibility: Visibility) -> GradescopeTest:
    name = f"{FLAG}: {title}"
    return GradescopeTest(name=name, output=printable(text), visibility=visibility, status="failed")


def _about(status: str) -> dict[str, Any]:
    return {"format": 1, "status": status}
