"""Recognise a path that leaves all of its descent to the student's lasso."""

import ast
from collections.abc import Iterable

from lassocheck.checks.cases.contract import Contract
from lassocheck.checks.diagnosis.code import OwnCode

_DECISIONS = (ast.If, ast.IfExp, ast.While, ast.Try, ast.Match, ast.Lambda)


def only_relays(code: OwnCode, path: Contract, helpers: Iterable[Contract]) -> bool:
    """Whether it is one loop around one call, which gets the data and a penalty unchanged."""
    if path.language != "Python":  # R's trees cannot be turned back into text
        return False
    solvers = [each.function.name for each in helpers if _takes(each, "lasso", "alpha")]
    nodes = [node for _, node in code.nodes()]
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
    loops = [node for node in nodes if isinstance(node, ast.For | ast.comprehension)]
    uses = [node for node in nodes if getattr(node, "id", "") in solvers]
    if not (_takes(path, "path", "alphas") and len(functions) == len(loops) == len(uses) == 1):
        return False
    parameters = [each.arg for each in functions[0].args.args]
    if len(parameters) != 3 or any(isinstance(node, _DECISIONS) for node in nodes):
        return False
    X, y, alphas = parameters
    *_, each = ast.unparse(loops[0].target).strip("()").split(", ")
    is_penalty = ast.unparse(loops[0].iter) in (alphas, f"enumerate({alphas})")
    call = f"{ast.unparse(uses[0])}({X}, {y}, {each if is_penalty else f'{alphas}[{each}]'})"
    stored = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    unchanged = [name for name in stored if name in (*parameters, each)] == [each]
    return unchanged and call in (ast.unparse(n) for n in nodes if isinstance(n, ast.Call))


def _takes(contract: Contract, kind: str, penalty: str) -> bool:
    """With a cap or a tolerance among the arguments, the path would choose how far to descend."""
    function = contract.function
    plain = tuple(function.arguments) == ("X", "y", penalty)
    return contract.kind.name == kind and plain and not (function.keywords or function.call)
