"""Put an outlook's curves into a plan's few, rounded statements."""

import math
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import numpy as np

from ..protocol import Array
from .plan import Effect, Leg, Pattern, Plan, level_and_normal, outside, trend
from .timeline import Cycle, Integers, Timeline
from .wording import DAY_GROUPS, cycle_steps


@dataclass(frozen=True, eq=False)
class Outlook:
    """One channel's expected path: its `level`, and `normal`, which adds the seasonal pattern of `cycle` to it.

    `noise` is the history's typical one-step change: differences far below it are not worth a word.
    """

    level: Array
    normal: Array
    noise: float
    cycle: Cycle | None = None
    length: int = 1
    effects: tuple[Effect, ...] = ()
    floor: float | None = None


@dataclass(frozen=True)
class Detail:
    """How much a plan spells out. `rounding` and `tolerance` are shares of the noise."""

    rounding: float
    tolerance: float
    legs: int
    slots: int
    profiles: int


FULL = Detail(rounding=0.08, tolerance=0.06, legs=4, slots=53, profiles=3)
BRIEF = Detail(rounding=0.2, tolerance=0.2, legs=2, slots=12, profiles=2)

_FINEST_PERCENT = 0.01
_BEND = 0.15  # a bend in the trend is told if it is at least this share of the whole movement
_SAME_DAY = 4  # days whose hours differ by less than so many tolerances share a profile


def draft(outlook: Outlook, timeline: Timeline, detail: Detail = FULL) -> Plan:
    """The plan whose numbers come closest to the outlook."""
    floor, grain, tolerance = outlook.floor, detail.rounding * outlook.noise, detail.tolerance * outlook.noise
    level, normal = outlook.level, outlook.normal
    if floor is not None:
        level, normal = np.maximum(level, floor), np.maximum(normal, floor)
    ordinary = outside([effect.period for effect in outlook.effects], timeline.horizon)
    average = _mean(normal[ordinary])
    lowest = float(level.min())
    percent = min(average, lowest) > max(grain, level.max() / 10) and normal.min() >= 0
    percent = bool(percent and 100 * grain / average >= _FINEST_PERCENT)
    unit = average / 100 if percent else 1.0  # what a size of 1 stands for
    size_grain = min(grain / unit, 1.0) if percent else grain

    patterns: tuple[Pattern, ...] = ()
    if outlook.cycle is not None:
        shape = normal / level if percent else normal - level
        sizes = 100 * (shape / shape[ordinary].mean() - 1) if percent else shape - shape[ordinary].mean()
        patterns = _patterns(sizes, outlook, timeline, percent, size_grain, tolerance / unit, detail)
    width = _period_width(patterns, timeline)
    legs = _legs(level, width, percent, size_grain, tolerance, detail.legs)
    if percent and legs and trend(legs, timeline.horizon)[0].min() <= 0:
        legs = _legs(level, width, False, grain, tolerance, detail.legs)

    sized = (_effect(effect, normal[slice(*effect.period)], floor, grain, tolerance) for effect in outlook.effects)
    effects = tuple(effect for effect in sized if effect.size)
    if len(effects) < len(outlook.effects):
        average = _mean(normal[outside([effect.period for effect in effects], timeline.horizon)])
    lowered = any(effect.size < 0 and not effect.percent for effect in effects)
    near_floor = floor is not None and (lowered or normal.min() - floor <= outlook.noise)
    average = rounded(average, min(grain, abs(average) / 10) if abs(average) > grain or legs or patterns else grain)
    return Plan(average, legs, patterns, effects, floor if near_floor else None)


def outlook_of(plan: Plan, timeline: Timeline, noise: float) -> Outlook:
    """A plan's curves, to draft again."""
    level, normal = level_and_normal(plan, timeline)
    cycle, length = (plan.patterns[0].cycle, plan.patterns[0].length) if plan.patterns else (None, 1)
    return Outlook(level, normal, noise, cycle, length, plan.effects, plan.floor)


def noise_of(values: Array, season: int) -> float:
    """The usual change over one step, or over one season if that is less: neither scoring then feels the rounding."""
    step, seasonal = (np.abs(values[lag:] - values[:-lag]).sum() / max(1, len(values) - lag) for lag in (1, season))
    return float(min(step, max(seasonal, step / 50)) if len(values) > season else step)


def rounded(value: float, grain: float) -> float:
    """To the largest power of ten that is no coarser than `grain`."""
    return round(float(value), _digits(grain)) + 0.0  # adding 0.0 turns −0.0 into 0.0


def _mean(values: Array) -> float:
    """Exact for a constant, which a plain sum is not."""
    return float(values[0] + (values - values[0]).sum() / len(values))


def _digits(grain: float) -> int:
    return -math.floor(math.log10(max(grain, 1e-300)))


def _effect(effect: Effect, normal: Array, floor: float | None, grain: float, tolerance: float) -> Effect:
    """Rounded, and no deeper than the floor allows. Size 0 if it is too small to tell."""
    worth = float(np.abs(normal).mean()) / 100 if effect.percent else 1.0
    size = effect.size if floor is None else max(effect.size, -100 if effect.percent else floor - float(normal.mean()))
    if abs(size) * worth <= tolerance:
        return replace(effect, size=0.0)
    return replace(effect, size=rounded(size, min(grain / worth, 1.0) if effect.percent else grain))


def _period_width(patterns: tuple[Pattern, ...], timeline: Timeline) -> int:
    """The steps in the periods that a trend compares: whole cycles where they fit, or else whole days."""
    cycle = cycle_steps(patterns, timeline)
    if 2 * cycle <= timeline.horizon:
        return cycle
    day = len(timeline.grid("clock").slots) if patterns and patterns[0].cycle == "clock" else 1
    return day if 2 * day <= timeline.horizon else 1


def _legs(level: Array, width: int, percent: bool, grain: float, tolerance: float, most: int) -> tuple[Leg, ...]:
    horizon = len(level)
    if level.max() - level.min() <= 2 * tolerance:
        return ()
    starts = np.append(np.arange(0, horizon - 2 * width + 1, width), horizon - width)
    sums = np.concatenate([[0], np.cumsum(level - level[0])])
    means = level[0] + (sums[starts + width] - sums[starts]) / width
    # A bend costs a sentence, so a long horizon earns more of them.
    knots = _corners(starts, means, max(2 * tolerance, _BEND * np.ptp(means)), min(most, 1 + horizon // 6) + 1)
    legs, reached = [], means[0]
    for first, last in pairwise(knots):
        change = means[last] - reached
        size = 0.0 if abs(change) <= tolerance else rounded(100 * change / reached if percent else change, grain)
        reached += reached * size / 100 if percent else size
        start, end = int(starts[first]), int(starts[last])
        legs.append(Leg((start, start + width), (end, end + width), size, percent and size != 0))
    return tuple(legs) if any(leg.size for leg in legs) else ()


def _corners(x: Integers, y: Array, tolerance: float, most: int) -> list[int]:
    """At most `most` points, the ends among them, such that lines through them stay near all the others."""
    chosen = sorted({0, len(x) - 1})
    while len(chosen) < most:
        gaps = np.abs(y - np.interp(x, x[chosen], y[chosen]))
        worst = int(gaps.argmax())
        if gaps[worst] <= tolerance or worst in chosen:
            break
        chosen = sorted([*chosen, worst])
    return chosen


def _patterns(
    sizes: Array, outlook: Outlook, timeline: Timeline, percent: bool, grain: float, tolerance: float, detail: Detail
) -> tuple[Pattern, ...]:
    assert outlook.cycle is not None
    if np.abs(sizes).max() <= 2 * tolerance:
        return ()
    cycle, digits = outlook.cycle, _digits(grain)
    slots = timeline.slots(cycle, outlook.length)[timeline.past :]
    groups: list[tuple[int, ...]] = [()]
    if cycle == "clock":
        weekdays = timeline.weekdays[timeline.past :]
        groups = _similar_days(weekdays, slots, sizes, _SAME_DAY * tolerance, detail.profiles)
    patterns = []
    for days in groups:
        rows = np.array([day in days for day in range(7)])[weekdays] if days else slice(None)
        counts = np.bincount(slots[rows])
        present = np.flatnonzero(counts)
        means = np.bincount(slots[rows], sizes[rows])[present] / counts[present]
        if cycle not in ("clock", "position"):
            kept = np.flatnonzero(np.abs(means) > max(tolerance / 2, 10.0**-digits / 2))
        elif len(present) > detail.slots:
            kept = np.array(_corners(present, means, tolerance, detail.slots))
        else:
            kept = np.arange(len(present))
        if len(kept):
            stated = tuple(round(size, digits) + 0.0 for size in means[kept].tolist())
            patterns.append(Pattern(cycle, tuple(present[kept].tolist()), stated, percent, days, outlook.length))
    return tuple(patterns)


def _similar_days(
    weekdays: Integers, slots: Integers, sizes: Array, tolerance: float, most: int
) -> list[tuple[int, ...]]:
    """The horizon's weekdays, in at most `most` groups that each share one hourly profile."""
    columns = (np.cumsum(np.bincount(slots) > 0) - 1)[slots]
    table = np.full((7, columns.max() + 1), np.nan)
    table[weekdays, columns] = sizes
    present = np.flatnonzero(np.bincount(weekdays)).tolist()
    gaps = np.abs(table[:, None] - table)
    shared = np.isfinite(gaps)
    distances = (np.where(shared, gaps, 0).sum(axis=2) / np.maximum(shared.sum(axis=2), 1)).tolist()
    groups = [[day] for day in present]
    while len(groups) > 1:
        distance, first, second = min(
            (max(distances[a][b] for a in first for b in second), first, second)
            for first, second in combinations(groups, 2)
        )
        if distance > tolerance and len(groups) <= most:
            break
        groups = sorted([sorted(first + second), *(group for group in groups if group not in (first, second))])
    # "On weekdays" reads better than a list, and is as true where the other weekdays don't occur.
    named = {tuple(day for day in days if day in present): days for days in reversed(DAY_GROUPS.values())}
    return [
        named.get(tuple(group), tuple(group)) if len(group) > 1 or len(groups) == 1 else tuple(group)
        for group in groups
    ]
