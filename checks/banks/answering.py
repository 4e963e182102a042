"""Run the instructor's solution on drawn inputs, and keep the cases on which right code agrees.

Only its answers go into the bank, so neither the kit nor a student's process ever holds its code.
"""

import ast
import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs
from numpy.random import Generator

from lassocheck.checks.assignment.contracts import contracts
from lassocheck.checks.banks import divisors, stopping
from lassocheck.checks.banks.bank import Bank
from lassocheck.checks.base.errors import Refusal
from lassocheck.checks.base.expressions import top_level
from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.base.tolerances import DIVERGED, NUDGE, RETRY_SCALE, STOPPED_EARLY
from lassocheck.checks.cases.case import Case, Design
from lassocheck.checks.cases.contract import Contract
from lassocheck.checks.cases.drawing import inputs
from lassocheck.checks.cases.given import CENSUS, UNEVEN, Chance, Expectation, GivenCase, views
from lassocheck.checks.cases.kind_groups import COMPARED
from lassocheck.checks.claims.comparison import allowance, draws_at_random, optimises
from lassocheck.checks.claims.frequencies import census
from lassocheck.checks.kinds.compared import KIND
from lassocheck.checks.loading.load import load
from lassocheck.checks.loading.nearby import read_files
from lassocheck.checks.loading.program import Program, Statement
from lassocheck.checks.running.environment import interpreter
from lassocheck.checks.running.launching import Unconfined
from lassocheck.checks.running.process import ProcessRunner
from lassocheck.checks.running.protocol import OutOfTime
from lassocheck.reference.objectives import Array

CASES, EXAMPLES = 40, 12
FEWEST = 8  # cases, of twice as many draws as are wanted
# Calls of a random function: the solution's, a student's, and either's if it gives one number.
# Those miss one of six values once in 10**15 cases.
DRAWS, STUDENT_DRAWS, SINGLE_DRAWS = 8, 6, 200
AGREEING_DRAWS = 24  # before code that may draw counts as having one answer
# The cases that show a bias, with the solution's calls and a student's. Long loops get fewer.
CENSUSES, CENSUS_DRAWS, LONG_CENSUS_DRAWS = 3, (300, 150), (96, 24)
PROBES = 6  # inputs on which its loops are tried
STATES_DIVISOR = re.compile(r"ddof|\bn ?[-−] ?1|divisor|population|sample (st|var)|biased", re.I)
STATES_REMAINDER = re.compile(
    r"array_split|KFold|remainder|left.?over|at most (one|1)|exactly (one|once)"
    r"|\b(n|n_\w+|len\(\w+\)) ?(%|//|mod\b) ?\w|(%|//|\bmod) ?(k|\w*folds|n_splits)\b"
    r"|\bextra (row|sample|point|observation|element|item)|one extra|uneven"
    r"|(not|n't) (evenly )?divisible|\b(to|in|into|joins?) the (last|final) fold"
    r"|(first|last|final) folds? (get|take|ha[sv]|hold|absorb|contain|include|receive"
    r"|(is|are) (larger|longer|bigger|smaller|shorter))"
    r"|floor|ceil|\bround(ed|ing|\()|\bint\(",
    re.I,
)
UNEVEN_CASES = 4

HISTORY = "its answer shows when its loop stopped, so only a part of that can be compared"

Answer = list[Array]


class Unfit(Exception):
    """Right functions could differ on these inputs, or the solution does not take them."""


class Loops(NamedTuple):
    open: list[int]  # those whose length the inputs do not set
    converging: list[int]  # those of them whose last rounds hardly change the answer
    unseen: bool = False  # a library's, or compiled

    @property
    def iterated(self) -> bool:
        return bool(self.converging or self.unseen)


@dataclass
class Solution:
    path: Path
    assignment: Assignment

    @cached_property
    def program(self) -> Program:
        modules, files = self.assignment.environment.modules, read_files(self.path)
        names, adapter = self.assignment.names, self.assignment.adapter
        return load(files, names, adapter=adapter, modules=modules, main=self.path.name)

    @cached_property
    def digest(self) -> str:
        bodies = [self.program.statements, *self.program.siblings.values()]
        code = [each.code for body in bodies for each in body if not each.brief]
        return hashlib.sha256(repr(code).encode()).hexdigest()

    def runner(self, program: Program) -> ProcessRunner:
        launcher = Unconfined(interpreter(self.assignment.environment), [str(self.path.parent)])
        limits = structs.replace(self.assignment.limits, total_seconds=1e9)
        return ProcessRunner(program, launcher, limits)

    def nodes(self, name: str) -> list[ast.AST]:
        """Of the statements that a function reaches."""
        names = {top_level(name), *self.program.definitions[name].needs}
        bodies = [self.program.statements, *self.program.siblings.values()]
        reached = (each for body in bodies for each in body if names.intersection(each.binds))
        return [node for each in reached for node in ast.walk(ast.parse(each.code))]

    def prose(self, name: str) -> str:
        """Its docstrings, which students get."""
        values = (node.value for node in self.nodes(name) if isinstance(node, ast.Constant))
        return " ".join(value for value in values if isinstance(value, str))

    def answered(self, bank: Bank, seed: str) -> Bank:
        cases, examples = (
            {name: its for name, its in group.items() if " " not in name}
            for group in (bank.cases, bank.examples)
        )
        compared = [each for each in contracts(self.assignment) if each.kind in COMPARED]
        with Drawing(self, self.program) as drawing:
            for contract in compared:
                name = contract.kind.drawn_for(contract)
                cases[name], examples[name] = drawing.cases(contract, seed)
        for contract in compared:
            name, other = (
                KIND.drawn_for(replace(contract, sample_deviation=d)) for d in (False, True)
            )
            nodes = self.nodes(contract.function.name)
            if STATES_DIVISOR.search(self.prose(contract.function.name)):
                continue  # or else n and n − 1 both pass, as with a solver that standardises
            if (changed := list(map(divisors.restated, cases[name]))) != cases[name]:
                cases[other], examples[other] = (
                    changed,
                    list(map(divisors.restated, examples[name])),
                )
            elif any(map(divisors.takes_deviation, nodes)):
                with Drawing(self, _rewritten(self.program, divisors.OtherDivisor())) as drawing:
                    cases[other], examples[other] = drawing.cases(contract, seed)
        return Bank(bank.design, cases, examples, self.digest)


def _rewritten(program: Program, editor: ast.NodeTransformer, prelude: str = "") -> Program:
    def edited(body: tuple[Statement, ...]) -> tuple[Statement, ...]:
        return tuple(
            structs.replace(each, code=ast.unparse(editor.visit(ast.parse(each.code))))
            for each in (Statement(prelude, "prelude", 1), *body)
        )

    siblings = {name: edited(body) for name, body in program.siblings.items()}
    return structs.replace(program, statements=edited(program.statements), siblings=siblings)


class Drawing:
    def __init__(self, solution: Solution, program: Program) -> None:
        self.solution, self.runner = solution, solution.runner(program)
        editor = stopping.Stoppable()
        self._stoppable = solution.runner(_rewritten(program, editor, editor.PRELUDE))

    def __enter__(self) -> "Drawing":
        return self

    def __exit__(self, *exception: object) -> None:
        self.runner.restart()
        self._stoppable.restart()

    def cases(self, contract: Contract, seed: str) -> tuple[list[Case], list[Case]]:
        """Those to grade on, and small ones for feedback."""
        name, reasons = contract.function.name, list[str]()
        contract = contract.readings()[0]
        salt = int.from_bytes(hashlib.sha256(f"{seed} {contract.key}".encode()).digest())
        rng, advice = np.random.default_rng(salt), f"Correct functions.{contract.key}.call."
        try:
            loops = self.loops(contract)
        except Unfit as reason:
            raise Refusal(f"Your {name} cannot be compared: {reason}. {advice}") from None

        def drawn(
            draw: Callable[..., dict[str, Any]], count: int, many: tuple[int, int] | None = None
        ) -> Iterator[GivenCase]:
            for number in range(2 * count):
                try:
                    case = unanswered(contract, draw(contract, number, rng))
                    yield self._answered(contract, case, loops, rng, many)
                except Unfit as reason:
                    reasons.append(str(reason))

        graded: list[GivenCase] = []
        for case in islice(drawn(inputs.large, CASES), CASES):
            graded.append(case)
            if sum(bool(each.chance) for each in graded) >= FEWEST:
                break
        if len(graded) < FEWEST:
            raise Refusal(
                f"Your {name} cannot be compared: on most inputs, "
                f"{max(reasons, key=reasons.count)}. {advice}"
            )
        if all(all(echoes(case, KIND.expected(contract, case, 0))) for case in graded):
            raise Refusal(
                f"Your {name} returns just what functions.{contract.key}.call gives it, so doing "
                "nothing would pass. Give it X_raw and y_raw, which are not standardised."
            )
        small = islice(drawn(inputs.small, EXAMPLES), min(EXAMPLES, len(graded) // 3))
        words, unevenly = set(contract.function.words), self._settles_remainder(contract, graded[0])
        if random := any(case.chance for case in graded):
            long = loops.open or loops.unseen or graded[0].costly
            many = LONG_CENSUS_DRAWS if long else CENSUS_DRAWS
            # Only so many draws show that a random function has one answer on a case.
            steady = min(sum(not case.chance for case in graded), FEWEST)
            graded = [case for case in graded if case.chance]
            graded += islice(drawn(inputs.large, CENSUSES + steady, many), CENSUSES + steady)
            if unevenly or words.isdisjoint({"folds", "ratio"}):
                graded += islice(drawn(inputs.uneven if unevenly else inputs.few_rows, 1, many), 1)
            if "folds" in words:
                graded += islice(drawn(inputs.one_out, FEWEST), FEWEST)
        if unevenly:
            cases = islice(drawn(inputs.uneven, UNEVEN_CASES), UNEVEN_CASES)
            graded += (replace(case, family=UNEVEN) for case in cases if case.chance or not random)
        return [*graded], sorted(small, key=lambda case: case.complexity)

    def _settles_remainder(self, contract: Contract, case: GivenCase) -> bool:
        """Whether its docstring says where left-over rows go, or its folds must list them all."""
        if STATES_REMAINDER.search(self.solution.prose(contract.function.name)):
            return not case.words.keys().isdisjoint({"folds", "ratio"})
        numbers = views(KIND.expected(contract, case, 0))["numbers"]
        return "folds" in case.words and np.isin(np.arange(len(case.y)), numbers).all().item()

    def ask(
        self,
        contract: Contract,
        case: GivenCase,
        calls: int = 1,
        *,
        own_seeds: bool = False,
        on_loops: str = "",
    ) -> list[Answer]:
        """A seed of the solution's own must not pass its draws off as the only answer."""
        chance = Chance(calls, {}) if calls > 1 else None
        job = contract.job(replace(case, expectation=Expectation([], chance=chance)))
        manner = job.manner._replace(source=job.manner.source + on_loops, reseeded=not own_seeds)
        job, runner = replace(job, manner=manner), self._stoppable if on_loops else self.runner
        name, seconds = contract.function.name, contract.assignment.limits.case_seconds
        try:
            [reply] = runner.run(name, [job], seconds * (1 + calls / 3))
        except OutOfTime as reason:
            raise Refusal(f"Your solution was stopped: {reason}.") from None
        if reply.fault and (reply.ends_run or reply.fault.kind == "missing"):
            faults = [fault for _, fault in runner.load_faults] or [reply.fault]
            raise Refusal(f"Your {name} gives no answer: {faults[-1].message}.")
        if reply.fault:
            raise Unfit(contract.read(case, reply).trouble)
        answers = [[item for item in items if item is not None] for items in reply.values]
        if not all((np.abs(item) < DIVERGED**2).all() for each in answers for item in each):
            raise Unfit("it gives NaN, infinity or enormous numbers")
        return answers

    def loops(self, contract: Contract) -> Loops:
        """Raises Unfit if the answer shows when one of them stopped."""
        name, probes = contract.function.name, []
        unseen = optimises(self.solution.program.definitions[name])
        has_loop = any(isinstance(n, ast.For | ast.While) for n in self.solution.nodes(name))
        for number in range(PROBES * has_loop):
            with suppress(Unfit):
                case = probe(contract, number)
                probes.append((case, self._rounds(contract, case)))
        if not probes:
            return Loops([], [], unseen or has_loop)
        free = stopping.open_loops([(case.words, rounds) for case, rounds in probes])
        tried = [(*each, self.ask(contract, each[0])[0]) for each in probes if free]
        if any(self._has_history(contract, case, answer) for case, _, answer in tried[:2]):
            raise Unfit(HISTORY)
        slacks = ([self._slack(contract, *each, [loop]) for each in tried] for loop in free)
        settle = (np.median(each) <= STOPPED_EARLY for each in slacks)
        return Loops(free, list(compress(free, settle)), unseen)

    def _rounds(self, contract: Contract, case: GivenCase) -> stopping.Rounds:
        [[table]] = self.ask(contract, case, on_loops=stopping.COUNTING)
        return dict(table[1:].astype(int).tolist())

    def _slack(
        self,
        contract: Contract,
        case: GivenCase,
        rounds: stopping.Rounds,
        whole: Answer,
        loops: list[int],
    ) -> float:
        """Twice what the last rounds of these loops change, which covers what more rounds would.
        It is 0 where a loop cannot be cut, as when it returns from inside."""
        caps = {loop: int(rounds.get(loop, 0) * stopping.KEPT) for loop in loops}
        with suppress(Unfit):
            [cut] = self.ask(contract, case, on_loops=stopping.CUTTING.format(caps))
            if [item.shape for item in whole] == [item.shape for item in cut]:
                pairs = zip(whole, cut, strict=True)
                return 2 * max(float(abs(a - b).max(initial=0)) / allowance(a, 1) for a, b in pairs)
        return 0.0

    def _answered(
        self,
        contract: Contract,
        case: GivenCase,
        loops: Loops,
        rng: Generator,
        many: tuple[int, int] | None,
    ) -> GivenCase:
        definition = self.solution.program.definitions[contract.function.name]
        may_draw = draws_at_random(definition) or "seed" in case.words
        calls = many[0] if many else DRAWS if may_draw else 2
        first, *_ = answers = self.ask(contract, case, calls)
        known = Expectation([item.tolist() for item in first], loops.iterated)
        if loops.converging:
            rounds = self._rounds(contract, case)
            known.slack = self._slack(contract, case, rounds, first, loops.converging)
            if known.slack > STOPPED_EARLY:
                raise Unfit("its loop ends before it has converged")
        tolerance = KIND.tolerance(contract, _expecting(case, known))

        def agree() -> bool:
            return all(_agree(first, other, tolerance / 4) for other in answers)

        if calls == DRAWS and agree():
            answers = self.ask(contract, case, AGREEING_DRAWS)
        if agree():
            self._require_steady(contract, case, first, tolerance, rng)
        else:
            known.chance = self._chance(contract, case, answers, many)
        return _expecting(replace(case, family=CENSUS) if many else case, known)

    def _has_history(self, contract: Contract, case: GivenCase, answer: Answer) -> bool:
        """Right loops stop at different times. With smaller data this one stops sooner, which
        shows in the length of a history, or in a count."""

        def outline(items: Answer) -> list[object]:
            counts = (len(items) > 1 and not i.ndim and i > 1 and i == i.round() for i in items)
            return [float(i) if n else i.shape for i, n in zip(items, counts, strict=True)]

        scaled = case.words.keys() & {"y", "alpha", "alphas", "l1", "beta", "start", "intercept"}
        smaller = case.words | {word: case.words[word] * RETRY_SCALE for word in scaled}
        return outline(self.ask(contract, replace(case, words=smaller))[0]) != outline(answer)

    def _require_steady(
        self, contract: Contract, case: GivenCase, answer: Answer, tolerance: float, rng: Generator
    ) -> None:
        """A tie, a corner or a singular matrix shows as a jump. Only a count may jump at 0."""
        counts = all((item == item.round()).all() for item in answer)
        nudges = {
            word: NUDGE * rng.normal(size=np.shape(value)) * (np.abs(value) + (not counts))
            for word, value in case.words.items()
            if np.asarray(value).dtype.kind == "f" and word not in inputs.EXACT
        }
        for sign in (1, -1):
            words = case.words | {word: case.words[word] + sign * by for word, by in nudges.items()}
            if not _agree(answer, self.ask(contract, replace(case, words=words))[0], tolerance / 4):
                raise Unfit("the least change in them changes its answer")

    def _chance(
        self,
        contract: Contract,
        case: GivenCase,
        answers: list[Answer],
        many: tuple[int, int] | None,
    ) -> Chance:
        first = answers[0]
        single = sum(item.size for item in first) == 1 and bool(first[0] == first[0].round())
        if (single and not many) or len(answers) < DRAWS:
            answers = self.ask(contract, case, SINGLE_DRAWS if single else DRAWS)
        if len({tuple(item.shape for item in answer) for answer in answers}) > 1:
            raise Unfit("the shape of its answer is random")
        seen = list(map(views, answers))
        tables = {name: np.array([each[name] for each in seen]) for name in seen[0]}
        bounds = {name: (t.min(0).tolist(), t.max(0).tolist()) for name, t in tables.items()}
        if many:
            return Chance(many[1], bounds, census=census(answers))
        draws = tables["numbers"]
        values, counts = np.unique(draws, return_counts=True)
        few = single and counts.min() >= SINGLE_DRAWS / 10 and len(values) <= 6
        calls = SINGLE_DRAWS if single else STUDENT_DRAWS
        # Whether it varies and repeats depends on its own seeds, so those are put back.
        own = self.ask(contract, case, calls, own_seeds=True)
        changes = [not _agree(own[0], answer, 1e-12) for answer in own[1:]]
        wide = np.ptp(draws, axis=0).max() >= np.ptp(draws) / 2 and draws.size > len(draws) * 10
        distinct = len(np.unique(draws, axis=0)) == len(draws)  # or a right one may well repeat
        varies = any(changes) and bool(few or (distinct and (wide or "seed" in case.words)))
        repeats = "seed" in case.words and not changes[-1] and not single
        return Chance(calls, bounds, values.tolist() if few else [], varies, repeats)


def unanswered(contract: Contract, drawn: dict[str, Any]) -> GivenCase:
    words = {word: value for word, value in drawn.items() if word in contract.function.words}
    like = Design.of(contract.convention), drawn["X"], drawn["y"], np.zeros(1), np.zeros((1, 1))
    return GivenCase(contract.kind, "drawn", *like, words=words)


def probe(contract: Contract, number: int = 0) -> GivenCase:
    """The same whatever the seed."""
    return unanswered(contract, inputs.large(contract, number, np.random.default_rng(number)))


def _expecting(case: GivenCase, expectation: Expectation) -> GivenCase:
    nonzero = any(item.any() for item in expectation.arrays)
    return replace(case, expectation=expectation, truth=np.full((1, 1), float(nonzero)))


def _agree(one: Answer, other: Answer, tolerance: float) -> bool:
    return [item.shape for item in one] == [item.shape for item in other] and all(
        np.abs(a - b).max(initial=0) <= allowance(a, tolerance)
        for a, b in zip(one, other, strict=True)
    )


def echoes(case: GivenCase, answer: Answer) -> list[bool]:
    """For each item, whether it is just one of the arrays that went in."""
    arrays = [value for value in case.words.values() if np.size(value) > 1]
    return [any(_agree([item.squeeze()], [a], 1e-6) for a in arrays) for item in answer]
