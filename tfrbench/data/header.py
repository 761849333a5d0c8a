"""Where a table starts and ends among titles, units and totals, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeAlias

from ..errors import UserError
from .cells import TIME_WORDS, Kind, are_periods, clean, kind, usual_kind, words
from .files import listed

Row: TypeAlias = Sequence[object]

SAMPLE_ROWS = 80
_SAMPLE_COLUMNS = 40
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|totale|average|mean)\b")


@dataclass(frozen=True)
class Header:
    """`body` is how many rows stand before the data. `tickers` names each column's stock in a yfinance export."""

    names: tuple[str, ...]
    body: int
    kinds: tuple[Kind, ...]
    notes: tuple[str, ...] = ()
    tickers: tuple[str, ...] = ()


def find_header(rows: Sequence[Row], source: str) -> Header:
    """From a file's first rows, which may differ in length. Columns with no name are called `column_N`."""
    filled = [n for n, row in enumerate(rows) if any(map(clean, row))]
    if not filled:
        raise UserError(f"{source} is empty. Export it again.")
    late = [rows[n] for n in filled[len(filled) // 2 :]]
    width = Counter(map(len, late)).most_common(1)[0][0]
    kinds = tuple(usual_kind(_cell(row, at) for row in late[:12]) for at in range(min(width, _SAMPLE_COLUMNS)))

    runs = (filled[n : n + 3] for n in range(len(filled)))
    body = next((run[0] for run in runs if all(_is_data(rows[n], kinds) for n in run)), None)
    top = [n for n in filled if body is None or n < body]
    pick = min if body is None else max  # of equally good rows, the one next to the data
    ranks = {n: _rank(rows[n], kinds, width) for n in top if not _is_data(rows[n], kinds)}
    at = pick((n for n in ranks if ranks[n] == max(ranks.values())), default=None)
    if at is None or (body is not None and 2 * sum(map(bool, map(clean, rows[at]))) < min(width, _used(late))):
        unnamed = tuple(f"column_{n + 1}" for n in range(width))
        return Header(unnamed, body or 0, kinds, _skipped(source, top, "above the table"))

    under = []
    for n in (n for n in top if n > at and body is not None):
        if any(_matches(rows[n], kinds)):
            break
        under.append(n)
    above, start = [n for n in top if n < at], max([at, *under]) + 1
    names = [clean(_cell(rows[at], column)) for column in range(max(len(rows[at]), 1))]
    levels = {clean(rows[n][0]): [clean(cell) for cell in rows[n]] for n in top if n < start}
    if "Price" in levels and "Ticker" in levels:
        return Header(("Date", *levels["Price"][1:]), start, kinds, tickers=tuple(levels["Ticker"]))
    names += [""] * (width - len(names) if width == len(names) + 1 and not clean(late[0][-1]) else 0)
    if width == len(names) + 1 and not under:  # R gives its row names no header
        raise UserError(
            f"{source}, row {at + 1}: the header has {len(names)} names, but the rows have {width} fields. "
            "Name every column, and put quotes around values that hold the separator."
        )
    if _repeated(names) and above:
        written = [clean(_cell(rows[above[-1]], n)) for n in range(len(names))]
        groups = accumulate(written, lambda old, new: str(new or old))
        names = [f"{group} {name}".strip() for group, name in zip(groups, names, strict=True)]
        above.pop()
    if repeated := _repeated(names):
        raise UserError(f"{source}, row {at + 1}: more than one column is called {listed(repeated)}. Rename them.")
    named = tuple(name or f"column_{n + 1}" for n, name in enumerate(names))
    notes = _skipped(source, above, "above the header") + _skipped(source, under, "under the header, with no data")
    return Header(named, start, kinds, notes)


def is_footer(row: Row, kinds: Sequence[Kind]) -> bool:
    """Whether a row at a table's end is a total, or a remark by itself."""
    texts = [clean(cell) for cell in row if clean(cell)]
    if any(wanted == kind(_cell(row, at)) == "date" for at, wanted in enumerate(kinds)):
        return False
    if len(texts) == 1 and len(kinds) > 1 and kind(texts[0]) == "text":
        return True
    match = _TOTAL.match if "date" in kinds else _TOTAL.fullmatch  # with no date to go by, "Total Care" is a product
    return any(match(text.rstrip(":")) for text in texts[:3])


def _cell(row: Row, at: int) -> object:
    return row[at] if at < len(row) else None


def _used(rows: Sequence[Row]) -> int:
    return max(sum(bool(clean(cell)) for cell in row) for row in rows[:12])


def _matches(row: Row, kinds: Sequence[Kind]) -> list[bool]:
    return [wanted in ("number", "date") and kind(_cell(row, at)) == wanted for at, wanted in enumerate(kinds)]


def _is_data(row: Row, kinds: Sequence[Kind]) -> bool:
    matches = _matches(row, kinds)
    if "date" in kinds:  # a header's other cells may be numbers, such as product codes
        return any(match and wanted == "date" for match, wanted in zip(matches, kinds, strict=True))
    if set(words(clean(_cell(row, 0)))) & TIME_WORDS and kinds[0] == "number":
        return False
    return any(matches) and not any(are_periods(row[: len(kinds)]))


def _rank(row: Row, kinds: Sequence[Kind], width: int) -> tuple[int, bool, bool]:
    """A header has the most names; among equals, it is as wide as the table and names a time."""
    names = [clean(cell) for cell in row]
    timed = any(set(words(name)) & TIME_WORDS for name, wanted in zip(names, kinds, strict=False) if wanted != "text")
    count = sum(map(bool, names)) if len(set(names)) > 2 else len(set(names) - {""})
    return min(count, width), len(row) == width, timed


def _repeated(names: Sequence[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if name and count > 1]


def _skipped(source: str, rows: Sequence[int], where: str) -> tuple[str, ...]:
    return (f"{source}: skipped row(s) {listed([str(n + 1) for n in rows])}, {where}.",) if rows else ()
