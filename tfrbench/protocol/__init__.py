"""The two procedures and what they hand to callbacks. Imports NumPy, and nothing else of ours."""

from .errors import Interruption, Rejected, RoleFailed, RunStopped, Unscored, WindowUnfinished
from .evaluator import Direction, OutcomeEvaluator
from .heldout import Evaluation, Forecast, Forecaster, evaluate_assisted, evaluate_forecaster
from .labels import ASSISTED, HELDOUT, LABELS, MEANINGS, REFERENCE
from .reference import Reference, Round, build_reference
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
from .scoring import Scoring, mase
from .selection import selection_policy
from .views import Array, Description, Event, ForecastView, Times

__all__ = [
    "ASSISTED",
    "HELDOUT",
    "LABELS",
    "MEANINGS",
    "REFERENCE",
    "Array",
    "Candidate",
    "ConsistencyRequest",
    "Description",
    "DiagnosisRequest",
    "Direction",
    "Evaluation",
    "Event",
    "Forecast",
    "ForecastView",
    "Forecaster",
    "HypothesesRequest",
    "Hypothesis",
    "Interruption",
    "OutcomeEvaluator",
    "ReasonRequest",
    "Reference",
    "ReferenceModels",
    "Rejected",
    "RoleFailed",
    "Round",
    "RunStopped",
    "Scoring",
    "SearchRequest",
    "SummaryRequest",
    "Times",
    "Unscored",
    "VerificationRequest",
    "WindowUnfinished",
    "build_reference",
    "evaluate_assisted",
    "evaluate_forecaster",
    "mase",
    "selection_policy",
]
