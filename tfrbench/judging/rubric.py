"""`judge=llm`: a model grades a trace on four dimensions, one question each. No question shows the outcome."""

import re
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field, field_validator

from ..llm.replies import InvalidReply
from ..llm.schemas import Text
from ..llm.session import Session
from ..protocol import Array, ForecastView
from ..runs.records import DimensionRecord, JudgeRecord

DIMENSIONS = ("domain_relevance", "forecasting_correctness", "event_relevance", "consistency")
NEED_REFERENCE = ("forecasting_correctness", "event_relevance")


class Verdict(BaseModel):
    reason: Text  # first, so that a model has written its comparison before it picks a number
    score: int = Field(ge=1, le=5)

    @field_validator("score", mode="before")
    @classmethod
    def _is_no_truth_value(cls, score: object) -> object:
        if isinstance(score, bool):  # which would be read as the lowest score
            raise ValueError("expected a whole number from 1 to 5")
        return score


@dataclass(frozen=True)
class RubricJudge:
    """Asks each question `repeats` times. `names` are the forecaster's, and are blanked where a trace gives them."""

    session: Session
    repeats: int = 3
    names: tuple[str, ...] = ()

    def judge(self, view: ForecastView, forecast: Array, reference: str | None = None) -> JudgeRecord:
        """The verdict on `view.reasoning`. Without a `reference`, the dimensions that need one are unscored."""
        asked = [name for name in DIMENSIONS if reference or name not in NEED_REFERENCE]
        graded = self._grade(asked, view, forecast, reference)
        return {
            "name": "llm",
            "s": _s(graded["consistency"]),
            "model": str(self.session.settings("judge").model),
            "dimensions": {name: graded.get(name) or _dimension([]) for name in DIMENSIONS},
        }

    def s(self, view: ForecastView, forecast: Array) -> int | None:
        """S alone, without the calls for the other dimensions."""
        return _s(self._grade(["consistency"], view, forecast, None)["consistency"])

    def _grade(
        self, dimensions: Sequence[str], view: ForecastView, forecast: Array, reference: str | None
    ) -> dict[str, DimensionRecord]:
        view = view.with_reasoning(_anonymous(view, self.names))

        def ask(question: tuple[str, int]) -> tuple[int | None, str]:
            name, repeat = question
            # A template gets only what its dimension may see, so that a replaced one can't show more.
            shown = {"reference": reference} if name in NEED_REFERENCE else {}
            variables = {"view": view, "forecast": forecast, **shown}
            try:
                verdict = self.session.ask(
                    "judge", f"judge_{name}", Verdict, variables, repeat=repeat, sample=self.repeats > 1
                )
            except InvalidReply as error:  # it says nothing of the trace, so it is no low score
                return None, f"Unreadable verdict: {error}"
            return verdict.score, verdict.reason

        answers = iter(self.session.map(ask, [(name, n) for name in dimensions for n in range(self.repeats)]))
        return {name: _dimension([next(answers) for _ in range(self.repeats)]) for name in dimensions}


def _dimension(answers: Sequence[tuple[int | None, str]]) -> DimensionRecord:
    read = [score for score, _ in answers if score is not None]
    return {
        "mean": statistics.fmean(read) if read else None,
        "std": statistics.stdev(read) if len(read) > 1 else None,
        "scores": [score for score, _ in answers],
        "reasons": [reason for _, reason in answers],
    }


def _s(consistency: DimensionRecord) -> int | None:
    """The median; of two, the lower, so that a split vote never passes."""
    read = [score for score in consistency["scores"] if score is not None]
    return statistics.median_low(read) if read else None


def _anonymous(view: ForecastView, names: Iterable[str]) -> str:
    """The trace without the names. One that is also a word for the series, as a model called `solar` is, stays."""
    about = " ".join([view.description.text, view.description.series, *view.description.channels])
    trace = str(view.reasoning)
    for name in sorted(names, key=len, reverse=True):
        pattern = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.IGNORECASE)
        if not pattern.search(about):
            trace = pattern.sub("[the forecaster]", trace)
    return trace
