"""A window as text for a prompt. Everything here is made from a `ForecastView`, and so from the history alone."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from zoneinfo import ZoneInfo

import numpy as np

from ..protocol import Array, Event, ForecastView, Times

_WEEKDAYS = np.array([" Thu", " Fri", " Sat", " Sun", " Mon", " Tue", " Wed"])  # NumPy's day 0 was a Thursday
_DIGITS = 4  # numbers are shown to this many significant digits of a channel's typical step
_LONGEST_PROFILE = 24  # steps of a season to list; of a longer one, only the peak and the trough


def history_table(view: ForecastView) -> str:
    """CSV: a row for each step of the history."""
    labels = _labels(view, view.description.history_times, 1 - len(view.history), len(view.history))
    return _table(view, labels, view.history)


def horizon_table(view: ForecastView, forecast: Array | None = None) -> str:
    """The horizon's steps, numbered from 1; as CSV with the values of `forecast` (horizon × channel), if given."""
    labels = _labels(view, view.description.horizon_times, 1, view.horizon)
    if view.description.horizon_times is not None:
        labels = [f"{step}: {label}" for step, label in enumerate(labels, 1)]
    return "\n".join(labels) if forecast is None else _table(view, labels, np.asarray(forecast, dtype=float))


def event_list(view: ForecastView, events: Iterable[Event]) -> str:
    """A numbered line for each event."""
    zone = ZoneInfo(view.description.timezone) if view.description.cutoff is None else view.description.cutoff.tzinfo
    lines = []
    for number, event in enumerate(events, 1):
        # An event without an end covers its own calendar day, which another zone would shift.
        moments = (event.event_time.astimezone(zone), event.end_time.astimezone(zone)) if event.end_time else ()
        when = " until ".join(f"{moment:%Y-%m-%d %H:%M}" for moment in moments or (event.event_time,))
        lines.append(f"{number}. {when.replace(' 00:00', '')}: {' '.join(event.text.split())}")
    return "\n".join(lines)


def decomposition(view: ForecastView) -> str:
    """Each channel's linear trend, seasonal profile and residuals, and how the channels move together."""
    description, steps = view.description, len(view.history)
    season = description.season if steps >= 2 * description.season else 1
    labels = _labels(view, description.history_times, 1 - steps, steps)
    time, phase = np.arange(steps), (np.arange(steps) - steps) % season  # phase 0 is that of the horizon's first step
    lines = []
    for name, values in zip(description.channels, view.history.T, strict=True):
        # Trend and profile are fitted together, or a seasonal swing would pass for a slope.
        mean_time, mean_value = (np.bincount(phase, series) / np.bincount(phase) for series in (time, values))
        offset = time - mean_time[phase]
        slope = offset @ (values - mean_value[phase]) / max(offset @ offset, 1e-12)
        intercepts = mean_value - slope * mean_time
        profile, residuals = intercepts - intercepts.mean(), values - slope * time - intercepts[phase]
        level, rate, spread, recent = _numbers(
            [intercepts.mean() + slope * (steps - 1), slope, residuals.std(), residuals[-max(season, 3) :].mean()],
            values,
        )
        largest = np.argsort(-np.abs(residuals), kind="stable")[:3]
        sizes = _numbers(residuals[largest], values)
        lines += [
            f"Channel {name}",
            f"- Trend: {level} at the last step, changing by {rate} a step.",
            f"- Seasonality: {_profile(profile, values)}",
            f"- Residuals: standard deviation {spread}, recent mean {recent}; largest "
            + ", ".join(f"{size} at {labels[row]}" for size, row in zip(sizes, largest, strict=True)),
        ]
    return "\n".join(lines + _correlations(view))


def _profile(profile: Array, values: Array) -> str:
    if len(profile) == 1:
        return "none estimated."
    offsets = _numbers(profile, values)
    if len(profile) <= _LONGEST_PROFILE:
        return f"period {len(profile)}; offsets from the trend, starting at horizon step 1: {', '.join(offsets)}."
    peak, trough = profile.argmax(), profile.argmin()
    return (
        f"period {len(profile)}; peak {offsets[peak]} at horizon step {peak + 1}, "
        f"trough {offsets[trough]} at horizon step {trough + 1}."
    )


def _correlations(view: ForecastView) -> list[str]:
    """Each channel's closest partner, by the correlation of their changes."""
    names, changes = view.description.channels, np.diff(view.history, axis=0)
    if len(names) < 2 or len(changes) < 3:
        return []
    with np.errstate(invalid="ignore", divide="ignore"):
        matrix = np.nan_to_num(np.atleast_2d(np.corrcoef(changes.T)))
    partners = (np.abs(matrix) - 2 * np.eye(len(names))).argmax(axis=1)
    pairs = sorted({(min(one, other), max(one, other)) for one, other in enumerate(partners.tolist())})
    return [f"Changes in {names[a]} and {names[b]} have a correlation of {matrix[a, b]:.2f}." for a, b in pairs]


def _table(view: ForecastView, labels: Sequence[str], values: Array) -> str:
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(["time", *view.description.channels])
    columns = [_numbers(column, past) for column, past in zip(values.T, view.history.T, strict=True)]
    return header.getvalue() + "\n".join(map(",".join, zip(labels, *columns, strict=True)))


def _numbers(numbers: Iterable[float], history: Array) -> list[str]:
    """Rounded by the history's step size and not by magnitude, so that 1000000.1 and 1000000.2 stay apart."""
    step = float(np.abs(np.diff(history)).mean()) if len(history) > 1 else 0.0
    decimals = max(0, _DIGITS - 1 - math.floor(math.log10(step))) if 0 < step < math.inf else 12
    return [f"{number:.15g}" for number in (np.round(np.asarray(numbers), min(decimals, 100)) + 0.0).tolist()]


def _labels(view: ForecastView, times: Times | None, first: int, count: int) -> list[str]:
    """Times as briefly as the history allows, with the weekday; or, for undated data, steps counted from the cutoff."""
    if times is None:
        return [f"t{step:+d}" for step in range(first, first + count)]
    past = view.description.history_times
    seconds = (times if past is None else np.concatenate([past, times])).astype(np.int64)
    labels = np.datetime_as_string(times, "s" if (seconds % 60).any() else "m" if (seconds % 86400).any() else "D")
    if len(seconds) > 1 and seconds[1] - seconds[0] < 7 * 86400:
        labels = np.char.add(labels, _WEEKDAYS[times.astype(np.int64) // 86400 % 7])
    return list(labels.tolist())
