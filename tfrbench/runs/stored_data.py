"""`data.parquet`: each series that a run used, once, and the fingerprint of those values."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..data.series import Series, Window
from .records import WindowRecord

_DETAILS = ("channels", "season", "description", "timezone", "pending", "dated")


def series_of(windows: Iterable[Window]) -> list[Series]:
    return list({window.series.id: window.series for window in windows}.values())


def write_series(path: Path, series: Sequence[Series]) -> None:
    """A row for each series and time, with a column `value_N` for each channel; the rest is the file's metadata."""
    lengths = [len(one.times) for one in series]
    values = np.full((max(len(one.channels) for one in series), sum(lengths)), np.nan)
    for one, stop in zip(series, np.cumsum(lengths), strict=True):
        values[: len(one.channels), stop - len(one.times) : stop] = one.values.T
    ids = pa.DictionaryArray.from_arrays(
        np.repeat(np.arange(len(series), dtype=np.int32), lengths), [one.id for one in series]
    )
    times = pa.array(np.concatenate([one.times for one in series]), pa.timestamp("s", "UTC"))
    details = [
        {"id": one.id, "rows": len(one.times)} | {name: getattr(one, name) for name in _DETAILS} for one in series
    ]
    columns = {"series": ids, "time": times} | {f"value_{n}": channel for n, channel in enumerate(values)}
    table, steady = pa.table(columns, metadata={"tfrbench": json.dumps(details)}), {"time": "DELTA_BINARY_PACKED"}
    pq.write_table(table, path, compression="zstd", use_dictionary=["series"], column_encoding=steady)


def read_series(path: Path) -> dict[str, Series]:
    with pq.ParquetFile(path) as file:
        details = json.loads(file.schema_arrow.metadata[b"tfrbench"])
        table = file.read(columns=file.schema_arrow.names[1:])
    times = table["time"].to_numpy().astype("datetime64[s]")
    values = np.column_stack([column.to_numpy() for column in table.columns[1:]])
    series, start = {}, 0
    for one in details:
        rows, channels = slice(start, start + one.pop("rows")), tuple(one.pop("channels"))
        series[one["id"]] = Series(times=times[rows], values=values[rows, : len(channels)], channels=channels, **one)
        start = rows.stop
    return series


def stored_window(record: WindowRecord, series: Mapping[str, Series], fill: bool = False) -> Window:
    """The window that a record is about, cut from the run's own data."""
    start, split, stop = record["rows"]
    return Window(record["id"], series[record["series"]], start, split, stop, fill)


def same_values(first: Window, second: Window) -> bool:
    return first.split - first.start == second.split - second.start and np.array_equal(
        first.series.values[first.start : first.stop], second.series.values[second.start : second.stop], equal_nan=True
    )


def fingerprint(windows: Iterable[Window]) -> str:
    """SHA-256 over the windows' ids and every value and timestamp in them, whatever file or order they came in."""
    digest = hashlib.sha256()
    for window in sorted(windows, key=lambda window: window.id):
        series, rows = window.series, slice(window.start, window.stop)
        shape = [window.split - window.start, window.stop - window.split, len(series.channels)]
        digest.update(json.dumps([window.id, shape, series.season, window.fill]).encode())
        digest.update(series.times[rows].astype("<i8").tobytes())
        values = series.values[rows]
        digest.update(np.where(np.isnan(values), np.nan, values + 0.0).astype("<f8").tobytes())  # one NaN, one zero
    return digest.hexdigest()
