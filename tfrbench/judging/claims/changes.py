"""Check claims of a change: trends, contrasts and events.

English seldom says what a change is measured from, so each claim has a few readings, and the kindest one counts.
"""

from collections.abc import Iterator
from typing import NamedTuple

from .claim import Claim
from .path import Path, mean, runs
from .verdict import Miss, Verdict, shown


class Reading(NamedTuple):
    """A change from `base` to `value` over `span` steps. One under `floor` can't be told from none."""

    what: str
    base: float
    value: float
    floor: float = 0
    span: float = 1

    def __str__(self) -> str:
        percent = f" ({(self.value - self.base) / abs(self.base):+.1%})" if self.base else ""
        return f"{self.what}: {shown(self.value)} against {shown(self.base)}{percent}"


def check_change(claim: Claim, path: Path) -> Verdict:
    indices = [step - 1 for step in claim.steps]
    if claim.kind == "trend" and claim.direction == "flat":
        return _flat(claim, path, indices)
    if claim.direction == "same":
        return _same(claim, path, indices)
    if claim.kind == "trend":
        readings = list(_leg(claim, path, indices) if indices else _trend(claim, path))
    elif claim.kind == "contrast":
        readings = list(_contrast(claim, path, indices))
    else:
        readings = list(_event(claim, path, indices))
    if claim.direction == "flat":
        least = min(readings, key=lambda reading: abs(reading.value - reading.base))
        return _within(claim, least, max(0.05 * abs(least.base), path.past.noise))
    return _directed(claim, path, readings)


def _directed(claim: Claim, path: Path, readings: list[Reading]) -> Verdict:
    sign = 1 if claim.direction == "up" else -1
    past = path.past
    visible = min(0.002 * past.size, 0.05 * past.noise)
    if claim.negated:
        main = readings[0] if claim.steps or claim.phase else _median_change(path)
        allowed = max(main.floor, _flat_band(path)) * (3 if claim.strength == "sharp" else 1)
        moved = sign * (main.value - main.base) / allowed
        return Verdict(Miss.NONE if moved <= 1 else Miss.NEAR if moved <= 1.5 else Miss.CLEAR, str(main), moved < -1)
    whole = claim.kind == "trend" and not (claim.steps or claim.phase) and claim.baseline != "cycle"
    end = Reading("the level at the end and the recent level", past.recent, path.level[-1])
    if whole and sign * (end.value - end.base) < -1.5 * _flat_band(path) - past.noise / past.season**0.5:
        if claim.baseline == "recent" or sign * (path.mean - past.mean) < 0:
            return Verdict(Miss.GROSS, str(end))
    if whole and claim.percent and claim.high is not None and not claim.period and claim.baseline == "recent":
        if sign * (end.value - end.base) > 0.025 * claim.high * past.size + 2 * _flat_band(path):
            return Verdict(Miss.CLEAR, str(end))  # the claimed slope, but on top of a jump
    if claim.low is not None or claim.high is not None:
        miss, _, best = min((*_sized(claim, reading, sign, path), reading) for reading in readings)
        backwards = sign * (readings[0].value - readings[0].base) < -max(readings[0].floor, _flat_band(path))
        if backwards and whole and claim.baseline == "recent":
            return Verdict(max(miss, Miss.NEAR) if miss < Miss.CLEAR else Miss.GROSS, str(readings[0]))
        return Verdict(miss, str(best))
    agreeing = [reading for reading in readings if sign * (reading.value - reading.base) > max(reading.floor, visible)]
    if not agreeing:
        main = readings[0]
        moved = sign * (main.value - main.base)
        if moved > visible and (claim.strength == "slight" or moved > main.floor / 2):
            return Verdict(Miss.NEAR, str(main))
        return Verdict(Miss.GROSS if moved < -max(main.floor, _flat_band(path) / 2) else Miss.CLEAR, str(main))
    sizes = [abs(reading.value - reading.base) for reading in agreeing]
    if claim.strength == "sharp" and max(sizes) < min(0.04 * past.size, past.spread):
        return Verdict(Miss.CLEAR, str(agreeing[0]))
    if claim.strength == "slight" and min(sizes) > max(0.25 * past.size, past.spread):
        return Verdict(Miss.CLEAR, str(agreeing[0]))
    return Verdict(Miss.NONE, str(agreeing[0]), claim.kind == "event" and not claim.steps)


def _sized(claim: Claim, reading: Reading, sign: int, path: Path) -> tuple[Miss, float]:
    """How far a reading is from the claimed size, and by what factor."""
    change, slack = sign * (reading.value - reading.base), min(0.004 * path.past.size, 0.15 * path.past.noise)
    if claim.kind != "trend":
        slack = max(
            slack,
            min(0.01 * path.past.size, path.past.noise),
            0.08 * (max(path.past.pattern) - min(path.past.pattern)) / 2,
        )
    if claim.period:
        change, slack = (amount * claim.period / reading.span for amount in (change, slack))
    if claim.percent:
        base = abs(reading.base) or 1e-12
        if claim.period and claim.period < reading.span:  # a rate compounds
            base = (base + abs(reading.value)) / 2
        change, slack = 100 * change / base, 100 * slack / path.past.size
    low, high = claim.low or 0, float("inf") if claim.high is None else claim.high
    if low - slack <= change <= high + slack:
        return Miss.NONE, 1
    if change <= 0:
        return Miss.NEAR if low - change < 2 * slack else Miss.GROSS, 1e9 - change
    factor = (low - slack) / change if change < low else change / (high + slack)
    return Miss((factor > 1.3) + (factor > 1.55) + (factor > 3)), factor


def _flat_band(path: Path) -> float:
    past = path.past
    return max(min(0.035 * past.size, 0.8 * past.spread), 0.6 * past.noise)


def _within(claim: Claim, reading: Reading, band: float) -> Verdict:
    moved = abs(reading.value - reading.base) / band
    if claim.negated:
        return Verdict(Miss.NONE if moved > 0.2 else Miss.CLEAR, str(reading), trivial=True)
    return Verdict(Miss((moved > 1) + (moved > 1.4) + (moved > 3)), str(reading))


def _flat(claim: Claim, path: Path, indices: list[int]) -> Verdict:
    level = path.level
    if indices:
        width = path.width if len(indices) >= 2 * path.width else max(1, len(indices) // 4)
        ends = [mean([path.adjusted[index] for index in part]) for part in (indices[:width], indices[-width:])]
        readings = [Reading("the end of those steps and their start", *ends)]
    elif claim.phase:
        third = max(1, len(level) // 3) if len(level) > 1 else 0
        start, stop = (0, third) if claim.phase == "first" else (-1 - third, -1)
        readings = [Reading(f"the {'first' if claim.phase == 'first' else 'last'} third", level[start], level[stop])]
    else:
        readings = [Reading("the level at the end and at the start", level[0], level[-1])]
        readings.append(_median_change(path))
    least = min(readings, key=lambda reading: abs(reading.value - reading.base))
    return _within(claim, least, _flat_band(path) / (2 if claim.phase and not indices else 1))


def _median_change(path: Path) -> Reading:
    """The change from start to end that most steps show: an event at either end is no trend."""
    width, season = path.width, path.past.season
    values = path.values if width == season else path.adjusted
    lag = (path.horizon - width) // season * season if width == season else path.horizon - width
    changes = sorted((values[index + lag] - values[index] for index in range(width)), key=abs)
    return Reading(
        "the level at the end and at the start, by most steps", path.level[0], path.level[0] + changes[width // 2]
    )


def _same(claim: Claim, path: Path, indices: list[int]) -> Verdict:
    past, indices = path.past, indices or list(range(path.horizon))
    value, before = path.at(indices), mean([past.values[index % past.season - past.season] for index in indices])
    readings = [Reading("the mean and that of the same steps in the last cycle", before, value)]
    if claim.baseline != "cycle":
        readings.append(Reading("the mean and the last three cycles'", mean(past.values[-3 * past.season :]), value))
    if claim.baseline == "history" or abs(past.mean - past.recent) < past.noise:
        readings.append(Reading("the mean and the history's", past.mean, value))
    if claim.baseline == "history":
        readings.append(Reading("the level at the end and the history's mean", past.mean, path.level[-1]))
    return _within(claim, min(readings, key=lambda reading: abs(reading.value - reading.base)), 1.5 * _flat_band(path))


def _trend(claim: Claim, path: Path) -> Iterator[Reading]:
    past, level, horizon = path.past, path.level, path.horizon
    season = past.season
    if claim.baseline == "history":
        yield Reading("the mean and the history's", past.mean, path.mean)
    if claim.baseline == "cycle" or (season > 1 and claim.period == season):
        before = mean([path.earlier(index - season) for index in range(horizon)])
        yield Reading("the mean and that of one cycle earlier", before, path.mean, 0, season)
        if claim.baseline == "cycle":
            return
    if claim.phase:
        yield from _turn(claim, path)
    doubt = past.noise / season**0.5  # of the recent level
    if len(level) > 1:
        yield Reading("the level at the end and at the start", level[0], level[-1], 0.1 * doubt, len(level) - 1)
    yield Reading("the level at the end and the recent level", past.recent, level[-1], doubt, horizon)
    if (1 if claim.direction == "up" else -1) * (level[-1] - past.recent) > 0 or abs(level[-1] - level[0]) < doubt:
        yield Reading("the mean and the recent level", past.recent, path.mean, doubt, (horizon + season) / 2)
    if claim.low is not None or claim.high is not None:
        yield Reading("the last step and the first", path.adjusted[0], path.adjusted[-1], 0, max(1, horizon - 1))
    if horizon < 2 * season and horizon != season:  # the season itself may be the move
        yield Reading("the last step and the history's last", past.values[-1], path.values[-1], past.noise, horizon)


def _turn(claim: Claim, path: Path) -> Iterator[Reading]:
    """One leg of a path that turns: up to its turning point, or on from it."""
    best, worst = (max, min) if claim.direction == "up" else (min, max)
    past = path.past
    views = [(path.level, 0.2 * past.noise), (path.adjusted, (0.2 if past.season == 1 else 1.5) * past.noise)]
    if path.horizon < 2 * past.season or past.season >= 24:  # the season itself may be the turn
        views.append((path.values, past.noise))
    for values, floor in views:
        turn = values.index(best(values))
        if claim.phase != "then":
            yield Reading("the turning point and the start", values[0], values[turn], floor, max(1, turn))
            yield Reading("the turning point and the recent level", past.recent, values[turn], max(floor, past.noise))
        if claim.phase != "first":
            turn = values.index(worst(values))
            span = max(1, len(values) - 1 - turn)
            yield Reading("the end and the turning point", values[turn], values[-1], floor, span)
            yield Reading("the later turn and the earlier", values[turn], best(values[turn:]), 2 * floor, span)


def _leg(claim: Claim, path: Path, indices: list[int]) -> Iterator[Reading]:
    past, parts = path.past, runs(indices)
    floor = 0.1 * past.noise
    if len(parts) > 1:
        yield from _contrast(claim, path, indices)
        ends = [mean([path.earlier(part[0] - 1) for part in parts]), path.at([part[-1] for part in parts])]
        yield Reading("the end of those steps and the step before them", ends[0], ends[1], floor)
        return
    first, last, count = indices[0], indices[-1], len(indices)
    if claim.versus and claim.versus[0] == claim.steps[0]:  # "from the first week to the last"
        width = min(len(claim.versus), count)
        yield Reading(
            "the later steps and the earlier",
            path.at(indices[:width]),
            path.at(indices[-width:]),
            floor,
            max(1, count - width),
        )
        return
    width = path.width if count >= 2 * path.width else 1
    values = path.values if width % past.season == 0 else path.adjusted
    if count > width:
        ends = [mean(values[first : first + width]), mean(values[last + 1 - width : last + 1])]
        yield Reading("the end of those steps and their start", ends[0], ends[1], floor, count - width)
    before = mean(path.adjusted[max(0, first - path.width) : first]) if first else past.recent
    doubt = floor if first else past.noise / past.season**0.5
    yield Reading("those steps and the level before", before, mean(path.adjusted[first : last + 1]), doubt, count)
    yield Reading("their end and the level before", before, mean(values[last + 1 - width : last + 1]), doubt, count)
    if count < past.season:
        yield Reading(
            "their last step and the one before them", path.earlier(first - 1), path.values[last], doubt, count
        )
        yield from _contrast(claim, path, indices)
    elif claim.low is not None:
        yield Reading("those steps and the recent level", past.recent, path.at(indices), doubt, count)


def _contrast(claim: Claim, path: Path, indices: list[int]) -> Iterator[Reading]:
    floor = min(0.01 * path.past.size, 0.25 * path.past.noise)
    indices = indices or list(range(path.horizon))
    value, count = path.at(indices), len(indices)
    if claim.versus and claim.kind != "trend":
        yield Reading("those steps and the ones compared", path.at([step - 1 for step in claim.versus]), value, floor)
        return
    if count < path.horizon:
        yield Reading("those steps and the others", (path.total - value * count) / (path.horizon - count), value, floor)
    yield Reading("those steps and the mean", path.mean, value, floor)
    if claim.low is not None or claim.high is not None:
        yield Reading(
            "those steps and the mean, without the trend", path.mean, mean([path.detrended[i] for i in indices]), floor
        )
        values = sorted(path.detrended[index] for index in indices)
        yield Reading("those steps' median and the mean, without the trend", path.mean, values[count // 2], floor)
        yield Reading("those steps' median and the level", mean(path.level), values[(count - 1) // 2], floor)
    elif count < path.horizon / 2:
        sides = [side for part in runs(indices) for side in (part[0] - 1, part[-1] + 1) if 0 <= side < path.horizon]
        yield Reading("those steps and their neighbours", path.at(sides), value, max(floor, path.past.noise / 2))


def _event(claim: Claim, path: Path, indices: list[int]) -> Iterator[Reading]:
    floor = min(0.015 * path.past.size, 0.5 * path.past.noise)
    best = min if claim.direction == "down" else max
    if not indices:
        indices = [best(range(path.horizon), key=path.adjusted.__getitem__)]
        yield from _trend(claim, path)
    parts = runs(indices)
    for part in [indices] if len(parts) == 1 or claim.direction == "flat" else [indices, *parts[:8]]:
        for normal in path.normal(part):
            yield Reading("those steps and what is normal for them", normal, path.at(part), floor)
    if claim.direction == "flat":
        return
    if indices[-1] == path.horizon - 1 and claim.low is not None:  # "12% higher on the last day"
        yield from _trend(claim, path)
    if len(indices) > 1:
        most = best(indices, key=path.adjusted.__getitem__)
        yield Reading(
            f"step {most + 1} and what is normal for it", path.normal([most])[0], path.values[most], 4 * floor
        )
    if path.horizon < 2 * path.past.season and len(indices) < path.horizon:  # the event may be part of the season
        yield from _contrast(claim, path, indices)
