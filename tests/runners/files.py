"""Small inputs, and ways to run the real command in a process of its own."""

import socket
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import pandas as pd

TFRBENCH = [sys.executable, "-m", "tfrbench.runners"]
HELDOUT = "protocol=heldout"
SHOPS = ("dataset=file", "dataset.path=shops.csv", "dataset.context=28", "dataset.horizon=7", "dataset.stride=7")


def write_shops(days=70, shops=3):
    """Daily sales with a weekly pattern: (days − 28) ÷ 7 windows for each shop."""
    random, dates = np.random.default_rng(0), pd.date_range("2023-01-02", periods=days)
    tables = [
        pd.DataFrame(
            {"shop": f"s{n}", "date": dates, "sales": 100 + 20 * (dates.day_of_week > 4) + random.normal(0, 4, days)}
        )
        for n in range(shops)
    ]
    table = pd.concat(tables, ignore_index=True).round({"sales": 2})
    table.to_csv("shops.csv", index=False)
    return table


def custom(source, name="forecast"):
    """The overrides for a forecaster with this source."""
    Path("model.py").write_text("import os, random, time\nimport numpy as np\n" + textwrap.dedent(source))
    return HELDOUT, "forecaster=custom", f"forecaster.function=model.py:{name}"


def by_id(run):
    return {record["id"]: record for record in run.records()}


def spawn(*words):
    return subprocess.Popen([*TFRBENCH, *map(str, words)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def lines_in(path):
    return Path(path).read_bytes().count(b"\n") if Path(path).exists() else 0


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as trial:
        return trial.getsockname()[1]
