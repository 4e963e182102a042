"""Say how an R function is called, in R. Its adapter is in Python, which its author never sees."""

import re

from lassocheck.checks.inference.inferring import Inferred
from lassocheck.checks.inference.problems import WORKED_OUT
from lassocheck.checks.inference.wording import finding
from lassocheck.checks.loading.program import Program
from lassocheck.checks.marking.r_examples import r_names, spelt

# In order. R gets a plain matrix or vector, whatever Python's container was.
_SPELLINGS = {
    r"X\.shape\[1\]": "ncol(X)",
    r"X\.shape\[0\]|len\(y\)": "nrow(X)",
    r"np\.zeros\(\((.*?), 1\)\)": r"matrix(0, \1, 1)",
    r"np\.zeros\b": "numeric",
    r"y\[:, None\]|np\.asmatrix\(y\)\.T": "cbind(y)",
    r"np\.asmatrix\(y\)": "rbind(y)",
    r"(?:np\.asmatrix|DataFrame|Series|csc_matrix)\((\w)\)": r"\1",
    r"X\.T\b": "t(X)",
    r"np\.(?:ravel|squeeze)\b": "drop",
    r"np\.inf\b": "Inf",
    r"\bTrue\b": "TRUE",
    r"\bFalse\b": "FALSE",
    r"\bNone\b": "NULL",
}
_FROM_THE_DATA = {
    "curvature": "the largest eigenvalue of crossprod(X)",
    "steps": "from 2,000 to 50,000, to suit X",
}


def r_heading(found: Inferred, program: Program) -> str:
    *before, last = found.way.lines()
    call = last.removeprefix("result = ")
    for start in before:
        call = re.sub(r"(?<=[ (=])start(?=[,)])", start.removeprefix("start = "), call)
    call = re.sub(r"(\w+)=", lambda key: f"{spelt(key[1], program)} = ", call)
    lines = [finding(found), f"Called as {_in_r(call)}"]
    words = re.findall(r"\b\w+\b(?! =)", call)
    lines += [f"  {name} is {what}" for name, what in _FROM_THE_DATA.items() if name in words]
    if (answer := found.answer.partition(WORKED_OUT)[0]) != "result":
        answer = re.sub(r"\[(\d+)\]", lambda index: f"[[{int(index[1]) + 1}]]", answer)
        lines.append(f"Read as {_in_r(answer)}")
    name = found.way.name
    return re.sub(rf"\b{name}\b", r_names(program).get(name, name), "\n".join(lines))


def _in_r(source: str) -> str:
    for python, r in _SPELLINGS.items():
        source = re.sub(python, r, source)
    return source
