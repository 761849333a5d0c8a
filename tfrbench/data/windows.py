"""How large windows are, where they are cut, and what they are called."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import UserError
from .files import listed
from .frequency import Frequency
from .series import Series, Window
from .settings import MAX_HORIZON, MAX_WINDOWS, DatasetSettings


@dataclass(frozen=True)
class Sizes:
    """A `context` of None is all history. `last` keeps the final windows, which then end at the series' end."""

    context: int | None
    horizon: int
    stride: int
    last: int | None = None

    def __str__(self) -> str:
        last = f", the last {self.last}" if self.last else ""
        return f"context {self.context or 'all history'}, horizon {self.horizon}, stride {self.stride}{last}"

    def splits(self, series: Series) -> range:
        end = len(series.times) - self.horizon
        if self.last is None:
            return range(self.context or max(self.horizon, 2 * series.season), end + 1, self.stride)
        return range(end, (self.context or 2) - 1, -self.stride)[: self.last][::-1]


def usual_length(series: Sequence[Series]) -> int:
    return sorted(len(one.times) for one in series)[len(series) // 2]


def choose_sizes(
    series: Sequence[Series], frequency: Frequency, settings: DatasetSettings, stated_horizon: int | None = None
) -> Sizes:
    """What the settings leave open follows from the frequency and the series' lengths, never from their values."""
    season, length = series[0].season, usual_length(series)
    if frequency.unit == "second":
        context, horizon = max(96, 4 * season), max(12, season)
    else:
        by_cycle = {5: (60, 10), 52: (104, 13), 26: (52, 6), 13: (39, 13), 12: (36, 12), 4: (16, 4), 2: (12, 4)}
        other = (16, 4) if frequency.seconds > 40 * 86_400 else (96, 28)
        context, horizon = by_cycle.get(frequency.season, other)
    room = length - settings.context if isinstance(settings.context, int) else length // 4
    horizon = settings.horizon or max(1, min(stated_horizon or horizon, room, MAX_HORIZON))
    fitted = max(2, min(max(context, 2 * horizon, 2 * season), length - horizon))
    chosen = fitted if settings.context == "auto" else settings.context
    return Sizes(chosen, horizon, settings.stride or chosen or horizon, settings.last)


def cut(series: Sequence[Series], sizes: Sizes, fill: bool, name: str) -> tuple[tuple[Window, ...], list[str]]:
    """The windows, and notes on the series and windows that can't be scored."""
    plans = [(one, sizes.splits(one)) for one in series]
    count = sum(len(splits) for _, splits in plans)
    if count > MAX_WINDOWS:
        raise UserError(
            f"{name} makes {count:,} windows ({sizes}); the limit is {MAX_WINDOWS:,}. "
            "Raise dataset.stride, or set dataset.last or dataset.series."
        )
    if not count:
        raise UserError(
            f"{name}: no series is long enough for one window ({sizes}); the longest has "
            f"{max(len(one.times) for one in series):,} step(s). Lower dataset.context or dataset.horizon."
        )
    context, horizon = sizes.context, sizes.horizon
    windows = tuple(
        Window(label, one, split - context if context else 0, split, split + horizon, fill)
        for one, splits in plans
        for label, split in zip(window_ids(one, splits), splits, strict=True)
    )
    notes = []
    if short := [one.id for one, splits in plans if not splits]:
        notes.append(f"{len(short):,} series too short for one window: {listed(short)}.")
    if holed := sum(_with_gaps(one, splits, sizes, fill) for one, splits in plans):
        mend = "dataset.missing=drop drops those rows" + ("" if fill else ", and fill fills each history from itself")
        if holed == count:
            raise UserError(
                f"{name}: every window has a missing value, so none could be scored. {mend}. "
                "A step with no row is missing too: where that means 0, add those rows."
            )
        notes.append(f"{holed:,} of {count:,} windows have a missing value, and will be rejected. {mend}.")
    return windows, notes


def window_id(series: Series, split: int) -> str:
    """`SERIES@CUTOFF`, where `split` rows come before the horizon."""
    return window_ids(series, range(split, split + 1))[0]


def window_ids(series: Series, splits: range) -> list[str]:
    if not series.dated or not splits:
        return [f"{series.id}@{split}" for split in splits]
    rows = slice(splits.start - 1, splits[-1], splits.step)
    if not series.intraday:
        cutoffs = np.datetime_as_string(series.local_times[rows], "D").tolist()
    else:  # in UTC, since a local hour can come twice
        cutoffs = [f"{text.removesuffix(':00')}Z" for text in np.datetime_as_string(series.times[rows], "s").tolist()]
        cutoffs = [text[:-1] for text in cutoffs] if series.timezone == "UTC" else cutoffs
    return [f"{series.id}@{cutoff}" for cutoff in cutoffs]


def _with_gaps(series: Series, splits: range, sizes: Sizes, fill: bool) -> int:
    """How many windows lack a value that will not be filled."""
    gaps = np.isnan(series.values)
    if not gaps.any():
        return 0
    before, at = np.append(0, np.cumsum(gaps.any(axis=1))), np.array(splits, dtype=int)
    start = at if fill else at - sizes.context if sizes.context else 0
    return int(np.count_nonzero(before[at + sizes.horizon] - before[start]))
