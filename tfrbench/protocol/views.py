"""What a forecaster may see. Every array here is a read-only copy: a slice's `.base` would hand over the future."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[np.float64]
Times: TypeAlias = NDArray[np.datetime64]


def sealed(values: ArrayLike, dtype: Any = np.float64) -> NDArray[Any]:
    """A read-only copy that owns its memory."""
    copy = np.array(values, dtype=dtype, order="C")
    copy.flags.writeable = False
    return copy


def sealed_table(values: ArrayLike, name: str) -> Array:
    """`values` as a sealed time × channel array. A flat sequence is one channel."""
    table = np.asarray(values, dtype=np.float64)
    if table.ndim not in (1, 2):
        raise ValueError(f"{name} has shape {table.shape}; expected (time,) or (time, channel)")
    return sealed(table[:, None] if table.ndim == 1 else table)


class ReferenceText(str):
    """Reasoning that was picked by outcome. The type lets `evaluate_forecaster` refuse it."""

    __slots__ = ()


@dataclass(frozen=True)
class Event:
    """Something that happens at `event_time` (until `end_time`), made public at `published_at`.

    All times carry a time zone. `end_time` is exclusive; without one the event covers its calendar day.
    `published_at=None` means unknown: such an event never reaches a held-out forecaster.
    `series=None` means that it concerns every series.
    """

    text: str
    source_url: str
    published_at: datetime | None
    event_time: datetime
    end_time: datetime | None = None
    series: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.text, str) or not isinstance(self.source_url, str):
            raise TypeError("an event's text and source_url are strings")
        for name in ("published_at", "event_time", "end_time"):
            moment = getattr(self, name)
            if moment is None and name != "event_time":
                continue
            if not isinstance(moment, datetime) or moment.utcoffset() is None:
                raise ValueError(
                    f"event {self.text!r}: {name} is {moment!r}; expected a datetime with a time zone, "
                    "such as datetime(2024, 5, 1, tzinfo=UTC)"
                )
        if self.end_time is not None and self.end_time < self.event_time:
            raise ValueError(f"event {self.text!r} ends at {self.end_time}, before it starts at {self.event_time}")

    def known_at(self, cutoff: datetime | None) -> bool:
        """Whether the event is shown to have been public by `cutoff`."""
        if cutoff is None or self.published_at is None:
            return False
        # Timestamps, because datetimes of one zone compare by wall clock, which repeats an hour each autumn.
        return self.published_at.timestamp() <= cutoff.timestamp()


@dataclass(frozen=True, eq=False)
class Description:
    """What the series is, and when.

    `history_times` and `horizon_times` are wall-clock times in `timezone` (datetime64[s]), or None for undated data.
    `cutoff` is the instant of the last history row, and is derived from them unless given.
    `events` is filled in held-out runs only, with what was public at the cutoff.
    """

    text: str = ""
    channels: tuple[str, ...] = ()
    season: int = 1
    history_times: Times | None = None
    horizon_times: Times | None = None
    events: tuple[Event, ...] = ()
    series: str = ""
    timezone: str = "UTC"
    cutoff: datetime | None = None

    def __post_init__(self) -> None:
        if self.season < 1:
            raise ValueError(f"season is {self.season}; expected 1 (none) or more steps")
        object.__setattr__(self, "channels", tuple(self.channels))
        object.__setattr__(self, "events", tuple(self.events))
        for name in ("history_times", "horizon_times"):
            times = getattr(self, name)
            if times is None:
                continue
            if getattr(times, "tz", None) is not None:  # a pandas index: NumPy would turn it into UTC
                object.__setattr__(self, "timezone", str(times.tz))
                if name == "history_times" and self.cutoff is None:
                    object.__setattr__(self, "cutoff", times[-1].to_pydatetime())
                times = times.tz_localize(None)
            object.__setattr__(self, name, sealed(times, "datetime64[s]"))
        if self.cutoff is None and self.history_times is not None and len(self.history_times):
            object.__setattr__(self, "cutoff", self.history_times[-1].item().replace(tzinfo=ZoneInfo(self.timezone)))
        if self.cutoff is not None and self.cutoff.utcoffset() is None:
            raise ValueError(f"cutoff {self.cutoff} has no time zone; give it one, such as tzinfo=UTC")

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False, init=False)
class ForecastView:
    """All that a forecaster is given: `history` (time × channel), `reasoning`, `horizon` and `description`."""

    history: Array
    reasoning: str
    horizon: int
    description: Description

    def __init__(
        self, history: ArrayLike, reasoning: str = "", horizon: int = 1, description: Description | str = ""
    ) -> None:
        table = sealed_table(history, "history")
        if not isinstance(reasoning, str):
            raise TypeError(f"reasoning is a {type(reasoning).__name__}; expected text")
        if not isinstance(horizon, int | np.integer) or horizon < 1:
            raise ValueError(f"horizon is {horizon!r}; expected a whole number of steps, 1 or more")
        if isinstance(description, str):
            description = Description(text=description)
        steps, channels = table.shape
        if not description.channels:
            names = ("value",) if channels == 1 else tuple(f"channel {n + 1}" for n in range(channels))
            description = replace(description, channels=names)
        for name, expected in (("channels", channels), ("history_times", steps), ("horizon_times", horizon)):
            given = getattr(description, name)
            if given is not None and len(given) != expected:
                raise ValueError(f"description.{name} has {len(given)} entries; expected {expected}")
        object.__setattr__(self, "history", table)
        object.__setattr__(self, "reasoning", reasoning)
        object.__setattr__(self, "horizon", int(horizon))
        object.__setattr__(self, "description", description)

    def copy(self) -> "ForecastView":
        """For one callback alone: torch, for one, writes through a read-only flag."""
        return self.with_reasoning(self.reasoning)

    def with_reasoning(self, reasoning: str) -> "ForecastView":
        """The same window with other reasoning."""
        return ForecastView(self.history, reasoning, self.horizon, self.description)

    def with_events(self, events: tuple[Event, ...]) -> "ForecastView":
        """The same window with other events."""
        return ForecastView(self.history, self.reasoning, self.horizon, replace(self.description, events=events))
