"""Cut a sentence into tagged tokens: channels, times, amounts and the lexicon's words. One pass, left to right."""

import re
from collections import Counter
from functools import lru_cache
from typing import Any, NamedTuple

from .lexicon import FRACTIONS, LONGEST, NUMBER_WORDS, PHRASES, SYNONYMS
from .spelling import respelt
from .times import TIME_WORDS, UNITS, When, read_time


class Token(NamedTuple):
    tag: str
    value: Any
    word: str
    past: bool = False


class Amount(NamedTuple):
    """A figure or a range, as written. `sign` is 0 where none is written."""

    low: float
    high: float
    percent: bool = False
    sign: int = 0
    multiple: float = 1  # of "3 million", which may be the unit that the series is kept in


class Subject(NamedTuple):
    """What the series is called: its channels, and its description."""

    channels: tuple[str, ...]
    text: str


_PLAIN = str.maketrans('–−‑’_*`"“”', "---'      ")
_CODE = re.compile(r"`([^`]{1,80})`")
_QUOTED = re.compile(r'"([^"]{1,400})"')
_WORD = re.compile(r"[a-z]+(?=n't)|n't|'[a-z]{1,2}\b|[^\W\d]+|[0-9]+|->|[^\s\d]")
_FIGURE = r"[$€£¥]?([0-9]{1,3}(?:,[0-9]{3}){1,5}(?![0-9])|[0-9]{1,18})((?:\.[0-9]{1,18})?(?:e[+-][0-9]{2})?)"
_SCALES = "percent|per cent|pct|thousand|million|billion|bn|mn|cents|pips|bps?|basis points"
_SUFFIX = rf"(?: ?(%|(?:{_SCALES})\b)|([kmb]\b))?"
_AMOUNT = re.compile(rf"{_FIGURE}{_SUFFIX}(?:(?:-| - | to | or )[+-]?{_FIGURE}{_SUFFIX})?")
_SPELT = re.compile(r"[a-z]+ (hundred|thousand|million|billion)\b")
_MULTIPLES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "mn": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
_MULTIPLES |= {"hundred": 100, "cents": 0.01, "basis points": 0.01, "bp": 0.01, "bps": 0.01, "pips": 1e-4}
_MARKS = {",": "and", ";": "stop", ":": "label", "(": "open", ")": "close", "|": "stop", "…": "and"}
_JOINS = {mark: Token("join", link, mark) for mark, link in _MARKS.items()}
_COUNTING = {*NUMBER_WORDS, "a", "freezing"}
_KNOWN = {*LONGEST, *NUMBER_WORDS, *TIME_WORDS, "freezing", "per", "each", "every"}
_NO_STEMS = {*_KNOWN, "", "out", "all", "new", "use", "let", "put", "far", "sign", "main"}
_BEFORE_ZERO = ("to", "at", "about", "side", "hold", "present")
_FILLER = {"of", "the", "per", "in", "and", "total", "count", "channel", "daily", "hourly", "avg", "rate", "num", "pct"}
_COMMON = {"open", "high", "low", "close", "a", "value", "level", "up", "down", "in", "out", "max", "min", "total"}


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d]+|[0-9]+", name.translate(_PLAIN).lower()))


def _variants(word: str) -> set[str]:
    related = {word, *(other for group in SYNONYMS if word in group for other in group)}
    return {form for other in related for form in (other, other + "s", other.removesuffix("s")) if len(form) > 2}


@lru_cache(maxsize=256)
def _names(subject: Subject) -> tuple[dict[tuple[str, ...], int], dict[str, int], frozenset[str]]:
    """Each channel's names, the longest name by first word, and the words that stand for the series as a whole."""
    parts = [_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)) for name in subject.channels]
    variants = [{form for word in words if word not in _FILLER for form in _variants(word)} for words in parts]
    owners = Counter(form for forms in variants for form in forms)
    own = set(owners)
    own |= {form for word in _words(subject.text)[:12] for form in _variants(word)}
    names: dict[tuple[str, ...], int] = {}
    if ("close",) in parts:
        names |= dict.fromkeys([("price",), ("prices",), ("stock",), ("shares",)], parts.index(("close",)))
    for size in (3, 4):  # "rev" for revenue
        stems = [words[0][:size] if len(words) == 1 and len(words[0]) > size + 2 else "" for words in parts]
        names |= {(stem,): at for at, stem in enumerate(stems) if stems.count(stem) == 1 and stem not in _NO_STEMS}
    for index, forms in enumerate(variants):
        names |= {(form,): index for form in forms if owners[form] == 1 and form not in UNITS}
    for index, words in enumerate(parts):
        names |= {(word,): index for word in words if owners[word] and sum(word in other for other in parts) == 1}
    for index, name in enumerate(subject.channels):
        names |= {words: index for words in (("channel", str(index + 1)), parts[index], _words(name)) if words}
    if len(parts) == 1:  # a lone channel needs no name, so the words keep their other meanings
        names = {words: 0 for words in names if len(words) > 1 or words not in PHRASES}
    return names, {words[0]: len(words) for words in sorted(names, key=len)}, frozenset(own)


@lru_cache(maxsize=2048)  # a window's candidate traces share most of their sentences
def tokenise(sentence: str, subject: Subject) -> tuple[Token, ...]:
    if "`" in sentence:
        sentence = _CODE.sub(lambda found: f'"{found[1]}"' if found[1] in subject.channels else found[1], sentence)
    if '"' in sentence:
        sentence = _QUOTED.sub(lambda found: _unquoted(found[1], subject), sentence)
    written = respelt(" ".join(sentence.translate(_PLAIN).split()))
    text = written.lower()
    if len(text) != len(written):  # a few letters change length in lower case
        written = text
    spans = [found for found in _WORD.finditer(text) if found[0] != "-" or _is_dash(text, found.start())]
    words = [found[0] for found in spans]
    names, longest_name, own = _names(subject)
    tokens: list[Token] = []
    done = 0
    for at, word in enumerate(words):
        start = spans[at].start()
        if start < done:
            continue
        if word not in _KNOWN and word not in longest_name and word.isalpha():  # most words
            tokens.append(Token("word", None, word))
            continue
        if word in _JOINS:
            tokens.append(_JOINS[word])
            continue
        capital, digits = written[start].isupper(), word[0] in "0123456789"
        size = _match(names, longest_name, words, at) if word in longest_name else 0
        if word == "shares" and tokens and tokens[-1].tag == "amount":  # a unit of the volume, not the stock
            size = 0
        if size == 1 and word.removesuffix("s") in _COMMON and not _names_a_channel(words, at, capital):
            size = 0
        if size:
            token, done = Token("channel", names[tuple(words[at : at + size])], word), spans[at + size - 1].end()
        elif (digits or word in TIME_WORDS) and (timed := read_time(text, start, word, capital)):
            token, done = Token("duration" if timed[0].kind == "duration" else "time", timed[0], word), timed[1]
        elif (digits or word in _COUNTING) and (counted := _read_amount(text, start, words, at, tokens)):
            token, done = Token("amount", counted[0], word), counted[1]
        elif (word in ("with", "to") and tokens and tokens[-1].tag == "relation") or (
            word == "the" and tuple(words[at + 1 : at + 3]) in names and at + 2 < len(words)
        ):
            continue
        elif word in ("per", "a", "an", "each", "every", "/") and (unit := _rate(words, at)):
            token, done = Token("per", unit, word), spans[at + 1].end()
        elif word == "+" and text[start + 1 : start + 2] != " ":
            continue
        elif word in LONGEST and (size := _match(PHRASES, LONGEST, words, at)):
            entry = PHRASES[tuple(words[at : at + size])]
            tag = "series" if entry.tag in ("driver", "method") and word in own else entry.tag
            if tag == "thermal":  # "colder" speaks of a temperature, which may be a channel or only a driver
                tag = (
                    "move"
                    if "temp" in own and (len(subject.channels) == 1 or "weather" not in words[at : at + 2])
                    else "driver"
                )
                tokens += [Token("channel", names["temp",], word)] if ("temp",) in names and tag == "move" else []
            token, done = Token(tag, entry.value, word, entry.past), spans[at + size - 1].end()
        elif word in ("-", "—"):  # "Sales — up 5%"
            token = Token("join", "label" if len(tokens) == 1 and tokens[0].tag == "channel" else "and", word)
        elif word[0].isalpha() or word == "?":
            token = Token("word", None, word)
        else:
            continue
        _append(tokens, token)
    return tuple(tokens)


def _unquoted(quoted: str, subject: Subject) -> str:
    """Quoted words are a name, and assert nothing: a channel's, or else an event's."""
    plain = [" ".join(name.replace('"', "'").split()) for name in subject.channels]
    return f"channel {plain.index(quoted) + 1}" if quoted in plain else "event"


def _is_dash(text: str, at: int) -> bool:
    return text[at - 1 : at + 2] == " - "


def _match(phrases: dict[tuple[str, ...], Any], longest: dict[str, int], words: list[str], at: int) -> int:
    """The length of the longest phrase that starts at `at`."""
    for size in range(min(longest[words[at]], len(words) - at), 0, -1):
        if tuple(words[at : at + size]) in phrases:
            return size
    return 0


def _names_a_channel(words: list[str], at: int, capital: bool) -> bool:
    """Whether a common word, such as "close" or "high", is the name of a channel here."""
    before, after = words[at - 1] if at else "", words[at + 1] if at + 1 < len(words) else ""
    if words[at] == "a":
        return capital and (at > 0 or after in (":", "will", "is", "and", "should"))
    if words[at] in ("close", "closes") and after != "to" and before not in ("will", "should", "to", "and", "it"):
        return True
    after = words[at + 2] if after == "to" and before in ("expect", "for") and at + 2 < len(words) else after
    verb = PHRASES.get((after,), PHRASES["the",]).tag in ("move", "jolt", "hold", "future", "present", "extreme")
    return capital or verb or before == "the" or after in (":", "price", "prices")


def _rate(words: list[str], at: int) -> str | None:
    unit = UNITS.get(words[at + 1]) if at + 1 < len(words) else None
    if unit and words[at] in ("a", "an") and words[at + 2 : at + 3] in (["ago"], ["earlier"], ["of"]):
        return None
    return None if words[at : at + 2] in (["a", "value"], ["every", "night"], ["each", "night"]) else unit


def _read_amount(text: str, start: int, words: list[str], at: int, tokens: list[Token]) -> tuple[Amount, int] | None:
    word = words[at]
    if word[0] in "0123456789":
        return _read_figures(text, start, tokens)
    if word in NUMBER_WORDS:
        if text.startswith(" percent", start + len(word)):
            return Amount(NUMBER_WORDS[word], NUMBER_WORDS[word], True), start + len(word) + 8
        if text.startswith((" times", " unit", " degree", " dollar", " point", " a ", " per "), start + len(word)):
            return Amount(NUMBER_WORDS[word], NUMBER_WORDS[word]), start + len(word)
        if word == "zero" and tokens and (tokens[-1].tag in _BEFORE_ZERO or tokens[-1].word in ("be", "predict")):
            return Amount(0, 0), start + 4
    if (found := _SPELT.match(text, start)) and (count := 1 if word == "a" else NUMBER_WORDS.get(word)):
        multiple = _MULTIPLES[found[1]]
        return Amount(count * multiple, count * multiple, multiple=multiple), found.end()
    cue = tokens[-1].tag if tokens else ""
    noun = words[at + 1] if at + 1 < len(words) else "and"
    if NUMBER_WORDS.get(word, 0) > 1 and cue in ("move", "jolt", "by", "about") and _is_counted(noun):
        return Amount(NUMBER_WORDS[word], NUMBER_WORDS[word]), start + len(word)  # "by six beds a day"
    if word == "freezing" and cue in ("side", "to", "about"):
        return Amount(0, 0), start + len(word)
    compared = words[at + 2 : at + 3] in (["below"], ["above"], ["lower"], ["higher"])  # "a third below"
    if (compared or cue in ("by", "about", "to", "move", "jolt")) and (
        phrase := " ".join(words[at : at + 2])
    ) in FRACTIONS:
        rate = phrase == "a quarter" and cue not in ("by", "about") and not compared
        return None if rate else (Amount(FRACTIONS[phrase], FRACTIONS[phrase], True), start + len(phrase))
    return None


def _is_counted(noun: str) -> bool:
    return noun.endswith("s") and noun not in _KNOWN and not noun.endswith(("ths", "thirds", "quarters"))


def _read_figures(text: str, start: int, tokens: list[Token]) -> tuple[Amount, int] | None:
    found = _AMOUNT.match(text, start)
    before = text[max(0, start - 3) : start].rstrip("$€£¥")
    if not found or (before[-1:].isalpha() and before[-2:].strip() != "x"):
        return None
    whole, decimals, spaced, joined, second, second_decimals, second_spaced, second_joined = found.groups()
    unit, second_unit = spaced or joined, second_spaced or second_joined
    low = high = float(whole.replace(",", "") + (decimals or "")) * _MULTIPLES.get(unit or second_unit, 1)
    end = found.end()
    if second:
        high = float(second.replace(",", "") + (second_decimals or "")) * _MULTIPLES.get(second_unit or unit, 1)
        travels = " to " in found[0] and any(token.tag in ("from", "by") for token in tokens[-2:]) and not second_unit
        travels |= " to " in found[0] and any(token.tag == "from" for token in tokens[-2:])
        if travels or (unit == "%" and not second_unit):  # "from 10 to 20" and "5% to 120" are two amounts
            end = max(found.end(group) for group in (1, 2, 3, 4))
            high = low = float(whole.replace(",", "") + (decimals or "")) * _MULTIPLES.get(unit, 1)
            second_unit = None
    percent = (unit or second_unit) in ("%", "percent", "per cent", "pct")
    sign = 0 if before[-2:-1].isalnum() else {"+": 1, "-": -1}.get(before[-1:], 0)
    sign = -1 if tokens and tokens[-1].word in ("minus", "negative") else sign
    return Amount(min(low, high), max(low, high), percent, sign, _MULTIPLES.get(unit or second_unit, 1)), end


def _append(tokens: list[Token], token: Token) -> None:
    """Add a token, or fold it into a range with the one before: "between 4 and 6", "Monday to Friday"."""
    if token.tag in ("channel", "series") and tokens and tokens[-1].word in ("more", "less"):
        tokens[-1] = Token("rank", "up" if tokens[-1].word == "more" else "down", tokens[-1].word)
    if token.tag not in ("amount", "time") or not tokens:
        tokens.append(token)
        return
    if token.tag == "amount" and not token.value.percent:  # a comparison with a figure is a bound
        if tokens[-1].word == "over":
            tokens[-1] = Token("side", "up", "over")
        elif tokens[-1].word == "than" and len(tokens) > 1 and tokens[-2].tag == "rank":
            tokens[-2:] = [tokens[-2]._replace(tag="side")]
    last = tokens[-1]
    link = last.word if last.tag in ("to", "until", "join") and len(tokens) > 1 else ""
    first = tokens[-2] if link else last
    ranged = link in ("to", "through", "thru", "until", "-") or (
        link == "and" and any(earlier.tag == "between" or earlier.word == "within" for earlier in tokens[-5:-2])
    )
    if token.tag == first.tag == "amount" and link == "and" and ranged:
        ends = [amount.low * (amount.sign or 1) for amount in (first.value, token.value)]
        signed = min(ends) < 0
        if token.value.low > 500 * first.value.low > 0:  # "between 4 and 6 million"
            ends[0] *= 1e6 if token.value.low >= 1e6 else 1e3
        tokens[-2:] = [Token("amount", Amount(min(ends), max(ends), token.value.percent and not signed), first.word)]
    elif token.tag == "amount" and last.word == "(" and first.tag == "time" and _are_hours(first.value, token):
        tokens[-2:] = [Token("time", When("hour", int(token.value.low), int(token.value.high) % 24), first.word), last]
    elif (
        token.tag == first.tag == "time"
        and not _is_leg(tokens, first.value)
        and token.value.kind == first.value.kind != "span"
        and (ranged or not link)
    ):
        start, stop = first.value, token.value
        if start.kind in ("weekday", "hour", "month"):
            joined = Token("time", When(start.kind, start.first, stop.last), first.word)
        else:
            joined = Token("span", (start, stop), first.word)
        tokens[-2 if link else -1 :] = [joined]
    else:
        tokens.append(token)


def _are_hours(part_of_day: When, token: Token) -> bool:
    """Whether the range in "evening (18-20)" is of hours."""
    low, high = token.value.low, token.value.high
    near = (low - part_of_day.first + 2) % 24 <= (part_of_day.last - part_of_day.first + 3) % 24
    return bool(part_of_day.kind == "hour" and len(token.word) == 2 and low < high <= 24 and near)


def _is_leg(tokens: list[Token], start: When) -> bool:
    """In "rises 3% from week 1 to week 4", the two times are compared, and so stay apart."""
    return start.kind == "count" and any(token.tag == "from" for token in tokens[-4:-2])
