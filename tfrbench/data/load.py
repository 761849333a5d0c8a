"""Settings in, windows out: find the files, read them, make each series regular, and cut it."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import platformdirs
from pydantic import ValidationError

from ..errors import UserError
from . import archives, columns
from .download import BUNDLED, check_pin, fetch
from .files import find_files, listed, read_bytes, stem, suffix
from .frequency import Frequency
from .gift_eval import gift_eval_files, gift_eval_season, gift_eval_sizes
from .layouts import read_layout
from .raw import Reading, combine
from .regular import regularise
from .series import Dataset, Series
from .settings import MAX_VALUES, DatasetSettings
from .tables import from_frame, parse_parquet, parse_table, with_partitions
from .times import DAY
from .windows import choose_sizes, cut, usual_length, window_id

__all__ = ["Collection", "default_data_dir", "load_dataset", "load_series", "load_windows", "source_files", "window_id"]

_MOST_NOTES = 12


@dataclass(frozen=True)
class Collection:
    """A dataset's series, before they are cut. `horizon` is the one that its files state, if any.

    `ids` are the columns that name the series.
    """

    name: str
    series: tuple[Series, ...]
    frequency: Frequency
    summary: str
    notes: tuple[str, ...] = ()
    horizon: int | None = None
    ids: tuple[str, ...] = ()


def default_data_dir() -> Path:
    """`TFRBENCH_DATA`, or else the user's cache."""
    return Path(os.environ.get("TFRBENCH_DATA") or platformdirs.user_cache_path("tfrbench") / "data").expanduser()


def load_windows(source: str | os.PathLike[str] | pd.DataFrame | pd.Series, **keys: Any) -> Dataset:
    """The windows of a built-in dataset's name, a file, folder or glob, or a DataFrame.

    `keys` are the `dataset.` keys, and `data_dir`. The result is a sequence of windows; its `summary` says what was
    inferred, and its `notes`, which are also logged as warnings, what was skipped.
    """
    data_dir = Path(given).expanduser() if (given := keys.pop("data_dir", None)) else None
    if isinstance(source, pd.DataFrame | pd.Series):
        settings = _checked(keys)
        reading = read_layout(from_frame(source, "the DataFrame"), "the DataFrame", settings)
        dataset = _windows(_collect(settings.name or "data", reading, settings), settings)
    else:
        preset = _preset(source) if isinstance(source, str) else None
        dataset = load_dataset(_checked((preset or {"path": os.fspath(source)}) | keys), data_dir)
    for note in dataset.notes:
        logging.getLogger("tfrbench").warning(note)
    return dataset


def load_dataset(settings: DatasetSettings, data_dir: Path | None = None) -> Dataset:
    if settings.source == "official":
        from .official import read_official

        return read_official(settings, data_dir or default_data_dir())
    return _windows(load_series(settings, data_dir), settings)


def load_series(settings: DatasetSettings, data_dir: Path | None = None) -> Collection:
    files, notes = _locate(settings, data_dir)
    readings, size = [], 0
    for path, digest in files.items():
        content = read_bytes(path)
        notes += check_pin(path, content, digest) if digest else []
        readings.append(read_file(content, path, settings))
        if (size := size + sum(one.values.size for one in readings[-1].series)) > MAX_VALUES:
            raise UserError(f"With {path}, the data has over {MAX_VALUES:,} values, the limit. Narrow dataset.path.")
    del content
    if settings.id_column is None and len({reading.ids for reading in readings}) > 1:
        # A file with few rows may need fewer columns to tell its series apart, but ids must agree across files.
        ids = {name.lower(): name for reading in readings for name in reading.ids}
        return load_series(settings.model_copy(update={"id_column": tuple(ids[key] for key in sorted(ids))}), data_dir)
    reading = combine(readings)
    name = settings.name or _name(list(files))
    return _collect(name, replace(reading, notes=(*notes, *reading.notes)), settings)


def source_files(settings: DatasetSettings, data_dir: Path | None = None) -> list[Path]:
    """The files that `load_series` would read, with any GluonTS metadata last. Missing downloads are fetched."""
    files = list(_locate(settings, data_dir)[0])
    stated = (
        archives.metadata_file(path) for path in files if suffix(path) in (".json", ".jsonl", ".arrow", ".parquet")
    )
    return files + list(dict.fromkeys(path for path in stated if path))


def read_file(content: bytes, path: Path, settings: DatasetSettings) -> Reading:
    """One file's series, by its extension. `content` is unzipped."""
    extension = suffix(path)
    if extension == ".tsf":
        return archives.read_tsf(content, path, settings)
    if extension in (".json", ".jsonl", ".ndjson"):
        return archives.read_json(content, path, settings)
    if extension in (".arrow", ".feather"):
        return archives.read_columnar(archives.parse_arrow(content, str(path)), path, settings)
    if extension in (".parquet", ".pq"):
        return archives.read_columnar(with_partitions(parse_parquet(content, str(path)), path), path, settings)
    if settings.source != "download" or not settings.time_column or settings.id_column is None or not settings.channels:
        return read_layout(parse_table(content, path, settings.sheet), str(path), settings)
    # A recipe that names every column it needs is spared reading the others.
    needed = (settings.time_column, *settings.id_column, *settings.channels, *settings.event_columns)
    table = parse_table(content, path, settings.sheet, lambda name: any(columns.matches(name, one) for one in needed))
    return read_layout(table, str(path), settings)


def _locate(settings: DatasetSettings, data_dir: Path | None) -> tuple[dict[Path, str], list[str]]:
    """Each file with its pinned checksum, if it has one, and notes."""
    if settings.source == "official":
        raise UserError("dataset=official holds separate windows with no outcomes, not series. Use another dataset.")
    if settings.source == "download":
        return fetch(settings, data_dir or default_data_dir()), []
    if settings.source == "gift_eval":
        return dict.fromkeys(gift_eval_files(settings, data_dir or default_data_dir()), ""), []
    if not settings.path:
        raise UserError("dataset=file needs your data. Add dataset.path=FILE, or a folder or a glob.")
    if settings.source == "bundled" and BUNDLED / settings.path not in BUNDLED.iterdir():
        raise UserError(f"dataset={settings.name} has no file {settings.path}. For your own data, add dataset=file.")
    files, notes = find_files(str(BUNDLED / settings.path) if settings.source == "bundled" else settings.path)
    return dict.fromkeys(files, ""), notes


def _name(files: Sequence[Path]) -> str:
    """A file's name, or its folder's where there are several or the file is only a shard or a split."""
    if len(files) == 1 and not stem(files[0]).startswith("data-0") and stem(files[0]) not in ("train", "test"):
        return stem(files[0])
    return Path(os.path.commonpath([path.absolute().parent for path in files])).name or "data"


def _collect(name: str, reading: Reading, settings: DatasetSettings) -> Collection:
    found = [one if one.id else replace(one, id=name) for one in reading.series]
    if isinstance(settings.series, tuple):
        wanted = set(columns.select([one.id for one in found], settings.series, "series", name))
        found = [one for one in found if one.id in wanted]
    else:
        found = found[: settings.series]
    regular = regularise(replace(reading, series=found), settings) if found else None
    if regular is None or not regular.series:
        raise UserError(f"{name} has no series with values left ({reading.layout}). Check dataset.channels.")
    frequency, notes = regular.frequency, [*reading.notes, *regular.notes]

    usual = gift_eval_season(frequency) if settings.source == "gift_eval" else _season(regular.series[0], frequency)
    season = settings.season or usual
    steps = settings.context if isinstance(settings.context, int) else usual_length(regular.series) // 2
    if settings.season is None and steps <= season > 1:
        notes.append(f"The history is too short for a season of {season}, so there is none. dataset.season sets one.")
        season = 1
    series = tuple(replace(one, season=season) for one in regular.series)

    when = str(frequency) + (f" in {reading.zone}" if reading.zone != "UTC" else "")
    when += f" ({settings.aggregate} of the rows)" if settings.resample else ""
    if reading.dated:
        first, last = min(series, key=lambda one: one.times[0]), max(series, key=lambda one: one.times[-1])
        when += f", {first.moment(0).date()} to {last.moment(-1).date()}"
    summary = f"{name}: {len(series):,} series; {reading.layout}; {when}; season {season}"
    return Collection(name, series, frequency, summary, _few(notes), reading.horizon, reading.ids)


def _season(series: Series, frequency: Frequency) -> int:
    """The frequency's own, or the length of the working day where the nights' rows were dropped."""
    if frequency.unit != "second" or frequency.season * frequency.count != DAY:
        return frequency.season
    per_day = np.unique(series.local_times.astype("datetime64[D]"), return_counts=True)[1]
    counts = np.bincount(per_day)
    return int(counts.argmax()) if counts.max() > max(2, 0.8 * len(per_day)) else frequency.season


def _windows(collection: Collection, settings: DatasetSettings) -> Dataset:
    series, frequency = collection.series, collection.frequency
    if settings.source == "gift_eval":
        sizes = gift_eval_sizes(series, frequency, settings)
    else:
        sizes = choose_sizes(series, frequency, settings, collection.horizon)
    windows, notes = cut(series, sizes, settings.missing == "fill", collection.name)
    if flat := _flat_channels(series):
        notes.append(f"Channel {listed(flat)} never changes, so windows will be rejected. Set dataset.channels.")
    summary = f"{collection.summary}; {sizes}; {len(windows):,} window{'s' * (len(windows) > 1)}"
    return Dataset(collection.name, windows, summary, (*collection.notes, *notes))


def _flat_channels(series: Sequence[Series]) -> list[str]:
    """Those that are constant within every series, such as a store's size."""
    flat = np.ones(len(series[0].channels), bool)
    for one in series:
        flat &= np.fmin.reduce(one.values) == np.fmax.reduce(one.values)
        if not flat.any():
            break
    return [name for name, constant in zip(series[0].channels, flat, strict=True) if constant]


def _few(notes: Sequence[str]) -> tuple[str, ...]:
    """Of a folder's many like notes on single files, the first few."""
    distinct, kinds = list(dict.fromkeys(notes)), dict[str, list[str]]()
    for note in distinct:
        kinds.setdefault(note[-30:] if len(distinct) > _MOST_NOTES else note, []).append(note)
    return tuple(like[0] + (f" Likewise {len(like) - 1:,} more." if like[1:] else "") for like in kinds.values())


def _preset(name: str) -> dict[str, Any] | None:
    import yaml

    file = resources.files("tfrbench.conf").joinpath("dataset", f"{name}.yaml")
    return dict(yaml.safe_load(file.read_text(encoding="utf-8"))) if name.isidentifier() and file.is_file() else None


def _checked(keys: dict[str, Any]) -> DatasetSettings:
    try:
        return DatasetSettings(**{k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in keys.items()})
    except ValidationError as error:
        fault = error.errors()[0]
        cause = "is not a dataset key" if fault["type"] == "extra_forbidden" else f"is refused: {fault['msg']}"
        raise UserError(f"{fault['loc'][0]}={fault['input']!r} {cause}.") from None
