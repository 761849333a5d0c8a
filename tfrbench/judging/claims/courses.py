"""Check what a claim says of the way from a path's start to its end."""

from .claim import Claim
from .path import Path, runs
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
    if claim.manner != "gradual" and claim.steps and max(values[-1] - values[0], whole) < 0.1 * noise:
        return _between(path.values, first, last)
    jump, leap = max((level[n + 1] - level[n], at) for n, at in enumerate(indices[:-1]))
    if claim.manner != "onward" and len(indices) > 4 and max(0.8 * whole, 2 * noise) < jump < whole / 0.6:
        return _between(path.adjusted, leap, leap + 1, ", season aside")
    return None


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
