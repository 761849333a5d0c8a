"""The analyst's callbacks: the roles of reference construction, and the held-out forecaster."""

import numpy as np

from ..protocol import (
    Array,
    DiagnosisRequest,
    Forecast,
    ForecastView,
    HypothesesRequest,
    Hypothesis,
    ReasonRequest,
    SummaryRequest,
    VerificationRequest,
)
from . import wording
from .drafting import Outlook, draft
from .plan import numbers
from .reading import read
from .seasons import find_season
from .timeline import Timeline


def analyst_forecast(view: ForecastView) -> Forecast:
    trace = view.reasoning or _trace(view, 0)
    return Forecast(forecast(view.with_reasoning(trace)), str(trace))


def hypotheses(request: HypothesesRequest) -> list[Hypothesis]:
    return [Hypothesis("The recent level holds.")]


def verify_assumptions(request: VerificationRequest) -> list[Hypothesis]:
    return list(request.hypotheses)


def reason(request: ReasonRequest) -> list[str]:
    return [_trace(request.view, 0.3 * request.round * ((n + 1) // 2) * (-1) ** n) for n in range(request.candidates)]


def forecast(view: ForecastView) -> Array:
    timeline = Timeline.of(view)
    return np.column_stack(
        [numbers(plan, timeline) for plan in read(view.reasoning, view.description.channels, timeline)]
    )


def diagnose(request: DiagnosisRequest) -> str:
    return f"The forecast ran {request.directions}."


def summarize(request: SummaryRequest) -> str:
    view, timeline = request.view, Timeline.of(request.view)
    plans = read(view.reasoning, view.description.channels, timeline)
    return "\n\n".join(
        wording.section(name, plan, timeline) for name, plan in zip(view.description.channels, plans, strict=True)
    )


def _trace(view: ForecastView, shift: float) -> str:
    timeline = Timeline.of(view)
    parts = [wording.title(timeline)]
    for name, values in zip(view.description.channels, view.history[-timeline.past :].T, strict=True):
        season = find_season(values, np.ones(len(values), bool), timeline)
        shape = season.shape if season else np.zeros(timeline.past + view.horizon)
        noise = float(np.abs(np.diff(values)).mean())
        level = np.full(view.horizon, np.median((values - shape[: timeline.past])[-14:]) + shift * noise)
        outlook = Outlook(
            level, level + shape[timeline.past :], noise, season and season.cycle, season.length if season else 1
        )
        parts.append(wording.section(name, draft(outlook, timeline), timeline, wording.Notes()))
    return "\n\n".join(parts)
