"""What the audits share: a window under test, a paired interval, and the finding that each ends in."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ...data.series import Window
from ...protocol import Array, Evaluation, ForecastView, Scoring, mase

Name: TypeAlias = Literal["leak", "memory", "faithfulness", "judge"]
Status: TypeAlias = Literal["passed", "failed", "not_applicable"]

FEWEST = 5  # windows; with fewer there is no interval, and so no verdict
COLLAPSE = 0.2  # a mean `share_added` above this is a loss of skill
_SMALL_MASE = 0.2  # below it, errors are not compared as a ratio: 0.002 is no collapse of 0.001
_DRAWS = 2000
_Z = 1.959963984540054


@dataclass(frozen=True)
class Finding:
    name: Name
    status: Status
    summary: str
    figures: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Case:
    """A scored window, with the `view` that the run showed of it and the run's `mase`."""

    window: Window
    view: ForecastView
    mase: float
    baseline_mase: float
    scoring: Scoring = "seasonal"

    def distance(self, first: Array | None, second: Array | None) -> float:
        """How far two forecasts lie apart, in the units of MASE. NaN if one is missing."""
        if first is None or second is None:
            return np.nan
        return float(mase(self.view.history, first, second, self.view.description.season, self.scoring))


# Calls a forecaster that remembers no earlier pass, once for each (window id, view), in the order given.
Ask: TypeAlias = Callable[[Sequence[tuple[str, ForecastView]]], list[Evaluation]]


@dataclass(frozen=True)
class Mean:
    """A mean over windows, and its 95% interval."""

    value: float
    low: float
    high: float

    def figures(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    def told(self, form: str = ".3g") -> str:
        return f"{self.value:{form}} (95% interval {self.low:{form}} to {self.high:{form}})"


def mean_of(values: ArrayLike) -> Mean | None:
    """The percentile bootstrap over windows, leaving out NaN. None with fewer than `FEWEST`.

    A run's metrics resample series or blocks, because neighbouring windows share their errors. Here each value compares
    calls on one window, so what windows share cancels, and a small sample still gives an interval.
    """
    known = np.asarray(values, dtype=np.float64)
    known = known[~np.isnan(known)]
    if len(known) < FEWEST:
        return None
    resamples = np.random.default_rng(0).choice(known, (_DRAWS, len(known)))
    low, high = np.quantile(resamples.mean(axis=1), [0.025, 0.975])
    return Mean(float(known.mean()), float(low), float(high))


def share_of(hits: Sequence[bool]) -> Mean | None:
    """Wilson's interval, which does not shrink to a point at 0 or 1. None with fewer than `FEWEST`."""
    if len(hits) < FEWEST:
        return None
    share, weight = sum(hits) / len(hits), _Z**2 / len(hits)
    centre, half = share + weight / 2, math.sqrt(weight * share * (1 - share) + weight**2 / 4)
    low, high = (centre - half) / (1 + weight), (centre + half) / (1 + weight)
    return Mean(share, min(share, max(low, 0.0)), max(share, min(high, 1.0)))


def share_added(before: Array, after: Array) -> Array:
    """The share of an error that was added. From −1 to 1 in each window, so that no huge MASE decides alone."""
    return np.asarray((after - before) / np.maximum(np.maximum(before, after), _SMALL_MASE))


def too_few(name: Name, usable: int, *passes: Sequence[Evaluation]) -> Finding:
    """No verdict, with the forecaster's first fault if that is why."""
    fault = next((one.reason for evaluations in passes for one in evaluations if one.reason), None)
    cause = f" A call failed with: {fault}" if fault else ""
    summary = f"Only {usable} window(s) could be compared, and an interval needs {FEWEST}.{cause}"
    return Finding(name, "not_applicable", summary, {"windows": usable})


def confirmed(experiment: Callable[[], Finding]) -> Finding:
    """A failure withdraws a run, so it must show twice, unless the forecaster was seen to have no `noise`."""
    finding = experiment()
    return experiment() if finding.status == "failed" and finding.figures.get("noise") != 0 else finding
