"""The runner of `protocol=reference`."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tfrbench import fixture
from tfrbench.analyst.models import analyst_roles
from tfrbench.data.series import Window
from tfrbench.errors import UserError
from tfrbench.forecasters.custom import load_function
from tfrbench.judging.claims import consistency, judge_claims
from tfrbench.llm.dry_run import rehearse_reference
from tfrbench.llm.session import Session
from tfrbench.protocol import (
    Event,
    ForecastView,
    ReferenceModels,
    Rejected,
    build_reference,
    selection_policy,
)
from tfrbench.runs.records import WindowRecord
from tfrbench.runs.stored_data import series_of
from tfrbench.runs.windows import bare_record, reference_record

from .config import Config
from .plan import Plan, window_seed
from .runner import baseline_mase, entering, event_sources


class ReferenceRunner:
    batch_size = 1

    def __init__(self, plan: Plan, session: Session | None) -> None:
        config, windows = plan.config, plan.dataset.windows
        if all(window.outcome is None for window in windows):
            raise UserError(f"{plan.dataset.name} has no outcomes, and construction needs them. Use protocol=heldout.")
        self._plan, self._session = plan, session
        self._sources = event_sources(config)
        self._own_events = {window.series.id: window.series.events for window in windows}
        # A user's function runs for one candidate at a time: it need not be safe in threads.
        parallel = session is not None and not config.user_functions()
        self._map = session.map if session and parallel else map

        functions = {target: load_function(target) for target in dict.fromkeys(config.user_functions())}
        roles = {
            role: functions.get(source) or self._built_in(source, role)
            for role, source in config.callbacks.by_role().items()
        }
        select = functions.get(config.callbacks.select or "")
        self._models = ReferenceModels(
            **roles, select=select or selection_policy(config.selection.name, config.selection.weight)
        )
        self.name = _name(config)
        self.revisions: dict[str, str] = {}
        self.notes = self._sources.notes(series_of(windows))

    def run(self, windows: Sequence[Window]) -> Iterator[WindowRecord]:
        config = self._plan.config
        build = rehearse_reference if config.dry_run else build_reference
        for window in windows:
            try:
                evaluator = window.evaluator(config.scoring)
                if evaluator is None:
                    raise Rejected("the outcome has not arrived")
            except Rejected as rejection:
                yield bare_record(window, "rejected", str(rejection)) | {"accepted": False, "rounds": 0}
                continue
            view = window.view()
            with entering(window, self._plan, self._session):
                reference = build(
                    view,
                    evaluator,
                    self._models,
                    max_rounds=config.max_rounds,
                    candidates=config.candidates,
                    seed=window_seed(config.seed, window.id),
                    map_candidates=self._map,
                )
            record = reference_record(window, reference, baseline_mase(view, evaluator))
            if self._models.consistency is consistency and record["reasoning"] and record["forecast"]:
                # For the report. Construction is over, so no role can learn from how the outcome bore them out.
                told = view.with_reasoning(record["reasoning"])
                record["claims"] = judge_claims(told, record["forecast"], window.outcome)["claims"]
            yield record

    def _built_in(self, family: str, role: str) -> Callable[..., Any]:
        callback: Callable[..., Any]
        if family == "llm" and self._session is not None:
            from tfrbench.llm.roles import llm_roles

            callback = llm_roles(self._session, self._find_events)[role]
        elif family == "fixture":
            callback = getattr(fixture, role)
        else:
            callback = analyst_roles(lambda request: self._find_events(request.view, ()))[role]
        return callback

    def _find_events(self, view: ForecastView, queries: Sequence[str]) -> Sequence[Event]:
        return self._sources.find(view, queries, self._own_events[view.description.series])


def _name(config: Config) -> str:
    def shown(role: str, source: str) -> str:
        llm = config.models.get(role, config.llm)
        return str(llm.model) if source == "llm" and llm else Path(source).name

    return "+".join(dict.fromkeys(shown(role, source) for role, source in config.callbacks.by_role().items()))
