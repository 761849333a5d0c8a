"""Turn a tag into claims about one window."""

import re
from collections.abc import Iterator
from itertools import product

from ...protocol import ForecastView
from .claim import Claim
from .figures import Ends, level_of, ratio_of, sized
from .manners import manner_of
from .path import Past, runs
from .places import placings
from .tags import CHANGES, LEVELS, Tag
from .timeline import Timeline
from .word import Word

_STATISTICS = {"level": "typical", "every": "all"}
_DIRECTIONS = {
    **dict.fromkeys(("rise", "higher", "peak", "wider", "speeds", "newhigh"), "up"),
    **dict.fromkeys(("fall", "lower", "trough", "narrower", "slows", "newlow"), "down"),
    **dict.fromkeys(("flat", "same"), "flat"),
    "together": "together",
    "opposite": "opposite",
}
_ENDING = re.compile("end|finish|clos|final|last|by$")
_LASTING = re.compile("(?:stay|hold|remain|sit)s?|plateau|flat|whole|throughout|both|all|each|every")
_EXTREME = re.compile("peak|max|top|height|high$|low$|bottom|trough|min")
_MUTUAL = ("together", "opposite", "wider", "narrower")
_PHASES = {"": "", "first": "first", "then": "then", "sometime": "any", "always": ""}


class Setting:
    """What a window lends to the meaning of its trace."""

    def __init__(self, view: ForecastView) -> None:
        self.timeline = Timeline(view)
        self.description = view.description.text
        columns = zip(view.description.channels, view.history.T, strict=True)
        self.pasts = {name: Past(column, view.description.season) for name, column in columns}


def meanings(tag: Tag, words: tuple[Word, ...], sentence: str, setting: Setting) -> list[Claim]:
    """A claim for each channel that the tag names. With none named, one claim that any channel may bear out."""
    places, names = list(placings(tag, setting.timeline)), list(setting.pasts)
    named, others = (
        list(dict.fromkeys(names[word.channel] for own, word in tag.links if own == role and word.channel is not None))
        for role in ("ch", "other")
    )
    channels = names if len(names) == 1 or (tag.scope == "all" and not named and not others) else named
    unnamed = [name for at, name in enumerate(names) if at not in tag.seen and tag.scope == "unnamed" and not named]
    channels = unnamed if len(unnamed) == 1 else channels
    blank = Claim(sentence=sentence, kind="trend", negated=bool(tag.negation), hedged=bool(tag.hedge))

    def readings(channel: str) -> Iterator[Claim]:
        for place in places:
            claim = blank.but(channel=channel, steps=place.steps)
            if tag.type in LEVELS:
                yield from _levels(tag, words, claim, setting)
                continue
            claim = claim.but(direction=_DIRECTIONS.get(tag.type, ""))
            if tag.type in ("rise", "fall"):
                claim = claim.but(manner=manner_of(words, tag.at, setting.timeline))
            if tag.type in CHANGES:
                for each in sized(tag, words[tag.at], claim, setting.pasts[channel], setting.description):
                    yield from _changes(tag, each.but(versus=place.versus), setting.timeline)
                    if each.low and not each.steps and _is_of_an_extreme(tag, words):
                        yield each.but(phase="first")
            else:
                yield from _shapes(tag, words, claim, setting.pasts[channel])

    if tag.type in ("together", "opposite") or tag.baseline == "other":
        return [
            claim
            for (channel, other), place in product(_pairs(tag, channels, others, names), places[:1])
            for claim in _relation(
                tag, words[tag.at], blank.but(kind="relation", channel=channel, other=other, steps=place.steps), setting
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


def _is_of_an_extreme(tag: Tag, words: tuple[Word, ...]) -> bool:
    """As in "the peak is 60% above today's level"."""
    compares = tag.type in ("higher", "lower", "times") and tag.baseline in ("recent", "history")
    return compares and any(_EXTREME.match(word.text) for word in words[: tag.at])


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


def _relation(tag: Tag, word: Word, claim: Claim, setting: Setting) -> Iterator[Claim]:
    if tag.type == "times" and (ends := ratio_of(tag, word)):
        yield claim.but(low=ends[0], high=ends[1], percent=True, phase=_PHASES[tag.phase])
    elif tag.type in ("wider", "narrower"):
        yield claim.but(direction=_DIRECTIONS[tag.type], statistic="swing")
    elif tag.type in ("together", "opposite", "higher", "lower", "same") and word.text not in ("mirror", "image"):
        statistic = "all" if tag.phase == "always" else "typical"
        claim = claim.but(direction=_DIRECTIONS[tag.type], phase=_PHASES[tag.phase], statistic=statistic)
        sizes = sized(tag, word, claim, setting.pasts[claim.channel], setting.description) if word.amount else ()
        first, *rest = [*sizes] or [claim]
        yield first.but(alternatives=tuple(rest))


def _levels(tag: Tag, words: tuple[Word, ...], claim: Claim, setting: Setting) -> Iterator[Claim]:
    ends = level_of(tag, words, setting.pasts[claim.channel], len(claim.steps) or setting.timeline.horizon)
    if ends is None or claim.negated:
        return
    statistic = _STATISTICS.get(tag.type, tag.type)
    claim = claim.but(kind="level", statistic=statistic, low=ends[0], high=ends[1])
    yield claim.but(period=round(setting.timeline.length(tag.per or "year"))) if statistic == "total" else claim
    unplaced = tag.phase == "sometime" or (tag.phase and not claim.steps)
    among = len(claim.steps) > 1 and statistic == "typical" and _may_be_of_one_step(tag, words, ends)
    if (unplaced or among) and statistic not in ("total", "swing"):
        yield claim.but(statistic="some")
    if statistic == "start":  # "it swings from 12 to 32"
        yield from (claim.but(statistic=other) for other in ("min", "max"))
    if statistic == "end" and not (tag.links or ends[0] is None or any(_ENDING.match(word.text) for word in words)):
        yield claim.but(statistic="max" if ends[0] > setting.pasts[claim.channel].recent else "min")  # "it falls to 55"
    if statistic == "end" and len(parts := runs(claim.steps)) > 1:  # "by December", of two Decembers
        yield from (claim.but(steps=tuple(part)) for part in (parts[0], parts[-1]))


def _may_be_of_one_step(tag: Tag, words: tuple[Word, ...], ends: Ends) -> bool:
    """As "it reaches 155 in the second week" and "over 500 at midday" are, but not "it stays at 155"."""
    times = [(role, word, word.when.kind) for role, word in tag.links if word.when]
    throughout = any(role in ("from", "after", "before") or w.until or w.text.endswith("days") for role, w, _ in times)
    listed = len(times) > 1 and len({kind for *_, kind in times}) == 1
    vague = all(kind in ("hour", "share") and word.text[0].isalpha() for _, word, kind in times)
    lasting = any(_LASTING.fullmatch(word.text) for word in words)
    return not (throughout or listed or lasting) and (vague or ends[0] == ends[1] != 0)


def _changes(tag: Tag, claim: Claim, timeline: Timeline) -> Iterator[Claim]:
    phase, plain = _PHASES[tag.phase], claim.but(versus=())
    if tag.type in ("rise", "fall", "flat") or (tag.type == "times" and tag.per):
        if not (claim.negated and phase):
            rate = tag.per and tag.type != "flat"
            yield claim.but(period=max(1, round(timeline.length(tag.per))) if rate else 0, phase=phase)
            if tag.baseline == "cycle":
                yield plain.but(kind="shift", baseline="cycle")
    elif phase and not claim.steps:
        if tag.baseline in ("recent", "history") and phase == "then":
            yield plain.but(kind="shift", baseline=tag.baseline, steps=(timeline.horizon,))
        if claim.direction != "flat" and not claim.negated and tag.baseline != "vs":
            yield from (plain.but(kind="event"), plain.but(phase=phase))
    elif tag.baseline == "vs":
        if claim.versus not in ((), claim.steps):
            yield claim.but(kind="contrast")
        elif claim.steps and not claim.versus and claim.low is None and 2 * len(claim.steps) == timeline.horizon:
            yield claim.but(kind="contrast")  # the other half
    elif tag.baseline == "rest":
        if claim.steps:
            yield plain.but(kind="contrast")
    elif tag.baseline != "normal":
        yield plain.but(kind="shift", baseline=tag.baseline or "recent")
    elif claim.steps or claim.negated:
        yield plain.but(kind="event")
    else:
        yield from (plain.but(kind="shift", baseline=baseline) for baseline in ("cycle", "history"))


def _shapes(tag: Tag, words: tuple[Word, ...], claim: Claim, past: Past) -> Iterator[Claim]:
    if tag.type in ("peak", "trough"):
        lesser = tag.strength in ("local", "slight") or words[tag.at - 1].text in ("second", "next", "third")
        utmost = words[tag.at].text.endswith(
            ("est", "imum", "max", "min", "nadir", "worst")
        )  # a mere "peak" may be one of two
        if claim.steps and not (claim.negated and lesser):
            yield claim.but(kind="extreme", strength="slight" if lesser else "sharp" if utmost else "")
        elif claim.negated and not claim.steps and not lesser:
            yield claim.but(kind="event")
    elif tag.type in ("newhigh", "newlow"):
        up = tag.type == "newhigh"
        record = max(past.values) if up else min(past.values)
        low, high = (record, None) if up != claim.negated else (None, record)
        yield claim.but(kind="level", statistic="max" if up else "min", direction="", negated=False, low=low, high=high)
    elif tag.type in ("slows", "speeds"):
        yield claim.but(kind="pace")
    elif tag.type in ("continues", "reverses"):
        for rose in () if claim.negated else past.trends:
            yield claim.but(direction="up" if rose == (tag.type == "continues") else "down", phase=_PHASES[tag.phase])
    elif not 0 < len(claim.steps) < past.season:
        yield claim.but(kind="cycle")
