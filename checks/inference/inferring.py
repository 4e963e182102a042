"""Try the likely calls until the answer is right for some convention, or else take the nearest."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
from msgspec.structs import replace

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.schema import Limits
from lassocheck.checks.base.tolerances import LARGE_SCALE
from lassocheck.checks.cases.case import Design
from lassocheck.checks.inference.calls import (
    GUESS,
    INTERCEPT_TERM,
    LAST_RESORT,
    Stated,
    Way,
    promise,
    ways,
)
from lassocheck.checks.inference.problems import EXACT, FAR, PATH, Experiment, Goal, Match
from lassocheck.checks.inference.subjects import CallFailed, Subject, Uncallable
from lassocheck.checks.running.protocol import Fault
from lassocheck.reference.penalties import LASSO, RIDGE

# Budgets count calls, so that a busy machine reaches the same result.
MOST_WAYS = 150  # and as many of last resort
MOST_ANSWERING = 6
MOST_TIMEOUTS = 4
UNSTATED = 0.1  # how much nearer a convention must be, for each way in which it is not the stated
LONG_COLUMNS = 50.0
MISCALLED = ("TypeError", "AttributeError", "IndexError", "NameError", "gave no")

Attempt = tuple[Way, Match]


@dataclass(frozen=True)
class Inferred:
    way: Way
    answer: str  # an expression for it, after the way's statements
    goal: Goal
    stated: Goal
    exact: bool  # or else the goal is only the nearest

    @property
    def plain(self) -> bool:
        """Whether it takes (X, y, alpha) and returns the answer, and so needs no adapter."""
        call = f"result = {self.way.name}(X, y, {self.way.penalty})"
        return self.way.lines() == [call] and self.answer == "result"

    @property
    def name(self) -> str:
        """Of the function that follows the goal's convention."""
        return self.way.name if self.plain else f"call_{self.way.name}"

    @property
    def adapter(self) -> str:
        source = "" if self.plain else self.way.source(self.name, self.answer)
        fitted = Design.of(self.goal.convention).intercept == "fitted"
        return source if fitted else source.replace(INTERCEPT_TERM, "")

    def as_stated(self) -> "Inferred":
        """The same call with the solver's own settings, held to the stated problem."""
        form = {key: getattr(self.goal.convention, key) for key in ("y_shape", "path_shape")}
        role = self.goal.differences(self.stated).get("role") and self.stated.role
        goal = Goal(role or self.goal.role, replace(self.stated.convention, **form))
        return Inferred(self.way.untuned(), self.answer, goal, goal, exact=False)


def likely_solvers(subject: Subject, names: Sequence[str]) -> list[str]:
    """Chosen by name and signature alone, or a right solver could stand in for a wrong one."""
    costs = {}
    for name in names:
        with suppress(Refusal):
            found = ways(name, "", subject.signature(name), Stated())
            if found and found[0].cost < 2 * GUESS and promise(name)[:2] != (True, True):
                costs[name] = found[0].cost
    return sorted(costs, key=lambda name: (promise(name), costs[name]))


def infer(subject: Subject, target: str, options: dict[str, Any], stated: Goal) -> Inferred:
    """`target` is NAME or CLASS.METHOD. `stated` holds the `options`, and defaults for the rest."""
    name, _, method = target.partition(".")
    signature = subject.signature(name)
    if method and method not in signature.methods:
        methods = ", ".join(signature.methods) or "none"
        raise Refusal(f"{name} has no method {method}. It has {methods}.")
    call = Stated(
        options.get("arguments", ()),
        options.get("keywords", {}),
        options.get("y_shape", "either"),
        stated.role == "path" if options.get("role") or stated.role == "path" else None,
    )
    if len(call.arguments) > len(signature.methods.get(method or "fit", signature.parameters)):
        raise Refusal(f"{target} does not take {len(call.arguments)} arguments.")
    every = ways(name, method, signature, call)
    candidates = [way for way in every if way.cost < LAST_RESORT][:MOST_WAYS]
    candidates += [way for way in every if way.cost >= LAST_RESORT][:MOST_WAYS]
    trials = Trials(subject, stated, options, estimator=signature.form != "function")
    best = trials.search(candidates, LARGE_SCALE)
    hung = any(fault.kind == "timeout" for fault in trials.failures.values())
    if not best and hung:  # a stopping rule near machine precision needs small numbers
        best = trials.search(candidates[:1], 1.0)
    if not best:
        raise Uncallable(_no_call(target, trials.failures))
    way, match = best
    return Inferred(way, match.source, match.goal, trials.stated, match.error < EXACT)


@dataclass
class Trials:
    subject: Subject
    stated: Goal
    options: dict[str, Any]
    estimator: bool
    patience: int = 0  # how many more calls may time out
    failures: dict[str, Fault] = field(default_factory=dict)  # by the call's source

    def __post_init__(self) -> None:
        self._follow_scikit_learn(objective="rss" if self.stated.role == "ridge" else "rss/2n")

    def _follow_scikit_learn(self, **defaults: Any) -> None:
        unstated = {key: value for key, value in defaults.items() if key not in self.options}
        if self.estimator:
            self.stated = self.stated._replace(
                convention=replace(self.stated.convention, **unstated)
            )

    def search(self, candidates: list[Way], scale: float) -> Attempt | None:
        near: list[tuple[float, Attempt]] = []
        seen: list[float] = []  # the first error of each way that answered
        self.patience = MOST_TIMEOUTS if len(candidates) > 1 else 1
        for way in candidates:
            if len(seen) == MOST_ANSWERING or (near and way.cost >= LAST_RESORT):
                break
            for number, attempt in enumerate(self._attempts(way, scale)):
                variant, match = attempt
                if self._settles(match):
                    return self._with_safe_step(attempt, scale)
                seen += [round(match.error, 6)] * (number == 0)
                if number == 0 and seen[-1] in seen[:-1] and match.error < FAR:
                    break  # another spelling of an earlier call
                near.append(
                    (self._rank(match)[1] + UNSTATED * (len(seen) + bool(variant.tuned)), attempt)
                )
        return min(near, key=lambda pair: pair[0])[1] if near else None

    def _with_safe_step(self, attempt: Attempt, scale: float) -> Attempt:
        """A fixed step may suit the one problem by luck, and would then fail most claims."""
        way, match = attempt
        design = Design.of(match.goal.convention)
        if way.has_own_step and design.columns == "any":
            design = Design("column" if design.intercept == "column" else "none")
            for variant in (way, *way.tunings()):
                stretch = 1.0 if variant.tuned else LONG_COLUMNS
                with suppress(CallFailed):
                    other = self._best(variant, Experiment(design, scale, stretch))
                    if other.goal == match.goal and other.slope_error < EXACT:
                        return variant, match
        return attempt

    def _settles(self, match: Match) -> bool:
        """With the stated problem's slopes, a wrong intercept is a mistake and no convention."""
        as_stated = not match.goal.differences(self.stated)
        return (match.slope_error if as_stated else match.error) < EXACT

    def _rank(self, match: Match) -> tuple[bool, float]:
        changes = match.goal.differences(self.stated)
        distance = len(changes) + 2 * len(changes.keys() & {"role", "columns", "standardise"})
        return not self._settles(match), match.error + UNSTATED * (distance - match.sparse / 10)

    def _designs(self) -> list[Design]:
        """The weakest assumption first."""
        stated = self.stated.convention
        columns = [stated.columns] if "columns" in self.options else ["any", "standardised", "unit"]
        intercepts = ["column", "none"] if stated.intercept == "column" else ["none", "column"]
        return [Design(cast(Any, i), False, cast(Any, c)) for c in columns for i in intercepts]

    def _attempts(self, way: Way, scale: float) -> Iterator[Attempt]:
        variants, hung = [way, *way.tunings()], set[str]()
        layouts = set[str]()  # of its answers so far
        for design in self._designs():
            if design.intercept == "column" and layouts - {"none", "column"}:
                continue  # it has an intercept of its own
            errors = []
            for variant in variants:
                if design.columns in hung or not self.patience:
                    break
                try:
                    match = self._best(variant, Experiment(design, scale))
                except CallFailed as failure:
                    self.failures.setdefault("; ".join(way.lines()), failure.fault)
                    if failure.fault.message.startswith(MISCALLED) and not layouts:
                        return
                    if failure.fault.kind == "timeout":
                        self.patience -= 1
                        hung |= set() if variant.tuned else {design.columns}
                        variants = [way] if variant.tuned else variants
                    break
                errors.append(match.error)
                layouts.add(match.goal.convention.intercept)
                yield variant, match
            if errors[1:] and errors[0] < FAR and min(errors[1:]) > errors[0] - EXACT / 2:
                variants = [way]  # more patience changes nothing

    def _best(self, way: Way, experiment: Experiment) -> Match:
        path, matches = way.penalty == "alphas", list[Match]()
        bound = {line.partition(" = ")[0] for line in way.lines()}
        kept = ", ".join(
            f"{name}={name}" for name in ("fitted", "result", "start") if name in bound
        )
        source = way.source("trial", f"dict({kept})")
        for penalty in (
            [LASSO] if path else [RIDGE, LASSO] if self.stated.role == "ridge" else [LASSO, RIDGE]
        ):
            alpha = experiment.alphas[penalty]
            try:
                found = self.subject.ask(
                    source,
                    experiment.given,
                    experiment.y,
                    alpha * np.array(PATH) if path else alpha,
                )
            except CallFailed as failure:
                if failure.fault.kind == "timeout":  # only a first call may be compiling
                    self.subject.seconds = min(self.subject.seconds, Limits().case_seconds)
                if matches:
                    break
                raise
            if not np.any(found.get("start", 1)):  # it was not written to
                del found["start"]
            if found.get("fitted.fit_intercept"):
                self._follow_scikit_learn(intercept="separate")
            matches += experiment.matches(found, penalty, path, self.stated.convention)
            if any(match.error < EXACT for match in matches):
                break
        if shape := path and self.options.get("path_shape"):
            matches = [match for match in matches if match.goal.convention.path_shape == shape]
        if not matches:
            shapes = ", ".join(
                f"{place} has shape {np.shape(found[place])}" for place in [*found][:3]
            )
            reason = f"gave no coefficients for X of shape {experiment.given.shape}"
            raise CallFailed(
                Fault("not-numbers", f"{reason}: {shapes or 'it returned no numbers'}")
            )
        return min(matches, key=self._rank)


def _no_call(target: str, failures: dict[str, Fault]) -> str:
    lines = [f"Found no way to call {target} with X, y and a penalty."]
    if failures:
        lines[0] += f" Of {len(failures)} calls, the likeliest:"
    reasons: dict[str, str] = {}
    for call, fault in failures.items():
        reasons.setdefault(fault.message, call)
    for message, call in list(reasons.items())[:2]:
        frame = failures[call].traceback.splitlines()[-2:]
        frame = [] if re.match(r"<string>|probe\.py", "".join(frame)) else frame
        lines += [f"  {call.replace('result = ', '')}"]
        lines += [f"    {line}" for line in (message.partition("\n")[0], *frame)]
    lines.append(
        "If that is a fault in the code, mend it. Otherwise state the call, as in "
        "--lasso-arguments X,y,zeros,alpha,tol=1e-8, or wrap it in a function fit(X, y, alpha)."
    )
    return "\n".join(lines)
