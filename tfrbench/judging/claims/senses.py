"""What else a claim's times may stand for: "at ten" is by day or by night, and "until Christmas" may leave it out."""

from collections.abc import Iterator
from itertools import islice, product

from .tags import Tag
from .when import When
from .word import Word

_Link = tuple[str, Word]
_THROUGHOUT = ("flat", "every", "level", "same")
_MOST = 8


def senses(tag: Tag) -> Iterator[Tag]:
    """The tag with its times read otherwise."""
    choices = product(*([link, *_others(tag, *link)] for link in tag.links))
    for links in islice(choices, 1, 1 + _MOST):  # the first choice is the tag itself
        yield tag._replace(links=links)


def _others(tag: Tag, role: str, word: Word) -> Iterator[_Link]:
    if (when := word.when) is None:
        return
    for other in _whens(tag, word, when):
        yield role, word._replace(when=other)
    if word.is_one_weekday and word.after:  # it may be every Friday after all
        yield role, word._replace(after=None)
    if tag.type in _THROUGHOUT and role in ("from", "to") and when.unit in ("part", "holiday"):
        yield "after" if role == "from" else "before", word


def _whens(tag: Tag, word: Word, when: When) -> Iterator[When]:
    onward = word.text.startswith(("next ", "following ")) and when.kind == "count"
    if when.kind == "clock":
        yield from (When("hour", hour, hour) for hour in (when.first % 12 + 12, when.first % 12))
    elif when.kind == "hour" and when.first != when.last and tag.type in _THROUGHOUT and word.text[0].isdigit():
        yield when._replace(last=(when.last - 1) % 24)  # "closed 14:00-16:00"
    elif when.kind == "count" and word.text.startswith("hour") and when.last < 24:
        yield When("hour", when.first, when.last)
    elif (onward or when.kind == "duration") and not word.until:
        count = when.last if onward else when.first
        if word.after:
            yield When("later", 1, count, when.unit)
        if when.kind == "duration" or count > 1:
            yield When("count", -count, -1, when.unit)
        elif when.unit == "week":  # said on a Monday
            yield When("count", 2, 2, "week")
