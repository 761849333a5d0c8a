"""Time the real command, with a new MLflow store and the report, as a user would meet it."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tfrbench.runs.folder import RunFolder


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak_gb: float  # of the command and its helper processes together, sampled twice a second
    runs: list[RunFolder]


@contextmanager
def tfrbench(*words):
    environment = {name: value for name, value in os.environ.items() if name != "MLFLOW_TRACKING_URI"}
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        command, began, peak = [sys.executable, "-m", "tfrbench.runners", *words], time.perf_counter(), 0
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        while process.returncode is None:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                peak = max(peak, sum(one.memory_info().rss for one in (parent, *parent.children(recursive=True))))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
        seconds = time.perf_counter() - began
        log.seek(0)
        assert process.returncode == 0, log.read()
        found = sorted(Path(folder).glob("outputs/**/.lock"))
        runs = [RunFolder.open(lock.parent) for lock in found]
        assert all(run.manifest()["mlflow_run_id"] for run in runs)
        yield Timed(round(seconds, 2), round(peak / 1e9, 2), runs)
