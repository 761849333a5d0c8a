"""Give a tagged figure its channel's units, as a level or as the size of a change."""

import re
from collections.abc import Iterator
from math import log

from .amounts import Amount, ranged, read_amount
from .claim import Claim
from .path import Past
from .tags import LEVELS, Tag
from .word import Word

Ends = tuple[float | None, float | None]

_NOTHING = re.compile(
    "no|none|nothing|nil|nobody|neither|without|close[ds]|shut|empty|bare|gone|dry|dark|idles?|stops|zero.+"
    "|negative|positive|frost|deflation"
)
NEARLY = ("nearly", "almost", "most", "mostly", "largely", "near", "close")
_DENIALS = ("no", "not", "n't")
_DIGITS = {"double": 10, "triple": 100}  # "double digits"
_EMPTYING = re.compile("closed|shuts?|zero(?:es|ed)?|nothing|nobody|empty|empties|completely|entirely")
_THOUSANDFOLD = re.compile("seconds?|s|tb|gwh?|mwh|km|tonnes?")
_CENTIMETRES = ("cm", "centimetres", "centimeters")
_IN_PERCENT = re.compile(
    r"%|percent|pct|utili[sz]|occupancy|humidity|cpu|(?<!exchange )rate|share(?!s? price)|usage|margin|yield",
    re.IGNORECASE,
)
_SHORT_OF = re.compile("(?:b?reach|touch)(?:es)?|(?:return|hit)s?|regain")  # "never reaches 90"
_TURNED = {"atleast": "atmost", "atmost": "atleast", "": ""}


def level_of(tag: Tag, words: tuple[Word, ...], past: Past, steps: int) -> Ends | None:
    """None where there is no figure, or it is of another size than the channel's. A total is of `steps` steps."""
    word, dated = words[tag.at], any(linked.when for _, linked in tag.links)
    if word.text in _DIGITS and not word.amount:
        return _bounded(_DIGITS[word.text], _DIGITS[word.text], tag.bound or "atleast")
    amount = _amount(word, tag) or _nothing(tag, words, dated)
    if amount is None or (word.text.endswith("%") and past.greatest > 100):
        return None
    earlier = words[tag.at - 2].amount if tag.at > 1 and words[tag.at - 1].text in ("to", "and") else None
    if tag.type == "every" and not tag.bound and earlier:  # "swings from 17 to 35"
        amount = ranged(earlier, amount)
    most = past.greatest * (steps if tag.type == "total" else 1)
    size = max(abs(amount.low), abs(amount.high))
    scales = sorted(_scales(amount, _unit(tag, words)), key=lambda scale: abs(log((size or most) * scale / most)))
    below, above = (12, 40) if dated else (3, 12)  # how many times the history's least and greatest it may be
    for scale in scales:
        least = 0 if tag.type == "swing" or (tag.bound and scale == 1) else min(past.values)
        written = scale in (1, 1000) or scale * amount.multiple == 1
        near = least / below <= size * scale <= most * above and (written or size * scale >= past.greatest / 4)
        if near or not size:
            low, high = sorted(end * scale * (amount.sign or 1) for end in (amount.low, amount.high))
            return _bounded(low, high, tag.bound if dated else _side(tag, words, low, past))
    return None


def _nothing(tag: Tag, words: tuple[Word, ...], dated: bool) -> Amount | None:
    """A level with no figure: "closed", or "not a single sale"."""
    text = words[tag.at].text
    nothing = _NOTHING.fullmatch(text) or any(word.text in _DENIALS for word in words[max(0, tag.at - 4) : tag.at])
    return Amount(0, 0) if nothing and (dated or tag.bound or tag.type in ("end", "every")) else None


def _unit(tag: Tag, words: tuple[Word, ...]) -> str:
    return words[tag.at + 1].text if tag.at + 1 < len(words) else ""


def _scales(amount: Amount, unit: str) -> list[float]:
    """ "4 million" of a series that is kept in thousands, 40% of a share, or "2 seconds" of milliseconds."""
    scales = [1, 0.01] if amount.percent else [1, 1e-3, 1e-6, 1e-9] if amount.multiple > 1 else [1, 1e-3]
    return scales + [100] * (amount.multiple < 1) + [1000] * bool(_THOUSANDFOLD.fullmatch(unit))


def _side(tag: Tag, words: tuple[Word, ...], figure: float, past: Past) -> str:
    """ "It never reaches 90" is a bound from the side that the history ended on, where that is plain."""
    before, gap = words[max(0, tag.at - 3) : tag.at], figure - past.values[-1]
    short = tag.type == "every" and tag.bound and any(_SHORT_OF.fullmatch(word.text) for word in before)
    return tag.bound if not short or abs(gap) < 2 * past.noise else "atmost" if gap > 0 else "atleast"


def sized(tag: Tag, words: tuple[Word, ...], claim: Claim, past: Past, description: str) -> Iterator[Claim]:
    """The `claim` of a change with each size that the word may stand for."""
    word = words[tag.at]
    amount = None if word.text == "one" and not tag.per and tag.type in ("higher", "lower") else _amount(word, tag)
    if amount is None or claim.direction == "flat":
        if tag.type != "times":
            yield claim.but(strength=tag.strength if tag.strength != "local" else "")
        return
    low, high = amount.low, amount.high
    if tag.type == "times" or (amount.percent and low >= 200 and word.text.isalpha() and claim.direction == "up"):
        low, high = _as_percent(amount)
        if not low <= 100 <= high and high <= 5000:
            up, (least, most) = low > 100, sorted((abs(low - 100), abs(high - 100)))
            ends = _bounded(least, most, tag.bound if up else _TURNED[tag.bound])
            yield claim.but(direction="up" if up else "down", low=ends[0], high=ends[1], percent=True)
        return
    while not amount.percent and (amount.multiple > 1 or low >= 1000) and low > 5 * past.greatest:
        low, high = low / 1000, high / 1000
    if amount.multiple < 1 and high < 0.002 * past.size:  # "35 cents" of a series that is kept in cents
        low, high = low / amount.multiple, high / amount.multiple
    elif _unit(tag, words) in _CENTIMETRES and past.greatest < 30:
        low, high = low / 100, high / 100
    reach = 3 if claim.direction == "down" and min(past.values) >= 0 else 20  # beyond it, the unit is another
    if amount.percent or low <= reach * past.greatest:
        ends = _bounded(low, high, tag.bound)
        yield claim.but(low=ends[0], high=ends[1], percent=amount.percent)
        # The series may be kept in thousands, unless that would make the size too small to tell from none.
        if not amount.percent and low >= max(100, 5 * past.greatest) and past.greatest < 1000:
            yield claim.but(low=low / 1000, high=high / 1000)
        centi = not amount.percent and 0.7 * past.greatest < min(low, 14)  # "6c" of dollars
        if centi or word.text.endswith(("tenth", "tenths")):  # of a unit
            yield claim.but(low=low / 100, high=high / 100)
        if word.text.endswith("%") and past.greatest <= 100 and _IN_PERCENT.search(f"{claim.channel} {description}"):
            yield claim.but(low=ends[0], high=ends[1])  # points of a series that is in percent


def empties(tag: Tag, words: tuple[Word, ...]) -> bool:
    """Whether a fall is to nothing: "no riders at all", "closed on Monday", but not "almost empty"."""
    if tag.type not in ("lower", "fall") or tag.strength != "sharp" or tag.negation:
        return False
    near = [word.text for word in words[max(0, tag.at - 2) : tag.at + 3]]
    denied = any(word.text in ("no", "single") for word in words[max(0, tag.at - 1) : tag.at + 1])
    return (denied or any(map(_EMPTYING.fullmatch, near))) and not any(word in NEARLY for word in near)


def ratio_of(tag: Tag, word: Word) -> Ends | None:
    """In percent."""
    return _bounded(*_as_percent(word.amount), tag.bound) if word.amount else None


def _amount(word: Word, tag: Tag) -> Amount | None:
    """A word that serves as the claim's time is no figure. A duration may be one, as in "waits of 7-8 minutes"."""
    if word.when and any(linked == word for _, linked in tag.links):
        return None
    if not word.when or word.when.kind != "duration":
        return word.amount
    ends = [found[0] for part in re.split("[- ]", word.text)[:2] if part and (found := read_amount(part, 0, part))]
    return ranged(ends[0], ends[-1]) if ends and (tag.type in LEVELS or word.when.unit == "minute") else None


def _as_percent(amount: Amount) -> tuple[float, float]:
    scale = 1 if amount.percent else 100
    return amount.low * scale, amount.high * scale


def _bounded(low: float, high: float, bound: str) -> Ends:
    return None if bound == "atmost" else low, None if bound == "atleast" else high
