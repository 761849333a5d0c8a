"""Read a clause's figures as levels.

A figure is held to the mean, the end or the like only where the words say so. Any other has only to occur somewhere on
the path: a wrong guess at what it stands for would fail a sound trace.
"""

from collections.abc import Iterator

from .claim import Claim, Statistic
from .clauses import PREDICATES
from .figures import STATISTICS, Figure
from .statement import Statement

_CUES = PREDICATES | {"about", "at", "to", "between", "statistic", "channel", "series", "per"}
_NAMING = ("statistic", "extreme")


def level_claims(statement: Statement, blank: Claim) -> Iterator[Claim]:
    clause, steps = statement.clause, statement.place.steps
    named = statement.extreme or next(
        (t for t in statement.label[::-1] if t.tag in _NAMING or t.word in ("high", "low")), None
    )
    for figure in statement.figures:
        if figure.role in ("size", "ratio") or (statement.negated and figure.role not in ("up", "down")):
            continue
        low, high = figure.low, figure.high
        statistic = figure.statistic or (STATISTICS.get(named.value) if named and not statement.listed else None)
        if figure.role in ("up", "down"):
            statistic = _bound(statement, figure, statistic)
            low, high = (high, low) if statement.negated else (low, high)
        elif figure.role == "from":
            if steps or statement.phase == "then" or statement.eventful or statistic in ("max", "min"):
                continue
            statistic = "start"
        elif statistic in (None, "typical") or (statement.listed and statistic != "mean"):
            statistic = _unnamed(statement, figure, statistic is not None)
        travels = figure.role == "to" and statement.figures[0].role == "from" and not statement.eventful
        if travels and steps and not statement.place.relation:  # the time may be that of either figure
            yield blank.but(kind="level", statistic="some", low=low, high=high)
            continue
        if statistic == "typical" and not steps and "hold" in clause.tags and figure.role == "level":
            yield blank.but(kind="trend", direction="flat", phase=statement.phase)
        if statistic:
            yield blank.but(kind="level", statistic=statistic, low=low, high=high, steps=steps)


def _bound(statement: Statement, figure: Figure, statistic: Statistic | None) -> Statistic:
    tags, change = statement.clause.tags, statement.change
    if statement.negated:
        return "all"
    if statistic not in (None, "typical"):
        return statistic or "typical"
    each = any(token.word in ("each", "every", "both") for token in statement.clause.tokens) and "per" not in tags
    if ("hold" in tags and not statement.phase) or (each and statement.place.steps):
        return "all"
    moving = (change is not None and change.tag != "rank") or "reach" in tags
    return "some" if moving or statement.phase or statement.listed else "typical"


def _unnamed(statement: Statement, figure: Figure, is_level: bool) -> Statistic | None:
    """What a figure stands for, with no word such as "average" or "peak" beside it."""
    clause, where, change = statement.clause, statement.place, statement.change
    moving = change is not None and change.tag != "rank"
    if figure.role == "to" and not where.recurring and (not where.steps or where.relation == "span"):
        if any(token.value == "end" for token in clause.tokens):
            return "end"
        if change is None or "reach" in clause.tags or (statement.eventful and change.tag != "jolt"):
            return "end" if "flat" in clause.tags else "some"
        if change.tag == "jolt" or statement.phase == "first":
            return "max" if change.value == "up" else "min"
        return "end"
    if (flat := clause.first("flat")) and flat.value == "late" and not where.steps and statement.phase != "first":
        return "end"
    if statement.listed or (moving and where.relation == "span") or (not where.steps and statement.phase):
        return "some"
    if figure.low != figure.high and not clause.tags.isdisjoint(("hold", "between")):
        return "all"
    if where.steps:
        return "typical"
    framed = any(token.tag in ("channel", "series", "statistic", "future") for token in statement.label)
    if clause.tags.isdisjoint(_CUES) and clause.tense != "future" and not framed:
        return None  # a bare number
    steady = not clause.tags.isdisjoint(("hold", "flat"))
    if moving or (statement.eventful and not steady):
        return "some"
    stated = "future" in clause.tags or (clause.link in ("", "label") and bool(statement.label))
    return "typical" if is_level or steady or (stated and "reach" not in clause.tags) else "some"
