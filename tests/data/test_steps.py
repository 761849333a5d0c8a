import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.data.samples import read, refusal, sales, saved
from tfrbench import load_windows


def series(times, values=None):
    return pd.DataFrame({"time": times, "load": np.arange(len(times), dtype=float) if values is None else values})


@pytest.mark.parametrize(
    ("step", "name", "season"),
    [
        ("10s", "every 10 seconds", 6),
        ("15min", "every 15 minutes", 96),
        ("h", "hourly", 24),
        ("D", "daily", 7),
        ("B", "business-daily", 5),
        (pd.offsets.CustomBusinessDay(weekmask="1111110"), "daily on Mon Tue Wed Thu Fri Sat", 6),
        ("W-FRI", "weekly", 52),
        ("28D", "every 4 weeks", 13),
        ("MS", "monthly", 12),
        ("ME", "monthly", 12),
        ("QE", "quarterly", 4),
        ("YS", "yearly", 1),
    ],
)
def test_when_rows_are_absent_then_the_frequency_is_found_and_their_times_are_restored(tmp_path, step, name, season):
    times = pd.date_range("2001-01-01", periods=250, freq=step)
    collection = read(saved(tmp_path, series(times).drop(range(40, 47))))
    (found,) = collection.series
    assert (str(collection.frequency), found.season, found.times.tolist()) == (name, season, times.tolist())
    assert np.flatnonzero(np.isnan(found.values)).tolist() == list(range(40, 47))


@pytest.mark.parametrize("step", ["MS", "ME", "BME", pd.DateOffset(months=1)])
def test_when_months_are_dated_any_way_then_they_are_monthly_with_no_gap(tmp_path, step):
    collection = read(saved(tmp_path, series(pd.date_range("2001-01-15", periods=40, freq=step))))
    assert (str(collection.frequency), collection.series[0].values[:, 0].tolist()) == ("monthly", list(range(40)))


def test_when_a_trading_day_is_a_holiday_then_the_next_row_is_the_next_step(tmp_path):
    collection = read(saved(tmp_path, series(pd.bdate_range("2024-01-01", periods=60)).drop([10, 30])))
    assert len(collection.series[0].times) == 58
    assert "2 working day(s) have no row" in collection.notes[0]


def test_when_nights_have_no_rows_and_are_dropped_then_the_season_is_the_working_day(tmp_path):
    path = saved(tmp_path, series(pd.date_range("2024-01-01", periods=240, freq="bh")))
    assert "dataset.missing=drop" in refusal(path)
    assert read(path, missing="drop").series[0].season == 8


HOURS = pd.date_range("2023-10-24", periods=200, freq="h", tz="Europe/Berlin")


@pytest.mark.parametrize("order", [1, -1])
def test_when_a_local_hour_is_doubled_then_the_time_zone_settles_it(tmp_path, order):
    table = pd.concat([series(HOURS.tz_localize(None)).assign(meter=name)[::order] for name in "ab"]).sort_index(
        kind="stable"
    )
    path = saved(tmp_path, table[::order])
    assert "2023-10-29 02:00:00 twice" in refusal(path)
    assert "dataset.timezone" in refusal(path)
    for found in read(path, timezone="Europe/Berlin").series:
        assert found.times.tolist() == HOURS.tz_convert(None).tolist()
        assert found.values[:, 0].tolist() == list(range(200))


def test_when_offsets_change_then_hours_stay_evenly_spaced_and_ids_stay_distinct(tmp_path):
    path = saved(tmp_path, series(HOURS))
    assert read(path).series[0].times.tolist() == HOURS.tz_convert(None).tolist()
    windows = load_windows(path, timezone="Europe/Berlin", context=48, horizon=1, stride=1)
    assert len({window.id for window in windows}) == len(windows) == 152


def test_when_hours_are_summed_to_days_then_a_day_is_local_and_a_partial_one_is_dropped(tmp_path):
    collection = read(saved(tmp_path, series(HOURS, 1.0)), timezone="Europe/Berlin", resample="D", aggregate="sum")
    assert collection.series[0].values[:, 0].tolist() == [24] * 5 + [25, 24, 24]
    assert "Dropped 1 period(s)" in collection.notes[0]


@pytest.mark.parametrize("how", ["sum", "mean", "min", "max", "first", "last"])
def test_when_rows_are_resampled_then_they_agree_with_pandas(tmp_path, how):
    table = sales(70, stores="A", start="2023-01-02")
    found = read(saved(tmp_path, table), resample="W", aggregate=how).series[0]
    weekly = table.resample("W-MON", on="date", closed="left", label="left")["sales"].agg(how)
    assert found.times.tolist() == weekly.index.tolist()
    np.testing.assert_allclose(found.values[:, 0], weekly)


def test_when_a_meter_skips_a_reading_then_that_days_sum_is_missing_not_short(tmp_path):
    table = series(pd.date_range("2024-01-01", periods=96, freq="h"), 1.0).drop(30)
    found = read(saved(tmp_path, table), resample="D", aggregate="sum").series[0]
    np.testing.assert_array_equal(found.values[:, 0], [24, np.nan, 24, 24])


def test_when_transactions_are_summed_then_an_empty_period_is_zero_and_a_partial_one_is_dropped(tmp_path):
    times = ["01-01 09:13", "01-01 09:13", "01-03 17:02", "01-16 11:47", "01-24 08:05"]
    path = saved(tmp_path, series([f"2024-{time}" for time in times], 2.0))
    assert read(path, resample="W", aggregate="sum").series[0].values[:, 0].tolist() == [6, 0, 2]


def test_when_a_time_is_off_the_grid_then_its_row_and_the_keys_are_named(tmp_path):
    table = series(pd.date_range("2024-01-01", periods=50, freq="h"))
    table.loc[7, "time"] += pd.Timedelta("25min")
    assert "row 9: 2024-01-01 07:25:00 does not fit the frequency (hourly)" in refusal(saved(tmp_path, table))
    assert len(read(tmp_path / "sales.csv", missing="drop").series[0].times) == 50


def test_when_dates_and_hours_are_separate_columns_then_they_are_joined(tmp_path):
    times = pd.date_range("2024-01-13", periods=72, freq="h")
    for clock in ({"Time": times.strftime("%H:%M")}, {"Hour": times.hour + 1}, {"Hour": times.hour, "Minute": 0}):
        table = pd.DataFrame({"Date": times.strftime("%d/%m/%Y"), **clock, "load": range(72)})
        assert read(saved(tmp_path, table)).series[0].times.tolist() == times.tolist()


def test_when_a_value_is_missing_then_its_windows_are_counted_or_the_row_dropped_or_the_history_filled():
    table = series(pd.date_range("2024-01-01", periods=24))
    table.loc[[3, 9], "load"] = np.nan
    sizes = {"context": 10, "horizon": 2, "season": 1}
    rejected, dropped, filled = (load_windows(table, missing=how, **sizes) for how in ("reject", "drop", "fill"))
    assert "1 of 2 windows have a missing value" in rejected.notes[0]
    assert np.isnan(rejected[0].history[3])
    assert dropped[0].history[:, 0].tolist() == [0, 1, 2, 4, 5, 6, 7, 8, 10, 11]
    assert filled[0].history[:, 0].tolist() == [0, 1, 2, 3, 4, 5, 6, 7, 8, 8]  # not 9, which needs the next day


def test_when_last_is_set_then_windows_end_at_the_series_end():
    windows = load_windows(series(pd.date_range("2024-01-01", periods=50)), context=None, horizon=4, last=3)
    assert [(window.start, window.split, window.stop) for window in windows] == [(0, 38, 42), (0, 42, 46), (0, 46, 50)]


@settings(max_examples=25)
@given(
    seed=st.integers(0, 99),
    missing=st.sampled_from(["reject", "drop", "fill"]),
    how=st.sampled_from([None, "sum", "mean", "last", "max"]),
    future=st.sampled_from(["noise", "zeros", "flags"]),
)
def test_when_a_windows_future_changes_then_its_view_is_identical(seed, missing, how, future):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"price": rng.normal(9, 1, 3000), "units": 1.0}, pd.date_range("2024-01-01", periods=3000, freq="6h")
    )
    keys = {"missing": missing, "channels": ["price", "units"]} | ({"resample": "D", "aggregate": how} if how else {})
    clean = load_windows(table, **keys)[1]
    first_outcome = clean.series.times[clean.split]
    gaps = table.index.searchsorted(first_outcome) - np.array([1, 2, 3, 4, rng.integers(5, 90)])
    table.iloc[gaps, 0] = np.nan  # up to the cutoff, where filling is most tempted by what follows

    before = load_windows(table, **keys)[1]
    later = (table.index >= before.series.times[before.split]) & table.price.notna()
    changes = {
        "noise": rng.normal(0, 1e6, (3000, 2)),
        "zeros": np.zeros((3000, 2)),
        "flags": rng.integers(0, 2, (3000, 2)),
    }
    table.loc[later] = changes[future][later]
    after = load_windows(table, **keys)[1]

    assert not np.array_equal(before.outcome, after.outcome, equal_nan=True)
    np.testing.assert_array_equal(before.view().history, after.view().history)
    np.testing.assert_equal(vars(before.view().description), vars(after.view().description))
    assert (before.id, before.view().horizon) == (after.id, after.view().horizon)


def spans(found):
    return [(event.text, event.event_time.day, event.end_time.day, event.series) for event in found.events]


def test_when_flags_are_event_columns_then_each_run_is_an_event_known_from_the_first_row(tmp_path):
    table = sales(20).assign(promo="no", campaign=None)
    table.loc[[4, 5, 6, 19], "promo"], table.loc[30, "campaign"] = "Yes", "Radio ad"
    zurich, bern = read(saved(tmp_path, table), event_columns=["promo", "campaign"]).series
    assert spans(zurich) == [("promo", 5, 8, "Zürich"), ("promo", 20, 21, "Zürich")]
    assert spans(bern) == [("campaign: Radio ad", 11, 12, "Bern")]
    assert all(event.known_at(zurich.moment(0)) for event in zurich.events)
    assert zurich.channels == ("sales",)


def test_when_a_wide_table_has_flags_then_each_goes_to_its_own_series_or_to_all(tmp_path):
    table = pd.DataFrame(
        {"QTY_A_1": range(20), "QTY_B_1": range(20)}, pd.date_range("2024-01-01", periods=20, name="date")
    )
    table = table.assign(PROMO_B_1=(table.index.day == 3) * 1, fair=table.index.day == 9)
    first, second = read(saved(tmp_path, table.to_csv()), event_columns=["PROMO_*", "fair"]).series
    assert spans(first) == [("fair", 9, 10, "QTY_A_1")]
    assert spans(second) == [("PROMO_B_1", 3, 4, "QTY_B_1"), ("fair", 9, 10, "QTY_B_1")]


def test_when_flags_stand_on_transactions_then_they_may_not_give_away_the_days_with_no_sale():
    times = pd.date_range("2024-01-01 10:00", periods=60).repeat(2)
    log = pd.DataFrame({"date": times, "units": np.arange(120), "promo": 1})
    keys = {"resample": "D", "aggregate": "sum", "event_columns": "promo"}
    assert len(load_windows(log, **keys)[0].series.events) == 1
    assert "events=file" in refusal(log[log.date.dt.day != 20], **keys)


def test_when_days_with_no_sale_have_no_row_then_the_refusal_says_so():
    days = pd.date_range("2024-01-01", periods=200)
    assert "where that means 0, add those rows" in refusal(pd.DataFrame({"date": days, "units": 1})[days.day != 9])
