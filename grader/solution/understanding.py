"""Work out each function of a solution: how it is called, and what kind of function it is.

Inference proposes a solver's call and convention, and names propose the others'. Nothing is kept
unless the solution passes when it is called that way.
"""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import asdict

from lassocheck.checks.banks.answering import HISTORY, Drawing, Solution
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.expressions import inputs, top_level
from lassocheck.checks.base.schema import Assignment, Convention, Environment, Function
from lassocheck.checks.cases.contract import DIVISORS
from lassocheck.checks.cases.drawing.inputs import large
from lassocheck.checks.cases.kind_groups import SOLVERS
from lassocheck.checks.inference import subjects
from lassocheck.checks.inference.calls import AUTO, Choice
from lassocheck.checks.inference.inferring import Inferred, infer
from lassocheck.checks.inference.problems import Goal
from lassocheck.checks.kinds import KINDS
from lassocheck.checks.loading.load import load
from lassocheck.checks.loading.nearby import read_files
from lassocheck.checks.running.delegation import library_among
from lassocheck.grader.solution.parameters import Written
from lassocheck.grader.solution.trying import Table, Trials

EXPERIMENT = re.compile(
    r"(^|_)(plot|draw|show|visuali[sz]e|demo|main|experiment|compare|report|simulate)(_|$)"
    r"|^(test|load|read|generate)(_(?!err|loss|mse)|$)|^(make|get|create)_\w*data"
)
NO_SOLVER = re.compile("loss|obj|cost|grad(ient)?$|step|update|predict|score|err|sgd|stoch")
MOST_CALLS = 60  # to try on one function
DESIGN = ("intercept", "standardise", "columns")
FORMS = {
    "X.T": "X.T",
    "X_raw.T": "X.T",
    "y[:, None]": "y[:, None]",
    "beta[:, None]": "start[:, None]",
}
STARTS = {
    "np.zeros(X.shape[1])": "start",
    "np.zeros((X.shape[1], 1))": "start[:, None]",
    "np.zeros(X.shape[1] + 1)": "np.append(0, start)",
    "np.zeros((X.shape[1] + 1, 1))": "np.append(0, start)[:, None]",
}


@dataclass
class Understood:
    solution: Solution
    convention: Table = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)  # by name, in the solution's order
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason
    doubts: list[str] = field(default_factory=list)


def understand(path: Path) -> Understood:
    names = subjects.defined_in(path)
    written = _written(path, names)
    left_out = {name: reason for name, each in written.items() if (reason := _no_task(each))}
    definitions = load(read_files(path), list(written), main=path.name).definitions
    for name in written.keys() - left_out.keys():
        used = (library_among(Environment().forbidden, each) for each in definitions[name].imports)
        if library := max(used, default=""):
            left_out[name] = f"it uses {library}, which `environment.forbidden` rules out"
    tasks = {name: each for name, each in written.items() if name not in left_out}
    if not tasks:
        raise Refusal(f"{path} defines no function that takes arguments and returns an answer.")
    listed = {
        name: Function(name=name, arguments=(), points=0, claims={}, kind="compared")
        for name in tasks
    }
    found = Understood(Solution(path, Assignment(functions=listed)))
    with subjects.in_file(path, names, Assignment()) as subject:
        likely = [each for each in tasks.values() if _may_solve(each, written)]
        inferred = {each.name: _inferred(subject, each, written) for each in likely}
    with Drawing(found.solution, found.solution.program) as drawing:
        maker = _TableMaker(found, written, Trials(drawing))
        maker.solvers({name: each for name, each in inferred.items() if each})
        definitions = found.solution.program.definitions
        for name in sorted(tasks, key=lambda name: -len(definitions[name].calls)):  # callers first
            if name not in found.tables:
                maker.other(tasks[name])
    for name, each in inferred.items():
        if found.tables.get(name, {}).get("kind") == "compared" and not (each and _has_loss(each)):
            found.doubts.append(
                f"{name} looks like a solver, but does not pass as one under this convention. "
                f"If it should, see why with `pytest --lasso-solver {path}:{name}`."
            )
    found.tables = {name: found.tables[name] for name in tasks if name in found.tables}
    found.left_out |= {name: why for name, why in left_out.items() if not name.endswith("__")}
    return found


def _written(path: Path, names: list[str]) -> dict[str, Written]:
    program = load(read_files(path), names, main=path.name)
    for name in names:
        if error := program.definitions[name].syntax_error:
            raise Refusal(f"Python cannot compile {name}: {error}")
    code = [each.code for each in program.statements if set(each.binds) & set(names)]
    parsed = (node for text in code for node in ast.parse(text).body)
    nodes = {n.name: n for n in parsed if isinstance(n, ast.FunctionDef | ast.ClassDef)}
    found = {}
    for name, node in ((name, nodes[name]) for name in names if name in nodes):
        if isinstance(node, ast.FunctionDef):
            found[name] = Written(name, node, "\n".join(code))
        methods = [m for m in node.body if isinstance(m, ast.FunctionDef)]
        for method in sorted(methods, key=lambda m: m.name != "fit") * isinstance(
            node, ast.ClassDef
        ):
            found[f"{name}.{method.name}"] = Written(
                f"{name}.{method.name}", method, "\n".join(code)
            )
    return found


def _no_task(function: Written) -> str:
    own = function.node.name
    if any(part.startswith("_") for part in function.name.split(".")):
        return "it is private"
    if EXPERIMENT.search(own.lower()):
        return "it is a plot, an experiment or data"
    if not (function.returns or (own == "fit" and "." in function.name)):
        return "it returns nothing"
    if not function.parameters:
        return "it takes no arguments"
    return ""


def _all_roles(function: Written, written: dict[str, Written]) -> dict[str, str]:
    constructor = written.get(f"{top_level(function.name)}.__init__")
    return (constructor.roles if constructor else {}) | function.roles


def _may_solve(function: Written, written: dict[str, Written]) -> bool:
    has = set(_all_roles(function, written).values())
    takes = has & {"alpha", "alphas", "l1"} and "y" in has and not has & {"j", "X_new", "folds"}
    return bool(takes) and not NO_SOLVER.search(function.node.name.lower())


def _inferred(
    subject: subjects.Subject, function: Written, written: dict[str, Written]
) -> Inferred | None:
    """An elastic net is asked for the lasso, which is one end of its mix."""
    roles = _all_roles(function, written)
    ends = {"l1_ratio": 1.0, "l2": 0.0}
    keywords: dict[str, Any] = {name: ends[role] for name, role in roles.items() if role in ends}
    keywords |= {name: AUTO for name, role in roles.items() if role == "step"}
    with suppress(Refusal):
        stated = Goal("lasso", Convention())
        found = infer(subject, function.name, {"keywords": keywords}, stated, whole_answer=True)
        return found if found.exact else None
    return None


def _has_loss(found: Inferred) -> bool:
    """Ridge has one answer, so all that it returns can be compared, and not only its weights."""
    return found.goal.role == "ridge" and bool(re.fullmatch(r"result\[\d\]", found.answer))


@dataclass
class _TableMaker:
    found: Understood
    written: dict[str, Written]
    trials: Trials
    fits: dict[str, list[str]] = field(default_factory=dict)  # statements that fit each class
    matrices: set[str] = field(default_factory=set)  # the solvers' names for X

    def solvers(self, inferred: dict[str, Inferred]) -> None:
        """The assignment has one convention. The solver that assumes most decides it."""

        def demands(name: str) -> tuple[bool, bool]:
            goal = inferred[name].goal
            return goal.convention.columns != "any", goal.role != "ridge"

        for name in sorted(inferred, key=demands, reverse=True):
            each, known = inferred[name], self.found.convention
            stated = asdict(each.goal.convention)
            self.trials.convention = known or {key: stated[key] for key in ("objective", *DESIGN)}
            if each.goal.role == "path":
                self.trials.convention["path_shape"] = stated["path_shape"]
            self.matrices |= {n for n, role in self.written[name].roles.items() if role == "X"}
            if _has_loss(each):
                self.found.convention = self.trials.convention
                continue
            for table, steps in self._solver_tables(self.written[name], each):
                if not self.trials.failure(table):
                    self.found.convention, self.found.tables[name] = self.trials.convention, table
                    self.fits.setdefault(top_level(name), steps)
                    break
        self.trials.convention = self.found.convention

    def _solver_tables(
        self, function: Written, found: Inferred
    ) -> Iterator[tuple[Table, list[str]]]:
        """With a start that is not 0, and a step that suits each case, if it takes them."""
        roles = _all_roles(function, self.written)
        net = not {"l1_ratio", "l2"}.isdisjoint(roles.values())
        steps = ["step_size", "len(y) * step_size"][: 1 + ("step" in roles.values())]
        for starts, step in product((True, False), steps[::-1]):
            values = {"count": "max_iter", "tol": "1e-6", "step": step, "rho": "1.7"}
            values |= {role: role for role in ("l1", "l2", "l1_ratio")}
            choices = {}
            for slot, choice in found.way.choices.items():
                role = roles.get(slot.parameter.name, choice.role)
                value = values.get(role, choice.value) if slot.owner in ("new", "call") else ""
                if choice.role == "alpha" and role != "l1":
                    value = choice.value
                if starts and role == "start":
                    value = STARTS.get(
                        value, value or "maybe_start" * (slot.parameter.default == "None")
                    )
                elif starts and role == "start_intercept":
                    value = "1.0"
                choices[slot] = Choice(
                    0, choice.role or role, value or choice.value * (role == "alpha")
                )
            statements = replace(found.way, choices=choices).lines()
            for call, term in product(
                _calls(statements, found.answer), ("half", "whole")[: 1 + net]
            ):
                table = {"kind": "elastic-net" if net else found.goal.role, "name": function.name}
                table |= {"call": call} | ({"ridge_term": term} if net else {})
                if found.goal.convention.objective != self.trials.convention["objective"]:
                    table["objective"] = found.goal.convention.objective
                yield table, call.split("; ")[:-1]

    def other(self, function: Written) -> None:
        name, reasons = function.name, []
        for call in islice(self._other_calls(function), MOST_CALLS):
            table = {"kind": "compared", "name": name, "call": call}
            if (reason := self.trials.failure(table)) == HISTORY:
                tupled = isinstance(getattr(function.node.body[-1], "value", None), ast.Tuple)
                table["call"] += "[0]" if tupled else "[-1]"
                reason = self.trials.failure(table)
            if reason:
                reasons.append(f"{call} fails: {reason}")
                continue
            known = (t for t in self._as_known_kinds(table) if not self.trials.failure(t))
            self.found.tables[name] = next(known, {}) or self.trials.sharpened(table)
            return
        self.found.left_out[name] = next(
            iter(reasons), "it returns nothing, so it counts through the other methods"
        )

    def _as_known_kinds(self, table: Table) -> Iterator[Table]:
        """These get their own claims, and a diagnosis."""
        words = set(inputs(table["call"], table["name"]))
        if words == {"a", "t"}:
            yield table | {"kind": "threshold"}
        elif "alpha" in words and words & {"j", "residual"}:
            usual = self.found.convention.get("objective")
            for objective in DIVISORS:
                yield (
                    table
                    | {"kind": "update"}
                    | ({} if objective == usual else {"objective": objective})
                )

    def _other_calls(self, function: Written) -> Iterator[str]:
        owner, _, method = function.name.partition(".")
        if not method:
            yield from self._applied(function, owner)
            return
        fit, new = self.written.get(f"{owner}.fit"), self.written.get(f"{owner}.__init__")
        steps = self.fits.get(owner)
        if steps is None:
            steps = [f"model = {next(self._applied(new, owner)) if new else f'{owner}()'}"]
            steps += [next(self._applied(fit, "model.fit"))] if fit else []
        if function is fit and not fit.returns:  # what it learns is all that it gives
            nodes = (n for n in ast.walk(fit.node) if isinstance(n, ast.Attribute))
            stored = dict.fromkeys(n.attr for n in nodes if isinstance(n.ctx, ast.Store))
            told = ast.get_docstring(fit.node) or ""  # other attributes are the student's to name
            learnt = [f"model.{name}" for name in stored if re.search(rf"\b{name}\b", told)]
            yield from ["; ".join([*steps, ", ".join(learnt)])] * bool(learnt)
        elif function is fit:
            yield "; ".join(steps)
        else:
            for call in self._applied(function, f"model.{method}", fitted=bool(fit)):
                yield "; ".join([*steps, call]).replace("maybe_start", "start")

    def _applied(self, function: Written, callee: str, *, fitted: bool = False) -> Iterator[str]:
        """Each way to give it its arguments, the likeliest first."""
        definition = self.found.solution.program.definitions.get(function.name)
        callees = (
            [self.found.tables.get(name, {}) for name in definition.calls] if definition else []
        )
        solves = any(KINDS[table["kind"]] in SOLVERS for table in callees if table)
        matrices = self.matrices or {
            name for each in self.written.values() for name, r in each.roles.items() if r == "X"
        } - {"x"}
        tables = self.found.tables.values()
        solver_calls = " ".join(table["call"] for table in tables if table["kind"] != "compared")
        seen, options = self._shapes_seen(function), {}
        for name in function.parameters:
            choices = function.choices(name, matrices, solves)
            if fitted and set(function.roles.values()) <= {"X", "y"}:
                choices = [re.sub(r"^(X|y)(_raw)?\b", r"\1_new", choice) for choice in choices]
                choices *= not function.parameters[name] or function.roles[name] == "X"
            # A vector where the solvers take a column could broadcast, and give nonsense quietly.
            choices.sort(key=lambda c: not (c in FORMS and FORMS[c] in solver_calls))
            if name in seen:
                choices.sort(key=lambda choice: self._unlike(choice, seen[name]))
            if choices:
                options[name] = choices
        indices = product(*(range(len(choices)) for choices in options.values()))
        for picked in sorted(islice(indices, 20_000), key=sum):
            values = {
                n: choices[i] for (n, choices), i in zip(options.items(), picked, strict=True)
            }
            words = [value for value in values.values() if value[0].isalpha() and value != "False"]
            if len(set(words)) == len(words):
                yield f"{callee}({_arguments(function, values)})"

    def _shapes_seen(self, function: Written) -> dict[str, tuple[int, ...]]:
        """A threshold may be meant for numbers or for vectors, and only its callers say which."""
        definitions = self.found.solution.program.definitions
        for name, table in self.found.tables.items():
            if function.name in definitions[name].calls:
                caller = table | {"call": table["call"].replace("maybe_start", "start")}
                if seen := self.trials.shapes_passed(caller, function.name, [*function.parameters]):
                    return seen
        return {}

    def _unlike(self, choice: str, shape: tuple[int, ...]) -> tuple[int, bool]:
        contract = self.trials.contract({"kind": "compared", "call": "it()"})
        its = np.shape(eval(choice, {"np": np}, large(contract, 0, np.random.default_rng(0))))
        return abs(len(its) - len(shape)), its != shape


def _arguments(function: Written, values: dict[str, str]) -> str:
    """By position as far as it can be, since students may rename a parameter."""
    positional = [each.arg for each in (*function.node.args.posonlyargs, *function.node.args.args)]
    arguments, by_name = [], False
    for name in function.parameters:
        by_name |= name not in values or name not in positional
        if name in values:
            arguments.append(f"{name}={values[name]}" if by_name else values[name])
    return ", ".join(arguments)


def _calls(statements: list[str], answer: str) -> Iterator[str]:
    """Inference's statements and answer, written as a person would."""
    *first, last = (re.sub(r"\bfitted\b", "model", each) for each in statements)
    answer, call = re.sub(r"\bfitted\b", "model", answer), last.removeprefix("result = ")
    if answer == "result[0], result[1]":
        yield "; ".join([*first, call])
    uses = len(re.findall(r"\bresult\b", answer))
    if uses == 1:
        yield "; ".join([*first, re.sub(r"\bresult\b", lambda _: call, answer)])
    else:
        yield "; ".join([*first, last if uses else call, answer])
