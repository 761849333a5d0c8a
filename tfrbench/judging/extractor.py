"""`judge.extractor=llm`: a model finds a trace's claims, and arithmetic checks them. It sees no forecast or outcome."""

import re
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, create_model, model_validator

from ..llm.replies import InvalidReply
from ..llm.session import Session
from ..protocol import Array, ForecastView
from ..runs.records import JudgeRecord
from .claims import Claim, judge_claims
from .claims.claim import Baseline, Direction, Phase, Strength

_BREAK = re.compile(r"[\r\n]+|(?<=[.!?])\s+(?=[A-Z*\"(])")
# The kinds and statistics that the prompt explains.
_Kind = Literal["trend", "contrast", "event", "extreme", "level", "cycle", "relation"]
_Statistic = Literal["typical", "mean", "start", "end", "max", "min", "all", "some", "total"]
_Number = Annotated[float, Field(allow_inf_nan=False)] | None


class _Span(BaseModel):
    first: int
    last: int

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.first > self.last:
            raise ValueError("first is after last")
        return self


def judge_extracted(session: Session, view: ForecastView, forecast: Array, outcome: Array | None) -> JudgeRecord:
    """`judge_claims` on the claims that the judge's model finds. An unreadable reply leaves the trace unscored."""
    try:
        claims = extract_with_llm(session, view)
    except InvalidReply:  # `calls.jsonl` has the fault
        claims = []
    return judge_claims(view, forecast, outcome, claims) | {"model": str(session.settings("judge").model)}


def extract_with_llm(session: Session, view: ForecastView) -> list[Claim]:
    """The model points at a sentence by its number, so a claim can't quote words that the trace does not hold."""
    sentences = [sentence for part in _BREAK.split(view.reasoning) if (sentence := part.strip())]
    if not sentences:
        return []
    schema = _schema(len(sentences), view.horizon, view.description.channels)
    reply = session.ask("judge", "claims", schema, {"view": view, "sentences": sentences})
    return [_claim(found, sentences) for found in reply.model_dump()["claims"]]


def _claim(found: dict[str, Any], sentences: list[str]) -> Claim:
    low, high = found["low"], found["high"]
    if found["kind"] != "level":  # models write a fall as a negative size, and a claim's direction has the sign
        low, high = (None if size is None else abs(size) for size in (low, high))
    if low is not None and high is not None:
        low, high = sorted((low, high))
    steps = {
        name: tuple(step for span in found[name] for step in range(span["first"], span["last"] + 1))
        for name in ("steps", "versus")
    }
    fields: dict[str, Any] = {**found, **steps, "sentence": sentences[found["sentence"] - 1], "low": low, "high": high}
    return Claim(**fields)


@lru_cache(maxsize=256)
def _schema(sentences: int, horizon: int, channels: tuple[str, ...]) -> type[BaseModel]:
    """Every field is required, which is what lets a server enforce the schema."""
    step = Annotated[int, Field(ge=1, le=horizon)]
    span: Any = create_model("Span", __base__=_Span, first=(step, ...), last=(step, ...))
    channel = Literal[("", *channels)]  # type: ignore[valid-type]
    fields: dict[str, Any] = {
        "sentence": Annotated[int, Field(ge=1, le=sentences)],
        "kind": _Kind,
        "channel": channel,
        "direction": Direction,
        "steps": list[span],
        "versus": list[span],
        "low": _Number,
        "high": _Number,
        "percent": bool,
        "period": Annotated[int, Field(ge=0)],
        "statistic": _Statistic,
        "baseline": Baseline,
        "strength": Strength,
        "phase": Phase,
        "other": channel,
        "negated": bool,
        "hedged": bool,
    }
    required: dict[str, Any] = {name: (kind, ...) for name, kind in fields.items()}
    claim: Any = create_model("Claim", **required)
    return create_model("Claims", claims=(list[claim], ...))
