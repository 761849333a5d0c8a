"""Success rates (%) and whole-process times on the ten datasets, with `scoring=paper`."""

import pickle
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from tfrbench import load_windows

from .whole_process import tfrbench

TEN = (
    *("solar", "electricity", "car_parts", "hierarchical_sales", "bitbrains"),
    *("web_traffic", "traffic", "nyc_taxi", "amazon", "apple"),
)

# Each channel of each window is a series of its own, on both cores.
AUTO_ETS = """
import pickle, sys
import numpy as np, pandas as pd, statsforecast
from statsforecast import StatsForecast
from statsforecast.models import AutoETS, Naive

if __name__ == "__main__":
    forecasts = {}
    for name, (histories, horizon, season) in pickle.load(open(sys.argv[1], "rb")).items():
        windows, steps, channels = histories.shape
        ids, times = np.repeat(np.arange(windows * channels), steps), np.tile(np.arange(steps), windows * channels)
        table = pd.DataFrame({"unique_id": ids, "ds": times, "y": histories.transpose(0, 2, 1).ravel()})
        model = StatsForecast([AutoETS(season_length=season)], freq=1, n_jobs=2, fallback_model=Naive())
        numbers = model.forecast(df=table, h=horizon)["AutoETS"].to_numpy()
        forecasts[name] = numbers.reshape(windows, channels, horizon).transpose(0, 2, 1).tolist()
    pickle.dump((forecasts, statsforecast.__version__), open(sys.argv[1], "wb"))
"""


def heldout(forecaster, data_dir, *more):
    workers = 1 if forecaster in ("chronos", "timesfm") else 2  # torch uses both cores by itself
    keys = ("+experiment=ten_heldout", f"forecaster={forecaster}", f"workers={workers}", *more)
    return _sweep(keys, data_dir, ("success_rate", "s_mean", "claims_upheld"))


def construction(data_dir):
    figures = ("first_try_rate", "chance_rate", "success_rate", "acceptance_rate")
    return _sweep(("+experiment=ten_reference", "workers=2"), data_dir, figures)


def auto_ets(peers_python, data_dir):
    """Its time leaves out reading the data and scoring."""
    cases, inputs = {}, {}
    for name in TEN:
        cases[name] = []
        for window in load_windows(name, data_dir=data_dir):
            with suppress(ValueError):  # rejected, for every forecaster
                cases[name].append((window.view(), window.evaluator("paper")))
        first = cases[name][0][0]
        inputs[name] = np.stack([view.history for view, _ in cases[name]]), first.horizon, first.description.season
    with tempfile.TemporaryDirectory() as folder:
        path, script = Path(folder, "windows.pickle"), Path(folder, "auto_ets.py")
        path.write_bytes(pickle.dumps(inputs))
        script.write_text(AUTO_ETS)
        began = time.perf_counter()
        subprocess.run([peers_python, "-W", "ignore", script, path], check=True)
        seconds = round(time.perf_counter() - began, 1)
        forecasts, version = pickle.loads(path.read_bytes())
    rates = {
        name: np.mean([scorer.mase(one) < 1 for (_, scorer), one in zip(cases[name], forecasts[name], strict=True)])
        for name in TEN
    }
    windows = sum(map(len, cases.values()))
    return {"seconds": seconds, "windows": windows, "success_rate": _with_mean(rates), "version": version}


def _sweep(keys, data_dir, figures):
    with tfrbench(*keys, *[f"data_dir={data_dir}"] * (data_dir is not None)) as timed:
        metrics = {run.manifest()["dataset"]: run.metrics() for run in timed.runs}
        in_windows = round(sum(run.manifest()["seconds"]["windows"] for run in timed.runs), 2)
    assert set(metrics) == set(TEN)
    counts = {status: sum(one[status] for one in metrics.values()) for status in ("scored", "failed")}
    columns = {
        figure: _with_mean({name: metrics[name][figure] for name in TEN}, 1 if figure == "s_mean" else 100)
        for figure in figures
        if all(figure in one for one in metrics.values())
    }
    return {"seconds": timed.seconds, "seconds_in_windows": in_windows, **counts, **columns}


def _with_mean(figures, factor=100):
    figures = figures | {"mean": np.mean(list(figures.values()))}
    return {name: round(float(factor * figure), 2) for name, figure in figures.items()}
