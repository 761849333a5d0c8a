from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.events.windows import texts, view_at
from tfrbench.errors import UserError
from tfrbench.events.settings import EventsFileSettings, EventsSettings, HolidaysSettings, WikipediaSettings
from tfrbench.events.sources import open_sources
from tfrbench.protocol import Event, ForecastView, evaluate_forecaster


def holidays_of(country):
    return open_sources(EventsSettings(holidays={}), country=country, cache_dir=Path("unused"))


def test_when_a_recurring_holiday_is_ahead_then_a_heldout_forecaster_is_told():
    view = view_at("1985-12-20")
    events, withheld = holidays_of("US").known(view)
    assert (texts(events), withheld) == (["Christmas Day", "New Year's Day"], 0)
    assert evaluate_forecaster(view.with_events(events), None, lambda view: [0] * 14).status == "unscored"


@pytest.mark.parametrize(
    ("country", "cutoff", "name"),
    [
        ("NYSE", "2012-10-26", "Hurricane Sandy"),
        ("NYSE", "2018-12-03", "Mourning"),
        ("GB", "2022-09-10", "State Funeral"),
        ("GB", "2022-05-25", "Platinum Jubilee"),
        ("US", "2021-06-10", "Juneteenth"),  # its first year, and observed on the Friday too
        ("US", "1986-01-10", "Martin Luther King"),
        ("KR", "2024-09-25", "Armed Forces Day"),
    ],
)
def test_when_a_holiday_is_a_one_off_or_new_then_only_construction_sees_it_ahead(country, cutoff, name):
    sources, view = holidays_of(country), view_at(cutoff)
    known, withheld = sources.known(view)
    surprises = [event for event in sources.find(view) if name in event.text]
    assert surprises
    assert withheld == len(surprises)
    assert not any(name in event.text for event in known)
    assert all(event.published_at > event.event_time for event in surprises)


def test_when_a_one_off_is_past_then_it_is_known():
    assert texts(holidays_of("NYSE").known(view_at("2012-11-02"))[0]) == ["Hurricane Sandy"] * 2


def test_when_the_horizon_is_long_then_a_holiday_that_does_not_exist_yet_is_withheld_in_every_year():
    view = view_at("2021-03-01", horizon=24, step="MS")
    assert sum("Juneteenth" in text for text in texts(holidays_of("US").find(view))) == 4
    assert not any("Juneteenth" in text for text in texts(holidays_of("US").known(view)[0]))


@pytest.mark.parametrize(
    ("country", "cutoff", "name"),
    [
        ("US", "2022-06-10", "Juneteenth National Independence Day (observed)"),
        ("US", "2020-06-25", "Independence Day (observed)"),  # on a Thursday the year before
        ("US", "2021-12-28", "New Year's Day"),  # observed on the last day of the year before
        ("NYSE", "2022-12-27", "New Year's Day (observed)"),  # not kept in 2022, when it was a Saturday
        ("TR", "2035-02-10", "Eid al-Adha"),  # the package says "(estimated)"
    ],
)
def test_when_a_recurring_holiday_is_shifted_or_estimated_then_it_is_still_known(country, cutoff, name):
    events, withheld = holidays_of(country).known(view_at(cutoff))
    assert name in texts(events)
    assert withheld == 0


def test_when_the_locale_is_german_then_names_stay_english(monkeypatch):
    for variable in ("LANGUAGE", "LC_ALL", "LANG"):
        monkeypatch.setenv(variable, "de")
    assert texts(holidays_of("DE").find(view_at("2020-10-01"))) == ["German Unity Day"]


def test_when_a_series_is_hourly_then_a_holiday_is_its_own_local_day():
    sources, zone = holidays_of("us-ny"), "America/New_York"
    (event,) = sources.find(view_at("2019-07-03 22:00", horizon=2, step="h", zone=zone))
    assert event.event_time == datetime(2019, 7, 4, tzinfo=ZoneInfo(zone))
    assert sources.find(view_at("2019-07-03 22:00", horizon=1, step="h", zone=zone)) == ()


@pytest.mark.parametrize(("cutoff", "step"), [("2019-10-01", "MS"), ("2019-10-31", "ME")])
def test_when_a_series_is_monthly_then_its_whole_months_count(cutoff, step):
    events = holidays_of("US").find(view_at(cutoff, context=2, horizon=1, step=step))
    assert texts(events) == ["Labor Day", "Columbus Day", "Veterans Day", "Thanksgiving Day"]


def test_when_there_is_no_country_or_no_dates_then_there_are_no_holidays():
    assert holidays_of(None).find(view_at("2019-12-20")) == ()
    assert holidays_of("US").known(ForecastView([1, 2, 3])) == ((), 0)


@pytest.mark.parametrize(("country", "mend"), [("Atlantis", "ISO 3166"), ("ZZ", "ISO 3166"), ("US-XX", "NY")])
def test_when_the_country_is_unknown_then_opening_says_what_to_give(country, mend):
    with pytest.raises(UserError, match=f"dataset.country={country}.*{mend}"):
        holidays_of(country)


def test_when_windows_come_from_threads_in_any_order_then_each_gets_the_same_events():
    views = [view_at(day, context=400) for day in pd.date_range("2000-01-01", "2024-01-01", periods=24, normalize=True)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(holidays_of("GB-ENG").known, reversed(views)))
    assert together[::-1] == [holidays_of("GB-ENG").known(view) for view in views]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.integers(-30, 30), st.integers(1, 40), st.integers(-3, 3), st.booleans()), max_size=12))
def test_when_a_series_has_its_own_events_then_the_index_agrees_with_a_plain_filter(drawn):
    def day(offset):
        return datetime(2020, 6, 1, tzinfo=UTC) + timedelta(days=offset)

    own = [
        Event(f"e{n:02}", "", day(published), day(start), day(start + length), "shop" if mine else "other")
        for n, (start, length, published, mine) in enumerate(drawn)
    ]
    touching = [e for e in own if e.series == "shop" and e.end_time > day(-13) and e.event_time < day(15)]
    touching.sort(key=lambda event: event.event_time)
    public = tuple(event for event in touching if event.published_at <= day(0))
    sources, view = holidays_of(None), view_at("2020-06-01")
    assert sources.find(view, own=own) == tuple(touching)
    assert sources.known(view, own) == (public, len(touching) - len(public))


@pytest.mark.parametrize(
    ("name", "kind"), [("holidays", HolidaysSettings), ("file", EventsFileSettings), ("wikipedia", WikipediaSettings)]
)
def test_when_a_source_has_a_yaml_then_it_lists_every_key_at_its_default(name, kind):
    text = (Path(__file__).parents[2] / "conf" / "events" / f"{name}.yaml").read_text(encoding="utf-8")
    assert yaml.safe_load(text) == kind().model_dump()
