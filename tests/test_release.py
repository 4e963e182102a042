"""The student kit, and the package as it is installed away from the checkout."""

import gzip
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile

import nbformat
import pytest
from commands import grades, lassocheck
from solvers import CATALOGUE, SOLUTION
from uv import find_uv_bin

from lassocheck.checks.assignment_file import read_assignment
from lassocheck.checks.bank import bank_for
from lassocheck.checks.loading import load
from lassocheck.grader.starter import starter
from lassocheck.student_template.lesson import notebook


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course") / "hw"
    lassocheck("init", folder)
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
    assert reference == ["__init__.py", "objectives.py"]


def test_init_keeps_an_existing_seed_and_gives_each_assignment_its_own(course, tmp_path):
    assert "seed would be lost" in lassocheck("init", course, code=1).stderr
    lassocheck("init", tmp_path / "next-year", "--preset", course)
    assert read_assignment(str(tmp_path / "next-year")).seed != read_assignment(str(course)).seed
    assert "not empty" in lassocheck("release", cwd=course, code=1).stderr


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
    assert "67 failed" in python(*pytest_command, cwd=kit).stdout

    work = tmp_path / "work"
    work.mkdir()
    for name, data in contents(kit):
        if "/" not in name:
            (work / name).write_bytes(data)
    nbformat.write(notebook(solved=True), work / "lasso.ipynb")
    assert "67 passed" in python(*pytest_command, cwd=work).stdout

    (work / "slip.py").write_text(CATALOGUE["Solves RSS/2"].source)
    check = "from lassocheck.checks.command import kit; kit()"
    at_home = python("-c", check, "check", "slip.py", cwd=work).stdout
    assert "Score: 78 / 100" in at_home
    assert "2·alpha" in at_home
    lassocheck("grade", work / "slip.py", "--assignment", course, "--out", tmp_path / "out")
    assert float(grades(tmp_path / "out")["slip"]["score"]) == 78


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
