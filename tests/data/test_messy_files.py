import gzip
import re

import openpyxl
import pandas as pd
import pytest

from tests.data.samples import contents, expected, read, refusal, sales, saved
from tfrbench.data.tables import read_table

TABLE = sales()
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")
HEADER, *ROWS = CLEAN.splitlines()


def spelled(date="%Y-%m-%d", number="{}".format, **options):
    return TABLE.assign(date=TABLE.date.dt.strftime(date), sales=TABLE.sales.map(number)).to_csv(index=False, **options)


def german(value):
    return f"{value:,.2f} €".translate(str.maketrans(",.", ".,"))


SAME = {
    "semicolons": spelled(sep=";"),
    "tabs": spelled(sep="\t"),
    "pipes": spelled(sep="|"),
    "spaces": CLEAN.replace(",", "   "),
    "space after each comma": CLEAN.replace(",", ", "),
    "space before each quote": spelled(number="{:,}".format, quoting=1).replace('","', '", "'),
    "sep line": "sep=;\n" + spelled(sep=";"),
    "German": spelled("%d.%m.%Y", german, sep=";").encode("cp1252"),
    "dollars": spelled("%m/%d/%Y", "${:,.2f}".format),
    "day first": spelled("%d/%m/%y"),
    "month names": spelled("%A, %B %d, %Y"),
    "compact dates": spelled("%Y%m%d"),
    "epoch milliseconds": TABLE.assign(date=TABLE.date.dt.as_unit("ms").astype("int64")).to_csv(index=False),
    "serial days": TABLE.assign(date=(TABLE.date - pd.Timestamp("1899-12-30")).dt.days).to_csv(index=False),
    "dates with offsets": TABLE.assign(date=TABLE.date.dt.tz_localize("Asia/Tokyo")).to_csv(index=False),
    "year, month and day": TABLE.assign(Year=2023, Month=TABLE.date.dt.month, Day=TABLE.date.dt.day)
    .drop(columns="date")
    .to_csv(index=False),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": spelled(sep="\t").encode("utf-16"),
    "UTF-16 with no BOM": CLEAN.encode("utf-16-le"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308", 7),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title": 'Sales, by store\n"Exported\nby us",2024-05-01\n\n' + CLEAN,
    "comments": "# one, two, three, four\n# five\n" + CLEAN,
    "pasted together": "\n".join([HEADER, *ROWS[:90], HEADER, *ROWS[90:]]),
    "units row": "\n".join([HEADER, ",,CHF", *ROWS]),
    "empty rows": "\n".join([HEADER, "", *ROWS[:9], ",,", "  ", *ROWS[9:], "", ",,"]),
    "total and remark": CLEAN + "Total,,123456.7\n\nSource: our own tills\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators on rows only": "\n".join([HEADER, *(row + "," for row in ROWS)]),
    "capitals": "\n".join([HEADER.upper(), *ROWS]),
    "newest first": "\n".join([HEADER, *ROWS[::-1]]),
    "shuffled": TABLE.sample(frac=1, random_state=0).to_csv(index=False),
    "pandas' index": TABLE.to_csv(),
    "no header": "\n".join(ROWS),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("how", SAME)
def test_when_a_file_is_saved_another_way_then_it_gives_the_same_series(tmp_path, how):
    assert contents(read(saved(tmp_path, SAME[how]))) == expected(TABLE)


def test_when_rows_and_columns_are_skipped_then_notes_name_them(tmp_path):
    text = "Our sales\n" + TABLE.assign(promo=0, comment="ok").to_csv(index=False) + "Total,,5,,\n"
    notes = " ".join(read(saved(tmp_path, text)).notes)
    assert re.search(r"row\(s\) 1, above.*row\(s\) 123, a total.*promo, comment", notes)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2023-01-06,Zürich,about 12", "row 9, column 'sales': 'about 12' is not a number"),
        ("2023-13-06,Zürich,12", "row 9, column 'date': '2023-13-06' is not a date"),
        (",Zürich,12", "row 9: 'date' is empty"),
        ("2023-01-06,,12", "row 9: 'store' is empty"),
        ("2023-01-06,Zürich,1,234.5", "row 9: 4 fields, where the header has 3"),
        ('2023-01-06,Zürich,"12', "row 9: a quotation mark"),
        ("2023-01-05,Zürich,12", "row 9: series 'Zürich' has 2023-01-05 twice (first at"),
        ("9023-01-06,Zürich,12", "row 9: 9023-01-06 comes"),
    ],
)
def test_when_a_row_is_bad_then_the_message_gives_its_number_in_the_file(tmp_path, row, cause):
    path = saved(tmp_path, "\n".join(["A title", "", HEADER, *ROWS[:5], row, *ROWS[6:]]))
    assert f"{path}, {cause}" in refusal(path)


def test_when_the_first_row_is_bad_then_it_is_not_taken_for_a_header(tmp_path):
    assert "row 2, column 'date'" in refusal(saved(tmp_path, "\n".join([HEADER, "soon,Zürich,12", *ROWS[1:]])))


def test_when_every_date_fits_both_orders_then_the_key_that_is_named_settles_it(tmp_path):
    table = sales(30, frequency="MS")
    path = saved(tmp_path, table.assign(date=table.date.dt.strftime("%d/%m/%Y")))
    assert re.search("row 3.*'01/02/2023' may be day first.*dataset.date_format=%d/%m/%Y", refusal(path))
    assert contents(read(path, date_format="%d/%m/%Y")) == expected(table)


def test_when_a_point_may_mark_thousands_then_another_column_or_the_key_settles_it(tmp_path):
    rows = [f"2023-01-{day:02};{'987' if day % 2 else '1.234'}" for day in range(1, 21)]
    alone = saved(tmp_path, "\n".join(["date;units", *rows]))
    assert re.search("row 3.*'1.234' may have thousands or decimals.*dataset.decimal", refusal(alone))
    assert read(alone, decimal=",").series[0].values[:2, 0].tolist() == [987, 1234]
    priced = saved(tmp_path, "\n".join(["date;units;price", *(row + ";2,5" for row in rows)]))
    assert read(priced).series[0].values[1].tolist() == [1234]
    assert read(priced, channels=["units", "price"]).series[0].values[1].tolist() == [1234, 2.5]


def test_when_only_the_separator_speaks_for_thousands_then_a_note_says_so(tmp_path):
    path = saved(tmp_path, "date,units\n" + "".join(f'2023-01-{day},"1,2{day}"\n' for day in range(10, 30)))
    assert read(path).series[0].values[0, 0] == 1210
    assert "row 2, column 'units': '1,210' was taken to have thousands" in read(path).notes[0]
    assert read(path, decimal=",").series[0].values[0, 0] == 1.21


def test_when_ids_look_like_numbers_or_missing_values_then_they_stay_as_written(tmp_path):
    table = sales(stores=("007", "7", "NA")).rename(columns={"store": "store_id"})
    assert list(contents(read(saved(tmp_path, table)))) == ["007", "7", "NA"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"\n\n", "is empty"),
        ("a.csv", b"date,sales\n", "no rows of data"),
        ("a.csv", b"date,sales\n2020-01-01,1\n", "no series has two different times"),
        ("a.csv", b"date,sales,sales\n2020-01-01,1,2\n", "more than one column is called sales"),
        ("a.csv", b"<!DOCTYPE html><html>", "web page"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(99), "Save it as CSV, xlsx or Parquet"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-30], "damaged gzip"),
        ("a.xlsx", b"PK\x03\x04 and no more", "no readable xlsx"),
        ("a.parquet", b"PAR1 and no more", "no readable Parquet"),
        ("a.arrow", b"no arrow", "no readable Arrow"),
        ("a.jsonl", b'{"target": [1]}\n{"target": [1,}', "row 2: not JSON"),
        ("a.jsonl", b'{"target": [1, 2]}\n\n{"target": [1, "x"]}', "row 3, column 'target': 'x' is not a number"),
        ("a.json", b"[]", "no rows"),
        ("a.tsf", b"T1:1,2,3", "lacks the @attribute"),
    ],
)
def test_when_a_file_is_no_data_then_the_message_says_what_it_is(tmp_path, name, content, cause):
    assert cause in refusal(saved(tmp_path, content, name))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    for title, table in sheets.items():
        page = book.create_sheet(title)
        for row in (["Sales report"], [], list(table.columns), *table.itertuples(index=False)):
            page.append([None, *row])
    book.save(path)
    return path


def test_when_one_sheet_has_data_then_it_is_found_under_its_title(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Data=TABLE)
    assert contents(read(path)) == expected(TABLE)
    assert read_table(path).index[0] == 4


def test_when_several_sheets_have_data_then_the_sheet_must_be_named(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Old=sales(40), New=TABLE)
    assert "dataset.sheet to one of: Old, New" in refusal(path)
    assert contents(read(path, sheet="new")) == expected(TABLE)


def test_when_a_table_is_only_read_then_cells_are_text_and_the_index_is_the_row_number(tmp_path):
    table = read_table(saved(tmp_path, 'id,when,text\n007,2020-01-01,"a, b\nc"\n\n8,2020-01-02, \n'))
    assert table.fillna("blank").to_dict("index") == {
        2: {"id": "007", "when": "2020-01-01", "text": "a, b\nc"},
        4: {"id": "8", "when": "2020-01-02", "text": "blank"},
    }
    assert (table.dtypes == "str").all()


@pytest.mark.parametrize(
    ("written", "first", "step"),
    [
        ("Okt 23|Nov 23|Dez 23|Jan 24|Feb 24|Mrz 24", "2023-10-01", "MS"),
        ("Februar 2024|März 2024|April 2024|Mai 2024|Juni 2024|Juli 2024", "2024-02-01", "MS"),
        ("So, 01.01.2023|Mo, 02.01.2023|Di, 03.01.2023", "2023-01-01", "D"),
        ("Dienstag, 31. Januar 2023|Mittwoch, 1. Februar 2023|Donnerstag, 2. Februar 2023", "2023-01-31", "D"),
    ],
)
def test_when_dates_are_spelt_in_german_then_they_are_read(tmp_path, written, first, step):
    rows = [f"{date};1,5" for date in written.split("|")]
    (series,) = read(saved(tmp_path, "\n".join(["Stand;Absatz", *rows]))).series
    assert series.times.tolist() == pd.date_range(first, periods=len(rows), freq=step).tolist()


@pytest.mark.parametrize("form", ["%y-%m-%d", "%y%m%d", "%d%m%Y"])
def test_when_dates_would_pass_for_other_years_or_for_steps_then_the_format_is_asked_for(tmp_path, form):
    table = sales()
    path = saved(tmp_path, table.assign(date=table.date.dt.strftime(form)))
    assert re.search("row 2.*dataset.date_format", refusal(path, missing="drop"))
    assert contents(read(path, date_format=form)) == expected(table)


def test_when_dates_have_no_year_then_their_day_is_not_taken_for_one(tmp_path):
    table = sales()
    assert "Write the year" in refusal(saved(tmp_path, table.assign(date=table.date.dt.strftime("%b %d"))))


@pytest.mark.parametrize(("part", "step", "start"), [("Monat", "MS", "2023-01-01"), ("KW", "7D", "2023-01-02")])
def test_when_a_german_export_numbers_its_periods_and_branches_then_they_are_times_and_ids(tmp_path, part, step, start):
    table = sales(12, ("1", "2"), step, start)
    export = pd.DataFrame({"Jahr": 2023, part: [*range(1, 13)] * 2, "Filiale": table.store, "Absatz": table.sales})
    assert contents(read(saved(tmp_path, export))) == expected(table)


def test_when_local_midnights_were_saved_in_utc_then_the_zone_is_asked_for(tmp_path):
    table = sales(120)
    path = saved(tmp_path, table.assign(date=table.date.dt.tz_localize("Europe/London").dt.tz_convert("UTC")))
    assert "dataset.timezone" in refusal(path)
    assert len(read(path, timezone="Europe/London").series[0].times) == 120
