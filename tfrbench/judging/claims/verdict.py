"""How far a claim is from the numbers."""

from enum import IntEnum
from typing import NamedTuple

from .claim import Claim
from .path import runs


class Miss(IntEnum):
    NONE = 0
    NEAR = 1  # outside the tolerance, but not by much
    CLEAR = 2  # the wrong size, level or time
    GROSS = 3  # the opposite, or nowhere near


class Verdict(NamedTuple):
    """`trivial` marks a claim that almost any path would bear out."""

    miss: Miss
    evidence: str
    trivial: bool = False


def size_miss(factor: float) -> Miss:
    """For a size that is `factor` times too large or too small."""
    return Miss((factor > 1.3) + (factor > 1.45) + (factor > 3))


def shown(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def described(claim: Claim) -> str:
    """What was understood of a sentence, as in "down 15% at steps 15-16"."""
    words = ["not"] if claim.negated else []
    if claim.kind == "level":
        words.append("" if claim.statistic in ("typical", "some") else claim.statistic)
    elif claim.kind == "extreme":
        words.append("peak" if claim.direction == "up" else "trough")
    elif claim.kind == "cycle":
        words.append("the usual cycle")
    else:
        words.append(claim.direction)
    ends = [shown(end) + "%" * claim.percent for end in (claim.low, claim.high) if end is not None]
    if ends:
        words += ["at least" * (claim.high is None), "at most" * (claim.low is None), " to ".join(dict.fromkeys(ends))]
    if claim.kind == "trend" and claim.period:
        words.append(f"per {claim.period} steps" if claim.period > 1 else "per step")
    if claim.other:
        words.append(f"against {claim.other}")
    if claim.steps:
        spans = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs(claim.steps)]
        words.append(f"at step{'s' * (len(claim.steps) > 1)} {', '.join(spans[:4])}{', ...' * (len(spans) > 4)}")
    return " ".join(filter(None, words))
