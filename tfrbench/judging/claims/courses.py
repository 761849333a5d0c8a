"""Check what a claim says of the way from a path's start to its end."""

from itertools import pairwise

from .claim import Claim
from .path import Path, mean, median, runs
from .readings import Reading
from .verdict import Miss, Verdict


def uneven(claim: Claim, path: Path, indices: list[int]) -> Verdict | None:
    """A miss for a path that goes the right way, but not in the manner claimed."""
    sign, noise = 1 if claim.direction == "up" else -1, path.past.noise
    indices = indices or list(range(path.horizon))
    if len(runs(indices)) > 1 or len(indices) < 3:
        return None
    first, last = indices[0], indices[-1]
    values, level = ([sign * value for value in each[first : last + 1]] for each in (path.values, path.adjusted))
    back, turn = max((values[n] - values[n + 1], at) for n, at in enumerate(indices[:-1]))
    if claim.manner == "unbroken" and back > max(0.5 * noise, 0.1 * (max(values) - min(values))):
        return _between(path.values, turn, turn + 1)
    whole = level[-1] - level[0]
    if max(values[-1] - values[0], whole) < 0.1 * noise:
        return _between(path.values, first, last)
    if path.past.season == 1 and (stall := _stall(values, claim.manner == "unbroken")):
        return _between(path.values, first + stall[0], first + stall[1])
    jump, leap = max((level[n + 1] - level[n], at) for n, at in enumerate(indices[:-1]))
    if claim.manner != "onward" and len(indices) > 4 and max(0.8 * whole, 2 * noise) < jump < whole / 0.6:
        return _between(path.adjusted, leap, leap + 1, ", season aside")
    return None


def _stall(values: list[float], strict: bool) -> tuple[int, int] | None:
    """The ends of a stretch where rising values stand still. Nothing is expected to go on falling from zero."""
    half, last = len(values) // 2, len(values) - 1
    if last < 5 or not values[-1]:
        return None
    still = [at for at in range(last) if values[at + 1] <= values[at]]
    if strict and len(still) >= len(values) / 3:
        return still[0], still[0] + 1
    return (half, last) if not strict and values[-1] - values[half] < 0.03 * (values[-1] - values[0]) else None


def lapse(claim: Claim, path: Path, indices: list[int]) -> Verdict | None:
    """A miss for an effect that is said to last for some steps, and is plain in some but absent from others."""
    past, sign = path.past, 1 if claim.direction == "up" else -1
    indices, season = indices or list(range(path.horizon)), past.season
    if season == 1:
        usual = dict.fromkeys(indices, path.earlier(indices[0] - 1))
    else:
        usual = {at: median(past.values[at % season - season :: -season][:3]) for at in indices}
    told = [at for at in indices if abs(usual[at]) > 0.25 * past.size]
    told = told[:-1] if len(told) > 2 and len(runs(indices)) == 1 else told  # "until six" may leave six out
    effects = {at: sign * (path.values[at] - usual[at]) / abs(usual[at]) for at in told}
    plain = [effect for at, effect in effects.items() if effect > max(0.1, 3 * past.noise / abs(usual[at]))]
    absent = [at for at in told if plain and effects[at] < 0.15 * max(plain)]
    if not absent or len(absent) < len(told) / 4:
        return None
    at = absent[len(absent) // 2]
    return Verdict(Miss.CLEAR, str(Reading(f"step {at + 1} and what is usual for it", usual[at], path.values[at])))


def unrecovered(path: Path, indices: list[int]) -> Verdict | None:
    """A miss for steps that are said to be normal, where an earlier jump away from normal has not been undone."""
    past = path.past
    if len(runs(indices)) != 1 or not indices[0]:
        return None
    level = [past.recent, *path.adjusted]
    moves = [abs(later - earlier) for earlier, later in pairwise(level)]
    at = max(range(indices[0]), key=moves.__getitem__)
    if moves[at] < max(3 * past.noise, 2 * past.flat_band, 4 * median(moves), 2.5 * abs(level[at] - past.recent)):
        return None
    if min((value - level[at]) / (level[at + 1] - level[at]) for value in level[at + 1 : indices[-1] + 2]) < 0.7:
        return None
    what = f"those steps and the level before step {at + 1}, season aside"
    return Verdict(Miss.CLEAR, str(Reading(what, level[at], mean([path.adjusted[index] for index in indices]))))


def interruption(claim: Claim, path: Path, sign: int) -> Verdict | None:
    """What "no sudden jump" denies is a step, and what "no pullback" denies is a leg, wherever the path ends."""
    first, last = (claim.steps[0] - 1, claim.steps[-1]) if claim.steps else (0, path.horizon)
    values, band = [sign * value for value in path.adjusted[first:last]], path.past.flat_band
    if len(values) < 4 or len(runs(claim.steps)) > 1:
        return None
    if claim.strength == "sharp":
        size, start, stop = max((values[at + 1] - values[at], at, at + 1) for at in range(len(values) - 1))
        stands_out = size > 0.45 * (max(values) - min(values))
    else:
        start = stop = low = 0
        for at, value in enumerate(values):
            low = at if value < values[low] else low
            if value - values[low] > values[stop] - values[start]:
                start, stop = low, at
        size = values[stop] - values[start]
        denied = not claim.phase and (sign < 0 or bool(claim.steps))  # "no growth" allows a rebound
        stands_out = denied and size > max(path.past.swing, 0.25 * (max(values) - min(values)))
    if not stands_out or size < max(2 * band, 2 * path.past.noise):
        return None
    return _between(path.adjusted, first + start, first + stop, ", season aside")


def _between(values: list[float], start: int, stop: int, aside: str = "") -> Verdict:
    return Verdict(Miss.CLEAR, str(Reading(f"steps {stop + 1} and {start + 1}{aside}", values[start], values[stop])))
