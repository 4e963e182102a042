import os
import shutil
import tempfile
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# The tests start hundreds of interpreters, which must not each compile the same modules.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

pytest_plugins = ["pytester"]


def pytest_configure(config):
    """A data folder with hidden banks in it, so that every run of the tests meets the same cases.
    It is set before collection, or a module could load the user's own bank as it is imported."""
    data = tempfile.TemporaryDirectory()
    config.add_cleanup(data.cleanup)
    shutil.copytree(Path(__file__).with_name("banks"), Path(data.name, "lassocheck", "banks"))
    os.environ["XDG_DATA_HOME"] = data.name
