"""Read a figure, in digits or in words."""

import re
from typing import NamedTuple

from .lexicon import NUMBER_WORDS


class Amount(NamedTuple):
    """A figure or a range, as written. `sign` is 0 where none is written. "Half" and "double" are 50% and 200%."""

    low: float
    high: float
    percent: bool = False
    sign: int = 0
    multiple: float = 1  # of "3 million", which may be the unit that the series is kept in


_FIGURE = r"([0-9]{1,3}(?:,[0-9]{3}){1,5}(?![0-9])|[0-9]{1,18})((?:\.[0-9]{1,18})?(?:e[+-][0-9]{2})?)"
_HUNDREDTHS = "cents|centavos|pence|basis points|bps|bp"
_SCALES = f"percent|per cent|pct|hundred|thousand|million|billion|bn|mn|pips|{_HUNDREDTHS}"
_SUFFIX = rf"(?: ?(%|(?:{_SCALES})\b)|([kmb]\b))?"
_DIGITS = re.compile(rf"{_FIGURE}{_SUFFIX}")
_MULTIPLES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "mn": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
_MULTIPLES |= {"dozen": 12, "hundred": 100, "pips": 1e-4}
_MULTIPLES |= dict.fromkeys(_HUNDREDTHS.split("|"), 0.01)
_PERCENT = ("%", "percent", "per cent", "pct")

_PARTS = {"third": 3, "quarter": 4, "fifth": 5, "sixth": 6, "seventh": 7, "eighth": 8, "tenth": 10}
_FACTORS = {
    word: percent
    for words, percent in {
        "half halve halves halved halving": 50,
        "double doubles doubled doubling twice twofold": 200,
        "triple triples tripled tripling treble trebles trebled threefold": 300,
        "quadruple quadruples quadrupled quadrupling fourfold": 400,
        "fivefold": 500,
        "sixfold": 600,
        "sevenfold": 700,
        "eightfold": 800,
        "tenfold": 1000,
    }.items()
    for word in words.split()
}
_DECADES = {word[:-1] + "ies": number for word, number in NUMBER_WORDS.items() if word.endswith("ty")}
_NUMBER = "|".join(sorted(NUMBER_WORDS, key=len, reverse=True))
_FRACTION = re.compile(rf"(an?|{_NUMBER})[ -]({'|'.join(_PARTS)})s?\b")
_WHOLE = rf"(\d{{1,3}}|{_NUMBER})\b"
_IN_TEN = r"in(?= (?:three|four|five|ten|10|twenty)\b(?! (?:day|week|month|quarter|hour|step|year|session|trading)))"
_RATIO = re.compile(
    rf"(\d{{1,2}}(?:\.\d)?):(\d)\b"  # 3:1
    rf"|{_WHOLE}-to-(one|1)\b"
    rf"|{_WHOLE} (?:(?:[a-z]+s |(?<=one )[a-z]+ )?{_IN_TEN}|out of|(?:[a-z]+ ){{0,3}}for every) {_WHOLE}"
)
_AND = {" and a quarter": 0.25, " and a half": 0.5, " and three quarters": 0.75}
_AND_A_HALF = re.compile(r"an? [a-z]+ and a half\b")
_DECADE = re.compile(rf"(?:(low|mid|high|upper)[ -]\$?)?((?!19\d0s)[\d,]{{1,7}}0s|{'|'.join(_DECADES)})\b")
_SPANS = {"single": (0, 9.9), "teens": (13, 19), "low teens": (11, 14), "mid teens": (14, 17), "high teens": (16, 19)}
_FIGURES = re.compile(r"(single)[ -](?:digit|figure)s\b|((?:low |mid |high )?teens)\b")
_BELOW_ZERO = re.compile(r"(?: ?°[cf]?| degrees?)? below(?: zero| freezing|(?= ?(?:$|[,;.)])))")
_SPELT = re.compile(
    rf"(half a|a|{_NUMBER})(?:(?<=ty)[ -]({_NUMBER}))?\b( and (?:a half|a quarter|three quarters))?"
    r"(?: (dozen|hundred|thousand|million|billion)\b)?"
    rf"( percent\b| per cent)?( (?:{_HUNDREDTHS})\b)?"
)
_OPENINGS = ("a", "an", "low", "mid", "high", "upper", "freezing", "single", "teens")
AMOUNT_WORDS = frozenset({*NUMBER_WORDS, *_FACTORS, *_DECADES, *_OPENINGS})


def read_amount(text: str, start: int, word: str) -> tuple[Amount, int] | None:
    """The figure that starts with `word` at `start` of lower-case `text`, and where it ends."""
    if found := _AND_A_HALF.match(text, start):
        return Amount(1.5, 1.5), found.end()
    if (found := _RATIO.match(text, start)) and (parts := [_number(part) for part in found.groups() if part])[1]:
        share = round(100 * parts[0] / parts[1], 1)
        return Amount(share, share, True), found.end()
    if found := _FRACTION.match(text, start):
        share = round(100 * NUMBER_WORDS.get(found[1], 1) / _PARTS[found[2]], 1)
        points = text.startswith((" point", "-point", " of a point", " of a percent"), found.end())
        return Amount(share / 100, share / 100) if points else Amount(share, share, True), found.end()
    if found := _FIGURES.match(text, start):
        return Amount(*_SPANS[found[1] or found[2]]), found.end()
    if found := _DECADE.match(text, start):
        decade = str(_DECADES.get(found[2]) or found[2][:-1].replace(",", ""))
        width = 10 ** (len(decade) - len(decade.rstrip("0")) - 1)
        low, high = {None: (0, 9), "low": (0, 4), "mid": (3, 7)}.get(found[1], (6, 10))
        return Amount(int(decade) + width * low, int(decade) + width * high), found.end()
    if word[0] in "0123456789":
        return _in_digits(text, start)
    if (found := _SPELT.match(text, start)) and (found[4] or found[1] in NUMBER_WORDS):
        count = {"half a": 0.5, "a": 1}.get(found[1]) or NUMBER_WORDS[found[1]] + NUMBER_WORDS.get(found[2], 0)
        multiple = _MULTIPLES.get(found[4] or (found[6] or "").strip(), 1)
        value = (count + _AND.get(found[3], 0)) * multiple
        return Amount(value, value, bool(found[5]), -_is_negative(text, start, found.end()), multiple), found.end()
    if text.startswith(("half a ", "half an ", "half-point", "half point"), start):
        return Amount(0.5, 0.5), start + len(word)
    if word in _FACTORS and not text.startswith((" digit", "-digit", " figures"), start + len(word)):
        return Amount(_FACTORS[word], _FACTORS[word], True), start + len(word)
    return (Amount(0, 0), start + len(word)) if word == "freezing" else None


def _number(word: str) -> float:
    return NUMBER_WORDS[word] if word in NUMBER_WORDS else float(word)


def _is_negative(text: str, start: int, end: int) -> bool:
    """As "minus seven" and "six below zero" are, but not "plus or minus 5"."""
    minus = text.endswith(("minus ", "negative "), 0, start) and not text.endswith("or minus ", 0, start)
    return minus or bool(_BELOW_ZERO.match(text, end))


def _in_digits(text: str, start: int) -> tuple[Amount, int] | None:
    found = _DIGITS.match(text, start)
    before = text[max(0, start - 3) : start].rstrip("$€£¥")
    if not found or (before[-1:].isalpha() and before[-2:].strip(" (") != "x"):  # the 2 in "CO2"
        return None
    unit = found[3] or found[4]
    multiple = _MULTIPLES.get(unit, 1)
    point = "." * (before[-1:] == "." and before[-2:-1] in ("", " ", "+", "-", "~") and not found[2])  # ".3"
    value = float(point + found[1].replace(",", "") + found[2]) * multiple
    sign = 0 if before[-2:-1].isalnum() or before[-2:-1] == "%" else {"+": 1, "-": -1}.get(before[-1:], 0)
    sign = -1 if _is_negative(text, start, found.end()) else sign
    return Amount(value, value, unit in _PERCENT, sign, multiple), found.end()


def ranged(first: Amount, last: Amount) -> Amount:
    """ "4 to 6 million", "2-3%" or "between -2 and 5" as one amount."""
    low = first.low * last.multiple if first.multiple == 1 and first.low * last.multiple <= last.low else first.low
    if first.sign < 0 <= last.sign and (last.sign or not last.percent):
        return Amount(-low, last.low, last.percent, 0, last.multiple)
    return Amount(min(low, last.low), max(low, last.low), last.percent, first.sign, last.multiple)
