"""What a tag comes to on a given series. No tagger is asked."""

import numpy as np
import pytest

from tfrbench.judging.claims import judge_claims
from tfrbench.judging.claims.meaning import meanings
from tfrbench.judging.claims.names import Subject
from tfrbench.judging.claims.setting import Setting
from tfrbench.judging.claims.tags import Tag
from tfrbench.judging.claims.words import words
from tfrbench.protocol import Description, ForecastView

MONTHS = (np.datetime64("2023-01") + np.arange(36)).astype("datetime64[s]")
YEAR = 100.0 + 10 * np.arange(12)


def window(channel, months=24):
    description = Description("", (channel,), 1, MONTHS[24 - months : 24], MONTHS[24:])
    return ForecastView(np.tile(YEAR, 2)[-months:], "", 12, description)


@pytest.mark.parametrize(
    ("channel", "word", "tagged", "direction"),
    [
        ("p95_latency_ms", "improves", "rise", "down"),
        ("unemployment_rate", "worsens", "fall", "up"),
        ("sales", "worsens", "rise", "down"),
        ("sensor_7", "worsens", "rise", "up"),
        ("p95_latency_ms", "climbs", "rise", "up"),
    ],
)
def test_when_a_word_praises_or_blames_then_a_known_series_gives_its_direction(channel, word, tagged, direction):
    [claim] = meanings(Tag(0, tagged), words(word, Subject((), "")), word, Setting(window(channel)))
    assert claim.direction == direction


def year_on_year(view):
    held = own, _, _, other = words("August 20% above August 2024", Subject((), ""))
    tag = Tag(1, "higher", baseline="vs", links=(("at", own), ("vs", other)))
    return meanings(tag, held, "", Setting(view))


@pytest.mark.parametrize(("factor", "s"), [(1.2, 5), (1, 2)])
def test_when_a_month_is_compared_with_last_years_then_that_is_the_baseline_whatever_the_season(factor, s):
    view = window("sales")
    assert judge_claims(view, factor * YEAR, None, year_on_year(view))["s"] == s


def test_when_last_year_is_not_in_the_history_then_nothing_is_claimed():
    assert year_on_year(window("sales", months=6)) == []
