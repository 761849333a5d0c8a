"""Turn a statement into claims."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from .claim import Baseline, Claim, Direction
from .clauses import PREDICATES, Clause, is_past
from .levels import level_claims
from .statement import Statement
from .timeline import Timeline
from .tokens import Token

OPPOSITE: dict[str, Direction] = {"up": "down", "down": "up"}
_BLANK = Claim(sentence="", kind="trend")
_RETURNS = ("recover", "rebound", "bounc", "pull", "correct", "retreat", "giv", "subsid", "reced", "refill")
_VIOLENT = ("plung", "plummet", "collaps", "crash", "soar", "skyrocket", "surg")
_SUPERLATIVES = ("highest", "lowest", "busiest", "quietest", "strongest", "weakest", "slowest", "best", "biggest")


def claims_of(statement: Statement, sentence: str, names: Sequence[str], timeline: Timeline) -> Iterator[Claim]:
    if statement.place.lost:
        return
    blank = _BLANK.but(sentence=sentence, hedged="hedge" in statement.clause.tags)
    relation = _relation(statement, blank, names)
    if relation:
        yield relation
    # In "200 units at a price of 8", nothing tells whose each figure is.
    shared = len(statement.channels) > 1 and ("channel" in statement.clause.tags or statement.listed)
    for name in [names[channel] for channel in statement.channels] or [""]:
        blank = blank.but(channel=name)
        yield from _cycle(statement, blank, timeline)
        yield from _extreme(statement, blank, timeline)
        if statement.figures:
            yield from level_claims(statement, blank.but(channel="") if shared else blank)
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
    side = clause.first("side") or statement.change
    if statement.others and side and side.tag in ("side", "rank"):
        return claim.but(direction=side.value, steps=statement.place.steps)
    return None


def _cycle(statement: Statement, blank: Claim, timeline: Timeline) -> Iterator[Claim]:
    clause, topic = statement.clause, statement.topic
    word = clause.first("cycle") or (topic if topic and topic.tag == "cycle" else None)
    per, fate = clause.first("per"), clause.first("fate")
    if word is None and (fate or "not" in clause.tags) and clause.tags.isdisjoint(PREDICATES - {"fate"}):
        word = next((token for token in statement.label if token.tag == "cycle" and not token.value), None)
    if word is None or (word.value == "bare" and not per and clause.tags.isdisjoint(("time", "usual"))):
        return
    if fate and fate.value not in ("continue", "stop"):
        return
    denied = statement.negated != (fate is not None and fate.value == "stop")
    if "not" in clause.tags and not (
        denied and clause.first("cycle", "effect", "flat", "move", "jolt") in (word, None)
    ):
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
    if (fate := clause.first("fate")) and fate.value == "stop":
        return
    if word and any(t.tag in ("side", "than", "from", "factor", "after", "before") for t in _before(clause, word)):
        return  # "well under the peak"
    if word is None or not where.steps or statement.negated or (change and change.value != word.value):
        return
    if where.relation != "span" or not (change or len(where.steps) > 12):
        strength = "sharp" if word.word in _SUPERLATIVES else ""
        hours = [t.value for t in clause.tokens if t.tag == "time" and t.value.kind == "hour"]
        each = [
            tuple(sorted(set(timeline.steps([hour])) & set(where.steps)))
            for hour in hours
            if len(hours) > 1 and not where.versus
        ]
        for steps in [steps for steps in each if steps] or [where.steps]:  # "peaks at 8:00 and 17:00" is two claims
            yield blank.but(kind="extreme", direction=word.value, steps=steps, strength="" if each else strength)


def _before(clause: Clause, word: Token) -> list[Token]:
    at = clause.tokens.index(word) if word in clause.tokens else 0
    return clause.tokens[max(0, at - 3) : at]


def _same(statement: Statement, blank: Claim) -> Iterator[Claim]:
    """Reads "in line with last week" and "stays at the current level"."""
    clause = statement.clause
    if statement.change or statement.figures or statement.negated or statement.phase:
        return
    word = clause.first("alike", "hold", "flat") or (clause.first("fate") if "at" in clause.tags else None)
    trailing = clause.link == "and" and word is clause.tokens[0]  # "+6% a year, in line with last year"
    if word and not trailing and clause.tags.isdisjoint(("cycle", "extreme", "trend", "event", "method")):
        if word.tag == "alike" and statement.place.steps and statement.place.versus:
            yield blank.but(
                kind="contrast", direction="flat", steps=statement.place.steps, versus=statement.place.versus
            )
        after = clause.tokens[clause.tokens.index(word) + 1 :][:6]
        yearly = word.tag == "flat" and _baseline(statement) == "cycle"
        if yearly or any(token.tag == "baseline" or is_past(token) for token in after):
            yield blank.but(direction="same", steps=statement.place.steps, baseline=_baseline(statement))


def _change(statement: Statement, blank: Claim, timeline: Timeline) -> Iterator[Claim]:
    clause, where, topic = statement.clause, statement.place, statement.topic
    negated = statement.negated and not _goes_on(statement)
    if not negated and (fate := clause.first("fate")) and fate.value == "continue":  # "the rise will not last"
        negated = any(token.tag == "not" for token in _before(clause, fate))
    change = statement.change or (topic if topic and topic.tag == "move" else None)
    flat = clause.first("flat")
    brief = 0 < len(where.steps) <= max(3, timeline.length("day")) and not where.relation and not where.recurring
    if flat and (change is None or (flat.value != "adjective" and flat is clause.first("flat", "move", "jolt"))):
        yield from _flat(statement, blank, flat)
        return
    if change is None:
        effect = clause.first("effect")
        ordinary = brief and not negated and not statement.figures and _ends_in_usual(clause)
        if ordinary or (
            effect and negated != (effect.value == "none") and where.steps and (brief or statement.eventful)
        ):
            yield blank.but(kind="event", direction="flat", steps=where.steps)
        elif not where.steps and _denies_trend(statement):
            yield blank.but(direction="flat", phase=statement.phase)
        return
    if negated and {token.value for token in clause.tokens if token.tag == "move"} == {"up", "down"}:
        yield blank.but(direction="flat", steps=where.steps)  # "no growth or decline"
        return
    direction = _direction(statement, change)
    if (
        where.recurring
        and change.tag != "move"
        and not negated
        and any(t.value == "stop" for t in clause.tokens if t.tag == "fate")
    ):
        yield blank.but(kind="contrast", direction="flat", steps=where.steps)  # "the weekend dip disappears"
    bounded = any(figure.role in ("up", "down") for figure in statement.figures)
    if not direction or (negated and statement.figures) or (bounded and (not where.steps or change.tag == "move")):
        return
    if _baseline(statement) == "cycle" and timeline.length("year") != timeline.length("cycle"):
        return  # a year earlier is not one cycle earlier
    claim = blank.but(direction=direction, steps=where.steps, versus=where.versus, negated=negated)
    if size := statement.size:
        claim = claim.but(low=size.low, high=size.high, percent=size.percent)
    elif strength := clause.first("strength"):
        claim = claim.but(strength=strength.value)
    elif change.word.startswith(_VIOLENT) and negated:
        claim = claim.but(strength="sharp")
    passing = brief and where.steps[0] > 1 and timeline.length("cycle") > 1
    returning = change.word.startswith(_RETURNS) or any(
        (a.tag in ("to", "reach") and b.tag == "usual") or b.word in ("again", "back")
        for a, b in pairwise(clause.tokens)
    )
    if where.steps and not where.versus and not where.relation and _baseline(statement) == "cycle":
        yield claim.but(baseline="cycle")
    elif size and size.rate and not where.steps:  # a rate is a trend's, whatever event drives it
        yield _trend(statement, claim, timeline, returning)
    elif statement.eventful and not returning and statement.phase != "then" and "after" not in clause.tags:
        if where.steps or (not negated and (size or change.tag == "jolt")):
            yield claim.but(kind="event")
        elif not negated:
            yield claim.but(phase="any")
    elif change.tag == "rank" and where.versus[:1] == (1,) and any(token.value == "end" for token in clause.tokens):
        yield claim.but(versus=())  # "higher at the end than at the start"
    elif where.steps and where.relation != "by" and (change.tag != "move" or (passing and not returning)):
        abnormal = change.tag == "jolt" or (brief and change.word not in ("high", "low"))
        compared = where.recurring or where.versus
        yield claim.but(kind="contrast" if compared else "event" if abnormal else "trend")
    elif change.tag == "jolt" and not where.steps and not (size and change.word.startswith(("lift", "rais"))):
        if clause.tags.isdisjoint(("cycle", "per", "usual")):
            yield claim.but(kind="event", strength="sharp") if negated else claim.but(phase="any")
    elif not (change.tag == "rank" and (where.versus or not clause.tags.isdisjoint(("cycle", "extreme")))):
        yield _trend(statement, claim, timeline, returning or (flat is not None and flat.value == "late"))


def _ends_in_usual(clause: Clause) -> bool:
    """Reads "29 November should be an ordinary Friday"."""
    pairs = pairwise(clause.tokens)
    return clause.tags.isdisjoint(PREDICATES - {"alike"}) and any(
        a.tag == "usual" and b.tag == "time" for a, b in pairs
    )


def _denies_trend(statement: Statement) -> bool:
    """Reads "no real drift", "Trend: none" and "I hold the level"."""
    clause = statement.clause
    if not clause.tags.isdisjoint(("cycle", "extreme", "amount", "side", "fate", "event")):
        return False
    if effect := clause.first("effect"):
        return (
            effect.value == "change"
            and statement.negated
            and not clause.tags.isdisjoint(("channel", "statistic", "series"))
        )
    if trend := clause.first("trend"):
        return any(token.word in ("no", "zero") for token in _before(clause, trend)) or clause.link == "not"
    if any(token.tag == "trend" for token in statement.label[-2:]):
        return clause.tokens[0].word == "none"
    return "hold" in clause.tags and "not" not in clause.tags and any(t.word == "level" for t in clause.tokens)


def _direction(statement: Statement, change: Token) -> Direction:
    """Where the series goes, once "will reverse" or "will stop" has had its say."""
    clause, fate = statement.clause, statement.clause.first("fate")
    direction: Direction = change.value
    if change.tag != "rank" and [token.word for token in clause.tokens[-2:]] in (["will", "end"], ["to", "end"]):
        return ""  # "the growth will end"
    if fate is None or fate.value == "continue" or fate.word == change.word or _goes_on(statement):
        return direction
    if fate.value == "brief" and statement.place.steps:
        return direction
    if fate.value != "reverse" or statement.negated or change.tag != "move":
        return ""
    if change in clause.tokens:  # "reverses and falls", but not "reverses the rise"
        start, stop = clause.tokens.index(fate), clause.tokens.index(change)
        if start < stop and not any(t.tag in ("article", "this", "of", "past") for t in clause.tokens[start:stop]):
            return direction
    return OPPOSITE[direction]


def _goes_on(statement: Statement) -> bool:
    """Reads "no sign of the growth stopping" as growth."""
    fate = statement.clause.first("fate")
    return fate is not None and fate.value in ("stop", "slow", "reverse") and "not" in statement.clause.tags


def _trend(statement: Statement, claim: Claim, timeline: Timeline, turning: bool) -> Claim:
    clause, where, size = statement.clause, statement.place, statement.size
    steps, period, baseline = where.steps, 0, _baseline(statement)
    if where.relation == "by" and not (where.recurring and len(steps) > steps[-1] - steps[0] + 1):
        steps = tuple(range(1, steps[-1] + 1)) if steps[-1] < timeline.horizon else ()
    if statement.phase == "then" and steps[:1] == (1,) and not where.versus:  # "then eases through November"
        steps = ()
    if size and size.rate and baseline != "cycle":
        period = max(1, round(timeline.length(size.rate)))
    phase = statement.phase or ("any" if "extreme" in clause.tags or "flat" in clause.tags else "")
    return claim.but(steps=steps, period=period, baseline=baseline, phase=phase or ("then" if turning else ""))


def _baseline(statement: Statement) -> Baseline:
    tokens = (*statement.clause.tokens, *statement.label)
    if word := next((token for token in tokens if token.tag == "baseline"), None):
        return "cycle" if word.value == "cycle" else "history"
    yearly = any(t.tag == "time" and t.value.kind == "past" and t.value.unit == "year" for t in tokens)
    return "cycle" if yearly else "recent"


def _flat(statement: Statement, blank: Claim, word: Token) -> Iterator[Claim]:
    clause, where = statement.clause, statement.place
    if where.recurring or (word.value == "adjective" and not clause.tags.isdisjoint(("cycle", "relation", "pace"))):
        return
    if _baseline(statement) == "cycle" and not statement.figures:
        return  # "flat on last year" is no claim of the slope
    if word.value == "adjective" and any(figure.role in ("size", "ratio") for figure in statement.figures):
        return  # "a steady 2% a week"
    if "cycle" in clause.tags and clause.first("cycle", "flat") is not word:
        return  # "the pattern is unchanged"
    phase = statement.phase or ("then" if word.value == "late" else "")
    steps = where.steps if where.relation != "by" else ()
    yield blank.but(direction="flat", steps=steps, phase=phase, negated=statement.negated)
