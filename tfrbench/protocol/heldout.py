"""Held-out evaluation: one call per window, no feedback and no second pick."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, Literal, TypeAlias

from numpy.typing import ArrayLike

from .errors import RoleFailed
from .evaluator import OutcomeEvaluator
from .labels import ASSISTED, HELDOUT
from .reference import Reference
from .replies import call, read_numbers
from .views import Array, ForecastView, ReferenceText


@dataclass(frozen=True, eq=False)
class Forecast:
    """Horizon × channel numbers, with the reasoning behind them and an agent's own `usage` and `tool_trace`."""

    forecast: ArrayLike
    reasoning: str = ""
    usage: Mapping[str, float] = field(default_factory=dict)
    tool_trace: Any = None


# Returns numbers, `(numbers, reasoning)`, a `Forecast`, or a dict of its fields.
Forecaster: TypeAlias = Callable[[ForecastView], Any]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One call's result. `reason` gives the cause of a failure; `unscored` means that there is no outcome yet."""

    label: str
    status: Literal["scored", "failed", "unscored"]
    mase: float | None = None
    reason: str | None = None
    forecast: Array | None = field(default=None, repr=False)
    reasoning: str = field(default="", repr=False)
    usage: Mapping[str, float] = field(default_factory=dict, repr=False)
    tool_trace: Any = field(default=None, repr=False)


def evaluate_forecaster(view: ForecastView, evaluator: OutcomeEvaluator | None, forecaster: Forecaster) -> Evaluation:
    """Call `forecaster(view)` once, and score it. With no `evaluator` the forecast is kept `unscored`.

    Raises ValueError, before the call, if the view holds reference reasoning or an event not public by the cutoff.
    A faulty forecaster gives `status="failed"`, with the cause in `reason`.
    """
    if isinstance(view, Reference) or isinstance(forecaster, Reference) or isinstance(view.reasoning, ReferenceText):
        raise ValueError(
            "a reference was picked by outcome, so it can't be a held-out forecaster's input; "
            "protocol=assisted gives references to a forecaster under a label of its own"
        )
    return _evaluate(HELDOUT, view, evaluator, forecaster)


def evaluate_assisted(view: ForecastView, evaluator: OutcomeEvaluator | None, forecaster: Forecaster) -> Evaluation:
    """The same single call with a reference as `view.reasoning`, under the label that says so."""
    return _evaluate(ASSISTED, view, evaluator, forecaster)


def check_events(view: ForecastView) -> None:
    """Raise ValueError unless every event in the view is shown to have been public by the cutoff."""
    cutoff = view.description.cutoff
    for event in view.description.events:
        if cutoff is None:
            raise ValueError("the view has events but no cutoff; give its description history_times or a cutoff")
        if not event.known_at(cutoff):
            when = f"was published at {event.published_at}" if event.published_at else "has no publication time"
            raise ValueError(
                f"event {event.text!r} {when}, and the cutoff is {cutoff}; "
                "a held-out forecaster may only see events published by the cutoff"
            )


def _evaluate(label: str, view: ForecastView, evaluator: OutcomeEvaluator | None, forecaster: Forecaster) -> Evaluation:
    check_events(view)
    if evaluator is not None:
        evaluator._check_matches(view)
    try:
        numbers, reply = call("forecaster", forecaster, view.copy(), partial(_read_forecast, view=view))
    except RoleFailed as failure:
        return Evaluation(label, "failed", reason=str(failure))
    return Evaluation(
        label,
        "scored" if evaluator else "unscored",
        mase=evaluator.mase(numbers) if evaluator else None,
        forecast=numbers,
        reasoning=reply.reasoning,
        usage=reply.usage,
        tool_trace=reply.tool_trace,
    )


def _read_forecast(reply: Any, view: ForecastView) -> tuple[Array, Forecast]:
    if isinstance(reply, Mapping):
        known = [item.name for item in fields(Forecast)]
        if "forecast" not in reply or not set(reply) <= set(known):
            raise ValueError(f"the reply has the keys {list(reply)}; expected 'forecast', and any of {known[1:]}")
        reply = Forecast(**{key: value for key, value in reply.items() if value is not None or key == "forecast"})
    elif isinstance(reply, tuple) and len(reply) == 2 and isinstance(reply[1], str | None):
        reply = Forecast(reply[0], reply[1] or "")
    elif not isinstance(reply, Forecast):
        reply = Forecast(reply)
    if not isinstance(reply.reasoning, str):
        raise TypeError(f"the reasoning is a {type(reply.reasoning).__name__}; expected text")
    usage = {str(key): float(amount) for key, amount in reply.usage.items()}
    tool_trace = reply.tool_trace
    if usage or tool_trace is not None:  # both are stored as JSON, so a fault in them is this window's
        usage, tool_trace = json.loads(json.dumps([usage, tool_trace], default=str, allow_nan=False))
    return read_numbers(reply.forecast, view), Forecast(reply.forecast, reply.reasoning, usage, tool_trace)
