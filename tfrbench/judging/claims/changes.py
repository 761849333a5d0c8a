"""Check claims of a change: trends, contrasts and events. Of a claim's readings, the kindest counts."""

from operator import itemgetter

from .claim import Claim
from .courses import interruption, lapse, uneven, unrecovered
from .path import Path, mean, runs
from .readings import (
    Reading,
    contrast_readings,
    event_readings,
    fitted_change,
    leg_readings,
    median_change,
    shift_readings,
    trend_readings,
)
from .verdict import Miss, Verdict, shown, size_miss


def check_change(claim: Claim, path: Path) -> Verdict:
    indices = [step - 1 for step in claim.steps]
    if claim.kind == "trend" and claim.direction == "flat":
        return _flat(claim, path, indices)
    if claim.direction == "same" or (claim.kind == "shift" and claim.direction == "flat"):
        return _same(claim, path, indices)
    if claim.kind == "trend":
        readings = list(leg_readings(claim, path, indices) if indices else trend_readings(claim, path))
    elif claim.kind == "shift":
        readings = list(shift_readings(claim, path, indices))
    elif claim.kind == "contrast":
        readings = list(contrast_readings(claim, path, indices))
    else:
        readings = list(event_readings(claim, path, indices))
    if claim.direction == "flat" and claim.negated:
        return _within(claim, max(readings, key=lambda reading: abs(reading.change)), path.past.noise)
    if claim.direction == "flat":
        least = min(readings, key=lambda reading: abs(reading.change))
        lasting = claim.kind == "event" and unrecovered(path, indices)
        return lasting or _within(claim, least, max(0.04 * abs(least.base), 1.3 * path.past.noise))
    verdict = _directed(claim, path, readings)
    if claim.kind == "contrast" or not claim.manner or claim.negated or claim.phase or verdict.miss:
        return verdict
    return (uneven if claim.kind == "trend" else lapse)(claim, path, indices) or verdict


def check_pace(claim: Claim, path: Path) -> Verdict | None:
    past, level = path.past, path.level
    if len(claim.steps) > 3 and len(runs(claim.steps)) == 1 and path.width == 1:
        level = level[claim.steps[0] - 1 : claim.steps[-1]]
    if len(level) < 4:
        return None
    third = len(level) // 3
    early, late = (level[third] - level[0]) / third, (level[-1] - level[-1 - third]) / third
    lag = min(max(past.season, 4), len(past.values) - past.season)
    before = (past.recent - mean(past.values[-lag - past.season : -lag])) / lag if lag > 0 else early
    steepest = max(abs(b - a) for a, b in zip(level, level[third:], strict=False)) / third
    evidence = (
        f"it moves by {shown(early)} a step at first and {shown(late)} at last, and the history by {shown(before)}"
    )
    if claim.negated:
        slow, fast = (late, early) if claim.direction == "down" else (early, late)
        changed = abs(slow) < 0.4 * abs(fast) and abs(fast) * third > past.noise
        return Verdict(Miss.CLEAR if changed else Miss.NONE, evidence, trivial=True)
    if claim.direction == "down":
        if claim.steps and claim.steps[0] > 2:
            before = max(before, path.adjusted[claim.steps[0] - 1] - path.adjusted[claim.steps[0] - 3], key=abs)
        holds = abs(late) < max(0.9 * steepest, min(0.9 * abs(before), 1.5 * abs(early))) or early * late < 0
    else:
        holds = (
            steepest > 1.1 * abs(early)
            or (abs(late) > 1.1 * abs(before) and abs(late) > 0.5 * abs(early))
            or (bool(claim.steps) and abs(early) > 1.1 * abs(before))
        )
    return Verdict(Miss.NONE if holds else Miss.CLEAR, evidence)


def _directed(claim: Claim, path: Path, readings: list[Reading]) -> Verdict:
    sign = 1 if claim.direction == "up" else -1
    main, band = readings[0], path.past.flat_band
    if claim.negated:
        if claim.kind != "trend":
            main = min(readings, key=lambda reading: sign * reading.change)
        elif verdict := interruption(claim, path, sign):
            return verdict
        elif claim.strength == "sharp":
            return Verdict(Miss.NONE, str(main), trivial=True)
        elif not (claim.steps or claim.phase):
            main = median_change(path)
        moved = sign * main.change / max(main.floor, band) / (3 if claim.strength == "sharp" else 1)
        return Verdict(Miss((moved > 1) + (moved > 1.5)), str(main), claim.strength == "sharp")
    whole = claim.kind == "trend" and not (claim.steps or claim.phase) and claim.baseline == "recent"
    if whole and (verdict := _jump(claim, path, sign)):
        return verdict
    if claim.low is None and claim.high is None:
        return _unsized(claim, path, readings, sign)
    (miss, _), best = min(((_sized(claim, each, sign, path), each) for each in readings), key=itemgetter(0))
    if whole and sign * main.change < -max(main.floor, band):
        return Verdict(Miss.NEAR if miss < Miss.CLEAR else Miss.GROSS, str(main))
    return Verdict(miss, str(best))


def _jump(claim: Claim, path: Path, sign: int) -> Verdict | None:
    """A path can have the claimed slope and yet end on the wrong side of the history, or far beyond the claim."""
    past, band = path.past, path.past.flat_band
    end = Reading("the level at the end and the recent level", past.recent, path.level[-1])
    if sign * end.change < -1.5 * band - past.noise / past.season**0.5:
        fading = sign * (path.level[-1] - path.level[0]) > 3 * band  # as after a jump the other way
        return Verdict(Miss.NEAR if fading else Miss.GROSS, str(end))
    most = claim.high / 100 * past.size if claim.percent and claim.high is not None and not claim.period else None
    return Verdict(Miss.CLEAR, str(end)) if most is not None and sign * end.change > 2.5 * most + 2 * band else None


def _unsized(claim: Claim, path: Path, readings: list[Reading], sign: int) -> Verdict:
    past, main = path.past, readings[0]
    visible = max(min(0.002 * past.size, 0.05 * past.noise), 0.02 * (max(path.level) - min(path.level)))
    agreeing = [reading for reading in readings if sign * reading.change > max(reading.floor, visible)]
    if not agreeing:
        if sign * main.change > visible and (claim.strength == "slight" or sign * main.change > main.floor / 2):
            return Verdict(Miss.NEAR, str(main))
        if claim.phase and not claim.steps:  # with no such leg, the whole path tells how wrong the claim is
            main = Reading("the level at the end and at the start", path.level[0], path.level[-1])
        opposite = sign * main.change < -max(main.floor, path.past.flat_band / 2)
        return Verdict(Miss.GROSS if opposite else Miss.CLEAR, str(main))
    sizes = [abs(reading.change) for reading in agreeing]
    sharp = min(0.12 * past.size, 2 * past.spread, *[5 * past.noise] * (len(claim.steps) == 1))
    too_small = claim.strength == "sharp" and max(sizes) < sharp
    if claim.kind == "event" and claim.steps and claim.strength != "slight":
        too_small |= max(sizes) < min(0.04 * past.size, past.noise)
    too_large = (
        claim.strength == "slight"
        and not claim.phase
        and all(abs(r.change) > max(0.3 * abs(r.base), 0.25 * past.size, past.spread) for r in agreeing)
    )
    undated = claim.kind == "event" and not claim.steps
    no_jump = too_small and len(claim.steps) == 1
    relative = claim.kind == "trend" and claim.steps and not no_jump  # as "the steepest part" is
    misjudged = Miss.NEAR if relative else Miss.CLEAR
    return Verdict(misjudged if too_small or too_large else Miss.NONE, str(agreeing[0]), undated)


def _sized(claim: Claim, reading: Reading, sign: int, path: Path) -> tuple[Miss, float]:
    """How far a reading is from the claimed size, and by what factor."""
    change, slack = sign * reading.change, min(0.004 * path.past.size, 0.15 * path.past.noise)
    if claim.kind in ("contrast", "event"):
        slack = max(slack, min(0.01 * path.past.size, path.past.noise), 0.04 * path.past.swing)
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
    return size_miss(factor), factor


def _within(claim: Claim, reading: Reading, band: float) -> Verdict:
    moved = abs(reading.change) / band
    if claim.negated:
        return Verdict(Miss.NONE if moved > 0.2 else Miss.CLEAR, str(reading), trivial=True)
    return Verdict(Miss((moved > 1) + (moved > 1.6) + (moved > 3)), str(reading))


def _flat(claim: Claim, path: Path, indices: list[int]) -> Verdict:
    level = path.level
    if len(parts := runs(indices)) > 1:
        readings = [
            Reading("the end of each stretch and its start", *(path.at([part[at] for part in parts]) for at in (0, -1)))
        ]
        readings.append(Reading("the last stretch and the first", path.at(parts[0]), path.at(parts[-1])))
    elif indices:
        indices = [indices[0] - 1, *indices] if len(indices) == 1 and indices[0] > 1 else indices
        indices = indices[len(indices) // 2 :] if claim.phase == "then" and len(indices) > 3 else indices
        width = path.width if len(indices) >= 2 * path.width else max(1, len(indices) // 4)
        ends = [mean([path.adjusted[index] for index in part]) for part in (indices[:width], indices[-width:])]
        readings = [Reading("the end of those steps and their start", *ends)]
        readings.append(
            Reading("the last of those steps and the first", path.values[indices[0]], path.values[indices[-1]])
        )
    elif claim.phase:
        part = max(1, len(level) // 4) if len(level) > 1 else 0
        starts = range(1) if claim.phase == "first" else range(min(part, len(level) - part - 1), len(level) - part)
        starts = starts[-2:] if claim.manner == "onward" else starts
        readings = [Reading("the ends of the flattest stretch", level[at], level[at + part]) for at in starts]
    else:
        readings = [Reading("the level at the end and at the start", level[0], level[-1])]
        readings += [median_change(path), *fitted_change(path)]
    least, band = min(readings, key=lambda reading: abs(reading.change)), path.past.flat_band
    if len(parts) == 1 and 2 < len(indices) < path.horizon:  # it has not levelled off if it keeps the whole path's pace
        pace = (level[-1] - level[0]) / max(1, len(level) - 1)
        band /= 3 if pace and least.change / (len(indices) - 1) / pace > 0.6 else 1
    if claim.phase and not indices:  # one leg, which is flat beside the others
        band = max(band / 2, 0.06 * (max(level) - min(level)))
    return _within(claim, least, band)


def _same(claim: Claim, path: Path, indices: list[int]) -> Verdict:
    past, indices = path.past, indices or list(range(path.horizon))
    value, before = path.at(indices), mean([past.values[index % past.season - past.season] for index in indices])
    last_cycle = Reading("the mean and that of the same steps in the last cycle", before, value)
    readings = [] if claim.period > 0 else [last_cycle]
    readings += shift_readings(claim, path, indices)
    if claim.baseline != "cycle":
        readings.append(Reading("the mean and the last three cycles'", mean(past.values[-3 * past.season :]), value))
    if claim.baseline == "history" or (claim.baseline == "recent" and abs(past.mean - past.recent) < past.noise):
        readings.append(Reading("the mean and the history's", past.mean, value))
    if claim.baseline == "history":
        readings.append(Reading("the level at the end and the history's mean", past.mean, path.level[-1]))
    least = min(readings, key=lambda reading: abs(reading.change))
    return _within(claim, least, max(1.5 * path.past.flat_band, 0.05 * min(abs(least.base), past.swing)))
