"""Find a channel's seasonal pattern, and test it on cycles that it was not estimated from."""

from dataclasses import dataclass

import numpy as np

from ..protocol import Array
from .timeline import Cycle, Integers, Mask, Timeline

_CYCLES = 56
_TESTED = 14
_STRENGTHS = np.linspace(0, 1, 6)


@dataclass(frozen=True, eq=False)
class Season:
    """`shape` is the pattern on every row of the timeline. `gain` is the share of the error that it removed."""

    cycle: Cycle
    length: int
    shape: Array
    gain: float


def find_season(values: Array, usable: Mask, timeline: Timeline) -> Season | None:
    """The best of the cycles that the calendar and the stated season suggest; None if the history holds none twice."""
    found = [_fit(values, usable, timeline, cycle, length) for cycle, length in _cycles(timeline)]
    return max(found, key=lambda season: season.gain, default=None)


def _cycles(timeline: Timeline) -> list[tuple[Cycle, int]]:
    named: dict[str, tuple[Cycle, int]] = {"day": ("weekday", 7), "month": ("month", 12), "quarter": ("quarter", 4)}
    cycle, length = named.get(timeline.unit, ("position", timeline.season))
    if timeline.intraday:
        cycle, length = "clock", 86400 // timeline.step
    return [(cycle, length)] if 1 < length <= timeline.past // 2 else []


def _fit(values: Array, usable: Mask, timeline: Timeline, cycle: Cycle, length: int) -> Season:
    past = timeline.past
    slots = timeline.slots(cycle, length)
    columns = (np.cumsum(np.bincount(slots) > 0) - 1)[slots]
    turns = np.concatenate([[0], np.cumsum(slots[1:] <= slots[:-1])])
    sums = np.concatenate([[0], np.cumsum(values)])
    starts = (np.arange(past) - length // 2).clip(0, past - length)
    table = np.full((turns[past - 1] + 1, columns.max() + 1), np.nan)
    table[turns[:past], columns[:past]] = np.where(
        usable, values - (sums[starts + length] - sums[starts]) / length, np.nan
    )
    table = table[-_CYCLES:]
    count = len(table)
    weights = np.vstack([1 - np.eye(count)[-_TESTED:], np.ones(count)])
    profiles = _central(table, weights)
    errors = np.nansum(np.abs(table[-_TESTED:] - _STRENGTHS[:, None, None] * profiles[:-1]), axis=(1, 2))
    best = errors.argmin()
    gain = 1 - errors[best] / errors[0] if errors[0] else 0.0
    return Season(cycle, length if cycle == "position" else 1, _STRENGTHS[best] * profiles[-1][columns], gain)


def _central(table: Array, weights: Array) -> Array:
    order: Integers = table.argsort(axis=0)
    ranked = np.take_along_axis(table, order, axis=0)
    mass = (weights[:, order] * np.isfinite(ranked)).cumsum(axis=1)
    share = (mass / np.maximum(mass[:, -1:], 1e-300)).clip(0.25, 0.75)
    central: Array = (np.diff(share, axis=1, prepend=0.25) * np.nan_to_num(ranked)).sum(axis=1) * 2
    return central
