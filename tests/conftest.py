import os

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

pytest_plugins = ["pytester"]


@pytest.fixture(scope="session", autouse=True)
def own_data_folder(tmp_path_factory):
    """Banks for unusual conventions are kept there, and the user's own must not be touched."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield
