"""The leaderboard's input files, `NAME_public.json`: histories and horizon times, with no outcomes.

Each entry becomes a series of its own. One entry's history may hold another's outcome, so they are never joined.
"""

import json
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import UserError
from ..protocol import Array, Times
from .series import Dataset, Series, Window
from .settings import MAX_HORIZON, DatasetSettings
from .times import parse_times

REPOSITORY = "AtikAhamed/TFRBench"
_SUFFIX = "_public.json"
_USED_KEYS = {"source", "name", "path", "season", "description", "domain", "country", "timezone", "date_format"}
_LAYOUT = "{id, historical_window: {index, columns, data}, future_window_timestamps}"


@dataclass(frozen=True)
class OfficialFile:
    """`windows` is the count that the leaderboard's validator wants. The season and description are ours."""

    windows: int
    season: int
    description: str


OFFICIAL = {
    "solar_daily": OfficialFile(193, 7, "Solar power produced per day."),
    "electricity": OfficialFile(353, 7, "Electricity used per day."),
    "car_parts": OfficialFile(692, 12, "Sales of a car part per month."),
    "hierarchical_sales": OfficialFile(1076, 7, "Sales of a product per day."),
    "bitbrains_fast_storage": OfficialFile(678, 24, "Hourly load on a virtual machine in a data centre."),
    "web_traffic": OfficialFile(710, 7, "Visits to a web page per day."),
    "traffic": OfficialFile(449, 24, "Road traffic per hour."),
    "NYC_Taxi": OfficialFile(391, 24, "Taxi use per hour in New York City."),
    "amazon": OfficialFile(328, 5, "Amazon's stock, per trading day."),
    "apple": OfficialFile(509, 5, "Apple's stock, per trading day."),
}
_SPELLINGS = {name.lower(): name for name in OFFICIAL} | {"solar": "solar_daily", "bitbrains": "bitbrains_fast_storage"}


@dataclass(frozen=True)
class _Entry:
    id: str
    channels: tuple[str, ...]
    history: Array
    stamps: list[Any]  # the history's, then the horizon's


def every_dataset_command() -> str:
    return f"tfrbench -m protocol=heldout dataset=official dataset.name={','.join(OFFICIAL)}"


def read_official(settings: DatasetSettings, data_dir: Path | None = None) -> Dataset:
    """Every entry of one file as a window whose outcome has not arrived."""
    for key, field in DatasetSettings.model_fields.items():
        if key not in _USED_KEYS and getattr(settings, key) != field.default:
            raise UserError(
                f"dataset.{key} has no effect with dataset=official, whose file fixes the windows. Drop it."
            )
    path, name = _locate(settings, data_dir)
    entries = [_entry(item, f"{path.name}, entry {number}") for number, item in enumerate(read_json_array(path), 1)]
    if repeated := [id for id, count in Counter(entry.id for entry in entries).items() if count > 1]:
        raise UserError(f"{path.name} has several entries with the id {repeated[0]!r}. Give each an id of its own.")

    known, notes = OFFICIAL.get(name), []
    season = settings.season or (known.season if known else 1)
    description = settings.description or (known.description if known else "")
    times, cause = _times(entries, path.name, settings)
    windows = [_window(*pair, season, description, settings.timezone) for pair in zip(entries, times, strict=True)]
    # In cutoff order, a function that remembers what it saw meets no window's outcome before the window.
    windows.sort(key=lambda window: window.series.times[window.split - 1])

    if undated := [window.id for window in windows if not window.series.dated]:
        notes.append(f"{len(undated):,} windows, such as {undated[0]}, are forecast without dates: {cause}")
    if gapped := [entry.id for entry in entries if np.isnan(entry.history).any()]:
        notes.append(f"{len(gapped):,} histories, such as {gapped[0]}, have gaps. Each is filled from itself alone.")
    if known and len(windows) != known.windows:
        notes.append(f"{path.name} has {len(windows):,} windows, and the leaderboard expects {known.windows:,}.")
    summary = f"{path.name}: {len(windows):,} windows, season {season}. It holds no outcomes, so all stay unscored."
    return Dataset(name, tuple(windows), summary, tuple(notes))


def read_json_array(path: Path) -> list[Any]:
    """The items of a JSON array, or of a file with an object on each line, in any Unicode encoding."""
    try:
        raw = path.read_bytes()
        text = raw.decode(json.detect_encoding(raw))
        try:
            content = json.loads(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data" or not text.lstrip().startswith("{"):
                raise
            content = _json_lines(text)
    except OSError as error:
        raise UserError(f"{path} can't be read ({error.strerror}). Check the path.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path.name} is not Unicode text (byte {error.start}). Save it as JSON in UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path.name} is not valid JSON ({error}). Mend it there.") from error
    if isinstance(content, dict) and "id" in map(str.lower, content):
        return [content]
    if not isinstance(content, list) or not content:
        raise UserError(f"{path.name} holds no entries. Expected a JSON array with an object for each window.")
    return content


def _json_lines(text: str) -> list[Any]:
    items = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            items += [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise ValueError(f"{error.msg}: line {number} column {error.colno}") from None
    return items


def _locate(settings: DatasetSettings, data_dir: Path | None) -> tuple[Path, str]:
    """The file, and the dataset's name. Only a name with no path may go to the hub."""
    name = _SPELLINGS.get((settings.name or "").lower(), settings.name)
    if settings.path:
        path = Path(settings.path).expanduser()
        if not path.is_dir():
            stem = path.name.removesuffix(_SUFFIX).removesuffix(".json")
            if name and stem in OFFICIAL and stem != name:
                raise UserError(f"dataset.name is {name}, but dataset.path is the file of {stem}. Give its folder.")
            return path, name or stem
        found = sorted(file.name.removesuffix(_SUFFIX) for file in path.glob(f"*{_SUFFIX}"))
        if not found:
            raise UserError(f"{path} holds no *{_SUFFIX} file. Set dataset.path to such a file, or to its folder.")
        if name is None and len(found) == 1:
            name = found[0]
        if name is None or name not in found:
            raise UserError(f"Set dataset.name to one of the files in {path}: {', '.join(found)}.")
        return path / f"{name}{_SUFFIX}", name
    if name is None or name not in OFFICIAL:
        raise UserError(f"dataset=official needs dataset.name, one of {', '.join(OFFICIAL)}; or else dataset.path.")
    from .load import default_data_dir

    path = (data_dir or default_data_dir()) / "official" / f"{name}{_SUFFIX}"
    if not path.is_file():
        _download(path)
    return path, name


def _download(path: Path) -> None:
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(REPOSITORY, path.name, repo_type="dataset", local_dir=path.parent)
    except Exception as error:  # the hub's client raises those of its transport too
        raise UserError(
            f"{path.name} could not be downloaded ({type(error).__name__}). "
            f"Get it from https://huggingface.co/datasets/{REPOSITORY} and put it in {path.parent}."
        ) from error


def _entry(item: Any, where: str) -> _Entry:
    try:
        table = item["historical_window"]
        id, index, columns, data = item["id"], table["index"], table["columns"], table["data"]
        future = item["future_window_timestamps"]
    except (KeyError, TypeError) as error:
        fault = f"has no {error.args[0]}" if isinstance(error, KeyError) else "is of another layout"
        raise UserError(f"{where} {fault}. Expected {_LAYOUT}.") from None
    if not isinstance(id, str | int) or not all(isinstance(part, list) and part for part in (index, columns, future)):
        raise UserError(f"{where} needs an id, and lists that are not empty for its times and columns: {_LAYOUT}.")
    try:
        history = np.array(data, dtype=np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        raise UserError(f"{where} ({id}): its data is not rows of numbers ({error}). Mend it there.") from None
    expected = (len(index), len(columns))
    if history.shape != expected and (history.shape, 1) != (expected[:1], expected[1]):
        raise UserError(f"{where} ({id}): its data has shape {history.shape}; expected index × columns, {expected}.")
    if len(future) > MAX_HORIZON:
        raise UserError(f"{where} ({id}) has a horizon of {len(future):,} steps. The limit is {MAX_HORIZON:,}.")
    history[np.isinf(history)] = np.nan
    return _Entry(str(id), tuple(map(str, columns)), history.reshape(expected), index + future)


def _times(entries: list[_Entry], source: str, settings: DatasetSettings) -> tuple[list[Times | None], str]:
    """Each entry's times, or None where they only count steps or don't increase, and the words for why."""
    stamps = pd.Series([stamp for entry in entries for stamp in entry.stamps], dtype=object)
    ends = np.cumsum([0, *(len(entry.stamps) for entry in entries)])
    stamps.index, stamps.name = np.repeat(np.arange(1, len(entries) + 1), np.diff(ends)), "index"
    stamps = stamps.astype("str")
    if stamps.str.fullmatch(r"\d{1,7}(\.0)?").all() and settings.date_format is None:
        return [None] * len(entries), "their index counts steps."
    instants = parse_times(stamps, source, settings.date_format, settings.timezone)
    parts = (instants[start:stop] for start, stop in pairwise(ends))
    return [part if (part[1:] > part[:-1]).all() else None for part in parts], "their times are blank or out of order."


def _window(entry: _Entry, times: Times | None, season: int, description: str, timezone: str | None) -> Window:
    split, stop, dated = len(entry.history), len(entry.stamps), times is not None
    values = np.full((stop, len(entry.channels)), np.nan)
    values[:split] = entry.history
    times = np.arange(stop).astype("datetime64[s]") if times is None else times
    zone = timezone or "UTC"
    series = Series(entry.id, times, values, entry.channels, season, description, zone, (), stop - split, dated)
    series = series if timezone else replace(series, clock="wall")
    # A submission needs every window, so gaps are filled where other datasets would reject them.
    values[:split] = Window(entry.id, series, 0, split, stop, fill=True).history
    return Window(entry.id, series, 0, split, stop)
