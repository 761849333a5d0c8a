"""Cut a sentence into words, and mark the figures, the times and the channels among them."""

import re
from collections import Counter
from functools import lru_cache
from typing import Any, NamedTuple

from .amounts import AMOUNT_WORDS, Amount, ranged, read_amount
from .lexicon import LONGEST, NUMBER_WORDS, PHRASES, SYNONYMS, Entry
from .times import TIME_WORDS, UNITS, When, read_time


class Word(NamedTuple):
    """A word, a mark, a figure or a time, at `start` of the `plain` sentence. A time with an `until` is a span."""

    text: str
    start: int
    amount: Amount | None = None
    when: When | None = None
    until: When | None = None
    after: When | None = None  # what "two days later" counts from
    channel: int | None = None
    entry: Entry | None = None
    topical: bool = False  # the series' description has this word

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Subject(NamedTuple):
    """What the series is called: its channels, and its description."""

    channels: tuple[str, ...]
    text: str


_PLAIN = str.maketrans('–−‑’₂₃_*`"“”#', "---'23       ")
_CODE = re.compile(r"`([^`]{1,80})`")
_QUOTED = re.compile(r'"([^"]{1,400})"')
_WORD = re.compile(r"[a-z]+(?=n't)|n't|'[a-z]{1,2}\b|[^\W\d]+|[0-9]+|->|(?<= )-(?= )|[^\s\d$€£¥-]")
_KNOWN = {*LONGEST, *AMOUNT_WORDS, *TIME_WORDS}
_NO_STEMS = {*_KNOWN, "", "out", "all", "new", "use", "let", "put", "far", "sign", "main", "per"}
_FILLER = {"of", "the", "per", "in", "and", "count", "channel", "daily", "hourly", "avg", "num", "pct"}
_NO_ROOTS = {*_FILLER, *UNITS, "out", "new", "all", "net", "max", "min", "sec", "usd", "eur"}
_ENDING = re.compile(r"(?<=...)(?:ings?|ers?|ed|ures?|es|s|e|y)$")
_AT = ("at", "by", "around", "about", "until", "after", "before", "from", "to", "between", "and")
_STEM = 5
_LETTERS = ("a", "b", "c")  # as in "brand_b"
_YEARS = {name: (word, str(number)) for word, number in NUMBER_WORDS.items() for name in (word, str(number))}
_LINKS = ("to", "through", "thru", "until", "-", "or", "and")


def plain(text: str) -> str:
    return " ".join(text.translate(_PLAIN).split())


def _parts(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d]+|[0-9]+", plain(name).lower()))


def _root(word: str) -> str:
    return _ENDING.sub("", word)[:_STEM]


def _akin(word: str, names: dict[tuple[str, ...], int]) -> int | None:
    """The channel whose name has the same root: "failures" for failed, or "requests" for req."""
    found = (names.get((f"{root}~",)) for root in (_root(word), *([word[:4], word[:3]] * (len(word) > 6))))
    return next((channel for channel in found if channel is not None), None)


def _variants(word: str) -> set[str]:
    related = {word, *(other for group in SYNONYMS if word in group for other in group)}
    forms = (form for it in related for form in (it + "s", it + "es", it[:-1] + "ies", it.removesuffix("s")))
    return {form for form in forms if len(form) > 2} | {other for other in related if len(other) > 2 or other != word}


@lru_cache(maxsize=256)
def _names(subject: Subject) -> tuple[dict[tuple[str, ...], int], dict[str, int], frozenset[str]]:
    """Each channel's names, the longest name by first word, and the words of the description."""
    parts = [_parts(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)) for name in subject.channels]
    variants = [{form for word in words if word not in _FILLER for form in _variants(word)} for words in parts]
    owners = Counter(form for forms in variants for form in forms)
    topical = {form for word in _parts(subject.text)[:12] if word not in _FILLER for form in _variants(word)}
    names: dict[tuple[str, ...], int] = {}
    if ("close",) in parts:
        names |= dict.fromkeys([("price",), ("prices",), ("stock",), ("shares",)], parts.index(("close",)))
    for size in (3, 4):  # "rev" for revenue
        stems = [words[0][:size] if words and len(words[0]) > size + 2 else "" for words in parts]
        names |= {(stem,): at for at, stem in enumerate(stems) if stems.count(stem) == 1 and stem not in _NO_STEMS}
    roots = [{_root(word) for word in words if len(word) > 2 and word not in _NO_ROOTS} for words in parts]
    for index, own in enumerate(roots):  # "damages" for damaged
        names |= {(f"{stem}~",): index for stem in own if sum(stem in other for other in roots) == 1}
    for initials in (["".join(words)[:1] for words in parts], ["".join(w[0] for w in words[:2]) for words in parts]):
        names |= {(f"{own}.",): at for at, own in enumerate(initials) if initials.count(own) == 1}  # in capitals: "LF"
    for index, words in enumerate(parts):  # "sign-ups" for signups
        names |= {
            (word[:n], word[n:]): index for word in words[:1] for n in range(2, len(word) - 1) if owners[word] == 1
        }
    for index, forms in enumerate(variants):
        names |= {(form,): index for form in forms if owners[form] == 1 and form not in UNITS}
    for index, words in enumerate(parts):
        telling = [word for word in words if (owners[word] and word not in UNITS) or word in _LETTERS]
        names |= {(word,): index for word in telling if sum(word in other for other in parts) == 1}
        if len(words) == 2 and (years := next((_YEARS[word] for word in words if word in _YEARS), None)):
            units = ("y", "yr", "year", "s") if set(words) & {"y", "yr", "year"} else ()  # a bond's maturity
            names |= {(number, unit): index for number in years for unit in units}
    for index, name in enumerate(subject.channels):
        names |= {words: index for words in (("channel", str(index + 1)), parts[index], _parts(name)) if words}
    return names, {words[0]: len(words) for words in sorted(names, key=len)}, frozenset(topical | set(owners))


@lru_cache(maxsize=2048)  # a window's candidate traces share most of their sentences
def words(sentence: str, subject: Subject) -> tuple[Word, ...]:
    if "`" in sentence:
        sentence = _CODE.sub(lambda found: f'"{found[1]}"' if found[1] in subject.channels else found[1], sentence)
    if '"' in sentence:
        sentence = _QUOTED.sub(lambda found: _unquoted(found[1], subject), sentence)
    written = plain(sentence).rstrip(". ")
    text = written.lower()
    if len(text) != len(written):  # a few letters change length in lower case
        written = text
    spans = list(_WORD.finditer(text))
    pieces = [span[0] for span in spans]
    names, longest_name, topical = _names(subject)
    found: list[Word] = []
    done, phrase_end, entry = 0, 0, None
    for at, piece in enumerate(pieces):
        start = spans[at].start()
        if start < done:
            continue
        if at >= phrase_end:
            phrase_end = at + _match(PHRASES, LONGEST, pieces, at)
            entry = PHRASES.get(tuple(pieces[at:phrase_end]))
        digits, capital = piece[0] in "0123456789", written[start].isupper()
        if (size := _match(names, longest_name, pieces, at)) and (
            piece != "a" or size > 1 or (capital and _is_name(pieces, at))
        ):
            channel = names[tuple(pieces[at : at + size])]
            word = Word(text[start : spans[at + size - 1].end()], start, channel=channel, entry=entry)
        elif (digits or piece in TIME_WORDS) and (timed := read_time(text, start, piece, capital)):
            word = Word(text[start : timed[1]], start, when=timed[0])
        elif (digits or piece in AMOUNT_WORDS) and (counted := read_amount(text, start, piece)):
            word = Word(text[start : counted[1]], start, amount=counted[0])
            word = word._replace(when=_as_time(word, found))
        elif piece == "+" and text[start + 1 : start + 2].isdigit():
            continue
        else:
            initial = capital and piece not in ("a", "i") and (len(piece) == 1 or written[start + 1].isupper())
            akin = names.get((f"{piece}.",)) if initial else None
            akin = _akin(piece, names) if akin is None and (entry is None or piece[-1] == "s") else akin
            word = Word(piece, start, channel=akin, entry=entry, topical=piece in topical)
        done = word.end
        _append(found, word, text)
    return tuple(found)


def _is_name(pieces: list[str], at: int) -> bool:
    """Whether a capital A is no article."""
    following = pieces[at + 1] if at + 1 < len(pieces) else ":"
    return at > 0 or following in (":", "will", "is", "and", "should", "'s") or following.endswith("s")


def _as_time(word: Word, before: list[Word]) -> When | None:
    """The time that a bare number may also be: a year, the 9 in "steps 3 and 9", or the hour in "by six"."""
    if not word.amount or not (word.text.isdigit() or word.text in NUMBER_WORDS):
        return None
    number = int(word.amount.low)
    if 1990 <= number < 2100 and number != 2000:
        return When("year", number, number)
    if len(before) > 1 and before[-1].text in (",", "and", "&") and (last := before[-2].when):
        listed = last.kind == "count" and 0 < last.last < number and not before[-2].text.endswith(last.unit)
        return last._replace(first=number, last=number) if listed else None
    if word.text.isalpha() and 0 < number <= 12 and before and before[-1].text in _AT:
        return When("clock", number, number)
    return None


def _unquoted(quoted: str, subject: Subject) -> str:
    """Quoted words are a name, and assert nothing: a channel's, or else an event's."""
    names = [" ".join(name.replace('"', "'").split()) for name in subject.channels]
    return f"channel {names.index(quoted) + 1}" if quoted in names else "event"


def _match(phrases: dict[tuple[str, ...], Any], longest: dict[str, int], pieces: list[str], at: int) -> int:
    """The length of the longest phrase that starts at `at`."""
    for size in range(min(longest.get(pieces[at], 0), len(pieces) - at), 0, -1):
        if tuple(pieces[at : at + size]) in phrases:
            return size
    return 0


def _append(found: list[Word], word: Word, text: str) -> None:
    """Add a word, or fold it into a range with one before: "between 4 and 6", "2-3%", "Monday to Friday"."""
    day, hour = found[-1].when if found and not found[-1].until else None, word.when
    if day and hour and (day.kind, hour.kind) == ("date", "hour") and day.first == day.last and hour.unit:
        date = found.pop()  # "2 May 14:00"
        word = Word(text[date.start : word.end], date.start, when=When("moment", day.first, hour.first, hour.unit))
    if found and (word.amount or word.when):
        at = len(found) - 1 - (len(found) > 1 and found[-1].text in _LINKS)
        first, link = found[at], text[found[at].end : word.start].strip(" $€£¥+").removesuffix(" -")
        before = [earlier.text for earlier in found[max(0, at - 3) : at]]
        if link in _LINKS and (link != "and" or "between" in before) and (whole := _folded(first, word, link, before)):
            found[at:] = [whole._replace(text=text[first.start : word.end])]
            return
    found.append(word)


def _folded(first: Word, last: Word, link: str, before: list[str]) -> Word | None:
    if first.amount and last.amount and not (first.when and last.when) and first.amount.low == first.amount.high:
        travels = link == "to" and "from" in before[-2:] and not any(word.startswith("rang") for word in before)
        apart = (
            (first.amount.percent and not last.amount.percent)
            or (first.amount.multiple < 1 <= last.amount.multiple)
            or (link == "to" and first.amount.low > last.amount.low)
        )
        if travels or (apart and first.amount.sign >= 0):
            return None
        hours = link == "-" and all(end.text.isdigit() and int(end.text) <= 24 for end in (first, last))  # "18-20"
        when = When("hour", int(first.text), int(last.text) % 24) if hours and len(last.text) == 2 else None
        return first._replace(amount=ranged(first.amount, last.amount), when=when)
    moves = before[-1:] == ["from"] and any(word.startswith(("shift", "mov")) for word in before)  # "from May to June"
    if first.when and last.when and not (first.until or moves) and link != "or" and first.when.kind == last.when.kind:
        if first.when.kind == "clock":  # "from eleven to two"
            start = first.when.first + 12 * (first.when.first < 6)
            return Word("", first.start, when=When("hour", start, start + (last.when.first - start) % 12))
        if first.when.kind in ("weekday", "hour", "month") and not (first.when.unit and first.when.kind != "hour"):
            return first._replace(when=When(first.when.kind, first.when.first, last.when.last))
        return first._replace(until=last.when)
    return None
