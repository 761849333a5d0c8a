"""The analyst's callbacks: the roles of reference construction, and the held-out forecaster.

Only text passes from one role to the next. `forecast` never studies the history: it reads the plan.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from ..protocol import (
    Array,
    DiagnosisRequest,
    Event,
    Forecast,
    ForecastView,
    HypothesesRequest,
    Hypothesis,
    ReasonRequest,
    SummaryRequest,
    VerificationRequest,
)
from . import revision, wording
from .drafting import BRIEF, Outlook, draft, noise_of, outlook_of
from .effects import Estimate
from .findings import findings, notes
from .plan import numbers
from .reading import read
from .study import Channel, study
from .timeline import Timeline


@dataclass(frozen=True)
class _Studied:
    events: tuple[Event, ...]
    channels: list[Channel]
    findings: list[list[tuple[str | Estimate, Hypothesis]]]


# Three roles need the same study in each round. It is kept for as long as its view, so no two windows share one.
_studies: WeakKeyDictionary[ForecastView, _Studied] = WeakKeyDictionary()


def analyst_forecast(view: ForecastView) -> Forecast:
    """Write the best plan for the history and the view's events, and follow it. Given reasoning, follow that."""
    if view.reasoning:
        return Forecast(forecast(view), str(view.reasoning))
    names, channels = view.description.channels, study(view, view.description.events)
    trace = _trace(channels, [(channel.outlook(), notes(channel, names, frozenset())) for channel in channels])
    return Forecast(_follow(trace, names, channels[0].timeline), trace)


def hypotheses(request: HypothesesRequest) -> list[Hypothesis]:
    """What might hold of each channel: level, trend, shift, seasons, intermittency, links and each coming event."""
    studied = _studied(request.view, request.events)
    return [Hypothesis(hypothesis.text) for found in studied.findings for _, hypothesis in found]


def verify_assumptions(request: VerificationRequest) -> list[Hypothesis]:
    """The verdict of the backtests on each of the analyst's hypotheses. Anyone else's are left untested."""
    studied = _studied(request.view, request.events)
    verdicts = {hypothesis.text: hypothesis for found in studied.findings for _, hypothesis in found}
    untested = "The analyst has no backtest for this."
    return [verdicts.get(stated.text) or Hypothesis(stated.text, None, untested) for stated in request.hypotheses]


def reason(request: ReasonRequest) -> list[str]:
    """Different plans, the best guess first. What verification refuted is left out, and feedback moves the level."""
    names, studied = request.view.description.channels, _studied(request.view, request.events)
    timeline = studied.channels[0].timeline
    refuted = {hypothesis.text for hypothesis in request.hypotheses if hypothesis.supported is False}
    remedies = [revision.remedies(feedback, names) for feedback in request.feedback]
    previous = read(request.previous[-1], names, timeline) if request.previous else None

    drafts: list[list[tuple[Outlook, wording.Notes]]] = [[] for _ in range(request.candidates)]
    for n, (channel, found) in enumerate(zip(studied.channels, studied.findings, strict=True)):
        without = frozenset(part for part, own in found if own.text in refuted and own.supported is not False)
        context = notes(channel, names, without)
        start = outlook_of(previous[n], timeline, channel.noise) if previous else channel.outlook(without)
        start = replace(start, floor=channel.floor)
        for candidate, parts in enumerate(drafts):
            if remedies:
                outlook, why = revision.revised(start, channel.test.spread, candidate, [said[n] for said in remedies])
            else:
                outlook, why = revision.alternative(start, channel.test.spread, candidate)
            parts.append((outlook, replace(context, why=f"{context.why} {why}".strip())))
    return list(dict.fromkeys(_trace(studied.channels, parts) for parts in drafts))


def forecast(view: ForecastView) -> Array:
    """The numbers that `view.reasoning` states. Raises `UnreadablePlan` for text that is not such a plan."""
    return _follow(view.reasoning, view.description.channels, Timeline.of(view))


def diagnose(request: DiagnosisRequest) -> str:
    """Where each channel ran high or low."""
    return revision.diagnosis(request)


def summarize(request: SummaryRequest) -> str:
    """The plan alone, with fewer and rounder figures; so its numbers differ, and can fail where the trace passed."""
    view = request.view
    names, timeline = view.description.channels, Timeline.of(view)
    sections = []
    for name, plan, values in zip(names, read(view.reasoning, names, timeline), view.history.T, strict=True):
        outlook = outlook_of(plan, timeline, noise_of(values[-timeline.past :], timeline.season))
        sections.append(wording.section(name, draft(outlook, timeline, BRIEF), timeline))
    return "\n\n".join(sections)


def _studied(view: ForecastView, events: tuple[Event, ...]) -> _Studied:
    studied = _studies.get(view)
    if studied is None or studied.events != events:
        channels = study(view, events)
        found = [list(findings(channel, view.description.channels)) for channel in channels]
        studied = _studies[view] = _Studied(events, channels, found)
    return studied


def _trace(channels: Sequence[Channel], parts: Sequence[tuple[Outlook, wording.Notes]]) -> str:
    timeline = channels[0].timeline
    sections = (
        wording.section(channel.name, draft(outlook, timeline), timeline, context)
        for channel, (outlook, context) in zip(channels, parts, strict=True)
    )
    return "\n\n".join([wording.title(timeline), *sections])


def _follow(trace: str, names: Sequence[str], timeline: Timeline) -> Array:
    return np.column_stack([numbers(plan, timeline) for plan in read(trace, names, timeline)])
