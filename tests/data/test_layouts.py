import gzip
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.data.samples import contents, expected, read, refusal, sales, saved
from tfrbench import load_windows
from tfrbench.data.load import source_files
from tfrbench.data.settings import DatasetSettings

TABLE = sales()
WIDE = TABLE.pivot(index="date", columns="store", values="sales")
ENTRIES = [{"item_id": store, "start": "2023-01-01", "target": WIDE[store].tolist()} for store in WIDE]


def write_arrow(path, entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    table = pa.Table.from_pylist(entries)
    with pa.ipc.new_stream(path, table.schema) as file:
        file.write(table)


def write_tsf(path):
    head = "@attribute series_name string\n@attribute start_timestamp date\n@frequency daily\n@horizon 9\n@data\n"
    lines = (f"{one['item_id']}:2023-01-01 00-00-00:{','.join(map(str, one['target']))}\n" for one in ENTRIES)
    path.write_bytes(gzip.compress((head + "".join(lines)).encode()))


def write_gluonts(folder):
    saved(folder, '{"freq": "D"}', "metadata.json")
    saved(folder, "\n".join(json.dumps(one | {"target": one["target"][:9]}) for one in ENTRIES), "train/data.json")
    saved(folder, "\n".join(map(json.dumps, ENTRIES)), "test/data.json")


WRITERS = {
    "long.parquet": TABLE.to_parquet,
    "wide.csv": WIDE.to_csv,
    "wide.parquet": WIDE.to_parquet,
    "wide.xlsx": WIDE.to_excel,
    "across.csv": WIDE.T.to_csv,
    "across.xlsx": WIDE.T.to_excel,
    "rows.jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True, date_format="iso"),
    "lists.parquet": TABLE.groupby("store", as_index=False).agg(list).to_parquet,
    "monash.tsf.gz": write_tsf,
    "gluonts": write_gluonts,
    "hub": lambda path: write_arrow(path / "data-00000-of-00001.arrow", [one | {"freq": "D"} for one in ENTRIES]),
    "by store": lambda path: [saved(path, WIDE[store].rename("sales").to_csv(), f"{store}.csv") for store in WIDE],
    "by month": lambda path: [saved(path, rows, f"{n}.csv") for n, rows in TABLE.groupby(TABLE.date.dt.month)],
    "by day": lambda path: [saved(path, rows, f"{day.date()}.csv") for day, rows in TABLE.groupby("date")],
    "partitioned": lambda path: TABLE.to_parquet(path, partition_cols=["store"], index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_when_the_same_data_has_another_layout_then_the_series_are_the_same(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert contents(read(tmp_path / name)) == expected(TABLE)


@pytest.mark.parametrize(
    "frame", [TABLE, WIDE, TABLE.set_index(["store", "date"])["sales"]], ids=["long", "wide", "series"]
)
def test_when_a_dataframe_is_given_then_its_windows_hold_copies_of_its_values(frame):
    frame = frame.copy()
    windows = {window.id: window for window in load_windows(frame, context=20, horizon=5)}
    frame.iloc[(slice(None), -1)[: frame.ndim]] = 0
    assert windows["Bern@2023-02-09"].history[:, 0].tolist() == WIDE["Bern"][20:40].tolist()
    assert windows["Bern@2023-02-09"].outcome[:, 0].tolist() == WIDE["Bern"][40:45].tolist()


def test_when_only_a_path_is_given_then_one_line_says_what_was_inferred(tmp_path):
    assert load_windows(saved(tmp_path, sales(400))).summary == (
        "sales: 2 series; time date; id store; channel sales; daily, 2023-01-01 to 2024-02-04; season 7; "
        "context 96, horizon 28, stride 96; 6 windows"
    )


def test_when_a_glob_is_given_then_only_its_files_are_read(tmp_path):
    folder = tmp_path / "odd [name]"
    paths = [saved(folder, WIDE.iloc[n : n + 20, :1].to_csv(), f"part{n}.csv") for n in (0, 20, 40)]
    saved(folder, "not,data", "other.csv")
    assert source_files(DatasetSettings(path=f"{folder}/part*")) == paths
    assert read(f"{folder}/part*").series[0].values[:, 0].tolist() == WIDE.iloc[:, 0].tolist()


def test_when_two_exports_overlap_then_both_files_are_named(tmp_path):
    saved(tmp_path, TABLE[:31], "a.csv")
    saved(tmp_path, TABLE[30:60], "b.csv")
    assert f"b.csv, row 2: series 'Zürich' has 2023-01-31 twice (first at {tmp_path}/a.csv, row 32)" in refusal(
        tmp_path
    )


def test_when_one_file_needs_fewer_id_columns_then_its_series_still_go_on(tmp_path):
    table = pd.concat([TABLE.assign(item="tea"), TABLE[30:60].assign(item="milk")])
    saved(tmp_path, table[table.date < "2023-01-31"], "a.csv")
    saved(tmp_path, table[table.date >= "2023-01-31"], "b.csv")
    assert {one.id: len(one.times) for one in read(tmp_path).series} == {
        "tea/Zürich": 60,
        "tea/Bern": 60,
        "milk/Zürich": 30,
    }


def test_when_files_cover_the_same_times_then_their_series_stay_apart(tmp_path):
    saved(tmp_path, TABLE, "tea.csv")
    saved(tmp_path, TABLE, "milk.csv")
    assert sorted(contents(read(tmp_path))) == ["milk/Bern", "milk/Zürich", "tea/Bern", "tea/Zürich"]


@pytest.mark.parametrize(
    ("names", "keys", "series", "channels"),
    [
        (["Open", "Close", "Volume"], {}, 1, 3),
        (["apples", "pears", "plums"], {}, 3, 1),
        (["sales_north", "sales_south", "sales_east"], {}, 3, 1),
        (["1001", "1002", "1003"], {}, 3, 1),
        (["apples", "pears", "plums"], {"channels": "p*"}, 1, 2),
        (["Open", "Close", "Volume"], {"series": ["open", "close"]}, 2, 1),
    ],
)
def test_when_a_table_is_wide_then_names_or_keys_decide_between_series_and_channels(
    tmp_path, names, keys, series, channels
):
    table = pd.DataFrame(np.arange(180).reshape(60, 3), WIDE.index, names)
    found = read(saved(tmp_path, table.to_csv()), **keys).series
    assert (len(found), len(found[0].channels)) == (series, channels)


def test_when_the_layout_is_nixtlas_then_y_alone_is_the_target(tmp_path):
    table = TABLE.set_axis(["ds", "unique_id", "y"], axis=1).assign(price=range(120))
    assert contents(read(saved(tmp_path, table))) == expected(TABLE)


def test_when_two_columns_make_the_id_then_both_are_found_and_a_category_is_not(tmp_path):
    table = pd.concat([TABLE.assign(item=item, kind="food", id=range(item * 999, item * 999 + 120)) for item in (1, 2)])
    collection = read(saved(tmp_path, table))
    assert sorted(contents(collection)) == ["1/Bern", "1/Zürich", "2/Bern", "2/Zürich"]
    assert collection.series[0].channels == ("sales",)


def test_when_years_run_across_the_columns_then_a_late_start_is_no_gap(tmp_path):
    years = range(1990, 2020)
    lines = [
        "Country," + ",".join(map(str, years)),
        "Chad," + ",".join(str(n % 7) for n in years),
        "Peru" + "," * 10 + ",5" * 20,
    ]
    chad, peru = read(saved(tmp_path, "\n".join(lines))).series
    assert (chad.id, len(chad.times), peru.moment(0).year, len(peru.times)) == ("Chad", 30, 2000, 20)


def test_when_months_run_across_and_years_down_then_it_is_one_monthly_series(tmp_path):
    months = pd.date_range("2020", periods=12, freq="MS").strftime("%b")
    table = pd.DataFrame(np.arange(48).reshape(4, 12), pd.Index(range(2020, 2024), name="Year"), months)
    collection = read(saved(tmp_path, table.assign(Annual=table.sum(axis=1)).to_csv()))
    assert [one.values.tolist() for one in collection.series] == [[[n] for n in range(48)]]
    assert "Annual" in collection.notes[0]


def test_when_numbered_days_run_across_then_start_dates_them(tmp_path):
    path = saved(tmp_path, WIDE.T.set_axis([f"d_{n + 1}" for n in range(60)], axis=1).to_csv())
    assert contents(read(path, start="2023-01-01", frequency="D")) == expected(TABLE)


@pytest.mark.parametrize("times", [WIDE.index.strftime("%Y%m%d"), WIDE.index.as_unit("ms").astype("int64")])
def test_when_numbers_that_are_times_have_no_telling_name_then_they_are_no_series(tmp_path, times):
    (found,) = read(saved(tmp_path, pd.DataFrame({"created": times, "sales": range(60)}))).series
    assert found.times.tolist() == WIDE.index.tolist()


def test_when_an_export_has_several_tickers_then_each_is_a_series(tmp_path):
    rows = "".join(f"2024-01-{day:02},{day},{10 * day},{day + 1},7{day}\n" for day in range(1, 21))
    first, second = read(saved(tmp_path, "Price,Close,Close,Volume,Volume\nTicker,A,B,A,B\nDate,,,,\n" + rows)).series
    assert (first.id, second.id, second.channels, second.values[1].tolist()) == (
        "A",
        "B",
        ("Close", "Volume"),
        [20, 72],
    )


def test_when_there_are_no_dates_then_no_model_is_shown_any_until_start_gives_them(tmp_path):
    path = saved(tmp_path, TABLE[["sales"]])
    assert load_windows(path)[0].view().description.history_times is None
    assert "dataset.frequency" in refusal(path, start="2020-01-31")
    times = read(path, start="2020-01-31", frequency="M").series[0].times
    assert [str(time)[:10] for time in times[:3]] == ["2020-01-31", "2020-02-29", "2020-03-31"]


def test_when_a_target_has_several_rows_then_they_are_channels(tmp_path):
    write_arrow(
        tmp_path / "a.arrow", [{"start": pd.Timestamp("2020-01-01"), "freq": "5T", "target": [[1, 2, 3], [4, None, 6]]}]
    )
    collection = read(tmp_path / "a.arrow")
    np.testing.assert_array_equal(collection.series[0].values, [[1, 4], [2, np.nan], [3, 6]])
    assert str(collection.frequency) == "every 5 minutes"


def test_when_a_file_states_its_horizon_then_that_is_the_default(tmp_path):
    write_tsf(tmp_path / "a.tsf")
    assert load_windows(tmp_path / "a.tsf")[0].view().horizon == 9


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"channels": "sale"}, "(dataset.channels). Did you mean 'sales'?"),
        ({"series": "Basel"}, "nothing called 'Basel' (dataset.series)"),
        ({"time_column": "store"}, "column 'store': 'Zürich' is not a date"),
        ({"context": 59, "horizon": 2}, "the longest has 60 step(s)"),
        ({"horizon": 10_001}, "less than or equal to 10000"),
        ({"horizn": 3}, "horizn=3 is not a dataset key"),
        ({"resample": "W"}, "Add dataset.aggregate"),
        ({"resample": "h", "aggregate": "mean"}, "finer than the data"),
        ({"resample": "fortnightly", "aggregate": "sum"}, "is no frequency"),
        ({"sheet": "Data"}, "is no workbook"),
        ({"start": "2020-01-01"}, "has dates of its own"),
    ],
)
def test_when_a_key_does_not_fit_the_file_then_the_message_names_it(tmp_path, keys, cause):
    assert cause in refusal(saved(tmp_path, TABLE), **keys)


def test_when_a_limit_is_passed_then_the_data_is_refused(tmp_path, monkeypatch):
    many = pd.DataFrame(np.ones((9, 1001)), WIDE.index[:9]).add_prefix("c")
    assert "1,001 channels; the limit is 1,000" in refusal(many, channels="c*")
    assert "the limit is 5,000,000" in refusal(pd.Series(np.arange(5_000_100.0)), context=2, horizon=1, stride=1)
    monkeypatch.setattr("tfrbench.data.files.MAX_BYTES", 10_000)
    assert "more than 10,000 bytes" in refusal(saved(tmp_path, gzip.compress(b"1\n" * 9000), "a.csv.gz"))


def test_when_only_some_files_have_offsets_then_the_zone_is_asked_for(tmp_path):
    table = sales(60, ("Bern",), "h")
    saved(tmp_path, table[:30], "first.csv")
    saved(tmp_path, table[30:].assign(date=table.date.dt.tz_localize("America/New_York")), "second.csv")
    assert "dataset.timezone" in refusal(tmp_path)
    assert read(tmp_path, timezone="America/New_York").series[0].values[:, 0].tolist() == table.sales.tolist()


def test_when_sales_come_with_a_price_then_it_is_left_out_unless_it_is_asked_for(tmp_path):
    path = saved(tmp_path, TABLE.assign(UnitPrice=2.49, discount=0.1))
    assert contents(read(path)) == expected(TABLE)
    assert "Left out column(s) UnitPrice, discount" in read(path).notes[0]
    assert read(path, channels=["sales", "UnitPrice"]).series[0].channels == ("sales", "UnitPrice")
