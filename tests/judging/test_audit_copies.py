"""An altered copy reads like the original up to the cutoff, and otherwise after it, in every format."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tfrbench.data.load import load_dataset, source_files
from tfrbench.data.settings import DatasetSettings
from tfrbench.judging.audit.copies import Copier, NoCopy

FORMATS = Path(__file__).parents[3] / "shared" / "formats"
DATES = pd.date_range("2024-01-01", periods=40)
WIDE = pd.DataFrame(np.random.default_rng(0).integers(1, 9, (40, 2)) * 1001.5, DATES.rename("date"), ["café", "tea"])
LONG = WIDE.set_axis([1, 2], axis=1).reset_index().melt("date", var_name="store", value_name="sales")
ENTRIES = [{"item_id": name, "start": "2024-01-01", "freq": "D", "target": WIDE[name].tolist()} for name in WIDE]


def tsf(path):
    head = "# café\n@attribute series_name string\n@attribute start date\n@frequency daily\n@data\n"
    rows = (f"T{n}:2024-01-01 00-00-00:{','.join(map(str, one['target']))}\n" for n, one in enumerate(ENTRIES))
    path.write_text(head + "".join(rows), "cp1252")


def arrow(path, writer=pa.ipc.new_stream, entries=ENTRIES):
    table = pa.Table.from_pylist(entries)
    with writer(path, table.schema) as file:
        file.write_table(table)


def dressed(path):
    rows = (f'{day:%d %b %Y}, "a, ""b""\n1", "${value:,.2f}"\r\n' for day, value in WIDE["tea"][::-1].items())
    path.write_text("Sales report\r\n\r\ndate, remark, sales\r\n" + "".join(rows), "utf-8-sig", newline="")


def in_parts(path):
    for month, part in LONG.groupby(LONG["date"].dt.month):
        (path / f"m{month}").mkdir(parents=True)
        part.to_parquet(path / f"m{month}" / "part.parquet", index=False)


def file_each(path):
    path.mkdir()
    for name in WIDE:
        WIDE[name].rename("sales").to_csv(path / f"{name}.csv")


WRITERS = {
    "long.csv": lambda path: LONG.sample(frac=1, random_state=0).to_csv(path, index=False),
    "wide.csv": lambda path: WIDE.to_csv(path, sep=";", decimal=",", encoding="cp1252"),
    "wide.tsv": lambda path: WIDE.to_csv(path, sep="\t", encoding="utf-16"),
    "wide.csv.gz": WIDE.to_csv,
    "across.csv": WIDE.T.rename_axis("product").to_csv,
    "dressed.csv": dressed,
    "undated.txt": lambda path: np.savetxt(path, WIDE),
    "long.parquet": lambda path: LONG.astype({"sales": "float32"}).to_parquet(path),
    "indexed.parquet": WIDE.to_parquet,
    "nested.parquet": lambda path: LONG.groupby("store").agg(list).to_parquet(path),
    "wide.xlsx": lambda path: WIDE.to_excel(path, startrow=2, startcol=1),
    "across.xlsx": WIDE.T.rename_axis("product").to_excel,
    "monash.tsf": tsf,
    "entries.jsonl": lambda path: path.write_text("\n".join(map(json.dumps, ENTRIES))),
    "pretty.json": lambda path: path.write_text("\n".join(json.dumps(one, indent=1) for one in ENTRIES)),
    "rows.json": lambda path: LONG.to_json(path, orient="records", date_format="iso"),
    "stream.arrow": arrow,
    "channels.arrow": lambda path: arrow(path, pa.ipc.new_file, [ENTRIES[0] | {"target": WIDE.T.to_numpy().tolist()}]),
    "parts": in_parts,
    "files": file_each,
}


def check_copy(path, folder, **keys):
    settings = DatasetSettings(path=str(path), **{"context": 10, "horizon": 4, "stride": 4} | keys)
    files = source_files(settings)
    before = [file.read_bytes() for file in files]
    windows = load_dataset(settings).windows
    window = windows[-2]
    copies = Copier(files, settings).altered(window, folder)
    again = load_dataset(settings.model_copy(update={"path": str(copies[path.resolve()])})).windows
    [altered] = [one for one in again if one.id == window.id]
    split = window.split
    assert np.array_equal(altered.series.values[:split], window.series.values[:split], equal_nan=True)
    assert (altered.series.values[split:] != window.series.values[split:]).all()
    assert [file.read_bytes() for file in files] == before
    return copies[path.resolve()]


@pytest.mark.parametrize("name", WRITERS)
def test_when_a_file_is_copied_then_the_series_is_altered_after_the_cutoff_and_only_there(tmp_path, name):
    path = tmp_path / "data" / name
    path.parent.mkdir()
    WRITERS[name](path)
    copy = check_copy(path, tmp_path / "copy")
    if path.suffix in (".csv", ".tsv", ".txt", ".tsf"):  # so that the user's own way of reading it still works
        pairs = zip(path.read_bytes(), copy.read_bytes(), strict=True)
        assert all(old == new or bytes([old, new]).isdigit() for old, new in pairs)
    if path.suffix == ".gz":
        assert gzip.decompress(copy.read_bytes()).startswith(b"date")


def test_when_rows_are_resampled_then_the_periods_after_the_cutoff_are_altered(tmp_path):
    hours = pd.date_range("2024-03-01", periods=24 * 40, freq="h", tz="Europe/Berlin", name="time")
    pd.DataFrame({"load": np.arange(len(hours)) % 5}, hours).to_csv(tmp_path / "hours.csv")
    check_copy(tmp_path / "hours.csv", tmp_path / "copy", resample="D", aggregate="mean", timezone="Europe/Berlin")


@pytest.mark.skipif(not FORMATS.is_dir(), reason="the real sample files are not here")
@pytest.mark.parametrize("name", ["fred.csv", "nasdaq.csv", "yfinance.csv", "nixtla_long.csv", "gluonts", "hf_arrow"])
def test_when_a_real_file_is_copied_then_it_is_altered_likewise(tmp_path, name):
    check_copy(FORMATS / name, tmp_path, **{"frequency": "M"} if name == "hf_arrow" else {})


def test_when_a_copy_would_also_change_the_history_then_there_is_none(tmp_path):
    LONG[::-1].groupby("store").agg(list).to_parquet(tmp_path / "newest_first.parquet")
    with pytest.raises(NoCopy, match="only there"):
        check_copy(tmp_path / "newest_first.parquet", tmp_path / "copy")
