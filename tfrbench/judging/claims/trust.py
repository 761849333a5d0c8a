"""How far to believe a reading that misses, in log-odds.

The weights are rounded from a logistic regression on labelled traces that the tagger was not taught. They depend on the
claim's own sentence alone, so no other sentence can excuse a miss.
"""

from math import log

from .claim import Claim
from .tags import Tag
from .word import Word

SURE, UNSURE = 0, -1.5
_AHEAD = {"will", "'ll", "should", "expect", "expected", "forecast", "project", "projected", "predict"}


def trust_in(claim: Claim, tag: Tag, words: tuple[Word, ...], channels: tuple[str, ...]) -> float:
    """The tagger is too sure among many figures, and too unsure of denials and of long sentences."""
    times = [word for _, word in tag.links if word.when]
    named = {channels[word.channel] for word in words if word.channel is not None}
    return (
        0.6 * log(min(len(words) + 1, 27) / 12)
        - 0.8 * min(3, sum(bool(word.amount) for word in words))
        + 0.9 * (bool(times) and all(word in words for word in times))
        + 1.0 * any(word.text in _AHEAD for word in words)
        + 1.2 * claim.negated
        - 0.8 * (len(channels) > 1 and claim.channel not in named)
    )


def odds_of_miss(claim: Claim, holding: float) -> float:
    """`holding` is the chance of the rival readings that hold."""
    stated = min(claim.stated, 1)
    return 0.95 * log((stated + 0.01) / (1.01 - stated)) - 1.75 * log(holding + 0.02) - 6.6 + claim.trust
