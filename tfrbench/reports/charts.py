"""Where things go in the report's charts. The templates draw them; positions are percentages."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..protocol import Array
from .ranking import Ranking

_WIDEST_OCTAVES = (-5, 6)  # MASE from 1/32 to 64; the outer bars take all that lies beyond


@dataclass(frozen=True)
class Bar:
    left: float
    width: float
    height: float
    baseline_height: float
    passing: bool
    title: str


@dataclass(frozen=True)
class Histogram:
    bars: list[Bar]
    ticks: list[tuple[float, str]]
    gate: float  # where MASE is 1
    tallest: int


def histogram(mase: Array, baseline: Array) -> Histogram | None:
    """MASE on a logarithmic axis, with a bar's edge at exactly 1. `baseline` is seasonal naive's, on those windows."""
    if not len(mase):
        return None
    baseline = baseline[~np.isnan(baseline)]
    both = np.clip(np.concatenate([mase, baseline]), *np.exp2(_WIDEST_OCTAVES))
    least, most = np.log2(np.quantile(both, [0.01, 0.99]))
    low, high = min(-1, int(np.floor(least))), max(1, int(np.ceil(most)))
    per_octave = max(2, (16 if len(mase) < 200 else 32) // (high - low))
    edges = np.exp2(np.arange(low * per_octave, high * per_octave + 1) / per_octave)
    ours, theirs = (
        np.bincount(np.searchsorted(edges[1:-1], values, side="right"), minlength=len(edges) - 1)
        for values in (mase, baseline)
    )
    tallest, width = int(max(ours.max(), theirs.max())), 100 / len(ours)
    ranges = [f"{start:.2f} to {stop:.2f}" for start, stop in pairwise(edges)]
    ranges[0], ranges[-1] = f"below {edges[1]:.2f}", f"{edges[-2]:.2f} or more"
    bars = [
        Bar(
            round(index * width, 3),
            round(width, 3),
            round(100 * ours[index] / tallest, 2),
            round(100 * theirs[index] / tallest, 2),
            bool(edges[index] < 1),
            f"MASE {text}: {ours[index]:,} windows (seasonal naive: {theirs[index]:,})",
        )
        for index, text in enumerate(ranges)
    ]
    names = [str(2**octave) if octave >= 0 else f"1/{2**-octave}" for octave in range(low, high + 1)]
    names[0], names[-1] = f"≤ {names[0]}", f"≥ {names[-1]}"
    ticks = [(round(100 * index / (high - low), 3), name) for index, name in enumerate(names)]
    return Histogram(bars, ticks, round(100 * -low / (high - low), 3), tallest)


def forest(ranking: Ranking, key: str) -> dict[str, tuple[float, ...]]:
    """Each entry's zero, low, value and high on an axis that the ranking's rows share."""
    spans = {
        row.name: (0, *(figure.value if x is None else x for x in (figure.low, figure.value, figure.high)))
        for row in ranking.rows
        if (figure := row.figures.get(key))
    }
    least, most = min(map(min, spans.values()), default=0), max(map(max, spans.values()), default=0)
    return {name: tuple(round(100 * (x - least) / (most - least or 1), 2) for x in xs) for name, xs in spans.items()}
