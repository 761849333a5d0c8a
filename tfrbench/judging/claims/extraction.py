"""Take claims from a trace: by patterns from a plan's set sentences, and by the tagger from all others."""

import re
from collections.abc import Iterator

from ...protocol import ForecastView
from .claim import Claim
from .company import in_company, is_old_start
from .layout import sentences
from .meaning import meanings
from .names import Subject, plain
from .network import LIKELY, Odds, tag
from .passages import Passage, passages
from .plans import HEADING, Plans
from .setting import Setting
from .tags import FIELDS, ROLES, Tag
from .trust import trust_in
from .word import Word

_APART = re.compile(r"\b(trend|seasonality) aside", re.IGNORECASE)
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
    said: dict[str, set[str]] = {}  # the channels that each sentence has made claims of
    for passage, words in zip(found, tag(found, len(names)), strict=True):
        if passage.words[-1].text == "?":
            continue
        own = list(in_company([claim for odds in words for claim in _claims(odds, passage, setting)]))
        if any(is_old_start(claim, setting) for claim in own):
            continue
        before = said.get(text := plain(passage.sentence.text).rstrip("."))
        claims += [
            claim.but(repeated=before is not None and claim.channel in (before or {claim.channel})) for claim in own
        ]
        said.setdefault(text, set()).update(claim.channel for claim in own)
    return claims


def _claims(odds: Odds, passage: Passage, setting: Setting) -> Iterator[Claim]:
    """A claim for each channel of the likeliest reading. The other readings are its rivals."""
    readings = [
        (each, [claim.but(chance=chance) for claim in found])
        for chance, each in _tags(odds)
        if (found := meanings(each, passage.words, passage.sentence.quote, setting))
    ]
    if sum(found[0].chance for _, found in readings) < LIKELY:
        return
    (likeliest, claims), *others = readings
    for claim in claims:
        rivals = (
            max(rival, key=lambda it: (it.channel == claim.channel, it.steps == claim.steps)) for _, rival in others
        )
        yield claim.but(rivals=tuple(rivals), trust=trust_in(claim, likeliest, passage.words, tuple(setting.pasts)))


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
