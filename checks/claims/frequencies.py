"""Whether a random function's answers fall as often as the instructor's do.

If they do, any split of the two samples is as likely as another, whatever the distribution. So
the hypergeometric tail, which is at most exp(−`_surprise`), bounds the chance of a false alarm.
"""

from itertools import combinations_with_replacement

import numpy as np
from msgspec.structs import replace

from lassocheck.checks.cases.given import Census
from lassocheck.reference.objectives import Array

FALSE_ALARM = 1e-6  # on one case
MOST_GROUPS, MOST_VALUES = 6, 36
RECURS = 5  # times, among the instructor's answers, for a value to be counted
SAME = 1e-4  # how near a number must be, to count as that value
QUANTILES = {"least": 0, "lower quartile": 25, "median": 50, "upper quartile": 75, "most": 100}
ENDS = np.array(list(combinations_with_replacement((0, 5, 10, 25, 50, 75, 90, 95, 100), 2))).T


def census(answers: list[list[Array]]) -> Census:
    by_row = not any(np.ptp(t, axis=0).any() for t in _groups(answers, by_row=False).values())
    tallies = (np.unique(t, return_counts=True) for t in _groups(answers, by_row=by_row).values())
    recurring = (values[counts >= RECURS] for values, counts in tallies)
    found = Census(by_row, [each[_spaced(len(each), MOST_VALUES)].tolist() for each in recurring])
    return replace(found, traits=[trait.tolist() for trait in _traits(answers, found).values()])


def unlike(answers: list[list[Array]], known: Census, allowed: float) -> str:
    """What happens too seldom, if anything. Numbers within `allowed` are the same."""
    traits = _traits(answers, known)
    theirs, ours = np.array(list(traits.values()))[:, None], np.array(known.traits)[:, None]
    pooled = np.sort(np.concatenate([theirs, ours], axis=2)[:, 0])
    low, high = pooled[:, ENDS * (pooled.shape[1] - 1) // 100, None].swapaxes(0, 1)
    margins = np.array([allowed * ("count" not in name) for name in traits])[:, None, None]
    for place, sign in (("between", 1), ("not between", -1)):
        events = [
            ((low - margin <= sample) & (sample <= high + margin)) ^ (sign < 0)
            for sample, margin in ((theirs, sign * margins), (ours, 0))
        ]
        seen, usual = (each.mean(axis=2) for each in events)
        surprises = _surprise(events) * (seen < usual)
        at = np.unravel_index(surprises.argmax(), surprises.shape)
        if surprises[at] > np.log(2 * surprises.size / FALSE_ALARM):
            event = f"{list(traits)[at[0]]} is {place} {low[at][0]:.4g} and {high[at][0]:.4g}"
            return f"{event} in {seen[at]:.0%} of {len(answers)} calls, and not {usual[at]:.0%}"
    return ""


def _surprise(samples: list[Array]) -> Array:
    """For each event, the log-likelihood ratio of two rates to one."""
    seen = np.array([[each.sum(axis=2), (each == 0).sum(axis=2)] for each in samples])
    expected = seen.sum(axis=0) * seen.sum(axis=1, keepdims=True) / seen.sum(axis=(0, 1))
    return np.asarray((seen * np.log((seen + 1e-9) / (expected + 1e-9))).sum(axis=(0, 1)))


def _spaced(length: int, most: int) -> list[int]:
    return list(map(round, np.linspace(0, length - 1, min(length, most))))


def _groups(answers: list[list[Array]], *, by_row: bool) -> dict[str, Array]:
    """Each is sorted, as a right split may leave its rows in their order."""
    tables: dict[str, Array] = {}
    for number, draws in enumerate(map(np.array, zip(*answers, strict=True))):
        name = f"answer[{number}]" if len(answers[0]) > 1 else "answer"
        rows = range(draws.shape[1]) if by_row and draws.ndim > 1 else ()
        tables |= {f"{name}[{row}]": draws[:, row] for row in rows} or {name: draws}
    names = [name for name, table in tables.items() if table.size]
    chosen = (names[i] for i in _spaced(len(names), MOST_GROUPS))
    return {name: np.sort(tables[name].reshape(len(answers), -1)) for name in chosen}


def _traits(answers: list[list[Array]], known: Census) -> dict[str, Array]:
    traits, groups = {}, _groups(answers, by_row=known.by_row)
    for (name, table), values in zip(groups.items(), known.counted, strict=True):
        traits[f"the mean of {name}" if table.shape[1] > 1 else name] = table.mean(axis=1)
        for which, percent in QUANTILES.items() if table.shape[1] > 1 else ():
            traits[f"the {which} of {name}"] = np.percentile(table, percent, axis=1)
        for value in values:
            traits[f"the count of {value} in {name}"] = (abs(table - value) <= SAME).sum(axis=1)
    return traits
