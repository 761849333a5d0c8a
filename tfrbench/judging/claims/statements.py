"""Turn one clause, with its channel, time and figures resolved, into claims."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from .claim import Claim
from .clauses import PREDICATES, Clause
from .figures import Figure
from .placing import Place
from .timeline import Timeline
from .tokens import Token

_Fields: TypeAlias = dict[str, Any]
_OPPOSITE = {"up": "down", "down": "up"}
_RETURNS = ("recover", "rebound", "bounc", "pull", "correct", "retreat", "giv", "subsid", "reced")
_SUPERLATIVES = ("est", "max", "maximum", "min", "minimum")


@dataclass
class Statement:
    """`change` is the word for the way the series goes; `topic` and `extreme` are taken over from earlier clauses."""

    sentence: str
    clause: Clause
    label: list[Token]
    channels: tuple[int, ...]
    names: list[str]
    others: list[str]
    place: Place
    figures: list[Figure]
    eventful: bool
    change: Token | None = None
    topic: Token | None = None
    extreme: Token | None = None
    phase: str = ""
    foreign: bool = False  # its subject is not the series

    def __post_init__(self) -> None:
        subject = self.clause.first("driver", "method", "channel", "amount", "event", *PREDICATES)
        self.foreign = subject is not None and subject.tag in ("driver", "method")
        if "channel" not in self.clause.tags and self.label and self.label[-1].tag in ("driver", "method"):
            self.foreign = True

    @property
    def negated(self) -> bool:
        """Whether a "not" stands before the clause's first predicate or figure."""
        first = self.clause.first("not", "amount", *(PREDICATES - {"hold"}))
        return (first is not None and first.tag == "not") != (self.clause.link == "not")


def claims_of(statement: Statement, timeline: Timeline) -> Iterator[Claim]:
    if statement.place.lost:
        return
    tags = statement.clause.tags
    hedged = "hedge" in tags or any(token.word == "aside" for token in (*statement.clause.tokens, *statement.label))
    relations = list(_relations(statement))
    for fields in relations:
        yield Claim(sentence=statement.sentence, hedged=hedged, **fields)
    found = [*_cycles(statement, timeline), *_extremes(statement), *_levels(statement)]
    if not any(fields["direction"] in ("up", "down", "") for fields in relations):
        found += _changes(statement, timeline)
    for fields in found:
        for name in statement.names or [""]:
            yield Claim(sentence=statement.sentence, channel=name, hedged=hedged, **fields)


def _relations(statement: Statement) -> Iterator[_Fields]:
    names = [*statement.names, *statement.others]
    word = statement.clause.first("relation")
    if len(names) < 2 or statement.clause.link == "not":
        return
    pair = {"kind": "relation", "channel": names[0], "other": names[1], "negated": statement.negated}
    if word:
        opposite = any(token.tag == "relation" and token.value == "opposite" for token in statement.clause.tokens)
        if opposite or word.word != "mirror":  # a mirror may copy or invert
            yield pair | {"direction": "opposite" if opposite else "together"}
    elif statement.others and statement.change and statement.change.tag == "rank":
        yield pair | {"direction": statement.change.value, "steps": statement.place.steps}


def _cycles(statement: Statement, timeline: Timeline) -> Iterator[_Fields]:
    clause = statement.clause
    word = clause.first("cycle") or (statement.topic if statement.topic and statement.topic.tag == "cycle" else None)
    labelled = word is None and any(token.tag == "cycle" and not token.value for token in statement.label)
    per, fate = clause.first("per"), clause.first("fate")
    if labelled and clause.tags.isdisjoint(PREDICATES - {"fate"}) and (fate or "not" in clause.tags):
        word = Token("cycle", "", "")
    if word is None or (word.value == "bare" and not per and "time" not in clause.tags):
        return
    if fate and fate.value not in ("continue", "stop"):
        return
    denied = ("not" in clause.tags or clause.link == "not") != (fate is not None and fate.value == "stop")
    if denied and (statement.change or "effect" in clause.tags or ("flat" in clause.tags and word.value == "bare")):
        return
    if denied or fate or "hold" in clause.tags or "relation" in clause.tags or clause.tense == "future":
        period = round(timeline.length(per.value)) if per else 0
        if period != 1:
            yield {"kind": "cycle", "period": period, "negated": denied}


def _extremes(statement: Statement) -> Iterator[_Fields]:
    word = statement.clause.first("extreme")
    if word is None and statement.clause.tags.isdisjoint(PREDICATES):
        word = next((token for token in statement.label if token.tag == "extreme"), None)
    where = statement.place
    change = statement.change
    if word is None or not where.steps or statement.negated or (change and change.value != word.value):
        return
    if where.relation == "span" and (change or len(where.steps) > 12):
        return
    strength = "sharp" if word.word.endswith(_SUPERLATIVES) else ""
    yield {"kind": "extreme", "direction": word.value, "steps": where.steps, "strength": strength}


def _levels(statement: Statement) -> Iterator[_Fields]:
    clause, where, change = statement.clause, statement.place, statement.change
    named = statement.extreme or next((t for t in statement.label[::-1] if t.tag in ("statistic", "extreme")), None)
    for figure in statement.figures:
        if figure.role == "size":
            continue
        statistic = figure.statistic or (named and {"up": "max", "down": "min"}.get(named.value, named.value))
        low, high, steps = figure.low, figure.high, where.steps
        if figure.role in ("up", "down"):
            crosses = (change is not None and change.tag != "rank") or not clause.tags.isdisjoint(("reach",))
            if statement.negated:
                low, high, statistic = high, low, "all"
            elif statistic in (None, "", "typical"):
                statistic = "all" if "hold" in clause.tags else "typical"
                if crosses and "hold" not in clause.tags:
                    statistic = "max" if figure.role == "up" else "min"
        elif statement.negated:
            continue
        elif figure.role == "from":
            if where.recurring or statement.phase == "then" or statement.eventful or statistic in ("max", "min"):
                continue
            if steps or not any(other.role == "to" for other in statement.figures):
                continue
            statistic = "start"
        elif statistic in (None, "", "typical"):
            statistic = "typical"
            if change and change.tag != "rank" and (statement.phase == "first" or change.tag == "jolt"):
                statistic = (
                    "typical" if steps and where.relation != "span" else "max" if change.value == "up" else "min"
                )
            elif statement.eventful and not steps:
                continue
            elif figure.role == "to" and not where.recurring and (not steps or where.relation == "span"):
                statistic = "end"
        yield {"kind": "level", "statistic": statistic, "low": low, "high": high, "steps": steps}


def _changes(statement: Statement, timeline: Timeline) -> Iterator[_Fields]:
    clause, where = statement.clause, statement.place
    change = statement.change or (statement.topic if statement.topic and statement.topic.tag == "move" else None)
    negated = statement.negated
    flat = clause.first("flat")
    if flat and (change is None or (flat.value != "adjective" and flat is clause.first("flat", "move", "jolt"))):
        yield from _flat(statement, flat)
        return
    if change is None:
        if negated and "effect" in clause.tags and statement.eventful and where.steps and not where.recurring:
            yield {"kind": "event", "direction": "flat", "steps": where.steps}
        return
    direction = change.value
    if (fate := clause.first("fate")) and fate.value != "continue":
        if fate.value != "reverse" or negated or change.tag != "move":
            return
        direction = (
            direction if change is not statement.topic and _follows(clause, fate, change) else _OPPOSITE[direction]
        )
    elif flat and flat.value == "late":
        statement.phase = statement.phase or "first"
    bounds = any(figure.role in ("up", "down") for figure in statement.figures)
    if (negated and statement.figures) or (bounds and not where.steps):
        return
    size = next((figure for figure in statement.figures if figure.role == "size"), None)
    strength = clause.first("strength")
    fields: _Fields = {"direction": direction, "steps": where.steps, "negated": negated}
    if size:
        fields |= {"low": size.low, "high": size.high, "percent": size.percent}
    elif strength:
        fields["strength"] = strength.value
    returning = change.word.startswith(_RETURNS)
    brief = len(where.steps) <= max(3, timeline.length("day")) and not where.relation
    if statement.eventful and not returning and statement.phase != "then" and "after" not in clause.tags:
        if where.steps or not (negated or (change.tag == "move" and "trend" in clause.tags)):
            yield fields | {"kind": "event"}
    elif where.steps and where.relation != "by" and (change.tag != "move" or (brief and not returning)):
        kind = "contrast" if where.recurring or where.versus else "event" if brief or change.tag == "jolt" else "trend"
        yield fields | {"kind": kind, "versus": where.versus}
    elif change.tag == "jolt" and not where.steps:
        if "cycle" not in clause.tags and "per" not in clause.tags and not negated:
            yield fields | {"kind": "trend", "phase": "any"}
    elif not (change.tag == "rank" and (where.versus or "cycle" in clause.tags or "extreme" in clause.tags)):
        yield fields | _trend(statement, size, timeline, returning)


def _trend(statement: Statement, size: Figure | None, timeline: Timeline, returning: bool) -> _Fields:
    clause, where = statement.clause, statement.place
    fields: _Fields = {"kind": "trend", "phase": statement.phase or ("then" if returning else "")}
    if "extreme" in clause.tags and not fields["phase"]:
        fields["phase"] = "any"
    if where.relation == "by" and not where.recurring:
        fields["steps"] = tuple(range(1, where.steps[-1] + 1)) if where.steps[-1] < timeline.horizon else ()
    if where.versus:
        fields["versus"] = where.versus
    per = clause.first("per")
    if size and (unit := size.rate or (per and per.value)):
        fields["period"] = max(1, round(timeline.length(unit)))
    if baseline := clause.first("baseline"):
        fields["baseline"] = baseline.value
    elif any(t.tag == "time" and t.value.kind == "past" and t.value.unit == "year" for t in clause.tokens):
        fields["baseline"] = "cycle"
    return fields


def _flat(statement: Statement, word: Token) -> Iterator[_Fields]:
    clause, where = statement.clause, statement.place
    if where.recurring or (word.value == "adjective" and not clause.tags.isdisjoint(("cycle", "relation", "fate"))):
        return
    if (
        "cycle" in clause.tags
        and clause.first("cycle", "flat") is not word
        and "aside" not in map(_word, clause.tokens)
    ):
        return
    phase = statement.phase or ("then" if word.value == "late" else "")
    steps = where.steps if where.relation != "by" else ()
    yield {"kind": "trend", "direction": "flat", "steps": steps, "phase": phase, "negated": statement.negated}


def _word(token: Token) -> str:
    return token.word


def _follows(clause: Clause, first: Token, second: Token) -> bool:
    """Tells "reverses and falls" from "the rise reverses" and "reverses the rise"."""
    start, stop = clause.tokens.index(first), clause.tokens.index(second)
    return start < stop and not any(
        token.tag in ("article", "this", "of", "past") for token in clause.tokens[start:stop]
    )
