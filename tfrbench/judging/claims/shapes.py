"""Check claims of a level, a peak's time, a seasonal pattern or a relation between channels."""

from collections.abc import Iterator

from .claim import Claim
from .path import Path, correlation, mean, profile, runs
from .verdict import Miss, Verdict, shown

_INFINITE = float("inf")


def check_level(claim: Claim, path: Path) -> Verdict:
    past = path.past
    low, high = -_INFINITE if claim.low is None else claim.low, _INFINITE if claim.high is None else claim.high
    figure = max(abs(end) for end in (low, high) if abs(end) < _INFINITE)
    tolerance = max(min(0.04 * figure, 0.5 * past.spread), 0.1 * past.spread, min(_rounding(figure), past.spread))
    if claim.statistic == "total":
        tolerance = max(tolerance, 0.03 * figure)
    elif claim.low is None or claim.high is None:  # a bound is no estimate
        tolerance /= 2
    distance, evidence = min(
        (max(low - least, most - high, 0), f"{what} is {shown(least)}" + (f" to {shown(most)}" if most > least else ""))
        for what, least, most in _statistics(claim, path)
    )
    off = distance / tolerance
    margin = past.spread / 2 + abs(past.recent - mean(past.values[: past.season]))
    trivial = low <= min(past.values) - margin and high >= max(past.values) + margin
    trivial |= high == _INFINITE and low <= 0 <= min(past.values)
    trivial |= claim.statistic == "some" and low <= max(past.values) and high >= min(past.values) and not claim.steps
    return Verdict(Miss((off > 1) + (off > 1.75) + (off > 4)), evidence, trivial)


def _rounding(figure: float) -> float:
    """Half the last digit of a figure with at least two: 120 stands for 115 to 125. A lone 3 stands for 2.5 to 3.5."""
    mantissa, exponent = f"{figure:.5e}".split("e")
    digits = len(mantissa.replace(".", "").rstrip("0"))
    return 0.5 * 10.0 ** (int(exponent) + 1 - max(digits, 2 if figure >= 10 else 1)) if figure else 0


def _statistics(claim: Claim, path: Path) -> Iterator[tuple[str, float, float]]:
    """What a level may stand for: a name, and the least and the greatest value that it covers."""
    indices = [step - 1 for step in claim.steps] or list(range(path.horizon))
    values = [path.values[index] for index in indices]
    season, statistic = path.past.season, claim.statistic
    width = min(season, len(values))
    found: dict[str, float] = {}
    if statistic == "all":
        yield "the range", min(values), max(values)
        if claim.low is not None and claim.high is not None and claim.high - claim.low < 0.7 * path.past.swing:
            levels = [path.adjusted[index] for index in indices] if claim.steps else path.level
            yield "the level's range", min(levels), max(levels)
            if claim.steps:
                ordered, quarter = sorted(values), len(values) // 4
                yield "the middle half", ordered[quarter], ordered[-1 - quarter]
        return
    if statistic == "some":
        nearest = min(max(claim.low if claim.low is not None else claim.high or 0, min(values)), max(values))
        yield f"it runs from {shown(min(values))} to {shown(max(values))}, so the nearest", nearest, nearest
    if statistic in ("typical", "mean", "total"):
        found["the mean"] = mean(values)
    if statistic == "typical" or (statistic == "mean" and season == 1):
        found["the median"] = sorted(values)[len(values) // 2]
    summed = claim.low is not None and claim.high is not None and claim.low > 2.5 * max(path.past.values) > 0
    if statistic == "total" or (summed and statistic not in ("max", "min")):
        found |= {"the total": sum(values), "the first cycle's total": sum(values[:width])}
        found |= {"the last cycle's total": sum(values[-width:])}
    if statistic == "start":
        found |= {"the first value": values[0], "the first cycle's mean": mean(values[:width])}
        found |= {"the history's last value": path.past.values[-1], "the recent level": path.past.recent}
    if statistic == "end" or (statistic == "typical" and len(values) > 1):
        found |= {"the last cycle's mean": mean(values[-width:])}
    if (
        statistic == "end" and width >= 24 and path.past.swing > path.past.spread
    ):  # "climbs to 65" may be said of each day
        found |= {"the last cycle's peak": max(values[-width:]), "the last cycle's trough": min(values[-width:])}
    if statistic == "end":
        found |= {"the last value": values[-1], "the last level": path.adjusted[indices[-1]]}
    if statistic in ("max", "min"):
        best = max if statistic == "max" else min
        parts = [values[start : start + width] for start in range(0, len(values) - width + 1, width)]
        if len(runs(indices)) > 1:
            parts = [[path.values[index] for index in part] for part in runs(indices)]
        found[f"the {statistic}imum"] = best(values)
        if season > 1:
            found[f"a cycle's usual {statistic}imum"] = sorted(best(part) for part in parts)[len(parts) // 2]
        if season >= 24 and not claim.steps and claim.low == claim.high:  # a day may have two peaks
            turns = [b for a, b, c in zip(values, values[1:], values[2:], strict=False) if b == best(a, b, c) != a]
            target = claim.low or claim.high or 0
            found["a lesser " + ("peak" if best is max else "trough")] = min(
                turns or [best(values)], key=lambda v: abs(v - target)
            )
        if season > 1 and not claim.steps:
            found[f"the level's {statistic}imum"] = best(path.level)
    if statistic == "typical" and claim.steps and len(values) > 1:
        extreme = max(values, key=lambda value: abs(value - path.mean))
        found["the furthest value"] = extreme
        if len(runs(indices)[0]) <= season / 3:  # "the evening rush reaches 1,250"
            found |= {"the maximum": max(values), "the minimum": min(values)}
    for what, value in found.items():
        yield what, value, value


def check_extreme(claim: Claim, path: Path) -> Verdict:
    sign = 1 if claim.direction == "up" else -1
    indices = [step - 1 for step in claim.steps] or list(range(path.horizon))
    name = "peak" if sign > 0 else "trough"
    top = max(range(path.horizon), key=lambda index: sign * path.values[index])
    own = max(indices, key=lambda index: sign * path.values[index])
    evidence = (
        f"the {name} is {shown(path.values[top])} at step {top + 1}; "
        f"those steps reach {shown(path.values[own])} at step {own + 1}"
    )
    if max(path.values) - min(path.values) < 0.05 * path.past.noise:
        return Verdict(Miss.NONE if claim.negated else Miss.CLEAR, f"it is level at {shown(path.mean)}, with no {name}")
    miss = min(_extreme_miss(claim, [sign * value for value in values], at) for values, at in _views(path, indices))
    if claim.negated:
        return Verdict(Miss.CLEAR if top in indices else Miss.NONE, evidence, trivial=True)
    return Verdict(miss, evidence, len(indices) > 0.75 * path.horizon)


def _views(path: Path, indices: list[int]) -> Iterator[tuple[list[float], list[int]]]:
    """The path as it is; for recurring steps, also its usual cycle; for others, also without the season."""
    season = path.past.season
    phases = sorted({index % season for index in indices})
    if 1 < season <= path.horizon // 2 and len(runs(indices)) > 1 and len(phases) < season:
        medians = [sorted(path.detrended[phase::season]) for phase in range(season)]
        yield [values[len(values) // 2] for values in medians], phases
    elif 1 < season <= path.horizon // 2 and len(runs(indices)) == 1 and _stands_out(path.adjusted, path):
        yield path.adjusted, indices
    cycles = sorted({index // season for index in indices})
    if season >= 24 and len(phases) < season / 2 and len(cycles) * season < path.horizon:  # "Sunday's peak is at 2 pm"
        start = max(0, indices[0] - season // 2)
        yield path.values[start : start + season], [index - start for index in indices if index < start + season]
    yield path.values, indices


def _stands_out(values: list[float], path: Path) -> bool:
    return max(values) - min(values) > 3 * path.past.noise


def _extreme_miss(claim: Claim, values: list[float], indices: list[int]) -> Miss:
    top, bottom = max(values), min(values)
    own = max(indices, key=values.__getitem__)
    short = (top - values[own]) / (top - bottom or 1)
    reach = max(1, min(len(values) // 10, 3))
    around = values[max(0, own - reach - 1) : own + reach + 2]
    if short <= 0.04:
        return Miss.NONE
    if values[own] == max(around) and short < 0.5 and min(around) < values[own] and claim.strength != "sharp":
        return Miss.NONE  # one of several peaks
    beside = max(values[max(0, own - 1) : own + 2])
    if short <= 0.08 or (len(values) > 14 and short < 0.25 and beside == max(around) > top - 0.5 * (top - bottom)):
        return Miss.NEAR
    return Miss.GROSS if short > 0.7 else Miss.CLEAR


def check_cycle(claim: Claim, path: Path) -> Verdict | None:
    past = path.past
    period = claim.period or past.season
    if period < 2 or len(past.values) < period or path.horizon < max(4, period // 2):
        return None
    cycles = min(len(past.values) // period, 6)
    usual = past.pattern if period == past.season else profile(past.array[-cycles * period :], period)
    own = profile(path.array, period) if path.horizon >= 2 * period else path.values[:period]
    usual = usual[: len(own)]
    alike = correlation(usual, own)
    if path.horizon < 2 * period:
        alike = max(alike, correlation(usual, path.detrended[:period]))
    swing, usual_swing = max(own) - min(own), max(usual) - min(usual)
    evidence = (
        f"it swings by {shown(swing)} in a cycle of {period} steps, and the history by {shown(usual_swing)}; "
        f"their shapes correlate by {alike:.2f}"
    )
    if claim.negated:
        shows = swing > max(0.5 * usual_swing, past.noise) and (alike > 0.7 or path.horizon >= 3 * period)
        return Verdict(Miss.CLEAR if shows and swing > 0.03 * past.size else Miss.NONE, evidence)
    if swing < 0.1 * usual_swing or alike < -0.3:
        return Verdict(Miss.GROSS, evidence)
    return Verdict(Miss.CLEAR if swing < 0.3 * usual_swing or alike < 0.45 else Miss.NONE, evidence)


def check_relation(claim: Claim, path: Path, other: Path) -> Verdict:
    if claim.direction in ("together", "opposite"):
        sign = 1 if claim.direction == "together" else -1
        alike = correlation(path.values, other.values)
        moves = [(each.level[-1] - each.level[0]) / each.past.noise for each in (path, other)]
        evidence = f"it correlates with {claim.other} by {alike:.2f}"
        agree = sign * moves[0] * moves[1]
        still = max(map(abs, moves)) < 0.3 and all(max(p.values) - min(p.values) < p.past.noise for p in (path, other))
        holds = sign * alike > 0.3 or (agree > 0 and min(map(abs, moves)) > 0.3)
        if claim.negated:
            return Verdict(Miss.CLEAR if sign * alike > 0.8 else Miss.NONE, evidence, trivial=True)
        if holds and agree < 0 and min(map(abs, moves)) > 2:
            return Verdict(Miss.CLEAR, f"{evidence}, but their levels go the other way")
        return Verdict(Miss.NONE if holds or still else Miss.GROSS if sign * alike < -0.3 else Miss.CLEAR, evidence)
    indices = [step - 1 for step in claim.steps] or list(range(path.horizon))
    own, others = path.at(indices), other.at(indices)
    evidence = f"it averages {shown(own)}, and {claim.other} {shown(others)}"
    if not claim.direction:
        share = 100 * own / others if others else _INFINITE
        holds = 0.85 * (claim.low or 0) <= share <= 1.15 * (_INFINITE if claim.high is None else claim.high)
        return Verdict(Miss.NONE if holds != claim.negated else Miss.CLEAR, evidence)
    sign = (1 if claim.direction == "up" else -1) * (-1 if claim.negated else 1)
    apart = min(path.past.values) > max(other.past.values) or max(path.past.values) < min(other.past.values)
    holds = sign * (own - others) > 0 or (not claim.steps and sign * (path.level[-1] - other.level[-1]) > 0)
    return Verdict(Miss.NONE if holds else Miss.GROSS, evidence, apart)
