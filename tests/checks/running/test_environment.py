"""Choosing and building the interpreter for student code."""

import platform
import sys
import venv
from pathlib import Path

import numpy as np
import platformdirs
import pytest
from running_support import attempt, value

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.schema import Environment
from lassocheck.checks.running import environment
from lassocheck.checks.running.environment import interpreter, version_problem, versions
from lassocheck.checks.running.launching import Unconfined
from lassocheck.checks.running.protocol import Fault


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "cache")


def test_ours_is_the_default_and_can_be_named():
    assert interpreter(Environment()) == sys.executable
    assert interpreter(Environment(python=sys.executable)) == sys.executable
    found = versions(sys.executable)
    assert (found["python"], found["numpy"]) == (platform.python_version(), np.__version__)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"python": "no/such/python"}, "no such program"),
        ({"python": sys.executable, "requirements": ("numpy",)}, "both"),
        ({"requirements": ("--no-index",)}, "not a requirement"),
        ({"requirements": ("numpy\n-e .",)}, "not a requirement"),
    ],
)
def test_unusable_settings_are_refused(settings, cause):
    with pytest.raises(Refusal, match=cause):
        interpreter(Environment(**settings))


def test_an_interpreter_without_numpy_is_refused(tmp_path):
    builder = venv.EnvBuilder(symlinks=sys.platform != "win32")
    builder.create(tmp_path / "bare")
    with pytest.raises(Refusal, match="no NumPy"):
        interpreter(Environment(python=builder.ensure_directories(tmp_path / "bare").env_exe))


def test_a_half_built_environment_is_never_used(monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    for _ in range(2):
        with pytest.raises(Refusal, match="could not be built"):
            interpreter(Environment(requirements=("numpy<0",)))


def test_old_code_runs_in_the_courses_environment_which_is_built_once(capsys, monkeypatch):
    """This is the one test that needs the package index."""
    course = Environment(requirements=("numpy<2.4",))
    python = interpreter(course)
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert any(Path(python).parents[1].rglob("numpy/__pycache__/matlib.*.pyc"))
    body = "b = np.zeros(1); b[0] = np.ones((1, 1)); return b"
    assert value(attempt(Unconfined(python), body)) == [1]
    if np.lib.NumpyVersion(np.__version__) >= "2.4.0":
        assert "2.4" in version_problem(attempt(Unconfined(sys.executable), body).fault)
    monkeypatch.delattr(environment, "_uv")
    assert interpreter(course) == python


def fault_of(source):
    with pytest.raises(Exception) as caught:
        exec(source, {"np": np})
    return Fault("raised", f"{caught.typename}: {caught.value}")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("np.float", "np.float,"),
        ("np.NaN", "np.NaN,"),
        ("np.mat", "np.mat,"),
        ("np.asscalar", "np.asscalar,"),
        ("np.array([1], copy=False)", "NumPy 2"),
        ("import graphlab", "graphlab"),
        ("from numpy import asscalar", "another version"),
        ("(lambda: 0)(normalize=True)", ""),
        ("from sklearn.linear_model import Ridge; Ridge(normalize=True)", "`normalize`"),
        ("xrange(3)", "Python 2"),
        ("{}.iteritems()", "Python 2"),
        ("None > 1e-4", "NoneType, as only Python 2"),
        ("max(None, np.float64(1))", "NoneType, as only Python 2"),
        ("'huge' > 1e-4", "str, as only Python 2"),
        ("... < 1e-4", ""),
        ("raise PermissionError(1, 'Operation not permitted')", "sandbox"),
        ("open('absent.csv')", "file"),
        ("np.loadtxt('absent.csv')", "file"),
        ("np.dott", ""),
        ("np.ones(2) @ np.ones(3)", ""),
        ("np.array([1, [2, 3]])", ""),
        ("beta", ""),
    ],
)
def test_version_problems_are_told_from_mistakes(source, cause):
    problem = version_problem(fault_of(source))
    assert cause in problem
    assert bool(problem) == bool(cause)
