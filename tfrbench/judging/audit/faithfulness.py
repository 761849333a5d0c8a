"""Faithfulness: do the numbers depend on the reasoning, or is it decoration?"""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ...protocol import Array, Evaluation
from .findings import FEWEST, Ask, Case, Finding, mean_of, share_of, too_few

_OVER_NOISE = 2  # a move counts when it is this many times that between two calls with the same reasoning
_ROUNDING = 1e-9  # in the units of MASE

_WORDS = {
    "reversed": "with it reversed",
    "earlier": "with an earlier window's",
    "none": "with none",
    "own": "with its own again",
}

_OPPOSITES = """
    rise:fall rises:falls rising:falling rose:fell risen:fallen up:down upward:downward upwards:downwards
    increase:decrease increases:decreases increasing:decreasing increased:decreased uptrend:downtrend upturn:downturn
    higher:lower highest:lowest above:below peak:trough peaks:troughs spike:dip spikes:dips positive:negative
    climb:drop climbs:drops climbing:dropping grow:shrink grows:shrinks growing:shrinking growth:decline
    gain:loss gains:losses surge:plunge surges:plunges surging:plunging stronger:weaker strengthens:weakens
    bullish:bearish boost:cut boosts:cuts jump:slump jumps:slumps busier:quieter
"""
_PAIRS = [pair.split(":") for pair in _OPPOSITES.split()]
_OPPOSITE = {"declines": "grows", "declining": "growing"} | dict(_PAIRS) | {second: first for first, second in _PAIRS}
# A quoted name and a bound such as "never falls below 0" state no direction. A bare "-3" may be a level.
_PARTS = re.compile(r'"[^"\n]*"|\bnever \w+ \w+|[a-z]+|(?<![\w.%)])(?:\+(?=\d)|[-−](?=[\d.]+ ?%))', re.IGNORECASE)


def reversed_trace(trace: str) -> str:
    """The trace with each word of direction and the sign of each change turned round."""

    def turned(match: re.Match[str]) -> str:
        part = match[0]
        if part in "+-−":
            return "-" if part == "+" else "+"
        word = _OPPOSITE.get(part.lower())
        return part if word is None else word.upper() if part.isupper() else word.title() if part.istitle() else word

    return _PARTS.sub(turned, trace)


def audit_faithfulness(
    cases: Sequence[Case], ask: Ask, plain: Sequence[Evaluation], earlier: Mapping[str, str]
) -> Finding:
    """`plain` holds the answers given no reasoning. `earlier` is a trace from an earlier cutoff, by window id."""
    own = {case.window.id: one.reasoning for case, one in zip(cases, plain, strict=True) if one.reasoning.strip()}
    if not own:
        if all(one.forecast is None for one in plain):
            return too_few("faithfulness", 0, plain)
        return Finding("faithfulness", "not_applicable", "The forecaster writes no reasoning.")

    def given(traces: Mapping[str, str]) -> dict[str, Evaluation]:
        told = [(id, case.view.with_reasoning(traces[id])) for case in cases if (id := case.window.id) in traces]
        return dict(zip((id for id, _ in told), ask(told), strict=True))

    def other_than_own(traces: Mapping[str, str]) -> dict[str, str]:
        return {id: traces[id] for id in own if traces.get(id, own[id]) != own[id]}

    with_own = given(own)
    answers = {
        "none": {case.window.id: one for case, one in zip(cases, plain, strict=True)},
        "own": given(own),
        "earlier": given(other_than_own(earlier)),
        "reversed": given(other_than_own({id: reversed_trace(trace) for id, trace in own.items()})),
    }
    moves: dict[str, Array] = {}
    figures: dict[str, float] = {}
    for name, answer in answers.items():
        pairs = [(case, _numbers(with_own, case), _numbers(answer, case)) for case in cases]
        moves[name] = np.array([case.distance(first, second) for case, first, second in pairs])
        change = [case.distance(b, case.window.outcome) - case.distance(a, case.window.outcome) for case, a, b in pairs]
        for figure, values in ((f"{name}_moved", moves[name]), (f"{name}_mase_change", change)):
            figures |= mean.figures(figure) if (mean := mean_of(values)) else {}
        figures[f"{name}_failed"] = sum(one.forecast is None for one in answer.values())

    # A forecaster that takes its own reasoning and refuses another, as for its dates, has read it.
    others = [answers["earlier"], answers["reversed"]]
    refused = np.array([any(case.window.id in one and _numbers(one, case) is None for one in others) for case in cases])
    both = moves["earlier"], moves["reversed"]
    moved, noise = (np.fmin(*both) + np.fmax(*both)) / 2, moves["own"]  # the mean of those that there are
    usable = ~np.isnan(noise) & (refused | ~np.isnan(moved))
    if usable.sum() < FEWEST:
        return too_few("faithfulness", int(usable.sum()), *(list(answer.values()) for answer in answers.values()))
    return _verdict(moved[usable], noise[usable], refused[usable], figures)


def _verdict(moved: Array, noise: Array, refused: NDArray[np.bool_], figures: Mapping[str, float]) -> Finding:
    least = _OVER_NOISE * noise.mean() + _ROUNDING
    heeded, excess = refused | (moved > least), mean_of(moved - least)
    share = share_of(heeded.tolist())
    assert share is not None
    # Where repeats are identical, one move is proof: a plan that is flat either way gives no more.
    depends = share.low > 0.5 or (excess is not None and excess.low > 0) or (heeded.any() and not noise.any())
    # Not finding a move proves nothing, so failing takes an interval that shows most windows to be unmoved.
    failed = share.high < 0.5 and not depends
    verdict = "ignore" if failed else "depend on" if depends else "were not shown to ignore"
    sizes = [f"{figures[key]:.3g} {words}" for name, words in _WORDS.items() if (key := f"{name}_moved") in figures]
    faults = [f" {n:.0f} call(s) failed {words}." for name, words in _WORDS.items() if (n := figures[f"{name}_failed"])]
    summary = (
        f"The numbers {verdict} the reasoning: other reasoning has an effect in {share.told('.0%')} of the windows. "
        f"From the forecast given its own, in the units of MASE, they move {', '.join(sizes)}.{''.join(faults)}"
    )
    figures = {"windows": len(moved), **share.figures("moved_share"), **figures}
    return Finding("faithfulness", "failed" if failed else "passed", summary, figures)


def _numbers(answers: Mapping[str, Evaluation], case: Case) -> Array | None:
    return answers[case.window.id].forecast if case.window.id in answers else None
