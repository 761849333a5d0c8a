"""The two forecasts that any other has to beat."""

import numpy as np

from ..protocol import Array, ForecastView


def naive(view: ForecastView) -> Array:
    """The last value, held."""
    return np.repeat(view.history[-1:], view.horizon, axis=0)


def seasonal_naive(view: ForecastView) -> Array:
    """The last season, repeated; the last value where the history is shorter than a season."""
    season = view.description.season
    if len(view.history) < season:
        return naive(view)
    return view.history[-season:][np.arange(view.horizon) % season]
