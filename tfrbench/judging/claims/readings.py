"""The ways to measure a change. English seldom says from what, so a claim has several readings, the main first."""

from collections.abc import Iterator
from typing import NamedTuple

from .claim import Claim
from .path import Path, mean, runs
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
    doubt = 1.5 * past.noise / season**0.5  # of the recent level
    if len(level) > 1:
        yield Reading("the level at the end and at the start", level[0], level[-1], 0.07 * doubt, len(level) - 1)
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


def leg_readings(claim: Claim, path: Path, indices: list[int]) -> Iterator[Reading]:
    past, parts = path.past, runs(indices)
    floor = 0.1 * past.noise
    if claim.baseline == "cycle":
        before = mean([path.earlier(index - past.season) for index in indices])
        yield Reading("those steps and the same one cycle earlier", before, path.at(indices), floor)
        return
    if len(parts) > 1:
        yield from contrast_readings(claim, path, indices)
        ends = [mean([path.earlier(part[0] - 1) for part in parts]), path.at([part[-1] for part in parts])]
        yield Reading("the end of those steps and the step before them", ends[0], ends[1], floor)
        if len(parts[0]) == len(parts[-1]) == 1:
            yield Reading("the last of those steps and the first", path.at(parts[0]), path.at(parts[-1]), past.noise)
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
        if first or not claim.phase:
            yield from contrast_readings(claim, path, indices)
    elif claim.low is not None:
        yield Reading("those steps and the recent level", past.recent, path.at(indices), doubt, count)


def contrast_readings(claim: Claim, path: Path, indices: list[int]) -> Iterator[Reading]:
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


def event_readings(claim: Claim, path: Path, indices: list[int]) -> Iterator[Reading]:
    floor = min(0.015 * path.past.size, 0.5 * path.past.noise)
    best = min if claim.direction == "down" else max
    if not indices:
        indices = [best(range(path.horizon), key=path.adjusted.__getitem__)]
        if claim.negated:  # "no spikes"
            usual = min(path.normal(indices), key=lambda normal: abs(normal - path.at(indices)))
            yield Reading(f"step {indices[0] + 1} and what is normal for it", usual, path.at(indices), path.past.noise)
        yield from trend_readings(claim, path)
    parts = runs(indices)
    for part in [indices] if len(parts) == 1 or claim.direction == "flat" else [indices, *parts[:8]]:
        for normal in path.normal(part):
            yield Reading("those steps and what is normal for them", normal, path.at(part), floor)
    if claim.direction == "flat":
        before = mean([path.earlier(index - path.past.season) for index in indices])
        if path.horizon <= path.past.season:
            yield Reading("those steps and the same one cycle earlier", before, path.at(indices))
        return
    if indices[-1] == path.horizon - 1 and claim.low is not None:  # "12% higher on the last day"
        yield from trend_readings(claim, path)
    if len(indices) > 1:
        most = best(indices, key=path.adjusted.__getitem__)
        yield Reading(
            f"step {most + 1} and what is normal for it", path.normal([most])[0], path.values[most], 4 * floor
        )
    pattern, season = path.past.pattern, path.past.season
    usual = mean([pattern[index % season] for index in indices]) * (1 if claim.direction == "up" else -1)
    if path.horizon < 2 * season and len(indices) < path.horizon and usual > path.past.noise:  # part of the season
        yield from contrast_readings(claim, path, indices)
    if path.horizon < 2 * season and claim.low is None and len(indices) == 1:  # "it picks up in December"
        before = (indices[0] - 1) % season
        if (pattern[indices[0] % season] - pattern[before]) * (1 if claim.direction == "up" else -1) > path.past.noise:
            yield Reading("that step and the one before", path.earlier(indices[0] - 1), path.at(indices), floor)
