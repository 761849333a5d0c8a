"""The one object that holds the outcome. It is never handed to a callback."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .quoting import quoted_steps
from .scoring import Scoring, check_alignment, check_finite, history_scales, lag, scaled
from .views import Array, ForecastView, sealed_table

Direction: TypeAlias = Literal["high", "low", "close"]

CLOSE = 0.25  # our policy: a third is "close" when its mean error is within this share of the channel's MASE scale
TILT = 0.8  # the spread of a blind tilt at the end of the horizon, in one-step scales


class OutcomeEvaluator:
    """Scores forecasts of one window against its `outcome` (horizon × channel).

    Raises ValueError if the window has no MASE, so that it is rejected before any callback runs.
    """

    def __init__(self, history: ArrayLike, outcome: ArrayLike, season: int = 1, scoring: Scoring = "seasonal") -> None:
        self._history = sealed_table(history, "history")
        self._outcome = sealed_table(outcome, "outcome")
        self._scoring = scoring
        check_alignment(self._history[None], self._outcome[None])
        check_finite(self._outcome[None], "outcome")
        self._scales = history_scales(self._history[None], lag(season, scoring))[0]

    def __repr__(self) -> str:
        return f"OutcomeEvaluator(shape={self._outcome.shape}, scoring={self._scoring!r})"

    def mase(self, forecast: ArrayLike) -> float:
        """The MASE of a horizon × channel forecast."""
        return float(self._scores(self._checked(forecast)))

    def directions(self, forecast: ArrayLike) -> tuple[tuple[Direction, ...], ...]:
        """Whether the forecast ran high, low or close, by channel and then by third of the horizon. Never a size."""
        errors = (self._checked(forecast) - self._outcome) / self._scales
        thirds = np.array([third.mean(axis=0) for third in np.array_split(errors, min(3, len(errors)))])
        return tuple(
            tuple("high" if error > CLOSE else "low" if error < -CLOSE else "close" for error in channel)
            for channel in thirds.T
        )

    def _best_of_tilts(self, forecast: Array, tilts: int, seed: int) -> float:
        """The least MASE among the forecast and `tilts` blind copies: what picking by outcome gives for free."""
        horizon, channels = self._outcome.shape
        draws = np.zeros((tilts + 1, 1, channels))
        draws[1:] = np.random.default_rng(seed).standard_normal((tilts, 1, channels))
        step_scales = np.abs(np.diff(self._history, axis=0)).mean(axis=0)
        ramp = np.sqrt(np.arange(1, horizon + 1) / horizon)[:, None]
        return float(self._scores(forecast + draws * TILT * step_scales * ramp).min())

    def _quoted_in(self, text: str) -> int:
        return quoted_steps(text, self._history, self._outcome)

    def _check_matches(self, view: ForecastView) -> None:
        if view.horizon != len(self._outcome):
            raise ValueError(f"the view's horizon is {view.horizon}, but the outcome has {len(self._outcome)} steps")
        if not np.array_equal(view.history, self._history):
            raise ValueError("the view and the evaluator hold different histories; build both from the same window")

    def _checked(self, forecast: ArrayLike) -> Array:
        table = sealed_table(forecast, "forecast")
        if table.shape != self._outcome.shape:
            raise ValueError(f"forecast has shape {table.shape}; expected {self._outcome.shape}")
        if not np.isfinite(table).all():
            raise ValueError("the forecast holds a non-finite value")
        return table

    def _scores(self, forecasts: Array) -> Array:
        return scaled(np.abs(forecasts - self._outcome).mean(axis=-2), self._scales, self._scoring)
