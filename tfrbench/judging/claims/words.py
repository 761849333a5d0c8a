"""Cut a sentence into words, and mark the figures, the times and the channels among them."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from .amounts import AMOUNT_WORDS, Amount, ranged, read_amount
from .lexicon import LONGEST, NUMBER_WORDS, PHRASES, Entry
from .names import Subject, akin, names_of, plain, shortened
from .times import TIME_WORDS, read_time
from .when import When


class Word(NamedTuple):
    """A word, a mark, a figure or a time, at `start` of the `plain` sentence. A time with an `until` is a span."""

    text: str
    start: int
    amount: Amount | None = None
    when: When | None = None
    until: When | None = None
    after: When | None = None  # what "two days later" or a lone "Friday" counts from
    channel: int | None = None
    entry: Entry | None = None
    topical: bool = False  # the series' description has this word

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_one_weekday(self) -> bool:
        """As "Friday" and "the weekend" are, but not "Fridays"."""
        weekday = self.when is not None and self.when.kind == "weekday" and not self.when.unit
        return weekday and not self.text.endswith(("s", "weekday"))


_CODE = re.compile(r"`([^`]{1,80})`")
_QUOTED = re.compile(r'"([^"]{1,400})"')
_WORD = re.compile(r"[a-z]+(?=n't)|n't|'[a-z]{1,2}\b|[^\W\d]+|[0-9]+|->|\.\.(?=\d)|(?<= )-(?= )|[^\s\d$€£¥-]")
_AT = ("at", "by", "around", "about", "until", "after", "before", "from", "to", "between", "and")
_HEADS = ("rate", "rates", "price", "prices", "volume", "volumes", "sales", "traffic", "demand", "load", "output")
_ROUGHLY = ("about", "roughly", "around", "~", "nearly", "approximately", "some", "maybe")
_WEEK_OF = [[week, word] for week in ("week", "wk") for word in ("of", "beginning", "commencing", "starting")]
_LINKS = ("to", "through", "thru", "until", "-", "..", "or", "and")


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
    names, longest_name, topical = names_of(subject)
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
            if piece in _HEADS and found and found[-1].channel is not None:  # "the jobless rate" is no policy rate
                word = word._replace(channel=found[-1].channel)
        elif (digits or piece in TIME_WORDS) and (timed := read_time(text, start, piece, capital)):
            word = Word(text[start : timed[1]], start, when=_completed(timed[0], found))
        elif (digits or piece in AMOUNT_WORDS) and (counted := read_amount(text, start, piece)):
            word = Word(text[start : counted[1]], start, amount=counted[0])
            word = word._replace(when=_as_time(word, found))
        elif piece == "+" and text[start + 1 : start + 2].isdigit():
            continue
        else:
            initial = capital and piece not in ("a", "i") and (len(piece) == 1 or written[start + 1].isupper())
            meant = names.get((f"{piece}.",)) if initial else None
            meant = akin(piece, names) if meant is None and (entry is None or piece[-1] == "s") else meant
            if meant is None and entry is None:
                meant = shortened(piece, initial, subject.channels)
            word = Word(piece, start, channel=meant, entry=entry, topical=piece in topical)
        done = word.end
        _append(found, word, text)
    return tuple(found)


def _is_name(pieces: list[str], at: int) -> bool:
    """Whether a capital A is no article."""
    following = pieces[at + 1] if at + 1 < len(pieces) else ":"
    return at > 0 or following in (":", "will", "is", "and", "should", "'s") or following.endswith("s")


def _as_time(word: Word, before: list[Word]) -> When | None:
    """The time that a bare number may also be: a year, the 9 in "steps 3 and 9" or "Mon 9", or the hour in "by six"."""
    if not word.amount or not (word.text.isdigit() or word.text in NUMBER_WORDS):
        return None
    number = int(word.amount.low)
    if 1990 <= number < 2100 and number != 2000:
        return When("year", number, number)
    if len(before) > 1 and before[-1].text in (",", "and", "&") and (last := before[-2].when):
        listed = last.kind == "count" and 0 < last.last < number and not before[-2].text.endswith(last.unit)
        return last._replace(first=number, last=number) if listed else None
    if before and (day := before[-1].when) and day.kind == "weekday" and day.first == day.last and 0 < number < 32:
        return When("date", number, number) if word.text.isdigit() else None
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


def _completed(when: When, before: list[Word]) -> When:
    """What the words before add to a time: "the week of 3 May", "the second Sunday is busier than the first"."""
    if when.kind == "date" and when.first == when.last and [word.text for word in before[-2:]] in _WEEK_OF:
        return when._replace(unit="week")
    if (when.kind, when.unit) == ("count", "cycle") and when.first == when.last > 0:
        named = next((word.when for word in reversed(before) if word.when and word.when.kind == "weekday"), None)
        return named._replace(unit=str(when.first)) if named and named.unit else when
    return when


def _append(found: list[Word], word: Word, text: str) -> None:
    """Add a word, or fold it into a range with one before: "between 4 and 6", "2-3%", "Monday to Friday"."""
    day, hour = found[-1].when if found and not found[-1].until else None, word.when
    if day and hour and (day.kind, hour.kind) == ("date", "hour") and day.first == day.last and hour.unit:
        date = found.pop()  # "2 May 14:00"
        word = Word(text[date.start : word.end], date.start, when=When("moment", day.first, hour.first, hour.unit))
    if found and (word.amount or word.when):
        rough = len(found) > 2 and found[-1].text in _ROUGHLY and found[-2].text in _LINKS
        at = len(found) - 1 - rough - (len(found) > 1 and found[-1 - rough].text in _LINKS)
        first, link = found[at], text[found[at].end : (found[-1] if rough else word).start]
        link = link.strip(" $€£¥+").removesuffix(" -")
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
        if travels or (last.when and link in ("through", "thru", "until")) or (apart and first.amount.sign >= 0):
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
