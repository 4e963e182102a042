"""From a signature to the calls that are worth trying, the likeliest first."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import inf
from typing import NamedTuple, Self

from lassocheck.checks.base.schema import Argument, Shape
from lassocheck.checks.inference.problems import PREDICTED, Goal
from lassocheck.checks.inference.settings import IMPORTS, RHOS, STEPS, TUNED, with_definitions
from lassocheck.checks.inference.subjects import Parameter, Signature

# What a parameter may be for, by its name in lower case, and the cost of believing so.
ROLES = [
    ("X", 0, r"t?x+t?|x_?(tr|dat|mat|arr|in|std|norm|scal).*|.*_x|.*matrix|design.*|features?"),
    ("X", 1, r"a|h|d|z|phi|data.*|inputs?|predictors|.*features|.*mat|x.*"),
    ("y", 0, r"y+|y_?(tr|dat|mat|arr|vec|obs).*|.*_y|(target|output|label|response|outcome).*"),
    ("y", 1, r"b|t|y.*|obs.*"),
    (
        "alphas",
        0,
        r"(alpha|lam[bda]*|lmb?da)_?(s|seq|list|path|grid|val(ue)?s|range|vec)|penalties",
    ),
    ("alpha", 0, r"(?!.*(l2|ratio|max|min|2$))(.*(lam|lmb|lmd|lbd|penal).*|l1.*|reg.*|shrink.*)"),
    ("alpha", 0.5, r"alpha"),
    ("alpha", 2, r"(?!.*(ratio|max|min))(.*(alpha|lam|l1|l2|reg|penal).*|gamma|tau|mu|[aclkt]|ld)"),
    ("start", 0.5, r"(.*_)?(w|b|(beta|theta|weight|coef).*)_?0?|x_?0|.*(init|start|guess).*"),
    ("count", 0, r".*(iter|epoch|sweep|steps|cycle|passes|loop|round|max_?it|itr).*|n_?it|its?"),
    ("count", 0, r"(.*_)?(times|repeats?|reps)|max_?(k|t|step|count|num)|[kt]_?max|limit"),
    ("tol", 0, r".*(tol|(?<!st)eps|delta|thresh|conver|precision|stop|termin).*"),
    ("step", 0, r"lr|.*rate|step_?(size|len.*)?|eta_?0?"),
    ("step", 1, r"alpha|gamma|t|tau"),
    ("rho", 0, r"rho"),
    ("lipschitz", 0.5, r"l|.*lip.*"),
    ("degree", 0, r".*degree|deg"),
    ("shortcut", 0, r".*(fast|approx|early_?stop).*"),
    ("flag", 0, r".*(verbose|plot|print|debug|show|draw|intercept|(normal|standard)i[sz]e).*"),
    ("size", 0.5, r"[nmpdk]|(n|num)_?(sample|obs|row|feat|col|var|dim|pred).*|dim.*"),
]
VALUES: dict[str, dict[str, float]] = {
    "X": {"X": 0, "X.T": 1.5, "np.asmatrix(X)": 2, "DataFrame(X)": 3, "csc_matrix(X)": 3},
    "y": {
        "y": 0,
        "y[:, None]": 0.5,
        "np.asmatrix(y).T": 1.5,
        "Series(y)": 2,
        "np.asmatrix(y)": 2.5,
    },
    "alpha": {"alpha": 0, "alphas": 3},
    "alphas": {"alphas": 0, "alpha": 3},
    "start": {
        "np.zeros(X.shape[1])": 0,
        "np.zeros((X.shape[1], 1))": 0.5,
        "np.zeros(X.shape[1] + 1)": 1,
        "np.zeros((X.shape[1] + 1, 1))": 1.5,
        "0.0": 1.5,
    },
    "count": {"1000": 0},
    "tol": {"1e-10": 0, "1e-6": 0.7},
    "flag": {"False": 0, "True": 0.2},
    "step": {STEPS[0]: 0, STEPS[1]: 0.2, RHOS[0]: 0.4},
    "rho": {RHOS[0]: 0},  # at 1, or any one value, a missing factor of rho would not show
    "lipschitz": {"2 * curvature": 0},
    "degree": {"1": 0},
    "shortcut": {"False": 0},
    "size": {"X.shape[0]": 0, "X.shape[1]": 0.1},
}
NEEDED = ("X", "y", "alpha")
GUESS = 4  # the cost of a value that the name does not suggest
BEAM = 600
AUTO = "auto"  # as a stated value: one that suits the data

ALGORITHM = re.compile(r"method|solver|algo.*|optimi[sz]er.*")
SOLVING = re.compile(r"lasso|desc|shoot|ista|admm|prox|lars|ridge|fit|solv|train|cd|regress|optim")
RUNNING = re.compile(rf"{SOLVING.pattern}|run|call|estim|comput|minim|learn|iterat|^$")
HELPING = re.compile(
    r"step|update|loss|cost|obj|thresh|predict|plot|cv|valid|err|score|max|main|test|path|grad$"
)


@dataclass(frozen=True)
class Stated:
    """What the user has said of the call."""

    arguments: Sequence[Argument] = ()
    keywords: Mapping[str, Argument] = field(default_factory=dict)
    y_shape: Shape = "either"
    path: bool | None = None


class Slot(NamedTuple):
    owner: str  # "new" (the constructor), "set" (an attribute), "global" or "call"
    parameter: Parameter


class Choice(NamedTuple):
    cost: float
    role: str = ""
    value: str = ""  # source; empty to leave the default
    override: Argument | None = None  # how the user would state it, if it replaces their default


@dataclass(frozen=True)
class Way:
    """One way to call a solver."""

    name: str
    method: str
    form: str
    choices: dict[Slot, Choice]

    @property
    def tuned(self) -> dict[str, Argument]:
        """The defaults that it overrides."""
        pairs = self.choices.items()
        return {slot.parameter.name: c.override for slot, c in pairs if c.override is not None}

    @property
    def cost(self) -> float:
        return sum(choice.cost for choice in self.choices.values())

    @property
    def penalty(self) -> str:
        return "alphas" if any(c.value == "alphas" for c in self.choices.values()) else "alpha"

    @property
    def counts_steps(self) -> bool:
        return any(choice.value == "steps" for choice in self.choices.values())

    @property
    def converts(self) -> bool:
        """Whether it passes the data in another library's container."""
        return any(re.match("DataFrame|Series|csc_", c.value) for c in self.choices.values())

    def tunings(self, *, thorough: bool = False) -> Iterator[Self]:
        """The same call with more patience, and with a step that suits the data. Those that
        change only our own guesses come first, and only if `thorough`."""
        ours = {s: c.role for s, c in self.choices.items() if c.role in TUNED}
        theirs = {s: _setting(s.parameter) for s, c in self.choices.items() if not c.value}
        theirs = {s: role for s, role in theirs.items() if role and self.form != "instance"}
        if thorough:
            yield from self._with_values(ours, thorough)
        if theirs:
            yield from self._with_values(ours | theirs, thorough)

    def _with_values(self, roles: dict[Slot, str], thorough: bool) -> Iterator[Self]:
        values = {role: TUNED[role] for role in roles.values()}
        if "count" in values and (values.keys() & {"step", "rho"} or not thorough):
            values["count"] = ("steps",)
        if "step" in values and "rho" in values and not thorough:
            values["rho"] = RHOS[:1]
        if "step" in values and thorough:  # ADMM's rho is often called a step
            values["step"] += RHOS
        for picked in product(*values.values()):
            choices = self.choices.copy()
            for slot, role in roles.items():
                value, known = dict(zip(values, picked, strict=True))[role], choices[slot]
                override = known.override if known.value else role != "shortcut" and AUTO
                choices[slot] = Choice(known.cost, role, value, override)
            yield replace(self, choices=choices)

    def untuned(self) -> Self:
        reset = {slot: Choice(0) for slot, c in self.choices.items() if c.override is not None}
        return replace(self, choices=self.choices | reset)

    def lines(self) -> list[str]:
        """Statements that leave the answer in `result`, `fitted` or `start`."""
        starts = [choice.value for choice in self.choices.values() if choice.role == "start"]
        start = next((value for value in starts if "zeros" in value), None)
        lines = [f"start = {start}"] if start else []
        for (owner, parameter), choice in self.choices.items():
            if owner == "global" and choice.value:
                lines.append(f"globals()[{parameter.name!r}] = {choice.value}")

        def given(owner: str) -> str:
            arguments, by_name = [], False
            for (its_owner, parameter), choice in self.choices.items():
                if its_owner == owner:
                    by_name |= parameter.keyword or not choice.value
                    by_name |= parameter.default is not None and choice.role not in NEEDED
                    value = "start" if choice.value == start else choice.value
                    arguments += [f"{parameter.name}={value}" if by_name else value] * bool(value)
            return ", ".join(arguments)

        if self.form == "function":
            return [*lines, f"result = {self.name}({given('call')})"]
        made = f"{self.name}({given('new')})"
        lines.append(f"fitted = {made if self.form == 'class' else f'deepcopy({self.name})'}")
        for (owner, parameter), choice in self.choices.items():
            if owner == "set" and choice.value:
                lines.append(f"fitted.{parameter.name} = {choice.value}")
        return lines + [f"result = fitted.{self.method}({given('call')})"] * bool(self.method)

    def trial(self, goal: Goal) -> str:
        """A function that returns everything in which the answer may be."""
        bound = {line.partition(" = ")[0] for line in self.lines()}
        kept = [f"{name}={name}" for name in ("fitted", "result", "start") if name in bound]
        kept += [f"{PREDICTED}=lambda: {self._predictions}"] * ("fitted" in bound)
        return self.source("lassocheck_trial", f"dict({', '.join(kept)})", goal)

    @property
    def _predictions(self) -> str:
        """At 0, which is the intercept that the model really uses, and then at each unit vector."""
        form = next(choice.value for choice in self.choices.values() if choice.role == "X")
        row = re.sub(r"\bX\b", "row", form)
        rows = "np.eye(X.shape[1] + 1)[:, None, 1:]"
        return f"np.array([np.asarray(fitted.predict({row})).item() for row in {rows}])"

    def source(self, name: str, answer: str, goal: Goal) -> str:
        lines = self.lines()
        if answer == "result":
            lines[-1] = lines[-1].replace("result = ", "return ", 1)
        else:
            lines = [
                line if "result" in answer else line.removeprefix("result = ") for line in lines
            ]
            lines += [f"{PREDICTED} = {self._predictions}"] * (f"{PREDICTED}[" in answer)
            lines.append(f"return {answer}")
        lines = with_definitions(lines, goal)
        text = "\n    ".join([f"def {name}(X, y, {self.penalty}):", *lines])
        return "".join(f"{line}\n" for word, line in IMPORTS.items() if word in text) + text


def named_lasso(name: str) -> bool:
    return "lasso" in name.lower()


def named_ridge(name: str) -> bool:
    return bool(re.fullmatch(r"(?!.*lasso).*(?<!b)ridge.*", name, re.IGNORECASE))


def promise(name: str) -> tuple[bool, ...]:
    """Orders functions, classes and methods by how much their names suggest a whole solver."""
    name = name.lower()
    return (
        bool(HELPING.search(name)),
        not SOLVING.search(name),
        not named_lasso(name),
        "ridge" in name,
    )


def ways(name: str, method: str, signature: Signature, stated: Stated) -> list[Way]:
    """For a class with no `method` given, by the likeliest one that can take the data."""
    if signature.form == "function":
        methods = {"": signature.parameters}
    else:
        named = [method or "fit"] if method or "fit" in signature.methods else signature.methods
        methods = {each: signature.methods[each] for each in sorted(named, key=promise)}
        methods = methods if method else methods | {"": ()}  # the constructor may do the work
    found: list[list[Way]] = []
    for each, parameters in methods.items():
        slots = [Slot("new", p) for p in signature.parameters if signature.form == "class"]
        slots += [Slot("call", p) for p in parameters]
        slots += _hidden_slots(slots, signature)
        bindings = _bindings(_options(slots, signature, stated))
        if not (method or RUNNING.search(each.lower())):  # it may be `save` or `clear`
            data = [s for s in slots if s.owner == "call" and "X" in _roles(s.parameter.name)]
            bindings = [b for b in bindings if any(b[slot].role == "X" for slot in data)]
        found += [[Way(name, each, signature.form, b) for b in bindings]] * bool(bindings)
    return min(found, key=lambda its: (promise(its[0].method), its[0].cost), default=[])


def _hidden_slots(parameters: list[Slot], signature: Signature) -> Iterator[Slot]:
    """Attributes and global variables that the code reads, and that no parameter sets."""
    taken = {slot.parameter.name for slot in parameters}
    settable = {_setting(slot.parameter) for slot in parameters}
    passed = {role for slot in parameters for role in _roles(slot.parameter.name)}
    for owner, names, roles in (
        ("set", signature.attributes, {"alpha", "size"}),
        ("global", signature.globals, {*NEEDED, "size"}),
    ):
        for parameter in (Parameter(name, "?") for name in names):
            if owner == "set" and parameter.name in taken:
                continue
            its = _roles(parameter.name).keys()
            if owner == "global" and passed & set(NEEDED) & its and "size" not in its:
                continue  # it reads this in place of its own argument
            setting = _setting(parameter)
            if roles & its or (setting and setting not in settable):
                yield Slot(owner, parameter)


def _roles(name: str) -> dict[str, float]:
    name = name.lower().strip("_")
    return {role: cost for role, cost, pattern in ROLES[::-1] if re.fullmatch(pattern, name)}


def _setting(parameter: Parameter) -> str:
    """The kind of setting that it is, given that it is not the data or the penalty."""
    roles, default = _roles(parameter.name), parameter.default or ""
    if default in ("True", "False") or default.startswith("'"):
        return "shortcut" * (default == "True" and "shortcut" in roles)
    fits = [role for role in TUNED if role in roles and role != "shortcut"]
    # Only a number that the author chose shows that `alpha` or `t` is a step.
    fits = [role for role in fits if not roles[role] or default != "?"]
    return min(fits, key=lambda role: (roles[role], role != "tol"), default="")


def _options(slots: list[Slot], signature: Signature, stated: Stated) -> dict[Slot, list[Choice]]:
    called = [slot for slot in slots if slot.owner == "call"]
    called += [Slot("call", Parameter(str(n))) for n in range(len(called), len(stated.arguments))]
    words = dict(zip(called, stated.arguments, strict=False))
    for name, word in stated.keywords.items():
        owner = "set" if signature.form != "function" and name in signature.attributes else "call"
        owner = "global" if name in signature.globals else owner
        other = Slot(owner, Parameter(name, keyword=True))
        words[next((slot for slot in slots if slot.parameter.name == name), other)] = word
    options = {}
    for slot in dict.fromkeys([*slots, *words]):
        if slot in words:
            choices = _stated(slot.parameter, words[slot])
        else:
            choices = list(_guessed(slot, called.index(slot) if slot in called else 0))
        options[slot] = [choice for choice in choices if _allowed(choice, stated)]
        if any(_roles(each.parameter.name).get("step") == 0 for each in slots):
            longer = {"count": "steps"}  # gradients are slower
            options[slot] = [c._replace(value=longer.get(c.role, c.value)) for c in options[slot]]
    return options


def _allowed(choice: Choice, stated: Stated) -> bool:
    if choice.role == "y" and stated.y_shape != "either":
        return (choice.value == "y") == (stated.y_shape == "vector")
    return choice.role != "alpha" or stated.path in (None, choice.value == "alphas")


def _choices(role: str, cost: float) -> list[Choice]:
    return [
        Choice(cost + more, role.replace("alphas", "alpha"), v) for v, more in VALUES[role].items()
    ]


def _stated(parameter: Parameter, word: Argument) -> list[Choice]:
    if word == AUTO and (role := _setting(parameter)):
        return [Choice(n / 5, role, value) for n, value in enumerate(TUNED[role])]
    if word == AUTO and "size" in _roles(parameter.name):
        return _choices("size", 0)
    if word in ("X", "X.T", "alpha", "alphas"):
        return [Choice(0, "X" if "X" in word else "alpha", word)]
    if word in ("y", "zeros"):
        return _choices("y" if word == "y" else "start", 0)
    return [Choice(0, "", "np.inf" if word == inf else "None" if word == "none" else repr(word))]


def _word(choice: Choice) -> str:
    return AUTO if choice.role == "size" else "y" if choice.role == "y" else choice.value


def _guessed(slot: Slot, position: int) -> Iterator[Choice]:
    parameter, roles = slot.parameter, _roles(slot.parameter.name)
    if parameter.default is not None:  # the author's own settings stand
        yield Choice(0)
        # To rely on these being set may be the mistake, so setting one counts as an override.
        for role in {"global": (*NEEDED, "size"), "set": ("size",)}.get(slot.owner, ()):
            for choice in _choices(role, roles[role] + 2)[:2] if roles.get(role, 2) < 2 else ():
                yield choice._replace(override=_word(choice))
        if slot.owner == "global":
            return
        if parameter.default in ("True", "False"):
            if parameter.default == "True" and "flag" in roles:  # never `save` or `dry_run`
                yield Choice(1, "", "False", False)
            return
        if parameter.default.startswith("'") and ALGORITHM.fullmatch(parameter.name):
            others = (word for word in parameter.words if repr(word) != parameter.default)
            yield from (Choice(2 + i / 10, "", repr(w), w) for i, w in enumerate(others))
        if re.fullmatch(r"[-\d.e]+", parameter.default) and not roles:
            roles = {"alpha": GUESS}
        extra = {"alpha": 0, "alphas": 0} if slot.owner != "set" else {"alpha": 1}
        if parameter.default == "None":
            extra |= {"X": 0, "y": 0}
        for role in (role for role in roles if role in extra):
            yield from _choices(role, roles[role] + extra[role])
        return
    for role in VALUES:
        if role in roles:
            yield from _choices(role, roles[role])
        elif role in NEEDED and not (roles and min(roles.values()) == 0):
            yield from _choices(role, GUESS + abs(NEEDED.index(role) - position) / 10)
    if not roles or min(roles.values()) > 0:
        guesses = [*map(repr, parameter.words), "2.0", "1000", "1e-10", "0.0", "False", "None"]
        yield from (Choice(GUESS + i / 10, "", guess) for i, guess in enumerate(guesses))
        yield from _choices("start", GUESS + 1)[:2]


def _bindings(options: dict[Slot, list[Choice]]) -> list[dict[Slot, Choice]]:
    """The cheapest sets of choices that pass X, y and the penalty, each at most once in a call."""

    def cost(binding: dict[Slot, Choice]) -> float:
        return sum(choice.cost for choice in binding.values())

    def lacking(binding: dict[Slot, Choice]) -> set[str]:
        return set(NEEDED) - {choice.role for choice in binding.values()}

    def clashes(binding: dict[Slot, Choice], slot: Slot, choice: Choice) -> bool:
        return choice.role in NEEDED and any(
            other.role == choice.role
            and (its.owner == slot.owner or other.value != choice.value or slot.parameter.default)
            for its, other in binding.items()
        )

    beam: list[dict[Slot, Choice]] = [{}]
    for slot, choices in options.items():
        beam = [b | {slot: c} for b in beam for c in choices if not clashes(b, slot, c)]
        beam = sorted(beam, key=lambda b: cost(b) + GUESS * len(lacking(b)))[:BEAM]
    return [binding for binding in beam if not lacking(binding)]
