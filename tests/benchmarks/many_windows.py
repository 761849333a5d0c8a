"""The held-out analyst on 100,000 windows of 96–96 against 10,000. The aim is 11 times the time, under 2 GB."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from .whole_process import tfrbench

PER_SERIES = 10


def write(path, windows):
    """Daily sales: a drifting level, a weekly pattern and noise."""
    random, series, days = np.random.default_rng(0), windows // PER_SERIES, 96 * (PER_SERIES + 1)
    week = np.tile(random.normal(0, 8, (series, 7)), days // 7 + 1)[:, :days]
    sales = 200 + random.normal(0, 1, (series, days)).cumsum(axis=1) + week + random.normal(0, 4, (series, days))
    dates = np.tile(pd.date_range("2020-01-01", periods=days), series)
    pd.DataFrame({"unique_id": np.repeat(np.arange(series), days), "ds": dates, "y": sales.ravel()}).to_parquet(path)


def measure(sizes=(10_000, 100_000)):
    figures = {}
    for windows in sizes:
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, "sales.parquet"), windows)
            keys = ("dataset=file", f"dataset.path={path}", "dataset.context=96", "dataset.horizon=96")
            with tfrbench("protocol=heldout", *keys, "dataset.stride=96", "workers=2") as timed:
                (run,) = timed.runs
                assert run.metrics()["scored"] == windows
                report_mb = round((run.path / "report.html").stat().st_size / 1e6, 1)
                figures[windows] = {"seconds": timed.seconds, "peak_gb": timed.peak_gb, "report_mb": report_mb}
    small, large = figures.values()
    return figures | {"ratio": round(large["seconds"] / small["seconds"], 2)}
