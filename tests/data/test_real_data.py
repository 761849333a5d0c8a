import json
from contextlib import suppress

import numpy as np
import pytest

from tests.data.samples import SHARED, needs, refusal
from tfrbench import load_windows
from tfrbench.forecasters import baselines
from tfrbench.protocol import mase
from tfrbench.protocol.errors import Rejected

TEN = ["solar", "electricity", "car_parts", "hierarchical_sales", "bitbrains"]
TEN += ["web_traffic", "traffic", "nyc_taxi", "amazon", "apple"]


def scores(windows, forecaster, scoring):
    found = []
    for window in windows:
        with suppress(Rejected):
            window.evaluator(scoring)
            found.append(mase(window.history, window.outcome, forecaster(window.view()), window.series.season, scoring))
    return np.array(found)


@needs("data")
@pytest.mark.parametrize("name", TEN)
def test_when_one_of_the_ten_is_loaded_then_its_counts_and_baselines_are_the_recorded_ones(name):
    recorded = json.loads((SHARED / "data" / "expected.json").read_text())[name]
    dataset = load_windows(name, data_dir=SHARED / "data")
    assert len({window.id for window in dataset}) == len(dataset) == recorded["windows"]
    assert not any("pinned" in note for note in dataset.notes)
    for scoring in ("paper", "seasonal"):
        for forecaster in ("naive", "seasonal_naive"):
            found, figures = scores(dataset, getattr(baselines, forecaster), scoring), recorded[scoring][forecaster]
            assert len(found) == recorded[scoring]["scored"]
            assert np.median(found) == pytest.approx(figures["mase_median"], abs=1e-6)
            assert np.mean(found < 1) == pytest.approx(figures["success_rate"], abs=0.005)  # some tie at exactly 1


def test_when_us_births_is_cut_as_gift_eval_does_then_naive_has_its_published_mase():
    windows = load_windows("us_births", context=None, horizon=30, stride=30, last=20)
    assert scores(windows, baselines.naive, "paper").mean() == pytest.approx(1.8648391912491094, rel=1e-14)


@needs("formats")
@pytest.mark.parametrize(
    ("name", "key", "inferred"),
    [
        ("nasdaq.csv", {}, "1 series; time Date; channels Close/Last, Volume, Open, High, Low; business-daily"),
        ("yfinance.csv", {}, "1 series; time Date; id Ticker; channels Close, High, Low, Open, Volume; business-daily"),
        ("fred.csv", {"missing": "drop"}, "1 series; time DATE; channel DCOILWTICO; business-daily"),
        ("nixtla_long.csv", {}, "4 series; time ds; id unique_id; channel y; hourly"),
        ("vehicle_trips.tsf", {}, "329 series; Monash .tsf; daily"),
        ("gluonts", {}, "8 series; GluonTS JSON lines; business-daily"),
        ("gluonts/train.json", {}, "8 series; GluonTS JSON lines; business-daily"),
        ("gluonts/metadata.json", {}, "8 series; GluonTS JSON lines; business-daily"),
        ("hf_arrow", {"frequency": "M"}, "13 series; Arrow; monthly"),
        ("hf_arrow/data-00000-of-00001.arrow", {"frequency": "M"}, "13 series; Arrow; monthly"),
    ],
)
def test_when_a_real_export_is_given_then_it_needs_only_its_path_or_the_one_key_it_names(name, key, inferred):
    path = SHARED / "formats" / name
    assert all(f"dataset.{needed}" in refusal(path) for needed in key)
    dataset = load_windows(path, **key)
    assert inferred in dataset.summary
    assert len(scores(dataset, baselines.naive, "seasonal"))
