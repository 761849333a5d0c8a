"""MASE, under both scoring presets."""

from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from .errors import Rejected
from .views import Array

Scoring: TypeAlias = Literal["seasonal", "paper"]

_BLOCK_VALUES = 32_768  # a block's differences then stay in the processor's cache


def mase(
    history: ArrayLike, outcome: ArrayLike, forecast: ArrayLike, season: int = 1, scoring: Scoring = "seasonal"
) -> float | Array:
    """Mean absolute error ÷ the mean of |x[t] − x[t−m]| over the history, in float64.

    One window is `(time,)` or `(time, channel)` and gives a float. Many windows are `(window, time, channel)` and give
    an array. `seasonal` takes m = `season` and scales each channel by itself; `paper` takes m = 1 and pools channels.

    Raises ValueError for a zero-scale channel, a non-finite value or a history no longer than m: there is no epsilon.
    """
    past, actual, predicted = _windows(history, "history"), _windows(outcome, "outcome"), _windows(forecast, "forecast")
    if predicted.shape != actual.shape:
        raise ValueError(f"forecast has shape {np.shape(forecast)}; expected the outcome's, {np.shape(outcome)}")
    check_alignment(past, actual)
    scales = history_scales(past, lag(season, scoring))
    errors = _mean_distance(actual, predicted)
    if not np.isfinite(errors).all():
        check_finite(actual, "outcome")
        window = int(np.argmin(np.isfinite(errors).all(axis=1)))
        raise ValueError(f"{_where(window, errors)}the forecast holds a non-finite value")
    scores = scaled(errors, scales, scoring)
    return scores if np.ndim(history) == 3 else float(scores[0])


def lag(season: int, scoring: Scoring) -> int:
    """The m of a preset."""
    if scoring not in get_args(Scoring):
        raise ValueError(f"scoring is {scoring!r}; expected 'seasonal' or 'paper'")
    if season < 1:
        raise ValueError(f"season is {season}; expected 1 (none) or more steps")
    return season if scoring == "seasonal" else 1


def history_scales(history: Array, m: int) -> Array:
    """(window, time, channel) → (window, channel). Raises `Rejected` where MASE would be undefined."""
    if history.shape[1] <= m:
        raise Rejected(f"the history has {history.shape[1]} steps; MASE needs more than m = {m}")
    scales = _mean_distance(history[:, m:], history[:, :-m])
    # Every row enters a difference, and so shows in the scale, only when there are two seasons or more.
    if history.shape[1] < 2 * m or not np.isfinite(scales).all():
        check_finite(history, "history")
        if not np.isfinite(scales).all():
            raise Rejected("the history's values are too large for float64")
    if not scales.all():
        window, channel = np.argwhere(scales == 0)[0]
        raise Rejected(f"{_where(window, history)}zero scale: channel {channel + 1} never changes over {m} step(s)")
    return scales


def scaled(errors: Array, scales: Array, scoring: Scoring) -> Array:
    """Mean errors and scales, each (…, channel), → MASE (…)."""
    pooled = scoring == "paper"
    scores: Array = errors.mean(axis=-1) / scales.mean(axis=-1) if pooled else (errors / scales).mean(axis=-1)
    return scores


def check_alignment(history: Array, outcome: Array) -> None:
    if history.shape[::2] != outcome.shape[::2] or 0 in outcome.shape[1:]:
        raise ValueError(
            f"history is {history.shape} and outcome is {outcome.shape} as (window, time, channel); "
            "expected the same windows and channels, and at least one step of outcome"
        )


def check_finite(values: Array, name: str) -> None:
    finite = np.isfinite(values)
    if not finite.all():
        window, step, _ = np.argwhere(~finite)[0]
        raise Rejected(f"{_where(window, values)}missing or non-finite value in the {name}, at step {step + 1}")


def _windows(values: ArrayLike, name: str) -> Array:
    array = np.asarray(values, dtype=np.float64)
    if array.ndim not in (1, 2, 3):
        raise ValueError(
            f"{name} has shape {array.shape}; expected (time,), (time, channel) or (window, time, channel)"
        )
    return array[None, :, None] if array.ndim == 1 else array[None] if array.ndim == 2 else array


def _mean_distance(first: Array, second: Array) -> Array:
    windows, steps, channels = first.shape
    sums = np.empty((windows, channels))
    block = max(1, _BLOCK_VALUES // max(1, steps * channels))
    with np.errstate(invalid="ignore", over="ignore"):
        for start in range(0, windows, block):
            distance = first[start : start + block] - second[start : start + block]
            np.abs(distance, out=distance).sum(axis=1, out=sums[start : start + block])
    sums /= steps
    return sums


def _where(window: int, values: Array) -> str:
    return f"window {window}: " if len(values) > 1 else ""
