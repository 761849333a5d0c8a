"""Reference construction. It sees the outcome, so nothing it returns is evidence of forecasting skill."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Literal, TypeAlias

from . import replies
from .errors import RoleFailed, Unscored
from .evaluator import OutcomeEvaluator
from .labels import REFERENCE
from .replies import call
from .roles import (
    Candidate,
    ConsistencyRequest,
    DiagnosisRequest,
    HypothesesRequest,
    Hypothesis,
    ReasonRequest,
    ReferenceModels,
    SearchRequest,
    SummaryRequest,
    VerificationRequest,
)
from .views import Event, ForecastView, ReferenceText, sealed

MAX_ROUNDS = 3
MAX_CANDIDATES = 8

Map: TypeAlias = Callable[[Callable[[str], Candidate], Iterable[str]], Iterable[Candidate]]


@dataclass(frozen=True)
class Round:
    """What one round found and wrote. `feedback` is its diagnosis, where another round followed."""

    events: tuple[Event, ...]
    hypotheses: tuple[Hypothesis, ...]
    candidates: tuple[Candidate, ...]
    selected: int
    feedback: str | None = None


@dataclass(frozen=True, repr=False)
class Reference:
    """The construction of one window. `reason` says why it failed, or why it was not accepted."""

    label: ClassVar[str] = REFERENCE
    promotion_eligible: ClassVar[bool] = False

    status: Literal["scored", "failed"]
    rounds: tuple[Round, ...]
    selection: str
    summary: Candidate | None = None
    reason: str | None = None
    chance_mase: float | None = None  # the best of the first try and as many blind tilts as the rounds allow

    @property
    def selected(self) -> Candidate | None:
        """The last round's pick."""
        return self.rounds[-1].candidates[self.rounds[-1].selected] if self.rounds else None

    @property
    def accepted(self) -> bool:
        """Whether a trace and its summary both passed."""
        return self.summary is not None and self.summary.passed

    def __repr__(self) -> str:
        scores = f", mase={self.selected.mase:.3f}, s={self.selected.s}" if self.selected else ""
        reason = f", reason={self.reason!r}" if self.reason else ""
        return f"Reference(status={self.status!r}, accepted={self.accepted}, rounds={len(self.rounds)}{scores}{reason})"


def build_reference(
    view: ForecastView,
    evaluator: OutcomeEvaluator,
    models: ReferenceModels,
    *,
    max_rounds: int = 3,
    candidates: int = 3,
    seed: int = 0,
    map_candidates: Map = map,
) -> Reference:
    """Write, score and revise traces for one window until one has MASE < 1 and S ≥ 4; then gate its summary too.

    A faulty callback gives `status="failed"`, with the role and cause in `reason`.
    Pass an executor's `map` as `map_candidates` to score a round's candidates in parallel.
    """
    for name, value, most in (("max_rounds", max_rounds, MAX_ROUNDS), ("candidates", candidates, MAX_CANDIDATES)):
        if value not in range(1, most + 1):
            raise ValueError(f"{name} is {value!r}; expected 1 to {most}")
    evaluator._check_matches(view)
    view = view.with_events(())  # events reach the forecast only through a trace
    score = partial(_score, view.copy(), evaluator, models)
    selection = getattr(models.select, "__name__", type(models.select).__name__)
    rounds: list[Round] = []
    feedback: tuple[str, ...] = ()
    previous: tuple[str, ...] = ()

    try:
        for number in range(1, max_rounds + 1):
            # 1. Search. Events of the forecast period are allowed here.
            search = SearchRequest(view=view, round=number, feedback=feedback)
            events = call("search", models.search, search, replies.read_events)

            # 2. State hypotheses, and verify them.
            question = HypothesesRequest(view=view, events=events, round=number, feedback=feedback)
            stated = call("hypotheses", models.hypotheses, question, replies.read_hypotheses)
            check = VerificationRequest(view=view, hypotheses=stated, events=events, round=number)
            hypotheses = call("verify_assumptions", models.verify_assumptions, check, replies.read_hypotheses)

            # 3. Write candidate traces.
            brief = ReasonRequest(
                view=view,
                events=events,
                hypotheses=hypotheses,
                candidates=candidates,
                round=number,
                feedback=feedback,
                previous=previous,
                seed=seed,
            )
            traces = call("reason", models.reason, brief, partial(replies.read_traces, most=candidates))

            # 4. Forecast each from its view alone, and score it.
            scored = tuple(map_candidates(score, traces))

            # 5. Pick one. If it passes, the loop ends.
            read_index = partial(replies.read_integer, low=0, high=len(scored) - 1, what="an index")
            index = call("select", models.select, scored, read_index)
            best = scored[index]
            rounds.append(Round(events, hypotheses, scored, index))
            if best.passed or number == max_rounds:
                break

            # 6. Diagnose, from directions and never from sizes.
            miss = DiagnosisRequest(
                view=view.with_reasoning(best.reasoning),
                mase=best.mase,
                s=best.s,
                directions=evaluator.directions(best.forecast),
                refusal=best.refusal,
                round=number,
            )
            diagnosis = ReferenceText(call("diagnose", models.diagnose, miss, replies.read_text))
            rounds[-1] = Round(events, hypotheses, scored, index, diagnosis)
            feedback, previous = (*feedback, diagnosis), (*previous, best.reasoning)

        summary = None
        if best.passed:
            passing = SummaryRequest(view=view.with_reasoning(best.reasoning))
            summary = score(call("summarize", models.summarize, passing, replies.read_text))
    except RoleFailed as failure:
        return Reference("failed", tuple(rounds), selection, reason=str(failure))

    reason = _shortfall("the summary", summary) if summary else _shortfall("the last trace", best)
    chance = evaluator._best_of_tilts(rounds[0].candidates[0].forecast, max_rounds * candidates - 1, seed)
    return Reference("scored", tuple(rounds), selection, summary, reason, chance)


def _score(view: ForecastView, evaluator: OutcomeEvaluator, models: ReferenceModels, trace: str) -> Candidate:
    told = view.with_reasoning(trace)
    forecast = call("forecast", models.forecast, told.copy(), partial(replies.read_numbers, view=view))
    read_s = partial(replies.read_integer, low=1, high=5, what="an S")
    try:
        s = call("consistency", models.consistency, ConsistencyRequest(view=told, forecast=sealed(forecast)), read_s)
    except Unscored:
        s = None
    error = evaluator.mase(forecast)
    quoted = evaluator._quoted_in(trace) if error < 1 else 0
    refusal = f"quotes at least {quoted} consecutive values of the outcome instead of reasoning" if quoted else None
    return Candidate(ReferenceText(trace), forecast, error, s, refusal)


def _shortfall(what: str, candidate: Candidate) -> str | None:
    if candidate.passed:
        return None
    if candidate.refusal:
        return f"{what} {candidate.refusal}"
    s = "no S" if candidate.s is None else f"S {candidate.s}"
    return f"{what} has MASE {candidate.mase:.3f} and {s}; the gate is MASE < 1 and S ≥ 4"
