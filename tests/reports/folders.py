"""Records with chosen scores, and run folders that hold them."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import yaml

from tfrbench.data.series import Series, Window
from tfrbench.forecasters.baselines import seasonal_naive
from tfrbench.protocol import LABELS
from tfrbench.reports.metrics import compute_metrics
from tfrbench.runs.folder import CONFIG, DATA, MANIFEST, METRICS, WINDOWS, RunFolder
from tfrbench.runs.stored_data import write_series

START = datetime(2020, 1, 1, tzinfo=UTC)
CONTEXT, HORIZON = 8, 4


def record(step=0, mase=0.5, *, series="a", stride=HORIZON, status="scored", **fields):
    """The `step`th window of a daily series."""
    split = CONTEXT + step * stride
    cutoff = (START + timedelta(days=split - 1)).isoformat()
    forecast = status in ("scored", "unscored")
    return {
        "id": f"{series}@{cutoff[:10]}",
        "series": series,
        "cutoff": cutoff,
        "rows": [split - CONTEXT, split, split + HORIZON],
        "status": status,
        "reason": None,
        "mase": mase if status == "scored" else None,
        "baseline_mase": 1.0 if status in ("scored", "failed") else None,
        "s": None,
        "forecast": [[10.0]] * HORIZON if forecast else None,
        "reasoning": None,
        "events": [],
        "totals": {"error": 1.0, "absolute_error": 2.0, "absolute_outcome": 40.0} if status == "scored" else None,
    } | fields


def records(mases, **fields):
    return [record(step, float(mase), **fields) for step, mase in enumerate(mases)]


def judged(step, mase, s, **judge):
    return record(step, mase, s=s, reasoning="It rises.", judge={"name": "claims", "s": s} | judge)


def constructed(step, *mases, accepted, chance):
    """A reference window with one candidate a round."""
    candidates = [
        {"round": number, "reasoning": f"Plan {number}.", "forecast": [[10.0 + number]] * HORIZON, "mase": mase}
        | {"s": 5, "passed": mase < 1, "selected": True, "refusal": None}
        for number, mase in enumerate(mases, 1)
    ]
    return record(
        step,
        mases[-1],
        s=5,
        reasoning=candidates[-1]["reasoning"],
        accepted=accepted,
        rounds=len(mases),
        candidates=candidates,
        feedback=[f"Plan {number} ran high." for number in range(1, len(mases))],
        chance_mase=chance,
    )


def daily(name, length, **fields):
    times = np.datetime64("2020-01-01", "s") + np.arange(length) * np.timedelta64(1, "D")
    details = {"values": 10.0 + np.arange(length)[:, None] % 3, "channels": ("value",)} | fields
    return Series(name, times, **details)


def write_run(
    path, windows, *, protocol="heldout", model="analyst", config=None, series=None, metrics=None, **manifest
):
    path.mkdir(parents=True)
    run, label = RunFolder(path), LABELS[protocol]
    manifest = {
        "format": 1,
        "protocol": label,
        "status": "finished",
        "promotion_eligible": protocol == "heldout",
        "reasoning_provenance_verified": protocol == "heldout",
        "seed": 0,
        "selection": "mase_then_s" if protocol == "reference" else None,
        "data_fingerprint": f"values of {manifest.get('dataset', 'sales')}",
        "name": f"{model} run",
        "dataset": "sales",
        "domain": "Sales",
        "model": model,
        "scoring": "seasonal",
        "windows": len(windows),
        "notes": [],
        "stopped": None,
    } | manifest
    run.write_json(MANIFEST, manifest)
    resolved = {"protocol": protocol, "seed": manifest["seed"], "scoring": manifest["scoring"]}
    resolved |= {"dataset": {"name": manifest["dataset"]}}
    resolved |= {"callbacks" if protocol == "reference" else "forecaster": {"name": model}}
    run.write(CONFIG, yaml.safe_dump(resolved | (config or {})))
    run.write(WINDOWS, "".join(json.dumps(window) + "\n" for window in windows))
    if series is None:
        length = max((window["rows"][2] for window in windows), default=CONTEXT)
        series = [daily(name, length) for name in sorted({window["series"] for window in windows} or {"a"})]
    write_series(path / DATA, series)
    if manifest["status"] == "finished":
        run.write_json(METRICS, compute_metrics(windows, label, manifest["seed"]) | (metrics or {}))
    return run


# Text that a page, a spreadsheet, TeX or a terminal would obey if it were let through as it is.
UNRULY = (
    "=1+1 </script><img src=x onerror=\"document.title='obeyed'\"><!-- {{ 7*7 }} "
    "\\input{x} 50% & $_#^~ | [red]*a* \x1b[2J\u2028"
)


def with_data(window, series, forecast, scoring="seasonal"):
    """The record with this forecast, and the scores that the protocol gives it on the series."""
    start, split, stop = window["rows"]
    cut = Window(window["id"], series, start, split, stop)
    evaluator = cut.evaluator(scoring)
    scores = {"mase": evaluator.mase(forecast), "baseline_mase": evaluator.mase(seasonal_naive(cut.view()))}
    return window | scores | {"forecast": np.asarray(forecast).tolist()}


def event(time, end=None, text="Fair"):
    return {
        "text": text,
        "source_url": "file",
        "published_at": None,
        "event_time": time,
        "end_time": end,
        "series": None,
    }
