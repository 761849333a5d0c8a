"""A table → its series, whether it is long, wide, or has its dates across the columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import UserError
from ..protocol import Array, Times
from . import columns
from .cells import Kind, column_kind
from .files import listed
from .flags import flags_of, read_flags
from .frequency import parse_frequency
from .numbers import assumed_mark, decimal_mark, parse_numbers
from .raw import RawSeries, Reading, no_flags
from .series import Clock
from .settings import MAX_CHANNELS, MAX_VALUES, DatasetSettings
from .time_columns import find_time, months_down, time_texts, times_across
from .times import Integers, Stamps, parse_times, read_stamps, to_instants


@dataclass(frozen=True)
class _Clock:
    """A table's times. `written` is the column that they were read from, if any."""

    stamps: Stamps
    zone: str
    written: pd.Series | None
    source: str

    def instants(self, series: Integers) -> Times:
        if self.stamps.absolute or not self.stamps.dated or self.written is None:
            return self.stamps.times
        return to_instants(self.stamps.times, self.zone, self.written, self.source, series)

    def kind(self, settings: DatasetSettings) -> Clock:
        if settings.timezone or self.stamps.zone:
            return "known"
        if self.written is None or not self.stamps.absolute:
            return "wall"
        return "offsets" if self.stamps.offsets else "known"

    def notes(self) -> list[str]:
        if self.stamps.offsets and self.zone == "UTC":
            return ["The times have UTC offsets, and are shown in UTC. For local hours and days, set dataset.timezone."]
        if not self.stamps.dated:
            return ["There are no dates, so rows count as steps. dataset.start and dataset.frequency would date them."]
        return []


def read_layout(table: pd.DataFrame, source: str, settings: DatasetSettings) -> Reading:
    if table.size > MAX_VALUES:
        raise UserError(f"{source} has {table.size:,} cells; the limit is {MAX_VALUES:,}. Split it.")
    table = table if settings.time_column else months_down(table)
    kinds = {str(name): column_kind(column) for name, column in table.items()}
    periods = {} if settings.time_column else times_across(table, kinds, source)
    reading = _across(table, kinds, periods, source, settings) if periods else _down(table, kinds, source, settings)
    return replace(reading, notes=(*table.attrs.get("notes", ()), *reading.notes))


def first_instant(settings: DatasetSettings) -> np.datetime64:
    start = pd.Series([settings.start], [1], name="start")
    try:
        first: np.datetime64 = parse_times(start, "", timezone=settings.timezone)[0]
    except UserError:
        first = np.datetime64("NaT")
    if np.isnat(first):
        raise UserError(f"dataset.start={settings.start} is no time. Expected one like 2024-01-31 or 2024-01-31T09:00.")
    return first


def _down(table: pd.DataFrame, kinds: Mapping[str, Kind], source: str, settings: DatasetSettings) -> Reading:
    """A row for each time: long where an id tells the series apart, else one series, or one for each column."""
    names = list(kinds)
    flagged = columns.select(names, settings.event_columns, "event_columns", source)
    ids = columns.select(names, settings.id_column or (), "id_column", source)
    taken = {*flagged, *ids}
    named = columns.select([name for name in names if name not in taken], settings.channels or (), "channels", source)
    taken |= {name for name in named if name in (settings.channels or ())}
    timed = find_time(table, _without(kinds, taken), settings.time_column, source)
    rest = _without(kinds, {*taken, *timed})
    clock = _clock(time_texts(table, timed, source), source, settings) if timed else None
    if settings.id_column is None:
        ids = columns.find_ids(table, rest, clock.written if clock else None)
    rest = _without(rest, set(ids))
    codes, labels = columns.series_codes(table, ids, source)
    clock = _dated_by_start(clock or _row_order(table, rest, codes, source, settings), settings)

    picked = [name for name in named if name not in (*timed, *ids)] or columns.measured(rest, ids)
    if not picked:
        raise UserError(f"{source} has no column of numbers among {listed(names, 12)}. Name one in dataset.channels.")
    one_target = len(picked) == 1 and settings.series is None
    wide = (
        not ids and not named and not one_target and (settings.series is not None or not columns.are_channels(picked))
    )
    left = list(_without(rest, set(picked)))
    if wide and isinstance(settings.series, tuple):
        picked, left = [name for name in rest if any(columns.matches(name, one) for one in settings.series)], []
        if not picked:  # in a folder, another file may hold them
            empty = Reading((source,), [], ("value",), "one series for each column", clock.zone, clock.stamps.dated)
            return replace(empty, clock=clock.kind(settings))
    elif wide and isinstance(settings.series, int):
        picked = picked[: settings.series]
    if not wide and len(picked) > MAX_CHANNELS:
        raise UserError(f"{source} has {len(picked):,} channels; the limit is {MAX_CHANNELS:,}. Set dataset.channels.")

    prices = [name for name in left if kinds[name] == "number" and columns.is_price(name)]
    values, notes = _numbers(table, picked, source, settings, prices)
    flags, flag_texts = read_flags(table, flagged)
    whole = RawSeries("", clock.instants(codes), values, flags, _row_numbers(table))
    notes += clock.notes()
    if left and not named:
        hint = " Flags known in advance can be dataset.event_columns." if any(map(columns.is_flag, left)) else ""
        notes.append(f"Left out column(s) {listed(left)}; dataset.channels picks others.{hint}")
    if flagged and not clock.stamps.dated:
        raise UserError(f"{source} has no dates for dataset.event_columns. Set dataset.start and dataset.frequency.")
    layout = [f"time {listed([' + '.join(timed)])}"] if timed else []
    if wide:
        concerned = flags_of(picked, flagged)
        series = [
            replace(whole, id=name, values=values[:, at : at + 1], flags=flags[:, concerned[name]])
            for at, name in enumerate(picked)
        ]
        series = _trimmed(series, notes)
        layout.append(f"one series for each column ({listed(picked, 3)})")
    else:
        series = list(_split(whole, codes, labels))
        layout += [f"id {listed(ids)}"] * bool(ids) + [f"channel{'s' * (len(picked) > 1)} {listed(picked)}"]
    layout += [f"events {listed(flagged, 3)}"] * bool(flagged)
    channels = ("value",) if wide else tuple(picked)
    reading = Reading((source,), series, channels, "; ".join(layout), clock.zone, clock.stamps.dated)
    return replace(reading, ids=tuple(ids), flag_texts=flag_texts, notes=tuple(notes), clock=clock.kind(settings))


def _across(
    table: pd.DataFrame, kinds: Mapping[str, Kind], periods: Mapping[str, str], source: str, settings: DatasetSettings
) -> Reading:
    """A row for each series, and a column for each time."""
    if settings.channels or settings.event_columns:
        raise UserError(
            f"{source} has its dates across the columns, and a series in each row. "
            "Drop dataset.channels and dataset.event_columns; dataset.series picks rows."
        )
    rest = _without(kinds, set(periods))
    written = pd.Series(list(periods.values()), [f"{table.index[0] - 1} (the header)"] * len(periods), name="date")
    clock = _dated_by_start(_clock(written, source, settings), settings)
    if settings.id_column is None:
        labels = [name for name, kind in rest.items() if kind == "text" or columns.is_id(name)] or list(rest)[:1]
        ids = [name for name in labels if table[name].is_unique and table[name].count() == len(table)][:1] or labels
    else:
        ids = columns.select(list(rest), settings.id_column, "id_column", source)
    codes, names = columns.series_codes(table, ids, source)
    if not ids and settings.id_column is None:
        codes, names = np.arange(len(table)), [f"row {row}" for row in table.index]
    values, notes = _numbers(table, list(periods), source, settings)
    times = clock.instants(np.zeros(len(periods), np.int64))
    rows = np.repeat(_row_numbers(table), len(periods))
    whole = RawSeries("", np.tile(times, len(table)), values.reshape(-1, 1), no_flags(values.size), rows)
    series = _trimmed(list(_split(whole, np.repeat(codes, len(periods)), names)), notes)
    if left := [name for name in rest if name not in ids]:
        notes.append(f"Left out column(s) {listed(left)}, which are no dates.")
    layout = "dates across the columns" + (f"; id {listed(ids)}" if ids else "")
    reading = Reading((source,), series, ("value",), layout, clock.zone, clock.stamps.dated)
    return replace(reading, notes=(*notes, *clock.notes()), clock=clock.kind(settings))


def _without(kinds: Mapping[str, Kind], taken: set[str]) -> dict[str, Kind]:
    return {name: kind for name, kind in kinds.items() if name not in taken}


def _row_numbers(table: pd.DataFrame) -> NDArray[np.int32]:
    index = table.index
    return (
        np.arange(index.start, index.stop, dtype=np.int32)
        if isinstance(index, pd.RangeIndex) and index.step == 1
        else index.to_numpy(np.int32)
    )


def _clock(written: pd.Series, source: str, settings: DatasetSettings) -> _Clock:
    stamps = read_stamps(written, source, settings.date_format, settings.timezone)
    if (blank := np.isnat(stamps.times)).any():
        raise UserError(
            f"{source}, row {written.index[int(blank.argmax())]}: {written.name!r} is empty, so the row has no time. "
            "Fill it in, remove the row, or set dataset.time_column."
        )
    return _Clock(stamps, (settings.timezone or stamps.zone or "UTC") if stamps.dated else "UTC", written, source)


def _row_order(
    table: pd.DataFrame, kinds: Mapping[str, Kind], series: Integers, source: str, settings: DatasetSettings
) -> _Clock:
    """Each series' rows as steps, unless a column of text may be times that we can't read."""
    if texts := [name for name, kind in kinds.items() if kind == "text" and not settings.start]:
        raise UserError(
            f"{source} has no column that looks like dates (row {table.index[0]} has "
            f"{str(table[texts[0]].iloc[0])[:60]!r} under {texts[0]!r}). Set dataset.time_column and "
            "dataset.date_format; or, if there are no dates, dataset.start and dataset.frequency."
        )
    steps = pd.Series(series).groupby(series).cumcount().to_numpy()
    return _Clock(Stamps(steps.astype("datetime64[s]"), dated=False), "UTC", None, source)


def _dated_by_start(clock: _Clock, settings: DatasetSettings) -> _Clock:
    if settings.start is None:
        return clock
    if clock.stamps.dated:
        raise UserError(f"{clock.source} has dates of its own. Drop dataset.start, which is for files with none.")
    if settings.frequency is None:
        raise UserError("dataset.start needs the step between rows too. Add one like dataset.frequency=h.")
    steps, zone = clock.stamps.times.view(np.int64), settings.timezone or "UTC"
    frequency = parse_frequency(settings.frequency, "dataset.frequency")
    times = frequency.times(first_instant(settings), steps - steps.min(), zone)
    return _Clock(Stamps(times, absolute=True), zone, None, clock.source)


def _numbers(
    table: pd.DataFrame, names: Sequence[str], source: str, settings: DatasetSettings, clues: Sequence[str] = ()
) -> tuple[Array, list[str]]:
    """`clues` are columns that are not read, but may show the decimal mark."""
    cells = [table[name] for name in names]
    decimal = settings.decimal or decimal_mark([*cells[:100], *(table[name] for name in clues[:10])], source)
    parsed = [parse_numbers(column, source, decimal) for column in cells]
    values = parsed[0][:, None] if len(parsed) == 1 else np.column_stack(parsed)
    return values, [] if decimal else assumed_mark(cells[:100], source)


def _split(whole: RawSeries, codes: Integers, ids: Sequence[str]) -> Iterator[RawSeries]:
    if (codes[1:] < codes[:-1]).any():
        whole = whole.take(np.argsort(codes.astype(np.min_scalar_type(len(ids))), kind="stable"))
    ends = np.cumsum(np.bincount(codes)).tolist()
    for name, start, stop in zip(ids, [0, *ends], ends, strict=False):
        rows = slice(start, stop)
        yield RawSeries(name, whole.times[rows], whole.values[rows], whole.flags[rows], whole.rows[rows])


def _trimmed(series: Sequence[RawSeries], notes: list[str]) -> list[RawSeries]:
    """Where series share their rows, blanks at either end are the only way to say that one is shorter."""
    kept, shorter, empty = [], [], []
    for one in series:
        times = one.times[~np.isnan(one.values[:, 0])]
        if not len(times):
            empty.append(one.id)
            continue
        within = (one.times >= times.min()) & (one.times <= times.max())
        kept.append(one if within.all() else one.take(within))
        shorter += [] if within.all() else [one.id]
    notes += [f"Series {listed(shorter)} start late or end early: they are blank there."] * bool(shorter)
    notes += [f"Left out series {listed(empty)}, with no values."] * bool(empty)
    return kept
