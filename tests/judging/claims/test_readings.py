"""How the chances of a sentence's readings bear on S. Sales fall in every forecast here."""

import pytest

from tests.judging.claims.scenes import numbers, view
from tfrbench.judging.claims import Claim, judge_claims

FALL = Claim(sentence="sound", kind="trend", direction="down")
RISE = Claim(sentence="unclear", kind="trend", direction="up")


def judged(*claims):
    return judge_claims(view("shop"), numbers("shop", "down"), None, claims)


@pytest.mark.parametrize(("chance", "s"), [(0.9, 2), (0.4, 4), (0.1, 5)])
def test_when_a_reading_that_misses_is_less_likely_then_it_costs_less(chance, s):
    assert judged(FALL, RISE.but(chance=chance))["s"] == s


def test_when_a_miss_is_unsure_then_the_verdict_says_so():
    assert "an unsure reading" in judged(FALL, RISE.but(chance=0.4))["claims"][1]["forecast"]["evidence"]


def test_when_two_sentences_miss_unsurely_then_the_trace_fails():
    level = Claim(sentence="another", kind="level", low=900, high=900, chance=0.4)
    assert judged(FALL, RISE.but(chance=0.4), level)["s"] == 3


def test_when_the_only_claim_is_unsure_then_the_trace_is_unscored_whether_it_holds_or_not():
    assert judged(RISE.but(chance=0.4))["s"] is None
    assert judged(FALL.but(chance=0.45))["s"] is None


def test_when_every_reading_misses_then_their_chances_add_up():
    rival = Claim(sentence="unclear", kind="shift", direction="up", low=30, high=30, percent=True, chance=0.45)
    assert judged(FALL, RISE.but(chance=0.45, rivals=(rival,)))["s"] == 2


def test_when_a_rival_holds_and_is_nearly_as_likely_then_it_is_taken():
    record = judged(RISE.but(chance=0.55, rivals=(FALL.but(sentence="unclear", chance=0.4),)))
    assert (record["s"], record["claims"][0]["forecast"]["upheld"]) == (5, True)


def test_when_the_wording_is_less_to_be_trusted_then_the_same_chance_costs_less():
    assert [judged(FALL, RISE.but(chance=0.7, trust=trust))["s"] for trust in (0, -1.5, -3)] == [2, 4, 5]
