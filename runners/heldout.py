"""The runner of `protocol=heldout`, and of `protocol=assisted`, which is the same single call under another label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfrbench.data.series import Window
from tfrbench.forecasters import baselines
from tfrbench.forecasters.custom import load_forecaster
from tfrbench.llm.session import Session
from tfrbench.protocol import (
    ASSISTED,
    Evaluation,
    Forecaster,
    ForecastView,
    OutcomeEvaluator,
    Rejected,
    evaluate_assisted,
    evaluate_forecaster,
)
from tfrbench.runs.records import WindowRecord
from tfrbench.runs.references import accepted_references
from tfrbench.runs.stored_data import series_of
from tfrbench.runs.windows import bare_record, heldout_record

from .config import Config
from .judges import judge_notes, make_judge
from .plan import Plan
from .runner import baseline_mase, entering, event_sources


@dataclass(frozen=True)
class _Case:
    """A window that is ready for its call."""

    window: Window
    view: ForecastView
    evaluator: OutcomeEvaluator | None
    withheld: int


class HeldoutRunner:
    def __init__(self, plan: Plan, session: Session | None) -> None:
        config = self._config = plan.config
        self._plan, self._session, self._predictions = plan, session, plan.predictions
        self._sources = event_sources(config)
        self._references = accepted_references(config.references, plan.dataset.windows)
        self._judge = make_judge(config, session)
        self._forecaster: Any = None if plan.predictions else make_forecaster(config, session)
        self.name = forecaster_name(config)
        self.batch_size: int = getattr(self._forecaster, "batch_size", 1)
        revision = getattr(self._forecaster, "revision", None)
        self.revisions = {self.name: revision} if revision else {}
        self.notes = [*self._sources.notes(series_of(plan.dataset.windows)), *judge_notes(config)]
        if config.protocol == "assisted" and (untried := len(plan.dataset.windows) - len(self._references)):
            self.notes.append(
                f"The run of references never tried {untried:,} of these windows, and they count as misses. "
                "Use its limit and seed."
            )

    def run(self, windows: Sequence[Window]) -> Iterator[WindowRecord]:
        cases = []
        for window in windows:
            try:
                evaluator = window.evaluator(self._config.scoring)
            except Rejected as rejection:
                yield bare_record(window, "rejected", str(rejection)) | {"judge": None}
                continue
            view = window.view()
            known, withheld = self._sources.known(view, window.series.events)
            cases.append(_Case(window, view.with_events(known) if known else view, evaluator, withheld))
        for case, forecaster in zip(cases, self._forecasters(cases), strict=True):
            with entering(case.window, self._plan, self._session):
                record = self._record(case, forecaster)
            yield record

    def _forecasters(self, cases: Sequence[_Case]) -> list[Forecaster]:
        if self._predictions:
            return [self._predictions.forecaster(case.window.id) for case in cases]
        if len(cases) > 1 and self.batch_size > 1:
            try:
                return list(map(_answering, self._forecaster.batch([case.view for case in cases])))
            except (RuntimeError, ValueError):
                pass  # one at a time, the fault falls on the window that has it
        return [self._forecaster] * len(cases)

    def _record(self, case: _Case, forecaster: Forecaster) -> WindowRecord:
        window, view, reference = case.window, case.view, self._references.get(case.window.id)
        if self._config.protocol == "heldout":
            evaluation = evaluate_forecaster(view, case.evaluator, forecaster)
        elif reference is None:
            evaluation = Evaluation(ASSISTED, "failed", reason="references: no accepted reference, which is a miss")
        else:
            evaluation = evaluate_assisted(view.with_reasoning(reference), case.evaluator, forecaster)
        verdict = None
        if self._judge and evaluation.forecast is not None and evaluation.reasoning.strip():
            # The forecast is fixed by now, so the judge may be shown the outcome and the reference.
            told = view.with_reasoning(evaluation.reasoning)
            verdict = self._judge(told, evaluation.forecast, window.outcome, reference)
        baseline = baseline_mase(view, case.evaluator)
        return heldout_record(window, evaluation, baseline, view.description.events, case.withheld, verdict)


def make_forecaster(config: Config, session: Session | None) -> Forecaster:
    settings = config.forecaster
    if settings.kind == "analyst":
        from tfrbench.analyst.roles import analyst_forecast

        return analyst_forecast
    if settings.kind in ("chronos", "timesfm"):
        from tfrbench.forecasters.foundation import load_chronos, load_timesfm

        load = load_chronos if settings.kind == "chronos" else load_timesfm
        return load(settings.model, config.device, settings.params)
    if settings.kind == "llm" and session is not None:
        from tfrbench.llm.forecaster import llm_forecaster

        return llm_forecaster(session, settings.mode)
    if settings.kind == "custom" and settings.function is not None:
        return load_forecaster(settings.function, settings.params)
    return {"naive": baselines.naive, "seasonal_naive": baselines.seasonal_naive}[str(settings.kind)]


def forecaster_name(config: Config) -> str:
    """The user's name for the forecaster, or else the most telling thing about it."""
    settings = config.forecaster
    if settings.name != settings.kind:
        return settings.name
    llm = config.models.get("forecaster", config.llm)
    telling = {
        "custom": settings.function,
        "predictions": settings.path,
        "chronos": settings.model,
        "timesfm": settings.model,
        "llm": settings.model or (llm.model if llm else None),
    }
    return Path(telling.get(settings.name) or settings.name).name


def _answering(numbers: Any) -> Forecaster:
    return lambda view: numbers
