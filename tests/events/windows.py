"""Views at chosen dates."""

import numpy as np
import pandas as pd

from tfrbench.protocol import Description, ForecastView


def view_at(cutoff, *, context=14, horizon=14, step="D", zone="UTC", series="shop", text=""):
    history = pd.date_range(end=cutoff, periods=context, freq=step)
    future = pd.date_range(start=cutoff, periods=horizon + 1, freq=step)[1:]
    description = Description(text, history_times=history, horizon_times=future, timezone=zone, series=series)
    return ForecastView(np.arange(context), "", horizon, description)


def texts(events):
    return [event.text for event in events]
