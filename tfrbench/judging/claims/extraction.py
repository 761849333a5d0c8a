"""Take claims from a trace: by patterns from a plan's set sentences, and by the tagger from all others."""

import re
import threading
from collections.abc import Iterator
from functools import cache

from threadpoolctl import ThreadpoolController

from ...protocol import ForecastView
from .claim import Claim
from .layout import sentences
from .meaning import Setting, meanings
from .names import Subject, plain
from .network import LIKELY, Odds, tag
from .passages import Passage, passages
from .path import mean
from .plans import HEADING, Plans
from .tags import FIELDS, ROLES, Tag
from .word import Word

_APART = re.compile(r"\b(trend|seasonality) aside", re.IGNORECASE)
# The tagger's products are too small to share out, and threads that tag at once only fight over the GIL.
_TAGGING, _blas = threading.Lock(), cache(ThreadpoolController)
_MOST_READINGS, _FAINTEST = 10, 0.02  # the second is a share of the likeliest reading's chance


def extract_claims(view: ForecastView) -> list[Claim]:
    """The claims that `view.reasoning` makes about the horizon."""
    names, setting = view.description.channels, Setting(view)
    plans, claims, free = Plans(setting), [], []
    apart = ""
    for sentence in sentences(view.reasoning):
        # What is left of a forecast without its season or its trend depends on how they are taken out.
        opening = _APART.search(sentence.text, 0, 40)
        apart = opening[1].lower() if opening else "" if sentence.place else apart
        checkable = not apart or (apart == "trend" and setting.timeline.has_many_cycles)
        if (stated := plans.read(sentence, checkable)) is not None:
            claims += stated
        elif checkable:
            free.append(sentence)
    if all(HEADING.fullmatch(sentence.text) for sentence in free):
        return claims
    found = passages(free, Subject(names, view.description.text))
    with _TAGGING, _blas().limit(limits=1, user_api="blas"):
        tagged = list(zip(found, tag(found, len(names)), strict=True))
    said: dict[str, set[str]] = {}  # the channels that each sentence has made claims of
    for passage, words in tagged:
        if passage.words[-1].text == "?":
            continue
        own = list(_in_company([claim for odds in words for claim in _claims(odds, passage, setting)]))
        if any(_is_old_start(claim, setting) for claim in own):
            continue
        before = said.get(text := plain(passage.sentence.text).rstrip("."))
        claims += [
            claim.but(repeated=before is not None and claim.channel in (before or {claim.channel})) for claim in own
        ]
        said.setdefault(text, set()).update(claim.channel for claim in own)
    return claims


def _is_old_start(claim: Claim, setting: Setting) -> bool:
    """A path that starts where the history did, and far from where that ended, is the history itself."""
    if claim.statistic != "start" or claim.steps or claim.low is None or not claim.channel:
        return False
    past = setting.pasts[claim.channel]
    early, late = (mean(part) for part in (past.values[: past.season], past.values[-past.season :]))
    return (
        abs(early - late) > past.spread
        and abs(claim.low - early) < 0.25 * abs(early - late)
        and abs(claim.low - past.values[-1]) > past.spread
    )


def _in_company(claims: list[Claim]) -> Iterator[Claim]:
    """What else a trend may mean, given the other claims of its sentence. "Up and down" means nothing."""
    trends = [claim for claim in claims if claim.kind == "trend" and not claim.negated]
    ways = {(claim.channel, claim.direction) for claim in trends}
    levels = [each for claim in claims if claim.statistic == "end" for each in claim.alternatives]
    turning = {c.channel for c in (*claims, *levels) if c.kind == "extreme" or c.statistic in ("max", "min")}
    period = max((claim.period for claim in trends), default=0)
    bare = {(c.channel, c.direction) for c in trends if c.phase in ("", "any") and not c.steps and c.low is None}
    undecided = {channel for channel, way in bare if channel and way == "up" and (channel, "down") in bare}
    for claim in claims:
        others = []
        if claim in trends and claim.channel in undecided:
            continue
        if claim in trends:
            turns = claim.channel in turning or sum(channel == claim.channel for channel, _ in ways) > 1
            if turns and not (claim.steps or claim.phase):  # "a top near 875, and a slight easing"
                others.append(claim.but(phase="any"))
            if period and claim.low is not None and not claim.period:  # "A loses 45 a week, and B gains 40"
                others.append(claim.but(period=period))
        yield claim.but(alternatives=(*claim.alternatives, *others))


def _claims(odds: Odds, passage: Passage, setting: Setting) -> Iterator[Claim]:
    """A claim for each channel of the likeliest reading. The other readings are its rivals."""
    readings = [
        [claim.but(chance=chance) for claim in found]
        for chance, each in _tags(odds)
        if (found := meanings(each, passage.words, passage.sentence.quote, setting))
    ]
    if sum(reading[0].chance for reading in readings) < LIKELY:
        return
    for claim in readings[0]:
        rivals = (next((each for each in rival if each.channel == claim.channel), rival[0]) for rival in readings[1:])
        yield claim.but(rivals=tuple(rivals))


def _tags(odds: Odds) -> list[tuple[float, Tag]]:
    """The likeliest choices of fields and roles, which share the chance that the word bears a claim."""
    choices = [(FIELDS[name][name == "type" :], chances[name == "type" :]) for name, chances in odds.fields.items()]
    found: list[tuple[float, tuple[str, ...]]] = [(1, ())]
    for values, chances in (*choices, *((ROLES, chances) for _, chances in odds.roles)):
        least = _FAINTEST * max(chances)
        likely = [(chance, value) for chance, value in zip(chances, values, strict=True) if chance >= least]
        grown = [(so_far * chance, (*chosen, value)) for so_far, chosen in found for chance, value in likely]
        found = sorted(grown, reverse=True)[:_MOST_READINGS]
    found = [(chance, chosen) for chance, chosen in found if chance >= _FAINTEST * found[0][0]]
    scale = (1 - odds.fields["type"][0]) / sum(chance for chance, _ in found)
    words = [word for word, _ in odds.roles]
    return [(chance * scale, _tag(odds.at, chosen, words)) for chance, chosen in found]


def _tag(at: int, chosen: tuple[str, ...], words: list[Word]) -> Tag:
    roles = list(zip(chosen[len(FIELDS) :], words, strict=True))
    return Tag(
        at,
        **dict(zip(FIELDS, chosen, strict=False)),
        links=tuple((role, word) for role, word in roles if role),
        seen=frozenset(word.channel for word in words if word.channel is not None),
    )
