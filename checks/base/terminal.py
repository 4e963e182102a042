"""Write to a terminal, pipe or file whose encoding lacks some characters, as cp1252 does."""

import codecs
import io
import sys
from typing import Any, cast

import click

SPELL_OUT = "lassocheck"  # the name of a handler for `errors=`
# Our own notation.
ASCII = str.maketrans(
    dict(zip("✓✗–−·×₀₁₂ⱼ", "+x--*x012j", strict=True))
    | {"α": "alpha", "β": "beta", "γ": "gamma", "λ": "lambda", "½": "1/2", "²": "^2", "ᵀ": "^T"}
    | {"‖": "||", "≤": "<=", "≥": ">=", "≠": "!=", "…": "...", "√": "sqrt "}
)


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    error = cast(UnicodeEncodeError, error)
    lacking = error.object[error.start : error.end].translate(ASCII)
    return lacking.encode("ascii", "backslashreplace").decode(), error.end


codecs.register_error(SPELL_OUT, _spell_out)


def spell_out_on(stream: object) -> None:
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors=SPELL_OUT)


class AnyEncoding(click.Group):
    """Commands whose output never fails to encode."""

    def main(self, *args: Any, **options: Any) -> Any:
        spell_out_on(sys.stdout)
        spell_out_on(sys.stderr)
        return super().main(*args, **options)
