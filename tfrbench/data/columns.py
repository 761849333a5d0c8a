"""Which columns of a table are the series' id, the channels and the flags.

Channels are chosen by name and type, never by their values: a choice made on outcomes would reach the forecaster.
"""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from ..errors import UserError
from .cells import TIME_WORDS, Kind, clean, factorize, words
from .files import listed
from .times import Integers

_SERIES_IDS = ("unique_id", "item_id", "series_id", "series_name", "series", "ticker")
_ID_WORDS = frozenset(
    ("id", "ids", "sku", "code", "key", "name", "nbr", "no", "store", "shop", "item", "product", "article", "customer")
) | {"client", "meter", "sensor", "device", "station", "site", "region", "country", "dept", "symbol", "zip", "machine"}
_ID_WORDS |= {"branch", "outlet", "location", "warehouse", "filiale", "artikel", "artikelnummer", "kunde"}
_FLAG_WORDS = frozenset(("promo", "promotion", "onpromotion", "holiday", "flag", "event", "is", "weekend"))
_SOLD_WORDS = frozenset(("sales", "sold", "units", "quantity", "qty", "absatz", "menge"))
_PRICE_WORDS = frozenset(("price", "discount", "markdown", "preis", "rabatt"))
_CALENDAR_WORDS = TIME_WORDS | {"hour", "minute", "weekday", "dow", "dayofweek", "of", "number", "num"}
_MEASURE_WORDS = frozenset(
    ("open", "high", "low", "close", "last", "adj", "volume", "price", "sales", "revenue", "units", "quantity", "qty")
) | {
    *("cost", "profit", "spend", "orders", "visits", "visitors", "clicks", "impressions", "customers", "demand"),
    *("temp", "temperature", "humidity", "pressure", "wind", "rain", "precipitation", "cpu", "memory", "disk"),
    *("network", "latency", "load", "power", "voltage", "current", "speed", "flow", "occupancy"),
}


def matches(name: str, pattern: str) -> bool:
    """Only `*` is special, since names hold brackets and question marks."""
    return bool(re.fullmatch(".*".join(map(re.escape, clean(pattern).split("*"))), name, re.IGNORECASE | re.DOTALL))


def select(names: Sequence[str], patterns: Iterable[str], key: str, source: str) -> list[str]:
    """The names that `dataset.KEY` asks for, in its order, in any letter case."""
    found, known = [], set(names)
    for pattern in patterns:
        hits = [pattern] if pattern in known else [name for name in names if matches(name, pattern)]
        if not hits:
            near = difflib.get_close_matches(pattern, names[:10_000], n=1)
            mend = f"Did you mean {near[0]!r}?" if near else f"It has: {listed(list(names), 12)}."
            raise UserError(f"{source} has nothing called {pattern!r} (dataset.{key}). {mend}")
        found += hits
    return list(dict.fromkeys(found))


def find_ids(table: pd.DataFrame, kinds: Mapping[str, Kind], times: pd.Series | None) -> list[str]:
    """A conventional id, or else the fewest columns that tell apart the rows that share a time."""
    by_name = {name.lower(): name for name in kinds}
    if conventional := [by_name[name] for name in _SERIES_IDS[:3] if name in by_name]:
        return conventional[:1]
    labels = [name for name, kind in kinds.items() if (kind == "text" and not is_flag(name)) or is_id(name)]
    if not labels or times is None:
        return [by_name[name] for name in _SERIES_IDS if name in by_name][:1]
    keys, distinct = factorize(times)
    count, chosen = len(distinct), list[str]()
    coded = {name: factorize(table[name]) for name in labels}
    most = len(table) if count <= 2 else len(table) / 2  # beyond that, a column numbers the rows
    sizes = {name: len(values) for name, (_, values) in coded.items() if 0 < len(values) <= most}
    if count == len(table):
        named = (name for name in sizes if name.lower() in _SERIES_IDS or (is_id(name) and sizes[name] == 1))
        return sorted((name for name in named if not table[name].hasnans), key=str.lower)
    while sizes and count < len(table):
        counts = {name: _count_distinct(_paired(keys, coded[name][0], size)) for name, size in sizes.items()}
        best = max(counts, key=lambda name: (counts[name], is_id(name), -sizes[name]))
        least = 0 if is_id(best) else count / 20  # a remark beside one repeated row makes no series
        if counts[best] - count <= least:
            break
        keys, count = _paired(keys, coded[best][0], sizes.pop(best)), counts[best]
        keys = keys if keys.max() < 2**31 else pd.factorize(keys)[0]
        chosen.append(best)
    return sorted(chosen, key=str.lower)


def series_codes(table: pd.DataFrame, names: Sequence[str], source: str) -> tuple[Integers, list[str]]:
    """Each row's series as a number, in order of appearance, and the ids."""
    codes, ids = np.zeros(len(table), np.int64), [""]
    for name in names:
        part, distinct = factorize(table[name])
        merged, labels = pd.factorize(np.array([*map(clean, distinct.tolist()), ""], dtype=object))
        part = merged.astype(np.int32)[part]
        if (blank := part == merged[-1]).any():
            raise UserError(
                f"{source}, row {table.index[blank.argmax()]}: {name!r} is empty, so the row has no series. "
                "Fill it in, or set dataset.id_column."
            )
        if name == names[0]:
            codes, ids = part, list(labels[:-1])
        else:
            codes, pairs = pd.factorize(_paired(codes, part, len(labels)), size_hint=1024)
            ids = [f"{ids[old]}/{labels[new - 1]}" for old, new in zip(*np.divmod(pairs, len(labels) + 1), strict=True)]
    if len(set(ids)) < len(ids):
        raise UserError(f"{source}: two series get one id when {listed(list(names))} are joined by '/'. Rename one.")
    return codes, ids


def measured(kinds: Mapping[str, Kind], ids: Sequence[str]) -> list[str]:
    """The columns of numbers, less row numbers, calendar fields, flags, and the prices that go with sales."""
    numbers = [name for name, kind in kinds.items() if kind == "number"]
    by_name = {name.lower(): name for name in numbers}
    if "y" in by_name and "x" not in by_name:  # Nixtla's and Prophet's layout
        return [by_name["y"]]
    if "target" in by_name and ids in (["item_id"], ["id"]):  # AutoGluon's and fev's
        return [by_name["target"]]
    counters = {"index", "id", "row", "unnamed: 0", "#"} | ({"column_1"} if "column_2" not in kinds else set())
    kept = [name for name in numbers if name.lower() not in counters and not is_calendar(name) and not is_flag(name)]
    # A seller sets the price. It stays flat for months, and a window with a flat channel is rejected.
    if any(set(words(name)) & _SOLD_WORDS and not is_price(name) for name in kept):
        kept = [name for name in kept if not is_price(name)]
    return [name for name in kept if not (ids and is_id(name))] or kept or numbers


def are_channels(names: Sequence[str]) -> bool:
    """Whether columns name different measures of one thing (price, volume), not one measure of many things."""
    measures = [frozenset(words(name)) & _MEASURE_WORDS for name in names]
    named = [found for found in measures if found]
    return len(names) == 1 or (
        len(names) <= 12 and 2 * len(named) >= len(names) and 2 * len(set(named)) > len(named) > 1
    )


def is_id(name: str) -> bool:
    return bool(found := words(name)) and found[-1] in _ID_WORDS


def is_flag(name: str) -> bool:
    found = set(words(name))
    return bool(found & _FLAG_WORDS) and not found & _MEASURE_WORDS


def is_price(name: str) -> bool:
    return bool(set(words(name)) & _PRICE_WORDS)


def is_calendar(name: str) -> bool:
    return not re.search(r"\d", name) and bool(words(name)) and set(words(name)) <= _CALENDAR_WORDS


def _paired(keys: Integers, codes: Integers, size: int) -> Integers:
    """A number for each pair of key and code, where a code runs from -1 to `size` - 1."""
    paired: Integers = np.multiply(
        keys, size + 1, dtype=np.int32 if (int(keys.max()) + 1) * (size + 1) < 2**31 else int
    )
    paired += codes
    paired += 1
    return paired


def _count_distinct(keys: Integers) -> int:
    if (room := int(keys.max()) + 1) > 16 * len(keys):
        return len(pd.unique(keys))
    seen = np.zeros(room, bool)
    seen[keys] = True
    return int(np.count_nonzero(seen))
