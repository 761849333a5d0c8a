import json

import numpy as np
import pandas as pd
import pytest

from tfrbench.data.load import load_dataset
from tfrbench.data.settings import DatasetSettings
from tfrbench.errors import UserError
from tfrbench.forecasters.predictions import load_predictions
from tfrbench.protocol import evaluate_forecaster, mase

DAYS = pd.date_range("2024-01-01", "2024-03-31")


def sales(times=DAYS, ids=("north", "south")):
    steps = np.arange(len(times))
    return pd.concat(
        pd.DataFrame({"unique_id": id, "ds": times, "y": 100.0 * n + steps + steps**2 % 5}) for n, id in enumerate(ids)
    )


def rows(series, cutoff, days=3, reasoning="Flat.", dates=None):
    dates = pd.date_range(cutoff, periods=days + 1)[1:] if dates is None else pd.to_datetime(dates)
    cells = {"series": series, "cutoff": pd.Timestamp(cutoff), "date": dates, "forecast": 50.0 + np.arange(len(dates))}
    return pd.DataFrame(cells | {"reasoning": reasoning})


@pytest.fixture
def settings(tmp_path):
    def write(data=None, **keys):
        (sales() if data is None else data).to_csv(tmp_path / "sales.csv", index=False)
        return DatasetSettings(path=str(tmp_path / "sales.csv"), **{"context": 14, "season": 1} | keys)

    return write


@pytest.fixture
def from_table(tmp_path, settings):
    def load(*parts, params=None, data=None, **keys):
        pd.concat(parts).to_csv(tmp_path / "vendor.csv", index=False)
        return load_predictions(str(tmp_path / "vendor.csv"), params or {}, settings(data, **keys), None)

    return load


@pytest.fixture
def from_json(tmp_path, settings):
    def load(entries, **params):
        (tmp_path / "sales.json").write_text(entries if isinstance(entries, str) else json.dumps(entries))
        return load_predictions(str(tmp_path), params, settings(horizon=2, last=2), None)

    return load


def evaluations(predictions):
    return {
        window.id: evaluate_forecaster(window.view(), window.evaluator(), predictions.forecaster(window.id))
        for window in predictions.dataset.windows
    }


def noted(predictions):
    return "\n".join(predictions.dataset.notes)


def entry(id="north@2024-03-29", prediction=((1,), (2,)), **others):
    return {"id": id, "Reasoning": "Flat.", "Prediction": prediction} | others


def test_when_entries_are_missing_extra_or_misshapen_then_each_is_named_and_the_rest_are_scored(from_json):
    found = from_json([entry(), entry("south@2024-03-29", [[1, 2]]), entry("west@2024-03-29"), 7])
    results = evaluations(found)
    assert [one.status for one in results.values()] == ["failed", "scored", "failed", "failed"]
    assert "has no entry" in results["north@2024-03-15"].reason
    assert "shape (1, 2); expected horizon × channel, (2, 1)" in results["south@2024-03-29"].reason
    missing, misshapen, extra, nameless = found.dataset.notes[-4:]
    assert missing.endswith("(2): north@2024-03-15, south@2024-03-15.")
    assert "south@2024-03-29 (its Prediction has shape" in misshapen
    assert (extra.endswith("west@2024-03-29."), nameless.endswith("(1): 4.")) == (True, True)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([entry(prediction=[1, None])], "has 'None' at step 2"),
        ([entry(prediction=[True, 2])], "has 'True' at step 1"),
        ([entry(prediction=[[1], [2, 3]])], "at step 1"),
        ([entry(prediction="1, 2")], "not an array"),
        ([entry(Reasoning=["Flat."])], "Reasoning is not text"),
        ([entry(), entry(prediction=[3, 4])], "2 different entries have this id"),
        ([entry("amazon_0")], "same dataset keys"),
        ('[{"id": "a",}]', "not valid JSON.*line 1"),
        ('{"forecasts": []}', "holds no entries"),
    ],
)
def test_when_no_entry_can_be_used_then_the_file_is_refused_with_the_cause(from_json, entries, message):
    with pytest.raises(UserError, match=message):
        from_json(entries)


def test_when_entries_are_lines_with_flat_numbers_and_other_case_then_they_are_read(from_json):
    lines = [{"ID": f"{id}@2024-03-29", "prediction": [1, "2.5"]} for id in ("north", "south")]
    result = evaluations(from_json("\n".join(map(json.dumps, lines))))["south@2024-03-29"]
    assert (result.forecast.tolist(), result.reasoning) == ([[1], [2.5]], "")


def test_when_cutoffs_and_horizons_are_uneven_then_the_table_gives_the_windows(from_table):
    found = from_table(rows("south", "2024-03-01", 2), rows("north", "2024-02-20", 5), rows("north", "2024-01-05"))
    results = evaluations(found)
    assert list(results) == ["north@2024-01-05", "north@2024-02-20", "south@2024-03-01"]
    assert [(len(one.history), len(one.outcome)) for one in found.dataset.windows] == [(5, 3), (14, 5), (14, 2)]
    south = sales().query("unique_id == 'south'").set_index("ds").y
    expected = mase(history=south[:"2024-03-01"][-14:], outcome=south["2024-03-02":][:2], forecast=[50, 51])
    assert results["south@2024-03-01"].mase == pytest.approx(expected)


def test_when_sizes_are_inferred_then_a_tables_window_has_the_history_of_our_own(from_table, settings):
    ours = load_dataset(settings(context="auto")).windows[-1]
    theirs = from_table(rows("south", ours.cutoff.date(), len(ours.outcome)), context="auto").dataset.windows[0]
    assert (theirs.id, theirs.start, theirs.split, theirs.stop) == (ours.id, ours.start, ours.split, ours.stop)


def test_when_actuals_have_not_all_arrived_then_the_window_is_unscored_with_its_reasoning(from_table):
    found = from_table(*(rows("north", cutoff) for cutoff in ("2024-03-28", "2024-03-29", "2024-03-31", "2024-04-03")))
    results = list(evaluations(found).values())
    assert [one.status for one in results] == ["scored", "unscored", "unscored", "unscored"]
    assert (results[2].reasoning, results[2].forecast.tolist()) == ("Flat.", [[50], [51], [52]])
    assert "history has not all arrived either (1): north@2024-04-03" in noted(found)


def test_when_the_datasets_last_rows_are_blank_then_their_window_is_unscored(from_table):
    data = sales()
    data.loc[data.ds > "2024-03-28", "y"] = np.nan
    assert evaluations(from_table(rows("north", "2024-03-28"), data=data))["north@2024-03-28"].status == "unscored"


@pytest.mark.parametrize("date", ["2024-02-01", "2024-01-31"])
def test_when_a_forecast_is_dated_at_or_before_its_cutoff_then_it_is_an_error(from_table, date):
    with pytest.raises(UserError, match=f"row 5: the forecast for {date} is dated at or before its cutoff"):
        from_table(rows("north", "2024-01-20"), rows("north", "2024-02-01", dates=[date, "2024-02-02"]))


def test_when_a_windows_rows_have_a_gap_or_clash_then_it_fails_and_is_named(from_table):
    clash = rows("north", "2024-03-01").assign(forecast=1.0).head(1)
    parts = rows("north", "2024-02-01").drop(1), rows("north", "2024-03-01"), clash, rows("north", "2024-03-10")
    found = from_table(*parts, parts[-1], rows("west", "2024-02-01"))
    gap, clashing, repeated = evaluations(found).values()
    assert "no forecast for 2024-02-03" in gap.reason
    assert "rows 4, 7 give different forecasts" in clashing.reason
    assert repeated.status == "scored"
    for words in ("fail (2): north@2024-02-01", "no windows (1): south", "left out (1): west"):
        assert words in noted(found)


def test_when_cutoffs_fall_on_a_weekend_then_each_follows_fridays_row(from_table):
    days = ["2024-02-04", "2024-02-05", "2024-02-06"]
    parts = rows("north", "2024-02-02", dates=days[1:]), rows("north", "2024-02-03", dates=days)
    found = from_table(*parts, data=sales(pd.bdate_range("2024-01-01", "2024-03-29")))
    forecasts = {id: one.forecast.ravel().tolist() for id, one in evaluations(found).items()}
    assert forecasts == {"north@2024-02-02": [50, 51], "north@2024-02-02+2024-02-03": [51, 52]}
    assert "a time that their series does not have, which are left out (1): 4" in noted(found)


@pytest.mark.parametrize("stamp", ["MS", "ME"])
@pytest.mark.parametrize(
    ("cutoff", "dates"),
    [
        ("2023-06-30", ["2023-07-31", "2023-08-31"]),
        ("2023-06-01", ["2023-07-01", "2023-08-01"]),
        ("2023-07-10", ["2023-07-31", "2023-08-31"]),
    ],
)
def test_when_months_are_stamped_differently_then_they_still_meet(from_table, stamp, cutoff, dates):
    data = sales(pd.date_range("2022-01-01", periods=24, freq=stamp))
    (window,) = from_table(rows("north", cutoff, dates=dates), data=data).dataset.windows
    assert (window.cutoff.month, window.outcome.ravel().tolist()) == (6, data.y.iloc[18:20].tolist())


def test_when_times_have_no_offset_then_they_are_on_the_datasets_clock(from_table):
    data = sales(pd.date_range("2024-01-01", periods=60, freq="h"))
    table = rows("north", "2024-01-02 05:00", dates=["2024-01-02 06:00"])
    (window,) = from_table(table, data=data, timezone="Asia/Tokyo").dataset.windows
    assert window.outcome.item() == data.y.iloc[30]


def test_when_times_are_step_numbers_then_they_meet_the_datasets_steps(from_table):
    data = sales(range(1, 61))
    (window,) = from_table(rows("north", "2024-01-01").assign(cutoff=40, date=[41, 42, 43]), data=data).dataset.windows
    assert window.outcome.ravel().tolist() == data.y.iloc[40:43].tolist()


def test_when_two_columns_name_a_series_then_they_are_joined_as_the_datasets_are(from_table):
    data, table = sales().assign(item=7), rows("south", "2024-02-01").assign(item=7)
    found = from_table(table, data=data, id_column=["unique_id", "item"], params={"id_column": ["series", "item"]})
    assert list(evaluations(found)) == ["south/7@2024-02-01"]


def cross_validation(**models):
    table = rows("north", "2024-02-01").rename(columns={"series": "unique_id", "date": "ds"})
    return table[["unique_id", "ds", "cutoff"]].merge(sales()).assign(**models)


def test_when_the_table_is_nixtlas_then_the_model_is_the_forecast_and_y_never_is(from_table):
    found = from_table(cross_validation(AutoETS=7.0, **{"AutoETS-lo-90": 1.0, "AutoETS-hi-90": 9.0}))
    assert evaluations(found)["north@2024-02-01"].forecast.ravel().tolist() == [7, 7, 7]
    assert "differs" not in noted(found)
    two = cross_validation(AutoETS=7.0, Naive=8.0, y=0.5)
    found = from_table(two, params={"forecast_column": "Naive"})
    assert evaluations(found)["north@2024-02-01"].forecast.ravel().tolist() == [8, 8, 8]
    assert "own actual differs from the dataset's, which is the one scored (3)" in noted(found)
    for table in (two, cross_validation()):
        with pytest.raises(UserError, match=r"\+forecaster.params.forecast_column=NAME"):
            from_table(table)
    with pytest.raises(UserError, match="holds actuals"):
        from_table(two, params={"forecast_column": "y"})


def test_when_there_are_channels_then_columns_and_rows_give_the_same_forecast(from_table):
    data = sales(ids=["north"]).rename(columns={"y": "cpu"}).assign(memory=lambda table: table.cpu * 2)
    wide = rows("north", "2024-02-01").rename(columns={"forecast": "memory"}).assign(cpu=1.0)
    long = wide.melt(["series", "cutoff", "date", "reasoning"], var_name="channel", value_name="forecast")
    for table in (wide, long):
        (result,) = evaluations(from_table(table, data=data, channels=["cpu", "memory"])).values()
        assert result.forecast.tolist() == [[1, 50], [1, 51], [1, 52]]


def test_when_reasoning_stands_in_parts_then_they_are_joined_in_date_order(from_table):
    table = rows("north", "2024-02-01", reasoning=["Up first.", None, "Then down."])[::-1]
    assert evaluations(from_table(table))["north@2024-02-01"].reasoning == "Up first.\nThen down."


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "tsv"])
def test_when_saved_in_another_form_then_the_result_is_the_same(from_table, settings, tmp_path, suffix):
    table, data = rows(7, "2024-02-11").assign(forecast=[1234.5, 2.25, 3]), sales(ids=["007", "008"])
    expected = evaluations(from_table(table, data=data))["007@2024-02-11"].mase
    table.columns = ["SKU", "Cut-off", "Date", "Forecast", "Rationale"]
    path = tmp_path / f"vendor.{suffix}"
    if suffix == "tsv":  # the cutoff is ambiguous by itself, and the dates settle it
        table.to_csv(path, sep="\t", decimal=",", date_format="%d/%m/%Y", index=False, encoding="utf-16")
    else:
        (table.to_excel if suffix == "xlsx" else table.to_parquet)(path, index=False)
    (result,) = evaluations(load_predictions(str(path), {}, settings(data), None)).values()
    assert (result.mase, result.reasoning) == (expected, "Flat.")


@pytest.mark.parametrize(
    ("table", "params", "message"),
    [
        (rows("north", "2024-02-01").drop(columns="cutoff"), {}, "which column is the cutoff"),
        (rows("north", "2024-02-01").drop(columns="series"), {}, "id_column"),
        (rows("north", "2024-02-01").rename(columns={"forecast": "units"}), {}, "forecast_column"),
        (rows(["north", None, None], "2024-02-01"), {}, "row 3 has no series"),
        (rows("west", "2024-02-01"), {}, "No series of vendor.csv"),
        (rows("north", "2023-12-01", 40), {}, "Most dates"),
        (rows("north", "2024-02-01").assign(cutoff=1, date=[2, 3, 4]), {}, "expected dates"),
        (rows("north", "2023-12-31"), {}, "before its series begins"),
        (rows("north", "2024-02-01").drop(0), {}, "no forecast for 2024-02-02"),
        (rows("north", "2024-02-01"), {"model": "x"}, "a table takes id_column"),
    ],
)
def test_when_the_table_does_not_fit_then_the_message_says_how(from_table, table, params, message):
    with pytest.raises(UserError, match=message):
        from_table(table, params=params)


def test_when_only_one_file_has_offsets_then_hours_are_not_matched_until_the_zone_is_named(from_table):
    hours = pd.date_range("2024-01-01", periods=100, freq="h")
    zoned = hours.tz_localize("Asia/Tokyo")
    for data, table in ((hours, zoned), (zoned, hours)):
        forecast = rows("north", table[50], dates=table[51:54])
        with pytest.raises(UserError, match=r"dataset\.timezone"):
            from_table(forecast, data=sales(data))
        assert from_table(forecast, data=sales(data), timezone="Asia/Tokyo").dataset[0].split == 51


def test_when_every_cutoff_is_a_local_midnight_then_its_offset_still_counts(from_table):
    hours = pd.date_range("2024-01-01", periods=100, freq="h", tz="Europe/Berlin")
    (window,) = from_table(rows("north", hours[48], dates=hours[49:52]), data=sales(hours)).dataset
    assert (window.split, window.stop) == (49, 52)


def test_when_the_table_has_the_datasets_id_columns_then_they_name_its_series(from_table):
    data = pd.concat([sales().rename(columns={"unique_id": "store"}).assign(sku=sku) for sku in "AB"])
    forecast = rows("north", "2024-03-01").rename(columns={"series": "Store"}).assign(SKU="B")
    assert list(from_table(forecast, data=data).found) == ["B/north@2024-03-01"]


@pytest.mark.parametrize(("ours", "theirs"), [("QS", "QE"), ("QE", "QS"), ("YS", "YE")])
def test_when_one_file_stamps_a_quarters_start_and_the_other_its_end_then_they_match(from_table, ours, theirs):
    periods, stamps = (pd.date_range("1960-01-01", periods=30, freq=step) for step in (ours, theirs))
    (window,) = from_table(rows("north", stamps[19], dates=stamps[20:23]), data=sales(periods)).dataset
    assert (window.split, window.stop) == (20, 23)


def test_when_quarters_are_fiscal_then_other_dates_are_not_matched_by_the_calendar(from_table):
    starts = pd.date_range("2010-02-01", periods=30, freq="QS-FEB")
    ends = starts[1:] - pd.Timedelta(days=1)
    with pytest.raises(UserError, match="are not times of the dataset"):
        from_table(rows("north", ends[19], dates=ends[20:23]), data=sales(starts))
