"""A sign of life while one test does the work of all."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import pytest

SECONDS = 5


@contextmanager
def progress(config: pytest.Config, task: str) -> Iterator[None]:
    capture = config.pluginmanager.getplugin("capturemanager")
    terminal = config.pluginmanager.getplugin("terminalreporter")
    finished = threading.Event()

    def report() -> None:
        waited = 0
        while terminal and not finished.wait(pause := max(SECONDS, waited // 2)):
            waited += pause
            with capture.global_and_fixture_disabled() if capture else nullcontext():
                terminal.write(f"\nlassocheck: still {task} ({waited} s) ", flush=True)

    thread = threading.Thread(target=report, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
