"""Formats that hold a start and a list of values for each series: Monash .tsf, GluonTS JSON lines and Arrow."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import UserError
from ..protocol import Array, Times
from .cells import clean
from .columns import select
from .files import as_utf8, listed, read_bytes
from .frequency import Frequency, parse_frequency
from .layouts import first_instant, read_layout
from .numbers import parse_numbers
from .raw import RawSeries, Reading, no_flags
from .settings import MAX_CHANNELS, DatasetSettings
from .tables import from_frame
from .times import parse_times

_FIELDS = ("item_id", "start", "target", "freq")


@dataclass(frozen=True)
class _Entry:
    row: int
    id: str
    start: object
    values: Array  # time × channel


def read_tsf(content: bytes, path: Path, settings: DatasetSettings) -> Reading:
    source = str(path)
    content, notes = as_utf8(content, source)
    lines = [(row, line) for row, raw in enumerate(content.splitlines(), 1) if (line := raw.decode().strip())]
    lines = [(row, line) for row, line in lines if not line.startswith("#")]
    tags = [line.split() for _, line in lines if line.startswith("@")]
    stated = {tag[0].lower(): " ".join(tag[1:]) for tag in tags}
    types = [tag[-1].lower() for tag in tags if tag[0].lower() == "@attribute"]
    if "@data" not in stated or not types:
        raise UserError(f"{source} lacks the @attribute and @data lines of a Monash .tsf file. Fetch it again.")
    entries: list[_Entry] = []
    for row, line in (found for found in lines if not found[1].startswith("@")):
        *fields, listing = line.split(":")
        if len(fields) != len(types):
            raise UserError(f"{source}, row {row}: {len(fields)} attribute(s), where {len(types)} are declared.")
        day, _, clock = fields[types.index("date")].strip().partition(" ") if "date" in types else ("", "", "")
        start = f"{day} {clock.replace('-', ':')}".strip() or None
        name = clean(fields[types.index("string")]) if "string" in types else str(len(entries))
        entries.append(_Entry(row, name, start, _values(listing.replace("?", "nan").split(","), source, row)))
    reading = _reading(entries, source, "Monash .tsf", stated.get("@frequency"), stated.get("@horizon"), settings)
    garbled = notes and not all(entry.id.isascii() for entry in entries)  # the archive's comments are cp1252
    return replace(reading, notes=(*(notes if garbled else ()), *reading.notes))


def read_json(content: bytes, path: Path, settings: DatasetSettings) -> Reading:
    """GluonTS entries or a table's rows, as JSON lines or one array."""
    source = str(path)
    content, notes = as_utf8(content, source)
    records = list(_records(content.decode(), source))
    if records and "historical_window" in records[0][1]:
        raise UserError(f"{source} is one of the benchmark's official files. Read it with dataset=official.")
    if not records or not isinstance(records[0][1].get("target"), list):
        table = from_frame(pd.DataFrame([record for _, record in records], dtype=object), source)
        reading = read_layout(_unnested(table.set_axis([row for row, _ in records]), source), source, settings)
    else:
        entries = [
            _Entry(
                row, clean(record.get("item_id", n)), record.get("start"), _values(record.get("target"), source, row)
            )
            for n, (row, record) in enumerate(records)
        ]
        stated = {**_metadata(path), **records[0][1]}
        reading = _gluonts(entries, stated, list(records[0][1]), source, "GluonTS JSON lines", settings)
    return replace(reading, notes=(*notes, *reading.notes))


def parse_arrow(content: bytes, source: str) -> pa.Table:
    """Hugging Face writes Arrow's stream format, and GluonTS its file format."""
    try:
        return (pa.ipc.open_file if content.startswith(b"ARROW1") else pa.ipc.open_stream)(content).read_all()
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{source} is no readable Arrow file ({error}). Fetch or save it again.") from None


def read_columnar(table: pa.Table, path: Path, settings: DatasetSettings) -> Reading:
    """An Arrow or Parquet table of GluonTS entries, or of plain rows."""
    source, names = str(path), table.column_names
    if "target" not in names or "start" not in names or not pa.types.is_nested(table["target"].type):
        return read_layout(_unnested(from_frame(table.to_pandas(), source), source), source, settings)
    ids = table["item_id"].to_pylist() if "item_id" in names else range(len(table))
    shapes = table["target._np_shape"].to_pylist() if "target._np_shape" in names else [None] * len(table)
    entries = []
    for row, (name, start, target, shape) in enumerate(
        zip(ids, table["start"].to_pandas(), table["target"].to_pandas(), shapes, strict=True), 1
    ):
        channels = list(target) if target is not None and target.dtype == object else target
        entries.append(
            _Entry(row, clean(name), start, _values(np.reshape(channels, shape) if shape else channels, source, row))
        )
    stated = _metadata(path) | ({"freq": table["freq"][0].as_py()} if "freq" in names and entries else {})
    return _gluonts(entries, stated, names, source, "Arrow", settings)


def metadata_file(path: Path) -> Path | None:
    """GluonTS keeps the frequency beside its files, or beside their train and test folders."""
    folders = [path.parent, *([path.absolute().parent.parent] if path.parent.name in ("train", "test") else [])]
    return next((file for folder in folders if (file := folder / "metadata.json").is_file()), None)


def _metadata(path: Path) -> dict[str, Any]:
    if (file := metadata_file(path)) is None:
        return {}
    return next(_records(as_utf8(read_bytes(file), str(file))[0].decode(), str(file)), (1, {}))[1]


def _records(text: str, source: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line's number, or with its place in an array."""
    decoder, at, row = json.JSONDecoder(), 0, 1
    while True:
        start = at
        while at < len(text) and text[at].isspace():
            at += 1
        if at == len(text):
            return
        try:
            found, end = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise UserError(f"{source}, row {error.lineno}: not JSON ({error.msg}). Correct that row.") from None
        except (RecursionError, ValueError) as error:
            raise UserError(f"{source}, row {row}: unreadable JSON ({error}). Correct that row.") from None
        row += text.count("\n", start, at)
        for number, record in enumerate(found, 1) if isinstance(found, list) else [(row, found)]:
            if not isinstance(record, dict):
                raise UserError(f'{source}, row {number}: expected an object like {{"start": ..., "target": [...]}}.')
            yield (
                number,
                {key.strip().lower() if key.strip().lower() in _FIELDS else key: record[key] for key in record},
            )
        row, at = row + text.count("\n", at, end), end


def _unnested(table: pd.DataFrame, source: str) -> pd.DataFrame:
    """fev's layout has a row for each series, with its times and values as lists."""
    nested = [name for name in table.columns if isinstance(table[name].iloc[0], list | np.ndarray)]
    try:
        table = table.explode(nested).infer_objects() if nested else table
    except ValueError:
        raise UserError(f"{source}: the lists in {listed(nested)} differ in length within a row.") from None
    for name in table.columns:
        if table[name].dtype == object and any(isinstance(cell, dict | list | np.ndarray) for cell in table[name]):
            raise UserError(f"{source}: {name!r} is nested. Expected plain rows, or entries with start and target.")
    return table


def _values(target: Any, source: str, row: int) -> Array:
    try:
        values = np.array(target, dtype=np.float64)
    except (ValueError, TypeError, OverflowError):
        nested = not isinstance(target, list) or any(isinstance(cell, list | dict | np.ndarray) for cell in target)
        values = (
            np.empty(0) if nested else parse_numbers(pd.Series(target, [row] * len(target), object, "target"), source)
        )
    if values.ndim not in (1, 2) or not values.size:
        raise UserError(f"{source}, row {row}: expected a target: a list of numbers, or equally long lists of them.")
    return np.ascontiguousarray(np.atleast_2d(values).T)


def _gluonts(
    entries: Sequence[_Entry],
    stated: Mapping[str, Any],
    fields: Sequence[str],
    source: str,
    layout: str,
    settings: DatasetSettings,
) -> Reading:
    frequency = stated.get("freq") or stated.get("time_granularity")
    if frequency is None and entries and isinstance(entries[0].start, pd.Period):
        frequency = entries[0].start.freqstr
    reading = _reading(entries, source, layout, frequency, stated.get("prediction_length"), settings)
    left = [name for name in fields if name not in _FIELDS and not name.endswith("._np_shape")]
    return replace(reading, notes=(*reading.notes, f"Left out field(s) {listed(left)}.")) if left else reading


def _reading(
    entries: Sequence[_Entry], source: str, layout: str, stated: object, horizon: object, settings: DatasetSettings
) -> Reading:
    for key in ("sheet", "time_column", "id_column", "event_columns"):
        if getattr(settings, key):
            raise UserError(f"{source} is no table with columns. Drop dataset.{key}.")
    if not entries:
        raise UserError(f"{source} holds no series. Fetch or export it again.")
    width = entries[0].values.shape[1]
    names = ["value"] if width == 1 else [f"channel_{n + 1}" for n in range(width)]
    channels = select(names, settings.channels or names, "channels", source)
    if len(channels) > MAX_CHANNELS:
        raise UserError(f"{source} has {width:,} channels; the limit is {MAX_CHANNELS:,}. Set dataset.channels.")
    picked = [names.index(name) for name in channels] if settings.channels else slice(None)

    dated = settings.start is not None or any(entry.start is not None for entry in entries)
    zone = (settings.timezone or "UTC") if dated else "UTC"
    frequency = _frequency(stated, source, settings) if dated else Frequency("step")
    starts = _starts(entries, source, settings) if dated else np.zeros(len(entries), "datetime64[s]")
    calendars: dict[np.datetime64, Times] = {}
    series, seen = [], Counter[str]()
    for entry, start in zip(entries, starts, strict=True):
        if len(calendars.get(start, ())) < len(entry.values):
            calendars[start] = frequency.times(start, np.arange(len(entry.values)), zone)
        times = calendars[start][: len(entry.values)]
        if entry.values.shape[1] != width:
            raise UserError(
                f"{source}, row {entry.row}: {entry.values.shape[1]} channels, where the first has {width}."
            )
        if times[-1] >= np.datetime64("9999-01-01"):
            raise UserError(f"{source}, row {entry.row}: the series runs past the year 9999. Check dataset.frequency.")
        seen[entry.id] += 1
        name = entry.id if seen[entry.id] == 1 else f"{entry.id} (row {entry.row})"
        rows = np.broadcast_to(np.int32(entry.row), len(times))
        series.append(RawSeries(name, times, entry.values[:, picked], no_flags(len(times)), rows))
    notes: tuple[str, ...] = (
        () if dated else ("There are no dates, so rows count as steps. dataset.start would date them.",)
    )
    if repeated := [name for name, count in seen.items() if count > 1]:
        notes += (f"Several entries are called {listed(repeated)}; each is a series of its own.",)
    steps = int(clean(horizon)) if clean(horizon).isdecimal() else None
    return Reading((source,), series, tuple(channels), layout, zone, dated, frequency, steps or None, notes=notes)


def _frequency(stated: object, source: str, settings: DatasetSettings) -> Frequency:
    if settings.frequency is not None:
        return parse_frequency(settings.frequency, "dataset.frequency")
    if not stated:
        raise UserError(
            f"{source} gives each series' start, but not the step between its values. "
            "Set dataset.frequency, as in dataset.frequency=M (or 15min, h, D, B, W, Q, Y)."
        )
    return parse_frequency(str(stated), f"{source} (dataset.frequency overrides it)")


def _starts(entries: Sequence[_Entry], source: str, settings: DatasetSettings) -> Times:
    if settings.start is not None:
        return np.full(len(entries), first_instant(settings))
    written = pd.Series([entry.start for entry in entries], [entry.row for entry in entries], name="start")
    starts = parse_times(written, source, settings.date_format, settings.timezone)
    if np.isnat(starts).any():
        raise UserError(
            f"{source}, row {entries[int(np.isnat(starts).argmax())].row}: this series has no start. Add one."
        )
    return starts
