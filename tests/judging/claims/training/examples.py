"""Read tagged traces, whose format README.md gives. As a command, list the tags of some files that can't be read."""

import gzip
import re
import sys
from pathlib import Path
from typing import NamedTuple

from tfrbench.judging.claims.features import candidates
from tfrbench.judging.claims.layout import Sentence, sentences
from tfrbench.judging.claims.names import Subject
from tfrbench.judging.claims.passages import passages
from tfrbench.judging.claims.tags import CHANGES, FIELDS, LEVELS, ROLES, Tag
from tfrbench.judging.claims.when import RELATIVE
from tfrbench.judging.claims.words import words

TRACES = Path(__file__).parent / "traces.txt.gz"
FIELD_OF = {value: field for field, values in FIELDS.items() for value in values if value and field != "per"}
TIME_ROLES = ROLES[1:7]
TAG = re.compile(r" ?\{([a-z][^{}\n]*)\}")
FIRST_MARK, MARK = 0xE000, re.compile("[\ue000-\uf8ff]")  # a private character holds each tag's place
PIECE = re.compile(r"[^\W\d_]+|\d+")


class Trace(NamedTuple):
    subject: Subject
    text: str


def read(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        before, *parts = re.split(r"^@ (.*) \| (.*)\n", file.read(), flags=re.MULTILINE)
    if before.strip():
        raise ValueError(f"{path} must start with a line `@ description | channel, channel`")
    return [
        Trace(Subject(tuple(name.strip() for name in channels.split(",")), description), text.strip())
        for description, channels, texts in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
        for text in re.split(r"^===[ \t]*$", texts, flags=re.MULTILINE)
        if text.strip()
    ]


def tagged(trace):
    """A trace's passages, and its tags as (passage, tag, {(passage, word): role}). A role of None is not learnt."""
    written = TAG.findall(trace.text)
    marks = (chr(FIRST_MARK + n) for n in range(len(written)))
    marked = list(sentences(TAG.sub(lambda _: next(marks), trace.text)))
    bare = [Sentence(MARK.sub("", each.quote), MARK.sub("", each.text), each.place, each.depth) for each in marked]
    texts = [each.text for each, clean in zip(marked, bare, strict=True) if words(clean.text, trace.subject)]
    found, tags = passages(bare, trace.subject), {}
    for n, text in enumerate(texts):
        for mark in MARK.finditer(text):
            fields, keys = _parsed(written[ord(mark[0]) - FIRST_MARK], trace.subject.channels)
            last = min(len(words(MARK.sub("", text[: mark.start()]), trace.subject)), len(found[n].words)) - 1
            at = _anchor(found[n].words, last, fields["type"], {k for m, k in tags if m == n})
            roles = _times(found, n, at, keys, fields) | _channels(found, n, at, keys, fields, trace.subject.channels)
            tags.setdefault((n, at), (n, Tag(at, **fields), roles))
    return found, list(tags.values())


def _parsed(tag, channels):
    """The fields, and what fills each role."""
    flags, *pairs = re.split(r" (?=[a-z]+=)", tag.strip())
    keys = dict(pair.split("=", 1) for pair in pairs)
    fields = {FIELD_OF.get(word): word for word in flags.split()} | {"per": keys.pop("per", "")}
    roles = {role: [part.strip() for part in value.split("&")] for role, value in keys.items()}
    if None in fields or "type" not in fields or fields["per"] not in FIELDS["per"] or roles.keys() - set(ROLES):
        raise ValueError(f"{{{tag}}} lacks a type, or has an unknown flag, key or rate")
    if {*roles.get("ch", ()), *roles.get("other", ())} - set(channels):
        raise ValueError(f"{{{tag}}} names a channel that is not among {channels}")
    return fields, roles


def _anchor(held, last, kind, taken):
    """The word before the tag, or else the figure whose unit that is."""
    reach = 4 if kind in (*LEVELS, "times") else 2 if kind in CHANGES and not held[last].entry else 1
    near = range(last, max(last - reach, *taken, -1), -1)
    return next((at for at in near if held[at].amount), max(last, 0))


def _times(found, n, at, keys, fields):
    places = {(m, k): found[m].words[k] for m, k, _ in candidates(found, n, at) if found[m].words[k].when}
    roles = {}
    span = " to ".join([*keys.get("from", ()), *keys.get("to", ())])
    if {"from", "to"} <= keys.keys() and len(words(span, Subject((), ""))) == 1 and (spans := _same(span, places)):
        roles, keys = dict.fromkeys(spans, "at"), {key: keys[key] for key in keys.keys() - {"from", "to"}}
    for role, quote in ((key, value) for key in TIME_ROLES for value in keys.get(key, ())):
        named = _meant(quote, places)
        own = [place for place in places if place[0] == n]
        relative = [place for place in own if _is_relative(places[place])]
        if not named and len(relative) == 1:  # the tag says which day "the next day" is
            named = relative
        elif not named and own and any(word.when for word in words(quote, Subject((), ""))):  # in other words
            roles = dict.fromkeys(own) | roles
        elif not named and role != "vs":  # a time that is out of reach, or is not known for one
            fields.setdefault("phase", "sometime")
        for place in named:
            roles[place] = "at" if (roles.get(place) or role) != role else role  # from and to, of one span
    if "vs" in keys:
        fields["baseline"] = "vs"
    return roles


def _is_relative(word):
    return word.when.kind in RELATIVE or word.text.startswith(("next ", "following "))


def _same(quote, places):
    own = {(word.when, word.until) for word in words(quote, Subject((), "")) if word.when}
    return [place for place, word in places.items() if (word.when, word.until) in own]


def _meant(quote, places):
    """The times that are the quote's own, or else the nearest that holds it or is a part of it."""
    if same := _same(quote, places):
        return same
    wanted = set(PIECE.findall(quote.lower())) - {"the"}
    pieces = {place: set(PIECE.findall(word.text)) - {"the"} for place, word in places.items()}
    return [place for place, held in pieces.items() if wanted <= held or held <= wanted][:1]


def _channels(found, n, at, keys, fields, channels):
    places = {(m, k): found[m].words[k].channel for m, k, _ in candidates(found, n, at)}
    places = {place: channel for place, channel in places.items() if channel is not None}
    if "other" in keys:
        fields["baseline"] = "other"
    if len(channels) == 1 or "ch" not in keys:
        return dict.fromkeys(places)
    if len(keys["ch"]) == len(channels):
        fields["scope"] = "all"
    elif not {channels[own] for own in places.values()}.intersection(keys["ch"]):
        fields["scope"] = "unnamed"
    latest = max((m for m, _ in places if m < n), default=n)
    near = {n, latest, *found[n].headings, *(m.passage for m in found[n].mentions if "this line" in m.cues)}
    roles = {channels.index(name): role for role in ("ch", "other") for name in keys.get(role, ())}
    return {place: roles[own] if place[0] in near else None for place, own in places.items() if own in roles}


if __name__ == "__main__":
    traces = [trace for path in sys.argv[1:] for trace in read(Path(path))]
    for trace in traces:
        try:
            tagged(trace)
        except ValueError as error:
            print(str(error).encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
    print(f"{len(traces)} traces")
