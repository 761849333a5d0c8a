"""Tell what each number in a clause is: the size of a change, a level, a bound, or nothing to check."""

import re
from typing import NamedTuple

from ...protocol import ForecastView
from .clauses import CHANGES, TIMES, Clause
from .tokens import Token

_PASSED_OVER = frozenset({"about", "article", "strength", "join", "future", "hedge"})
_IN_PERCENT = re.compile(r"%|percent|pct|utili[sz]|occupancy|humidity|\bcpu|\brate\b|_rate|share|usage", re.IGNORECASE)


class Figure(NamedTuple):
    """`role` is size, level, from, to, or a bound: up (at least) or down (at most). `rate` is the unit in "2 a day"."""

    role: str
    low: float | None
    high: float | None
    percent: bool = False
    sign: int = 0
    rate: str = ""
    statistic: str = ""


class Scale(NamedTuple):
    """The least and the greatest value of a history, and what 1% is in its units (0 unless they are percentages)."""

    low: float
    high: float
    one_percent: float


def scales(view: ForecastView) -> list[Scale]:
    found = []
    ends = zip(view.history.min(axis=0).tolist(), view.history.max(axis=0).tolist(), strict=True)
    for name, (low, high) in zip(view.description.channels, ends, strict=True):
        in_percent = low >= 0 and high <= 100 and _IN_PERCENT.search(f"{name} {view.description.text}")
        found.append(Scale(low, high, 0 if not in_percent else 0.01 if high <= 1 else 1))
    return found


def figures(clause: Clause, scale: Scale, changing: bool) -> list[Figure]:
    """`changing` says that the clause takes its verb of change from the one before."""
    found: list[Figure] = []
    if "amount" not in clause.tags and "factor" not in clause.tags:
        return found
    tokens = clause.tokens
    changing |= not clause.tags.isdisjoint(CHANGES)
    for at, token in enumerate(tokens):
        before = [t for t in tokens[max(0, at - 6) : at] if t.tag not in _PASSED_OVER][::-1]
        after = [t for t in tokens[at + 1 : at + 5] if t.tag != "about"]
        if token.tag == "factor" and not (after and after[0].tag == "word" and token.word in ("double", "half")):
            change = 100 * (float(token.value) - 1)
            found.append(Figure("size", abs(change), abs(change), True, 1 if change > 0 else -1))
        elif token.tag == "amount" and not _of_something_else(before, after):
            figure = _figure(token, before, after, scale, changing)
            if figure and (figure.role == "size" or _plausible(figure, scale, before, token)):
                found.append(figure)
    return found


def _of_something_else(before: list[Token], after: list[Token]) -> bool:
    for token in before[:4]:
        if token.tag in ("method", "driver", "than", "or"):
            return True
        if token.tag not in ("of", "at", "present", "word", "side", "amount"):
            break
    return bool(after) and (after[0].tag in ("method", "driver", "event") or after[0].word == "off")


def _figure(token: Token, before: list[Token], after: list[Token], scale: Scale, changing: bool) -> Figure | None:
    low, high, percent, sign = token.value
    cue = before[0].tag if before else ""
    earlier = before[1].tag if len(before) > 1 else ""
    rest = [t for t in after if t.tag not in ("word", "channel")] or [Token("", None, "")]
    rate = rest[0].value if rest[0].tag == "per" else ""
    if cue != "from" and any(t.tag == "past" and t.value != "verb" for t in before[:3]) and not percent:
        return None
    if percent and after and after[0].tag == "of":  # "60% of normal"
        if any(t.tag in ("usual", "time", "statistic", "channel") for t in after):
            return Figure("size", *sorted((abs(low - 100), abs(high - 100))), True, 1 if low > 100 else -1)
        return None
    compared = rest[0].tag in CHANGES | {"side"} and not (rest[0].tag == "jolt" and not percent and cue in ("to", "at"))
    sized = (
        cue == "by"
        or compared
        or (sign > 0 or (sign < 0 and (percent or (scale.low >= 0 and cue not in ("to", "at") and changing))))
        or (cue in CHANGES and not (before[0].tag == "rank" and not percent) and not _hedged_level(token, scale))
        or (cue == "of" and earlier in CHANGES | {"trend", "effect"})
        or (cue == "side" and earlier == "by")
        or (changing and rate != "" and cue != "to" and not scale.low * 0.7 <= low <= scale.high * 1.5)
        or (percent and not scale.one_percent)
    )
    if sized:
        if cue in ("hold", "from") or (cue == "side" and not changing):
            return None
        if cue == "side":
            return Figure("size", *((low, None) if before[0].value == "up" else (None, high)), percent, sign, rate)
        return Figure("size", 0 if cue == "to" and earlier == "move" and percent else low, high, percent, sign, rate)
    unit = scale.one_percent if percent else 1
    low, high = sorted((low * unit * (sign or 1), high * unit * (sign or 1)))
    named = [t for t in (*before[:5], *after[:2]) if t.tag in ("statistic", "extreme")]
    statistic = "" if not named else {"up": "max", "down": "min"}.get(named[0].value, named[0].value)
    if cue == "side":
        return Figure(before[0].value, *((low, None) if before[0].value == "up" else (None, high)), statistic=statistic)
    role = "from" if cue == "from" else "to" if cue in ("to", "reach") or earlier == "reach" else "level"
    return Figure(role, low, high, statistic=statistic)


def _hedged_level(token: Token, scale: Scale) -> bool:
    """In "dips around 480", a figure as large as the series is a level."""
    return not token.value.percent and scale.low > 0 and token.value.low > 0.6 * scale.low > 0.2 * scale.high


def _plausible(figure: Figure, scale: Scale, before: list[Token], token: Token) -> bool:
    """A number far from the history's scale counts something else, unless the words say that it is a level."""
    value = figure.low if figure.low is not None else figure.high or 0
    if token.word.isdigit() and len(token.word) == 4 and 1900 <= value <= 2100 and before and before[0].word in _YEARS:
        return False
    cued = figure.role != "level" or figure.statistic or (before and before[0].tag in TIMES | {"hold", "at", "between"})
    reach = 8 if cued else 2.5
    span = scale.high - scale.low
    if scale.low - span <= value <= scale.high + span and (cued or scale.low <= 0):
        return True
    return scale.low / reach <= value <= scale.high * reach or (value == 0 and bool(cued))


_YEARS = frozenset({"in", "of", "for", "through", "into", "during", "early", "late"})
