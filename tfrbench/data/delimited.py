"""CSV and its relatives → a table of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..errors import UserError
from .cells import kind
from .files import as_utf8, listed
from .header import SAMPLE_ROWS, Header, find_header

_CODED = pa.dictionary(pa.int32(), pa.string())
_SEPARATORS = ";\t|,"  # the comma last, since in a tie it is a decimal comma


def read_delimited(content: bytes, source: str, wanted: Callable[[str], bool]) -> tuple[pd.DataFrame, Header]:
    """The `wanted` columns, labelled by position, with trimmed cells and the file's row numbers as the index.

    Columns of dates and names may be categorical: a long table repeats them on every row.
    """
    content, notes = as_utf8(content, source)
    if re.match(rb"(?i)\s*<(!doctype|html|\?xml)", content[:200]):
        raise UserError(f"{source} is a web page or XML, not a table. Download the raw file, or export it as CSV.")
    lines = list(islice(_lines(content), 4 * SAMPLE_ROWS))
    separator = _separator(lines)
    header = find_header(list(islice(_rows(content, separator, source), SAMPLE_ROWS)), source)
    kept = [at for at, name in enumerate(header.names) if header.tickers or wanted(name)] or [0]

    # Arrow is many times faster, but knows neither ragged rows, padded quotes nor an unclosed one.
    end, table = content.rfind(b'"') + 1, None
    irregular = content.count(b'"', 0, end) % 2 or content.find(f'{separator} "'.encode(), 0, end) >= 0
    start = len("".join(lines[: header.body]).encode())
    if separator != " " and not irregular and not any(line.count('"') % 2 for line in lines[: header.body]):
        table = _read_with_arrow(pa.py_buffer(content)[start:], separator, header, kept, quoted=end > start)
    if table is None:
        table, short = _read_row_by_row(content, separator, header, kept, source)
        if short:
            notes.append(f"{source}: row(s) {listed(short)} end early; their last columns count as missing.")
    frame = pd.DataFrame({at: _trimmed(column) for at, column in zip(kept, table.columns, strict=True)}, copy=False)
    frame.index = pd.RangeIndex(header.body + 1, header.body + 1 + len(frame))
    frame.attrs["separator"] = separator
    return frame, replace(header, notes=(*notes, *header.notes))


def _trimmed(column: pa.ChunkedArray) -> pd.api.extensions.ExtensionArray:
    if pa.types.is_dictionary(column.type):
        coded = column.unify_dictionaries().combine_chunks()
        codes, cells = pd.factorize(pd.Index(_trimmed(pa.chunked_array([coded.dictionary]))))
        return pd.Categorical.from_codes(codes.astype(np.int32)[coded.indices], cells, validate=False)
    cells = pc.utf8_trim(column, " \t\r\n\0\xa0")
    blank = pc.equal(cells, "")
    return pd.array(pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells, dtype="str")


def _lines(content: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")


def _separator(lines: Sequence[str]) -> str:
    if declared := re.fullmatch(r'(?i)"?sep=([ -~\t])"?\s*', lines[0] if lines else ""):
        return declared[1]
    # Quoted text goes first, so that what it holds doesn't count, even where it spans lines.
    bare = re.sub(r'"[^"]*"', "x", "".join(line[:20_000].rstrip("\r\n") + "\n" for line in lines)).split("\n")
    bare = [line for line in bare if line.strip()][:SAMPLE_ROWS]

    def agreeing(separator: str) -> int:
        counts = Counter(line.count(separator) for line in bare if separator in line)
        return max(counts.values(), default=0)

    best = max(_SEPARATORS, key=agreeing)
    spaced = sum(len(line.split()) > 1 and kind(line.split()[-1]) == "number" for line in bare)
    return " " if 2 * agreeing(best) < len(bare) < 2 * spaced else best if agreeing(best) else ","


def _rows(content: bytes, separator: str, source: str) -> Iterator[list[str]]:
    lines = (line.strip() for line in _lines(content)) if separator == " " else _lines(content)
    csv.field_size_limit(max(csv.field_size_limit(), 1 << 24))
    count = 0
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            count += 1
            yield row
    except csv.Error as error:
        raise UserError(
            f"{source}, row {count + 1}: a quotation mark is misplaced or never closed ({error}). Mend that row."
        ) from None


def _read_with_arrow(body: pa.Buffer, separator: str, header: Header, kept: list[int], quoted: bool) -> pa.Table | None:
    names = [str(at) for at in range(len(header.names))]
    coded = {str(at): _CODED for at, found in enumerate(header.kinds) if found in ("date", "text")}
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=pa.cpu_count() > 1),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values=quoted),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()) | coded,
                include_columns=[names[at] for at in kept],
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None


def _read_row_by_row(
    content: bytes, separator: str, header: Header, kept: list[int], source: str
) -> tuple[pa.Table, list[str]]:
    """The table, and the numbers of the rows that end early."""
    width, short = len(header.names), []
    schema = pa.schema({str(at): pa.large_string() for at in kept})
    numbered, blocks = enumerate(islice(_rows(content, separator, source), header.body, None), header.body + 1), []
    while block := list(islice(numbered, 50_000)):
        for number, row in block:
            if len(row) == width:
                continue
            if "".join(row[width:]).strip() and kind(row[0]) == "text" and header.kinds[0] in ("date", "number"):
                row[:] = [separator.join(row)]  # a remark that happens to hold separators
            if "".join(row[width:]).strip():
                raise UserError(
                    f"{source}, row {number}: {len(row)} fields, where the header has {width}. "
                    f"Put quotes around values that hold {separator!r}."
                )
            if 1 < len(row) < width and "".join(row).strip():
                short.append(str(number))
            row += [""] * (width - len(row))
        blocks.append(pa.record_batch([[row[at] for _, row in block] for at in kept], schema=schema))
    return pa.Table.from_batches(blocks, schema), short
