"""Check claims of how one channel stands to another."""

from math import inf

from .claim import Claim
from .path import Path, correlation, mean
from .verdict import Miss, Verdict, shown, size_miss


def check_relation(claim: Claim, path: Path, other: Path) -> Verdict:
    if claim.direction in ("together", "opposite"):
        return _comovement(claim, path, other)
    indices = [step - 1 for step in claim.steps] or list(range(path.horizon))
    own, others = path.at(indices), other.at(indices)
    evidence = f"it averages {shown(own)}, and {claim.other} {shown(others)}"
    if claim.statistic == "swing":
        return _gap(claim, path, other, indices)
    if not claim.direction:
        single = indices if claim.phase else [] if claim.steps else indices[-1:]
        pairs = [(path.values[index], other.values[index]) for index in single]
        holds = _is_share(claim, own, others, 0.15) or any(_is_share(claim, *pair, 0.1) for pair in pairs)
        return Verdict(Miss.NONE if holds != claim.negated else Miss.CLEAR, evidence)
    if claim.direction == "flat":
        pairs = [(own, others), *((path.values[index], other.values[index]) for index in indices if claim.phase)]
        near = any(abs(a - b) <= 0.1 * max(abs(a), abs(b)) for a, b in pairs)
        return Verdict(Miss.NONE if near != claim.negated else Miss.CLEAR, evidence)
    sign = (1 if claim.direction == "up" else -1) * (-1 if claim.negated else 1)
    apart = min(path.past.values) > max(other.past.values) or max(path.past.values) < min(other.past.values)
    apart &= sign * (path.past.mean - other.past.mean) > 0  # a reversal of the usual order is news
    holds = sign * (own - others) > 0 or (not claim.steps and sign * (path.level[-1] - other.level[-1]) > 0)
    leads = [sign * (path.values[index] - other.values[index]) for index in indices]
    holds |= bool(claim.phase) and max(leads) > 0
    behind = sum(lead < 0 for lead in leads)
    if holds and claim.steps and not (claim.phase or claim.negated) and behind > 0.25 * len(leads) + 0.5:
        return Verdict(Miss.CLEAR, f"{evidence}, but their order is the other at {behind} of those steps")
    if holds and claim.statistic == "all" and min(leads) < -0.5 * path.past.noise:
        return Verdict(Miss.CLEAR, f"{evidence}, but their order turns at step {indices[leads.index(min(leads))] + 1}")
    if holds and not claim.negated and (claim.low or claim.high):
        return _lead(claim, path, other, indices)
    return Verdict(Miss.NONE if holds else Miss.GROSS, evidence, apart)


def _is_share(claim: Claim, own: float, others: float, tolerance: float) -> bool:
    share, high = 100 * own / others if others else inf, inf if claim.high is None else claim.high
    return (1 - tolerance) * (claim.low or 0) <= share <= (1 + tolerance) * high


def _lead(claim: Claim, path: Path, other: Path, indices: list[int]) -> Verdict:
    """The size of a gap may be said of its mean, of its ends or of its greatest."""
    pairs = [(path.values[index], other.values[index]) for index in indices]
    gaps = [abs(own - others) * (100 / (abs(others) or 1e-12) if claim.percent else 1) for own, others in pairs]
    off = min(
        max((claim.low or 0) / (gap or 1e-12), gap / (claim.high or inf))
        for gap in (mean(gaps), gaps[0], gaps[-1], max(gaps))
    )
    evidence = f"its gap to {claim.other} averages {shown(mean(gaps))}{'%' * claim.percent}"
    return Verdict(min(size_miss(off), Miss.CLEAR) if off < 50 else Miss.NONE, evidence)  # or the unit is another


def _gap(claim: Claim, path: Path, other: Path, indices: list[int]) -> Verdict:
    """Whether two channels draw apart or together, within the horizon or from where the history left them."""
    sign, before = 1 if claim.direction == "up" else -1, abs(path.past.recent - other.past.recent)
    gaps = [abs(own - others) for own, others in zip(path.level, other.level, strict=True)]
    later = [abs(path.values[index] - other.values[index]) for index in indices]
    ends = [gaps[-1], *([mean(later), later[-1]] if claim.steps else gaps if claim.phase else ())]
    crossed = (path.level[-1] - other.level[-1]) * (path.past.recent - other.past.recent) < 0
    starts = ((gaps[0], 0.05 * gaps[0]), (before, max(0.15 * before, path.past.noise)))
    holds = (crossed and sign < 0) or any(sign * (end - start) > least for end in ends for start, least in starts)
    evidence = f"its gap to {claim.other} goes from {shown(gaps[0])} to {shown(gaps[-1])}, and was {shown(before)}"
    if claim.negated:
        holds = sign * (gaps[-1] - gaps[0]) < 0.3 * max(gaps[0], gaps[-1]) + path.past.noise
    return Verdict(Miss.NONE if holds else Miss.CLEAR, evidence, claim.negated)


def _comovement(claim: Claim, path: Path, other: Path) -> Verdict:
    """Two channels may move together from step to step, in their trends, or away from where they were."""
    sign, both = 1 if claim.direction == "together" else -1, (path, other)
    alike = correlation(path.values, other.values)
    evidence = f"it correlates with {claim.other} by {alike:.2f}"
    if claim.negated:
        return Verdict(Miss.CLEAR if sign * alike > 0.8 else Miss.NONE, evidence, trivial=True)
    if 0 < len(claim.steps) < path.horizon:
        first, last = claim.steps[0] - 1, claim.steps[-1] - 1
        own, others = (each.values[last] - each.earlier(first - (first == last)) for each in both)
        if sign * own * others > 0:
            return Verdict(Miss.NONE, f"it moves by {shown(own)} at those steps, and {claim.other} by {shown(others)}")
    moves = [(each.level[-1] - each.level[0]) / each.past.noise for each in both]
    shifts = [each.mean - each.past.recent for each in both]
    agree, least = sign * moves[0] * moves[1], min(map(abs, moves))
    shifted = all(abs(shift) > 1.5 * each.past.noise for shift, each in zip(shifts, both, strict=True))
    if shifted and sign * shifts[0] * shifts[1] > 0 and agree > -1:
        return Verdict(
            Miss.NONE, f"it is {shown(shifts[0])} off its recent level, and {claim.other} {shown(shifts[1])}"
        )
    holds = sign * alike > 0.3 or (agree > 0 and least > 0.3)
    if holds and sign * alike < 0.9 and agree < 0 and least > 2:
        return Verdict(Miss.CLEAR, f"{evidence}, but their levels go the other way")
    still = max(map(abs, moves)) < 0.3 and all(max(each.values) - min(each.values) < each.past.noise for each in both)
    return Verdict(Miss.NONE if holds or still else Miss.GROSS if sign * alike < -0.3 else Miss.CLEAR, evidence)
