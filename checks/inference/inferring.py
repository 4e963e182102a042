"""From a solver's name to its call, as an adapter, and the problem that it solves."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.inference.calls import (
    GUESS,
    Stated,
    Way,
    named_lasso,
    named_ridge,
    promise,
    ways,
)
from lassocheck.checks.inference.problems import EXACT, UNRETURNED, WORKED_OUT, Goal
from lassocheck.checks.inference.searching import Inquiry
from lassocheck.checks.inference.subjects import Subject, Uncallable
from lassocheck.checks.running.protocol import Fault

MOST_WAYS = 150  # and as many that override a default, for when none of those answers
COMPILING_SECONDS = 60  # for a library that compiles itself on its first call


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
        return "" if self.plain else self.way.source(self.name, self.answer, self.goal)

    @property
    def untestable(self) -> dict[str, str]:
        """The claims that our own call would decide, with the reason."""
        reason = "It returns no intercept, so there is none to check."
        return {"intercept": reason} if self.goal.unreturned else {}

    def as_stated(self) -> "Inferred":
        """The same call with the solver's own settings, held to the stated problem."""
        form = {key: getattr(self.goal.convention, key) for key in ("y_shape", "path_shape")}
        role = self.goal.differences(self.stated).get("role") and self.stated.role
        goal = Goal(role or self.goal.role, replace(self.stated.convention, **form))
        answer = self.answer if self.stated.unreturned else self.answer.partition(WORKED_OUT)[0]
        return Inferred(self.way.untuned(), answer, goal, goal, exact=False)


def likely_solvers(subject: Subject, names: Sequence[str]) -> list[str]:
    """Chosen by name and signature alone, or a right solver could stand in for a wrong one."""
    costs = {}
    for name in names:
        with suppress(Refusal):
            found = ways(name, "", subject.signature(name), Stated())
            found = [way for way in found if not way.tuned]
            if found and found[0].cost < 2 * GUESS and promise(name)[:2] != (True, True):
                costs[name] = found[0].cost
    return sorted(costs, key=lambda name: (promise(name), costs[name]))


def infer(
    subject: Subject,
    target: str,
    options: dict[str, Any],
    stated: Goal,
    variables: Collection[str] = (),
    *,
    whole_answer: bool = False,
) -> Inferred:
    """`target` is NAME or CLASS.METHOD. `stated` holds the `options`, and defaults for the rest.

    The call may set the file's `variables`. With `whole_answer`, it works out no intercept itself.
    """
    name, _, method = target.partition(".")
    signature = subject.signature(name)
    signature = replace(signature, globals=tuple(g for g in signature.globals if g in variables))
    if method and method not in signature.methods:
        methods = ", ".join(signature.methods) or "none"
        raise Refusal(f"{name} has no method {method}. It has {methods}.")
    call = Stated(
        options.get("arguments", ()),
        options.get("keywords", {}),
        options.get("y_shape", "either"),
        stated.role == "path" if options.get("role") or stated.role == "path" else None,
    )
    every = ways(name, method, signature, call)
    candidates = [way for way in every if not way.tuned][:MOST_WAYS]
    candidates += [way for way in every if way.tuned][:MOST_WAYS]
    ridge = named_ridge(target) and not options.get("role")
    inquiry = Inquiry(
        subject, stated, options, signature.form != "function", ridge, named_lasso(target)
    )
    inquiry.whole_answer = whole_answer or options.get("intercept") not in (
        None,
        "none",
        UNRETURNED,
    )
    usual = COMPILING_SECONDS if signature.compiles else subject.seconds
    inquiry.first_seconds = options.get("seconds") or usual
    if not (best := inquiry.search(candidates)):
        if inquiry.timeouts and subject.signature(name).compiles > signature.compiles:
            # It loaded its compiler only when it was called.
            return infer(subject, target, options, stated, variables, whole_answer=whole_answer)
        raise Uncallable(_no_call(target, inquiry.failures))
    way, match = best
    return Inferred(way, match.source, match.goal, inquiry.stated, match.error < EXACT)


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
    if any(fault.kind == "timeout" for fault in failures.values()):
        lines.append("If it is only slow, allow more: --lasso-seconds 120, or seconds=120 in code.")
    return "\n".join(lines)
