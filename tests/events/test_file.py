from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.events.windows import texts, view_at
from tfrbench import load_windows
from tfrbench.data.series import Series
from tfrbench.errors import UserError
from tfrbench.events.settings import EventsSettings
from tfrbench.events.sources import open_sources
from tfrbench.protocol import evaluate_forecaster

EVENTS = """text,event_time,end_time,published_at,series
Spring sale,2024-05-20,2024-05-22,2024-05-01,
Strike,2024-05-21,,2024-05-20,
Rumour,2024-05-23,,,
Depot refit,2024-05-24,,2024-04-15,depot
Last year's sale,2023-05-20,,2023-05-01,
"""
VIEW = view_at("2024-05-15")


def opened(path, **keys):
    return open_sources(EventsSettings(file={"path": str(path), **keys}), country=None, cache_dir=Path("unused"))


@pytest.fixture
def sources(tmp_path):
    def write(text, encoding="utf-8", **keys):
        (tmp_path / "events.csv").write_text(text, encoding)
        return opened(tmp_path / "events.csv", **keys)

    return write


def test_when_heldout_then_only_events_published_by_the_cutoff_are_given(sources):
    events, withheld = sources(EVENTS).known(VIEW)
    assert (texts(events), withheld) == (["Spring sale"], 2)
    assert evaluate_forecaster(VIEW.with_events(events), None, lambda view: [0] * 14).status == "unscored"


def test_when_constructing_then_later_and_undated_news_is_found_for_its_own_series(sources):
    assert texts(sources(EVENTS).find(VIEW)) == ["Spring sale", "Strike", "Rumour"]
    assert texts(sources(EVENTS).find(view_at("2024-05-15", series="depot")))[-1] == "Depot refit"


def test_when_an_end_is_a_bare_date_then_the_event_lasts_through_that_day(sources):
    assert sources(EVENTS).find(VIEW)[0].end_time == datetime(2024, 5, 23, tzinfo=UTC)


def test_when_news_has_only_the_cutoffs_date_then_it_is_withheld_that_day(sources):
    found = sources("text,event_time,published_at\nStorm,2024-05-16,2024-05-15\n")
    assert found.known(view_at("2024-05-15 22:00", step="h")) == ((), 1)
    assert texts(found.known(view_at("2024-05-16 00:00", step="h"))[0]) == ["Storm"]


@pytest.mark.parametrize(
    ("published", "known"), [("2024-05-15 11:00", True), ("2024-05-15 13:00", False), ("2024-05-15T15:00Z", True)]
)
def test_when_a_time_has_no_offset_then_it_is_on_the_series_clock(sources, published, known):
    found = sources(f"text,event_time,published_at\nStorm,2024-05-15 18:00,{published}\n")
    events, _ = found.known(view_at("2024-05-15 12:00", step="h", zone="America/New_York"))
    assert bool(events) == known


def test_when_saved_by_a_spreadsheet_then_the_events_are_the_same(sources, tmp_path):
    expected = sources(EVENTS).find(VIEW)
    table = pd.read_csv(tmp_path / "events.csv", parse_dates=["event_time", "end_time", "published_at"])
    table.columns = ["Event", "Start date", "End date", "Announced", "Series"]
    table.to_excel(tmp_path / "events.xlsx", index=False)
    assert opened(tmp_path / "events.xlsx").find(VIEW) == expected
    assert sources(table.to_csv(sep=";", index=False, date_format="%d/%m/%Y"), "utf-16").find(VIEW) == expected


def test_when_dates_are_a_spreadsheets_serial_days_then_they_are_read(sources):
    ((sale,), _) = sources("text,start,announced\nSale,45432,45413\n").known(VIEW)
    assert (str(sale.event_time.date()), str(sale.published_at.date())) == ("2024-05-20", "2024-05-01")


def test_when_dates_are_ambiguous_then_the_message_names_the_key_that_settles_it(sources):
    text = "text,event_time,published_at\nSale,12/05/2024,01/05/2024\n"
    with pytest.raises(UserError, match=r"events\.file\.date_format"):
        sources(text)
    assert texts(sources(text, date_format="%d/%m/%Y").known(VIEW)[0]) == ["Sale"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("what,event_time\nSale,2024-05-20\n", "no column text; it has what, event_time"),
        ("text,event_time\nSale,2024-05-20\nFair,\nSale,2024-06-20\n", "row 3 has no event_time"),
        ("text,event_time\nSale,2024-05-20\nFair,soon\n", "row 3.*soon"),
        ("text,event_time,published_at\nSale,2024-05-20,May 2024\n", "row 2.*no single day"),
        ("text,event_time,published_at\nSale,2024-05-20,2024\n", "row 2.*no single day"),
        ("text,event_time,published_at\nSale,2024-05-20,3\n", "expected dates"),
        ("text,event_time,end_time\nSale,2024-05-20,2024-05-19\n", "row 2: the event ends before it starts"),
    ],
)
def test_when_the_file_is_wrong_then_it_is_refused_on_opening(sources, text, message):
    with pytest.raises(UserError, match=message):
        sources(text)


def test_when_events_can_reach_no_forecaster_then_the_notes_say_so(sources):
    shop = Series("shop", np.arange(3).astype("datetime64[s]"), np.zeros((3, 1)), ("sales",))
    undated, unknown = sources(EVENTS).notes([shop])
    assert "1 of 5 events have no published_at" in undated
    assert "'depot'" in unknown


def hours(form, **keys):
    times = pd.date_range("2024-05-10", "2024-05-16 12:00", freq="h").strftime(form)
    return load_windows(pd.DataFrame({"time": times, "load": np.arange(len(times))}), horizon=24, last=1, **keys)[0]


@pytest.mark.parametrize(
    ("form", "published", "zone"),
    [
        ("%Y-%m-%d %H:%M", "2024-05-15T05:00Z", "Asia/Tokyo"),
        ("%Y-%m-%d %H:%M-04:00", "2024-05-15 14:00", "America/New_York"),
    ],
)
def test_when_only_one_side_has_offsets_then_the_zone_is_asked_for_and_later_news_withheld(
    sources, form, published, zone
):
    found = sources(f"text,event_time,published_at\nStorm,2024-05-15 18:00,{published}\n")  # two hours after the cutoff
    with pytest.raises(UserError, match=r"dataset\.timezone"):
        found.notes([hours(form).series])
    window = hours(form, timezone=zone)
    assert (found.notes([window.series]), found.known(window.view())) == ((), ((), 1))


@pytest.mark.parametrize("offset", ["", "Z", "+09:00"])
def test_when_both_sides_write_times_alike_then_no_zone_is_needed(sources, offset):
    found = sources(f"text,event_time,published_at\nStorm,2024-05-15 18:00,2024-05-15 14:00{offset}\n")
    window = hours(f"%Y-%m-%d %H:%M{offset}")
    assert (found.notes([window.series]), found.known(window.view())) == ((), ((), 1))
