"""`lassocheck review`, in a real browser."""

import json
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from commands import COMMAND, grades, lassocheck, needs_sandbox, outcomes
from downloads import write_csv, write_folder
from marked_class import WRONG, graded_class
from msgspec.structs import replace
from results import HOSTILE
from running_support import eventually
from test_pages import browser  # noqa: F401

from lassocheck.grader.intake.submission import Submission
from lassocheck.grader.results.kept import keep_files
from lassocheck.grader.results.store import Store
from lassocheck.grader.review.app import make_app
from lassocheck.grader.review.entries import stamp_of
from lassocheck.grader.review.hiding import key_of
from lassocheck.grader.review.state import ClassState
from lassocheck.grader.run.ledger import Ledger

pytestmark = needs_sandbox
expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

STORED = Path(__file__).parents[2] / "stored" / "format-1"


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(graded_class(), tmp_path / "course"))


@contextmanager
def served(stop=signal.SIGTERM):
    with subprocess.Popen([*COMMAND, "review", "out"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.send_signal(stop)


@pytest.fixture
def tabs(browser):  # noqa: F811
    """Opens tabs, and fails if a script does."""
    context, errors = browser.new_context(), []
    context.on("weberror", lambda error: errors.append(error.error))

    def open_tab(address):
        page = context.new_page()
        page.goto(address)
        return page

    yield open_tab
    context.close()
    assert not errors


def at(page, who):
    expect(page.locator("#panel[data-ready] h1 bdi")).to_have_text(who)
    return page.keyboard


def told(page, text):
    expect(page.locator("#toast")).to_contain_text(text)


def work(page):
    return page.frame_locator("iframe.shown")


def test_a_class_goes_from_grade_to_export_with_a_crash_midway(tabs):
    with served(signal.SIGKILL) as address:
        page = tabs(address)
        page.keyboard.press("2")
        keys = at(page, "ann")
        expect(work(page).locator("#answer-1")).to_be_in_viewport()
        expect(work(page).locator("math")).to_be_visible()
        keys.type("7\n")
        expect(page.locator(".marking .refusal")).to_contain_text("from 0 to 6")
        keys.type("4,5 Say why it is exactly zero\n")
        at(page, "bob").type("a\n")
        at(page, "cy").type("1\n")
        at(page, "dee").press("u")
        at(page, "cy")
        for typed in ("mGreat", "m Great", "mgreat"):
            keys.press("Escape")
            keys.type(typed)
            expect(page.locator(".marking [name=points]")).to_have_value("6")
            expect(page.locator(".marking [name=comment]")).to_have_value(typed[1:].strip())
        stock = "Say why it is exactly zero"
        for typed, points, comment in (
            ("ma", "4.5", stock),
            ("am", "6", ""),
            ("ma bit short", "6", "a bit short"),
            ("amissing", "4.5", f"{stock} missing"),
            ("mamazing", "6", "amazing"),
        ):
            keys.press("Escape")
            keys.type(typed)
            expect(page.locator(".marking [name=points]")).to_have_value(points)
            expect(page.locator(".marking [name=comment]")).to_have_value(comment)
        held_back = []
        page.route("**/student?*", lambda route: held_back.append(route), times=1)
        page.get_by_role("link", name="Next").click()  # moving on saves it too
        keys.type("4")
        while not held_back:
            page.wait_for_timeout(20)
        held_back[0].continue_()
        at(page, "dee").type(".5\n")
        expect(page.locator(".marking .refusal")).to_contain_text("Not saved. Keys")
    page.keyboard.type("3\n")
    told(page, "Not saved")
    expect(page.locator(".marking [name=points]")).to_have_value("3")

    with served() as address:
        page = tabs(address)
        eventually(lambda: grades("out")["cy"]["why"] == "6.0")
        page.keyboard.press("2")
        at(page, "dee").type("a\n")
        at(page, "eve").type("0\n")
        expect(page.locator(".parts")).to_contain_text("5 of 5 marked")
        page.keyboard.press("n")
        expect(page.locator("#hide")).to_contain_text("Show names")
        page.keyboard.press("1")
        for number in range(1, 6):
            keys = at(page, f"Student {number}")
            shown = page.inner_text("body") + work(page).locator("body").inner_text()
            assert not ("Ann" in shown and "Dee" in shown) and "dee.ipynb" not in shown
            keys.type("m\n")
        page.get_by_role("button", name="Use that reading").click()
        told(page, "read with soft_threshold")
        page.get_by_role("button", name="Give 0 for the code").click()
        expect(page.locator("h1")).to_have_text("5 of 5 ready to export")

        page.click("#hide")
        expect(page.locator("#hide")).to_contain_text("Hide names")
        page.click(".links a")
        page.fill("#give [name=points]", "8")
        page.fill("#give [name=comment]", "One side is right")
        page.keyboard.press("Enter")
        told(page, "2 students")
        page.get_by_role("link", name="cy", exact=True).click()
        at(page, "cy")
        expect(work(page).locator(".faulty")).to_contain_text("return max(a - t, 0)")
        page.click("#timing summary")
        page.fill("#time [name=value]", "2031-03-15 09:00")
        page.keyboard.press("Enter")
        expect(page.locator("#score")).to_have_text("16.2 / 20")

    assert "Say why it is exactly zero" in Path("out/students/bob/feedback.html").read_text("utf-8")
    write_csv(Path("book.csv"), [["student", "Lasso"], *([each, ""] for each in outcomes("out"))])
    lassocheck("export", "out", "--gradebook", "book.csv", "--column", "Lasso")
    exported = Path("out/gradebook.csv").read_text("utf-8-sig").split()[1:]
    assert exported == ["ann,18.50", "bob,16.50", "cy,16.20", "dee,18.50", "eve,4.00"]


def with_hostile_work(address):
    """Everything that would load points at the test's own server."""
    script = "<script>parent.document.title = document.title = 'ran'</script>"
    svg = f'<svg xmlns="http://www.w3.org/2000/svg">{script}<image href="{address}leak"/></svg>'
    markup = (
        f'{script}{svg}<img src="{address}leak" onerror="alert(1)"><img src="leak" srcset="leak">'
        f'<a href="{address}leak">go</a> <a href="javascript:alert(1)">go</a> [go](leak)'
        f'<meta http-equiv="refresh" content="0;url={address}leak"><iframe src="leak"></iframe>'
        '<style>@import "leak";</style><link rel="prefetch" href="leak"><video src="leak"></video>'
        '<form action="enter"><button>go</button></form>'
        '<p id="answer-0" class="why" style="position:fixed;background:url(leak)">forged</p>'
        r"$\href{leak}{x}\text{<img src=leak onerror=alert(1)>}\style{background:url(leak)}{y}$"
    )
    forms = {"text/html": markup}, {"image/svg+xml": svg}, {"application/javascript": "alert(1)"}
    forms += ({"image/png": '"><img src=leak>'}, {"text/markdown": markup})
    cells = [{"cell_type": "markdown", "source": markup}]
    cells += [{"source": markup, "outputs": [{"data": data} for data in forms]}]
    files = {"<b>.ipynb": json.dumps({"cells": cells}), "a.html": markup, "a.svg": svg}
    with Store.open(Path("out")) as store:
        ann = store.result("ann")
        files = {name: text.encode() for name, text in files.items()}
        kept = keep_files(store, Submission(identity=ann.identity, files=files))
        identity = replace(ann.identity, name=HOSTILE)
        store.begin(store.settings)
        ledger = Ledger(store)
        ledger.enter(replace(ann, kept=kept, identity=identity, review=(HOSTILE,)))
        ledger.close()


def test_two_tabs_lose_nothing_and_a_notebook_can_do_nothing(tabs):
    with served() as address:
        first, second = (tabs(f"{address}student?key={key_of('bob')}") for _ in range(2))
        at(first, "bob").type("1\n")
        told(first, "plot: 1")
        at(second, "bob").type("2Mine\n")
        expect(second.locator("#part-0 .refusal")).to_contain_text("elsewhere meanwhile: plot: 1")
        second.keyboard.press("Enter")
        told(second, "plot: 2 (Mine)")
        first.fill("#part-1 [name=points]", "5")
        first.click("h1")  # turning away saves it
        expect(first.locator("#part-0 [name=points]")).to_have_value("2")
        eventually(lambda: [grades("out")["bob"][key] for key in ("plot", "why")] == ["2.0", "5.0"])

        with_hostile_work(address)
        trouble = []
        first.on(
            "request", lambda request: request.url.endswith("leak") and trouble.append(request)
        )
        # The browser says so when a policy has had to stop something.
        first.on("console", lambda said: "INVALID_URL" in said.text or trouble.append(said))
        for event in ("dialog", "popup"):
            first.on(event, lambda problem: trouble.append(problem))
        first.keyboard.press("k")
        expect(first.locator("#panel[data-ready] h1")).to_contain_text("onerror")
        frame = work(first)
        active = (
            "script, form, iframe, meta[http-equiv], .cell [href], [onerror], .why, [style*=url]"
        )
        assert (frame.locator(active).count(), frame.get_by_text("forged").count()) == (0, 5)
        frame.locator(".cell a").first.click()
        with first.expect_download() as download:
            frame.get_by_role("link", name="Download").last.click()
        assert download.value.suggested_filename == "a.svg"
        for key, heading in (("T", "ready"), ("S", "5 students"), ("H", "History")):
            first.keyboard.press(key)
            expect(first.locator("h1")).to_contain_text(heading)
        assert not trouble


class Client:
    """The page's requests, with no browser or server."""

    def __init__(self):
        self.state = ClassState(Path("out"))
        self.http = make_app(self.state, "token").test_client()

    def shown(self, student):
        self.state.refresh()
        stamp = stamp_of(self.state.result(key_of(student)))
        return {"students": {key_of(student): stamp}, "seen": len(self.state.store.decisions.steps)}

    def give(self, shown, part, points):
        entry = shown | {"action": "give", "part": part, "points": points}
        return self.http.post("/token/enter", json=entry)


def test_nothing_is_served_without_the_token_or_under_another_name():
    client = Client()
    assert client.http.get("/token/").status_code == 200
    assert {client.http.get(path).status_code for path in ("/", "/toke/", "/é/table")} == {403}
    assert client.http.post("/enter", json={}).status_code == 403
    assert client.http.get("/token/", headers={"Host": "example.invalid"}).status_code == 400


def test_marking_goes_on_during_a_run_and_a_mark_is_for_the_files_that_were_shown():
    client = Client()
    bob, cy = client.shown("bob"), client.shown("cy")
    with Store.open(Path("out")) as store:
        store.begin(replace(store.settings, unconfirmed=("bob",)))
        assert client.give(bob, "plot", "3").status_code == 200
        page = client.http.get("/token/").text
        assert ("Another lassocheck is at work" in page, "graded again" in page) == (True, False)
    client.state.write_grades()
    assert "did not finish" in client.http.get("/token/").text
    write_folder(Path("class"), {"cy.py": WRONG + "# again"})
    lassocheck("grade", "class", "--assignment", "hw.toml", "--out", "out", "--student", "cy")
    assert grades("out")["bob"]["plot"] == "3.0"
    assert client.give(cy, "plot", "3").status_code == 409


def test_results_that_were_stored_without_the_files_open_whole():
    shutil.rmtree("out")
    shutil.copytree(STORED, "out")
    http, key = Client().http, key_of("wrong")
    assert "Final score 7.5: Appeal" in http.get(f"/token/student?key={key}").text
    assert "without the students&#x27; files" in http.get(f"/token/work?key={key}").text
    assert "2 of 3 ready" in http.get("/token/").text


def test_code_that_arrives_after_a_zero_gets_the_checks_points():
    client = Client()
    zero = client.shown("eve") | {"action": "zero", "comment": "No code"}
    assert client.http.post("/token/enter", json=zero).status_code == 200
    write_folder(Path("class"), {"eve.py": WRONG})
    lassocheck("grade", "class", "--assignment", "hw.toml", "--out", "out", "--student", "eve")
    page = client.http.get("/token/").text
    assert ("has risen to" in page, "Keep these marks" in page) == (True, False)
    client.http.post("/token/enter", json=client.shown("eve") | {"action": "checks"})
    client.state.write_grades()
    assert outcomes("out")["eve"] == outcomes("out")["bob"]
