"""The judge that a config asks for."""

from collections.abc import Callable
from pathlib import PurePath
from typing import TypeAlias

from tfrbench.judging.claims import judge_claims
from tfrbench.judging.extractor import judge_extracted
from tfrbench.judging.rubric import RubricJudge
from tfrbench.llm.session import Session
from tfrbench.protocol import Array, ForecastView
from tfrbench.runs.records import JudgeRecord

from .config import Config
from .console import warn

# (the view with the forecaster's reasoning, its forecast, the outcome, the accepted reference) → the verdict
Judge: TypeAlias = Callable[[ForecastView, Array, Array | None, str | None], JudgeRecord]


def make_judge(config: Config, session: Session | None) -> Judge | None:
    if config.judge.name == "none":
        return None
    if not config.judge.uses_llm:
        return _by_tagger
    assert session is not None
    if config.judge.name == "claims":
        return lambda view, forecast, outcome, reference: judge_extracted(session, view, forecast, outcome)
    rubric = RubricJudge(session, config.judge.repeats, _forecaster_names(config))
    return lambda view, forecast, outcome, reference: rubric.judge(view, forecast, reference)


def _by_tagger(view: ForecastView, forecast: Array, outcome: Array | None, reference: str | None) -> JudgeRecord:
    """The judge meets text of any kind. A fault in it must not cost the forecast, or stop the run at this window."""
    try:
        return judge_claims(view, forecast, outcome)
    except Exception as error:
        warn(f"a fault in the claims judge leaves a trace of {view.description.series} unscored: {error!r}")
        return {"name": "claims", "s": None, "claims": [], "claims_upheld": None}


def make_grader(config: Config, session: Session | None) -> Callable[[ForecastView, Array], int | None] | None:
    """The same judge, asked for S alone."""
    if config.judge.name == "llm" and session is not None:
        return RubricJudge(session, config.judge.repeats).s
    judge = make_judge(config, session)
    return None if judge is None else lambda view, forecast: judge(view, forecast, None, None)["s"]


def judge_notes(config: Config) -> list[str]:
    """What a reader of this run's verdicts should know."""
    judge = config.models.get("judge")
    if config.protocol == "reference" or not config.judge.uses_llm or judge is None or not judge.model:
        return []
    notes = []
    forecaster = _forecaster_model(config)
    if forecaster and _bare(forecaster) == _bare(judge.model):
        notes.append(
            f"{judge.model} judges its own reasoning, and models tend to favour their own. "
            "Choose another as models.judge.model."
        )
    if config.judge.name == "llm" and not config.references:
        notes.append("Forecasting correctness and event relevance are unscored without references=RUN.")
    if config.judge.name == "llm" and config.judge.repeats > 1 and judge.temperature == 0:
        notes.append("At models.judge.temperature=0 the judge's repeats hardly differ, so their deviation says little.")
    return notes


def _forecaster_model(config: Config) -> str | None:
    if "forecaster" not in config.llm_roles():
        return None
    llm = config.models.get("forecaster", config.llm)
    return config.forecaster.model or (llm.model if llm else None)


def _forecaster_names(config: Config) -> tuple[str, ...]:
    """A label that is a plain word or number, such as `trend` or `2`, would blank part of the reasoning."""
    label, model = config.forecaster.name, _forecaster_model(config)
    distinctive = label != config.forecaster.kind and not label.isalpha() and any(map(str.isalpha, label))
    return (*([label] if distinctive else []), *([model, _bare(model)] if model else []))


def _bare(model: str) -> str:
    """One provider's `openai/gpt-4o` is another's `gpt-4o`."""
    return PurePath(model).name.lower() or model
