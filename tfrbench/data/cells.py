"""What a cell or a column's name looks like. These are first impressions: `times` and `numbers` do the reading."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from datetime import date
from numbers import Number
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Kind: TypeAlias = Literal["blank", "number", "date", "text"]

# Lower case. Spreadsheets' error values are here too: they stand where a number could not be had.
MISSING = frozenset(
    ("", ".", "..", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "<na>", "\\n")
) | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}

TIME_WORDS = frozenset(
    ("ds", "date", "datetime", "timestamp", "time", "dt", "ts", "epoch", "unix", "period", "day", "week", "month")
) | {"quarter", "year", "t", "step", "datum", "zeit", "fecha", "jour", "monat", "jahr", "woche", "mois"}

GERMAN_WEEKDAY = r"(?:mo|di|mi|do|fr|sa|so|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch)[.,\s]+"
GERMAN_MONTHS = {
    "jan": "januar|jänner|jän",
    "feb": "februar",
    "mar": "märz?|mrz",
    "may": "mai",
    "jun": "juni",
    "jul": "juli",
    "oct": "okt(?:ober)?",
    "dec": "dez(?:ember)?",
}
_MONTH = rf"(?:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|{'|'.join(GERMAN_MONTHS.values())})\.?"
_DATE = re.compile(
    rf"""(?ix) (?:[a-z]{{3,9}},?\s+|{GERMAN_WEEKDAY})?
    (?: \d{{4}}([-/.])\d\d?\1\d\d? | \d\d?([-/.])\d\d?\2\d\d(?:\d\d)? | \d{{4}}[-/m]\d\d? | \d\d?[-/]\d{{4}}
      | \d{{8}}(?=[t\ ]\d\d:?\d\d) | \d{{4}}[-\ ]?(?:q[1-4]|w\d\d?) | q[1-4][-\ /]?\d{{4}}
      | \d{{4}}年\d\d?月(?:\d\d?日)?
      | (?:\d\d?(?:st|nd|rd|th|\.)?[-\ /]?)?{_MONTH}[-\ /,]*\d{{2,4}} | \d{{4}}[-\ ]{_MONTH}(?:[-\ ]\d\d?)?
      | {_MONTH}\s\d\d?(?:st|nd|rd|th)?,?\s\d{{4}} )
    (?:[t\ ,_]+\d\d?:?\d\d.*)?"""
)
_NUMBER = re.compile(
    r"""(?x) [-+−–(]? \s* (?:[A-Z]{0,2}[$€£¥₹₩₽₺₪฿]|(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK)\s)? \s* [-+−–(]?
    (?: [.,]?\d[\d.,'’\s]* (?:[eE][-+]?\d+)? | (?i:inf(?:inity)?) ) [-)]?
    (?: \s*[%$€£¥₹₩₽₺₪฿KMB] | \s*°[CF]? | \s[^\W\d][\w/]{0,5} )? [-)]?"""
)


def kind(cell: object) -> Kind:
    if isinstance(cell, str):
        text = cell.strip()
        if text.lower() in MISSING:
            return "blank"
        return "date" if _DATE.fullmatch(text) else "number" if _NUMBER.fullmatch(text) else "text"
    if cell is None or cell is pd.NA or cell != cell:
        return "blank"
    if isinstance(cell, date | pd.Period):
        return "date"
    return "number" if isinstance(cell, Number) and not isinstance(cell, bool) else "text"


def usual_kind(cells: Iterable[object]) -> Kind:
    kinds = Counter(kind(cell) for cell in cells)
    del kinds["blank"]
    return kinds.most_common(1)[0][0] if kinds else "blank"


def column_kind(column: pd.Series) -> Kind:
    """What the first filled cells of a column are."""
    found = usual_kind(column.iloc[:20].tolist())
    return found if found != "blank" else usual_kind(column.dropna().unique()[:20].tolist())


def factorize(column: pd.Series) -> tuple[NDArray[Any], pd.Index]:
    """Each cell's place among the distinct cells, or -1 if it is blank; and those cells."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return pd.factorize(column)
    codes, cells = column.cat.codes.to_numpy(), column.cat.categories
    used = np.zeros(len(cells) + 1, bool)
    used[codes] = True
    if used[:-1].all():
        return codes, cells
    return np.append(np.cumsum(used[:-1]) - 1, -1)[codes], cells[used[:-1]]


def clean(cell: object) -> str:
    """A cell as a name: no padding, composed accents, and 12 for 12.0."""
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return unicodedata.normalize("NFC", str(cell)).replace("\0", "").strip()


def words(name: str) -> list[str]:
    """`OrderDate` and `order_date` → ["order", "date"]."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID\b)", " ", name).lower())


def are_periods(cells: Iterable[object]) -> list[bool]:
    """Which names in a header are dates, or years of an unbroken run. None is, unless there are three."""
    names = [clean(cell) for cell in cells]
    dates = [kind(name) == "date" for name in names]
    if sum(dates) >= 3:
        return dates
    years = [bool(re.fullmatch(r"(1[89]|20)\d\d", name)) for name in names]
    run = [int(name) for name, year in zip(names, years, strict=True) if year]
    unbroken = (
        len(run) >= 3 and sorted(run) == list(range(min(run), max(run) + 1)) and abs(run[-1] - run[0]) + 1 == len(run)
    )
    return years if unbroken else [False] * len(names)
