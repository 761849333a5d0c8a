"""A window's line in `windows.jsonl`. A score that does not apply is None, never zero."""

from datetime import datetime
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from ..protocol import Event

Status: TypeAlias = Literal["scored", "rejected", "failed", "unscored"]
Numbers: TypeAlias = list[list[float]]  # horizon × channel


class EventRecord(TypedDict):
    """An `Event`, with its times in ISO 8601."""

    text: str
    source_url: str
    published_at: str | None
    event_time: str
    end_time: str | None
    series: str | None


class Totals(TypedDict):
    """Sums over the horizon and channels, from which WAPE and bias follow. `error` is forecast − outcome."""

    error: float
    absolute_error: float
    absolute_outcome: float


class CheckRecord(TypedDict):
    upheld: bool
    evidence: str  # the numbers that decided it, in words


class ClaimRecord(TypedDict):
    sentence: str  # a verbatim part of the reasoning
    kind: str
    channel: str
    forecast: CheckRecord
    outcome: CheckRecord | None


class DimensionRecord(TypedDict):
    """An LLM judge's repeats on one dimension. An unreadable verdict is None among `scores`, and outside the mean."""

    mean: float | None
    std: float | None
    scores: list[int | None]
    reasons: list[str]


class JudgeRecord(TypedDict):
    """`claims_upheld` is the share of `claims` that the outcome bore out.

    `dimensions` has the keys domain_relevance, forecasting_correctness, event_relevance and consistency.
    """

    name: Literal["claims", "llm"]
    s: int | None
    model: NotRequired[str]
    claims: NotRequired[list[ClaimRecord]]
    claims_upheld: NotRequired[float | None]
    dimensions: NotRequired[dict[str, DimensionRecord]]


class CandidateRecord(TypedDict):
    round: int
    reasoning: str
    forecast: Numbers
    mase: float
    s: int | None
    passed: bool
    selected: bool
    refusal: str | None


class HypothesisRecord(TypedDict):
    text: str
    supported: bool | None
    evidence: str


class WindowRecord(TypedDict):
    id: str
    series: str
    cutoff: str  # ISO 8601, with its offset
    rows: list[int]  # start, split and stop among the series' rows in data.parquet
    status: Status
    reason: str | None
    mase: float | None
    baseline_mase: float | None  # seasonal naive's; failed windows have it too
    s: int | None
    forecast: Numbers | None
    reasoning: str | None
    events: list[EventRecord]
    totals: Totals | None

    # Held-out and assisted runs.
    judge: NotRequired[JudgeRecord | None]
    events_withheld: NotRequired[int]
    usage: NotRequired[dict[str, float]]
    tool_trace: NotRequired[Any]

    # Reference runs.
    accepted: NotRequired[bool]
    rounds: NotRequired[int]
    candidates: NotRequired[list[CandidateRecord]]  # of every round, in order
    feedback: NotRequired[list[str]]  # the diagnosis after round 1, after round 2
    hypotheses: NotRequired[list[HypothesisRecord]]  # the last round's
    claims: NotRequired[list[ClaimRecord]]  # of `reasoning`, where the claims judge gave its S
    summary: NotRequired[str | None]
    summary_mase: NotRequired[float | None]
    summary_s: NotRequired[int | None]
    chance_mase: NotRequired[float | None]


def event_record(event: Event) -> EventRecord:
    return {
        "text": event.text,
        "source_url": event.source_url,
        "published_at": event.published_at.isoformat() if event.published_at else None,
        "event_time": event.event_time.isoformat(),
        "end_time": event.end_time.isoformat() if event.end_time else None,
        "series": event.series,
    }


def stored_event(record: EventRecord) -> Event:
    published, end = (text and datetime.fromisoformat(text) for text in (record["published_at"], record["end_time"]))
    start = datetime.fromisoformat(record["event_time"])
    return Event(record["text"], record["source_url"], published or None, start, end or None, record["series"])
