"""Tell what each number in a clause is: the size of a change, a level, a bound, or nothing to check."""

import re
from collections.abc import Sequence
from typing import NamedTuple, get_args

from ...protocol import ForecastView
from .claim import Statistic
from .clauses import CHANGES, TIMES, Clause
from .timeline import Timeline
from .times import When
from .tokens import Token

STATISTICS: dict[str, Statistic] = {"up": "max", "down": "min", **{name: name for name in get_args(Statistic)}}

_PASSED_OVER = frozenset({"about", "article", "strength", "join", "future", "hedge"})
_LEVEL_CUES = frozenset({"to", "at", "from", "side", "hold", "reach", "between"})
_IN_PERCENT = re.compile(r"%|percent|pct|utili[sz]|occupancy|humidity|\bcpu|\brate\b|_rate|share|usage", re.IGNORECASE)


class Figure(NamedTuple):
    """`role` is size, ratio, level, from, to, up (at least) or down (at most). `rate` is the unit in "2 a day"."""

    role: str
    low: float | None
    high: float | None
    percent: bool = False
    sign: int = 0
    rate: str = ""
    statistic: Statistic | None = None


class Scale(NamedTuple):
    """A history's least and greatest value, what 1% is in its units (0 unless they are percentages), and its ends."""

    low: float
    high: float
    one_percent: float
    first: float
    last: float
    steps: int  # of the horizon

    def holds(self, value: float) -> bool:
        margin = max(self.high - self.low, 0.2 * abs(self.high)) / 2
        return self.low - margin <= value <= self.high + margin


def scales(view: ForecastView) -> list[Scale]:
    found, width = [], min(view.description.season, len(view.history))
    for name, values in zip(view.description.channels, view.history.T.tolist(), strict=True):
        low, high = min(values), max(values)
        in_percent = low >= 0 and high <= 100 and _IN_PERCENT.search(f"{name} {view.description.text}")
        one_percent = 0 if not in_percent else 0.01 if high <= 1 else 1
        found.append(
            Scale(low, high, one_percent, sum(values[:width]) / width, sum(values[-width:]) / width, view.horizon)
        )
    return found


def with_years(written: Sequence[Token], timeline: Timeline, scales: list[Scale]) -> list[Token]:
    """Read 2024 as a year, where it is near the horizon's and either no value of the series or follows "in"."""
    tokens = list(written)
    for at, token in enumerate(tokens):
        if token.tag != "amount" or len(token.word) != 4 or not token.word.isdigit() or not timeline.year:
            continue
        year = int(token.word)
        dated = tokens[at - 1].word in ("in", "for", "through", "into", "during") or tokens[at - 1].tag == "time"
        near = token.value.low == year and not token.value.percent and -40 <= year - timeline.year <= 20
        if near and ((dated and at > 0) or not any(scale.holds(year) for scale in scales)):
            when = When("year", year, year) if year >= timeline.year else When("past", 1, 1, "year")
            tokens[at] = Token("time", when, token.word)
    return tokens


def figures(clause: Clause, scale: Scale, changing: bool) -> list[Figure]:
    """`changing` says that the clause takes its verb of change from the one before."""
    found: list[Figure] = []
    if "amount" not in clause.tags and "factor" not in clause.tags:
        return found
    tokens = clause.tokens
    changing |= not clause.tags.isdisjoint(CHANGES)
    summing = not clause.tags.isdisjoint(("over", "duration", "statistic"))
    relative = any(token.tag == "than" for token in clause.label)  # "Against the average: Monday +3, Tuesday -2"
    if "times" in clause.tags and not clause.tags.isdisjoint(("formula", "fate")):  # "40 + 2 × CPU", "repeat ×4"
        return found
    for at, token in enumerate(tokens):
        before = [t for t in tokens[max(0, at - 8) : at] if t.tag not in _PASSED_OVER][::-1]
        after = [t for t in tokens[at + 1 : at + 6] if t.tag != "about"]
        if token.tag == "factor" and not any(t.tag in ("extreme", "cycle") for t in after[:2]):
            if size := _factor(float(token.value), float(token.value)):
                bounded = before and before[0].tag == "side"
                beyond = bounded and (before[0].value == "up") == (size.sign > 0)
                found.append(size._replace(high=None) if beyond else size._replace(low=None) if bounded else size)
        elif token.tag == "amount" and "scaling" in clause.tags and _is_multiplier(token, before):
            found += filter(None, [_factor(token.value.low, token.value.high)])
        elif token.tag == "amount" and not _of_something_else(before, after):
            figure = _figure(token, before, after, scale, changing, relative)
            if figure and (figure.role in ("size", "ratio") or _plausible(figure, scale, before)):
                found.append(figure)
            elif figure and summing and figure.low and 0.5 < figure.low / (scale.steps * scale.last or 1) < 2:
                found.append(figure._replace(statistic="total"))
    return found


def _of_something_else(before: list[Token], after: list[Token]) -> bool:
    for token in before[:4]:
        if token.tag in ("method", "driver", "than", "or"):
            return True
        if token.tag not in ("of", "at", "present", "word", "side", "amount"):
            break
    return bool(after) and (after[0].tag in ("method", "driver", "event") or after[0].word == "off")


def _figure(
    token: Token, before: list[Token], after: list[Token], scale: Scale, changing: bool, relative: bool
) -> Figure | None:
    low, high, percent, sign, multiple = token.value
    greatest = max(4 * scale.high, -4 * scale.low, 2 * scale.steps * scale.last)
    while multiple >= 1000 and high > greatest:  # "4 million", of a series that is kept in thousands
        low, high, multiple = low / 1000, high / 1000, multiple / 1000
    if any(t.tag == "times" for t in (*before[:1], *after[:1])):
        return _factor(low, high) if not any(t.tag == "amount" for t in (*before[:2], *after[:2])) else None
    cue = before[0].tag if before else ""
    earlier = before[1].tag if len(before) > 1 else ""
    rest = [t for t in after if t.tag not in ("word", "channel")] or [Token("", None, "")]
    rates = [t for t in (*rest[: 2 if rest[0].tag in CHANGES else 1], *before[2:3]) if t.tag == "per"]
    rate = rates[0].value if rates and (rates[0] in rest or earlier in CHANGES) else ""
    if rate and len(rest) > 1 and rest[0].tag == "per" and rest[1].tag in ("rank", "side"):  # "50 a day lower"
        rate, rest = "", rest[1:]
    recalled = next((at for at, t in enumerate(before[:4]) if t.tag == "past" and t.value != "verb"), None)
    if recalled is not None and not percent and not any(t.tag in _LEVEL_CUES - {"from"} for t in before[recalled:]):
        return None  # "last week's 500" is no level of the horizon, but "stays at last week's 500" is
    if percent and before and before[0].word == "within":
        return None
    if percent and after and after[0].tag == "of":  # "60% of normal"
        if any(t.tag == "channel" for t in after[:3]):
            return Figure("ratio", low, high, True)
        if any(t.tag in ("usual", "time", "statistic") for t in after):
            return _factor(low / 100, high / 100)
        return None
    named = [t for t in (*before[:5], *after[:2]) if t.tag in ("statistic", "extreme")]
    statistic = STATISTICS[min(named, key=lambda t: t.value == "typical").value] if named else None
    compared = rest[0].tag in CHANGES | {"side"} and not (rest[0].tag == "jolt" and not percent and cue in ("to", "at"))
    if low == 0 and any(t.tag == "trend" for t in before):
        return None
    sized = (
        cue == "by"
        or compared
        or (sign > 0 or (sign < 0 and (percent or rate or (changing and cue not in _LEVEL_CUES and not statistic))))
        or (cue in CHANGES and not (before[0].tag == "rank" and not percent) and not _hedged_level(token, scale))
        or (cue == "of" and earlier in CHANGES | {"trend", "effect"})
        or (cue == "side" and earlier == "by")
        or (changing and rate != "" and cue != "to" and not scale.low * 0.7 <= low <= scale.high * 1.5)
        or (percent and not scale.one_percent)
        or relative
    )
    at_least = cue == "side" and before[0].value == "up"
    if sized:
        if not percent and low > 20 * max(scale.high, -scale.low):  # of another unit: pips, basis points
            return None
        if cue in ("hold", "from") or (cue == "side" and not changing):
            return None
        if cue == "side":
            return Figure("size", low if at_least else None, None if at_least else high, percent, sign, rate)
        return Figure("size", 0 if cue == "to" and earlier == "move" and percent else low, high, percent, sign, rate)
    unit = scale.one_percent if percent else 1
    low, high = sorted((low * unit * (sign or 1), high * unit * (sign or 1)))
    if cue == "side":
        return Figure(before[0].value, low if at_least else None, None if at_least else high, statistic=statistic)
    leaves = cue == "from" or (len(after) > 1 and after[0].word in ("→", "->") and after[1].tag == "amount")
    role = "from" if leaves else "to" if cue in ("to", "reach") or earlier == "reach" else "level"
    return Figure(role, low, high, statistic=statistic)


def _is_multiplier(token: Token, before: list[Token]) -> bool:
    return bool(before) and before[0].tag == "by" and not token.value.percent and token.value.high < 5


def _factor(low: float, high: float) -> Figure | None:
    """A multiplier, as in "×1.4"."""
    if high > 10 or low <= 1 <= high:
        return None
    sizes = sorted(round(100 * abs(end - 1), 6) for end in (low, high))
    return Figure("size", sizes[0], sizes[1], True, 1 if low > 1 else -1)


def _hedged_level(token: Token, scale: Scale) -> bool:
    """In "dips around 480", a figure as large as the series is a level."""
    return not token.value.percent and scale.low > 0 and token.value.low > 0.6 * scale.low > 0.2 * scale.high


def _plausible(figure: Figure, scale: Scale, before: list[Token]) -> bool:
    """A number far from the history's scale counts something else, unless the words say that it is a level."""
    value = figure.low if figure.low is not None else figure.high or 0
    cued = figure.role != "level" or figure.statistic or (before and before[0].tag in TIMES | {"hold", "at", "between"})
    reach = 8 if cued else 2.5
    span = scale.high - scale.low
    if scale.low - span <= value <= scale.high + span and (cued or scale.low <= 0):
        return True
    return scale.low / reach <= value <= scale.high * reach or (value == 0 and bool(cued))
