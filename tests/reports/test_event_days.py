import numpy as np
import pytest

from tests.reports.folders import HORIZON, daily, event, record, with_data
from tfrbench.data.series import Series
from tfrbench.reports.event_days import EventTally, event_steps


def series_at(times, **fields):
    return Series("a", np.array(times, dtype="datetime64[s]"), np.ones((len(times), 1)), ("value",), **fields)


HOURS = np.datetime64("2020-07-03T00", "s") + np.arange(72) * np.timedelta64(1, "h")
WORKDAYS = ["2020-07-01", "2020-07-02", "2020-07-03", "2020-07-06", "2020-07-07"]


@pytest.mark.parametrize(
    ("series", "happening", "steps"),
    [
        (series_at(WORKDAYS), event("2020-07-02T15:00+00:00"), [1]),
        (series_at(WORKDAYS), event("2020-07-04T00:00+00:00"), []),  # a Saturday
        (series_at(WORKDAYS), event("2020-07-02T00:00+00:00", "2020-07-06T00:00+00:00"), [1, 2]),
        (series_at(WORKDAYS), event("2020-07-06T00:00+00:00", "9999-12-31T23:59-05:00"), [3, 4]),
        (series_at(HOURS), event("2020-07-03T05:00+00:00", "2020-07-03T05:00+00:00"), [5]),
        (series_at(HOURS, timezone="America/New_York"), event("2020-07-04T00:00-04:00"), range(28, 52)),
        (series_at(["2020-06-01", "2020-07-01", "2020-08-01"]), event("2020-07-31T00:00+00:00"), [1]),
        (series_at(["2020-06-30", "2020-07-31", "2020-08-31"]), event("2020-07-04T00:00+00:00"), [1]),
    ],
)
def test_when_an_event_happens_then_it_touches_the_steps_whose_periods_hold_it(series, happening, steps):
    (touched,) = event_steps([happening], series, 0, len(series.times))
    assert list(range(*touched)) == list(steps)


@pytest.mark.parametrize("scoring", ["seasonal", "paper"])
def test_when_errors_fall_on_event_days_then_the_gap_shows_and_the_two_parts_add_up_to_mase(scoring):
    values = np.random.default_rng(0).normal(size=(200, 2)) * [1, 50]
    series = daily("a", 200, values=values, channels=("small", "large"), season=3)
    tally, windows = EventTally({"a": series}, scoring, fill=False, windows=41), []
    for step in range(40):
        _, split, stop = record(step)["rows"]
        forecast = values[split:stop] + np.where(np.arange(HORIZON) == 2, 5, 0.5)[:, None]
        fair = event(series.moment(split + 2).isoformat())
        windows.append(with_data(record(step, events=[fair]), series, forecast, scoring))
    for window in [*windows, record(40, events=[fair])]:  # the last has an event in its history alone
        tally.add(window)

    days = tally.result(seed=0)
    assert (days.windows, days.event.count, days.ordinary.count, days.gap.sign) == (40, 40, 120, 1)
    assert days.event.error.value == pytest.approx(10 * days.ordinary.error.value)
    for key, part in (("mase", "error"), ("baseline_mase", "baseline_error")):
        whole = (getattr(days.event, part).value + 3 * getattr(days.ordinary, part).value) / 4
        assert whole == pytest.approx(np.mean([window[key] for window in windows]))
