import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfrbench.data.numbers import parse_numbers
from tfrbench.data.times import parse_times
from tfrbench.errors import UserError


def column(cells):
    return pd.Series(cells, range(2, 2 + len(cells)), name="x")


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "(12.50)", "−3", "4-", "+5", "1e3"], [1234.5, -12.5, -3, -4, 5, 1000]),
        (["-$3.5", "$-4", "($1,000.00)", "7"], [-3.5, -4, -1000, 7]),
        (["1.234,5 €", "1\xa0234,5 €", "0,5 €"], [1234.5, 1234.5, 0.5]),
        (["1'234.5", "12,34,567.8", "１２"], [1234.5, 1234567.8, 12]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["12.5%", "7%"], [12.5, 7]),
        (["12 kg", "7 kg"], [12, 7]),
        ([".", "NA", "#DIV/0!", None, "1"], [np.nan] * 4 + [1]),
        ([1.234, "1,5", None, 3], [1.234, 1.5, np.nan, 3]),
        ([None, None], [np.nan] * 2),
    ],
)
def test_when_numbers_are_spelled_then_they_are_read(cells, numbers):
    np.testing.assert_array_equal(parse_numbers(column(cells), "f.csv"), numbers)


@pytest.mark.parametrize("bad", ["5k", "<5", "12 kg", "1,2,3", "1-2", "2020-01-01", "(3", "1,5"])
def test_when_a_cell_could_be_misread_then_it_is_refused(bad):
    with pytest.raises(UserError, match=r"f\.csv, row 4, column 'x'"):
        parse_numbers(column(["1.5", "2.5", bad, "3.5"]), "f.csv")


def test_when_currencies_differ_then_the_column_is_refused():
    with pytest.raises(UserError, match="row 4"):
        parse_numbers(column(["$1", "$2", "€3"]), "f.csv")


@given(st.lists(st.integers(-(10**11), 10**11), min_size=1), st.sampled_from([",.", ".,", " ,", "'."]))
def test_when_amounts_are_written_in_any_convention_then_they_come_back(cents, marks):
    texts = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    assert parse_numbers(column(texts), "f.csv").tolist() == [amount / 100 for amount in cents]


@pytest.mark.parametrize(
    ("cell", "instant"),
    [
        ("2024-01-31T13:05:09.250Z", "2024-01-31T13:05:09"),
        ("2024-01-31 13:05-0530", "2024-01-31T18:35"),
        ("1/31/2024 12:05 AM", "2024-01-31T00:05"),
        ("31/1/2024 1:05:00 pm", "2024-01-31T13:05"),
        ("2024/1/30 24:00", "2024-01-31"),
        ("03.04.2024", "2024-04-03"),
        ("Wed, 31 Jan 2024 13:05:00 GMT", "2024-01-31T13:05"),
        ("September 3rd, 2024", "2024-09-03"),
        ("31JAN2024", "2024-01-31"),
        ("31-Jan-65", "1965-01-31"),
        ("Mar-24", "2024-03-01"),
        ("2024-03", "2024-03-01"),
        ("03.2024", "2024-03-01"),
        ("2024M03", "2024-03-01"),
        ("202403", "2024-03-01"),
        ("Q3 2024", "2024-07-01"),
        ("2024-W02", "2024-01-08"),
        ("2024年1月31日", "2024-01-31"),
        ("20240131T130500", "2024-01-31T13:05"),
        ("2024", "2024-01-01"),
        ("1706706300", "2024-01-31T13:05"),
        (1706706300 * 10**9, "2024-01-31T13:05"),
        (pd.Timestamp("2024-01-31 14:05", tz="Europe/Berlin"), "2024-01-31T13:05"),
        (pd.Period("2024-03"), "2024-03-01"),
    ],
)
def test_when_a_time_is_spelled_then_it_is_read_and_a_blank_is_nat(cell, instant):
    times = parse_times(column([cell, None]), "f.csv")
    assert times[0] == np.datetime64(instant)
    assert np.isnat(times[1])


def test_when_every_time_is_blank_then_all_are_nat():
    assert np.isnat(parse_times(column([None, "NA"]), "f.csv")).all()


@pytest.mark.parametrize(
    ("cells", "zone", "cause"),
    [
        (["13/01/2024", "14/01/2024", "01/15/2024"], None, "row 4.*not a date like the others"),
        (["2024-01-01T01:00Z", "2024-01-01T02:00"], None, "row 3.*no UTC offset"),
        (["2024-03-31 01:30", "2024-03-31 02:30"], "Europe/Berlin", "row 3.*never happened"),
        (["2024-10-27 01:30", "2024-10-27 02:30"], "Europe/Berlin", "row 3.*happened twice"),
        (["2024-01-01", "9999-12-31"], None, "row 3.*placeholder"),
    ],
)
def test_when_a_time_is_in_doubt_then_its_row_is_named(cells, zone, cause):
    with pytest.raises(UserError, match=cause):
        parse_times(column(cells), "f.csv", timezone=zone)
