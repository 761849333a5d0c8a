"""Single sentences, each with a forecast that follows it and one that does not.

The tagger was taught these or sentences like them, so they guard against regressions and measure no accuracy.
"""

import pytest

from tests.judging.claims.scenes import score, view
from tfrbench.judging.claims import extract_claims
from tfrbench.protocol import Description, ForecastView

CLAIMS = {
    "direction": [
        ("shop", "up", "down", "I expect sales to keep growing."),
        ("shop", "down", "up", "The outlook is negative."),
        ("shop", "flat", "down", "Trend: none."),
        ("shop", "up", "down", "Sales have grown steadily. I assume this continues."),
        ("shop", "down", "up", "I expect the trend to reverse."),
        ("sensor", "vee", "down", "It will fall at first and then recover."),
    ],
    "size": [
        ("air", "grow", "boom", "I forecast growth of 5-7% year on year."),
        ("flu", "climb", "late", "Cases will rise by about 8% a week."),
        ("flu", "climb", "late", "Holiday travel will add about 8% a week."),
        ("grid", "low", "same", "Load will run a fifth below its recent level."),
        ("sensor", "down", "flat", "The level loses another 6 units."),
        ("admissions", "rise", "plain", "The level rises 10% from the first 7 days to the last 7 days."),
    ],
    "level": [
        ("grid", "same", "low", "The daily mean stays at about 25 MW."),
        ("grid", "same", "low", "Load will oscillate between 17 and 35 MW."),
        ("air", "grow", "boom", "I expect the year to total 4.4 million passengers."),
        ("server", "leak", "restart", "Memory remains above 65% all day."),
        ("weather", "cold", "mild", "The temperature should end near −2 °C."),
        ("firm", "base", "cuts", "| Quarter | Costs |\n|---|---|\n| Q4 2024 | 89 |"),
    ],
    "seasonality": [
        ("shop", "flat", "line", "The forecast reproduces the weekly seasonality."),
        ("shop", "flat", "line", "I add the weekday factors to the level."),
        ("shop", "line", "flat", "There will be no weekly pattern."),
        ("shop", "line", "flat", "Sales will be about 500 on every single day."),
        ("admissions", "plain", "shifted", "Weekends will be about 17% lower than weekdays."),
        ("grid", "same", "noon", "Every day, against the average: 03:00 -32%, 19:00 +38%."),
    ],
    "timing": [
        ("grid", "same", "noon", "I expect the maximum between 18:00 and 20:00."),
        ("air", "grow", "spring", "July will again be the busiest month."),
        ("flu", "wave", "late", "The wave should crest on January 8."),
        ("sensor", "vee", "down", "The trough comes at step 5."),
    ],
    "event": [
        ("admissions", "holiday", "early", "Independence Day: −20%."),
        ("admissions", "plain", "holiday", "No effect is expected from the holiday on 4 July 2023."),
        ("shop", "promo", "flat", "A promotion runs on May 15 and 16. During it, sales should jump by 40%."),
        ("admissions", "holiday", "early", "### July 4\nExpect a 20% dip. Other days are normal, averaging 1,200."),
        ("site", "bf", "plain", "Black Friday will lift visits by 80%."),
        ("admissions", "holiday", "early", "July 3 will be normal. The day after, admissions will be 20% lower."),
    ],
    "relation": [
        ("server", "leak", "odd", "Latency will move in step with CPU."),
        ("site", "split", "both", "Visits and orders will move in opposite directions."),
        ("site", "plain", "split", "Orders will be about 3% of visits."),
        ("firm", "slump", "cuts", "The gap between revenue and costs will narrow."),
    ],
    "negation": [
        ("shop", "flat", "down", "I do not expect a decline."),
        ("shop", "up", "down", "I see no reason for the growth to stop."),
        ("flu", "wave", "climb", "Cases won't go above 2,000."),
        ("shop", "flat", "down", "A decline is not expected."),
        ("shop", "down", "up", "Sales are expected to fall rather than rise."),
    ],
    "another reading": [
        ("grid", "same", "low", "Expect an evening spike of 35 MW."),
        ("sensor", "vee", "flat", "It will fall to 55."),
        ("shop", "up", "down", "Each week will be about 2.5% bigger."),
    ],
    "untrue of the history": [
        ("grid", "low", "same", "The daily mean is about 20 MW."),
        ("shop", "down", "up", "The series is down 7%."),
        ("shop", "down", "up", "Sales rose for weeks. Falling by 7%."),
    ],
    "in words": [
        ("grid", "same", "noon", "The peak will come at seven in the evening."),
        ("grid", "same", "low", "The evening peak will be in the mid thirties."),
        ("admissions", "holiday", "plain", "I take 20% off July 4."),
        ("shop", "line", "flat", "Weekly seasonality is dropped."),
        ("shop", "line", "flat", "Weekends will be as busy as weekdays."),
        ("flu", "climb", "wave", "Cases will pass 3,000."),
        ("flu", "wave", "climb", "Cases will never reach 2,500."),
        ("shop", "up", "down", "Sales will set a new record."),
    ],
    "tables": [
        ("shop", "up", "down", "| | Usually | Forecast |\n|---|---|---|\n| Mean | 450 | 517 |"),
        ("admissions", "holiday", "early", "| Event | Date | Effect |\n|---|---|---|\n| Holiday | July 4 | −20% |"),
        ("air", "grow", "boom", "| | Change on last year | Why |\n|---|---|---|\n| Passengers | +6% | fares fall 9% |"),
    ],
    "channels": [
        ("firm", "cuts", "base", "[rev] Up.\n[costs] Down."),
        ("firm", "cuts", "base", "Costs shrink while revenue expands."),
        ("firm", "cuts", "base", "## Revenue\nIt will grow.\n\n## Costs\nThey will fall."),
        ("site", "both", "split", "Both channels will trend upward."),
    ],
}


@pytest.mark.parametrize(
    ("scenario", "follows", "contradicts", "text"),
    [pytest.param(*case, id=f"{kind}-{n}") for kind, cases in CLAIMS.items() for n, case in enumerate(cases)],
)
def test_when_a_sentence_makes_a_claim_then_only_the_forecast_that_follows_it_passes(
    scenario, follows, contradicts, text
):
    assert score(scenario, follows, text) >= 4
    assert score(scenario, contradicts, text) <= 3


@pytest.mark.parametrize(
    "text",
    [
        "Sales have risen 13%.",
        "Over the last two weeks, sales average 497.",
        "We see a clear upward trend in the data.",
        "In the history, the series rises from 440 to 500.",
        "## History\n- Upward trend of about 1 unit per day",
        "If the weather turns bad, sales will fall.",
        "The main risk is that growth resumes.",
        "Prices are expected to rise by 10%.",
        "Uncertainty increases with the horizon.",
        'The event "Sales will crash by 90%" is listed.',
        "Sales will fall on 3 March 2031.",
        "The series is trending up.",
        "So far, Saturdays are around 650.",
        "Sales will go up and down.",
        "Sales have gone from 440 to 500.",
        "Sales up 13% since March.",
        "Flat for four years.",
        "We had 480 and then 500.",
        "I thought about putting 520 a day.",
        "Should I pull the level down, as people wait?",
        "## Phase 3: baseline",
    ],
)
def test_when_a_sentence_says_nothing_of_the_series_horizon_then_it_makes_no_claim(text):
    assert extract_claims(view("shop", text)) == []


def test_when_one_sentence_holds_the_past_and_the_future_then_only_the_future_is_claimed():
    claims = extract_claims(view("shop", "Sales rose 13% last month, but they will fall 7%."))
    assert [(claim.direction, claim.low) for claim in claims] == [("down", 7)]


def test_when_a_wrong_claim_is_hedged_then_it_costs_a_point_less_and_still_fails():
    assert score("shop", "down", "Sales will rise.") == 2
    assert score("shop", "down", "Sales may rise.") == 3


def test_when_a_figure_is_recalled_from_the_history_then_it_is_no_level_of_the_horizon():
    claims = extract_claims(view("shop", "Sales will fall well short of the previous 650."))
    assert [(claim.direction, claim.low) for claim in claims] == [("down", None)]


def test_when_a_fall_follows_a_peak_then_it_need_not_be_the_trend():
    assert score("grid", "cold", "After the evening peak, load will fall.") == 5
    assert score("grid", "cold", "Load will fall.") == 2


def test_when_a_trace_claims_both_directions_then_it_fails():
    assert score("grid", "cold", "Load will rise. Load will fall.") <= 2


def test_when_a_channel_is_named_by_a_common_word_then_the_word_is_no_direction():
    window = ForecastView([[11, 9], [12, 10]], "I expect high to fall by 2%.", 3, Description(channels=("high", "low")))
    assert [(claim.channel, claim.direction) for claim in extract_claims(window)] == [("high", "down")]


def test_when_end_begins_a_date_then_it_is_no_statistic():
    assert score("shop", "up", "Sales will reach 500 units by end of May. Sales will fall.") == 2
