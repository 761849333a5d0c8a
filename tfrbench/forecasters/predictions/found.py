"""What was found in a file of forecasts, window by window."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...data.series import Dataset
from ...protocol import Forecast, Forecaster, ForecastView

_NAMED = 5


class NoForecast(Exception):
    """The file has no usable forecast for this window."""


@dataclass(frozen=True)
class Predictions:
    """`found` holds, for the id of each window of `dataset`, its forecast or the reason why it has none."""

    dataset: Dataset
    found: Mapping[str, Forecast | str]

    def forecaster(self, window_id: str) -> Forecaster:
        def answer(view: ForecastView) -> Forecast:
            found = self.found[window_id]
            if isinstance(found, str):
                raise NoForecast(found)
            return found

        return answer


def named(items: Sequence[str], separator: str = ", ") -> str:
    """The first few, and how many more there are."""
    more = f" and {len(items) - _NAMED:,} more" if len(items) > _NAMED else ""
    return separator.join(items[:_NAMED]) + more
