"""The step between rows: its name, its calendar arithmetic, and how to infer it from times."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..protocol import Times
from .times import DAY, Integers, from_local, to_local

_EVERY_DAY, _WEEKDAYS = "1111111", "1111100"
_DAY_NAMES = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


@dataclass(frozen=True)
class Frequency:
    """`count` units. Seconds are counted in UTC, days and months on the local calendar; steps have no dates."""

    unit: Literal["second", "day", "month", "step"]
    count: int = 1
    weekmask: str = _EVERY_DAY  # the days that have rows, from Monday

    def __str__(self) -> str:
        if self.weekmask == _WEEKDAYS:
            return "business-daily"
        if self.skips_days:
            days = (name for name, kept in zip(_DAY_NAMES, self.weekmask, strict=True) if kept == "1")
            return f"daily on {' '.join(days)}"
        for (unit, size), name in reversed(_NAMES.items()):
            if unit == self.unit and self.count % size == 0:
                return (
                    _ADVERBS.get(name, f"every {name}") if self.count == size else f"every {self.count // size} {name}s"
                )
        return "undated"

    @property
    def skips_days(self) -> bool:
        return self.weekmask != _EVERY_DAY

    @property
    def seconds(self) -> float:
        """The usual length of a step."""
        return self.count * {"day": DAY, "month": 30.4375 * DAY}.get(self.unit, 1)

    @property
    def season(self) -> int:
        """The calendar's own cycle. It is never estimated from values, since those include the outcomes."""
        if self.unit == "second":
            cycle = DAY if self.count >= 300 else 3600 if self.count >= 60 else 60
            return cycle // self.count if cycle % self.count == 0 else 1
        if self.unit == "day":
            return {1: self.weekmask.count("1"), 7: 52, 14: 26, 28: 13}.get(self.count, 1)
        return 12 // self.count if self.unit == "month" and 12 % self.count == 0 else 1

    def positions(self, times: Times, zone: str) -> tuple[Integers, int | None]:
        """How many steps each of some increasing instants lies after the first, and the first row that fits no step."""
        slack = 0
        if self.unit in ("second", "step"):
            ticks, slack = times.view(np.int64), self.count // 10  # loggers are a little early or late
        elif self.unit == "month":
            ticks = to_local(times, zone).astype("datetime64[M]").view(np.int64)
        else:
            days = (to_local(times, zone).view(np.int64) // DAY).view("datetime64[D]")
            ticks, slack = days.view(np.int64), 2 * (self.count % 7 == 0)  # a holiday moves a weekly report
            if self.skips_days:
                if not (open_days := np.is_busday(days, self.weekmask)).all():
                    return ticks, int(open_days.argmin())
                ticks = np.busday_count(days[0], days, self.weekmask)
        ticks = ticks - ticks[0]
        if self.count == 1 and (ticks[1:] > ticks[:-1]).all():
            return ticks, None
        steps = (ticks + self.count // 2) // self.count
        misfit = np.abs(ticks - steps * self.count) > slack
        misfit[1:] |= steps[1:] == steps[:-1]
        return steps, int(misfit.argmax()) if misfit.any() else None

    def times(self, first: np.datetime64, steps: Integers, zone: str = "UTC") -> Times:
        """The instants that lie `steps` after the instant `first`."""
        start = np.array([first], "datetime64[s]")
        if self.unit in ("second", "step"):
            return (start.view(np.int64) + steps * self.count).astype("datetime64[s]")
        wall = to_local(start, zone)
        day = wall.astype("datetime64[D]")
        if self.unit == "day":
            days = np.busday_offset(day, steps * self.count, "forward", self.weekmask)
        else:
            month = day.astype("datetime64[M]")
            months = month + steps * self.count
            days = (months + 1).astype("datetime64[D]") - 1
            if (day + 1).astype("datetime64[M]") == month:  # not a month's end
                days = np.minimum(days, months.astype("datetime64[D]") + (day - month.astype("datetime64[D]")))
        return from_local(days + (wall - day), zone)

    def floor(self, times: Times, zone: str) -> Times:
        """The start of the period that each instant falls in. Weeks start on Monday."""
        wall = to_local(times, zone)
        if self.unit == "second":
            return (times.view(np.int64) - wall.view(np.int64) % self.count).astype("datetime64[s]")
        if self.unit == "month":
            months = wall.astype("datetime64[M]")
            starts = months - months.view(np.int64) % self.count
        else:
            days = np.busday_offset(wall.astype("datetime64[D]"), 0, "backward", self.weekmask)
            starts = days - (days.view(np.int64) + 3) % self.count  # day 0 was a Thursday
        return from_local(starts.astype("datetime64[s]"), zone)


_NAMES = {
    ("second", 1): "second",
    ("second", 60): "minute",
    ("second", 3600): "hour",
    ("day", 1): "day",
    ("day", 7): "week",
    ("month", 1): "month",
    ("month", 3): "quarter",
    ("month", 12): "year",
}
_ADVERBS = {"day": "daily"} | {name: f"{name}ly" for name in ("hour", "week", "month", "quarter", "year")}
# As pandas, GluonTS and the Monash archive spell them, in lower case.
_SPELLINGS = {
    "s|secs?|seconds?|secondly": Frequency("second"),
    "t|mins?|minutes?|minutely": Frequency("second", 60),
    "half_hourly": Frequency("second", 1800),
    "h|hours?|hourly": Frequency("second", 3600),
    "d|days?|daily": Frequency("day"),
    "b|business(-daily)?": Frequency("day", 1, _WEEKDAYS),
    "w|weeks?|weekly": Frequency("day", 7),
    "m[se]?|months?|monthly": Frequency("month"),
    "q[se]?|quarters?|quarterly": Frequency("month", 3),
    "[ya][se]?|years?|yearly|annual": Frequency("month", 12),
}


def parse_frequency(text: str, origin: str) -> Frequency:
    """`origin` is the key or the file that holds `text`."""
    for spelling, base in _SPELLINGS.items():
        found = re.fullmatch(rf"([1-9]\d{{0,5}})?[ _]?(?:{spelling})(-[a-z]{{3}})?", text.strip().lower())
        if found and not (base.skips_days and int(found[1] or 1) > 1):
            if re.fullmatch(r"\d+ms?", text):  # minutes or milliseconds to some, months to others
                break
            count = base.count * int(found[1] or 1)
            whole_days = base.unit == "second" and count % DAY == 0
            return Frequency("day", count // DAY) if whole_days else Frequency(base.unit, count, base.weekmask)
    raise UserError(f"{origin}: {text!r} is no frequency. Expected one like 15min, h, D, B, W, M, Q or Y.")


def infer_frequency(series_times: Sequence[Times], zone: str) -> Frequency | None:
    """From the commonest gap between increasing instants. None where no series has two."""
    sample = [times[:5000] for times in series_times[:: max(1, len(series_times) // 200)]]
    gaps = np.concatenate([np.diff(times.view(np.int64)) for times in sample])
    gaps = gaps[gaps > 0]
    if not len(gaps):
        return None
    if np.median(gaps) < DAY - 3600:
        return Frequency("second", _commonest(gaps))
    days = np.maximum(1, (gaps + DAY // 2) // DAY)
    usual = _commonest(days)
    months = round(usual / 30.4375)
    steady = len(days) > 3 and usual < 360 and np.mean(days % usual == 0) > 0.9  # as months never are
    if months and abs(usual - 30.4375 * months) < 3.5 and not steady:
        return Frequency("month", months)
    if usual % 7 == 0 or (usual > 1 and not (days % usual).any()):
        return Frequency("day", usual)
    for looked_at in (sample, series_times):  # the rest matters only where the sample lacks a weekday
        dates = np.unique(to_local(np.concatenate(looked_at), zone).view(np.int64) // DAY)
        if (seen := np.bincount((dates + 3) % 7, minlength=7)).all():
            break
    weekmask = "".join("1" if count else "0" for count in seen)
    return Frequency("day", 1, weekmask if seen[seen > 0].min() >= 2 or weekmask == _WEEKDAYS else _EVERY_DAY)


def _commonest(gaps: NDArray[Any]) -> int:
    values, counts = np.unique(gaps, return_counts=True)
    return int(values[counts.argmax()])
