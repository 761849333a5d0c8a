"""Tell what a clause is about: which channels, or something other than the series."""

from itertools import pairwise

from .clauses import CHANGES, PREDICATES, Clause
from .tokens import Token

Channels = tuple[int, ...]

_OTHER = ("driver", "method")
_COMPARING = ("relation", "alike", "than", "side")


def channels_in(tokens: list[Token]) -> Channels:
    return tuple(dict.fromkeys(token.value for token in tokens if token.tag == "channel"))


def subjects(clause: Clause, framed: Channels, carried: Channels, count: int) -> tuple[Channels, Channels]:
    """The channels that a clause speaks of, and those it compares them with.

    `framed` are named by its label or heading, `carried` by the clause before, and `count` is how many there are.
    """
    if count == 1:
        return (0,), ()
    tokens = clause.tokens
    split = next((at for at, token in enumerate(tokens) if token.tag in _COMPARING), len(tokens))
    split = min(
        split,
        next(
            (
                at + 1
                for at, (a, b) in enumerate(pairwise(tokens))
                if (a.tag, b.tag) == ("amount", "of") and a.value.percent
            ),
            split,
        ),
    )
    if framed:  # under "Latency:", the CPU in "rises with heavy CPU use" is no subject
        split = min(split, next((at + 3 for at, t in enumerate(tokens) if t.tag in PREDICATES | {"amount"}), split))
    own = channels_in(tokens[:split])
    if nth := clause.first("nth"):
        own = carried[:1] if nth.value == "first" else carried[-1:]
    elif not own and "all" in clause.tags and "time" not in clause.tags:
        own = carried if len(carried) > 1 else tuple(range(count))
    own = own or carried or framed
    others = tuple(channel for channel in channels_in(tokens[split:]) if channel not in own)
    unnamed = clause.tags.isdisjoint(("cycle", "trend", "past", "time", "usual", "statistic", "amount"))
    if "relation" in clause.tags and len(own) == 1 and not others and unnamed:  # "Gas demand moves inversely"
        word = clause.first("relation")
        if word and not word.word.startswith(("follow", "track")):
            others = (1 - own[0],) if count == 2 else tuple(channel for channel in carried if channel not in own)
    return own, others


def is_foreign(clause: Clause, label: list[Token], count: int) -> bool:
    """Whether the subject is the weather, the uncertainty or the like, and not the series."""
    subject = clause.first(*_OTHER, "channel", "series", "amount", "event", "self", *PREDICATES)
    if subject and subject.tag == "self":
        at = clause.tokens.index(subject)
        rest = (t for t in clause.tokens[at:] if t.tag in (*_OTHER, "channel", "series", "amount", *PREDICATES))
        subject = next(rest, None)
    if not clause.tags.isdisjoint(("channel", "series")):
        at = clause.tokens.index(subject) if subject else 0
        measured = any(token.tag == "method" for token in clause.tokens[at : at + 2])  # "demand volatility"
        return measured and subject is not None and subject.tag not in PREDICATES | {"amount"}
    if label and label[-1].tag in _OTHER and not channels_in(label):
        return True
    first, second = clause.tokens[0], clause.tokens[min(1, len(clause.tokens) - 1)]
    noun = first.tag == "word" and not first.word.endswith(("ly", "ing"))
    if count > 1 and noun and second.tag == "move" and second.word.endswith("s"):  # "Conversion improves"
        return True
    acts_on_it = any(  # "prices will lift it", "the weather adds 20%"
        a.tag in CHANGES and (b.word == "it" or (a.word in ("add", "adds") and b.tag in ("amount", "about")))
        for a, b in pairwise(clause.tokens)
    )
    return subject is not None and subject.tag in _OTHER and not acts_on_it


def without_other_subjects(clause: Clause) -> Clause:
    """Drop the adjective in "higher prices", "growing uncertainty", "a lower rate" and "a smaller peak"."""
    if clause.tags.isdisjoint(_OTHER) and "rank" not in clause.tags:
        return clause
    kept = [
        token
        for token, following in pairwise([*clause.tokens, clause.tokens[-1]._replace(tag="")])
        if not (token.tag in PREDICATES and following.tag in _OTHER)
        if not (token.tag == "rank" and (following.tag in ("pace", "extreme", "jolt") or following.word == "rate"))
    ]
    return Clause(clause.link, kept, clause.label, clause.tense)
