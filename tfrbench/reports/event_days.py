"""Error on the steps that an event touches, against the other steps of the same windows."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from functools import lru_cache
from math import floor
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from ..data.series import Series
from ..protocol import Array, Scoring
from ..protocol.scoring import history_scales, lag, scaled
from ..runs.records import EventRecord, WindowRecord
from ..runs.stored_data import stored_window
from .intervals import Estimate, bootstrap, estimate, ratio_residuals, timestamp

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
        self._sums: dict[str, Array] = {}  # (steps, error, seasonal naive's error) × (ordinary, event)

    def add(self, record: WindowRecord) -> None:
        series = self._series.get(record["series"])
        if series is None or record["status"] != "scored":
            return
        if self._every > 1 and zlib.crc32(record["id"].encode(errors="backslashreplace")) % self._every:
            return
        # Most events lie in the history, and are told apart here at little cost.
        cutoff = _wall_clock(datetime.fromisoformat(record["cutoff"]), series.timezone)
        events = [
            one for one in record["events"] if _span(one["event_time"], one["end_time"], series.timezone)[1] > cutoff
        ]
        if not events:
            return
        window = stored_window(record, self._series, self._fill)
        touched = np.zeros(window.stop - window.split, dtype=np.intp)
        for first, stop in event_steps(events, series, window.split, window.stop):
            touched[first:stop] = 1
        if touched.any():
            history, outcome = window.history, series.values[window.split : window.stop]
            scales = history_scales(history[None], lag(series.season, self._scoring))[0]
            misses = np.abs(
                np.array([record["forecast"], _seasonal_naive(history, series.season, len(outcome))]) - outcome
            )
            errors = scaled(misses, scales, self._scoring)
            self._sums[record["id"]] = np.array([np.bincount(touched, weights, 2) for weights in (None, *errors)])
            self._places[record["id"]] = (record["series"], timestamp(record["cutoff"]), record["rows"])

    def result(self, seed: int) -> EventDays | None:
        """None if no horizon holds an event."""
        ids = sorted(self._sums)
        if not ids:
            return None
        series, cutoffs, rows = zip(*(self._places[id] for id in ids), strict=True)
        resamples, sums = bootstrap(series, cutoffs, rows, seed), np.array([self._sums[id] for id in ids])
        steps, errors, baseline_errors = sums.transpose(1, 2, 0)
        ordinary, event = (
            Steps(int(count.sum()), resamples.ratio(ours, count, 0), resamples.ratio(theirs, count, 0))
            for count, ours, theirs in zip(steps, errors, baseline_errors, strict=True)
        )
        with np.errstate(all="ignore"):
            means = [resamples.sums(errors[kind]) / resamples.sums(steps[kind]) for kind in (0, 1)]
            residuals = [ratio_residuals(errors[kind], steps[kind]) / steps[kind].sum() for kind in (0, 1)]
            gap = estimate(means[1] - means[0], resamples.widening(residuals[1] - residuals[0]))
        return EventDays(len(ids), self._every, event, ordinary, gap)


def event_steps(events: Sequence[EventRecord], series: Series, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """For each event, the first step that it touches and the one after its last, counted from row `start`."""
    begins, ends = _step_spans(series, start, stop)
    for event in events:
        since, until = _span(event["event_time"], event["end_time"], series.timezone)
        yield int(ends.searchsorted(since, "right")), int(begins.searchsorted(until))


@lru_cache(maxsize=4096)
def _span(event_time: str, end_time: str | None, timezone: str) -> tuple[int, int]:
    """When an event begins and ends, in wall-clock seconds. With no end it covers its day; none is empty."""
    first = datetime.fromisoformat(event_time)
    last = datetime.fromisoformat(end_time) if end_time else datetime.combine(first.date(), time.max, first.tzinfo)
    since = _wall_clock(first, timezone)
    return since, max(_wall_clock(last, timezone), since + 1)


def _step_spans(series: Series, start: int, stop: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """When each row's period begins and ends, in wall-clock seconds."""
    times = series.local_times[max(0, start - 4) : stop].astype("datetime64[s]")
    seconds = times.view(np.int64)
    gaps = seconds[1:] - seconds[:-1]
    step = int(gaps[gaps > 0].min(initial=366 * _DAY))  # a longer gap holds a weekend or a night's closure
    if step < 28 * _DAY:
        return seconds[start - stop :], seconds[start - stop :] + step
    months, first = round(step / _DAY / 30.44), times[start - stop :].astype("datetime64[M]")
    if times[-1].item().day >= 26:  # stamped with the period's last day
        first -= months - 1
    return first.astype("datetime64[s]").view(np.int64), (first + months).astype("datetime64[s]").view(np.int64)


def _wall_clock(moment: datetime, timezone: str) -> int:
    try:
        offset = moment.astimezone(ZoneInfo(timezone)).utcoffset()
    except OverflowError:  # an open end, written as the year 9999
        offset = None
    return floor(moment.timestamp() + (offset.total_seconds() if offset else 0))


def _seasonal_naive(history: Array, season: int, horizon: int) -> Array:
    season = season if len(history) >= season else 1
    return history[-season:][np.arange(horizon) % season]
