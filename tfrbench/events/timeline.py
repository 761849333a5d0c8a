"""The time that a window covers, and the events that touch it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from ..protocol import Description, Event

DAY = timedelta(days=1)
_SHORTEST_MONTH = 28 * DAY


@dataclass(frozen=True, slots=True)
class Span:
    """From the start of the history's first step to the end of the horizon's last, in the series' time zone."""

    start: datetime
    end: datetime
    cutoff: datetime
    zone: ZoneInfo


class Entry(NamedTuple):
    """An event with its times as POSIX seconds, which compare fast and across zones."""

    start: float
    end: float
    published: float  # infinite where unknown
    event: Event


class Timeline:
    """Events, indexed so that a window's look-up costs little however many there are."""

    def __init__(self, events: Iterable[Event]) -> None:
        self._entries = sorted(map(entry, events), key=lambda found: found.start)
        self._starts = np.array([found.start for found in self._entries])
        self._ends = np.array([found.end for found in self._entries])
        self._latest_ends = np.maximum.accumulate(self._ends)

    def touching(self, start: float, end: float) -> list[Entry]:
        first, stop = self._latest_ends.searchsorted(start, "right"), self._starts.searchsorted(end)
        rows = (self._ends[first:stop] > start).nonzero()[0] + first
        return [self._entries[row] for row in rows.tolist()]


def entry(event: Event) -> Entry:
    start = event.event_time
    end = event.end_time or end_of(start.date(), start.tzinfo)
    published = event.published_at.timestamp() if event.published_at else np.inf
    # An instant still touches the step that it falls in.
    return Entry(start.timestamp(), max(end.timestamp(), start.timestamp() + 1), published, event)


def start_of(day: date, zone: tzinfo | None) -> datetime:
    return datetime.combine(day, time.min, zone)


def end_of(day: date, zone: tzinfo | None) -> datetime:
    """The midnight that follows `day`."""
    return start_of(day + DAY, zone) if day < date.max else datetime.combine(day, time.max, zone)


def published_on(day: date, zone: tzinfo | None) -> datetime:
    """When news that has only a date is sure to have been out: that day's last second."""
    return datetime.combine(day, time(23, 59, 59), zone)


def span_of(description: Description) -> Span | None:
    """None for undated data, on which no event can be placed."""
    history, horizon, cutoff = description.history_times, description.horizon_times, description.cutoff
    if history is None or cutoff is None or not len(history):
        return None
    latest: list[datetime] = history[-4:].tolist() + ([] if horizon is None else horizon[-4:].tolist())
    start, last = history[0].item(), latest[-1]
    # The shortest gap is the step: a longer one holds a weekend or a night's closure.
    step = min((later - earlier for earlier, later in pairwise(latest[-4:]) if later > earlier), default=DAY)
    if step < _SHORTEST_MONTH:
        end = last + step
    elif last.day >= 26:  # stamped with the period's last (working) day
        start, end = _month_start(start, 1 - _months(step)), _month_start(last, 1)
    else:
        end = _month_start(last, _months(step))
    zone = ZoneInfo(description.timezone)
    return Span(start.replace(tzinfo=zone), end.replace(tzinfo=zone), cutoff, zone)


def _months(step: timedelta) -> int:
    return round(step.days / 30.44)


def _month_start(moment: datetime, months_on: int) -> datetime:
    year, month = divmod(moment.year * 12 + moment.month - 1 + months_on, 12)
    return datetime(year, month + 1, 1)
