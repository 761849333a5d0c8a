"""What a run's figures come to, in plain sentences. A difference is claimed only where its interval excludes zero."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..protocol import HELDOUT, REFERENCE
from .event_days import EventDays
from .intervals import Estimate
from .metrics import stored
from .wording import change_span, counted, failed_audits, less_or_more, number, one_line, percent, points, score, span

_HOLDS = 0.8  # our policy: reasoning "holds" when at least this share of the scored traces has S ≥ 4
_DOUBTS = {
    "faithfulness": "But it failed the faithfulness audit, so its reasoning may not be what drives its numbers.",
    "judge": "The judge failed its own audit, so read S with care.",
}


@dataclass(frozen=True)
class Answer:
    headline: str
    sentences: list[str]

    def __str__(self) -> str:
        return " ".join([self.headline, *self.sentences])


def answer(metrics: Mapping[str, float], manifest: Mapping[str, Any], audit: Mapping[str, Any]) -> Answer:
    model, label = one_line(manifest["model"], 80), manifest["protocol"]
    if not metrics.get("scored"):
        if metrics.get("unscored"):
            return Answer(f"{model} forecast {counted(metrics['unscored'], 'window')} with no outcome yet.", [])
        return Answer("No window was scored.", [])
    if label == REFERENCE:
        return _construction(metrics)
    tried = metrics["scored"] + metrics["failed"]
    if label != HELDOUT:
        headline = f"Given the references, {model} has MASE < 1 in {percent(metrics['success_rate'])} of windows."
        return Answer(headline, [*_qualities(metrics), "A window with no accepted reference is a miss."])
    windows = "this window" if tried == 1 else f"these {tried:,.0f} windows"
    headline, error = _skill(stored(metrics, "skill"), model, windows)
    sentences = [error, *_qualities(metrics)]
    if metrics["failed"]:
        sentences.insert(1, f"It failed on {counted(metrics['failed'], 'window')}, where seasonal naive stands in.")
    sentences += [_DOUBTS[name] for name in failed_audits(audit, tuple(_DOUBTS))]
    if withdrawing := failed_audits(audit):
        headline = f"{model} failed the {' and '.join(withdrawing)} audit: its figures are no evidence of skill."
    return Answer(headline, sentences)


def event_sentence(days: EventDays) -> str:
    if days.gap is None:
        return "An event touches every step of these windows, so there is no ordinary step to set against them."
    if days.gap.low is None:
        return "The windows with an event are too few to tell event days from ordinary ones."
    finding = {1: "higher on event days", -1: "lower on event days", 0: "not clearly different on event days"}
    return f"Error is {finding[days.gap.sign]}: the gap is {score(days.gap.value)} ({span(days.gap, score)})."


def _skill(skill: Estimate | None, model: str, windows: str) -> tuple[str, str]:
    if skill is None:
        return f"{model} can't be set against seasonal naive on {windows}.", "There is no figure for skill."
    if skill.value == 0 and not skill.low and not skill.high:
        return f"{model} ties with seasonal naive on {windows}.", "Their mean errors are the same."
    amount = f"{less_or_more(-skill.value)} error"
    if not -99 < skill.value < 0.99:  # where fev's definition clips it
        amount = f"at least {amount}"
    if skill.low is None or skill.high is None:
        return f"{model} has {amount} than seasonal naive on {windows}.", "They are too few to tell that from noise."
    verdict = {1: "beats", -1: "is worse than", 0: "can't be told from"}[skill.sign]
    interval = f"95% interval: {change_span(-skill.high, -skill.low)}"
    return f"{model} {verdict} seasonal naive on {windows}.", f"It has {amount} ({interval})."


def _qualities(metrics: Mapping[str, float]) -> Iterator[str]:
    if bias := stored(metrics, "bias"):
        side = "high" if bias.value > 0 else "low"
        if bias.low is None:
            yield f"Its forecasts total {percent(abs(bias.value))} {side}."
        elif bias.sign:
            yield f"It is biased: its forecasts run {percent(abs(bias.value))} {side}."
        else:
            yield "It shows no clear bias."
    if not metrics.get("with_reasoning"):
        yield "It gives no reasoning to judge."
    elif "s_mean" not in metrics:
        yield "The judge could score none of its reasoning." if "s_coverage" in metrics else "No judge was asked."
    else:
        yield from _reasoning(metrics)


def _reasoning(metrics: Mapping[str, float]) -> Iterator[str]:
    if (judged := 1 - metrics["cell_unscored"]) > 0:
        share = (metrics["cell_accurate_consistent"] + metrics["cell_inaccurate_consistent"]) / judged
        among = "its traces" if judged == 1 else f"the {percent(judged)} of its traces that could be scored"
        verdict = (
            "Its numbers follow its reasoning" if share >= _HOLDS else "Its numbers often depart from its reasoning"
        )
        yield f"{verdict}: S ≥ 4 in {percent(share)} of {among}."
    if "claims_upheld" in metrics:
        yield f"The outcome bore out {percent(metrics['claims_upheld'])} of its claims."


def _construction(metrics: Mapping[str, float]) -> Answer:
    tried = metrics["scored"] + metrics["failed"]
    headline = f"{metrics['acceptance_rate'] * tried:,.0f} of {counted(tried, 'window')} got an accepted reference."
    sentences = [
        f"The first try had MASE < 1 in {percent(metrics['first_try_rate'])} of windows, and picking among blind tilts "
        f"of it, with no reasoning at all, reaches {percent(metrics['chance_rate'])}."
    ]
    if (lead := stored(metrics, "acceptance_lead_over_chance")) and lead.low is not None:
        verdict = {1: "is ahead of that", -1: "is behind that", 0: "can't be told from that"}[lead.sign]
        sentences.append(f"Acceptance {verdict}: its lead is {points(lead.value)} (95% interval {span(lead, points)}).")
    elif lead:
        sentences.append(f"Acceptance's lead is {points(lead.value)}; the windows are too few to tell that from noise.")
    return Answer(headline, sentences)


def audit_figure(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return one_line(value, 200)
    return f"{value:,}" if isinstance(value, int) else number(value)
