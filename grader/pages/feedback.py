"""feedback.html: what one student reads."""

from lassocheck.checks.report.text import findings, having, main_example, outcome
from lassocheck.grader.pages.chart import Chart
from lassocheck.grader.pages.templating import render
from lassocheck.grader.results.result import Result


def feedback_page(result: Result, title: str) -> str:
    # The reasons for a review are for staff: a doubt about identity may name another student.
    return render(
        "feedback.html",
        title=title,
        result=result,
        main_example=main_example(result),
        chart=Chart.of(result.plot) if result.plot else None,
        findings=findings,
        having=having,
        outcome=outcome,
    )
