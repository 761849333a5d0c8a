"""Read the set sentences of a plan, under a heading such as `Channel "sales":`, by patterns.

The analyst writes so. Patterns read these exactly, however long their lists, and far faster than the tagger.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from .amounts import Amount
from .claim import Claim
from .layout import Sentence
from .meaning import meanings
from .names import Subject
from .setting import Setting
from .tags import Tag
from .word import Word
from .words import words

_FIGURE = r"[+-]?\d[\d,]{0,24}(?:\.\d{1,30})?(?:e[+-]\d{1,3})?%?"
_TIME = r"[\w :-]{1,40}?"
HEADING = re.compile(r'Channel "(.*)":')
_TITLE = re.compile(r"Plan for [\w :]{1,120}\.")
_LABEL = re.compile(r"(History|Cross-channel|Level|Trend|Seasonality|Events|Why): ")
_NAME = re.compile(r'"[^"]*"')
_LOOKS_AHEAD = re.compile(r"\b(?:will|should|expect|forecast)")
_ENTRY = re.compile(rf"([A-Z]\w+|\d\d:\d\d|step \d+) (?:runs? )?({_FIGURE})( below)?")

_Said = tuple[Tag, str]  # and its figure


class Plans:
    """Follows a trace from sentence to sentence."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._names = [" ".join(name.replace('"', "'").split()) for name in setting.pasts]
        self._channel: Word | None = None
        self._label = ""

    def read(self, sentence: Sentence, checkable: bool) -> list[Claim] | None:
        """None where the sentence is not a set one."""
        text = sentence.text
        if (heading := HEADING.fullmatch(text)) or sentence.place in ("heading", "paragraph"):
            known = heading and heading[1] in self._names
            self._channel = Word("", 0, channel=self._names.index(heading[1])) if heading and known else None
            return [] if _TITLE.fullmatch(text) else None
        if sentence.place:
            label = _LABEL.match(text)
            self._label, text = (label[1], text[label.end() :]) if label else ("", text)
        if self._channel is None:
            return None
        if not checkable:
            return []
        text = _NAME.sub("", text)
        if self._label in ("History", "Cross-channel", "Why"):
            return None if _LOOKS_AHEAD.search(text) else []
        for under, pattern, tell in _PATTERNS:
            if under == self._label and (found := pattern.fullmatch(text)):
                return [claim for tag, figure in tell(found) for claim in self._claims(tag, figure, sentence.quote)]
        return None

    def _claims(self, tag: Tag, figure: str, quote: str) -> list[Claim]:
        assert self._channel is not None
        tag = tag._replace(links=(*tag.links, ("ch", self._channel)))
        return meanings(tag, (Word(figure, 0, _amount(figure)),), quote, self._setting)


def _amount(figure: str) -> Amount | None:
    if not figure:
        return None
    value = float(figure.replace(",", "").removesuffix("%"))
    return Amount(abs(value), abs(value), figure.endswith("%"), -1 if value < 0 else 0)


@lru_cache(maxsize=4096)
def _times(role: str, text: str) -> tuple[tuple[str, Word], ...]:
    return tuple((role, word) for word in words(text, Subject((), "")) if word.when)


def _leg(found: re.Match[str]) -> Iterator[_Said]:
    kind = {"rises": "rise", "falls": "fall", None: "flat"}[found["way"]]
    yield (
        Tag(0, kind, links=_times("from", found["start"] or "") + _times("to", found["end"] or "")),
        found["size"] or "",
    )


def _season(found: re.Match[str]) -> Iterator[_Said]:
    days = _times("at", found["days"] or "")
    for time, size, below in _ENTRY.findall(found["entries"]):
        kind = "lower" if below or size.startswith("-") else "higher"
        yield (
            Tag(0, kind, baseline="rest", links=(*days, *_times("at", time), *_times("each", found["cycle"] or ""))),
            size,
        )


def _effect(found: re.Match[str]) -> Iterator[_Said]:
    yield Tag(0, found["way"], baseline="normal", links=_times("at", found["when"])), found["size"]


def _no_effect(found: re.Match[str]) -> Iterator[_Said]:
    yield Tag(0, "same", baseline="normal", links=_times("at", found[1])), ""


def _just(tag: Tag) -> Callable[[re.Match[str]], list[_Said]]:
    return lambda found: [(tag, found[1] if found.groups() else "")]


_LEVEL = "(?:(?:Seasonality aside, )?the underlying level|It)"
_MOVE = rf"(?:stays flat|(?P<way>(?-i:rises|falls)) (?P<size>{_FIGURE}))"
_AMONG = r"(?:in each cycle of (?P<cycle>\d+ steps)|(?P<days>(?:on|every) [a-z, ]{1,80}?)), against the average: "
_ENTRIES = rf"(?:[\w:]+(?: \d+)? (?:runs? )?{_FIGURE}(?: above| below)?(?: the average)?(?:, | and |(?=\.$)))+"
_DURING = r"(?:From|On|In) (?P<when>[\w :]{1,70}) \(\)"  # the brackets held the event's name
_FORMS: tuple[tuple[str, str, Callable[[re.Match[str]], Iterable[_Said]]], ...] = (
    ("Level", rf"(?:Outside events, )?it averages about ({_FIGURE}) over the horizon", _just(Tag(0, "mean"))),
    ("Level", rf"It never falls below ({_FIGURE})", _just(Tag(0, "every", bound="atleast"))),
    ("Level", rf"Without events, it would average about {_FIGURE} over the horizon", lambda found: []),
    ("Trend", rf"{_LEVEL} {_MOVE}(?: from (?P<start>{_TIME}) to (?P<end>{_TIME}))?", _leg),
    ("Seasonality", "There is no seasonal pattern", _just(Tag(0, "pattern", negation="not"))),
    ("Seasonality", rf"(?:Trend aside, )?(?:{_AMONG})?(?P<entries>{_ENTRIES})", _season),
    ("Events", rf"{_DURING} it is (?P<size>{_FIGURE}) (?P<way>(?-i:higher|lower)) than normal", _effect),
    ("Events", r"No effect is expected from ([\w ,()]{1,400})", _no_effect),
    ("Events", "No events are known for the horizon", lambda found: []),
)
_PATTERNS = [(label, re.compile(rf"{form}\.", re.IGNORECASE | re.ASCII), tell) for label, form, tell in _FORMS]
