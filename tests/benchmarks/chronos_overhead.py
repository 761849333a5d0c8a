"""Chronos-2 through the held-out runner against one batched call of its own pipeline, both once loaded.

    python -m tests.benchmarks.chronos_overhead [WINDOWS]

The runner's side includes each window's view, events, score and stored record. The aim is a ratio of at most 1.15.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tfrbench.forecasters.foundation import CHRONOS
from tfrbench.runners.config import Config
from tfrbench.runners.dispatch import make_runner
from tfrbench.runners.overrides import composed
from tfrbench.runners.plan import make_plan
from tfrbench.runners.workers import execute
from tfrbench.runs import journal
from tfrbench.runs.folder import RunFolder


def measure(windows=1000, repeats=2) -> dict:
    import torch
    from chronos import Chronos2Pipeline

    keys = ["protocol=heldout", "forecaster=chronos", "dataset.stride=7", f"dataset.last={windows}"]
    plan = make_plan(Config.checked(composed(keys)))
    runner, pipeline = make_runner(plan, None), Chronos2Pipeline.from_pretrained(CHRONOS, dtype=torch.float32)
    inputs = [torch.tensor(window.history.T, dtype=torch.float32) for window in plan.dataset.windows]
    horizon = plan.config.dataset.horizon

    def direct(inputs=inputs):
        medians, _ = pipeline.predict_quantiles(inputs, horizon, [0.5])
        return [median[..., 0].T.numpy() for median in medians]

    def through_us():
        forecasts = []
        with tempfile.TemporaryDirectory() as folder, journal.appending(RunFolder(Path(folder))) as append:
            for record in execute(plan, runner, None, ()):
                append(record)
                forecasts.append(record["forecast"])
        return forecasts

    direct(inputs[:2]), list(runner.run(plan.dataset.windows[:2]))  # the first call pages the weights in
    wall, cpu, forecasts = {direct: [], through_us: []}, {direct: [], through_us: []}, {}
    for side in [direct, through_us] * repeats:
        began = time.perf_counter(), time.process_time()
        forecasts[side] = side()
        wall[side].append(time.perf_counter() - began[0])
        cpu[side].append(time.process_time() - began[1])
    np.testing.assert_allclose(forecasts[through_us], forecasts[direct], rtol=1e-4)
    return {
        "windows": len(inputs),
        "direct_seconds": round(min(wall[direct]), 2),
        "tfrbench_seconds": round(min(wall[through_us]), 2),
        "ratio": round(min(wall[through_us]) / min(wall[direct]), 3),
        "cpu_ratio": round(min(cpu[through_us]) / min(cpu[direct]), 3),
    }


if __name__ == "__main__":
    print(json.dumps(measure(*map(int, sys.argv[1:])), indent=2))
