"""Decompose a window's history: season, events, level, and the links between channels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..protocol import Array, Event, ForecastView
from .drafting import Outlook, noise_of
from .effects import Estimate, Occasions, combine, estimate, place
from .levels import Backtest, Shift, backtest, drift_path, find_shift, level_path
from .seasons import Season, find_season, find_yearly, moving_mean
from .timeline import Timeline

_OFFSET = 0.05  # of the mean, added before taking logarithms, so that zeros have one
_LINKED = 0.6  # the least correlation of two channels' changes that makes a link
_LEAST_LINK_ROWS = 8


@dataclass(frozen=True)
class Link:
    """The channel whose changes go most closely with this one's: the correlation, in all and in each half."""

    other: int
    correlation: float
    halves: tuple[float, float]

    @property
    def supported(self) -> bool:
        return abs(self.correlation) >= _LINKED and all(half / self.correlation > 0.5 for half in self.halves)


@dataclass(frozen=True, eq=False)
class Channel:
    """What the history shows of one channel. `adjusted` is its values with the seasons and events taken out.

    Seasons multiply where there is an `offset` (the values are never negative), and add where it is None.
    """

    name: str
    values: Array
    adjusted: Array
    offset: float | None
    season: Season | None
    yearly: Season | None
    test: Backtest
    timeline: Timeline
    occasions: Occasions
    link: Link | None = None
    linked_errors: Array | None = None

    @cached_property
    def shift(self) -> Shift | None:
        return find_shift(self.adjusted)

    @cached_property
    def noise(self) -> float:
        return noise_of(self.values, self.timeline.season)

    @cached_property
    def floor(self) -> float | None:
        return 0.0 if self.values.min() >= 0 else None

    @cached_property
    def estimates(self) -> list[Estimate]:
        if not self.occasions.coming:
            return []
        timeline = self.timeline
        local = moving_mean(self.adjusted, max(7, 2 * self.season.span if self.season else 0))
        level = np.concatenate([local, np.full(timeline.horizon, local[-1])])
        normal = _seasoned(level, _shape(self.season, timeline) + _shape(self.yearly, timeline), self.offset)
        return estimate(self.occasions, self.values, normal, self.occasions.ordinary(timeline.past), timeline)

    def errors(self, without: frozenset[str | Estimate]) -> Array:
        return self.test.errors if self.linked_errors is None or "link" in without else self.linked_errors

    def outlook(self, without: frozenset[str | Estimate] = frozenset()) -> Outlook:
        """The expected path. `without` leaves out "trend", "season", "yearly", "link" or an event's estimate."""
        timeline, test = self.timeline, self.test
        level = level_path(test, self.errors(without), timeline.horizon)
        if "trend" not in without:
            level += drift_path(test, timeline.horizon)
        if self.floor is not None:
            level = np.maximum(level, self.floor)
        if self.yearly and self.yearly.supported and "yearly" not in without:
            level = _seasoned(level, self.yearly.shape[timeline.past :], self.offset)
        effects = combine([found for found in self.estimates if found not in without], timeline.horizon)
        if not self.season or not self.season.supported or "season" in without:
            return Outlook(level, level, self.noise, effects=effects, floor=self.floor)
        normal = _seasoned(level, self.season.shape[timeline.past :], self.offset)
        length = self.season.span if self.season.cycle == "position" else 1
        return Outlook(level, normal, self.noise, self.season.cycle, length, effects, self.floor)


def study(view: ForecastView, events: Sequence[Event]) -> list[Channel]:
    """Each channel's decomposition. Raises ValueError for a history that is empty or has gaps."""
    if not len(view.history) or not np.isfinite(view.history).all():
        raise ValueError("the analyst needs a history with at least one row, and no missing or infinite value")
    timeline = Timeline.of(view)
    occasions = place(events, timeline)
    columns = np.ascontiguousarray(view.history[-timeline.past :].T)
    channels = [_channel(*named, timeline, occasions) for named in zip(view.description.channels, columns, strict=True)]
    if len(channels) < 2 or timeline.past < _LEAST_LINK_ROWS:
        return channels
    linked = []
    for channel, link in zip(channels, _links(np.array([channel.adjusted for channel in channels])), strict=True):
        # Linked channels are two readings of one process, so each one's backtests are evidence for the other.
        errors = np.sqrt(channel.test.errors) * np.sqrt(channels[link.other].test.errors) if link.supported else None
        linked.append(replace(channel, link=link, linked_errors=errors))
    return linked


def _channel(name: str, values: Array, timeline: Timeline, occasions: Occasions) -> Channel:
    past = timeline.past
    offset = _OFFSET * float(values.sum()) / past if values.min() >= 0 and values.any() else None
    ordinary = occasions.ordinary(past)
    rows, gaps = np.flatnonzero(ordinary), np.flatnonzero(~ordinary)
    scaled = values if offset is None else np.log(values + offset)
    season = find_season(scaled, ordinary, timeline)
    shape = _shape(season, timeline)[:past]
    if len(gaps) and season and season.supported:
        # Events also drag the moving mean that the pattern is measured from, so measure again without them.
        mended = scaled.copy()
        mended[gaps] = np.interp(gaps, rows, (scaled - shape)[rows]) + shape[gaps]
        season = find_season(mended, ordinary, timeline)
        shape = _shape(season, timeline)[:past]
    level = scaled - shape
    yearly = find_yearly(np.interp(np.arange(past), rows, level[rows]) if len(gaps) else level, timeline)
    adjusted = _seasoned(values, -shape - _shape(yearly, timeline)[:past], offset)
    if len(gaps):
        adjusted[gaps] = np.interp(gaps, rows, adjusted[rows])
    test = backtest(adjusted, timeline.horizon)
    return Channel(name, values, adjusted, offset, season, yearly, test, timeline, occasions)


def _shape(season: Season | None, timeline: Timeline) -> Array:
    return season.shape if season and season.supported else np.zeros(timeline.past + timeline.horizon)


def _seasoned(level: Array, shape: Array, offset: float | None) -> Array:
    if offset is None:
        return level + shape
    return np.maximum(level + (np.maximum(level, 0) + offset) * np.expm1(shape), 0)


def _links(adjusted: Array) -> list[Link]:
    changes = adjusted[:, 1:] - adjusted[:, :-1]
    changes /= np.maximum(np.abs(changes).max(axis=1, keepdims=True), 1e-300)
    middle = changes.shape[1] // 2
    whole, first, second = map(_correlations, (changes, changes[:, :middle], changes[:, middle:]))
    others = (np.abs(whole) - 2 * np.eye(len(whole))).argmax(axis=1).tolist()
    return [Link(m, float(whole[n, m]), (float(first[n, m]), float(second[n, m]))) for n, m in enumerate(others)]


def _correlations(rows: Array) -> Array:
    """Row × row; 0 for a constant row."""
    centred = rows - rows.sum(axis=1, keepdims=True) / rows.shape[1]
    products = centred @ centred.T
    norms = np.sqrt(np.maximum(products.diagonal(), 1e-100))
    correlations: Array = products / norms / norms[:, None]
    return correlations
