import json

import numpy as np
import pytest

from tests.judging.claims.corpus import DEVELOPMENT, load, rates
from tests.judging.claims.scenes import numbers, score, view
from tfrbench.judging.claims import Claim, consistency, judge_claims
from tfrbench.protocol import ConsistencyRequest, Unscored

HOLIDAY = "The level stays flat. On July 4 the holiday will cut admissions by 20%."


def test_when_the_outcome_lacks_the_event_then_s_stays_and_the_claim_is_not_upheld():
    record = judge_claims(view("admissions", HOLIDAY), numbers("admissions", "holiday"), numbers("admissions", "plain"))

    assert (record["name"], record["s"], record["claims_upheld"]) == ("claims", 5, 0.5)
    event = record["claims"][1]
    assert event["sentence"] == "On July 4 the holiday will cut admissions by 20%."
    assert (event["kind"], event["channel"]) == ("event", "admissions")
    assert (event["forecast"]["upheld"], event["outcome"]["upheld"]) == (True, False)
    assert "down 20% at step 16" in event["forecast"]["evidence"]
    assert "1,037 and 1,296 (-20.0%)" in event["forecast"]["evidence"]
    assert "1,296 and 1,296" in event["outcome"]["evidence"]
    assert json.loads(json.dumps(record)) == record


def test_when_there_is_no_outcome_then_only_the_forecast_is_checked():
    record = judge_claims(view("admissions", HOLIDAY), numbers("admissions", "holiday"), None)
    assert record["claims_upheld"] is None
    assert [claim["outcome"] for claim in record["claims"]] == [None, None]


@pytest.mark.parametrize(
    ("text", "s"),
    [
        ("The holiday on July 4 cuts admissions by 20%.", 5),
        ("The holiday on July 4 cuts admissions by 13%.", 4),
        ("The holiday on July 4 cuts admissions by 45%.", 3),
        ("The holiday on July 4 lifts admissions by 20%.", 2),
        ("The holiday on July 4 lifts admissions by 20%. They will average 2,000.", 1),
    ],
)
def test_when_the_text_strays_further_from_the_numbers_then_s_falls(text, s):
    assert score("admissions", "holiday", text) == s


def test_when_an_event_is_called_rightly_then_it_does_not_count_against_a_flat_level():
    level = "Sales will average 500."
    assert score("shop", "promo", level) < 5
    assert score("shop", "promo", f"{level} A promotion on May 15-16 adds 40%.") == 5


def test_when_a_trend_lifts_a_date_then_that_is_no_event():
    assert score("admissions", "rise", "A one-off event on July 12 will lift admissions by 10%.") <= 3


@pytest.mark.parametrize("text", ["", "The future is uncertain.", "Die Verkäufe werden steigen."])
def test_when_no_claim_can_be_checked_then_the_trace_is_unscored(text):
    window, forecast = view("shop", text), numbers("shop", "up")
    assert judge_claims(window, forecast, forecast) == {
        "name": "claims",
        "s": None,
        "claims": [],
        "claims_upheld": None,
    }
    with pytest.raises(Unscored):
        consistency(ConsistencyRequest(view=window, forecast=forecast))


def test_when_construction_asks_then_a_mismatched_pair_scores_two_or_less():
    window = view("shop", "Sales will rise by about 4%.")
    assert consistency(ConsistencyRequest(view=window, forecast=numbers("shop", "up"))) == 5
    assert consistency(ConsistencyRequest(view=window, forecast=numbers("shop", "down"))) <= 2


def test_when_claims_are_given_then_the_text_is_not_read_and_those_that_cannot_be_checked_are_left_out():
    claims = [
        Claim(sentence="a", kind="trend", direction="down"),
        Claim(sentence="b", kind="trend", direction="up", channel="profit"),
        Claim(sentence="c", kind="event", direction="up", steps=(99,)),
        Claim(sentence="d", kind="level"),
    ]
    record = judge_claims(view("shop", "Sales will rise."), numbers("shop", "down"), None, claims)
    assert (record["s"], [claim["sentence"] for claim in record["claims"]]) == (5, ["a"])


@pytest.mark.parametrize(("forecast", "message"), [(np.ones(3), r"shape \(3, 1\)"), (np.full(14, np.nan), "NaN")])
def test_when_the_forecast_is_malformed_then_the_error_says_how(forecast, message):
    with pytest.raises(ValueError, match=message):
        judge_claims(view("shop", "Sales will rise."), forecast, None)


def test_when_the_development_corpus_is_judged_then_it_is_still_read():
    """A guard against regressions, and no measure of accuracy: the judge was tuned on these, and taught some."""
    for name, (count, total) in rates(DEVELOPMENT).items():
        assert count >= 0.95 * total > 0, name


def test_when_a_claim_is_recorded_then_its_sentence_is_verbatim():
    for _, window, forecast in load(DEVELOPMENT):
        for claim in judge_claims(window, forecast, None)["claims"]:
            assert claim["sentence"] in window.reasoning
