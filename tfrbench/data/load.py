"""Settings in, windows out."""

import os
from pathlib import Path

import pandas as pd
import platformdirs

from .series import Dataset, Series, Window
from .settings import DatasetSettings


def default_data_dir() -> Path:
    """`TFRBENCH_DATA`, or else the user's cache."""
    return Path(os.environ.get("TFRBENCH_DATA") or platformdirs.user_cache_path("tfrbench") / "data").expanduser()


def window_id(series: Series, split: int) -> str:
    return f"{series.id}@{series.moment(split - 1).date()}"


def load_dataset(settings: DatasetSettings, data_dir: Path | None = None) -> Dataset:
    path = (Path(__file__).parent / "bundled" if settings.source == "bundled" else Path()) / str(settings.path)
    frame = pd.read_csv(path, index_col=0, parse_dates=True)
    name = settings.name or path.stem
    times, values = frame.index.to_numpy("datetime64[s]"), frame.to_numpy(float)
    series = Series(name, times, values, tuple(frame.columns), settings.season or 7, settings.description)
    context, horizon = 96 if settings.context == "auto" else settings.context, settings.horizon or 28
    stride, end = settings.stride or context or horizon, len(times) - horizon
    first = context or horizon
    splits = range(end, first - 1, -stride)[: settings.last][::-1] if settings.last else range(first, end + 1, stride)
    windows = (Window(window_id(series, n), series, n - context if context else 0, n, n + horizon) for n in splits)
    return Dataset(name, tuple(windows))
