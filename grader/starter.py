"""The notebook that students start from, for any assignment."""

from collections.abc import Iterator

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lassocheck.checks.assignment import Assignment, Role
from lassocheck.checks.assignment_file import read_assignment
from lassocheck.checks.case import SOLVERS
from lassocheck.checks.claims import CLAIMS
from lassocheck.checks.contract import FORMULAS, Contract, variable
from lassocheck.student_template.lesson import notebook

TASKS: dict[Role, str] = {
    "threshold": "Return sign(a)·max(|a| − t, 0), for a number a and a threshold t ≥ 0.",
    "update": "Return the value of one coefficient that minimises {lasso}, with the others fixed.",
    "lasso": "Return the coefficients that minimise {lasso}.",
    "path": "Return the coefficients that minimise {lasso}, for each of the `alphas`.",
    "ridge": "Return the coefficients that minimise {squared_error} + alpha·‖β‖₂².",
}
INTERCEPTS = {
    "none": "There is no intercept.",
    "first": "Fit an intercept with no penalty, and put it before the coefficients.",
    "last": "Fit an intercept with no penalty, and put it after the coefficients.",
    "separate": "Fit an intercept with no penalty, and return `(coefficients, intercept)`.",
    "column": "Column 0 of X is constant, and its coefficient has no penalty.",
}
COLUMNS = {
    "any": "The columns of X may have any length.",
    "unit": "Every column of X has length 1.",
    "standardised": "Every column of X has mean 0 and standard deviation 1.",
}
ARGUMENTS = {
    "X.T": "`Xt` is X transposed.",
    "zeros": "`zeros` holds starting coefficients, which you may overwrite.",
    "residual": "`residual` is y less the other coefficients' contributions.",
    "column": "`column` is this coefficient's column of X.",
}


def starter(assignment: Assignment) -> NotebookNode:
    """The full lesson if it describes this assignment truly, or else the contracts alone."""
    decisive = ("convention", "functions", "tolerances", "limits")
    default = read_assignment("default")
    if all(getattr(assignment, part) == getattr(default, part) for part in decisive):
        return notebook(solved=False)
    rules = (
        f"# {assignment.title}\n\nX has n rows and p columns. "
        "Where the minimiser is not unique, any minimiser passes. Only the code that your "
        f"functions need is run, with {assignment.limits.case_seconds:g} s for each small problem. "
        "They may not hand their work to a library's solver."
    )
    cells = [new_markdown_cell(rules), new_code_cell("import numpy as np")]
    for role in assignment.functions:
        contract = Contract(assignment, role)
        cells += [
            new_markdown_cell("\n".join(_statement(contract))),
            new_code_cell(_stub(contract)),
        ]
    cells.append(new_code_cell("import lassocheck\n\nlassocheck.check()"))
    contracts: NotebookNode = new_notebook(cells=cells, metadata=notebook(solved=False).metadata)
    return contracts


def _statement(contract: Contract) -> Iterator[str]:
    function, convention = contract.function, contract.assignment.convention
    error = FORMULAS[contract.objective]
    yield f"## `{function.name}` ({function.points:g} points)\n"
    yield TASKS[contract.role].format(squared_error=error, lasso=f"{error} + alpha·‖β‖₁")
    yield from (ARGUMENTS[word] for word in function.arguments if word in ARGUMENTS)
    if contract.role != "threshold":
        yield COLUMNS[convention.columns]
        if (function.y_shape or convention.y_shape) == "column":
            yield "Vectors of length n arrive with shape (n, 1)."
    if contract.role in SOLVERS or (contract.role, convention.intercept) == ("update", "column"):
        yield INTERCEPTS[convention.intercept]
    if contract.role in SOLVERS and convention.standardise:
        yield "Standardise the columns before fitting, and return coefficients for the originals."
    if contract.role in ("lasso", "ridge"):
        yield "The coefficients are a one-dimensional array."
    if contract.role == "path":
        yield f"Return one {convention.path_shape[:-1]} for each penalty, in the order given."
    if function.extra_returns:
        yield "Return a tuple that starts with that. Its other items are not graded."
    yield from (
        f"`{key}` is passed by name, as {value}." for key, value in function.keywords.items()
    )
    yield "\nIt is checked for:\n"
    for id in function.claims:
        figure = f" That is {contract.assignment.tolerances.accuracy:g}." * (id == "accuracy")
        yield f"- **{CLAIMS[id].title}.** {CLAIMS[id].statement}{figure}"


def _stub(contract: Contract) -> str:
    function = contract.function
    names = [
        variable(word) if isinstance(word, str) and word != "none" else f"setting_{position}"
        for position, word in enumerate(function.arguments)
    ]
    constants = "".join(
        f"    # {name} will be {None if word == 'none' else word}\n"
        for name, word in zip(names, function.arguments, strict=True)
        if name.startswith("setting_")
    )
    names = [name + "_" * (name in function.keywords) for name in names]
    signature = ", ".join([*names, *function.keywords])
    return f"def {function.name}({signature}):\n{constants}    raise NotImplementedError"
