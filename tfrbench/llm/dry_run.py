"""A run with no calls: each request is noted, and answered with a placeholder of the right shape."""

import json
import math
import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import UserError
from ..protocol import (
    ConsistencyRequest,
    ForecastView,
    Interruption,
    OutcomeEvaluator,
    Reference,
    ReferenceModels,
    SummaryRequest,
    build_reference,
)
from .replies import Reply
from .request import Request
from .schemas import JsonSchema

_PLACEHOLDER = re.compile(r"\[reply (\d+), up to (\d+) tokens\]")
_LONG_NUMBER = -1.23456789012345e20  # as long in print as a number gets


@dataclass(frozen=True)
class Estimate:
    """Upper bounds: every round runs, every reply needs every repair and fills `max_tokens`, and a byte is a token.

    `cost_usd` is None unless every model used has prices. `prompts` holds the first prompt of each role.
    """

    prompts: Mapping[str, str]
    calls: int
    calls_without_repairs: int
    tokens_in: int
    tokens_out: int
    cost_usd: float | None


class Tally:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.estimate = Estimate({}, 0, 0, 0, 0, 0.0)

    def answer(self, role: str, request: Request, repair_bytes: int) -> Reply:
        settings = request.settings
        prompt = "\n\n".join(message["content"] for message in request.messages)
        # Where the prompt quotes earlier replies, each could have been as long as its model's limit.
        quoted = sum(int(tokens) for _, tokens in set(_PLACEHOLDER.findall(prompt)))
        calls = 1 + settings.repairs
        tokens_in = calls * (request.most_tokens_in + quoted) + settings.repairs * repair_bytes
        tokens_out = calls * settings.max_tokens
        cost = settings.cost(tokens_in, tokens_out)
        with self._lock:
            old = self.estimate
            self.estimate = Estimate(
                {**old.prompts, role: old.prompts.get(role, prompt)},
                old.calls + calls,
                old.calls_without_repairs + 1,
                old.tokens_in + tokens_in,
                old.tokens_out + tokens_out,
                None if cost is None or old.cost_usd is None else old.cost_usd + cost,
            )
        text = f"[reply {old.calls_without_repairs + 1}, up to {settings.max_tokens} tokens]"
        return Reply(text=text if request.schema is None else json.dumps(_placeholder(request.schema, text)))


def rehearse_reference(
    view: ForecastView, evaluator: OutcomeEvaluator, models: ReferenceModels, **options: Any
) -> Reference:
    """`build_reference` down its longest path, whoever fills the roles: every round fails, and a summary follows."""

    def forecast(told: ForecastView) -> ArrayLike:
        _try(models.forecast, told)
        return np.full((view.horizon, view.history.shape[1]), _LONG_NUMBER)

    def consistency(request: ConsistencyRequest) -> int:
        _try(models.consistency, request)
        return 1

    reference = build_reference(view, evaluator, replace(models, forecast=forecast, consistency=consistency), **options)
    if reference.status == "failed" or reference.selected is None:
        raise UserError(f"The dry run can't bound the calls, because a role failed on its way: {reference.reason}")
    trace = reference.selected.reasoning
    told = view.with_reasoning(_try(models.summarize, SummaryRequest(view=view.with_reasoning(trace))) or trace)
    consistency(ConsistencyRequest(view=told, forecast=np.asarray(forecast(told))))
    return reference


def _try(role: Callable[[Any], Any], request: object) -> Any:
    """A role that is no LLM may well find nothing to read in a placeholder."""
    try:
        return role(request)
    except Interruption:
        raise
    except Exception:
        return None


def _placeholder(schema: JsonSchema, text: str, index: int = 0) -> Any:
    """A value that fits `schema`, with lists as long as they may be. `index` is its place in a list."""
    if "const" in schema or "enum" in schema:
        return schema["enum"][0] if "enum" in schema else schema["const"]
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return _placeholder(choices[0], text, index)
    low: Any = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf))
    high: Any = schema.get("maximum", schema.get("exclusiveMaximum", math.inf))
    match schema.get("type"):
        case "object":
            return {name: _placeholder(field, text, index) for name, field in schema.get("properties", {}).items()}
        case "array":
            length: Any = schema.get("maxItems", max(1, schema.get("minItems", 1)))
            items = schema.get("prefixItems") or [schema.get("items", {})] * length
            return [_placeholder(item, text, n) for n, item in enumerate(items)]
        case "string":
            return text.ljust(schema.get("minLength", 0), ".")[: schema.get("maxLength")]
        case "integer":
            first = low + ("exclusiveMinimum" in schema) if low > -math.inf else 0
            return int(min(first + index, high - ("exclusiveMaximum" in schema)))
        case "number" if low > -math.inf:
            return (low + min(high, low + 2)) / 2
        case "number":
            return min(_LONG_NUMBER, high - 1)
        case "boolean":
            return True
    return None
