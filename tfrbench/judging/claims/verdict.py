"""How far a claim is from the numbers."""

from enum import IntEnum
from typing import NamedTuple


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


def shown(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
