"""Memory: does skill survive when the series can no longer be recognised by its dates and values?"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from ...protocol import Evaluation, Event, ForecastView
from .findings import COLLAPSE, Ask, Case, Finding, mean_of, share_added, too_few

# 28 years. Up to 2099 the calendar repeats, so each date keeps its weekday, and a month its first day.
SHIFT = timedelta(weeks=1461)


def disguised(view: ForecastView) -> tuple[ForecastView, float]:
    """The same forecasting problem in other units and another year, and the factor between the units."""
    # Counts stay whole numbers, and shares stay within their bounds.
    factor = 3.0 if (view.history == np.round(view.history)).all() else 0.37
    about = view.description
    if about.cutoff is not None and about.history_times is not None and about.horizon_times is not None:
        shift = SHIFT if about.cutoff.year < 2060 else -SHIFT
        cutoff = about.cutoff + shift
        about = replace(
            about,
            history_times=about.history_times + np.timedelta64(shift),
            horizon_times=about.horizon_times + np.timedelta64(shift),
            cutoff=cutoff,
            events=tuple(_shifted(event, shift, cutoff) for event in about.events),
        )
    return ForecastView(view.history * factor, view.reasoning, view.horizon, about), factor


def audit_memory(cases: Sequence[Case], ask: Ask, plain: Sequence[Evaluation]) -> Finding:
    """`plain` holds the forecaster's answers to the undisguised windows."""
    disguises = [disguised(case.view) for case in cases]
    answers = ask([(case.window.id, view) for case, (view, _) in zip(cases, disguises, strict=True)])
    rows = []
    for case, (_, factor), one, other in zip(cases, disguises, plain, answers, strict=True):
        if one.forecast is not None:
            own, outcome = case.distance(one.forecast, case.window.outcome), case.window.outcome
            # A look-up that misses may well raise, and that must not excuse the window.
            lost = max(own, case.baseline_mase)
            error = lost if other.forecast is None else case.distance(other.forecast / factor, outcome)
            rows.append([own, error, case.baseline_mase])
    before, after, baseline = np.array(rows).reshape(-1, 3).T
    loss = mean_of(share_added(before, after))
    if loss is None:
        return too_few("memory", len(rows), plain)
    had_skill = share_added(before, baseline).mean() > 0
    failed = had_skill and loss.low > 0 and loss.value > COLLAPSE
    verdict = "Skill collapses" if failed else "Skill holds" if had_skill else "There is no skill to lose"
    dates = " and its dates shifted by 28 years" if cases[0].view.description.cutoff else ""
    failures = sum(
        other.forecast is None for one, other in zip(plain, answers, strict=True) if one.forecast is not None
    )
    summary = (
        f"{verdict}. With the history rescaled{dates}, mean MASE goes from {before.mean():.3g} to {after.mean():.3g}, "
        f"and seasonal naive's is {baseline.mean():.3g}. The share of the error that this adds is {loss.told('z.0%')}."
    ) + (f" {failures} call(s) failed, and count as no better than seasonal naive." if failures else "")
    figures = {"windows": len(rows), "mase": float(before.mean()), "disguised_mase": float(after.mean())}
    return Finding("memory", "failed" if failed else "passed", summary, figures | loss.figures("error_added"))


def _shifted(event: Event, shift: timedelta, cutoff: datetime) -> Event:
    # Shifts keep the wall clock. Where the rules of summer time differ, that could move publication past the cutoff.
    published = min(event.published_at + shift, cutoff, key=datetime.timestamp) if event.published_at else None
    end = event.end_time + shift if event.end_time else None
    start = event.event_time + shift
    return replace(event, published_at=published, event_time=start, end_time=end and max(start, end))
