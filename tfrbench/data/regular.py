"""Series as they were read → series with one row for each step.

No value here is made from a later period's: gaps are only marked, and `Window` fills them from its own history.
"""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from ..errors import UserError
from ..protocol import Array, Times
from .flags import flag_events
from .frequency import Frequency, infer_frequency, parse_frequency
from .raw import RawSeries, Reading
from .series import Clock, Series
from .settings import MAX_VALUES, DatasetSettings
from .times import DAY, Integers, from_local, to_local

_LONGEST_CLOSURE = 4  # working days; where weekends have no rows, so short an absence is a holiday


@dataclass(frozen=True)
class Regular:
    series: list[Series]
    frequency: Frequency
    notes: list[str]


def regularise(reading: Reading, settings: DatasetSettings) -> Regular:
    found = [_in_order(one) for one in reading.series]
    source = _source_frequency(found, reading, settings)
    target = parse_frequency(settings.resample, "dataset.resample") if settings.resample else None
    frequency = target or source
    if frequency is None:
        raise UserError(
            f"{reading.sources[0]}: no series has two different times ({reading.layout}). "
            "Set dataset.time_column or dataset.id_column, if those are wrong."
        )
    if target is not None:
        _check_resampling(source, target, reading, settings)

    tally, series, size = Counter[str](), [], 0
    # A log of transactions has rows only where something happened; a meter owes one for every step.
    summed = target is not None and settings.aggregate == "sum"
    metered = source if summed and source and all(_is_regular(one, source, reading.zone) for one in found) else None
    partial = _partial_periods(found, frequency, reading.zone) if summed and metered is None else None
    clock: Clock = "known" if settings.timezone or reading.zone != "UTC" else reading.clock
    for one in found:
        if target is None or metered is not None:
            one = _without_repeats(one, reading, settings, tally)
        if target is not None:
            one = _resampled(one, target, metered, reading.zone, settings, tally)
        if partial is not None:
            short = np.isin(one.times, partial)
            tally["partial"] += int(short.sum())
            one = one.take(~short)
        if not len(one.times):
            continue
        if settings.missing != "drop" or target is not None:
            blank = 0.0 if summed and metered is None else np.nan
            one = _on_grid(one, frequency, reading, blank, MAX_VALUES - size, tally)
            if tally["zeros"] and settings.event_columns:
                raise UserError(
                    f"{reading.sources[0]}: series {one.id!r} has periods with no transaction, and so with no flag. "
                    "dataset.event_columns would show a forecaster which ones they are. Drop it, and list the planned "
                    "dates in an events file (events=file)."
                )
        events = flag_events(one.id, one.times, one.flags, reading.flag_texts, frequency, reading.zone)
        times, values = _marked(one, settings.missing == "drop", tally)
        size += values.size
        if len(times):
            made = Series(one.id, times, values, reading.channels, 1, settings.description, reading.zone, events)
            series.append(replace(made, dated=reading.dated, clock=clock))
    tally["emptied"] = len(found) - len(series)
    return Regular(series, frequency, [_NOTES[what].format(count) for what, count in tally.items() if count])


_NOTES = {
    "merged": "{:,} row(s) repeat an earlier time, and were combined by dataset.aggregate.",
    "partial": "Dropped {:,} period(s) at a series' start or end, whose sums would be only partial.",
    "closed": "{:,} working day(s) have no row, and count as holidays: the next row is the next step.",
    "absent": "{:,} step(s) have no row, and count as missing. If nothing is due then, set dataset.missing=drop.",
    "zeros": "{:,} period(s) have no row, and sum to 0.",
    "infinite": "{:,} infinite value(s) count as missing.",
    "dropped": "Dropped {:,} row(s) with a missing value; the other rows count as steps.",
    "emptied": "Left out {:,} series with no row left.",
}


def _in_order(one: RawSeries) -> RawSeries:
    ticks = one.times.view(np.int64)
    return one.take(np.argsort(ticks, kind="stable")) if (ticks[1:] < ticks[:-1]).any() else one


def _source_frequency(found: list[RawSeries], reading: Reading, settings: DatasetSettings) -> Frequency | None:
    if reading.frequency is not None:
        return reading.frequency
    if reading.dated and settings.frequency is not None:
        return parse_frequency(settings.frequency, "dataset.frequency")
    if reading.dated:
        return infer_frequency([one.times for one in found], reading.zone)
    gaps = np.concatenate([np.diff(one.times.view(np.int64)) for one in found])
    return Frequency("step", max(1, int(np.gcd.reduce(gaps))))


def _check_resampling(source: Frequency | None, target: Frequency, reading: Reading, settings: DatasetSettings) -> None:
    if not reading.dated:
        raise UserError(f"{reading.sources[0]} has no dates to resample. Set dataset.start and dataset.frequency.")
    if settings.aggregate is None:
        raise UserError(
            "dataset.resample needs to know how rows combine. "
            "Add dataset.aggregate=sum for amounts, mean for levels, or min, max, first or last."
        )
    if source is not None and target.seconds < 0.9 * source.seconds:
        raise UserError(
            f"dataset.resample={settings.resample} is finer than the data, which is {source}. "
            "Values between rows would have to be made from later ones; choose a longer period."
        )


def _without_repeats(one: RawSeries, reading: Reading, settings: DatasetSettings, tally: Counter[str]) -> RawSeries:
    repeats = one.times[1:] == one.times[:-1]
    if not repeats.any():
        return one
    if settings.aggregate is not None:
        tally["merged"] += int(repeats.sum())
        return _aggregated(one, one.times, settings.aggregate)[0]
    at = int(repeats.argmax())
    when = to_local(one.times[at : at + 1], reading.zone)[0]
    hour = when.astype("datetime64[h]").view(np.int64) % 24
    autumn = reading.dated and reading.zone == "UTC" and 1 <= hour <= 3 and repeats.mean() < 0.1
    causes = ["If the clocks went back then, set dataset.timezone, as in dataset.timezone=Europe/Berlin."] * bool(
        autumn
    )
    causes += [
        "If the rows are different series, set dataset.id_column; to combine them, dataset.aggregate=sum or mean."
    ]
    raise UserError(
        f"{reading.where(one, at + 1)}: series {one.id!r} has {_shown(one, at, reading)} twice "
        f"(first at {reading.where(one, at)}). {' '.join(causes)}"
    )


def _aggregated(one: RawSeries, periods: Times, how: str) -> tuple[RawSeries, Integers]:
    """A row for each period, and how many it was made of. A sum with a missing part is missing; the others skip it."""
    starts = np.flatnonzero(np.append(True, periods[1:] != periods[:-1]))
    present = ~np.isnan(one.values)
    with np.errstate(invalid="ignore", over="ignore"):
        if how == "sum":
            values = np.add.reduceat(one.values, starts)
        elif how == "mean":
            values = np.add.reduceat(np.where(present, one.values, 0), starts) / np.add.reduceat(present * 1, starts)
        elif how in ("min", "max"):
            values = (np.fmin if how == "min" else np.fmax).reduceat(one.values, starts)
        else:
            rows = np.where(present, np.arange(len(periods))[:, None], np.nan)
            picked = (np.fmin if how == "first" else np.fmax).reduceat(rows, starts)
            values = np.take_along_axis(one.values, np.where(np.isnan(picked), starts[:, None], picked).astype(int), 0)
    merged = replace(
        one.take(starts), times=periods[starts], values=values, flags=np.maximum.reduceat(one.flags, starts)
    )
    return merged, np.diff(starts, append=len(periods))


def _is_regular(one: RawSeries, frequency: Frequency, zone: str) -> bool:
    """Whether the rows keep to the frequency, apart from gaps and the odd repeat."""
    distinct = one.times[np.append(True, one.times[1:] != one.times[:-1])]
    return len(distinct) >= 0.95 * len(one.times) and frequency.positions(distinct, zone)[1] is None


def _partial_periods(found: list[RawSeries], target: Frequency, zone: str) -> Times | None:
    """The weeks or months that a log starts or ends in the middle of."""
    if target.seconds <= DAY:
        return None
    ends = np.array([min(one.times[0] for one in found), max(one.times[-1] for one in found)])
    noons = to_local(ends, zone).astype("datetime64[D]") + np.array([-12, 36], "timedelta64[h]")
    return target.floor(from_local(noons.astype("datetime64[s]"), zone), zone)


def _resampled(
    one: RawSeries,
    target: Frequency,
    metered: Frequency | None,
    zone: str,
    settings: DatasetSettings,
    tally: Counter[str],
) -> RawSeries:
    """Each period is labelled by its start. A sum of `metered` rows needs every one of them."""
    merged, counts = _aggregated(one, target.floor(one.times, zone), str(settings.aggregate))
    if metered is None:
        return merged
    places = metered.positions(one.times, zone)[0]
    steps = _skipping_closures(places, metered)[0]
    gaps = np.flatnonzero(np.diff(steps) > 1)
    # A period is short if the step after one of its rows, or the step before, is absent and lies inside it.
    ends, starts = np.append(gaps, len(steps) - 1), np.append(0, gaps + 1)
    periods = np.repeat(np.arange(len(counts)), counts)
    short = np.zeros(len(counts), bool)
    for rows, direction in ((ends, 1), (starts, -1)):
        beside = target.floor(metered.times(one.times[0], places[rows] + direction, zone), zone)
        short[periods[rows][beside == merged.times[periods[rows]]]] = True
    merged.values[short] = np.nan
    short[1:-1] = False
    tally["partial"] += int(short.sum())
    return merged.take(~short)


def _skipping_closures(steps: Integers, frequency: Frequency) -> tuple[Integers, int]:
    """The steps with holidays taken out, and how many those were."""
    if not frequency.skips_days:
        return steps, 0
    absent = np.diff(steps, prepend=-1) - 1
    closed = np.cumsum(np.where(absent <= _LONGEST_CLOSURE, absent, 0))
    return steps - closed, int(closed[-1])


def _on_grid(
    one: RawSeries, frequency: Frequency, reading: Reading, blank: float, room: int, tally: Counter[str]
) -> RawSeries:
    """With a row of `blank` for each absent step."""
    places, misfit = frequency.positions(one.times, reading.zone)
    if misfit is not None:
        raise UserError(
            f"{reading.where(one, misfit)}: {_shown(one, misfit, reading)} does not fit the frequency ({frequency}) of "
            f"series {one.id!r}. Set dataset.resample and dataset.aggregate to gather rows into periods, "
            "dataset.missing=drop to count rows as steps, or dataset.frequency or dataset.timezone if one is wrong."
        )
    steps, closed = _skipping_closures(places, frequency)
    length = int(steps[-1]) + 1
    tally["closed"] += closed
    if length == len(steps):
        return one
    if length * one.values.shape[1] > room or length > max(100_000, 100 * len(steps)):
        at = int(np.diff(steps).argmax()) + 1
        raise UserError(
            f"{reading.where(one, at)}: {_shown(one, at, reading)} comes {steps[at] - steps[at - 1]:,} steps "
            f"({frequency}) after the time before it, so series {one.id!r} would be nearly all gaps. "
            "Correct the time, or set dataset.resample or dataset.missing=drop."
        )
    tally["absent" if np.isnan(blank) else "zeros"] += length - len(steps)
    before = np.searchsorted(steps, np.arange(length), "right") - 1
    times = frequency.times(one.times[0], places[before] + np.arange(length) - steps[before], reading.zone)
    values, flags = np.full((length, one.values.shape[1]), blank), np.zeros((length, one.flags.shape[1]), np.int32)
    times[steps], values[steps], flags[steps] = one.times, one.values, one.flags
    return replace(one.take(before), times=times, values=values, flags=flags)


def _marked(one: RawSeries, drop: bool, tally: Counter[str]) -> tuple[Times, Array]:
    """With NaN for each missing value, or without those rows."""
    finite = np.isfinite(one.values)
    if finite.all():
        return one.times, one.values
    tally["infinite"] += int(np.isinf(one.values).sum())
    if not drop:
        return one.times, np.where(finite, one.values, np.nan)
    kept = finite.all(axis=1)
    tally["dropped"] += int((~kept).sum())
    return one.times[kept], one.values[kept]


def _shown(one: RawSeries, at: int, reading: Reading) -> str:
    if not reading.dated:
        return f"step {one.times.view(np.int64)[at]}"
    return str(to_local(one.times[at : at + 1], reading.zone)[0]).replace("T", " ").removesuffix(" 00:00:00")
