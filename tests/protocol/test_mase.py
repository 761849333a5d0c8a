import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfrbench import OutcomeEvaluator, mase


@st.composite
def windows(draw):
    season, channels = draw(st.integers(1, 7)), draw(st.integers(1, 3))
    steps, horizon = draw(st.integers(season + 1, 30)), draw(st.integers(1, 9))
    random = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    sizes = 10.0 ** random.integers(-3, 6, channels)
    return *(random.normal(size=(rows, channels)) * sizes for rows in (steps, horizon, horizon)), season


def by_loop(history, outcome, forecast, m):
    errors, scales = [], []
    for c in range(len(history[0])):
        errors.append(sum(abs(a[c] - f[c]) for a, f in zip(outcome, forecast, strict=True)) / len(outcome))
        scales.append(sum(abs(history[t][c] - history[t - m][c]) for t in range(m, len(history))) / (len(history) - m))
    return errors, scales


@pytest.mark.parametrize(("season", "expected"), [(1, 1.0), (2, 0.5)])
def test_the_example_on_which_fev_and_gluonts_agree(season, expected):
    assert mase([1, 2, 4, 7], [8, 10], [7, 7], season) == expected


@given(windows())
def test_seasonal_scoring_scales_each_channel_and_then_averages(window):
    errors, scales = by_loop(*window)
    assert mase(*window) == pytest.approx(np.mean(np.divide(errors, scales)), rel=1e-12)


@given(windows())
def test_paper_scoring_pools_the_channels_and_ignores_the_season(window):
    errors, scales = by_loop(*window[:3], 1)
    assert mase(*window, scoring="paper") == pytest.approx(sum(errors) / sum(scales), rel=1e-12)


@given(windows(), st.sampled_from([-1000.0, 1e-3, 7.0]))
def test_a_change_of_unit_leaves_mase_alone(window, unit):
    *arrays, season = window
    assert mase(*(array * unit for array in arrays), season) == pytest.approx(mase(*window), rel=1e-9)


@given(windows(), st.sampled_from(["seasonal", "paper"]))
def test_the_evaluator_agrees_with_the_function(window, scoring):
    history, outcome, forecast, season = window
    evaluator = OutcomeEvaluator(history, outcome, season, scoring)
    assert evaluator.mase(forecast) == pytest.approx(mase(*window, scoring), rel=1e-12)
    assert evaluator.mase(outcome) == 0


@pytest.mark.parametrize("scoring", ["seasonal", "paper"])
@pytest.mark.parametrize("channels", [1, 2])
def test_many_windows_at_once_score_as_each_does_alone(scoring, channels):
    history, outcome, forecast = np.random.default_rng(0).normal(size=(3, 700, 96, channels))
    alone = [mase(*one, 24, scoring) for one in zip(history, outcome, forecast, strict=True)]
    np.testing.assert_allclose(mase(history, outcome, forecast, 24, scoring), alone, rtol=1e-12)


def test_narrow_inputs_are_scored_in_float64():
    history, outcome, forecast = (np.array(one, np.uint8) for one in ([200, 100], [0], [250]))
    assert mase(history, outcome, forecast) == 2.5


@pytest.mark.parametrize("scoring", ["seasonal", "paper"])
@pytest.mark.parametrize(
    ("history", "outcome", "cause"),
    [
        ([5, 5, 5], [6], "zero scale"),
        ([[1, 5], [2, 5], [3, 5]], [[4, 5]], "zero scale: channel 2"),
        ([1, np.nan, 3], [4], "non-finite value in the history, at step 2"),
        ([1, 2, 3], [np.inf], "non-finite value in the outcome"),
        ([1], [2], "more than m = 1"),
    ],
)
def test_a_window_with_no_mase_is_rejected(history, outcome, cause, scoring):
    with pytest.raises(ValueError, match=cause):
        mase(history, outcome, np.zeros(np.shape(outcome)), scoring=scoring)
    with pytest.raises(ValueError, match=cause):
        OutcomeEvaluator(history, outcome, scoring=scoring)


def test_a_short_history_does_not_fall_back_to_a_season_of_one():
    with pytest.raises(ValueError, match="more than m = 5"):
        mase([1, 2, 4, 7], [8, 10], [7, 7], 5)


def test_a_gap_that_enters_no_seasonal_difference_still_rejects():
    with pytest.raises(ValueError, match="history, at step 3"):
        mase([1, 2, np.nan, 4, 5], [1], [1], 4)


def test_a_tiny_scale_gets_no_epsilon():
    assert mase([0, 1e-300], [0], [1e-300]) == 1


def test_among_many_windows_the_faulty_one_is_named():
    history = np.random.default_rng(0).normal(size=(5, 8, 1))
    history[3] = 1
    with pytest.raises(ValueError, match="window 3: zero scale"):
        mase(history, history[:, :2], history[:, :2])


@pytest.mark.parametrize(("forecast", "cause"), [([7], "shape"), ([7, np.nan], "forecast holds a non-finite")])
def test_an_unusable_forecast_is_an_error(forecast, cause):
    with pytest.raises(ValueError, match=cause):
        mase([1, 2, 4, 7], [8, 10], forecast)
