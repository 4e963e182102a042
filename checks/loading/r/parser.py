"""Ask the system's R to parse text. One R process serves all the submissions of a worker."""

import atexit
import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from pathlib import Path

from lassocheck.checks.base.errors import Refusal, Unreadable

_INSTALL = {
    "linux": "run `sudo apt-get install r-base` (on Debian or Ubuntu)",
    "darwin": "run `brew install r`",
}
_ELSEWHERE = "run `winget install RProject.R`, and add the folder of its Rscript to PATH"
_PATIENCE_SECONDS = 60  # for one answer; the longest file that is allowed needs a few
_POSITION = re.compile(r"<text>:(\d+):\d+: (.*)")


class NoR(Refusal):
    """The machine lacks R, which is no fault of a submission."""


class RSyntaxError(Exception):
    def __init__(self, message: str, line: int) -> None:
        self.message, self.line = message, line  # 0 where R gives none, as for a bad escape


@dataclass(eq=False)
class Token:
    """A word, or an expression with its parts. `start` and `end` count characters."""

    kind: str
    start: int
    end: int
    parts: list["Token"] = field(default_factory=list)


class SystemR:
    def __init__(self) -> None:
        if not (rscript := shutil.which("Rscript")):
            how = _INSTALL.get(sys.platform, _ELSEWHERE)
            raise NoR(f"This work is in R, which is not installed here. To install it, {how}.")
        script = Path(__file__).with_name("parser.R")
        self._process = subprocess.Popen(
            [rscript, "--vanilla", "--default-packages=NULL", str(script)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"LANGUAGE": "en", "R_ENABLE_JIT": "0", "OPENBLAS_NUM_THREADS": "1"},
            encoding="utf-8",
            errors="replace",
            start_new_session=True,  # it ends with its input, and Ctrl-C is not for it
        )
        atexit.register(self.close)
        if not (facts := self.ask("")):
            raise NoR(f"This work is in R, but {rscript} does not start. Install R again.")
        self.home, self.share, self.version = facts
        self.names = frozenset(self.ask(""))  # what a new session has

    def ask(self, request: str) -> list[str]:
        """Empty if R has ended, as it is made to if it hangs."""
        assert self._process.stdin and self._process.stdout
        watch = threading.Timer(_PATIENCE_SECONDS, self._process.kill)
        watch.start()
        try:
            with suppress(OSError):
                self._process.stdin.write(request)
                self._process.stdin.flush()
            answer = self._process.stdout.readline()
        finally:
            watch.cancel()
            watch.join()  # the worker may fork
        return [word for word in answer[:-1].split("\t") if word and answer.endswith("\n")]

    def close(self) -> None:
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()
        self._process.poll()


def system_r() -> SystemR:
    return _started(os.getpid())  # a forked worker must not share its parent's


@cache
def _started(process: int) -> SystemR:
    return SystemR()


def check(text: str) -> None:
    """Raises RSyntaxError. It is far quicker than `parse`."""
    _parsed(text, "check")


def _parsed(text: str, wanted: str) -> list[str]:
    lines = re.sub(r"[^ -~\n]", _plain, text).replace("#line", "#    ").split("\n")
    answer = system_r().ask("\n".join([wanted, str(len(lines)), *lines, ""]))
    if not answer:
        _started.cache_clear()
        raise Unreadable("R's parser stopped while reading the code.")
    if answer[0] == "error":
        if found := _POSITION.match(answer[1]):
            raise RSyntaxError(found[2], min(int(found[1]), len(lines)))
        raise RSyntaxError(answer[1], 0)
    return answer[1:]


def parse(text: str) -> list[Token]:
    """The top-level expressions, without comments. Raises RSyntaxError."""
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    tokens, parents = {"0": Token("", 0, 0)}, {}
    for id, parent, kind, *place in map(str.split, _parsed(text, "tokens")):
        if kind not in ("COMMENT", "';'"):
            first, left, last, right = map(int, place)
            tokens[id] = Token(kind, starts[first - 1] + left - 1, starts[last - 1] + right)
            parents[id] = parent
    for id in sorted(parents, key=lambda id: tokens[id].start):
        tokens[parents[id]].parts.append(tokens[id])
    return tokens["0"].parts


def _plain(character: re.Match[str]) -> str:
    """One that R reads alike and counts as one column, whatever its locale."""
    return " " if character[0].isspace() else "z" if character[0].isalnum() else "\x7f"
