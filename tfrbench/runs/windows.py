"""Turn what a procedure returned for a window into its record."""

from dataclasses import asdict
from typing import cast

import numpy as np

from ..data.series import Window
from ..protocol import Array, Evaluation, Event, Reference
from .records import HypothesisRecord, JudgeRecord, Status, Totals, WindowRecord, event_record


def bare_record(window: Window, status: Status, reason: str | None, baseline_mase: float | None = None) -> WindowRecord:
    """The record of a window with no forecast."""
    return {
        "id": window.id,
        "series": window.series.id,
        "cutoff": window.cutoff.isoformat(),
        "rows": [int(window.start), int(window.split), int(window.stop)],
        "status": status,
        "reason": reason,
        "mase": None,
        "baseline_mase": baseline_mase,
        "s": None,
        "forecast": None,
        "reasoning": None,
        "events": [],
        "totals": None,
    }


def heldout_record(
    window: Window,
    evaluation: Evaluation,
    baseline_mase: float | None,
    events: tuple[Event, ...] = (),
    withheld: int = 0,
    judge: JudgeRecord | None = None,
) -> WindowRecord:
    record = bare_record(window, evaluation.status, evaluation.reason, baseline_mase)
    record["events"] = [event_record(event) for event in events]
    record["events_withheld"] = withheld
    record["judge"] = judge
    if evaluation.forecast is not None:
        record["mase"] = evaluation.mase
        record["s"] = judge["s"] if judge else None
        record["forecast"] = evaluation.forecast.tolist()
        record["reasoning"] = evaluation.reasoning or None
        record["totals"] = _totals(evaluation.forecast, window.outcome)
    if evaluation.usage:
        record["usage"] = dict(evaluation.usage)
    if evaluation.tool_trace is not None:
        record["tool_trace"] = evaluation.tool_trace
    return record


def reference_record(window: Window, reference: Reference, baseline_mase: float | None) -> WindowRecord:
    record = bare_record(window, reference.status, reference.reason, baseline_mase)
    rounds, best, summary = reference.rounds, reference.selected, reference.summary
    if best is not None and reference.status == "scored":
        record["mase"] = best.mase
        record["s"] = best.s
        record["forecast"] = best.forecast.tolist()
        record["reasoning"] = str(best.reasoning)
        record["totals"] = _totals(best.forecast, window.outcome)
    if rounds:
        record["events"] = [event_record(event) for event in rounds[-1].events]
        record["hypotheses"] = [cast(HypothesisRecord, asdict(hypothesis)) for hypothesis in rounds[-1].hypotheses]
    record["accepted"] = reference.accepted
    record["rounds"] = len(rounds)
    record["candidates"] = [
        {
            "round": number,
            "reasoning": str(candidate.reasoning),
            "forecast": candidate.forecast.tolist(),
            "mase": candidate.mase,
            "s": candidate.s,
            "passed": candidate.passed,
            "selected": index == one.selected,
            "refusal": candidate.refusal,
        }
        for number, one in enumerate(rounds, 1)
        for index, candidate in enumerate(one.candidates)
    ]
    record["feedback"] = [str(one.feedback) for one in rounds if one.feedback]
    record["summary"] = str(summary.reasoning) if summary else None
    record["summary_mase"] = summary.mase if summary else None
    record["summary_s"] = summary.s if summary else None
    record["chance_mase"] = reference.chance_mase
    return record


def _totals(forecast: Array, outcome: Array | None) -> Totals | None:
    if outcome is None:
        return None
    errors = forecast - np.ascontiguousarray(outcome)  # the order of summing must not depend on the file's layout
    return {
        "error": float(errors.sum()),
        "absolute_error": float(np.abs(errors).sum()),
        "absolute_outcome": float(np.abs(outcome, order="C").sum()),
    }
