"""Words and phrases, each with a tag and a value. They are listed in lexicon.txt."""

import re
from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple


class Entry(NamedTuple):
    tag: str
    value: str
    past: bool  # a past form, as in "rose"


_ENTRY = re.compile(r"^([a-z]+) ?(\S*): (.*(?:\n .*)*)", re.MULTILINE)
_IRREGULAR = {
    "rise": "rose risen",
    "fall": "fell fallen",
    "grow": "grew grown",
    "sink": "sank sunk",
    "shrink": "shrank shrunk",
    "slide": "slid",
    "lose": "lost",
    "hold": "held",
    "shoot": "shot",
    "creep": "crept",
    "build": "built",
    "give": "gave",
    "take": "took",
    "begin": "began",
    "break": "broke",
    "bleed": "bled",
    "run": "ran",
}


def _forms(verb: str) -> Iterator[tuple[str, bool]]:
    """A verb's forms, and whether each is past. Some are misspelt, which does no harm."""
    stems = {verb.removesuffix("e"), verb + verb[-1]}
    yield from ((form, False) for form in (verb, verb + "s", verb + "es", verb[:-1] + "ies"))
    yield from ((stem + "ing", False) for stem in stems)
    yield from ((stem + "ed", True) for stem in stems)
    yield from ((form, True) for form in (verb[:-1] + "ied", *_IRREGULAR.get(verb, "").split()))


def _text(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _entries() -> dict[tuple[str, ...], Entry]:
    inflected, listed = {}, {}
    for tag, value, phrases in _ENTRY.findall(_text("lexicon.txt")):
        for phrase in phrases.split(","):
            words = phrase.split()
            if "*" not in phrase:
                listed[tuple(words)] = Entry(tag, value, False)
                continue
            verb = next(word for word in words if word.endswith("*"))
            for form, past in _forms(verb[:-1]):
                inflected[tuple(form if word == verb else word for word in words)] = Entry(tag, value, past)
    return inflected | listed


PHRASES = _entries()
LONGEST = {words[0]: len(words) for words in sorted(PHRASES, key=len)}  # by first word

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
NUMBER_WORDS = {word: n for n, word in enumerate(f"{_SMALL} sixteen seventeen eighteen nineteen".split())}
NUMBER_WORDS |= {
    "twenty": 20,
    "thirty": 30,
    "forty": 40,
    "fifty": 50,
    "sixty": 60,
    "seventy": 70,
    "eighty": 80,
    "ninety": 90,
}

SYNONYMS = [line.split() for line in _text("synonyms.txt").splitlines() if not line.startswith("#")]
