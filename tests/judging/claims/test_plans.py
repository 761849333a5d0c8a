"""The set sentences of the analyst's plans, which are read by patterns."""

import pytest

from tests.judging.claims.scenes import score, view
from tfrbench.judging.claims import extract_claims

HEADING = 'Channel "admissions":\n'


@pytest.mark.parametrize(
    ("follows", "contradicts", "line"),
    [
        ("plain", "rise", "Trend: The underlying level stays flat."),
        ("rise", "plain", "Trend: The underlying level rises 10% from the first 7 days to the last 7 days."),
        ("plain", "shifted", "Seasonality: Saturdays run 13% below the average and Sundays 13% below."),
        ("holiday", "early", 'Events: On 4 July 2023 ("Up 90%") it is 20% lower than normal.'),
        ("plain", "holiday", 'Events: No effect is expected from 4 July 2023 ("Independence Day").'),
    ],
)
def test_when_a_line_is_a_set_one_then_it_is_read_for_certain(follows, contradicts, line):
    assert {claim.chance for claim in extract_claims(view("admissions", HEADING + line))} == {1}
    assert score("admissions", follows, HEADING + line) == 5
    assert score("admissions", contradicts, HEADING + line) <= 3


def test_when_a_plan_tells_the_history_then_that_is_no_claim():
    assert extract_claims(view("admissions", HEADING + "History: Its level rises 40% to about 1,200.")) == []


def test_when_a_plan_holds_a_free_sentence_then_that_is_read_too():
    plan = HEADING + "Trend: The underlying level stays flat.\nWhy: I expect admissions to fall by 30%."
    assert score("admissions", "plain", plan) <= 3
