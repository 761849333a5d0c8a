"""The judge that a config asks for."""

from collections.abc import Callable
from typing import TypeAlias

from tfrbench.judging.claims import judge_claims
from tfrbench.llm.session import Session
from tfrbench.protocol import Array, ForecastView
from tfrbench.runs.records import JudgeRecord

from .config import Config

# (the view with the forecaster's reasoning, its forecast, the outcome, the accepted reference) → the verdict
Judge: TypeAlias = Callable[[ForecastView, Array, Array | None, str | None], JudgeRecord]


def make_judge(config: Config, session: Session | None) -> Judge | None:
    if config.judge.name == "none":
        return None
    return lambda view, forecast, outcome, reference: judge_claims(view, forecast, outcome)
