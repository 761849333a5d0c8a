"""A window whose scores can be worked out by eye, and roles that do as the trace says."""

from dataclasses import replace

import numpy as np

from tfrbench import ForecastView, OutcomeEvaluator, ReferenceModels, selection_policy

HISTORY = np.arange(10.0)  # its scale is 1
OUTCOME = np.array([10.0, 11.0, 12.0])
VIEW = ForecastView(HISTORY, horizon=3)
EVALUATOR = OutcomeEvaluator(HISTORY, OUTCOME)


def trace(mase, s=5):
    return f"off by {mase} with S {s}"


def models(*rounds, **roles):
    """Each of `rounds` is one round's traces."""
    stock = ReferenceModels(
        search=lambda request: [],
        hypotheses=lambda request: ["it rises"],
        verify_assumptions=lambda request: request.hypotheses,
        reason=lambda request: rounds[request.round - 1],
        forecast=lambda view: OUTCOME + float(view.reasoning.split()[2]),
        consistency=lambda request: int(request.view.reasoning.split()[-1]),
        diagnose=lambda request: f"round {request.round} ran {request.directions[0][0]}",
        summarize=lambda request: str(request.view.reasoning),
        select=selection_policy("mase_then_s"),
    )
    return replace(stock, **roles)
