"""Series, and the windows cut from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np

from ..protocol import Array, Description, Event, ForecastView, OutcomeEvaluator, Scoring, Times

# Where no zone is named, times with no offset ("wall") leave the instants unknown, and "offsets" the local hours.
Clock: TypeAlias = Literal["known", "wall", "offsets"]


@dataclass(frozen=True, eq=False)
class Series:
    """`values` (time × channel, NaN where missing) at `times` (increasing instants in UTC, datetime64[s]).

    The last `pending` rows have not happened yet: they have times, and NaN for values.
    The times of a series that is not `dated` only order its rows, and are shown to no model.
    """

    id: str
    times: Times
    values: Array
    channels: tuple[str, ...]
    season: int = 1
    description: str = ""
    timezone: str = "UTC"
    events: tuple[Event, ...] = ()  # from the data's own flag columns
    pending: int = 0
    dated: bool = True
    clock: Clock = "known"

    @cached_property
    def local_times(self) -> Times:
        """Wall-clock times in `timezone`."""
        if self.timezone == "UTC":
            return self.times
        import pandas as pd

        return pd.DatetimeIndex(self.times, tz="UTC").tz_convert(self.timezone).tz_localize(None).to_numpy()

    @cached_property
    def intraday(self) -> bool:
        """Whether any two rows share a local date."""
        days = self.local_times.view(np.int64) // 86_400
        return bool((days[1:] == days[:-1]).any())

    @cached_property
    def timed(self) -> bool:
        """Whether the rows have times of day, and not dates alone."""
        return self.dated and bool((self.local_times.view(np.int64) % 86_400).any())

    def moment(self, row: int) -> datetime:
        """The time of a row, in `timezone`."""
        instant: datetime = self.times[row].item()
        return instant.replace(tzinfo=UTC).astimezone(ZoneInfo(self.timezone))


@dataclass(frozen=True, eq=False, slots=True)
class Window:
    """Rows `start:split` of a series are the history, and rows `split:stop` the horizon.

    A window holds the future, so it is never handed to a callback: its `view()` is.
    """

    id: str
    series: Series
    start: int
    split: int
    stop: int
    fill: bool = False  # fill gaps in the history, from the history alone

    @property
    def cutoff(self) -> datetime:
        """The time of the last history row."""
        return self.series.moment(self.split - 1)

    @property
    def history(self) -> Array:
        history = self.series.values[self.start : self.split]
        return _filled(history) if self.fill else history

    @property
    def outcome(self) -> Array | None:
        """The horizon's values, or None until all have arrived."""
        arrived = self.stop <= len(self.series.times) - self.series.pending
        return self.series.values[self.split : self.stop] if arrived else None

    def view(self) -> ForecastView:
        """What a model may see of this window, with no events or reasoning yet."""
        series = self.series
        description = Description(
            text=series.description,
            channels=series.channels,
            season=series.season,
            history_times=series.local_times[self.start : self.split] if series.dated else None,
            horizon_times=series.local_times[self.split : self.stop] if series.dated else None,
            series=series.id,
            timezone=series.timezone,
            cutoff=self.cutoff if series.dated else None,
        )
        return ForecastView(self.history, "", self.stop - self.split, description)

    def evaluator(self, scoring: Scoring = "seasonal") -> OutcomeEvaluator | None:
        """None while there is no outcome. Raises `Rejected` where the window has no MASE."""
        outcome = self.outcome
        return None if outcome is None else OutcomeEvaluator(self.history, outcome, self.series.season, scoring)


@dataclass(frozen=True)
class Dataset:
    """Windows, series by series and in cutoff order.

    `summary` is one line on what was read and inferred; `notes` tell of anything dropped, filled or doubtful.
    """

    name: str
    windows: tuple[Window, ...]
    summary: str = ""
    notes: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Window]:
        return iter(self.windows)

    def __len__(self) -> int:
        return len(self.windows)

    def __getitem__(self, index: int) -> Window:
        return self.windows[index]

    def __repr__(self) -> str:
        return f"<Dataset {self.summary or self.name}>"


def _filled(history: Array) -> Array:
    gaps = np.isnan(history)
    if not gaps.any():
        return history
    filled, rows = history.copy(), np.arange(len(history))
    for channel, gap in zip(filled.T, gaps.T, strict=True):
        if not gap.all():
            channel[gap] = np.interp(rows[gap], rows[~gap], channel[~gap])
    return filled
