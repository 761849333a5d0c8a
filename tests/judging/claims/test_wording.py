"""Figures, times and channels as the rules read them, before the tagger has a say."""

import numpy as np
import pytest

from tfrbench.judging.claims.layout import sentences
from tfrbench.judging.claims.manners import manner_of
from tfrbench.judging.claims.names import Subject
from tfrbench.judging.claims.passages import passages
from tfrbench.judging.claims.places import placings
from tfrbench.judging.claims.tags import Tag
from tfrbench.judging.claims.timeline import Timeline
from tfrbench.judging.claims.words import words
from tfrbench.protocol import Description, ForecastView

NOBODY = Subject((), "")
HOURS = np.datetime64("2025-04-14T00") + np.arange(24)
DAYS = np.datetime64("2025-04-14") + np.arange(14)
WEEKS = np.datetime64("2025-12-15") + 7 * np.arange(8)
QUARTER_HOURS = np.datetime64("2025-04-14T14:00") + 15 * np.arange(8)
YEARS = np.datetime64("2026") + np.arange(4)
QUARTERS = np.datetime64("2025-01") + 3 * np.arange(8)


def last_time(text, times, role="at", kind="level"):
    """The steps that the text's last time may stand for, the likeliest first."""
    view = ForecastView(np.arange(4.0), text, len(times), Description(horizon_times=times.astype("datetime64[s]")))
    *_, word = (word for passage in passages(sentences(text), NOBODY) for word in passage.words if word.when)
    return [place.steps for place in placings(Tag(0, kind, links=((role, word),)), Timeline(view))]


@pytest.mark.parametrize(
    ("text", "times", "steps"),
    [
        ("Peak 19h.", HOURS, (20,)),
        ("Busy 06-08h.", HOURS, (7, 8, 9)),
        ("Down for 6h.", HOURS, (1, 2, 3, 4, 5, 6)),
        ("Good Friday", DAYS, (5,)),
        ("Easter Monday", DAYS, (8,)),
        ("Mon 21", DAYS, (8,)),
        ("from Tuesday 22 to Thursday 24 April", DAYS, (9, 10, 11)),
        ("the week of 21 April", DAYS, (8, 9, 10, 11, 12, 13, 14)),
        ("It is shut on 23 April. Thursday is normal.", DAYS, (11,)),
        ("It is shut on 23 April. Thursdays are quiet.", DAYS, (4, 11)),
        ("The second Sunday is busier than the first.", DAYS, (7,)),
        ("The first week totals 70, and the second 84.", DAYS, (8, 9, 10, 11, 12, 13, 14)),
        ("the day before Good Friday", DAYS, (4,)),
        ("the day after Monday 21 April", DAYS, (9,)),
        ("two days after 16 April", DAYS, (5,)),
        ("the two days after 16 April", DAYS, (4, 5)),
        ("the Tuesday after Easter", DAYS, (9,)),
        ("the Tuesday before Easter", DAYS, (2,)),
        ("April 15, 22 and 24", DAYS, (11,)),
        ("15 and 22 April", DAYS, (2, 9)),
        ("between 15 and 17 April", DAYS, (2, 3, 4)),
        ("summer 2026", QUARTERS, (7,)),
        ("the fourth quarter of 2025", QUARTERS, (4,)),
        ("the week of 29 December", WEEKS, (3,)),
        ("the last week of January", WEEKS, (6, 7)),
        ("Q4'25", QUARTERS, (4,)),
        ("Christmas", QUARTERS, (4, 8)),
        ("2027-28", YEARS, (2, 3)),
        ("14:15-14:45", QUARTER_HOURS, (2, 3, 4)),
        ("from 14:30 until 15:00", QUARTER_HOURS, (3, 4, 5)),
        ("at 2:30", QUARTER_HOURS, (3,)),
        ("from midnight to 2 am", HOURS, (1, 2, 3)),
        ("between 5 and 7 in the evening", HOURS, (18, 19, 20)),
        ("the summer", QUARTERS, (3, 7)),
    ],
)
def test_when_a_time_is_named_then_its_steps_are_found(text, times, steps):
    assert last_time(text, times)[0] == steps


@pytest.mark.parametrize(
    ("text", "times", "role", "steps"),
    [
        ("at ten o'clock", HOURS, "at", (23,)),
        ("at ten o'clock", HOURS, "at", (11,)),
        ("shut 14:00-16:00", HOURS, "at", (15, 16)),
        ("hour 13", HOURS, "at", (14,)),
        ("It opens on 20 April. The next two days are busy.", DAYS, "at", (8, 9)),
        ("until Christmas", WEEKS, "to", (1,)),
    ],
)
def test_when_a_time_has_another_sense_then_that_is_tried_too(text, times, role, steps):
    assert steps in last_time(text, times, role, "flat")[1:]


@pytest.mark.parametrize(
    ("text", "low", "high", "percent"),
    [
        ("a 3:1 split", 300, 300, True),
        ("nine treatments for every ten", 90, 90, True),
        ("three quarters of it", 75, 75, True),
        ("three applications in ten", 30, 30, True),
        ("a quarter of a percentage point", 0.25, 0.25, False),
        ("drift .3 a day", 0.3, 0.3, False),
        ("the mid teens", 14, 17, False),
        ("three-quarters", 75, 75, True),
        ("a four-to-one ratio", 400, 400, True),
        ("one visit in four", 25, 25, True),
        ("20..32", 20, 32, False),
        ("between 765 and roughly 1,150", 765, 1150, False),
        ("504 through 2026", 504, 504, False),
    ],
)
def test_when_a_figure_is_written_then_it_is_read(text, low, high, percent):
    amount = next(word.amount for word in words(text, NOBODY) if word.amount)
    assert amount[:3] == (low, high, percent)


@pytest.mark.parametrize(("text", "sign"), [("minus seven", -1), ("6°C below zero", -1), ("plus or minus 5", 0)])
def test_when_a_sign_is_spelt_then_it_is_read(text, sign):
    assert next(word.amount.sign for word in words(text, NOBODY) if word.amount) == sign


@pytest.mark.parametrize(
    ("text", "channels", "meant"),
    [
        ("intl", ("domestic", "international"), {1}),
        ("sterling", ("EURUSD", "GBPUSD"), {1}),
        ("the 10-year", ("yield_2y", "yield_10y"), {1}),
        ("p99", ("requests", "p50_ms", "p99_ms"), {2}),
        ("SB", ("northbound", "southbound"), {1}),
        ("the jobless rate", ("unemployment", "policy_rate"), {0}),
    ],
)
def test_when_a_channel_goes_by_another_name_then_it_is_known(text, channels, meant):
    assert {word.channel for word in words(text, Subject(channels, ""))} - {None} == meant


@pytest.mark.parametrize(
    ("text", "manner"),
    [
        ("rises every single day", "unbroken"),
        ("rises day after day", "unbroken"),
        ("rises each week", ""),
        ("rises gradually", "gradual"),
        ("rises all the way", "unbroken"),
        ("rises, with no sudden jump", "gradual"),
        ("rises further", "onward"),
        ("rises, while costs fall steadily", ""),
    ],
)
def test_when_a_daily_series_is_said_to_rise_in_some_manner_then_that_is_read(text, manner):
    view = ForecastView(np.arange(4.0), text, 14, Description(horizon_times=DAYS.astype("datetime64[s]")))
    assert manner_of(Tag(0, "rise"), words(text, NOBODY), Timeline(view)) == manner


def test_when_a_table_has_a_column_of_history_then_it_is_not_read():
    table = "| Month | Last year | Expected |\n|---|---|---|\n| May | 68 | 56 |"
    assert [found.text.strip() for found in sentences(table)] == ["May: Expected: 56"]


def test_when_a_trace_is_json_then_its_strings_are_read_and_quoted_verbatim():
    line = '"trend": "down 5% a week",'
    assert [found[:2] for found in sentences(f"{{\n{line}\n}}")][1] == (line, "trend: down 5% a week")
