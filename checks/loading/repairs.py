"""Rewrite IPython's syntax and Python 2 as plain Python 3, keeping every line where it was."""

import ast
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

# Cell magics whose body is not run as the notebook's Python.
_OPAQUE = re.compile(
    r"(?i)bash|sh|shell|sx|system|cmd|powershell|script|python\d?|pypy|perl|ruby|r|julia|octave"
    r"|matlab|sql|bigquery|html|javascript|js|latex|markdown|svg|writefile|file|skip|ai"
)
# Those known to run it there, and keep its names.
_TRANSPARENT = re.compile(
    r"time|capture|prun|debug|snakeviz|ipytest|run_pytest|cython|writefile|file"
)
_ENV = re.compile(r"\s+(\w+)(?:\s*=|\s)\s*(.*?)\s*")
_COLAB_CELL = re.compile(
    r"(?m)^(# Commented out IPython magic to ensure Python compatibility\.\n(?:# ?\n|# #.*\n)*)"
    r"# %%(\w+)(.*)((?:\n#(?: .*)?$)*)"
)
_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*%%(\w+)(.*)")
_LINE_MAGIC = re.compile(r"([ \t]*)(?:%{1,2}([A-Za-z]\w*)|!(?!=))((?:.*\\\n)*.*)")
# What decides whether a line starts a statement: strings, comments, brackets and line ends.
_LEXEME = re.compile(
    r"(?s)(\'\'\'|\"\"\")(?:\\.|(?!\1).)*+(?:\1|\Z)|(['\"])(?:\\.|(?!\2)[^\n])*+\2?"
    r"|#[^\n]*|\\\n|[][(){}]|\n(?P<opens>(?=(?:def|class|import) ))?"
)
_TIMED_VALUE = re.compile(r"(?m)^([ \t]*\w[\w, ]*=[ \t]*)%time ")
_OTHER_IPYTHON = re.compile(r"(?m)\A\n*[ \t]+\S|=[ \t]*[!%]|\?$|^[ \t]*(?:[?,;/]|>>> |In \[)")
_IPYTHON_WORK = 50_000
_PYLAB = "import numpy; import numpy as np; import matplotlib.pyplot as plt; from numpy import *"

# A print statement becomes a tuple, which still evaluates its arguments.
_PRINT_AS_EXPRESSION = re.compile(r"print *(?:>>|\[|-)")
_PRINT = r"(?m)(^[ \t]*|[:;][ \t]*)print\b(?:[ \t]*>>|(?![ \t]*[=.,)]))"
_PYTHON2 = [
    (_PRINT + r"(?![ \t]*\()", r"\g<1>0,"),
    (r"(?m)^([ \t]*except\b(?:[ \t]*\([^()\n]*\)|[ \t]+[\w.]+)),[ \t]*(\w+[ \t]*:)", r"\1 as \2"),
    (r"(?m)((?:^|:)[ \t]*raise[ \t]+[\w.]+),[ \t]*+([^#\n]{,200}[^#\s\\])$", r"\1(\2)"),
    (r"<>", "!="),
    (r"\b(\d+)L\b", r"\1"),
]

# What Python 2's built-in names meant. The last four exist in Python 3, but return no list.
PYTHON2_NAMES = {
    "xrange": "from builtins import range as xrange",
    "long": "long = int",
    "unicode": "unicode = str",
    "basestring": "basestring = str",
    "reduce": "from functools import reduce",
} | {
    name: f"def {name}(*args, _lazy={name}): return [*_lazy(*args)]"
    for name in ("range", "map", "filter", "zip")
}


def without_magics(source: str) -> str:
    """Unwrap or blank the usual magics and shell lines, without the cost of importing IPython."""
    if match := _CELL_MAGIC.match(source):
        before = "\n" * match[0].count("\n")
        if match[1] in ("writefile", "file"):
            return before + (_run_file(match[2]) if ".py" in match[2] else "")
        if _OPAQUE.fullmatch(match[1]):
            return ""
        source = before + source[match.end() :]
    return "".join(_without_line_magics(_TIMED_VALUE.sub(r"\1", source)))


def _without_line_magics(source: str) -> Iterator[str]:
    """A line that continues a statement is no magic, though it may start with `%`."""
    at, depth, starts_statement = 0, 0, True
    while at < len(source):
        if starts_statement and (magic := _LINE_MAGIC.match(source, at)):
            # What follows %time is Python, which may go on over several lines.
            timed = magic[2] == "time" and magic[3].strip()
            yield magic[1] if timed else _replace_line_magic(magic)
            at = magic.end() - len(magic[3].lstrip()) * bool(timed)
        lexeme = _LEXEME.search(source, at)
        end, text = (lexeme.end(), lexeme[0]) if lexeme else (len(source), " ")
        depth = max(depth + (text in "([{") - (text in ")]}"), 0)
        if lexeme and lexeme["opens"] is not None:  # even after a bracket that was never closed
            depth = 0
        starts_statement = text == "\n" and not depth
        yield source[at:end]
        at = end


def is_tentative(source: str) -> bool:
    """Whether its names may be thrown away, as under %%timeit or a magic that we do not know."""
    return bool((match := _CELL_MAGIC.match(source)) and not _TRANSPARENT.fullmatch(match[1]))


def from_colab(script: str) -> str:
    """Colab exports a cell magic as a comment. Write it as nbconvert does."""

    def call(match: re.Match[str]) -> str:
        arguments = match[2], match[3], re.sub(r"\n# ?", "\n", match[4])[1:]
        return f"{match[1]}get_ipython().run_cell_magic{arguments!r}" + "\n" * match[4].count("\n")

    return _COLAB_CELL.sub(call, script)


def exported_magic(node: ast.stmt) -> str:
    """The magic that nbconvert wrote as this statement, if it may bind names."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), given)):
            match method, *(getattr(argument, "value", None) for argument in given):
                case "run_cell_magic", str(name), str(), str(body) if not _OPAQUE.fullmatch(name):
                    return f"%%{name}\n{body}"
                case "run_line_magic", "time" | "run" | "pylab" | "env" as name, str(line):
                    return f"%{name} {line}"
    return ""


def _replace_line_magic(match: re.Match[str]) -> str:
    indent, magic, rest = match.groups()
    code = _run_file(rest) if magic == "run" else _PYLAB if magic == "pylab" else "pass"
    if magic in ("env", "set_env") and (setting := _ENV.fullmatch(rest)):
        code = f"import os as _os; _os.environ[{setting[1]!r}] = {setting[2]!r}"
    return indent + code + "\n" * rest.count("\n")


def _run_file(arguments: str) -> str:
    words = [word.strip("\"'") for word in arguments.split() if not word.startswith("-")]
    stem = PurePosixPath(words[0]).stem if words else ""
    return f"from {module_name(stem)} import *" if stem else "pass"


def module_name(stem: str) -> str:
    """A name to import a file by, as `%run my-solver.py` needs."""
    return re.sub(r"\W|^(?=\d)", "_", stem)


def through_ipython(source: str) -> str:
    """Translate the rarer syntax: `x = !ls`, `name?`, pasted prompts, an indented cell."""
    # IPython reads the whole cell again for each line that it translates.
    if not 0 < len(_OTHER_IPYTHON.findall(source)) * len(source) < _IPYTHON_WORK:
        return source
    from IPython.core.inputtransformer2 import TransformerManager

    body = re.sub(r"\A(?:[ \t]*\n)+", "", source)  # IPython would drop these lines
    try:
        translated: str = TransformerManager().transform_cell(body)  # type: ignore[no-untyped-call]
    except Exception:  # it documents no errors, and raises several kinds on broken code
        return source
    return "\n" * (source.count("\n") - body.count("\n")) + translated


def hides_print_statement(source: str) -> bool:
    """Python 3 parses `print [a]` and `print >>f, a`, and fails only when they run."""
    return bool(_PRINT_AS_EXPRESSION.search(source))


def from_python2(source: str) -> str:
    source = re.sub(r"(?m)^ *\t[ \t]*", lambda indent: indent[0].expandtabs(8), source)
    for pattern, replacement in _PYTHON2:
        source = re.sub(pattern, replacement, source)
    return source
