"""Which columns of a table hold its times, and how several of them spell one time."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ..errors import UserError
from .cells import TIME_WORDS, Kind, are_periods, clean, column_kind, factorize, words
from .columns import is_calendar, select
from .files import listed
from .numbers import parse_numbers

_CLOCK = re.compile(r"(?i)\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_GERMAN = {"jahr": "year", "quartal": "quarter", "monat": "month", "kw": "week", "woche": "week", "tag": "day"}


def find_time(table: pd.DataFrame, kinds: Mapping[str, Kind], given: str | None, source: str) -> list[str]:
    """One column; a date and a time of day; or year, month, day and hour. Empty where there is none."""
    # In English, "kW" and "tag" are other things.
    german = _GERMAN if "jahr" in map(str.lower, kinds) else {}
    by_name = {german.get(name.lower(), name.lower()): name for name in kinds}
    dates = [name for name, kind in kinds.items() if kind == "date"]
    clocks = [name for name, kind in kinds.items() if kind == "text" and _CLOCK.fullmatch(clean(table[name].iloc[0]))]
    hours = [by_name[name] for name in ("hour", "hr") if kinds.get(by_name.get(name, "")) == "number"][:1]
    clock = clocks[:1] or ([*hours, by_name["minute"]] if hours and "minute" in by_name else hours)
    if given is not None:
        dates = select(list(kinds), [given], "time_column", source)[:1]
    elif len(dates) > 1:
        plain = [name for name in dates if name.lower() in ("ds", "timestamp", "datetime", "date", "time")]
        dates = sorted(plain, key=lambda name: name.lower() == "date")[:1] or dates
    if len(dates) > 1:
        raise UserError(f"{source} has several columns of dates. Set dataset.time_column to one of: {listed(dates)}.")
    if dates:
        has_clock = re.search(r"[1-9]\d?:|:\d?[1-9]", str(table[dates[0]].iloc[:50].tolist()))
        return dates if has_clock or kinds[dates[0]] != "date" else dates + clock

    named = [name for name, kind in kinds.items() if kind != "blank" and not re.search(r"\d", name)]
    for name in named:
        if set(words(name)) & {"ds", "date", "datetime", "timestamp", "epoch", "unix"}:
            return [name] if name in clocks else [name, *clocks[:1]]
    for parts in (("year", "month", "day"), ("year", "month"), ("year", "quarter"), ("year", "week")):
        if all(part in by_name for part in parts):
            clock = clock or [by_name[name] for name in ("period",) if name in by_name]
            return [by_name[part] for part in parts] + (clock if "day" in parts else [])
    timed = [
        name for name in named if set(words(name)) & TIME_WORDS and (is_calendar(name) or words(name)[0] == "time")
    ]
    return timed[:1] or [name for name in list(kinds)[:1] if _counts_time(table[name].iloc[:20])]


def time_texts(table: pd.DataFrame, names: Sequence[str], source: str) -> pd.Series:
    """The times that `find_time`'s columns spell, as one column."""
    if len(names) == 1:
        return table[names[0]]
    texts = _as_text(table[names[0]]).str.replace(r"[T ]00:00(:00)?$", "", regex=True)
    for name in names[1:]:
        part, field = _as_text(table[name]), _GERMAN.get(name.lower(), name.lower())
        if field in ("month", "day", "quarter", "week"):
            joint = {"quarter": "-Q", "week": "-W"}.get(field, "-")
            texts = texts + joint + (part if joint == "-" else part.str.lstrip("QqWw"))
        elif field == "minute":
            texts = texts.str.removesuffix("00") + part.str.zfill(2)
        elif part.str.contains(":").any():
            texts = texts + " " + part
        else:  # the day's periods count from 1, and so do hours that run to 24
            number = pd.Series(parse_numbers(table[name], source), table.index)
            first = int(field == "period" or (number.min(), number.max()) == (1, 24))
            minutes = (number - first) * 1440 // (number.max() if field == "period" else 24)
            texts = texts + " " + _as_text(minutes // 60) + ":" + _as_text(minutes % 60).str.zfill(2)
    return texts.rename(" + ".join(names))


def times_across(table: pd.DataFrame, kinds: Mapping[str, Kind], source: str) -> dict[str, str]:
    """The columns whose names are times, each with its time: dates, years, or steps numbered like d_1, d_2."""
    periods = [name for name, dated in zip(kinds, are_periods(kinds), strict=True) if dated]
    if "date" in kinds.values() and 2 * len(periods) <= len(kinds):
        return {}
    if periods:
        return {name: name for name in periods}
    steps = {name: found[1] for name in kinds if (found := re.fullmatch(r"(?i)(?:[dwmtv]|day|week)?[_ ]?(\d+)", name))}
    in_order = len(steps) >= 10 and (np.diff([float(step) for step in steps.values()]) == 1).all()
    labelled = in_order and "text" in kinds.values() and not find_time(table, kinds, None, source)
    return steps if labelled else {}


def months_down(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each year and a column for each month, as statistical offices print them → a row for each month."""
    months = [name for name in table.columns if name.lower()[:3] in _MONTHS and name.rstrip(".").isalpha()]
    if [name.lower()[:3] for name in months] != _MONTHS or "year" not in table.columns.str.lower():
        return table
    others = [name for name in table.columns if name not in months]
    labels = [name for name in others if name.lower() == "year" or column_kind(table[name]) == "text"]
    if {"month", "value"} & set(labels):
        return table
    long = table.melt(labels, months, "month", "value", ignore_index=False).sort_index(kind="stable")
    left = [name for name in others if name not in labels]  # such as the year's total, which would give months away
    notes = [f"Left out column(s) {listed(left)}, which are no months."] if left else []
    long.attrs = table.attrs | {"notes": [*table.attrs.get("notes", ()), *notes]}
    return long


def _counts_time(cells: pd.Series) -> bool:
    """Whether a first column with no telling name holds years, numbers like 20240131, or epoch times."""
    texts = [clean(cell) for cell in cells]
    if all(are_periods(texts)) or all(re.fullmatch(r"(19|20)\d\d(0\d|1[012])[0-3]\d", text) for text in texts):
        return True
    if not all(re.fullmatch(r"1\d{9}(\d{3}){0,3}", text) for text in texts):
        return False
    gaps = np.diff([int(text) for text in texts])
    return bool(len(gaps) > 2 and 2 * np.count_nonzero(gaps == np.median(gaps)) > len(gaps) and gaps.any())


def _as_text(column: pd.Series) -> pd.Series:
    codes, distinct = factorize(column)
    return pd.Series(pd.array([*map(clean, distinct), None], dtype="str")[codes], column.index)
