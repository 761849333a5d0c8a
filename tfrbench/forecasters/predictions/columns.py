"""A vendor's table as arrays: which column is which, and what its cells say."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import ValidationError

from ...data.numbers import parse_numbers
from ...data.series import Series
from ...data.settings import Names
from ...data.tables import read_table
from ...errors import UserError
from ...events.columns import check_clock, find_column, own_keys, plain, texts, time_columns
from ...protocol import Array, Times
from ...settings import Settings

_HEADINGS = {
    "id_column": ("series", "unique_id", "series_id", "item_id", "id", "sku", "item", "product"),
    "cutoff_column": ("cutoff", "cutoff_date", "cutoff_time", "origin", "forecast_origin", "as_of", "as_of_date"),
    "time_column": ("date", "ds", "timestamp", "time", "datetime", "target_date", "forecast_date", "period"),
    "forecast_column": ("forecast", "prediction", "predictions", "yhat", "point_forecast"),
    "reasoning_column": ("reasoning", "rationale", "explanation", "commentary", "comment", "comments", "notes"),
    "channel_column": ("channel", "target_name"),
}
_ACTUALS = ("y", "actual", "actuals")
_INTERVAL = re.compile(r"-(lo|hi)-[\d.]+$")  # Nixtla's AutoETS-lo-90


class _Params(Settings):
    id_column: Names = ()  # several are joined by "/", as the dataset's are
    cutoff_column: str | None = None
    time_column: str | None = None
    forecast_column: str | None = None
    reasoning_column: str | None = None
    channel_column: str | None = None
    sheet: str | None = None
    date_format: str | None = None
    decimal: Literal[".", ","] | None = None


@dataclass(frozen=True)
class Rows:
    """One forecast number a row. `lines` are the file's row numbers, and `channels` index the dataset's channels."""

    source: str
    lines: NDArray[np.int64]
    series: NDArray[np.object_] | None
    cutoffs: Times
    dates: Times
    channels: NDArray[np.int64]
    forecasts: Array
    reasonings: NDArray[np.object_]
    actuals: Array | None  # the table's own copy, which is compared with the dataset's and never scored against
    summary: str
    notes: tuple[str, ...]


def read_rows(path: Path, given: Mapping[str, Any], like: Series, ids: Sequence[str]) -> Rows:
    """`like` is one of the dataset's series, for its channels and its clock. `ids` are the dataset's id columns."""
    with own_keys("+forecaster.params"):
        params = _checked(given)
        table = read_table(path, params.sheet)
        if not params.id_column and all(find_column(table, [name], path.name) for name in ids):
            params = params.model_copy(update={"id_column": tuple(ids)})
        return _rows(table, path.name, params, like)


def _rows(table: pd.DataFrame, source: str, params: _Params, like: Series) -> Rows:
    channels = like.channels
    found = {key: _column(table, key, getattr(params, key), source) for key in _HEADINGS if key != "id_column"}
    naming = [name for one in params.id_column or [None] if (name := _column(table, "id_column", one, source))]
    cutoff, date = (found[key] or _missing(table, key, source) for key in ("cutoff_column", "time_column"))
    stamps = time_columns(table, [cutoff, date], source, params.date_format, like.timezone, like.dated, like.timed)
    for one in stamps:
        check_clock(like, one.absolute, source)
    cutoffs, dates = (one.times for one in stamps)
    parts = {name: np.array(texts(table, name), dtype=object) for name in naming}
    blanks = {cutoff: np.isnat(cutoffs), date: np.isnat(dates)} | {name: part == "" for name, part in parts.items()}
    for column, blank in blanks.items():
        if blank.any():
            raise UserError(f"{source}, row {table.index[blank][0]} has no {column}. Fill it in on every row.")
    if (early := dates <= cutoffs).any():
        row = table.iloc[int(early.argmax())]
        raise UserError(
            f"{source}, row {row.name}: the forecast for {row[date]} is dated at or before its cutoff, {row[cutoff]}, "
            f"so it is not held-out ({early.sum():,} such rows). The cutoff is the last time whose actual the "
            "forecaster knew. Mend the cutoffs, or remove those rows."
        )

    if len(channels) > 1 and not found["channel_column"]:
        numbers = _channel_columns(table, channels, source)
        of_channel = np.repeat(np.arange(len(channels)), len(table))
    else:
        numbers = [found["forecast_column"] or _only_model(table, found, [*naming, *channels], source)]
        of_channel = _channels(table, found["channel_column"], channels, source)
    actual = find_column(table, _ACTUALS, source) if len(numbers) == 1 else None
    if actual in numbers:
        raise UserError(f"The column {actual} of {source} holds actuals. Name the column of forecasts.")
    used = {"series": "/".join(naming)} | {key.removesuffix("_column"): column for key, column in found.items()}
    used["forecast"] = "/".join(numbers)
    unread = [str(column) for column in table.columns if column not in (*found.values(), *naming, *numbers, actual)]
    summary = ", ".join(f"{key} {column!r}" for key, column in used.items() if column)
    copies = len(numbers)
    return Rows(
        source,
        lines=np.tile(table.index.to_numpy(), copies),
        series=np.tile(reduce(lambda ids, part: ids + "/" + part, parts.values()), copies) if parts else None,
        cutoffs=np.tile(cutoffs, copies),
        dates=np.tile(dates, copies),
        channels=of_channel,
        forecasts=np.concatenate([parse_numbers(table[column], source, params.decimal) for column in numbers]),
        reasonings=np.tile(np.array(texts(table, found["reasoning_column"]), dtype=object), copies),
        actuals=parse_numbers(table[actual], source, params.decimal) if actual else None,
        summary=summary + (f"; not read: {', '.join(unread)}" if unread else ""),
        notes=tuple(table.attrs.get("notes", ())),
    )


def _checked(given: Mapping[str, Any]) -> _Params:
    try:
        return _Params.model_validate(dict(given))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = (
            f"a table takes {', '.join(_Params.model_fields)}" if fault["type"] == "extra_forbidden" else fault["msg"]
        )
        raise UserError(f"forecaster.params.{fault['loc'][0]}={fault['input']} can't be used: {cause}.") from None


def _column(table: pd.DataFrame, key: str, chosen: str | None, source: str) -> str | None:
    if chosen is None:
        return find_column(table, _HEADINGS[key], source)
    return chosen if chosen in table.columns else find_column(table, [chosen], source) or _missing(table, key, source)


def _missing(table: pd.DataFrame, key: str, source: str) -> str:
    raise UserError(
        f"{source}: which column is the {_HEADINGS[key][0]}? It has {', '.join(map(str, table.columns))}. "
        f"Name one with +forecaster.params.{key}=NAME."
    )


def _only_model(table: pd.DataFrame, found: Mapping[str, str | None], others: Sequence[str], source: str) -> str:
    """In Nixtla's layout a forecast's column is named after its model. Elsewhere, a stray column may be actuals."""
    taken = {plain(name) for name in (*found.values(), *_ACTUALS, *others, "index", "column_1")}
    models = [str(name) for name in table.columns if plain(name) not in taken and not _INTERVAL.search(str(name))]
    if len(models) == 1 and plain(found["time_column"]) == "ds":
        return models[0]
    return _missing(table, "forecast_column", source)


def _channel_columns(table: pd.DataFrame, channels: Sequence[str], source: str) -> list[str]:
    columns = [name if name in table.columns else find_column(table, [name], source) for name in channels]
    if None in columns:
        raise UserError(
            f"The dataset has the channels {', '.join(channels)}, and {source} has no column for "
            f"{channels[columns.index(None)]}. Give it a column of forecasts for each, or a column named channel; "
            "or score one channel with dataset.channels=NAME."
        )
    return [str(column) for column in columns]


def _channels(table: pd.DataFrame, column: str | None, channels: Sequence[str], source: str) -> NDArray[np.int64]:
    if column is None:
        return np.zeros(len(table), np.int64)
    positions = {name.casefold(): n for n, name in enumerate(channels)} | {name: n for n, name in enumerate(channels)}
    names = texts(table, column)
    found = np.array([positions.get(name, positions.get(name.casefold(), -1)) for name in names])
    if (found < 0).any():
        row = int(found.argmin())
        raise UserError(
            f"{source}, row {table.index[row]}: {names[row]!r} is not one of the dataset's channels "
            f"({', '.join(channels)}). Remove its rows, or choose the channels with dataset.channels."
        )
    return found
