import numpy as np
import pytest

from tests.reports.folders import record, records
from tests.reports.simulation import DESIGNS, HARD_DESIGNS, Design, coverage
from tfrbench.reports.table import read_table


def paired_difference(windows, first, second):
    return read_table(windows).bootstrap(0).mean(np.subtract(first, second))


@pytest.mark.parametrize("name", DESIGNS)
def test_when_windows_depend_on_each_other_then_intervals_still_hold_the_truth(name):
    held = coverage(DESIGNS[name], trials=300)
    textbook = held.pop("independent")
    assert all(0.89 <= share <= 0.99 for share in held.values()), held
    assert (textbook < 0.85) == (name != "independent cutoffs")  # the dependence is strong enough to matter


def test_when_errors_drift_for_longer_than_a_block_then_intervals_widen_for_it():
    held = coverage(HARD_DESIGNS["slow drift"], trials=200)
    assert held["mean"] > 0.77  # blocks alone hold the truth two times in three


@pytest.mark.parametrize(("series", "by_series"), [(19, False), (20, True)])
def test_when_there_are_twenty_series_then_they_are_resampled_and_not_the_cutoffs(series, by_series):
    resamples = Design(series, 30).resamples()
    of_series = resamples.mean(np.repeat(np.arange(series), 30))
    assert (of_series.high - of_series.low > 1) == by_series


@pytest.mark.parametrize("windows", [records([1] * 9), records([1] * 30, stride=1)])
def test_when_windows_are_few_or_nearly_the_same_then_there_is_no_interval(windows):
    gap = paired_difference(windows, np.arange(len(windows)) + 100.0, np.zeros(len(windows)))
    assert (gap.low, gap.high, gap.sign) == (None, None, 0)


def test_when_a_small_gap_is_steady_then_pairing_finds_it_among_large_differences_between_windows():
    rng = np.random.default_rng(0)
    difficulty = rng.lognormal(size=60)
    gap = paired_difference(records(difficulty), difficulty + rng.normal(0.02, 0.01, 60), difficulty)
    assert gap.sign == 1
    assert gap.low < 0.02 < gap.high < 0.03


def test_when_a_pair_lacks_a_value_then_it_is_left_out():
    assert paired_difference([record(n) for n in range(3)], [2, np.nan, 9], [1, 5, np.nan]).value == 1


def test_when_every_window_succeeds_then_the_interval_still_allows_for_misses():
    rate = Design(1, 30).resamples().rate(np.ones(30))
    assert (rate.value, rate.high) == (1, 1)
    assert rate.low == pytest.approx(30 / (30 + 1.96**2), abs=1e-4)  # Wilson's
