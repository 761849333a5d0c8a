"""95% intervals for windows that depend on each other: resample whole series, or moving blocks of cutoffs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from math import inf, sqrt

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..protocol import Array

DRAWS = 2000
MANY_SERIES = 20
FEWEST_UNITS = 10  # series, or cutoffs whose horizons don't overlap; with fewer there is no interval
_FEWEST_BLOCKS = 3
_MOST_CORRELATION = 0.95
_MOST_UNITS = 500  # beyond this, neighbours are pooled, so that the cost does not grow with the run
_Z = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval. `low` and `high` are None where the windows are too few to give one."""

    value: float
    low: float | None = None
    high: float | None = None

    @property
    def sign(self) -> int:
        """1 if the whole interval is above zero, −1 if it is below; 0 if it holds zero or there is none."""
        if self.low is None or self.high is None:
            return 0
        return 1 if self.low > 0 else -1 if self.high < 0 else 0

    def __neg__(self) -> "Estimate":
        low, high = (None if bound is None else 0 - bound for bound in (self.high, self.low))  # 0 − 0 is not −0
        return Estimate(0 - self.value, low, high)


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """One set of resamples of some windows. Figures made from the same one are paired.

    Its methods take a value for each window, NaN where there is none, and return None if no window has one.
    """

    unit: NDArray[np.intp]  # each window's series or cutoff
    weights: Array  # (1 + DRAWS) × unit: how often each was drawn. Row 0 is the sample itself.
    blocks: float  # how many nearly independent pieces the sample holds; 0 if too few
    by_series: bool
    length: int  # of a block, in units

    def sums(self, values: ArrayLike) -> Array:
        """The sum in the sample, then in each resample."""
        column = np.asarray(values, dtype=np.float64)
        by_unit = np.bincount(self.unit, np.where(np.isnan(column), 0, column), self.weights.shape[1])
        # Not `@`: BLAS rounds by its thread count, and equal runs must give equal figures.
        return np.asarray(np.einsum("du,u->d", self.weights, by_unit))

    def means(self, values: ArrayLike) -> Array:
        """The mean in the sample, then in each resample; NaN in one that drew no value."""
        with np.errstate(all="ignore"):
            return self.sums(values) / self.sums(_present(values))

    def widening(self, values: ArrayLike) -> float | None:
        """By how much resamples understate the spread of a figure that moves as these values' mean does.

        Student's t in place of the normal, the k ÷ (k − 1) that resampling k pieces leaves out of a variance, and the
        dependence that reaches past a block's end. None if the windows are too few to tell.
        """
        counts = np.bincount(self.unit, _present(values))
        if np.count_nonzero(counts) < FEWEST_UNITS:
            return None
        pieces = min(self.blocks, float(counts.sum() ** 2 / (counts**2).sum()))  # a few long series count as few
        if pieces < _FEWEST_BLOCKS:
            return None
        missed = 1.0 if self.by_series else self._missed_dependence(values)
        freedom = (pieces - 1) * (1 if self.by_series else 1.5)  # overlapping blocks know half as much again
        return _student(freedom) / _Z * sqrt(missed * pieces / (pieces - 1))

    def _missed_dependence(self, values: ArrayLike) -> float:
        """A mean's variance ÷ the part of it that blocks keep, if the cutoffs' residuals follow an AR(1)."""
        column, units = np.asarray(values, dtype=np.float64), self.weights.shape[1]
        with np.errstate(all="ignore"):
            residuals = np.bincount(self.unit, np.where(np.isnan(column), 0, column - np.nanmean(column)), units)
            sampled = float(np.sum(residuals[1:] * residuals[:-1]) / np.sum(residuals**2))
        if not sampled > 0:
            return 1.0
        correlation = min(sampled + (1 + 3 * sampled) / units, _MOST_CORRELATION)  # a short sample understates it

        def kept(length: int) -> float:
            lags = np.arange(1, length)
            return float(1 + 2 * np.sum((1 - lags / length) * correlation**lags))

        return kept(units) / kept(self.length)

    def mean(self, values: ArrayLike, least: float = -inf, most: float = inf) -> Estimate | None:
        return estimate(self.means(values), self.widening(values), least, most)

    def ratio(self, parts: Array, wholes: Array, least: float = -inf) -> Estimate | None:
        """The ratio of two sums."""
        with np.errstate(all="ignore"):
            draws = self.sums(parts) / self.sums(wholes)
        return estimate(draws, self.widening(ratio_residuals(parts, wholes)), least)

    def rate(self, hits: ArrayLike) -> Estimate | None:
        """Wilson's interval at the number of independent windows that would vary as much as the resamples do."""
        shares, widening = self.means(hits), self.widening(hits)
        share, windows = float(shares[0]), int(_present(hits).sum())
        if not windows:
            return None
        if widening is None:
            return Estimate(share)
        variance = float(np.nanvar(shares[1:])) * widening**2
        if share in (0, 1):  # nothing varies, so nothing shows how alike the windows of a series or cutoff are
            size = float(len(np.unique(self.unit[_present(hits)])))
        else:
            size = min(windows, share * (1 - share) / variance) if variance else windows
        centre, half = share + _Z**2 / (2 * size), _Z * sqrt(share * (1 - share) / size + _Z**2 / (4 * size**2))
        low, high = (centre - half) / (1 + _Z**2 / size), (centre + half) / (1 + _Z**2 / size)
        return Estimate(share, min(share, max(low, 0.0)), max(share, min(high, 1.0)))

    def median(self, values: Array) -> Estimate | None:
        """Woodruff's interval: the uncertainty of the share below the median, read back through the quantiles."""
        known = values[_present(values)]
        if not len(known):
            return None
        middle = float(np.median(known))
        below = np.where(_present(values), values <= middle, np.nan)
        if (widening := self.widening(below)) is None:
            return Estimate(middle)
        spread = float(np.nanstd(self.means(below)[1:])) * widening
        half = min(0.5, _Z * max(spread, 0.5 / sqrt(len(known))))
        low, high = np.quantile(known, [0.5 - half, 0.5 + half])
        return Estimate(middle, float(low), float(high))


def bootstrap(series: Sequence[str], cutoffs: ArrayLike, rows: ArrayLike, seed: int) -> Bootstrap:
    """Resamples of windows, given each one's series, cutoff (a timestamp) and `rows` (start, split, stop)."""
    codes = {name: code for code, name in enumerate(sorted(set(series)))}
    owner = np.array([codes[name] for name in series], dtype=np.intp)
    by_series = len(codes) >= MANY_SERIES
    unit = owner if by_series else np.unique(np.asarray(cutoffs), return_inverse=True)[1]
    units = int(unit.max(initial=0)) + 1
    reach = 1.0 if by_series else _reach(owner, unit, np.asarray(rows, dtype=np.int64).reshape(-1, 3))
    pooled = min(units, _MOST_UNITS)
    length = 1 if by_series else max(1, int(sqrt(units * reach) * pooled / units))

    starts = np.random.default_rng(seed % 2**64).integers(pooled, size=(DRAWS, -(-pooled // length), 1))
    # Blocks wrap around the end, so that the first and last cutoffs are drawn as often as the others.
    drawn = ((starts + np.arange(length)) % pooled).reshape(DRAWS, -1)[:, :pooled]
    counts = np.bincount((drawn + pooled * np.arange(DRAWS)[:, None]).ravel(), minlength=DRAWS * pooled)
    weights = np.vstack([np.ones(pooled), counts.reshape(DRAWS, pooled)], dtype=np.float64)
    blocks = pooled / length if units / reach >= FEWEST_UNITS else 0
    return Bootstrap(unit * pooled // units, weights, blocks, by_series, length)


def estimate(draws: Array, widening: float | None, least: float = -inf, most: float = inf) -> Estimate | None:
    """A figure in the sample and its resamples → the percentile interval, widened about the figure."""
    value, resampled = float(draws[0]), draws[1:][np.isfinite(draws[1:])]
    if not np.isfinite(value):
        return None
    if widening is None or len(resampled) < 0.9 * (len(draws) - 1):
        return Estimate(value)
    low, high = value + (np.quantile(resampled, [0.025, 0.975]) - value) * widening
    return Estimate(value, min(value, max(float(low), least)), max(value, min(float(high), most)))


def relative_change(ratios: Array, widening: float | None) -> Estimate | None:
    """A positive ratio, less 1. It is widened on a log scale, so that a ÷ b and b ÷ a agree on what is noise."""
    logarithm = estimate(np.log(ratios), widening)
    if logarithm is None:
        return None
    change = float(ratios[0]) - 1
    if logarithm.low is None or logarithm.high is None:
        return Estimate(change)
    low, high = ratios[0] * np.exp(np.array([logarithm.low, logarithm.high]) - logarithm.value) - 1
    return Estimate(change, float(low), float(high))


def ratio_residuals(parts: Array, wholes: Array) -> Array:
    """What each window adds to the error of Σ parts ÷ Σ wholes, up to a factor."""
    with np.errstate(all="ignore"):
        return np.asarray(parts - wholes * (np.nansum(parts) / (np.nansum(wholes) or 1)))


def timestamp(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()


def _present(values: ArrayLike) -> NDArray[np.bool_]:
    return np.asarray(~np.isnan(np.asarray(values, dtype=np.float64)))


def _reach(owner: NDArray[np.intp], unit: NDArray[np.intp], rows: NDArray[np.int64]) -> float:
    """How many cutoffs a window's horizon is shared with, on average, its own included."""
    if not len(owner):
        return 1.0
    splits, stops = (owner * (rows.max() + 1) + rows[:, column] for column in (1, 2))
    order = np.argsort(splits)
    last_overlap = order[np.searchsorted(splits[order], stops) - 1]
    return max(1.0, float(np.mean(unit[last_overlap] - unit + 1)))


def _student(freedom: float) -> float:
    """Student's 97.5% point, by Fisher's series: within 1% from 2 degrees of freedom, and no SciPy to import."""
    terms = (_Z, 2.372271, 2.822499, 2.555850, 1.589534)
    return sum(term / freedom**power for power, term in enumerate(terms))
