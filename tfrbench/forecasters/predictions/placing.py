"""Windows from a vendor's table: one for each series and cutoff, placed on the dataset's own rows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...data.frequency import Frequency
from ...data.load import Collection, load_series, window_id
from ...data.series import Dataset, Series, Window
from ...data.settings import MAX_HORIZON, DatasetSettings
from ...data.times import to_local
from ...data.windows import choose_sizes
from ...errors import UserError
from ...protocol import Forecast, Times
from .columns import Rows, read_rows
from .found import Predictions, named

Positions: TypeAlias = NDArray[np.intp]


@dataclass
class _Doubts:
    """The file's row numbers, or windows' ids, for all that the user is told about."""

    off_calendar: list[int] = field(default_factory=list)
    other_actuals: list[int] = field(default_factory=list)
    no_history: list[int] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)


def read_vendor_table(
    path: Path, params: Mapping[str, Any], settings: DatasetSettings, data_dir: Path | None
) -> Predictions:
    if settings.source == "official":
        raise UserError("dataset=official takes forecasts as a JSON array of {id, Reasoning, Prediction}, not a table.")
    data = load_series(settings, data_dir)
    rows = read_rows(path, params, data.series[0], data.ids)
    by_series, unknown = _by_series(rows, data)
    context = choose_sizes(data.series, data.frequency, settings, data.horizon).context

    doubts, windows, found = _Doubts(), [], {}
    for series in data.series:
        if series.id in by_series:
            placed = list(
                _place(series, data.frequency, rows, by_series[series.id], context, settings.missing == "fill", doubts)
            )
            for window, forecast in placed[-(settings.last or 0) :]:
                windows.append(window)
                found[window.id] = forecast
    _refuse_mismatch(rows, data, found, doubts, sum(map(len, by_series.values())))

    horizons = sorted({window.stop - window.split for window in windows})
    span = f"{horizons[0]}" + (f" to {horizons[-1]}" if len(horizons) > 1 else "")
    summary = (
        f"{data.summary}; context {context or 'all history'}, horizon {span}; "
        f"{len(windows):,} window{'s' * (len(windows) > 1)} from {rows.source}: {rows.summary}"
    )
    problems: dict[str, Sequence[object]] = {
        "Windows whose forecast is incomplete, which fail": [
            f"{id} ({fault})" for id, fault in found.items() if isinstance(fault, str)
        ],
        "Series with no forecast, which have no windows": [one.id for one in data.series if one.id not in by_series],
        "Series that the dataset does not have, which are left out": unknown,
        "Rows for a time that their series does not have, which are left out": sorted(set(doubts.off_calendar)),
        "Rows with a cutoff before their series begins, which are left out": sorted(set(doubts.no_history)),
        "Rows whose own actual differs from the dataset's, which is the one scored": sorted(doubts.other_actuals),
        "Windows whose history has not all arrived either": doubts.stale,
    }
    notes = [
        f"{rows.source}: {what} ({len(ids):,}): {named([*map(str, ids)])}." for what, ids in problems.items() if ids
    ]
    if settings.stride or (settings.horizon and horizons != [settings.horizon]):
        notes.append(f"dataset.horizon and dataset.stride are not used: {rows.source} gives the cutoffs and dates.")
    return Predictions(Dataset(data.name, tuple(windows), summary, (*data.notes, *rows.notes, *notes)), found)


def _by_series(rows: Rows, data: Collection) -> tuple[dict[str, Positions], list[str]]:
    """Each series' rows, and the table's names that are no series."""
    ids, everything = [series.id for series in data.series], np.arange(len(rows.lines))
    if rows.series is None:
        if len(ids) > 1:
            raise UserError(
                f"{data.name} has {len(ids):,} series, such as {ids[0]!r}. Which column of {rows.source} names them? "
                "Give it with +forecaster.params.id_column=NAME."
            )
        return {ids[0]: everything}, []
    groups = pd.Series(everything).groupby(rows.series, sort=False).indices
    if ids == [data.name] and len(groups) == 1:  # a file of one series gives it no name that a vendor could know
        return {ids[0]: everything}, []
    spellings, exact = defaultdict(list), set(ids)
    for id in ids:
        spellings[_loose(id)].append(id)
    matched, unknown = defaultdict(list), []
    for name, positions in groups.items():
        match = [str(name)] if name in exact else spellings[_loose(str(name))]
        if len(match) == 1:
            matched[match[0]].append(positions)
        else:
            unknown.append(str(name))
    if not matched:
        raise UserError(
            f"No series of {rows.source} ({named(unknown)}) is in {data.name} ({named(ids)}). "
            "Check dataset.id_column and +forecaster.params.id_column."
        )
    return {id: np.concatenate(parts) for id, parts in matched.items()}, unknown


def _loose(id: str) -> str:
    """People change an id's case, and spreadsheets drop its leading zeros."""
    return id.lstrip("0") if id.isdigit() else normalize("NFKC", id).casefold()


def _place(
    series: Series, frequency: Frequency, rows: Rows, own: Positions, context: int | None, fill: bool, doubts: _Doubts
) -> Iterator[tuple[Window, Forecast | str]]:
    """One series' windows in cutoff order, each with its forecast or the reason why it has none."""
    own = own[np.lexsort((rows.lines[own], rows.dates[own], rows.cutoffs[own]))]
    series = _extended(series, _as_stamped(rows.dates[own], series, frequency))
    dates = _as_stamped(rows.dates[own], series, frequency)  # now among the pending rows too
    due = frequency.times(series.times[-1 - series.pending], np.ones(1, np.int64), series.timezone)[0]
    steps = series.times.searchsorted(dates)
    on_calendar = series.times[steps] == dates
    doubts.off_calendar += rows.lines[own[~on_calendar]].tolist()
    own, steps = own[on_calendar], steps[on_calendar]
    if rows.actuals is not None:
        ours, theirs = series.values[steps, rows.channels[own]], rows.actuals[own]
        differ = ~np.isclose(ours, theirs, rtol=1e-3) & ~np.isnan(ours + theirs)
        doubts.other_actuals += rows.lines[own[differ]].tolist()

    cutoffs, starts = np.unique(rows.cutoffs[own], return_index=True)
    splits = series.times.searchsorted(_as_stamped(cutoffs, series, frequency), "right")
    taken = set()
    for cutoff, split, part in zip(cutoffs, splits.tolist(), np.split(np.arange(len(own)), starts[1:]), strict=False):
        first, stop = int(steps[part[0]]), int(steps[part[-1]]) + 1
        split = min(split, first)  # a day or month that is still being forecast at the cutoff is not history
        if split == 0:
            doubts.no_history += rows.lines[own[part]].tolist()
            continue
        if stop - split > MAX_HORIZON:
            raise UserError(
                f"{rows.source}, row {rows.lines[own[part[-1]]]} is {stop - split:,} steps after its cutoff, "
                f"and the limit is {MAX_HORIZON:,}. Check its dates."
            )
        id = window_id(series, split)
        if id in taken:  # a forecast revised before any new actual came
            id += f"+{_written(cutoff, series)}"
        taken.add(id)
        if series.pending and (
            split > len(series.times) - series.pending or (cutoff >= due and due < series.times[first])
        ):
            doubts.stale.append(id)
        window = Window(id, series, max(0, split - context) if context else 0, split, stop, fill)
        yield window, _forecast(window, rows, own[part], steps[part] - split)


def _forecast(window: Window, rows: Rows, own: Positions, steps: Positions) -> Forecast | str:
    series, channels, values = window.series, rows.channels[own], rows.forecasts[own]
    numbers = np.full((window.stop - window.split, len(series.channels)), np.nan)
    given = np.isfinite(values)
    numbers[steps[given], channels[given]] = values[given]
    if (clash := given & (numbers[steps, channels] != values)).any():
        row = int(clash.argmax())
        lines = rows.lines[own[(steps == steps[row]) & (channels == channels[row])]]
        return f"rows {named([*map(str, lines)])} give different forecasts for one date"
    if np.isnan(numbers).any():
        step, channel = np.argwhere(np.isnan(numbers))[0]
        when = _written(series.local_times[window.split + step], series)
        what = f"forecast of {series.channels[channel]}" if len(series.channels) > 1 else "forecast"
        return f"no {what} for {when}; every step from the cutoff on needs one"
    # The reasoning may stand once, on every row, or in parts beside the dates that they concern.
    return Forecast(numbers, "\n".join(filter(None, dict.fromkeys(rows.reasonings[own]))))


def _written(time: np.datetime64, series: Series) -> str:
    return str(time).removesuffix("T00:00:00") if series.dated else str(time.astype(np.int64))


def _as_stamped(instants: Times, series: Series, frequency: Frequency) -> Times:
    """Each instant as the series stamps its period: one file says 1 March where another says 31 March."""
    if frequency.unit != "day" and not _on_calendar_periods(series, frequency):
        return instants
    period = "datetime64[D]" if frequency.unit == "day" else f"datetime64[{frequency.count}M]"
    periods, own = to_local(instants, series.timezone).astype(period), series.local_times.astype(period)
    rows = own.searchsorted(periods).clip(max=len(own) - 1)
    stamped: Times = np.where(own[rows] == periods, series.times[rows], instants)
    return stamped


def _on_calendar_periods(series: Series, frequency: Frequency) -> bool:
    """Whether the rows are months, or the calendar's own quarters or years. Fiscal ones can't be told from a date."""
    if frequency.unit != "month" or 12 % frequency.count:
        return False
    first = series.moment(0)
    starts, ends = (
        first.day == 1 and (first.month - 1) % frequency.count == 0,
        first.day >= 26 and first.month % frequency.count == 0,
    )
    return frequency.count == 1 or starts or ends


def _extended(series: Series, dates: Times) -> Series:
    """The series with a pending row for each later date. Rows left blank at its end have not arrived either."""
    later = np.unique(dates[dates > series.times[-1]])
    values = np.vstack([series.values, np.full((len(later), len(series.channels)), np.nan)])
    pending = int(np.isnan(values[::-1]).all(axis=1).argmin())
    return replace(series, times=np.concatenate([series.times, later]), values=values, pending=pending)


def _refuse_mismatch(
    rows: Rows, data: Collection, found: Mapping[str, Forecast | str], doubts: _Doubts, matched: int
) -> None:
    """A few stray rows are named and the run goes on, but these are signs of two files that don't belong together."""
    if 2 * len(doubts.off_calendar) > matched:
        raise UserError(
            f"Most dates of {rows.source}, such as that of row {min(doubts.off_calendar)}, are not times of the "
            f"dataset ({data.summary}). Give both the same steps and time zone; dataset.resample may help."
        )
    if not found:
        raise UserError(
            f"Every cutoff of {rows.source} is before its series begins. Give the dataset with the history."
        )
    if all(isinstance(fault, str) for fault in found.values()):
        id, fault = next(iter(found.items()))
        raise UserError(f"No window of {rows.source} has a whole forecast. In {id}: {fault}.")
