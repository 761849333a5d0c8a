"""The runner of `tfrbench judge`: another run's forecasts, with new verdicts."""

from collections.abc import Iterator, Sequence

from tfrbench.data.series import Window
from tfrbench.llm.session import Session
from tfrbench.protocol.views import sealed_table
from tfrbench.runs.folder import RunFolder
from tfrbench.runs.records import WindowRecord, stored_event
from tfrbench.runs.references import accepted_references

from .judges import judge_notes, make_judge
from .plan import Plan
from .runner import entering


class RejudgeRunner:
    batch_size = 1

    def __init__(self, plan: Plan, source: RunFolder, session: Session | None) -> None:
        manifest = source.manifest()
        self._plan, self._session = plan, session
        self._records = {record["id"]: record for record in source.records()}
        self._references = accepted_references(plan.config.references, plan.dataset.windows)
        self._judge = make_judge(plan.config, session)
        self.name: str = manifest["model"]
        self.revisions: dict[str, str] = manifest["model_revisions"]
        self.notes = [f"The forecasts are those of the run {source.path.name}; only the judge ran here."]
        self.notes += [note for note in (*manifest["notes"], *judge_notes(plan.config)) if note not in self.notes]

    def run(self, windows: Sequence[Window]) -> Iterator[WindowRecord]:
        for window in windows:
            record = self._records[window.id].copy()
            record["judge"] = record["s"] = None
            reasoning, forecast = record["reasoning"], record["forecast"]
            if self._judge and forecast is not None and reasoning and reasoning.strip():
                view = window.view().with_events(tuple(map(stored_event, record["events"]))).with_reasoning(reasoning)
                with entering(window, self._plan, self._session):
                    verdict = self._judge(
                        view, sealed_table(forecast, "forecast"), window.outcome, self._references.get(window.id)
                    )
                record["judge"], record["s"] = verdict, verdict["s"]
            yield record
