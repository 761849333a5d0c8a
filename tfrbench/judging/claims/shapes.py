"""Check claims of a peak's time or of a seasonal pattern."""

from collections.abc import Iterator

from .claim import Claim
from .path import Path, correlation, profile, runs
from .verdict import Miss, Verdict, shown


def check_extreme(claim: Claim, path: Path) -> Verdict:
    sign = 1 if claim.direction == "up" else -1
    indices = [step - 1 for step in claim.steps] or list(range(path.horizon))
    name = "peak" if sign > 0 else "trough"
    top = max(range(path.horizon), key=lambda index: sign * path.values[index])
    own = max(indices, key=lambda index: sign * path.values[index])
    evidence = (
        f"the {name} is {shown(path.values[top])} at step {top + 1}; "
        f"those steps reach {shown(path.values[own])} at step {own + 1}"
    )
    if max(path.values) - min(path.values) < 0.05 * path.past.noise:
        return Verdict(Miss.NONE if claim.negated else Miss.CLEAR, f"it is level at {shown(path.mean)}, with no {name}")
    if claim.negated:  # a tie is no peak, and nor is the end of a steady climb
        others = [sign * value for index, value in enumerate(path.values) if index not in indices]
        stride = (max(path.values) - min(path.values)) / path.horizon if top in (0, path.horizon - 1) else 0
        peaks = (
            others
            and not (stride and len(runs(indices)[0]) > 3)
            and sign * path.values[own] - max(others) > max(0.25 * path.past.noise, 1.5 * stride)
        )
        return Verdict(Miss.CLEAR if peaks else Miss.NONE, evidence, trivial=True)
    if len(indices) >= path.past.season > 1:  # a whole cycle always holds a peak of its own
        claim = claim.but(strength=claim.strength or "sharp")
    miss = min(
        _extreme_miss(claim, [sign * value for value in values], at) for values, at in _views(claim, path, indices)
    )
    return Verdict(miss, evidence, len(indices) > 0.75 * path.horizon)


def _views(claim: Claim, path: Path, indices: list[int]) -> Iterator[tuple[list[float], list[int]]]:
    """The path as it is; for recurring steps, also its usual cycle; for others, also without the season."""
    season = path.past.season
    phases = sorted({index % season for index in indices})
    if 1 < season <= path.horizon // 2 and len(runs(indices)) > 1 and len(phases) < season:
        medians = [sorted(path.detrended[phase::season]) for phase in range(season)]
        yield [values[len(values) // 2] for values in medians], phases
    elif 1 < season <= path.horizon // 2 and len(runs(indices)) == 1 and claim.strength != "sharp" and _varies(path):
        yield path.adjusted, indices
    cycles = sorted({index // season for index in indices})
    own = season >= 24 or (season in (4, 12) and claim.strength != "sharp")  # "Sunday's peak is at 2 pm"
    if own and len(phases) <= season / 2 and len(cycles) * season < path.horizon:
        start = max(0, indices[0] - season // 2)
        yield path.values[start : start + season], [index - start for index in indices if index < start + season]
    yield path.values, indices


def _varies(path: Path) -> bool:
    """Whether more than noise is left without the season."""
    return max(path.adjusted) - min(path.adjusted) > 3 * path.past.noise


def _extreme_miss(claim: Claim, values: list[float], indices: list[int]) -> Miss:
    top, bottom = max(values), min(values)
    own = max(indices, key=values.__getitem__)
    short = (top - values[own]) / (top - bottom or 1)
    reach = max(1, min(len(values) // 10, 3))
    around = values[max(0, own - reach - 1) : own + reach + 2]
    if short <= 0.04:
        return Miss.NONE
    sides = ([values[index], *values[max(0, index - 1) : index + 2]] for index in indices if index)
    if claim.strength == "slight" and any(side[0] == max(side) > min(side) for side in sides):
        return Miss.NONE
    inside = 0 < own < len(values) - 1
    if inside and min(around) < values[own] == max(around) and short < 0.3 and claim.strength != "sharp":
        return Miss.NONE  # one of several peaks
    beside = max(values[max(0, own - 1) : own + 2])
    if short <= 0.08 or (
        len(values) > 14 and short < 0.25 and values[own] < beside == max(around) > top - 0.5 * (top - bottom)
    ):
        return Miss.NEAR
    return Miss.GROSS if short > 0.7 else Miss.CLEAR


def check_cycle(claim: Claim, path: Path) -> Verdict | None:
    past = path.past
    period = claim.period or past.season
    if period < 2 or len(past.values) < period or path.horizon < max(4, period // 2):
        return None
    cycles = min(len(past.values) // period, 6)
    usual = past.pattern if period == past.season else profile(past.array[-cycles * period :], period)
    own = profile(path.array, period) if path.horizon >= 2 * period else path.values[:period]
    if part := [step - 1 for step in claim.steps[:period]]:
        own, usual = [path.values[index] for index in part], [usual[index % period] for index in part]
    usual = usual[: len(own)]
    if not claim.negated and max(usual) - min(usual) < past.noise:
        return None  # the history has no pattern to keep
    alike = correlation(usual, own)
    if path.horizon < 2 * period and not part:
        alike = max(alike, correlation(usual, path.detrended[:period]))
    elif not claim.negated and not part:  # an event may hide the pattern in some cycles
        alike = max(
            alike,
            *(correlation(usual, path.values[at : at + period]) for at in range(0, path.horizon - period + 1, period)),
        )
    swing, usual_swing = max(own) - min(own), max(usual) - min(usual)
    evidence = (
        f"it swings by {shown(swing)} in a cycle of {period} steps, and the history by {shown(usual_swing)}; "
        f"their shapes correlate by {alike:.2f}"
    )
    if claim.direction:
        first, last = (max(part) - min(part) for part in (path.values[:period], path.values[-period:]))
        ratios = [swing / (usual_swing or 1e-12), *[last / (first or 1e-12)] * (path.horizon >= 2 * period)]
        holds = max(ratios) > 1.02 if claim.direction == "up" else min(ratios) < 0.98
        if claim.negated:
            holds = min(ratios) < 1.5 if claim.direction == "up" else max(ratios) > 0.6
        return Verdict(Miss.NONE if holds else Miss.CLEAR, evidence, claim.negated)
    if claim.negated:
        if path.horizon < 2 * period:  # one cycle's values hold the trend too
            line = [value - at * (own[-1] - own[0]) / max(1, len(own) - 1) for at, value in enumerate(own)]
            swing = min(swing, max(line) - min(line))
        bend = 0.2 * (max(path.level) - min(path.level))  # a curved trend shows in the profile too
        shows = swing > max(0.35 * usual_swing, past.noise, bend) and (alike > 0.7 or path.horizon >= 3 * period)
        return Verdict(Miss.CLEAR if shows and swing > 0.03 * past.size else Miss.NONE, evidence)
    if swing < 0.1 * usual_swing or alike < -0.3:
        return Verdict(Miss.GROSS, evidence)
    return Verdict(Miss.CLEAR if swing < 0.3 * usual_swing or alike < 0.45 else Miss.NONE, evidence)
