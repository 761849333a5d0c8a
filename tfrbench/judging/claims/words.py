"""Cut a sentence into words, and mark the figures, the times and the channels among them."""

import re
from functools import lru_cache
from typing import Any

from .amounts import AMOUNT_WORDS, read_amount
from .joining import completed, join, ordinal
from .lexicon import LONGEST, NUMBER_WORDS, PHRASES
from .names import Subject, akin, names_of, plain, shortened
from .times import TIME_WORDS, read_time
from .when import When
from .word import Word

_CODE = re.compile(r"`([^`]{1,80})`")
_QUOTED = re.compile(r'"([^"]{1,400})"')
_WORD = re.compile(r"[a-z]+(?=n't)|n't|'[a-z]{1,2}\b|[^\W\d]+|[0-9]+|->|\.\.(?=\d)|(?<= )-(?= )|[^\s\d$€£¥-]")
_AT = ("at", "by", "around", "about", "until", "after", "before", "from", "to", "between", "and")
_HEADS = ("rate", "rates", "price", "prices", "volume", "volumes", "sales", "traffic", "demand", "load", "output")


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
            word = Word(text[start : timed[1]], start, when=completed(timed[0], found))
        elif (digits or piece in AMOUNT_WORDS) and (counted := read_amount(text, start, piece)):
            word = Word(text[start : counted[1]], start, amount=counted[0])
            word = word._replace(when=_as_time(word, found))
        elif when := ordinal(piece, found):
            word = Word(piece, start, when=when)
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
        join(found, word, text)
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
        if last.kind == "date" and word.text.isdigit() and last.last % 100 < number < 32 and _is_listing(before):
            day = last.last - last.last % 100 + number  # "March 4, 11 and 18"
            return When("date", day, day)
        listed = last.kind == "count" and 0 < last.last < number and not before[-2].text.endswith(last.unit)
        return last._replace(first=number, last=number) if listed else None
    if before and (own := before[-1].when) and own.kind == "weekday" and own.first == own.last and 0 < number < 32:
        return When("date", number, number) if word.text.isdigit() else None
    if word.text.isalpha() and 0 < number <= 12 and before and before[-1].text in _AT:
        return When("clock", number, number)
    return None


def _is_listing(before: list[Word]) -> bool:
    """Whether the next number may be a date of a list. After "on 4 May and", it is more often a figure."""
    return before[-1].text == "," or before[-2].text.isdigit()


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
