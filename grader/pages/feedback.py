"""feedback.html: what one student reads."""

from lassocheck.checks.report.text import adjustment, having, outcome, place_of, signed
from lassocheck.grader.pages.chart import Chart
from lassocheck.grader.pages.templating import render
from lassocheck.grader.results.result import Result


def feedback_page(result: Result, title: str) -> str:
    # The reasons for a review are for staff: a doubt about identity may name another student.
    return render(
        "feedback.html",
        title=title,
        result=result,
        chart=Chart.of(result.plot) if result.plot else None,
        adjustment=adjustment,
        place_of=place_of,
        signed=signed,
        having=having,
        outcome=outcome,
    )
