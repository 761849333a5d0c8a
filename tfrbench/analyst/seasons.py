"""Find a channel's seasonal pattern, and test it on cycles that it was not estimated from."""

from dataclasses import dataclass

import numpy as np

from ..protocol import Array
from .timeline import Cycle, Mask, Timeline

_CYCLES = 56  # the most that are kept
_TESTED = 14  # the last cycles, each predicted from all the others
_HALF_LIFE = 5  # of a cycle's weight, in cycles; in weeks for a pattern by the clock
_TRIM = 0.2  # of the weight, at each end
_CHANCE = 0.8  # ÷ √(values tested) is the gain that noise alone can give
_STRENGTHS = np.linspace(0, 1, 6)
_CALENDAR: dict[str, Cycle] = {"day": "weekday", "month": "month", "quarter": "quarter"}

# What a day's hours say about another day's: most for the same weekday, little across the weekend.
_WEEKEND = np.arange(7) >= 5
_LIKENESS = np.where(np.eye(7, dtype=bool), 1, np.where(np.equal.outer(_WEEKEND, _WEEKEND), 0.3, 0.02))
_UNSEEN = 0.8  # the strength of the pattern on a kind of day that the history lacks

_YEAR = 365.25
_YEARS = 5
_YEARLY_GAIN = 0.1


@dataclass(frozen=True, eq=False)
class Season:
    """`shape` is the pattern on every row of the timeline. `gain` is the share of the error that it removed.

    `span` is a cycle's rows. The swing through the year is told as a trend, so its `cycle` is never shown.
    """

    cycle: Cycle
    span: int
    shape: Array
    gain: float
    supported: bool


def find_season(values: Array, usable: Mask, timeline: Timeline) -> Season | None:
    """The best of the cycles that the calendar and the stated season suggest; None if the history holds none twice."""
    found = [_fit(values, usable, timeline, cycle, span) for cycle, span in _cycles(timeline)]
    return max(found, key=lambda season: (season.supported, season.gain), default=None)


def find_yearly(values: Array, timeline: Timeline) -> Season | None:
    """The slow swing of daily rows through the year, each year told by those before. None under two years."""
    past = timeline.past
    if timeline.unit != "day" or timeline.days[past - 1] - timeline.days[0] < 2 * _YEAR:
        return None
    days = timeline.days
    year = past - int(days[:past].searchsorted(days[past - 1] - _YEAR))
    swing = moving_mean(values, year // 26) - moving_mean(values, year)
    earlier = days - _YEAR * np.arange(1, _YEARS + 1)[:, None]
    known = (earlier >= days[0]) & (earlier <= days[past - 1])
    shape = (np.interp(earlier, days[:past], swing) * known).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    strength, gain = _test(swing[-year:], shape[past - year : past])
    return Season("month", year, strength * shape, gain, gain > _YEARLY_GAIN)


def moving_mean(values: Array, width: int) -> Array:
    """Centred, and level within half a width of either end."""
    width = max(1, min(width, len(values)))
    sums = np.concatenate([[0], (values - values[0]).cumsum()])
    means: Array = values[0] + (sums[width:] - sums[:-width]) / width
    return means.take(np.arange(len(values)) - width // 2, mode="clip")


def _cycles(timeline: Timeline) -> list[tuple[Cycle, int]]:
    cycle = "clock" if timeline.intraday and timeline.step >= 60 else _CALENDAR.get(timeline.unit)
    cycles: list[tuple[Cycle, int]] = [("position", timeline.season)]
    if cycle is not None:
        span = len(timeline.grid(cycle).slots)
        covered = {"clock": (span, 5 * span, 7 * span), "weekday": (span, 5, 7, 364, 365)}.get(cycle, (span,))
        cycles = [(cycle, span), *([] if timeline.season in covered else cycles)]
    return [(cycle, span) for cycle, span in cycles if 1 < span <= timeline.past // 2]


def _fit(values: Array, usable: Mask, timeline: Timeline, cycle: Cycle, span: int) -> Season:
    past, grid, clock = timeline.past, timeline.grid(cycle, span), cycle == "clock"
    base = moving_mean(values, span)
    # By the clock there are two parts: the hour against its day, and the day against its week.
    parts = [values - base, base - moving_mean(values, 7 * span)] if clock else [values - base]
    table = np.full((grid.turns[past - 1] + 1, len(parts), span), np.nan)  # turn × part × slot
    table[grid.turns[:past], :, grid.columns[:past]] = np.where(usable, parts, np.nan).T
    table = table[-_CYCLES:]
    count, tested = len(table), min(len(table), _TESTED)

    # One row of weights for each tested turn, then for the turn to come (by the clock, for each weekday).
    targets = np.concatenate([np.arange(count - tested, count), [count] * (7 if clock else 1)])
    distances = np.abs(targets[:, None] - np.arange(count))
    weights = (distances > 0) * 0.5 ** (distances / (_HALF_LIFE * (7 if clock else 1)))
    if clock:
        days = timeline.weekdays[grid.turns.searchsorted(np.arange(grid.turns[past - 1] + 1)[-count:])]
        weights *= _LIKENESS[np.concatenate([days[-tested:], np.arange(7)])][:, days]
    profiles = _trimmed_means(table, weights)

    seen = np.isfinite(table[-tested:, 0])
    strength, gain = _test(table[-tested:, 0][seen], profiles[:tested, 0][seen])
    profile = strength * profiles[tested:, 0]
    if clock:
        # A few days can't test a weekly pattern, but what follows the clock closely also follows the week.
        profile += min(1, 2 * gain) * profiles[tested:, 1]
        if not _WEEKEND[days].any():
            profile[_WEEKEND] *= _UNSEEN
    shape = profile[timeline.weekdays if clock else 0, grid.columns]
    return Season(cycle, span, shape, gain, gain**2 * int(np.count_nonzero(seen)) > _CHANCE**2)


def _test(actual: Array, predicted: Array) -> tuple[float, float]:
    """The strength at which a pattern predicts best, and the share of the error that it then removes."""
    errors = np.abs(actual - _STRENGTHS[:, None] * predicted).sum(axis=1)
    best = errors.argmin()
    return float(_STRENGTHS[best]), float(1 - errors[best] / errors[0]) if errors[0] else 0.0


def _trimmed_means(table: Array, weights: Array) -> Array:
    """Means over the table's first axis, one for each row of `weights`. 0 where there is no value."""
    flat = table.reshape(len(table), -1)
    order = flat.argsort(axis=0)
    ranked = flat[order, np.arange(flat.shape[1])]
    seen = np.isfinite(ranked)
    mass = (weights[:, order] * seen).cumsum(axis=1)
    share = (mass / np.maximum(mass[:, -1:], 1e-300)).clip(_TRIM, 1 - _TRIM) - _TRIM
    share[:, 1:] = share[:, 1:] - share[:, :-1]
    means: Array = (share * np.where(seen, ranked, 0)).sum(axis=1) / (1 - 2 * _TRIM)
    return means.reshape(len(weights), *table.shape[1:])
