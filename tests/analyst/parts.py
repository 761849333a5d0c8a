"""Windows and models for the analyst's tests."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from tfrbench import analyst_models
from tfrbench.events.calendar import SOURCE_URL
from tfrbench.judging.claims import consistency
from tfrbench.protocol import (
    Description,
    Event,
    ForecastView,
    OutcomeEvaluator,
    build_reference,
    selection_policy,
)

MONDAY = "2024-01-01"
WEEK = np.array([1.05, 1.1, 1.1, 1.05, 1.1, 0.85, 0.75])
LONG_AGO = datetime(1800, 1, 1, tzinfo=UTC)

FREQUENCIES = [  # with the season that a dataset would give them
    *[(None, 1), (None, 12), ("10s", 6), ("min", 60), ("15min", 96), ("h", 24), ("h", 168), ("5h", 1), ("bh", 8)],
    *[("D", 7), ("D", 7), ("D", 30), ("B", 5), ("2D", 1), ("W", 52), ("MS", 12), ("ME", 12), ("QE", 4), ("YS", 1)],
]
ODD_NAMES = [
    'the "big" one',
    "a\nLevel: It averages about 5 over the horizon.",
    "",
    "売上. 4%",
    'Channel "x":',
    "a\u2028b",
]


def view_of(history, horizon, freq="D", season=7, start=MONDAY, events=(), channels=(), timezone="UTC"):
    past = len(history)
    times = pd.date_range(start, periods=past + horizon, freq=freq, tz=timezone, unit="s") if freq else None
    dates = {"history_times": times[:past], "horizon_times": times[past:]} if freq else {}
    return ForecastView(history, "", horizon, Description(season=season, events=events, channels=channels, **dates))


def weekly(days, level=1000.0, noise=0.01, seed=0):
    """Daily values from a Monday."""
    return level * np.resize(WEEK, days) * (1 + noise * np.random.default_rng(seed).standard_normal(days))


def event(text, day, days=None, holiday=False):
    """On the `day`th day from MONDAY, counted from 0."""
    start = datetime.fromisoformat(MONDAY).replace(tzinfo=UTC) + timedelta(day)
    return Event(text, SOURCE_URL if holiday else "", LONG_AGO, start, days and start + timedelta(days))


def construct(view, outcome, verifier=consistency, **options):
    stock = analyst_models(selection_policy("mase_then_s"))
    models = replace(stock, search=lambda request: view.description.events, consistency=verifier)
    return build_reference(view, OutcomeEvaluator(view.history, outcome, 1, "paper"), models, **options)


def odd_window(seed):
    """A view and its outcome, of any frequency, length, shape, magnitude and names."""
    rng = np.random.default_rng(seed)
    freq, season = FREQUENCIES[rng.integers(len(FREQUENCIES))]
    past = int(rng.choice([2, 3, 5, 14, 30, 96, 200] + ([] if freq in ("YS", "QE") else [900])))
    horizon, width = int(rng.choice([1, 2, 3, 7, 28, 96])), int(rng.choice([1, 1, 2, 3]))
    values = np.column_stack([_odd_channel(rng, past + horizon, season) for _ in range(width)])
    names = tuple(str(name) for name in rng.choice(ODD_NAMES, width)) if rng.random() < 0.3 else ()
    zone = "America/New_York" if freq in ("h", "15min") else "UTC"
    view = view_of(values[:past], horizon, freq, season, "2023-10-30", channels=names, timezone=zone)
    events = []
    if freq:
        times = np.concatenate([view.description.history_times, view.description.horizon_times]).tolist()
        for _ in range(rng.choice([0, 3, 12])):
            first = int(rng.integers(len(times)))
            last = min(first + int(rng.choice([1, 2, 10])), len(times) - 1)
            start, end = (times[row].replace(tzinfo=ZoneInfo(zone)) for row in (first, last))
            holiday = rng.random() < 0.3
            text = str(rng.choice(["promo", "promo", "x" * 200, *ODD_NAMES[:4]]))
            ends = None if holiday or end <= start else end
            events.append(Event(text, SOURCE_URL if holiday else "", LONG_AGO, start, ends))
            values[first : max(last, first + 1)] *= 1.6 if text == "promo" else 0.3
    return ForecastView(values[:past], "", horizon, view.with_events(tuple(events)).description), values[past:]


def _odd_channel(rng, rows, season):
    steps, noise = np.arange(rows), rng.standard_normal(rows)
    wave = np.sin(2 * np.pi * steps / max(season, 2) + 1)
    shapes = [
        100 + 30 * wave + 3 * noise,
        100 + 0.5 * steps + 10 * wave + noise,
        np.maximum(100 - 90 * steps / (0.7 * rows), 0) * (1 + 0.3 * wave) + 0.1 * noise**2,
        noise.cumsum(),
        5 * wave + noise - 2,
        np.maximum(wave, 0) * (5 + noise**2),
        rng.poisson(0.3, rows).astype(float),
        np.where(steps < 1, 3.0, 7.0),
        np.exp(3 * noise),
        1e9 + steps % 3,
        2.0 * steps,
    ]
    return shapes[rng.integers(len(shapes))] * rng.choice([1, 1, 1, -1, 1e-12, 1e15])
