"""What each type of tag states of one channel at some steps, the likeliest sense first."""

import re
from collections.abc import Iterator

from .claim import Claim
from .figures import NEARLY, Ends, empties, level_of, ratio_of, sized
from .manners import manner_of
from .path import Past, runs
from .setting import Setting
from .tags import CHANGES, LEVELS, Tag
from .timeline import Steps, Timeline
from .valence import pointed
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
_POINTING = ("rise", "fall", "higher", "lower", "peak", "trough")
_PHASES = {"": "", "first": "first", "then": "then", "sometime": "any", "always": ""}
_UTMOST = ("est", "imum", "max", "min", "nadir", "worst")  # a mere "peak" may be one of two
_FOREMOST = re.compile(r"of the two|\b(?:main|dominant|primary|overall|top (?:day|month|hour)|larger|bigger|taller)\b")
_YEARLY = re.compile(r"\b(?:years?|yr|yoy|y / y|ly)\b")


def statements(tag: Tag, words: tuple[Word, ...], claim: Claim, versus: Steps, setting: Setting) -> Iterator[Claim]:
    """`claim` has the channel and the steps."""
    if tag.type in LEVELS:
        yield from _levels(tag, words, claim, setting)
        return
    past, anchor = setting.pasts[claim.channel], words[tag.at]
    series = claim.channel if len(setting.pasts) > 1 else f"{claim.channel} {setting.description}"
    way = pointed(anchor.text, series) if tag.type in _POINTING else ""
    claim = claim.but(direction=way or _DIRECTIONS.get(tag.type, ""))
    if tag.type not in CHANGES:
        yield from _shapes(tag, words, claim, past)
        return
    if claim.steps and min(past.values) >= 0 and empties(tag, words):
        yield from _emptied(claim, claim.steps if tag.type == "lower" else claim.steps[-1:], past)
        return
    claim = claim.but(manner=manner_of(tag, words, setting.timeline))
    if tag.type == "same" and any(word.text in NEARLY for word in words[max(0, tag.at - 4) : tag.at + 1]):
        claim = claim.but(hedged=True)  # "nearly back to normal"
    for each in sized(tag, words, claim, past, setting.description):
        for change in _changes(tag, each.but(versus=versus), setting.timeline):
            if change.kind == "shift" and change.baseline == "cycle":
                yield from _with_lag(tag, words, change, setting)
            else:
                yield change
        if each.low and not each.steps and _is_of_an_extreme(tag, words):
            yield each.but(phase="first")


def _emptied(claim: Claim, steps: Steps, past: Past) -> Iterator[Claim]:
    claim = claim.but(kind="level", direction="", steps=steps, low=0, high=0.05 * past.size)
    yield claim
    if len(steps) > 2 and past.season >= 24:  # "shut from 10:00 to 14:00"
        yield claim.but(steps=steps[:-1])


def _with_lag(tag: Tag, words: tuple[Word, ...], claim: Claim, setting: Setting) -> Iterator[Claim]:
    """A year back, where the words say so and the season is another. That takes a year of history."""
    past, year = setting.pasts[claim.channel], round(setting.timeline.length("year"))
    yearly = tag.baseline == "vs" or _YEARLY.search(" ".join(word.text for word in words))
    if not yearly or year in (0, 1, past.season):
        yield claim
    elif len(past.values) >= year:
        yield claim.but(period=year)


def _is_of_an_extreme(tag: Tag, words: tuple[Word, ...]) -> bool:
    """As in "the peak is 60% above today's level"."""
    compares = tag.type in ("higher", "lower", "times") and tag.baseline in ("recent", "history")
    return compares and any(_EXTREME.match(word.text) for word in words[: tag.at])


def relation(tag: Tag, words: tuple[Word, ...], claim: Claim, setting: Setting) -> Iterator[Claim]:
    word = words[tag.at]
    if tag.type == "times" and (ends := ratio_of(tag, word)):
        yield claim.but(low=ends[0], high=ends[1], percent=True, phase=_PHASES[tag.phase])
    elif tag.type in ("wider", "narrower"):
        yield claim.but(direction=_DIRECTIONS[tag.type], statistic="swing")
    elif tag.type in ("together", "opposite", "higher", "lower", "same") and word.text not in ("mirror", "image"):
        statistic = "all" if tag.phase == "always" else "typical"
        claim = claim.but(direction=_DIRECTIONS[tag.type], phase=_PHASES[tag.phase], statistic=statistic)
        sizes = sized(tag, words, claim, setting.pasts[claim.channel], setting.description) if word.amount else ()
        first, *rest = [*sizes] or [claim]
        yield first.but(alternatives=tuple(rest))


def _levels(tag: Tag, words: tuple[Word, ...], claim: Claim, setting: Setting) -> Iterator[Claim]:
    ends = level_of(tag, words, setting.pasts[claim.channel], len(claim.steps) or setting.timeline.horizon)
    if ends is None or claim.negated:
        return
    statistic = _STATISTICS.get(tag.type, tag.type)
    manner = manner_of(tag, words, setting.timeline)
    claim = claim.but(kind="level", statistic=statistic, low=ends[0], high=ends[1], manner=manner)
    if manner == "onward":  # "and then it stays above 4"
        yield claim.but(statistic="end")
        return
    yield claim.but(period=round(setting.timeline.length(tag.per or "year"))) if statistic == "total" else claim
    unplaced = tag.phase == "sometime" or (tag.phase and not claim.steps)
    among = len(claim.steps) > 1 and statistic == "typical" and _may_be_of_one_step(tag, words, ends)
    if (unplaced or among) and statistic not in ("total", "swing"):
        yield claim.but(statistic="some")
    if statistic == "start":  # "it swings from 12 to 32"
        yield from (claim.but(statistic=other) for other in ("min", "max"))
    dated = any(word.when for _, word in tag.links)
    if statistic == "end" and not (dated or ends[0] is None or any(_ENDING.match(word.text) for word in words)):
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
        elif not claim.versus and _is_year_on_year(tag):
            yield plain.but(kind="shift", baseline="cycle")
    elif tag.baseline == "rest":
        if claim.steps:
            yield plain.but(kind="contrast")
    elif tag.baseline != "normal":
        yield plain.but(kind="shift", baseline=tag.baseline or "recent")
    elif claim.steps or claim.negated:
        yield plain.but(kind="event")
    else:
        yield from (plain.but(kind="shift", baseline=baseline) for baseline in ("cycle", "history"))


def _is_year_on_year(tag: Tag) -> bool:
    """As "August is 5% up on August 2024" is."""
    own, other = ([word.when for each, word in tag.links if each == role and word.when] for role in ("at", "vs"))
    return any(when.kind == "year" or (when.kind == "month" and when[:3] in (w[:3] for w in own)) for when in other[:1])


def _shapes(tag: Tag, words: tuple[Word, ...], claim: Claim, past: Past) -> Iterator[Claim]:
    if tag.type in ("peak", "trough"):
        lesser = tag.strength in ("local", "slight") or words[tag.at - 1].text in ("second", "next", "third")
        near = " ".join(word.text for word in words[max(0, tag.at - 3) : tag.at + 5])
        utmost = words[tag.at].text.endswith(_UTMOST) or tag.strength == "sharp" or _FOREMOST.search(near)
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
