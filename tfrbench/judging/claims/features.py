"""What the tagger sees of a passage. It never sees a figure's value, the history or the forecast."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from .passages import Mention, Passage, named
from .when import RELATIVE
from .word import Word

Features = tuple[str, ...]

_LETTERS = re.compile(r"[^\W\d]+|[-+:]")
_REACH = 5  # times and channels on either side of an anchor
_DISTANCES = (0, 1, 2, 3, 4, 5, 5, 6, 6, 6, 7, 7, 7, 7, 7, 8)
_COUNTS = {
    "rank": 8,
    "back": 5,
    **{
        f"{side}{what}": count
        for side in ("left", "right")
        for what, count in (("", 9), (" rivals", 4), (" breaks", 4), (" amounts", 3))
    },
}
_CUES = (
    "this line",
    "earlier line",
    "heading",
    "text",
    *(f"{cue} {n}" for cue, count in _COUNTS.items() for n in range(count)),
)
CUES = {cue: row for row, cue in enumerate(_CUES)}


def features(passage: Passage, channels: int) -> tuple[Features, ...]:
    """Each word's features, and last those of a mark that closes the sentence."""
    closing = ("<heading>" if passage.sentence.place == "heading" else "<end>", f"<channels {min(channels, 3)}>")
    return (*(_of_word(word._replace(start=0, after=None), channels > 1) for word in passage.words), closing)


@lru_cache(maxsize=8192)
def _of_word(word: Word, several: bool) -> Features:
    found = []
    if word.amount:
        low, high, percent, sign, _ = word.amount
        found += ["<amount>", f"<sign {sign}>", *["<percent>"] * percent, *["<range>"] * (low != high)]
        found += ["<zero>"] * (high == 0) + ["<spelt>"] * word.text[0].isalpha()
    if word.when:
        found += ["<time>", f"<{word.when.kind}>", *["<span>"] * bool(word.until or word.when.first != word.when.last)]
    elif word.channel is not None:
        found.append("<channel>" if several else "<series>")
    elif word.topical:
        found.append("<topical>")
    if word.amount or word.when:
        found += _LETTERS.findall(word.text)[:5]
    elif word.channel is None or word.entry:  # "high" may be a channel, or a word
        found += [word.text, *([f"{word.text[:4]}~", f"~{word.text[-3:]}"] if len(word.text) > 3 else [])]
    if word.entry:
        found += [f"[{word.entry.tag}]", f"[{word.entry.tag} {word.entry.value}]", *["[past form]"] * word.entry.past]
        found += [f"[{word.entry.value}]"] * (word.entry.value in ("up", "down"))
    return tuple(found)


def candidates(passages: Sequence[Passage], here: int, anchor: int) -> list[Mention]:
    """What a claim on word `anchor` may hang on: the nearest mention of each time and channel within reach."""
    words = passages[here].words
    own = named(words)
    after = bisect_left(own, anchor)
    near = sorted({*own[:2], *own[max(0, after - _REACH) : after + _REACH]}, key=lambda at: abs(at - anchor + 0.25))
    mentions = [Mention(here, at, _cues(words, anchor, at)) for at in near] + sorted(
        passages[here].mentions, reverse=True
    )
    nearest: dict[object, Mention] = {}
    for mention in mentions:
        word = passages[mention.passage].words[mention.at]
        nearest.setdefault(
            (word.channel, word.when, word.until, word.when and word.when.kind in RELATIVE and word.after), mention
        )
    return list(nearest.values())


def _cues(words: tuple[Word, ...], anchor: int, at: int) -> tuple[str, str, str, str]:
    """How word `at`, a time or a channel, lies to the `anchor` in the same sentence."""
    side = "left" if at < anchor else "right"
    between = words[min(anchor, at) + 1 : max(anchor, at)]
    rivals = sum(bool(word.when) if words[at].when else word.channel is not None for word in between)
    breaks = sum(1 + (word.text == ";") for word in between if word.text in (",", ";", "and", "then", "while", "but"))
    return (
        f"{side} {_DISTANCES[min(abs(at - anchor), len(_DISTANCES) - 1)]}",
        f"{side} rivals {min(rivals, 3)}",
        f"{side} breaks {min(breaks, 3)}",
        f"{side} amounts {min(sum(bool(word.amount) for word in between), 2)}",
    )
