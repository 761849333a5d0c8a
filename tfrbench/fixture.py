"""`callbacks=fixture`: authored roles for an authored straight line. They check the machinery, not any ability."""

import re

import numpy as np

from .protocol import (
    Array,
    ConsistencyRequest,
    DiagnosisRequest,
    Event,
    ForecastView,
    HypothesesRequest,
    Hypothesis,
    ReasonRequest,
    SearchRequest,
    SummaryRequest,
    VerificationRequest,
)

NOTE = (
    "The fixture is an authored straight line with authored roles. It checks candidate counts, the MASE equation "
    "and the summary recheck; MASE 0 here shows no forecasting ability."
)


def search(request: SearchRequest) -> list[Event]:
    return []


def hypotheses(request: HypothesesRequest) -> list[str]:
    return ["Every step is the same size."]


def verify_assumptions(request: VerificationRequest) -> list[Hypothesis]:
    steps = np.diff(request.view.history[:, 0])
    evidence = f"The steps run from {steps.min():g} to {steps.max():g}."
    return [Hypothesis(stated.text, bool(np.ptp(steps) == 0), evidence) for stated in request.hypotheses]


def reason(request: ReasonRequest) -> list[str]:
    step = np.diff(request.view.history[:, 0]).mean()
    trend = f"The history is a straight line, and the line goes on. Each step adds {step:g}."
    flat = "The line has run its course, and the last value holds. Each step adds 0."
    return [trend, flat][: request.candidates]


def forecast(view: ForecastView) -> Array:
    numbers: Array = view.history[-1] + _stated_step(view) * np.arange(1, view.horizon + 1)[:, None]
    return numbers


def consistency(request: ConsistencyRequest) -> int:
    steps = np.diff(request.forecast, axis=0, prepend=request.view.history[-1:])
    return 5 if np.allclose(steps, _stated_step(request.view)) else 1


def diagnose(request: DiagnosisRequest) -> str:
    return f"By thirds, the forecast ran {', '.join(request.directions[0])}."


def summarize(request: SummaryRequest) -> str:
    return f"Each step adds {_stated_step(request.view):g}."


def _stated_step(view: ForecastView) -> float:
    stated = re.search(r"Each step adds (-?\d+(?:\.\d+)?)\.", view.reasoning)
    if stated is None:
        raise ValueError("the fixture reads only traces that say 'Each step adds N.'")
    return float(stated[1])
