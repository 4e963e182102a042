"""Which drawn inputs a function's parameters may take, judged by their names."""

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from lassocheck.checks.inference.calls import ROLES

_NEW = r"(val|valid|validation|test|te|new|holdout)"
_OLD = r"(old|prev|previous|last)"
_BIAS = r"(b|bias|intercept|offset|(b|w|beta|theta)_?0)"
# Tried in order, before the roles that a solver's parameters have.
MORE_ROLES = {
    "intercept_old": rf"{_OLD}_?{_BIAS}|{_BIAS}_?{_OLD}",
    "beta_old": rf"{_OLD}_?\w+|\w+_{_OLD}",
    "start_intercept": r"(start|init)\w*_(b|bias|intercept)|(b|bias|intercept)_(start|init)\w*",
    "X_new": rf"t?x_?{_NEW}|{_NEW}_(x|data|features)",
    "y_new": rf"y_?{_NEW}|{_NEW}_(y|labels|targets?)",
    "y_hat": r"y_?(hat|pred\w*|fit\w*)|pred(s|ictions?|icted)?|fitted",
    "y": r"y_?true|actual",
    "alphas": r"(reg|l1_reg|penalty)_?(s|vals|values|path|grid)",
    "positive": r"(theta|w|beta)_?(pos|neg|plus|minus)\w*",
    "intercept": r"bias|intercept|offset",
    "residual": r"r|e|res(id\w*)?|err(ors?)?",
    "j": r"j|i|idx|index|coord\w*",
    "seed": r".*seed|random_state",
    "degree": r".*degree|deg|order",
    "l1_ratio": r"l1_?ratio|mix\w*",
    "ratio": r".*(ratio|frac(tion)?|prop(ortion)?)|(train|test)_size",
    "folds": r".*folds?|n_splits|cv",
    "n": r"n|(n|num)_?(sample|obs|row)\w*",
    "p": r"[pd]|dim\w*|(n|num)_?(feat|col|var|dim|pred)\w*",
}
INPUTS = {
    "X": ("X", "X.T", "X_new"),
    "y": ("y", "y[:, None]", "y_hat"),
    "start": ("beta", "start", "beta[:, None]", "np.append(intercept, beta)", "intercept"),
    "positive": ("abs(beta)", "abs(start)"),
    "step": ("step_size",),
    "start_intercept": ("intercept",),
    "flag": ("False",),
}
ANY = ("a", "t", "beta", "x", "X", "y", "j", "start")
THRESHOLDING = re.compile("thresh|shrink|prox|soft")
SCALING = re.compile("standard|normal|scal|cent")


@dataclass
class Written:
    """A function or method of the solution."""

    name: str  # CLASS.METHOD for a method
    node: ast.FunctionDef
    code: str  # all of the solution's functions

    @cached_property
    def parameters(self) -> dict[str, bool]:
        """Whether each has a default."""
        given = self.node.args
        names = [each.arg for each in (*given.posonlyargs, *given.args)]
        found = {n: i >= len(names) - len(given.defaults) for i, n in enumerate(names)}
        found |= {a.arg: bool(d) for a, d in zip(given.kwonlyargs, given.kw_defaults, strict=True)}
        return {name: optional for name, optional in found.items() if name not in ("self", "cls")}

    @property
    def returns(self) -> bool:
        nodes = list(ast.walk(self.node))
        nested = {n for f in nodes[1:] if isinstance(f, ast.FunctionDef) for n in ast.walk(f)}
        values = (
            n.value for n in nodes if isinstance(n, ast.Return | ast.Yield) and n not in nested
        )
        return any(value and ast.unparse(value) not in ("self", "None") for value in values)

    @cached_property
    def roles(self) -> dict[str, str]:
        roles = {name: _role(name) for name in self.parameters}
        for name in roles:
            if name == "b" and "A" not in roles:
                roles[name] = "intercept" if "start" in roles.values() else "start"
            elif name == "x" and "A" in roles:
                roles[name] = "start"
            elif name == "k":
                roles[name] = "folds" if self._counts_folds(name) else "j"
            elif name in ("w0", "beta0") and sum(r == "start" for r in roles.values()) > 1:
                roles[name] = "intercept"
        return roles | self._penalties(roles)

    def _penalties(self, roles: dict[str, str]) -> dict[str, str]:
        """Beside λ, a second penalty may be a mix, a ridge weight or a step."""
        pairs = (
            [
                n
                for n in roles
                if re.fullmatch(rf"_*(l|la\w*|alpha_?){k}(_(?!ratio)\w+|reg\w*|pen\w*)?", n)
            ]
            for k in "12"
        )
        first, second = pairs
        if first and second:
            return {first[0]: "l1", second[0]: "l2"}
        named = [n for n in roles if roles[n] in ("alpha", "alphas") or n in second]
        main = min(named, key=lambda name: name in ("alpha", "a", "gamma"), default="")
        found = {main: "alpha"} if main in second else {}
        for name in roles if main else ():
            mixes = re.search(rf"\b1(\.0?)? *- *(self\.)?{name}\b", self.code)
            if name != main and mixes and (name in named or name in ("a", "rho", "ratio")):
                found[name] = "l1_ratio"
            elif name != main and name in ("alpha", "gamma"):
                found[name] = "step"
        return found

    def choices(self, name: str, matrices: Collection[str], solves: bool) -> list[str]:
        """Expressions for a parameter, the likeliest first. With none, its default stands.

        `matrices` are the solution's names for X. `solves` says that it calls a solver.
        """
        role, optional, roles = self.roles[name], self.parameters[name], self.roles.values()
        axes = self._axes(name)
        if THRESHOLDING.search(self.name.lower()) and len(self.parameters) == 2:
            hinted = axes or re.search("element|vector|array", ast.get_docstring(self.node) or "")
            value = ["beta", "a"] if hinted else ["a", "beta"]
            return value if name == next(iter(self.parameters)) else ["t"]
        if role == "X":
            raw = SCALING.search(self.name.lower())
            matrix = ["X_raw", "X_raw.T"] if raw else list(INPUTS["X"])
            vector = axes == 1 or (not axes and name == "x" and name not in matrices and matrices)
            return ["x", *matrix] if vector else [*matrix, "x"]
        if role == "count":
            few = "step" in roles and not solves
            return ["iterations"] if few else [] if optional else ["max_iter"]
        if role == "tol":
            return ["tolerance"] if "beta_old" in roles else [] if optional else ["1e-8"]
        if role == "flag" and optional:
            return []
        if role in INPUTS or role in (*MORE_ROLES, "alpha", "l1", "l2"):
            return list(INPUTS.get(role, (role,)))
        return [] if optional else ["folds"] * self._counts_folds(name) + list(ANY)

    def _counts_folds(self, name: str) -> bool:
        """The function speaks of folds, and takes this as no index."""
        subscripts = (node for node in ast.walk(self.node) if isinstance(node, ast.Subscript))
        indices = (each for s in subscripts for each in getattr(s.slice, "elts", [s.slice]))
        speaks = re.search("(?i)fold|cv|cross|split", ast.unparse(self.node))
        return bool(speaks) and name not in map(ast.unparse, indices)

    def _axes(self, name: str) -> int:
        """As its docstring gives them, or else 0."""
        pattern = rf"\b{name}\b[^\n]{{0,60}}?\(\w+ ?(?:,|x|×) ?(\w*)\)"
        found = re.search(pattern, ast.get_docstring(self.node) or "")
        return 1 + bool(found[1]) if found else 0


def _role(name: str) -> str:
    name = name.lower().strip("_")
    more = (role for role, pattern in MORE_ROLES.items() if re.fullmatch(pattern, name))
    usual = [(cost, role) for role, cost, pattern in ROLES if re.fullmatch(pattern, name)]
    cost, role = min(usual, key=lambda pair: pair[0], default=(0, ""))
    return next(more, role if cost < 2 and (cost < 1 or len(name) > 1 or name in "ab") else "")
