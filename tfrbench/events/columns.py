"""Find the columns of a table that a person made, however they spelt its headings."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..data.times import parse_times
from ..errors import UserError
from ..protocol import Times


def plain(heading: object) -> str:
    """`Cut-off date` and `cutoff_date` are one heading."""
    return re.sub(r"[\W_]+", "", str(heading)).casefold()


def find_column(table: pd.DataFrame, names: Sequence[str], source: str) -> str | None:
    """The column that has the earliest of `names`."""
    for name in names:
        found = [str(column) for column in table.columns if plain(column) == plain(name)]
        if len(found) > 1:
            raise UserError(f"{source} has the columns {found[0]!r} and {found[1]!r}. Rename or remove one.")
        if found:
            return found[0]
    return None


def texts(table: pd.DataFrame, column: str | None) -> list[str]:
    """A column's cells as trimmed text. Blank cells, and all those of an absent column, are empty."""
    if column is None:
        return [""] * len(table)
    codes, cells = pd.factorize(table[column])
    # A spreadsheet stores the id 17 as 17.0.
    words = [str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip() for cell in cells]
    return [*np.array([*words, ""], dtype=object)[codes]]


def time_columns(
    table: pd.DataFrame, columns: Sequence[str], source: str, date_format: str | None, timezone: str
) -> list[Times]:
    """Each column as instants. One that is ambiguous alone, like a single cutoff of 01/04/2024, follows the others."""
    try:
        return [parse_times(table[column], source, date_format, timezone) for column in columns]
    except UserError as alone:
        together = pd.concat([table[column] for column in columns])
        try:
            return np.split(parse_times(together, source, date_format, timezone), len(columns))
        except UserError:
            raise alone from None
