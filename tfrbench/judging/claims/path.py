"""One channel's history and what follows it (a forecast or the outcome), measured as claims need."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...protocol import Array


def mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)


def median(values: Sequence[float]) -> float:
    return sorted(values)[len(values) // 2]


class Past:
    """The history's scales. Tolerances come from here alone, so a forecast can't widen them."""

    def __init__(self, history: Array, season: int, slots: Sequence[int] = ()) -> None:
        self.array = history
        self.values: list[float] = history.tolist()
        self.season = season if len(history) >= season else 1
        regular = all(slot == slots[at % self.season] for at, slot in enumerate(slots))
        self.slots = () if regular else slots  # where rows are missing, each horizon step's place in its week
        self.mean = mean(self.values)
        centred = history - self.mean
        self.size = max(mean([abs(value) for value in self.values[-max(season, 8) :]]), abs(self.mean), 1e-12)
        self.spread = max(float(centred @ centred / len(history)) ** 0.5, 1e-3 * self.size)

    @cached_property
    def noise(self) -> float:
        """The typical error of one value, given the season and the trend."""
        lag = self.season if len(self.values) > self.season + 2 else 1
        changes = self.array[lag:] - self.array[:-lag]
        if len(changes) < 2:
            return self.spread
        return max(float(np.abs(changes - changes.sum() / len(changes)).sum()) / len(changes), 0.02 * self.spread)

    @cached_property
    def flat_band(self) -> float:
        """How far a level may move and still be flat."""
        return max(min(0.035 * self.size, 0.8 * self.spread), 0.6 * self.noise)

    @cached_property
    def recent(self) -> float:
        return mean(self.values[-self.season :])

    @cached_property
    def pattern(self) -> list[float]:
        """The season's usual departures from the level, from the horizon's first step on."""
        return profile(self.array[-min(len(self.values) // self.season, 6) * self.season :], self.season)

    @cached_property
    def trends(self) -> list[bool]:
        """Whether it rose, lately and in all. A move that the noise could explain is left out."""
        values, season, longest = self.values, self.season, len(self.values) - self.season
        lags = [lag for lag in (max(season, 3), max(2 * season, 10), longest) if 0 < lag <= longest]
        moves = [self.recent - mean(values[-lag - season : -lag]) for lag in lags]
        return list(dict.fromkeys(move > 0 for move in moves if abs(move) > self.noise / season**0.5))

    @cached_property
    def greatest(self) -> float:
        """The greatest magnitude."""
        return max(max(self.values), -min(self.values), 1e-12)

    @cached_property
    def swing(self) -> float:
        """From the season's trough to its peak."""
        return max(self.pattern) - min(self.pattern)


def profile(values: Array, period: int) -> list[float]:
    """Whole cycles' mean departures from their trend."""
    cycles = values[: len(values) // period * period].reshape(-1, period)
    shape = cycles.sum(axis=0) / len(cycles)
    if len(cycles) > 1:
        shape = shape - np.arange(period) * float((cycles[-1] - cycles[0]).sum()) / (len(cycles) - 1) / period**2
    departures: list[float] = (shape - shape.sum() / period).tolist()
    return departures


class Path:
    """Indices count from 0 at the horizon's first step."""

    def __init__(self, past: Past, future: Array) -> None:
        self.past, self.array = past, future
        self.values: list[float] = future.tolist()
        self.horizon = len(self.values)
        self.total = sum(self.values)
        self.mean = self.total / self.horizon

    def at(self, indices: Sequence[int]) -> float:
        values = self.values
        return sum([values[index] for index in indices]) / len(indices)

    def earlier(self, index: int) -> float:
        """The value at an index that may lie in the history."""
        return self.values[index] if index >= 0 else self.past.values[max(index, -len(self.past.values))]

    @cached_property
    def adjusted(self) -> list[float]:
        """The values without as much of the history's seasonal pattern as they show."""
        season, pattern = self.past.season, self.past.pattern
        if season == 1:
            return self.values
        shape = [pattern[index % season] for index in range(self.horizon)]
        if self.horizon >= 2 * season:
            own = profile(self.array, season)
            weight = slope(pattern, own)
        else:
            weight = slope(_differences(shape), _differences(self.values)) if self.horizon > 3 else 1
        weight = min(max(weight, 0), 2)
        return [value - weight * usual for value, usual in zip(self.values, shape, strict=True)]

    @cached_property
    def width(self) -> int:
        """How many steps make a level: a whole cycle, where the horizon has two."""
        season = self.past.season
        return season if 1 < season <= self.horizon // 2 else max(1, self.horizon // 8)

    @cached_property
    def level(self) -> list[float]:
        """A running mean of `width` steps, in which the season cancels."""
        width = self.width
        sums = np.cumsum([0, *(self.values if width == self.past.season else self.adjusted)])
        levels: list[float] = ((sums[width:] - sums[:-width]) / width).tolist()
        return levels

    @cached_property
    def detrended(self) -> list[float]:
        """The values on a constant level: divided by the running level, or less it where that nears zero."""
        level, half = self.level, (self.width - 1) / 2
        if len(level) < 2:
            return self.values
        if self.width != self.past.season or len(level) < 3:
            level, half = np.linspace(level[0], level[-1], len(level)).tolist(), half
        reach = min(self.width, len(level) - 1)
        ends = (
            level[0] - half * (level[reach] - level[0]) / reach,
            level[-1] + half * (level[-1] - level[-1 - reach]) / reach,
        )
        trend = np.interp(
            np.arange(self.horizon), [0, *(half + np.arange(len(level))), self.horizon - 1], [ends[0], *level, ends[1]]
        )
        scaled = (
            self.array * (self.mean / trend) if trend.min() > self.past.spread / 2 else self.array + self.mean - trend
        )
        values: list[float] = scaled.tolist()
        return values

    def normal(self, indices: Sequence[int]) -> dict[str, float]:
        """Estimates of what these steps would average without an event, by their source, the best first."""
        past, season, inside = self.past, self.past.season, set(indices)
        found = {}
        if season > 1:
            found["the nearest cycles"] = mean([self._usual(index, season, inside) for index in indices])
            if season == 24 and self.horizon + len(past.values) > 168:
                found["the nearest weeks"] = mean([self._usual(index, 168, inside) for index in indices])
        if slots := past.slots:
            others = [step for step in range(self.horizon) if step not in inside and slots[step] == slots[indices[0]]]
            if others and len(indices) == 1:
                found["the same weekday"] = self.at(sorted(others, key=lambda step: abs(step - indices[0]))[:2])
        sides = [side for index in indices for side in (index - 1, index + 1, index - 2, index + 2)]
        sides = [side for side in set(sides) - inside if 0 <= side < self.horizon]
        if sides and (season == 1 or len(indices) == 1 or self.horizon < 2 * season):
            usual = self.at(indices) - mean([self.adjusted[index] for index in indices])
            found["their neighbours"] = mean([self.adjusted[side] for side in sides]) + usual
        if season > 1 and self.horizon >= 3 * season and len(indices) <= 2:  # a trend would pass for an event
            return found
        found["the last cycle"] = mean([past.values[index % season - season] for index in indices])
        found["the history"] = mean([median(past.values[index % season - season :: -season]) for index in indices])
        return found

    def usual(self, indices: Sequence[int]) -> float:
        return next(iter(self.normal(indices).values()))

    def without(self, events: list[list[int]]) -> "Path":
        """The path as it would be if the steps of these events were normal."""
        values, inside = self.array.copy(), {index for event in events for index in event}
        for event in events:
            if self.past.season > 1 and self.horizon > self.past.season:
                values[event] = [self._usual(index, self.past.season, inside) for index in event]
            else:
                values[event] += self.usual(event) - self.at(event)
        return Path(self.past, values)

    def _usual(self, index: int, period: int, inside: set[int]) -> float:
        """The same step of the nearest cycles. One from a single side is moved by as much as its neighbours have."""
        later = next((other for other in range(index + period, self.horizon, period) if other not in inside), None)
        sooner = next(other for other in range(index - period, -period - 1, -period) if other not in inside)
        if later is not None and sooner >= 0:
            return self.values[sooner] + (self.values[later] - self.values[sooner]) * (index - sooner) / (
                later - sooner
            )
        lag = (sooner if later is None else later) - index
        near = range(max(0, index - period), min(self.horizon - max(0, lag), index + period + 1))
        sides = sorted(
            (side for side in near if side not in inside and side + lag not in inside), key=lambda s: abs(s - index)
        )
        shifts = sorted(self.values[side] - self.earlier(side + lag) for side in sides[:5])
        return self.earlier(index + lag) + (shifts[len(shifts) // 2] if shifts else 0)


def runs(indices: Sequence[int]) -> list[list[int]]:
    found: list[list[int]] = []
    for index in indices:
        if found and found[-1][-1] == index - 1:
            found[-1].append(index)
        else:
            found.append([index])
    return found


def correlation(first: Sequence[float], second: Sequence[float]) -> float:
    forward, backward = slope(first, second), slope(second, first)
    return float(abs(forward * backward) ** 0.5 * (1 if forward > 0 else -1))


def slope(x: Sequence[float], y: Sequence[float]) -> float:
    centre = mean(x)
    centred = [value - centre for value in x]
    variance = sum([value * value for value in centred])
    covariance = sum([a * b for a, b in zip(centred, y, strict=True)])
    return covariance / variance if variance > 1e-20 * len(x) * centre * centre else 0


def _differences(values: Sequence[float]) -> list[float]:
    return [later - earlier for earlier, later in pairwise(values)]
