"""The names that a trace may call each channel by."""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from .amounts import AMOUNT_WORDS
from .lexicon import LONGEST, NUMBER_WORDS, SYNONYMS
from .times import TIME_WORDS
from .when import UNITS


class Subject(NamedTuple):
    """What the series is called: its channels, and its description."""

    channels: tuple[str, ...]
    text: str


_PLAIN = str.maketrans('–−‑’₂₃_*`"“”#', "---'23       ")
_KNOWN = {*LONGEST, *AMOUNT_WORDS, *TIME_WORDS}
_NO_STEMS = {*_KNOWN, "", "out", "all", "new", "use", "let", "put", "far", "sign", "main", "per"}
_FILLER = {"of", "the", "per", "in", "and", "count", "channel", "daily", "hourly", "avg", "num", "pct"}
_NO_ROOTS = {*_FILLER, *UNITS, "out", "new", "all", "net", "max", "min", "sec", "usd", "eur"}
_ENDING = re.compile(r"(?<=...)(?:ings?|ers?|ed|ures?|es|s|e|y)$")
_STEM = 5
_LETTERS = ("a", "b", "c")  # as in "brand_b"
_MATURITY = ("y", "yr", "year")
_YEARS = {name: (word, str(number)) for word, number in NUMBER_WORDS.items() for name in (word, str(number))}


def plain(text: str) -> str:
    return " ".join(text.translate(_PLAIN).split())


def _parts(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d]+|[0-9]+", plain(name).lower()))


def _root(word: str) -> str:
    return _ENDING.sub("", word)[:_STEM]


def akin(word: str, names: dict[tuple[str, ...], int]) -> int | None:
    """The channel whose name has the same root: "failures" for failed, or "requests" for req."""
    found = (names.get((f"{root}~",)) for root in (_root(word), *([word[:4], word[:3]] * (len(word) > 6))))
    return next((channel for channel in found if channel is not None), None)


def shortened(word: str, capitals: bool, channels: tuple[str, ...]) -> int | None:
    """The one channel that the word abbreviates, as "intl" does international, and "NB" northbound."""
    if not (word.isalpha() and (2 <= len(word) <= 4 if capitals else 4 <= len(word) <= 5)):
        return None
    names = [name.lower() for name in channels]
    found = [
        at
        for at, name in enumerate(names)
        if (name[:1] == word[0] if capitals else name[:3] == word[:3] and name[-1] == word[-1] and len(name) > 7)
        and re.match(".*?".join(word), name)
    ]
    return found[0] if len(found) == 1 < len(channels) else None


def _variants(word: str) -> set[str]:
    related = {word, *(other for group in SYNONYMS if word in group for other in group)}
    forms = (form for it in related for form in (it + "s", it + "es", it[:-1] + "ies", it.removesuffix("s")))
    short = related - {word, "us"}  # a synonym such as "rh" counts, though no form of two letters does
    return {form for form in (*forms, word) if len(form) > 2} | short


def _coded(first: str, second: str) -> list[tuple[str, ...]]:
    """The names of a bond's maturity, as in yield_2y, or of a code such as p95."""
    number, unit = (first, second) if first in _YEARS else (second, first)
    if number in _YEARS and unit in _MATURITY:
        return [(f"{_YEARS[number][0]}s",), *((n, u) for n in _YEARS[number] for u in (*_MATURITY, "s"))]
    return [(first, second)] if len(first) <= 2 and first.isalpha() and second.isdigit() else []


@lru_cache(maxsize=256)
def names_of(subject: Subject) -> tuple[dict[tuple[str, ...], int], dict[str, int], frozenset[str]]:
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
        for pair in pairwise(words):
            if all(pair not in pairwise(other) for other in parts if other is not words):
                names |= dict.fromkeys(_coded(*pair), index)
    for index, name in enumerate(subject.channels):
        names |= {words: index for words in (("channel", str(index + 1)), parts[index], _parts(name)) if words}
    return names, {words[0]: len(words) for words in sorted(names, key=len)}, frozenset(topical | set(owners))
