"""Spot a trace that lists the outcome's values, as a search of the forecast period can make it do."""

import re

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .views import Array

_NUMBER = re.compile(r"(?<![\d.])(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?")
_PRECISE_DIGITS = 3  # a number with fewer significant digits must match exactly, not after rounding
_DATE_NUMBERS = 5  # year, month, day, hour and minute may stand between two quoted values
_LONGEST_NEEDED = 12
_DISTINCT = 3  # a run of zeros is a fair thing to predict


def quoted_steps(text: str, history: Array, outcome: Array) -> int:
    """How many consecutive outcome values of one channel `text` quotes; 0 if too few to be more than chance.

    Enough is half the horizon, at least 4 values (all, of a horizon of 3) and at most 12. A run that the history holds
    too doesn't count.
    """
    horizon, channels = outcome.shape
    needed = min(horizon, max(4, min(-(-horizon // 2), _LONGEST_NEEDED)))
    written = [number.replace(",", "") for number in _NUMBER.findall(text)]
    if len(written) < needed:
        return 0
    numbers = np.array([float(number) for number in written])
    precise = np.array([len(number.replace(".", "").lstrip("0")) >= _PRECISE_DIGITS for number in written])
    slack = precise * 0.5 * 0.1 ** np.array([len(number.partition(".")[2]) for number in written])
    for past, future in zip(history.T, outcome.T, strict=True):
        matches = np.abs(numbers[:, None] - np.abs(future)) <= slack[:, None] + 1e-12
        if matches.any(axis=0).sum() < needed:
            continue
        # In a table or list the values stand at a fixed stride; in prose, only their order is left.
        layouts = [(matches, stride) for stride in range(1, channels + _DATE_NUMBERS + 1)]
        layouts.append((matches[precise & matches.any(axis=1)], 1))
        for table, stride in layouts:
            if any(_is_news(future[start : start + needed], past) for start in _run_starts(table, stride, needed)):
                return needed
    return 0


def _run_starts(matches: NDArray[np.bool_], stride: int, length: int) -> NDArray[np.intp]:
    """The outcome steps at which `length` values match every `stride`th number. `matches` is number × step."""
    rows, steps = len(matches) - stride * (length - 1), matches.shape[1] - length + 1
    if rows < 1:
        return np.empty(0, np.intp)
    runs = matches[:rows, :steps]
    for n in range(1, length):
        runs = runs & matches[n * stride : n * stride + rows, n : n + steps]
        if not runs.any():
            break
    return np.flatnonzero(runs.any(axis=0))


def _is_news(run: Array, past: Array) -> bool:
    repeats_history = len(past) >= len(run) and (sliding_window_view(past, len(run)) == run).all(axis=1).any()
    return len(set(run)) >= _DISTINCT and not repeats_history
