"""Find the columns of a table that a person made, however they spelt its headings."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd

from ..data.cells import clean
from ..data.series import Series
from ..data.times import Stamps, read_stamps, to_instants
from ..errors import UserError


@contextmanager
def own_keys(prefix: str) -> Iterator[None]:
    """The readers' messages name the dataset's keys, and this table has keys of its own."""
    try:
        yield
    except UserError as error:
        message = str(error).replace(", empty the cell, or choose other columns with dataset.channels", "")
        raise UserError(re.sub(r"dataset\.(sheet|date_format|decimal)", rf"{prefix}.\1", message)) from None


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
    return [*np.array([*map(clean, cells), ""], dtype=object)[codes]]


def time_columns(
    table: pd.DataFrame,
    columns: Sequence[str],
    source: str,
    date_format: str | None,
    zone: str,
    dated: bool = True,
    timed: bool = False,
) -> list[Stamps]:
    """Each column as instants, or as step numbers where the data is not `dated`.

    Beside `timed` data, a midnight with an offset is an instant like any other, and not a date.
    """

    def read(column: pd.Series) -> Stamps:
        stamps = read_stamps(column, source, date_format, None if zone == "UTC" and not timed else zone)
        if dated and not stamps.dated:  # a spreadsheet's serial days are read as such only under a date's heading
            stamps = read_stamps(column.rename("date"), source, date_format, None)
        if stamps.dated != dated:
            expected = "dates" if dated else "step numbers, since the dataset has no dates"
            raise UserError(f"{source}, column {column.name!r}: expected {expected}. Correct it.")
        if stamps.absolute or not dated:
            return stamps
        return replace(stamps, times=to_instants(stamps.times, zone, column, source))

    try:
        return [read(table[column]) for column in columns]
    except UserError as alone:
        try:  # a column that is ambiguous by itself, like one cutoff of 01/04/2024, follows the others
            joined = read(pd.concat([table[column] for column in columns]))
        except UserError:
            raise alone from None
        return [replace(joined, times=times) for times in np.split(joined.times, len(columns))]


def check_clock(series: Series, absolute: bool, source: str) -> None:
    """Refuse to set the times of `source` beside a series' where that takes a zone which nobody has named.

    Dates alone are safe: a day's row stands at 00:00 UTC, before that day has ended anywhere.
    """
    if series.clock != ("wall" if absolute else "offsets") or not series.timed:
        return
    zoned, bare = (source, "the dataset") if absolute else ("the dataset", source)
    raise UserError(
        f"The times of {bare} have no UTC offset and those of {zoned} do, so what came before a cutoff is in doubt by "
        f"hours. Name the zone of {bare}, as in dataset.timezone=Europe/Berlin or dataset.timezone=UTC."
    )
