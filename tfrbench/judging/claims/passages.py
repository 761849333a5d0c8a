"""Each sentence with what it may refer to: its headings, the sentence before, and the times and channels named so far.

Reading goes from left to right, and a sentence that names no time or channel is passed over. So text that is added at
the end, or that names neither, can't change how any other sentence is read.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .layout import MINOR_HEADING, Sentence
from .names import Subject
from .when import RELATIVE
from .word import Word
from .words import words

_LONGEST = 400  # words; longer sentences are cut, which keeps the work linear
_VAGUE = ("share", "same", "duration", "clock")  # "in the end" and "for two hours" name no time
_GENERIC = ("value", "values")  # any text has these words, and an unnamed channel has this name
_REMEMBERED = 7  # times, and channels


class Mention(NamedTuple):
    """The time or channel that is word `at` of an earlier passage. `cues` say how far back that is."""

    passage: int
    at: int
    cues: tuple[str, str, str, str]


class Passage(NamedTuple):
    """`headings` and `previous` are indices of earlier passages. `depth` counts those that named something, up to 3."""

    sentence: Sentence
    words: tuple[Word, ...]
    headings: tuple[int, ...]
    previous: int | None
    depth: int
    mentions: tuple[Mention, ...]


def passages(sentences: Iterable[Sentence], subject: Subject) -> list[Passage]:
    found: list[Passage] = []
    headings: list[tuple[int, int]] = []  # depth and passage
    naming: dict[int, tuple[int, int]] = {}  # for each passage that names something, its rank among those and its line
    times: deque[tuple[int, int]] = deque(maxlen=_REMEMBERED)
    channels: deque[tuple[int, int]] = deque(maxlen=_REMEMBERED)
    line, after_heading = 0, False
    for sentence, held in _pieces(sentences, subject):
        line += bool(sentence.place)
        if sentence.place == "heading":  # "**Trend**" under "**Sales**" is still about sales
            depth = sentence.depth + (sentence.depth == MINOR_HEADING and all(w.channel is None for w in held))
            headings = [heading for heading in headings if heading[0] < depth]
        elif sentence.place == "paragraph" and not after_heading:
            headings = [heading for heading in headings if heading[0] <= MINOR_HEADING]
        above = tuple(at for _, at in headings)
        ranks = {place: rank for kind in (times, channels) for rank, place in enumerate(reversed(kind))}
        for at in above:
            ranks |= {(at, n): ranks.get((at, n), _REMEMBERED) for n in named(found[at].words)}
        mentions = tuple(
            Mention(
                at,
                n,
                (
                    f"rank {rank}",
                    f"back {min(len(naming) - naming[at][0], 4)}",
                    "this line" if naming[at][1] == line else "earlier line",
                    "heading" if at in above else "text",
                ),
            )
            for (at, n), rank in ranks.items()
        )
        here, own = len(found), named(held)
        if all(word.text in _GENERIC or (word.when and word.when.kind in _VAGUE) for word in (held[n] for n in own)):
            own = []
        found.append(Passage(sentence, held, above, next(reversed(naming), None), min(len(naming), 3), mentions))
        if own or sentence.place == "heading":
            naming[here] = len(naming), line
        for n in own:
            (times if held[n].when else channels).append((here, n))
        if sentence.place == "heading":
            headings.append((depth, here))
        after_heading = sentence.place == "heading" if sentence.place else after_heading
    return found


def named(held: tuple[Word, ...]) -> list[int]:
    """Where the times and channels are."""
    return [at for at, word in enumerate(held) if word.when or word.channel is not None]


def _pieces(sentences: Iterable[Sentence], subject: Subject) -> Iterator[tuple[Sentence, tuple[Word, ...]]]:
    latest = dated = None
    for sentence in sentences:
        placed = []
        for word in words(sentence.text, subject):
            if word.when and word.when.kind == "later":
                latest = word.after or latest
                word = word._replace(after=latest)
            elif word.when and word.when.kind in ("count", "duration") and not word.amount:  # "the next two days"
                counted = (word.until or word.when) if word.when.kind == "count" else None
                word, latest = word._replace(after=latest), counted or latest
            elif word.is_one_weekday:  # "It shuts on 3 May. Friday is normal."
                word, latest = word._replace(after=dated), word.when
            elif word.when and word.when.kind not in (*_VAGUE, *RELATIVE, "past", "year") and not word.amount:
                latest = word.until or word.when
                dated = latest if latest.kind in ("date", "holiday") else dated
            placed.append(word)
        held = tuple(placed)
        for start in range(0, len(held), _LONGEST):
            yield sentence._replace(place="") if start else sentence, held[start : start + _LONGEST]
