"""Tell what each number in a clause is: the size of a change, a level, a bound, or nothing to check."""

import re
from collections.abc import Sequence
from typing import NamedTuple, get_args

from ...protocol import ForecastView
from .claim import Statistic
from .clauses import CHANGES, TIMES, Clause, is_past
from .timeline import Timeline
from .times import When
from .tokens import Token

STATISTICS: dict[str, Statistic] = {"up": "max", "down": "min", **{name: name for name in get_args(Statistic)}}

_PASSED_OVER = frozenset({"about", "article", "strength", "join", "future", "hedge"})
_LEVEL_CUES = frozenset({"to", "at", "from", "side", "hold", "reach", "between"})
_IN_PERCENT = re.compile(r"%|percent|pct|utili[sz]|occupancy|humidity|\bcpu|\brate\b|_rate|share|usage", re.IGNORECASE)


class Figure(NamedTuple):
    """`role` is size, ratio, level, from, to, up (at least) or down (at most). `rate` is the unit in "2 a day".

    A `loose` size has no sign and no word such as "by", so it may be a level.
    """

    role: str
    low: float | None
    high: float | None
    percent: bool = False
    sign: int = 0
    rate: str = ""
    statistic: Statistic | None = None
    loose: bool = False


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
    if clause.tags.isdisjoint(("amount", "factor", "record")):
        return found
    tokens = clause.tokens
    changing |= not clause.tags.isdisjoint(CHANGES)
    relative = any(token.tag == "than" for token in clause.label)  # "Against the average: Monday +3, Tuesday -2"
    relative |= len(tokens) == 1 and any(token.word == "change" for token in clause.label)
    per = next((token.value for token in clause.label if token.tag == "per" and token.word == "per"), "")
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
        elif token.tag == "record":
            highest, lowest = (
                Figure("up", scale.high, None, statistic="max"),
                Figure("down", None, scale.low, statistic="min"),
            )
            found.append(highest if token.value == "up" else lowest)
        elif token.tag == "amount" and "scaling" in clause.tags and _is_multiplier(token, before):
            found += filter(None, [_factor(token.value.low, token.value.high)])
        elif token.tag == "amount" and not _of_something_else(before, after):
            figure = _figure(token, before, after, scale, changing, relative)
            if figure and (figure.role in ("size", "ratio") or _plausible(figure, scale, before)):
                found.append(figure._replace(rate=per) if per and not figure.rate else figure)
            elif figure and _sums(clause) and figure.low and 0.3 < figure.low / (scale.steps * scale.last or 1) < 2:
                found.append(figure._replace(statistic="total"))
    return found


def _sums(clause: Clause) -> bool:
    yearly = (t.word == "year" or (t.tag == "time" and t.value.kind == "year") for t in clause.tokens)
    return not clause.tags.isdisjoint(("over", "duration", "statistic")) or any(yearly)


def _of_something_else(before: list[Token], after: list[Token]) -> bool:
    for token in before[:4]:
        if token.tag in ("method", "driver", "than", "or"):
            return True
        if token.tag not in ("of", "at", "present", "word", "side", "amount"):
            break
    if [token.tag for token in after[:2]] == ["or", "amount"]:  # "748 / 906 / 810"
        return True
    return bool(after) and (after[0].tag in ("method", "driver", "event") or after[0].word == "off")


def _figure(
    token: Token, before: list[Token], after: list[Token], scale: Scale, changing: bool, relative: bool
) -> Figure | None:
    low, high, percent, sign, multiple = token.value
    greatest = max(4 * scale.high, -4 * scale.low, 2 * scale.steps * scale.last)
    while multiple >= 1000 and high > greatest:  # "4 million", of a series that is kept in thousands
        low, high, multiple = low / 1000, high / 1000, multiple / 1000
    if not percent and high > greatest and high % 100 == 0 and scale.holds(high / 1000):
        low, high = low / 1000, high / 1000
    if any(t.tag == "times" for t in (*before[:1], *after[:1])):
        return _factor(low, high) if not any(t.tag == "amount" for t in (*before[:2], *after[:2])) else None
    cue = before[0].tag if before else ""
    earlier = before[1].tag if len(before) > 1 else ""
    rest = [t for t in after if t.tag not in ("word", "channel")] or [Token("", None, "")]
    rates = [t for t in (*rest[: 2 if rest[0].tag in CHANGES else 1], *before[2:3]) if t.tag == "per"]
    rate = rates[0].value if rates and (rates[0] in rest or earlier in CHANGES) else ""
    if rate and len(rest) > 1 and rest[0].tag == "per" and rest[1].tag in ("rank", "side"):  # "50 a day lower"
        rate, rest = "", rest[1:]
    recalled = next((at for at, t in enumerate(before[:4]) if is_past(t) and t.value != "verb"), None)
    if recalled is not None and not percent and _governor(before[recalled:]) not in _LEVEL_CUES - {"from", "side"}:
        return None  # "last week's 500" is no level of the horizon, but "stays at last week's 500" is
    if percent and before and before[0].word == "within":
        return None
    if percent and after and after[0].tag == "of" and cue not in ("by", "move"):  # "60% of normal"
        if any(t.tag == "channel" for t in after[:3]):
            return Figure("ratio", low, high, True)
        if any(t.tag in ("usual", "time", "statistic") for t in after):
            return _factor(low / 100, high / 100)
        return None
    named = [t for t in (*before[:5], *after[:2]) if t.tag in ("statistic", "extreme")]
    named += [t for t in after[2:4] if t.value == "total" or (t.word == "end" and t.value in STATISTICS)]
    statistic = STATISTICS[min(named, key=lambda t: t.value == "typical").value] if named else None
    compared = rest[0].tag in CHANGES | {"side"} and not (rest[0].tag == "jolt" and not percent and cue in ("to", "at"))
    departs = [t.tag for t in after[:3]] == ["move", "to", "amount"] and not percent  # "206 rising to 242"
    compared &= not departs
    if low == 0 and any(t.tag == "trend" for t in before):
        return None
    sized = (
        cue == "by"
        or compared
        or (sign > 0 or (sign < 0 and (percent or rate or (changing and cue not in _LEVEL_CUES and not statistic))))
        or (cue in CHANGES and not (before[0].tag == "rank" and not percent))
        or (cue == "of" and earlier in CHANGES | {"trend", "effect"})
        or (cue == "side" and earlier == "by")
        or (changing and rate != "" and cue != "to" and not scale.low * 0.7 <= low <= scale.high * 1.5)
        or (percent and not scale.one_percent)
        or relative
        or (scale.one_percent and after and after[0].word in ("points", "pp", "percentage"))
    )
    at_least = cue == "side" and before[0].value == "up"
    if sized:
        if multiple >= 1000 and low > 3 * scale.high:
            low, high = low / 1000, high / 1000
        if not percent and low > 20 * max(scale.high, -scale.low):  # of another unit: pips, basis points
            return None
        if cue in ("hold", "from") or (cue == "side" and not changing):
            return None
        trailing = [t for t in after[-1:] if t.tag == "side" and t.word == "at"]  # "2% at most"
        if bound := before[:1] if cue == "side" else trailing:
            at_least = bound[0].value == "up"
            return Figure("size", low if at_least else None, None if at_least else high, percent, sign, rate)
        loose = not (sign or cue == "by" or relative) and (not percent or scale.one_percent == 1)
        low = 0 if cue == "to" and earlier == "move" and percent else low
        return Figure("size", low, high, percent, sign, rate, loose=loose)
    unit = scale.one_percent if percent else 1
    low, high = sorted((low * unit * (sign or 1), high * unit * (sign or 1)))
    if cue == "reach" and any(t.tag == "not" for t in before):  # "it never reaches 90"
        return Figure("up", low, None) if low > scale.last else Figure("down", None, high)
    if cue == "side":
        return Figure(before[0].value, low if at_least else None, None if at_least else high, statistic=statistic)
    leaves = cue == "from" or (len(after) > 1 and after[0].word in ("→", "->") and after[1].tag == "amount") or departs
    role = "from" if leaves else "to" if cue in ("to", "reach") or earlier == "reach" else "level"
    return Figure(role, low, high, statistic=statistic)


def _governor(before: list[Token]) -> str:
    return next((token.tag for token in before if token.tag in _LEVEL_CUES), "")


def _is_multiplier(token: Token, before: list[Token]) -> bool:
    return bool(before) and before[0].tag == "by" and not token.value.percent and token.value.high < 5


def _factor(low: float, high: float) -> Figure | None:
    """A multiplier, as in "×1.4"."""
    if high > 10 or low <= 1 <= high:
        return None
    sizes = sorted(round(100 * abs(end - 1), 6) for end in (low, high))
    return Figure("size", sizes[0], sizes[1], True, 1 if low > 1 else -1)


def _plausible(figure: Figure, scale: Scale, before: list[Token]) -> bool:
    """A number far from the history's scale counts something else, unless the words say that it is a level."""
    value = figure.low if figure.low is not None else figure.high or 0
    cued = figure.role != "level" or figure.statistic or (before and before[0].tag in TIMES | {"hold", "at", "between"})
    if 0 < value < scale.low / 4 and figure.role == "level" and value % 1 == 0 and value < 32:
        return False  # "Phase 3", "s = 7"
    reach = 8 if cued else 2.5
    span = scale.high - scale.low
    if scale.low - span <= value <= scale.high + span and (cued or scale.low <= 0):
        return True
    return scale.low / reach <= value <= scale.high * reach or (value == 0 and (bool(cued) or not before))
