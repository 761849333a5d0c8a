"""Numbers as people write them: decimal commas, thousands, currencies, brackets, and words for "missing"."""

import re
from collections.abc import Iterable
from contextlib import suppress
from numbers import Number

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import UserError
from ..protocol import Array
from .cells import MISSING

_PARTS = (
    r"^(?P<open>[-+(]?)\s*(?P<prefix>[^-+\d.,()]*?)\s*(?P<sign>[-+(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?)"
    r"(?P<close>[-)]?)\s*(?P<suffix>(?:[^-+\d.,() ][^-+.,()]*)?)(?P<end>[-)]?)$"
)
_MAGNITUDES = ("k", "K", "M", "B", "mn", "bn", "Mio")


def parse_numbers(column: pd.Series, source: str, decimal: str | None = None) -> Array:
    """float64, with NaN where missing. The index holds the row numbers that a message names."""
    if pd.api.types.is_numeric_dtype(column.dtype):
        return column.to_numpy(np.float64, copy=True, na_value=np.nan)
    if not isinstance(column.dtype, pd.StringDtype):  # a workbook's cells: only those typed as text need reading
        column = column.astype(object)
        typed = np.array([isinstance(cell, Number) for cell in column], dtype=bool) | column.isna().to_numpy()
        values = np.empty(len(column))
        values[typed] = column[typed].to_numpy(np.float64, na_value=np.nan)
        values[~typed] = parse_numbers(column[~typed].astype("str"), source, decimal)
        return values
    if decimal is None and column.attrs.get("separator") == ";":
        decimal = decimal_mark([column], source)
    if decimal != ",":
        with suppress(pa.ArrowInvalid):
            plain: Array = pa.array(column.array).cast(pa.float64()).to_numpy(zero_copy_only=False)
            return plain if plain.flags.writeable else plain.copy()
    codes, distinct = pd.factorize(column)
    firsts = np.unique(codes, return_index=True)[1][int(codes.min(initial=0) < 0) :]
    spelled = pd.Series(distinct, column.index[firsts], name=column.name)
    spelled.attrs = column.attrs
    return np.append(_parse_spelled(spelled, source, decimal), np.nan)[codes]


def decimal_mark(columns: Iterable[pd.Series], source: str) -> str | None:
    """The mark that the columns' first cells prove, since one file has one. Raises where 1.234 may be either."""
    heads = [(column, _texts(column.iloc[:2000])) for column in columns if column.dtype.kind == "O"]
    proven = {mark for _, head in heads for mark in _proven_marks(head)}
    if proven:
        return proven.pop() if len(proven) == 1 else None
    for column, head in heads:
        # Where commas are decimal, semicolons separate; there 987 beside 1.234 reads like thousands.
        grouped = pc.index(pc.match_substring_regex(head, r"\d\.\d{3}(\D|$)"), True).as_py()
        whole = pc.any(pc.match_substring_regex(head, r"^\D*\d{1,3}\D*$")).as_py()
        if grouped >= 0 and whole and column.attrs.get("separator") == ";":
            raise _ambiguous(column, grouped, source)
    return None


def assumed_mark(columns: Iterable[pd.Series], source: str) -> list[str]:
    """Where no cell proves the mark, a point is taken to be it. This is the note on a cell that it decided."""
    for column in (column for column in columns if column.dtype.kind == "O"):
        head, doubtful = _texts(column.iloc[:2000]), "." if column.attrs.get("separator") == ";" else ","
        at = pc.index(pc.match_substring(head, doubtful), True).as_py()
        if at >= 0 and not _proven_marks(head):
            taken = "decimals" if doubtful == "." else "thousands"
            return [f"{_where(column, at, source)} was taken to have {taken}. If not, set \"dataset.decimal=','\"."]
    return []


def _texts(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.StringDtype):
        return pa.array(column.array)
    return pa.array([cell if isinstance(cell, str) else None for cell in column], pa.string())


def _proven_marks(texts: pa.Array) -> set[str]:
    """A mark is decimal unless three digits follow it, and one to three lead it; a repeated mark is not."""
    proven = set()
    for mark, other in (".,", ",."):
        this, that = re.escape(mark), re.escape(other)
        proofs = (
            rf"^[^.,]*{this}(\d\d?|\d{{4,}})([^\d.,]|$)",
            rf"^[^\d.,]*(0|\d{{4,}}){this}\d",
            rf"\d[{that}' \x{{a0}}]\d{{3}}{this}\d",
            rf"\d{that}\d{{2,3}}{that}\d{{3}}(\D|$)",
        )
        if pc.any(pc.match_substring_regex(texts, "|".join(proofs))).as_py():
            proven.add(mark)
    return proven


def _parse_spelled(cells: pd.Series, source: str, decimal: str | None) -> Array:
    """Distinct cells, each indexed by the first row that holds it."""
    texts = pc.utf8_trim_whitespace(pc.utf8_normalize(_texts(cells), "NFKC"))
    lower = pc.utf8_lower(texts)
    absent = pc.or_(pc.is_in(lower, pa.array(sorted(MISSING))), pc.match_substring_regex(lower, r"^\W*\s-$"))
    infinite = _flags(pc.match_substring_regex(lower, r"^[-+]?(inf|infinity|∞)$"))
    present = ~_flags(absent) & ~infinite
    values = np.where(infinite, np.inf, np.nan)
    if not present.any():
        return values
    cells, texts = cells[present], pc.replace_substring_regex(texts.filter(present), "[−–]", "-")
    found = pc.extract_regex(pc.replace_substring(texts, "’", "'"), _PARTS)
    if found.null_count:
        raise _unreadable(cells, pc.index(found.is_null(), True).as_py(), source)
    parts = pa.table(found).to_pandas()

    units = (parts["prefix"] + parts["suffix"]).str.strip()
    usual = units.mode()[0]
    if not usual and (signs := units[units.str.fullmatch(r"[^\w\s<>~≈*]")]).size:
        usual = signs.iloc[0]  # a currency or per cent sign on some cells only
    optional = not re.search(r"\w", usual)
    odd = ((units != usual) & ~((units == "") & optional)) | units.isin(_MAGNITUDES) | units.str.contains("[<>]")
    signs = parts["open"] + parts["sign"] + parts["close"] + parts["end"]
    odd |= ~signs.isin(["", "+", "-", "()"])
    if odd.any():
        raise _unreadable(cells, int(odd.argmax()), source)

    digits = parts["digits"]
    if decimal is None:
        proven, commas = _proven_marks(pa.array(digits)), digits.str.contains(",")
        if not proven and commas.any() and cells.attrs.get("separator") != ",":
            raise _ambiguous(cells, int(commas.argmax()), source)
        decimal = "," if proven == {","} else "."
    mark, group = re.escape(decimal), "[,' ]" if decimal == "." else "[.' ]"
    valid = digits.str.fullmatch(rf"(\d*|[1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}})({mark}\d*)?([eE][-+]?\d+)?")
    if not valid.all():
        raise _unreadable(
            cells, int(valid.argmin()), source, f" with {decimal!r} as the decimal mark (dataset.decimal)"
        )
    plain = digits.str.replace(group, "", regex=True).str.replace(",", ".")
    values[present] = np.where(signs.isin(["-", "()"]), -1, 1) * plain.astype(np.float64).to_numpy()
    return values


def _flags(array: pa.Array) -> np.typing.NDArray[np.bool_]:
    return np.asarray(array.to_numpy(zero_copy_only=False), dtype=bool)


def _where(column: pd.Series, at: int, source: str) -> str:
    return f"{source}, row {column.index[at]}, column {column.name!r}: {str(column.iloc[at])[:60]!r}"


def _unreadable(column: pd.Series, at: int, source: str, how: str = "") -> UserError:
    return UserError(
        f"{_where(column, at, source)} is not a number{how}. "
        "Correct it, empty the cell, or choose other columns with dataset.channels."
    )


def _ambiguous(column: pd.Series, at: int, source: str) -> UserError:
    return UserError(
        f"{_where(column, at, source)} may have thousands or decimals, and no other cell tells which. "
        """Give the decimal mark: dataset.decimal=. or "dataset.decimal=','"."""
    )
