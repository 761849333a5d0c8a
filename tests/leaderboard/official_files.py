"""Authored stand-ins for the official input files."""

import json

import pandas as pd


def entry(id, start="2020-01-01", values=range(1, 15), horizon=3):
    times = [str(time) for time in pd.date_range(start, periods=len(values) + horizon)]
    history = {"index": times[:-horizon], "columns": ["close"], "data": [[value] for value in values]}
    return {"id": id, "dataset": "any", "historical_window": history, "future_window_timestamps": times[-horizon:]}


def write_official(folder, name, entries):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}_public.json"
    path.write_text(json.dumps(entries))
    return path
