"""Turn a tag into claims about one window: one for each channel, with its other times as alternatives."""

from collections.abc import Iterator
from itertools import product

from .claim import Claim
from .path import runs
from .places import placings
from .setting import Setting
from .statements import relation, statements
from .tags import LEVELS, Tag
from .when import When
from .word import Word

_OF_EACH = ("rise", "fall", "higher", "lower", "times", "level", "max", "min")
_MUTUAL = ("together", "opposite", "wider", "narrower")


def meanings(tag: Tag, words: tuple[Word, ...], sentence: str, setting: Setting) -> list[Claim]:
    """A claim for each channel that the tag names. With none named, one claim that any channel may bear out."""
    places, names = list(placings(tag, setting.timeline)), list(setting.pasts)
    if places and len(runs(places[0].steps)) > 1 and (each := _one_by_one(tag)):
        return [claim for single in each for claim in meanings(single, words, sentence, setting)]
    named, others = (
        list(dict.fromkeys(names[word.channel] for own, word in tag.links if own == role and word.channel is not None))
        for role in ("ch", "other")
    )
    channels = names if len(names) == 1 or (tag.scope == "all" and not others) else named
    unnamed = [name for at, name in enumerate(names) if at not in tag.seen and tag.scope == "unnamed" and not named]
    channels = unnamed if len(unnamed) == 1 else channels
    blank = Claim(sentence=sentence, kind="trend", negated=bool(tag.negation), hedged=bool(tag.hedge))

    def readings(channel: str) -> Iterator[Claim]:
        for place in places:
            yield from statements(tag, words, blank.but(channel=channel, steps=place.steps), place.versus, setting)

    if tag.type in ("together", "opposite") or tag.baseline == "other":
        return [
            claim
            for (channel, other), place in product(_pairs(tag, channels, others, names), places[:1])
            for claim in relation(
                tag, words, blank.but(kind="relation", channel=channel, other=other, steps=place.steps), setting
            )
        ]
    found = [list(readings(channel)) for channel in channels]
    if not any(found) and (not channels or tag.type in LEVELS):  # a level of another size may be another channel's
        found = [
            [
                claim
                for name in names
                if name not in channels and (channels or name in (unnamed or names))
                for claim in readings(name)
            ]
        ]
    if tag.type in LEVELS and len(found) > 1 and sum(bool(word.amount) for word in words) >= len(found):
        found = [[claim for each in found for claim in each]]  # "A and B reach 60 and 15"
    return [first.but(alternatives=tuple(rest)) for first, *rest in filter(None, found)]


def _one_by_one(tag: Tag) -> list[Tag]:
    """What is said of "the 3rd and the 11th" is said of each."""
    listed = [(word, word.when.kind) for role, word in tag.links if role == "at" and word.when]
    if len(listed) == 1 and (both := listed[0][0].when) and both.unit == "ends":
        listed = [(listed[0][0]._replace(when=When("date", day, day)), "date") for day in (both.first, both.last)]
    exact = all(kind == "month" or any(map(str.isdigit, word.text)) for word, kind in listed)
    if tag.type not in _OF_EACH or tag.negation or len(listed) < 2 or not exact or len({k for _, k in listed}) > 1:
        return []
    rest = tuple((role, word) for role, word in tag.links if role != "at" or not word.when)
    return [tag._replace(links=(*rest, ("at", word))) for word, _ in listed]


def _pairs(tag: Tag, channels: list[str], others: list[str], names: list[str]) -> list[tuple[str, str]]:
    """Each channel that is compared, and the one it is compared with. "The busiest" is compared with all the rest."""
    channels = [name for name in channels if name not in others]
    rest = [name for name in names if name not in channels + others]
    if not channels and (len(rest) == 1 or (not others and (len(names) == 2 or tag.scope == "all"))):
        channels, rest = (rest, []) if others or tag.type in _MUTUAL else ([], rest)
    if not others and len(channels) > 1:
        channels, others = channels[:1], channels[1:]
    if not others and (len(rest) == 1 or tag.type in ("higher", "lower")):
        others = rest
    return list(product(channels, others))
