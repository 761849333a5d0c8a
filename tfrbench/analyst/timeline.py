"""Where each row of a window stands in the calendar."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from ..protocol import Event, ForecastView

Integers: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Cycle: TypeAlias = Literal["clock", "weekday", "month", "quarter", "position"]

HOUR = 3600
DAY = 24 * HOUR
EPOCH = datetime(1970, 1, 1)

_MEMORY = 4000  # older rows cost time and say little about the horizon
_UNITS = (  # the shortest and longest usual step of each, in seconds
    ("minute", 60, 60),
    ("hour", HOUR, HOUR),
    ("day", 23 * HOUR, 4 * DAY),
    ("week", 7 * DAY, 7 * DAY),
    ("month", 28 * DAY, 33 * DAY),
    ("quarter", 88 * DAY, 94 * DAY),
    ("year", 363 * DAY, 368 * DAY),
)


class Grid(NamedTuple):
    """A timeline's rows laid out by a cycle: each row's turn of it and column, and the slot that each column holds."""

    turns: Integers
    columns: Integers
    slots: Integers


@dataclass(frozen=True, eq=False)
class Timeline:
    """The last `past` rows of the history, then the `horizon`. `seconds` are wall-clock times; None if undated."""

    past: int
    horizon: int
    season: int
    seconds: Integers | None
    timezone: str = "UTC"

    @classmethod
    def of(cls, view: ForecastView) -> "Timeline":
        about = view.description
        past = min(len(view.history), max(_MEMORY, 5 * about.season))
        if about.history_times is None or about.horizon_times is None:
            return cls(past, view.horizon, about.season, None)
        seconds = np.concatenate([about.history_times[-past:], about.horizon_times]).view(np.int64)
        return cls(past, view.horizon, about.season, seconds, about.timezone)

    @property
    def times(self) -> Integers:
        if self.seconds is None:
            raise ValueError("it names dates, days or hours, but the series has no timestamps")
        return self.seconds

    @cached_property
    def step(self) -> int:
        """The usual seconds from row to row; 0 if undated."""
        if self.seconds is None:
            return 0
        gaps = np.sort(self.seconds[1:] - self.seconds[:-1])
        return max(1, int(gaps[(len(gaps) - 1) // 2]))

    @cached_property
    def unit(self) -> str:
        """What a row is called."""
        if 1 < self.unit_days <= 4 and np.ptp(np.diff(self.times)) == 0:
            return "step"  # every second day, as opposed to trading days around a weekend
        return next((name for name, least, most in _UNITS if least <= self.step <= most), "step")

    @property
    def unit_days(self) -> int:
        return round(self.step / DAY)

    @property
    def intraday(self) -> bool:
        return 0 < self.step < 23 * HOUR

    @property
    def monthly(self) -> bool:
        """Whether rows are a month or more apart."""
        return self.step >= 28 * DAY

    @cached_property
    def days(self) -> Integers:
        return self.times // DAY

    @cached_property
    def weekdays(self) -> Integers:
        """Monday is 0."""
        return (self.days + 3) % 7

    @cached_property
    def months(self) -> Integers:
        """Months since January 1970."""
        return self.times.view("datetime64[s]").astype("datetime64[M]").view(np.int64)

    def slots(self, cycle: Cycle, length: int = 1) -> Integers:
        """Each row's place in a cycle: minute of the day, weekday, month, quarter, or step from the horizon's start."""
        if cycle == "position":
            return np.arange(-self.past, self.horizon) % length
        if cycle == "clock":
            return self.times % DAY // 60
        if cycle == "weekday":
            return self.weekdays
        return self.months % 12 // (3 if cycle == "quarter" else 1)

    def grid(self, cycle: Cycle, length: int = 1) -> Grid:
        slots = self.slots(cycle, length)
        present = np.bincount(slots) > 0
        starts = self.days[1:] != self.days[:-1] if cycle == "clock" else slots[1:] <= slots[:-1]
        return Grid(np.concatenate([[0], starts.cumsum()]), (present.cumsum() - 1)[slots], np.flatnonzero(present))

    def moment(self, step: int) -> datetime:
        """The wall-clock time of a step of the horizon, from 0."""
        return EPOCH + timedelta(seconds=int(self.times[self.past + step]))

    def rows(self, event: Event) -> range:
        """The rows whose period overlaps the event. Events have no place in undated data."""
        if self.seconds is None:
            return range(0)
        if event.end_time is None:
            start = (event.event_time.date() - EPOCH.date()).days * DAY
            end = start + DAY
        else:
            start = self._wall_clock(event.event_time)
            end = max(start + 1, self._wall_clock(event.end_time))
        opens, closes = self._periods
        return range(int(closes.searchsorted(start, "right")), int(opens.searchsorted(end)))

    def _wall_clock(self, moment: datetime) -> int:
        return int((moment.astimezone(ZoneInfo(self.timezone)).replace(tzinfo=None) - EPOCH).total_seconds())

    @cached_property
    def _periods(self) -> tuple[Integers, Integers]:
        if self.monthly:
            span = round(self.unit_days / 30.4)
            first = self.months - self.months % span if self.unit in ("quarter", "year") else self.months
            opens, closes = np.array([first, first + span], "datetime64[M]").astype("datetime64[s]").view(np.int64)
            return opens, closes
        if self.unit == "day":
            return self.days * DAY, (self.days + 1) * DAY
        opens = np.maximum.accumulate(self.times)  # the wall clock goes back each autumn
        return opens, opens + self.step
