"""A CSV, xlsx or Parquet file, or a DataFrame → a table with named columns, indexed by row number.

`attrs["notes"]` tells of rows that were skipped; `attrs["separator"]` is a text file's.
"""

import io
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import UserError
from .cells import clean, kind
from .columns import is_id
from .delimited import read_delimited
from .files import listed, read_bytes, suffix
from .header import SAMPLE_ROWS, Header, Row, find_header, is_footer
from .settings import MAX_BYTES, MAX_VALUES


def read_table(path: Path | str, sheet: str | None = None) -> pd.DataFrame:
    """The cells of a text file are text, those of a workbook as they were typed, and blanks are NA."""
    path = Path(path)
    table = parse_table(read_bytes(path), path, sheet)
    return table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))


def parse_table(
    content: bytes, path: Path, sheet: str | None = None, wanted: Callable[[str], bool] = lambda name: True
) -> pd.DataFrame:
    """`wanted` lets a text file's other columns go unread."""
    source, workbook = str(path), suffix(path) in (".xlsx", ".xlsm") or content.startswith(b"PK\x03\x04")
    if not content:
        raise UserError(f"{source} is empty. Export it again.")
    if sheet is not None and not workbook:
        raise UserError(f"{source} is no workbook, so it has no sheet {sheet!r}. Drop dataset.sheet.")
    if suffix(path) in (".parquet", ".pq") or content.startswith(b"PAR1"):
        return from_frame(parse_parquet(content, source).to_pandas(), source)
    body, header = _read_workbook(content, source, sheet) if workbook else read_delimited(content, source, wanted)
    return _named(body, header, source)


def parse_parquet(content: bytes, source: str) -> pa.Table:
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        if file.metadata.num_rows > MAX_VALUES:
            raise UserError(f"{source} has {file.metadata.num_rows:,} rows; the limit is {MAX_VALUES:,}. Split it.")
        return file.read()
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{source} is no readable Parquet file ({error}). Export it again.") from None


def with_partitions(table: pa.Table, path: Path) -> pa.Table:
    """Spark and Arrow move a column into the folders' names, as in store=Bern/part-0.parquet."""
    for folder in path.parent.parts:
        name, is_partition, value = folder.partition("=")
        if is_partition and name not in table.column_names and (is_id(name) or name == "date"):
            table = table.append_column(name, pa.repeat(unquote(value), len(table)))
    return table


def from_frame(given: pd.DataFrame | pd.Series, source: str) -> pd.DataFrame:
    """An index that holds times or names becomes columns. Rows are numbered from 1."""
    frame = given.to_frame(given.name or "value") if isinstance(given, pd.Series) else given
    plain = frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index.dtype)
    drop = plain or all(name in frame.columns for name in frame.index.names)
    frame = frame.reset_index(drop=drop, allow_duplicates=True)
    labels = (label if isinstance(label, tuple) else (label,) for label in frame.columns)
    names = [" ".join(map(clean, label)).strip() for label in labels]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise UserError(f"{source}: more than one column is called {listed(repeated)}. Rename them.")
    if frame.empty:
        raise UserError(f"{source} has no rows of data.")
    frame.columns, frame.index, frame.attrs = pd.Index(names), pd.RangeIndex(1, len(frame) + 1), {}
    return frame


def _named(body: pd.DataFrame, header: Header, source: str) -> pd.DataFrame:
    attrs, positions = body.attrs, list(map(int, body.columns))
    used = [at for at in positions if header.names[at] != f"column_{at + 1}" or body[at].count()]
    body = body[used]
    if used and body[used[0]].hasnans:
        body = body.dropna(how="all")
    kinds = [header.kinds[at] for at in used if at < len(header.kinds)]
    notes = []
    if "date" in kinds:  # files that were pasted together
        at = used[kinds.index("date")]
        if (again := (body[at] == header.names[at]).to_numpy()).any():
            notes.append(
                f"{source}: skipped row(s) {listed([str(row) for row in body.index[again]])}, the header again."
            )
            body = body.loc[~again]
    end = len(body)
    while end > max(1, len(body) - 20) and is_footer(body.iloc[end - 1].tolist(), kinds):
        end -= 1
    if not end or not used:
        raise UserError(f"{source} has a header but no rows of data. Export it again.")
    footer = [str(row) for row in body.index[end:]]
    notes += [f"{source}: skipped row(s) {listed(footer)}, a total or a remark below the table."] if footer else []
    table = body.iloc[:end].set_axis([header.names[at] for at in used], axis=1)
    if header.tickers:
        tickers = pd.Index([header.tickers[at] for at in used])
        stocks = (
            table.loc[:, (tickers == name) | (tickers == "Ticker")].assign(Ticker=name) for name in tickers[1:].unique()
        )
        table = pd.concat(stocks)
    table.attrs = {**attrs, "notes": [*header.notes, *notes]}
    return table


def _read_workbook(content: bytes, source: str, sheet: str | None) -> tuple[pd.DataFrame, Header]:
    import openpyxl

    try:
        if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MAX_BYTES:
            raise UserError(f"{source} unpacks to more than {MAX_BYTES:,} bytes, the limit. Save it as Parquet.")
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which hold no values
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            pages = {page.title: page for page in book.worksheets}
            for page in pages.values():
                page.reset_dimensions()  # some programs state a wrong size
            heads = {title: list(islice(page.values, SAMPLE_ROWS)) for title, page in pages.items()}
            title = _pick_sheet(heads, source, sheet)
            rows = [[cell if clean(cell) else None for cell in row] for row in pages[title].values]
    except UserError:
        raise
    except Exception as error:  # a damaged workbook fails in zip, XML or openpyxl, each with errors of its own
        raise UserError(f"{source} is no readable xlsx workbook ({error}). Save it again as xlsx or CSV.") from None
    width = max(map(len, rows), default=0)
    rows = [row + [None] * (width - len(row)) for row in rows]
    header = find_header(rows[:SAMPLE_ROWS], source)
    index = pd.RangeIndex(header.body + 1, len(rows) + 1)
    return pd.DataFrame(rows[header.body :], index, range(width), dtype=object), header


def _pick_sheet(heads: Mapping[str, Sequence[Row]], source: str, sheet: str | None) -> str:
    titles = list(heads)
    if sheet is not None:
        if found := [title for title in titles if title == sheet] or [t for t in titles if t.lower() == sheet.lower()]:
            return found[0]
        raise UserError(f"{source} has no sheet {sheet!r}. Set dataset.sheet to one of: {listed(titles, 20)}.")
    numeric = {title: sum(any(kind(c) == "number" for c in row[:50]) for row in head) for title, head in heads.items()}
    tables = [title for title in titles if numeric[title] >= min(3, max(numeric.values())) and numeric[title]]
    if len(tables) > 1:
        raise UserError(f"{source} has data on several sheets. Set dataset.sheet to one of: {listed(tables, 20)}.")
    return (tables or titles)[0]
