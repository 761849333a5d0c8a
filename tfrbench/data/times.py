"""Dates and times as people write them → instants in UTC, to the second."""

import re
from dataclasses import dataclass
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..errors import UserError
from ..protocol import Times
from .cells import GERMAN_MONTHS, GERMAN_WEEKDAY, MISSING, TIME_WORDS, clean, factorize, words

Integers: TypeAlias = NDArray[np.int64]

DAY = 86_400
_PARTS = (
    r"(?i)^(?P<date>.*?)(?:[T ,_]+(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,]\d+)?)?\s*"
    r"(?P<half>[ap]m)?\s*(?P<utc>Z|UTC|GMT)?\s*(?:(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?)?$"
)
# Dates are matched with "-" for each separator. Where two formats fit a whole column and disagree, it is ambiguous.
_FORMATS = (
    *("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%Y-%m", "%m-%Y"),
    *("%d-%b-%Y", "%b-%d-%Y", "%d-%b-%y", "%Y-%b-%d", "%b-%Y", "%b-%y", "%Y-%b", "%G-W%V-%u"),
)
_RESPELLINGS = (
    (r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[,. ]+", ""),
    (rf"(?i)^{GERMAN_WEEKDAY}", ""),
    *((rf"(?i)\b(?:{german})\b", english) for english, german in GERMAN_MONTHS.items()),
    (r"(?i)(\d)(st|nd|rd|th)\b", r"\1"),
    (
        r"(?i)(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b",
        r"-\1-",
    ),
    (r"(?i)^(\d\d?)([a-z]{3})(\d+)$", r"\1-\2-\3"),
    (r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3"),
    (r"(?i)^(\d{4})[- ]?W(\d\d?)$", r"\1-W\2-1"),
    (r"(?i)^(Q[1-4])[- /]?(\d{4})$", r"\2\1"),
    *((rf"(?i)^(\d{{4}})[- ]?Q{quarter + 1}$", rf"\1-{3 * quarter + 1}") for quarter in range(4)),
    (r"^(\d{4})M(\d)", r"\1-\2"),
    (r"[-/., 年月日]+", "-"),
    (r"^-|-$", ""),
)


@dataclass(frozen=True)
class Stamps:
    """Times as written: instants in UTC if `absolute`, else on a wall clock. Undated ones are step numbers."""

    times: Times
    absolute: bool = False
    dated: bool = True
    zone: str | None = None  # that the data itself names
    offsets: bool = False  # were written, and were not all UTC


def parse_times(column: pd.Series, source: str, date_format: str | None = None, timezone: str | None = None) -> Times:
    """Instants in UTC, with NaT for blanks. The index holds the row numbers that a message names."""
    stamps = read_stamps(column, source, date_format, timezone)
    if stamps.absolute or not stamps.dated:
        return stamps.times
    return to_instants(stamps.times, timezone or "UTC", column, source)


def read_stamps(column: pd.Series, source: str, date_format: str | None, timezone: str | None) -> Stamps:
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if pd.api.types.is_datetime64_any_dtype(column.dtype):
        index = pd.DatetimeIndex(column)
        if index.tz is None:
            return Stamps(index.to_numpy("datetime64[s]"))
        if isinstance(index.tz, ZoneInfo):
            return Stamps(index.tz_convert(None).to_numpy("datetime64[s]"), absolute=True, zone=index.tz.key)
        wall = index.tz_localize(None).to_numpy("datetime64[s]")
        return _with_offsets(wall, wall - index.tz_convert(None).to_numpy("datetime64[s]"), timezone)

    # A long table repeats each time for every series, so only the distinct ones are read.
    codes, distinct = factorize(column)
    texts = pd.Series(distinct if isinstance(distinct.dtype, pd.StringDtype) else map(clean, distinct), dtype="str")
    present = ~texts.str.strip().str.lower().isin(MISSING).to_numpy()
    times = np.full(len(texts) + 1, "NaT", "datetime64[s]")
    try:
        stamps = _read_texts(texts[present].str.strip(), str(column.name), date_format, timezone)
    except _Unreadable as fault:
        where = _where(column, int(np.argmax(codes == fault.label)), source)
        raise UserError(f"{where} {fault.cause}") from None
    times[:-1][present] = stamps.times
    return Stamps(times[codes], stamps.absolute, stamps.dated, offsets=stamps.offsets)


def to_instants(wall: Times, zone: str, column: pd.Series, source: str, series: Integers | None = None) -> Times:
    """Wall-clock times in `zone` → UTC. Given each row's `series`, the rows' order settles a doubled hour."""
    if zone == "UTC" or _all_midnight(wall):
        return from_local(wall, zone)
    instants = from_local(wall, zone)
    skipped = (to_local(instants, zone) != wall) & ~np.isnat(wall)
    if skipped.any():
        raise UserError(
            f"{_where(column, int(skipped.argmax()), source)} never happened in {zone}: the clocks went forward. "
            "If these times ignore daylight saving, drop dataset.timezone."
        )
    later = from_local(wall, zone, first=False)
    doubled = np.flatnonzero((later != instants) & ~np.isnat(wall))
    if series is None and len(doubled):
        raise UserError(
            f"{_where(column, int(doubled[0]), source)} happened twice in {zone}: the clocks went back. "
            "Write the times with their UTC offsets."
        )
    if series is not None and len(doubled):
        ends = pd.Series(wall).groupby(series).agg(["first", "last"])
        newest_first = (ends["first"] > ends["last"]).reindex(series[doubled]).to_numpy()
        pairs = pd.DataFrame({"series": series[doubled], "wall": wall[doubled]})
        second = np.where(newest_first, pairs.duplicated(keep="last"), pairs.duplicated(keep="first"))
        instants[doubled[second]] = later[doubled[second]]
    return instants


def to_local(instants: Times, zone: str) -> Times:
    if zone == "UTC":
        return instants
    return pd.DatetimeIndex(instants, tz="UTC").tz_convert(zone).tz_localize(None).to_numpy("datetime64[s]")


def from_local(wall: Times, zone: str, first: bool = True) -> Times:
    """A time that the clocks skipped moves forward; of a doubled one, `first` picks the earlier."""
    if zone == "UTC":
        return wall
    index = pd.DatetimeIndex(wall).tz_localize(zone, ambiguous=np.full(len(wall), first), nonexistent="shift_forward")
    return np.array(index.tz_convert(None).to_numpy("datetime64[s]"))


class _Unreadable(Exception):
    def __init__(self, label: Any, cause: str) -> None:
        self.label, self.cause = label, cause


def _where(column: pd.Series, at: int, source: str) -> str:
    return f"{source}, row {column.index[at]}, column {column.name!r}: {str(column.iloc[at])[:60]!r}"


def _require(good: pd.Series, cause: str) -> None:
    if not good.all():
        raise _Unreadable(good.idxmin(), cause)


def _all_midnight(wall: Times) -> bool:
    return not (wall[~np.isnat(wall)].view(np.int64) % DAY).any()


def _with_offsets(wall: Times, offsets: NDArray[Any], timezone: str | None) -> Stamps:
    if timezone is None and _all_midnight(wall):  # dates, which would slip by a day in UTC
        return Stamps(wall)
    return Stamps(wall - offsets, absolute=True, offsets=bool(offsets[~np.isnat(wall)].any()))


def _read_texts(texts: pd.Series, name: str, date_format: str | None, timezone: str | None) -> Stamps:
    if date_format is None:
        numeric = texts.str.fullmatch(r"-?\d+(\.\d*)?([eE]\+?\d+)?")
        if 2 * numeric.sum() > len(texts) and not texts.str.fullmatch(r"(0?[1-9]|1[012])\.(19|20)\d\d").all():
            _require(numeric, "is not a number, as the column's other times are. Correct it.")
            return _read_numbers(texts, name)
        try:
            return Stamps(_in_range(texts, pa.array(texts).cast(pa.timestamp("s")).to_numpy(zero_copy_only=False)))
        except pa.ArrowInvalid:
            pass
    elif re.search("%[HIXcTR]", date_format):
        absolute = "%z" in date_format
        return Stamps(_by_format(texts, date_format, utc=absolute), absolute, offsets=absolute)

    spaced = pc.replace_substring_regex(pa.array(texts), r"[\s\x{a0}\x{202f}]+", " ")
    spaced = pc.replace_substring_regex(spaced, r"^(\d{8}[T ]\d\d)(\d\d)(\d\d)", r"\1:\2:\3")
    parts = pa.table(pc.extract_regex(spaced, _PARTS)).to_pandas()
    parts = parts.set_axis(texts.index)
    hour, minute, second, hours, minutes = (
        parts[part].replace("", "0").astype(np.int64) for part in ("hour", "minute", "second", "hours", "minutes")
    )
    half = parts["half"].str.lower()
    _require(hour <= np.where(half == "", 24, 12), "has no such hour. Correct it.")
    hour = hour.where(half == "", hour % 12 + 12 * (half == "pm"))
    codes = pd.factorize(parts["date"])[0]
    dates = parts["date"].drop_duplicates()
    days = _by_format(dates, date_format) if date_format else _read_dates(dates)
    wall = _in_range(texts, days[codes] + (3600 * hour + 60 * minute + second).to_numpy("timedelta64[s]"))
    zoned = (parts["utc"] != "") | (parts["sign"] != "")
    if not zoned.any():
        return Stamps(wall)
    _require(zoned, "has no UTC offset, though other rows do. Give every time one, or none.")
    offsets = np.where(parts["sign"] == "-", -1, 1) * (3600 * hours + 60 * minutes).to_numpy()
    return _with_offsets(wall, offsets.astype("timedelta64[s]"), timezone)


def _by_format(texts: pd.Series, date_format: str, utc: bool = False) -> Times:
    try:
        parsed = pd.to_datetime(texts, format=date_format, errors="coerce", utc=utc)
    except (ValueError, re.error) as error:
        raise UserError(
            f"dataset.date_format={date_format} is no format ({error}). Expected one like %d/%m/%Y."
        ) from None
    _require(parsed.notna(), f"does not fit dataset.date_format={date_format}. Correct one of them.")
    return pd.DatetimeIndex(parsed).tz_localize(None).to_numpy("datetime64[s]")


def _read_dates(written: pd.Series) -> Times:
    dates = written
    for pattern, replacement in _RESPELLINGS:
        respelled = pc.replace_substring_regex(pa.array(dates), pattern, replacement)
        dates = pd.Series(respelled.to_pandas().array, written.index)
    dotted = "." in written.iloc[0]  # nobody writes month.day.year
    sample = dates.iloc[:: max(1, len(dates) // 20)]
    formats = [form for form in _FORMATS if not (dotted and form.startswith("%m-%d"))]
    formats = [form for form in formats if pd.to_datetime(sample, format=form, errors="coerce").notna().any()]
    readings = {form: pd.to_datetime(dates, format=form, errors="coerce") for form in formats or _FORMATS[:1]}
    best = max(readings, key=lambda form: readings[form].count())
    mend = "Correct it, or give the format, as in dataset.date_format=%d/%m/%Y."
    _require(readings[best].notna(), f"is not a date{' like the others' if formats else ''}. {mend}")
    for form, other in readings.items():
        if other.notna().all() and form != best:
            mark = re.sub(r"[\d]", "", written.iloc[0])[:1]
            first, second = (f"dataset.date_format={option.replace('-', mark)}" for option in (best, form))
            cause = f"may be day first or month first, and no row tells which. Set {first} or {second}."
            _require(other == readings[best], cause)
    days = readings[best]
    if "%y" in best:
        days = days.where(days.dt.year < 2050, days - pd.DateOffset(years=100))
        _require_year_last(dates, days, best)
    return days.to_numpy("datetime64[s]")


def _require_year_last(dates: pd.Series, days: pd.Series, form: str) -> None:
    """23-01-05 and Jan 05 pass for dates of 2005. The rows' order shows when the 05 is a day."""

    def in_order(times: pd.Series) -> bool:
        return bool(times.notna().all() and (times.is_monotonic_increasing or times.is_monotonic_decreasing))

    yearless = form == "%b-%y"
    other = pd.to_datetime(
        "00-" + dates if yearless else dates, format=f"%y-%{'b' if yearless else 'm'}-%d", errors="coerce"
    )
    if in_order(other) and not in_order(days):
        mend = "Write the year too" if yearless else "Give the format, as in dataset.date_format=%y-%m-%d"
        raise _Unreadable(dates.index[0], f"ends in a day and not a year, going by the rows' order. {mend}.")


def _read_numbers(texts: pd.Series, name: str) -> Stamps:
    """Years, 20240131, a spreadsheet's serial days, epoch times, or plain step numbers: their size tells which."""
    numbers = texts.astype(np.float64).to_numpy()
    _require(pd.Series(np.abs(numbers) < 1e19, texts.index), "is too large for a time. Correct it.")
    low, high, whole = numbers.min(), numbers.max(), not (numbers % 1).any()
    timed = set(words(name)) & TIME_WORDS - {"t", "step"}
    for width, form in (
        (4, "%Y"),
        (6, "%Y%m"),
        (8, "%Y%m%d"),
        (10, "%Y%m%d%H"),
        (12, "%Y%m%d%H%M"),
        (14, "%Y%m%d%H%M%S"),
    ):
        scale = 10 ** (width - 4)
        if whole and 1700 * scale <= low and high < 2200 * scale and (width > 4 or timed or high - low < 300):
            digits = pd.Series(numbers.astype(np.int64), texts.index).astype("str")
            parsed = pd.to_datetime(digits, format=form, errors="coerce")
            if width == 6 and ("week" in timed or parsed.isna().any()):
                parsed = pd.to_datetime(digits + "1", format="%G%V%u", errors="coerce")
            if parsed.notna().all() or width < 10:  # ten digits may also be epoch seconds
                _require(parsed.notna(), "is not a date like the others. Correct it, or set dataset.date_format.")
                return Stamps(parsed.to_numpy("datetime64[s]"))
    if low >= 10_000 and high < 80_000 and timed:
        return Stamps(np.datetime64("1899-12-30", "s") + np.rint(numbers * DAY).astype("timedelta64[s]"))
    if high >= 1e8:
        per_second = next((10**digits for digits in (0, 3, 6) if high < 1e10 * 10**digits), 10**9)
        _require(pd.Series(numbers > -1e10 * per_second, texts.index), "is too early for a time. Correct it.")
        return Stamps(np.floor(numbers / per_second + 1e-6).astype("datetime64[s]"), absolute=True)
    if high >= 80_000 and timed & {"date", "datum"}:
        raise _Unreadable(texts.index[0], "is not a date. Give the format, as in dataset.date_format=%d%m%Y.")
    _require(
        pd.Series(numbers % 1 == 0, texts.index), "is neither a date nor a step's number. Set dataset.time_column."
    )
    return Stamps(numbers.astype("datetime64[s]"), dated=False)


def _in_range(texts: pd.Series, times: Times) -> Times:
    sound = (times >= np.datetime64("0002-01-01")) & (times < np.datetime64("9999-01-01"))
    _require(pd.Series(sound, texts.index), "is a placeholder, not a date. Correct it, or remove the row.")
    return times
