"""Late penalties."""

import math
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta, timezone

from msgspec import Struct

from lassocheck.checks.base.schema import Late
from lassocheck.grader.intake.submission import Identity
from lassocheck.grader.results.result import Adjustment, Hold

UNTIMED_LAYOUTS = ("plain", "moodle")  # their downloads say nothing of lateness
FARTHEST_ZONES = (timezone(timedelta(hours=-12)), timezone(timedelta(hours=14)))
ENTER_TIME = "Give `submitted` in the extensions sheet, or with `override --submitted`."


class Extension(Struct, frozen=True, omit_defaults=True):
    """One student's row of the extensions sheet."""

    due: datetime | None = None
    extra_days: float = 0.0
    submitted: datetime | None = None  # replaces the download's time
    submission: str = ""  # the digest of the files that `submitted` was first used for
    unitless: float = 0.0  # a number that may be days or hours
    unread: dict[str, str] = {}  # the cells that were not understood, by heading

    @property
    def moves_deadline(self) -> bool:
        return bool(self.due or self.extra_days)


def penalty(
    identity: Identity, submission: str, score: float, late: Late, extension: Extension
) -> Adjustment | Hold | None:
    """The penalty on the files with this digest, or a doubt, or None if the score stands."""
    if not (late.due and late.percent_per_day and late.max_percent):
        return None
    for_other_files = extension.submission not in ("", submission)
    submitted = (None if for_other_files else extension.submitted) or identity.submitted
    outcome: Adjustment | Hold | None = None
    if not extension.submission and not time_fits(identity, late, extension):
        outcome = Hold(
            "time",
            "The sheet's time is late, but Canvas did not mark these files LATE. Grade a newer "
            "download, or give their own time with `override --submitted`.",
        )
    elif submitted:
        outcome = _charge(score, submitted, late, extension)
    elif for_other_files:
        outcome = Hold("time", f"The time that was given is for earlier files. {ENTER_TIME}")
    elif identity.marked_late:
        outcome = Hold("time", f"Marked late, but the download has no time for it. {ENTER_TIME}")
    elif identity.layout not in (*UNTIMED_LAYOUTS, "canvas"):
        outcome = Hold("time", f"The download has no time for it. {ENTER_TIME}")
    if extension.unitless and isinstance(outcome, Adjustment):
        return Hold(
            "setting",
            f"An extension of {extension.unitless:g} may be hours. Write it as in `3 days`, "
            "and give the sheet to `rescore --extensions`.",
        )
    # A number may be a time or an extension. Words may be the only sign that a penalty is excused.
    unexcused = isinstance(outcome, Adjustment) and not extension.moves_deadline
    for heading, text in extension.unread.items():
        if unexcused or any(map(str.isdigit, text)):
            return Hold(
                "setting",
                f'The extensions sheet has "{text}" under "{heading}", which was not used. Keep '
                "one column each for `due`, `extra days` and `submitted`, start any other heading "
                "with `note`, and give the sheet to `rescore --extensions`.",
            )
    return outcome


def time_fits(identity: Identity, late: Late, extension: Extension) -> bool:
    """Not if the sheet's time is late and Canvas's files are not: newer ones may be to come."""
    on_time_in_canvas = identity.layout == "canvas" and not identity.marked_late
    if not (on_time_in_canvas and extension.submitted and late.due):
        return True
    return _charge(0, extension.submitted, late, extension) is None


def _charge(
    score: float, submitted: datetime, late: Late, extension: Extension
) -> Adjustment | Hold | None:
    assert late.due
    due = (extension.due or late.due) + timedelta(extension.extra_days, minutes=late.grace_minutes)
    if submitted.tzinfo and not due.tzinfo:
        possible = {_days_late(submitted, due.replace(tzinfo=zone)) for zone in FARTHEST_ZONES}
    else:
        possible = {_days_late(submitted.replace(tzinfo=submitted.tzinfo or due.tzinfo), due)}
    percents = {min(days * late.percent_per_day, late.max_percent) for days in possible}
    if len(percents) > 1:
        return Hold(
            "setting",
            f"Handed in at {submitted:%Y-%m-%d %H:%M %z}, but the deadline has no time zone. "
            "Add its offset, as in 2031-03-14T23:59:00-05:00, and run `rescore --assignment`.",
        )
    days, percent = min(possible), percents.pop()
    if not days:
        return None
    reason = f"{days} day{'s' * (days > 1)} late: {percent:g}% off"
    return Adjustment("late", reason, round(score * (1 - percent / 100), 2))


def _days_late(submitted: datetime, due: datetime) -> int:
    """Days begun. Seconds do not count, so 23:59:30 meets a deadline of 23:59."""
    minutes = (submitted - due) // timedelta(minutes=1)
    return max(0, math.ceil(minutes / (24 * 60)))


def unchecked(
    identities: Iterable[Identity], late: Late, extensions: Mapping[str, Extension]
) -> list[str]:
    """The students taken to be on time only because nothing says when they handed in."""
    return [
        identity.student
        for identity in identities
        if late.percent_per_day
        and identity.layout in UNTIMED_LAYOUTS
        and not extensions.get(identity.student, Extension()).submitted
    ]
