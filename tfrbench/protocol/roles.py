"""The callbacks of reference construction, and the one frozen request that each takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from .evaluator import Direction
from .views import Array, Event, ForecastView

PASSING_S = 4


@dataclass(frozen=True)
class Hypothesis:
    """A statement about the series. Verification fills in `supported` (None: it can't be tested) and `evidence`."""

    text: str
    supported: bool | None = None
    evidence: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.text, str) or not isinstance(self.evidence, str):
            raise TypeError("a hypothesis's text and evidence are strings")
        if self.supported is not None:
            object.__setattr__(self, "supported", bool(self.supported))  # comparing arrays gives NumPy's own bool


@dataclass(frozen=True, eq=False)
class Candidate:
    """A trace, the forecast made from it alone, and its scores. `s` is None where the verifier could give none."""

    reasoning: str
    forecast: Array
    mase: float
    s: int | None
    refusal: str | None = None  # why it may not be a reference, whatever its scores

    @property
    def passed(self) -> bool:
        return self.mase < 1 and self.s is not None and self.s >= PASSING_S and self.refusal is None


@dataclass(frozen=True, kw_only=True)
class SearchRequest:
    """`round` counts from 1. `feedback` holds each earlier round's diagnosis, oldest first."""

    view: ForecastView
    round: int = 1
    feedback: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class HypothesesRequest:
    view: ForecastView
    events: tuple[Event, ...] = ()
    round: int = 1
    feedback: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class VerificationRequest:
    view: ForecastView
    hypotheses: tuple[Hypothesis, ...]
    events: tuple[Event, ...] = ()
    round: int = 1


@dataclass(frozen=True, kw_only=True)
class ReasonRequest:
    """Asks for at most `candidates` traces. `previous[n]` is the selected trace that `feedback[n]` is about."""

    view: ForecastView
    events: tuple[Event, ...] = ()
    hypotheses: tuple[Hypothesis, ...] = ()
    candidates: int = 3
    round: int = 1
    feedback: tuple[str, ...] = ()
    previous: tuple[str, ...] = ()
    seed: int = 0


@dataclass(frozen=True, kw_only=True, eq=False)
class ConsistencyRequest:
    """Asks how well `forecast` follows `view.reasoning`, from 1 to 5."""

    view: ForecastView
    forecast: Array


@dataclass(frozen=True, kw_only=True)
class DiagnosisRequest:
    """`view.reasoning` is the trace that failed. `directions[channel][third]` says how its forecast ran."""

    view: ForecastView
    mase: float
    s: int | None
    directions: tuple[tuple[Direction, ...], ...]
    refusal: str | None = None
    round: int = 1


@dataclass(frozen=True, kw_only=True)
class SummaryRequest:
    """`view.reasoning` is the trace that passed."""

    view: ForecastView


@dataclass(frozen=True, kw_only=True)
class ReferenceModels:
    """One callback for each role. `select` has no default, because the paper fixes no ranking."""

    search: Callable[[SearchRequest], Sequence[Event]]
    hypotheses: Callable[[HypothesesRequest], Sequence[Hypothesis | str]]
    verify_assumptions: Callable[[VerificationRequest], Sequence[Hypothesis | str]]
    reason: Callable[[ReasonRequest], Sequence[str]]
    forecast: Callable[[ForecastView], ArrayLike]
    consistency: Callable[[ConsistencyRequest], int]
    diagnose: Callable[[DiagnosisRequest], str]
    summarize: Callable[[SummaryRequest], str]
    select: Callable[[Sequence[Candidate]], int]
