"""Notice when a job hands its work to a forbidden module.

The child process imports this, so it keeps to Python 3.9 and the standard library.
"""

from __future__ import annotations

import functools
import sys
import threading
from collections.abc import Callable, Container, Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, SourceFileLoader
from types import FrameType, ModuleType
from typing import Any

# The interpreter and introspection run these unasked.
_INCIDENTAL = frozenset({"<module>", "__getattr__", "__dir__", "__del__"})


def library_among(libraries: Sequence[str], module: str) -> str:
    """The one that this module is, or lies in."""
    return next((name for name in libraries if f"{module}.".startswith(f"{name}.")), "")


class Watch:
    """A profile hook, which is on only during jobs and once a forbidden module is loaded.

    It is also an import finder, which is how it learns of that.
    """

    def __init__(self, forbidden: Sequence[str], own_files: Container[str] = ()) -> None:
        self._forbidden = forbidden
        self._own_files = own_files
        self._loaded = next((name for name in forbidden if name in sys.modules), "")
        self._found = ""
        self._in_job = self._tampered = False
        self._hook = self._make_hook()

    def __enter__(self) -> Watch:
        self._earlier_hooks = sys.getprofile(), vars(threading)["_profile_hook"]
        sys.meta_path.insert(0, self)
        if self._loaded:
            threading.setprofile(self._hook)
        return self

    def __exit__(self, *exception: object) -> None:
        sys.meta_path.remove(self)
        if self._loaded:
            own, others = self._earlier_hooks
            sys.setprofile(own if callable(own) else None)  # cProfile's cannot be put back
            threading.setprofile(others)

    def match(self, module: str) -> str:
        return library_among(self._forbidden, module)

    def begin(self) -> None:
        self._found, self._in_job, self._tampered = "", True, False
        self._resume()

    def end(self, failed: bool) -> str:
        """The forbidden module that ran since `begin`."""
        self._in_job = False
        if self._loaded:
            # A RecursionError inside the hook also switches it off.
            if (self._tampered or sys.getprofile() is not self._hook) and not failed:
                self._found = self._found or self._loaded
            sys.setprofile(None)
        return self._found

    def _resume(self) -> None:
        if self._loaded and self._in_job:
            sys.setprofile(self._hook)

    def _make_hook(self) -> Callable[[FrameType, str, Any], None]:
        @functools.cache
        def watched(module: str) -> str:
            return "" if module.startswith("lassocheck.checks.") else self.match(module)

        def hook(frame: FrameType, event: str, _: Any) -> None:
            if event == "call":
                module = watched(frame.f_globals.get("__name__") or "")
                if module and frame.f_code.co_filename not in self._own_files:
                    self._note(module, frame)

        return hook

    def _note(self, module: str, frame: FrameType | None) -> None:
        """Record that the module ran, unless that was part of importing a library."""
        if self._found or (frame and frame.f_code.co_name in _INCIDENTAL):
            return
        while frame and frame.f_code.co_filename not in self._own_files:
            if frame.f_code.co_filename.startswith("<frozen importlib"):
                return
            frame = frame.f_back
        self._found = module

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if self.match(name) else None
        if spec is None or not isinstance(spec.loader, (SourceFileLoader, ExtensionFileLoader)):
            return None
        vars(spec.loader)["exec_module"] = functools.partial(self._import, spec.loader.exec_module)
        return spec

    def _import(self, execute: Callable[[ModuleType], None], module: ModuleType) -> None:
        """Import at full speed, and watch from then on."""
        in_job, self._in_job = self._in_job, False
        sys.setprofile(None)
        try:
            execute(module)
        finally:
            self._loaded = self._loaded or self.match(module.__name__)
            self._in_job = in_job
            threading.setprofile(self._hook)
            self._resume()


class StrictWatch(Watch):
    """Sees more, by changing the process for good. Only the child uses it."""

    def __enter__(self) -> Watch:
        if self._forbidden:
            sys.addaudithook(self._audit)
        return super().__enter__()

    def _audit(self, event: str, _: object) -> None:
        if event == "sys.setprofile" and self._in_job and self._loaded:
            self._tampered |= sys._getframe(1).f_code.co_filename in self._own_files

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == "lassocheck" and self.match(name):
            self._found = name
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return super().find_spec(name, path, target)

    def _import(self, execute: Callable[[ModuleType], None], module: ModuleType) -> None:
        super()._import(execute, module)
        # Cython functions raise no profile events.
        for name, value in list(vars(module).items()):
            if "cython_function" in type(value).__name__ and self.match(value.__module__ or ""):
                setattr(module, name, self._tripwire(value))

    def _tripwire(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def tripwire(*args: Any, **kwargs: Any) -> Any:
            self._note(self.match(function.__module__), sys._getframe())
            return function(*args, **kwargs)

        return tripwire
