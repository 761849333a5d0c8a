"""Measure a forecast and the reasoning behind it apart. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .protocol import (
    Description,
    Event,
    ForecastView,
    Hypothesis,
    OutcomeEvaluator,
    ReferenceModels,
    build_reference,
    evaluate_forecaster,
    mase,
    selection_policy,
)

if TYPE_CHECKING:
    from .analyst.models import analyst_models
    from .analyst.roles import analyst_forecast
    from .data.load import load_windows
    from .llm.agent import ask_llm

__version__ = "0.1.0"

__all__ = [
    "Description",
    "Event",
    "ForecastView",
    "Hypothesis",
    "OutcomeEvaluator",
    "ReferenceModels",
    "analyst_forecast",
    "analyst_models",
    "ask_llm",
    "build_reference",
    "evaluate_forecaster",
    "load_windows",
    "mase",
    "selection_policy",
]

# These need pandas or pydantic, so they load on first use.
_LATER = {
    "analyst_forecast": ".analyst.roles",
    "analyst_models": ".analyst.models",
    "ask_llm": ".llm.agent",
    "load_windows": ".data.load",
}


def __getattr__(name: str) -> Any:
    if name not in _LATER:
        raise AttributeError(f"module 'tfrbench' has no attribute {name!r}")
    return getattr(import_module(_LATER[name], __name__), name)
