"""What the runners of all protocols share."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from tfrbench.data.series import Window
from tfrbench.events.sources import EventSources, open_sources
from tfrbench.forecasters.baselines import seasonal_naive
from tfrbench.llm.session import Session
from tfrbench.protocol import ForecastView, OutcomeEvaluator
from tfrbench.runs.records import WindowRecord

from .config import Config
from .plan import Plan, seed_globals, window_seed


class Runner(Protocol):
    """Turns windows into records. Building one loads and checks all that it needs, before any work."""

    @property
    def name(self) -> str:
        """The model, as tables show it."""

    @property
    def batch_size(self) -> int:
        """How many windows its model takes at once."""

    @property
    def revisions(self) -> dict[str, str]: ...

    @property
    def notes(self) -> Sequence[str]:
        """What the user should know before trusting the results."""

    def run(self, windows: Sequence[Window]) -> Iterator[WindowRecord]: ...


def event_sources(config: Config) -> EventSources:
    offline = config.cache.mode == "only"
    return open_sources(config.events, country=config.dataset.country, cache_dir=config.cache.folder, offline=offline)


def entering(window: Window, plan: Plan, session: Session | None) -> AbstractContextManager[object]:
    """Make ready for one window's calls."""
    if plan.config.user_functions():
        seed_globals(window_seed(plan.config.seed, window.id))
    return session.window(window.id, plan.attempts.get(window.id, 0)) if session else nullcontext()


def baseline_mase(view: ForecastView, evaluator: OutcomeEvaluator | None) -> float | None:
    return evaluator.mase(seasonal_naive(view)) if evaluator else None
