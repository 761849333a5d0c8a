"""Where a channel's underlying level is heading: medians of recent stretches, weighed by backtests, and a drift.

Medians, because MASE is an absolute error: spikes and zeros should not pull the forecast.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..protocol import Array
from .timeline import Integers

_MEMORY = 6  # horizons of history that are backtested, and at least _LEAST_MEMORY rows
_LEAST_MEMORY = 100
_ORIGINS = 32
_LEADS = 12
_BLOCKS = 12  # the history is cut into about so many stretches to see its trend

_CAP = 5  # no miss counts for more than so many mean misses
_TRUST = 8  # a median's weight goes with its backtest error to the power of minus this
_REACH = 2.0  # before any backtest, the median of about _REACH × √lead values is the best guide
_VAGUENESS = 1.5  # the spread of that belief, in logarithms
_TRIM = 0.3  # of the weight, at each end
_DOUBT = 3  # a drift counts once its squared t statistic passes this
_DAMPING = 0.95  # of a drift, at each step
_STEADY = 0.25, 0.6  # Kendall's tau at which a slope starts to count, and at which it counts in full


@dataclass(frozen=True, eq=False)
class Backtest:
    """For the median of the last `widths` values: what it says at the cutoff, and its mean error from earlier origins.

    `drift` is the change a step that is carried into the horizon, and `ends` the medians of the history's first
    and last stretch. `spread` is how far the best median usually was from the level that followed.
    """

    widths: Integers
    medians: Array
    errors: Array
    drift: float
    ends: tuple[float, float]
    spread: float


@dataclass(frozen=True)
class Shift:
    """The history's clearest break, `ago` rows before the cutoff. `gain`: the error saved by forgetting older rows."""

    ago: int
    before: float
    after: float
    gain: float

    @property
    def supported(self) -> bool:
        return self.gain > 0.5


def backtest(values: Array, horizon: int) -> Backtest:
    stretches, stretch = _stretches(values)
    drift, ends = _drift(stretches) / stretch, (float(stretches[0]), float(stretches[-1]))
    values = values[-max(_LEAST_MEMORY, _MEMORY * horizon) :]
    past = len(values)
    # The median of a long stretch lags behind a trend, so each value is first brought up to the cutoff.
    values = values - max(drift, _slope(values), key=abs) * np.arange(1 - past, 1)
    widths, origins, ahead = _layout(past, horizon)

    recent = np.concatenate([np.full(past, np.inf), values])[origins[:, None] + np.arange(past - 1, -1, -1)]
    ranked = np.full((len(widths), *recent.shape), np.inf)
    for n, width in enumerate(widths.tolist()):
        ranked[n, :, :width] = np.sort(recent[:, :width], axis=1)
    sizes, cells = np.minimum(widths[:, None], origins), (np.arange(len(widths))[:, None], np.arange(len(origins)))
    medians = (ranked[(*cells, (sizes - 1) // 2)] + ranked[(*cells, sizes // 2)]) / 2  # width × origin

    tested = ahead < past
    misses = (values.take(ahead, mode="clip") - medians[:, :, None]) * tested
    cap = _CAP * np.abs(misses).sum() / max(1, np.count_nonzero(tested)) / len(widths)
    misses = misses.clip(-cap, cap)  # a spike is missed by every median, and would hide how they differ
    errors = np.abs(misses).sum(axis=(1, 2)) / max(1, np.count_nonzero(tested))
    later = ahead[0] >= np.sqrt(horizon) + origins[0] - 2  # the leads that stand for most of a horizon
    spread = np.abs(misses[errors.argmin()][:, later].sum(axis=1)).sum() / max(1, np.count_nonzero(tested[:, later]))
    return Backtest(widths, medians[:, -1], errors, drift, ends, float(spread))


def level_path(test: Backtest, errors: Array, horizon: int) -> Array:
    """The level at each step, without the drift. Longer medians gain weight further ahead."""
    leads = 2 ** np.arange((horizon - 1).bit_length() + 1)
    belief = np.log(test.widths / (_REACH * np.sqrt(leads)[:, None])) / _VAGUENESS
    scores = -_TRUST * np.log(errors + 1e-300) - belief**2 / 2
    order = test.medians.argsort()
    mass = np.exp(scores - scores.max(axis=1, keepdims=True))[:, order].cumsum(axis=1)
    share = (mass / mass[:, -1:]).clip(_TRIM, 1 - _TRIM) - _TRIM
    share[:, 1:] = share[:, 1:] - share[:, :-1]
    lowest = test.medians[order[0]]  # taken out and put back, so that equal medians give exactly that value
    levels = lowest + share @ (test.medians[order] - lowest) / (1 - 2 * _TRIM)
    path: Array = np.interp(np.arange(1, horizon + 1), leads, levels)
    return path


def drift_path(test: Backtest, horizon: int) -> Array:
    path: Array = test.drift * (_DAMPING ** np.arange(horizon)).cumsum()
    return path


def find_shift(values: Array) -> Shift | None:
    """The split with the largest step in the mean, tested on the later half of what followed it."""
    past = len(values)
    if past < 12:
        return None
    splits = np.arange(4, past - 3)
    sums = (values - values.sum() / past).cumsum()[splits - 1]
    split = int(splits[(np.abs(sums) / np.sqrt(splits * (past - splits))).argmax()])
    middle = (split + past) // 2
    before = median(values[:split])
    with_shift, without = (np.abs(values[middle:] - guess).sum() for guess in (median(values[split:middle]), before))
    return Shift(past - split, before, median(values[split:]), float(1 - with_shift / without) if without else 0.0)


def median(values: Array) -> float:
    ranked = np.sort(values)  # several times faster than np.median on a short array
    return float(ranked[(len(ranked) - 1) // 2] + ranked[len(ranked) // 2]) / 2


@lru_cache(maxsize=64)
def _layout(past: int, horizon: int) -> tuple[Integers, Integers, Integers]:
    """The medians' widths, the origins (the last is the cutoff), and origin × lead the rows that they predict."""
    widths = np.minimum(2 ** np.arange((past - 1).bit_length() + 1), past)
    origins = np.unique(np.linspace(max(1, past // 4), past, _ORIGINS).astype(np.int64))
    leads = np.unique(np.geomspace(1, max(1, min(horizon, past // 2)), _LEADS).round().astype(np.int64))
    return widths, origins, origins[:, None] + leads - 1


def _stretches(values: Array) -> tuple[Array, int]:
    """The medians of equal stretches that end at the cutoff, and their width."""
    width = max(1, len(values) // _BLOCKS)
    blocks = np.sort(values[len(values) % width :].reshape(-1, width), axis=1)
    return (blocks[:, (width - 1) // 2] + blocks[:, width // 2]) / 2, width


def _drift(medians: Array) -> float:
    """The mean change from stretch to stretch, shrunk by the doubt that it is more than a random walk."""
    count, total = len(medians) - 1, medians[-1] - medians[0]
    if count < 3 or total == 0:
        return 0.0
    shares = (medians[1:] - medians[:-1]) / total
    doubt = _DOUBT * (count * shares @ shares - 1) / (count - 1)  # _DOUBT ÷ t²
    return float(total / count * max(0, 1 - doubt))


def _slope(values: Array) -> float:
    """The Theil-Sen slope, as far as the history moved steadily one way."""
    medians, width = _stretches(values)
    if len(medians) < 4:
        return 0.0
    gaps = np.subtract.outer(np.arange(len(medians)), np.arange(len(medians)))
    slopes = np.subtract.outer(medians, medians)[gaps > 0] / gaps[gaps > 0]
    tau = abs(np.sign(slopes).sum()) / len(slopes)
    return median(slopes) / width * float(np.interp(tau, _STEADY, (0, 1)))
