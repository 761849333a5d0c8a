"""The ways to measure a change. English seldom says from what, so a claim has several readings, the main first."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from .claim import Claim
from .path import Path, mean, runs, slope
from .verdict import shown


class Reading(NamedTuple):
    """A change from `base` to `value` over `span` steps. One under `floor` can't be told from none."""

    what: str
    base: float
    value: float
    floor: float = 0
    span: float = 1

    @property
    def change(self) -> float:
        return self.value - self.base

    def __str__(self) -> str:
        percent = f" ({self.change / abs(self.base):+.1%})" if self.base else ""
        return f"{self.what} are {shown(self.value)} and {shown(self.base)}{percent}"


def median_change(path: Path) -> Reading:
    """The change from start to end that most steps show: an event at either end is no trend."""
    width, season = path.width, path.past.season
    values = path.values if width == season else path.adjusted
    lag = (path.horizon - width) // season * season if width == season else path.horizon - width
    changes = sorted((values[index + lag] - values[index] for index in range(width)), key=abs)
    return Reading(
        "the level at the end and at the start, by most steps", path.level[0], path.level[0] + changes[width // 2]
    )


def fitted_change(path: Path) -> Iterator[Reading]:
    """A zigzag has no trend, whichever way its last step goes."""
    if path.past.season == 1 and path.horizon > 4:
        half = slope(range(path.horizon), path.values) * (path.horizon - 1) / 2
        yield Reading("the ends of the straight line that fits best", path.mean - half, path.mean + half)


def trend_readings(claim: Claim, path: Path) -> Iterator[Reading]:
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
    error = past.noise / season**0.5
    doubt = max(3 * error, min(0.02 * past.size, 0.5 * past.spread))  # of the recent level
    if len(level) > 1:
        yield Reading("the level at the end and at the start", level[0], level[-1], 0.1 * error, len(level) - 1)
    yield Reading("the level at the end and the recent level", past.recent, level[-1], doubt, horizon)
    moved = abs(level[-1] - level[0])
    halved = claim.low and not claim.period and moved > abs(path.mean - past.recent)  # the mean of a slope is halfway
    if not halved and ((1 if claim.direction == "up" else -1) * (level[-1] - past.recent) > 0 or moved < doubt):
        yield Reading("the mean and the recent level", past.recent, path.mean, doubt, (horizon + season) / 2)
    if claim.low is not None or claim.high is not None:
        yield Reading("the last step and the first", path.adjusted[0], path.adjusted[-1], 0, max(1, horizon - 1))
    if claim.period:
        yield from _usual_rate(claim, path, list(range(horizon)))
    if horizon <= season:
        yield Reading(
            "the last value and the first", path.values[0], path.values[-1], 2 * past.noise, max(1, horizon - 1)
        )
    if horizon < 2 * season and horizon != season:  # the season itself may be the move
        yield Reading("the last step and the history's last", past.values[-1], path.values[-1], past.noise, horizon)


def _usual_rate(claim: Claim, path: Path, indices: list[int]) -> Iterator[Reading]:
    """A rate may hold only until the path turns or levels off."""
    sign, lag = 1 if claim.direction == "up" else -1, claim.period
    moves = [
        Reading("the ends of a usual change that way", path.earlier(at - lag), path.values[at], 0, lag)
        for at in indices
    ]
    agreeing = sorted((move for move in moves if sign * move.change > 0), key=lambda move: abs(move.change))
    if len(agreeing) >= max(2, len(moves) / 4):
        yield agreeing[len(agreeing) // 2]


def _turn(claim: Claim, path: Path) -> Iterator[Reading]:
    """One leg of a path that turns: the first, a later one, or any."""
    past = path.past
    views = [("the level", path.level, 0.2 * past.noise)]
    views.append(("the path without its season", path.adjusted, (0.2 if past.season == 1 else 1.5) * past.noise))
    if past.season > 1 and (path.horizon < 2 * past.season or past.season >= 24):  # the season itself may be the turn
        views.append(("the path", path.values, past.noise))
    elif past.season > 1 and claim.low is None:
        views.append(("the cycle", path.values, past.noise))
    for name, values, floor in views:
        turns = _turns(values, max(floor, 0.08 * (max(values) - min(values))))
        legs = list(pairwise(turns))
        for start, stop in {"first": legs[:1], "then": legs[1:] or legs}.get(claim.phase, legs)[:12]:
            yield Reading(f"the ends of a leg of {name}", values[start], values[stop], floor, max(1, stop - start))
        if claim.phase != "then":
            doubt = max(floor, past.noise)
            yield Reading(
                f"the first turn of {name} and the recent level", past.recent, values[turns[1]], doubt, turns[1] + 1
            )
            if values is not path.values or past.season == 1:
                yield Reading(f"the start of {name} and the recent level", past.recent, values[0], doubt)


def _turns(values: list[float], least: float) -> list[int]:
    """The start, each point from which the values turn back by more than `least`, and the last leg's furthest point."""
    turns, sign = [0, 0], 0
    for at, value in enumerate(values):
        move = value - values[turns[-1]]
        if sign * move > 0 or (not sign and abs(move) > least):
            turns[-1], sign = at, 1 if move > 0 else -1
        elif sign and abs(move) > least:
            turns.append(at)
            sign = -sign
    return turns if sign else [0, len(values) - 1]


def leg_readings(claim: Claim, path: Path, indices: list[int]) -> Iterator[Reading]:
    past, parts = path.past, runs(indices)
    floor = 0.1 * past.noise
    if claim.baseline == "cycle":
        yield from shift_readings(claim, path, indices)
    elif len(parts) > 1:
        last, length = path.at([part[-1] for part in parts]), len(parts[0])
        if length > 1:
            yield Reading(
                "the end of each stretch and its start", path.at([part[0] for part in parts]), last, floor, length - 1
            )
        before = mean([path.earlier(part[0] - 1) for part in parts])
        yield Reading("the end of each stretch and the step before it", before, last, floor, length)
        if len(parts[0]) == len(parts[-1]):
            yield Reading(
                "the last stretch and the first",
                path.at(parts[0]),
                path.at(parts[-1]),
                past.noise,
                parts[-1][0] - parts[0][0],
            )
        if len(parts) <= 3:
            for part in parts:
                yield Reading(
                    "the end of one stretch and the step before it",
                    path.earlier(part[0] - 1),
                    path.values[part[-1]],
                    past.noise,
                    len(part),
                )
    elif claim.versus and claim.versus[0] == claim.steps[0]:  # "from the first week to the last"
        width = min(len(claim.versus), len(indices))
        ends = path.at(indices[:width]), path.at(indices[-width:])
        yield Reading("the later steps and the earlier", *ends, floor, max(1, len(indices) - width))
    else:
        yield from _stretch_readings(claim, path, indices)
        if claim.period:
            yield from _usual_rate(claim, path, indices)


def _stretch_readings(claim: Claim, path: Path, indices: list[int]) -> Iterator[Reading]:
    past, first, last, count = path.past, indices[0], indices[-1], len(indices)
    floor, sign = 0.1 * past.noise, 1 if claim.direction == "up" else -1
    width = path.width if count >= 2 * path.width and count >= past.season else 1
    values = path.values if width % past.season == 0 else path.adjusted
    start, end = mean(values[first : first + width]), mean(values[last + 1 - width : last + 1])
    if count < past.season:  # a move within a cycle is one of the values themselves
        if count > 1:
            yield Reading(
                "the last of those steps and the first", path.values[first], path.values[last], floor, count - 1
            )
        yield Reading(
            "the last of those steps and the one before them", path.earlier(first - 1), path.values[last], floor, count
        )
        furthest = (max if sign > 0 else min)(path.values[first : last + 1])
        if abs(furthest - path.earlier(first - 1)) > 0.5 * abs(path.values[last] - furthest):
            yield Reading(
                "the furthest of those steps and the one before them",
                path.earlier(first - 1),
                furthest,
                5 * floor,
                count,
            )
        if count > 2 and sign * (path.values[last] - path.values[first]) < -2 * past.noise:
            return  # a plain fall is no rise, whatever the season
        floor = past.noise
    aside = ", season aside" * (count < past.season)
    if count > width:
        yield Reading(f"the end of those steps and their start{aside}", start, end, floor, count - width)
    before = mean(path.adjusted[max(0, first - path.width) : first]) if first else past.recent
    doubt = floor if first else max(floor, past.noise / past.season**0.5)
    yield Reading(f"their end and the level before{aside}", before, end, doubt, count)
    level = mean(path.adjusted[first : last + 1])
    halved = claim.low and abs(end - start) > abs(level - before)  # the mean of a slope is halfway
    if not halved and (sign * (end - before) > 0 or abs(end - start) < past.noise):
        yield Reading(f"those steps and the level before{aside}", before, level, doubt, count)
    if claim.low is not None and first >= count >= past.season:
        yield Reading(
            "those steps and as many before", mean(path.values[first - count : first]), path.at(indices), doubt, count
        )
    if claim.low is not None and first and (count > 1 or last == path.horizon - 1):
        yield Reading(f"their end and the recent level{aside}", past.recent, end, doubt, last + 1)
    if claim.versus:
        yield Reading(
            "those steps and the ones compared", path.at([step - 1 for step in claim.versus]), path.at(indices), floor
        )


def shift_readings(claim: Claim, path: Path, indices: list[int]) -> Iterator[Reading]:
    past, season = path.past, path.past.season
    what = "those steps" if indices else "the horizon"
    whole, indices = not indices, indices or list(range(path.horizon))
    value, floor = path.at(indices), max(0.1 * past.noise, min(0.012 * past.size, 0.5 * past.noise))
    if claim.kind == "shift" and claim.baseline == "cycle" and claim.period > 0:
        before = mean([path.earlier(index - claim.period) for index in indices])
        yield Reading(f"{what} and {claim.period} steps earlier", before, value, floor, claim.period)
        return
    last = mean([past.values[index % season - season] for index in indices])
    usual = mean([mean(past.values[index % season - season :: -season]) for index in indices])
    if claim.baseline == "cycle":
        yield Reading(f"{what} and one cycle earlier", mean([path.earlier(i - season) for i in indices]), value, floor)
        yield Reading(f"{what} and the same in the last cycle", last, value, floor)
        if season not in (1, 4, 12):  # "last year" is no other year
            yield Reading(f"{what} and the same in the history's cycles", usual, value, floor)
        if whole and season == 1:
            yield Reading(f"{what} and as many steps before it", mean(past.values[-path.horizon :]), value, floor)
        return
    if claim.baseline == "history":
        opening = mean(past.values[: max(season, len(past.values) // 4)])
        bases = {"the same in the history's cycles": usual} if season > 1 and not whole else {}
        bases |= {"the history's mean": past.mean, "the history's early level": opening}
        bases["the history's median"] = sorted(past.values)[len(past.values) // 2]
    else:
        bases = {"the same in the last cycle": last, "the recent level": past.recent}
        if season == 1 or len(indices) < season or past.swing < past.noise:
            bases["the history's last value"] = past.values[-1]
        if season == 1:
            bases["the last values' mean"] = mean(past.values[-5:])
    for name, base in bases.items():
        yield Reading(f"{what} and {name}", base, value, floor)
        if whole or (indices[-1] == path.horizon - 1 and len(runs(indices)) == 1):
            yield Reading(f"the level at the end and {name}", base, path.level[-1], floor)


def contrast_readings(claim: Claim, path: Path, indices: list[int]) -> Iterator[Reading]:
    floor = min(0.01 * path.past.size, 0.25 * path.past.noise)
    indices = indices or list(range(path.horizon))
    value, count = path.at(indices), len(indices)
    if claim.versus and claim.kind != "trend":
        yield Reading("those steps and the ones compared", path.at([step - 1 for step in claim.versus]), value, floor)
        own, other = [path.values[index] for index in indices], [path.values[step - 1] for step in claim.versus]
        if max(len(runs(indices)[0]), len(runs(claim.versus)[0])) <= path.past.season / 2:  # "the evening is higher"
            yield Reading("the peak of those steps and of the ones compared", max(other), max(own), floor)
            if claim.low is not None:
                ends = (min(other), max(own)) if claim.direction == "up" else (max(other), min(own))
                yield Reading("the extremes of those steps and of the ones compared", *ends, floor)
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


def _spike(path: Path, sign: int) -> Reading:
    """The step that stands furthest above (or below) both its sides. The end of a steady climb is none."""
    values = [sign * value for value in path.adjusted]
    sides = {
        at: max(min(values[max(0, at - 3) : at]), min(values[at + 1 : at + 4])) for at in range(1, path.horizon - 1)
    } or {0: values[0]}
    at = max(sides, key=lambda index: values[index] - sides[index])
    what = f"step {at + 1} and the level beside it, season aside"
    return Reading(what, sign * sides[at], sign * values[at], path.past.noise)


def _may_stand_out(claim: Claim, path: Path, indices: list[int], floor: float) -> bool:
    """A spike can't be the path's lowest point, however far the level has come since the history."""
    if claim.direction == "flat" or claim.negated or path.horizon <= 4:
        return True
    least = min(path.adjusted) if claim.direction == "up" else max(path.adjusted)
    return abs(mean([path.adjusted[index] for index in indices]) - least) > floor


def _against_the_trend(path: Path, indices: list[int]) -> Iterator[Reading]:
    """What is normal for a growing series is more than it was."""
    values, season = path.past.values, path.past.season
    lag = season if season > 1 else min(8, len(values) - 1)
    if 0 < lag <= len(values) - season:
        growth = (path.past.recent - mean(values[-lag - season : -lag])) * season / lag
        usual = mean([values[at % season - season] + growth * (at // season + 1) for at in indices])
        yield Reading("those steps and the history's trend", usual, path.at(indices))


def event_readings(claim: Claim, path: Path, indices: list[int]) -> Iterator[Reading]:
    floor = min(0.015 * path.past.size, 0.5 * path.past.noise)
    best = min if claim.direction == "down" else max
    if not indices and claim.negated:
        yield _spike(path, -1 if claim.direction == "down" else 1)
        return
    if not indices:
        indices = [best(range(path.horizon), key=path.adjusted.__getitem__)]
        yield from trend_readings(claim, path)
    parts = runs(indices)
    for part in [indices] if len(parts) == 1 or claim.direction == "flat" else [indices, *parts[:8]]:
        for name, normal in path.normal(part).items():
            if name == "the last cycle" and claim.direction != "flat" and claim.low is None:
                continue
            rough = path.past.season > 1 and (claim.direction != "flat" or 2 * path.past.season <= path.horizon)
            if name == "their neighbours" and claim.low is None and rough:
                continue  # too rough, except to check a size where the nearest cycles hold events too
            if name == "the history" and len(part) <= 2 and not _may_stand_out(claim, path, part, floor):
                continue
            yield Reading(f"those steps and what is normal by {name}", normal, path.at(part), floor)
    if claim.negated and claim.direction != "flat" and path.past.season == 1:  # "no overshoot"
        yield Reading("those steps and the history's extreme", best(path.past.values), path.at(indices), floor)
    if claim.direction == "flat":
        yield from _against_the_trend(path, indices)
        before = mean([path.earlier(index - path.past.season) for index in indices])
        if path.horizon <= path.past.season:
            yield Reading("those steps and the same one cycle earlier", before, path.at(indices))
        return
    if indices == [path.horizon - 1] and claim.low is not None:  # "12% higher on the last day"
        yield from trend_readings(claim, path)
    pattern, season = path.past.pattern, path.past.season
    if path.horizon < 2 * season and claim.low is None and len(indices) == 1:  # "it picks up in December"
        before = (indices[0] - 1) % season
        if (pattern[indices[0] % season] - pattern[before]) * (1 if claim.direction == "up" else -1) > path.past.noise:
            yield Reading("that step and the one before", path.earlier(indices[0] - 1), path.at(indices), floor)
