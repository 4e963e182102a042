"""Try the likely calls until an answer is right for some convention, or else take the nearest."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
from msgspec.structs import replace

from lassocheck.checks.base.schema import Convention, Limits
from lassocheck.checks.base.tolerances import LARGE_SCALE
from lassocheck.checks.cases.case import Design
from lassocheck.checks.inference.calls import GUESS, Way
from lassocheck.checks.inference.problems import (
    AT_ORIGIN,
    COEFFICIENTS,
    EXACT,
    PATH,
    PREDICTED,
    Goal,
    Match,
    TrialProblem,
)
from lassocheck.checks.inference.rehearsing import best_tuned
from lassocheck.checks.inference.subjects import CallFailed, Subject
from lassocheck.checks.judging.run import FIRST_ATTEMPT
from lassocheck.checks.running.protocol import Fault
from lassocheck.reference.penalties import LASSO, RIDGE

# Budgets count calls, so that a busy machine reaches the same result.
MOST_ANSWERING = 5
MOST_TIMEOUTS = 7
MOST_PERSISTED = 8
UNSTATED = 0.1  # how much nearer a convention must be, for each way in which it is not the stated
MISCALLED = ("TypeError", "AttributeError", "IndexError", "NameError", "gave no")

Attempt = tuple[Way, Match]


def _far_fetched(way: Way, answering: Way) -> bool:
    """Once a call answers, one that the names do not suggest could only hide its mistake."""
    return (
        way.cost >= answering.cost + GUESS - 1
        or bool(way.tuned and not answering.tuned)
        or way.converts > answering.converts  # which is slower, and changes no number
    )


def _diverged(failure: CallFailed) -> bool:
    return failure.fault.message.startswith("OverflowError")


@dataclass
class Inquiry:
    subject: Subject
    stated: Goal
    options: dict[str, Any]
    estimator: bool
    named_ridge: bool
    named_lasso: bool
    first_seconds: float = Limits().case_seconds  # for a call, until one has timed out
    scale: float = LARGE_SCALE
    whole_answer: bool = False  # no intercept may be worked out for it
    timeouts: int = 0
    persistent: bool = False  # no error is taken to show that a call has the wrong form
    failures: dict[str, Fault] = field(default_factory=dict)  # by the call's source

    def __post_init__(self) -> None:
        self._follow_scikit_learn(objective="rss" if self.stated.role == "ridge" else "rss/2n")

    def _follow_scikit_learn(self, **defaults: Any) -> None:
        if self.estimator:
            unstated = {key: value for key, value in defaults.items() if key not in self.options}
            convention = replace(self.stated.convention, **unstated)
            self.stated = self.stated._replace(convention=convention)

    def search(self, candidates: list[Way]) -> Attempt | None:
        """Divergence, or a setting that is None by default, can raise what a wrong call does. So
        if nothing answers, the likeliest calls get other columns and settings."""
        if found := self._search(candidates):
            return found
        self.persistent = True
        return self._search(candidates[:MOST_PERSISTED])

    def _search(self, candidates: list[Way]) -> Attempt | None:
        near: list[tuple[float, Attempt]] = []
        firsts: list[Match] = []  # one for each way that answered
        for way in candidates:
            if len(firsts) == MOST_ANSWERING:
                break
            if near and _far_fetched(way, near[0][1][0]):
                continue
            for number, (variant, match) in enumerate(self._attempts(way)):
                if self._settles(match):
                    return self._refined(variant, match)
                firsts += [match] * (number == 0)
                if number == 0 and any(map(match.repeats, firsts[:-1])):
                    break
                handicap = UNSTATED * (len(firsts) + bool(variant.tuned))
                near.append((self._rank(match)[1] + handicap, (variant, match)))
        return min(near, key=lambda pair: pair[0])[1] if near else None

    def _settles(self, match: Match) -> bool:
        """A wrong intercept is a mistake and no convention, if the slopes are the stated problem's,
        or if it centres the columns itself and then predicts with that intercept."""
        used = match.source.endswith(AT_ORIGIN) and match.goal.convention.columns == "any"
        mistaken = used or not match.goal.differences(self.stated)
        return (match.slope_error if mistaken else match.error) < EXACT

    def _rank(self, match: Match) -> tuple[bool, float]:
        expected = self.stated._replace(role="ridge") if self.named_ridge else self.stated
        changes = match.goal.differences(expected)
        distance = len(changes) + 2 * len(changes.keys() & {"role", "columns", "standardise"})
        # Of two vectors that fit, such as ADMM has, the answer is the one with zeros.
        distance -= (match.slopes == 0).any() / 10
        distance += 1.5 * match.source.count(AT_ORIGIN)  # what it stores comes first
        if match.error >= 1:  # nothing but its name tells the answer from a row of the data
            distance -= bool(COEFFICIENTS.search(match.source)) / 2
        return not self._settles(match), match.error + UNSTATED * distance

    def _refined(self, way: Way, match: Match) -> Attempt:
        rules = match.goal.convention
        design = Design("column" if rules.intercept == "column" else "none")
        with suppress(CallFailed):
            if rules.columns == "standardised" and "columns" not in self.options:
                # The same code may be right for the stated objective, on columns of length 1.
                unit = self._best(way, replace(design, columns="unit"))
                if self._settles(unit) and self._rank(unit)[1] < self._rank(match)[1] - EXACT:
                    match = unit
        small = self.scale != LARGE_SCALE
        return best_tuned(self.subject, way, match, self.first_seconds, unit_scale=small), match

    def _designs(self) -> list[Design]:
        """The weakest assumption first."""
        stated = self.stated.convention
        columns = [stated.columns] if "columns" in self.options else ["any", "standardised", "unit"]
        intercepts = ["column", "none"] if stated.intercept == "column" else ["none", "column"]
        return [Design(cast(Any, i), False, cast(Any, c)) for c in columns for i in intercepts]

    def _attempts(self, way: Way) -> Iterator[Attempt]:
        variants, hung, layouts = [way, *way.tunings()], set[str](), set[str]()
        for design in self._designs():
            if design.columns in hung or (
                design.intercept == "column" and layouts - {"none", "column"}
            ):
                continue
            matches: list[Match] = []
            for variant in variants if self.timeouts < MOST_TIMEOUTS else ():
                try:
                    matches.append(self._best(variant, design))
                except CallFailed as failure:
                    self.failures.setdefault("; ".join(way.lines()), failure.fault)
                    if _diverged(failure) or (self.persistent and failure.fault.kind != "timeout"):
                        continue
                    if failure.fault.message.startswith(MISCALLED) and not layouts:
                        return
                    if variant is not way:
                        variants = [way]
                    elif failure.fault.kind == "timeout":
                        hung.add(design.columns)
                    break
                layouts.add(matches[-1].goal.convention.intercept)
                yield variant, matches[-1]
            if matches[1:] and all(map(matches[0].repeats, matches[1:])):
                variants = [way]

    def _best(self, way: Way, design: Design) -> Match:
        """A stopping rule near machine precision is met only at unit scale."""
        large = self.scale == LARGE_SCALE and not self.timeouts
        attempts = [(LARGE_SCALE, FIRST_ATTEMPT)] * large + [(1.0, 1.0)]
        for scale, share in attempts:
            try:
                matches = self._matches(way, TrialProblem(design, scale), share)
            except CallFailed as failure:
                if failure.fault.kind != "timeout" or share == 1:
                    self.timeouts += failure.fault.kind == "timeout"
                    raise
            else:
                break
        self.scale = scale if large else self.scale
        return min(matches, key=self._rank)

    def _matches(self, way: Way, problem: TrialProblem, share: float) -> list[Match]:
        path, matches = way.penalty == "alphas", list[Match]()
        ridge = self.stated.role == "ridge" or self.named_ridge
        penalties = [RIDGE, LASSO] if ridge else [LASSO, RIDGE]
        named = ridge or self.named_lasso
        if path or (named and problem.design != self._designs()[0]):
            penalties = [LASSO] if path else penalties[:1]  # a misleading name is looked into once
        # An endless loop gets the full time once.
        seconds = (
            Limits().case_seconds * FIRST_ATTEMPT if self.timeouts else self.first_seconds * share
        )
        for penalty in penalties:
            # A step that is short enough for this problem is so for any other.
            cautious = Goal(penalty.name, Convention(objective="rss/n", intercept="first"))
            alpha = problem.alphas[penalty]
            penalties_given = alpha * np.array(PATH) if path else alpha
            data = not self.persistent, problem.given, problem.y, penalties_given
            try:
                found = self.subject.ask(way.trial(cautious), *data, seconds=seconds)
            except CallFailed as failure:
                if matches:
                    break
                if _diverged(failure) and penalty is not penalties[-1]:
                    continue  # the step was chosen for this penalty
                raise
            if not np.any(found.get("start", 1)):  # it was not written to
                del found["start"]
            if found.get("fitted.fit_intercept"):
                self._follow_scikit_learn(intercept="separate")
            everything, found = found, self._promised(found, path)
            new = list(problem.matches(found, penalty, path, self.stated.convention))
            if self.stated.unreturned and any(AT_ORIGIN in m.source and m.error < 1 for m in new):
                self.stated = self.stated._replace(unreturned=False)  # there is one to check
            if any(m.goal.unreturned and m.error < 1 for m in new):
                keep = self._lacks_intercept(way.trial(cautious), data, everything, seconds)
            else:
                keep = False
            new = [match for match in new if keep or not match.goal.unreturned]
            # Only an exact fit outweighs its name.
            matches += filter(self._settles, new) if named and matches else new
            if not matches or any(map(self._settles, matches)):
                break
            if penalty is LASSO and all(0 < np.mean(m.slopes == 0) < 1 for m in matches):
                break  # ridge gives no zeros
        if shape := path and self.options.get("path_shape"):
            matches = [match for match in matches if match.goal.convention.path_shape == shape]
        if not matches:
            shapes = [f"{place} has shape {np.shape(value)}" for place, value in found.items()]
            seen = ", ".join(shapes[:3]) or "it returns None, or no numbers"
            reason = f"gave no coefficients for X of shape {problem.given.shape}: {seen}"
            raise CallFailed(Fault("not-numbers", reason))
        return matches

    def _lacks_intercept(
        self, trial: str, data: tuple[Any, ...], found: dict[str, Any], seconds: float
    ) -> bool:
        """Ours must not stand in for a wrong one. Whatever its name or shape, an intercept moves
        with y, and only copies of y and the fitted values do so too."""
        if self.whole_answer or any(p.startswith(("fitted.intercept_", PREDICTED)) for p in found):
            return False
        impatient, X, y, alpha = data
        shift = y.std()
        try:
            moved = self.subject.ask(trial, impatient, X, y + shift, alpha, seconds=seconds)
        except CallFailed:
            return False
        for place, before in found.items():
            if np.size(before) != len(y) and np.shape(moved.get(place)) == np.shape(before):
                after = np.array(moved.get(place), float)
                if not np.isfinite(after).all() or np.isclose(after - before, shift, 0.1, 0).any():
                    return False
        return True

    def _promised(self, found: dict[str, Any], path: bool) -> dict[str, Any]:
        """Where the answer is said to be, a better one elsewhere must not stand in for it."""
        places: tuple[str, ...] = ("",)
        if "fitted.coef_" in found and not path:
            places = ("fitted.coef_", "fitted.intercept_")
            if places[1] not in found:  # any number may be the intercept
                kept = places[0], PREDICTED
                return {k: v for k, v in found.items() if k in kept or np.size(v) == 1}
        elif self.options.get("extra_returns") and "result[0]" in found:
            places = ("result[0]", "result[1]")
            places = places[: 1 + (self.stated.convention.intercept == "separate")]
        return {place: value for place, value in found.items() if place.startswith(places)}
