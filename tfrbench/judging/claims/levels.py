"""Check claims of a level, a range or a total."""

from collections.abc import Iterator

from .claim import Claim
from .path import Path, mean, runs
from .verdict import Miss, Verdict, shown

_INFINITE = float("inf")


def check_level(claim: Claim, path: Path) -> Verdict:
    past = path.past
    low, high = -_INFINITE if claim.low is None else claim.low, _INFINITE if claim.high is None else claim.high
    figure = max(abs(end) for end in (low, high) if abs(end) < _INFINITE)
    tolerance = max(min(0.04 * figure, 0.5 * past.spread), 0.1 * past.spread, min(_rounding(figure), past.spread))
    tolerance = max(tolerance, min(0.04 * figure, 0.1 * abs(figure - abs(past.recent))))  # a far level is a rough one
    if claim.statistic == "total":
        tolerance = max(tolerance, 0.03 * figure)
    elif claim.statistic == "end" and low == high:  # it names one step
        tolerance *= 0.75
    elif claim.statistic == "all" and low == high:  # "about 480 every day"
        tolerance *= 1.3
    elif claim.low is None or claim.high is None:  # a bound is no estimate
        tolerance /= 2
    distance, evidence = min(
        (max(low - least, most - high, 0), f"{what} is {shown(least)}" + (f" to {shown(most)}" if most > least else ""))
        for what, least, most in _statistics(claim, path)
    )
    off = distance / tolerance
    if claim.manner == "swinging" and off <= 1:
        values = [path.values[step - 1] for step in claim.steps] or path.values
        if max(values) - min(values) < 0.4 * (high - low):
            return Verdict(Miss.CLEAR, evidence)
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
        inner = [path.values[index] for part in runs(indices) for index in part[1:-1]]
        if claim.steps and season >= 24 and 2 * len(inner) >= len(values):  # "until 14:00" may end at 13:00
            yield "the range between the ends", min(inner), max(inner)
        span = 0 if claim.low is None or claim.high is None else claim.high - claim.low
        if claim.steps and 0 < span < 0.4 * path.past.swing:
            levels, ordered, quarter = [path.adjusted[index] for index in indices], sorted(values), len(values) // 4
            yield "the level's range", min(levels), max(levels)
            yield "the middle half", ordered[quarter], ordered[-1 - quarter]
        return
    if statistic == "some":
        target = claim.low if claim.low is not None else claim.high or 0
        spans = [[path.values[index] for index in part] for part in runs(indices)]  # it passes through none between
        nearest = min((min(max(target, min(span)), max(span)) for span in spans), key=lambda value: abs(value - target))
        yield f"it runs from {shown(min(values))} to {shown(max(values))}, so the nearest", nearest, nearest
    if statistic in ("typical", "mean", "total"):
        found["the mean"] = mean(values)
    if statistic == "typical" and (not claim.steps or len(runs(indices)) > 2):
        found["the median"] = sorted(values)[len(values) // 2]
    summed = claim.low is not None and claim.high is not None and claim.low > 1.8 * max(path.past.values) > 0
    if statistic == "total" or (summed and statistic not in ("max", "min")):
        found |= {"the total": sum(values), "the first cycle's total": sum(values[:width])}
        found |= {"the last cycle's total": sum(values[-width:])}
    if statistic == "total" and 0 < claim.period < len(values):
        found[f"the total of the first {claim.period} steps"] = sum(values[: claim.period])
        found[f"the total of the last {claim.period} steps"] = sum(values[-claim.period :])
    if statistic == "swing":
        found = {
            "the swing": max(values) - min(values),
            "the last cycle's swing": max(values[-width:]) - min(values[-width:]),
        }
        found["half the swing"] = found["the swing"] / 2
    if statistic == "start":
        found |= {"the first value": values[0], "the first cycle's mean": mean(values[:width])}
        found |= {"the value before": path.earlier(indices[0] - 1), "the recent level": path.past.recent}
    if statistic == "end" or (statistic == "typical" and not claim.steps):
        found |= {"the last cycle's mean": mean(values[-width:])}
    if statistic == "end":
        found |= {"the last value": values[-1]} | ({} if claim.steps else {"the last level": path.adjusted[-1]})
    if statistic in ("max", "min"):
        best = max if statistic == "max" else min
        parts = [values[start : start + width] for start in range(0, len(values) - width + 1, width)]
        if len(runs(indices)) > 1:
            parts = [[path.values[index] for index in part] for part in runs(indices)]
        found[f"the {statistic}imum"] = best(values)
        if len(parts) > 1 and season > 1:
            found |= {
                f"the {name} cycle's {statistic}imum": best(parts[at]) for at, name in ((0, "first"), (-1, "last"))
            }
        if season > 1:
            found[f"a cycle's usual {statistic}imum"] = sorted(best(part) for part in parts)[len(parts) // 2]
        if season >= 24 and not claim.steps and claim.low == claim.high:  # a day may have two peaks
            turns = [b for a, b, c in zip(values, values[1:], values[2:], strict=False) if b == best(a, b, c) != a]
            target = claim.low or claim.high or 0
            found["a lesser " + ("peak" if best is max else "trough")] = min(
                turns or [best(values)], key=lambda v: abs(v - target)
            )
    for what, value in found.items():
        yield what, value, value
