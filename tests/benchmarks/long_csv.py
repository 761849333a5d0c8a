"""A long CSV of 5 million rows → windows, against `pandas.read_csv` with its dates parsed.

    python -m tests.benchmarks.long_csv [ROWS]

Each side runs in a process of its own, after its imports. Ours is given the path alone, so it also infers the id, the
frequency and the window sizes. The aim is at most 3 times pandas' time, and a peak under 2 GB.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

DAYS = 1000

SIDE = """
import json, resource, sys, time
import pandas as pd
from tfrbench.data.load import load_windows

wall, cpu = time.perf_counter(), time.process_time()
count = len({call})
wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps({{"seconds": wall, "cpu_seconds": cpu, "peak_gb": peak / 1e9, "count": count}}))
"""


def write(path, rows):
    """Day by day, as a database exports it, so that each series has to be gathered from the whole file."""
    series, rng = rows // DAYS, np.random.default_rng(0)
    stores = pa.array([f"store {n // 50}" for n in range(series)])
    items = pa.array([f"item {n % 50}" for n in range(series)])
    schema = pa.schema({"date": pa.string(), "store": pa.string(), "item": pa.string(), "sales": pa.float64()})
    with pyarrow.csv.CSVWriter(path, schema, write_options=pyarrow.csv.WriteOptions(quoting_style="none")) as file:
        for day in pd.date_range("2020-01-01", periods=DAYS).strftime("%Y-%m-%d"):
            sales = rng.gamma(4, 25, series).round(2)
            file.write(pa.record_batch([pa.repeat(day, series), stores, items, sales], schema=schema))


def run(call, path):
    command = [sys.executable, "-c", SIDE.format(call=call), str(path)]
    return json.loads(subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def measure(rows=5_000_000, repeats=3) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sales.csv")
        write(path, rows)
        calls = ("pd.read_csv(sys.argv[1], parse_dates=['date'])", "load_windows(sys.argv[1])")
        theirs, ours = zip(*([run(call, path) for call in calls] for _ in range(repeats)), strict=True)
    figures = {"rows": theirs[0]["count"], "windows": ours[0]["count"]}
    for name, runs in (("pandas", theirs), ("tfrbench", ours)):
        figures |= {f"{name}_{key}": min(one[key] for one in runs) for key in ("seconds", "cpu_seconds")}
        figures[f"{name}_peak_gb"] = max(one["peak_gb"] for one in runs)
    figures["ratio"] = figures["tfrbench_seconds"] / figures["pandas_seconds"]
    figures["cpu_ratio"] = figures["tfrbench_cpu_seconds"] / figures["pandas_cpu_seconds"]
    return {key: round(value, 3) for key, value in figures.items()}


if __name__ == "__main__":
    print(json.dumps(measure(*map(int, sys.argv[1:])), indent=2))
