"""The student kit, and the package as it is installed away from the checkout."""

import gzip
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from email import message_from_bytes

import nbformat
import pytest
from commands import grades, lassocheck, write_assignment
from packaging.requirements import Requirement
from solvers import CATALOGUE, SOLUTION
from uv import find_uv_bin

from lassocheck.checks.assignment.reading import parse, read_assignment
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.loading.load import load
from lassocheck.grader.commands.init import command as init
from lassocheck.grader.release.kit import release
from lassocheck.grader.release.starter import departures, starter
from lassocheck.student_template.lesson import notebook

# From pip-freeze.txt in googlecolab/backend-info: the runtime of July 2025.
COLAB = {
    "click": "8.2.1",
    "filelock": "3.18.0",
    "ipykernel": "6.17.1",
    "ipython": "7.34.0",
    "matplotlib": "3.10.0",
    "numpy": "2.0.2",
    "pandas": "2.2.2",
    "parso": "0.8.4",
    "platformdirs": "4.3.8",
    "psutil": "5.9.5",
    "pytest": "8.4.1",
    "rich": "13.9.4",
    "scikit-learn": "1.6.1",
    "scipy": "1.16.0",
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """With banks that are stored already, as drawing has its own tests."""

    def stored(design, seed, kinds):
        secrecy = "hidden" if seed.endswith("hidden") else "public"
        return bank_for(read_assignment("default"), "default", secrecy)

    folder = tmp_path_factory.mktemp("course") / "hw"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lassocheck.checks.banks.drawing.draw_bank", stored)
        init.main([str(folder)], standalone_mode=False)
    lassocheck("release", cwd=folder)
    return folder


def contents(kit):
    for path in kit.iterdir():
        if path.suffix == ".whl":
            with zipfile.ZipFile(path) as wheel:
                yield from ((name, wheel.read(name)) for name in wheel.namelist())
        elif path.is_file():
            yield path.name, path.read_bytes()


def test_the_kit_holds_no_solver_solution_mistake_seed_or_hidden_case(course):
    seed = tomllib.loads((course / "assignment.toml").read_text())["seed"]
    hidden = bank_for(read_assignment(str(course)), str(course), "hidden")
    code = [line.strip() for line in SOLUTION.splitlines() if " = " in line or "return " in line]
    secrets = [seed, repr(float(hidden.cases["lasso"][4].y[0])), "def lasso(", "def _sweeps("]
    secrets += [line for line in code if len(line) > 30 and "@" in line]
    secrets += ["Old weights alias the new", "max(abs(a) - t"]
    names = []
    for name, data in contents(course / "kit"):
        text = (gzip.decompress(data) if name.endswith(".gz") else data).decode()
        assert [secret for secret in secrets if secret in text] == [], name
        names.append(name)
    assert not [name for name in names if "hidden" in name or "grader/" in name]
    reference = sorted(name.rpartition("/")[2] for name in names if "/reference/" in name)
    assert reference == ["__init__.py", "objectives.py", "penalties.py"]


def test_init_keeps_an_existing_seed_and_gives_each_its_own(course, tmp_path, monkeypatch):
    monkeypatch.setattr("lassocheck.checks.banks.finding.bank_for", lambda *_: None)
    assert "seed would be lost" in lassocheck("init", course, code=1).stderr
    init.main([str(tmp_path / "next-year"), "--preset", str(course)], standalone_mode=False)
    assert read_assignment(str(tmp_path / "next-year")).seed != read_assignment(str(course)).seed
    assert "not empty" in lassocheck("release", cwd=course, code=1).stderr


@pytest.mark.parametrize("seed", ["", "seed = 'old'", '"seed"=7  # ours', "seed = '''\nold'''"])
def test_init_changes_only_the_seed_and_keeps_it_private(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("lassocheck.checks.banks.finding.bank_for", lambda *_: None)
    rest = (
        '# Notes\nadapter = """\nseed = 1\n"""\n\n[functions.lasso.keywords]\nseed = 0  # kept\n'
        '[environment.modules]\nutils = """\nseed = 2\n"""\n'
    )
    (tmp_path / "old.toml").write_text(f"{seed}\n{rest}")
    init.main([str(tmp_path / "hw"), "--preset", str(tmp_path / "old.toml")], standalone_mode=False)
    path = tmp_path / "hw" / "assignment.toml"
    assert path.read_text().endswith(rest)
    assert re.fullmatch("[0-9a-f]{32}", read_assignment(str(path)).seed)
    assert [each.stat().st_mode & 0o777 for each in (path, path.parent)] == [0o600, 0o700]


def test_the_lesson_stays_while_it_is_true_and_takes_the_assignments_figures(tmp_path):
    tables = "[limits]\ncase_seconds = 0.5\ntotal_seconds = 60\n[tolerances]\naccuracy = 0.01\n"
    tables += "[environment]\nforbidden = ['cvxpy']\n"
    edits = [("points = 45", "points = 52.5\nobjective = 'rss'"), ("optimal = 10", "optimal = 3")]
    assert "is the lesson" in release(
        str(write_assignment(tmp_path, tables, edits)), tmp_path / "k"
    )
    rules = nbformat.read(tmp_path / "k" / "lasso.ipynb", 4).cells[0].source
    assert "`lasso_cd(X, y, alpha)` | 52.5 |\n| `lasso_path(X, y, alphas)` | 20 |" in rules
    assert all(text in rules for text in ("about 0.5 seconds", "`0.01`", "may not use `cvxpy`."))
    assert starter(parse({"title": "No claims listed"})) == notebook(solved=False)


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (('"rss"', '"rss/2n"'), "convention.objective is rss/2n"),
        (('"ridge"', '"ridge"\nobjective = "rss/n"'), "functions.ridge.objective is changed"),
        (('"lasso_cd"', '"fit"'), "functions.lasso.name is changed"),
        (("scale = 1", "small-response = 1"), "claims.small-response"),
        (("[convention]", "[tolerances]\naccuracy = 1e-9\n[convention]"), "tolerances.accuracy"),
    ],
)
def test_release_says_why_the_lesson_is_left_out(tmp_path, edit, reason):
    source = str(write_assignment(tmp_path, edits=[edit]))
    assert len(list(departures(read_assignment(source)))) == 1
    assert reason in release(source, tmp_path / "kit")
    assert "diabetes" not in (tmp_path / "kit" / "lasso.ipynb").read_text(encoding="utf-8")


@pytest.mark.parametrize("preset", ["default", "psl"])
def test_one_cell_installs_the_kit_on_colab_and_changes_nothing_there(tmp_path, preset):
    release(preset, tmp_path)
    [wheel] = tmp_path.glob("*.whl")
    [metadata] = (data for name, data in contents(tmp_path) if name.endswith("METADATA"))
    listed = (tmp_path / "requirements.txt").read_text().splitlines()[1:]
    needed = map(Requirement, [*message_from_bytes(metadata).get_all("Requires-Dist"), *listed])
    lacking = [r.name for r in needed if r.name not in COLAB or COLAB[r.name] not in r.specifier]
    cell = f"%pip install --quiet --no-deps ./{wheel.name} {' '.join(lacking)}"
    assert not COLAB.keys() & lacking
    assert f"\n{cell}\n" in (tmp_path / "README.md").read_text(encoding="utf-8")
    handout = nbformat.read(tmp_path / "lasso.ipynb", 4)
    nbformat.validate(handout)
    assert handout.cells[1].source.endswith(cell)
    files = {"lasso.ipynb": (tmp_path / "lasso.ipynb").read_bytes()}
    program = load(files, read_assignment(preset).names)
    assert not any(note.matters for note in program.notes)
    assert not any("colab" in statement.code for statement in program.statements)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("adapter = 'lasso_cd = Model().fit'", "Set `template`"),
        ("template = 'gone.ipynb'", "which is not there"),
        ("template = 'solved.py'", "already has a right soft_threshold"),
    ],
)
def test_release_refuses_a_handout_that_would_mislead_or_leak(tmp_path, setting, message):
    (tmp_path / "assignment.toml").write_text(setting)
    (tmp_path / "solved.py").write_text(SOLUTION)
    assert message in lassocheck("release", cwd=tmp_path, code=1).stderr
    assert not (tmp_path / "kit").exists()


def python_with(wheel, folder):
    """A new environment that has this wheel, and borrows our other packages."""
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    libraries = sysconfig.get_path("purelib")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    [site] = (folder / "env").glob("lib/*/site-packages")
    (site / "wheel.pth").write_text(f"{folder / 'site'}\n{libraries}\n")

    def run(*args, cwd):
        command = [folder / "env/bin/python", *args]
        return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")

    return run


def test_the_kit_alone_runs_pytest_and_predicts_the_grade(course, tmp_path):
    kit = course / "kit"
    python = python_with(next(kit.glob("*.whl")), tmp_path)
    assert "ModuleNotFound" in python("-c", "import lassocheck.reference.lasso", cwd=kit).stderr
    pytest_command = ("-m", "pytest", "-q", "-p", "no:cacheprovider")
    assert "70 failed" in python(*pytest_command, cwd=kit).stdout

    work = tmp_path / "work"
    work.mkdir()
    for name, data in contents(kit):
        if "/" not in name:
            (work / name).write_bytes(data)
    nbformat.write(notebook(solved=True), work / "lasso.ipynb")
    assert "70 passed" in python(*pytest_command, cwd=work).stdout

    (work / "slip.py").write_text(CATALOGUE["Solves RSS/2"].source)
    check = "from lassocheck.checks.self_check.command import kit; kit()"
    at_home = python("-c", check, "check", "slip.py", cwd=work).stdout
    assert "Score: 78 / 100" in at_home
    assert "2·alpha" in at_home
    lassocheck("grade", work / "slip.py", "--assignment", course, "--out", tmp_path / "out")
    assert float(grades(tmp_path / "out")["slip"]["score"]) == 78


def test_a_kit_checks_against_its_own_assignment_wherever_the_work_is(course, tmp_path):
    (tmp_path / "hw.toml").write_text(
        "title = 'Homework 3'\n[convention]\nobjective = 'rss/2n'\n[functions.ridge]"
    )
    said = lassocheck("release", "--assignment", "hw.toml", cwd=tmp_path).stdout
    assert "convention.objective is rss/2n" in said
    [wheel] = (tmp_path / "kit").glob("*.whl")
    assert not (course / "kit" / wheel.name).exists()  # or pip would keep the earlier homework's
    python, work = python_with(wheel, tmp_path), tmp_path / "elsewhere"
    work.mkdir()
    (work / "my.py").write_text(SOLUTION.replace("alpha * np.eye", "2 * len(y) * alpha * np.eye"))
    (work / "test_my.py").write_text(
        "from lassocheck import solver_tests\nfrom my import ridge\n"
        "test_file, test_live = solver_tests('my.py'), solver_tests(ridge, role='ridge')"
    )
    pytest_command = ("-m", "pytest", "-q")
    for command, outcome in [
        (("-c", "from my import *; import lassocheck; lassocheck.check()"), "Score: 10 / 10"),
        (
            ("-c", "from lassocheck.checks.self_check.command import kit; kit()", "check", "my.py"),
            "10 / 10",
        ),
        ((*pytest_command, "test_my.py", "--lasso-solver", "my.py:ridge"), "\n27 passed"),
    ]:
        done = python(*command, cwd=work)
        assert outcome in done.stdout, done.stdout + done.stderr
        assert "Assignment: Homework 3 (the installed kit's)" in done.stdout + done.stderr


def test_a_built_wheel_grades_a_class_away_from_the_checkout(pytestconfig, tmp_path):
    source = tmp_path / "source"
    ignored = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__", "tests")
    shutil.copytree(pytestconfig.rootpath, source, ignore=ignored)
    subprocess.run([find_uv_bin(), "build", "--quiet", "--wheel", source], check=True)
    python = python_with(next(source.glob("dist/*.whl")), tmp_path)
    shutil.rmtree(source)
    done = python("-m", "lassocheck", "demo", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    rows = grades(tmp_path / "lassocheck-demo")
    assert (rows["worked-solution"]["score"], rows["untouched-template"]["score"]) == (
        "100.0",
        "0.0",
    )
    assert (rows["cut-off-upload"]["score"], rows["uses-sklearn"]["status"]) == ("", "review")


@pytest.mark.parametrize("preset", ["psl", "coursera", "cse446"])
def test_a_presets_starter_states_its_contract_and_holds_only_stubs(preset):
    assignment = read_assignment(preset)
    text = nbformat.writes(starter(assignment))
    program = load({"start.ipynb": text.encode()}, assignment.names)
    assert all(definition.stub for definition in program.definitions.values())
    assert "The intercept is free" in text
