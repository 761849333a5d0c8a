"""A dataset's windows in the layout of the official input files, to be forecast elsewhere."""

import json
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from ..data.series import Dataset, Series, Window
from .written import Written, new_file


def export_windows(dataset: Dataset, out: Path) -> Written:
    """Write each window's history and its horizon's times to `out`, as a JSON array with a window a line."""
    with new_file(out) as file:
        file.write(b"[")
        for n, window in enumerate(dataset.windows):
            file.write((",\n" if n else "\n").encode() + json.dumps(_item(window, dataset.name)).encode())
        file.write(b"\n]\n")
    exposed = sum(_exposed(list(windows)) for _, windows in groupby(dataset.windows, lambda window: window.series))
    count = f" Here that is so for {exposed:,} outcomes." if exposed else ""
    warning = (
        f"One window's history can hold another's outcome.{count} Forecast each window from its own entry alone: "
        "a model or agent that reads the whole file sees the future, and its scores are not held-out."
    )
    return Written(out, f"Wrote {len(dataset.windows):,} windows of {dataset.name} to {out}.", (warning,))


def _item(window: Window, name: str) -> dict[str, Any]:
    history, times = window.history, _times(window.series)
    return {
        "id": window.id,
        "dataset": name,
        "historical_window": {
            "index": times[window.start : window.split],
            "columns": window.series.channels,
            "data": np.where(np.isfinite(history), history.astype(object), np.array(None)).tolist(),
        },
        "future_window_timestamps": times[window.split : window.stop],
    }


@lru_cache(maxsize=1)  # windows come series by series
def _times(series: Series) -> Sequence[str | int]:
    if not series.dated:
        return list(range(len(series.times)))
    if series.timezone == "UTC":
        return [str(time).replace("T", " ") for time in series.times]
    return [series.moment(row).isoformat(" ") for row in range(len(series.times))]


def _exposed(windows: list[Window]) -> int:
    """How many of one series' windows have an outcome row in some history."""
    shown = np.zeros(len(windows[0].series.times), bool)
    for window in windows:
        shown[window.start : window.split] = True
    return sum(bool(shown[window.split : window.stop].any()) for window in windows)
