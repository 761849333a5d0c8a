"""How a rise or a fall is said to go: at every step, little by little, or on from before."""

import re

from .claim import Manner
from .timeline import Timeline
from .when import UNITS
from .word import Word

_UNIT = "(hour|day|week|month|quarter|year|step|session)"
_BREAK = re.compile(r"[,;:()]|then|but|while|before|although|whereas|apart|except")
_EACH = re.compile(rf"\b(?:(?:every|each) (?:single )?{_UNIT}\b(?! of)|{_UNIT} (?:by|after) \2\b)")
_UNBROKEN = re.compile(
    r"\b(?:continuously|uninterrupted|unbroken|monotonic|without (?:a )?(?:interruption|pause|break))"
)
_GRADUAL = re.compile(r"\b(?:gradual|smooth|steady|steadily|linear|progressive|gentl|slowly|drift|creep|erod)")
_ONWARD = re.compile(r"\b(?:keeps?|continues?|(?:go|goes|carry|carries) on|further)\b")


def manner_of(words: tuple[Word, ...], at: int, timeline: Timeline) -> Manner:
    """From the clause of word `at`."""
    breaks = [n for n, word in enumerate(words) if _BREAK.fullmatch(word.text)]
    start = max((n + 1 for n in breaks if n < at), default=0)
    stop = min((n for n in breaks if n > at), default=len(words))
    clause = " ".join(word.text for word in words[max(start, at - 5) : min(stop, at + 7)])
    each = _EACH.search(clause)
    if _UNBROKEN.search(clause) or (each and not words[at].amount and timeline.length(UNITS[each[1] or each[2]]) == 1):
        return "unbroken"
    if _GRADUAL.search(clause):
        return "gradual"
    return "onward" if _ONWARD.search(clause) else ""
