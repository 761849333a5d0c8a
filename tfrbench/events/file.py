"""The user's own events, from a table with a row for each."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, time
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

from ..data.cells import MISSING
from ..data.series import Series
from ..data.tables import read_table
from ..data.times import Stamps
from ..errors import UserError
from ..protocol import Event, Times
from .columns import check_clock, find_column, own_keys, texts, time_columns
from .settings import EventsFileSettings
from .timeline import Timeline, end_of, published_on

_HEADINGS = {
    "text": ("text", "event", "description", "title", "name"),
    "event_time": ("event_time", "event_date", "start", "start_time", "start_date", "date", "time", "ds"),
    "published_at": ("published_at", "published", "announced", "announced_at"),
    "end_time": ("end_time", "end", "end_date"),
    "series": ("series", "series_id", "unique_id"),
    "source_url": ("source_url", "source", "url", "link"),
}
_TIMES = ("event_time", "published_at", "end_time")
_PERIOD = re.compile(
    r"(?i)\d{4}(\d\d)?|(\d+|[a-z]+)\W+\d+|\d+\W+[a-z]+|\d{4}m\d+|.*[qw]\d.*"
)  # 2024, May 2024, 2024-Q2


class EventsFile:
    """A time with no offset is on the series' clock, so the file is read once for each time zone."""

    def __init__(self, settings: EventsFileSettings) -> None:
        if not settings.path:
            raise UserError("events=file needs your events. Add events.file.path=FILE.")
        path = Path(settings.path).expanduser()
        self._name, self._date_format = path.name, settings.date_format
        with own_keys("events.file"):
            self._table = read_table(path, settings.sheet)
        self._columns = {key: find_column(self._table, names, path.name) for key, names in _HEADINGS.items()}
        for key in ("text", "event_time"):
            if self._columns[key] is None:
                raise UserError(
                    f"{path.name} has no column {key}; it has {', '.join(map(str, self._table.columns))}. Name the "
                    "columns text, event_time and published_at, or pick a workbook's sheet with events.file.sheet."
                )
        self._stamps, self._events, self._timeline = cache(self._read_times), cache(self._read), cache(self._index)
        self._refuse_periods()
        self._events("UTC")  # a fault shows now, before any work

    def timelines(self, series: str, zone: str) -> list[Timeline]:
        """The events of every series, and those of this one."""
        by_series = self._timeline(zone)
        return [by_series[key] for key in (None, series) if key in by_series]

    def check(self, series: Series) -> None:
        if published := self._stamps(series.timezone).get("published_at"):
            check_clock(series, published.absolute, self._name)

    def notes(self, series: Iterable[Series]) -> Iterator[str]:
        zones = {one.id: one.timezone for one in series}
        for zone in sorted(set(zones.values())):
            self._events(zone)
        events = self._events("UTC")
        yield from self._table.attrs.get("notes", ())
        if undated := sum(event.published_at is None for event in events):
            yield (
                f"{self._name}: {undated:,} of {len(events):,} events have no published_at, "
                "so no held-out forecaster sees them."
            )
        if unknown := sorted({event.series for event in events if event.series and event.series not in zones}):
            yield f"{self._name} names {len(unknown):,} series that this run does not have, such as {unknown[0]!r}."
        if unread := [str(column) for column in self._table.columns if column not in self._columns.values()]:
            yield f"{self._name}: these columns are not read: {', '.join(unread)}."

    def _is_filled(self, column: str) -> bool:
        return any(cell.lower() not in MISSING for cell in texts(self._table, column))

    def _refuse_periods(self) -> None:
        """A month would be read as its first day, and so its news would reach forecasters early."""
        for row, cell in zip(self._table.index, texts(self._table, self._columns["published_at"]), strict=True):
            if _PERIOD.fullmatch(cell):
                raise UserError(
                    f"{self._name}, row {row}: published_at is {cell!r}, which is no single day. "
                    "Give the latest day on which it may have been published."
                )

    def _index(self, zone: str) -> dict[str | None, Timeline]:
        by_series: dict[str | None, list[Event]] = {}
        for event in self._events(zone):
            by_series.setdefault(event.series, []).append(event)
        return {series: Timeline(events) for series, events in by_series.items()}

    def _read_times(self, zone: str) -> dict[str, Stamps]:
        given = {key: column for key in _TIMES if (column := self._columns[key]) and self._is_filled(column)}
        with own_keys("events.file"):
            parsed = time_columns(self._table, list(given.values()), self._name, self._date_format, zone)
        return dict(zip(given, parsed, strict=True))

    def _read(self, zone: str) -> tuple[Event, ...]:
        table, clock = self._table, ZoneInfo(zone)
        times = {key: _moments(stamps.times, clock) for key, stamps in self._stamps(zone).items()}
        cells = [texts(table, self._columns[key]) for key in ("text", "source_url", "series")]
        moments = [times.get(key, [None] * len(table)) for key in _TIMES]
        events = []
        for row, text, url, series, start, published, end in zip(table.index, *cells, *moments, strict=True):
            if not text or start is None:
                raise UserError(f"{self._name}, row {row} has no {'event_time' if text else 'text'}. Fill it in.")
            # A bare date stands for its whole day: the event lasts through it, and the news may have come late on it.
            if published and published.time() == time.min:
                published = published_on(published.date(), clock)
            if end and end.time() == time.min:
                end = end_of(end.date(), clock)
            if end and end <= start:
                raise UserError(f"{self._name}, row {row}: the event ends before it starts. Mend its end_time.")
            events.append(Event(text, url, published, start, end, series or None))
        return tuple(dict.fromkeys(events))


def _moments(instants: Times, clock: ZoneInfo) -> list[datetime | None]:
    return [moment and moment.replace(tzinfo=UTC).astimezone(clock) for moment in instants.tolist()]
