"""Small inputs, and ways to run the real command in a process of its own."""

import os
import signal
import socket
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd

from tfrbench.runs import tracking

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


@contextmanager
def mlflow_server(folder, port):
    """A real tracking server, which keeps the artifacts too."""
    store = [f"--backend-store-uri=sqlite:///{folder}/server.db", f"--artifacts-destination={folder}/artifacts"]
    command = [sys.executable, "-m", "mlflow", "server", "--host=127.0.0.1", f"--port={port}", "--workers=1", *store]
    environment = os.environ | tracking.ENVIRONMENT | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with Path(folder, "server.log").open("w") as log:
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)
    try:
        wait_for(lambda: server.poll() is not None or is_listening(port))
        assert server.poll() is None, Path(folder, "server.log").read_text()
        yield f"http://127.0.0.1:{port}"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def logged_runs(uri, protocol):
    """The runs in a protocol's experiment, without sweeps' parents."""
    client = tracking.connect(uri)
    experiment = client.get_experiment_by_name(f"tfrbench-{protocol}")
    return [run for run in client.search_runs([experiment.experiment_id]) if "label" in run.data.tags]
