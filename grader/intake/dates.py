"""Dates as people type them into a sheet. A doubtful one is refused, never guessed."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone, tzinfo

from dateutil import parser

_NUMERIC = re.compile(r"(?<![\w:./-])([0-9]{1,2})([/.-])([0-9]{1,2})(?![0-9:])")
_ADVICE = "Write it as in 2031-03-14 23:59, or 14 March 2031."


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """What dates such as 25/03 show about the sheet's other dates; None if nothing."""
    shown = {_order(match) for text in texts if (match := _NUMERIC.search(text))} - {None}
    return shown.pop() if len(shown) == 1 else None


def _order(match: re.Match[str]) -> bool | None:
    if int(match[3]) > 12:
        return False
    return True if int(match[1]) > 12 or match[2] == "." else None


def parse_time(text: str, near: datetime, day_first: bool | None) -> datetime:
    """Raises ValueError with the cause. A missing year is the one nearest to `near`."""
    numeric = None if re.search(r"[A-Za-z]{3}\W+[0-9]{1,2}\W", text) else _NUMERIC.search(text)
    if numeric and (order := _order(numeric)) is not None:
        day_first = order
    if numeric and day_first is None and int(numeric[1]) != int(numeric[3]):
        raise ValueError(f'in "{text}", either number could be the month. {_ADVICE}')
    # dateutil reads "UTC+2" as POSIX does, which is two hours behind.
    cleaned = re.sub(r"(?:UTC|GMT) ?(?=[+-])", "", text)
    try:
        readings = [
            parser.parse(cleaned, default=day, dayfirst=bool(numeric and day_first), tzinfos=_zone)
            for year in (near.year, near.year + 1, near.year - 1)
            for day in (datetime(year, 1, 1), datetime(year, 3, 3))
        ]
    except (parser.ParserError, OverflowError) as error:
        raise ValueError(f'"{text}" is not a date. {_ADVICE}') from error
    if readings[0] != readings[1]:
        raise ValueError(f'"{text}" lacks the day or the month. {_ADVICE}')
    wall_clock = near.replace(tzinfo=None)
    time = min(readings, key=lambda time: abs(time.replace(tzinfo=None) - wall_clock))
    if abs(time.replace(tzinfo=None) - wall_clock) > timedelta(days=366):
        raise ValueError(f'"{text}" is over a year from the deadline. {_ADVICE}')
    return time


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name:
        raise ValueError(f'"{name}" names several time zones. Write an offset, such as -05:00.')
    return None
