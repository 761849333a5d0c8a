"""Find the steps of the horizon that a clause speaks of."""

from itertools import pairwise
from typing import NamedTuple

from .clauses import MODALS, TIMES, Clause
from .path import runs
from .timeline import Steps, Timeline
from .times import When
from .tokens import Token

_OPENINGS = (["the"], ["in", "the"], ["during", "the"])
_HOLIDAYS = ("weekend", "week", "period", "season", "holidays", "break")  # as in "the Thanksgiving weekend"
_BETWEEN = frozenset({"article", "about", "word", "statistic", "of", "usual", "past", "this"})


class Place(NamedTuple):
    """`relation` is by ("by Friday": `steps` are where a move ends), span (it runs through them) or empty.

    `lost` means that the clause names a time that is not in the horizon. `versus` is what `steps` are compared with.
    """

    steps: Steps = ()
    recurring: bool = False
    relation: str = ""
    versus: Steps = ()
    lost: bool = False


NOWHERE = Place()


def place(clause: Clause, label: list[Token], timeline: Timeline, last_named: Steps) -> Place:
    groups = _groups(_with_last_steps(clause)) if not clause.tags.isdisjoint(TIMES) else {}
    framing = [token for token in label if token.tag == "span" or (token.tag == "time" and token.value.kind != "past")]
    if (
        framing
        and not groups
        and any(token.tag in ("onward", "after", "before", "from", "until", "by") for token in label)
    ):
        groups, framing = _groups(label), []
    if not groups and not framing:
        return _lasting(clause, timeline) if "duration" in clause.tags else Place()

    def steps(role: str) -> Steps:
        return _steps(groups.get(role, []), timeline, last_named)

    horizon = timeline.horizon
    if any(_is_elsewhere(token, timeline) for tokens in groups.values() for token in tokens):
        return Place(lost=True)
    if len(groups) > 1 and len(steps("at")) == horizon:  # "tomorrow, until dawn"
        del groups["at"]
    if len(groups) == 1 and (length := _length(clause, timeline)):  # "for 3 days from 2 May"
        start = steps("at") or steps("from")
        if 0 < len(start) <= timeline.length("day") < length:
            return Place(tuple(range(start[0], min(horizon + 1, start[0] + length))))
    whens = [token.value for tokens in (*groups.values(), framing) for token in tokens if token.tag == "time"]
    recurring = bool(whens) and all(timeline.recurs(when) for when in whens)
    if "from" in groups and ("to" in groups or "until" in groups):
        start, stop = steps("from"), steps("to") or steps("until")
        if start and stop and stop[-1] >= start[0]:
            return Place(tuple(range(start[0], stop[-1] + 1)), False, "span", start)
        return Place(tuple(range(1, stop[-1] + 1)), False, "span") if stop else Place(lost=not start)
    if groups.keys() <= {"at", "than", "over"} or ("at" in groups and "by" not in groups):
        own = groups.get("at", []) + groups.get("over", [])
        if not own and not framing:
            return Place(versus=steps("than"))
        kinds = {token.value.kind for token in own if token.tag == "time"}
        own = own + [token for token in framing if token.tag == "span" or token.value.kind not in kinds]
        found = _repeated(_steps(own, timeline, last_named), label, timeline)
        if len(found) == horizon or (not found and all(when.kind == "same" for when in whens) and whens):
            return Place()
        spans = "over" in groups or any(token.tag == "span" for token in own)
        repeats = recurring or any(token.tag == "per" and token.value == "cycle" for token in label)
        return Place(found, repeats and bool(found), "span" if spans else "", steps("than"), not found)
    role = next(role for role in ("by", "until", "to", "after", "from", "before") if role in groups)
    found = steps(role)
    if not found:
        return Place(lost=role not in ("from", "after"))
    if role == "by" and not _is_one_run(found):  # "by midnight" is the next one
        found = tuple(next(run for run in runs(found) if run[0] > 1))
    if role == "by" or (recurring and not _is_one_run(found)):
        return Place(found, recurring, "by" if role == "by" else "span")
    if role == "until" and recurring and all(when.kind == "hour" for when in whens):
        found = found[: (len(found) + 1) // 2]  # "until noon" ends before the last hour that may be called noon
    first, last = {
        "until": (1, found[-1]),
        "to": (1, found[-1]),
        "before": (1, found[0] - 1),
        "after": (min(horizon, found[-1] + 1), horizon),
        "from": (found[0], horizon),
    }[role]
    if (first, last) == (1, horizon):
        return Place()
    return Place(tuple(range(first, last + 1)), False, "span", lost=last < first)


def _lasting(clause: Clause, timeline: Timeline) -> Place:
    """Reads "for five steps" and "after three weeks" as counted from the cutoff."""
    at = next(at for at, token in enumerate(clause.tokens) if token.tag == "duration")
    length = clause.tokens[at].value
    words = [token.word for token in clause.tokens[max(0, at - 3) : at] if token.tag not in ("about", "article")]
    if clause.link == "then" or not clause.tags.isdisjoint(("event", "jolt")) or not words:
        return Place()
    if words[-1] not in ("for", "after", "in"):
        return Place()
    if clause.tense != "future" and length.first * timeline.length(length.unit) > 1.5 * timeline.horizon:
        return Place(lost=True)  # "flat for four years"
    first = 1 if words[-1] == "for" else length.first
    steps = timeline.steps([When("count", first, length.first, length.unit)])
    if words[-1] == "after" and steps and "extreme" not in clause.tags:
        steps = tuple(range(steps[-1], timeline.horizon + 1))
    if len(steps) in (0, timeline.horizon):
        return Place()
    return Place(steps, relation="by" if words[-1] == "in" else "" if "extreme" in clause.tags else "span")


def _is_elsewhere(token: Token, timeline: Timeline) -> bool:
    """With a horizon of two weeks, "the first month" is the history's."""
    if token.tag == "time" and token.value.kind == "unplaced":
        return True
    counted = token.word == "first" and token.tag == "time" and token.value.kind == "count"
    return counted and bool(token.value.last * timeline.length(token.value.unit) > 1.5 * timeline.horizon)


def _length(clause: Clause, timeline: Timeline) -> int:
    """The steps in "for three days", "a three-day sale" or "the week of"."""
    for before, token in pairwise(clause.tokens):
        if token.tag == "duration" and (before.word in ("for", "a") or before.tag == "lasting"):
            return round(int(token.value.first) * timeline.length(token.value.unit))
        if before.tag == "time" and "holiday" in (before.value.kind, before.value.unit) and token.word in _HOLIDAYS:
            return round(5 * timeline.length("day"))
    return round(timeline.length("week")) if "week" in clause.tags else 0


def _with_last_steps(clause: Clause) -> list[Token]:
    """In "the last week will be the highest", the week is the horizon's last."""
    tokens = list(clause.tokens)
    if clause.tags.isdisjoint(("fate", "hold", "alike", "self", "past")) and any(
        t.word in (*MODALS, "forecast", "horizon") for t in tokens
    ):
        for at, token in enumerate(tokens):
            opening = [earlier.word for earlier in tokens[max(0, at - 2) : at]]
            if token.tag == "time" and (token.word, token.value.kind) == ("last", "past") and opening in _OPENINGS:
                tokens[at] = token._replace(value=When("count", -token.value.first, -1, token.value.unit))
    return tokens


def _groups(tokens: list[Token]) -> dict[str, list[Token]]:
    """The times of a clause, by the preposition that governs each."""
    groups: dict[str, list[Token]] = {}
    role, reaches = "at", any(token.tag in ("to", "until", "onward") for token in tokens)
    for before, token in pairwise([tokens[0], *tokens]):
        if token.tag in TIMES:
            if token.tag == "span" or token.value.kind != "past":
                ranged = token.tag == "span" or (role == "from" and _is_range(token.value))
                groups.setdefault("over" if ranged and role != "than" else role, []).append(token)
        elif token.tag == "from" and before.tag in ("amount", "move") and "at" in groups and not reaches:
            role = "than"  # "Q1 drops 20% from Q4"
        elif token.tag == "onward" and before.tag in TIMES and "at" in groups:
            groups["from"] = groups.pop("at")
        elif token.tag == "to" and "from" not in groups and before.tag != "move":
            role = "at"
        elif token.tag in ("than", "side", "alike", "times", "factor"):
            role = "than"
        elif token.tag in ("by", "until", "to", "after", "from", "before", "over"):
            role = token.tag
        elif token.tag not in _BETWEEN and not (token.tag == "at" and before.tag in ("than", "side")):
            role = "at"
    return groups


def _is_range(when: When) -> bool:
    """Whether "from" opens the time itself, as in "from February to July"."""
    return when.kind in ("weekday", "hour", "month", "date") and when.first != when.last and when.unit != "part"


def _steps(tokens: list[Token], timeline: Timeline, last_named: Steps) -> Steps:
    spans = {step for token in tokens if token.tag == "span" for step in timeline.between(*token.value)}
    whens: list[When] = [token.value for token in tokens if token.tag == "time"]
    if any(when.kind == "date" and not when.unit for when in whens):  # a date outranks a holiday's name
        whens = [when for when in whens if "holiday" not in (when.kind, when.unit)]
    if spans or not whens:
        return tuple(sorted(spans))
    return timeline.steps([when for when in whens if when.kind != "same"]) or (
        last_named if any(when.kind == "same" for when in whens) else ()
    )


def _repeated(steps: Steps, label: list[Token], timeline: Timeline) -> Steps:
    """Under "In each cycle of 12 steps", step 1 is also steps 13 and 25."""
    if not any(token.tag == "per" and token.value == "cycle" for token in label):
        return steps
    period = max(1, next((token.value.first for token in label if token.tag == "duration"), timeline.horizon))
    return tuple(sorted(later for step in steps for later in range(step, timeline.horizon + 1, period)))


def _is_one_run(steps: Steps) -> bool:
    return steps[-1] - steps[0] == len(steps) - 1
