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


@pytest.mark.parametrize(
    ("text", "at", "kind", "size", "ends"),
    [
        ("adds 35 cents", 1, "rise", 250, (35, 35)),
        ("adds 35 cents", 1, "rise", 2.5, (0.35, 0.35)),
        ("adds 15 cm", 1, "rise", 2.5, (0.15, 0.15)),
        ("near 1.2 seconds", 1, "level", 900, (1200, 1200)),
        ("near 1.1 million", 1, "level", 900, (1100, 1100)),
        ("double digits", 0, "some", 6, (10, None)),
    ],
)
def test_when_a_figure_has_another_unit_then_it_is_put_in_the_channels(text, at, kind, size, ends):
    view = ForecastView(np.full(8, float(size)), "", 4, Description())
    [claim] = meanings(Tag(at, kind), words(text, Subject((), "")), text, Setting(view))
    assert (claim.low, claim.high) == pytest.approx(ends)


def test_when_all_channels_are_meant_and_one_is_named_nearby_then_each_has_a_claim():
    view = ForecastView(np.ones((8, 2)), "", 4, Description(channels=("web", "store")))
    held = web, _, _ = words("web both rise", Subject(("web", "store"), ""))
    claims = meanings(Tag(2, "rise", scope="all", links=(("ch", web),)), held, "", Setting(view))
    assert [claim.channel for claim in claims] == ["web", "store"]


@pytest.mark.parametrize(("raised", "s"), [((2, 8), 5), ((2,), 3)])
def test_when_two_months_are_listed_then_each_must_bear_the_claim_out(raised, s):
    view = window("sales")
    held = _, march, _, september = words("spikes March and September", Subject((), ""))
    tag = Tag(0, "higher", baseline="normal", strength="sharp", links=(("at", march), ("at", september)))
    forecast = YEAR + 80 * np.isin(np.arange(12), raised)
    assert judge_claims(view, forecast, None, meanings(tag, held, "", Setting(view)))["s"] == s


@pytest.mark.parametrize(("text", "s"), [("completely shut in March", 2), ("almost shut in March", 5)])
def test_when_a_closure_is_total_then_a_deep_dip_does_not_bear_it_out(text, s):
    view = window("sales")
    held = words(text, Subject((), ""))
    tag = Tag(1, "lower", baseline="normal", strength="sharp", links=(("at", held[-1]),))
    forecast = YEAR - 80 * (np.arange(12) == 2)
    assert judge_claims(view, forecast, None, meanings(tag, held, "", Setting(view)))["s"] == s
