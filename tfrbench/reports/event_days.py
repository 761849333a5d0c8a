"""Error on the steps that an event touches, against the other steps of the same windows."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from ..data.series import Series, Window
from ..protocol import Array, Scoring
from ..protocol.scoring import history_scales, lag, scaled
from ..runs.records import EventRecord, WindowRecord
from ..runs.stored_data import stored_window
from .intervals import Estimate, bootstrap, estimate, timestamp

MOST_WINDOWS = 5000  # a larger run is sampled, so that the cost does not grow with it
_DAY = 86_400


@dataclass(frozen=True)
class Steps:
    """Mean scaled errors, as in MASE, over one kind of step."""

    count: int
    error: Estimate | None
    baseline_error: Estimate | None


@dataclass(frozen=True)
class EventDays:
    """`gap` is the paired difference in error, event steps less ordinary ones. One window in `every` was read."""

    windows: int
    every: int
    event: Steps
    ordinary: Steps
    gap: Estimate | None


class EventTally:
    """Gathers, record by record, the scored windows whose horizon holds an event."""

    def __init__(self, series: Mapping[str, Series], scoring: Scoring, fill: bool, windows: int) -> None:
        self._series, self._scoring, self._fill = series, scoring, fill
        self._every = max(1, -(-windows // MOST_WINDOWS))
        self._places: dict[str, tuple[str, float, list[int]]] = {}
        self._sums: dict[str, Array] = {}  # (event, ordinary) × (steps, error, seasonal naive's error)

    def add(self, record: WindowRecord) -> None:
        if record["status"] != "scored" or not record["events"] or record["series"] not in self._series:
            return
        if zlib.crc32(record["id"].encode(errors="backslashreplace")) % self._every:
            return
        window = stored_window(record, self._series, self._fill)
        touched = np.zeros(window.stop - window.split, dtype=bool)
        for first, stop in event_steps(record["events"], window.series, window.split, window.stop):
            touched[first:stop] = True
        if touched.any():
            forecasts = np.array([np.asarray(record["forecast"]), _seasonal_naive(window)])
            scales = history_scales(window.history[None], lag(window.series.season, self._scoring))[0]
            errors = scaled(np.abs(forecasts - window.series.values[window.split : window.stop]), scales, self._scoring)
            self._sums[record["id"]] = np.array([[on.sum(), *errors[:, on].sum(axis=1)] for on in (touched, ~touched)])
            self._places[record["id"]] = (record["series"], timestamp(record["cutoff"]), record["rows"])

    def result(self, seed: int) -> EventDays | None:
        """None if no horizon holds an event."""
        ids = sorted(self._sums)
        if not ids:
            return None
        series, cutoffs, rows = zip(*(self._places[id] for id in ids), strict=True)
        resamples, sums = bootstrap(series, cutoffs, rows, seed), np.array([self._sums[id] for id in ids])
        widening = resamples.widening(sums[:, 0, 0])
        with np.errstate(all="ignore"):
            means = [
                [resamples.sums(sums[:, kind, who]) / resamples.sums(sums[:, kind, 0]) for who in (1, 2)]
                for kind in (0, 1)
            ]
            event, ordinary = (
                Steps(int(sums[:, kind, 0].sum()), *(estimate(draws, widening, least=0) for draws in means[kind]))
                for kind in (0, 1)
            )
            return EventDays(len(ids), self._every, event, ordinary, estimate(means[0][0] - means[1][0], widening))


def event_steps(events: Sequence[EventRecord], series: Series, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """For each event, the first step that it touches and the one after its last, counted from row `start`."""
    begins, ends = _step_spans(series, start, stop)
    zone = ZoneInfo(series.timezone)
    for event in events:
        first = datetime.fromisoformat(event["event_time"])
        if event["end_time"]:
            last = datetime.fromisoformat(event["end_time"])
        else:
            last = datetime.combine(first.date(), time.max, first.tzinfo)
        since, until = _wall_clock(first, zone), _wall_clock(last, zone)
        yield int(ends.searchsorted(since, "right")), int(begins.searchsorted(max(until, since + 1)))


def _step_spans(series: Series, start: int, stop: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """When each row's period begins and ends, in wall-clock seconds."""
    times = series.local_times[start:stop].astype("datetime64[s]")
    gaps = np.diff(series.local_times[max(0, start - 4) : stop]).astype("timedelta64[s]").astype(np.int64)
    step = int(gaps[gaps > 0].min(initial=366 * _DAY))  # a longer gap holds a weekend or a night's closure
    if step < 28 * _DAY:
        return times.astype(np.int64), times.astype(np.int64) + step
    months, first = round(step / _DAY / 30.44), times.astype("datetime64[M]")
    if times[-1].item().day >= 26:  # stamped with the period's last day
        first -= months - 1
    return first.astype("datetime64[s]").astype(np.int64), (first + months).astype("datetime64[s]").astype(np.int64)


def _wall_clock(moment: datetime, zone: ZoneInfo) -> float:
    try:
        return moment.timestamp() + (moment.astimezone(zone).utcoffset() or timedelta()).total_seconds()
    except OverflowError:  # an open end, written as the year 9999
        return moment.timestamp()


def _seasonal_naive(window: Window) -> Array:
    history = window.history
    season = window.series.season if len(history) >= window.series.season else 1
    return history[-season:][np.arange(window.stop - window.split) % season]
