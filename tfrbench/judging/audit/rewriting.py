"""Alter chosen cells of a data file, and leave its format, its dialect and every other cell as they are."""

import csv
import io
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ...data.archives import parse_arrow
from ...data.delimited import read_delimited
from ...data.files import as_utf8, suffix
from ...data.header import SAMPLE_ROWS, find_header
from ...data.tables import parse_parquet

_ENCODINGS = ("utf-8", "cp1252", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_OTHER_DIGIT = dict(zip("0123456789", "5678912345", strict=True))


@dataclass(frozen=True)
class Cells:
    """`rows` maps a row's number, as the reader counts, to how many values to alter at the end of a list in it.

    `columns` picks positions from a table's column names.
    """

    rows: Mapping[int, int]
    columns: Callable[[Sequence[str]], list[int]]


def rewritten(content: bytes, path: Path, cells: Cells) -> bytes:
    """`content` is the file's, unzipped."""
    extension = suffix(path)
    if extension in (".arrow", ".feather"):
        table, sink = _columnar(parse_arrow(content, str(path)), cells), io.BytesIO()
        with (pa.ipc.new_file if content.startswith(b"ARROW1") else pa.ipc.new_stream)(sink, table.schema) as writer:
            writer.write_table(table)
        return sink.getvalue()
    if content.startswith(b"PAR1"):
        pq.write_table(_columnar(parse_parquet(content, str(path)), cells), sink := io.BytesIO())
        return sink.getvalue()
    if content.startswith(b"PK\x03\x04"):
        return _workbook(content, cells)
    text = as_utf8(content, str(path))[0].decode()
    forms = ((mark, encoding) for encoding in _ENCODINGS for mark in ("", "\ufeff"))
    mark, encoding = next(
        (form for form in forms if (form[0] + text).encode(form[1], "replace") == content), ("", "utf-8")
    )
    rewrite = {".tsf": _tsf, ".json": _json, ".jsonl": _json, ".ndjson": _json}.get(extension, _delimited)
    return (mark + rewrite(text, cells)).encode(encoding)


def _altered(cell: Any, last: int) -> Any:
    """With another first digit: a change of 44% or more, up or down, that fits however the number is written."""
    if isinstance(cell, list):
        kept = 0 if cell and isinstance(cell[0], list) else max(0, len(cell) - last)  # a list of lists is of channels
        return cell[:kept] + [_altered(item, last) for item in cell[kept:]]
    if isinstance(cell, bool) or not isinstance(cell, str | int | float | Decimal):
        return cell
    return type(cell)(re.sub(r"[0-9]", lambda digit: _OTHER_DIGIT[digit[0]], str(cell), count=1))


def _delimited(text: str, cells: Cells) -> str:
    body, header = read_delimited(text.encode(), "the file", lambda name: False)
    separator, picked = body.attrs["separator"], set(cells.columns(header.names))
    other = rf"[^{re.escape(separator)}\r\n]"
    field = re.compile(
        r'"[^"]*"|\S+' if separator == " " else rf'(?:^|{re.escape(separator)})(?: *(?:"[^"]*")+)?{other}*'
    )
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    records, done = [], 0
    for row, _ in enumerate(reader, 1):
        record, done = "".join(lines[done : reader.line_num]), reader.line_num
        if row in cells.rows:
            # A leading separator would otherwise hide the empty field before it.
            pad = "x" if separator != " " and record.startswith(separator) else ""
            record = pad + record
            for place, match in enumerate(list(field.finditer(record))):
                if place in picked:  # an altered cell keeps its length, so later matches keep their places
                    record = record[: match.start()] + _altered(match[0], 1) + record[match.end() :]
            record = record.removeprefix(pad)
        records.append(record)
    return "".join(records)


def _tsf(text: str, cells: Cells) -> str:
    lines = io.StringIO(text, newline="").readlines()
    for row, last in cells.rows.items():
        attributes, _, values = lines[row - 1].rpartition(":")
        lines[row - 1] = f"{attributes}:{','.join(_altered(values.split(','), last))}"
    return "".join(lines)


def _json(text: str, cells: Cells) -> str:
    def altered(record: dict[str, Any], row: int) -> dict[str, Any]:
        names = list(record)
        return record | {names[at]: _altered(record[names[at]], cells.rows[row]) for at in cells.columns(names)}

    if text.lstrip().startswith("["):
        return json.dumps(
            [altered(one, row) if row in cells.rows else one for row, one in enumerate(json.loads(text), 1)]
        )
    lines = text.split("\n")
    for row in sorted(cells.rows, reverse=True):
        rest = (
            "\n".join(lines[row - 1 :]).lstrip()
            if not lines[row - 1].rstrip().endswith("}")
            else lines[row - 1].lstrip()
        )
        record, end = json.JSONDecoder().raw_decode(rest)
        lines[row - 1 : row + rest.count("\n", 0, end)] = [json.dumps(altered(record, row))]
    return "\n".join(lines)


def _columnar(table: pa.Table, cells: Cells) -> pa.Table:
    for at in cells.columns(table.column_names):
        values = table.column(at).to_pylist()
        for row, last in cells.rows.items():
            values[row - 1] = _altered(values[row - 1], last)
        table = table.set_column(at, table.field(at), pa.array(values, table.field(at).type))
    return table


def _workbook(content: bytes, cells: Cells) -> bytes:
    """Formulas become their values, which a copy could otherwise lose. Every sheet with such columns is altered."""
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    for page in book.worksheets:
        head = [list(row) for row in islice(page.values, SAMPLE_ROWS)]
        if sum(any(cell is not None for cell in row) for row in head) < 2:
            continue
        for at in cells.columns(find_header(head, page.title).names):
            for row in cells.rows:
                if (value := page.cell(row, at + 1).value) is not None:
                    page.cell(row, at + 1, _altered(value, 1))
    book.save(sink := io.BytesIO())
    return sink.getvalue()
