"""`callbacks=llm`: each role of reference construction as a question to a model. The wording is in `prompts/`."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, Field, create_model

from ..protocol import (
    ConsistencyRequest,
    DiagnosisRequest,
    Event,
    ForecastView,
    HypothesesRequest,
    Hypothesis,
    ReasonRequest,
    SearchRequest,
    SummaryRequest,
    Unscored,
    VerificationRequest,
)
from .replies import InvalidReply
from .schemas import Text, forecast_schema
from .session import Session

FindEvents: TypeAlias = Callable[[ForecastView, Sequence[str]], Sequence[Event]]

MOST_QUERIES = 3
MOST_HYPOTHESES = 4
EVENTS_PER_QUESTION = 50


class Queries(BaseModel):
    queries: list[Text] = Field(min_length=1, max_length=MOST_QUERIES)


class Hypotheses(BaseModel):
    hypotheses: list[Text] = Field(min_length=1, max_length=MOST_HYPOTHESES)


class Check(BaseModel):
    evidence: Text
    verdict: Literal["supported", "contradicted", "untestable"]


class Trace(BaseModel):
    reasoning: Text


class Consistency(BaseModel):
    comparison: Text
    score: int = Field(ge=1, le=5)


class Diagnosis(BaseModel):
    diagnosis: Text


class Summary(BaseModel):
    summary: Text


def llm_roles(session: Session, find_events: FindEvents) -> dict[str, Callable[[Any], Any]]:
    """Every callback of `ReferenceModels` but `select`. `find_events(view, queries)` is the run's event source."""
    roles = (hypotheses, verify_assumptions, reason, forecast, consistency, diagnose, summarize)
    return {"search": partial(search, session, find_events)} | {role.__name__: partial(role, session) for role in roles}


def search(session: Session, find_events: FindEvents, request: SearchRequest) -> list[Event]:
    """The model writes the queries and picks among what they find, by number: it can't invent an event."""
    queries = session.ask("search", "search_queries", Queries, vars(request), round=request.round).queries
    found = list(find_events(request.view, () if session.dry_run else queries))

    def relevant(start: int) -> list[Event]:
        events = found[start : start + EVENTS_PER_QUESTION]
        variables = vars(request) | {"events": events}
        reply = session.ask("search", "search_relevance", _picks(len(events)), variables, round=request.round)
        return [events[number - 1] for number in sorted(set(dict(reply)["relevant"]))]

    return [event for events in session.map(relevant, range(0, len(found), EVENTS_PER_QUESTION)) for event in events]


def hypotheses(session: Session, request: HypothesesRequest) -> list[str]:
    variables = vars(request) | {"most": MOST_HYPOTHESES}
    return session.ask("hypotheses", "hypotheses", Hypotheses, variables, round=request.round, sample=True).hypotheses


def verify_assumptions(session: Session, request: VerificationRequest) -> list[Hypothesis]:
    if not request.hypotheses:
        return []
    schema = _checks(len(request.hypotheses))
    reply = session.ask("verify_assumptions", "verify_assumptions", schema, vars(request), round=request.round)
    return [
        Hypothesis(stated.text, {"supported": True, "contradicted": False}.get(check.verdict), check.evidence)
        for stated, check in zip(request.hypotheses, dict(reply)["checks"], strict=True)
    ]


def reason(session: Session, request: ReasonRequest) -> list[str]:
    def write(candidate: int) -> str:
        variables = vars(request) | {"candidate": candidate}
        reply = session.ask("reason", "reason", Trace, variables, round=request.round, candidate=candidate, sample=True)
        return reply.reasoning

    return session.map(write, range(1, request.candidates + 1))


def forecast(session: Session, view: ForecastView) -> list[list[float]]:
    reply = session.ask("forecast", "forecast", forecast_schema(view.horizon, view.history.shape[1]), {"view": view})
    numbers: list[list[float]] = dict(reply)["forecast"]
    return numbers


def consistency(session: Session, request: ConsistencyRequest) -> int:
    try:
        return session.ask("consistency", "consistency", Consistency, vars(request)).score
    except InvalidReply as error:  # an unreadable verdict says nothing of the trace, so it is no low score
        raise Unscored(str(error)) from error


def diagnose(session: Session, request: DiagnosisRequest) -> str:
    return session.ask("diagnose", "diagnose", Diagnosis, vars(request), round=request.round).diagnosis


def summarize(session: Session, request: SummaryRequest) -> str:
    return session.ask("summarize", "summarize", Summary, vars(request)).summary


@lru_cache
def _picks(events: int) -> type[BaseModel]:
    numbers = list[Annotated[int, Field(ge=1, le=events)]]
    return create_model("Picks", relevant=(numbers, Field(max_length=events)))


@lru_cache
def _checks(count: int) -> type[BaseModel]:
    return create_model("Checks", checks=(list[Check], Field(min_length=count, max_length=count)))
