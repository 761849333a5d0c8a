"""What a plan says about one channel, and the numbers that follow from it. Nothing here looks at the history."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from ..protocol.views import Array, sealed
from .timeline import Cycle, Mask, Timeline

Period: TypeAlias = tuple[int, int]  # steps of the horizon, from 0; the end is exclusive


@dataclass(frozen=True)
class Leg:
    """The underlying level's mean changes by `size` from one period to a later one."""

    start: Period
    end: Period
    size: float
    percent: bool


@dataclass(frozen=True)
class Pattern:
    """How far each of a cycle's `slots` runs from the average.

    A clock pattern holds on `days` (Monday is 0), and a pattern by position repeats every `length` steps. In those two,
    unlisted slots lie on a line between their neighbours; elsewhere they are at the average.
    """

    cycle: Cycle
    slots: tuple[int, ...]
    sizes: tuple[float, ...]
    percent: bool
    days: tuple[int, ...] = ()
    length: int = 1


@dataclass(frozen=True)
class Effect:
    """An event moves its period by `size` from normal."""

    name: str
    period: Period
    size: float
    percent: bool


@dataclass(frozen=True)
class Plan:
    """`average` is the mean over the horizon, outside the periods of `effects`."""

    average: float
    legs: tuple[Leg, ...] = ()
    patterns: tuple[Pattern, ...] = ()
    effects: tuple[Effect, ...] = ()
    floor: float | None = None


def numbers(plan: Plan, timeline: Timeline) -> Array:
    """The forecast, one value a step."""
    values = level_and_normal(plan, timeline)[1]
    if plan.floor is not None and values.min() < plan.floor:
        values = _floored(values, plan.floor, plan.average, outside([e.period for e in plan.effects], len(values)))
    for effect in plan.effects:
        span = values[slice(*effect.period)]
        span += np.abs(span) * effect.size / 100 if effect.percent else effect.size
    return values if plan.floor is None else np.maximum(values, plan.floor)


def level_and_normal(plan: Plan, timeline: Timeline) -> tuple[Array, Array]:
    """The underlying level, and the same with its seasonal pattern: the forecast if no event took place."""
    ordinary = outside([effect.period for effect in plan.effects], timeline.horizon)
    ratio, shift = trend(plan.legs, timeline.horizon)
    level = _around(plan.average, ratio, shift, ordinary)
    if not plan.patterns:
        return level, level.copy()
    for pattern in plan.patterns:
        sizes = _spread(pattern, timeline)
        ratio, shift = (ratio * (1 + sizes / 100), shift) if pattern.percent else (ratio, shift + sizes)
    return level, _around(plan.average, ratio, shift, ordinary)


def outside(periods: list[Period], horizon: int) -> Mask:
    """The steps in none of the periods; all steps if there is no such step."""
    mask = np.ones(horizon, bool)
    for start, end in periods:
        mask[start:end] = False
    return mask if mask.any() else ~mask


def trend(legs: tuple[Leg, ...], horizon: int) -> tuple[Array, Array]:
    """The level's path as a ratio and a shift: straight between periods, with the stated means over them."""
    if not legs:
        return np.ones(horizon), np.zeros(horizon)
    means = [(1.0, 0.0)]
    for leg in legs:
        ratio, shift = means[-1]
        means.append((ratio * (1 + leg.size / 100), shift) if leg.percent else (ratio, shift + leg.size))
    ratios, shifts = (_bends((legs[0].start, *(leg.end for leg in legs)), horizon) @ (np.array(means) - (1, 0))).T
    return ratios + 1, shifts


@lru_cache(maxsize=256)
def _bends(periods: tuple[Period, ...], horizon: int) -> Array:
    """Step × period: the broken lines that each have a mean of 1 over one period, and of 0 over the others."""
    centres = np.array([(start + end - 1) / 2 for start, end in periods])
    steps = np.arange(horizon).clip(periods[0][0], periods[-1][1] - 1)
    left = centres[1:-1].searchsorted(steps)
    along = (steps - centres[left]) / (centres[left + 1] - centres[left])
    hats = np.zeros((horizon, len(periods)))
    hats[np.arange(horizon), left], hats[np.arange(horizon), left + 1] = 1 - along, along
    hat_means = np.array([hats[start:end].sum(axis=0) / (end - start) for start, end in periods])
    return sealed(hats @ np.linalg.inv(hat_means))


def _spread(pattern: Pattern, timeline: Timeline) -> Array:
    slots = timeline.slots(pattern.cycle, pattern.length)[timeline.past :]
    if pattern.cycle not in ("clock", "position"):
        table = np.zeros(12)
        table[list(pattern.slots)] = pattern.sizes
        return table[slots]
    sizes: Array = np.interp(slots, pattern.slots, pattern.sizes)
    if pattern.cycle == "clock":
        sizes *= np.array([day in pattern.days for day in range(7)])[timeline.weekdays[timeline.past :]]
    return sizes


def _floored(values: Array, floor: float, average: float, ordinary: Mask) -> Array:
    """Cut off at the floor, and lowered by just enough that the average still holds."""
    highest = np.sort(values[ordinary] - floor)[::-1]
    # If only the k highest stay above the floor, they share the excess equally. The true k gives the largest drop.
    drops = (highest.cumsum() - (average - floor) * len(highest)) / np.arange(1, len(highest) + 1)
    floored: Array = np.maximum(values - drops.max(), floor)
    return floored


def _around(average: float, ratio: Array, shift: Array, ordinary: Mask) -> Array:
    count = np.count_nonzero(ordinary)
    base, mean_ratio = average - shift[ordinary].sum() / count, ratio[ordinary].sum() / count
    if mean_ratio <= 0:
        raise ValueError("the plan's percentages take away the whole level, so it can't have the stated average")
    values: Array = base + abs(base) * (ratio / mean_ratio - 1) + shift
    return values
