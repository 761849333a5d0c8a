"""MASE of 10,000 windows of 96–96, beside utilsforecast and a bare NumPy expression. The aim is 8 times the former."""

import json
import subprocess
import tempfile
import timeit
from pathlib import Path

import numpy as np

from tfrbench import mase

REPEATS = 30

# Building its long tables is left out of its time.
UTILSFORECAST = """
import json, sys, timeit
import numpy as np, pandas as pd, utilsforecast
from utilsforecast.losses import mase

history, outcome, forecast = np.load(sys.argv[1])[..., 0]
ids, steps = np.repeat(np.arange(len(history)), 96), np.tile(np.arange(96), len(history))
train = pd.DataFrame({"unique_id": ids, "ds": steps, "y": history.ravel()})
test = pd.DataFrame({"unique_id": ids, "ds": steps + 96, "y": outcome.ravel(), "model": forecast.ravel()})
score = lambda: mase(test, ["model"], 1, train)["model"]
seconds = min(timeit.repeat(score, number=1, repeat=int(sys.argv[2])))
print(json.dumps([seconds, score().tolist(), utilsforecast.__version__]))
"""


def measure(peers_python, windows=10_000):
    arrays = np.random.default_rng(0).normal(size=(3, windows, 96, 1))
    history, outcome, forecast = arrays

    def bare():
        return (np.abs(outcome - forecast).mean(axis=1) / np.abs(np.diff(history, axis=1)).mean(axis=1)).mean(axis=1)

    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "windows.npy"), arrays)
        theirs, scores, version = json.loads(
            subprocess.check_output([peers_python, "-c", UTILSFORECAST, path, str(REPEATS)])
        )
    np.testing.assert_allclose(mase(*arrays), scores, rtol=1e-12)
    ours, numpy = (min(timeit.repeat(side, number=1, repeat=REPEATS)) for side in (lambda: mase(*arrays), bare))
    sides = {"tfrbench_ms": ours, "utilsforecast_ms": theirs, "numpy_ms": numpy}
    figures = {name: round(1000 * seconds, 2) for name, seconds in sides.items()}
    return figures | {"speedup": round(theirs / ours, 1), "utilsforecast_version": version}
