"""`dataset.event_columns`: flags that were known in advance → events."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..protocol import Event, Times
from .cells import MISSING, clean, factorize
from .frequency import Frequency

_OFF = MISSING | {"0", "false", "no", "n", "f", "off"}
_ON = {"1", "true", "yes", "y", "t", "x", "on"}


def read_flags(table: pd.DataFrame, names: Sequence[str]) -> tuple[NDArray[np.int32], tuple[str, ...]]:
    """Row × column numbers, and the event's text for each number. 0 is no event."""
    flags, texts = np.empty((len(table), len(names)), np.int32), {"": 0}
    for at, name in enumerate(names):
        codes, distinct = factorize(table[name])
        numbers = [texts.setdefault(_text(name, cell), len(texts)) for cell in distinct.tolist()]
        flags[:, at] = np.array([*numbers, 0])[codes]
    return flags, tuple(texts)


def flags_of(columns: Sequence[str], flags: Sequence[str]) -> dict[str, list[int]]:
    """In a wide table, PROMO_A and A_promo concern column A or QTY_A. A flag that names no column concerns all."""
    by_key: dict[str, list[str]] = {}
    for column in columns:
        for key in _keys(column):
            by_key.setdefault(key, []).append(column)
    concerned: dict[str, list[int]] = {column: [] for column in columns}
    for at, flag in enumerate(flags):
        hits = [by_key[key] for key in _keys(flag) if len(by_key.get(key, ())) == 1]
        for column in hits[0] if hits else columns:
            concerned[column].append(at)
    return concerned


def flag_events(
    series: str, times: Times, flags: NDArray[np.int32], texts: Sequence[str], frequency: Frequency, zone: str
) -> tuple[Event, ...]:
    """An event for each run of equal flags. The user vouches for them, so they count as published at the first row."""
    if not flags.any():
        return ()

    def moment(instant: np.datetime64) -> datetime:
        return datetime.fromtimestamp(int(instant.astype(np.int64)), UTC).astimezone(ZoneInfo(zone))

    bounds = np.append(times, frequency.times(times[-1], np.array([1]), zone))
    published, events = moment(times[0]), []
    for column in flags.T:
        edges = np.flatnonzero(np.diff(column, prepend=-1, append=-1))
        for start, stop in pairwise(edges):
            if column[start]:
                span = moment(bounds[start]), moment(bounds[stop])
                events.append(Event(texts[column[start]], "dataset.event_columns", published, *span, series))
    return tuple(sorted(events, key=lambda event: event.event_time))


def _text(name: str, cell: object) -> str:
    word = re.sub(r"^([01])[.,]0+$", r"\1", clean(cell))
    return "" if word.lower() in _OFF else name if word.lower() in _ON else f"{name}: {word}"


def _keys(name: str) -> list[str]:
    """A name, the name less its first word, and less its last."""
    parts = re.split(r"[\W_]+", name.lower())
    return list(dict.fromkeys(key for key in map(" ".join, (parts, parts[1:], parts[:-1])) if key))
