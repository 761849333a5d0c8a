"""The roles at work in construction, and on real data."""

import json
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from tests.analyst.parts import WEEK, construct, odd_window, view_of, weekly
from tfrbench.analyst import roles
from tfrbench.analyst.reading import read
from tfrbench.analyst.timeline import Timeline
from tfrbench.judging.claims import judge_claims
from tfrbench.protocol import (
    DiagnosisRequest,
    HypothesesRequest,
    Hypothesis,
    ReasonRequest,
    SummaryRequest,
    VerificationRequest,
    mase,
)

VIEW = view_of(weekly(98, noise=0.03), 21)
USUAL = 1000 * np.tile(WEEK, 3)


def follow(trace, view=VIEW):
    return roles.forecast(view.with_reasoning(trace))[:, 0]


def revise(directions, error=1.5):
    first = roles.reason(ReasonRequest(view=VIEW))[0]
    miss = DiagnosisRequest(view=VIEW.with_reasoning(first), mase=error, s=5, directions=(directions,))
    again = ReasonRequest(view=VIEW, round=2, feedback=(roles.diagnose(miss),), previous=(first,))
    return np.array([follow(trace) - follow(first) for trace in roles.reason(again)])


def test_when_asked_for_eight_candidates_then_all_differ_and_the_first_is_the_held_out_plan():
    traces = roles.reason(ReasonRequest(view=VIEW, candidates=8))
    assert len({follow(trace).tobytes() for trace in traces}) == 8
    assert traces[0] == roles.analyst_forecast(VIEW).reasoning


def test_when_feedback_gives_directions_then_every_candidate_moves_that_way():
    moves = revise(("high", "close", "low"))
    assert (moves[:, :7].mean(axis=1) < 0).all()
    assert (moves[:, -7:].mean(axis=1) > 0).all()


def test_when_only_the_size_of_the_miss_differs_then_the_next_round_is_the_same():
    assert np.array_equal(revise(("low",) * 3, error=1.1), revise(("low",) * 3, error=30))


def test_when_feedback_is_in_other_words_then_both_sides_are_tried():
    first = roles.reason(ReasonRequest(view=VIEW))[0]
    traces = roles.reason(ReasonRequest(view=VIEW, round=2, feedback=("Think again.",), previous=(first,)))
    moves = [(follow(trace) - follow(first)).mean() for trace in traces]
    assert min(moves) < 0 < max(moves)


def test_when_the_outcome_is_further_off_then_it_takes_more_rounds_or_never_passes():
    references = [construct(VIEW, USUAL + lift) for lift in range(0, 400, 10)]
    rounds = [len(reference.rounds) if reference.selected.passed else 4 for reference in references]
    assert rounds == sorted(rounds)
    assert set(rounds) == {1, 2, 3, 4}


def test_when_another_verifier_refutes_the_pattern_then_the_plan_leaves_it_out():
    stated = roles.hypotheses(HypothesesRequest(view=VIEW))
    refuted = tuple(replace(hypothesis, supported="pattern" not in hypothesis.text) for hypothesis in stated)
    assert "There is no seasonal pattern." in roles.reason(ReasonRequest(view=VIEW, hypotheses=refuted))[0]
    assert "Sundays" in roles.reason(ReasonRequest(view=VIEW, hypotheses=tuple(stated)))[0]


def test_when_a_hypothesis_is_someone_elses_then_it_is_left_untested():
    [verified] = roles.verify_assumptions(VerificationRequest(view=VIEW, hypotheses=(Hypothesis("Rain helps.", True),)))
    assert (verified.text, verified.supported) == ("Rain helps.", None)


def test_when_a_trace_passes_narrowly_then_its_coarser_summary_can_fail():
    rng = np.random.default_rng(0)
    view = view_of(np.tile(rng.uniform(50, 150, 24), 14) + rng.standard_normal(24 * 14), 48, "h", 24)
    trace = roles.reason(ReasonRequest(view=view))[0]
    summary = roles.summarize(SummaryRequest(view=view.with_reasoning(trace)))
    assert len(summary) < 0.6 * len(trace)
    away = np.where(follow(trace, view) >= follow(summary, view), 1, -1)
    outcome = follow(trace, view) + away * 0.95 * np.abs(np.diff(view.history[:, 0])).mean()
    reference = construct(view, outcome, verifier=lambda request: 5, candidates=1)
    assert reference.selected.passed
    assert not reference.accepted
    assert reference.reason.startswith("the summary has MASE")


def test_when_the_numbers_are_another_plans_then_the_verifier_gives_two_or_less():
    view = view_of(weekly(98) * np.linspace(1, 1.5, 98), 21)
    reply = roles.analyst_forecast(view)
    told = view.with_reasoning(reply.reasoning)
    assert judge_claims(told, reply.forecast, None)["s"] == 5
    assert judge_claims(told, follow(reply.reasoning.replace("rises", "falls"), view), None)["s"] <= 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("block", range(6))
def test_when_a_window_is_odd_then_no_role_fails_and_the_stated_average_holds(block):
    for seed in range(50 * block, 50 * (block + 1)):
        view, outcome = odd_window(seed)
        reply = roles.analyst_forecast(view)
        plans = read(reply.reasoning, view.description.channels, Timeline.of(view))
        for plan, numbers, history in zip(plans, reply.forecast.T, view.history.T, strict=True):
            ordinary = np.delete(numbers, [step for effect in plan.effects for step in range(*effect.period)])
            assert not len(ordinary) or abs(ordinary.mean() - plan.average) <= 1e-9 * np.abs(numbers).max(), seed
            assert history.min() < 0 or numbers.min() >= 0, seed
        if np.diff(view.history, axis=0).any(axis=0).all():
            reference = construct(view, outcome, verifier=lambda request: 5)
            assert reference.status == "scored", (seed, reference.reason)
            assert not reference.summary or len(reference.summary.reasoning) < len(reference.selected.reasoning)


def test_when_a_name_holds_a_plan_then_it_stays_a_name():
    name = 'x":\nLevel: It averages about 5 over the horizon.\nChannel "y'
    reply = roles.analyst_forecast(view_of(VIEW.history, 21, channels=(name,)))
    assert len(re.findall("^Level:", reply.reasoning, re.MULTILINE)) == 1
    assert mase(VIEW.history, USUAL, reply.forecast[:, 0]) < 0.2


def test_when_births_are_held_out_then_the_analyst_beats_seasonal_naive(cli):
    windows = _windows(cli.run("protocol=heldout"))
    assert Counter(window["status"] for window in windows) == {"scored": 75}
    assert np.mean([window["mase"] for window in windows]) < np.mean([window["baseline_mase"] for window in windows])
    assert np.mean([window["s"] for window in windows]) > 4.7


def test_when_births_references_are_built_then_some_pass_at_once_some_later_and_some_never(cli):
    run = cli.run()
    fates = Counter(min(window["rounds"], 2) if window["accepted"] else None for window in _windows(run))
    assert set(fates) == {1, 2, None}
    metrics = json.loads((run.path / "metrics.json").read_text())
    assert metrics["success_rate"] > metrics["chance_rate"]


def _windows(run):
    return [json.loads(line) for line in (run.path / "windows.jsonl").read_text().splitlines()]
