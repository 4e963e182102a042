import math
import shlex
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from results import (
    EXAMPLE,
    HOSTILE,
    LATE,
    MISSING,
    NOT_DEFINED,
    SCALING,
    cohort,
    full_marks,
    hostile,
    in_review,
    mistaken,
    plot,
    unscored,
)

from lassocheck.checks.base.text import printable
from lassocheck.checks.report.data import PathPlot
from lassocheck.grader.pages import feedback_page
from lassocheck.grader.pages.chart import Chart
from lassocheck.grader.pages.overview import override_command, overview_page
from lassocheck.grader.results.grades import GradeRow

TITLE = "Lasso by coordinate descent"
PHONE = {"width": 390, "height": 800}
CLASS = (
    full_marks("s1", "Zoë Sample"),
    mistaken("s2"),
    in_review("s3"),
    unscored("s4"),
    mistaken("s10", score=52.0, adjustments=(LATE,), diagnoses=(MISSING,)),
)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if not path:
        pytest.skip("needs Chromium or Chrome")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens HTML from a file, and fails if it loads anything else or the browser complains."""
    page, trouble = browser.new_page(offline=True), []
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda problem: trouble.append(problem))

    def open_page(html):
        (tmp_path / "index.html").write_text(html, encoding="utf-8")
        page.goto((tmp_path / "index.html").as_uri())
        return page

    yield open_page
    page.close()
    assert not trouble


def overview(results, notices=()):
    return overview_page([GradeRow.of(result) for result in results], TITLE, notices)


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def listed(page):
    return texts(page, "#students tbody a:visible")


def test_feedback_leads_with_the_main_mistake(visit):
    page = visit(feedback_page(mistaken(score=52.0, adjustments=(LATE,)), TITLE))
    assert texts(page, ".score") == ["52 / 100 Graded"]
    assert texts(page, ".ledger li") == [
        "Earned in the checks 65",
        f"After the late penalty: {LATE.reason} 52",
    ]
    assert texts(page, "h2")[0] == SCALING.title
    assert texts(page, "#start .prose code") == ["2·alpha"]
    assert SCALING.hint in page.inner_text("#start")
    assert page.inner_text("#start .example pre") == EXAMPLE.code
    assert page.locator(".chart polyline").count() == 6


def test_feedback_has_every_claim_and_repeats_nothing(visit):
    page = visit(feedback_page(mistaken(), TITLE))
    marks = [page.locator(f".claims .{s}").count() for s in ("passed", "failed", "not-run")]
    assert marks == [45, 5, 10]
    assert page.locator(".example pre").all_inner_texts() == [EXAMPLE.code]
    assert page.inner_text("main").count(NOT_DEFINED.replace("`", "")) == 0  # it is folded away
    mattered, harmless = texts(page, ".notes")
    assert "may have affected your score Cell 7" in mattered
    assert "did not affect your score Cell 2" in harmless


def test_a_review_is_announced_but_its_reasons_are_for_staff():
    html = feedback_page(in_review(), TITLE)
    assert "awaits a person" in html
    assert "sklearn" not in html


@pytest.mark.parametrize("status", ["unreadable", "error"])
def test_no_score_is_never_shown_as_zero(status):
    html = feedback_page(unscored(status=status, reason="The cause."), TITLE)
    assert "The cause." in html
    assert "No score" in html
    assert "/ 100" not in html


@pytest.mark.parametrize("result", [mistaken(), hostile()], ids=["usual", "hostile"])
def test_pages_fit_a_phone(visit, result):
    for html in (
        feedback_page(result, TITLE),
        overview([result, *CLASS], [("Absent", ["W" * 99])]),
    ):
        page = visit(html)
        page.set_viewport_size(PHONE)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_hostile_text_stays_text(visit):
    pages = {
        feedback_page(hostile(), HOSTILE): 0,
        overview_page([GradeRow.of(hostile())], HOSTILE, [(HOSTILE, [HOSTILE])]): 1,
    }
    for html, scripts in pages.items():
        assert html.replace("\n", "").isprintable()
        page = visit(html)
        assert (page.locator("img, b").count(), page.locator("script").count()) == (0, scripts)
        assert page.inner_text("h1") == printable(HOSTILE)


def test_the_chart_puts_zero_left_of_a_logarithmic_axis():
    chart = Chart.of(plot(alphas=(100.0, 0.0, 1.0, 10.0)))
    assert [x for x, _ in chart.curves[0].truth] == [0, 20, 60, 100]
    assert [label for _, label in chart.x_ticks] == ["0", "1", "10", "100"]
    heights = {label: y for y, label in chart.y_ticks}
    assert [curve.truth[0][1] for curve in chart.curves] == [heights[k] for k in ("3", "−2", "1")]


def test_the_chart_shows_the_worst_coefficients_and_clips_wild_ones():
    chart = Chart.of(PathPlot("path", [1.0], [[1.0] * 9 + [1e308]], [[1.0] * 10]))
    assert (chart.omitted, chart.clipped, chart.curves[-1].coefficient) == (4, True, 9)
    assert 25 < chart.curves[-1].truth[0][1] < 75


@st.composite
def plots(draw):
    alphas, width = draw(st.lists(st.floats(0, 1e12), max_size=6)), draw(st.integers(1, 8))

    def table(values):
        return [[draw(values) for _ in range(width)] for _ in alphas]

    finite = st.floats(allow_nan=False, allow_infinity=False)
    return PathPlot("path", alphas, table(finite), table(st.floats(-1e12, 1e12)))


@settings(derandomize=True, database=None, deadline=None)
@given(plots())
def test_any_path_is_drawn_inside_the_frame(path):
    chart = Chart.of(path)
    places = [z for curve in chart.curves for point in curve.student + curve.truth for z in point]
    places += [tick.position for tick in chart.x_ticks + chart.y_ticks]
    assert all(math.isfinite(place) and 0 <= place <= 100 for place in places)


def test_a_row_keeps_what_the_class_needs():
    row = GradeRow.of(in_review("s3", "Sample Name"))
    assert (row.student, row.name, row.score, row.status) == ("s3", "Sample Name", 9.5, "review")
    assert list(row.scores.values()) == [10, 15, 27, 13, 0]
    assert row.diagnoses == (("scaling", SCALING.title), ("missing", MISSING.title))
    assert [function for function, _ in row.failed] == ["lasso_cd"] * 3 + ["lasso_path"] * 2
    assert row.reasons == in_review().review
    assert GradeRow.of(unscored(reason="Empty.")).reasons == ("Empty.",)


@pytest.mark.parametrize("student", ["s1", "o'sample $(x) `y`; z", "Zoë"])
def test_the_override_command_is_quoted(student):
    command = override_command(GradeRow.of(in_review(student)))
    assert shlex.split(command)[2:] == [".", student, "--reason", "..."]


def test_the_override_command_suggests_no_zero_and_no_stray_option():
    command = override_command(GradeRow.of(unscored("-s1")))
    assert command == 'lassocheck override --score N --reason "..." -- . -s1'


def test_the_overview_summarises_the_class(visit):
    page = visit(overview(CLASS, [("No submission", ["s5"]), ("Unknown", [])]))
    assert texts(page, ".tiles div") == ["Graded 3", "Review 1", "Unreadable 1", "Error 0"]
    assert texts(page, "h2")[0] == "Needs a person (2)"
    assert texts(page, ".case h3") == ["s3 Review 9.5 / 100", "s4 Unreadable No score"]
    assert texts(page, ".notice") == ["No submission (1) s5"]
    assert texts(page, "#scores p") == ["Median 58.5 and mean 56.62, out of 100."]
    bands = [band for band in texts(page, "#scores tr") if not band.endswith(" 0")]
    assert bands == ["Full marks 1", "60–69% 1", "50–59% 1", "0–9% 1"]
    assert texts(page, "#failed tr")[0] == "Soft-thresholding under orthonormal X lasso_cd 3"
    assert texts(page, "#mistakes summary") == [f"{MISSING.title} (3)", f"{SCALING.title} (2)"]


def test_the_table_sorts_by_mouse_and_keyboard(visit):
    page = visit(overview(CLASS))
    assert listed(page) == ["s1", "s2", "s3", "s4", "s10"]
    page.get_by_role("button", name="Score").click()
    assert listed(page) == ["s3", "s10", "s2", "s1", "s4"]
    page.keyboard.press("Enter")
    assert listed(page) == ["s1", "s2", "s10", "s3", "s4"]
    assert texts(page, "th[aria-sort=descending]") == texts(page, "th[aria-sort]") == ["Score"]
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Space")
    assert listed(page) == ["s1", "s2", "s3", "s4", "s10"]


def test_the_table_filters(visit):
    page = visit(overview(CLASS))
    searches = {"sample ZOE": ["s1"], "nobody": [], "late": ["s10"], "scaling": ["s2", "s3"]}
    for search, students in searches.items():
        page.get_by_label("Search").fill(search)
        assert listed(page) == students
    page.get_by_label("Status").select_option("review")
    assert listed(page) == ["s3"]
    assert page.inner_text("#count") == "1 of 5 students"


def test_the_search_finds_names_as_people_type_them(visit):
    typed = {
        "Søren Ærø": ["soren aero", "SØREN"],
        "Łukasz Wałęsa": ["lukasz walesa", "wałesa"],
        "Işıl Yılmaz": ["isil yilmaz", "YILMAZ"],
        "Jörg Weiß": ["weiss", "WEIß"],
        "Priya O’Brien": ["o'brien", "obrien"],
        "Dylan D'Arcy-Đặng": ["d’arcy", "dang"],
    }
    page = visit(overview([full_marks(f"s{i}", name) for i, name in enumerate(typed)]))
    for i, searches in enumerate(typed.values()):
        for search in searches:
            page.get_by_label("Search").fill(search)
            assert listed(page) == [f"s{i}"], search


def test_the_reason_for_an_adjustment_can_be_read_without_a_mouse(visit):
    assert LATE.reason in visit(overview(CLASS)).inner_text("#students")


def test_links_reach_the_feedback(visit, tmp_path):
    result = in_review("Zoë #1 & 100%41", "Sample Name")
    folder = tmp_path / "students" / result.student
    folder.mkdir(parents=True)
    (folder / "feedback.html").write_text(feedback_page(result, TITLE), encoding="utf-8")
    page = visit(overview([result]))
    assert len({link.get_attribute("href") for link in page.locator("section a").all()}) == 1
    page.locator("#students a").click()
    assert page.inner_text("header bdi") == "Sample Name"


def test_a_long_table_is_abridged_but_searched_whole(visit):
    page = visit(overview(cohort(320)))
    assert len(listed(page)) == 300
    page.fill("#search", "student-0320")
    assert listed(page) == ["student-0320"]
    assert page.is_hidden("#show-all")
    page.fill("#search", "")
    page.click("#show-all")
    assert len(listed(page)) == 320


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ([], "No submissions"),
        ([full_marks()], "No claim was failed."),
        ([unscored()], "1 submission\n"),
        ([full_marks(score=0.0, max_score=0.0)], "out of 0."),
    ],
)
def test_tiny_classes(visit, results, expected):
    assert expected in visit(overview(results)).inner_text("main")
