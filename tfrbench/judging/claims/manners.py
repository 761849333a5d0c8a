"""How a claim is said to hold: at every step, little by little, or on to the end."""

import re

from .claim import Manner
from .tags import Tag
from .timeline import Timeline
from .when import UNITS
from .word import Word

_UNIT = "(hour|day|week|month|quarter|year|step|session)"
_BREAK = re.compile(r"[,;:()]|then|but|while|before|although|whereas|apart|except")
_EACH = re.compile(rf"\b(?:(?:every|each) (?:single )?{_UNIT}\b(?! of)|{_UNIT} (?:by|after) \2\b)")
_UNBROKEN = re.compile(
    r"\b(?:continuously|uninterrupted|unbroken|monotonic"
    r"|without (?:a |any )?(?:interruption|pause|break|let|dip|reversal|setback|rebound|recovery|turning|stopping))"
)
_ALL_ALONG = re.compile(  # these allow for a season
    r"\b(?:relentless|straight|throughout|non ?stop|one way|all the way|right through|start to finish"
    r"|only (?:direction|go)|from (?:day one|the (?:very )?(?:start|outset)))"
)
_GRADUAL = re.compile(r"\b(?:steady|steadily|linear|progressive|gentl|slowly|drift|creep|erod)")
_SMOOTH = re.compile(  # anywhere in the sentence
    r"\b(?:gradual|smooth|a (?:little|bit) (?:each|every)"
    r"|(?:no|without|without any|not a|rather than a) (?:sudden|abrupt|jump|step|discontinu|cliff))"
)
_ONWARD = re.compile(r"\b(?:keeps?|continues?|(?:go|goes|carry|carries) on|further)\b")
_STAYING = re.compile(r"\b(?:stays?|remains?|holds?|sits?|throughout|constant|steady)\b")
_SWINGING = re.compile(r"swing|oscillat|cycl|alternat|bounc|from")
_EXACT = ("date", "weekday", "month", "moment", "year")


def manner_of(tag: Tag, words: tuple[Word, ...], timeline: Timeline) -> Manner:
    if tag.type in ("rise", "fall"):
        return _of_a_move(tag, words, timeline)
    if tag.type in ("higher", "lower", "times"):
        return "unbroken" if _is_spanned(tag) else ""
    before = _joined(words[max(0, tag.at - 5) : tag.at + 1])
    if tag.type == "every" and not tag.bound and _SWINGING.search(before):
        return "swinging"
    undated = not any(word.when for _, word in tag.links)
    lasts = tag.type in ("flat", "level", "every") and tag.phase == "then" and undated and _STAYING.search(before)
    return "onward" if lasts else ""


def _of_a_move(tag: Tag, words: tuple[Word, ...], timeline: Timeline) -> Manner:
    breaks = [n for n, word in enumerate(words) if _BREAK.fullmatch(word.text)]
    start = max((n + 1 for n in breaks if n < tag.at), default=0)
    stop = min((n for n in breaks if n > tag.at), default=len(words))
    clause = _joined(words[max(start, tag.at - 5) : min(stop, tag.at + 7)])
    unit = UNITS[each[1] or each[2]] if (each := _EACH.search(clause)) else tag.per
    sized = bool(words[tag.at].amount)
    if _UNBROKEN.search(clause) or (unit and not sized and timeline.length(unit) == 1):
        return "unbroken"
    if _ALL_ALONG.search(clause):
        return "gradual" if 1 < timeline.length("cycle") < timeline.horizon else "unbroken"
    if _GRADUAL.search(clause) or _SMOOTH.search(_joined(words)) or (unit and sized):
        return "gradual"
    return "onward" if _ONWARD.search(clause) else ""


def _is_spanned(tag: Tag) -> bool:
    """As "from noon to six" and "from 3 May" are, but not "in the afternoon" or "from mid-May"."""
    times = [(role, word, word.when) for role, word in tag.links if word.when and role != "vs"]
    exact = all(when.kind in _EXACT or re.search(r"\d", word.text) for _, word, when in times)
    roles = {role for role, _, _ in times}
    return not tag.phase and (roles == {"from", "to"} or (roles == {"from"} and exact))


def _joined(words: tuple[Word, ...]) -> str:
    return " ".join(word.text for word in words)
