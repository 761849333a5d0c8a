"""`forecaster=llm`: one question for each window, in one of the paper's three settings."""

from ..errors import UserError
from ..protocol import Forecast, Forecaster, ForecastView
from .schemas import forecast_schema
from .session import Session

# A model writes a reply's fields in order, so the words come before the numbers that should follow from them.
_TEXTS = {"reasoning": ("reasoning",), "direct": (), "events": ("events", "reasoning")}


def llm_forecaster(session: Session, mode: str = "reasoning") -> Forecaster:
    """Asks for numbers with `reasoning`, for numbers alone (`direct`), or to foresee `events` first."""
    if mode not in _TEXTS:
        raise UserError(f"forecaster.mode is {mode!r}; expected one of {', '.join(_TEXTS)}.")

    def forecaster(view: ForecastView) -> Forecast:
        schema = forecast_schema(view.horizon, view.history.shape[1], _TEXTS[mode])
        reply = dict(session.ask("forecaster", f"forecaster_{mode}", schema, {"view": view}))
        foreseen = f"Events foreseen: {reply['events']}\n\n" if "events" in reply else ""
        return Forecast(reply["forecast"], foreseen + reply.get("reasoning", ""))

    return forecaster
