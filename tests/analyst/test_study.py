"""What the analyst finds in series whose make-up is known."""

from dataclasses import replace

import numpy as np
import pytest

from tests.analyst.parts import WEEK, event, view_of, weekly
from tfrbench.analyst import roles
from tfrbench.protocol import Description, ForecastView, HypothesesRequest, VerificationRequest


def noise(rows, seed=0):
    return np.random.default_rng(seed).standard_normal(rows)


def predict(view):
    reply = roles.analyst_forecast(view)
    return reply.forecast[:, 0], reply.reasoning


def verdict(view, words):
    events = view.description.events
    stated = roles.hypotheses(HypothesesRequest(view=view, events=events))
    assert all(hypothesis.supported is None for hypothesis in stated)
    verified = roles.verify_assumptions(VerificationRequest(view=view, hypotheses=tuple(stated), events=events))
    assert all(hypothesis.evidence and isinstance(hypothesis.supported, bool | None) for hypothesis in verified)
    return next(hypothesis.supported for hypothesis in verified if words in hypothesis.text)


def test_when_days_are_missing_then_the_pattern_keeps_to_the_real_weekdays():
    whole = view_of(weekly(98), 14)
    kept = np.delete(np.arange(98), [10, 31, 32, 80, 95])
    about = Description(
        season=7, history_times=whole.description.history_times[kept], horizon_times=whole.description.horizon_times
    )
    numbers, trace = predict(ForecastView(whole.history[kept], "", 14, about))
    assert numbers == pytest.approx(1000 * np.tile(WEEK, 2), rel=0.025)
    assert "Sundays" in trace


def test_when_the_history_is_noise_then_pattern_trend_and_shift_are_seldom_upheld():
    views = [view_of(100 + noise(96, seed), 28) for seed in range(40)]
    for words in ("weekday pattern", "drifts", "shifted"):
        assert sum(verdict(view, words) for view in views) <= 3
    assert all(verdict(view, "A median of recent values") for view in views)


def test_when_weekends_have_their_own_hours_then_the_plan_has_two_profiles():
    hours = np.arange(24 * 35)
    peak = np.where(hours // 24 % 7 < 5, 8, 15)
    truth = 50 + 100 * np.exp(-((hours % 24 - peak) ** 2) / 8)
    numbers, trace = predict(view_of((truth + noise(len(hours)))[: 24 * 28], 24 * 7, "h", 24))
    assert np.abs(numbers - truth[24 * 28 :]).mean() < 1.5
    assert "n weekdays, against" in trace
    assert "On weekends, against" in trace


@pytest.mark.parametrize(("freq", "season", "words"), [("MS", 12, "January"), ("QS", 4, "Q1"), (None, 6, "of 6 steps")])
def test_when_a_series_repeats_then_the_plan_names_its_cycle(freq, season, words):
    truth = 100 + 20 * np.cos(2 * np.pi * np.arange(7 * season) / season)
    numbers, trace = predict(view_of(truth[: 6 * season] + 0.3 * noise(6 * season), season, freq, season))
    assert numbers == pytest.approx(truth[6 * season :], abs=1.5)
    assert words in trace


def test_when_a_series_climbs_steadily_then_the_climb_goes_on_and_fades():
    view = view_of(100 + 2 * np.arange(60) + noise(60), 12, None, 1)
    numbers, trace = predict(view)
    assert verdict(view, "drifts")
    assert numbers[0] == pytest.approx(220, abs=2)
    assert 12 < numbers[-1] - numbers[0] < 22
    assert "rises" in trace


def test_when_a_series_sinks_towards_zero_then_the_forecast_stops_there():
    numbers, trace = predict(view_of(np.linspace(100, 3, 30), 20, None, 1))
    assert numbers.min() == 0
    assert "never falls below 0" in trace


def test_when_the_level_shifted_then_the_new_one_is_kept():
    view = view_of(np.where(np.arange(96) < 76, 100, 150) + noise(96), 28)
    assert verdict(view, "new level 20 days before")
    assert predict(view)[0] == pytest.approx(150, abs=1.5)


def test_when_the_last_value_is_a_spike_then_it_is_not_carried_on():
    numbers, _ = predict(view_of(np.append(100 + noise(95), 500), 28))
    assert numbers.max() < 100 + 0.02 * 400
    assert numbers[2:] == pytest.approx(100, abs=1.5)


def test_when_demand_is_mostly_zero_then_the_forecast_is_its_median():
    view = view_of(np.random.default_rng(1).poisson(0.2, 48), 12, "MS", 12)
    assert verdict(view, "intermittent")
    assert not predict(view)[0].any()


@pytest.mark.parametrize("value", [0.0, 0.1, -3e20])
def test_when_the_history_is_constant_then_so_is_the_forecast(value):
    assert (predict(view_of(np.full(30, value), 7))[0] == value).all()


def test_when_the_history_holds_twenty_years_then_the_time_of_year_counts():
    truth = 1000 + 200 * np.sin(2 * np.pi * np.arange(7400) / 365.25)
    view = view_of(truth[:7310] + 10 * noise(7310), 90)
    assert verdict(view, "time of year")
    assert np.abs(predict(view)[0] - truth[7310:]).mean() < 15  # the last value is 120 off


def test_when_an_event_came_before_then_its_effect_is_planned_and_kept_out_of_the_level():
    values, starts = weekly(98), [10, 40, 70, 95]
    for start in starts:
        values[start : start + 3] *= 1.5
    events = [event(f"Promotion {n}", start, 3) for n, start in enumerate([*starts, 108])]
    view = view_of(values, 21, events=[*events, event("Audit", 100)])
    numbers, trace = predict(view)
    lift = np.where(np.isin(np.arange(21), [10, 11, 12]), 1.5, 1)
    assert numbers == pytest.approx(1000 * np.tile(WEEK, 3) * lift, rel=0.03)
    assert 'From 18 April 2024 to 20 April 2024 ("Promotion 4") it is' in trace
    assert 'No effect is expected from "Audit" (10 April 2024).' in trace
    assert (verdict(view, "Promotion 4"), verdict(view, "Audit")) == (True, None)


def test_when_an_event_did_nothing_before_then_none_is_expected():
    view = view_of(weekly(98), 14, events=[event("Newsletter", day) for day in (10, 30, 50, 70, 101)])
    assert verdict(view, "Newsletter") is False
    assert 'No effect is expected from "Newsletter"' in predict(view)[1]


def test_when_a_holiday_is_new_then_other_holidays_size_it_but_not_on_a_weekend():
    values = weekly(98)
    values[[14, 52]] *= 0.7
    days = {"First": 14, "Second": 52, "Third": 100, "Also that day": 100, "On a Sunday": 104}
    numbers, _ = predict(view_of(values, 14, events=[event(*named, holiday=True) for named in days.items()]))
    assert 0.7 < numbers[2] / numbers[9] < 0.85
    assert numbers[6] == pytest.approx(numbers[13], rel=0.01)


def test_when_there_was_no_holiday_yet_then_weekends_are_the_guide():
    numbers, trace = predict(view_of(weekly(56), 14, events=[event("First", 58, holiday=True)]))
    assert 0.85 < numbers[2] / numbers[9] < 0.95
    assert "weekends were the guide" in trace


def test_when_two_events_overlap_then_one_sentence_states_their_joint_effect():
    values = weekly(98)
    values[[8, 29, 50]] *= 1.5
    values[[16, 37, 58]] *= 1.2
    events = [event("Sale", day) for day in (8, 29, 50, 100)] + [event("Advert", day) for day in (16, 37, 58, 100)]
    numbers, trace = predict(view_of(values, 14, events=events))
    assert numbers[2] / numbers[9] == pytest.approx(1.8, rel=0.03)
    assert '("Sale + Advert")' in trace


def test_when_an_event_covers_the_whole_horizon_then_the_level_is_told_without_it():
    values = weekly(98)
    values[[8, 29, 50]] *= 1.5
    numbers, trace = predict(view_of(values, 1, events=[event("Sale", day) for day in (8, 29, 50, 98)]))
    assert numbers[0] == pytest.approx(1.5 * 1000 * WEEK[0], rel=0.03)
    assert "Without events, it would average" in trace


def test_when_two_of_three_channels_move_together_then_only_those_are_linked():
    walk = noise(96).cumsum()
    view = view_of(np.column_stack([walk, 3 * walk + noise(96, 1), noise(96, 2)]), 7, channels=("a", "b", "c"))
    assert verdict(view, '"a" moves with "b"')
    assert not verdict(view, '"c" moves with')
    assert predict(view)[1].count("backtests were pooled") == 2


def test_when_the_history_has_a_gap_then_it_is_refused():
    with pytest.raises(ValueError, match="no missing"):
        predict(view_of([1, np.nan, 3], 2))


def test_when_the_horizon_skips_a_day_then_seven_rows_are_not_passed_off_as_a_week():
    whole = view_of(weekly(98) * np.linspace(1, 1.5, 98), 29)
    about = replace(whole.description, horizon_times=np.delete(whole.description.horizon_times, 2))
    assert "Trend: The underlying level rises" in predict(whole)[1]
    assert "Trend: Seasonality aside, the" in predict(ForecastView(whole.history, "", 28, about))[1]
