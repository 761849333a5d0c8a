"""A JSON array of `{id, Reasoning, Prediction}`, the leaderboard's layout, for the dataset's own windows."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...data.cells import clean
from ...data.load import load_dataset
from ...data.official import read_json_array
from ...data.series import Window
from ...data.settings import DatasetSettings
from ...errors import UserError
from ...protocol import Forecast
from .found import Predictions, named

_LAYOUT = "{id, Reasoning, Prediction}"


def read_entries(path: Path, settings: DatasetSettings, data_dir: Path | None) -> Predictions:
    dataset = load_dataset(settings, data_dir)
    if path.is_dir():
        path /= f"{dataset.name}.json"
    ids = {clean(window.id): window.id for window in dataset.windows}
    entries, nameless = defaultdict(list), []
    for number, item in enumerate(read_json_array(path), 1):
        entry = {key.strip().lower(): value for key, value in item.items()} if isinstance(item, dict) else {}
        if isinstance(entry.get("id"), str | int):
            entries[ids.get(clean(entry["id"]), str(entry["id"]))].append(entry)
        else:
            nameless.append(str(number))

    found = {window.id: _forecast(entries[window.id], window) for window in dataset.windows if window.id in entries}
    missing = [window.id for window in dataset.windows if window.id not in found]
    extra = [id for id in entries if id not in found]
    misshapen = [f"{id} ({fault})" for id, fault in found.items() if isinstance(fault, str)]
    if not entries:
        raise UserError(f"No entry of {path.name} has an id. Expected an array of {_LAYOUT}.")
    if not found:
        raise UserError(
            f"No id in {path.name} ({extra[0]}, …) is that of a window of {dataset.name} ({missing[0]}, …). "
            "Give the same dataset keys as you gave tfrbench export."
        )
    if len(misshapen) == len(found):
        raise UserError(f"No entry of {path.name} can be used: {named(misshapen, '; ')}. Expected {_LAYOUT}.")

    problems = {
        "Windows with no entry, which fail if they are run": missing,
        "Misshapen entries, whose windows fail": misshapen,
        "Entries for no window of this dataset, which are left out": extra,
        "Entries with no id, which are left out, by position": nameless,
    }
    notes = [f"{path.name}: {what} ({len(ids):,}): {named(ids)}." for what, ids in problems.items() if ids]
    found |= dict.fromkeys(missing, f"{path.name} has no entry with this id")
    return Predictions(replace(dataset, notes=(*dataset.notes, *notes)), found)


def _forecast(entries: list[dict[str, Any]], window: Window) -> Forecast | str:
    """The window's forecast, or what is wrong with it. Nothing is padded, trimmed or turned around."""
    entry = entries[0]
    if any(other != entry for other in entries[1:]):
        return f"{len(entries)} different entries have this id"
    prediction, reasoning = entry.get("prediction"), entry.get("reasoning")
    if not isinstance(prediction, list):
        return "its Prediction is not an array" if "prediction" in entry else "it has no Prediction"
    if not isinstance(reasoning, str | None):
        return "its Reasoning is not text"
    cells = np.array(prediction, dtype=object)
    expected = (window.stop - window.split, len(window.series.channels))
    if cells.shape != expected and (cells.shape, 1) != (expected[:1], expected[1]):
        return f"its Prediction has shape {cells.shape}; expected horizon × channel, {expected}"
    numbers = np.array([_number(cell) for cell in cells.flat]).reshape(expected)
    if not np.isfinite(numbers).all():
        position = int(np.argmin(np.isfinite(numbers)))
        return f"its Prediction has {str(cells.flat[position])[:30]!r} at step {position // expected[1] + 1}"
    return Forecast(numbers, reasoning or "")


def _number(cell: Any) -> float:
    try:
        return np.nan if isinstance(cell, bool) else float(cell)
    except (TypeError, ValueError, OverflowError):
        return np.nan
