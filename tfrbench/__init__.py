"""Measure a forecast and the reasoning behind it apart. Only the names in `__all__` are public."""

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

__version__ = "0.1.0"

__all__ = [
    "Description",
    "Event",
    "ForecastView",
    "Hypothesis",
    "OutcomeEvaluator",
    "ReferenceModels",
    "build_reference",
    "evaluate_forecaster",
    "mase",
    "selection_policy",
]
