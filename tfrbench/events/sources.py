"""The configured sources as one: everything about a window for construction, or only what was known at its cutoff."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..data.series import Series
from ..protocol import Event, ForecastView
from .settings import EventsSettings
from .timeline import Entry, Span, Timeline, span_of

if TYPE_CHECKING:
    from .calendar import HolidayCalendar
    from .file import EventsFile
    from .wikipedia import CurrentEvents


class EventSources:
    """Safe to share between threads. Events come in order of time, then of text."""

    def __init__(
        self, calendar: "HolidayCalendar | None", file: "EventsFile | None", news: "CurrentEvents | None"
    ) -> None:
        self._calendar, self._file, self._news = calendar, file, news
        self._own: dict[str, tuple[Sequence[Event], Timeline]] = {}

    def find(self, view: ForecastView, queries: Sequence[str] = (), own: Sequence[Event] = ()) -> tuple[Event, ...]:
        """The events that touch the window, later news included. For construction only."""
        span = span_of(view.description)
        if span is None:
            return ()
        entries = self._listed(view.description.series, span, own)
        if self._news:
            entries += self._news.with_hindsight(span, " ".join([view.description.text, *queries]))
        return _in_order(entries)

    def known(self, view: ForecastView, own: Sequence[Event] = ()) -> tuple[tuple[Event, ...], int]:
        """The events that touch the window and were public at its cutoff, and how many others were withheld."""
        span = span_of(view.description)
        if span is None:
            return (), 0
        entries = self._listed(view.description.series, span, own)
        if self._news:
            entries += self._news.at_cutoff(span, view.description.text)
        cutoff = span.cutoff.timestamp()
        public = [found for found in entries if found.published <= cutoff]
        return _in_order(public), len(entries) - len(public)

    def notes(self, series: Iterable[Series]) -> tuple[str, ...]:
        """Notes on events that can't reach these series. A run calls it first: it refuses clocks that don't compare."""
        series = list(series)
        for one in series:
            if self._file:
                self._file.check(one)
            if self._news:
                self._news.check(one)
        notes = list(self._file.notes(series)) if self._file else []
        if (self._calendar or self._file or self._news) and not all(one.dated for one in series):
            notes.append("Series with no dates get no events. Date them with dataset.start and dataset.frequency.")
        return tuple(notes)

    def _listed(self, series: str, span: Span, own: Sequence[Event]) -> list[Entry]:
        timelines = [self._own_timeline(series, own)] if own else []
        if self._file:
            timelines += self._file.timelines(series, span.zone.key)
        if self._calendar:
            timelines.append(self._calendar.timeline(span.start.year, span.end.year, span.zone))
        start, end = span.start.timestamp(), span.end.timestamp()
        return [found for timeline in timelines for found in timeline.touching(start, end)]

    def _own_timeline(self, series: str, own: Sequence[Event]) -> Timeline:
        own = tuple(own)  # a series' own tuple stays itself, so it is indexed once for all its windows
        kept = self._own.get(series)
        if kept is None or kept[0] is not own:
            kept = self._own[series] = own, Timeline(event for event in own if event.series in (None, series))
        return kept[1]


def open_sources(
    settings: EventsSettings, *, country: str | None, cache_dir: Path, offline: bool = False
) -> EventSources:
    """Check the settings and read the user's file. Nothing goes online until a window asks; `offline`, never."""
    calendar = file = news = None
    if settings.holidays is not None and country:
        from .calendar import HolidayCalendar

        calendar = HolidayCalendar(country)
    if settings.file is not None:
        from .file import EventsFile

        file = EventsFile(settings.file)
    if settings.wikipedia is not None:
        from .wikipedia import CurrentEvents

        news = CurrentEvents(settings.wikipedia, cache_dir, offline)
    return EventSources(calendar, file, news)


def _in_order(entries: list[Entry]) -> tuple[Event, ...]:
    entries.sort(key=lambda found: (found.start, found.event.text))
    return tuple([found.event for found in entries])
