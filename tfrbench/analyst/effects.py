"""Size each event of the horizon by what the same event, or other holidays, did in the history."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Literal

import numpy as np

from ..protocol import Array, Event
from .levels import median
from .plan import Effect, Period
from .timeline import DAY, Mask, Timeline
from .wording import event_name

_LAST_TIMES = 8
_WEEKEND_SHARE = 0.4  # before any evidence, a holiday moves a working day this part of the way to a weekend's level
_CLEAR = 1.5  # an effect counts when it is this many standard errors from none
_LEAST_ORDINARY = 0.25  # the share of the history that must be free of events to tell what is normal
_INCIDENTAL = re.compile(r"\([^)]*\)|\d+")  # "(observed)", the 12 of "Promotion 12"


@dataclass(frozen=True)
class Occasion:
    """An event on the timeline's rows `start:stop`. Those of one `kind` are expected to act alike."""

    name: str
    kind: str
    start: int
    stop: int
    holiday: bool
    weekend: bool


@dataclass(frozen=True)
class Occasions:
    """The events of the horizon, and those of the history that can size them."""

    past: tuple[Occasion, ...] = ()
    coming: tuple[Occasion, ...] = ()

    def ordinary(self, rows: int) -> Mask:
        mask = np.ones(rows, bool)
        for occasion in self.past:
            mask[occasion.start : occasion.stop] = False
        return mask


@dataclass(frozen=True)
class Estimate:
    """A coming event's effect. `measured` is what it rests on: `times` cases of the `basis`. `size` 0 means none."""

    name: str
    period: Period
    holiday: bool
    percent: bool
    size: float = 0.0
    basis: Literal["itself", "holidays", "weekends"] | None = None
    times: int = 0
    measured: float = 0.0


def place(events: Sequence[Event], timeline: Timeline) -> Occasions:
    if not events:
        return Occasions()
    from ..events.calendar import SOURCE_URL  # it imports the `holidays` package, which only events need

    past, coming = [], []
    for event in events:
        rows, holiday = timeline.rows(event), event.source_url == SOURCE_URL
        if not rows:
            continue
        name, kind = _names(event.text)
        weekend = holiday and timeline.step <= DAY and bool(timeline.weekdays[rows.start] >= 5)
        # A holiday falls in the same month each year, so in monthly rows it is part of the seasonal pattern.
        if rows.start < timeline.past and not (holiday and timeline.monthly):
            past.append(Occasion(name, kind, rows.start, min(rows.stop, timeline.past), holiday, weekend))
        if rows.stop > timeline.past:
            coming.append(Occasion(name, kind, max(rows.start, timeline.past), rows.stop, holiday, weekend))
    kinds, repeats = {occasion.kind for occasion in coming}, defaultdict[str, int](int)
    for occasion in past:
        repeats[occasion.kind] += 1
    # One-off news is left in the history: with enough of it, no ordinary row would remain.
    telling = [o for o in past if o.kind in kinds or repeats[o.kind] > 1 or (o.holiday and timeline.step <= DAY)]
    found = Occasions(tuple(dict.fromkeys(sorted(telling, key=lambda o: o.start))), tuple(dict.fromkeys(coming)))
    enough = np.count_nonzero(found.ordinary(timeline.past)) >= max(2, _LEAST_ORDINARY * timeline.past)
    return found if enough else Occasions((), found.coming)


def estimate(occasions: Occasions, values: Array, normal: Array, ordinary: Mask, timeline: Timeline) -> list[Estimate]:
    """`normal` is what level and season give on every row of the timeline."""
    past = timeline.past
    percent = bool(values.min() >= 0 and normal.min() > 0 and np.count_nonzero(values) > 0.8 * past)
    gaps = values - normal[:past]
    error = float(np.abs(gaps[ordinary]).mean() * (100 / normal[:past].mean() if percent else 1))
    by_kind, holidays = defaultdict(list), defaultdict(list)
    for seen in occasions.past:
        rows = slice(seen.start, seen.stop)
        size = float(gaps[rows].sum() / (normal[rows].sum() / 100 if percent else seen.stop - seen.start))
        by_kind[seen.kind, seen.weekend].append(size)
        if seen.holiday:
            holidays[seen.weekend].append(size)

    estimates = []
    for event in occasions.coming:
        stated = event.name, (event.start - past, event.stop - past), event.holiday, percent
        own = by_kind[event.kind, event.weekend][-_LAST_TIMES:]
        daily_holiday = event.holiday and timeline.step <= DAY
        others = holidays[event.weekend] if daily_holiday else []
        prior = _weekend_gap(event, normal, percent, timeline) if daily_holiday and not event.weekend else 0.0
        if own:
            measured = median(np.array(own))
            estimates.append(Estimate(*stated, _shrunk(measured, len(own), error), "itself", len(own), measured))
        elif others:
            measured = median(np.array(others))
            size = (len(others) * _shrunk(measured, len(others), error) + _WEEKEND_SHARE * prior) / (len(others) + 1)
            estimates.append(Estimate(*stated, size * (abs(size) > error / 2), "holidays", len(others), measured))
        elif abs(prior) > error:
            estimates.append(Estimate(*stated, _WEEKEND_SHARE * prior, "weekends", 0, prior))
        else:
            estimates.append(Estimate(*stated))
    return estimates


def combine(estimates: Sequence[Estimate], horizon: int) -> tuple[Effect, ...]:
    """Effects that don't overlap, so that each can be stated against normal. Like events on one row count once."""
    acting: dict[int, dict[str, Estimate]] = defaultdict(dict)
    for found in sorted((found for found in estimates if found.size), key=lambda found: abs(found.size)):
        for step in range(*found.period):
            acting[step]["" if found.holiday else _names(found.name)[1]] = found
    if not acting:
        return ()
    effects = []
    for together, run in groupby(range(horizon), lambda step: list(acting[step].values())[::-1]):
        steps = list(run)
        if together:
            name, percent = event_name(" + ".join(found.name for found in together)), together[0].percent
            sizes = np.array([found.size for found in together])
            size = 100 * (np.prod(1 + sizes / 100) - 1) if percent else sizes.sum()
            effects.append(Effect(name, (steps[0], steps[-1] + 1), float(size), percent))
    return tuple(effects)


@lru_cache(maxsize=4096)
def _names(text: str) -> tuple[str, str]:
    return event_name(text), " ".join(_INCIDENTAL.sub("", text).lower().split()) or text


def _shrunk(size: float, times: int, error: float) -> float:
    """Less, the likelier it is that `times` ordinary cases would show as much."""
    chance = error / times**0.5
    return size * (1 - (chance / size) ** 2) if abs(size) > _CLEAR * chance else 0.0


def _weekend_gap(event: Occasion, normal: Array, percent: bool, timeline: Timeline) -> float:
    """How the weekends around a working day differ from the working days."""
    near = np.abs(timeline.days - timeline.days[event.start]) <= 7
    weekend = timeline.weekdays[near] >= 5
    if not weekend.any():
        return 0.0
    off, working = normal[near][weekend].mean(), normal[near][~weekend].mean()
    return float(100 * (off / working - 1) if percent else off - working)
