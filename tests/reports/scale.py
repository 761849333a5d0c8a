"""What a run's metrics and report cost at a given size: `python -m tests.reports.scale RUN WINDOWS`.

The run's windows are repeated under new ids. Imports that any run has paid for already are left out.
"""

import json
import resource
import shutil
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import pandas  # noqa: F401

from tfrbench.runs import stored_data  # noqa: F401
from tfrbench.runs.folder import METRICS, WINDOWS, RunFolder


def enlarged(source, path, windows):
    run = RunFolder(Path(shutil.copytree(source.path, path)))
    with (run.path / WINDOWS).open("w") as file:
        for number, record in enumerate(islice(cycle(source.records()), windows)):
            file.write(json.dumps(record | {"id": f"{record['id']}#{number}"}, separators=(",", ":")) + "\n")
    run.update_manifest(windows=windows)
    return run


def measure(run):
    began = time.process_time()
    from tfrbench.reports.metrics import compute_metrics

    run.write_json(METRICS, compute_metrics(run.records(), run.manifest()["protocol"], 0))
    between = time.process_time()
    from tfrbench.reports.html import write_report

    size = write_report(run).stat().st_size
    print(
        f"windows.jsonl {(run.path / WINDOWS).stat().st_size / 1e6:.0f} MB; CPU: metrics {between - began:.2f} s, "
        f"report {time.process_time() - between:.2f} s; report.html {size / 1e6:.1f} MB; "
        f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(enlarged(RunFolder.open(sys.argv[1]), Path(folder) / "run", int(sys.argv[2])))
