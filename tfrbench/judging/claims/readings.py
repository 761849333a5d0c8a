"""Turn a statement into claims."""

from collections.abc import Iterator, Sequence

from .claim import Baseline, Claim, Direction
from .clauses import PREDICATES, Clause
from .levels import level_claims
from .statement import Statement
from .timeline import Timeline
from .tokens import Token

_OPPOSITE: dict[str, Direction] = {"up": "down", "down": "up"}
_RETURNS = ("recover", "rebound", "bounc", "pull", "correct", "retreat", "giv", "subsid", "reced", "refill")
_SUPERLATIVES = ("highest", "lowest", "busiest", "quietest", "strongest", "weakest", "slowest", "best", "biggest")


def claims_of(statement: Statement, sentence: str, names: Sequence[str], timeline: Timeline) -> Iterator[Claim]:
    if statement.place.lost:
        return
    words = [token.word for token in (*statement.clause.tokens, *statement.label)]
    blank = Claim(sentence=sentence, kind="trend", hedged="hedge" in statement.clause.tags or "aside" in words)
    relation = _relation(statement, blank, names)
    if relation:
        yield relation
    for name in [names[channel] for channel in statement.channels] or [""]:
        blank = blank.but(channel=name)
        yield from _cycle(statement, blank, timeline)
        yield from _extreme(statement, blank, timeline)
        yield from level_claims(statement, blank)
        if not relation or relation.direction in ("together", "opposite"):
            yield from _same(statement, blank)
            yield from _change(statement, blank, timeline)


def _relation(statement: Statement, blank: Claim, names: Sequence[str]) -> Claim | None:
    clause, pair = statement.clause, (*statement.channels, *statement.others)
    if len(pair) < 2 or clause.link == "not":
        return None
    claim = blank.but(kind="relation", channel=names[pair[0]], other=names[pair[1]], negated=statement.negated)
    if ratio := next((figure for figure in statement.figures if figure.role == "ratio"), None):
        return claim.but(low=ratio.low, high=ratio.high, percent=True)
    if word := clause.first("relation", "alike"):
        opposite = any(token.tag == "relation" and token.value == "opposite" for token in clause.tokens)
        mirrors = word.word.startswith("mirror")  # a mirror may copy or invert
        return claim.but(direction="opposite" if opposite else "together") if opposite or not mirrors else None
    if statement.others and statement.change and statement.change.tag == "rank":
        return claim.but(direction=statement.change.value, steps=statement.place.steps)
    return None


def _cycle(statement: Statement, blank: Claim, timeline: Timeline) -> Iterator[Claim]:
    clause, topic = statement.clause, statement.topic
    word = clause.first("cycle") or (topic if topic and topic.tag == "cycle" else None)
    per, fate = clause.first("per"), clause.first("fate")
    if word is None and clause.tags.isdisjoint(PREDICATES - {"fate"}) and (fate or "not" in clause.tags):
        word = next((token for token in statement.label if token.tag == "cycle" and not token.value), None)
    if word is None or (word.value == "bare" and not per and clause.tags.isdisjoint(("time", "usual"))):
        return
    if fate and fate.value not in ("continue", "stop"):
        return
    denied = statement.negated != (fate is not None and fate.value == "stop")
    if "not" in clause.tags and (statement.change or "effect" in clause.tags or "flat" in clause.tags or not denied):
        if not denied or clause.first("cycle", "effect", "flat", "move", "jolt") is not word:
            return  # "no change in the pattern"
    if denied or fate or not clause.tags.isdisjoint(("hold", "relation", "usual", "flat")) or clause.tense == "future":
        period = round(timeline.length(per.value)) if per else 0
        if period != 1:
            yield blank.but(kind="cycle", period=period, negated=denied)


def _extreme(statement: Statement, blank: Claim, timeline: Timeline) -> Iterator[Claim]:
    clause, where, change = statement.clause, statement.place, statement.change
    word = clause.first("extreme")
    if word is None and clause.tags.isdisjoint(PREDICATES):
        word = next((token for token in statement.label if token.tag == "extreme"), None)
    if word is None or not where.steps or statement.negated or (change and change.value != word.value):
        return
    if where.relation != "span" or not (change or len(where.steps) > 12):
        strength = "sharp" if word.word in _SUPERLATIVES else ""
        hours = [t.value for t in clause.tokens if t.tag == "time" and t.value.kind == "hour"]
        each = [tuple(sorted(set(timeline.steps([hour])) & set(where.steps))) for hour in hours if len(hours) > 1]
        for steps in [steps for steps in each if steps] or [where.steps]:  # "peaks at 8:00 and 17:00" is two claims
            yield blank.but(kind="extreme", direction=word.value, steps=steps, strength="" if each else strength)


def _same(statement: Statement, blank: Claim) -> Iterator[Claim]:
    """Reads "in line with last week" and "stays at the current level"."""
    clause = statement.clause
    if statement.change or statement.figures or statement.negated or statement.phase:
        return
    word = clause.first("alike", "hold", "flat")
    if word and clause.tags.isdisjoint(("cycle", "extreme", "trend", "event", "method")):
        after = clause.tokens[clause.tokens.index(word) + 1 :][:5]
        if any(t.tag in ("past", "baseline") or (t.tag == "time" and t.value.kind == "past") for t in after):
            yield blank.but(direction="same", steps=statement.place.steps, baseline=_baseline(clause))


def _change(statement: Statement, blank: Claim, timeline: Timeline) -> Iterator[Claim]:
    clause, where, topic, negated = statement.clause, statement.place, statement.topic, statement.negated
    change = statement.change or (topic if topic and topic.tag == "move" else None)
    flat = clause.first("flat")
    brief = 0 < len(where.steps) <= max(3, timeline.length("day")) and not where.relation and not where.recurring
    if flat and (change is None or (flat.value != "adjective" and flat is clause.first("flat", "move", "jolt"))):
        yield from _flat(statement, blank, flat)
        return
    if change is None:
        if negated and "effect" in clause.tags and where.steps and (brief or statement.eventful):
            yield blank.but(kind="event", direction="flat", steps=where.steps)
        return
    direction = _direction(statement, change)
    bounded = any(figure.role in ("up", "down") for figure in statement.figures)
    if not direction or (negated and statement.figures) or (bounded and (not where.steps or change.tag == "move")):
        return
    claim = blank.but(direction=direction, steps=where.steps, versus=where.versus, negated=negated)
    if size := statement.size:
        claim = claim.but(low=size.low, high=size.high, percent=size.percent)
    elif strength := clause.first("strength"):
        claim = claim.but(strength=strength.value)
    returning = change.word.startswith(_RETURNS)
    if statement.eventful and not returning and statement.phase != "then" and "after" not in clause.tags:
        if where.steps or (not negated and (size or change.tag == "jolt")):
            yield claim.but(kind="event")
        elif not negated:
            yield claim.but(phase="any")
    elif where.steps and where.relation != "by" and (change.tag != "move" or (brief and not returning)):
        compared = where.recurring or where.versus
        yield claim.but(kind="contrast" if compared else "event" if brief or change.tag == "jolt" else "trend")
    elif change.tag == "jolt" and not where.steps:
        if clause.tags.isdisjoint(("cycle", "per", "usual")) and not negated:
            yield claim.but(phase="any")
    elif not (change.tag == "rank" and (where.versus or not clause.tags.isdisjoint(("cycle", "extreme")))):
        yield _trend(statement, claim, timeline, returning or (flat is not None and flat.value == "late"))


def _direction(statement: Statement, change: Token) -> Direction:
    """Where the series goes, once "will reverse" or "will stop" has had its say."""
    clause, fate = statement.clause, statement.clause.first("fate")
    direction: Direction = change.value
    if fate is None or fate.value == "continue":
        return direction
    if fate.value != "reverse" or statement.negated or change.tag != "move":
        return ""
    if change is not statement.topic:  # "reverses and falls", but not "reverses the rise"
        start, stop = clause.tokens.index(fate), clause.tokens.index(change)
        if start < stop and not any(t.tag in ("article", "this", "of", "past") for t in clause.tokens[start:stop]):
            return direction
    return _OPPOSITE[direction]


def _trend(statement: Statement, claim: Claim, timeline: Timeline, turning: bool) -> Claim:
    clause, where, size = statement.clause, statement.place, statement.size
    steps, period, baseline = where.steps, 0, _baseline(clause)
    if where.relation == "by" and not (where.recurring and len(steps) > steps[-1] - steps[0] + 1):
        steps = tuple(range(1, steps[-1] + 1)) if steps[-1] < timeline.horizon else ()
    if size and size.rate and baseline != "cycle":
        period = max(1, round(timeline.length(size.rate)))
    phase = statement.phase or ("any" if "extreme" in clause.tags or "flat" in clause.tags else "")
    return claim.but(steps=steps, period=period, baseline=baseline, phase=phase or ("then" if turning else ""))


def _baseline(clause: Clause) -> Baseline:
    if word := clause.first("baseline"):
        return "cycle" if word.value == "cycle" else "history"
    yearly = any(t.tag == "time" and t.value.kind == "past" and t.value.unit == "year" for t in clause.tokens)
    return "cycle" if yearly else "recent"


def _flat(statement: Statement, blank: Claim, word: Token) -> Iterator[Claim]:
    clause, where = statement.clause, statement.place
    if where.recurring or (word.value == "adjective" and not clause.tags.isdisjoint(("cycle", "relation", "fate"))):
        return
    if statement.figures and (statement.size or statement.figures[0].role == "ratio"):  # "a steady 2% a week"
        if word.value == "adjective":
            return
    if "cycle" in clause.tags and not blank.hedged and clause.first("cycle", "flat") is not word:
        return  # "the pattern is unchanged"
    phase = statement.phase or ("then" if word.value == "late" else "")
    steps = where.steps if where.relation != "by" else ()
    yield blank.but(direction="flat", steps=steps, phase=phase, negated=statement.negated)
