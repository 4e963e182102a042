import os
import shutil
from pathlib import Path

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# The tests start hundreds of interpreters, which must not each compile the same modules.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

pytest_plugins = ["pytester"]


@pytest.fixture(scope="session", autouse=True)
def own_data_folder(tmp_path_factory):
    """With hidden banks in it, so that every run of the tests meets the same cases."""
    data = tmp_path_factory.mktemp("data")
    shutil.copytree(Path(__file__).with_name("banks"), data / "lassocheck" / "banks")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(data))
        yield
